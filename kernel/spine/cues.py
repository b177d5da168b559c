"""Cues: the typed evidence that an operator is handed in place of prose."""

from dataclasses import dataclass
from typing import TypeAlias

from kernel.identity import intact
from kernel.spine.frame import UNARY_DELTA_ORGAN, MentionKind, ProblemFrame, SourceSpan
from kernel.spine.refusal import Stage, StageReason, StageRefusal, refuse

__all__ = ["Cue", "GroundedQuantityEntityCue", "GroundedUnaryDeltaCue", "derive_cues"]


@dataclass(frozen=True, slots=True)
class GroundedUnaryDeltaCue:
    direction: str
    evidence_spans: tuple[SourceSpan, ...]


@dataclass(frozen=True, slots=True)
class GroundedQuantityEntityCue:
    quantity_mention_id: str
    entity_mention_id: str
    quantity_kind: str
    evidence_spans: tuple[SourceSpan, ...]
    unit_mention_id: str | None = None


Cue: TypeAlias = GroundedUnaryDeltaCue | GroundedQuantityEntityCue


def derive_cues(frame: object) -> tuple[Cue, ...] | StageRefusal:
    """Return the one cue that the frame supports, or none."""
    if not intact(frame, ProblemFrame):
        return refuse(Stage.CUES, StageReason.MALFORMED_INPUT)
    quantity, entity = frame.mention_id(MentionKind.QUANTITY), frame.mention_id(MentionKind.ENTITY)
    if frame.hazards or not (frame.verb and quantity and entity):
        return ()
    if frame.candidate_organ == UNARY_DELTA_ORGAN and frame.verb.direction:
        return (GroundedUnaryDeltaCue(frame.verb.direction, frame.evidence_spans),)
    unit = frame.mention_id(MentionKind.UNIT)
    return (GroundedQuantityEntityCue(quantity, entity, frame.quantity_kind, frame.evidence_spans, unit),)
