"""`--base` in the states that real repositories get into."""

import pytest

from guards.policy.model import PolicyError
from guards.project.history import changes_since
from tests.guards.surface.projects import commit, git, write


def paths(base, root):
    return {change.commit: change.paths for change in changes_since(base, root)}


def test_a_shallow_clone_fails_only_if_it_lacks_what_is_needed(tmp_path):
    origin, clone = tmp_path / "origin", tmp_path / "clone"
    origin.mkdir()
    first, second, third = (commit(origin, {name: ""}) for name in "abc")
    git(tmp_path, "clone", "-q", "--depth=2", origin.as_uri(), "clone")
    assert paths(second, clone) == {third: ("c",), None: ()}
    with pytest.raises(PolicyError, match="shallow clone"):
        changes_since(first, clone)


def test_a_boundary_commit_on_a_merged_branch_is_not_taken_to_add_every_file(tmp_path):
    origin = tmp_path / "origin"
    origin.mkdir()
    root = commit(origin, {"a": ""})
    base = commit(origin, {"b": ""})
    git(origin, "switch", "-qc", "side", root)
    commit(origin, {"c": ""})
    git(origin, "merge", "-q", "--no-edit", "main")
    git(tmp_path, "clone", "-q", "--depth=2", origin.as_uri(), "clone")
    with pytest.raises(PolicyError, match="shallow clone"):
        changes_since(base, tmp_path / "clone")


def test_a_merge_of_many_counts_for_its_own_edits_before_and_after_it_is_committed(tmp_path):
    base = commit(tmp_path, {"a": ""})
    sides = {}
    for name in ("one", "two", "main"):
        git(tmp_path, "switch", "-qC", name, base)
        sides[commit(tmp_path, {f"{name}.txt": name})] = (f"{name}.txt",)
    git(tmp_path, "merge", "-q", "--no-commit", "one", "two")
    assert paths(base, tmp_path) == {**sides, None: ()}
    write(tmp_path, {"a": "edited"})
    assert paths(base, tmp_path) == {**sides, None: ("a",)}
    merge = commit(tmp_path)
    assert paths(base, tmp_path) == {**sides, merge: ("a",), None: ()}


def test_the_users_settings_hide_nothing(tmp_path):
    inner = tmp_path / "vendor"
    inner.mkdir()
    commit(inner, {"a": ""})
    base = commit(tmp_path, {".gitmodules": '[submodule "v"]\npath = vendor\nurl = ./v\nignore = all\n'})
    for setting in ("diff.ignoreSubmodules all", "status.showUntrackedFiles no", "log.showRoot false"):
        git(tmp_path, "config", *setting.split())
    pinned = commit(inner, {"b": ""})
    write(tmp_path, {"new": ""})
    assert paths(base, tmp_path) == {None: ("new", "vendor")}
    git(tmp_path, "update-index", "--cacheinfo", f"160000,{pinned},vendor")
    bump = commit(tmp_path)
    assert paths(base, tmp_path) == {bump: ("new", "vendor"), None: ()}
