"""Reads a policy's file into a `Policy`, with every fault that it has."""

import re
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from guards.policy import profiles
from guards.policy.checkout import DISK, Checkout
from guards.policy.locating import OWN_FILE, PYPROJECT, TOOL, find_policy, misplaced, read_toml
from guards.policy.model import EVERYTHING, Policy, PolicyError, Scope
from guards.policy.names import did_you_mean
from guards.policy.rulebook import AUTHORITY_RULES, CUSTOM_PREFIX, STRUCTURAL_RULES
from guards.policy.user_files import FileError

UNTRACKED = "is not tracked, so the commit would not have it; `git add` it"

_POLICY_KEYS = (
    "roots",
    "trusted",
    "follow",
    "opaque-arguments",
    "contracts",
    "parent-imports",
    "authorities",
    "scope",
)
_SCOPE_KEYS = (
    "modules",
    "exclude",
    "allow",
    "allow-import-time",
    "forbid-fields",
    "frozen-records",
    "static-tables",
    "only-with",
    "profile",
    "follow-types",
    "handles",
    "entry-points",
    "boundaries",
    "locked",
    "pinned",
    "never-with",
    "may-use",
)
KEYS = (*_POLICY_KEYS, *_SCOPE_KEYS)
# Looser than identifiers: `0001_initial` and `run-once` are modules too.
_DOTTED_NAME = re.compile(r"[^\s./\\*,:]+(\.[^\s./\\*,:]+)*")
# Looser still, for names that must match a module of the project, such as that of `quote copy.py`.
_MODULE_NAME = re.compile(r"[^./\\*]+(\.[^./\\*]+)*")
_PART = r"(\*\*|([^./\\*]|\*(?!\*))+)"
_MODULE_PATTERN = re.compile(rf"{_PART}(\.{_PART})*")
_CUSTOM_RULE = re.compile(rf"{CUSTOM_PREFIX}[\w-]+")


def require_policy(start: Path, checkout: Checkout = DISK) -> Policy:
    file = find_policy(start, checkout) or (find_policy(start) if checkout.absent else None)
    if file is None:
        raise PolicyError(
            f"no policy in {start.resolve()} or above it: expected {OWN_FILE}, or [tool.{TOOL}] in "
            f"{PYPROJECT}; `{TOOL} init` writes one"
        )
    return load_policy(file, checkout=checkout)


def load_policy(file: Path, *, needs_scope: bool = True, checkout: Checkout = DISK) -> Policy:
    """Raises `PolicyError` only if the file is not TOML or holds no policy. Other faults are `problems`."""
    if checkout.hides(file):
        raise FileError(file, UNTRACKED)
    table = read_toml(file, checkout)
    tools = table.get("tool")
    strays: list[str] = []
    if file.name == PYPROJECT or (isinstance(tools, dict) and table.keys().isdisjoint(_POLICY_KEYS)):
        strays += misplaced(table)
        if not (isinstance(tools, dict) and isinstance(tools.get(TOOL), dict)):
            raise FileError(file, "; ".join((f"has no [tool.{TOOL}] table", *strays)))
        lone = (key for key in table if key in KEYS and key != "scope")
        strays += (f"{key!r} belongs under [tool.{TOOL}]" for key in lone)
        table = tools[TOOL]
    policy = policy_from(table, file.parent.resolve(), file.name, needs_scope=needs_scope)
    problems = (*(f"{file.name}: {each}" for each in strays), *policy.problems)
    return replace(policy, problems=problems, checkout=checkout)


def policy_from(
    table: Mapping[str, object], directory: Path, file: str, *, needs_scope: bool = True
) -> Policy:
    problems: list[str] = []
    top = _Table(table, f"{file}: ", problems)
    top.expect(_POLICY_KEYS, elsewhere=_SCOPE_KEYS, advice="belongs in a [[scope]] table")
    authorities = _authorities(top)
    rules = {*AUTHORITY_RULES, *(rule for _, rule in authorities)}
    scope_tables = top.tables("scope")
    if needs_scope and table.get("scope", []) == []:
        header = f"tool.{TOOL}.scope" if file == PYPROJECT else "scope"
        top.fault(f'has no scope; add a [[{header}]] table with modules = ["your.package"]')
    scopes = [_scope(scope_table, rules) for scope_table in scope_tables]
    if table.get("roots") == []:
        top.fault("'roots' is empty; leave it out to use the default")
    return Policy(
        directory=directory,
        file=file,
        scopes=tuple(scope for scope in scopes if scope.modules),
        roots=top.strings("roots") or None,
        trusted=top.names("trusted"),
        follow=top.names("follow"),
        opaque_arguments=top.names("opaque-arguments"),
        contracts=top.string("contracts"),
        authorities=authorities,
        parent_imports=top.flag("parent-imports", default=True),
        problems=tuple(problems),
    )


class _Table:
    """One TOML table. A value of the wrong type is noted as a fault, and read as if it were absent."""

    def __init__(self, values: Mapping[str, object], place: str, problems: list[str]) -> None:
        self.values = values
        self._place = place
        self._problems = problems

    def fault(self, message: str) -> None:
        self._problems.append(self._place + message)

    def expect(self, keys: tuple[str, ...], *, elsewhere: tuple[str, ...], advice: str) -> None:
        for key in self.values:
            if key in elsewhere:
                self.fault(f"{key!r} {advice}")
            elif key not in keys:
                self.fault(f"unknown key {key!r}{did_you_mean(key, keys)}")

    def flag(self, key: str, *, default: bool = False) -> bool:
        value = self.values.get(key, default)
        if not isinstance(value, bool):
            self.fault(f"{key!r} must be true or false, not {value!r}")
        return value is True

    def string(self, key: str) -> str | None:
        value = self.values.get(key)
        if value is None or (isinstance(value, str) and value):
            return value if value and self._is_usable(key, value) else None
        self.fault(f"{key!r} must be a string that is not empty, not {value!r}")
        return None

    def strings(self, key: str) -> tuple[str, ...]:
        value = self.values.get(key, [])
        if isinstance(value, list) and all(isinstance(item, str) and item for item in value):
            return tuple(each for each in dict.fromkeys(value) if self._is_usable(key, each))
        hint = f'; write ["{value}"]' if isinstance(value, str) else ""
        self.fault(f"{key!r} must be a list of strings that are not empty, not {value!r}{hint}")
        return ()

    def _is_usable(self, key: str, text: str) -> bool:
        if "\0" in text:
            self.fault(f"{key!r} holds {text!r}, but no path or name can have a NUL character")
        return "\0" not in text

    def names(self, key: str, form: re.Pattern[str] = _DOTTED_NAME) -> tuple[str, ...]:
        names = []
        for name in self.strings(key):
            if form.fullmatch(name):
                names.append(name)
            else:
                hint = "; a name covers all below it" if "*" in name else ", such as 'shop.pricing'"
                hint = "; `**` stands between dots" if "**" in name and form is _MODULE_PATTERN else hint
                self.fault(f"{key!r} holds {name!r}, which is not a dotted name{hint}")
        return tuple(names)

    def table(self, key: str) -> "_Table":
        value = self.values.get(key, {})
        if not isinstance(value, dict):
            self.fault(f"{key!r} must be a table, not {value!r}")
            value = {}
        return _Table(value, f"{self._place}{key}: ", self._problems)

    def tables(self, key: str) -> list["_Table"]:
        value = self.values.get(key, [])
        if not (isinstance(value, list) and all(isinstance(item, dict) for item in value)):
            self.fault(f"{key!r} must be an array of tables; write its header with double brackets")
            value = []
        return [
            _Table(item, f"{self._place}{key} {number}: ", self._problems)
            for number, item in enumerate(value, 1)
        ]


def _authorities(top: _Table) -> tuple[tuple[str, str], ...]:
    table = top.table("authorities")
    rule_of: dict[str, str] = {}
    for rule in table.values:
        if rule not in AUTHORITY_RULES and not _CUSTOM_RULE.fullmatch(rule):
            hint = did_you_mean(rule, AUTHORITY_RULES) or f"; your own rules start with {CUSTOM_PREFIX!r}"
            table.fault(f"unknown rule {rule!r}{hint}")
            continue
        for name in table.names(rule):
            if rule_of.setdefault(name, rule) != rule:
                table.fault(f"{name!r} is under both {rule_of[name]!r} and {rule!r}; a name has one rule")
    return tuple(rule_of.items())


def _scope(table: _Table, rules: set[str]) -> Scope:
    table.expect(_SCOPE_KEYS, elsewhere=_POLICY_KEYS, advice="belongs above the first [[scope]] table")
    finds_own = "modules" not in table.values and bool(table.values.keys() & {"profile", "entry-points"})
    if table.values.get("modules", []) == [] and not finds_own:
        table.fault("'modules' must name at least one module")
    if table.values.get("entry-points") == []:
        table.fault("'entry-points' is empty; leave it out to guard whole modules")
    return Scope(
        modules=EVERYTHING if finds_own else table.names("modules", _MODULE_PATTERN),
        exclude=table.names("exclude", _MODULE_PATTERN),
        allow=tuple(each for each in table.strings("allow") if _is_allowance(each, table, rules)),
        allow_import_time=table.names("allow-import-time", _MODULE_NAME),
        forbid_fields=table.strings("forbid-fields"),
        frozen_records=table.flag("frozen-records"),
        static_tables=table.names("static-tables"),
        only_with=table.strings("only-with") if "only-with" in table.values else None,
        profile=_profile(table),
        follow_types=table.flag("follow-types"),
        handles=table.names("handles"),
        entry_points=table.names("entry-points"),
        boundaries=table.names("boundaries"),
        locked=table.flag("locked"),
        pinned=table.names("pinned"),
        never_with=tuple(each.lstrip("/") for each in table.strings("never-with")),
        may_use=table.names("may-use") if "may-use" in table.values else None,
    )


def _is_allowance(entry: str, table: _Table, rules: set[str]) -> bool:
    rule, colon, authority = entry.partition(":")
    if rule in STRUCTURAL_RULES:
        table.fault(f"'allow' takes authorities, and {rule!r} is not one")
    elif rule not in rules:
        table.fault(f"unknown rule {rule!r} in 'allow'{did_you_mean(rule, rules)}")
    elif colon and (not authority or authority != authority.strip() or "*" in authority):
        table.fault(f"'allow' holds {entry!r}; write a dotted name after the colon, as in 'console:logging'")
    else:
        return True
    return False


def _profile(table: _Table) -> profiles.Profile | None:
    name = table.string("profile")
    if name is None:
        return None
    if name not in (known := profiles.names()):
        table.fault(f"unknown profile {name!r}{did_you_mean(name, known) or '; use ' + ', '.join(known)}")
        return None
    return profiles.profile(name)
