"""The run: fixes what an episode is about before anything is proposed."""

from dataclasses import dataclass

from kernel.identity import OwnId, intact, stamp
from kernel.spine.budget import ComputeBudgetDecision, decide_compute_budget
from kernel.spine.contracts import ContractAssessment, assess_contract
from kernel.spine.frame import ProblemFrame
from kernel.spine.gate import SearchGateDecision, decide_search_gate
from kernel.spine.refusal import Stage, StageReason, StageRefusal, refuse
from kernel.spine.residuals import ContractResidual, project_residuals

__all__ = ["GeometricSearchRun", "open_search_run"]


@dataclass(frozen=True, slots=True)
class GeometricSearchRun:
    problem_frame_digest: str
    contract_assessment_id: str
    residual_ids: tuple[str, ...]
    gate_decision_id: str
    budget_id: str
    operator_set_id: str
    run_id: OwnId = ""


def open_search_run(
    *,
    frame: ProblemFrame,
    assessment: ContractAssessment,
    residuals: tuple[ContractResidual, ...],
    search_gate: SearchGateDecision,
    compute_budget: ComputeBudgetDecision,
    operator_set_id: str,
) -> GeometricSearchRun | StageRefusal:
    """Open a run if each record is exactly what the one before it leads to.

    Matching ids would not do: a caller could leave out the residual that blocks, and gate the rest.
    """
    derived = (
        assess_contract(frame),
        project_residuals(assessment),
        decide_search_gate(residuals),
        decide_compute_budget(search_gate),
    )
    sound = intact(compute_budget, ComputeBudgetDecision) and intact(operator_set_id, str)
    if not sound or any(isinstance(record, StageRefusal) for record in derived):
        return refuse(Stage.RUN, StageReason.MALFORMED_INPUT)
    if derived != (assessment, residuals, search_gate, compute_budget):
        return refuse(Stage.RUN, StageReason.IDENTITY_CHAIN_MISMATCH)
    if not compute_budget.allowed:
        return refuse(Stage.RUN, StageReason.BUDGET_NOT_ALLOWED)
    run = GeometricSearchRun(
        problem_frame_digest=frame.problem_frame_digest,
        contract_assessment_id=assessment.contract_assessment_id,
        residual_ids=search_gate.residual_ids,
        gate_decision_id=search_gate.gate_decision_id,
        budget_id=compute_budget.budget_id,
        operator_set_id=operator_set_id,
    )
    return stamp(run)
