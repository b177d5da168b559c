"""Runs git in one work tree."""

import os
import subprocess
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

from guards.policy.model import PolicyError
from guards.project.repository import repository_root

_GITLINK, SYMLINK = "160000", "120000"
"""The modes that git gives a submodule and a link."""


class GitError(PolicyError):
    """git ran, and refused."""


@dataclass(frozen=True, slots=True)
class Git:
    top: Path
    purpose: str
    """The flag that needs git, which starts each message."""
    environment: Mapping[str, str] = field(default_factory=lambda: dict(os.environ))

    @classmethod
    def around(cls, directory: Path, purpose: str) -> "Git":
        top = repository_root(directory)
        if top is None:
            raise PolicyError(f"{purpose}: {directory} is not in a git repository")
        git = cls(top, purpose)
        git.run("rev-parse", "--git-dir")  # a repository that git refuses is not a bad ref
        return git

    def with_variables(self, **variables: str) -> "Git":
        return replace(self, environment={**self.environment, **variables})

    def submodule(self, path: str) -> "Git | None":
        """None if it is not checked out. A hook's variables are for the outer repository, so they go."""
        if not (self.top / path / ".git").exists():
            return None
        local = self.run("rev-parse", "--local-env-vars").split()
        kept = {name: value for name, value in self.environment.items() if name not in local}
        return Git(self.top / path, self.purpose, kept)

    def gitlinks(self) -> dict[str, str]:
        """The path of each submodule in the index, with its commit."""
        return self._staged(_GITLINK)

    def symlinks(self) -> list[str]:
        """Those in the index."""
        return list(self._staged(SYMLINK))

    def _staged(self, mode: str) -> dict[str, str]:
        entries = (record.split("\t", 1) for record in self.records("ls-files", "-z", "--stage"))
        return {path: about.split()[1] for about, path in entries if about.startswith(mode)}

    def commit(self, ref: str) -> str | None:
        try:
            return self.run("rev-parse", "--verify", "--end-of-options", f"{ref}^{{commit}}").strip()
        except GitError:
            return None

    def path(self, name: str) -> Path:
        """Of one of git's own files, such as `MERGE_HEAD`."""
        return self.top / self.run("rev-parse", "--git-path", name).removesuffix("\n")

    def records(self, *arguments: str) -> list[str]:
        """The output of a command that is given `-z`."""
        return [record for record in self.run(*arguments).split("\0") if record]

    def run(self, *arguments: str, statuses: tuple[int, ...] = (0,)) -> str:
        try:
            done = subprocess.run(
                ["git", "--no-optional-locks", *arguments],
                cwd=self.top,
                env=self.environment,
                stdin=subprocess.DEVNULL,
                capture_output=True,
            )
        except OSError as error:
            raise PolicyError(f"{self.purpose} needs git, which cannot be run: {error.strerror}") from error
        if done.returncode not in statuses:
            raise GitError(f"{self.purpose}: git failed: {' '.join(os.fsdecode(done.stderr).split())}")
        return os.fsdecode(done.stdout)
