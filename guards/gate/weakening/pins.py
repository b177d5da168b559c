"""`pinned`: the code behind a name says what it said. It may move to another module."""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import cache

from guards.gate.weakening.findings import weakened
from guards.gate.weakening.versions import Version
from guards.policy.model import Scope
from guards.policy.wording import first_few
from guards.project.errors import Error
from guards.project.sources import relative
from guards.reach.writers import Writers
from guards.rules.findings import Finding, Step
from guards.rules.pins import Piece, Pin


def check_pins(before: Version, after: Version) -> Iterator[Finding | Error]:
    """The base's policy reads both versions."""

    def moved(path: str | None) -> str:
        return relative(after.policy.directory / (path or "."), after.folder)

    writers = cache(Writers)  # pins stand on much the same globals
    for scope in before.policy.scopes:
        for name in scope.pinned:
            versions = (each.analysis.answers_for(scope.view) for each in (before, after))
            old, new = (Pin(each, name, writers(each)) for each in versions)
            yield from (replace(each, path=moved(each.path)) for each in new.errors())
            if found := _compared(scope, name, old.pieces(), new.pieces()):
                chain = tuple(replace(each, path=moved(each.path)) for each in found.chain)
                yield replace(found, path=moved(found.path), chain=chain)


def _compared(scope: Scope, name: str, old: Mapping[str, Piece], new: Mapping[str, Piece]) -> Finding | None:
    """Where a helper has changed, so has the wiring of all that name it, and only the helper is shown."""
    if old and not new:
        return weakened(
            scope.name,
            Step(name, min(each.at.path or "." for each in old.values())),
            name,
            f"the pinned {name} is gone",
        )
    for with_wiring in (False, True):
        changed, dropped = _unmatched(new, old, with_wiring), _unmatched(old, new, with_wiring)
        if changed or dropped:
            changed.sort(key=lambda each: (each != name, each not in old, each))
            what = (
                f"it has changed in {first_few(changed)}" if changed else f"it has lost {first_few(dropped)}"
            )
            at = new[changed[0]].at if changed else new.get(name, next(iter(new.values()))).at
            chain = [new[each].at for each in changed[:3]]
            return weakened(
                scope.name, replace(at, symbol=name), name, f"{name} is pinned, and {what}", chain=chain
            )
    return None


def _unmatched(one: Mapping[str, Piece], other: Mapping[str, Piece], with_wiring: bool) -> list[str]:
    def mark(piece: Piece) -> tuple[str, str]:
        return piece.text, piece.wiring if with_wiring else ""

    spare = Counter(mark(piece) for name, piece in other.items() if name not in one)
    found = []
    for name, piece in one.items():
        if name not in other and spare[mark(piece)]:
            spare[mark(piece)] -= 1
        elif name not in other or mark(piece) != mark(other[name]):
            found.append(name)
    return found
