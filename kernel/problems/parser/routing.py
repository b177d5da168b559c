"""Decides, for each event, whose holding shrinks and whose grows. Where that is open, it records a doubt."""

from dataclasses import replace

from kernel.problems.parser import lexicon
from kernel.problems.parser.cast import Cast
from kernel.problems.parser.lexicon import Mark, Sense
from kernel.problems.parser.story import Event, Story, goals
from kernel.problems.parser.syntax import DOLLARS, Amount

__all__ = ["ANYWHERE", "keeper", "route"]

ANYWHERE = "there"  # The holder in "There are 5 birds."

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
        hinted = [(other.goal, other.holds, other.known) for other in earlier] == [(event.goal, True, False)]
        if hinted and event.holds:
            routed.remove(earlier[0])  # "Nell collects cards. She has 20 cards."
        routed.append(event)
        if event.amount.price is not None:
            routed.append(_payment(event))
    return routed


def keeper(place: str, events: list[Event]) -> str:
    """After "Sam has 5 coins in a jar", the jar's coins are Sam's, if they are all that either has."""
    holdings = [event for event in events if event.holds]
    keepers = goals(event for event in holdings if ("in", place) in event.phrases)
    if len(keepers) == 1 and all(("in", place) in e.phrases for e in holdings if e.goal in keepers):
        return keepers[0]
    return place


def _payment(sale: Event) -> Event:
    money = Amount(sale.amount.price, DOLLARS, price=sale.amount.price)
    if sale.verb == "buy":
        return replace(
            sale, sense=Sense.GIVE, verb="spend", amount=money, source=sale.agent, goal=sale.source
        )
    return replace(sale, sense=Sense.GAIN, verb="earn", amount=money, source=sale.goal, goal=sale.agent)


class _Router:
    """One event, seen against the earlier events that count the same noun."""

    def __init__(self, event: Event, earlier: list[Event], cast: Cast) -> None:
        self.event, self.earlier, self.cast = event, earlier, cast
        self.agent, self.part = event.agent, event.amount.part
        self.holders = goals(earlier)
        self.stated = goals(other for other in earlier if other.holds)
        self.origin = event.owner or self._place("from")
        self.destination = self._place("to")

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
                source, goal = self._loser(), self.destination
            case Sense.PUT:
                source, goal = self._put()
            case Sense.ARRIVE:
                source, goal = None, self._arrival()
            case Sense.DEPART:
                source, goal = self.origin or self._place("in") or self._only(self.holders), self.destination
            case _:
                raise _Doubt("this verb's effect on a holding is not known")
        if self.event.owner and self._place("from") not in (None, self.event.owner):
            raise _Doubt("the things are said to come from two holders")
        if source == goal:
            raise _Doubt("the things seem to go where they already are")
        # "3 of them" are some of the last ones mentioned, so they cannot be new to whoever has those.
        if self.part and not self.event.owner and self.earlier and goal in self.holders:
            last = self.earlier[-1]
            if source not in self.holders or (last.goal == goal and (last.holds or not last.source)):
                raise _Doubt("these may have been counted already")
        stores = self.stated + [other.phrase("in") for other in self.earlier if other.holds]
        for role, what in self.event.phrases:
            if what in stores and role != "for" and keeper(what, self.earlier) not in (source, goal):
                raise _Doubt(f"it is unclear whether {what} gains or loses")
        return source, goal

    def _place(self, role: str) -> str | None:
        place = self.event.phrase(role)
        return place and keeper(place, self.earlier)

    def _only(self, holders: list[str]) -> str:
        if len(holders) != 1:
            raise _Doubt(f"it is unclear whose {self.event.unit} these are")
        return holders[0]

    def _holder(self) -> str:
        event = self.event
        if self.part or any(map(event.phrase, ("meal", "to", "from"))):  # "3 of them", "had 2 for lunch"
            raise _Doubt("this may not be a holding of its own")
        if self.agent:
            return self.agent
        if place := next(filter(None, map(event.phrase, lexicon.PLACE_ROLES)), None):
            return self.cast.keeper(place) or keeper(place, self.earlier)
        closing = self.earlier and event.marks & {Mark.NOW, Mark.LEFT}
        return self._only(self.stated or self.holders) if closing else ANYWHERE

    def _gain(self) -> _Route:
        beneficiary = self.event.phrase("for")
        if self.agent is None or self.cast.person(beneficiary) or beneficiary in self.holders:
            raise _Doubt("it is unclear who comes to have them")
        if self.agent in self.holders and self.cast.keeper(self.origin) == self.agent:
            raise _Doubt(f"what is in {self.origin} may have been counted already")
        if self.part and self.event.verb in lexicon.MAKES:
            raise _Doubt("this may only say where they came from")
        source = self.origin or (self._only(self.holders) if self.part else None)
        return source, self.destination or self.agent

    def _take(self) -> _Route:
        verb, source = self.event.verb, self.origin
        others = [holder for holder in self.stated if holder != self.agent]
        if source is None and (self.part or self.agent is None):
            source = self._only(self.stated or self.holders)
        elif source is None and verb not in lexicon.PLUCKS and others:
            source = self._only(others)
        has_some = self.agent and any(e.goal == self.agent and e.verb != verb for e in self.earlier)
        from_another = self.origin in self.holders or self.cast.person(self.origin)
        adds = from_another or (self.event.amount.more and not source)
        near_a_store = source is None and not all(map(self.cast.person, others))
        if self.destination or near_a_store or (has_some and not adds):
            raise _Doubt(f"{verb!r} can add to a holding or take from it")
        return source, self.agent

    def _loser(self) -> str:
        """The agent's own holding if there is one, or else the only one that the agent can be drawing on."""
        removes = self.event.verb.startswith(("take", "remove"))
        if self.cast.person(self.event.phrase("from")) and not removes:  # "paid $5 for a hat from Bo"
            raise _Doubt("it is unclear who parts with them")
        if self.origin:
            return self.origin
        if self.agent is None:
            return self._only(self.holders)
        if self.agent in self.holders or self.event.sense is Sense.GIVE or not self.holders:
            return self.agent
        pool = self._only(self.holders)
        common = pool in self.stated and not self.cast.person(pool)
        return pool if common or self.part or removes else self.agent

    def _put(self) -> _Route:
        event, goal = self.event, self.destination or self._place("in")
        if self.origin and (goal or event.verb == "pour"):
            return self.origin, goal
        if goal is None:
            goal = self._only(self.holders)
            planted = event.verb == "plant" and event.unit.head in ("trees", "bushes")
            inward = event.amount.more or planted or event.verb.startswith("put in")
            a_place = goal != self.agent and not self.cast.person(goal)
            if self.origin or not (event.verb == "add" or (inward and a_place)):
                raise _Doubt("it is unclear where they are put")
        if self.agent in self.holders and self.agent != goal:
            return self.agent, goal
        return self._only(self.holders) if self.part else None, goal

    def _arrival(self) -> str:
        if self.part or self.origin or (self.event.verb in ("come", "arrive") and not self.event.amount.more):
            raise _Doubt("those who come may have been counted already")
        return self.destination or self._place("in") or self._only(self.holders)
