"""Computes values on demand, to a least fixed point."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from typing import Any

from guards.linker.values import EMPTY, Value, Values

Question = tuple[Any, ...]
"""A function and its arguments."""

_DEEPEST = 30  # past this, a question waits in the queue, so that no input can exhaust the stack


class Solver:
    """Answers are sets that only grow, so the result is the same in whatever order questions come."""

    def __init__(self) -> None:
        self._final: dict[Question, Values] = {}
        self._open: dict[Question, Values] = {}
        self._askers: dict[Question, set[Question]] = defaultdict(set)
        self._queue: dict[Question, None] = {}
        self._current: Question = ()
        self._provisional = False
        self._depth = 0

    def ask(self, *question: Any) -> Values:
        answer = self._final.get(question)
        if answer is not None:
            return answer
        if question not in self._open:
            self._open[question] = EMPTY
            if self._depth < _DEEPEST:
                self._compute(question)
            else:
                self._queue[question] = None
            if not self._depth and self._open:
                self._settle()
            answer = self._final.get(question)
            if answer is not None:
                return answer
        self._askers[question].add(self._current)
        self._provisional = True
        return self._open[question]

    def _compute(self, question: Question) -> None:
        outer = self._current, self._provisional
        self._current, self._provisional = question, False
        self._depth += 1
        function: Callable[..., Iterable[Value]] = question[0]
        answer = frozenset(function(*question[1:])) or EMPTY
        self._depth -= 1
        before = self._open[question]
        if not answer <= before:
            self._open[question] = answer | before if before else answer
            if question in self._askers:
                self._queue.update(dict.fromkeys(self._askers[question]))
        if not self._provisional:
            self._final[question] = self._open.pop(question)
        self._current, self._provisional = outer

    def _settle(self) -> None:
        while self._queue:
            batch, self._queue = self._queue, {}
            for question in batch:
                if question in self._open:
                    self._compute(question)
        self._final.update(self._open)
        self._open.clear()
        self._askers.clear()
