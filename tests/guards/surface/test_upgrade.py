"""What release 0.1.0 stored and printed still holds. The samples in `released/` were written by it."""

import json
from pathlib import Path

import pytest

from tests.guards.rules.harness import check, read_cases, rules, write

RELEASED = Path(__file__).with_name("released")
((_, FILES, POLICY),) = read_cases(RELEASED / "project.txt")
BASELINE = "authority-baseline.json"


@pytest.fixture
def project(tmp_path):
    stored = (RELEASED / "baseline.json").read_text()
    return write(tmp_path, FILES | {"authority-guard.toml": POLICY, BASELINE: stored})


def test_a_project_that_was_green_stays_green(cli, project):
    assert cli("check").status == 0


def test_the_report_keeps_its_fields_and_the_fingerprints_of_unchanged_paths(cli, project):
    (project / BASELINE).unlink()
    old = json.loads((RELEASED / "report.json").read_text())
    new = json.loads(cli("check", "--format", "json").out)
    assert new["version"] == old["version"]
    assert new.keys() >= old.keys()
    assert new["checked"].keys() >= old["checked"].keys()
    now = {finding["fingerprint"]: finding for finding in new["findings"]}
    unchanged = [
        finding
        for finding in old["findings"]
        if finding["authority"] in ("time.time", "os.getenv", "builtins.print")
    ]
    assert len(unchanged) == 4
    for finding in unchanged:
        assert {key: now[finding["fingerprint"]][key] for key in finding} == finding


WAIVED = {name: files for name, files, _ in read_cases(RELEASED / "waivers.txt")}


@pytest.mark.parametrize("files", WAIVED.values(), ids=WAIVED)
def test_a_waiver_of_a_false_alarm_that_is_mended_gets_a_note(tmp_path, files):
    report = check(tmp_path, files)
    assert not rules(report)
    assert ["is not needed" in each.message for each in report.notes] == [True]


@pytest.mark.parametrize(
    "line",
    [
        "return sorted(set(names))  # authority: allow[order] mended",
        "return RATES[names[0]]  # authority: allow[state] mended",
        "return util.h.double(names)  # authority: allow[time] mended",
    ],
)
def test_a_waiver_that_no_release_needs_still_fails(tmp_path, line):
    files = {
        "core/a.py": f"import util.h\nRATES = {{'a': 1}}\ndef f(names):\n    {line}\n",
        "util/h.py": "import time\ndef double(x): return 2 * x\ndef now(): return time.time()\n",
    }
    assert rules(check(tmp_path, files)) == ["unused-waiver"]


@pytest.mark.parametrize(("uses", "status"), [(1, 0), (2, 1)])
def test_an_unproven_entry_hides_no_more_uses_than_it_records(cli, tmp_path, uses, status):
    """The catalogue knows the name today, and gives it another rule."""
    entry = {"symbol": "core.f", "rule": "unproven", "authority": "time.time", "fingerprint": "0"}
    files = {
        "authority-guard.toml": POLICY,
        "core.py": "import time\ndef f():\n" + "    time.time()\n" * uses,
        BASELINE: json.dumps({"version": 1, "findings": [entry | {"occurrences": 1}]}),
    }
    write(tmp_path, files)
    assert cli("check").status == status


@pytest.mark.parametrize(
    ("sample", "use", "with_another"),
    [
        pytest.param("callbacks", "addresses))", "addresses)), lib.locate('a')", id="a callback where named"),
        pytest.param("settings", "settings.RATE", "settings.RATE, settings.TAX", id="what runs behind a use"),
    ],
)
def test_uses_count_as_the_release_counted_them(cli, tmp_path, sample, use, with_another):
    ((_, files, policy),) = read_cases(RELEASED / f"{sample}.txt")
    stored = (RELEASED / f"{sample}.json").read_text()
    write(tmp_path, files | {"authority-guard.toml": policy, BASELINE: stored})
    assert cli("check").status == 0
    write(tmp_path, {"core.py": files["core.py"].replace(use, with_another)})
    assert cli("check").status == 1
