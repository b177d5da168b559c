"""Cutting text into sentences of tagged tokens, for the frame builder."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from kernel.spine import lexicon
from kernel.spine.frame import SourceSpan

__all__ = ["Token", "cover", "sentences"]

_TOKEN = re.compile(r"\w+(?:(?:['\u2019-]|(?<=\d)[.,:/](?=\d))\w+)*|[^\s\ufeff]")


@dataclass(frozen=True, slots=True)
class Token:
    word: str  # In lower case, with a straight apostrophe.
    tag: str
    span: SourceSpan


def sentences(text: str) -> Iterator[tuple[Token, ...]]:
    """Yield each sentence without its full stop. A question keeps its mark, which is a hazard."""
    tokens: list[Token] = []
    index = 0
    for match in _TOKEN.finditer(text):
        word = match[0].lower().replace("\u2019", "'")
        token = Token(word, lexicon.tag(word), SourceSpan(match[0], *match.span(), index))
        last = tokens[-1] if tokens else None
        if word == "." and last and last.word in lexicon.TITLES:
            continue
        ends = word in ".!?" and not text[match.end() : match.end() + 1].strip()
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
