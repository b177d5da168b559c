"""Arithmetic word problems, answered exactly or refused, and their out-of-distribution variants."""

from kernel.problems.graph import MathProblemGraph, Operation, OperationKind, Possession, Quantity, Unknown
from kernel.problems.ood import OODVariant, Transform, generate_ood_variants
from kernel.problems.reading import parse_problem, solve_problem
from kernel.problems.refusal import Reason, Refusal, Span
from kernel.problems.render import render
from kernel.problems.scoring import Case, OODReport, Trial, score_ood
from kernel.problems.solver import Solution, Step, solve
from kernel.problems.verifier import evaluate, verify

__all__ = [
    "Case", "MathProblemGraph", "OODReport", "OODVariant", "Operation", "OperationKind", "Possession",
    "Quantity", "Reason", "Refusal", "Solution", "Span", "Step", "Transform", "Trial", "Unknown", "evaluate",
    "generate_ood_variants", "parse_problem", "render", "score_ood", "solve", "solve_problem", "verify",
]  # fmt: skip
