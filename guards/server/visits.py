"""Where policies are looked for: in and below the workspace's folders, and where the editor has been."""

import os
from collections.abc import Collection, Iterable
from pathlib import Path

from guards.policy.checkout import DISK
from guards.project.folders import Folders


class Visits:
    """Closing a project's last file does not mend its findings, so the file is remembered.

    It is forgotten once it is closed and its folder has been taken out of the workspace.
    """

    def __init__(self) -> None:
        self._files: set[Path] = set()
        self._folders: set[Path] = set()
        self._below: list[Path] = []
        self._searched: tuple[int, list[Path]] | None = None

    def places(self, folders: Collection[Path], open_files: Iterable[Path], saves: int) -> list[Path]:
        """The folders are searched as `check --recursive` does, and again only once `saves` has changed."""
        if self._searched != (saves, [*folders]):
            search, tops = Folders(DISK).policies_below, (Path(os.path.realpath(each)) for each in folders)
            self._below = [file.parent for top in tops for file in search(top)]
            self._searched = saves, [*folders]
        self._folders.update(folders)
        removed = self._folders.difference(folders)
        self._files = {each for each in self._files if not _is_in(each, removed) or _is_in(each, folders)}
        self._files.update(open_files)
        return [*folders, *self._below, *sorted(self._files)]


def _is_in(file: Path, folders: Iterable[Path]) -> bool:
    """As they are written, or where their links lead."""
    return any(
        file.is_relative_to(each) or Path(os.path.realpath(file)).is_relative_to(os.path.realpath(each))
        for each in folders
    )
