"""Scores the parser and solver: against labelled answers, and on the out-of-distribution lane."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from enum import StrEnum
from fractions import Fraction

from kernel.identity import digest
from kernel.problems.english import numeral
from kernel.problems.graph import MathProblemGraph
from kernel.problems.ood import OODVariant, Transform, generate_ood_variants
from kernel.problems.reading import parse_problem
from kernel.problems.refusal import Refusal
from kernel.problems.solver import Solution, solve
from kernel.problems.verifier import verify

__all__ = ["Case", "Grade", "OODReport", "Trial", "grade", "score_ood"]

_TOLERANCE = Fraction(1, 10**6)
_GATE = Fraction(95, 100)
_Parser = Callable[[str], MathProblemGraph | Refusal]


class Grade(StrEnum):
    CORRECT = "correct"
    WRONG = "wrong"
    REFUSED = "refused"


def grade(result: Solution | Refusal, label: Fraction) -> Grade:
    """Compare with a label: exactly, or within a millionth where neither number is whole."""
    if isinstance(result, Refusal):
        return Grade.REFUSED
    answer = result.answer.value
    tolerance = _TOLERANCE if label.denominator > 1 and answer.denominator > 1 else 0
    return Grade.CORRECT if abs(answer - label) <= tolerance else Grade.WRONG


@dataclass(frozen=True, slots=True)
class Case:
    """An authored problem, with its answer and its graph."""

    id: str
    problem: str
    expected_answer: Fraction
    expected_unit: str
    ground_truth_graph: MathProblemGraph


@dataclass(frozen=True, slots=True)
class Trial:
    """One problem put to the parser: a case itself, or its variant under `transform`. No fault is a pass."""

    case_id: str
    transform: Transform | None
    problem: str | None
    fault: str | None


@dataclass(frozen=True, slots=True)
class OODReport:
    """Every trial of a run: for each case, the case itself and then one variant for each transform."""

    trials: tuple[Trial, ...]

    def count(self, *transforms: Transform | None) -> tuple[int, int]:
        """The trials passed, and made, under these transforms. None stands for the cases themselves."""
        passes = [trial.fault is None for trial in self.trials if trial.transform in transforms]
        return sum(passes), len(passes)

    @property
    def ratio(self) -> Fraction | None:
        """The OOD score over the public score, or None if the public score is zero."""
        public = self.count(None)
        return Fraction(*self.count(*Transform)) / Fraction(*public) if public[0] else None

    @property
    def passed(self) -> bool:
        return self.ratio is not None and self.ratio >= _GATE


def score_ood(cases: Iterable[Case], parse: _Parser = parse_problem) -> OODReport:
    """Put each case and its three variants to `parse` and the solver. A case's id seeds its variants."""
    return OODReport(tuple(trial for case in cases for trial in _trials(case, parse)))


def _trials(case: Case, parse: _Parser) -> Iterator[Trial]:
    expected = case.expected_answer, case.expected_unit
    yield Trial(case.id, None, case.problem, _answer_fault(parse(case.problem), *expected))
    variants = generate_ood_variants(case.problem, case.ground_truth_graph, seed=int(digest(case.id), 16))
    if isinstance(variants, Refusal):
        yield from (Trial(case.id, each, None, f"no variant: {variants.explanation}") for each in Transform)
        return
    for variant in variants:
        yield Trial(case.id, variant.transform, variant.problem, _variant_fault(case, variant, parse))


def _variant_fault(case: Case, variant: OODVariant, parse: _Parser) -> str | None:
    if variant.expected_answer != case.expected_answer * variant.k:
        return "the case's graph does not give the case's answer"
    graph = parse(variant.problem)
    if fault := _answer_fault(graph, variant.expected_answer, variant.expected_unit):
        return fault
    restored = isinstance(graph, MathProblemGraph) and variant.unrename(graph)
    return (
        None
        if restored == case.ground_truth_graph
        else "undoing the variant does not restore the case's graph"
    )


def _answer_fault(graph: MathProblemGraph | Refusal, value: Fraction, unit: str) -> str | None:
    result = graph if isinstance(graph, Refusal) else solve(graph)
    if isinstance(result, Refusal):
        return f"refused: {result.reason}"
    if not verify(result.graph, result):
        return "the verifier rejects the solver's steps"
    if (result.answer.value, result.answer.unit) != (value, unit):
        return f"expected {numeral(value)} {unit}, got {numeral(result.answer.value)} {result.answer.unit}"
    return None
