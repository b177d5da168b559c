"""Where the editor has been, which is where policies are looked for."""

import os
from collections.abc import Collection, Iterable
from pathlib import Path


class Visits:
    """Closing a project's last file does not mend its findings, so the file is remembered.

    It is forgotten once it is closed and its folder has been taken out of the workspace.
    """

    def __init__(self) -> None:
        self._files: set[Path] = set()
        self._folders: set[Path] = set()

    def places(self, folders: Collection[Path], open_files: Iterable[Path]) -> list[Path]:
        self._folders.update(folders)
        removed = self._folders.difference(folders)
        self._files = {each for each in self._files if not _is_in(each, removed) or _is_in(each, folders)}
        self._files.update(open_files)
        return [*folders, *sorted(self._files)]


def _is_in(file: Path, folders: Iterable[Path]) -> bool:
    """As they are written, or where their links lead."""
    return any(
        file.is_relative_to(each) or Path(os.path.realpath(file)).is_relative_to(os.path.realpath(each))
        for each in folders
    )
