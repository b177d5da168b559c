"""The public builder of each operator, and the one skeleton that both run."""

from collections.abc import Iterator, Sequence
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

__all__ = ["build_missing_role_candidate", "build_quantity_entity_binding_candidate"]


@dataclass(frozen=True, slots=True)
class _Arguments:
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
    arguments = _Arguments(*origin, attempt_index, schema_versions, policy_versions, explanation)
    records = (residual, search_gate, compute_budget, run)
    return _build(CANDIDATE_OPERATORS[0], grounded_unary_delta_cues, arguments, *records)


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
    arguments = _Arguments(*origin, attempt_index, schema_versions, policy_versions, explanation)
    records = (residual, search_gate, compute_budget, run)
    return _build(CANDIDATE_OPERATORS[1], grounded_quantity_entity_cues, arguments, *records)


def _build(
    operator: CandidateOperator, cues: object, given: _Arguments, *records: object
) -> CandidateOperatorOutcome:
    # What is not intact becomes None, so that the checks on everything else still run.
    residual = records[0] if intact(records[0], ContractResidual) else None
    gate = records[1] if intact(records[1], SearchGateDecision) else None
    budget = records[2] if intact(records[2], ComputeBudgetDecision) else None
    run = records[3] if intact(records[3], GeometricSearchRun) else None
    arguments = given if intact(given, _Arguments) and given.attempt_index >= 0 else None
    proposals = [operator.propose(cue) for cue in cues] if type(cues) is tuple else [None]
    policy = operator.policy
    found = {
        *_residual_faults(policy, residual),
        *_gate_faults(gate, residual),
        *_budget_faults(policy, budget, arguments),
        *_run_faults(run, residual, gate, budget, arguments),
        *_argument_faults(policy, arguments),
        *_cue_faults(proposals, residual),
    }
    if not found and residual and run and proposals[0]:
        return _result(policy, proposals[0], residual, run, given)
    refusal = CandidateOperatorRefusal(
        operator_name=policy.operator_name,
        operator_version=policy.operator_version,
        run_id=run.run_id if run else None,
        residual_id=residual.residual_id if residual else None,
        reason_codes=tuple(reason for reason in OperatorReason if reason in found),
        explanation=arguments.explanation if arguments else "",
    )
    return stamp(refusal)


def _residual_faults(
    policy: CandidateOperatorPolicy, residual: ContractResidual | None
) -> Iterator[OperatorReason]:
    if residual is None:
        yield OperatorReason.MALFORMED_RESIDUAL
        return
    if residual.residual_kind not in policy.allowed_residual_kinds:
        yield OperatorReason.UNSUPPORTED_RESIDUAL_KIND
    if residual.residual_code not in policy.allowed_residual_codes:
        yield OperatorReason.UNSUPPORTED_RESIDUAL_CODE
    if residual.candidate_organ not in policy.allowed_candidate_organs:
        yield OperatorReason.UNSUPPORTED_CANDIDATE_ORGAN


def _gate_faults(
    gate: SearchGateDecision | None, residual: ContractResidual | None
) -> Iterator[OperatorReason]:
    if gate is None:
        yield OperatorReason.MALFORMED_GATE
        return
    if residual and residual.residual_id not in gate.residual_ids:
        yield OperatorReason.IDENTITY_CHAIN_MISMATCH
    if gate.status is not GateStatus.ELIGIBLE:
        yield OperatorReason.GATE_NOT_ELIGIBLE


def _budget_faults(
    policy: CandidateOperatorPolicy, budget: ComputeBudgetDecision | None, arguments: _Arguments | None
) -> Iterator[OperatorReason]:
    if budget is None:
        yield OperatorReason.MALFORMED_BUDGET
        return
    if not budget.allowed:
        yield OperatorReason.BUDGET_NOT_ALLOWED
    if arguments and arguments.attempt_index >= budget.max_candidates:
        yield OperatorReason.ATTEMPT_INDEX_EXCEEDS_BUDGET
    if policy.budget_charge.candidates > budget.max_candidates:
        yield OperatorReason.CANDIDATES_EXCEED_BUDGET
    if policy.depth > budget.max_depth:
        yield OperatorReason.DEPTH_EXCEEDS_BUDGET
    if policy.budget_charge.steps > budget.max_steps:
        yield OperatorReason.STEPS_EXCEED_BUDGET
    if budget.max_parallelism != 1:
        yield OperatorReason.BUDGET_NOT_SERIAL


def _run_faults(
    run: GeometricSearchRun | None,
    residual: ContractResidual | None,
    gate: SearchGateDecision | None,
    budget: ComputeBudgetDecision | None,
    arguments: _Arguments | None,
) -> Iterator[OperatorReason]:
    if run is None:
        yield OperatorReason.MALFORMED_RUN
        return
    if (
        (residual and residual.contract_assessment_id != run.contract_assessment_id)
        or (gate and (gate.gate_decision_id, gate.residual_ids) != (run.gate_decision_id, run.residual_ids))
        or (budget and (budget.budget_id, budget.gate_decision_id) != (run.budget_id, run.gate_decision_id))
        or (arguments and arguments.problem_frame_digest != run.problem_frame_digest)
        or (arguments and arguments.assessment_id != run.contract_assessment_id)
    ):
        yield OperatorReason.IDENTITY_CHAIN_MISMATCH
    if run.operator_set_id != candidate_operator_set_id():
        yield OperatorReason.OPERATOR_SET_MISMATCH


def _argument_faults(
    policy: CandidateOperatorPolicy, arguments: _Arguments | None
) -> Iterator[OperatorReason]:
    if arguments is None:
        yield OperatorReason.MALFORMED_ARGUMENT
    elif arguments.attempt_index >= policy.max_attempts_per_run:
        yield OperatorReason.ATTEMPT_INDEX_EXCEEDS_POLICY


def _cue_faults(
    proposals: Sequence[Proposal | None], residual: ContractResidual | None
) -> Iterator[OperatorReason]:
    if len(proposals) != 1:
        yield OperatorReason.MULTIPLE_CUES if proposals else OperatorReason.MISSING_CUE
    for proposal in proposals:
        if proposal is None:
            yield OperatorReason.MALFORMED_CUE
            continue
        yield from proposal.faults
        if not proposal.evidence_spans:
            yield OperatorReason.MISSING_EVIDENCE_SPANS
        for span in proposal.evidence_spans:
            if not span.exact or (residual and span not in residual.evidence_spans):
                yield OperatorReason.UNGROUNDED_EVIDENCE_SPAN


def _result(
    policy: CandidateOperatorPolicy,
    proposal: Proposal,
    residual: ContractResidual,
    run: GeometricSearchRun,
    arguments: _Arguments,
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
