"""Residuals: one classified record for each thing that keeps a contract open."""

from dataclasses import dataclass, field
from enum import StrEnum, auto
from types import MappingProxyType

from kernel.identity import OwnId, intact, stamp
from kernel.spine.contracts import ContractAssessment
from kernel.spine.frame import Blocker, SourceSpan
from kernel.spine.refusal import Stage, StageReason, StageRefusal, refuse

__all__ = ["ContractResidual", "ResidualKind", "project_residuals"]


class ResidualKind(StrEnum):
    MISSING_RELATION = auto()
    MISSING_ROLE = auto()
    TARGET_UNBOUND = auto()
    MISSING_PROPOSAL = auto()
    HAZARD_BLOCKED = auto()
    UNIT_OBJECT_CONFLICT = auto()
    UNSUPPORTED_TOPOLOGY = auto()
    NONLOCAL_BINDING = auto()
    INEXACT_PROVENANCE = auto()
    AMBIGUOUS_RELATION = auto()
    AMBIGUOUS_ROLE = auto()
    CONTRACT_GAP_UNCLASSIFIED = auto()


@dataclass(frozen=True, slots=True)
class ContractResidual:
    contract_assessment_id: str
    candidate_organ: str
    residual_kind: ResidualKind
    residual_code: str
    evidence_spans: tuple[SourceSpan, ...]
    explanation: str = field(default="", compare=False)
    residual_id: OwnId = ""


_UNCLASSIFIED = (ResidualKind.CONTRACT_GAP_UNCLASSIFIED, "this code has no class")
_CODES = MappingProxyType(
    {
        "local_binding_relation_unbound": (ResidualKind.MISSING_RELATION, "no edge from quantity to entity"),
        "direction_unbound": (ResidualKind.MISSING_ROLE, "the change has no direction"),
        "action_cue_unbound": (ResidualKind.MISSING_ROLE, "no verb of gain or loss"),
        "quantity_unbound": (ResidualKind.MISSING_ROLE, "no quantity"),
        "delta_quantity_unbound": (ResidualKind.MISSING_ROLE, "the change has no quantity"),
        "entity_unbound": (ResidualKind.MISSING_ROLE, "no entity"),
        "changed_object_unbound": (ResidualKind.MISSING_ROLE, "the change has no object"),
        "rate_surface": (ResidualKind.HAZARD_BLOCKED, "a rate"),
        "currency_surface": (ResidualKind.HAZARD_BLOCKED, "money"),
        "percent_surface": (ResidualKind.HAZARD_BLOCKED, "a percentage"),
        "comparison_surface": (ResidualKind.HAZARD_BLOCKED, "a comparison"),
        "negation_surface": (ResidualKind.HAZARD_BLOCKED, "a negation"),
        "modal_surface": (ResidualKind.HAZARD_BLOCKED, "a possibility, not a fact"),
        "question_surface": (ResidualKind.HAZARD_BLOCKED, "a question, not a fact"),
        "sign_surface": (ResidualKind.HAZARD_BLOCKED, "a sign could reverse the quantity"),
        "state_change_surface": (ResidualKind.HAZARD_BLOCKED, "a change, not a state"),
        "quantity_kind_conflict": (ResidualKind.UNIT_OBJECT_CONFLICT, "neither a count nor a measurement"),
        "unit_mismatch": (ResidualKind.UNIT_OBJECT_CONFLICT, "two units for one quantity"),
        "unit_as_entity": (ResidualKind.UNIT_OBJECT_CONFLICT, "a unit, not a thing to count"),
        "compound_surface": (ResidualKind.AMBIGUOUS_RELATION, "the word before may change what the noun is"),
        "light_verb_surface": (ResidualKind.HAZARD_BLOCKED, "something done, not gained or lost"),
        "verb_not_listed": (ResidualKind.UNSUPPORTED_TOPOLOGY, "no listed verb comes before the number"),
        "clause_not_understood": (ResidualKind.UNSUPPORTED_TOPOLOGY, "the clause is outside the grammar"),
        "entity_not_local": (ResidualKind.NONLOCAL_BINDING, "no entity follows the number in its sentence"),
        "quantity_inexact": (ResidualKind.INEXACT_PROVENANCE, "not a plain, exact number"),
        "span_inexact": (ResidualKind.INEXACT_PROVENANCE, "a span does not fit its text"),
        "binding_ungrounded": (ResidualKind.INEXACT_PROVENANCE, "an edge names no mention of its kind"),
        "entity_ambiguous": (ResidualKind.AMBIGUOUS_RELATION, "more than one entity could be meant"),
        "quantity_ambiguous": (ResidualKind.AMBIGUOUS_RELATION, "more than one quantity"),
        "actor_ambiguous": (ResidualKind.AMBIGUOUS_ROLE, "more than one actor could be meant"),
        "pronoun_surface": (ResidualKind.AMBIGUOUS_ROLE, "a pronoun"),
        "alias_surface": (ResidualKind.AMBIGUOUS_ROLE, "a word that stands for another"),
    }
)


def project_residuals(assessment: object) -> tuple[ContractResidual, ...] | StageRefusal:
    if not intact(assessment, ContractAssessment):
        return refuse(Stage.RESIDUALS, StageReason.MALFORMED_INPUT)
    return tuple(_residual(assessment, each) for each in assessment.hazards + assessment.missing_bindings)


def _residual(assessment: ContractAssessment, blocker: Blocker) -> ContractResidual:
    kind, explanation = _CODES.get(blocker.code, _UNCLASSIFIED)
    residual = ContractResidual(
        contract_assessment_id=assessment.contract_assessment_id,
        candidate_organ=assessment.candidate_organ,
        residual_kind=kind,
        residual_code=blocker.code,
        evidence_spans=blocker.evidence_spans,
        explanation=explanation,
    )
    return stamp(residual)
