"""The frame: typed evidence about one quantity in a text. Only `frame_builder` reads the text itself."""

from dataclasses import dataclass
from enum import StrEnum, auto

from kernel.identity import OwnId, SourceSpan

__all__ = [
    "COUNT",
    "DECREASE",
    "INCREASE",
    "MEASUREMENT",
    "QUANTITY_ENTITY_ORGAN",
    "UNARY_DELTA_ORGAN",
    "Blocker",
    "Mention",
    "MentionBinding",
    "MentionKind",
    "ProblemFrame",
    "SourceSpan",
    "Verb",
]

QUANTITY_ENTITY_ORGAN = "quantity_entity_binding"
UNARY_DELTA_ORGAN = "unary_delta_transition"
COUNT = "count"
MEASUREMENT = "measurement"
INCREASE = "increase"
DECREASE = "decrease"


class MentionKind(StrEnum):
    ACTOR = auto()
    QUANTITY = auto()
    UNIT = auto()
    ENTITY = auto()


@dataclass(frozen=True, slots=True)
class Mention:
    mention_id: str  # A name within its frame, such as "entity@11".
    kind: MentionKind
    span: SourceSpan


@dataclass(frozen=True, slots=True)
class MentionBinding:
    """An edge from a quantity to its entity or to its unit."""

    quantity_mention_id: str
    target_kind: MentionKind
    target_mention_id: str


@dataclass(frozen=True, slots=True)
class Verb:
    """A listed verb, and the direction that the list gives it. A stative verb has none."""

    span: SourceSpan
    direction: str | None


@dataclass(frozen=True, slots=True)
class Blocker:
    """One thing that keeps a contract open: a hazard in the text, or a binding that is missing."""

    code: str
    evidence_spans: tuple[SourceSpan, ...]


@dataclass(frozen=True, slots=True)
class ProblemFrame:
    source_digest: str
    candidate_organ: str
    verb: Verb | None
    mentions: tuple[Mention, ...]
    quantity_kind: str
    bindings: tuple[MentionBinding, ...]
    hazards: tuple[Blocker, ...]
    direction: str | None = None  # The role, which only a candidate binds. The verb is its evidence.
    problem_frame_digest: OwnId = ""

    def mentions_of(self, kind: MentionKind) -> tuple[Mention, ...]:
        return tuple(mention for mention in self.mentions if mention.kind is kind)

    def mention_id(self, kind: MentionKind) -> str | None:
        """The id of the one mention of this kind, or None if there is not exactly one."""
        found = self.mentions_of(kind)
        return found[0].mention_id if len(found) == 1 else None

    @property
    def evidence_spans(self) -> tuple[SourceSpan, ...]:
        """What a candidate must cite: the quantity, its unit and its entity, after the verb of a change."""
        phrase = tuple(mention.span for mention in self.mentions if mention.kind is not MentionKind.ACTOR)
        return (self.verb.span, *phrase) if self.verb and self.verb.direction else phrase
