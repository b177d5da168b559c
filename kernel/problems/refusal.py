"""Why a problem gets no answer, and which words are to blame."""

from dataclasses import dataclass
from enum import StrEnum

from kernel.identity import OwnId, SourceSpan, stamp

__all__ = ["NOT_A_GRAPH", "Reason", "Refusal", "Span", "refuse"]

Span = SourceSpan


class Reason(StrEnum):
    """Every cause for which a problem or a graph can be refused."""

    INVALID_INPUT = "invalid_input"
    NOT_UNDERSTOOD = "not_understood"
    NO_QUESTION = "no_question"
    AMBIGUOUS_REFERENCE = "ambiguous_reference"
    AMBIGUOUS_UNIT = "ambiguous_unit"
    AMBIGUOUS_EVENT = "ambiguous_event"
    AMBIGUOUS_QUESTION = "ambiguous_question"
    UNKNOWN_UNIT = "unknown_unit"
    UNKNOWN_AMOUNT = "unknown_amount"
    LATE_POSSESSION = "late_possession"
    NEGATIVE_HOLDING = "negative_holding"
    FRACTIONAL_COUNT = "fractional_count"
    UNRENDERABLE = "unrenderable"


@dataclass(frozen=True, slots=True)
class Refusal:
    """A returned value, never raised. It has a span whenever there was text to point at."""

    refusal_id: OwnId
    reason: Reason
    span: Span | None
    explanation: str


def refuse(reason: Reason, explanation: str, span: Span | None = None) -> Refusal:
    """Return a refusal with its id filled in."""
    return stamp(Refusal("", reason, span, explanation))


NOT_A_GRAPH = refuse(Reason.INVALID_INPUT, "expected a MathProblemGraph")
