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


@dataclass(slots=True)
class Effects:
    edges: set[tuple[int, Point]] = field(default_factory=set)
    hits: set[Hit] = field(default_factory=set)
    reads: set[tuple[int, str]] = field(default_factory=set)
    """Globals and class attributes, which are `state` if anything changes them."""
