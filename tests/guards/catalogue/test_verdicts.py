"""Entries that are easy to get wrong, through the whole guard. Most leaks have a clean neighbour.

A line in `verdicts/` has the rules that an expression breaks, or "-" for none. The expression may use `x`,
which has no annotation, and a parameter that is declared before it: `d: pandas.Series -> d.sample()`.
"""

import re
from pathlib import Path

import pytest

import guards

FILES = sorted(Path(__file__).with_name("verdicts").glob("*.txt"))


def as_function(name, case):
    parameter, _, expression = case.rpartition(" -> ")
    return f"def {name}(x, {parameter}):\n    return {expression}\n"


@pytest.mark.parametrize("file", FILES, ids=lambda file: file.stem)
def test_verdicts(tmp_path, file):
    text = file.read_text(encoding="utf-8")
    wanted = {case: rules for rules, case in (line.split(maxsplit=1) for line in text.splitlines())}
    names = {f"case_{number}": case for number, case in enumerate(wanted)}
    packages = set(re.findall(r"(?<![\w.%])([A-Za-z]\w+)\.", re.sub(r'"[^"\n]*"', "", text)))
    source = f"import {', '.join(sorted(packages))}\n" + "".join(as_function(*each) for each in names.items())
    (tmp_path / "cases.py").write_text(source, encoding="utf-8")
    (tmp_path / "authority-guard.toml").write_text('[[scope]]\nmodules = ["cases"]\n')

    report = guards.check(tmp_path, cache=False)

    assert not report.errors
    found = {
        case: ",".join(sorted({each.rule for each in report.findings if each.symbol == f"cases.{name}"}))
        or "-"
        for name, case in names.items()
    }
    wrong = [
        f"wanted {wanted[case]}, got {rules}: {case}"
        for case, rules in found.items()
        if rules != wanted[case]
    ]
    assert not wrong, "\n".join(wrong)
