"""Parts a keyword from an expression that is to be edited, so that `in(tags)` can become `in sorted(tags)`.

Python needs no space beside a bracket, and an edit may put a word where the bracket was.
"""

import keyword
import re
from collections.abc import Collection, Iterator
from dataclasses import replace

from guards.syntax.edits import AddImport, AddKeyword, Edit, Replace, Span

_KEYWORD = rf"(?:\b(?:{'|'.join(keyword.kwlist)})|^[ \t]*match)"
_OPENING = re.compile(rf"{_KEYWORD}(?=(?:\((?:[\s\\]|#.*\n)*)*\Z)", re.MULTILINE)
"""A keyword with nothing after it, or only the brackets that open round what comes next."""


def spaced(lines: list[str], edits: Collection[Edit]) -> tuple[list[str], list[Edit]]:
    """The lines, which have no ends, with the spaces put in, and the edits as they apply to those."""
    gaps = {gap for each in edits for gap in _gaps(lines, each)}
    lines = lines.copy()
    for line, column in sorted(gaps, reverse=True):
        lines[line - 1] = f"{lines[line - 1][:column]} {lines[line - 1][column:]}"

    def moved(span: Span) -> Span:
        start = sum(line == span.line and column <= span.column for line, column in gaps)
        end = sum(line == span.end_line and column < span.end_column for line, column in gaps)
        return span._replace(column=span.column + start, end_column=span.end_column + end)

    return lines, [
        each if isinstance(each, AddImport) else replace(each, span=moved(each.span)) for each in edits
    ]


def _gaps(lines: list[str], edit: Edit) -> Iterator[tuple[int, int]]:
    """The line and the column of each space that the edit needs."""
    if isinstance(edit, AddImport | AddKeyword):
        return
    span = edit.span
    before = "\n".join([*lines[: span.line - 1], lines[span.line - 1][: span.column]])
    if found := _OPENING.search(before):
        ahead = before[: found.end()].split("\n")
        yield len(ahead), len(ahead[-1])
    if isinstance(edit, Replace) and lines[span.end_line - 1][span.end_column :][:1].isalpha():
        yield span.end_line, span.end_column
