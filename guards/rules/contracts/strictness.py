"""Whether one import-linter file asks less than another. A contract's name and place do not count."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import permutations

from guards.policy.names import within
from guards.rules.contracts.configuration import Configuration, Options

_DEMANDS = ("source_modules", "forbidden_modules", "modules", "protected_modules", "containers", "ancestors")
_EXCEPTIONS = ("ignore_imports", "allowed_importers", "exhaustive_ignores", "skip_descendants")
_NEUTRAL = ("name", "id", "unmatched_ignore_imports_alerting", "broken_contract_guidance")
_SWITCHES = {
    # Each has its default, and then its strict setting.
    "allow_indirect_imports": (False, False),
    "as_packages": (True, True),
    "exhaustive": (False, True),
}


@dataclass(frozen=True, slots=True)
class Contracts:
    is_locked: Callable[[str], bool]
    """Whether a module is, holds or lies in locked code."""
    is_gone: Callable[[str], bool]
    """Whether the change deletes the module. Its entry must then go too."""

    def loosened(self, before: Configuration, after: Configuration | None) -> Iterator[tuple[str, str]]:
        """The name of each contract on locked code that asks less than it did, and how."""
        bearing = [each for each in before.contracts if self._bears(each)]
        if bearing and after:
            yield from (("", each) for each in self._of_session(before, after))
        for old in bearing:
            name = str(old.get("name") or old.get("id") or old.get("type"))
            rivals = (
                [each for each in after.contracts if each.get("type") == old.get("type")] if after else []
            )
            if not any(next(self._of_contract(old, each), None) is None for each in rivals):
                heir = next((each for each in rivals if each.get("name") == old.get("name")), None)
                for words in self._of_contract(old, heir) if heir else ["is removed"]:
                    yield name, f"the contract {name!r} {words}"

    def _bears(self, contract: Options) -> bool:
        """A `protected` contract holds every module that it does not name."""
        named = [name for key in _DEMANDS for name in _listed(contract, key)] + [*_layers(contract)]
        heads = (name.partition("*")[0].rstrip(".") for name in named)
        return contract.get("type") == "protected" or any(not each or self.is_locked(each) for each in heads)

    def _of_session(self, before: Configuration, after: Configuration) -> Iterator[str]:
        for root in before.roots:
            if not (self.is_gone(root) or any(within(root, each) for each in after.roots)):
                yield f"the contracts no longer read {root!r}"
        for option, strict in (("include_external_packages", True), ("exclude_type_checking_imports", False)):
            if before.enabled(option) == strict != after.enabled(option):
                yield f"the contracts' `{option}` is now {not strict}"
        for name in sorted(after.custom_types.keys() - before.custom_types.keys()):
            if any(each.get("type") == name for each in before.contracts):
                yield f"the contract type {name!r} is replaced"

    def _of_contract(self, old: Options, new: Options) -> Iterator[str]:
        for key in sorted((old.keys() | new.keys()).difference(_NEUTRAL)):
            was, now = _listed(old, key), _listed(new, key)
            if key in _DEMANDS:
                nests = key in ("source_modules", "forbidden_modules") and _switch(new, "as_packages")
                for each in was:
                    if not (
                        self.is_gone(each) or each in now or (nests and any(within(each, at) for at in now))
                    ):
                        yield f"no longer has {each!r} in `{key}`"
            elif key in _EXCEPTIONS:
                yield from (f"now has {each!r} in `{key}`" for each in now if each not in was)
            elif key in _SWITCHES:
                if _switch(old, key) == _SWITCHES[key][1] != _switch(new, key):
                    yield f"now has `{key}` set to {_switch(new, key)}"
            elif key == "layers":
                for low, high in sorted(_barred(old) - _barred(new)):
                    if not (self.is_gone(low) or self.is_gone(high)):
                        yield f"now lets {low} import {high}"
            elif was != now:
                yield f"has another `{key}`"


def _listed(options: Options, key: str) -> list[str]:
    value = options.get(key, [])
    items = value if isinstance(value, list) else [value]
    return ["".join(str(each).split()) for each in items if str(each).strip()]


def _switch(options: Options, key: str) -> bool:
    return str(options.get(key, _SWITCHES[key][0])).lower() == "true"


def _rows(options: Options) -> Iterator[tuple[int, str, list[str]]]:
    """For each container, each line of `layers` with its rank and the modules in it."""
    for container in _listed(options, "containers") or [""]:
        for rank, line in enumerate(_listed(options, "layers")):
            names = (each.strip("()") for each in re.split(r"[|:]", line))
            yield rank, line, [f"{container}.{each}".lstrip(".") for each in names]


def _layers(options: Options) -> Iterator[str]:
    return (name for _, _, names in _rows(options) for name in names)


def _barred(options: Options) -> set[tuple[str, str]]:
    """Pairs of a layer, and one that it may not import."""
    found: set[tuple[str, str]] = set()
    above: list[str] = []
    for rank, line, names in _rows(options):
        above = above if rank else []
        found.update((low, high) for low in names for high in above)
        found.update(permutations(names, 2) if "|" in line else ())
        above += names
    return found
