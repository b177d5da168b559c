"""Propositions, and the graph that indexes them once."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from itertools import groupby
from operator import itemgetter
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
    rows: tuple[tuple[str, str, str], ...] = field(repr=False, compare=False)
    nodes: frozenset[Node] = field(repr=False, compare=False)
    relations: frozenset[str] = field(repr=False, compare=False)
    _tails: Mapping[tuple[Node, str], tuple[Node, ...]] = field(repr=False, compare=False)

    def __init__(self, propositions: Iterable[Proposition] = ()) -> None:
        rows = sorted_rows(propositions)
        tails = {key: tuple(row[2] for row in run) for key, run in groupby(rows, itemgetter(0, 1))}
        object.__setattr__(self, "digest", digest(rows))
        object.__setattr__(self, "rows", rows)
        object.__setattr__(self, "nodes", frozenset(node for row in rows for node in row[::2]))
        object.__setattr__(self, "relations", frozenset(relation for _, relation in tails))
        object.__setattr__(self, "_tails", MappingProxyType(tails))

    @property
    def propositions(self) -> tuple[Proposition, ...]:
        return tuple(Proposition(*row) for row in self.rows)

    def tails(self, head: Node, relation: str) -> tuple[Node, ...]:
        """The nodes that `relation` leads to from `head`, in code point order."""
        return self._tails.get((head, relation), ())

    def least_tail(self, head: Node, relation: str) -> Node | None:
        return next(iter(self.tails(head, relation)), None)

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
