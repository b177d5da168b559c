"""What each answer was derived from, so that an edit drops exactly the answers that it may change.

A *basis* is a number. A negative one stands for a fact of the project, such as the code of one symbol. Any
other stands for a set of earlier bases. So an answer that rests on a thousand others costs a few numbers.
"""

import zlib
from array import array
from bisect import bisect_right
from collections.abc import Set
from typing import NewType

Basis = NewType("Basis", int)

NOTHING = Basis(-1)
"""Of an answer that no edit can change."""

_BLOCK = 64  # bases that are ruled out together, since most rest on nothing that was edited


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
        found, parts, bounds = set[int](facts), self.parts, array("i", [0]) + self.ends
        for first in range(self._first_with(facts), len(self.ends), _BLOCK):
            last = min(first + _BLOCK, len(self.ends))
            if not found.isdisjoint(parts[bounds[first] : bounds[last]]):
                for basis in range(first, last):
                    if not found.isdisjoint(parts[bounds[basis] : bounds[basis + 1]]):
                        found.add(basis)
        return found

    def _first_with(self, facts: Set[Basis]) -> int:
        """No basis before this one has any of the facts. To search bytes is far quicker than numbers."""
        packed = self.parts.tobytes()
        end = len(packed)
        for each in facts:
            place = packed.find(array("i", [each]).tobytes(), 0, end + self.parts.itemsize)
            end = end if place < 0 else min(end, place)
        return bisect_right(self.ends, end // self.parts.itemsize)
