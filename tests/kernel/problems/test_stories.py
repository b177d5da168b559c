"""Right or refused, never wrong, on stories in the styles of public sets."""

from fractions import Fraction
from pathlib import Path

import pytest

from kernel.problems import Refusal, Solution, solve_problem, verify

LINES = Path(__file__).with_name("stories.txt").read_text(encoding="utf-8").splitlines()
STORIES = {f"line {n}": line.split(" | ") for n, line in enumerate(LINES, 1) if line and line[0] != "#"}


@pytest.mark.parametrize(("label", "text"), STORIES.values(), ids=STORIES)
def test_story(label, text):
    result = solve_problem(text)
    if label == "refuse" or (label.startswith("~") and isinstance(result, Refusal)):
        assert isinstance(result, Refusal), result.answer
        assert result.span.text == text[result.span.start : result.span.end] != ""
    else:
        assert isinstance(result, Solution), result.explanation
        assert result.answer.value == Fraction(label.removeprefix("~"))
        assert verify(result.graph, result)
