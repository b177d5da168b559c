"""Gives each object one *home*: the name whose entry all its other names share."""

import importlib
import inspect
import sys
from collections.abc import Iterator
from dataclasses import replace
from enum import Enum, IntEnum

from benchmarks.catalogue_derive.package import Name, Package, Role, Thing, is_class, is_module
from guards.catalogue import UNPROVEN, Catalogue, Entry
from guards.catalogue.lookup import TRAITS, VERDICTS, matches
from guards.policy.rulebook import AUTHORITY_RULES
from tests.guards.catalogue import installed

# Some of what these hold does not say where it is from: `os.environ`, `random.random`.
_ANONYMOUS = ("random", "os", "sys", "time")


class Mention(IntEnum):
    """How closely the written tables name something."""

    DEFAULT = 0
    PATTERN = 1
    NAME = 2


class Paths:
    def __init__(self, package: Package, written: Catalogue, others: Catalogue) -> None:
        """`others` has what was derived for other packages too."""
        self._package = package
        self._written = written
        self._others = others
        self._anonymous = {
            id(value): f"{module}.{name}"
            for module in _ANONYMOUS
            for name, value in installed.members(importlib.import_module(module))
        }
        homes = {key: self._home(thing) for key, thing in package.things.items()}
        self.homes = {key: home for key, home in homes.items() if home}
        """By the identity of the object."""

    def is_own(self, name: str) -> bool:
        return f"{name}.".startswith(f"{self._package.name}.")

    def _home(self, thing: Thing) -> str | None:
        if is_module(thing.value):
            name = vars(thing.value)["__name__"]
            return name if self._others.lookup(name).rule != UNPROVEN else None
        closest = max(self._mention(str(each)) for each in thing.names)
        foreign = self._foreign_name(thing.value)
        if closest:
            named = [each for each in thing.names if self._mention(str(each)) == closest]
            chosen = min(named, key=lambda each: (self._entry(each).rule is None, *_length(each)))
            return self._entry(chosen).name
        if foreign:
            entry = self._others.lookup(foreign)
            return entry.name if entry.rule != UNPROVEN else None
        return self._by_default(thing)

    def _by_default(self, thing: Thing) -> str | None:
        """The verdict is that of the module that defines it, or else of the nearest that exports it."""
        offered = [each for each in thing.names if each.role is not Role.USES]
        known = [each for each in offered if self._entry(each).rule != UNPROVEN]
        public = [each for each in known if each.is_public]
        if not public:
            return None
        definers = [each for each in thing.names if each.role is Role.DEFINES]
        stated = installed.attribute(thing.value, "__module__")  # others only assign it: `now = clock.now`
        definers = [each for each in definers if each.module == stated] or definers

        def nearness(name: Name) -> tuple[bool, int, str]:
            is_above = any(f"{each.module}.".startswith(f"{name.module}.") for each in definers)
            return is_above, name.module.count(".") * (1 if is_above else -1), str(name)

        rule = self._entry(max(known, key=nearness)).rule
        agreeing = [each for each in public if self._entry(each).rule == rule]
        return self._entry(min(agreeing or known, key=_length)).name

    def _foreign_name(self, value: object) -> str | None:
        if id(value) in self._anonymous:
            return self._anonymous[id(value)]
        if self._package.owns(value) or not (is_class(value) or inspect.isroutine(value)):
            return None
        module, name = (installed.attribute(value, each) for each in ("__module__", "__name__"))
        is_there = isinstance(name, str) and installed.attribute(sys.modules.get(module), name) is value
        return f"{module}.{name}" if is_there else None

    def _entry(self, name: Name) -> Entry:
        return self._written.lookup(str(name))

    def _mention(self, name: str) -> Mention:
        entry = self._written.lookup(name)
        if entry.kind == "module" or entry.rule == UNPROVEN or not self.is_own(entry.name):
            return Mention.DEFAULT
        owner, _, attribute = entry.name.rpartition(".")
        table = self._written.tables.get(owner, {})
        if entry.kind == "class" or any(attribute in table.get(key, ()) for key in (*VERDICTS, "cases")):
            return Mention.NAME
        listed = (each for key in (*VERDICTS, *TRAITS, "returns") for each in table.get(key, ()))
        is_matched = any(matches(attribute, each) for each in listed if each != "*")
        return Mention.PATTERN if is_matched else Mention.DEFAULT

    def harmless(self) -> Iterator[Name]:
        """Exceptions, enumerations and literal constants that only their module's rule makes impure."""
        sources = self._package.sources
        literals = {
            (name.attribute, value)
            for name, value in self._package.constants
            if (source := sources[name.module]) and name.attribute in source.literals
        }
        found = [
            name
            for name, value in self._package.constants
            if name.attribute.isupper() and type(value) is not tuple and (name.attribute, value) in literals
        ]
        for thing in self._package.things.values():
            is_inert = is_class(thing.value) and issubclass(thing.value, BaseException | Enum)
            if is_inert and not any(
                self._mention(str(each)) and self._entry(each).rule for each in thing.names
            ):
                found += thing.names
        for name in found:
            is_offered = name.is_public and name.role is not Role.USES
            if is_offered and self._entry(name).rule in AUTHORITY_RULES and not self._mention(str(name)):
                yield name

    def strays(self, catalogue: Catalogue) -> Iterator[tuple[Name, str]]:
        """The names that this catalogue judges otherwise than their homes, each with its home."""
        for key, home in self.homes.items():
            thing, wanted = self._package.things[key], catalogue.lookup(home)
            for name in thing.names:
                found = catalogue.lookup(str(name))
                if is_module(thing.value):
                    is_astray = found.name != wanted.name and self._is_told_apart(name, wanted)
                else:
                    is_astray = replace(found, name=wanted.name) != wanted
                if is_astray and str(name) != home and self._counts(name, wanted, found, catalogue):
                    yield name, home

    def _is_told_apart(self, name: Name, module: Entry) -> bool:
        """Whether an alias of a module needs recording. A pure one of the standard library does not."""
        is_standard = module.name.partition(".")[0] in sys.stdlib_module_names
        return (
            name.is_public and str(name) not in self._package.modules and bool(module.rule or not is_standard)
        )

    def _counts(self, name: Name, wanted: Entry, found: Entry, catalogue: Catalogue) -> bool:
        """What a module merely uses is recorded only if it would otherwise hide a rule."""
        if name.role is Role.DEFINES or (name.role is Role.EXPORTS and name.is_public):
            return True
        tables = [catalogue.tables.get(each, {}) for each in catalogue.ancestry(wanted.name)]
        has_rules = any(key in table for table in tables for key in (*AUTHORITY_RULES, "cases"))
        is_free = not (wanted.rule or has_rules or any(each.rule for each in wanted.cases))
        return name.is_public and found.rule is None and not is_free


def _length(name: Name) -> tuple[bool, bool, int, str]:
    return not name.is_public, name.role is Role.USES, name.module.count("."), str(name)
