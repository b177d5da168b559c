"""How a scope gets to the statements that importing runs, and which waivers it meets on the way."""

from functools import cache, cached_property

from guards.infer.points import Statement
from guards.infer.values import SymbolId
from guards.reach.graph import Link, Node, User, name_of, offset_in_file
from guards.reach.leads import Hop
from guards.rules.scope_graph import ScopeGraph
from guards.rules.waivers import Waivers


class Routes:
    def __init__(self, graph: ScopeGraph, waivers: Waivers) -> None:
        self._graph = graph
        self._modules = graph.answers.modules
        self._waivers = waivers
        self._distances = cache(self._search)
        self.waived = {
            rule
            for name in graph.reached()
            for each in self._modules[name].facts.waivers
            for rule in each.rules
        }
        """The rules for which the graph is cut."""

    @cached_property
    def guarded_statements(self) -> set[SymbolId | None]:
        return {each.symbol for each in self._graph.anchors if type(each.point) is Statement}

    def users(self, node: Node) -> list[User]:
        calls, imports = self._graph.calls.graph, self._graph.imports.graph
        return [*calls.users.get(node, ()), *imports.users.get(node, ())]

    def distances(self, rule: str) -> dict[Node, int]:
        """How far each node is from the roots, by links that no waiver of the rule covers."""
        return self._distances(rule if rule in self.waived else None)

    def _is_open(self, node: Node, link: Link, rule: str | None) -> bool:
        return rule is None or not node.module or rule not in self._waivers.rules_at(node, link.offset)

    def _search(self, rule: str | None) -> dict[Node, int]:
        """A nested function reports its own findings, so no waiver on the way to it cuts it off."""
        found: dict[Node, int] = {}
        for starts in ((*self._graph.loads, *self._graph.roots), self._graph.anchors):
            queue = [each for each in starts if each not in found]
            found |= dict.fromkeys(queue, 0)
            for node in queue:
                for link in node.links:
                    if link.target not in found and self._is_open(node, link, rule):
                        found[link.target] = found[node] + 1
                        queue.append(link.target)
        return found

    def to(self, target: Node, rule: str) -> list[Hop]:
        """A shortest route to the target: of equal ones, the first by place. Empty if all are cut."""
        distances = self.distances(rule)
        if target not in distances:
            return []
        hops, nodes, by_name = [Hop(target, 0)], {target}, False
        for distance in reversed(range(distances[target])):
            options = [
                (user.node, user.link)
                for each in nodes
                for user in self.users(each)
                if distances.get(user.node) == distance and self._is_open(user.node, user.link, rule)
            ]
            placed = [(node, link) for node, link in options if node.module]
            if not placed:
                nodes, by_name = (
                    {node for node, _ in options},
                    by_name or all(link.by_name for _, link in options),
                )
                continue
            first = min(self._place(node, link) for node, link in placed)
            chosen = [(node, link) for node, link in placed if self._place(node, link) == first]
            hops.append(Hop(chosen[0][0], chosen[0][1].offset, by_name))
            nodes, by_name = {node for node, _ in chosen}, False
        return hops[::-1]

    def _place(self, node: Node, link: Link) -> tuple[str, int, str]:
        return node.module, offset_in_file(node, link.offset, self._modules), name_of(node, self._modules)
