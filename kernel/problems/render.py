"""Writes a graph as a story, in the plainest sentences of the grammar. It never consults the parser."""

import re
from types import MappingProxyType

from kernel.identity import intact
from kernel.problems.english import numeral, plural, singular
from kernel.problems.graph import MathProblemGraph, Operation, OperationKind, Possession, Quantity
from kernel.problems.refusal import NOT_A_GRAPH, Reason, Refusal, refuse

__all__ = ["render", "round_trips"]

_MULTIPLIES = MappingProxyType({"2": "doubles", "3": "triples", "4": "quadruples"})


def render(graph: MathProblemGraph) -> str | Refusal:
    """Return a story that states exactly this graph, or refuse a graph that the grammar cannot state."""
    if not intact(graph, MathProblemGraph):
        return NOT_A_GRAPH
    if obstacle := _obstacle(graph):
        return refuse(Reason.UNRENDERABLE, obstacle)
    told = _story_order(graph)
    if MathProblemGraph.of(told, graph.unknown) != graph:
        return refuse(Reason.UNRENDERABLE, "no story introduces just these entities, in this order")
    # Without this, one noun might be a kind of another.
    apart = [f"{' and '.join(graph.units).capitalize()} are different things."] if graph.units[1:] else []
    return " ".join([*apart, *map(_sentence, told), _question(graph)])


def round_trips(unit: str) -> bool:
    """Is this one lowercase plural, which a reader can recover from its singular?"""
    return bool(re.fullmatch("[a-z]+", unit)) and plural(singular(unit)) == unit


def _obstacle(graph: MathProblemGraph) -> str | None:
    for entity in graph.entities:
        if not re.fullmatch("[A-Z][a-z]+", entity):
            return f"{entity!r} is not a one-word name"
    for unit in graph.units:
        if not round_trips(unit):
            return f"{unit!r} is not a one-word plural that can be recovered from its singular"
    for op in graph.operations:
        value = op.operand.value
        if op.kind is OperationKind.MULTIPLY and numeral(value) not in _MULTIPLIES:
            return f"there is no verb for multiplying by {numeral(value)}"
        if op.kind is OperationKind.DIVIDE and value.denominator > 1:
            return f"nothing can be split into {numeral(value)} groups"
    return None


def _story_order(graph: MathProblemGraph) -> list[Possession | Operation]:
    """Each holding as early as the order of the entities allows, and always before it changes."""
    told: list[Possession | Operation] = []
    waiting = list(graph.initial_state)
    for op in (*graph.operations, None):
        while waiting:
            known = {name for item in told for name in item.parties}
            due = op is None or any(
                h.entity in op.parties and h.quantity.unit == op.operand.unit for h in waiting
            )
            if not due and waiting[0].entity not in graph.entities[: len(known) + 1]:
                break
            told.append(waiting.pop(0))
        told += [op] if op else []
    return told


def _amount(quantity: Quantity) -> str:
    return f"{numeral(quantity.value)} {singular(quantity.unit) if quantity.value == 1 else quantity.unit}"


def _sentence(op: Possession | Operation) -> str:
    if isinstance(op, Possession):
        return f"{op.entity} has {_amount(op.quantity)}."
    match op.kind:
        case OperationKind.ADD:
            return f"{op.actor} finds {_amount(op.operand)}."
        case OperationKind.SUBTRACT:
            return f"{op.actor} loses {_amount(op.operand)}."
        case OperationKind.TRANSFER:
            return f"{op.actor} gives {_amount(op.operand)} to {op.target}."
        case OperationKind.MULTIPLY:
            return f"{op.actor} {_MULTIPLIES[numeral(op.operand.value)]} his {op.operand.unit}."
        case OperationKind.DIVIDE:
            groups = _amount(Quantity("groups", op.operand.value))
            return f"{op.actor} splits his {op.operand.unit} evenly into {groups} and keeps one group."


def _question(graph: MathProblemGraph) -> str:
    unit = graph.unknown.unit
    if graph.unknown.entity is not None:
        return f"How many {unit} does {graph.unknown.entity} have?"
    # "They" would leave it open whether those who were only given something are counted.
    owners = [held.entity for held in graph.initial_state if held.quantity.unit == unit]
    parties = [name for op in graph.operations if op.operand.unit == unit for name in op.parties]
    everyone = list(dict.fromkeys([*owners, *parties]))
    subject = " and ".join(everyone) if everyone != owners and len(everyone) > 1 else "they"
    return f"How many {unit} do {subject} have in total?"
