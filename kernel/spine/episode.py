"""One episode: takes a frame through every stage, as far as the stages allow, and seals it."""

from dataclasses import replace
from typing import Any, TypeVar

from kernel.spine.binding import bind_candidate_attempt
from kernel.spine.budget import decide_compute_budget
from kernel.spine.contracts import assess_contract
from kernel.spine.cues import Cue, derive_cues
from kernel.spine.frame import UNARY_DELTA_ORGAN, ProblemFrame
from kernel.spine.gate import decide_search_gate
from kernel.spine.operators.builders import (
    build_missing_role_candidate,
    build_quantity_entity_binding_candidate,
)
from kernel.spine.operators.records import CandidateOperatorOutcome, CandidateOperatorRefusal
from kernel.spine.operators.table import candidate_operator_set_id
from kernel.spine.reassessment import reassess_candidate
from kernel.spine.refusal import StageRefusal
from kernel.spine.replay import ReplayAdapterRefusal, build_replay_adapter_input, classify_replay
from kernel.spine.residuals import project_residuals
from kernel.spine.run import GeometricSearchRun, open_search_run
from kernel.spine.seal import PracticeEpisode, SealedPracticeTrace, seal_practice_trace

__all__ = ["run_episode"]

_T = TypeVar("_T")


class _Refused(Exception):
    """Carries a stage's refusal up to `run_episode`, which returns it."""

    def __init__(self, refusal: StageRefusal) -> None:
        self.refusal = refusal


def run_episode(
    frame: ProblemFrame, cues: tuple[Cue, ...] | None = None
) -> SealedPracticeTrace | StageRefusal:
    """Run the episode of one frame, with the cues that it supports unless others are given."""
    try:
        assessment = _accepted(assess_contract(frame))
        residuals = _accepted(project_residuals(assessment))
        gate = _accepted(decide_search_gate(residuals))
        budget = _accepted(decide_compute_budget(gate))
        offered = _accepted(derive_cues(frame)) if cues is None else cues
        episode = PracticeEpisode(frame, assessment, residuals, gate, budget, offered)
        return seal_practice_trace(_search(episode) if budget.allowed else episode)
    except _Refused as stop:
        return stop.refusal


def _search(episode: PracticeEpisode) -> PracticeEpisode:
    run = _accepted(
        open_search_run(
            frame=episode.frame,
            assessment=episode.assessment,
            residuals=episode.residuals,
            search_gate=episode.gate,
            compute_budget=episode.budget,
            operator_set_id=candidate_operator_set_id(),
        )
    )
    outcome = _propose(episode, run)
    if isinstance(outcome, CandidateOperatorRefusal):
        return replace(episode, run=run, operator=outcome)
    binding = _accepted(
        bind_candidate_attempt(
            run=run, compute_budget=episode.budget, operator_result=outcome, earlier_bindings=()
        )
    )
    episode = replace(episode, run=run, operator=outcome, binding=binding)
    replay_input = build_replay_adapter_input(run=run, operator_result=outcome, binding=binding)
    if isinstance(replay_input, ReplayAdapterRefusal):
        return replace(episode, replay=replay_input)
    reassessment = _accepted(reassess_candidate(frame=episode.frame, replay_input=replay_input))
    replay = classify_replay(replay_input=replay_input, reassessment=reassessment)
    return replace(episode, replay_input=replay_input, reassessment=reassessment, replay=replay)


def _propose(episode: PracticeEpisode, run: GeometricSearchRun) -> CandidateOperatorOutcome:
    """Ask the one operator of the frame's organ about the first residual."""
    cues: Any = episode.cues  # The operator refuses cues of the other kind.
    chain: dict[str, Any] = {
        "residual": episode.residuals[0],
        "search_gate": episode.gate,
        "compute_budget": episode.budget,
        "run": run,
        "problem_frame_digest": run.problem_frame_digest,
        "original_contract_assessment_id": run.contract_assessment_id,
    }
    if episode.frame.candidate_organ == UNARY_DELTA_ORGAN:
        return build_missing_role_candidate(**chain, grounded_unary_delta_cues=cues)
    return build_quantity_entity_binding_candidate(**chain, grounded_quantity_entity_cues=cues)


def _accepted(outcome: _T | StageRefusal) -> _T:
    if isinstance(outcome, StageRefusal):
        raise _Refused(outcome)
    return outcome
