"""Runs the model-labelled cases in `cases/`. One finding too many fails as surely as one too few."""

from pathlib import Path

import pytest

from guards.policy.rulebook import AUTHORITY_RULES
from tests.guards.rules.harness import check, compare, expected, read_cases

CASES = [
    pytest.param(files, policy, id=f"{file.stem}: {name}")
    for file in sorted(Path(__file__).with_name("cases").glob("*.txt"))
    for name, files, policy in read_cases(file)
]


@pytest.mark.parametrize(("files", "policy"), CASES)
def test_case(tmp_path, files, policy):
    report = check(tmp_path, files, policy)
    assert not report.errors
    wanted, found = compare(report, files)
    assert found == wanted


def test_each_authority_rule_has_a_case_that_checks_its_path():
    checked = {mark[2] for case in CASES for mark in expected(case.values[0]) if mark[4]}
    assert checked >= set(AUTHORITY_RULES)
