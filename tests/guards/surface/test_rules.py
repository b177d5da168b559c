"""The manual: its examples run, and its page is in step. Set UPDATE_DOCS=1 to write the page again."""

import json
import os

import pytest

from guards.policy import profiles
from guards.policy.rulebook import AUTHORITY_RULES, STRUCTURAL_RULES
from guards.report.formats.explanation import as_markdown
from guards.rules import manual
from tests.guards.surface.projects import CHECKOUT, POLICY, commit, write

INTRODUCTION = """\
<!-- Written from rules.toml by `UPDATE_DOCS=1 pytest tests/guards/surface/test_rules.py`. -->

# Rules

`authority-guard explain RULE` shows the same text. An example without a policy guards the module `core`.
Under "Clean" are the files that differ. The examples are model-labelled, and the tests run them all.
"""


def test_every_rule_has_a_text():
    assert list(manual.rules()) == [*AUTHORITY_RULES, manual.CUSTOM, *STRUCTURAL_RULES]


@pytest.mark.parametrize("rule", manual.rules().values(), ids=manual.rules())
def test_the_example_breaks_the_rule_and_its_near_miss_does_not(cli, tmp_path, rule):
    def found(*arguments):
        report = json.loads(cli("check", "--format", "json", *arguments).out)
        assert report["errors"] == []
        return {finding["rule"] for finding in report["findings"]}

    if rule.name == "weakened-gate":
        write(tmp_path, {**rule.flagged, "core.py": "RATE = 21\n"})
    by_commit = ["--base", commit(tmp_path)] if rule.name in ("change-surface", "weakened-gate") else []
    write(tmp_path, {"authority-guard.toml": POLICY, **rule.flagged})
    assert found(*by_commit) == {rule.name.replace("*", "flags")}
    by_commit = by_commit and ["--base", commit(tmp_path)]
    write(tmp_path, rule.clean)
    assert found(*by_commit) == set()


def test_explain(cli):
    rule = manual.rule("time")
    status, out, _ = cli("explain", "time")
    assert (status, out.splitlines()[0]) == (0, f"time: {rule.summary}")
    assert rule.fix in out
    assert "datetime.now()" in out
    assert cli("explain", "x-packs").out.startswith("x-packs: ")
    listed = [line.split()[0] for line in cli("explain").out.splitlines() if line]
    assert listed == [*manual.rules(), "Profiles:", *profiles.names()]
    assert 'allow = ["filesystem", "console"]' in cli("explain", "reproducible").out


def test_the_page_is_in_step():
    rules = manual.rules().values()
    rows = "".join(f"| [`{rule.name}`](#{rule.name.rstrip('*')}) | {rule.summary} |\n" for rule in rules)
    sections = "".join(f"\n## `{rule.name}`\n\n{as_markdown(rule)}" for rule in rules)
    expected = f"{INTRODUCTION}\n| Rule | Found when |\n|---|---|\n{rows}{sections}"
    page = CHECKOUT / "docs/rules.md"
    if os.environ.get("UPDATE_DOCS"):
        page.write_text(expected, encoding="utf-8")
    assert page.read_text(encoding="utf-8") == expected
