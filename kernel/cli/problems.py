"""The commands `solve`, `score` and `ood`."""

import argparse
from collections import Counter
from collections.abc import Iterator
from dataclasses import astuple, dataclass
from fractions import Fraction
from pathlib import Path
from typing import TypeVar

from kernel import problems
from kernel.cli.files import BadInput, read_json_lines, read_record
from kernel.cli.terminal import Commands, report, text_argument
from kernel.problems import Case, Possession, Reason, Refusal, Solution, Transform
from kernel.problems.english import numeral
from kernel.problems.scoring import Grade, grade

__all__ = ["PUBLIC_CASES", "read_cases", "register"]

PUBLIC_CASES = Path(problems.__file__).with_name("public_cases.jsonl")
_T = TypeVar("_T")


@dataclass(frozen=True, slots=True)
class _Labelled:
    id: str
    problem: str
    answer: Fraction


def register(commands: Commands) -> None:
    solve = commands.add_parser("solve", help="answer a word problem, or say why not")
    solve.add_argument("text", metavar="TEXT", type=text_argument, help="the story and its question")
    solve.set_defaults(run=_solve)

    score = commands.add_parser("score", help="count right, wrong and refused on labelled word problems")
    score.add_argument("file", metavar="FILE", type=Path, help="JSON Lines of id, problem and answer")
    score.set_defaults(run=_score)

    ood = commands.add_parser("ood", help="compare the score on cases with the score on their variants")
    cases = "JSON Lines of cases (default: the 50 public ones)"
    ood.add_argument("file", metavar="FILE", type=Path, nargs="?", default=PUBLIC_CASES, help=cases)
    ood.set_defaults(run=_ood)


def _solve(arguments: argparse.Namespace) -> int:
    result = problems.solve_problem(arguments.text)
    if isinstance(result, Refusal):
        if result.reason is Reason.INVALID_INPUT:
            raise BadInput(f"TEXT: {result.explanation}")
        lines = [f"refused: {result.reason}: {result.explanation}"]
        lines += [f"  at {span.start}-{span.end}: {span.text}"] if (span := result.span) else []
        report(arguments, {"refusal": result, "explanation": result.explanation}, lines)
        return 1
    verified = problems.verify(result.graph, result)
    answer, unit = numeral(result.answer.value), result.answer.unit
    data = {
        "answer": answer,
        "unit": unit,
        "verified": verified,
        "graph": result.graph,
        "steps": result.steps,
    }
    last = f"answer: {answer} {unit}" + ("" if verified else " (REJECTED by the verifier)")
    report(arguments, data, [*_working(result), last])
    return 0 if verified else 1


def _working(solution: Solution) -> Iterator[str]:
    def line(action: str, holdings: tuple[Possession, ...]) -> str:
        after = (f"{held.entity}: {numeral(held.quantity.value)} {held.quantity.unit}" for held in holdings)
        return f"{action:<12} {', '.join(after)}"

    for held in solution.graph.initial_state:
        yield line("start", (held,))
    for step in solution.steps:
        yield line(f"{step.operation.kind} {numeral(step.operation.operand.value)}", step.after)


def _score(arguments: argparse.Namespace) -> int:
    rows = []
    for name, problem, label in map(astuple, _read(arguments.file, _Labelled)):
        result = problems.solve_problem(problem)
        detail = (
            {"reason": result.reason.value}
            if isinstance(result, Refusal)
            else {"answer": numeral(result.answer.value)}
        )
        rows.append({"id": name, "grade": grade(result, label).value, "label": numeral(label)} | detail)
    counts = {each.value: sum(row["grade"] == each for row in rows) for each in Grade}
    reasons = dict(Counter(row["reason"] for row in rows if "reason" in row).most_common())
    wrong = [row for row in rows if row["grade"] == Grade.WRONG]
    lines = [f"wrong: {row['id']}: answered {row['answer']}, labelled {row['label']}" for row in wrong]
    lines += [", ".join(f"{count} {name}" for name, count in counts.items()) + f" of {len(rows)}"]
    lines += [f"{count:>7} {reason}" for reason, count in reasons.items()]
    report(arguments, {"total": len(rows), **counts, "reasons": reasons, "results": rows}, lines)
    return 1 if counts[Grade.WRONG] else 0


def _ood(arguments: argparse.Namespace) -> int:
    run = problems.score_ood(read_cases(arguments.file), problems.parse_problem)
    scores = {each.value: run.count(each) for each in Transform}
    scores |= {"public": run.count(None), "ood": run.count(*Transform)}
    totals = {name: {"passed": passed, "total": total} for name, (passed, total) in scores.items()}
    trials = [(f"{trial.case_id} {trial.transform or 'public'}", trial.fault) for trial in run.trials]
    lines = [f"FAIL {name}: {fault}" if fault else f"pass {name}" for name, fault in trials]
    lines += [f"wrong answers: {run.wrong}"]
    lines += [f"{name}: {passed}/{total} = {passed / total:.4f}" for name, (passed, total) in scores.items()]
    lines += ["ood/public: " + ("undefined" if run.ratio is None else f"{float(run.ratio):.4f}")]
    gate = {"passed": run.passed, "ratio": run.ratio, "wrong": run.wrong}
    report(arguments, {**gate, **totals, "trials": run.trials}, lines)
    return 0 if run.passed else 1


def read_cases(path: Path) -> list[Case]:
    """Read the cases of the OOD lane."""
    return _read(path, Case)


def _read(path: Path, kind: type[_T]) -> list[_T]:
    records = [
        read_record(kind, row | {"id": str(row["id"])} if type(row.get("id")) is int else row, where)
        for where, row in read_json_lines(path)
    ]
    if not records:
        raise BadInput(f"{path}: the file has no problems in it")
    return records
