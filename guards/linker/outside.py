"""The catalogue as one policy sees it: with its trusted names and its own authorities."""

import importlib
from dataclasses import replace

from guards.catalogue import Catalogue, Entry
from guards.policy.model import Policy
from guards.policy.names import lineage, within
from guards.policy.rulebook import AUTHORITY_RULES

TRUSTED = "trusted"

_LONGEST_NAME = 7  # parts

# These are pure throughout, so the catalogue does not list their names. The interpreter can.
_OFTEN_STARRED = frozenset(
    {"math", "cmath", "itertools", "functools", "operator", "collections", "typing", "re"}
)


class Outside:
    def __init__(self, catalogue: Catalogue, policy: Policy) -> None:
        self.catalogue = catalogue
        self.declared = dict(policy.authorities) | dict.fromkeys(policy.trusted, TRUSTED)
        self.opaque = frozenset(policy.opaque_arguments)
        self._entries: dict[str, Entry] = {}
        self._impure: dict[str, bool] = {}
        self._unordered: dict[str, bool] = {}

    def declaration(self, name: str, user: str = "") -> str | None:
        """`trusted`, or the rule that the policy gives the name. An authority does not reach itself."""
        if self.declared:
            for prefix in lineage(name):
                if prefix in self.declared:
                    verdict = self.declared[prefix]
                    return verdict if verdict == TRUSTED or not within(user, prefix) else None
        return None

    def entry(self, name: str) -> Entry:
        entry = self._entries.get(name)
        if entry is None:
            entry = self._entries[name] = self._adjusted(self.catalogue.lookup(name), name)
        return entry

    def member(self, type_name: str, attribute: str) -> Entry:
        entry = self.catalogue.member(type_name, attribute)
        return self._adjusted(entry, f"{type_name}.{attribute}") if self.declared else entry

    def _adjusted(self, entry: Entry, written: str) -> Entry:
        verdict = self.declaration(written) or self.declaration(entry.name)
        if verdict is None and self.declared and entry.name.startswith("builtins."):
            verdict = self.declaration(entry.name.removeprefix("builtins."))
        if verdict is None:
            return entry
        typed = tuple(case for case in entry.cases if case.rule is None)
        return replace(entry, rule=None if verdict == TRUSTED else verdict, cases=typed)

    def may_lead_further(self, name: str) -> bool:
        """Whether an attribute of the name is worth a value, which `x = x.next` must not grow for ever."""
        near = (name, name.rpartition(".")[0]) if name.count(".") < _LONGEST_NAME else ()
        is_known = any(self.entry(each).kind in ("module", "class") for each in near if each)
        return is_known or any(within(each, name) for each in (*self.declared, *self.opaque))

    def knows_module(self, name: str) -> bool:
        declared = any(within(name, each) or within(each, name) for each in (*self.declared, *self.opaque))
        return declared or self.catalogue.knows_module(name)

    def is_listed(self, name: str) -> bool:
        """Whether the catalogue has this very name, and not just a default for its module."""
        module, _, attribute = name.rpartition(".")
        if module in _OFTEN_STARRED:
            return hasattr(importlib.import_module(module), attribute)
        table = self.catalogue.tables.get(self.catalogue.lookup(module).name, {})
        return any(attribute in table.get(key, ()) for key in ("pure", "cases", "aliases", *AUTHORITY_RULES))

    def has_authority(self, type_name: str) -> bool:
        """Whether some attribute of the type is impure."""
        known = self._impure.get(type_name)
        if known is None:
            tables = [self.catalogue.tables.get(name, {}) for name in self.catalogue.ancestry(type_name)]
            keys = {key for table in tables for key, verdict in table.items() if verdict != "pure"}
            known = (
                not keys.isdisjoint(("default", "cases", *AUTHORITY_RULES)) and type_name != "builtins.type"
            )
            self._impure[type_name] = known
        return known

    def is_unordered(self, type_name: str) -> bool:
        known = self._unordered.get(type_name)
        if known is None:
            known = self._unordered[type_name] = "builtins.frozenset" in self.catalogue.ancestry(type_name)
        return known
