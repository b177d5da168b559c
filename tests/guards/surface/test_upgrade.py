"""What release 0.1.0 stored and printed still holds. The samples in `released/` were written by it."""

import json
from pathlib import Path

import pytest

from tests.guards.rules.harness import read_cases, write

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
