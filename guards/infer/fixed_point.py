"""A table of questions whose answers are sets that only grow, computed on demand to a least fixed point."""

from collections.abc import Callable, Hashable, Iterable
from heapq import heappop, heappush
from typing import Any

from guards.infer.program import Program
from guards.infer.provenance import NOTHING, Basis
from guards.infer.values import NO_VALUE, Value, Values

Compute = Callable[[Any], Iterable[Value]]


class OverflowedError(Exception):
    """An answer has outgrown a cap. So have all the answers that rest on it."""


class _TooDeepError(Exception):
    """Abandons the questions that are open. They are asked again once the deepest has its answer."""


class Cell:
    """A question, and its answer so far."""

    __slots__ = ("askers", "basis", "compute", "overflowed", "question", "rank", "stale", "values")

    def __init__(self, compute: Compute, question: Hashable) -> None:
        self.compute = compute
        self.question = question
        self.values: Values = NO_VALUE
        self.overflowed = False
        self.stale = False
        self.basis = NOTHING
        self.askers: set[Cell] | None = set()
        """Those that have seen the answer so far. None once it is final."""
        self.rank = 0
        """Lower for what others depend on. Going by rank, a cycle settles in few rounds."""

    def __lt__(self, other: "Cell") -> bool:
        return self.rank < other.rank


class FixedPoint:
    """Computes answers on demand, with the same result in whatever order the questions come.

    An answer that is not final is seen only by a question in the same cycle, which is asked again if the
    answer grows. An overflow counts as growing past every set.
    """

    def __init__(self, program: Program, deepest: int) -> None:
        """Past `deepest` open questions, the last is answered first, so no input exhausts the stack."""
        self.cells: dict[Hashable, Cell] = {}
        self.open: list[Cell] = []
        self._program = program
        self._deepest = deepest
        self._unsettled: list[Cell] = []
        self._consulted: set[Basis] = set()
        """What the unsettled cells have consulted. They share a basis, as each may rest on the others."""
        self._put_off: list[Cell] = []
        self._stale: list[Cell] = []
        self._ranks = 0

    def ask(self, compute: Compute, question: Hashable) -> Cell:
        cell = self.cells.get(question)
        if cell is None:
            cell = self.cells[question] = Cell(compute, question)
            if not self.open:
                self._settle(cell)
            elif len(self.open) < self._deepest:
                self._compute(cell)
            else:
                self._unsettled.append(cell)
                self._put_off += (*self.open, cell)
                raise _TooDeepError
        if cell.askers is not None:
            cell.askers.add(self.open[-1])
            self._program.provisional = True
        else:
            self._program.consulted.add(cell.basis)
        return cell

    def _compute(self, cell: Cell) -> None:
        program = self._program
        provisional, consulted = program.provisional, program.consulted
        program.provisional, program.consulted = False, set()
        self.open.append(cell)
        is_final = False
        try:
            values = frozenset(cell.compute(cell.question))
            is_final = not program.provisional
        except OverflowedError:
            self._overflow(cell)
            return
        finally:
            self.open.pop()
            if is_final:
                cell.basis = program.provenance.join(program.consulted)
            else:
                self._unsettled.append(cell)
            if cell.askers or not is_final:
                self._consulted |= program.consulted
            program.provisional, program.consulted = provisional, consulted
        if not cell.rank:
            self._ranks = cell.rank = self._ranks + 1
        if not values <= cell.values:
            cell.values = values | cell.values if cell.values else values
            for asker in cell.askers or ():
                if not asker.stale:
                    asker.stale = True
                    heappush(self._stale, asker)
        if is_final:
            cell.askers = None

    @staticmethod
    def _overflow(first: Cell) -> None:
        first.overflowed, queue = True, [first]
        for cell in queue:
            cell.values = NO_VALUE
            for asker in cell.askers or ():
                if not asker.overflowed:
                    asker.overflowed = True
                    queue.append(asker)

    def _settle(self, first: Cell) -> None:
        self._put_off.append(first)
        while self._put_off or self._stale:
            cell = self._put_off.pop() if self._put_off else heappop(self._stale)
            cell.stale = False
            try:
                if cell.askers is not None and not cell.overflowed:
                    self._compute(cell)
            except _TooDeepError:
                continue
        if self._unsettled:
            basis = self._program.provenance.join(self._consulted)
            for cell in self._unsettled:
                if cell.askers is not None:
                    cell.askers, cell.basis = None, basis
            self._unsettled, self._consulted = [], set()
