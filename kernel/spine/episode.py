"""One episode: takes a frame through every stage, as far as the stages allow, and says how it ended."""

from dataclasses import dataclass, replace
from enum import StrEnum, auto
from typing import TypeVar

from kernel.identity import OwnId, intact, stamp
from kernel.spine.binding import CandidateAttemptRunBinding, bind_candidate_attempt
from kernel.spine.budget import ComputeBudgetDecision, decide_compute_budget
from kernel.spine.contracts import ContractAssessment, assess_contract
from kernel.spine.cues import Cue, derive_cues
from kernel.spine.frame import UNARY_DELTA_ORGAN, ProblemFrame
from kernel.spine.gate import SearchGateDecision, decide_search_gate
from kernel.spine.operators.builders import Request, build_candidate
from kernel.spine.operators.records import CandidateOperatorRefusal, CandidateOperatorResult, Pairs
from kernel.spine.operators.table import CANDIDATE_OPERATORS, candidate_operator_set_id
from kernel.spine.reassessment import reassess_candidate
from kernel.spine.refusal import Stage, StageReason, StageRefusal, refuse
from kernel.spine.replay import (
    Reassessment,
    ReplayAdapterInput,
    ReplayAdapterRefusal,
    ReplayAdapterResult,
    ReplayDisposition,
    build_replay_adapter_input,
    classify_replay,
)
from kernel.spine.residuals import ContractResidual, project_residuals
from kernel.spine.run import GeometricSearchRun, open_search_run

__all__ = ["PracticeDisposition", "PracticeEpisode", "SealedPracticeTrace", "accepted", "run_episode"]

_T = TypeVar("_T")


class PracticeDisposition(StrEnum):
    ORIGINAL_REFUSED = auto()
    NO_CANDIDATE = auto()
    REPLAY_CLOSED = auto()
    REPLAY_REFUSED = auto()
    REPLAY_UNAVAILABLE = auto()


@dataclass(frozen=True, slots=True)
class PracticeEpisode:
    """The record of each stage, in order. A stage that was not reached is None."""

    frame: ProblemFrame
    assessment: ContractAssessment
    residuals: tuple[ContractResidual, ...]
    gate: SearchGateDecision
    budget: ComputeBudgetDecision
    cues: tuple[Cue, ...] = ()
    run: GeometricSearchRun | None = None
    operator: CandidateOperatorResult | CandidateOperatorRefusal | None = None
    binding: CandidateAttemptRunBinding | None = None
    replay_input: ReplayAdapterInput | None = None
    reassessment: Reassessment | None = None
    replay: ReplayAdapterResult | ReplayAdapterRefusal | None = None


@dataclass(frozen=True, slots=True)
class SealedPracticeTrace:
    episode: PracticeEpisode
    disposition: PracticeDisposition
    trace_id: OwnId = ""


def run_episode(
    frame: ProblemFrame,
    cues: tuple[Cue, ...] | None = None,
    schema_versions: Pairs = (),
    policy_versions: Pairs = (),
) -> SealedPracticeTrace | StageRefusal:
    """Run the episode of one frame, with the cues that it supports unless others are given."""
    assessment = assess_contract(frame)
    if isinstance(assessment, StageRefusal):
        return assessment
    offered = accepted(derive_cues(frame)) if cues is None else cues
    if not intact(offered, tuple[Cue, ...]):
        return refuse(Stage.SEAL, StageReason.MALFORMED_INPUT)
    residuals = accepted(project_residuals(assessment))
    gate = accepted(decide_search_gate(residuals))
    episode = PracticeEpisode(
        frame, assessment, residuals, gate, accepted(decide_compute_budget(gate)), offered
    )
    if episode.budget.allowed:
        episode = _search(episode, schema_versions, policy_versions)
    return stamp(SealedPracticeTrace(episode, _disposition(episode)))


def _search(episode: PracticeEpisode, schemas: Pairs, policies: Pairs) -> PracticeEpisode:
    """Ask the one operator of the frame's organ about the first residual, and replay what it proposes."""
    frame, budget = episode.frame, episode.budget
    run = accepted(
        open_search_run(
            frame=frame,
            assessment=episode.assessment,
            residuals=episode.residuals,
            search_gate=episode.gate,
            compute_budget=budget,
            operator_set_id=candidate_operator_set_id(),
        )
    )
    operator = CANDIDATE_OPERATORS[0 if frame.candidate_organ == UNARY_DELTA_ORGAN else 1]
    request = Request(run.problem_frame_digest, run.contract_assessment_id, 0, schemas, policies, "")
    outcome = build_candidate(
        operator, episode.cues, request, episode.residuals[0], episode.gate, budget, run
    )
    if isinstance(outcome, CandidateOperatorRefusal):
        return replace(episode, run=run, operator=outcome)
    binding = accepted(
        bind_candidate_attempt(run=run, compute_budget=budget, operator_result=outcome, earlier_bindings=())
    )
    episode = replace(episode, run=run, operator=outcome, binding=binding)
    replay_input = build_replay_adapter_input(run=run, operator_result=outcome, binding=binding)
    if isinstance(replay_input, ReplayAdapterRefusal):
        return replace(episode, replay=replay_input)
    reassessment = accepted(reassess_candidate(frame=frame, replay_input=replay_input))
    replay = classify_replay(replay_input=replay_input, reassessment=reassessment)
    return replace(episode, replay_input=replay_input, reassessment=reassessment, replay=replay)


def _disposition(episode: PracticeEpisode) -> PracticeDisposition:
    if isinstance(episode.replay, ReplayAdapterResult):
        closed = episode.replay.disposition is ReplayDisposition.CONTRACT_AND_PROOF_CLOSED
        return PracticeDisposition.REPLAY_CLOSED if closed else PracticeDisposition.REPLAY_REFUSED
    if episode.replay:
        return PracticeDisposition.REPLAY_UNAVAILABLE
    return PracticeDisposition.NO_CANDIDATE if episode.run else PracticeDisposition.ORIGINAL_REFUSED


def accepted(outcome: _T | StageRefusal) -> _T:
    """The outcome of a stage that was handed only what the stages before it made."""
    assert not isinstance(outcome, StageRefusal), outcome
    return outcome
