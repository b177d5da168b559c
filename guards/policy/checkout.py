"""Which version of a project's files a run reads."""

import os
from collections.abc import Mapping, Set
from dataclasses import dataclass, field
from functools import cached_property
from itertools import takewhile
from pathlib import Path


@dataclass(frozen=True)
class Checkout:
    """By default, the files as they are on the disk."""

    absent: frozenset[str] = frozenset()
    """The real paths of files and folders that are taken not to be there, since git does not track them."""
    copy: Path | None = None
    """The top of a temporary copy of one commit, if that is what is read."""
    original: Path | None = None
    """The top of the work tree that the copy stands for."""
    unsaved: Mapping[str, bytes] = field(default_factory=dict, hash=False)
    """Python source or TOML to read in place of a file's own, by its real path. The file may be new."""

    def unsaved_source(self, file: str | os.DirEntry[str]) -> bytes | None:
        """Resolving the path of every file would be slow, so that is done only where it can matter."""
        if not self.unsaved:
            return None
        if isinstance(file, str):
            name, is_link = os.path.basename(file), os.path.islink(file)
        else:
            name, is_link = file.name, file.is_symlink()
        if is_link or name in self._unsaved_names:
            return self.unsaved.get(os.path.realpath(file))
        return None

    @cached_property
    def _unsaved_names(self) -> frozenset[str]:
        return frozenset(map(os.path.basename, self.unsaved))

    @cached_property
    def new_entries(self) -> Mapping[str, Set[str]]:
        """The names that saving would add to each folder, by its real path. The folder may be new itself."""
        entries: dict[str, set[str]] = {}
        for file in map(Path, self.unsaved):
            for each in takewhile(lambda path: not os.path.lexists(path), (file, *file.parents)):
                entries.setdefault(str(each.parent), set()).add(each.name)
        return entries

    def is_new_folder(self, path: str | Path) -> bool:
        """Whether it is not on the disk, and saving would make it."""
        return (
            bool(self.new_entries) and os.path.realpath(path) in self.new_entries and not os.path.exists(path)
        )

    def has_folder(self, path: Path) -> bool:
        return path.is_dir() or self.is_new_folder(path)

    def hides(self, path: str | Path) -> bool:
        """A link is hidden if it is absent itself, or leads to what is."""
        if not self.absent:
            return False
        folder, name = os.path.split(os.path.abspath(path))
        places = (Path(os.path.realpath(folder), name), Path(os.path.realpath(path)))
        return any(str(each) in self.absent for place in places for each in (place, *place.parents))

    def has(self, path: Path) -> bool:
        """A broken link counts, so that reading it fails aloud."""
        return os.path.lexists(path) and not self.hides(path)

    def in_copy(self, path: Path) -> Path:
        """Where a path of the work tree is read."""
        return _moved(path, self.original, self.copy)

    def in_work_tree(self, path: Path) -> Path:
        """The other way round. The cache and the virtual environment are always the work tree's."""
        return _moved(path, self.copy, self.original)


def _moved(path: Path, source: Path | None, target: Path | None) -> Path:
    if source and target:
        for place in (Path(os.path.abspath(path)), path.resolve()):
            if place.is_relative_to(source):
                return target / place.relative_to(source)
    return path


DISK = Checkout()
