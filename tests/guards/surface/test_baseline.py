import json
import os
import shutil
from pathlib import Path

import pytest

from guards.policy.model import PolicyError
from guards.project.errors import Error
from guards.report import baseline
from guards.report.model import Report
from tests.guards.surface.projects import CLEAN, LEAKY, POLICY, finding, write

SAMPLE = Path(__file__).with_name("baseline_v2.json")
RELEASED_SAMPLE = Path(__file__).with_name("baseline_v1.json")
FILE = baseline.FILE


def summary(run):
    return [(f["rule"], f["path"], f["line"]) for f in json.loads(run.out)["findings"]]


def test_the_stored_sample_is_what_is_written_and_still_applies(cli, tmp_path):
    write(tmp_path, LEAKY)
    assert cli("baseline") == (0, f"{FILE} records 1 use in 1 finding: 1 added, 0 removed.\n", "")
    assert (tmp_path / FILE).read_text() == SAMPLE.read_text()
    write(tmp_path, {FILE: SAMPLE.read_text().replace("\n", "\r\n\r\n").encode("utf-8-sig")})
    status, out, _ = cli("check")
    assert (status, "(1 baselined)" in out) == (0, True)


def test_it_survives_moved_lines_and_another_directory(cli, tmp_path):
    write(tmp_path / "here", LEAKY)
    cli("baseline", "--config", "here/authority-guard.toml")
    moved = {name: f"# moved\n\n{source}" for name, source in LEAKY.items()}
    shutil.copy(tmp_path / "here" / FILE, write(tmp_path / "else/where", moved))
    assert cli("check", "else/where").status == 0


def test_it_survives_a_pure_decorator_on_a_recorded_helper(cli, tmp_path):
    write(tmp_path, LEAKY)
    cli("baseline")
    decorator = "def plain(function):\n    return lambda: function()\n@plain\ndef today"
    write(tmp_path, {"dates.py": LEAKY["dates.py"].replace("def today", decorator)})
    assert cli("check").status == 0


@pytest.mark.parametrize(
    "edit",
    [
        {"core.py": LEAKY["core.py"].replace("today()", "today() - today()")},
        {"core.py": LEAKY["core.py"] + "\n\ndef other():\n    return today()\n"},
        {"dates.py": LEAKY["dates.py"].replace("time.time()", "time.time() + time.monotonic()")},
        {"dates.py": LEAKY["dates.py"].replace("time.time()", "time.time() - time.time()")},
    ],
    ids=["same-line", "other-function", "other-clock", "in-the-helper"],
)
def test_an_old_use_hides_no_new_one(cli, tmp_path, edit):
    write(tmp_path, LEAKY)
    cli("baseline")
    write(tmp_path, edit)
    run = cli("check", "--format", "json")
    assert (run.status, [rule for rule, *_ in summary(run)]) == (1, ["time"])


def test_a_stale_entry_fails_only_a_whole_run_and_prune_adds_nothing(cli, tmp_path):
    write(tmp_path, LEAKY)
    cli("baseline")
    write(tmp_path, CLEAN)
    assert summary(cli("check", "--format", "json")) == [("unused-waiver", FILE, 4)]
    assert cli("check", ".").status == 1
    assert cli("check", "core.py").status == 0
    write(tmp_path, {"core.py": "def say():\n    print()\n"})
    assert "still has 1 finding to mend (console)" in cli("baseline", "--prune").out
    assert baseline.read(tmp_path).entries == {}


def test_an_unused_waiver_is_not_recorded(cli, tmp_path):
    write(tmp_path, {**CLEAN, "core.py": "def one():\n    return 1  # authority: allow[time] gone\n"})
    assert "(unused-waiver)" in cli("baseline").out
    assert cli("check").status == 1


def test_a_version_1_file_applies_and_is_pruned_into_version_2(cli, tmp_path):
    write(tmp_path, {**LEAKY, FILE: RELEASED_SAMPLE.read_text()})
    status, out, _ = cli("check")
    assert (status, "(1 baselined)" in out, "baseline --prune" in out) == (0, True, True)
    assert cli("baseline", "--prune")[0] == 0
    assert (tmp_path / FILE).read_text() == SAMPLE.read_text()


def test_a_run_with_errors_writes_nothing(cli, tmp_path):
    write(tmp_path, {**LEAKY, "dates.py": "def today(:\n", FILE: SAMPLE.read_text()})
    status, out, err = cli("baseline")
    assert (status, out, "dates.py" in err) == (2, "", True)
    assert (tmp_path / FILE).read_text() == SAMPLE.read_text()


def test_counts_are_held_in_both_directions(tmp_path):
    baseline.write(tmp_path, recorded := baseline.of([finding(occurrences=2)]))

    def messages(occurrences, errors=()):
        report = Report((finding(occurrences=occurrences),), errors)
        return [found.message for found in baseline.apply(tmp_path, recorded, report, whole=True).findings]

    assert messages(2) == []
    assert messages(3) == ["quote reaches the clock (3 uses, and the baseline records 2)"]
    assert messages(1) == [
        "the baseline records 2 uses of datetime.datetime.now (time) by shop.pricing.quote, "
        "and the code has 1"
    ]
    assert messages(1, errors=(Error("a.py", 1, "does not parse"),)) == []


def test_the_order_is_stable_and_a_doubled_line_counts_once(tmp_path):
    findings = [finding(symbol=name, line=line) for line, name in enumerate("bca", 1)]
    baseline.write(tmp_path, baseline.of(findings))
    lines = (tmp_path / FILE).read_text().splitlines()
    assert [json.loads(line.rstrip(","))["symbol"] for line in lines[3:6]] == ["a", "b", "c"]
    write(tmp_path, {FILE: "\n".join(lines[:4] + lines[3:])})
    assert baseline.read(tmp_path) == baseline.of(findings)


def test_a_failed_write_leaves_the_old_file_and_no_other(tmp_path, monkeypatch):
    def full(_):
        raise OSError(28, "No space left on device")

    write(tmp_path, {FILE: SAMPLE.read_text()})
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(PolicyError, match=f"{FILE}: cannot be written: No space left"):
        baseline.write(tmp_path, baseline.Baseline())
    assert [path.read_text() for path in tmp_path.iterdir()] == [SAMPLE.read_text()]


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        ("", ":1: is not valid JSON"),
        ('{\n<<<<<<< HEAD\n"version": 1}', ":2: holds a merge conflict"),
        pytest.param("[" * 100_000, ": nests its values too deeply", id="deep"),
        ("[]", ": has no 'version'"),
        ('{"version": 3}', ": has format version 3"),
        ('{"version": 1}', ": has no list of 'findings'"),
        ('{"version": 1, "findings": [{"rule": "time"}]}', ": entry 1 needs"),
    ],
)
@pytest.mark.parametrize("command", ["check", "baseline"])
def test_a_damaged_file_is_an_error_and_is_kept(cli, tmp_path, command, text, problem):
    write(tmp_path, {"authority-guard.toml": POLICY, FILE: text})
    status, out, err = cli(command)
    assert (status, out, (tmp_path / FILE).read_text()) == (2, "", text)
    assert err.startswith(f"error: {FILE}{problem}")


def test_a_second_scope_over_the_same_modules_adds_no_use(cli, tmp_path):
    write(tmp_path, LEAKY)
    cli("baseline")
    write(tmp_path, {"authority-guard.toml": f"{POLICY}\n{POLICY}frozen-records = true\n"})
    assert cli("check").status == 0


def test_a_second_writer_of_a_recorded_table_fails(cli, tmp_path):
    writer = "def {}():\n    core.rules.TABLE = ()\n"
    boot = "import core.rules\n" + writer.format("first")
    policy = f'{POLICY}static-tables = ["core.rules.TABLE"]\n'
    write(tmp_path, {"authority-guard.toml": policy, "core/rules.py": "TABLE = (1,)\n", "boot.py": boot})
    cli("baseline")
    assert cli("check").status == 0
    write(tmp_path, {"boot.py": boot + writer.format("second")})
    assert cli("check").status == 1
