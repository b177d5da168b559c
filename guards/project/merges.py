"""Tells what the author of a merge changed from what git merged by itself."""

import tempfile
from collections.abc import Callable, Sequence

from guards.project.git import Git, GitError

# git's own defaults, in place of whatever the user has set.
_SETTINGS = ("merge.renames=true", "merge.directoryRenames=conflict", "merge.renormalize=false")
_MERGE = (*(word for each in _SETTINGS for word in ("-c", each)), "merge-tree", "--write-tree")
_NOBODY = {f"GIT_{who}_{what}": "nobody" for who in ("AUTHOR", "COMMITTER") for what in ("NAME", "EMAIL")}
_CONFLICTS = 1


def edited(git: Git, parents: Sequence[str], differing: Callable[[Git, str], set[str]]) -> set[str]:
    """The paths at which a merge differs from what git makes of its parents. That includes each conflict.

    `differing` gives the paths at which the merge differs from a tree.
    """
    with tempfile.TemporaryDirectory(prefix="authority-guard-") as objects:
        known = str(git.path("objects")).replace("\\", "\\\\").replace('"', '\\"')
        scratch = git.with_variables(
            GIT_OBJECT_DIRECTORY=objects, GIT_ALTERNATE_OBJECT_DIRECTORIES=f'"{known}"', **_NOBODY
        )
        try:
            return differing(scratch, _merged(scratch, parents))
        except GitError:  # git before 2.38 cannot merge without a work tree
            return set.intersection(*(differing(git, parent) for parent in parents))


def _merged(git: Git, parents: Sequence[str]) -> str:
    merged, *others = parents
    for other in others:
        tree = git.run(*_MERGE, "--allow-unrelated-histories", merged, other, statuses=(0, _CONFLICTS))
        links = ("-p", merged, "-p", other)
        merged = git.run("commit-tree", "--no-gpg-sign", "-m", "-", *links, tree.partition("\n")[0]).strip()
    return merged
