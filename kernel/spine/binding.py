"""Binding: ties one attempt to its run, which stays as it was, and charges the budget for it."""

from dataclasses import dataclass

from kernel.identity import OwnId, intact, stamp
from kernel.spine.budget import BudgetCharge, ComputeBudgetDecision
from kernel.spine.operators.records import CandidateOperatorResult
from kernel.spine.operators.table import CANDIDATE_OPERATORS
from kernel.spine.refusal import Stage, StageReason, StageRefusal, refuse
from kernel.spine.run import GeometricSearchRun

__all__ = ["CandidateAttemptRunBinding", "bind_candidate_attempt", "binds"]


@dataclass(frozen=True, slots=True)
class CandidateAttemptRunBinding:
    run_id: str
    operator_result_id: str
    attempt_id: str
    budget_charge: BudgetCharge
    binding_id: OwnId = ""


def bind_candidate_attempt(
    *,
    run: GeometricSearchRun,
    compute_budget: ComputeBudgetDecision,
    operator_result: CandidateOperatorResult,
    earlier_bindings: tuple[CandidateAttemptRunBinding, ...],
) -> CandidateAttemptRunBinding | StageRefusal:
    """Bind an attempt. The kernel remembers nothing, so the caller supplies the run's earlier bindings."""
    if not (
        intact(run, GeometricSearchRun)
        and intact(compute_budget, ComputeBudgetDecision)
        and intact(operator_result, CandidateOperatorResult)
        and intact(earlier_bindings, tuple[CandidateAttemptRunBinding, ...])
    ):
        return refuse(Stage.BINDING, StageReason.MALFORMED_INPUT)
    attempt = operator_result.candidate_attempt
    binding = CandidateAttemptRunBinding(
        run.run_id, operator_result.operator_result_id, attempt.attempt_id, attempt.budget_charge
    )
    bindings = (*earlier_bindings, binding)
    reasons = []
    if (
        not binds(binding, run, operator_result)
        or compute_budget.budget_id != run.budget_id
        or any(earlier.run_id != run.run_id for earlier in earlier_bindings)
    ):
        reasons.append(StageReason.IDENTITY_CHAIN_MISMATCH)
    if earlier_bindings:
        reasons.append(StageReason.ATTEMPT_ALREADY_BOUND)
    if (
        sum(each.budget_charge.candidates for each in bindings) > compute_budget.max_candidates
        or sum(each.budget_charge.steps for each in bindings) > compute_budget.max_steps
        or attempt.depth > compute_budget.max_depth
    ):
        reasons.append(StageReason.BUDGET_EXCEEDED)
    return refuse(Stage.BINDING, *reasons) if reasons else stamp(binding)


def binds(
    binding: CandidateAttemptRunBinding, run: GeometricSearchRun, result: CandidateOperatorResult
) -> bool:
    """Of three intact records: does `binding` tie to `run` an attempt that an operator could make in it?"""
    asked, attempt = result.operator_input, result.candidate_attempt
    return (
        result.coherent
        and binding.run_id == run.run_id == asked.run_id
        and binding.operator_result_id == result.operator_result_id
        and (binding.attempt_id, binding.budget_charge) == (attempt.attempt_id, attempt.budget_charge)
        and asked.problem_frame_digest == run.problem_frame_digest
        and asked.original_contract_assessment_id == run.contract_assessment_id
        and asked.residual_id in run.residual_ids
        and (asked.gate_decision_id, asked.budget_id) == (run.gate_decision_id, run.budget_id)
        and asked.operator_set_id == run.operator_set_id
        and any(
            (asked.operator_name, asked.operator_version) == (policy.operator_name, policy.operator_version)
            and (attempt.budget_charge, attempt.depth) == (policy.budget_charge, policy.depth)
            and 0 <= attempt.attempt_index < policy.max_attempts_per_run
            for policy in (operator.policy for operator in CANDIDATE_OPERATORS)
        )
    )
