"""What has become of one locked scope: which scopes hold its code now, and what they no longer ask."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

from guards.gate.weakening.moves import Moves
from guards.gate.weakening.versions import Address, Version
from guards.policy import globs
from guards.policy.model import Scope
from guards.project.sources import relative
from guards.rules import strictness
from guards.rules.strictness import Loosening


@dataclass(frozen=True, slots=True)
class Change:
    before: Version
    after: Version
    as_before: Version
    """The change's code, read by the base's policy."""
    moves: Moves
    selects: Callable[[str], bool]
    """Whether the command is about the file."""

    def survives(self, address: Address) -> bool:
        known = self.after.has(address)
        known = self.as_before.has(address) if known is None else known
        return self.moves.is_in_file(address) if known is None else known


class Succession:
    def __init__(self, change: Change, scope: Scope) -> None:
        self.scope = scope
        self.unguarded: list[Address] = []
        self.loosenings: set[Loosening] = set()
        self.heirs: dict[Scope, None] = {}
        self._change = change
        holders: dict[tuple[Scope, ...], list[Address]] = defaultdict(list)
        held = [(each, change.after.held(each)) for each in change.after.policy.scopes]
        for places in self._owed():
            holders[tuple(each for each, code in held if not code.isdisjoint(places))].append(places[0])
        self.unguarded = sorted(set(holders.pop((), [])))
        for scopes in holders:
            self._inherit([each for each in scopes if each.locked] or list(scopes))

    @property
    def is_void(self) -> bool:
        """None of its code is left."""
        return not self.heirs and not self.unguarded

    def _owed(self) -> Iterator[list[Address]]:
        """For each piece of code that the scope held or would hold, where it may be now."""
        change = self._change
        now = (each for each in change.as_before.held(self.scope) if change.selects(each.path))
        yield from ([each] for each in now if not self._was_left_out(each))
        for old in (each for each in change.before.held(self.scope) if change.selects(each.path)):
            if places := list(filter(change.survives, change.moves.later(old))):
                yield places

    def _was_left_out(self, address: Address) -> bool:
        """Whether it is in a file that the scope did not hold, and that has only been renamed."""
        before, former = self._change.before, self._change.moves.former(Address(address.path))
        if former.path == address.path or self._change.moves.former(address).path != former.path:
            return False
        is_old = before.has(self._change.moves.former(address))
        return bool(is_old) and all(each.path != former.path for each in before.held(self.scope))

    def _inherit(self, scopes: list[Scope]) -> None:
        """Each scope is checked on its own, so a demand stands while any of them makes it."""
        before = self._from_here(self.scope)
        asked = {each: strictness.of_scope(before, self._with_shared(each)) for each in scopes}
        best = min(
            scopes, key=lambda each: (len(asked[each]), each != self.scope, each.name != self.scope.name)
        )
        self.heirs |= dict.fromkeys(scopes if asked[best] else [best])
        self.loosenings |= {
            each for each in asked[best] if all(_concedes(found, each) for found in asked.values())
        }

    def _from_here(self, scope: Scope) -> Scope:
        """With its paths as the change's policy would write them."""
        folder = relative(self._change.before.policy.directory, self._change.before.folder)
        only_with = scope.only_with and tuple(globs.rebased(each, folder) for each in scope.only_with)
        never_with = tuple(globs.rebased(each, folder) for each in scope.never_with)
        return replace(scope, only_with=only_with, never_with=never_with)

    def _with_shared(self, scope: Scope) -> Scope:
        """A pin or a static table holds whichever locked scope names it."""
        scopes = [scope, *(each for each in self._change.after.policy.scopes if each.locked)]
        return replace(
            scope,
            pinned=tuple(name for each in scopes for name in each.pinned),
            static_tables=tuple(name for each in scopes for name in each.static_tables),
        )


def _concedes(loosenings: set[Loosening], one: Loosening) -> bool:
    """Two wider lists may overlap without an entry in common, so any loosening of the same list counts."""
    is_list_of_exceptions = strictness.SCOPE_KEYS[one.key].effect is strictness.Effect.LOOSENS
    return any(each.key == one.key for each in loosenings) if is_list_of_exceptions else one in loosenings
