"""A file's text with its own line ends, and how two versions of it line up."""

import ast
import re
import warnings
from collections.abc import Collection, Iterator, Sequence
from difflib import SequenceMatcher
from typing import NamedTuple

from guards.fixes.spacing import spaced
from guards.syntax.edits import Edit, EditError
from guards.syntax.text import encoding_of

_LINE = re.compile(r"[^\r\n]*(?:\r\n|\r|\n)|[^\r\n]+")


def split_lines(text: str) -> list[str]:
    """With their ends. Unlike `str.splitlines`, and like Python and editors, it goes on past a form feed."""
    return _LINE.findall(text)


def line_end(line: str) -> str:
    return line[len(line.rstrip("\r\n")) :]


def decoded(data: bytes) -> str:
    """Without a byte-order mark. Raises ValueError with the cause."""
    try:
        return data.decode(encoding_of(data))
    except LookupError as error:
        raise ValueError(str(error)) from None


def parsed(source: str | bytes) -> ast.Module | None:
    """None if the Python that runs the guard does not accept it."""
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.parse(source)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return None


class Block(NamedTuple):
    """Lines of the old text, and those that stand for them in the new. Both count from 0."""

    old: range
    new: range
    is_same: bool


def blocks(old: Sequence[str], new: Sequence[str]) -> Iterator[Block]:
    for tag, start, end, new_start, new_end in SequenceMatcher(None, old, new).get_opcodes():
        yield Block(range(start, end), range(new_start, new_end), tag == "equal")


def counterparts(old: Sequence[str], new: Sequence[str]) -> list[range]:
    """For each old line, the new lines that it may have become."""
    found: list[range] = []
    for block in blocks(old, new):
        if len(block.old) == len(block.new):
            found += (range(each, each + 1) for each in block.new)
        else:
            found += [block.new] * len(block.old)
    return found


def rewritten(data: bytes, edits: Collection[Edit]) -> bytes:
    """The lines that no edit touches keep their bytes. Raises `EditError`."""
    from guards.syntax.editing import edited

    text, encoding = decoded(data), encoding_of(data)
    if text.encode(encoding, "replace") != data:
        raise EditError(f"its bytes would not survive being written as {encoding} again")
    lines = split_lines(text)
    plain = [line.rstrip("\r\n") for line in lines]
    wider, moved = spaced(plain, edits)
    if wider != plain and _meaning(wider) == _meaning(plain):  # or else a space fell inside a string
        plain, edits = wider, moved
    before, after = (
        each.removesuffix("\n").split("\n") for each in edited("".join(f"{each}\n" for each in plain), edits)
    )
    if len(before) != len(lines):
        raise EditError("libcst does not keep the file's lines")
    usual, result = line_end(lines[0]) or "\n", list[str]()
    for block in blocks(before, after):
        if block.is_same:
            result += (lines[each] for each in block.old)
            continue
        for step, each in enumerate(block.new):
            like = lines[min(block.old.start + step, len(lines) - 1)]
            result.append(after[each] + (line_end(like) or usual))
    if not line_end(lines[-1]):
        result[-1] = result[-1].rstrip("\r\n")
    changed = "".join(result).encode(encoding)
    _require_compiles(changed)
    return changed


def _meaning(lines: list[str]) -> str | None:
    tree = parsed("\n".join(lines))
    try:
        return ast.dump(tree) if tree else None
    except RecursionError:
        raise EditError("the file nests too deeply to be edited") from None


def _require_compiles(data: bytes) -> None:
    try:
        with warnings.catch_warnings(action="ignore"):
            compile(data, "<fixed>", "exec", dont_inherit=True)
    except (SyntaxError, ValueError, RecursionError) as error:
        raise EditError(f"the result would not compile: {error}") from None
