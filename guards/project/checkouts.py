"""Asks git for the files of a commit: the one that is being made, or one that exists."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from guards.policy.checkout import Checkout
from guards.policy.model import PolicyError
from guards.project.git import Git

_OTHERS = ("ls-files", "-z", "--others", "--exclude-standard")
_WHOLE_TREE = ("-c", "core.sparseCheckout=false", "-c", "core.splitIndex=false", "-c", "index.sparse=false")


def tracked(directory: Path) -> Checkout:
    """The work tree, less the files that git neither tracks nor ignores."""
    return Checkout(absent=frozenset(_untracked(Git.around(directory, "--tracked"))))


def _untracked(git: Git) -> Iterator[str]:
    yield from (str(git.top / path) for path in git.records(*_OTHERS))
    for path in git.gitlinks() if (git.top / ".gitmodules").exists() else ():
        if inner := git.submodule(path):
            yield from _untracked(inner)


@contextmanager
def revision(directory: Path, ref: str, purpose: str = "") -> Iterator[Checkout]:
    """A temporary copy of a commit. The work tree and its index are not touched."""
    git = Git.around(directory, purpose or f"--rev {ref}")
    commit = git.commit(ref)
    if commit is None:
        raise PolicyError(f"{git.purpose}: not a commit")
    with tempfile.TemporaryDirectory(prefix="authority-guard-") as scratch:
        copy = Path(scratch).resolve() / "tree"
        _copy(git, commit, copy)
        yield Checkout(copy=copy, original=git.top)


def _copy(git: Git, commit: str, target: Path) -> None:
    marker = target / ".git"  # so that the copy reads as the top of a repository
    marker.mkdir(parents=True)
    reader = git.with_variables(GIT_INDEX_FILE=str(marker / "index"), GIT_LFS_SKIP_SMUDGE="1")
    reader.run(*_WHOLE_TREE, "read-tree", "--no-recurse-submodules", commit)
    reader.run(*_WHOLE_TREE, "checkout-index", "--all", f"--prefix={target.as_posix()}/")
    for path, pinned in reader.gitlinks().items():
        inner = git.submodule(path)
        if inner and inner.commit(pinned):
            _copy(inner, pinned, target / path)
    for path in reader.symlinks():
        _keep_inside(target / path, Checkout(copy=target, original=git.top))
    _link_ignored(git, target)


def _keep_inside(link: Path, checkout: Checkout) -> None:
    """An absolute link into the work tree would show today's file in an old commit."""
    if link.is_symlink() and (place := link.readlink()).is_absolute():
        link.unlink()
        link.symlink_to(checkout.in_copy(place))


def ignored(git: Git) -> list[str]:
    """A folder that is ignored whole has one entry, which ends in a slash."""
    return git.records(*_OTHERS, "--ignored", "--directory")


def _link_ignored(git: Git, target: Path) -> None:
    """Ignored files are in no commit. They are often generated, and the commit's code imports them."""
    for path in ignored(git):
        link = target / path
        if link.parent.is_dir() and link.parent.resolve() == link.parent:
            with suppress(OSError):  # the commit has a file of that name, or the system makes no links
                os.symlink(git.top / path, link, target_is_directory=path.endswith("/"))
