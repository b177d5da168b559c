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
    wrong: bool = False  # The fault is an answer, and not a refusal.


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
    def wrong(self) -> int:
        return sum(trial.wrong for trial in self.trials)

    @property
    def passed(self) -> bool:
        return self.ratio is not None and self.ratio >= _GATE and not self.wrong


def score_ood(cases: Iterable[Case], parse: _Parser = parse_problem) -> OODReport:
    """Put each case and its three variants to `parse` and the solver. A case's id seeds its variants."""
    return OODReport(tuple(trial for case in cases for trial in _trials(case, parse)))


def _trials(case: Case, parse: _Parser) -> Iterator[Trial]:
    yield Trial(case.id, None, case.problem, *_judge(parse(case.problem), case))
    variants = generate_ood_variants(case.problem, case.ground_truth_graph, seed=int(digest(case.id), 16))
    if isinstance(variants, Refusal):
        yield from (Trial(case.id, each, None, f"no variant: {variants.explanation}") for each in Transform)
        return
    for variant in variants:
        fault, wrong = _judge(graph := parse(variant.problem), variant)
        if variant.expected_answer != case.expected_answer * variant.k:
            fault = "the case's graph does not give the case's answer"
        elif isinstance(graph, MathProblemGraph) and variant.unrename(graph) != case.ground_truth_graph:
            fault = fault or "undoing the variant does not restore the case's graph"
        yield Trial(case.id, variant.transform, variant.problem, fault, wrong)


def _judge(graph: MathProblemGraph | Refusal, asked: Case | OODVariant) -> tuple[str | None, bool]:
    """The fault, if any, and whether it is a wrong answer."""
    result = graph if isinstance(graph, Refusal) else solve(graph)
    if isinstance(result, Refusal):
        return f"refused: {result.reason}", False
    if not verify(result.graph, result):
        return "the verifier rejects the solver's steps", True
    expected = f"{numeral(asked.expected_answer)} {asked.expected_unit}"
    got = f"{numeral(result.answer.value)} {result.answer.unit}"
    return (None, False) if got == expected else (f"expected {expected}, got {got}", True)
