"""Finds the most specific entry for a dotted name."""

import functools
import tomllib
from collections.abc import Iterator, Mapping
from dataclasses import replace
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

from guards.catalogue.entries import UNPROVEN, Case, Entry, Kind
from guards.rulebook import AUTHORITY_RULES

Table = Mapping[str, Any]

PURE = "pure"
_VERDICTS = (PURE, *AUTHORITY_RULES)
_DESCRIPTIVE = frozenset({"__name__", "__qualname__", "__doc__", "__version__", "__all__", "__module__"})

# Most modules import some of these, and so hand them out: `shutil.os.environ` is `os.environ`.
_HANDED_OUT = frozenset(
    """builtins codecs ctypes datetime importlib inspect io locale logging os pathlib pickle platform random
    shutil socket subprocess sys tempfile threading time uuid warnings""".split()  # noqa: SIM905
)


class Catalogue:
    def __init__(self, tables: Mapping[str, Table]) -> None:
        self.tables = tables
        self._namespaces = {name.rsplit(".", cut)[0] for name in tables for cut in range(name.count(".") + 1)}
        self._verdicts: dict[str, tuple[dict[str, str], list[tuple[str, str]]]] = {}
        self._entries: dict[str, Entry] = {}

    def lookup(self, name: str) -> Entry:
        entry = self._entries.get(name)
        if entry is None:
            parent, _, attribute = name.rpartition(".")
            entry = self._below(self.lookup(parent), attribute) if parent else self._root(name)
            self._entries[name] = entry
        return entry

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
        for base in self.tables.get(type_name, {}).get("bases", ()):
            yield from self.ancestry(base)

    def is_value(self, type_name: str) -> bool:
        """Whether an instance is mere data, so that handing one in grants nothing."""
        return self.tables.get(type_name, {}).get("kind") == "value"

    def is_mutable(self, type_name: str) -> bool:
        return any(self.tables.get(name, {}).get("mutates") for name in self.ancestry(type_name))

    def knows_module(self, name: str) -> bool:
        """Whether importing the module is accounted for."""
        return name in self._namespaces or self.lookup(name).rule != UNPROVEN or self._covered(name)

    def _covered(self, name: str) -> bool:
        parent = name.rpartition(".")[0]
        return bool(parent) and (parent in self.tables or self._covered(parent))

    def _root(self, name: str) -> Entry:
        return self._module(name, UNPROVEN) if name in self._namespaces else Entry(name, UNPROVEN)

    def _module(self, name: str, inherited: str | None) -> Entry:
        table = self.tables.get(name, {})
        if "same-as" in table:
            return self.lookup(table["same-as"])
        default = table.get("default", UNPROVEN if table else inherited)
        return Entry(name, _rule(default), "module")

    def _below(self, parent: Entry, attribute: str) -> Entry:
        name = f"{parent.name}.{attribute}"
        if parent.kind == "module":
            return self._in_module(parent, attribute)
        owner = parent.name if parent.kind == "class" else parent.returns if parent.kind == "data" else None
        if owner and (entry := self._listed_member(owner, attribute)):
            return entry
        if parent.rule is None:
            return Entry(name, None)
        if parent.kind == "data":
            return Entry(parent.name, parent.rule, "data")
        return Entry(name, parent.rule)

    def _in_module(self, module: Entry, attribute: str) -> Entry:
        name = f"{module.name}.{attribute}"
        table = self.tables.get(module.name, {})
        if attribute in table.get("aliases", ()):
            return self.lookup(table["aliases"][attribute])
        own = self.tables.get(name, {})
        if "same-as" in own or (name in self._namespaces and "kind" not in own):
            return self._module(name, module.rule)
        verdict = self._verdict(module.name, attribute)
        if attribute in table.get("modules", ()):
            return self._module(name, _rule(verdict) if verdict else module.rule)
        if verdict is None:
            if attribute.lstrip("_") in _HANDED_OUT and not own:
                return self.lookup(attribute.lstrip("_"))
            if attribute in _DESCRIPTIVE or (table.get("constants") and attribute.isupper()):
                verdict = PURE
            elif attribute.startswith("_") and module.rule is None:
                verdict = UNPROVEN
            else:
                verdict = module.rule or PURE
        entry = self._entry(module.name, attribute, verdict)
        return replace(entry, kind="class", returns=entry.returns or name) if own else entry

    def _listed_member(self, type_name: str, attribute: str) -> Entry | None:
        owners = [name for name in self.ancestry(type_name) if name in self.tables]
        for owner in owners:
            table = self.tables[owner]
            if attribute in table.get("aliases", ()):
                return self.lookup(table["aliases"][attribute])
            verdict = self._verdict(owner, attribute)
            if verdict or any(fnmatchcase(attribute, each) for key in _TRAITS for each in table.get(key, ())):
                return self._entry(owner, attribute, verdict or table.get("default", PURE))
        for owner in owners:
            if "default" in self.tables[owner] and not attribute.startswith("_"):
                return self._entry(owner, attribute, self.tables[owner]["default"])
        return None

    def _verdict(self, owner: str, attribute: str) -> str | None:
        """What the owner's lists say. An exact name wins over a pattern."""
        if owner not in self._verdicts:
            table = self.tables.get(owner, {})
            listed = [(name, verdict) for verdict in _VERDICTS for name in table.get(verdict, ())]
            exact = dict.fromkeys(table.get("cases", ()), PURE) | dict(listed)
            self._verdicts[owner] = exact, [pair for pair in listed if "*" in pair[0]]
        exact, patterns = self._verdicts[owner]
        if attribute in exact:
            return exact[attribute]
        return next((verdict for pattern, verdict in patterns if fnmatchcase(attribute, pattern)), None)

    def _entry(self, owner: str, attribute: str, verdict: str) -> Entry:
        table = self.tables.get(owner, {})

        def has(trait: str) -> bool:
            return any(fnmatchcase(attribute, pattern) for pattern in table.get(trait, ()))

        kind: Kind = "data" if has("data") else "callable"
        return Entry(
            name=f"{owner}.{attribute}",
            rule=_rule(verdict),
            kind=kind,
            returns=table.get("returns", {}).get(attribute),
            cases=tuple(map(_case, table.get("cases", {}).get(attribute, ()))),
            mutates=has("mutates"),
            reorders=has("reorders"),
            iterates=has("iterates"),
            calls_back=has("calls-back"),
            opaque=has("opaque"),
        )


_TRAITS = ("returns", "data", "mutates", "reorders", "iterates", "calls-back", "opaque")


def _rule(verdict: str | None) -> str | None:
    return None if verdict == PURE else verdict


def _case(fields: Table) -> Case:
    return Case(
        argument=tuple(fields["if"] if "if" in fields else fields["unless"]),
        when_given="if" in fields,
        types=tuple(fields.get("is", ())),
        texts=tuple(fields.get("text", ())),
        rule=fields.get("rule"),
        returns=fields.get("returns"),
    )


@functools.cache
def standard_catalogue() -> Catalogue:
    tables: dict[str, Table] = {}
    for file in sorted(Path(__file__).with_name("data").glob("*.toml")):
        tables |= tomllib.loads(file.read_text(encoding="utf-8"))
    return Catalogue(tables)
