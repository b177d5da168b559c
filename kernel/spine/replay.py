"""The replay adapter: says where a bound candidate is to be replayed, and classifies what came back.

It runs no contract and no proof. `reassessment` does that, between the adapter's two steps.
"""

from dataclasses import dataclass
from enum import StrEnum, auto
from types import MappingProxyType

from kernel.identity import OwnId, intact, stamp
from kernel.spine.binding import CandidateAttemptRunBinding, binds
from kernel.spine.contracts import ContractAssessment
from kernel.spine.frame import QUANTITY_ENTITY_ORGAN, UNARY_DELTA_ORGAN
from kernel.spine.operators.records import CandidateOperatorResult, CandidateReconstruction
from kernel.spine.run import GeometricSearchRun

__all__ = [
    "REPLAY_TARGETS",
    "Obligation",
    "Reassessment",
    "ReplayAdapterInput",
    "ReplayAdapterRefusal",
    "ReplayAdapterResult",
    "ReplayDisposition",
    "ReplayReason",
    "build_replay_adapter_input",
    "classify_replay",
]

REPLAY_TARGETS = MappingProxyType(
    {
        QUANTITY_ENTITY_ORGAN: "problem_frame_contracts.quantity_entity",
        UNARY_DELTA_ORGAN: "problem_frame_contracts.unary_delta",
    }
)


class ReplayDisposition(StrEnum):
    CONTRACT_REFUSED = auto()
    CONTRACT_CLOSED_BUT_PROOF_REFUSED = auto()
    CONTRACT_AND_PROOF_CLOSED = auto()


class ReplayReason(StrEnum):
    MALFORMED_INPUT = auto()
    IDENTITY_CHAIN_MISMATCH = auto()
    CONTRACT_REPLAY_UNAVAILABLE = auto()


class Obligation(StrEnum):
    """The proof: each of these parts of a candidate agrees with the frame's evidence."""

    MENTION_IDS = auto()
    QUANTITY_KIND = auto()
    DIRECTION = auto()
    EVIDENCE_SPANS = auto()


@dataclass(frozen=True, slots=True)
class ReplayAdapterInput:
    binding_id: str
    problem_frame_digest: str
    candidate_organ: str
    contract_replay_target: str
    candidate_reconstruction: CandidateReconstruction
    replay_input_digest: OwnId = ""


@dataclass(frozen=True, slots=True)
class Reassessment:
    replay_input_digest: str
    assessment: ContractAssessment  # Of a copy of the frame, with the candidate applied.
    failed_obligations: tuple[Obligation, ...]
    reassessment_id: OwnId = ""

    @property
    def disposition(self) -> ReplayDisposition:
        if not self.assessment.runnable:
            return ReplayDisposition.CONTRACT_REFUSED
        if self.failed_obligations:
            return ReplayDisposition.CONTRACT_CLOSED_BUT_PROOF_REFUSED
        return ReplayDisposition.CONTRACT_AND_PROOF_CLOSED


@dataclass(frozen=True, slots=True)
class ReplayAdapterResult:
    binding_id: str
    reassessment_id: str
    disposition: ReplayDisposition
    replay_result_id: OwnId = ""


@dataclass(frozen=True, slots=True)
class ReplayAdapterRefusal:
    binding_id: str | None  # None when the input was too malformed to cite.
    reason_codes: tuple[ReplayReason, ...]
    replay_refusal_id: OwnId = ""


def build_replay_adapter_input(
    *, run: GeometricSearchRun, operator_result: CandidateOperatorResult, binding: CandidateAttemptRunBinding
) -> ReplayAdapterInput | ReplayAdapterRefusal:
    if not (
        intact(run, GeometricSearchRun)
        and intact(operator_result, CandidateOperatorResult)
        and intact(binding, CandidateAttemptRunBinding)
    ):
        return _refuse(None, ReplayReason.MALFORMED_INPUT)
    if not binds(binding, run, operator_result):
        return _refuse(binding.binding_id, ReplayReason.IDENTITY_CHAIN_MISMATCH)
    organ = operator_result.operator_input.candidate_organ
    if organ not in REPLAY_TARGETS:
        return _refuse(binding.binding_id, ReplayReason.CONTRACT_REPLAY_UNAVAILABLE)
    replay_input = ReplayAdapterInput(
        binding_id=binding.binding_id,
        problem_frame_digest=run.problem_frame_digest,
        candidate_organ=organ,
        contract_replay_target=REPLAY_TARGETS[organ],
        candidate_reconstruction=operator_result.candidate_reconstruction,
    )
    return stamp(replay_input)


def classify_replay(
    *, replay_input: ReplayAdapterInput, reassessment: Reassessment
) -> ReplayAdapterResult | ReplayAdapterRefusal:
    if not (intact(replay_input, ReplayAdapterInput) and intact(reassessment, Reassessment)):
        return _refuse(None, ReplayReason.MALFORMED_INPUT)
    binding_id = replay_input.binding_id
    if reassessment.replay_input_digest != replay_input.replay_input_digest:
        return _refuse(binding_id, ReplayReason.IDENTITY_CHAIN_MISMATCH)
    if REPLAY_TARGETS.get(replay_input.candidate_organ) != replay_input.contract_replay_target:
        return _refuse(binding_id, ReplayReason.CONTRACT_REPLAY_UNAVAILABLE)
    return stamp(ReplayAdapterResult(binding_id, reassessment.reassessment_id, reassessment.disposition))


def _refuse(binding_id: str | None, reason: ReplayReason) -> ReplayAdapterRefusal:
    return stamp(ReplayAdapterRefusal(binding_id, (reason,)))
