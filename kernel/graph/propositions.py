"""Propositions, and the graph that indexes them once."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from types import MappingProxyType
from typing import TypeAlias

from kernel.identity import digest, intact

__all__ = ["Node", "Proposition", "PropositionGraph", "sorted_rows"]

Node: TypeAlias = str
"""A node is its name, compared exactly."""


@dataclass(frozen=True, slots=True)
class Proposition:
    head: Node
    relation: str
    tail: Node


@dataclass(frozen=True, slots=True, init=False)
class PropositionGraph:
    """A set of propositions. Neither their order nor their repeats leave a mark on it.

    The digest and the index are derived here and cannot be passed in, so a walk need not check them.
    """

    digest: str
    _rows: tuple[tuple[str, str, str], ...] = field(repr=False, compare=False)
    _least_tails: Mapping[str, Mapping[Node, Node]] = field(repr=False, compare=False)

    def __init__(self, propositions: Iterable[Proposition] = ()) -> None:
        rows = sorted_rows(propositions)
        # In a large graph each object that a hop touches is a cache miss. So the keys are plain strings,
        # and a tail is the very string that is the next hop's key.
        heads = {head: head for head, _, _ in rows}
        by_relation: defaultdict[str, dict[Node, Node]] = defaultdict(dict)
        for head, relation, tail in rows:
            by_relation[relation].setdefault(heads[head], heads.get(tail, tail))
        least_tails = {relation: MappingProxyType(tails) for relation, tails in by_relation.items()}
        object.__setattr__(self, "digest", digest(rows))
        object.__setattr__(self, "_rows", rows)
        object.__setattr__(self, "_least_tails", MappingProxyType(least_tails))

    @property
    def propositions(self) -> tuple[Proposition, ...]:
        return tuple(Proposition(*row) for row in self._rows)

    def least_tail(self, head: Node, relation: str) -> Node | None:
        """Of the nodes that `relation` leads to from `head`, the first in code point order."""
        tails = self._least_tails.get(relation)
        return tails.get(head) if tails else None

    def extended(self, propositions: Iterable[Proposition]) -> "PropositionGraph":
        return PropositionGraph((*self.propositions, *propositions))


def sorted_rows(propositions: Iterable[Proposition]) -> tuple[tuple[str, str, str], ...]:
    """Return each distinct (head, relation, tail) in order. Raises TypeError for what is no proposition."""
    rows = []
    for position, proposition in enumerate(propositions):
        if not intact(proposition, Proposition):
            raise TypeError(f"item {position} is not a Proposition of three strings")
        rows.append((proposition.head, proposition.relation, proposition.tail))
    rows.sort()
    return tuple(dict.fromkeys(rows))
