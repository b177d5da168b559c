"""One question's view of the story: whose holdings it asks about, and the events that bear on them."""

from dataclasses import replace
from itertools import combinations

from kernel.problems.parser import lexicon
from kernel.problems.parser.lexicon import Mark, Sense
from kernel.problems.parser.relevance import relevant
from kernel.problems.parser.routing import ANYWHERE, keeper
from kernel.problems.parser.story import Event, Story, goals
from kernel.problems.parser.syntax import ONES, Question, Refused, Tense, Unit
from kernel.problems.refusal import Reason

__all__ = ["Ledger"]


class Ledger:
    """`events` are those in the units asked for. `subjects` is empty for "they", or where none is given."""

    def __init__(self, question: Question, story: Story, routed: list[Event]) -> None:
        self.question, self.cast, self.marks = question, story.cast, question.setting.marks
        self.routed = routed
        self.units = tuple(self._unit(unit, story) for unit in question.units)
        self.label = " and ".join(map(str, self.units))
        self.they = [subject.words for subject in question.subjects] == [("they",)]
        named = () if self.they else question.subjects
        self.subjects = list(dict.fromkeys(map(self.cast.resolve, named)))
        strangers = {party for party in self.cast.parties if self.subjects and self._stranger(party)}
        self.events = relevant(self.units, routed, story, strangers, question)
        for event in self.events:
            self._refuse_blurred(event)
        self.phrases = story.phrases(question.setting, self.subjects[0] if len(self.subjects) == 1 else None)

    def unclear(self, explanation: str) -> Refused:
        return Refused(Reason.AMBIGUOUS_QUESTION, explanation, self.question.span)

    def _stranger(self, party: str) -> bool:
        """Anyone may be drawing on a shop, but only a person's own business concerns a person."""
        idle = all(event.holds for event in self.routed if party in event.parties)
        apart = not any(party == each or self.cast.blurs(party, each) for each in self.subjects)
        return apart and (idle or all(map(self.cast.person, self.subjects)))

    def _refuse_blurred(self, event: Event) -> None:
        """Refuse an event that may be later than the question, or the subject's under another name."""
        so_far = ("later",) if Mark.THEN in event.marks else ("later", "today")  # But not "later today".
        dated = any(not what.startswith(so_far) for _, what in _times(event))
        dated |= any(Mark.NOW in other.marks for other in self.events[: self.events.index(event)])
        planned = dated and event.tense is Tense.PRESENT and Mark.NOW in self.marks and not event.holds
        if (event.tense is Tense.FUTURE or planned) and self.question.tense is not Tense.FUTURE:
            raise self.unclear("the question may be about the time before what will happen")
        if event.agent and event.parties.isdisjoint(self.subjects) and not event.phrase("than"):
            introduced = any(other.holds and other.goal == event.agent for other in self.routed)
            for subject in self.subjects:
                renamed = not introduced and self.cast.namesakes(event.agent, subject)
                if renamed or self.cast.blurs(event.agent, subject, in_deeds=not event.holds):
                    doubt = f"{event.agent} and {subject} may be the same, or one a part of the other"
                    raise Refused(Reason.AMBIGUOUS_REFERENCE, doubt, event.span)

    def _unit(self, unit: Unit, story: Story) -> Unit:
        """ "How much" asks for whichever measure the story uses, provided that it uses only one."""
        if unit.head not in lexicon.ASKS_FOR:
            return story.complete(unit, self.question.span) if unit.head in ("", ONES) else unit
        measures = lexicon.ASKS_FOR[unit.head]
        told = [event.unit for event in self.routed if event.known]
        fitting = [u for u in told if (set(unit.of) <= set(u.of) if unit.of else u.head in measures)]
        heads = list(dict.fromkeys(other.head for other in fitting))
        if len(heads) != 1:
            reason = Reason.AMBIGUOUS_UNIT if heads else Reason.UNKNOWN_UNIT
            raise Refused(reason, "the story does not give this in one measure", self.question.span)
        return replace(unit, head=heads[0])

    def holders(self) -> list[str]:
        """Those whose holdings the question adds up."""
        for event in self.events:
            if event.doubt:
                raise Refused(Reason.AMBIGUOUS_EVENT, event.doubt, event.span)
        holders = self.subjects or (self._they() if self.they else self._whereabouts())
        for holder in holders or ["anyone"]:
            first = next((event for event in self.events if event.touches(holder)), None)
            if first is None or (first.amount.more and first.goal == holder):
                explanation = f"nothing says how many {self.label} {holder} has"
                raise Refused(Reason.UNKNOWN_AMOUNT, explanation, self.question.span)
        return holders

    def _owners(self) -> list[str]:
        """Those who have some in their own right, and not merely from another in the story."""
        holders = goals(self.events)
        return goals(e for e in self.events if e.holds or (e.goal == e.agent and e.source not in holders))

    def _they(self) -> list[str]:
        holders, owners = goals(self.events), self._owners()
        bystanders = [holder for holder in holders if holder not in owners]
        givers = [event.source for event in self.events if event.source not in (None, *holders)]
        a_pair = len(holders) == 2 and all(map(self.cast.named, holders))
        places = [h for h in holders if not (self.cast.person(h) or h in self.cast.subjects)]
        if (bystanders and not a_pair) or (givers and len(owners) < 2) or (places and len(holders) > 1):
            raise self.unclear('it is unclear who "they" are')
        return holders

    def _whereabouts(self) -> list[str]:
        """The holders meant by "How many are there?", "... are left?" or "... are in the box?" """
        for role, what in self.phrases:
            if role in lexicon.PLACE_ROLES:
                return [keeper(what, self.events)]
        holders, owners = goals(self.events), self._owners()
        stated = goals(event for event in self.events if event.holds) or owners
        still_there = self.marks == {Mark.NOW} and not any(map(self.cast.person, stated))
        if len(stated) == 1 and (still_there or self.marks & {Mark.LEFT, Mark.FIRST}):
            return stated
        summable = Mark.TOTAL in self.marks and set(holders) == set(owners) - {ANYWHERE}
        if len(holders) > 1 and not summable:
            raise self.unclear(f"it is unclear whose {self.label} are asked for")
        return holders

    def account(self, holders: list[str]) -> list[Event]:
        """The events that touch these holders, once it is sure that the others leave them alone."""
        own = [event for event in self.events if event.touches(*holders)]
        # "Left" hints at a loss, and "now" at a change. If the account shows none, it may be missing one.
        missing = Mark.LEFT in self.marks and not any(event.source in holders for event in own)
        missing |= Mark.NOW in self.marks and all(event.holds for event in own)
        for event in self.routed:
            if event not in self.events:  # "He made 2 pies. How many apples are left?"
                consumes = event.sense is Sense.ACT or event.verb in lexicon.HAULS
                clear = not (missing and consumes) or any(event.span == other.span for other in own)
            elif event.doubt:
                raise Refused(Reason.AMBIGUOUS_EVENT, event.doubt, event.span)
            else:
                clear = (self._counts if event in own else self._is_aside)(event, holders, missing)
            if not clear:
                raise Refused(Reason.AMBIGUOUS_EVENT, f"this may or may not affect {holders[0]}", event.span)
        return own

    def _counts(self, event: Event, holders: list[str], missing: bool) -> bool:
        """Does an event that was routed through these holders surely change what they have?"""
        if event.verb in ("lend", "loan", "borrow") and self.question.verb.lemma == "own":
            return False
        first = self.events[0]
        recalled = first.holds and (first.tense, event.tense) == (Tense.PRESENT, Tense.PAST)
        origin = event.amount.bare if event.goal == first.goal else event.sense is Sense.GAIN
        if recalled and origin and not (self.marks or event.marks or event.amount.more):
            return False  # "Amy has 10. She got 3 from Bo" may only say where some came from.
        if event.sense is Sense.PUT and event.source == event.agent and event.agent in holders:
            return Mark.LEFT in self.marks  # To put things down is not always to part with them.
        could_consume = event.sense is Sense.PUT or event.verb in lexicon.HAULS
        return not (missing and could_consume and not event.amount.more)

    def _is_aside(self, event: Event, holders: list[str], missing: bool) -> bool:
        """Does an event that was routed past these holders surely leave them alone?"""
        if self.cast.keeper(event.goal) in holders and event.source not in holders:
            return False  # What is in Sam's basket may count as Sam's.
        if event.holds:
            return True
        stated = goals(other for other in self.events if other.holds)
        if not all(map(self.cast.named, holders)):  # Anyone might be drawing on a shop or a shelf.
            return event.touches(*(party for party in stated if not self.cast.named(party)))
        held = goals(self.events[: self.events.index(event)])
        return event.touches(*held) or (self.cast.named(event.goal) and not missing)

    def final_account(self, holders: list[str]) -> list[Event]:
        """The account for a question about the end of the story, in which every holding comes first."""
        own = self.account(holders)
        for first, second in combinations(self.events, 2):
            if _restates(second, first) or _postdates(first, second):
                late = second if second.holds else first
                raise Refused(Reason.LATE_POSSESSION, "this may already reflect the other amounts", late.span)
        for phrase in self.phrases:
            if not self._follows(phrase, own, holders):
                raise self.unclear(f"the story does not follow the {self.label} by {phrase[1]!r}")
        signs = {event.sign(*holders) for event in own if not event.holds}
        at_the_end = self.marks - {Mark.TOTAL} if signs == {-1} else self.marks
        if self.question.tense is Tense.PAST and signs and any(e.holds for e in own) and not at_the_end:
            raise self.unclear("the question may be about the start of the story or about its end")
        if any(e.sense.scales for e in own) and (len({e.unit for e in own}) > 1 or any(map(_times, own))):
            raise self.unclear("it is unclear how much there is to scale")
        self._refuse_overdrafts(own)
        return own

    def _follows(self, phrase: tuple[str, str], own: list[Event], holders: list[str]) -> bool:
        """Is this phrase of the question true of the whole account?"""
        role, what = phrase
        if what in holders:
            return role in lexicon.PLACE_ROLES
        gains_go_there = role == "posture" or self.cast.keeper(what) in holders
        located = [e for e in own if e.holds or (e.goal in holders and not gains_go_there)]
        everywhere = all(what in (other for _, other in event.phrases) for event in located)
        return role in ("in", "posture") and bool(located) and everywhere

    def _refuse_overdrafts(self, own: list[Event]) -> None:
        """Adding red and green apples together must not hide that more red ones went than there were."""
        for index, event in enumerate(own):
            if event.source in goals(own) and event.unit not in self.units:
                stock = [other for other in own[: index + 1] if other.unit.meets(event.unit)]
                if sum(other.value * other.sign(event.source) for other in stock) < 0:
                    raise Refused(Reason.NEGATIVE_HOLDING, f"there are too few {event.unit}", event.span)


def _times(event: Event) -> list[tuple[str, str]]:
    return [(role, what) for role, what in event.phrases if role in lexicon.TIME_ROLES]


def _restates(holding: Event, earlier: Event) -> bool:
    """Is this a holding that an earlier event has already stated or changed?"""
    if not (holding.holds and earlier.touches(holding.goal) and holding.unit.head == earlier.unit.head):
        return False
    places = {holding.phrase("in"), earlier.phrase("in")}
    separate = not holding.unit.meets(earlier.unit) or (len(places) == 2 and None not in places)
    return not (earlier.holds and separate)


def _postdates(holding: Event, later: Event) -> bool:
    """Is this a holding that is told first, but dated after the event, as in "has 5 now; ate 2"?"""
    if not holding.holds or later.holds or not later.touches(holding.goal):
        return False
    if any(_rank(later.phrase(role) or what) < _rank(what) for role, what in _times(holding)):
        return True
    backdated = holding.tense is Tense.PRESENT and _times(later) not in ([], [("day", "today")])
    current = backdated or bool(holding.marks & {Mark.NOW, Mark.LEFT})
    return current and later.tense is Tense.PAST and Mark.THEN not in later.marks


def _rank(time: str) -> tuple[int, int]:
    *which, word = time.split()
    return {"last": -1, "next": 1, "later": 1}.get("".join(which), 0), list(lexicon.TIMES).index(word)
