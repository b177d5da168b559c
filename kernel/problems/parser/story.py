"""Turns clauses into events, in which every party and unit is spelled out."""

from dataclasses import dataclass, replace
from fractions import Fraction

from kernel.problems.english import plural
from kernel.problems.parser import lexicon
from kernel.problems.parser.cast import Cast
from kernel.problems.parser.lexicon import Mark, Sense
from kernel.problems.parser.syntax import Amount, Clause, Mention, Refused, Setting, Tense, Unit
from kernel.problems.refusal import Reason, Span

__all__ = ["Event", "Story"]


@dataclass(frozen=True, slots=True)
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
    def scales(self) -> bool:
        return self.sense in (Sense.MULTIPLY, Sense.DIVIDE)

    @property
    def value(self) -> Fraction:
        if self.amount.value is None:
            raise Refused(Reason.UNKNOWN_AMOUNT, f"the story does not say how many {self.unit}", self.span)
        return self.amount.value

    def phrase(self, role: str) -> str | None:
        return dict(self.phrases).get(role)


class Story:
    """The events so far, and their cast."""

    def __init__(self) -> None:
        self.cast = Cast()
        self.events: list[Event] = []

    def tell(self, clause: Clause) -> None:
        agent = self.cast.subject(clause.subject) if clause.subject else None
        for amount, setting in clause.items:
            phrases = self.phrases(setting, agent)
            if len(dict(phrases)) < len(phrases) and any(
                r != "in" and dict(phrases)[r] != v for r, v in phrases
            ):
                raise Refused(Reason.AMBIGUOUS_EVENT, "two phrases compete for one role", clause.span)
            owner = self.cast.owner(amount.owner, agent) if amount.owner else None
            sense, verb = clause.verb.sense, clause.verb.lemma
            marks = setting.marks | ({Mark.NOW} if verb.startswith("end") else set())
            event = Event(sense, verb, clause.tense, agent, amount, owner, marks, phrases, clause.span)
            if sense is Sense.IDLE:
                self._set_scene(event)
            elif (
                verb == "collect"
                and clause.tense is Tense.PRESENT
                and amount.value is None
                and not self._begun()
            ):
                self.events.append(replace(event, sense=Sense.HOLD))  # A hobby, not one more haul.
            else:
                self.events.append(replace(event, amount=replace(amount, unit=self._unit(event))))

    def phrases(self, setting: Setting, subject: str | None) -> tuple[tuple[str, str], ...]:
        return tuple(
            (role, self.cast.resolve(what, subject) if isinstance(what, Mention) else what)
            for role, what in sorted(setting.phrases, key=lambda phrase: phrase[0] != "to")
        )

    def _begun(self) -> bool:
        return any(event.amount.value is not None for event in self.events)

    def _set_scene(self, event: Event) -> None:
        """A scene may come before the first number. After it, people may only go places."""
        topic = event.unit.modifiers
        known = any(earlier.agent == event.agent for earlier in self.events)
        if self._begun() and (
            topic or event.verb != "go" or not known or not self.cast[event.agent or ""].person
        ):
            raise Refused(
                Reason.AMBIGUOUS_EVENT, "this may change the amounts, but gives no number", event.span
            )
        if topic:
            amount = Amount(None, Unit(topic[:-1], plural(topic[-1])))
            self.events.append(replace(event, sense=Sense.HOLD, amount=amount, phrases=()))

    def _unit(self, event: Event) -> Unit:
        """Restore what a unit leaves out: the noun of "3 more", the colour of "2 of the pens"."""
        unit, amount = event.unit, event.amount
        if not unit.head and unit.modifiers:
            *modifiers, last = unit.modifiers
            known = any(earlier.unit.head == plural(last) for earlier in self.events)
            if known or (amount.value == 1 and last not in lexicon.ADJECTIVES):
                unit = Unit(tuple(modifiers), plural(last))
        if not unit.head:
            return self.complete(unit, event.span)
        alike = [earlier for earlier in self.events if earlier.unit.head == unit.head]
        if len({earlier.unit for earlier in alike}) == 1 and unit.covers(alike[0].unit):
            drawn = event.sense in (Sense.LOSE, Sense.GIVE, Sense.DEPART) and event.agent in (
                None,
                alike[0].agent,
            )
            again = (event.agent, event.verb) == (alike[0].agent, alike[0].verb) and not event.holds
            refers = (
                amount.more
                or amount.part
                or event.marks & {Mark.LEFT, Mark.NOW}
                or alike[0].amount.value is None
            )
            if drawn or again or refers or unit.modifiers == alike[0].unit.modifiers:
                return alike[0].unit
        return unit

    def complete(self, unit: Unit, span: Span) -> Unit:
        """Give a unit the noun that it lacks, if the clause or else the story offers only one."""
        counted = [event for event in self.events if event.amount.value is not None] or self.events
        units = [event.unit for event in counted if event.span == span] or [event.unit for event in counted]
        heads = list(dict.fromkeys(other.head for other in units))
        if len(heads) != 1:
            reason = Reason.AMBIGUOUS_UNIT if heads else Reason.UNKNOWN_UNIT
            raise Refused(
                reason, f"no unit is given, and it could be {' or '.join(heads) or 'anything'}", span
            )
        if not _adjectival(unit, units):
            raise Refused(
                Reason.UNKNOWN_UNIT, f"{' '.join(unit.modifiers)!r} is not a unit of this story", span
            )
        shared = [word for word in units[0].modifiers if all(word in other.modifiers for other in units)]
        kept = [word for word in shared if not unit.modifiers or word not in lexicon.ADJECTIVES]
        of = units[0].of if len({other.of for other in units}) == 1 else ()
        return Unit(tuple(dict.fromkeys([*unit.modifiers, *kept])), heads[0], of)


def _adjectival(unit: Unit, earlier: list[Unit]) -> bool:
    return all(
        word in lexicon.ADJECTIVES or any(word in other.modifiers for other in earlier)
        for word in unit.modifiers
    )
