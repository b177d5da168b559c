"""A turn: answers one typed intent, with at most one operator, and hashes all that went into the answer."""

from dataclasses import dataclass, field, replace
from enum import StrEnum, auto
from typing import Any

from kernel.graph.operators import (
    FIRST_SET_VERSION,
    GRAPH_OPERATOR_SET_VERSION,
    GRAPH_OPERATORS,
    MAX_HOPS,
    GraphOperator,
    GraphReason,
    GraphRefusal,
    refuse,
)
from kernel.graph.propositions import Node, Proposition, PropositionGraph
from kernel.graph.searches import Course, Search, Stop
from kernel.graph.vault import Vault, VaultEntry
from kernel.identity import OwnId, intact, stamp

__all__ = ["Intent", "IntentKind", "OperatorInvocation", "TargetedIntent", "Turn", "run_turn", "trace_hash"]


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
class TargetedIntent(Intent):
    """A closure that asks for the way to one node."""

    target: Node = field(kw_only=True)


@dataclass(frozen=True, slots=True)
class OperatorInvocation:
    operator_name: str
    operator_version: str
    store_digest: str  # Of the graph or vault that was the first argument.
    arguments: tuple[str | int | tuple[str, ...], ...]
    outputs: tuple[Node | VaultEntry, ...]


@dataclass(frozen=True, slots=True)
class Turn:
    operator_set_version: str  # The first that has its operator, so that a later set changes no hash.
    intent: Intent | TargetedIntent
    graph_digest: str
    invocations: tuple[OperatorInvocation, ...]
    path: tuple[Node, ...]
    conclusion: Proposition | None  # Ready to go back into a graph or a vault.
    trace_hash: OwnId = ""
    explanation: Course | None = field(default=None, compare=False)


_WALK_1, _RECALL_1, _WALK_2, _RECALL_2 = GRAPH_OPERATORS


def run_turn(
    intent: Intent,
    graph: PropositionGraph,
    vault: Vault,
    *,
    use_operators: bool = True,
    operator_set_version: str = GRAPH_OPERATOR_SET_VERSION,
) -> Turn | GraphRefusal:
    """Answer `intent`. Without an operator, a turn sees one edge of the graph."""
    target = intent.target if isinstance(intent, TargetedIntent) else None
    typed = intact(intent, Intent) or (intact(intent, TargetedIntent) and intent.kind is IntentKind.CLOSURE)
    versions = (GRAPH_OPERATOR_SET_VERSION, *([FIRST_SET_VERSION] if target is None else []))
    if not (typed and type(graph) is PropositionGraph and type(vault) is Vault):
        return refuse(GraphReason.MALFORMED_INPUT)
    subject, relations, chained = intent.subject, intent.relations, intent.kind is IntentKind.CHAIN
    shaped = intent.max_hops >= 0 and (len(relations) == 1 or (chained and relations))
    if not shaped or operator_set_version not in versions:
        return refuse(GraphReason.MALFORMED_INPUT)
    if intent.max_hops > MAX_HOPS or (chained and len(relations) > intent.max_hops):
        return refuse(GraphReason.HOP_LIMIT_EXCEEDED)

    tails = graph.tails(subject, relations[0])
    if use_operators and (operator := _choose(intent, bool(tails), operator_set_version)):
        store = vault if chained else graph
        walk = (relations[0], intent.max_hops, *([] if target is None else [target]))
        arguments: tuple[Any, ...] = (subject, relations) if chained else (subject, *walk)
        found, version = operator.search(store, *arguments), operator.since
        outputs = found.entries if chained else found.path
        calls = [OperatorInvocation(operator.name, operator.version, store.digest, arguments, outputs)]
    else:
        found, version, calls = _one_edge(intent, tails, target), versions[-1], []
    complete = len(found.path) >= len(relations)
    conclusion = Proposition(subject, "/".join(relations), found.path[-1]) if complete else None
    facts, course = vault.graph if chained and calls else graph, found.course
    placed = found.path or (chained and subject in vault.points)
    unknown = [name for name in (None if placed else subject, target) if name and name not in facts.nodes]
    if unknown := unknown + [relation for relation in relations if relation not in facts.relations]:
        course = replace(course, stop=Stop.UNKNOWN_NAME, unknown_names=tuple(dict.fromkeys(unknown)))
    return stamp(Turn(version, intent, graph.digest, tuple(calls), found.path, conclusion, "", course))


def trace_hash(turn: Turn) -> str:
    """Compute a turn's hash afresh from its other fields."""
    return stamp(turn).trace_hash


def _choose(intent: Intent, starts: bool, version: str) -> GraphOperator | None:
    """The fixed table: by the intent, and by whether the graph has an edge that starts it."""
    match intent, starts:
        case TargetedIntent(), _:
            return _WALK_2
        case Intent(IntentKind.CLOSURE), True:
            return _WALK_1
        case Intent(IntentKind.CHAIN), _:  # The vault may know the subject by another name.
            return _RECALL_1 if version == FIRST_SET_VERSION else _RECALL_2
    return None


def _one_edge(intent: Intent, tails: tuple[Node, ...], target: Node | None) -> Search:
    path = tuple(tail for tail in tails if target in (None, tail))[: min(intent.max_hops, 1)]
    if path and target is not None:
        return Search(path, Course(Stop.TARGET))
    done = not tails or (path and intent.kind is IntentKind.LOOKUP)
    return Search(path, Course(Stop.END if done else Stop.HOP_LIMIT, bool(path) and len(tails) > 1))
