"""Which sinks each node can get to, and by which shortest way.

Sinks are numbered, a set of them is the bits of an integer, and these spread backwards along the links, one
step at a time. So one search serves all the sinks and all the rules.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Set
from dataclasses import dataclass, field
from functools import cache, reduce
from operator import or_
from types import MappingProxyType
from typing import NamedTuple, Protocol

from msgspec import Struct

from guards.infer.answers import Answers
from guards.infer.effects import Way
from guards.infer.points import Load, Statement
from guards.infer.values import SymbolId
from guards.reach.graph import Graph, Link, Node, Use, User, name_of, offset_in_file, places_behind
from guards.reach.sinks import End, Uses, end_of, is_own_setup


class Cuts(Protocol):
    def rules_at(self, node: Node, offset: int) -> Iterable[str]:
        """The rules that a waiver covers there."""


class Hop(Struct, frozen=True, gc=False):
    """A node on a path, and the offset at which the path goes on from it."""

    node: Node
    offset: int
    by_name: bool = False
    """The link that leads on from here was matched by name."""


class Path(Struct, frozen=True, gc=False):
    hops: tuple[Hop, ...]
    use: Use


@dataclass(frozen=True, slots=True)
class Boundary:
    """Where sinks stop. Guarded code reports its own findings, and passes on only what its arguments add."""

    anchors: frozenset[Node] = frozenset()
    """The roots, and the functions nested in them."""
    holds: Callable[[SymbolId], bool] = lambda symbol: False
    crosses_imports: bool = False


class _Arrival(Struct, frozen=True, gc=False):
    time: int
    bits: int


class _Stage(NamedTuple):
    nodes: tuple[Node, ...]
    bit: int


class _Choice(NamedTuple):
    """Of the next steps on a path, the least is taken."""

    time: int
    by_name: bool
    offset: int
    name: str
    start: int
    """Of the next symbol. The statements of a class all go by its name."""


class _Way(NamedTuple):
    """A next step, and the sinks for which none is better."""

    choice: _Choice
    target: Node
    bits: int


@dataclass(slots=True)
class _Spreading:
    """What has arrived at nodes, and is yet to be passed on."""

    next: dict[Node, int] = field(default_factory=lambda: defaultdict(int))
    held: dict[Node, int] = field(default_factory=lambda: defaultdict(int))
    """At guarded code, where it waits until the roots have had their turn."""


class Leads:
    def __init__(
        self,
        answers: Answers,
        graph: Graph,
        uses: Uses,
        boundary: Boundary,
        cuts: Cuts | None = None,
        group: Callable[[End], End] = lambda end: end,
        closed: Mapping[SymbolId | None, Set[str]] = MappingProxyType({}),
    ) -> None:
        """Ends that `group` takes to one share a bit, and a path then leads to the nearest of them.

        No sink of the rules for which a symbol is `closed` gets out of it.
        """
        self._answers = answers
        self._uses = uses
        self._boundary = boundary
        self._cuts = cuts
        self._group = group
        self._closed = closed
        found = {group(end_of(node, use, answers)): use for node, each in uses.items() for use in each}
        self.ends = sorted(found)
        self._bits = {end: 1 << number for number, end in enumerate(self.ends)}
        self.of_rule: dict[str, int] = defaultdict(int)
        self._own_setup: dict[str, int] = defaultdict(int)
        for end, bit in self._bits.items():
            self.of_rule[end.rule] |= bit
            if found[end].sink.way is Way.CHANGED and end.module:
                home = answers.modules.sources.home(end.authority.rpartition(".")[0]) or ""
                self._own_setup[home] |= bit * is_own_setup(home, found[end].sink, answers)
        self.at: dict[Node, int] = defaultdict(int)
        self._passed: dict[Node, list[_Arrival]] = defaultdict(list)
        self._all_passed: dict[Node, int] = defaultdict(int)
        self._reported: dict[SymbolId | None, int] = defaultdict(int)
        self._paths: dict[_Stage, Path] = {}
        self._ways = cache(self._find_ways)
        self._behind: dict[Node, list[Link]] = {}
        if uses:
            self._spread(graph.users)

    def bit(self, node: Node, use: Use) -> int:
        return self._bits[self._group(end_of(node, use, self._answers))]

    def ends_in(self, bits: int) -> Iterator[End]:
        while bits:
            lowest = bits & -bits
            bits ^= lowest
            yield self.ends[lowest.bit_length() - 1]

    def bits_of(self, ends: Iterable[End]) -> int:
        return sum(self._bits.get(each, 0) for each in set(ends))

    def uncut_uses(self, node: Node) -> list[Use]:
        return [use for use in self._uses.get(node, ()) if not self._is_cut(node, use)]

    def _is_cut(self, node: Node, use: Use) -> bool:
        if self._cuts is None:
            return False
        source = use.sink.source
        at_source = (
            self._cuts.rules_at(Node(node.point, source.symbol.module, source.symbol), source.offset)
            if source
            else ()
        )
        closed = self._closed.get(source.symbol, ()) if source else ()
        return use.sink.rule in (*self._cuts.rules_at(node, use.offset), *at_source, *closed)

    def through(self, node: Node, link: Link) -> int:
        """The sinks that the node gets to by this link."""
        bits = self._filtered(node, link, self._all_passed.get(link.target, 0))
        setup = bits & self._own_setup.get(node.module, 0)
        if setup and type(node.point) is Statement and node in self._boundary.anchors:
            # A registering decorator may seem to return itself. What it did as the module loaded is set-up.
            bits &= ~(setup & self._called_by(node, setup))
        return bits

    def _called_by(self, start: Node, wanted: int) -> int:
        """The sinks that it gets to by calls alone, as far as they may be among the wanted."""
        queue, seen, found = [start], {start}, 0
        for node in queue:
            for use in self._uses.get(node, ()):
                found |= self.bit(node, use)
            for link in node.links:
                if link.calls and link.target not in seen and self.at.get(link.target, 0) & wanted:
                    seen.add(link.target)
                    queue.append(link.target)
        return found

    def _filtered(self, node: Node, link: Link, bits: int) -> int:
        """Those of the sinks that get across the link, which an import, set-up or a waiver may stop."""
        if not bits or (type(link.target.point) is Load and not self._boundary.crosses_imports):
            return 0
        if link.calls and type(node.point) is Statement:
            bits &= ~self._own_setup.get(node.module, 0)
        for rule in self._cuts.rules_at(node, link.offset) if self._cuts and node.module else ():
            bits &= ~self.of_rule.get(rule, 0)
        for rule in self._closed.get(link.target.symbol, ()) if self._closed else ():
            bits &= ~self.of_rule.get(rule, 0)
        return bits

    def _spread(self, users: dict[Node, list[User]]) -> None:
        spreading, time = _Spreading(), 0
        for node in self._uses:
            for use in self.uncut_uses(node):
                self._arrive(node, self.bit(node, use), spreading)
        while spreading.next or spreading.held:
            if not spreading.next:
                held, spreading.held = spreading.held, defaultdict(int)
                spreading.next.update(
                    {node: bits & ~self._reported[node.symbol] for node, bits in held.items()}
                )
            wave, spreading.next, time = spreading.next, defaultdict(int), time + 1
            while wave:  # an operation is no step of a path, so it passes on what it gets at the same time
                wave = self._pass_on(wave, users, time, spreading)

    def _pass_on(
        self, wave: dict[Node, int], users: dict[Node, list[User]], time: int, spreading: _Spreading
    ) -> dict[Node, int]:
        """Returns what has arrived at operations."""
        at, operations = self.at, defaultdict[Node, int](int)
        for node, bits in wave.items():
            if not bits:
                continue
            self._passed[node].append(_Arrival(time, bits))
            self._all_passed[node] |= bits
            for user in users.get(node, ()):
                source = user.node
                if (fresh := bits & ~at[source]) and (fresh := self._filtered(source, user.link, fresh)):
                    if source.module:
                        self._arrive(source, fresh, spreading)
                    else:
                        at[source] |= fresh
                        operations[source] |= fresh
        return operations

    def _arrive(self, node: Node, bits: int, spreading: _Spreading) -> None:
        """An anchor reports the sinks and passes none on. Other guarded code waits to see what those do."""
        self.at[node] |= bits
        if node in self._boundary.anchors:
            self._reported[node.symbol] |= bits
        elif node.symbol and self._boundary.holds(node.symbol):
            spreading.held[node] |= bits
        else:
            spreading.next[node] |= bits

    def behind(self, link: Link) -> list[Link]:
        """The code that a link leads to, if it can get to a sink."""
        if link.target.module:
            return [link] if link.target in self._passed else []
        if link.target not in self._passed:
            return []
        if link.target not in self._behind:
            start = Link(0, link.target)
            self._behind[link.target] = [each for each in places_behind(start) if each.target in self._passed]
        return [
            Link(link.offset, each.target, link.calls, each.by_name) for each in self._behind[link.target]
        ]

    def distance(self, node: Node, bits: int) -> int | None:
        """How many steps away the nearest of these sinks is."""
        return next((each.time for each in self._passed.get(node, ()) if each.bits & bits), None)

    def path(self, node: Node, bits: int) -> Path:
        """A shortest path to one of these sinks. Of equal ones, the first by place and name."""
        nearest = next(each.bits & bits for each in self._passed[node] if each.bits & bits)
        bit = nearest & -nearest
        nodes: tuple[Node, ...] = (node,)
        stages: list[tuple[_Stage, Hop]] = []
        while (path := self._paths.get(_Stage(nodes, bit)) or self._ending(nodes, bit)) is None:
            hop, onward = self._step(nodes, bit)
            stages.append((_Stage(nodes, bit), hop))
            nodes = onward
        for stage, hop in reversed(stages):
            path = self._paths[stage] = Path((hop, *path.hops), path.use)
        return path

    def _ending(self, nodes: tuple[Node, ...], bit: int) -> Path | None:
        uses = [(use, node) for node in nodes for use in self.uncut_uses(node) if self.bit(node, use) == bit]
        if not uses:
            return None
        use, node = min(uses, key=lambda each: _rank(each[0]))
        return Path((Hop(node, use.offset, use.by_name),), use)

    def _step(self, nodes: tuple[Node, ...], bit: int) -> tuple[Hop, tuple[Node, ...]]:
        """Equally near specialisations of one function are followed together, so their order is moot."""
        ways = [way for node in nodes for way in self._ways(node) if way.bits & bit]
        best = min(way.choice for way in ways)
        onward = dict.fromkeys(way.target for way in ways if way.choice == best)
        return Hop(nodes[0], best.offset, best.by_name), tuple(onward)

    def _find_ways(self, node: Node) -> list[_Way]:
        """Each sink is kept only along the ways that are best for it."""
        modules = self._answers.modules
        options: dict[_Choice, dict[Node, int]] = defaultdict(lambda: defaultdict(int))
        for link in node.links:
            bits = self.through(node, link)
            for each in self.behind(link) if bits else ():
                target = each.target
                name, start = name_of(target, modules), offset_in_file(target, 0, modules)
                for arrival in self._passed[target]:
                    if arrival.bits & bits:
                        choice = _Choice(arrival.time, each.by_name, each.offset, name, start)
                        options[choice][target] |= arrival.bits & bits
        ways, taken = [], 0
        for choice in sorted(options):
            targets = options[choice]
            ways += [_Way(choice, each, bits & ~taken) for each, bits in targets.items() if bits & ~taken]
            taken = reduce(or_, targets.values(), taken)
        return ways


def _rank(use: Use) -> tuple[int, bool, str, str]:
    return use.offset, use.by_name, use.sink.authority, use.sink.detail
