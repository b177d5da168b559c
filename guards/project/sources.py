"""Finds the project's modules. Nothing is imported: a module's name comes from its place below a root."""

import os
from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from guards.policy.model import Policy, PolicyError
from guards.policy.names import lineage
from guards.project import notebooks
from guards.project.errors import Error
from guards.project.files import File, Form, Parts, Walk, as_name
from guards.project.folders import Folders
from guards.project.naming import Named, Naming, prefix_of
from guards.project.roots import Root, roots_of
from guards.syntax.tree import Failure

INSTALLED = "<site-packages>/"
"""Starts the path that reports show for a file of a followed dependency."""

_TEST_FOLDERS = frozenset({"test", "tests", "testing"})
_TOOLING = frozenset({"setup", "noxfile", "manage", "docs", "examples", "scripts", "benchmarks", "__main__"})


class Source(NamedTuple):
    name: str
    path: str
    """As reports show it. Empty for a namespace package."""
    file: str
    is_package: bool
    form: Form = Form.MODULE
    followed: bool = False
    root: Root | None = None
    alias: str = ""
    """Its other name, if it lies below two roots."""

    @property
    def native(self) -> bool:
        return self.form is Form.NATIVE


def is_named_like_a_test(module: str) -> bool:
    parts = module.split(".")
    named = parts[-1] == "conftest" or parts[-1].startswith("test_") or parts[-1].endswith("_test")
    return named or parts[0] in _TEST_FOLDERS or "tests" in parts


def relative(file: str | Path, directory: Path) -> str:
    try:
        return os.path.relpath(file, directory).replace(os.sep, "/")
    except ValueError:  # another drive
        return Path(file).as_posix()


class Sources:
    def __init__(self, policy: Policy) -> None:
        self.policy = policy
        self.modules: dict[str, Source] = {}
        self.clashes: dict[str, Error] = {}
        """Names that two files claim."""
        self.aliases: dict[str, str] = {}
        """The module that each alias stands for."""
        self.folders = Folders(policy.checkout)
        self.roots = roots_of(policy)
        self.walks = {root: self._walk(root) for root in self.roots}
        self.searched = {folder for walk in self.walks.values() for folder in walk.entered.values()}
        """The folders in which modules were looked for, and the files that led to those of dependencies."""
        self.naming = Naming(policy, {root: walk.files for root, walk in self.walks.items()})
        self.notebooks: dict[str, notebooks.Notebook] = {}
        """Those that have been read, by the path that reports show."""
        self._data: dict[str, bytes | Failure] = {}
        self._shown = {root: relative(root.folder, policy.directory) for root in self.roots}
        for each in sorted(self.naming.named(), key=lambda each: _is_renamed(each.file)):
            self._add_named(each)
        self.aliases |= {
            each.alias: name
            for name, each in self.modules.items()
            if each.alias and not (each.alias in self.modules and self.modules[each.alias].path)
        }
        for alias in self.aliases:
            self._add_packages(alias, followed=False)

    def _walk(self, root: Root) -> Walk:
        starts = (root.package, prefix_of(root, self.roots))

        def is_guarded(folder: Parts) -> bool:
            name = as_name(*folder)
            return any(self.policy.guards(".".join((*start, *name))) for start in starts)

        fenced = {str(each.folder) for each in self.roots}
        return Walk(self.folders, root.folder, fenced=fenced, is_guarded=is_guarded)

    def _add_named(self, named: Named) -> None:
        file, root, name, alias = named
        while _is_renamed(file) and name in self.modules:  # as `a.b.py` would be, beside `a-b.py`
            name += "-"
        path = "/".join((self._shown[root], *file.parts)).removeprefix("./")
        if name:
            self._add(Source(name, path, file.location, file.is_package, file.form, False, root, alias))

    def add_followed(self, files: Iterable[File], package: Parts = ()) -> None:
        """As in Python, a package comes before a module of the same name."""
        for file in sorted(files, key=lambda each: not each.is_package):
            name = ".".join((*package, *file.name))
            if file.form in (Form.MODULE, Form.NATIVE) and name not in self.aliases:
                path = INSTALLED + "/".join((*package, *file.parts))
                self._add(Source(name, path, file.location, file.is_package, file.form, followed=True))

    def _add(self, source: Source) -> None:
        known = self.modules.get(source.name)
        if known is None or not known.path or (known.native and not source.native):
            self.modules[source.name] = source
        elif not source.native and not source.followed and not _is_same(known.file, source.file):
            message = f"has the same module name, {source.name}, as {known.path}"
            self.clashes[source.name] = Error(source.path, None, message)
        self._add_packages(source.name, followed=source.followed)

    def _add_packages(self, name: str, *, followed: bool) -> None:
        for package in lineage(name.rpartition(".")[0]):
            if package in self.modules:
                break
            if package not in self.aliases:
                self.modules[package] = Source(package, "", "", True, followed=followed)

    def canonical(self, name: str) -> str:
        """The name of the module that an import of `name` gives."""
        return self.aliases.get(name, name)

    def read(self, source: Source) -> bytes | Failure:
        """A file's Python source. Each is read once, so that one run sees one version of it."""
        data = self._data.get(source.file)
        if data is None:
            data = self._bytes_of(source.file)
            if source.form is Form.NOTEBOOK and isinstance(data, bytes):
                data = self._code_of(source, data)
            self._data[source.file] = data
        return data

    def _bytes_of(self, file: str) -> bytes | Failure:
        if (unsaved := self.policy.checkout.unsaved_source(file)) is not None:
            return unsaved
        try:
            if not os.path.isfile(file):
                raise OSError(0, "it is not a regular file")
            with open(file, "rb", buffering=0) as stream:
                return stream.read()
        except OSError as error:
            return Failure(f"cannot be read: {error.strerror}", lasting=False)

    def _code_of(self, source: Source, data: bytes) -> bytes | Failure:
        notebook = notebooks.read(data)
        if isinstance(notebook, Failure):
            return notebook
        self.notebooks[source.path] = notebook
        return notebook.script

    def home(self, name: str) -> str | None:
        """The module that a dotted name is, or is within."""
        return next(filter(self.modules.__contains__, lineage(name)), None)

    def texts(self, sources: Iterable[Source]) -> Iterator[tuple[str, bytes]]:
        """The name and bytes of each that can be read."""
        return ((each.name, data) for each in sources if isinstance(data := self.read(each), bytes))

    def files(self) -> list[Source]:
        """The first-party modules that have Python source."""
        return [each for each in self.modules.values() if each.path and not each.native and not each.followed]

    def standing_clashes(self) -> list[Error]:
        """Roots may each have their own tests and scripts. Such a clash matters only if it is reached."""
        return [
            error
            for name, error in self.clashes.items()
            if not is_named_like_a_test(name) and name.partition(".")[0] not in _TOOLING
        ]

    def modules_at(self, paths: Sequence[Path]) -> set[str]:
        found = {path: self.under(path) for path in paths}
        if empty := [path for path, names in found.items() if not names]:
            raise PolicyError(
                f"{path}: "
                + ("holds no Python module below the roots" if path.exists() else "no such file or directory")
                for path in empty
            )
        return {name for names in found.values() for name in names}

    def under(self, path: Path) -> list[str]:
        """The modules at or below a path, as it is written and where its links lead."""
        found: dict[str, None] = {}
        real, written = os.path.realpath(path), os.path.abspath(path)
        for place in (real, written) if os.path.realpath(written) == real else (real,):
            start = os.path.join(place, "")
            index = bisect_left(self._places, (start, ""))
            while index < len(self._places) and self._places[index][0].startswith(start):
                found[self._places[index][1]] = None
                index += 1
        return list(found)

    @cached_property
    def _places(self) -> list[tuple[str, str]]:
        """Each path that leads to a module, ended by a separator, with the module's name."""
        own = [each for each in self.modules.values() if each.file and not each.followed]
        real = {folder: os.path.realpath(folder) for folder in {os.path.dirname(each.file) for each in own}}
        places = set()
        for each in own:
            folder, name = os.path.split(each.file)
            files = [each.file, os.path.join(real[folder], name)]
            files += [os.path.realpath(each.file)] if os.path.islink(each.file) else []
            places |= {(os.path.join(file, ""), each.name) for file in files}
        return sorted(places)


def _is_renamed(file: File) -> bool:
    return file.form in (Form.SCRIPT, Form.NOTEBOOK) or as_name(*file.parts[:-1]) != file.parts[:-1]


def _is_same(one: str, other: str) -> bool:
    return os.path.realpath(one) == os.path.realpath(other)
