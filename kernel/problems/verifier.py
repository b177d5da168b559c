"""A second opinion that shares no arithmetic with the solver.

The solver carries all holdings forward together. The verifier derives the history of each one on its own.
"""

from fractions import Fraction

from kernel.identity import intact
from kernel.problems.english import divisible
from kernel.problems.graph import MathProblemGraph, OperationKind, Quantity
from kernel.problems.refusal import NOT_A_GRAPH, Refusal
from kernel.problems.solver import Solution

__all__ = ["evaluate", "verify"]


def evaluate(graph: MathProblemGraph) -> Quantity | Refusal | None:
    """The answer to a graph, or None if it has none: an impossible holding, or nothing to ask about."""
    if not intact(graph, MathProblemGraph):
        return NOT_A_GRAPH
    total = []
    for (entity, unit), history in _histories(graph).items():
        if any(value < 0 or not (value.denominator == 1 or divisible(unit)) for value in history):
            return None
        if unit == graph.unknown.unit and graph.unknown.entity in (None, entity):
            total.append(history[-1])
    return Quantity(graph.unknown.unit, sum(total, Fraction())) if total else None


def verify(graph: MathProblemGraph, solution: Solution) -> bool:
    """Replay a solution. Is it of this graph, with every step present and right, and the right answer?"""
    if not intact((graph, solution), tuple[MathProblemGraph, Solution]):
        return False
    if solution.graph != graph or tuple(step.operation for step in solution.steps) != graph.operations:
        return False
    histories = _histories(graph)
    for moment, step in enumerate(solution.steps, 1):
        unit = step.operation.operand.unit
        claimed = [(held.entity, held.quantity.unit, held.quantity.value) for held in step.after]
        if claimed != [(name, unit, histories[name, unit][moment]) for name in step.operation.parties]:
            return False
    return solution.answer == evaluate(graph)


def _histories(graph: MathProblemGraph) -> dict[tuple[str, str], list[Fraction]]:
    """For each holding that the graph mentions, its value at the start and after every operation."""
    starts = {(name, op.operand.unit): Fraction() for op in graph.operations for name in op.parties}
    starts |= {(held.entity, held.quantity.unit): held.quantity.value for held in graph.initial_state}
    return {(entity, unit): _history(graph, entity, unit, start) for (entity, unit), start in starts.items()}


def _history(graph: MathProblemGraph, entity: str, unit: str, start: Fraction) -> list[Fraction]:
    history = [start]
    for op in graph.operations:
        value, amount = history[-1], op.operand.value
        if op.operand.unit == unit and entity in op.parties:
            if op.kind.scales:
                value *= amount ** (1 if op.kind is OperationKind.MULTIPLY else -1)
            else:
                value += amount if op.kind is OperationKind.ADD or entity == op.target else -amount
        history.append(value)
    return history
