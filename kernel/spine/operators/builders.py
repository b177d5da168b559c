"""The public builder of each operator, and the one skeleton that both run."""

from dataclasses import dataclass

from kernel.identity import intact, stamp
from kernel.spine.budget import ComputeBudgetDecision
from kernel.spine.cues import GroundedQuantityEntityCue, GroundedUnaryDeltaCue
from kernel.spine.gate import GateStatus, SearchGateDecision
from kernel.spine.operators.records import (
    CandidateAttempt,
    CandidateOperatorInput,
    CandidateOperatorOutcome,
    CandidateOperatorPolicy,
    CandidateOperatorRefusal,
    CandidateOperatorResult,
    CandidateReconstruction,
    OperatorReason,
    Pairs,
)
from kernel.spine.operators.table import (
    CANDIDATE_OPERATOR_POLICY_VERSION,
    CANDIDATE_OPERATORS,
    CandidateOperator,
    Proposal,
    candidate_operator_set_id,
)
from kernel.spine.residuals import ContractResidual
from kernel.spine.run import GeometricSearchRun

__all__ = [
    "Request",
    "build_candidate",
    "build_missing_role_candidate",
    "build_quantity_entity_binding_candidate",
]


@dataclass(frozen=True, slots=True)
class Request:
    """A builder's plain arguments, as a record so that one call checks all their types."""

    problem_frame_digest: str
    assessment_id: str
    attempt_index: int
    schema_versions: Pairs
    policy_versions: Pairs
    explanation: str


def build_missing_role_candidate(
    *,
    residual: object,
    search_gate: SearchGateDecision,
    compute_budget: ComputeBudgetDecision,
    run: GeometricSearchRun,
    problem_frame_digest: str,
    original_contract_assessment_id: str,
    grounded_unary_delta_cues: tuple[GroundedUnaryDeltaCue, ...],
    attempt_index: int = 0,
    schema_versions: tuple[tuple[str, str], ...] = (),
    policy_versions: tuple[tuple[str, str], ...] = (),
    explanation: str = "",
) -> CandidateOperatorOutcome:
    """Propose the direction of a change from exactly one cue, or refuse."""
    origin = (problem_frame_digest, original_contract_assessment_id)
    arguments = Request(*origin, attempt_index, schema_versions, policy_versions, explanation)
    records = (residual, search_gate, compute_budget, run)
    return build_candidate(CANDIDATE_OPERATORS[0], grounded_unary_delta_cues, arguments, *records)


def build_quantity_entity_binding_candidate(
    *,
    residual: object,
    search_gate: SearchGateDecision,
    compute_budget: ComputeBudgetDecision,
    run: GeometricSearchRun,
    problem_frame_digest: str,
    original_contract_assessment_id: str,
    grounded_quantity_entity_cues: tuple[GroundedQuantityEntityCue, ...],
    attempt_index: int = 0,
    schema_versions: tuple[tuple[str, str], ...] = (),
    policy_versions: tuple[tuple[str, str], ...] = (),
    explanation: str = "",
) -> CandidateOperatorOutcome:
    """Propose the edge from a quantity to its entity from exactly one cue, or refuse."""
    origin = (problem_frame_digest, original_contract_assessment_id)
    arguments = Request(*origin, attempt_index, schema_versions, policy_versions, explanation)
    records = (residual, search_gate, compute_budget, run)
    return build_candidate(CANDIDATE_OPERATORS[1], grounded_quantity_entity_cues, arguments, *records)


def build_candidate(
    operator: CandidateOperator, cues: object, given: Request, *records: object
) -> CandidateOperatorOutcome:
    """Run one row of the table on a residual, a gate, a budget and a run."""
    # What is not intact becomes None, so that the checks on everything else still run.
    residual = records[0] if intact(records[0], ContractResidual) else None
    gate = records[1] if intact(records[1], SearchGateDecision) else None
    budget = records[2] if intact(records[2], ComputeBudgetDecision) else None
    run = records[3] if intact(records[3], GeometricSearchRun) else None
    asked = given if intact(given, Request) and given.attempt_index >= 0 else None
    proposals = [operator.propose(cue) for cue in cues] if type(cues) is tuple else [None]
    spans = [span for proposal in proposals if proposal for span in proposal.evidence_spans]
    policy, why = operator.policy, OperatorReason
    applies = {
        why.MALFORMED_RESIDUAL: not residual,
        why.MALFORMED_GATE: not gate,
        why.MALFORMED_BUDGET: not budget,
        why.MALFORMED_RUN: not run,
        why.MALFORMED_ARGUMENT: not asked,
        why.IDENTITY_CHAIN_MISMATCH: (residual and gate and residual.residual_id not in gate.residual_ids)
        or (run and residual and residual.contract_assessment_id != run.contract_assessment_id)
        or (run and gate and gate.gate_decision_id != run.gate_decision_id)
        or (run and gate and gate.residual_ids != run.residual_ids)
        or (run and budget and budget.budget_id != run.budget_id)
        or (run and budget and budget.gate_decision_id != run.gate_decision_id)
        or (run and asked and asked.problem_frame_digest != run.problem_frame_digest)
        or (run and asked and asked.assessment_id != run.contract_assessment_id),
        why.OPERATOR_SET_MISMATCH: run and run.operator_set_id != candidate_operator_set_id(),
        why.GATE_NOT_ELIGIBLE: gate and gate.status is not GateStatus.ELIGIBLE,
        why.BUDGET_NOT_ALLOWED: budget and not budget.allowed,
        why.ATTEMPT_INDEX_EXCEEDS_BUDGET: asked and budget and asked.attempt_index >= budget.max_candidates,
        why.ATTEMPT_INDEX_EXCEEDS_POLICY: asked and asked.attempt_index >= policy.max_attempts_per_run,
        why.CANDIDATES_EXCEED_BUDGET: budget and policy.budget_charge.candidates > budget.max_candidates,
        why.DEPTH_EXCEEDS_BUDGET: budget and policy.depth > budget.max_depth,
        why.STEPS_EXCEED_BUDGET: budget and policy.budget_charge.steps > budget.max_steps,
        why.BUDGET_NOT_SERIAL: budget and budget.max_parallelism != 1,
        why.MALFORMED_CUE: None in proposals,
        why.MISSING_CUE: not proposals,
        why.MULTIPLE_CUES: len(proposals) > 1,
        why.MISSING_EVIDENCE_SPANS: any(each and not each.evidence_spans for each in proposals),
        why.UNGROUNDED_EVIDENCE_SPAN: not all(span.exact for span in spans)
        or (residual and not all(span in residual.evidence_spans for span in spans)),
    }
    if residual:
        applies[why.UNSUPPORTED_RESIDUAL_KIND] = residual.residual_kind not in policy.allowed_residual_kinds
        applies[why.UNSUPPORTED_RESIDUAL_CODE] = residual.residual_code not in policy.allowed_residual_codes
        organs = policy.allowed_candidate_organs
        applies[why.UNSUPPORTED_CANDIDATE_ORGAN] = residual.candidate_organ not in organs
    applies |= {fault: True for proposal in proposals if proposal for fault in proposal.faults}
    reasons = tuple(reason for reason in OperatorReason if applies.get(reason))
    if not reasons and residual and run and proposals[0]:
        return _result(policy, proposals[0], residual, run, given)
    refusal = CandidateOperatorRefusal(
        operator_name=policy.operator_name,
        operator_version=policy.operator_version,
        run_id=run.run_id if run else None,
        residual_id=residual.residual_id if residual else None,
        reason_codes=reasons,
        explanation=asked.explanation if asked else "",
    )
    return stamp(refusal)


def _result(
    policy: CandidateOperatorPolicy,
    proposal: Proposal,
    residual: ContractResidual,
    run: GeometricSearchRun,
    arguments: Request,
) -> CandidateOperatorResult:
    asked = stamp(
        CandidateOperatorInput(
            operator_policy_version=CANDIDATE_OPERATOR_POLICY_VERSION,
            operator_name=policy.operator_name,
            operator_version=policy.operator_version,
            problem_frame_digest=run.problem_frame_digest,
            original_contract_assessment_id=run.contract_assessment_id,
            residual_id=residual.residual_id,
            residual_kind=residual.residual_kind,
            residual_code=residual.residual_code,
            candidate_organ=residual.candidate_organ,
            gate_decision_id=run.gate_decision_id,
            budget_id=run.budget_id,
            run_id=run.run_id,
            operator_set_id=run.operator_set_id,
            attempt_index=arguments.attempt_index,
            schema_versions=tuple(sorted(set(arguments.schema_versions))),
            policy_versions=tuple(sorted(set(arguments.policy_versions))),
        )
    )
    built = stamp(CandidateReconstruction(asked.input_digest, proposal.payload, proposal.evidence_spans))
    attempt = CandidateAttempt(
        asked.input_digest, asked.attempt_index, built.candidate_digest, policy.budget_charge, policy.depth
    )
    return stamp(CandidateOperatorResult(asked, built, stamp(attempt), explanation=arguments.explanation))
