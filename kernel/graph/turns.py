"""A turn: answers one typed intent, with at most one operator, and hashes all that went into the answer."""

from dataclasses import dataclass
from enum import StrEnum, auto
from types import MappingProxyType

from kernel.graph.operators import (
    GRAPH_OPERATOR_SET_VERSION,
    GRAPH_OPERATORS,
    MAX_HOPS,
    GraphReason,
    GraphRefusal,
    refuse,
)
from kernel.graph.propositions import Node, Proposition, PropositionGraph
from kernel.graph.vault import Vault, VaultEntry
from kernel.identity import OwnId, intact, stamp

__all__ = ["Intent", "IntentKind", "OperatorInvocation", "Turn", "run_turn", "trace_hash"]


class IntentKind(StrEnum):
    LOOKUP = auto()  # What is one edge away?
    CLOSURE = auto()  # Where does one relation lead, followed again and again?
    CHAIN = auto()  # Where do these relations lead, one after the other?


@dataclass(frozen=True, slots=True)
class Intent:
    kind: IntentKind
    subject: Node
    relations: tuple[str, ...]  # Exactly one, except in a chain.
    max_hops: int = MAX_HOPS


@dataclass(frozen=True, slots=True)
class OperatorInvocation:
    operator_name: str
    operator_version: str
    store_digest: str  # Of the graph or vault that was the first argument.
    arguments: tuple[str | int | tuple[str, ...], ...]
    outputs: tuple[Node | VaultEntry, ...]


@dataclass(frozen=True, slots=True)
class Turn:
    operator_set_version: str
    intent: Intent
    graph_digest: str
    invocations: tuple[OperatorInvocation, ...]
    path: tuple[Node, ...]
    conclusion: Proposition | None  # Ready to go back into a graph or a vault.
    trace_hash: OwnId = ""


_WALK, _RECALL = GRAPH_OPERATORS

# By the intent, and by whether the graph has an edge that starts it. Anything else is a direct look-up.
_CHOICE = MappingProxyType(
    {
        (IntentKind.CLOSURE, True): _WALK,
        (IntentKind.CHAIN, True): _RECALL,
        (IntentKind.CHAIN, False): _RECALL,  # The vault may know the subject by another name.
    }
)


def run_turn(
    intent: Intent, graph: PropositionGraph, vault: Vault, *, use_operators: bool = True
) -> Turn | GraphRefusal:
    """Answer `intent`. Without an operator, a turn sees one edge of the graph."""
    if not (intact(intent, Intent) and type(graph) is PropositionGraph and type(vault) is Vault):
        return refuse(GraphReason.MALFORMED_INPUT)
    chained = intent.kind is IntentKind.CHAIN
    if intent.max_hops < 0 or not intent.relations or (len(intent.relations) > 1 and not chained):
        return refuse(GraphReason.MALFORMED_INPUT)
    if intent.max_hops > MAX_HOPS or (chained and len(intent.relations) > intent.max_hops):
        return refuse(GraphReason.HOP_LIMIT_EXCEEDED)
    neighbour = graph.least_tail(intent.subject, intent.relations[0])
    operator = _CHOICE.get((intent.kind, neighbour is not None)) if use_operators else None
    if operator is None:
        return _turn(intent, graph, (), (neighbour,) if neighbour is not None and intent.max_hops else ())
    store = vault if operator is _RECALL else graph
    rest = (intent.relations,) if operator is _RECALL else (intent.relations[0], intent.max_hops)
    outputs = operator.function(store, intent.subject, *rest)
    if isinstance(outputs, GraphRefusal):
        return outputs
    invocation = OperatorInvocation(
        operator.name, operator.version, store.digest, (intent.subject, *rest), tuple(outputs)
    )
    path = tuple(item.proposition.tail if isinstance(item, VaultEntry) else item for item in outputs)
    return _turn(intent, graph, (invocation,), path)


def trace_hash(turn: Turn) -> str:
    """Compute a turn's hash afresh from its other fields."""
    return stamp(turn).trace_hash


def _turn(
    intent: Intent,
    graph: PropositionGraph,
    invocations: tuple[OperatorInvocation, ...],
    path: tuple[Node, ...],
) -> Turn:
    complete = len(path) >= len(intent.relations)
    conclusion = Proposition(intent.subject, "/".join(intent.relations), path[-1]) if complete else None
    return stamp(Turn(GRAPH_OPERATOR_SET_VERSION, intent, graph.digest, invocations, path, conclusion))
