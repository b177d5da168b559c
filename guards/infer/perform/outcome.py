"""Gathers the effects of one operation, and of the operations that it leads to."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager

from msgspec.structs import replace

from guards.catalogue import UNPROVEN, Entry
from guards.infer.effects import Edge, Effect, Point, Sink, Way, When
from guards.infer.operations import Build, Dispatch, Offer, Operation, is_pending

_SHARED = (Offer, Build)  # many places do the same, and it is large
_DEEPEST = 12  # past this, an operation becomes a node of the graph, so that no input can exhaust the stack


class Outcome:
    def __init__(self, perform: Callable[[Operation, "Outcome"], None]) -> None:
        self.effects: set[Effect] = set()
        self._perform = perform
        self._done: set[Edge] = set()
        self._depth = 0
        self._calls = True

    def add(self, effect: Effect) -> None:
        if self._calls:
            self.effects.add(effect)
        else:
            self.effects.update(as_mentions([effect]))

    def calls(self, target: Point) -> None:
        self.effects.add(Edge(target, self._calls))

    def mentions(self, target: Point) -> None:
        self.effects.add(Edge(target, calls=False))

    def names(self, entry: Entry) -> None:
        """The code names an outside thing. Importing uses it by that alone only if it is data."""
        if entry.rule and entry.kind != "module":
            self._uses(entry, When.BOTH if entry.kind == "data" else When.NAMED)

    def runs(self, entry: Entry, when: When = When.RUN) -> None:
        if entry.rule and entry.kind != "module":
            self._uses(entry, when)

    def _uses(self, entry: Entry, when: When) -> None:
        way = Way.UNCATALOGUED if entry.rule == UNPROVEN else Way.USED
        self.add(Sink(str(entry.rule), entry.name, way, when))

    def do(self, operation: Operation) -> None:
        """Performs the operation now, or adds an edge to it if it is pending, too deep, or worth sharing."""
        edge = Edge(operation, self._calls)
        if edge in self._done or not (operation.subject or type(operation) is Dispatch):
            return
        self._done.add(edge)
        is_shared = type(operation) in _SHARED and self._depth > 0
        if self._depth >= _DEEPEST or is_shared or is_pending(operation):
            self.effects.add(edge)
        else:
            self._depth += 1
            self._perform(operation, self)
            self._depth -= 1

    @contextmanager
    def mentioning(self) -> Iterator[None]:
        """What is done here may happen later, if at all. Guarded code reaches it, and importing does not."""
        outer, self._calls = self._calls, False
        yield
        self._calls = outer


def as_mentions(effects: Iterable[Effect]) -> Iterator[Effect]:
    """Yields the effects as they are for code that is only mentioned: no edge calls, and no sink runs."""
    for effect in effects:
        if type(effect) is Edge:
            yield Edge(effect.target, calls=False)
        elif type(effect) is not Sink or effect.when is When.NEVER:
            yield effect
        elif effect.when is not When.RUN:
            yield replace(effect, when=When.NAMED)
