"""Computes values on demand, to a least fixed point."""

from collections.abc import Callable, Hashable, Iterable
from contextlib import suppress
from heapq import heappop, heappush
from typing import TypeVar

from guards.infer.program import Program, Recalled
from guards.infer.values import NO_VALUE, Value, Values

_Question = TypeVar("_Question", bound=Hashable)
_Answer = TypeVar("_Answer")

_DEEPEST = 24  # past this, the deepest question is answered first, so that no input can exhaust the stack


class _Cell:
    """A question, and its answer so far."""

    __slots__ = ("askers", "compute", "consulted", "final", "rank", "stale", "values")

    def __init__(self, compute: Callable[[], Iterable[Value]]) -> None:
        self.compute = compute
        self.values: Values = NO_VALUE
        self.final = False
        self.stale = False
        self.consulted = 0
        self.askers: set[_Cell] = set()
        self.rank = 0
        """Lower for what others depend on. Going by rank, a cycle settles in few rounds."""

    def __lt__(self, other: "_Cell") -> bool:
        return self.rank < other.rank


class _TooDeepError(Exception):
    """Abandons the questions that are open. They are asked again once the deepest has its answer."""


class Solver:
    """Answers are sets that only grow, so the result is the same in whatever order questions come.

    An answer that is not final is seen only by a question in the same cycle, which is asked again if it
    grows.
    """

    def __init__(self, program: Program) -> None:
        self._program = program
        self._cells: dict[Hashable, _Cell] = {}
        self._open: list[_Cell] = []
        self._unsettled: list[_Cell] = []
        self._put_off: list[_Cell] = []
        self._stale: list[_Cell] = []
        self._ranks = 0
        self.provisional = False
        """Whether the question that is being answered has seen an answer that may yet grow."""

    @property
    def is_busy(self) -> bool:
        return bool(self._open)

    def ask(self, compute: Callable[[_Question], Iterable[Value]], question: _Question) -> Values:
        """The type of the question tells what is asked, so each type has one way to compute it."""
        cell = self._cells.get(question)
        if cell is None:
            cell = self._cells[question] = _Cell(lambda: compute(question))
            self._unsettled.append(cell)
            if not self._open:
                self._settle(cell)
            elif len(self._open) < _DEEPEST:
                self._compute(cell)
            else:
                self._put_off += (*self._open, cell)
                raise _TooDeepError
        if not cell.final:
            cell.askers.add(self._open[-1])
            self.provisional = True
        self._program.consulted |= cell.consulted
        return cell.values

    def recall(
        self,
        memo: dict[_Question, Recalled[_Answer]],
        question: _Question,
        derive: Callable[[_Question], _Answer],
    ) -> _Answer:
        """For answers that are not sets of values. One is kept only if nothing that it rests on can grow."""
        if known := memo.get(question):
            self._program.consulted |= known.consulted
            return known.answer
        outer, self.provisional = self.provisional, False
        try:
            answer = self._program.recall(memo, question, derive)
            if self.provisional:
                del memo[question]
        finally:
            self.provisional |= outer
        return answer

    def _compute(self, cell: _Cell) -> None:
        program = self._program
        provisional, consulted = self.provisional, program.consulted
        self.provisional, program.consulted = False, cell.consulted
        self._open.append(cell)
        try:
            values = frozenset(cell.compute())
            cell.consulted, cell.final = program.consulted, not self.provisional
        finally:
            self._open.pop()
            self.provisional, program.consulted = provisional, consulted
        if not cell.rank:
            self._ranks = cell.rank = self._ranks + 1
        if not values <= cell.values:
            cell.values = values | cell.values if cell.values else values
            for asker in cell.askers:
                if not asker.stale:
                    asker.stale = True
                    heappush(self._stale, asker)

    def _settle(self, first: _Cell) -> None:
        self._put_off.append(first)
        while self._put_off or self._stale:
            cell = self._put_off.pop() if self._put_off else heappop(self._stale)
            cell.stale = False
            with suppress(_TooDeepError):
                self._compute(cell)
        cycle = [cell for cell in self._unsettled if not cell.final]
        consulted = 0
        for cell in cycle:
            consulted |= cell.consulted
        for cell in cycle:
            cell.final, cell.consulted = True, consulted
        for cell in self._unsettled:
            cell.askers, cell.compute = _NO_ASKERS, tuple  # to save memory: it is never asked again
        self._unsettled.clear()


_NO_ASKERS: set[_Cell] = set()
