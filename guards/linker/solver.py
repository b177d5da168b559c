"""Computes values on demand, to a least fixed point."""

from collections.abc import Callable, Iterable
from typing import Any

from guards.linker.values import EMPTY, Value, Values
from guards.project.modules import Modules

_DEEPEST = 30  # past this, a question waits in the queue, so that no input can exhaust the stack


class Cell:
    """A question, and its answer so far."""

    __slots__ = ("arguments", "askers", "consulted", "final", "function", "values")

    def __init__(self, function: Callable[..., Iterable[Value]], arguments: tuple[Any, ...]) -> None:
        self.function = function
        self.arguments = arguments
        self.values: Values = EMPTY
        self.final = False
        self.consulted = 0
        """The modules that the answer was derived from, as bits."""
        self.askers: set[Cell] | None = None
        """None until it is first computed."""


class Solver:
    """Answers are sets that only grow, so the result is the same in whatever order questions come."""

    def __init__(self, modules: Modules) -> None:
        self._modules = modules
        self._cells: dict[tuple[Any, ...], Cell] = {}
        self._unsettled: list[Cell] = []
        self._queue: dict[Cell, None] = {}
        self._current: Cell | None = None
        self._provisional = False
        self._depth = 0

    def ask(self, function: Callable[..., Iterable[Value]], *arguments: Any) -> Values:
        key = function.__name__, arguments
        cell = self._cells.get(key)
        if cell is None:
            cell = self._cells[key] = Cell(function, arguments)
        return self.answer(cell)

    def answer(self, cell: Cell) -> Values:
        if not cell.final:
            if cell.askers is None:
                cell.askers = set()
                if self._depth < _DEEPEST:
                    self._compute(cell)
                else:
                    self._queue[cell] = None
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
        if not values <= cell.values or modules.consulted != cell.consulted:
            cell.values = values | cell.values if cell.values else values
            cell.consulted = modules.consulted
            if cell.askers:
                self._queue.update(dict.fromkeys(cell.askers))
        if not self._provisional:
            cell.final, cell.askers = True, _NO_ASKERS
        self._current, self._provisional, modules.consulted = current, provisional, consulted

    def _settle(self) -> None:
        while self._queue:
            batch, self._queue = self._queue, {}
            for cell in batch:
                if not cell.final:
                    self._compute(cell)
        for cell in self._unsettled:
            cell.final, cell.askers = True, _NO_ASKERS
        self._unsettled.clear()


_NO_ASKERS: set[Cell] = set()
