"""Profiles: named sets of a scope's settings. Each is a TOML file in this folder."""

import tomllib
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import msgspec

_FOLDER = Path(__file__).parent


@dataclass(frozen=True, slots=True)
class Context:
    """The parameter by which a framework hands a workflow its API."""

    type: str
    position: int


@dataclass(frozen=True, slots=True)
class Framework:
    """What the guard must know of a framework that replays workflows."""

    title: str
    packages: tuple[str, ...]
    """The SDK. It is known by the catalogue, even where its source is in the project."""
    entry_points: tuple[str, ...]
    elsewhere: str
    """What the framework calls code that runs outside the workflow, with its article."""
    boundaries: tuple[str, ...] = ()
    activities: tuple[str, ...] = ()
    """What these decorate runs elsewhere if it is handed on, and in the workflow if it is called."""
    children: tuple[str, ...] = ()
    """What these decorate is called without its first argument, which the framework makes the context."""
    context: Context | None = None
    true_inside: tuple[str, ...] = ()
    """Functions that return true in a workflow."""
    false_inside: tuple[str, ...] = ()
    trusted: tuple[str, ...] = ()
    authorities: tuple[tuple[str, str], ...] = ()
    """Pairs of a name and the rule that it has in a workflow."""
    spawners: tuple[str, ...] = ()
    """These run coroutines side by side, which matters if steps are numbered as they start."""
    step_starters: tuple[str, ...] = ()
    """Patterns for the SDK's functions that take such a number."""
    fixes: tuple[tuple[str, str], ...] = ()
    """Pairs of an authority or a rule, and the framework's own way to do that."""


@dataclass(frozen=True, slots=True)
class Profile:
    name: str
    summary: str
    details: str
    allow: tuple[str, ...] = ()
    follow_types: bool = False
    allow_outside_imports: bool = False
    """All that importing runs outside the scope is allowed."""
    concerns: tuple[str, ...] = ()
    """The catalogue's second rules that apply."""
    framework: Framework | None = None


def names() -> list[str]:
    return sorted(file.stem for file in _FOLDER.glob("*.toml"))


def source(name: str) -> str:
    return (_FOLDER / f"{name}.toml").read_text(encoding="utf-8")


@cache
def profile(name: str) -> Profile:
    table = tomllib.loads(source(name))
    fields = {key.replace("-", "_"): value for key, value in table.items()}
    if framework := fields.get("framework"):
        fields["framework"] = {key.replace("-", "_"): value for key, value in framework.items()}
        for key in ("authorities", "fixes"):
            fields["framework"][key] = list(framework.get(key, {}).items())
    return msgspec.convert({"name": name, **fields}, Profile)
