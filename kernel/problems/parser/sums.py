"""The questions whose answer is a sum of the story's own numbers, each with a sign."""

from kernel.problems.parser import lexicon
from kernel.problems.parser.ledger import Ledger
from kernel.problems.parser.lexicon import Mark, Sense
from kernel.problems.parser.story import Event
from kernel.problems.parser.syntax import Refused, Tense
from kernel.problems.refusal import Reason

__all__ = ["Terms", "compares", "terms"]

Terms = list[tuple[int, Event]]
"""Events whose values are to be added (+1) or subtracted (-1)."""


def terms(ledger: Ledger) -> Terms:
    if compares(ledger):
        return _comparison(ledger)
    if ledger.question.verb.sense is not Sense.HOLD:
        told = [event for event in ledger.events if event.verb == ledger.question.verb.lemma]
        reckoned = not told or not all(e.known for e in ledger.events) or ledger.events[0].holds
        return _missing_change(ledger) if reckoned and _closing(ledger) else _tally(ledger)
    if Mark.FIRST in ledger.marks:
        return _missing_start(ledger)
    holders = ledger.holders()
    return _signed(ledger.final_account(holders), *holders)


def _signed(events: list[Event], *holders: str | None) -> Terms:
    return [(sign, event) for event in events if (sign := event.sign(*holders))]


def compares(ledger: Ledger) -> bool:
    return any(event.phrase("than") for event in ledger.events)


def _comparison(ledger: Ledger) -> Terms:
    """Each party has one amount, given outright or as "3 more than" another's, and nothing changes."""
    events = ledger.events
    links = [event for event in events if event.phrase("than")]
    amounts: dict[str | None, Terms] = {event.agent: [(1, event)] for event in events if event not in links}
    for link in links * len(links):
        sign, other = 1 if link.amount.more else -1, link.phrase("than")
        if other in amounts:
            amounts.setdefault(link.agent, [*amounts[other], (sign, link)])
        elif link.agent in amounts:
            amounts[other] = [*amounts[link.agent], (-sign, link)]
    settings = {tuple(phrase for phrase in event.phrases if phrase[0] != "than") for event in events} - {()}
    alike = {(event.verb, event.unit) for event in events} == {(ledger.question.verb.lemma, events[0].unit)}
    asked = list(amounts) if ledger.they else [*ledger.subjects]
    # With fewer amounts than statements, one amount is open or two statements could disagree.
    fixed = len(amounts) == len(events) and None not in amounts and set(asked) <= set(amounts)
    plain = not (ledger.phrases or ledger.marks - {Mark.TOTAL} or any(e.amount.part for e in events))
    if not (asked and alike and len(settings) < 2 and fixed and plain):
        raise ledger.unclear("comparisons are followed only where they fix one amount for each party")
    return [term for party in asked for term in amounts[party]]


def _tally(ledger: Ledger) -> Terms:
    """ "How many did she eat?": the events with the question's own verb and subjects, times and places."""
    verb, agents = ledger.question.verb.lemma, ledger.subjects
    done = [event for event in ledger.events if event.verb == verb and (not agents or event.agent in agents)]
    doers = {event.agent for event in done}
    if not done or not doers.issuperset(agents):
        raise Refused(Reason.UNKNOWN_AMOUNT, "the story gives no amount for this", ledger.question.span)
    # A team's points may include Sam's, and "3 of them" some that were counted already.
    nested = not agents and len({(doer is None, ledger.cast.person(doer)) for doer in doers}) > 1
    recounted = any(event.amount.part for event in done[1:]) and not done[0].amount.part and len(doers) > 1
    if nested or recounted or ledger.marks - {Mark.TOTAL}:
        raise ledger.unclear("it is unclear which events the question means")
    for event in ledger.events:
        if event not in done and _might_count(event, ledger):
            raise Refused(Reason.AMBIGUOUS_EVENT, "this may or may not be what is asked about", event.span)
    for role in dict(ledger.phrases):
        wanted = [what for other, what in ledger.phrases if other == role]
        given = [event.phrase(role) for event in done]
        if not any(given) and wanted in (["day"], ["that day"], ["today"]):
            continue
        if None in given or not set(wanted) <= set(given):
            raise ledger.unclear(f"the story does not say which events fall under {wanted[0]!r}")
        done = [event for event in done if event.phrase(role) in wanted]
    return [(1, event) for event in done]


def _might_count(event: Event, ledger: Ledger) -> bool:
    """Could an event under another verb be one of those asked about, as "Tom gave her 2" is of "got"?"""
    verb, agents = ledger.question.verb, ledger.subjects
    if event.holds:
        return bool(event.phrase("meal"))
    if agents and event.agent not in agents:
        return bool(event.touches(*agents)) and event.sign(*agents) * verb.sense.direction >= 0
    if not agents and event.source and event.sense is Sense.GAIN:
        return True  # What one buys, another sells.
    if {verb.lemma, event.verb} <= lexicon.EXCLUSIVE:
        return False
    return event.sense.direction * verb.sense.direction >= 0


def _closing(ledger: Ledger) -> Event | None:
    """The holding that says how the story ends: "Now she has 4 left"."""
    for index, event in enumerate(ledger.events):
        before = [other for other in ledger.events[:index] if other.touches(event.goal)]
        after = [other for other in ledger.events[index + 1 :] if other.touches(event.goal)]
        if not event.holds or Mark.FIRST in event.marks or not (before or after):
            continue
        if event.marks & {Mark.NOW, Mark.LEFT}:
            ends = all(other.tense is Tense.PAST and Mark.THEN not in other.marks for other in after)
        else:
            moved_on = event.tense is not Tense.PAST and all(other.tense is Tense.PAST for other in before)
            ends = not after and (moved_on or Mark.THEN in event.marks)
        if ends:
            return event
    return None


def _up_to_closing(ledger: Ledger) -> tuple[Event, list[Event]]:
    """The closing holding, and what leads up to it: at most one opening holding, and then changes."""
    closing = _closing(ledger)
    if closing is None or closing.goal is None:
        raise Refused(Reason.UNKNOWN_AMOUNT, "no final amount is given", ledger.question.span)
    earlier = [event for event in ledger.account([closing.goal]) if event is not closing]
    for index, event in enumerate(earlier):
        moved = closing.phrase("in") not in (None, event.phrase("in") or closing.phrase("in"))
        if (event.holds and (index or moved)) or not closing.unit.covers(event.unit):
            raise Refused(Reason.LATE_POSSESSION, "it is unclear how this relates to the end", event.span)
    return closing, earlier


def _missing_start(ledger: Ledger) -> Terms:
    """ "How many did he have at first?": the story, undone from its end."""
    closing, earlier = _up_to_closing(ledger)
    there = set(ledger.phrases) <= {("in", closing.goal), ("in", closing.phrase("in"))}
    if ledger.holders() != [closing.goal] or not there or (earlier[0].holds and earlier[0].known):
        raise ledger.unclear("the question is not about a holding whose start is missing")
    changes = _signed([event for event in earlier if not event.holds], closing.goal)
    return [(1, closing), *((-sign, event) for sign, event in reversed(changes))]


def _missing_change(ledger: Ledger) -> Terms:
    """ "How many did she give away?": what it takes to get from the opening to the closing holding."""
    closing, earlier = _up_to_closing(ledger)
    verb, holder = ledger.question.verb, closing.goal
    known = _signed([event for event in earlier if event.known], holder)
    match [event for event in earlier if not event.known]:
        case [gap]:  # "She gave some away."
            way = gap.sign(holder)
            same_verb = gap.verb.split()[0] == verb.lemma.split()[0] or gap.sense is verb.sense is Sense.PUT
            same_setting = ledger.subjects in ([], [gap.agent]) and set(ledger.phrases) <= set(gap.phrases)
            asked = same_verb and same_setting
            rivals = [event for _, event in known if event.verb.split()[0] == verb.lemma.split()[0]]
        case gaps:  # Only the question says what happened.
            way = 0 if gaps or verb.sense is Sense.TAKE else verb.sense.direction
            asked = bool(way) and ledger.subjects in ([], [holder]) and not ledger.phrases
            rivals = [event for sign, event in known if sign == way and not event.holds]
    if not asked or rivals or not (earlier[0].known and earlier[0].goal == holder):
        raise ledger.unclear("the question is not about the one change that is missing")
    return sorted([(way, closing), *((-way * sign, event) for sign, event in known)], key=lambda t: -t[0])
