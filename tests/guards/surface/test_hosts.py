"""What code hosts and small machines ask of a run."""

import json
import os
import sys

import pytest

from guards.project.cache import FOLDER
from guards.project.sources import INSTALLED
from guards.report.formats import github, sarif
from guards.report.model import Report
from guards.rules.findings import Step
from tests.guards.surface.projects import CLEAN, LEAKY, POLICY, finding, run, script, write

on_linux = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's limits")


def many(count):
    return Report(tuple(finding(line=line, fingerprint=f"{line:032}") for line in range(1, count + 1)))


def test_sarif_keeps_the_first_results_and_counts_the_rest(monkeypatch):
    monkeypatch.setattr(sarif, "MOST_RESULTS", 2)
    (found,) = json.loads(sarif.render(many(5)))["runs"]
    regions = (each["locations"][0]["physicalLocation"]["region"] for each in found["results"])
    assert [each["startLine"] for each in regions] == [1, 2]
    (notice,) = found["invocations"][0]["toolExecutionNotifications"]
    assert notice["message"]["text"].startswith("3 more left out")


def test_github_gets_ten_annotations_and_a_count_of_the_rest():
    shown = github.render(many(13))
    assert (shown.count("::error "), "3 more left out" in shown, "pricing.py:13: " in shown) == (
        10,
        True,
        True,
    )


def test_sarif_names_no_file_of_a_dependency():
    chain = (*finding().chain[:1], Step("dep.now", f"{INSTALLED}dep.py", 3), Step("time.time"))
    shown = sarif.render(Report((finding(chain=chain),)))
    assert ("dep.now" in shown, "dep.py" in shown) == (True, False)


def limited(root, limit, *arguments, **variables):
    """Under a limit on size, Python would keep bytecode that is cut short, and fail on it ever after."""
    command = f'ulimit {limit}; PYTHONDONTWRITEBYTECODE=1 exec "$@" >report'
    return run("bash", "-c", command, "-", script("authority-guard"), *arguments, cwd=root, **variables)


@on_linux
def test_a_full_disk_fails_the_run_and_leaves_no_file_cut_short(cli, tmp_path):
    write(tmp_path, LEAKY)
    cli("check")
    before = {file: file.read_bytes() for file in (tmp_path / FOLDER).iterdir()}
    write(tmp_path, {"core.py": "N = 1\n"})
    assert limited(tmp_path, "-f 0", "check").status == 2
    assert {file: file.read_bytes() for file in (tmp_path / FOLDER).iterdir()} == before


@on_linux
def test_an_unbuffered_report_that_is_cut_short_fails_the_run(cli, tmp_path):
    write(tmp_path, CLEAN)
    cli("check")
    assert limited(tmp_path, "-f 1", "check", "--format=sarif", PYTHONUNBUFFERED="1").status == 2
    assert (tmp_path / "report").stat().st_size == 1024


@on_linux
def test_a_small_allowance_of_memory_is_enough(tmp_path):
    assert limited(write(tmp_path, LEAKY), "-d 262144", "check").status == 1


def test_the_work_grows_in_step_with_the_paths_named(cli, tmp_path, monkeypatch):
    resolved, realpath = [], os.path.realpath
    monkeypatch.setattr(
        os.path, "realpath", lambda path, **how: resolved.append(path) or realpath(path, **how)
    )

    def work(count):
        files = {f"core/p{n}/a.py": CLEAN["core.py"] for n in range(count)}
        write(tmp_path, files | {"authority-guard.toml": POLICY})
        resolved.clear()
        assert cli("check", *files).status == 0
        return len(resolved)

    assert work(10) * 4 >= work(40)
