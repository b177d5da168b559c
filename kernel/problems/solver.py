"""The exact solver: applies a graph's operations in order, and keeps every step."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction

from kernel.problems.english import divisible, numeral
from kernel.problems.graph import MathProblemGraph, Operation, OperationKind, Possession, Quantity
from kernel.problems.refusal import NOT_A_GRAPH, Reason, Refusal, Span, refuse

__all__ = ["Solution", "Step", "solve"]


@dataclass(frozen=True, slots=True)
class Step:
    """An operation, and the holdings that it leaves: the actor's, then the target's."""

    operation: Operation
    after: tuple[Possession, ...]


@dataclass(frozen=True, slots=True)
class Solution:
    """The answer to a graph, with one step for each of its operations."""

    graph: MathProblemGraph
    steps: tuple[Step, ...]
    answer: Quantity


def solve(graph: MathProblemGraph, spans: Sequence[Span] = ()) -> Solution | Refusal:
    """Solve a graph, or refuse one that cannot have happened.

    `spans`, if given, locates each initial holding and then each operation, for a refusal to point at.
    """
    if not isinstance(graph, MathProblemGraph):
        return NOT_A_GRAPH
    held: dict[tuple[str, str], Fraction] = {}
    steps = []
    items: list[Possession | Operation] = [*graph.initial_state, *graph.operations]
    for index, item in enumerate(items):
        span = spans[index] if spans else None
        stated = item.quantity if isinstance(item, Possession) else item.operand
        unit, after = stated.unit, []
        for entity, value in _effects(item, held):
            outcome = f"{entity} would have {numeral(value)} {unit}"
            if value < 0:
                return refuse(Reason.NEGATIVE_HOLDING, outcome, span)
            if value.denominator > 1 and not divisible(unit):
                return refuse(Reason.FRACTIONAL_COUNT, outcome, span)
            held[entity, unit] = value
            after.append(Possession(entity, Quantity(unit, value)))
        if isinstance(item, Operation):
            steps.append(Step(item, tuple(after)))

    asked = graph.unknown
    values = [
        value
        for (entity, unit), value in held.items()
        if unit == asked.unit and asked.entity in (entity, None)
    ]
    if not values:
        return refuse(Reason.UNKNOWN_UNIT, f"nothing says that {asked.entity or 'anyone'} has {asked.unit}")
    return Solution(graph, tuple(steps), Quantity(asked.unit, sum(values, Fraction())))


def _effects(
    item: Possession | Operation, held: dict[tuple[str, str], Fraction]
) -> Iterator[tuple[str, Fraction]]:
    if isinstance(item, Possession):
        yield item.entity, item.quantity.value
        return
    unit, operand = item.operand.unit, item.operand.value
    before = held.get((item.actor, unit), Fraction())
    match item.kind:
        case OperationKind.ADD:
            yield item.actor, before + operand
        case OperationKind.SUBTRACT | OperationKind.TRANSFER:
            yield item.actor, before - operand
        case OperationKind.MULTIPLY:
            yield item.actor, before * operand
        case OperationKind.DIVIDE:
            yield item.actor, before / operand
    if item.target is not None:
        yield item.target, held.get((item.target, unit), Fraction()) + operand
