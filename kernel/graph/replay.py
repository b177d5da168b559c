"""A turn as JSON, and its replay: the stored question is put again, to the operators of its own version."""

from collections.abc import Mapping
from contextlib import suppress
from itertools import pairwise
from typing import Any

from kernel.documents import differences, load
from kernel.graph.operators import FIRST_SET_VERSION, GRAPH_OPERATOR_SET_VERSION, GraphRefusal
from kernel.graph.propositions import Proposition
from kernel.graph.turns import Intent, IntentKind, TargetedIntent, Turn, run_turn
from kernel.graph.vault import Vault, VaultEntry
from kernel.identity import plain

__all__ = ["replay_turn", "turn_document"]


def turn_document(turn: Turn) -> dict[str, Any]:
    """The turn's hashed fields and, beside them, how it went."""
    return {**plain(turn), **(plain(turn.explanation) or {})}


def replay_turn(document: Mapping[str, Any], vault: Vault) -> tuple[Turn, list[tuple[str, str]]]:
    """Return the turn that the vault's facts give, and the path and the fault of each value that differs.

    Raises ValueError, with the cause, for a document that holds no question that this build can put.
    """
    version = document.get("operator_set_version")
    if version not in (FIRST_SET_VERSION, GRAPH_OPERATOR_SET_VERSION):
        raise ValueError(f"this build does not know the operator_set_version {version!r:.60}")
    either: Any = Intent | TargetedIntent
    intent, used = load(either, document.get("intent"), "intent"), document.get("invocations") != []
    turn = run_turn(intent, vault.graph, vault, use_operators=used, operator_set_version=str(version))
    if isinstance(turn, GraphRefusal):
        raise ValueError(f"its intent is refused: {turn.reason_code}")
    # A turn that was stored without saying how it went has nothing there to compare.
    derived = turn_document(turn) if document.keys() & plain(turn.explanation) else plain(turn)
    faults = list(differences(dict(document), derived))
    with suppress(LookupError, TypeError, ValueError):  # Damaged outputs are among the faults already.
        for fact in _facts_used(intent, document["invocations"], document["path"]) if faults else ():
            if fact.tail not in vault.graph.tails(fact.head, fact.relation):
                faults.append(("the turn", f"uses a missing fact: {fact.head} {fact.relation} {fact.tail}"))
    return turn, faults


def _facts_used(intent: Intent, invocations: Any, path: Any) -> list[Proposition]:
    if intent.kind is IntentKind.CHAIN:
        return [entry.proposition for entry in load(tuple[VaultEntry, ...], invocations[0]["outputs"])]
    nodes = (intent.subject, *load(tuple[str, ...], path))
    return [Proposition(head, intent.relations[0], tail) for head, tail in pairwise(nodes)]
