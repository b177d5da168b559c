"""What an operator is allowed to do, what it was asked, and what it returned."""

from dataclasses import dataclass, field
from enum import StrEnum, auto
from typing import TypeAlias

from kernel.identity import OwnId, digest
from kernel.spine.budget import BudgetCharge
from kernel.spine.frame import SourceSpan
from kernel.spine.residuals import ResidualKind

__all__ = [
    "CandidateAttempt",
    "CandidateOperatorInput",
    "CandidateOperatorOutcome",
    "CandidateOperatorPolicy",
    "CandidateOperatorRefusal",
    "CandidateOperatorResult",
    "CandidateReconstruction",
    "OperatorReason",
    "Pairs",
]

Pairs: TypeAlias = tuple[tuple[str, str], ...]


class OperatorReason(StrEnum):
    """Why an operator refuses. A refusal lists each reason that applies, once, in this order."""

    MALFORMED_RESIDUAL = auto()
    MALFORMED_GATE = auto()
    MALFORMED_BUDGET = auto()
    MALFORMED_RUN = auto()
    MALFORMED_ARGUMENT = auto()
    IDENTITY_CHAIN_MISMATCH = auto()
    OPERATOR_SET_MISMATCH = auto()
    UNSUPPORTED_RESIDUAL_KIND = auto()
    UNSUPPORTED_RESIDUAL_CODE = auto()
    UNSUPPORTED_CANDIDATE_ORGAN = auto()
    GATE_NOT_ELIGIBLE = auto()
    BUDGET_NOT_ALLOWED = auto()
    ATTEMPT_INDEX_EXCEEDS_BUDGET = auto()
    ATTEMPT_INDEX_EXCEEDS_POLICY = auto()
    CANDIDATES_EXCEED_BUDGET = auto()
    DEPTH_EXCEEDS_BUDGET = auto()
    STEPS_EXCEED_BUDGET = auto()
    BUDGET_NOT_SERIAL = auto()
    MALFORMED_CUE = auto()
    MISSING_CUE = auto()
    MULTIPLE_CUES = auto()
    MISSING_EVIDENCE_SPANS = auto()
    UNGROUNDED_EVIDENCE_SPAN = auto()
    UNSUPPORTED_DIRECTION = auto()
    MISSING_MENTION_ID = auto()
    UNSUPPORTED_QUANTITY_KIND = auto()
    UNIT_KIND_CONFLICT = auto()


@dataclass(frozen=True, slots=True)
class CandidateOperatorPolicy:
    operator_family: str
    operator_name: str
    operator_version: str
    allowed_residual_kinds: tuple[ResidualKind, ...]
    allowed_residual_codes: tuple[str, ...]
    allowed_candidate_organs: tuple[str, ...]
    max_attempts_per_run: int
    budget_charge: BudgetCharge
    depth: int
    max_parallelism: int


@dataclass(frozen=True, slots=True)
class CandidateOperatorInput:
    operator_policy_version: str
    operator_name: str
    operator_version: str
    problem_frame_digest: str
    original_contract_assessment_id: str
    residual_id: str
    residual_kind: ResidualKind
    residual_code: str
    candidate_organ: str
    gate_decision_id: str
    budget_id: str
    run_id: str
    operator_set_id: str
    attempt_index: int
    schema_versions: Pairs
    policy_versions: Pairs
    input_digest: OwnId = ""


@dataclass(frozen=True, slots=True)
class CandidateReconstruction:
    """The proposal itself. The order of the payload is part of its identity."""

    input_digest: str
    candidate_payload: Pairs
    evidence_spans: tuple[SourceSpan, ...]
    candidate_reconstruction_digest: OwnId = ""

    @property
    def candidate_digest(self) -> str:
        """Names what is proposed, whichever run proposed it."""
        return digest((self.candidate_payload, self.evidence_spans))


@dataclass(frozen=True, slots=True)
class CandidateAttempt:
    input_digest: str
    attempt_index: int
    candidate_digest: str
    budget_charge: BudgetCharge
    depth: int
    attempt_id: OwnId = ""


@dataclass(frozen=True, slots=True)
class CandidateOperatorResult:
    operator_input: CandidateOperatorInput
    candidate_reconstruction: CandidateReconstruction
    candidate_attempt: CandidateAttempt
    reason_codes: tuple[OperatorReason, ...] = ()
    explanation: str = field(default="", compare=False)
    operator_result_id: OwnId = ""

    @property
    def coherent(self) -> bool:
        """Do the three parts describe the same successful attempt?"""
        asked, built, attempt = self.operator_input, self.candidate_reconstruction, self.candidate_attempt
        return (
            not self.reason_codes
            and asked.input_digest == built.input_digest == attempt.input_digest
            and asked.attempt_index == attempt.attempt_index
            and built.candidate_digest == attempt.candidate_digest
        )


@dataclass(frozen=True, slots=True)
class CandidateOperatorRefusal:
    """Cites the run and the residual only if their ids recomputed."""

    operator_name: str
    operator_version: str
    run_id: str | None
    residual_id: str | None
    reason_codes: tuple[OperatorReason, ...]
    explanation: str = field(default="", compare=False)
    operator_refusal_id: OwnId = ""


CandidateOperatorOutcome: TypeAlias = CandidateOperatorResult | CandidateOperatorRefusal
