"""Walks a folder for the files that hold Python, and keeps a list of what it passes over."""

import os
import re
from collections.abc import Callable, Container, Iterator
from enum import StrEnum
from pathlib import Path
from typing import NamedTuple

from guards.project.folders import Folders, is_folder

Parts = tuple[str, ...]

_NATIVE_SUFFIXES = (".so", ".pyd", ".pyx", ".pyc")
_SHEBANG = re.compile(rb"(?:\xef\xbb\xbf)?#![^\n]*?[/ \t](?:i?python|pypy|uv run|pipx run)")
_NOT_IN_A_NAME = re.compile(r"[.*\\\ud800-\udfff]")  # as a policy writes one; the range is undecodable bytes
_COPY = re.compile(r"\.pyw?\W|~$")  # as in `job.py.orig` and `job.py.j2`


class Form(StrEnum):
    MODULE = "module"
    NATIVE = "native"
    SCRIPT = "script"  # Python source that no import statement can name
    NOTEBOOK = "notebook"


class File(NamedTuple):
    parts: Parts
    """Its path, from where the walk began."""
    location: str
    form: Form

    @property
    def is_package(self) -> bool:
        return self.form in (Form.MODULE, Form.NATIVE) and self.parts[-1].startswith("__init__.")

    @property
    def name(self) -> Parts:
        """A dot cannot stand in a part of a name, so `v1.2/etl.daily.py` is `v1-2.etl-daily`."""
        *folders, last = self.parts
        if self.form in (Form.MODULE, Form.NATIVE):
            last = last.partition(".")[0]
        else:
            last = last.removesuffix(".py") if "." in last else f"{last}-script"
        return as_name(*folders) if self.is_package else as_name(*folders, last)


class Skipped(NamedTuple):
    parts: Parts
    location: str
    reason: str


def as_name(*parts: str) -> Parts:
    if not _NOT_IN_A_NAME.search("".join(parts)):
        return parts
    return tuple(_NOT_IN_A_NAME.sub("-", part) for part in parts)


class Walk:
    """Of one folder. It does not enter the `fenced` ones, which have walks of their own."""

    def __init__(
        self,
        folders: Folders,
        top: Path,
        *,
        fenced: Container[str] = (),
        is_guarded: Callable[[Parts], bool] = lambda folder: False,
        only: str | None = None,
    ) -> None:
        """`only` is the one name to take from the top."""
        self.files: list[File] = []
        self.skipped: list[Skipped] = []
        self.entered: dict[Parts, str] = {}
        self._folders = folders
        self._fenced = fenced
        self._pending: list[tuple[str, Parts, tuple[str, ...]]] = [(str(top), (), (os.path.realpath(top),))]
        for folder, parts, above in self._pending:
            self.entered[parts], guarded = folder, is_guarded(parts)
            for name, entry in folders.listing(folder).items():
                if only and not parts and name.partition(".")[0] != only:
                    continue
                if is_folder(entry):
                    self._folder(entry, (*parts, name), above)
                elif form := form_of(folders, entry, thorough=guarded):
                    self._file(File((*parts, name), entry.path, form))
                elif name.isidentifier() and entry.is_symlink() and not os.path.exists(entry):
                    self.skipped.append(Skipped((*parts, name), entry.path, "it is a link to nothing"))

    def _folder(self, entry: os.DirEntry[str], parts: Parts, above: tuple[str, ...]) -> None:
        real = os.path.realpath(entry) if entry.is_symlink() else os.path.join(above[-1], entry.name)
        if entry.is_symlink() and any(Path(each).is_relative_to(real) for each in above):
            self.skipped.append(Skipped(parts, entry.path, "it is a link to a folder above it"))
        elif entry.path in self._fenced:
            pass
        elif reason := self._folders.why_no_source(entry, at_top=len(parts) == 1):
            self.skipped.append(Skipped(parts, entry.path, reason))
        else:
            self._pending.append((entry.path, parts, (*above, real)))

    def _file(self, file: File) -> None:
        if file.parts[-1].startswith("."):
            self.skipped.append(Skipped(file.parts, file.location, "its name starts with a dot"))
        elif file.form is Form.SCRIPT and _COPY.search(file.parts[-1]) and not file.location.endswith(".py"):
            self.skipped.append(Skipped(file.parts, file.location, "it is named as a copy or a template"))
        else:
            self.files.append(file)


def form_of(folders: Folders, entry: os.DirEntry[str], *, thorough: bool) -> Form | None:
    """A file with no suffix is opened, to see its first line. If `thorough`, any other is too."""
    stem, _, suffixes = entry.name.partition(".")
    if suffixes == "py" and not _NOT_IN_A_NAME.search(stem):
        return Form.MODULE
    if entry.name.endswith(_NATIVE_SUFFIXES):
        return Form.NATIVE if stem.isidentifier() else None
    if entry.name.lower().endswith(".ipynb"):
        return Form.NOTEBOOK
    if entry.name.lower().endswith((".py", ".pyw")):
        return Form.SCRIPT
    try:
        return Form.SCRIPT if (thorough or not suffixes) and _SHEBANG.match(folders.head(entry)) else None
    except OSError as error:  # one that may be a script must not pass unseen
        return Form.SCRIPT if thorough and not suffixes and isinstance(error, PermissionError) else None


def python_in(folders: Folders, top: str) -> Iterator[str]:
    """The files of Python source at any depth, hidden or not. Links are not followed."""
    pending = [top]
    while pending:
        for entry in folders.listing(pending.pop()).values():
            if entry.is_dir(follow_symlinks=False):
                pending.append(entry.path)
            elif form_of(folders, entry, thorough=False) not in (None, Form.NATIVE):
                yield entry.path
