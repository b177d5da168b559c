"""Derives the file of one library, in the process that imports it."""

import sys
from collections.abc import Iterator, Mapping
from pathlib import Path
from types import ModuleType

from benchmarks.catalogue_derive.document import document
from benchmarks.catalogue_derive.package import Name, Package, Role
from benchmarks.catalogue_derive.paths import Paths
from benchmarks.catalogue_derive.tables import Derivation
from guards.catalogue import Catalogue
from guards.catalogue.tables import DATA, read_tables
from tests.guards.catalogue.libraries import Library

_MOST_ROUNDS = 5


class Disagreement(Exception):
    """The derived file would change a written verdict, or leave one object with two."""


def derive(
    library: Library, version: str, modules: Mapping[str, ModuleType], file: Path, data: Path = DATA
) -> None:
    """Writes `file`, which is named after the top-level package. `data` holds the catalogue."""
    package = Package(library.package, modules)
    written = Catalogue(read_tables(data, derived=()))
    if mistaken := sorted(_taken_for_modules(package, written)):
        raise Disagreement(f"taken for modules of the standard library, until listed: {', '.join(mistaken)}")
    others = [each for each in sorted(data.glob("derived/*.toml")) if each.name != file.name]
    paths = Paths(package, written, Catalogue(read_tables(data, derived=others)))
    tables = Derivation(library, package, paths, written).tables()
    harmless = set(paths.harmless())
    homes: dict[Name, str] = {}
    # Giving one name a home can change the names below it, so this goes on until none is left astray.
    for _ in range(_MOST_ROUNDS):
        text = document(f"{library.distribution}=={version}", homes, harmless, tables)
        file.write_text(text, encoding="utf-8")
        catalogue = Catalogue(read_tables(data, derived=[*others, file]))
        strays = {name: home for name, home in paths.strays(catalogue) if name not in harmless}
        if not strays:
            break
        homes |= strays
    else:
        raise Disagreement(f"judged otherwise than their homes: {', '.join(map(str, strays))}")
    inert = set(map(str, harmless))
    own = (each for each in paths.homes.values() if paths.is_own(each) and each not in inert)
    if lost := sorted(each for each in own if _loses_its_rule(each, written, catalogue)):
        raise Disagreement(f"no longer impure: {', '.join(lost)}")


def _taken_for_modules(package: Package, written: Catalogue) -> Iterator[str]:
    """`scipy.sparse.random` is a function, where `scipy.sparse.os` would be the module."""
    for thing in package.things.values():
        for name in thing.names if callable(thing.value) and package.owns(thing.value) else ():
            entry = written.lookup(str(name))
            is_offered = name.is_public and name.role is not Role.USES
            if is_offered and entry.kind == "module" and entry.name in sys.stdlib_module_names:
                yield str(name)


def _loses_its_rule(name: str, written: Catalogue, derived: Catalogue) -> bool:
    before, after = written.lookup(name), derived.lookup(name)
    return before.rule is not None and before.rule not in (after.rule, *(each.rule for each in after.cases))
