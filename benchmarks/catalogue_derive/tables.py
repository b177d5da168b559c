"""Builds a library's derived tables: its classes, the cases of its members, and their result types."""

import inspect
import typing
from collections.abc import Callable, Iterator
from typing import Any

from benchmarks.catalogue_derive.hints import Hints, Many
from benchmarks.catalogue_derive.members import Member, class_members, function_member
from benchmarks.catalogue_derive.package import Package, is_class, is_module
from benchmarks.catalogue_derive.paths import Paths
from benchmarks.catalogue_derive.signatures import Case, file_cases, host_cases, seed_cases, url_cases
from benchmarks.catalogue_derive.trials import FAILED, Trials, attempt
from guards.catalogue import Catalogue, Entry
from guards.catalogue.lookup import INHERITED
from guards.policy.names import lineage, within
from tests.guards.catalogue import installed
from tests.guards.catalogue.libraries import Library

# Classes of other packages that bear on a rule.
_FOREIGN = (
    "builtins.frozenset", "builtins.set", "datetime.date", "datetime.datetime", "numpy.ndarray",
    "pandas.DataFrame", "pandas.Series", "pathlib.Path",
)  # fmt: skip
# A scope may well allow these, and then needs to know what the call gave.
_OFTEN_ALLOWED = (None, "filesystem", "random", "time")
_EMPTY = "[]"
_WIDEST_UNION = 4  # alternatives, past which an annotation only says "some value"


class Derivation:
    def __init__(self, library: Library, package: Package, paths: Paths, written: Catalogue) -> None:
        self._library = library
        self._package = package
        self._written = written
        self._hints = Hints(package)
        self._trials = Trials(library.samples)
        self._tables: dict[str, dict[str, Any]] = {}
        self._own = {
            home: package.things[key].value
            for key, home in sorted(paths.homes.items(), key=lambda pair: pair[1])
            if paths.is_own(home) and not is_module(package.things[key].value) and self._has_room(home)
        }
        classes = {value: home for home, value in self._own.items() if is_class(value)}
        self._classes: dict[Any, str] = {
            value: home for value, home in classes.items() if written.lookup(home).rule is None
        }
        """The pure ones, with their homes."""
        self._tabled = {value: home for value, home in classes.items() if home in written.tables}
        """The classes that have a table."""

    def _has_room(self, home: str) -> bool:
        """A table would turn each name above it into a module."""
        above = list(lineage(home))[1:]
        return all(each not in self._package.shadowed or each in self._written.tables for each in above)

    def tables(self) -> dict[str, dict[str, Any]]:
        members = [function_member(home, value) for home, value in self._own.items() if callable(value)]
        for member in members:
            self._add_cases(member)
        methods = {}
        for made, home in sorted(self._classes.items(), key=lambda pair: len(pair[0].__mro__)):
            methods[made] = self._add_class(made, home)
        self._add_links(methods)
        members = [each for each in members if not is_class(each.function)]
        for member in (*members, *(each for made in self._tabled for each in methods.get(made, ()))):
            self._add_result(member)
        return dict(sorted(self._tables.items()))

    def _add_class(self, made: type, home: str) -> list[Member]:
        """It gets a table if a base has one, or a method has cases."""
        tabled = [each for each in made.__mro__[1:] if each in self._tabled]
        bases = [each for each in tabled if not any(each in other.__mro__[1:] for other in tabled)]
        stated = list(self._written.ancestry(home))[1:]
        if names := [self._tabled[each] for each in bases if self._tabled[each] not in stated]:
            kinds = ({**self._tables.get(each, {}), **self._written.tables.get(each, {})} for each in names)
            self._class_table(made, home, next(kinds)["kind"])["bases"] = names
        inherited = [*bases, *(each for each, name in self._tabled.items() if name in stated)]
        members = list(class_members(home, made, self._library.samples, inherited))
        for member in members:
            self._add_cases(member)
        return members

    def _add_links(self, methods: dict[type, list[Member]]) -> None:
        """A class that leads from one table to another gets one too, as `column.str` does in polars."""

        def results(made: type) -> set[object]:
            found = (each for member in methods.get(made, ()) for each in self._hints.of(member.function))
            return {each for each in found if is_class(each)}

        written = {made for made, home in self._tabled.items() if home in self._written.tables}
        between = {each for made in written for each in results(made)} & methods.keys()
        for made in between - self._tabled.keys():
            if results(made) & written:
                self._class_table(made, self._classes[made])

    def _class_table(self, made: type, home: str, kind: str = "value") -> dict[str, Any]:
        self._tabled[made] = home
        return self._tables.setdefault(home, {} if home in self._written.tables else {"kind": kind})

    def _table(self, member: Member) -> dict[str, Any]:
        if member.of_class:
            return self._class_table(member.of_class, member.owner)
        is_written = member.owner in self._written.tables
        return self._tables.setdefault(member.owner, {} if is_written else {"default": INHERITED})

    def _entry(self, member: Member) -> Entry:
        """What is written of it, also for the bases that were derived."""
        if not member.of_class:
            return self._written.lookup(f"{member.owner}.{member.attribute}")
        owners = [self._tabled[each] for each in member.of_class.__mro__ if each in self._tabled]
        entries = [self._written.member(each, member.attribute) for each in owners or [member.owner]]
        return next((each for each in entries if each.rule or each.cases or each.returns), entries[0])

    def _add_cases(self, member: Member) -> None:
        """A rule that a written case gives is left to that case."""
        entry = self._entry(member)
        if member.is_data or member.attribute.startswith("_") or entry.rule not in (None, "filesystem"):
            return
        found = list(file_cases(self._library, self._hints, member.function, member.parameters))
        is_function = inspect.isfunction(member.function)
        if entry.rule and not found and self._library.fetches and is_function and member.parameters:
            found = list(url_cases(member.parameters)) if member.parameters[0].is_required else []
        if entry.rule and not found:
            return
        found += [*seed_cases(member.parameters), *host_cases(self._library, member.parameters)]
        stated = {(each.rule, each.form) for each in entry.cases}
        if "words" in self._library.trials and not entry.rule:
            words = [
                case for each in member.subjects for case in self._trials.word_cases(each, member.parameters)
            ]
            found += [each for place, each in enumerate(words) if each not in words[:place]]
        found = [each for each in found if (each["rule"], each.get("like")) not in stated]
        if found:
            self._table(member).setdefault("cases", {})[member.attribute] = (
                self._hidden(member, entry) + found
            )

    def _hidden(self, member: Member, entry: Entry) -> list[Case]:
        """The written cases of a base, which those of its subclass would otherwise replace."""
        owner = entry.name.rpartition(".")[0]
        written = self._written.tables.get(owner, {}).get("cases", {}).get(member.attribute, [])
        return list(written) if owner != member.owner else []

    def _add_result(self, member: Member) -> None:
        entry = self._entry(member)
        if entry.rule not in ((None,) if member.of_class else _OFTEN_ALLOWED) or entry.kind == "module":
            return
        own = (each for each in self._written.ancestry(member.owner) if within(each, self._package.name))
        owners = [self._written.tables.get(each, {}) for each in own]
        if any(member.attribute in each.get("returns", ()) for each in owners):
            return
        result = next(self._annotated(member), None) or self._observed(member, entry)
        # A written pattern stands for classes that lead back to its own, so only a written class replaces it.
        is_weaker = entry.returns and (result or "").strip("[]") not in self._written.tables
        if result and not is_weaker:
            table = self._table(member)
            table.setdefault("returns", {})[member.attribute] = result
            if member.is_data:
                table.setdefault("data", []).append(member.attribute)

    def _annotated(self, member: Member) -> Iterator[str]:
        """What may also be a function is a decorator, whose result depends on how it is used."""
        hints = self._hints.of(member.function)
        is_vague = len(hints) > _WIDEST_UNION or any(each is Callable for each in hints)
        for hint in () if is_vague else hints:
            if name := self._type_name(hint.element if isinstance(hint, Many) else hint, member):
                yield f"[{name}]" if isinstance(hint, Many) else name

    def _observed(self, member: Member, entry: Entry) -> str | None:
        """The type of what it returns, if that is the same for each call."""
        if "results" not in self._library.trials or entry.rule:
            return None
        if member.is_data:
            results = [each for each in map(attempt, member.subjects) if each is not FAILED]
        else:
            results = [
                one for each in member.subjects for one in self._trials.results(each, member.parameters)
            ]
        names = {self._name_of(each, member) for each in results if each is not NotImplemented} - {_EMPTY}
        return names.pop() if len(names) == 1 else None

    def _name_of(self, result: object, member: Member) -> str | None:
        """A list or an iterator is known by its first element."""
        if name := self._type_name(type(result), member):
            return name
        if not isinstance(result, list | Iterator):
            return None
        first = attempt(lambda: next(iter(result)))
        element = self._type_name(type(first), member)
        return _EMPTY if first is FAILED else element and f"[{element}]"

    def _type_name(self, hint: Any, member: Member) -> str | None:
        if member.of_class and (hint is typing.Self or hint is member.of_class):
            return "self"
        for each in hint.__mro__ if is_class(hint) else ():
            if each in self._tabled:
                return self._tabled[each]
            name = f"{each.__module__.partition('.')[0]}.{each.__name__}"
            if name in _FOREIGN and installed.resolve(name) is each:
                return name
        return None
