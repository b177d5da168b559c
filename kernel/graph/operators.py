"""The two graph operators, and their registry: a fixed, versioned part of the build."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from enum import StrEnum, auto

from kernel.graph.propositions import Node, PropositionGraph
from kernel.graph.searches import Search, every_chain, least_chain, least_walk, shortest_walk
from kernel.graph.vault import Vault, VaultEntry
from kernel.identity import OwnId, intact, stamp

__all__ = [
    "FIRST_SET_VERSION",
    "GRAPH_OPERATORS",
    "GRAPH_OPERATOR_SET_VERSION",
    "MAX_HOPS",
    "GraphOperator",
    "GraphReason",
    "GraphRefusal",
    "path_recall",
    "refuse",
    "transitive_walk",
]

MAX_HOPS = 5
FIRST_SET_VERSION = "graph_operators.v1"
GRAPH_OPERATOR_SET_VERSION = "graph_operators.v2"


class GraphReason(StrEnum):
    MALFORMED_INPUT = auto()
    HOP_LIMIT_EXCEEDED = auto()


@dataclass(frozen=True, slots=True)
class GraphRefusal:
    reason_code: GraphReason
    refusal_id: OwnId = ""


def refuse(reason: GraphReason) -> GraphRefusal:
    return stamp(GraphRefusal(reason))


def transitive_walk(
    graph: PropositionGraph, head: Node, relation: str, max_hops: int, to: Node | None = None
) -> list[Node] | GraphRefusal:
    """Return the nodes after `head` along `relation`. Takes the least tail, and stops before a repeat.

    With a target, `to`, it searches every branch, and returns the least of the shortest paths there, or [].
    """
    named = intact(head, Node) and intact(relation, str) and (to is None or intact(to, Node))
    if not named or type(graph) is not PropositionGraph or type(max_hops) is not int or max_hops < 0:
        return refuse(GraphReason.MALFORMED_INPUT)
    if max_hops > MAX_HOPS:
        return refuse(GraphReason.HOP_LIMIT_EXCEEDED)
    start = graph, head, relation, max_hops
    return list((least_walk(*start) if to is None else shortest_walk(*start, to)).path)


def path_recall(vault: Vault, entity: Node, relation_chain: Sequence[str]) -> list[VaultEntry] | GraphRefusal:
    """Return each entry of every complete chain once: by step, then by tail, then by head.

    If no chain is complete, return the entries of those that lead furthest.
    """
    return _recall(every_chain, vault, entity, relation_chain)


def _path_recall_1(vault: Vault, entity: Node, chain: Sequence[str]) -> list[VaultEntry] | GraphRefusal:
    return _recall(least_chain, vault, entity, chain)


def _recall(
    search: Callable[..., Search], vault: Vault, entity: Node, relation_chain: Sequence[str]
) -> list[VaultEntry] | GraphRefusal:
    chain = tuple(relation_chain) if type(relation_chain) is list else relation_chain
    if type(vault) is not Vault or not intact((entity, chain), tuple[Node, tuple[str, ...]]):
        return refuse(GraphReason.MALFORMED_INPUT)
    if len(chain) > MAX_HOPS:
        return refuse(GraphReason.HOP_LIMIT_EXCEEDED)
    return list(search(vault, entity, chain).entries)


@dataclass(frozen=True, slots=True)
class GraphOperator:
    name: str
    version: str
    function: Callable[..., Sequence[Node | VaultEntry] | GraphRefusal]
    search: Callable[..., Search]  # What `function` runs once it has checked its arguments.
    since: str = FIRST_SET_VERSION


GRAPH_OPERATORS = (
    GraphOperator("transitive_walk", "transitive_walk.v1", transitive_walk, least_walk),
    GraphOperator("path_recall", "path_recall.v1", _path_recall_1, least_chain),
    GraphOperator(
        "transitive_walk", "transitive_walk.v2", transitive_walk, shortest_walk, "graph_operators.v2"
    ),
    GraphOperator("path_recall", "path_recall.v2", path_recall, every_chain, "graph_operators.v2"),
)
