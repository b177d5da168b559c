"""Picks out the events that count what a question asks for, and refuses where the rest might count too."""

from itertools import combinations, permutations

from kernel.problems.english import MEASURES, MONEY, plural
from kernel.problems.parser import lexicon
from kernel.problems.parser.lexicon import Mark, Sense
from kernel.problems.parser.story import Event, Story
from kernel.problems.parser.syntax import Question, Refused, Unit
from kernel.problems.refusal import Reason

__all__ = ["relevant"]


def relevant(
    units: tuple[Unit, ...], events: list[Event], story: Story, strangers: set[str], question: Question
) -> list[Event]:
    """The events in `units`. Each must stand on its own, and every other must be a mere distraction.

    `strangers` are the parties whose own gains and holdings the question surely leaves out.
    """
    chosen = [event for event in events if any(unit.covers(event.unit) for unit in units)]
    for unit in units:
        if not any(unit.covers(event.unit) for event in chosen):
            raise Refused(Reason.UNKNOWN_UNIT, f"the story never counts {unit}", question.span)
    containers = {noun for event in chosen for noun in _nouns(event)}
    # "5 caps and 4 wrappers" are two kinds, unless just those 5 are left to be the caps "in all".
    lone = Mark.TOTAL in question.setting.marks and len(chosen) == 1
    listed = [(e.unit.head, unit) for e in chosen if not lone for unit in _listed_with(e.unit, events)]
    told_apart = {unit for head, unit in listed if head == unit.head or head not in lexicon.BROAD}
    for index, event in enumerate(events):
        dangling = _dangles(event, events[:index])
        if event in chosen:
            if _compound(event.unit, units, chosen):
                raise Refused(Reason.AMBIGUOUS_UNIT, f"{event.unit} may not be {event.unit.head}", event.span)
            if dangling:
                raise Refused(Reason.AMBIGUOUS_EVENT, "more or fewer than what?", event.span)
            continue
        # With "5 eggs in a box" and "3 boxes", the 5 may be a rate.
        multiplies = event.known and event.unit.head in containers
        own_business = event.goal and event.parties <= strangers and event.sense is not Sense.TAKE
        aside = event.unit in told_apart or (event.holds and not event.known)
        aside |= bool(own_business) and not event.amount.part
        for unit in units:
            suspect = dangling or _akin(unit, event, story)
            if multiplies or _confusable(unit, event) or (suspect and not aside):
                raise Refused(Reason.AMBIGUOUS_UNIT, f"this may or may not bear on the {unit}", event.span)
    for first, second in combinations(chosen, 2):
        if _overlap(first, second):
            raise Refused(Reason.AMBIGUOUS_EVENT, "this may overlap with an earlier amount", second.span)
    return chosen


def _compound(unit: Unit, asked: tuple[Unit, ...], chosen: list[Event]) -> bool:
    """Among "dogs", red ones count. Hot dogs do not, and guard dogs only in a list of sorts of dog."""
    extra = min((unit.qualifiers - each.qualifiers for each in asked if each.covers(unit)), key=len)
    before = [word for word in unit.modifiers if word in extra]
    unlike = [other.unit for other in chosen if other.unit.head == unit.head and other.unit != unit]
    if any(word in lexicon.UNREAL or f"{word}_{unit.head}" in lexicon.IDIOMS for word in before):
        return bool(unlike) or unit.head in lexicon.BROAD  # Alone, "chocolate cookies" are the cookies.
    listed = any(not other.covers(unit) for other in _listed_with(unit, chosen) if other in unlike)
    return bool(extra - lexicon.ADJECTIVES - lexicon.COLOURS and unlike and not listed)


def _nouns(event: Event) -> list[str]:
    """The plural of every noun, other than its unit and its times, that an event mentions."""
    mentions = [what for role, what in event.phrases if role not in lexicon.TIME_ROLES]
    return [plural(label.split()[-1]) for label in [*mentions, *sorted(event.parties)]]


def _listed_with(unit: Unit, events: list[Event]) -> list[Unit]:
    """The units that share a clause with this one."""
    clauses = [event.span for event in events if event.unit == unit]
    return [event.unit for event in events if event.span in clauses]


def _dangles(event: Event, earlier: list[Event]) -> bool:
    """Is this "3 more", with nothing of the same party to be more than?"""
    if event.phrase("than") or not (event.amount.more or event.amount.fewer):
        return False
    alike = [other for other in earlier if other.unit.head == event.unit.head]
    continues = any(event.parties & other.parties or not event.parties for other in alike)
    return event.holds or event.amount.fewer or not continues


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
    mentioned = (*map(plural, other.modifiers + other.of), *_nouns(event))
    misspelt = lexicon.same_word(head, other.head) and not {head, other.head} <= lexicon.UNRELATED
    return misspelt or head in mentioned or other.head in map(plural, unit.of)


def _akin(unit: Unit, event: Event, story: Story) -> bool:
    """Could one thing count as both? A dog may be a greyhound, and a red pen new, but not blue."""
    other = event.unit
    if other.head in MONEY and (event.amount.price or unit.head in lexicon.UNRELATED - lexicon.COINS):
        return False
    if unit.head != other.head:
        return not any({unit.head, other.head} <= nouns for nouns in story.unrelated)
    differences = unit.qualifiers ^ other.qualifiers
    return not (differences <= lexicon.COLOURS or set(map(plural, differences)) <= lexicon.UNRELATED)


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
    if second.amount.part and not first.amount.part and first.sense.direction >= 0:
        return True  # "He found 5. He found 2 of them at the pier."
    return Mark.TOTAL in first.marks | second.marks or not (further or contrasted or repeated)
