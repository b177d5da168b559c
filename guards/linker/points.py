"""The graph's vocabulary: points, and the effects that lead on from one."""

from dataclasses import dataclass, field
from typing import Final, NamedTuple

from guards.linker.values import Value

REACH: Final = "reach"  # a symbol, with all that it names
PROBE: Final = "probe"  # what a function does with one argument; the index is the parameter's node
LOAD: Final = "load"  # importing a module
START: Final = "start"  # what a symbol executes at import
RUN: Final = "run"  # what a function executes when it is called at import
RUN_PROBE: Final = "run probe"

BEFORE_ALL: Final = -1  # the offset at which a module's package is imported


class Point(NamedTuple):
    mode: str
    module: str
    index: int = 0  # type: ignore[assignment]
    argument: Value = ()


class Hit(NamedTuple):
    """A use of an authority."""

    offset: int
    rule: str
    authority: str
    note: str = ""


class Effects(NamedTuple):
    """In a fixed order, so that every run finds the same paths."""

    edges: list[tuple[int, Point]]
    hits: list[Hit]
    reads: dict[str, list[int]]
    """Where it reads globals and class attributes, which are `state` if anything changes them."""
    consulted: int
    """The modules that all this was derived from, as bits."""


@dataclass(slots=True)
class Draft:
    """Effects, while they are collected."""

    edges: set[tuple[int, Point]] = field(default_factory=set)
    hits: set[Hit] = field(default_factory=set)
    reads: set[tuple[int, str]] = field(default_factory=set)

    def finish(self, consulted: int) -> Effects:
        reads: dict[str, list[int]] = {}
        for offset, name in sorted(self.reads):
            reads.setdefault(name, []).append(offset)
        return Effects(sorted(self.edges), sorted(self.hits), reads, consulted)
