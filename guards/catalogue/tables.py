"""Reads the catalogue's TOML files, and no more of them than a run needs.

`stdlib/` and `third_party/` are read at the start. A file in `libraries/` or `derived/` is named after one
top-level package, and is read when a name of that package is first asked for. A table may be in both: what
is written in the first wins over what a script derived into the second.
"""

import json
import re
import tomllib
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

Table = Mapping[str, Any]

DATA = Path(__file__).with_name("data")

_HEADER = re.compile(r'^\["?([\w.]+)"?\]$', re.MULTILINE)
_TEXTS = re.compile(r'\btext = (\[(?:"[^"]*",? ?)*\])')


@dataclass(frozen=True, slots=True)
class Paths:
    """What a script found out of a package's names, wherever they are imported from."""

    homes: Mapping[str, str] = field(default_factory=dict)
    """For a name, the other name of the same object whose entry it shares."""
    harmless: frozenset[str] = frozenset()
    """Exceptions and literal constants, in modules that are otherwise impure."""
    modules: frozenset[str] = frozenset()
    """All that lies above one of those names."""


_NO_PATHS = Paths()


class Tables(Mapping[str, Table]):
    """A run needs a few dozen of the tables, so each is parsed when it is first asked for."""

    def __init__(
        self, documents: Iterable[str], libraries: Iterable[Path] = (), derived: Iterable[Path] = ()
    ) -> None:
        self._written: dict[str, str] = {}
        self._derived: dict[str, str] = {}
        self._parsed: dict[str, Table] = {}
        self._paths: dict[str, Paths] = {}
        self._namespaces: set[str] = set()
        self._unread_libraries = {file.stem: file for file in libraries}
        self._unread_derived = {file.stem: file for file in derived}
        self._documents = list(documents)
        for document in self._documents:
            self._add(document, self._written)

    def _add(self, document: str, bodies: dict[str, str]) -> str:
        """Returns what comes before the first table."""
        preamble, *parts = _HEADER.split(document)
        for name, body in zip(parts[::2], parts[1::2], strict=True):
            if name in bodies:
                raise ValueError(f"the catalogue has two tables for {name}")
            bodies[name] = body
            self._namespaces.add(name)
            self._namespaces.update(_above(name))
        return str(preamble)

    def _read(self, name: str) -> None:
        package = name.partition(".")[0]
        if file := self._unread_libraries.pop(package, None):
            self._add(file.read_text(encoding="utf-8"), self._written)
        if file := self._unread_derived.pop(package, None):
            preamble = self._add(file.read_text(encoding="utf-8"), self._derived)
            self._paths[package] = _paths(tomllib.loads(preamble))

    def __getitem__(self, name: str) -> Table:
        if name not in self._parsed:
            if name not in self:
                raise KeyError(name)
            written, derived = (tomllib.loads(each.get(name, "")) for each in (self._written, self._derived))
            self._parsed[name] = _merged(written, derived)
        return self._parsed[name]

    def __contains__(self, name: object) -> bool:
        self._read(str(name))
        return name in self._written or name in self._derived

    def __iter__(self) -> Iterator[str]:
        for package in [*self._unread_libraries, *self._unread_derived]:
            self._read(package)
        return iter(self._written | self._derived)

    def __len__(self) -> int:
        return sum(1 for _ in self)

    def is_namespace(self, name: str) -> bool:
        """Whether the name has a table, or something below it has."""
        self._read(name)
        return name in self._namespaces

    def paths(self, name: str) -> Paths:
        """Those of the name's top-level package."""
        self._read(name)
        return self._paths.get(name.partition(".")[0], _NO_PATHS)

    def texts(self) -> frozenset[str]:
        """What the `text` keys list. Only the files that are read at the start may have one."""
        lists = {each for document in self._documents for each in _TEXTS.findall(document)}
        return frozenset(text for each in lists for text in json.loads(each))


class GivenTables(Tables):
    """Tables that are already parsed."""

    def __init__(self, tables: Mapping[str, Table]) -> None:
        super().__init__(f'["{name}"]\n' for name in tables)
        self._parsed.update(tables)


def _above(name: str) -> Iterator[str]:
    while name := name.rpartition(".")[0]:
        yield name


def _paths(preamble: Table) -> Paths:
    """Each key of `homes` is a module, and lists `home` or `name=home`."""
    homes = {}
    for module, listed in preamble.get("homes", {}).items():
        for each in listed:
            name, _, home = each.rpartition("=")
            homes[f"{module}.{name or home.rpartition('.')[2]}"] = home
    harmless = preamble.get("harmless", {})
    modules = {*preamble.get("homes", ()), *harmless}
    return Paths(
        homes,
        frozenset(f"{module}.{name}" for module, names in harmless.items() for name in names),
        frozenset(modules.union(*map(_above, modules))),
    )


def _merged(written: Table, derived: Table) -> Table:
    """Lists are joined. Where both give one value, the written one stands."""
    table = {**derived, **written}
    for key in written.keys() & derived.keys():
        if isinstance(written[key], list):
            table[key] = [
                *written[key],
                *(each for each in derived[key] if not _is_overruled(each, written[key])),
            ]
        elif isinstance(written[key], dict):
            table[key] = _merged(written[key], derived[key])
    return table


def _is_overruled(derived: object, written: list[object]) -> bool:
    """A written case of what an argument makes a call return takes the place of a rule for its absence."""
    absent = derived.get("unless", ()) if isinstance(derived, dict) else ()
    cases = (each for each in written if isinstance(each, dict) and "returns" in each)
    return any(name in absent for each in cases for name in each.get("if", ()))


def read_tables(directory: Path = DATA, *, derived: Iterable[Path] | None = None) -> Tables:
    """`derived` names the files to take in place of those in `derived/`."""

    def files(*folders: str) -> list[Path]:
        return [file for folder in folders for file in sorted((directory / folder).glob("*.toml"))]

    documents = (file.read_text(encoding="utf-8") for file in files("stdlib", "third_party"))
    return Tables(documents, files("libraries"), files("derived") if derived is None else derived)
