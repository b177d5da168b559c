"""Whether one policy asks less than another. It compares meanings, so order and layout do not count."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from enum import Enum, auto
from operator import eq
from typing import Generic, TypeVar

from guards.catalogue import standard_catalogue
from guards.policy import globs
from guards.policy.model import Policy, Scope
from guards.policy.names import lineage, within
from guards.rules.allowance import Allowance

_Table = TypeVar("_Table", Policy, Scope)


class Effect(Enum):
    """What a new or a wider entry of a key does."""

    LOOSENS = auto()
    TIGHTENS = auto()
    NEITHER = auto()


@dataclass(frozen=True, slots=True)
class Key(Generic[_Table]):
    effect: Effect
    entries: Callable[[_Table], Sequence[str] | None] = lambda table: ()
    """None if the key is left out, and that allows everything. A key with no entries is judged elsewhere."""
    covers: Callable[[str, str], bool] = eq
    """Whether the first entry says all that the second does."""


@dataclass(frozen=True, slots=True, order=True)
class Loosening:
    key: str
    entry: str
    words: str


def _above(wide: str, narrow: str) -> bool:
    return within(narrow, wide)


def _allows(wide: str, narrow: str) -> bool:
    rule, _, name = narrow.partition(":")
    allowance = Allowance(Scope((), allow=(wide,)), standard_catalogue())
    return allowance.covers(rule, name) or bool(name and allowance.covers(rule, f"builtins.{name}"))


def _flag(value: bool) -> tuple[str, ...]:
    return ("true",) if value else ()


def _demands(scope: Scope) -> list[str]:
    """What a profile asks, beyond the keys that it sets."""
    profile, view = scope.profile, scope.view
    found = [f"the check of {each}" for each in view.concerns]
    found += [f"the rules of {view.framework.title}"] if view.framework else []
    is_lenient = view.entry_points or (profile and profile.allow_outside_imports)
    found += [] if is_lenient else ["the check of what importing runs"]
    return found


POLICY_KEYS: Mapping[str, Key[Policy]] = {
    "scope": Key(Effect.TIGHTENS),  # by the code that is guarded
    "roots": Key(Effect.TIGHTENS),  # the same
    "trusted": Key(Effect.LOOSENS),  # with `authorities`, since the longer entry wins
    "authorities": Key(Effect.TIGHTENS),
    "contracts": Key(Effect.TIGHTENS),  # by what the file says
    "follow": Key(Effect.NEITHER),
    "opaque-arguments": Key(Effect.LOOSENS, lambda policy: policy.opaque_arguments, _above),
    "parent-imports": Key(Effect.TIGHTENS, lambda policy: _flag(policy.parent_imports)),
}
SCOPE_KEYS: Mapping[str, Key[Scope]] = {
    "modules": Key(Effect.TIGHTENS),  # by the code that is guarded
    "exclude": Key(Effect.LOOSENS),  # the same
    "entry-points": Key(Effect.TIGHTENS, lambda scope: scope.view.entry_points, _above),
    "profile": Key(Effect.TIGHTENS, _demands),
    "allow": Key(Effect.LOOSENS, lambda scope: scope.allowed, _allows),
    "allow-import-time": Key(Effect.LOOSENS, lambda scope: scope.allow_import_time, _above),
    "boundaries": Key(Effect.LOOSENS, lambda scope: scope.view.boundaries, _above),
    "handles": Key(Effect.LOOSENS, lambda scope: scope.handles if scope.view.follow_types else None, _above),
    "may-use": Key(Effect.LOOSENS, lambda scope: scope.may_use, _above),
    "only-with": Key(Effect.LOOSENS, lambda scope: scope.only_with, globs.covers),
    "locked": Key(Effect.TIGHTENS, lambda scope: _flag(scope.locked)),
    "pinned": Key(Effect.TIGHTENS, lambda scope: scope.pinned, _above),
    "never-with": Key(Effect.TIGHTENS, lambda scope: scope.never_with, globs.covers),
    "forbid-fields": Key(Effect.TIGHTENS, lambda scope: scope.forbid_fields, globs.covers_name),
    "frozen-records": Key(Effect.TIGHTENS, lambda scope: _flag(scope.frozen_records)),
    "follow-types": Key(Effect.TIGHTENS, lambda scope: _flag(scope.view.follow_types)),
    "static-tables": Key(Effect.TIGHTENS, lambda scope: scope.static_tables),
}


def of_scope(before: Scope, after: Scope) -> set[Loosening]:
    found = {each for name, key in SCOPE_KEYS.items() for each in _loosened(name, key, before, after)}
    if after.view.framework and not before.view.framework:  # it trusts names of its own
        found.add(Loosening("profile", "", f"`profile` now trusts what {after.view.framework.title} does"))
    if not after.view.follow_types:
        found = {each for each in found if each.key != "handles"}
    # Where a scope is split, each half must list what it takes from the other.
    return {each for each in found if not (each.key == "may-use" and before.holds(each.entry))}


def of_policy(before: Policy, after: Policy, scopes: Sequence[Scope]) -> set[Loosening]:
    """By the keys for the whole policy. `scopes` are the later ones that stand for the locked ones."""
    if not (before.contracts and after.contracts):  # the key bears on nothing else
        after = replace(after, parent_imports=before.parent_imports)
    found = {each for name, key in POLICY_KEYS.items() for each in _loosened(name, key, before, after)}
    allowances = [Allowance(each, standard_catalogue()) for each in scopes]
    for name in {*before.trusted, *after.trusted, *dict(before.authorities), *dict(after.authorities)}:
        was, now = _declaration(before, name), _declaration(after, name)
        if was in (now, "trusted"):
            continue
        if now == "trusted":
            found.add(Loosening("trusted", name, f"`trusted` now covers {name!r}"))
        elif was:
            found.add(Loosening("authorities", name, f"{name!r} is no longer the authority {was}"))
        elif any(each.covers(now, name) for each in allowances):
            found.add(Loosening("authorities", name, f"{name!r} now counts as {now}, which is allowed"))
    return found


def _loosened(name: str, key: Key[_Table], before: _Table, after: _Table) -> Iterator[Loosening]:
    was, now = key.entries(before), key.entries(after)
    if was is None or key.effect is Effect.NEITHER:
        return
    if now is None:
        yield Loosening(name, "", f"`{name}` is removed")
    elif key.effect is Effect.LOOSENS:
        added = (each for each in now if not any(key.covers(old, each) for old in was))
        yield from (Loosening(name, each, f"`{name}` now covers {each!r}") for each in added)
    else:
        for each in (each for each in was if not any(key.covers(new, each) for new in now)):
            words = "is turned off" if each == "true" else f"no longer has {each!r}"
            yield Loosening(name, each, f"`{name}` {words}")


def _declaration(policy: Policy, name: str) -> str:
    declared = dict(policy.authorities) | dict.fromkeys(policy.trusted, "trusted")
    return next(filter(None, map(declared.get, lineage(name))), "")
