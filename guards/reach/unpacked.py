"""A kept graph as nodes again. A server makes them once, and each of its checks revises the same ones."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import chain, islice

from guards.infer import values as v
from guards.infer.effects import Point
from guards.infer.operations import Open
from guards.reach.graph import Link, Node, node_for
from guards.reach.remembered import KeptGraph, KeptNode

SOME_OPERATION = Open(v.NO_VALUE)
"""Stands for any, since a kept graph does not say which."""


class Unpacked:
    def __init__(self, kept: KeptGraph) -> None:
        self.kept = kept
        self.nodes = [
            [node_for(each.point or SOME_OPERATION) for each in exploration.nodes]
            for exploration in kept.explorations
        ]
        """Those of each exploration, with its starts first."""
        self.starts = [
            {node.point: node for node in islice(nodes, exploration.starts)}
            for nodes, exploration in zip(self.nodes, kept.explorations, strict=True)
        ]
        numbered = [*chain.from_iterable(self.nodes)]
        were = [*chain.from_iterable(each.nodes for each in kept.explorations)]
        self.as_kept = dict(zip(numbered, were, strict=True))
        name_at = kept.names.__getitem__
        self._names = [(*map(name_at, each.names_read),) if each.names_read else () for each in were]
        self._links = [_links(each, numbered) if each.links else () for each in were]
        self.first_starts: dict[str, list[Point]] = defaultdict(list)
        """Where the first exploration started, in each module."""
        for point, node in self.starts[0].items():
            if node.symbol:
                self.first_starts[node.module].append(point)

    def reset(self) -> None:
        """Gives every node what it had when it was kept, whatever has been done to it since."""
        for (node, was), links, names in zip(self.as_kept.items(), self._links, self._names, strict=True):
            node.links = [*links]
            node.names_read = names
            node.read_offsets = was.read_offsets
            node.uses = was.uses
            node.made = was.made
            node.answers = was.answers


def _links(node: KeptNode, numbered: Sequence[Node]) -> list[Link]:
    return [
        Link(each.offset, numbered[each.target], each.calls, each.by_name, each.effect) for each in node.links
    ]
