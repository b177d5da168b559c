"""The cases that a function's parameters give: seeds, files and what defaults to the host's."""

import inspect
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from benchmarks.catalogue_derive.hints import Hints, is_path, is_stream
from tests.guards.catalogue.libraries import Library

Case = dict[str, Any]
"""As docs/catalogue.md describes it."""

_SEEDS = ("rng", "seed", "random_state")


@dataclass(frozen=True)
class Parameter:
    name: str
    position: int | None
    has_keyword: bool = True
    default: object = field(default=inspect.Parameter.empty, compare=False)

    @property
    def is_required(self) -> bool:
        return self.default is inspect.Parameter.empty

    @property
    def argument(self) -> list[str | int]:
        """As a case names it."""
        keyword = [self.name] if self.has_keyword else []
        return [*keyword, *([] if self.position is None else [self.position])]


def parameters(function: Any, *, unbound: bool = False) -> list[Parameter]:
    """Those that a caller can name. `unbound` is for a method that is taken from its class."""
    try:
        listed = list(inspect.signature(function).parameters.values())[unbound:]
    except Exception:  # a signature may be computed by any code
        return []
    return [
        Parameter(
            each.name,
            None if each.kind is each.KEYWORD_ONLY else position,
            each.kind is not each.POSITIONAL_ONLY,
            each.default,
        )
        for position, each in enumerate(listed)
        if each.kind not in (each.VAR_POSITIONAL, each.VAR_KEYWORD)
    ]


def seed_cases(taken: list[Parameter]) -> Iterator[Case]:
    """A seed that is None by default is then drawn from the host."""
    seeds = [each for each in taken if each.name in _SEEDS]
    if seeds and all(each.default is None for each in seeds):
        yield {"rule": "random", "unless": [part for each in seeds for part in each.argument]}


def host_cases(library: Library, taken: list[Parameter]) -> Iterator[Case]:
    for each in taken:
        if each.name == library.host_default and not each.is_required:
            yield {"rule": "environment", "unless": each.argument}


def url_cases(taken: list[Parameter]) -> Iterator[Case]:
    """For a function that is written to open a file, in a library that also fetches."""
    for each in taken[:1]:
        yield {"rule": "network", "if": each.argument, "like": "url"}
        yield {"rule": "filesystem", "unless": each.argument, "like": "url"}


def file_cases(library: Library, hints: Hints, function: object, taken: list[Parameter]) -> Iterator[Case]:
    """What takes either a path or a stream opens the path."""
    for each in taken:
        allowed = hints.of(function, each.name)
        if not (any(map(is_path, allowed)) and any(map(is_stream, allowed))):
            continue
        conditions: list[Case] = [] if each.is_required else [{"if": each.argument}]
        conditions.append({"unless": each.argument, "is": ["io.IOBase"]})
        if library.fetches:
            conditions.append({"unless": each.argument, "like": "url"})
            yield {"rule": "network", "if": each.argument, "like": "url"}
        first, *rest = conditions
        yield {"rule": "filesystem", **first, **({"also": rest} if rest else {})}
