"""The repository's own policy stops each kind of forbidden edit to the kernel."""

import shutil
import subprocess
import tomllib
from pathlib import Path

import pytest

import guards
from guards.cli import main

ROOT = Path(__file__).parents[1]
BUILDERS = "kernel/spine/operators/builders.py"
TABLE = "kernel/spine/operators/table.py"
SEAL = "kernel/spine/seal.py"
RECORD = "\nfrom dataclasses import dataclass\n@dataclass({})\nclass Added:\n    {}\n"


@pytest.fixture(scope="module")
def checked_copy(tmp_path_factory):
    """With a warm cache, so that each edit parses only itself."""
    root = tmp_path_factory.mktemp("kernel")
    shutil.copytree(ROOT / "kernel", root / "kernel", ignore=shutil.ignore_patterns("__pycache__"))
    (root / "guards").mkdir()
    (root / "guards/__init__.py").touch()
    shutil.copy(ROOT / "pyproject.toml", root)
    sections = (ROOT / ".importlinter").read_text().split("\n\n")
    (root / ".importlinter").write_text(
        "\n\n".join(each for each in sections if ":guards]" not in each and ":libraries]" not in each)
    )
    assert guards.check(root).ok
    return root


@pytest.fixture
def project(checked_copy, tmp_path):
    return Path(shutil.copytree(checked_copy, tmp_path / "copy"))


def append(file, text):
    file.write_text(file.read_text(encoding="utf-8") + text, encoding="utf-8")


def test_the_kernel_needs_no_waiver_trust_or_baseline():
    report = guards.check(ROOT, cache=False)
    assert report.ok
    assert report.checked.modules > 40
    assert (report.checked.waived, report.checked.trusted, report.checked.baselined) == (0, 0, 0)
    policy = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["authority-guard"]
    assert not any(key.startswith("allow") for scope in policy["scope"] for key in scope)


@pytest.mark.parametrize(
    ("file", "text", "rule"),
    [
        (BUILDERS, "\ndef added():\n    import uuid\n    return uuid.uuid4()\n", "random"),
        (BUILDERS, "\ndef added():\n    return open('packs.json').read()\n", "filesystem"),
        (BUILDERS, "\nimport sys\ndef added():\n    return sys.argv\n", "environment"),
        (BUILDERS, "\nimport smtplib\ndef added():\n    return smtplib.SMTP('relay')\n", "network"),
        (BUILDERS, "\nimport cohere\ndef added():\n    return cohere.Client()\n", "model"),
        (
            BUILDERS,
            "\nimport importlib\ndef added(name):\n    return importlib.import_module(name)\n",
            "dynamic",
        ),
        (BUILDERS, "\nSEEN = []\ndef added(run):\n    SEEN.append(run)\n", "state"),
        (BUILDERS, "\ndef added(codes):\n    return tuple(set(codes))\n", "order"),
        (BUILDERS, "\nimport os\n", "import-contract"),
        (BUILDERS, "\nimport guards\n", "import-contract"),
        (BUILDERS, "\nfrom kernel.spine import frame_builder\n", "import-contract"),
        (SEAL, "\nfrom kernel.problems import solver\n", "import-contract"),
        ("kernel/__init__.py", "\nfrom kernel.problems import solver\n", "import-contract"),
        (SEAL, RECORD.format("frozen=True", "answer: int"), "forbidden-field"),
        (BUILDERS, RECORD.format("frozen=True", "match_score: int"), "forbidden-field"),
        (TABLE, "\ndef added():\n    return (('best_guess', 'x'),)\n", "forbidden-field"),
        (SEAL, RECORD.format("", "steps: int"), "mutable-record"),
        (SEAL, RECORD.format("frozen=True", "steps: list[int]"), "mutable-record"),
        (TABLE, "\nfor row in CANDIDATE_OPERATORS:\n    CANDIDATE_OPERATORS += (row,)\n", "dynamic-table"),
        (
            "kernel/cli/graph.py",
            "\nimport kernel.graph.operators as o\no.GRAPH_OPERATORS = ()\n",
            "dynamic-table",
        ),
    ],
)
def test_a_forbidden_edit_breaks_its_rule(project, file, text, rule):
    append(project / file, text)
    report = guards.check(project)
    assert not report.errors
    assert (rule, file) in {(finding.rule, finding.path) for finding in report.findings}


def test_a_clock_behind_a_helper_outside_the_scope(project):
    (project / "stamps.py").write_text("import datetime\ndef today():\n    return datetime.date.today()\n")
    append(project / BUILDERS, "\nimport stamps\ndef added():\n    return stamps.today()\n")
    findings = guards.check(project).findings
    assert {(finding.rule, finding.path) for finding in findings} == {("time", BUILDERS)}
    assert [step.symbol for step in findings[0].chain[1:]] == ["stamps.today", "datetime.date.today"]


@pytest.mark.parametrize(("other", "status"), [(SEAL, 0), ("kernel/problems/solver.py", 1)])
def test_an_operator_changes_only_with_the_spine(project, other, status, monkeypatch, capsys):
    monkeypatch.chdir(project)
    git = ["git", "-c", "user.name=t", "-c", "user.email=t@example.invalid", "-c", "commit.gpgsign=false"]
    for command in (["init", "-q"], ["add", "."], ["commit", "-qm", "Start"]):
        subprocess.run([*git, *command], check=True)
    for file in (BUILDERS, other):
        append(project / file, "# edited\n")
    assert main(["check", "--base", "HEAD"]) == status
    assert ("change-surface" in capsys.readouterr().out) == bool(status)
