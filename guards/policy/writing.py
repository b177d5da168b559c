"""Writes a project's first policy."""

import codecs
import tomllib
from collections.abc import Sequence
from pathlib import Path

import tomlkit
from tomlkit.items import Array

from guards.policy import user_files
from guards.policy.locating import OWN_FILE, PYPROJECT, TOOL, find_policy
from guards.policy.model import EVERYTHING, Policy, PolicyError, Scope


def require_none(directory: Path) -> None:
    """A project of its own below another's policy may have one too; any other folder may not."""
    existing = find_policy(directory)
    if existing and (existing.parent == directory or not (directory / PYPROJECT).is_file()):
        raise PolicyError(f"{existing}: holds a policy already, and init never overwrites one")
    if (directory / "__init__.py").is_file():
        raise PolicyError(f"{directory}: is a package; run init in the project's top folder")


def write(policy: Policy) -> Path:
    """Add to `pyproject.toml` if it can take a table, with every byte kept. Else write a file of our own."""
    directory = policy.directory
    shared = directory / PYPROJECT
    if shared.is_file() and (extended := _extended(shared.read_bytes(), policy)):
        user_files.replace(shared, extended)
        return shared
    text = "\n".join(filter(None, (_settings(policy), _tables("scope", policy.scopes))))
    user_files.replace(directory / OWN_FILE, text.encode())
    return directory / OWN_FILE


def _extended(old: bytes, policy: Policy) -> bytes | None:
    if old.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return None
    newline = "\r\n" if b"\r\n" in old else "\n"
    gap = "" if not old.strip() else "\n" if old.endswith(b"\n") else "\n\n"
    addition = f"{gap}[tool.{TOOL}]\n{_settings(policy)}\n{_tables(f'tool.{TOOL}.scope', policy.scopes)}"
    new = old + addition.replace("\n", newline).encode()
    try:
        tomllib.loads(new.decode("utf-8-sig"))
    except tomllib.TOMLDecodeError:  # `tool` is an inline table, which no header can extend
        return None
    return new


def _settings(policy: Policy) -> str:
    if policy.contracts is None:
        return ""
    return tomlkit.dumps({"contracts": policy.contracts, "parent-imports": policy.parent_imports})


def _tables(header: str, scopes: Sequence[Scope]) -> str:
    return "\n".join(f"[[{header}]]\n{_keys(scope)}" for scope in scopes)


def _keys(scope: Scope) -> str:
    table = tomlkit.document()
    if scope.profile:
        table["profile"] = scope.profile.name
    for key, names in (("modules", scope.modules), ("exclude", scope.exclude)):
        if names and names != EVERYTHING:
            table[key] = _array(names)
    if scope.follow_types:
        table["follow-types"] = True
    if scope.allow_import_time:
        table.add(tomlkit.comment("Importing the modules above runs top-level code that has authority."))
        table["allow-import-time"] = list(scope.allow_import_time)
    if scope.locked:
        table["locked"] = True
    if scope.may_use is not None:
        table["may-use"] = _array(scope.may_use)
    return tomlkit.dumps(table)


def _array(names: Sequence[str]) -> Array:
    array = tomlkit.array()
    array.extend(names)
    return array.multiline(len(names) > 1)
