"""Decides, for each event, whose holding shrinks and whose grows. Where that is open, it records a doubt."""

from dataclasses import replace

from kernel.problems.parser import lexicon
from kernel.problems.parser.cast import Cast
from kernel.problems.parser.lexicon import Mark, Sense
from kernel.problems.parser.phrases import DOLLARS
from kernel.problems.parser.story import Event, Story
from kernel.problems.parser.syntax import Amount

__all__ = ["ANYWHERE", "keeper", "route"]

ANYWHERE = "there"
"""The holder in "There are 5 birds." """

_Route = tuple[str | None, str | None]


class _Doubt(Exception):
    pass


def route(story: Story) -> list[Event]:
    """Return the story's events with their routes. What was held "at first" moves to the front."""
    routed: list[Event] = []
    for event in sorted(story.events, key=lambda event: not (event.holds and Mark.FIRST in event.marks)):
        earlier = [other for other in routed if other.unit.head == event.unit.head]
        try:
            source, goal = _Router(event, earlier, story.cast).route()
            event = replace(event, source=source, goal=goal)
        except _Doubt as doubt:
            event = replace(event, doubt=str(doubt))
        if event.holds and [(e.goal, e.holds, e.amount.value) for e in earlier] == [(event.goal, True, None)]:
            routed.remove(earlier[0])  # "Nell collects cards. She has 20 cards."
        routed.append(event)
        if event.amount.price is not None:
            verb, sense = ("spend", Sense.GIVE) if event.verb == "buy" else ("earn", Sense.GAIN)
            payer, payee = (event.agent, event.source) if event.verb == "buy" else (event.goal, event.agent)
            money = Amount(event.amount.price, DOLLARS)
            routed.append(replace(event, sense=sense, verb=verb, amount=money, source=payer, goal=payee))
    return routed


def keeper(place: str, events: list[Event]) -> str:
    """After "Sam has 5 coins in a jar", the jar's coins are Sam's: unless he has others, or others use it."""
    holdings = [event for event in events if event.holds and event.goal]
    keepers = {event.goal for event in holdings if ("in", place) in event.phrases}
    theirs = [event for event in holdings if event.goal in keepers]
    if len(keepers) == 1 and all(("in", place) in event.phrases for event in theirs):
        return theirs[0].goal or place
    return place


class _Router:
    """One event, seen against the earlier events that count the same noun."""

    def __init__(self, event: Event, earlier: list[Event], cast: Cast) -> None:
        self.event, self.earlier, self.cast = event, earlier, cast
        self.agent, self.part = event.agent, event.amount.part
        self.holders = list(dict.fromkeys(other.goal for other in earlier if other.goal))
        self.stated = list(dict.fromkeys(other.goal for other in earlier if other.goal and other.holds))
        self.places = [
            what for other in earlier if other.holds for role, what in other.phrases if role == "in"
        ]
        self.origin = event.owner or self._place("from")

    def route(self) -> _Route:
        match self.event.sense:
            case Sense.HOLD:
                return None, self._holder()
            case Sense.MULTIPLY | Sense.DIVIDE if (self.origin or self.agent) in self.holders:
                return None, self.origin or self.agent
            case Sense.GAIN:
                source, goal = self._gain()
            case Sense.TAKE:
                source, goal = self._take()
            case Sense.LOSE | Sense.GIVE:
                source, goal = self._loser(), self._place("to")
            case Sense.PUT:
                source, goal = self._put()
            case Sense.ARRIVE:
                source, goal = None, self._destination()
            case Sense.DEPART:
                source, goal = self.origin or self._place("in") or self._only(self.holders), self._place("to")
            case _:
                raise _Doubt(f"what {self.event.verb!r} does to a holding is not known")
        if source == goal:
            raise _Doubt("the things seem to go where they already are")
        for role, what in self.event.phrases:
            if (
                what in self.stated + self.places
                and role != "for"
                and keeper(what, self.earlier) not in (source, goal)
            ):
                raise _Doubt(f"it is unclear whether {what} gains or loses")
        return source, goal

    def _place(self, role: str) -> str | None:
        place = self.event.phrase(role)
        return place and keeper(place, self.earlier)

    def _person(self, label: str | None) -> bool:
        return label in self.cast.parties and self.cast[label or ""].person

    def _only(self, holders: list[str]) -> str:
        if len(holders) != 1:
            raise _Doubt(f"it is unclear whose {self.event.unit} these are")
        return holders[0]

    def _holder(self) -> str:
        event = self.event
        if self.part or event.phrase("meal") or event.phrase("to") or event.phrase("from"):
            raise _Doubt("this may not be a holding of its own")
        if self.agent:
            return self.agent
        places = [
            what for wanted in ("in", "at", "near", "under") for role, what in event.phrases if role == wanted
        ]
        if not places:
            closing = self.earlier and event.marks & {Mark.NOW, Mark.LEFT}
            return self._only(self.stated or self.holders) if closing else ANYWHERE
        owner = self.cast[places[0]].owner  # What is in Olivia's wallet is Olivia's.
        return owner if owner and self._person(owner) else keeper(places[0], self.earlier)

    def _gain(self) -> _Route:
        beneficiary = self.event.phrase("for")
        if self.agent is None or self._person(beneficiary) or beneficiary in self.holders:
            raise _Doubt("it is unclear who comes to have them")
        if (
            self.origin
            and not self._person(self.origin)
            and self.cast[self.origin].owner == self.agent
            and self.agent in self.holders
        ):
            raise _Doubt(f"what is in {self.origin} may have been counted already")
        source = self.origin or (self._only(self.holders) if self.part else None)
        return source, self._place("to") or self.agent

    def _take(self) -> _Route:
        verb, source = self.event.verb, self.origin
        either_way = _Doubt(f"{verb!r} can add to a holding or take from it")
        others = [holder for holder in self.stated if holder != self.agent]
        if source is None and self.part:
            source = self._only(self.stated or self.holders)
        elif source is None and verb not in lexicon.PLUCKS and others:
            source = self._only(others)
        elif source is None and not all(map(self._person, others)):
            raise either_way
        held = any(other.goal == self.agent and other.verb != verb for other in self.earlier)
        clear = (
            self.origin in self.holders
            or self._person(self.origin)
            or (self.event.amount.more and not source)
        )
        if self.event.phrase("to") or (self.agent and held and not clear) or not (source or self.agent):
            raise either_way
        return source, self.agent

    def _loser(self) -> str:
        if self.origin:
            return self.origin
        if self.agent is None:
            return self._only(self.holders)
        if self.agent in self.holders or self.event.sense is Sense.GIVE or not self.holders:
            return self.agent
        removes = self.event.verb.startswith(("take", "remove"))
        pool = self._only(self.holders)
        return (
            pool if self.part or removes or (pool in self.stated and not self._person(pool)) else self.agent
        )

    def _put(self) -> _Route:
        event = self.event
        goal = self._place("to") or self._place("in")
        if goal is None:
            goal = self._only(self.holders)
            planted = event.verb == "plant" and event.unit.head in ("trees", "bushes")
            inward = event.amount.more or planted or event.verb.startswith("put in")
            if self.part or not (
                event.verb == "add" or (inward and goal != self.agent and not self._person(goal))
            ):
                raise _Doubt("it is unclear where they are put")
        if self.origin or self.part:
            return self.origin or (
                self.agent if self.agent in self.holders else self._only(self.holders)
            ), goal
        return (self.agent if self.agent in self.holders and self.agent != goal else None), goal

    def _destination(self) -> str:
        if self.part or self.origin or (self.event.verb in ("come", "arrive") and not self.event.amount.more):
            raise _Doubt("those who come may have been counted already")
        return self._place("to") or self._place("in") or self._only(self.holders)
