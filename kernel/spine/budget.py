"""The budget: how much may be tried, in counts and never in time."""

from dataclasses import dataclass
from enum import StrEnum, auto

from kernel.identity import OwnId, intact, stamp
from kernel.spine.gate import GateReason, GateStatus, SearchGateDecision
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


_CEILINGS = (  # Candidates, depth, steps, parallelism.
    (GateReason.ELIGIBLE_MISSING_RELATION, BudgetReason.BUDGET_ALLOWED_MISSING_RELATION, (5, 2, 10, 1)),
    (GateReason.ELIGIBLE_MISSING_ROLE, BudgetReason.BUDGET_ALLOWED_MISSING_ROLE, (5, 2, 10, 1)),
    (GateReason.ELIGIBLE_TARGET_UNBOUND, BudgetReason.BUDGET_ALLOWED_TARGET_UNBOUND, (5, 2, 10, 1)),
    (GateReason.ELIGIBLE_MISSING_PROPOSAL, BudgetReason.BUDGET_ALLOWED_MISSING_PROPOSAL, (3, 1, 5, 1)),
)


def decide_compute_budget(search_gate: object) -> ComputeBudgetDecision | StageRefusal:
    if not intact(search_gate, SearchGateDecision):
        return refuse(Stage.BUDGET, StageReason.MALFORMED_INPUT)
    rows = (row for row in _CEILINGS if search_gate.status is GateStatus.ELIGIBLE)
    nothing = (None, BudgetReason.GATE_NOT_ELIGIBLE, (0, 0, 0, 0))
    _, reason, ceilings = next((row for row in rows if row[0] is search_gate.reason_code), nothing)
    return stamp(ComputeBudgetDecision(search_gate.gate_decision_id, reason, *ceilings))
