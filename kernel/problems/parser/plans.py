"""Compiles a question to a graph.

A question about the end of the story gets the story itself. Any other (a tally, a difference, a missing start
or change) comes to a sum of the story's numbers, and gets a graph of one entity that does that sum.
"""

from dataclasses import dataclass
from fractions import Fraction
from itertools import pairwise

from kernel.problems.graph import MathProblemGraph, Operation, OperationKind, Possession, Quantity, Unknown
from kernel.problems.parser import lexicon
from kernel.problems.parser.ledger import Ledger
from kernel.problems.parser.lexicon import Mark, Sense
from kernel.problems.parser.routing import route
from kernel.problems.parser.story import Event, Story
from kernel.problems.parser.syntax import Question, Refused, Tense
from kernel.problems.refusal import Reason, Span

__all__ = ["Reading", "plan"]

_Terms = list[tuple[int, Event]]
"""Events whose values are to be added (+1) or subtracted (-1)."""


@dataclass(frozen=True, slots=True)
class Reading:
    """A graph, with the span of each of its initial holdings and then of each operation."""

    graph: MathProblemGraph
    spans: tuple[Span, ...]


def plan(question: Question, story: Story) -> Reading:
    routed = route(story)
    ledger = Ledger(question, story, routed)
    if question.rival:
        rival = Ledger(question.rival, story, routed)
        terms = _terms(ledger) + [(-sign, event) for sign, event in _terms(rival)]
        return _sum("difference", ledger.label, sorted(terms, key=lambda term: -term[0]))
    if question.verb.sense is Sense.HOLD and Mark.FIRST not in ledger.marks and not _compares(ledger):
        return _whole_story(ledger, routed)
    return _sum(" and ".join(ledger.subjects) or "total", ledger.label, _terms(ledger))


def _whole_story(ledger: Ledger, routed: list[Event]) -> Reading:
    holders = ledger.holders()
    ledger.present_holding(holders)
    total = len(holders) > 1 or ledger.they
    units = [ledger.label if event in ledger.events else str(event.unit) for event in routed]
    accounts = [(holder, ledger.label) for holder in holders] + [
        (holder, unit)
        for holder, unit in dict.fromkeys(zip((event.goal for event in routed), units, strict=True))
        if holder
        and not (total and unit == ledger.label)
        and _complete(holder, [event for event, other in zip(routed, units, strict=True) if other == unit])
    ]
    told: dict[object, tuple[Possession | Operation, Span]] = {}
    for index, (event, unit) in enumerate(zip(routed, units, strict=True)):
        source, goal = (party if (party, unit) in accounts else None for party in (event.source, event.goal))
        if goal and event.holds:  # Red and green apples are one holding of apples.
            parts = [
                e.value for e, u in zip(routed, units, strict=True) if e.holds and (e.goal, u) == (goal, unit)
            ]
            told[goal, unit] = Possession(goal, Quantity(unit, sum(parts, Fraction()))), event.span
        elif actor := source or goal:
            operation = Operation(
                actor, _kind(event, source, goal), Quantity(unit, event.value), source and goal
            )
            told[index] = operation, event.span
    return _reading(list(told.values()), Unknown(None if total else holders[0], ledger.label))


def _complete(holder: str, events: list[Event]) -> bool:
    """Do these events, all in one unit, say enough to follow a holding that is not asked about?"""
    own = [event for event in events if holder in (event.source, event.goal)]
    return (
        own[0].goal == holder
        and not any(event.doubt or event.phrase("than") for event in events)
        and not any(event.amount.value is None for event in own)
        and all(first.holds or not second.holds for first, second in pairwise(own))
    )


def _reading(told: list[tuple[Possession | Operation, Span]], unknown: Unknown) -> Reading:
    spans = tuple(span for _, span in sorted(told, key=lambda item: isinstance(item[0], Operation)))
    return Reading(MathProblemGraph.of([item for item, _ in told], unknown), spans)


def _kind(event: Event, source: str | None, goal: str | None) -> OperationKind:
    if event.scales:
        return OperationKind.MULTIPLY if event.sense is Sense.MULTIPLY else OperationKind.DIVIDE
    return (
        OperationKind.TRANSFER if source and goal else OperationKind.SUBTRACT if source else OperationKind.ADD
    )


def _sum(entity: str, unit: str, terms: _Terms) -> Reading:
    if scaling := next((event for _, event in terms if event.scales), None):
        raise Refused(
            Reason.AMBIGUOUS_QUESTION, "only the final holding is followed through a scaling", scaling.span
        )
    told: list[tuple[Possession | Operation, Span]] = []
    for sign, event in terms:
        quantity, kind = (
            Quantity(unit, event.value),
            OperationKind.ADD if sign > 0 else OperationKind.SUBTRACT,
        )
        opens = sign > 0 and not told
        told.append(
            (Possession(entity, quantity) if opens else Operation(entity, kind, quantity), event.span)
        )
    return _reading(told, Unknown(entity, unit))


def _terms(ledger: Ledger) -> _Terms:
    if _compares(ledger):
        return _comparison(ledger)
    if ledger.question.verb.sense is not Sense.HOLD:
        return _missing_change(ledger) if _closing(ledger) else _tally(ledger)
    if Mark.FIRST in ledger.marks:
        return _missing_start(ledger)
    holders = ledger.holders()
    return _signed(ledger.present_holding(holders), holders)


def _signed(events: list[Event], holders: list[str]) -> _Terms:
    terms = [((event.goal in holders) - (event.source in holders), event) for event in events]
    return [(sign, event) for sign, event in terms if sign]


def _compares(ledger: Ledger) -> bool:
    return any(event.phrase("than") for event in ledger.events)


def _comparison(ledger: Ledger) -> _Terms:
    """Each party has one amount, given outright or as "3 more than" another's, and nothing changes."""
    said = {event.agent: event for event in ledger.events}
    verb = ledger.question.verb.lemma
    plain = all(event.verb == verb and event.agent and not event.amount.part for event in ledger.events)
    alike = (
        len({(event.unit, tuple(p for p in event.phrases if p[0] != "than")) for event in ledger.events}) == 1
    )
    links = [event for event in ledger.events if event.phrase("than")]

    def amount(party: str | None, unused: list[Event]) -> _Terms:
        for event in unused:
            if event.agent == party and event not in links:
                return [(1, event)]
        for link in (event for event in unused if event in links):
            ends = [link.agent, link.phrase("than")]
            if party in ends and (
                rest := amount(ends[party == link.agent], [e for e in unused if e is not link])
            ):
                return [*rest, (1 if link.amount.more == (party == link.agent) else -1, link)]
        return []

    parties = list(dict.fromkeys([*said, *(link.phrase("than") for link in links)]))
    # One statement fewer or more than there are parties would leave an amount open, or could contradict.
    determined = len(parties) == len(ledger.events) <= 8 and all(
        amount(party, ledger.events) for party in parties
    )
    asked = parties if ledger.they else ledger.subjects
    if (
        not (plain and alike and determined and asked and set(asked) <= set(parties))
        or ledger.phrases
        or ledger.marks - {Mark.TOTAL}
    ):
        raise ledger.unclear("comparisons are followed only where they fix one amount for each party")
    return [term for party in asked for term in amount(party, ledger.events)]


def _direction(sense: Sense) -> int:
    return (sense in (Sense.GAIN, Sense.TAKE, Sense.ARRIVE)) - (
        sense in (Sense.LOSE, Sense.GIVE, Sense.DEPART)
    )


def _tally(ledger: Ledger) -> _Terms:
    """ "How many did she eat?": the events with the question's own verb and subjects, times and places."""
    verb, agents = ledger.question.verb, ledger.subjects
    done = [
        event for event in ledger.events if event.verb == verb.lemma and (not agents or event.agent in agents)
    ]
    if not done or any(agent not in [event.agent for event in done] for agent in agents):
        raise Refused(
            Reason.UNKNOWN_AMOUNT, f"the story gives no amount for {verb.lemma!r}", ledger.question.span
        )
    if ledger.marks & {Mark.FIRST, Mark.NOW, Mark.LEFT, Mark.THEN}:
        raise ledger.unclear("it is unclear which events the question means")
    for event in ledger.events:
        if event not in done and _might_count(event, ledger):
            raise Refused(Reason.AMBIGUOUS_EVENT, f"this may or may not count as {verb.lemma!r}", event.span)
    for role in dict(ledger.phrases):
        wanted = [what for other, what in ledger.phrases if other == role]
        given = [event.phrase(role) for event in done]
        if not any(given) and wanted in (["day"], ["that day"], ["today"]):
            continue
        if None in given or any(what not in given for what in wanted):
            raise ledger.unclear(f"the story does not say which events fall under {wanted[0]!r}")
        done = [event for event in done if event.phrase(role) in wanted]
    if any(event.tense is Tense.FUTURE for event in done) and ledger.question.tense is not Tense.FUTURE:
        raise ledger.unclear("the question may leave out what has yet to happen")
    return [(1, event) for event in done]


def _might_count(event: Event, ledger: Ledger) -> bool:
    """Could another verb describe the thing asked about, as "was given" does "got"?"""
    verb, agents = ledger.question.verb, ledger.subjects
    if event.holds:
        return bool(event.doubt and event.phrase("meal"))
    if agents and not set(agents) & {event.agent, event.source, event.goal}:
        return False
    if not agents and event.source and event.goal and event.agent == event.goal:
        return True
    if {verb.lemma, event.verb} <= lexicon.EXCLUSIVE and (not agents or event.agent in agents):
        return False
    own = not agents or event.agent in agents
    way = _direction(event.sense) if own else (event.goal in agents) - (event.source in agents)
    return way * _direction(verb.sense) >= 0


def _closing(ledger: Ledger) -> Event | None:
    """The holding that says how the story ends: "Now she has 4 left"."""
    for index, event in enumerate(ledger.events):
        others = [
            other
            for other in ledger.events
            if other is not event and event.goal in (other.source, other.goal)
        ]
        if event.holds and event.goal and Mark.FIRST not in event.marks and others:
            last = ledger.events.index(others[-1]) < index
            after = [other for other in others if ledger.events.index(other) > index]
            marked = event.marks & {Mark.NOW, Mark.LEFT} and all(
                e.tense is Tense.PAST and Mark.THEN not in e.marks for e in after
            )
            moved_on = event.tense is not Tense.PAST and all(other.tense is Tense.PAST for other in others)
            if marked or (last and (moved_on or Mark.THEN in event.marks)):
                return event
    return None


def _before_closing(ledger: Ledger) -> tuple[Event, str, list[Event]]:
    """The closing holding, its holder, and what leads up to it: at most one opening holding, then changes."""
    closing = _closing(ledger)
    if closing is None or closing.goal is None:
        raise Refused(
            Reason.UNKNOWN_AMOUNT, "nothing says how many there are in the end", ledger.question.span
        )
    earlier = [event for event in ledger.account([closing.goal]) if event is not closing]
    for index, event in enumerate(earlier):
        if (
            event.holds
            and (index or event.phrase("in") != closing.phrase("in") is not None is not event.phrase("in"))
        ) or not closing.unit.covers(event.unit):
            raise Refused(
                Reason.LATE_POSSESSION, "it is unclear how this relates to the final holding", event.span
            )
    return closing, closing.goal, earlier


def _missing_start(ledger: Ledger) -> _Terms:
    """ "How many did he have at first?": the story, undone from its end."""
    closing, holder, earlier = _before_closing(ledger)
    stated = any(event.holds and event.amount.value is not None for event in earlier)
    asked = ledger.holders() == [holder] and all(
        role == "in" and what in (holder, closing.phrase("in")) for role, what in ledger.phrases
    )
    if stated or not asked:
        raise ledger.unclear("the question is not about a holding whose start is missing")
    return [
        (1, closing),
        *((-sign, event) for sign, event in reversed(_signed(earlier, [holder])) if not event.holds),
    ]


def _missing_change(ledger: Ledger) -> _Terms:
    """ "How many did she give away?": what it takes to get from the opening to the closing holding."""
    closing, holder, earlier = _before_closing(ledger)
    verb, agents = ledger.question.verb, ledger.subjects
    known = [event for event in earlier if event.amount.value is not None]
    gaps = [event for event in earlier if event not in known]
    if gaps:
        gap = gaps[0]
        way = _signed([gap], [holder])[0][0]
        same = gap.verb.split()[0] == verb.lemma.split()[0] or (gap.sense is verb.sense is Sense.PUT)
        asked = (
            same
            and len(gaps) == 1
            and agents in ([], [gap.agent])
            and set(ledger.phrases) <= set(gap.phrases)
        )
        asked = asked and all(event.verb != gap.verb for event in known)
    else:
        way = _direction(verb.sense)
        asked = bool(way) and verb.sense is not Sense.TAKE and agents in ([], [holder]) and not ledger.phrases
        asked = asked and all(event.holds or sign != way for sign, event in _signed(known, [holder]))
    if not asked or not known or known[0] is not earlier[0] or known[0].goal != holder:
        raise ledger.unclear("the question is not about the one change that is missing")
    terms = [(way, closing), *((-way * sign, event) for sign, event in _signed(known, [holder]))]
    return sorted(terms, key=lambda term: -term[0])
