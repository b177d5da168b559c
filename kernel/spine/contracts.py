"""Assessment: does a frame meet the contract of its organ?"""

from collections.abc import Iterator
from dataclasses import dataclass

from kernel.identity import OwnId, intact, stamp
from kernel.spine.frame import (
    COUNT,
    DECREASE,
    INCREASE,
    MEASUREMENT,
    QUANTITY_ENTITY_ORGAN,
    UNARY_DELTA_ORGAN,
    Blocker,
    MentionKind,
    ProblemFrame,
)
from kernel.spine.refusal import Stage, StageReason, StageRefusal, refuse

__all__ = ["ContractAssessment", "assess_contract"]


@dataclass(frozen=True, slots=True)
class ContractAssessment:
    problem_frame_digest: str
    candidate_organ: str
    missing_bindings: tuple[Blocker, ...]
    hazards: tuple[Blocker, ...]
    contract_assessment_id: OwnId = ""

    @property
    def runnable(self) -> bool:
        return not self.missing_bindings and not self.hazards


def assess_contract(frame: object) -> ContractAssessment | StageRefusal:
    if not intact(frame, ProblemFrame):
        return refuse(Stage.ASSESSMENT, StageReason.MALFORMED_INPUT)
    named = {hazard.code for hazard in frame.hazards}
    spans = frame.evidence_spans
    missing = tuple(Blocker(code, spans) for code in _missing_bindings(frame))
    hazards = frame.hazards + tuple(Blocker(code, spans) for code in _hazards(frame) if code not in named)
    return stamp(ContractAssessment(frame.problem_frame_digest, frame.candidate_organ, missing, hazards))


def _missing_bindings(frame: ProblemFrame) -> Iterator[str]:
    delta = frame.candidate_organ == UNARY_DELTA_ORGAN
    mentioned = {mention.kind for mention in frame.mentions}
    bound = {binding.target_kind for binding in frame.bindings}
    if delta and not (frame.verb and frame.verb.direction):
        yield "action_cue_unbound"
    if MentionKind.QUANTITY not in mentioned:
        yield "delta_quantity_unbound" if delta else "quantity_unbound"
    if MentionKind.ENTITY not in mentioned:
        yield "changed_object_unbound" if delta else "entity_unbound"
    elif not bound >= mentioned & {MentionKind.ENTITY, MentionKind.UNIT}:
        yield "local_binding_relation_unbound"
    if delta and frame.direction not in (INCREASE, DECREASE):
        yield "direction_unbound"


def _hazards(frame: ProblemFrame) -> Iterator[str]:
    """What is wrong with the frame as a structure, whoever built it."""
    quantities, entities = frame.mentions_of(MentionKind.QUANTITY), frame.mentions_of(MentionKind.ENTITY)
    units = frame.mentions_of(MentionKind.UNIT)
    if frame.candidate_organ not in (QUANTITY_ENTITY_ORGAN, UNARY_DELTA_ORGAN):
        yield "contract_unknown"
    if frame.candidate_organ == QUANTITY_ENTITY_ORGAN and frame.verb and frame.verb.direction:
        yield "state_change_surface"
    if frame.candidate_organ == QUANTITY_ENTITY_ORGAN and not frame.verb and not frame.hazards:
        yield "verb_not_listed"
    if len(quantities) > 1:
        yield "quantity_ambiguous"
    if len(entities) > 1:
        yield "entity_ambiguous"
    if (frame.quantity_kind, len(units)) not in ((COUNT, 0), (MEASUREMENT, 1)):
        yield "quantity_kind_conflict"
    if any(
        entity.span.sentence_index != quantity.span.sentence_index or entity.span.start < quantity.span.end
        for quantity in quantities
        for entity in entities
    ):
        yield "entity_not_local"
    if not all(span.exact for span in frame.evidence_spans):
        yield "span_inexact"
    kinds = {mention.mention_id: mention.kind for mention in frame.mentions}
    if any(
        kinds.get(binding.quantity_mention_id) is not MentionKind.QUANTITY
        or kinds.get(binding.target_mention_id) is not binding.target_kind
        for binding in frame.bindings
    ):
        yield "binding_ungrounded"
