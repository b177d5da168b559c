"""Computes values on demand, to a least fixed point."""

from collections.abc import Callable, Iterable
from heapq import heappop, heappush
from typing import Any

from guards.linker.values import EMPTY, Value, Values
from guards.project.modules import Modules

_DEEPEST = 40  # past this, a question is put off, so that no input can exhaust the stack
_ROUND = 1 << 32


class Cell:
    """A question, and its answer so far."""

    __slots__ = ("arguments", "askers", "consulted", "final", "function", "rank", "values")

    def __init__(self, function: Callable[..., Iterable[Value]], arguments: tuple[Any, ...]) -> None:
        self.function = function
        self.arguments = arguments
        self.values: Values = EMPTY
        self.final = False
        self.consulted = 0
        """The modules that the answer was derived from, as bits."""
        self.askers: set[Cell] | None = None
        """None until it is first asked."""
        self.rank = 0
        """Lower for what others depend on. Going by rank, a cycle settles in few rounds."""


_NO_ASKERS: set[Cell] = set()


class Solver:
    """Answers are sets that only grow, so the result is the same in whatever order questions come."""

    def __init__(self, modules: Modules) -> None:
        self._modules = modules
        self._cells: dict[tuple[Any, ...], Cell] = {}
        self._unsettled: list[Cell] = []
        self._put_off: list[Cell] = []
        self._stale: dict[int, Cell] = {}
        self._ranks: list[int] = []
        self._next_rank = 0
        self._current: Cell | None = None
        self._provisional = False
        self._depth = 0

    def ask(self, function: Callable[..., Iterable[Value]], *arguments: Any) -> Values:
        key = function.__name__, arguments
        cell = self._cells.get(key)
        if cell is None:
            cell = self._cells[key] = Cell(function, arguments)
        return self.answer(cell)

    def forget(self) -> None:
        self._cells.clear()

    def answer(self, cell: Cell) -> Values:
        if cell.askers is None:
            cell.askers = set()
            if self._depth < _DEEPEST:
                self._compute(cell)
            else:
                self._put_off.append(cell)
            if not cell.final:
                self._unsettled.append(cell)
            if self._unsettled and not self._depth:
                self._settle()
        if not cell.final and self._current:
            cell.askers.add(self._current)
            self._provisional = True
        self._modules.consulted |= cell.consulted
        return cell.values

    def _compute(self, cell: Cell) -> None:
        modules = self._modules
        current, provisional, consulted = self._current, self._provisional, modules.consulted
        self._current, self._provisional, modules.consulted = cell, False, cell.consulted
        self._depth += 1
        found = cell.function(*cell.arguments)
        values = frozenset(found) if found else EMPTY
        self._depth -= 1
        cell.consulted = modules.consulted
        if self._provisional and not cell.rank:
            self._rank(cell)
        if not values <= cell.values:
            cell.values = values | cell.values if cell.values else values
            for asker in cell.askers or ():
                if (asker.rank or self._rank(asker)) not in self._stale:
                    self._stale[asker.rank] = asker
                    heappush(self._ranks, asker.rank)
        if not self._provisional:
            cell.final, cell.askers = True, _NO_ASKERS
        self._current, self._provisional, modules.consulted = current, provisional, consulted

    def _rank(self, cell: Cell) -> int:
        self._next_rank = cell.rank = self._next_rank + 1
        return cell.rank

    def _settle(self) -> None:
        while self._put_off or self._ranks:
            if self._put_off:
                self._next_rank -= _ROUND  # all that is open so far depends on it
                self._compute(self._put_off.pop())
            elif not (cell := self._stale.pop(heappop(self._ranks))).final:
                self._compute(cell)
        consulted = 0
        for cell in self._unsettled:
            consulted |= cell.consulted
        for cell in self._unsettled:
            cell.final, cell.askers, cell.consulted = True, _NO_ASKERS, consulted
        self._unsettled.clear()
