"""What a waived statement hands over: the functions and classes that it alone brings into a scope's reach.

    clock = Clock()  # authority: allow[time] only for the metric
    started = clock.now()

No other reached code names `Clock`, so the waiver covers its methods wherever they are called.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence, Set
from typing import NamedTuple

from guards.infer import values as v
from guards.infer.points import Specialisation
from guards.infer.values import SymbolId
from guards.reach.graph import Node
from guards.rules.scope_graph import ScopeGraph
from guards.rules.waivers import Waivers


class _Naming(NamedTuple):
    node: Node
    offset: int
    definition: str
    waived: Sequence[str]


class Handover(NamedTuple):
    """A waiver of the rule, at that offset in that node, covers all that the other nodes reach."""

    node: Node
    offset: int
    rule: str
    covered: list[Node]


class Handovers:
    def __init__(self, graph: ScopeGraph, waivers: Waivers, rules: Set[str]) -> None:
        """`rules` are those that some waiver names."""
        self._nodes: dict[str, list[Node]] = defaultdict(list)
        self._namings: dict[str, list[_Naming]] = defaultdict(list)
        for node in graph.calls.nodes if rules else ():
            self._nodes[_definition(node.symbol)].append(node)
        for name, nodes in self._nodes.items():
            self._namings[name] = [
                _Naming(node, read.offset, read.name, waivers.rules_at(node, read.offset) if name else ())
                for node in nodes
                for read in node.reads
                if read.name in self._nodes
            ]
        self._open = (
            {*(_definition(each.symbol) for each in graph.anchors), *_described(graph)} if rules else set()
        )
        """What is reached whoever names it."""
        self.all = [each for rule in sorted(rules) for each in self._of_rule(rule)]
        self.closed: dict[SymbolId | None, set[str]] = defaultdict(set)
        """For each symbol that is handed over, the rules for which it is."""
        for each in self.all:
            for node in each.covered:
                self.closed[node.symbol].add(each.rule)

    def _of_rule(self, rule: str) -> Iterator[Handover]:
        """What no code names may be reached in any way, and so is not handed over."""
        waived = [each for namings in self._namings.values() for each in namings if rule in each.waived]
        behind = self._named_by((each.definition for each in waived), unless="") - self._open
        alone = behind - self._named_by(self._nodes.keys() - behind, unless=rule) if behind else behind
        for each in (each for each in waived if each.definition in alone):
            covered = self._named_by([each.definition], unless=rule) & alone
            nodes = [node for name in covered for node in self._nodes[name]]
            yield Handover(each.node, each.offset, rule, nodes)

    def _named_by(self, starts: Iterable[str], *, unless: str) -> set[str]:
        """These, and all that they name in turn, short of the waivers of that rule."""
        queue = list(starts)
        found = set(queue)
        for name in queue:
            fresh = {each.definition for each in self._namings[name] if unless not in each.waived} - found
            found |= fresh
            queue += fresh
        return found


def _described(graph: ScopeGraph) -> Iterator[str]:
    """The unguarded classes of which code is given any instance, as by an annotation, and their bases."""
    calls = (each.point for each in graph.calls.nodes if type(each.point) is Specialisation)
    given = {v.innermost(each.value) for call in calls for each in call.bindings}
    classes = {each.id for each in given if type(each) is v.Instance and each.origin is v.Origin.ANY}
    for made in classes | graph.calls.open_classes() if graph.answers.outside.view.follow_types else classes:
        if not graph.guarded.holds(made.symbol):
            yield from (_definition(each.symbol) for each in graph.answers.shape(made).lineage)


def _definition(symbol: SymbolId | None) -> str:
    """A method belongs to its class, and an operation to nothing."""
    return f"{symbol.module}.{symbol.key.name.partition('.')[0]}" if symbol else ""
