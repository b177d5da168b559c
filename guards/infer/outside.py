"""The catalogue as one policy sees it: with its trusted names and its own authorities."""

import importlib
from dataclasses import replace
from functools import cache

from guards.catalogue import Catalogue, Entry
from guards.catalogue.behaviour import Result, standard_behaviour
from guards.infer.values import Duty, Object
from guards.policy.model import PLAIN_VIEW, Policy, View
from guards.policy.names import lineage, within, within_any
from guards.policy.rulebook import AUTHORITY_RULES

TRUSTED = "trusted"

_LONGEST_NAME = 7  # parts
_LONGEST_MODE = 4  # characters, as in "w:gz"

# These are pure throughout, so the catalogue does not list their names. The interpreter can.
_OFTEN_STARRED = frozenset(
    {"math", "cmath", "itertools", "functools", "operator", "collections", "typing", "re"}
)


class Outside:
    def __init__(self, catalogue: Catalogue, policy: Policy, view: View = PLAIN_VIEW) -> None:
        self.catalogue = catalogue
        self.behaviour = standard_behaviour()
        self.view = view
        framework = view.framework
        self.declared = dict(policy.authorities) | dict.fromkeys(policy.trusted, TRUSTED)
        self._overruled: dict[str, str] = {}
        """What the framework makes of outside names. The project's own code of those names is still read."""
        if framework:
            self._overruled = dict(framework.authorities) | dict.fromkeys(framework.trusted, TRUSTED)
        self.opaque = frozenset(policy.opaque_arguments)
        self.handles = set(view.handles)
        self.duties = {
            **dict.fromkeys(framework.activities if framework else (), Duty.ACTIVITY),
            **dict.fromkeys(framework.children if framework else (), Duty.CHILD),
            **dict.fromkeys(view.boundaries, Duty.BOUNDARY),
            **dict.fromkeys(view.entry_points, Duty.ENTRY),
        }
        """The duty that each decorator or base class gives, by its dotted name."""
        self.entry = cache(self._entry)
        self.ancestry = cache(lambda type_name: frozenset(catalogue.ancestry(type_name)))
        self.is_mutable = cache(catalogue.is_mutable)
        self.is_wholly_pure = cache(self._is_wholly_pure)
        self.has_authority = cache(self._has_authority)
        self.is_telling = cache(self._is_telling)
        self.bears_on_rules = cache(self._bears_on_rules)
        self.matters = cache(self._matters)

    def declaration(self, name: str, user: str = "") -> str | None:
        """Returns what the policy declares the name to be: `trusted`, the rule of an authority, or None.

        `user` is the module that uses the name. Code inside a declared authority is not charged for using it.
        """
        if self.declared:
            for prefix in lineage(name):
                if prefix in self.declared:
                    verdict = self.declared[prefix]
                    return verdict if verdict == TRUSTED or not within(user, prefix) else None
        return None

    def _entry(self, name: str) -> Entry:
        return self._adjusted(self.catalogue.lookup(name), name)

    def member(self, type_name: str, attribute: str) -> Entry:
        entry = self.catalogue.member(type_name, attribute)
        return (
            self._adjusted(entry, f"{type_name}.{attribute}") if self.declared or self._overruled else entry
        )

    def named(self, type_name: str, attribute: str) -> Entry | None:
        """The member, if the catalogue has more for it than the default of its type."""
        entry = self.member(type_name, attribute)
        return entry if self.is_listed(entry.name) else None

    def _adjusted(self, entry: Entry, written: str) -> Entry:
        verdict = self.declaration(written) or self.declaration(entry.name)
        if verdict is None and self.declared and entry.name.startswith("builtins."):
            verdict = self.declaration(entry.name.removeprefix("builtins."))
        if verdict is None and self._overruled:
            above = (*lineage(written), *lineage(entry.name))
            verdict = next(filter(None, map(self._overruled.get, above)), None)
        if verdict is None:
            return entry
        typed = tuple(case for case in entry.cases if case.rule is None)
        return replace(entry, rule=None if verdict == TRUSTED else verdict, cases=typed, on_request=())

    def telltale(self, attribute: str, *, called: bool) -> str | None:
        """The type that an object is taken to have if nothing is known of it but this attribute."""
        if self.view.concerns and (type_name := self.behaviour.telltales_on_request.get(attribute)):
            return type_name if called != (self.member(type_name, attribute).kind == "data") else None
        return self.behaviour.telltales.get(attribute) if called else None

    def only_marks(self, name: str) -> bool:
        """Whether it is a decorator that hands a class back with no new constructor."""
        entry = self.entry(name).name
        return (
            name in self.duties
            or entry in self.duties
            or self.behaviour.result(entry) in (Result.WRAPPER, Result.CACHE)
        )

    def is_authority(self, name: str) -> bool:
        entry = self.entry(name)
        return entry.rule is not None and entry.kind != "module"

    def is_ambient(self, value: Object) -> bool:
        """Tells whether the object's impure methods are findings.

        They are, unless the object is granted and is more than data: a stream handed in is clean, a path is
        not.
        """
        return not value.granted or self.catalogue.is_value(value.type_name)

    def may_lead_further(self, name: str) -> bool:
        """Tells whether attributes of the outside name are followed as longer dotted names.

        Most are not, or `x = x.next` in a loop would make ever longer names.
        """
        near = (name, name.rpartition(".")[0]) if name.count(".") < _LONGEST_NAME else ()
        is_known = any(self.entry(each).kind in ("module", "class") for each in near if each)
        is_known = is_known or self.catalogue.leads_to_entries(name)
        return is_known or any(within(each, name) for each in self._named())

    def knows_module(self, name: str) -> bool:
        declared = any(within(name, each) or within(each, name) for each in self._named())
        return declared or self.catalogue.knows_module(name)

    def _named(self) -> tuple[str, ...]:
        return (*self.declared, *self._overruled, *self.opaque, *self.duties)

    def is_sdk(self, name: str) -> bool:
        framework = self.view.framework
        return framework is not None and within_any(name, framework.packages)

    def is_listed(self, name: str) -> bool:
        """Whether the catalogue has this very name, and not just a default for its module."""
        module, _, attribute = name.rpartition(".")
        if module in _OFTEN_STARRED:
            return hasattr(importlib.import_module(module), attribute)
        table = self.catalogue.tables.get(self.catalogue.lookup(module).name, {})
        return any(attribute in table.get(key, ()) for key in ("pure", "cases", "aliases", *AUTHORITY_RULES))

    def has_opaque_method(self, type_name: str) -> bool:
        return any(each.rpartition(".")[0] == type_name for each in self.opaque)

    def is_listed_opaque(self, *names: str) -> bool:
        return any(prefix in self.opaque for name in names for prefix in lineage(name))

    def _has_authority(self, type_name: str) -> bool:
        """Whether some attribute of the type is impure."""
        tables = [self.catalogue.tables.get(name, {}) for name in self.ancestry(type_name)]
        keys = {key for table in tables for key, verdict in table.items() if verdict != "pure"}
        return not keys.isdisjoint(("default", "cases", *AUTHORITY_RULES)) and type_name != "builtins.type"

    def _is_wholly_pure(self, module: str) -> bool:
        """Whether no name in it is impure or is another module, as holds of `math` and `operator`."""
        tables = self.catalogue.tables
        if tables.get(module, {}).get("default") != "pure" or "modules" in tables[module]:
            return False
        return not any(self.has_authority(each) for each in tables if module in lineage(each))

    def is_set(self, type_name: str) -> bool:
        return "builtins.frozenset" in self.ancestry(type_name)

    def _matters(self, value: Object) -> bool:
        """Whether code that is given the object could break a rule with it."""
        name = value.type_name
        has_second_rules = any(
            "on-request" in self.catalogue.tables.get(each, {}) for each in self.ancestry(name)
        )
        is_context = self.is_sdk(name) or self.has_opaque_method(name)
        return (
            is_context
            or self.is_set(name)
            or ((self.has_authority(name) or has_second_rules) and self.is_ambient(value))
        )

    def _bears_on_rules(self, name: str) -> bool:
        """Whether code that is given the outside name could do more with it than with plain data."""
        entry = self.entry(name)
        is_type = entry.kind == "class" and (self.has_authority(entry.name) or self.is_set(entry.name))
        return bool(
            is_type
            or entry.name in self.duties
            or entry.kind == "module"
            or entry.rule
            or entry.cases
            or entry.mutates
            or (entry.returns and entry.kind != "class")
        )

    def is_member_of_class(self, name: str) -> bool:
        return self.entry(name.rpartition(".")[0]).kind == "class"

    def has_members(self, name: str) -> bool:
        """Whether the outside name is a module, or a class with impure attributes."""
        entry = self.entry(name)
        return entry.kind == "module" or (entry.kind == "class" and self.has_authority(entry.name))

    def _is_telling(self, text: str) -> bool:
        """Whether some case of the catalogue may turn on the text. Single letters count only in a mode."""
        return any(
            each in text and (len(text) <= _LONGEST_MODE or not each.isalpha() or len(each) > 1)
            for each in self.catalogue.case_texts
        ) or any(form.match(text) for form in self.behaviour.forms.values())
