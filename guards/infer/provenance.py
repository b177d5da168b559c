"""What each answer was derived from, so that an edit drops exactly the answers that it may change.

A *basis* is a number. A negative one stands for a fact of the project, such as the code of one symbol. Any
other stands for a set of earlier bases. So an answer that rests on a thousand others costs a few numbers.
"""

import zlib
from array import array
from collections.abc import Set
from typing import NewType

Basis = NewType("Basis", int)

NOTHING = Basis(-1)
"""Of an answer that no edit can change."""


def fact(description: str) -> Basis:
    """Two facts may share a number, and an edit to either then drops a little more than it must."""
    return Basis(-2 - (zlib.crc32(description.encode(errors="replace")) >> 2))


class Provenance:
    """The sets of bases, end to end in one array."""

    def __init__(self, *, is_kept: bool) -> None:
        self._is_kept = is_kept
        self.parts = array("i")
        self.ends = array("i")

    def join(self, parts: Set[Basis]) -> Basis:
        if len(parts) < 2 or not self._is_kept:
            return next(iter(parts), NOTHING)
        self.parts.extend(parts)
        self.ends.append(len(self.parts))
        return Basis(len(self.ends) - 1)

    def resting_on(self, facts: Set[Basis]) -> set[int]:
        """The facts, and every basis that has one of them somewhere below it."""
        found, parts, start = set[int](facts), self.parts, 0
        if not found or found.isdisjoint(parts):
            return found
        for basis, end in enumerate(self.ends):
            if not found.isdisjoint(parts[start:end]):
                found.add(basis)
            start = end
        return found
