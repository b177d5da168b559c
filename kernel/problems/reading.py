"""The two entry points that take text."""

from kernel.problems.graph import MathProblemGraph
from kernel.problems.parser import read
from kernel.problems.refusal import Refusal
from kernel.problems.solver import Solution, solve

__all__ = ["parse_problem", "solve_problem"]


def parse_problem(text: str) -> MathProblemGraph | Refusal:
    """Return the graph of a problem, or refuse it. Never raises."""
    reading = read(text)
    return reading if isinstance(reading, Refusal) else reading.graph


def solve_problem(text: str) -> Solution | Refusal:
    """Parse and solve a problem. A refusal from either stage points at the words to blame."""
    reading = read(text)
    return reading if isinstance(reading, Refusal) else solve(reading.graph, reading.spans)
