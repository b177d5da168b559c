"""Finds the policy's file and reads it into a `Policy`, with every fault that it has."""

import re
import tomllib
from collections.abc import Mapping
from pathlib import Path

from guards.policy.model import Policy, PolicyError, Scope
from guards.policy.names import did_you_mean
from guards.policy.rulebook import AUTHORITY_RULES, CUSTOM_PREFIX, STRUCTURAL_RULES
from guards.policy.user_files import FileError, read_text

TOOL = "authority-guard"
OWN_FILE = "authority-guard.toml"
PYPROJECT = "pyproject.toml"

_POLICY_KEYS = ("roots", "trusted", "follow", "opaque-arguments", "contracts", "authorities", "scope")
_SCOPE_KEYS = (
    "modules",
    "exclude",
    "allow",
    "allow-import-time",
    "forbid-fields",
    "frozen-records",
    "static-tables",
    "only-with",
)
# Looser than identifiers: `0001_initial` and `run-once` are modules too.
_DOTTED_NAME = re.compile(r"[^\s./\\*,:]+(\.[^\s./\\*,:]+)*")
_CUSTOM_RULE = re.compile(rf"{CUSTOM_PREFIX}[\w-]+")


def find_policy(start: Path) -> Path | None:
    """The nearest file, at or above `start`, that holds a policy."""
    if not start.exists():
        raise PolicyError(f"{start}: no such file or directory")
    start = start.resolve()
    for directory in (start, *start.parents):
        own, shared = directory / OWN_FILE, directory / PYPROJECT
        in_shared = shared.is_file() and _mentions_policy(shared)
        if own.is_file() and in_shared:
            raise FileError(own, f"{PYPROJECT} beside it holds a policy too; keep one of them")
        if own.is_file():
            return own
        if in_shared:
            return shared
    return None


def require_policy(start: Path) -> Policy:
    file = find_policy(start)
    if file is None:
        raise PolicyError(
            f"no policy in {start.resolve()} or above it: expected {OWN_FILE}, or [tool.{TOOL}] in "
            f"{PYPROJECT}; `{TOOL} init` writes one"
        )
    return load_policy(file)


def load_policy(file: Path, *, needs_scope: bool = True) -> Policy:
    """Raises `PolicyError` only if the file is not TOML or holds no policy. Other faults are `problems`."""
    table = _parse(file)
    tools = table.get("tool")
    if file.name == PYPROJECT or (isinstance(tools, dict) and table.keys().isdisjoint(_POLICY_KEYS)):
        tools = tools if isinstance(tools, dict) else {}
        if not isinstance(tools.get(TOOL), dict):
            misspelt = [name for name in tools if name != TOOL and _is_tool_name(name)]
            hint = f"; rename [tool.{misspelt[0]}]" if misspelt else ""
            raise FileError(file, f"has no [tool.{TOOL}] table{hint}")
        table = tools[TOOL]
    return policy_from(table, file.parent.resolve(), file.name, needs_scope=needs_scope)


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
        problems=tuple(problems),
    )


def _parse(file: Path) -> dict[str, object]:
    try:
        return tomllib.loads(read_text(file))
    except tomllib.TOMLDecodeError as error:
        raise FileError(file, f"is not valid TOML: {error}") from error


def _is_tool_name(name: str) -> bool:
    """Near misses count, so that a misspelt table is reported and not passed over for a policy above."""
    return name.lower().startswith("auth") and bool(did_you_mean(name.lower(), [TOOL]))


def _mentions_policy(pyproject: Path) -> bool:
    tools = _parse(pyproject).get("tool")
    return isinstance(tools, dict) and (TOOL in tools or any(map(_is_tool_name, tools)))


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

    def flag(self, key: str) -> bool:
        value = self.values.get(key, False)
        if not isinstance(value, bool):
            self.fault(f"{key!r} must be true or false, not {value!r}")
        return value is True

    def string(self, key: str) -> str | None:
        value = self.values.get(key)
        if value is None or (isinstance(value, str) and value):
            return value
        self.fault(f"{key!r} must be a string that is not empty, not {value!r}")
        return None

    def strings(self, key: str) -> tuple[str, ...]:
        value = self.values.get(key, [])
        if isinstance(value, list) and all(isinstance(item, str) and item for item in value):
            return tuple(dict.fromkeys(value))
        hint = f'; write ["{value}"]' if isinstance(value, str) else ""
        self.fault(f"{key!r} must be a list of strings that are not empty, not {value!r}{hint}")
        return ()

    def names(self, key: str) -> tuple[str, ...]:
        names = []
        for name in self.strings(key):
            if _DOTTED_NAME.fullmatch(name):
                names.append(name)
            else:
                hint = "; a name covers all below it" if "*" in name else ", such as 'shop.pricing'"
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
    if table.values.get("modules", []) == []:
        table.fault("'modules' must name at least one module")
    allow = table.strings("allow")
    for rule in allow:
        if rule in STRUCTURAL_RULES:
            table.fault(f"'allow' takes authorities, and {rule!r} is not one")
        elif rule not in rules:
            table.fault(f"unknown rule {rule!r} in 'allow'{did_you_mean(rule, rules)}")
    return Scope(
        modules=table.names("modules"),
        exclude=table.names("exclude"),
        allow=tuple(rule for rule in allow if rule in rules),
        allow_import_time=table.names("allow-import-time"),
        forbid_fields=table.strings("forbid-fields"),
        frozen_records=table.flag("frozen-records"),
        static_tables=table.names("static-tables"),
        only_with=table.strings("only-with") if "only-with" in table.values else None,
    )
