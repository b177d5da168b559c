"""Asks git which paths each change since a commit has touched."""

import os
import subprocess
from dataclasses import dataclass
from pathlib import Path

from guards.policy.model import PolicyError
from guards.project.repository import repository_root

# Each option overrides a setting that would change what is listed, or how.
_LOG = ("log", "-z", "--raw", "--root", "--topo-order", "--no-renames", "--no-show-signature", "--no-color")
_STATUS = ("status", "-z", "--porcelain", "--no-renames", "--untracked-files=all")


@dataclass(frozen=True, slots=True)
class Change:
    commit: str | None
    """None for the uncommitted change: staged, unstaged and untracked files together."""
    subject: str
    paths: tuple[str, ...]
    """Relative to the directory that was asked about. A rename touches both of its names."""


class _GitError(PolicyError):
    pass


def changes_since(base: str, directory: Path) -> list[Change]:
    """Each commit that HEAD has and `base` has not, oldest first, and then the uncommitted change."""
    root = repository_root(directory)
    if root is None:
        raise PolicyError(f"--base {base}: {directory} is not in a git repository")
    commits = _commits(root, _start(root, base))
    uncommitted = [record[3:] for record in _git(root, *_STATUS).split("\0") if record]
    return [
        Change(commit, subject, tuple(sorted({_relative(root / path, directory) for path in paths})))
        for commit, subject, paths in (*commits, (None, "", uncommitted))
    ]


def _start(root: Path, base: str) -> str:
    _git(root, "rev-parse", "--git-dir")  # a repository that git refuses is not a bad ref
    try:
        start = _git(root, "rev-parse", "--verify", "--end-of-options", f"{base}^{{commit}}").strip()
        _git(root, "merge-base", start, "HEAD")
    except _GitError as error:
        raise PolicyError(
            f"--base {base}: not a commit that shares history with HEAD; "
            "in a shallow clone, fetch the whole history first"
        ) from error
    return start


def _commits(root: Path, start: str) -> list[tuple[str, str, list[str]]]:
    """A merge counts for what its author changed, not for what git merged by itself."""
    selection = ("--format=%H %s", f"{start}..HEAD", "--")
    try:
        log = _git(root, *_LOG, "--remerge-diff", *selection)
    except _GitError:  # before git 2.36: the files that differ from every parent
        log = _git(root, *_LOG, "-c", *selection)
    commits: list[tuple[str, str, list[str]]] = []
    fields = iter(log.split("\0"))
    for field in fields:
        if field.lstrip("\n").startswith(":"):
            commits[-1][2].append(next(fields))
        elif field.strip():
            commit, _, subject = field.strip().partition(" ")
            commits.append((commit, subject, []))
    return commits[::-1]  # under `--reverse`, git remerges from the wrong base


def _relative(path: Path, directory: Path) -> str:
    return Path(os.path.relpath(path, directory)).as_posix()


def _git(root: Path, *arguments: str) -> str:
    try:
        done = subprocess.run(["git", "--no-optional-locks", *arguments], cwd=root, capture_output=True)
    except OSError as error:
        raise PolicyError(f"--base needs git, which cannot be run: {error.strerror}") from error
    if done.returncode:
        raise _GitError(f"--base: git {arguments[0]} failed: {' '.join(os.fsdecode(done.stderr).split())}")
    return os.fsdecode(done.stdout)
