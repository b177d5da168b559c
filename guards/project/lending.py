"""Things that one run after another may change, in a process that checks again and again."""

from collections.abc import Callable, Hashable
from typing import TypeVar, cast

_Thing = TypeVar("_Thing")

Shelf = dict[Hashable, object]
"""What is not in use, by its role."""


class Loans:
    """What one run has taken from a shelf. Whoever else asks for it meanwhile gets a new one."""

    def __init__(self, shelf: Shelf) -> None:
        self._shelf = shelf
        self._taken: Shelf = {}

    def take(self, role: Hashable, make: Callable[[], _Thing]) -> _Thing:
        """As an earlier run left it, or else new."""
        thing = self._taken[role] = self._shelf.pop(role) if role in self._shelf else make()
        return cast(_Thing, thing)

    def give_back(self) -> None:
        """For when the run has ended. If it never does, the next one makes the things anew."""
        self._shelf.update(self._taken)
        self._taken.clear()
