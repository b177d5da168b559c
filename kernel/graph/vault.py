"""The vault: propositions whose entities are points, so that two names can be one entity."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from types import MappingProxyType

from kernel.graph.conformal import Point, inner_product, point_of_name
from kernel.graph.propositions import Node, Proposition, PropositionGraph
from kernel.identity import digest, intact

__all__ = ["Vault", "VaultEntry", "entry_order"]


@dataclass(frozen=True, slots=True)
class VaultEntry:
    proposition: Proposition
    head_point: Point
    tail_point: Point


def entry_order(entry: VaultEntry) -> tuple[Node, Node]:
    return entry.proposition.tail, entry.proposition.head


@dataclass(frozen=True, slots=True, init=False)
class Vault:
    """A graph, and the points of the names that do not take theirs from their spelling."""

    digest: str
    points: Mapping[Node, Point] = field(repr=False, compare=False)
    graph: PropositionGraph = field(repr=False, compare=False)
    _names: Mapping[Point, tuple[Node, ...]] = field(repr=False, compare=False)

    def __init__(
        self, propositions: Iterable[Proposition] = (), points: Mapping[Node, Point] | None = None
    ) -> None:
        given = tuple(points.items()) if points else ()
        if not intact(given, tuple[tuple[Node, Point], ...]):
            raise TypeError("points must map each name to a tuple of three integers")
        object.__setattr__(self, "points", MappingProxyType(dict(sorted(given))))
        graph = PropositionGraph(propositions)
        names: dict[Point, tuple[Node, ...]] = {}
        for head in dict.fromkeys(head for head, _, _ in graph.rows):
            point = self.point_of(head)
            names[point] = (*names.get(point, ()), head)
        object.__setattr__(self, "digest", digest({"points": self.points, "propositions": graph.rows}))
        object.__setattr__(self, "graph", graph)
        object.__setattr__(self, "_names", MappingProxyType(names))

    @property
    def propositions(self) -> tuple[Proposition, ...]:
        return self.graph.propositions

    def point_of(self, entity: Node) -> Point:
        return self.points.get(entity) or point_of_name(entity)

    def entries(self, point: Point, relation: str) -> list[VaultEntry]:
        """The entries for `relation` whose head is at `point`. The index offers, and the product decides."""
        return [
            VaultEntry(Proposition(head, relation, tail), point, self.point_of(tail))
            for head in self._names.get(point, ())
            if (tails := self.graph.tails(head, relation)) and inner_product(self.point_of(head), point) == 0
            for tail in tails
        ]

    def least_entry(self, point: Point, relation: str) -> VaultEntry | None:
        return min(self.entries(point, relation), key=entry_order, default=None)

    def extended(self, propositions: Iterable[Proposition]) -> "Vault":
        return Vault((*self.propositions, *propositions), self.points)
