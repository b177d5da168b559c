"""Lists a project's folders, and tells which of them hold none of its code."""

import os
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from operator import attrgetter
from pathlib import Path
from typing import cast

from guards.policy.checkout import Checkout
from guards.policy.locating import OWN_FILE, PYPROJECT, may_hold_policy

Listing = Mapping[str, os.DirEntry[str]]

_NEVER_SOURCE = frozenset({"__pycache__", "node_modules", "site-packages"})
_BUILD_OUTPUT = frozenset({"build", "dist"})
_HEAD = 256
_NAME = attrgetter("name")


@dataclass(frozen=True, slots=True)
class _NewEntry:
    """Answers as an `os.DirEntry` does, for a file that an editor has not yet saved, or its new folder."""

    name: str
    path: str
    is_folder: bool

    def __fspath__(self) -> str:
        return self.path

    def is_file(self, *, follow_symlinks: bool = True) -> bool:
        return not self.is_folder

    def is_dir(self, *, follow_symlinks: bool = True) -> bool:
        return self.is_folder

    def is_symlink(self) -> bool:
        return False


class Folders:
    """Each folder is listed once, so that one run sees one version of it."""

    def __init__(self, checkout: Checkout) -> None:
        self._checkout = checkout
        self._listings: dict[str, Listing] = {}
        self._policies: dict[str, Path | None] = {}
        self.failures: dict[str, OSError] = {}
        """The folders that could not be listed, which read as empty."""

    def listing(self, folder: str) -> Listing:
        """In order of name."""
        if folder not in self._listings:
            try:
                with os.scandir(folder) as found:
                    entries = sorted(found, key=_NAME)
            except OSError as error:
                entries = []
                if not self._checkout.is_new_folder(folder):
                    self.failures[folder] = error
            if self._checkout.new_entries:
                entries = sorted([*entries, *self._new_in(folder)], key=_NAME)
            if absent := self._checkout.absent:
                real = os.path.realpath(folder)
                entries = [
                    each
                    for each in entries
                    if os.path.join(real, each.name) not in absent
                    and not (each.is_symlink() and self._checkout.hides(each.path))
                ]
            self._listings[folder] = {entry.name: entry for entry in entries}
        return self._listings[folder]

    def _new_in(self, folder: str) -> list[os.DirEntry[str]]:
        names = self._checkout.new_entries.get(os.path.realpath(folder), ())
        paths = {name: os.path.join(folder, name) for name in names}
        entries = [_NewEntry(name, path, self._checkout.is_new_folder(path)) for name, path in paths.items()]
        return cast("list[os.DirEntry[str]]", entries)

    def head(self, entry: os.DirEntry[str]) -> bytes:
        """The first bytes of a file, as an editor has it."""
        if not entry.is_file():
            return b""
        if (unsaved := self._checkout.unsaved_source(entry)) is not None:
            return unsaved[:_HEAD]
        with open(entry, "rb", buffering=0) as stream:
            return stream.read(_HEAD)

    def why_no_source(self, folder: os.DirEntry[str], *, at_top: bool) -> str | None:
        """What a folder is, if it is not the project's own code."""
        if folder.name.startswith("."):
            return "its name starts with a dot"
        names = self.listing(folder.path)
        if "__init__.py" in names:
            return None
        if "pyvenv.cfg" in names or "conda-meta" in names:
            return "it is a virtual environment"
        if folder.name in _NEVER_SOURCE or (at_top and folder.name in _BUILD_OUTPUT):
            return "it holds installed or built files"
        if ".git" in names and _is_linked_work_tree(Path(folder.path)):
            return "it is another work tree of a repository"
        return None

    def policy_in(self, folder: str) -> Path | None:
        names = self.listing(folder)
        if OWN_FILE in names:
            return Path(folder, OWN_FILE)
        if PYPROJECT in names and folder not in self._policies:
            shared = Path(folder, PYPROJECT)
            self._policies[folder] = shared if may_hold_policy(shared, self._checkout) else None
        return self._policies.get(folder)

    def policies_below(self, top: Path) -> Iterator[Path]:
        """The files, in the folders below `top`, that hold a policy. Links are not followed."""
        pending = [str(top)]
        for folder in pending:
            for entry in self.listing(folder).values():
                is_real = entry.is_dir(follow_symlinks=False)
                if is_real and not self.why_no_source(entry, at_top=folder == pending[0]):
                    pending.append(entry.path)
                    yield from filter(None, [self.policy_in(entry.path)])


def is_folder(entry: os.DirEntry[str]) -> bool:
    try:
        return entry.is_dir()
    except OSError:  # a link that leads back to itself
        return False


def _is_linked_work_tree(folder: Path) -> bool:
    """As `git worktree add` makes. A submodule's `.git` is a file too, and leads to no `commondir`."""
    try:
        target = os.fsdecode((folder / ".git").read_bytes()).removeprefix("gitdir:").strip()
        return (folder / target / "commondir").exists()
    except OSError:
        return False
