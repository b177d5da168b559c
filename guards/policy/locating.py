"""Finds the file that holds a policy."""

import os
import tomllib
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path

from guards.policy.checkout import DISK, Checkout
from guards.policy.model import PolicyError
from guards.policy.user_files import FileError, read_text

TOOL = "authority-guard"
OWN_FILE = "authority-guard.toml"
PYPROJECT = "pyproject.toml"


class Finder:
    """Looks in each folder once, however many paths it is asked about."""

    def __init__(self, checkout: Checkout = DISK) -> None:
        self._checkout = checkout
        self._held: dict[Path, Path | None] = {}

    def nearest(self, start: Path) -> Path | None:
        """At or above `start` as it is written, or else above where its links lead."""
        if not start.exists():
            raise PolicyError(f"{self._checkout.in_work_tree(start)}: no such file or directory")
        real, written = start.resolve(), Path(os.path.abspath(start))
        for place in (written, real) if written.resolve() == real else (real,):
            for folder in (place, *place.parents):
                if folder not in self._held:
                    self._held[folder] = self._held_in(folder)
                if file := self._held[folder]:
                    return file
                if folder == self._checkout.copy:
                    break
        return None

    def _held_in(self, folder: Path) -> Path | None:
        own, shared = folder / OWN_FILE, folder / PYPROJECT
        in_shared = self._checkout.has(shared) and _mentions_policy(read_toml(shared, self._checkout))
        if not self._checkout.has(own):
            return folder.resolve() / PYPROJECT if in_shared else None
        if in_shared:
            raise FileError(own, f"{PYPROJECT} beside it holds a policy too; keep one of them")
        return folder.resolve() / OWN_FILE


def find_policy(start: Path, checkout: Checkout = DISK) -> Path | None:
    """The nearest file, at or above `start`, that holds a policy."""
    return Finder(checkout).nearest(start)


def may_hold_policy(pyproject: Path, checkout: Checkout) -> bool:
    """For a file below the project. One that is no TOML, such as a template, counts if it names the guard."""
    with suppress(FileError):
        return _mentions_policy(read_toml(pyproject, checkout))
    try:
        return TOOL in read_text(pyproject, checkout)
    except FileError:
        return True


def read_toml(file: Path, checkout: Checkout) -> dict[str, object]:
    try:
        return tomllib.loads(read_text(file, checkout))
    except tomllib.TOMLDecodeError as error:
        raise FileError(file, f"is not valid TOML: {error}") from error
    except RecursionError as error:
        raise FileError(file, "nests its values too deeply") from error


def misplaced(document: Mapping[str, object], above: tuple[str, ...] = ()) -> Iterator[str]:
    """A complaint for each table that is meant for the guard, and is not under `[tool.authority-guard]`.

    Such a table would guard nothing. It has nearly the guard's name, or the shape of a scope.
    """
    for key, value in document.items():
        path = (*above, key)
        header = ".".join(path)
        is_another_tools = len(above) == 2 and above[0] == "tool"
        if path == ("tool", TOOL) or is_another_tools:
            continue
        if isinstance(value, dict | list) and _is_tool_name(key):
            yield f"rename [{header}] to [tool.{TOOL}]"
        elif key in ("scope", "scopes") and _lists_modules(value):
            yield f"rename [[{header}]] to [[tool.{TOOL}.scope]]"
        elif isinstance(value, dict) and (not above or above == ("tool",)) and key not in _STANDARD_TABLES:
            yield from misplaced(value, path)


_STANDARD_TABLES = ("project", "build-system", "dependency-groups")


def _lists_modules(value: object) -> bool:
    tables = value if isinstance(value, list) else [value]
    return any(isinstance(each, dict) and "modules" in each for each in tables)


def _is_tool_name(name: str) -> bool:
    """`authority_guard` and `autority-guard` are near misses. Other tools, such as `typeguard`, are not."""
    from difflib import SequenceMatcher

    name = name.lower()
    return SequenceMatcher(None, name, TOOL).ratio() >= (0.7 if name.startswith("auth") else 0.85)


def _mentions_policy(document: Mapping[str, object]) -> bool:
    tools = document.get("tool")
    return (isinstance(tools, dict) and TOOL in tools) or any(misplaced(document))


def existing(path: Path) -> Path:
    """The path, or else the nearest folder above it that is there."""
    return next(filter(os.path.exists, (path, *path.parents)))
