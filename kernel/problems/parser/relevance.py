"""Picks out the events that count what a question asks for, and refuses where the rest might count too."""

from itertools import combinations

from kernel.problems.english import MEASURES, MONEY, plural
from kernel.problems.parser import lexicon
from kernel.problems.parser.lexicon import Mark, Sense
from kernel.problems.parser.story import Event
from kernel.problems.parser.syntax import Refused, Unit
from kernel.problems.refusal import Reason, Span

__all__ = ["refuse_overlaps", "relevant"]


def relevant(units: tuple[Unit, ...], events: list[Event], span: Span) -> list[Event]:
    """The events in `units`. Every other event must be a mere distraction."""
    chosen = [event for event in events if any(unit.covers(event.unit) for unit in units)]
    for unit in units:
        if not any(unit.covers(event.unit) for event in chosen):
            raise Refused(Reason.UNKNOWN_UNIT, f"the story never counts {unit}", span)
        for index, event in enumerate(events):
            if event in chosen:
                if _dangles(event, events[:index]):
                    raise Refused(
                        Reason.AMBIGUOUS_EVENT, "it is unclear what this is more or fewer than", event.span
                    )
            elif _confusable(unit, event) or (
                _may_overlap(unit, event, events[:index]) and not _apart(event, chosen, events)
            ):
                raise Refused(Reason.AMBIGUOUS_UNIT, f"this may or may not bear on the {unit}", event.span)
    return chosen


def refuse_overlaps(events: list[Event]) -> None:
    """Refuse "He ate 5 this week. He ate 2 on Monday": one event may be part of the other."""
    for first, second in combinations(events, 2):
        if (first.agent, first.verb) != (second.agent, second.verb) or first.holds:
            continue
        if not (first.unit.covers(second.unit) or second.unit.covers(first.unit)):
            continue
        further = second.amount.more or Mark.THEN in second.marks or first.span == second.span
        contrasted = any(second.phrase(role) not in (None, what) for role, what in first.phrases)
        alike = (first.phrases, first.unit) == (
            second.phrases,
            second.unit,
        ) and first.amount.part >= second.amount.part
        if Mark.TOTAL in first.marks | second.marks or not (further or contrasted or alike or first.scales):
            raise Refused(Reason.AMBIGUOUS_EVENT, "this may overlap with an earlier amount", second.span)


def _dangles(event: Event, earlier: list[Event]) -> bool:
    """Is this "3 more", with nothing of the same party to be more than?"""
    if event.phrase("than") or not (event.amount.more or event.amount.fewer):
        return False
    if event.holds or event.amount.fewer:
        return True
    parties = {event.agent, event.source, event.goal} - {None}
    return not any(
        other.unit.head == event.unit.head
        and (not parties or parties & {other.agent, other.source, other.goal})
        for other in earlier
    )


def _confusable(unit: Unit, event: Event) -> bool:
    """Do the words themselves connect the event to the unit? Boxes of pens do, and cents to dollars."""
    other = event.unit
    if other.head == unit.head:
        return other.covers(unit)
    if unit.head in MONEY:
        return other.head in MONEY | lexicon.COINS or (
            event.verb in ("buy", "sell") and event.amount.price is None
        )
    if unit.head in MEASURES and other.head in MEASURES - MONEY:
        return not (unit.of and other.of and unit.of != other.of)
    named = [
        *other.modifiers,
        *other.of,
        *(what.split()[-1] for role, what in event.phrases if role not in lexicon.TIMES.values()),
    ]
    stem = max(4, min(len(unit.head), len(other.head)) - 2)
    return (
        unit.head in map(plural, named)
        or other.head in map(plural, unit.of)
        or other.head.endswith(unit.head)
        or unit.head.endswith(other.head)
        or unit.head[:stem] == other.head[:stem]
    )


def _may_overlap(unit: Unit, event: Event, earlier: list[Event]) -> bool:
    """Could the event's things be among those asked for, or the other way round?"""
    head, other = unit.head, event.unit.head
    if (
        other in MONEY
        or other == head
        or (unit.of and event.unit.of)
        or (event.holds and event.amount.value is None)
    ):
        return False
    unheld = not any(before.unit.head == other for before in earlier)
    return (
        bool({head, other} & lexicon.CATEGORIES)
        or other in lexicon.KINDS_OF.get(head, ())
        or head in lexicon.KINDS_OF.get(other, ())
        or _dangles(event, earlier)
        or (
            unheld
            and (
                event.amount.part
                or event.sense in (Sense.LOSE, Sense.DEPART)
                or bool(event.source and not event.goal)
            )
        )
    )


def _apart(event: Event, chosen: list[Event], events: list[Event]) -> bool:
    """Does the story set the two units side by side, in one clause or as two holdings of one holder?"""
    return any(
        one.span == other.span or (one.holds and other.holds and one.goal == other.goal)
        for one in events
        if one.unit.head == event.unit.head
        for other in chosen
    )
