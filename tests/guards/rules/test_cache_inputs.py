"""A report depends on more than Python source. A cached run follows each of those inputs too."""

import shutil
import sys
from dataclasses import replace

import pytest

import guards
from guards.gate import engine
from guards.policy.checkout import Checkout
from guards.policy.reading import load_policy
from guards.project.cache import tool_digest
from tests.guards.rules.harness import POLICY, rules, write
from tests.guards.surface.projects import notebook

CONTRACTS = f'contracts = ".importlinter"\n{POLICY}'
FORBIDDING = """\
[importlinter]
root_package = core
[importlinter:contract:apart]
name = apart
type = forbidden
source_modules = core.a
forbidden_modules = core.b
"""
IMPORTING = {
    "authority-guard.toml": CONTRACTS,
    "core/a.py": "import core.b",
    "core/b.py": "",
    "core/c.py": "",
}


def run(root, *paths, absent=(), **options):
    policy = load_policy(root / "authority-guard.toml")
    policy = replace(policy, checkout=Checkout(frozenset(str(root.resolve() / each) for each in absent)))
    return engine.check(policy, [root / each for each in paths], engine.Options(**options))


def agreed(root, *paths, absent=()):
    report = run(root, *paths, absent=absent)
    assert report == run(root, *paths, absent=absent, cache=False)
    return report


def test_a_line_of_a_notebook_that_is_not_python(tmp_path):
    for line in ("!ls old", "!rm new"):
        write(tmp_path, {"authority-guard.toml": POLICY, "core/a.py": "", "core/n.ipynb": notebook(line)})
        assert agreed(tmp_path).findings[0].chain[0].source == line


def test_a_root_with_no_modules_that_is_gone(tmp_path):
    policy = f'roots = [".", "extra"]\n{POLICY}'
    assert agreed(
        write(tmp_path, {"authority-guard.toml": policy, "core/a.py": "N = 1", "extra/a.txt": ""})
    ).ok
    shutil.rmtree(tmp_path / "extra")
    with pytest.raises(guards.PolicyError, match="'extra' is not a directory"):
        run(tmp_path)


def test_a_copy_that_becomes_a_link_to_the_file_that_is_checked(tmp_path):
    write(tmp_path, {"authority-guard.toml": POLICY, "core/a.py": "input()", "core/b.py": "input()"})
    assert len(agreed(tmp_path, "core/a.py").findings) == 1
    (tmp_path / "core/b.py").unlink()
    (tmp_path / "core/b.py").symlink_to("a.py")
    assert len(agreed(tmp_path, "core/a.py").findings) == 2


def test_contracts_that_are_missing_or_empty_or_untracked(tmp_path):
    missing = agreed(write(tmp_path, IMPORTING))
    empty = agreed(write(tmp_path, {".importlinter": ""}))
    untracked = agreed(tmp_path, absent=[".importlinter"])
    assert len({missing.errors, empty.errors, untracked.errors}) == 3


def test_contracts_that_are_edited_during_a_run(tmp_path):
    def loosen(done, total):
        write(tmp_path, {".importlinter": FORBIDDING.replace("core.b", "core.c")})

    assert run(write(tmp_path, IMPORTING | {".importlinter": FORBIDDING}), progress=loosen).ok
    assert rules(agreed(write(tmp_path, {".importlinter": FORBIDDING}))) == ["import-contract"]


def test_a_workspace_that_changes_what_an_import_means_and_renames_no_module(tmp_path):
    files = {"authority-guard.toml": POLICY, "core/a.py": "import yaml\ndef f(): yaml.safe_load('a')"}
    for member in "xy":
        files |= {f"{member}/pyproject.toml": "", f"{member}/yaml.py": "def safe_load(text): input()"}
    assert agreed(write(tmp_path, files, packages=False)).ok
    write(tmp_path, {"pyproject.toml": '[tool.uv.workspace]\nmembers = ["x", "y"]\n'})
    assert set(rules(agreed(tmp_path))) == {"console"}


def test_another_python_has_other_builtins(tmp_path, monkeypatch):
    write(tmp_path, {"authority-guard.toml": POLICY, "core/a.py": "def f(): return input()"})
    before = agreed(tmp_path)
    try:
        monkeypatch.setattr(sys, "version", f"{sys.version} and later")
        monkeypatch.setattr("guards.infer.resolver.BUILTINS", frozenset())
        tool_digest.cache_clear()
        assert agreed(tmp_path) != before
    finally:
        tool_digest.cache_clear()
