"""One question's view of the story: whose holdings it asks about, and the events that bear on them."""

from dataclasses import replace
from fractions import Fraction
from itertools import combinations

from kernel.problems.english import MEASURES, MONEY
from kernel.problems.parser import lexicon
from kernel.problems.parser.lexicon import Mark, Sense
from kernel.problems.parser.relevance import refuse_overlaps, relevant
from kernel.problems.parser.routing import ANYWHERE, keeper
from kernel.problems.parser.story import Event, Story
from kernel.problems.parser.syntax import Question, Refused, Tense, Unit
from kernel.problems.refusal import Reason

__all__ = ["Ledger"]


class Ledger:
    """`events` are those in the units asked for. `subjects` is empty for "they", or where none is given."""

    def __init__(self, question: Question, story: Story, routed: list[Event]) -> None:
        self.question, self.cast, self.marks = question, story.cast, question.setting.marks
        self.units = tuple(self._unit(unit, story) for unit in question.units)
        self.label = " and ".join(map(str, self.units))
        self.events = relevant(self.units, routed, question.span)
        self.they = [subject.words for subject in question.subjects] == [("they",)]
        self.subjects = [] if self.they else [self.cast.resolve(subject) for subject in question.subjects]
        self.phrases = story.phrases(question.setting, self.subjects[0] if len(self.subjects) == 1 else None)
        refuse_overlaps(self.events)

    def unclear(self, explanation: str) -> Refused:
        return Refused(Reason.AMBIGUOUS_QUESTION, explanation, self.question.span)

    def _unit(self, unit: Unit, story: Story) -> Unit:
        if unit.head in ("?", "dollars"):  # "How much" asks for whichever measure the story uses.
            measures = (
                MONEY
                if unit.head == "dollars" and self._says_money()
                else MEASURES
                if unit.head == "?"
                else ()
            )
            units = [
                event.unit
                for event in story.events
                if event.unit.head in measures or (event.unit.of and event.unit.of == unit.of)
            ]
            units = [other for other in units if set(unit.of) <= other.qualifiers]
            heads = list(dict.fromkeys(other.head for other in units))
            if len(heads) == 1:
                return replace(unit, head=heads[0])
            return replace(unit, head="dollars")
        return unit if unit.head else story.complete(unit, self.question.span)

    def _says_money(self) -> bool:
        return "money" in self.question.span.text.lower()

    def holders(self) -> list[str]:
        """Those whose holdings the question adds up."""
        events = self.events
        owners = list(dict.fromkeys(e.goal for e in events if e.goal and (e.holds or e.goal == e.agent)))
        places = [what for role, what in self.phrases if role in ("in", "at", "near", "under")]
        if self.subjects:
            holders = self.subjects
        elif self.they:
            holders = list(dict.fromkeys(event.goal for event in events if event.goal))
            if holders != owners and len(holders) > 2:
                raise self.unclear('"they" may or may not include those who were only given some')
            if len(holders) > 1 and not all(
                holder in self.cast.subjects or self.named(holder) for holder in holders
            ):
                raise self.unclear('"they" may or may not include a place')
            if len(owners) < 2 and any(event.source not in (None, *holders) for event in events):
                raise self.unclear('"they" may or may not include the giver')
        elif places:
            holders = [keeper(places[0], events)]
        else:
            holders = list(dict.fromkeys(event.goal for event in events if event.goal))
            stated = (
                list(dict.fromkeys(event.goal for event in events if event.goal and event.holds)) or owners
            )
            if len(stated) == 1 and self.marks & {Mark.LEFT, Mark.FIRST}:
                holders = stated
            elif len(holders) > 1 and (
                holders != owners or ANYWHERE in holders or Mark.TOTAL not in self.marks
            ):
                raise self.unclear(f"it is unclear whose {self.label} are asked for")
        for holder in holders or [ANYWHERE]:
            if not any(holder in (event.source, event.goal) for event in events):
                self.refuse_doubts()
                raise Refused(
                    Reason.UNKNOWN_UNIT,
                    f"nothing says how many {self.label} {holder} has",
                    self.question.span,
                )
        return holders

    def named(self, label: str | None) -> bool:
        return label in self.cast.parties and self.cast[label or ""].named

    def refuse_doubts(self) -> None:
        for event in self.events:
            if event.doubt:
                raise Refused(Reason.AMBIGUOUS_EVENT, event.doubt, event.span)

    def account(self, holders: list[str]) -> list[Event]:
        """The events that touch these holders, once it is sure that the others leave them alone."""
        self.refuse_doubts()
        own = [event for event in self.events if event.source in holders or event.goal in holders]
        stated = [event.goal for event in self.events if event.holds]
        unexplained = Mark.LEFT in self.marks and not any(event.source in holders for event in own)
        for index, event in enumerate(self.events):
            if event.holds:
                continue
            held = [other.goal for other in self.events[:index] if other.goal]
            if event in own:
                # Putting things down may or may not end one's having them.
                clear = (
                    not (event.sense is Sense.PUT and event.source == event.agent in holders)
                    or Mark.LEFT in self.marks
                )
            elif all(map(self.named, holders)):
                clear = (
                    event.source in held
                    or event.goal in stated
                    or (self.named(event.goal) and not unexplained)
                )
            else:
                clear = any(
                    party in stated and not self.named(party) for party in (event.source, event.goal) if party
                )
            if not clear:
                raise Refused(
                    Reason.AMBIGUOUS_EVENT, f"this may or may not change what {holders[0]} has", event.span
                )
            if event.tense is Tense.FUTURE and event in own and self.question.tense is not Tense.FUTURE:
                raise self.unclear("the question may be about the time before what will happen")
        return own

    def present_holding(self, holders: list[str]) -> list[Event]:
        """The account of a question about the end of the story, in which every holding is stated first."""
        own = self.account(holders)
        for first, second in combinations(self.events, 2):
            if late := _late(first, second):
                raise Refused(
                    Reason.LATE_POSSESSION,
                    "this may or may not already reflect the rest of the story",
                    late.span,
                )
        for role, what in self.phrases:
            settings = [
                event
                for event in own
                if event.holds or (event.goal in holders and not self._kept(what, holders))
            ]
            if what not in holders and not (
                role in ("in", "posture")
                and settings
                and all(
                    what in dict.fromkeys(w for _, w in e.phrases)
                    for e in settings
                    if e.holds or role == "in"
                )
            ):
                raise self.unclear(f"the story does not follow the {self.label} by {what!r}")
        changed = any(event.holds for event in own) and not all(event.holds for event in own)
        if changed and self.question.tense is Tense.PAST and not self.marks:
            raise self.unclear("the question may be about the start of the story or about its end")
        if any(event.scales for event in own) and (len({e.unit for e in own}) > 1 or any(map(_times, own))):
            raise self.unclear("it is unclear how much there is to scale")
        self._refuse_overdrafts(own, holders)
        return own

    def _kept(self, place: str, holders: list[str]) -> bool:
        return place in self.cast.parties and self.cast[place].owner in holders

    def _refuse_overdrafts(self, own: list[Event], holders: list[str]) -> None:
        """Adding red and green apples together must not hide that more red ones went than there were."""
        for index, event in enumerate(own):
            if event.source in holders and event.unit not in self.units:
                stock = [
                    e
                    for e in own[: index + 1]
                    if event.unit.covers(e.unit) or (e.goal == event.source and e.unit.covers(event.unit))
                ]
                balance = sum(
                    (e.value * ((e.goal == event.source) - (e.source == event.source)) for e in stock),
                    Fraction(),
                )
                if balance < 0 and not any(e.scales for e in own):
                    raise Refused(
                        Reason.NEGATIVE_HOLDING, f"{event.source} has too few {event.unit}", event.span
                    )


def _times(event: Event) -> list[tuple[str, str]]:
    return [(role, what) for role, what in event.phrases if role in lexicon.TIMES.values()]


def _late(first: Event, second: Event) -> Event | None:
    """Whichever of two events, told in this order, is a holding that may postdate the other."""
    if second.holds and second.goal in (first.source, first.goal):
        places = first.phrase("in"), second.phrase("in")
        apart = not (first.unit.covers(second.unit) or second.unit.covers(first.unit))
        return (
            None
            if (apart and (first.holds or first.unit.head != second.unit.head))
            or (first.holds and all(places) and places[0] != places[1])
            else second
        )
    if (
        first.holds
        and not second.holds
        and first.goal in (second.source, second.goal)
        and second.tense is Tense.PAST
    ):
        if Mark.THEN in second.marks:
            return None
        if first.marks & {Mark.NOW, Mark.LEFT} or (
            first.tense is Tense.PRESENT and _times(second) not in ([], [("day", "today")])
        ):
            return first
    if first.holds and not second.holds:
        for role, what in _times(first):
            if (then := second.phrase(role)) and _rank(then) < _rank(what):
                return first
    return None


def _rank(time: str) -> tuple[int, int]:
    *which, word = time.split()
    return {"last": -1, "next": 1}.get("".join(which), 0), list(lexicon.TIMES).index(word)
