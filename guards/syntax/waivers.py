"""Finds `authority: allow[...]` comments, and the statement that each one covers."""

import ast
import re
from collections.abc import Iterator, Sequence

from msgspec import Struct

_MARK = re.compile(r"#\s*authority\s*:\s*(?=allow\b)(?:allow\s*\[([^\]]*)\]((?:[^#]|#\d)*))?")
_PIECE = re.compile(
    r"(?P<comment>#[^\n]*)|(?P<open>[(\[{])|(?P<close>[)\]}])|\\\n|(?P<end>[\n;])|[^\s#()\[\]{};\\]+"
)


class Waiver(Struct, frozen=True, array_like=True):
    """A comment at `offset`, which covers the text from `start` up to `end`."""

    rules: tuple[str, ...]
    reason: str
    offset: int
    start: int
    end: int


def find_waivers(text: str, strings: Sequence[tuple[int, int]]) -> list[Waiver]:
    """A comment covers the logical line that it is on, or, on a line of its own, the next one.

    One that was commented out with its line covers nothing.
    """
    if not _MARK.search(text):
        return []
    waivers = []
    for start, end, comments in _logical_lines(_without_strings(text, strings)):
        for comment in comments:
            for mark in _MARK.finditer(comment[0]):
                rules = tuple(rule.strip() for rule in (mark[1] or "").split(",") if rule.strip())
                reason = (mark[2] or "").strip(" \t:-")
                offset = comment.start() + mark.start()
                is_dead = comment.start() < start and _is_code(comment[0][: mark.start()])
                covered = (offset, offset) if is_dead else (start, end)
                waivers.append(Waiver(rules, reason, offset, *covered))
    return waivers


def _is_code(comment: str) -> bool:
    """Whether it is a line that was commented out, and not words, or a mark such as `noqa: E501`."""
    text = comment.strip("# \t")
    try:
        statements = ast.parse(f"{text} pass" if text.endswith(":") else text).body
    except (SyntaxError, ValueError, RecursionError):
        return False
    return any(
        isinstance(each, ast.Call | ast.Assign | ast.Return) for one in statements for each in ast.walk(one)
    )


def _without_strings(text: str, strings: Sequence[tuple[int, int]]) -> str:
    pieces, position = [], 0
    for start, end in sorted(strings):
        if start >= position:
            pieces += [text[position:start], "s" * (end - start)]
            position = end
    return "".join([*pieces, text[position:], "\n"])


def _logical_lines(text: str) -> Iterator[tuple[int, int, list[re.Match[str]]]]:
    depth, start = 0, None
    comments: list[re.Match[str]] = []
    for piece in _PIECE.finditer(text):
        if piece.lastgroup == "comment":
            comments.append(piece)
        elif piece.lastgroup != "end":
            depth += (piece.lastgroup == "open") - (piece.lastgroup == "close")
            start = piece.start() if start is None else start
        elif depth == 0 and start is not None:
            yield start, piece.start(), comments
            start, comments = None, []
    yield len(text), len(text), comments
