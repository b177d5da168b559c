"""The vault: propositions whose entities are points, so that two names can be one entity."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from types import MappingProxyType

from kernel.graph.conformal import Point, point_of_name
from kernel.graph.propositions import Node, Proposition, sorted_rows
from kernel.identity import digest, intact

__all__ = ["Vault", "VaultEntry"]


@dataclass(frozen=True, slots=True)
class VaultEntry:
    proposition: Proposition
    head_point: Point
    tail_point: Point


@dataclass(frozen=True, slots=True, init=False)
class Vault:
    """A set of propositions, and the points of the names that do not take theirs from their spelling.

    The inner product of two points is zero exactly when they are equal, so an index by point finds what
    a scan by inner product would.
    """

    digest: str
    points: Mapping[Node, Point] = field(repr=False, compare=False)
    _rows: tuple[tuple[str, str, str], ...] = field(repr=False, compare=False)
    _least: Mapping[tuple[Point, str], tuple[str, str, str]] = field(repr=False, compare=False)

    def __init__(
        self, propositions: Iterable[Proposition] = (), points: Mapping[Node, Point] | None = None
    ) -> None:
        given = tuple(points.items()) if points else ()
        if not intact(given, tuple[tuple[Node, Point], ...]):
            raise TypeError("points must map each name to a tuple of three integers")
        object.__setattr__(self, "points", MappingProxyType(dict(sorted(given))))
        rows = sorted_rows(propositions)
        least: dict[tuple[Point, str], tuple[str, str, str]] = {}
        for row in rows:
            head, relation, tail = row
            key = (self.point_of(head), relation)
            if tail < least.setdefault(key, row)[2]:
                least[key] = row
        object.__setattr__(self, "digest", digest({"points": self.points, "propositions": rows}))
        object.__setattr__(self, "_rows", rows)
        object.__setattr__(self, "_least", MappingProxyType(least))

    @property
    def propositions(self) -> tuple[Proposition, ...]:
        return tuple(Proposition(*row) for row in self._rows)

    def point_of(self, entity: Node) -> Point:
        return self.points.get(entity) or point_of_name(entity)

    def least_entry(self, point: Point, relation: str) -> VaultEntry | None:
        """Of the entries for `relation` whose head is at `point`, the one with the least tail, then head."""
        row = self._least.get((point, relation))
        return VaultEntry(Proposition(*row), point, self.point_of(row[2])) if row else None

    def extended(self, propositions: Iterable[Proposition]) -> "Vault":
        return Vault((*self.propositions, *propositions), self.points)
