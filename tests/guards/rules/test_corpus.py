"""Runs the corpora. A known shortfall that is mended fails too, so that the limits stay true."""

import tomllib
from pathlib import Path

import pytest

from tests.guards.rules.harness import check, rules

CASES = [
    case
    for name in ("corpus.toml", "fresh.toml")
    for case in tomllib.loads(Path(__file__).with_name(name).read_text(encoding="utf-8"))["case"]
]


def outcome(found, expected):
    if not expected:
        return "false alarm" if found else "right"
    return "right" if found & expected else "other rule" if found else "missed"


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["name"])
def test_case(tmp_path, case):
    found = set(rules(check(tmp_path, case["files"])))
    assert outcome(found, set(case["expect"])) == case.get("known", "right"), found
