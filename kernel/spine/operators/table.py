"""The closed table of candidate operators: for each, a policy and a function from a cue to a proposal."""

import functools
from collections.abc import Callable
from dataclasses import dataclass

from kernel.identity import digest, intact
from kernel.spine.budget import BudgetCharge
from kernel.spine.cues import GroundedQuantityEntityCue, GroundedUnaryDeltaCue
from kernel.spine.frame import COUNT, DECREASE, INCREASE, MEASUREMENT, SourceSpan
from kernel.spine.operators.records import CandidateOperatorPolicy, OperatorReason, Pairs
from kernel.spine.residuals import ResidualKind

__all__ = [
    "CANDIDATE_OPERATORS",
    "CANDIDATE_OPERATOR_POLICY_VERSION",
    "CANDIDATE_OPERATOR_SET_VERSION",
    "MISSING_ROLE_OPERATOR_POLICY",
    "QUANTITY_ENTITY_BINDING_CANDIDATE_OPERATOR_NAME",
    "QUANTITY_ENTITY_BINDING_CANDIDATE_OPERATOR_VERSION",
    "QUANTITY_ENTITY_BINDING_CANDIDATE_ORGAN",
    "QUANTITY_ENTITY_BINDING_OPERATOR_POLICY",
    "QUANTITY_ENTITY_BINDING_RESIDUAL_CODE",
    "QUANTITY_ENTITY_BINDING_RESIDUAL_KIND",
    "CandidateOperator",
    "Proposal",
    "candidate_operator_set_id",
]

CANDIDATE_OPERATOR_POLICY_VERSION = "candidate_operator.v1"
CANDIDATE_OPERATOR_SET_VERSION = "candidate_operators.v2"

QUANTITY_ENTITY_BINDING_CANDIDATE_OPERATOR_NAME = "quantity_entity_binding_candidate"
QUANTITY_ENTITY_BINDING_CANDIDATE_OPERATOR_VERSION = "quantity_entity_binding_candidate.v1"
QUANTITY_ENTITY_BINDING_RESIDUAL_KIND = ResidualKind.MISSING_RELATION
QUANTITY_ENTITY_BINDING_RESIDUAL_CODE = "local_binding_relation_unbound"
QUANTITY_ENTITY_BINDING_CANDIDATE_ORGAN = "quantity_entity_binding"

MISSING_ROLE_OPERATOR_POLICY = CandidateOperatorPolicy(
    operator_family="residual_missing_role",
    operator_name="missing_role_candidate",
    operator_version="missing_role_candidate.v1",
    allowed_residual_kinds=(ResidualKind.MISSING_ROLE,),
    allowed_residual_codes=("direction_unbound",),
    allowed_candidate_organs=("unary_delta_transition",),
    max_attempts_per_run=1,
    budget_charge=BudgetCharge(candidates=1, steps=1),
    depth=1,
    max_parallelism=1,
)
QUANTITY_ENTITY_BINDING_OPERATOR_POLICY = CandidateOperatorPolicy(
    operator_family="residual_missing_relation",
    operator_name=QUANTITY_ENTITY_BINDING_CANDIDATE_OPERATOR_NAME,
    operator_version=QUANTITY_ENTITY_BINDING_CANDIDATE_OPERATOR_VERSION,
    allowed_residual_kinds=(QUANTITY_ENTITY_BINDING_RESIDUAL_KIND,),
    allowed_residual_codes=(QUANTITY_ENTITY_BINDING_RESIDUAL_CODE,),
    allowed_candidate_organs=(QUANTITY_ENTITY_BINDING_CANDIDATE_ORGAN,),
    max_attempts_per_run=1,
    budget_charge=BudgetCharge(candidates=1, steps=1),
    depth=1,
    max_parallelism=1,
)


@dataclass(frozen=True, slots=True)
class Proposal:
    """A cue's values, copied as given, and what is wrong with them."""

    payload: Pairs
    evidence_spans: tuple[SourceSpan, ...]
    faults: tuple[OperatorReason, ...]


@dataclass(frozen=True, slots=True)
class CandidateOperator:
    policy: CandidateOperatorPolicy
    propose: Callable[[object], Proposal | None]  # None for what is not this operator's kind of cue.


def _propose_direction(cue: object) -> Proposal | None:
    if not intact(cue, GroundedUnaryDeltaCue):
        return None
    payload = (
        ("candidate_organ", "unary_delta_transition"),
        ("direction", cue.direction),
        ("kind", "role_binding_delta"),
        ("relation_type", "state_change.unary_delta"),
        ("role", "direction"),
        ("source", "GroundedUnaryDeltaCue.direction"),
    )
    faults = () if cue.direction in (INCREASE, DECREASE) else (OperatorReason.UNSUPPORTED_DIRECTION,)
    return Proposal(payload, cue.evidence_spans, faults)


def _propose_edge(cue: object) -> Proposal | None:
    if not intact(cue, GroundedQuantityEntityCue):
        return None
    payload = (
        ("binding_type", "quantity_entity"),
        ("candidate_organ", QUANTITY_ENTITY_BINDING_CANDIDATE_ORGAN),
        ("entity_mention_id", cue.entity_mention_id),
        ("kind", "mention_binding"),
        ("quantity_kind", cue.quantity_kind),
        ("quantity_mention_id", cue.quantity_mention_id),
        ("relation_type", "quantity_entity"),
        ("source", "GroundedQuantityEntityCue"),
        ("unit_mention_id", cue.unit_mention_id or ""),
    )
    faults = []
    if "" in (cue.quantity_mention_id, cue.entity_mention_id, cue.unit_mention_id):
        faults.append(OperatorReason.MISSING_MENTION_ID)
    if cue.quantity_kind not in (COUNT, MEASUREMENT):
        faults.append(OperatorReason.UNSUPPORTED_QUANTITY_KIND)
    elif (cue.quantity_kind == COUNT) != (cue.unit_mention_id is None):
        faults.append(OperatorReason.UNIT_KIND_CONFLICT)
    return Proposal(payload, cue.evidence_spans, tuple(faults))


CANDIDATE_OPERATORS = (
    CandidateOperator(MISSING_ROLE_OPERATOR_POLICY, _propose_direction),
    CandidateOperator(QUANTITY_ENTITY_BINDING_OPERATOR_POLICY, _propose_edge),
)


@functools.cache
def candidate_operator_set_id() -> str:
    """The digest of the table's policies."""
    return digest(
        {
            "operator_set_version": CANDIDATE_OPERATOR_SET_VERSION,
            "operators": [operator.policy for operator in CANDIDATE_OPERATORS],
            "policy_versions": [],
            "schema_versions": [],
        }
    )
