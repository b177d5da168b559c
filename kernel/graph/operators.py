"""The two graph operators, and their registry: a fixed, versioned part of the build."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from enum import StrEnum, auto

from kernel.graph.conformal import inner_product
from kernel.graph.propositions import Node, PropositionGraph
from kernel.graph.vault import Vault, VaultEntry
from kernel.identity import OwnId, intact, stamp

__all__ = [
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
GRAPH_OPERATOR_SET_VERSION = "graph_operators.v1"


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
    graph: PropositionGraph, head: Node, relation: str, max_hops: int
) -> list[Node] | GraphRefusal:
    """Return the nodes after `head` along `relation`. Takes the least tail, and stops before a repeat."""
    typed = type(graph) is PropositionGraph and intact((head, relation), tuple[Node, str])
    if not typed or type(max_hops) is not int or max_hops < 0:
        return refuse(GraphReason.MALFORMED_INPUT)
    if max_hops > MAX_HOPS:
        return refuse(GraphReason.HOP_LIMIT_EXCEEDED)
    visited = [head]
    for _ in range(max_hops):
        tail = graph.least_tail(visited[-1], relation)
        if tail is None or tail in visited:
            break
        visited.append(tail)
    return visited[1:]


def path_recall(vault: Vault, entity: Node, relation_chain: Sequence[str]) -> list[VaultEntry] | GraphRefusal:
    """Return the entries along `relation_chain`, as far as it leads. Branches and repeats as in a walk."""
    chain = tuple(relation_chain) if type(relation_chain) is list else relation_chain
    if type(vault) is not Vault or not intact((entity, chain), tuple[Node, tuple[str, ...]]):
        return refuse(GraphReason.MALFORMED_INPUT)
    if len(chain) > MAX_HOPS:
        return refuse(GraphReason.HOP_LIMIT_EXCEEDED)
    visited = [vault.point_of(entity)]
    entries = []
    for relation in chain:
        entry = vault.least_entry(visited[-1], relation)
        if entry is None or any(inner_product(entry.tail_point, point) == 0 for point in visited):
            break
        visited.append(entry.tail_point)
        entries.append(entry)
    return entries


@dataclass(frozen=True, slots=True)
class GraphOperator:
    name: str
    version: str
    function: Callable[..., Sequence[Node | VaultEntry] | GraphRefusal]


GRAPH_OPERATORS = (
    GraphOperator("transitive_walk", "transitive_walk.v1", transitive_walk),
    GraphOperator("path_recall", "path_recall.v1", path_recall),
)
