"""Text to frames: the only stage that reads prose.

It fails closed twice over. Listed confusers are named as hazards, and a sentence with none must still fit a
small grammar from end to end, so a confuser that no list knows is blocked too. A hazard anywhere in a
sentence blocks every quantity in it.

The grammar here is reader 1, and is frozen: a change would stop old traces from verifying.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import groupby, pairwise

from kernel.identity import digest, intact, stamp
from kernel.spine import lexicon
from kernel.spine.characters import UNICODE_VERSIONS
from kernel.spine.frame import (
    COUNT,
    DECREASE,
    INCREASE,
    MEASUREMENT,
    QUANTITY_ENTITY_ORGAN,
    UNARY_DELTA_ORGAN,
    Blocker,
    Mention,
    MentionBinding,
    MentionKind,
    ProblemFrame,
    SourceSpan,
    Verb,
)
from kernel.spine.refusal import Stage, StageReason, StageRefusal, refuse
from kernel.spine.second_reader import further_hazards
from kernel.spine.tokens import Token, cover, sentences

__all__ = ["build_problem_frames"]

# The grammar is written over the letters of `lexicon.tag`. A clause is a lead, a number, a phrase and a tail.
_PARTY = "(?:M?[WPJ]|[DK]J*[WP])"  # Mrs Hilt, the old jar, Lena's bag
_LEAD = re.compile(f"A*(?:EA?B|(?P<actor>{_PARTY})?A?(?:[HS]|H?A?(?:G|LY?|V(?:Y|{_PARTY})?)))")
_PHRASE = re.compile("(?P<unit>UO?)?(?P<noun>[JWP]*[WP])?")
_PLACE = "I[DK]J*[WP]|A"
_STATE_TAIL = re.compile(f"(?:{_PLACE})*")
_GAIN_TAIL = re.compile(f"(?:{_PLACE}|F{_PARTY})*")
_LOSS_TAIL = re.compile(f"Y?(?:{_PLACE}|T{_PARTY})*")
_NOUNS_ONLY = re.compile("[DKM]?[JWP]+")
_NOT_UNDERSTOOD = ("verb_not_listed", "clause_not_understood")


@dataclass(frozen=True, slots=True)
class _Lead:
    """Who does what. A clause that leaves either out takes it from the clause before."""

    actor: SourceSpan | None = None
    verb: Verb | None = None


def build_problem_frames(
    text: object, *, reader: int = 2, unicode_version: str = UNICODE_VERSIONS[0]
) -> tuple[ProblemFrame, ...] | StageRefusal:
    """Return one frame for each quantity in `text`, in order."""
    if not intact(text, str) or reader not in (1, 2) or unicode_version not in UNICODE_VERSIONS:
        return refuse(Stage.FRAME, StageReason.MALFORMED_INPUT)
    source_digest = digest(text)
    frames: list[ProblemFrame] = []
    for sentence in sentences(text, unicode_version):
        readings, faults = _read_sentence(text, sentence)
        hazards = _hazards([*_surfaces(text, sentence), *faults])
        if reader > 1 and not hazards:
            hazards = _hazards([each for reading in readings for each in further_hazards(sentence, *reading)])
        frames.extend(_frame(source_digest, verb, mentions, hazards) for verb, mentions in readings)
    return tuple(frames) or refuse(Stage.FRAME, StageReason.NO_QUANTITY)


def _frame(
    source_digest: str, verb: Verb | None, mentions: tuple[Mention, ...], hazards: tuple[Blocker, ...]
) -> ProblemFrame:
    ids = {mention.kind: mention.mention_id for mention in mentions}
    changes = verb is not None and verb.direction is not None
    bound = (MentionKind.UNIT, MentionKind.ENTITY) if changes else ()
    frame = ProblemFrame(
        source_digest=source_digest,
        candidate_organ=UNARY_DELTA_ORGAN if changes else QUANTITY_ENTITY_ORGAN,
        verb=verb,
        mentions=mentions,
        quantity_kind=MEASUREMENT if MentionKind.UNIT in ids else COUNT,
        bindings=tuple(MentionBinding(ids[MentionKind.QUANTITY], k, ids[k]) for k in bound if k in ids),
        hazards=hazards,
    )
    return stamp(frame)


def _surfaces(text: str, sentence: tuple[Token, ...]) -> Iterator[Blocker]:
    for token in sentence:
        if code := lexicon.surface_hazard(token.word):
            yield Blocker(code, (token.span,))
    for article, period in pairwise(sentence):
        if article.word in ("a", "an") and period.word in lexicon.PERIODS:
            yield Blocker("rate_surface", (cover(text, article, period),))


def _hazards(found: list[Blocker]) -> tuple[Blocker, ...]:
    """Keep the first hazard of each code. "Not understood" is said only when nothing says why."""
    first: dict[str, Blocker] = {}
    for hazard in [hazard for hazard in found if hazard.code not in _NOT_UNDERSTOOD] or found:
        first.setdefault(hazard.code, hazard)
    return tuple(first.values())


def _read_sentence(
    text: str, sentence: tuple[Token, ...]
) -> tuple[list[tuple[Verb | None, tuple[Mention, ...]]], list[Blocker]]:
    """Return the verb and the mentions of each quantity, and each place where the grammar does not fit."""
    readings: list[tuple[Verb | None, tuple[Mention, ...]]] = []
    faults: list[Blocker] = []
    lead = _Lead()
    for clause in (tuple(run) for joint, run in groupby(sentence, lambda t: t.tag == "C") if not joint):
        tags = _tags(clause)
        numbers = [position for position, letter in enumerate(tags) if letter == "Q"]
        if not numbers and _NOUNS_ONLY.fullmatch(tags) and len(tags.lstrip("DKMJ")) <= 1:
            code = "entity_ambiguous" if readings else "actor_ambiguous"
            faults.append(Blocker(code, (cover(text, clause[0], clause[-1]),)))
        elif len(numbers) != 1 and tags.strip("A"):
            faults.append(Blocker("clause_not_understood", (clause[numbers[1] if numbers else 0].span,)))
        for before, at, after in zip([-1, *numbers], numbers, [*numbers[1:], len(tags)], strict=False):
            lead, lead_fault = _read_lead(text, clause[before + 1 : at], lead)
            spans, phrase_fault = _read_phrase(clause[at], clause[at + 1 : after], lead.verb)
            faults.extend(Blocker(code, (clause[at].span,)) for code in (lead_fault, phrase_fault) if code)
            roles = zip(MentionKind, (lead.actor, clause[at].span, *spans), strict=True)
            mentions = tuple(Mention(f"{kind}@{span.start}", kind, span) for kind, span in roles if span)
            readings.append((lead.verb, mentions))
    return readings, faults


def _read_lead(text: str, tokens: tuple[Token, ...], earlier: _Lead) -> tuple[_Lead, str | None]:
    """Read the words before a number."""
    if not tokens:
        return earlier, None if earlier.verb else "verb_not_listed"
    verbs = [token for token in tokens if token.tag in "HSBGLV"]
    if not verbs:
        return _Lead(), "verb_not_listed"
    direction = INCREASE if verbs[-1].tag == "G" else DECREASE if verbs[-1].tag in "LV" else None
    lead = _Lead(None, Verb(verbs[-1].span, direction))
    match = _LEAD.fullmatch(_tags(tokens))
    if match and match["actor"]:
        actor = cover(text, tokens[match.start("actor")], tokens[match.end("actor") - 1])
        # In "..., supposedly lost 4 coins", one lowercase word after a joint is no name.
        doubtful = earlier.verb and len(match["actor"]) == 1 and tokens[match.start("actor")].lower_case
        return replace(lead, actor=actor), "clause_not_understood" if doubtful else None
    if match and verbs[-1].tag == "B":
        return lead, None
    if match and earlier.actor:
        return replace(lead, actor=earlier.actor), None
    return lead, "clause_not_understood"


def _read_phrase(
    number: Token, tokens: tuple[Token, ...], verb: Verb | None
) -> tuple[tuple[SourceSpan | None, SourceSpan | None], str | None]:
    """Read the words after a number: its unit and the head noun of its entity."""
    tags = _tags(tokens)
    match = _PHRASE.match(tags)
    assert match  # Each part of the pattern is optional.
    unit, noun, tail = match["unit"], match["noun"], tags[match.end() :]
    spans = (tokens[0].span if unit else None, tokens[match.end() - 1].span if noun else None)
    if not noun:
        if unit and tail.startswith("U"):
            return spans, "unit_mismatch"
        return spans, "entity_not_local" if _STATE_TAIL.fullmatch(tail) else "clause_not_understood"
    if tail.startswith("O"):
        return spans, "entity_ambiguous"  # In "3 boxes of pens", either noun could be meant.
    direction = verb.direction if verb else None
    tails = _GAIN_TAIL if direction == INCREASE else _LOSS_TAIL if direction == DECREASE else _STATE_TAIL
    # With no parts of speech to go by, a plural ending is what shows where an unlisted modifier stops.
    if unit == "U" or not tails.fullmatch(tail) or not re.fullmatch("J*W|[JW]*P", noun):
        return spans, "clause_not_understood"
    if not unit and (noun.endswith("P") == lexicon.is_one(number.word) or not lexicon.is_whole(number.word)):
        return spans, "quantity_kind_conflict"
    return spans, None


def _tags(tokens: tuple[Token, ...]) -> str:
    return "".join(token.tag for token in tokens)
