"""The nodes and links of an exploration."""

from collections import defaultdict
from collections.abc import Container, Iterable, Sequence, Set
from enum import IntEnum
from functools import cached_property
from itertools import chain

from msgspec import Struct

from guards.infer.effects import Point, Sink
from guards.infer.points import Factory, Implicit, Load, Mode, Preset, Specialisation, Statement
from guards.infer.values import Instance, SymbolId
from guards.project.modules import Modules

BEFORE_ALL = -1
"""The offset at which a module's package is imported."""


class Strain(IntEnum):
    """How much a search has given up for its size."""

    NONE = 0
    LOSES_OBJECTS = 1
    LOSES_HANDLES = 2


class Link(Struct, frozen=True):
    """Links make cycles, so unlike most records they must be seen by the garbage collector."""

    offset: int
    target: "Node"
    calls: bool = True
    by_name: bool = False
    effect: int | None = None
    """Which of its node's effects it came of, if any."""


class Use(Struct, frozen=True, array_like=True, gc=False):
    """A sink, at an offset in its node."""

    offset: int
    sink: Sink
    by_name: bool = False
    in_reserve: bool = False
    """It counts only if no reached code names the authority, even in a branch that is ruled out."""


class Read(Struct, frozen=True, gc=False):
    offset: int
    name: str


class Node(Struct, eq=False):
    """Offsets count from the start of the node's symbol, or, in a `Load`, of its file."""

    point: Point
    module: str
    """Empty for an operation, which has no place of its own: all that use it share it."""
    symbol: SymbolId | None
    links: list[Link] = []
    uses: tuple[Use, ...] = ()
    names_read: tuple[str, ...] = ()
    read_offsets: tuple[int, ...] = ()
    """One for each name. Reads outnumber all else in a graph, so they are not kept as records."""
    made: tuple[Instance, ...] = ()
    answers: tuple[int, ...] = ()
    """The numbers of those that gave its effects."""

    def reads(self, among: Container[str]) -> list[Read]:
        pairs = zip(self.read_offsets, self.names_read, strict=True)
        return [Read(offset, name) for offset, name in pairs if name in among]


class User(Struct, frozen=True, gc=False):
    """A link, with the node that has it."""

    node: Node
    link: Link


class Graph:
    """Nodes whose links no longer change."""

    def __init__(self, nodes: Sequence[Node]) -> None:
        self.nodes = nodes

    @cached_property
    def names_read(self) -> set[str]:
        return set(chain.from_iterable([node.names_read for node in self.nodes]))

    @cached_property
    def users(self) -> dict[Node, list[User]]:
        """For each node, the links that lead to it from these."""
        found: dict[Node, list[User]] = defaultdict(list)
        for node in self.nodes:
            for link in node.links:
                found[link.target].append(User(node, link))
        return found

    def leading_to(self, ends: Iterable[Node]) -> list[Node]:
        """The ends, and then each node from which one can be reached."""
        found = list(ends)
        seen = set(found)
        for node in found:
            for user in self.users.get(node, ()):
                if user.node not in seen:
                    seen.add(user.node)
                    found.append(user.node)
        return found


def node_for(point: Point) -> Node:
    symbol = symbol_of(point)
    return Node(point, symbol.module if symbol else point.module if type(point) is Load else "", symbol)


def symbol_of(point: Point) -> SymbolId | None:
    if type(point) is Specialisation:
        return point.function.symbol
    if type(point) is Statement or type(point) is Factory or type(point) is Preset:
        return point.symbol
    return symbol_of(point.code) if type(point) is Implicit else None


def reached_from(starts: Set[Node]) -> set[Node]:
    found, wave = set(starts), starts
    while wave:
        wave = {link.target for node in wave for link in node.links} - found
        found |= wave
    return found


def is_root(node: Node) -> bool:
    point = node.point
    return (type(point) is Statement and point.root) or (
        type(point) is Specialisation and point.mode is Mode.ROOT
    )


def is_nested(node: Node) -> bool:
    """Whether it is a function inside its symbol."""
    return type(node.point) is Specialisation and node.point.function.index > 0


def name_of(node: Node, modules: Modules) -> str:
    return modules[node.module].symbol_name(node.symbol.key) if node.symbol else node.module


def offset_in_file(node: Node, offset: int, modules: Modules) -> int:
    return modules[node.module].symbols[node.symbol.key].offset + offset if node.symbol else offset


def places_behind(link: Link) -> list[Link]:
    """The code that a link leads to, through any operations, as links from the same offset."""
    if link.target.module:
        return [link]
    found: dict[Node, Link] = {}
    seen = set()
    for by_name in (False, True):  # so that what can be had both ways is not said to be matched by name
        queue = [link.target] if not by_name else [each for each in found if not each.module]
        seen.update(queue)
        for node in queue:
            for each in node.links:
                if each.target in seen:
                    continue
                found[each.target] = Link(
                    link.offset, each.target, link.calls, by_name or each.by_name or link.by_name
                )
                if not each.target.module and (by_name or not each.by_name):
                    queue.append(each.target)
                if by_name or not each.by_name:
                    seen.add(each.target)
    return [each for each in found.values() if each.target.module]
