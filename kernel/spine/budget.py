"""The budget: how much may be tried, in counts and never in time."""

from dataclasses import dataclass
from enum import StrEnum, auto

from kernel.identity import OwnId, intact, stamp
from kernel.spine.gate import ELIGIBLE, GateReason, GateStatus, SearchGateDecision
from kernel.spine.refusal import Stage, StageReason, StageRefusal, refuse

__all__ = ["BudgetCharge", "BudgetReason", "ComputeBudgetDecision", "decide_compute_budget"]


class BudgetReason(StrEnum):
    BUDGET_ALLOWED_MISSING_RELATION = auto()
    BUDGET_ALLOWED_MISSING_ROLE = auto()
    BUDGET_ALLOWED_TARGET_UNBOUND = auto()
    BUDGET_ALLOWED_MISSING_PROPOSAL = auto()
    GATE_NOT_ELIGIBLE = auto()


@dataclass(frozen=True, slots=True)
class BudgetCharge:
    candidates: int
    steps: int


@dataclass(frozen=True, slots=True)
class ComputeBudgetDecision:
    gate_decision_id: str
    reason_code: BudgetReason
    max_candidates: int
    max_depth: int
    max_steps: int
    max_parallelism: int
    budget_id: OwnId = ""

    @property
    def allowed(self) -> bool:
        return self.reason_code is not BudgetReason.GATE_NOT_ELIGIBLE


def decide_compute_budget(search_gate: object) -> ComputeBudgetDecision | StageRefusal:
    if not intact(search_gate, SearchGateDecision):
        return refuse(Stage.BUDGET, StageReason.MALFORMED_INPUT)
    reason, ceilings = BudgetReason.GATE_NOT_ELIGIBLE, (0, 0, 0, 0)
    for kind, gate_reason in ELIGIBLE:
        if search_gate.status is GateStatus.ELIGIBLE and search_gate.reason_code is gate_reason:
            reason = BudgetReason(f"budget_allowed_{kind}")
            ceilings = (3, 1, 5, 1) if gate_reason is GateReason.ELIGIBLE_MISSING_PROPOSAL else (5, 2, 10, 1)
    return stamp(ComputeBudgetDecision(search_gate.gate_decision_id, reason, *ceilings))
