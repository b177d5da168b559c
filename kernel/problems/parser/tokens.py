"""Splits a problem into sentences of words and numbers. No character but white space is dropped."""

import re
import unicodedata
from dataclasses import dataclass
from fractions import Fraction

from kernel.problems.parser.lexicon import MULTIPLIERS, NUMBER_WORDS
from kernel.problems.refusal import Span

__all__ = ["Sentence", "Token", "sentences"]

_NUMERAL = r"[0-9]{1,30}/[1-9][0-9]{0,29}|(?:[0-9]{1,3}(?:,[0-9]{3}){1,9}|[0-9]{1,30})(?:\.[0-9]{1,30})?"
_TOKEN = re.compile(
    rf"""(?P<numeral>(?<![\w.,])(?:{_NUMERAL})(?!\w|[.,/][0-9]))
       | (?P<possessive>['\u2019]s\b|(?<=s)\ ?['\u2019](?!\w))
       | [^\W\d_][\w\u0300-\u036f]*(?:-\w+)* | [.,]?[0-9][\w.,/]*\w | \S""",
    re.VERBOSE,
)


@dataclass(frozen=True, slots=True)
class Token:
    """`word` is the lowercase form by which the grammar knows the token."""

    word: str
    capital: bool
    start: int
    end: int
    number: Fraction | None = None


@dataclass(frozen=True, slots=True)
class Sentence:
    """The tokens of one sentence, without its closing mark."""

    tokens: tuple[Token, ...]
    span: Span


def sentences(text: str) -> list[Sentence]:
    """Return the sentences of `text`. The full stop of "Mrs." does not end one."""
    groups: list[list[Token]] = [[]]
    for match in _TOKEN.finditer(text.replace("\ufeff", " ")):
        word = "'s" if match["possessive"] else unicodedata.normalize("NFC", match[0].lower())
        group = groups[-1]
        if word not in (".", "?", "!"):
            number = Fraction(word.replace(",", "")) if match["numeral"] else _spelled(word)
            group.append(Token(word, match[0][0].isupper(), *match.span(), number))
        elif not (group and group[-1].word in ("mr", "mrs", "ms", "dr")):
            groups.append([])
    return [
        Sentence(
            _join_numbers(group),
            Span(text[group[0].start : group[-1].end], group[0].start, group[-1].end, index),
        )
        for index, group in enumerate(filter(None, groups))
    ]


def _spelled(word: str) -> Fraction | None:
    tens, _, ones = word.partition("-")
    if NUMBER_WORDS.get(tens, 0) >= 20 and 0 < NUMBER_WORDS.get(ones, 0) < 10:
        return Fraction(NUMBER_WORDS[tens] + NUMBER_WORDS[ones])
    return Fraction(NUMBER_WORDS[word]) if word in NUMBER_WORDS else None


def _join_numbers(tokens: list[Token]) -> tuple[Token, ...]:
    """Make one token of "a dozen", "twenty five" or "two hundred and six"."""
    joined: list[Token] = []
    for token in tokens:
        last = len(joined) - (2 if len(joined) > 1 and joined[-1].word == "and" and token.number else 1)
        value = _continued(joined[last], token, last == len(joined) - 1) if joined else None
        if value is None:
            joined.append(token)
        else:
            joined[last:] = [Token(token.word, False, joined[last].start, token.end, value)]
    return tuple(joined)


def _continued(left: Token, right: Token, adjacent: bool) -> Fraction | None:
    """The value of `left` followed by `right`, if they are one number."""
    value = Fraction(1) if left.word == "a" else left.number
    if value is None:
        return None
    if factor := MULTIPLIERS.get(right.word):
        above, below = divmod(value, 1000) if factor == 100 else (0, value)
        return above * 1000 + below * factor if 0 < below < max(factor, 100) else None
    if right.number is None or not right.word[0].isalpha():
        return None
    if left.word in ("hundred", "thousand") or (
        adjacent and NUMBER_WORDS.get(left.word, 0) >= 20 > 2 * right.number
    ):
        return value + right.number
    return None
