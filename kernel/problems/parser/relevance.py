"""Picks out the events that count what a question asks for, and refuses where the rest might count too."""

from itertools import combinations, permutations

from kernel.problems.english import MEASURES, MONEY, plural
from kernel.problems.parser import lexicon
from kernel.problems.parser.lexicon import Mark, Sense
from kernel.problems.parser.story import Event, goals
from kernel.problems.parser.syntax import Refused, Unit
from kernel.problems.refusal import Reason, Span

__all__ = ["relevant"]


def relevant(units: tuple[Unit, ...], events: list[Event], subjects: list[str], span: Span) -> list[Event]:
    """The events in `units`. Each must stand on its own, and every other must be a mere distraction."""
    chosen = [event for event in events if any(unit.covers(event.unit) for unit in units)]
    for unit in units:
        if not any(unit.covers(event.unit) for event in chosen):
            raise Refused(Reason.UNKNOWN_UNIT, f"the story never counts {unit}", span)
    containers = {noun for event in chosen for noun in _nouns(event)}
    side_by_side = {event.unit for event in events if any(_beside(event, other) for other in chosen)}
    for index, event in enumerate(events):
        dangling = _dangles(event, events[:index])
        if event in chosen:
            if dangling:
                raise Refused(Reason.AMBIGUOUS_EVENT, "more or fewer than what?", event.span)
            continue
        # With "5 eggs in a box" and "3 boxes", the 5 may be a rate.
        multiplies = event.known and event.unit.head in containers
        unexplained = dangling or _overdraws(event, events[:index], chosen)
        elsewhere = subjects and event.goal not in subjects and event.holds
        for unit in units:
            suspect = event.known and (unexplained or (_akin(unit, event.unit) and not elsewhere))
            if multiplies or _confusable(unit, event) or (suspect and event.unit not in side_by_side):
                raise Refused(Reason.AMBIGUOUS_UNIT, f"this may or may not bear on the {unit}", event.span)
    for first, second in combinations(chosen, 2):
        if _overlap(first, second):
            raise Refused(Reason.AMBIGUOUS_EVENT, "this may overlap with an earlier amount", second.span)
    return chosen


def _nouns(event: Event) -> list[str]:
    """The plural of every noun, other than its unit and its times, that an event mentions."""
    mentions = [what for role, what in event.phrases if role not in lexicon.TIME_ROLES]
    return [plural(label.split()[-1]) for label in [*mentions, *sorted(event.parties)]]


def _beside(one: Event, other: Event) -> bool:
    """Are these in one clause, or two holdings of one holder? Then the story tells their units apart."""
    return one.span == other.span or (one.holds and other.holds and one.goal == other.goal)


def _dangles(event: Event, earlier: list[Event]) -> bool:
    """Is this "3 more", with nothing of the same party to be more than?"""
    if event.phrase("than") or not (event.amount.more or event.amount.fewer):
        return False
    alike = [other for other in earlier if other.unit.head == event.unit.head]
    continues = any(event.parties & other.parties or not event.parties for other in alike)
    return event.holds or event.amount.fewer or not continues


def _overdraws(event: Event, earlier: list[Event], chosen: list[Event]) -> bool:
    """Does this take things that were never there, unless they are among the chosen ones?"""
    if event.unit.head in MONEY or any(other.unit.meets(event.unit) for other in earlier):
        return False
    if event.sense is Sense.GIVE:
        return event.source in goals(chosen)
    return event.amount.part or (event.sense.direction < 0 and bool(goals(chosen)))


def _confusable(unit: Unit, event: Event) -> bool:
    """Do the words themselves connect the event to the unit? Boxes of pens do, and cents to dollars."""
    head, other = unit.head, event.unit
    if other.head == head:
        return other.covers(unit)
    if head in MONEY:
        unpriced = event.amount.price is None and (event.verb in ("buy", "sell") or event.sense is Sense.ACT)
        return unpriced or other.head in MONEY | lexicon.COINS
    if head in MEASURES and other.head in MEASURES - MONEY:
        return not (unit.of and other.of and unit.of != other.of)
    stem = max(4, min(len(head), len(other.head)) - 2)  # Catches a misspelling, or a plural guessed wrong.
    return (
        head in (*map(plural, other.modifiers + other.of), *_nouns(event))
        or other.head in map(plural, unit.of)
        or other.head.endswith(head)
        or head.endswith(other.head)
        or head[:stem] == other.head[:stem]
    )


def _akin(unit: Unit, other: Unit) -> bool:
    """Could one thing count as both? A pet may be a kitten, and a red pen a new pen but not a blue one."""
    if unit.head == other.head:
        differences = unit.qualifiers ^ other.qualifiers
        return not differences <= lexicon.COLOURS and not differences.isdisjoint(lexicon.ADJECTIVES)
    return other.head not in MONEY and any(
        (wide.head in lexicon.CATEGORIES and not wide.of)
        or any(wide.head in sorts and narrow.head in kinds for sorts, kinds in lexicon.KINDS_OF)
        for wide, narrow in ((unit, other), (other, unit))
    )


def _overlap(first: Event, second: Event) -> bool:
    """In "He ate 5 this week. He ate 2 on Monday", one event may be part of the other."""
    if (first.agent, first.verb) != (second.agent, second.verb) or not first.unit.meets(second.unit):
        return False
    if first.holds or first.sense.scales or first.phrase("than") or second.phrase("than"):
        return False
    further = second.amount.more or Mark.THEN in second.marks
    contrasted = any(second.phrase(role) not in (None, first.phrase(role)) for role, _ in first.phrases)
    contrasted |= any(
        a.amount.price and (b.amount.price or b.phrase("in")) for a, b in permutations((first, second))
    )
    repeated = (first.phrases, first.unit) == (second.phrases, second.unit) and first.span != second.span
    repeated = repeated and first.amount.part >= second.amount.part
    return Mark.TOTAL in first.marks | second.marks or not (further or contrasted or repeated)
