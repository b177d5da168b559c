"""Turns clauses into events, in which every party and unit is spelled out."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from fractions import Fraction

from kernel.problems.english import MEASURES, MONEY, plural
from kernel.problems.parser import lexicon
from kernel.problems.parser.cast import Cast
from kernel.problems.parser.lexicon import Mark, Sense
from kernel.problems.parser.syntax import ONES, Amount, Clause, Mention, Refused, Setting, Tense, Unit
from kernel.problems.refusal import Reason, Span

__all__ = ["Event", "Story", "goals"]

_DEALINGS = (Sense.GIVE, Sense.GAIN)  # What follows "to" or "from" may be a person.


@dataclass(frozen=True, slots=True, eq=False)
class Event:
    """One amount, and what is said of it. Events of one clause share a span.

    Routing fills in the last three fields. Things move from `source` to `goal`, and a holder is the goal of
    its holding. A `doubt` says why the effect on holdings is not known; the event can still be tallied.
    """

    sense: Sense
    verb: str
    tense: Tense
    agent: str | None
    amount: Amount
    owner: str | None
    marks: frozenset[Mark]
    phrases: tuple[tuple[str, str], ...]
    span: Span
    source: str | None = None
    goal: str | None = None
    doubt: str | None = None

    @property
    def unit(self) -> Unit:
        return self.amount.unit

    @property
    def holds(self) -> bool:
        return self.sense is Sense.HOLD

    @property
    def known(self) -> bool:
        return self.amount.value is not None

    @property
    def value(self) -> Fraction:
        if self.amount.value is None:
            raise Refused(Reason.UNKNOWN_AMOUNT, f"the story does not say how many {self.unit}", self.span)
        return self.amount.value

    @property
    def parties(self) -> frozenset[str]:
        return frozenset(party for party in (self.agent, self.source, self.goal) if party)

    def phrase(self, role: str) -> str | None:
        return next((what for other, what in self.phrases if other == role), None)

    def touches(self, *holders: str | None) -> bool:
        return any(party in holders for party in (self.source, self.goal) if party)

    def sign(self, *holders: str | None) -> int:
        """+1 if these holders, taken together, gain by this event; -1 if they lose; else 0."""
        return (self.goal in holders) - (self.source in holders)


def goals(events: Iterable[Event]) -> list[str]:
    """Everyone who holds or is given something in these events, in order."""
    return list(dict.fromkeys(event.goal for event in events if event.goal))


class Story:
    """The events so far, and their cast."""

    def __init__(self) -> None:
        self.cast = Cast()
        self.events: list[Event] = []
        self.unrelated = [lexicon.UNRELATED]  # In each set, no noun is a kind of another.

    def tell(self, clause: Clause) -> None:
        if clause.verb is lexicon.DIFFER:
            self.unrelated.append(frozenset(amount.unit.head for amount, _ in clause.items))
            return
        agent = self.cast.subject(clause.subject) if clause.subject else None
        verb = clause.verb.lemma
        begun = any(event.known for event in self.events)
        for amount, setting in clause.items:
            phrases = self.phrases(setting, agent)
            if any(role != "in" and dict(phrases)[role] != what for role, what in phrases):
                raise Refused(Reason.AMBIGUOUS_EVENT, "two phrases compete for one role", clause.span)
            owner = self.cast.owner(amount.owner, agent) if amount.owner else None
            for role, what in phrases:
                if role == "than" or (role in ("to", "from") and clause.verb.sense in _DEALINGS):
                    self.cast.involve(what, as_rival=role == "than")
            dates = {word for _, what in phrases for word in what.split()}  # "He buys 5 next week."
            tense = Tense.FUTURE if clause.tense is Tense.PRESENT and dates & lexicon.FUTURE else clause.tense
            event = Event(
                clause.verb.sense, verb, tense, agent, amount, owner, setting.marks, phrases, clause.span
            )
            hobby = verb == "collect" and clause.tense is Tense.PRESENT and not event.known and not begun
            if event.sense is Sense.IDLE or hobby:
                self._set_scene(event, begun)
                continue
            unit = self._unit(event)
            handed = event.phrase("to") or unit.head in MEASURES | lexicon.CHANGE
            escorts = unit.head in lexicon.PEOPLE and verb in ("drop", "send", "take out")
            if escorts or (clause.verb.reaches and not handed):
                event = replace(event, sense=Sense.ACT)
            self.events.append(replace(event, amount=replace(amount, unit=unit, bare=not amount.unit.head)))

    def phrases(self, setting: Setting, subject: str | None) -> tuple[tuple[str, str], ...]:
        """Resolve the phrases, the recipient first: it decides "his" in "gave him 2 for his birthday"."""
        return tuple(
            (role, self.cast.resolve(what, subject) if isinstance(what, Mention) else what)
            for role, what in sorted(setting.phrases, key=lambda phrase: phrase[0] != "to")
        )

    def _set_scene(self, event: Event, begun: bool) -> None:
        """A scene may come before the first number. After it, the story's people may only go places."""
        topic = event.unit
        familiar = self.cast.person(event.agent) and any(e.agent == event.agent for e in self.events)
        if begun and (topic.head or event.verb != "go" or not familiar):
            raise Refused(Reason.AMBIGUOUS_EVENT, "this may change an amount, but has no number", event.span)
        if topic.head:  # Whoever likes cards may have some already.
            self.events.append(replace(event, sense=Sense.HOLD, phrases=()))

    def _unit(self, event: Event) -> Unit:
        """Restore what a unit leaves out: the noun of "3 more", the colour of "2 of the pens"."""
        unit, amount = event.unit, event.amount
        if not unit.head and unit.modifiers:
            *modifiers, last = unit.modifiers
            familiar = plural(last) in MEASURES or any(e.unit.head == plural(last) for e in self.events)
            a_noun = last not in lexicon.ADJECTIVES and not (
                amount.pronoun and self.events and not event.holds
            )
            if familiar or (amount.value == 1 and a_noun):
                unit = Unit(tuple(modifiers), plural(last))
        if unit.head in ("", ONES):
            unit = self.complete(unit, event.span)
            if unit.head in MONEY and event.verb in ("buy", "sell"):
                raise Refused(Reason.UNKNOWN_UNIT, "this does not say what is traded", event.span)
            return unit
        alike = [earlier for earlier in self.events if earlier.unit.head == unit.head]
        if len({earlier.unit for earlier in alike}) != 1 or not unit.covers(alike[0].unit):
            return unit
        first = alike[0]
        if not lexicon.UNREAL.isdisjoint(first.unit.modifiers) and event.sense.direction > 0:
            return unit  # After "6 hot dogs", "4 more dogs" may be real ones.
        spent = event.sense.direction < 0 and event.agent in (None, first.agent)
        again = (event.agent, event.verb) == (first.agent, first.verb) and not event.holds
        refers = amount.more or amount.part or event.marks & {Mark.LEFT, Mark.NOW} or not first.known
        return first.unit if spent or again or refers or unit.modifiers == first.unit.modifiers else unit

    def complete(self, unit: Unit, span: Span) -> Unit:
        """Give a unit the noun that it lacks, if the clause or else the story offers only one."""
        counted = [event for event in self.events if event.known] or self.events
        units = [event.unit for event in counted if event.span == span] or [event.unit for event in counted]
        heads = list(dict.fromkeys(other.head for other in units))
        if len(heads) > 1:
            raise Refused(Reason.AMBIGUOUS_UNIT, f"the unit could be {' or '.join(heads)}", span)
        adjectives = lexicon.ADJECTIVES.union(*(other.modifiers for other in units))
        if not heads or not adjectives.issuperset(unit.modifiers):
            raise Refused(Reason.UNKNOWN_UNIT, "this does not say what it counts", span)
        shared = [word for word in units[0].modifiers if all(word in other.modifiers for other in units)]
        kept = [word for word in shared if not unit.modifiers or word not in lexicon.ADJECTIVES]
        of = units[0].of if len({other.of for other in units}) == 1 else ()
        return Unit(tuple(dict.fromkeys([*unit.modifiers, *kept])), heads[0], of)
