"""Finds the project's modules. Nothing is imported: a module's name comes from its place below a root."""

import os
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from guards.policy.model import Policy
from guards.policy.names import lineage
from guards.project.errors import Error
from guards.project.folders import Folders

INSTALLED = "<site-packages>/"
"""Starts the path that reports show for a file of a followed dependency."""

_NEVER_SOURCE = frozenset({"__pycache__", "node_modules", "site-packages"})
_BUILD_OUTPUT = frozenset({"build", "dist"})
_NATIVE_SUFFIXES = (".so", ".pyd", ".pyx", ".pyc")
_TEST_FOLDERS = frozenset({"test", "tests", "testing"})
_TOOLING = frozenset({"setup", "noxfile", "manage", "docs", "examples", "scripts", "benchmarks", "__main__"})


class Source(NamedTuple):
    name: str
    path: str
    """As reports show it. Empty for a namespace package."""
    file: str
    is_package: bool
    native: bool = False
    followed: bool = False


def is_named_like_a_test(module: str) -> bool:
    parts = module.split(".")
    named = parts[-1] == "conftest" or parts[-1].startswith("test_") or parts[-1].endswith("_test")
    return named or parts[0] in _TEST_FOLDERS or "tests" in parts


def root_directories(policy: Policy) -> list[Path]:
    if policy.roots is not None:
        return list(dict.fromkeys(Path(os.path.normpath(policy.directory / root)) for root in policy.roots))
    source = policy.directory / "src"
    return [source, policy.directory] if source.is_dir() else [policy.directory]


def relative(file: str | Path, directory: Path) -> str:
    try:
        return os.path.relpath(file, directory).replace(os.sep, "/")
    except ValueError:  # another drive
        return Path(file).as_posix()


class Sources:
    def __init__(self, policy: Policy) -> None:
        self.modules: dict[str, Source] = {}
        self.clashes: dict[str, Error] = {}
        """Names that two files claim."""
        self.unreadable: dict[str, Error] = {}
        """Folders that could not be listed, by the name of their package."""
        self.roots = root_directories(policy)
        self._folders = Folders(policy.checkout)
        self._fenced = {str(root) for root in self.roots}
        self._data: dict[str, bytes | OSError] = {}
        for root in self.roots:
            shown = relative(root, policy.directory)
            self.add_tree(root, "" if shown == "." else f"{shown}/")
        if policy.roots is None and (policy.directory / "src/__init__.py").is_file():
            self.add_tree(policy.directory, "", only="src")  # `src` is itself a package in some projects

    def add_tree(self, root: Path, shown: str, only: str | None = None, *, followed: bool = False) -> None:
        for parts, file in self._files(str(root), only):
            stem, _, suffix = parts[-1].partition(".")
            is_package = stem == "__init__"
            name = ".".join(parts[:-1] if is_package else (*parts[:-1], stem))
            if name:
                self._add(Source(name, shown + "/".join(parts), file, is_package, suffix != "py", followed))

    def _add(self, source: Source) -> None:
        known = self.modules.get(source.name)
        if known is None or not known.path or (known.native and not source.native):
            self.modules[source.name] = source
        elif not source.native and not source.followed and not os.path.samefile(known.file, source.file):
            message = f"has the same module name, {source.name}, as {known.path}"
            self.clashes[source.name] = Error(source.path, None, message)
        for package in lineage(source.name.rpartition(".")[0]):
            if package in self.modules:
                break
            self.modules[package] = Source(package, "", "", True, followed=source.followed)

    def _files(self, root: str, only: str | None) -> Iterator[tuple[tuple[str, ...], str]]:
        pending: list[tuple[str, tuple[str, ...], tuple[str, ...]]] = [(root, (), (os.path.realpath(root),))]
        for folder, parts, above in pending:
            entries = self._folders.listing(folder).values()
            if error := self._folders.failures.get(folder):
                message = f"cannot be listed: {error.strerror}"
                self.unreadable[".".join(parts)] = Error("/".join(parts) or folder, None, message)
                continue
            names = {entry.name for entry in entries}
            if parts and "__init__.py" not in names and _holds_no_source(parts, names):
                continue
            for entry in entries:
                name = entry.name
                if name[0] == "." or (only and not parts and name.partition(".")[0] != only):
                    continue
                if _is_folder(entry):
                    real = os.path.realpath(entry) if entry.is_symlink() else os.path.join(above[-1], name)
                    loops = entry.is_symlink() and any(Path(each).is_relative_to(real) for each in above)
                    if "." not in name and not loops and (only or entry.path not in self._fenced):
                        pending.append((entry.path, (*parts, name), (*above, real)))
                elif name.partition(".")[2] == "py" or _is_native(name):
                    yield (*parts, name), entry.path

    def read(self, source: Source) -> bytes | OSError:
        """Each file is read once, so that one run sees one version of it."""
        data = self._data.get(source.file)
        if data is None:
            try:
                if not os.path.isfile(source.file):
                    raise OSError(0, "it is not a regular file")
                with open(source.file, "rb", buffering=0) as stream:
                    data = stream.read()
            except OSError as error:
                data = error
            self._data[source.file] = data
        return data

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

    def under(self, path: Path) -> list[str]:
        """The modules at or below a path."""
        place = os.path.realpath(path)
        folders = {os.path.dirname(each.file) for each in self.modules.values() if each.file}
        real = {folder: os.path.realpath(folder) for folder in folders}
        found = []
        for each in self.modules.values():
            if each.file and not each.followed:
                folder, name = os.path.split(each.file)
                file = os.path.join(real[folder], name)
                if (
                    file == place
                    or file.startswith(os.path.join(place, ""))
                    or each.file == os.path.abspath(path)
                ):
                    found.append(each.name)
        return found


def _is_native(name: str) -> bool:
    return name.endswith(_NATIVE_SUFFIXES) and name.partition(".")[0].isidentifier()


def _is_folder(entry: os.DirEntry[str]) -> bool:
    try:
        return entry.is_dir()
    except OSError:  # a link that leads back to itself
        return False


def _holds_no_source(parts: Sequence[str], names: set[str]) -> bool:
    is_environment = "pyvenv.cfg" in names or "conda-meta" in names
    return is_environment or parts[-1] in _NEVER_SOURCE or (len(parts) == 1 and parts[0] in _BUILD_OUTPUT)
