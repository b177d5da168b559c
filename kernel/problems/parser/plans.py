"""Compiles a question to a graph.

A question about the end of the story gets the story itself. Any other (a tally, a difference, a missing
start or change) comes to a sum of the story's numbers, and gets a graph of one entity that does that sum.
"""

from dataclasses import dataclass
from fractions import Fraction
from itertools import pairwise

from kernel.problems.graph import MathProblemGraph, Operation, OperationKind, Possession, Quantity, Unknown
from kernel.problems.parser.ledger import Ledger
from kernel.problems.parser.lexicon import Mark, Sense
from kernel.problems.parser.routing import route
from kernel.problems.parser.story import Event, Story, goals
from kernel.problems.parser.sums import Terms, compares, terms
from kernel.problems.parser.syntax import Question, Refused
from kernel.problems.refusal import Reason, Span

__all__ = ["Reading", "plan"]

_Told = list[tuple[Possession | Operation, Span]]


@dataclass(frozen=True, slots=True)
class Reading:
    """A graph, with the span of each of its initial holdings and then of each operation."""

    graph: MathProblemGraph
    spans: tuple[Span, ...]


def plan(question: Question, story: Story) -> Reading:
    routed = route(story)
    if question.rival:  # "How many more birds than storks?" sets the two apart.
        story.unrelated.append(frozenset(unit.head for unit in question.units + question.rival.units))
    ledger = Ledger(question, story, routed)
    if question.rival:
        subtrahend = [(-sign, event) for sign, event in terms(Ledger(question.rival, story, routed))]
        return _sum("difference", ledger.label, sorted(terms(ledger) + subtrahend, key=lambda t: -t[0]))
    if question.verb.sense is Sense.HOLD and Mark.FIRST not in ledger.marks and not compares(ledger):
        return _whole_story(ledger, routed)
    return _sum(" and ".join(ledger.subjects) or "total", ledger.label, terms(ledger))


def _whole_story(ledger: Ledger, routed: list[Event]) -> Reading:
    asked = ledger.holders()
    ledger.final_account(asked)
    total = len(asked) > 1 or ledger.they
    units = {event: ledger.label if event in ledger.events else str(event.unit) for event in routed}
    by_unit = {unit: [event for event in routed if units[event] == unit] for unit in units.values()}
    followed = {unit: [h for h in goals(events) if _complete(h, events)] for unit, events in by_unit.items()}
    followed[ledger.label] = asked if total else asked + followed[ledger.label]

    told: _Told = []
    for event, unit in units.items():
        source, goal = (party if party in followed[unit] else None for party in (event.source, event.goal))
        if goal and event.holds:  # Red and green apples make one holding of apples.
            parts = [other for other in by_unit[unit] if other.holds and other.goal == goal]
            quantity = Quantity(unit, sum((part.value for part in parts), Fraction()))
            told += [(Possession(goal, quantity), event.span)] if event is parts[0] else []
        elif actor := source or goal:
            kind = _kind(event.sense, source, goal)
            told.append((Operation(actor, kind, Quantity(unit, event.value), source and goal), event.span))
    return _reading(told, Unknown(None if total else asked[0], ledger.label))


def _complete(holder: str, events: list[Event]) -> bool:
    """Do these events, all in one unit, say enough to follow a holding that is not asked about?"""
    own = [event for event in events if event.touches(holder)]
    return (
        own[0].goal == holder
        and all(event.known for event in own)
        and all(first.holds or not second.holds for first, second in pairwise(own))
        and not any(event.doubt or event.phrase("than") for event in events)
    )


def _kind(sense: Sense, source: str | None, goal: str | None) -> OperationKind:
    if sense.scales:
        return OperationKind.MULTIPLY if sense is Sense.MULTIPLY else OperationKind.DIVIDE
    if source and goal:
        return OperationKind.TRANSFER
    return OperationKind.SUBTRACT if source else OperationKind.ADD


def _sum(entity: str, unit: str, signed: Terms) -> Reading:
    told: _Told = []
    for sign, event in signed:
        if event.sense.scales:
            raise Refused(Reason.AMBIGUOUS_QUESTION, "only a final holding can be scaled", event.span)
        quantity = Quantity(unit, event.value)
        change = Operation(entity, OperationKind.ADD if sign > 0 else OperationKind.SUBTRACT, quantity)
        told.append((change if told or sign < 0 else Possession(entity, quantity), event.span))
    return _reading(told, Unknown(entity, unit))


def _reading(told: _Told, unknown: Unknown) -> Reading:
    spans = tuple(span for _, span in sorted(told, key=lambda item: isinstance(item[0], Operation)))
    return Reading(MathProblemGraph.of([item for item, _ in told], unknown), spans)
