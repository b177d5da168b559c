"""Cutting text into sentences of tagged tokens, for the frame builder. Frozen, as part of reader 1."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from kernel.spine import lexicon
from kernel.spine.characters import UNICODE_VERSIONS, outline
from kernel.spine.frame import SourceSpan

__all__ = ["Token", "cover", "sentences"]

_TOKEN = re.compile(r"\w+(?:(?:['\u2019-]|(?<=\d)[.,:/](?=\d))\w+)*|[^\s\ufeff]")


@dataclass(frozen=True, slots=True)
class Token:
    word: str  # Its outline in lower case, with a straight apostrophe.
    tag: str
    span: SourceSpan
    lower_case: bool = False


def sentences(text: str, unicode_version: str = UNICODE_VERSIONS[0]) -> Iterator[tuple[Token, ...]]:
    """Yield each sentence without its full stop. A question keeps its mark, which is a hazard."""
    tokens: list[Token] = []
    index, shape = 0, outline(text, unicode_version)
    for match in _TOKEN.finditer(shape):
        word = match[0].lower().replace("\u2019", "'")
        span = SourceSpan(text[match.start() : match.end()], *match.span(), index)
        token = Token(word, lexicon.tag(word), span, match[0].islower())
        last = tokens[-1] if tokens else None
        if word == "." and last and last.word in lexicon.TITLES:
            continue
        ends = word in ".!?" and not shape[match.end() : match.end() + 1].strip()
        if last and last.tag == "Q" and lexicon.joins_number(last.word, word):
            tokens[-1] = Token(f"{last.word} {word}", "Q", cover(text, last, token))
        elif word == "?" or not ends:
            tokens.append(token)
        if ends and tokens:
            yield tuple(tokens)
            tokens, index = [], index + 1
    if tokens:
        yield tuple(tokens)


def cover(text: str, first: Token, last: Token) -> SourceSpan:
    """The span from the start of one token to the end of another."""
    start, end = first.span.start, last.span.end
    return SourceSpan(text[start:end], start, end, first.span.sentence_index)
