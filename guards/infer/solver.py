"""Answers each question about values exactly if it can, and else roughly.

Functions that call each other can return every path into their arguments, in every mix of containers. So an
exact summary *overflows* past a cap, and so does every answer that rests on one. Those are answered again at
a *rough* level. There, a summary that overflowed is computed from the answers of the next level, and at the
last level it is given up. No summary then rests on itself, so each is computed once, and can be widened with
no regard to the order in which questions come.
"""

from collections.abc import Callable, Hashable, Iterable
from typing import TypeVar

from guards.infer.fixed_point import FixedPoint, OverflowedError
from guards.infer.program import Program, Recalled
from guards.infer.values import Value, Values

_Question = TypeVar("_Question", bound=Hashable)
_Answer = TypeVar("_Answer")

_DEEPEST_EXACT = 24
_DEEPEST_ROUGH = 3
_LEVELS_FOR_LONG_CODE = 2


class Solver:
    def __init__(self, program: Program, levels: int) -> None:
        """`levels` is how many summaries that overflowed are followed inside each other."""
        self._program = program
        self._exact = FixedPoint(program, _DEEPEST_EXACT)
        self._rough = [FixedPoint(program, _DEEPEST_ROUGH) for _ in range(levels + 1)]
        self._rough_summaries: list[dict[Hashable, Recalled[Values]]] = [{} for _ in range(levels)]
        self._level = 0

    @property
    def is_exact(self) -> bool:
        """Whether an exact answer is being computed."""
        return bool(self._exact.open)

    @property
    def is_busy(self) -> bool:
        """Whether what is being computed may be computed again, and must then only grow."""
        return bool(self._exact.open or self._rough[self._level].open)

    def ask(self, compute: Callable[[_Question], Iterable[Value]], question: _Question) -> Values:
        """Returns `compute(question)`, exactly if it can and else roughly. Answers are kept by question.

        So each type of question must always come with the same `compute`.
        """
        cell = self._exact.ask(compute, question)
        if not cell.overflowed:
            return cell.values
        if self._exact.open:
            raise OverflowedError
        return self._rough[self._level].ask(compute, question).values

    def summary(
        self, compute: Callable[[_Question], Values], question: _Question, *, is_long: bool
    ) -> Values | None:
        """Answers a question about a summary, as `ask` does, or returns None if it is given up.

        Long code skips to the last rough levels, so that it is not computed at each of them.
        """
        cell = self._exact.ask(compute, question)
        if not cell.overflowed:
            return cell.values
        if self._exact.open:
            raise OverflowedError
        outer, levels = self._level, len(self._rough_summaries)
        if outer == levels:
            return None
        level = max(outer, levels - _LEVELS_FOR_LONG_CODE) if is_long else outer
        self._level = level + 1
        try:
            return self._program.recall(self._rough_summaries[level], question, lambda _: compute(question))
        finally:
            self._level = outer

    def recall(
        self,
        memo: dict[_Question, Recalled[_Answer]],
        question: _Question,
        derive: Callable[[_Question], _Answer],
    ) -> _Answer:
        """Memoises an answer that is no set of values. It is kept only if nothing it rests on can grow."""
        program = self._program
        if known := memo.get(question):
            program.consulted.add(known.basis)
            return known.answer
        outer, program.provisional = program.provisional, False
        try:
            answer = program.recall(memo, question, derive)
            if program.provisional:
                del memo[question]
        finally:
            program.provisional |= outer
        return answer
