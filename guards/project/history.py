"""Asks git which paths each change since a commit has touched.

Each command is git's plumbing, or has flags that override its settings, so everyone gets one answer.
"""

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from guards.policy.model import PolicyError
from guards.project import merges
from guards.project.cache import FOLDER
from guards.project.git import Git
from guards.project.sources import relative

_PATHS = ("-z", "--no-renames", "--ignore-submodules=none", "--no-ext-diff", "--no-color", f"-O{os.devnull}")
_LOG = ("log", *_PATHS, "--raw", "--root", "--no-merges", "--no-show-signature", "--encoding=UTF-8")
_LIST = ("rev-list", "--topo-order", "--reverse", "--encoding=UTF-8", "--format=%P%x00%s%x00")
_FETCH = "this is a shallow clone; fetch more history, as with `git fetch --unshallow`"


@dataclass(frozen=True, slots=True)
class Change:
    commit: str | None
    """None for the uncommitted change."""
    subject: str
    paths: tuple[str, ...]
    """Relative to the directory that was asked about. A rename touches both of its names."""


@dataclass(frozen=True, slots=True)
class _Commit:
    name: str
    parents: Sequence[str]
    subject: str


def changes_since(
    base: str, directory: Path, *, rev: str | None = None, staged: bool = False
) -> list[Change]:
    """Each commit that HEAD has and `base` has not, oldest first, and then the uncommitted change.

    With `rev`, the commits lead up to it, and nothing is uncommitted. With `staged`, the index alone counts.
    """
    history = _History(Git.around(directory, f"--base {base}"), base, rev)
    changes = [*history.committed()]
    if rev is None:
        changes.append((None, "", history.uncommitted(staged)))
    return [
        Change(commit, subject, tuple(sorted(relative(history.top / path, directory) for path in paths)))
        for commit, subject, paths in changes
    ]


@dataclass(frozen=True, slots=True)
class Fork:
    """Where a change parts from its base, and the paths that differ since, from the repository's top."""

    commit: str
    paths: frozenset[str]
    unstaged: frozenset[str]
    """Those that differ on the disk, where only the index counts for `paths`."""


def fork(git: Git, base: str, *, rev: str | None = None, staged: bool = False) -> Fork:
    return _History(git, base, rev).fork(rev, staged)


class _History:
    def __init__(self, git: Git, base: str, rev: str | None) -> None:
        self.top = git.top
        self._git = git
        self._is_shallow = git.run("rev-parse", "--is-shallow-repository").strip() == "true"
        start, head = git.commit(base), git.commit(rev or "HEAD")
        if not (start and head and self._related(start, head)):
            advice = f"; {_FETCH}" if self._is_shallow else ""
            raise PolicyError(f"{git.purpose}: not a commit that shares history with {rev or 'HEAD'}{advice}")
        self._heads = [head] if rev else list(dict.fromkeys((head, *self._being_merged())))
        self._start = start
        self._range = (*self._heads, f"^{start}", "--")

    def fork(self, rev: str | None, staged: bool) -> Fork:
        commit = self._git.run("merge-base", self._start, *self._heads).strip()
        paths = _differing(self._git, commit, *(self._heads if rev else ["--cached"] if staged else []))
        if not (rev or staged):
            paths.update(self._git.records("ls-files", "-z", "--others", "--exclude-standard"))
        unstaged = _differing(self._git) if staged and not rev else set()
        kept = (path.removesuffix("/") for path in paths if FOLDER not in path.split("/"))
        return Fork(commit, frozenset(kept), frozenset(unstaged))

    def _related(self, one: str, other: str) -> bool:
        return bool(self._git.run("merge-base", one, other, statuses=(0, 1)))

    def _being_merged(self) -> list[str]:
        """The `pre-merge-commit` hook runs before `MERGE_HEAD` is written, and is told by variables."""
        file = self._git.path("MERGE_HEAD")
        told = (name.removeprefix("GITHEAD_") for name in os.environ if name.startswith("GITHEAD_"))
        names = file.read_text(encoding="ascii").split() if file.exists() else sorted(told)
        return list(filter(None, map(self._git.commit, names)))

    def committed(self) -> Iterator[tuple[str | None, str, set[str]]]:
        commits = [*self._commits()]
        if self._is_shallow and (cut := [each.name for each in commits if not each.parents]):
            raise PolicyError(f"{self._git.purpose}: the history before {cut[0][:10]} is missing: {_FETCH}")
        plain = self._paths_by_commit()
        for commit in commits:
            is_merge = len(commit.parents) > 1
            paths = self._in_merge(commit.parents, commit.name) if is_merge else plain[commit.name]
            yield commit.name, commit.subject, paths

    def _commits(self) -> Iterator[_Commit]:
        for record in self._git.run(*_LIST, *self._range).split("\0\n")[:-1]:
            names, _, subject = record.partition("\0")
            _, name, *parents = names.split()
            yield _Commit(name, parents, subject)

    def _paths_by_commit(self) -> dict[str, set[str]]:
        found: dict[str, set[str]] = {}
        paths: set[str] = set()
        fields = iter(self._git.records(*_LOG, "--format=%H", *self._range))
        for field in fields:
            if field.lstrip("\n").startswith(":"):
                paths.add(next(fields))
            else:
                paths = found[field.strip()] = set()
        return found

    def uncommitted(self, staged: bool) -> set[str]:
        paths = self._in_merge(self._heads, "--cached")
        if not staged:
            paths |= _differing(self._git)
            paths.update(self._git.records("ls-files", "-z", "--others", "--exclude-standard"))
        return {path.removesuffix("/") for path in paths if FOLDER not in path.split("/")}

    def _in_merge(self, parents: Sequence[str], result: str) -> set[str]:
        """What the author changed. `result` is a commit, or `--cached` for the index."""
        first, *others = parents
        if not others:
            return _differing(self._git, first, result)
        if self._is_shallow and not all(self._related(first, other) for other in others):
            raise PolicyError(f"{self._git.purpose}: the base of a merge is missing: {_FETCH}")
        return merges.edited(self._git, parents, lambda git, tree: _differing(git, tree, result))


def _differing(git: Git, *sides: str) -> set[str]:
    """With no sides, between the index and the work tree."""
    return set(git.records("-c", "diff.autoRefreshIndex=true", "diff", "--name-only", *_PATHS, *sides, "--"))
