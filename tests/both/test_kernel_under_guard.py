"""The repository's own policy stops each kind of forbidden edit to the kernel, and nothing else in it.

A check of the whole kernel is slow, so one copy takes all the edits, and a finding belongs to the edit on
whose lines it falls.
"""

import json
import shutil
import subprocess
import tomllib
from pathlib import Path

from guards.cli import main

ROOT = Path(__file__).parents[2]
BUILDERS = "kernel/spine/operators/builders.py"
TABLE = "kernel/spine/operators/table.py"
SEAL = "kernel/spine/seal.py"
GRAPH = "kernel/cli/graph.py"
RECORD = "from dataclasses import dataclass\n@dataclass({})\nclass NAME:\n    {}"
EDITS = [
    (BUILDERS, "def NAME():\n    import uuid\n    return uuid.uuid4()", "random"),
    (BUILDERS, "def NAME():\n    return open('packs.json').read()", "filesystem"),
    (BUILDERS, "import sys\ndef NAME():\n    return sys.argv", "environment"),
    (BUILDERS, "import smtplib\ndef NAME():\n    return smtplib.SMTP('relay')", "network"),
    (BUILDERS, "import cohere\ndef NAME():\n    return cohere.Client()", "model"),
    (BUILDERS, "import importlib\ndef NAME(name):\n    return importlib.import_module(name)", "dynamic"),
    (BUILDERS, "SEEN = []\ndef NAME(run):\n    SEEN.append(run)", "state"),
    (BUILDERS, "def NAME(codes):\n    return tuple(set(codes))", "order"),
    (BUILDERS, "import stamps\ndef NAME():\n    return stamps.today()", "time"),
    (BUILDERS, "import os", "import-contract"),
    (BUILDERS, "import guards", "import-contract"),
    (BUILDERS, "from kernel.spine import frame_builder", "import-contract"),
    (SEAL, "from kernel.problems import solver", "import-contract"),
    ("kernel/__init__.py", "from kernel.problems import solver", "import-contract"),
    (SEAL, RECORD.format("frozen=True", "answer: int"), "forbidden-field"),
    (BUILDERS, RECORD.format("frozen=True", "match_score: int"), "forbidden-field"),
    (TABLE, "def NAME():\n    return (('best_guess', 'x'),)", "forbidden-field"),
    (SEAL, RECORD.format("", "steps: int"), "mutable-record"),
    (SEAL, RECORD.format("frozen=True", "steps: list[int]"), "mutable-record"),
    (TABLE, "for row in CANDIDATE_OPERATORS:\n    CANDIDATE_OPERATORS += (row,)", "dynamic-table"),
    (GRAPH, "import kernel.graph.operators as o\no.GRAPH_OPERATORS = ()", "dynamic-table"),
]
KNOCK_ON = {
    ("change-surface", GRAPH),  # An operator may change with the seal, but not with these two.
    ("change-surface", "kernel/__init__.py"),
    ("import-contract", "kernel/__init__.py"),  # It imports the builders, which now import `os`.
    ("state", "kernel/graph/turns.py"),  # It reads the table that the command line now replaces.
}


def commit_a_copy(root):
    shutil.copytree(ROOT / "kernel", root / "kernel", ignore=shutil.ignore_patterns("__pycache__"))
    (root / "guards").mkdir()
    (root / "guards/__init__.py").touch()
    (root / "stamps.py").write_text("import datetime\ndef today():\n    return datetime.date.today()\n")
    policy = (ROOT / "pyproject.toml").read_text()  # `make check` guards the word problems, which are slow
    (root / "pyproject.toml").write_text(
        policy.replace('["kernel.cli",', '["kernel.problems", "kernel.cli",')
    )
    sections = (ROOT / ".importlinter").read_text().split("\n\n")
    kept = (each for each in sections if ":packages]" in each or "guards." not in each)
    (root / ".importlinter").write_text("\n\n".join(each for each in kept if ":guards]" not in each))
    git = ["git", "-c", "user.name=t", "-c", "user.email=t@example.invalid", "-c", "commit.gpgsign=false"]
    for command in (["init", "-q"], ["add", "."], ["commit", "-qm", "Start"]):
        subprocess.run([*git, *command], cwd=root, check=True)


def test_the_guard_finds_each_forbidden_edit_and_nothing_else(tmp_path, monkeypatch, capsys):
    commit_a_copy(tmp_path)
    edit_at = {}
    for number, edit in enumerate(EDITS):
        file, text, _ = edit
        before = (tmp_path / file).read_text(encoding="utf-8")
        (tmp_path / file).write_text(before + text.replace("NAME", f"added{number}") + "\n", encoding="utf-8")
        edit_at |= {(file, before.count("\n") + 1 + line): edit for line in range(text.count("\n") + 1)}

    monkeypatch.chdir(tmp_path)
    assert main(["check", "--base", "HEAD", "--format", "json", "--no-cache"]) == 1
    report = json.loads(capsys.readouterr().out)
    assert report["errors"] == []
    assert report["checked"]["modules"] > 25
    assert [report["checked"][key] for key in ("waived", "trusted", "baselined")] == [0, 0, 0]
    found = [(edit_at.get((each["path"], each["line"])), each) for each in report["findings"]]
    assert {edit for edit, finding in found if edit and finding["rule"] == edit[2]} == set(EDITS)
    assert {(finding["rule"], finding["path"]) for edit, finding in found if not edit} == KNOCK_ON
    # The faults of one table are merged, so an edit could hide one that the kernel already has.
    assert [finding["occurrences"] for _, finding in found if finding["rule"] == "dynamic-table"] == [1, 1]
    chain = next(finding["chain"] for _, finding in found if finding["rule"] == "time")
    assert [step["symbol"] for step in chain[1:]] == ["stamps.today", "datetime.date.today"]


def test_the_policy_allows_the_kernel_nothing():
    policy = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["authority-guard"]
    assert not policy.keys() & {"trusted", "baseline"}
    assert not any(key.startswith("allow") for scope in policy["scope"] for key in scope)
