"""The gate: may anything be proposed for this set of residuals?"""

from dataclasses import dataclass
from enum import StrEnum, auto

from kernel.identity import OwnId, intact, stamp
from kernel.spine.refusal import Stage, StageReason, StageRefusal, refuse
from kernel.spine.residuals import ContractResidual, ResidualKind

__all__ = ["ELIGIBLE", "GateReason", "GateStatus", "SearchGateDecision", "decide_search_gate"]


class GateStatus(StrEnum):
    ELIGIBLE = auto()
    BLOCKED = auto()
    UNASSESSABLE = auto()


class GateReason(StrEnum):
    """The reasons that do not block. A blocked gate gives the kind of its residual instead."""

    ELIGIBLE_MISSING_RELATION = auto()
    ELIGIBLE_MISSING_ROLE = auto()
    ELIGIBLE_TARGET_UNBOUND = auto()
    ELIGIBLE_MISSING_PROPOSAL = auto()
    NO_RESIDUALS = auto()
    MIXED_ORGANS = auto()


@dataclass(frozen=True, slots=True)
class SearchGateDecision:
    residual_ids: tuple[str, ...]
    status: GateStatus
    reason_code: GateReason | ResidualKind
    gate_decision_id: OwnId = ""


# Each of these reasons names the kind that it lets through. Every other kind blocks, a new one included.
ELIGIBLE = tuple((k, reason) for k in ResidualKind for reason in GateReason if reason == f"eligible_{k}")


def decide_search_gate(residuals: object) -> SearchGateDecision | StageRefusal:
    """Decide on the residuals as a set: their order changes neither the reason nor the id."""
    if not intact(residuals, tuple[ContractResidual, ...]):
        return refuse(Stage.GATE, StageReason.MALFORMED_INPUT)
    residual_ids = tuple(sorted({residual.residual_id for residual in residuals}))
    return stamp(SearchGateDecision(residual_ids, *_decide(residuals)))


def _decide(residuals: tuple[ContractResidual, ...]) -> tuple[GateStatus, GateReason | ResidualKind]:
    if not residuals:
        return GateStatus.UNASSESSABLE, GateReason.NO_RESIDUALS
    if len({residual.candidate_organ for residual in residuals}) > 1:
        return GateStatus.UNASSESSABLE, GateReason.MIXED_ORGANS
    present = {residual.residual_kind for residual in residuals}
    if blocking := present - {kind for kind, _ in ELIGIBLE}:
        return GateStatus.BLOCKED, next(kind for kind in ResidualKind if kind in blocking)
    return GateStatus.ELIGIBLE, next(reason for kind, reason in ELIGIBLE if kind in present)
