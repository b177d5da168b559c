import json

import pytest

from guards.policy.globs import any_matches
from guards.project.history import changes_since
from tests.guards.surface.projects import CLEAN, POLICY, commit, git, write

PROJECT = {
    "authority-guard.toml": f'{POLICY}only-with = ["tests/**"]\n',
    "core/__init__.py": CLEAN["core.py"],
    "core/rates.py": "RATE = 1\n",
    "solver.py": "",
}
EDIT = {"core/rates.py": "RATE = 2\n"}


@pytest.fixture
def strays(cli):
    def call(base, *arguments):
        run = cli("check", "--format", "json", "--base", base, *arguments)
        findings = json.loads(run.out)["findings"]
        assert run.status == bool(findings)
        assert all(finding["rule"] == "change-surface" for finding in findings)
        return [(finding["symbol"], finding["path"]) for finding in findings]

    return call


def test_each_commit_is_judged_on_its_own(strays, tmp_path):
    base = commit(tmp_path, PROJECT)
    commit(tmp_path, {**EDIT, "tests/deep/test_rates.py": ""})
    commit(tmp_path, {"solver.py": "A = 1\n"})
    assert strays(base) == []
    mixed = commit(tmp_path, {"core/rates.py": "RATE = 3\n", "solver.py": "A = 2\n"})
    commit(tmp_path, {"solver.py": "A = 1\n"})
    assert strays(base) == [(mixed, "solver.py")]
    assert strays(mixed) == []


def test_the_uncommitted_change_has_untracked_files_of_any_name(strays, tmp_path):
    commit(tmp_path, PROJECT)
    odd = 'new/:a "b",\n\u00e9.txt'
    write(tmp_path, {odd: ""})
    assert strays("HEAD") == []
    write(tmp_path, EDIT)
    assert strays("HEAD") == [("uncommitted", odd)]
    head = commit(tmp_path, {":odd": ""})
    assert strays("HEAD~") == [(head, ":odd"), (head, odd)]


def test_a_rename_out_of_the_scope_touches_both_names(strays, tmp_path):
    base = commit(tmp_path, PROJECT)
    git(tmp_path, "mv", "core/rates.py", "rates.py")
    assert strays(base) == [("uncommitted", "rates.py")]
    moved = commit(tmp_path)
    assert strays(base) == [(moved, "rates.py")]


def test_a_policy_in_a_subdirectory_sees_the_whole_repository(strays, cli, tmp_path):
    base = commit(tmp_path, {f"app/{name}": text for name, text in PROJECT.items()})
    mixed = commit(tmp_path, {"app/core/rates.py": "", "app/tests/a.py": "", "tests/b.py": ""})
    assert strays(base, "app") == [(mixed, "../tests/b.py")]
    assert "::error file=tests/b.py," in cli("check", "app", "--base", base, "--format", "github").out


def test_a_merge_counts_only_for_what_its_author_changed(tmp_path):
    def lines(first, last):
        return {"shared.txt": f"{first}\n1\n2\n3\n4\n{last}\n"}

    base = commit(tmp_path, lines("a", "z"))
    commit(tmp_path, {**lines("A", "z"), "ours.txt": ""})
    git(tmp_path, "switch", "-qc", "side", base)
    commit(tmp_path, {**lines("a", "Z"), "theirs.txt": ""})
    git(tmp_path, "merge", "-q", "--no-commit", "main")
    merge = commit(tmp_path, {"slipped-in.txt": ""})
    assert {change.commit: change.paths for change in changes_since(base, tmp_path)}[merge] == (
        "slipped-in.txt",
    )


@pytest.mark.parametrize("base", ["nowhere", "--all", ""])
def test_a_bad_ref_cannot_be_checked(cli, tmp_path, base):
    commit(tmp_path, PROJECT)
    status, out, err = cli("check", f"--base={base}")
    assert (status, out) == (2, "")
    assert err.startswith(f"error: --base {base}: not a commit")


def test_outside_a_repository_it_cannot_be_checked(cli, tmp_path):
    write(tmp_path, PROJECT)
    status, _, err = cli("check", "--base", "main")
    assert (status, "is not in a git repository" in err) == (2, True)


@pytest.mark.parametrize(
    ("glob", "inside", "outside"),
    [
        ("tests/**", "tests/a/b.py", "tests"),
        ("./docs/", "docs/a/b.md", "docs2/a.md"),
        ("*.md", "README.md", "docs/a.md"),
        ("**/*.md", "README.md", "../README.md"),
        ("src/**/test_*.py", "src/a/b/test_c.py", "src/a/c.py"),
        ("../docs/**", "../docs/a.md", "docs/a.md"),
    ],
)
def test_globs(glob, inside, outside):
    assert any_matches([glob], inside)
    assert not any_matches([glob], outside)
