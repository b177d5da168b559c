"""What a waived statement hands over: the functions and classes that it alone brings into a scope's reach.

    clock = Clock()  # authority: allow[time] only for the metric
    started = clock.now()

No other reached code names `Clock`, so the waiver covers its methods wherever they are called. A *definition*
is what a module's top level binds, and has the methods of a class in it.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence, Set
from typing import NamedTuple

from guards.infer import values as v
from guards.infer.points import Specialisation
from guards.infer.values import SymbolId
from guards.reach.graph import Node
from guards.rules.scope_graph import ScopeGraph
from guards.rules.waivers import Waivers


class Naming(NamedTuple):
    node: Node
    offset: int
    definition: str
    waived: Sequence[str]


class Handovers:
    def __init__(self, graph: ScopeGraph, waivers: Waivers, rules: Set[str]) -> None:
        """`rules` are those that some waiver names."""
        self._nodes: dict[str, list[Node]] = defaultdict(list)
        for node in graph.calls.nodes if rules else ():
            self._nodes[_definition(node.symbol)].append(node)
        self._namings = {
            name: [
                Naming(node, read.offset, read.name, waivers.rules_at(node, read.offset) if name else ())
                for node in nodes
                for read in node.reads(self._nodes)
            ]
            for name, nodes in self._nodes.items()
        }
        reached = set(_reached_anyway(graph)) if rules else set()
        self._handed = {rule: self._find_handed(rule, reached) for rule in rules}
        self.closed: dict[SymbolId | None, set[str]] = defaultdict(set)
        """For each symbol that is handed over, the rules for which it is."""
        for rule, names in self._handed.items():
            for node in self._nodes_of(names):
                self.closed[node.symbol].add(rule)

    def namings(self, rule: str) -> Iterator[Naming]:
        """The waived ones that hand something over."""
        return (each for each in self._waived(rule) if each.definition in self._handed[rule])

    def covered_by(self, naming: Naming, rule: str) -> Iterator[Node]:
        return self._nodes_of(self._named_by([naming.definition], unless=rule) & self._handed[rule])

    def covering(self, rule: str, is_wanted: Callable[[Node], bool]) -> Iterator[Naming]:
        """Those of the namings that cover such a node."""
        handed, namers = self._handed[rule], defaultdict(list)
        for name in handed:
            for each in (each for each in self._namings[name] if rule not in each.waived):
                namers[each.definition].append(name)
        queue = [name for name in handed if any(map(is_wanted, self._nodes[name]))]
        for name in queue:
            queue += namers.pop(name, ())
        leading = set(queue)
        return (each for each in self._waived(rule) if each.definition in leading)

    def _find_handed(self, rule: str, reached: Set[str]) -> set[str]:
        """What no code names may be reached in any way, and so is not handed over."""
        behind = self._named_by((each.definition for each in self._waived(rule)), unless="") - reached
        return behind and behind - self._named_by(self._nodes.keys() - behind, unless=rule)

    def _waived(self, rule: str) -> Iterator[Naming]:
        return (each for namings in self._namings.values() for each in namings if rule in each.waived)

    def _nodes_of(self, definitions: Iterable[str]) -> Iterator[Node]:
        return (node for name in definitions for node in self._nodes[name])

    def _named_by(self, starts: Iterable[str], *, unless: str) -> set[str]:
        """These, and all that they name in turn, short of the waivers of that rule."""
        found = set(starts)
        queue = list(found)
        for name in queue:
            fresh = {each.definition for each in self._namings[name] if unless not in each.waived} - found
            found |= fresh
            queue += fresh
        return found


def _reached_anyway(graph: ScopeGraph) -> Iterator[str]:
    """Guarded code, and the other classes of which code is given any instance, as by an annotation."""
    yield from (_definition(each.symbol) for each in graph.anchors)
    calls = (each.point for each in graph.calls.nodes if type(each.point) is Specialisation)
    given = {v.innermost(each.value) for call in calls for each in call.bindings}
    classes = {each.id for each in given if type(each) is v.Instance and each.origin is v.Origin.ANY}
    for made in classes | graph.calls.open_classes() if graph.answers.outside.view.follow_types else classes:
        if not graph.guarded.holds(made.symbol):
            yield from (_definition(each.symbol) for each in graph.answers.shape(made).lineage)


def _definition(symbol: SymbolId | None) -> str:
    """An operation belongs to none."""
    return f"{symbol.module}.{symbol.key.name.partition('.')[0]}" if symbol else ""
