"""Finds the most specific entry for a dotted name."""

import functools
import re
import sys
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from fnmatch import fnmatchcase
from itertools import chain
from typing import Any

from guards.catalogue.entries import UNPROVEN, Case, Concern, Entry, SecondRule
from guards.catalogue.tables import GivenTables, Table, Tables, read_tables
from guards.policy.rulebook import AUTHORITY_RULES

PURE = "pure"
INHERITED = "inherited"
"""As a module's default: whatever the module would be if it had no table."""
VERDICTS = (PURE, *AUTHORITY_RULES)
TRAITS = ("data", "mutates", "reorders", "iterates", "calls-back", "opaque")

_NAMING_KEYS = (*VERDICTS, *TRAITS, "cases", "returns")
_DESCRIPTIVE = frozenset({"__name__", "__qualname__", "__doc__", "__version__", "__all__", "__module__"})
_EXCEPTION = re.compile(r"([A-Z]\w*)?(Error|Exception|Warning)")

# Any class or function has the members of these: `object.__subclasses__`, `json.loads.__globals__`.
_REFLECTIVE = ("builtins.type", "types.FunctionType")

# A module hands out what it imports: `shutil.os.environ` is `os.environ`. Within the standard library that
# is checked for every module. A library that is pure by default is assumed to hand out these.
_HANDED_OUT = frozenset(
    """builtins codecs ctypes datetime importlib inspect io locale logging os pathlib pickle platform random
    shutil socket subprocess sys tempfile threading time uuid warnings""".split()  # noqa: SIM905
)


class Catalogue:
    def __init__(self, tables: Mapping[str, Table]) -> None:
        self.tables = tables if isinstance(tables, Tables) else GivenTables(tables)
        self._verdicts: dict[str, tuple[dict[str, str], list[tuple[str, str]]]] = {}
        self._entries: dict[str, Entry] = {}

    @functools.cached_property
    def case_texts(self) -> frozenset[str]:
        """Each piece of text that some case looks for in an argument."""
        return self.tables.texts()

    def lookup(self, name: str) -> Entry:
        entry = self._entries.get(name)
        if entry is None:
            parent, _, attribute = name.rpartition(".")
            entry = self._by_path(name) or (
                self._below(self.lookup(parent), attribute) if parent else self._root(name)
            )
            self._entries[name] = entry
        return entry

    def _by_path(self, name: str) -> Entry | None:
        paths = self.tables.paths(name)
        if name in paths.homes:
            return self._second_name(name, paths.homes)
        return Entry(name, None) if name in paths.harmless else None

    def _second_name(self, name: str, homes: Mapping[str, str]) -> Entry:
        """The entry of its home. An impure function with two names there shows the one that was used."""
        entry = self.lookup(homes[name])
        beside = f"{homes[name].rpartition('.')[0]}.{name.rpartition('.')[2]}"
        is_impure = entry.kind == "callable" and (entry.rule or any(case.rule for case in entry.cases))
        return replace(entry, name=beside) if is_impure and homes.get(beside) == homes[name] else entry

    def leads_to_entries(self, name: str) -> bool:
        """Whether the name is a module with no table, below which some names have entries all the same."""
        return any(each in self.tables.paths(each).modules for each in (name, self.lookup(name).name))

    def member(self, type_name: str, attribute: str) -> Entry:
        """An attribute of an instance. Getting the instance was judged already, so unlisted ones are pure."""
        key = f"{type_name}:{attribute}"
        entry = self._entries.get(key)
        if entry is None:
            entry = self._listed_member(type_name, attribute) or Entry(f"{type_name}.{attribute}", None)
            self._entries[key] = entry
        return entry

    def ancestry(self, type_name: str) -> Iterator[str]:
        yield type_name
        for base in self._table(type_name).get("bases", ()):
            yield from self.ancestry(base)

    def is_value(self, type_name: str) -> bool:
        """Whether an instance is mere data, so that handing one in grants nothing."""
        return self._table(type_name).get("kind") == "value"

    def is_mutable(self, type_name: str) -> bool:
        return any(self._table(name).get("mutates") for name in self.ancestry(type_name))

    def knows_module(self, name: str) -> bool:
        """Whether importing the module is accounted for."""
        return self.tables.is_namespace(name) or self.lookup(name).rule != UNPROVEN or self._covered(name)

    def _table(self, name: str) -> Table:
        return self.tables.get(name, {})

    def _covered(self, name: str) -> bool:
        parent = name.rpartition(".")[0]
        return bool(parent) and (parent in self.tables or self._covered(parent))

    def _root(self, name: str) -> Entry:
        return self._module(name, UNPROVEN) if self.tables.is_namespace(name) else Entry(name, UNPROVEN)

    def _module(self, name: str, inherited: str) -> Entry:
        table = self._table(name)
        if "same-as" in table:
            return self.lookup(table["same-as"])
        default = table.get("default", UNPROVEN if name in self.tables else inherited)
        return Entry(name, _rule(inherited if default == INHERITED else default), "module")

    def _below(self, parent: Entry, attribute: str) -> Entry:
        name = f"{parent.name}.{attribute}"
        if entry := self._by_path(name):
            return entry
        if parent.kind == "module":
            return self._in_module(parent, attribute)
        # A factory can share members with what it makes: `norm.rvs()` beside `norm(0, 1).rvs()`.
        owner = parent.name if parent.kind == "class" else parent.returns
        for candidate in (owner, *_REFLECTIVE) if owner else _REFLECTIVE:
            if entry := self._listed_member(candidate, attribute):
                return entry
        if parent.rule is None:
            return Entry(name, None)
        if parent.kind == "data":
            return Entry(parent.name, parent.rule, "data")
        if parent.rule != UNPROVEN and _EXCEPTION.fullmatch(attribute):
            return Entry(name, None)
        return Entry(name, parent.rule)

    def _in_module(self, module: Entry, attribute: str) -> Entry:
        name = f"{module.name}.{attribute}"
        table, own = self._table(module.name), self._table(name)
        if attribute in table.get("aliases", ()):
            return self.lookup(table["aliases"][attribute])
        verdict = self._verdict(module.name, attribute)
        if "kind" not in own and (self.tables.is_namespace(name) or _lists(table, "modules", attribute)):
            return self._module(name, verdict or module.rule or PURE)
        if verdict is None and not own and (imported := self._handed_out(module, attribute)):
            return self.lookup(imported)
        entry = self._entry(module.name, attribute, verdict or self._unlisted(module, attribute))
        return replace(entry, kind="class", returns=entry.returns or name) if own else entry

    def _handed_out(self, module: Entry, attribute: str) -> str | None:
        """The module that an unlisted attribute of another is taken to be."""
        name = attribute.lstrip("_")
        if module.name.partition(".")[0] not in sys.stdlib_module_names:
            return name if module.rule is None and name in _HANDED_OUT else None
        package, _, own_name = module.name.rpartition(".")
        if name == own_name or not name.islower():
            return None
        sibling = f"{package}.{name}"
        if sibling in self.tables or _lists(self._table(package), "modules", name):
            return sibling
        return name if name in sys.stdlib_module_names and name in self.tables else None

    def _unlisted(self, module: Entry, attribute: str) -> str:
        if attribute in _DESCRIPTIVE:
            return PURE
        if attribute.startswith("_"):
            return module.rule or UNPROVEN
        if attribute.isupper() and self._table(module.name).get("constants"):
            return PURE
        return PURE if _EXCEPTION.fullmatch(attribute) else module.rule or PURE

    def _listed_member(self, type_name: str, attribute: str) -> Entry | None:
        """Each key is inherited apart, so that giving a method a result type cannot hide its base's rule."""
        owners = list(self.ancestry(type_name))
        for owner in owners:
            if attribute in self._table(owner).get("aliases", ()):
                return self.lookup(self._table(owner)["aliases"][attribute])
            if verdict := self._verdict(owner, attribute):
                return self._entry(owner, attribute, verdict, owners)
        for owner in owners:
            table = self._table(owner)
            if any(_lists(table, key, attribute) for key in ("returns", "on-request", *TRAITS)):
                return self._entry(owner, attribute, table.get("default", PURE), owners)
        for owner in owners:
            if "default" in self._table(owner) and not attribute.startswith("_"):
                return self._entry(owner, attribute, self._table(owner)["default"], owners)
        return None

    def _verdict(self, owner: str, attribute: str) -> str | None:
        """What the owner's lists say. An exact name wins over a pattern, and a long pattern over a short."""
        if owner not in self._verdicts:
            table = self._table(owner)
            listed = [(name, verdict) for verdict in VERDICTS for name in table.get(verdict, ())]
            exact = dict.fromkeys(table.get("cases", ()), PURE) | dict(listed)
            patterns = sorted((pair for pair in listed if "*" in pair[0]), key=lambda pair: -len(pair[0]))
            self._verdicts[owner] = exact, patterns
        exact, patterns = self._verdicts[owner]
        if attribute in exact:
            return exact[attribute]
        return next((verdict for pattern, verdict in patterns if matches(attribute, pattern)), None)

    def _entry(self, owner: str, attribute: str, verdict: str, ancestry: Sequence[str] = ()) -> Entry:
        table = self._table(owner)
        tables = [self._table(each) for each in ancestry] or [table]

        def has(trait: str) -> bool:
            return any(_lists(each, trait, attribute) for each in tables)

        on_request = _nearest(tables, "on-request", attribute) or ()
        is_named = any(attribute in each.get(key, ()) for each in tables for key in _NAMING_KEYS)
        return Entry(
            name=f"{owner}.{attribute}",
            rule=_rule(verdict),
            kind="data" if has("data") else "callable",
            returns=_nearest(tables, "returns", attribute) or None,
            cases=tuple(map(_case, table.get("cases", {}).get(attribute, ()))),
            mutates=has("mutates"),
            reorders=has("reorders"),
            iterates=has("iterates"),
            calls_back=has("calls-back"),
            opaque=has("opaque"),
            passes=_nearest(tables, "passes", attribute),
            field=None if is_named else next((each["fields"] for each in tables if "fields" in each), None),
            on_request=tuple(
                SecondRule(Concern(each["concern"]), each["rule"], _case(each)) for each in on_request
            ),
        )


def matches(attribute: str, pattern: str) -> bool:
    """A pattern covers private names only if it is written as one."""
    if "*" not in pattern:
        return attribute == pattern
    return attribute.startswith("_") == pattern.startswith("_") and fnmatchcase(attribute, pattern)


def _lists(table: Table, key: str, attribute: str) -> bool:
    return any(matches(attribute, pattern) for pattern in table.get(key, ()))


def _nearest(tables: Sequence[Table], key: str, attribute: str) -> Any:
    """What the first table to name the attribute has for it under the key, or else the first to match it."""
    listed = [each[key] for each in tables if key in each]
    named = (each[attribute] for each in listed if attribute in each)
    matched = (value for each in listed for pattern, value in each.items() if matches(attribute, pattern))
    return next(chain(named, matched), None)


def _rule(verdict: str) -> str | None:
    return None if verdict == PURE else verdict


def _case(fields: Table) -> Case:
    return Case(
        argument=tuple(fields.get("if", fields.get("unless", ()))),
        when_given="unless" not in fields,
        types=tuple(fields.get("is", ())),
        texts=tuple(fields.get("text", ())),
        also=tuple(map(_case, fields.get("also", ()))),
        rule=fields.get("rule"),
        returns=fields.get("returns"),
        form=fields.get("like"),
        switch=fields.get("switch", False),
    )


@functools.cache
def standard_catalogue() -> Catalogue:
    return Catalogue(read_tables())
