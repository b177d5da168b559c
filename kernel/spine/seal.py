"""Sealing: freezes the records of one episode and says how it ended. It never picks among candidates."""

from dataclasses import dataclass
from enum import StrEnum, auto

from kernel.identity import OwnId, intact, stamp
from kernel.spine.binding import CandidateAttemptRunBinding, binds
from kernel.spine.budget import ComputeBudgetDecision
from kernel.spine.contracts import ContractAssessment
from kernel.spine.cues import Cue
from kernel.spine.frame import ProblemFrame
from kernel.spine.gate import GateStatus, SearchGateDecision
from kernel.spine.operators.records import CandidateOperatorRefusal, CandidateOperatorResult
from kernel.spine.refusal import Stage, StageReason, StageRefusal, refuse
from kernel.spine.replay import (
    Reassessment,
    ReplayAdapterInput,
    ReplayAdapterRefusal,
    ReplayAdapterResult,
    ReplayDisposition,
    ReplayReason,
)
from kernel.spine.residuals import ContractResidual
from kernel.spine.run import GeometricSearchRun

__all__ = ["PracticeDisposition", "PracticeEpisode", "SealedPracticeTrace", "seal_practice_trace"]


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


def seal_practice_trace(episode: object) -> SealedPracticeTrace | StageRefusal:
    """Seal an episode whose ids all recompute and link up, and which stops only where a stage stopped it."""
    if not intact(episode, PracticeEpisode):
        return refuse(Stage.SEAL, StageReason.MALFORMED_INPUT)
    disposition = _disposition(episode) if _opening_links(episode) else None
    if disposition is None:
        return refuse(Stage.SEAL, StageReason.IDENTITY_CHAIN_MISMATCH)
    return stamp(SealedPracticeTrace(episode, disposition))


def _opening_links(episode: PracticeEpisode) -> bool:
    assessment, residuals, gate, run = episode.assessment, episode.residuals, episode.gate, episode.run
    blockers = assessment.hazards + assessment.missing_bindings
    if run and not (
        run.problem_frame_digest == assessment.problem_frame_digest
        and run.contract_assessment_id == assessment.contract_assessment_id
        and (run.gate_decision_id, run.residual_ids) == (gate.gate_decision_id, gate.residual_ids)
        and run.budget_id == episode.budget.budget_id
    ):
        return False
    return (
        assessment.problem_frame_digest == episode.frame.problem_frame_digest
        and [residual.residual_code for residual in residuals] == [blocker.code for blocker in blockers]
        and all(each.contract_assessment_id == assessment.contract_assessment_id for each in residuals)
        and gate.residual_ids == tuple(sorted({residual.residual_id for residual in residuals}))
        and episode.budget.gate_decision_id == gate.gate_decision_id
    )


def _disposition(episode: PracticeEpisode) -> PracticeDisposition | None:
    """How the episode ended, or None if its later records form no chain."""
    if (episode.gate.status is GateStatus.ELIGIBLE) != (episode.run is not None):
        return None
    replayed = any((episode.replay_input, episode.reassessment, episode.replay))
    match episode.run, episode.operator, episode.binding:
        case None, None, None if not replayed:
            return PracticeDisposition.ORIGINAL_REFUSED
        case GeometricSearchRun() as run, CandidateOperatorRefusal() as refusal, None if not replayed:
            if refusal.run_id == run.run_id and refusal.residual_id in run.residual_ids:
                return PracticeDisposition.NO_CANDIDATE
        case GeometricSearchRun() as run, CandidateOperatorResult() as result, binding:
            if binding and binds(binding, run, result):
                return _replay_disposition(episode, result, binding.binding_id)
    return None


def _replay_disposition(
    episode: PracticeEpisode, result: CandidateOperatorResult, binding_id: str
) -> PracticeDisposition | None:
    match episode.replay_input, episode.reassessment, episode.replay:
        case None, None, ReplayAdapterRefusal(
            reason_codes=(ReplayReason.CONTRACT_REPLAY_UNAVAILABLE,)
        ) as refusal:
            if refusal.binding_id == binding_id:
                return PracticeDisposition.REPLAY_UNAVAILABLE
        case ReplayAdapterInput() as asked, Reassessment() as found, ReplayAdapterResult() as replay:
            if (
                asked.binding_id == replay.binding_id == binding_id
                and asked.problem_frame_digest == episode.frame.problem_frame_digest
                and asked.candidate_reconstruction == result.candidate_reconstruction
                and found.replay_input_digest == asked.replay_input_digest
                and (replay.reassessment_id, replay.disposition) == (found.reassessment_id, found.disposition)
            ):
                closed = replay.disposition is ReplayDisposition.CONTRACT_AND_PROOF_CLOSED
                return PracticeDisposition.REPLAY_CLOSED if closed else PracticeDisposition.REPLAY_REFUSED
    return None
