"""`locked`: the change's policy still guards the code, and asks no less of it."""

from collections.abc import Iterator, Sequence
from itertools import groupby

from guards.gate import engine
from guards.gate.weakening.excuses import Excuses
from guards.gate.weakening.findings import weakened
from guards.gate.weakening.succession import Change, Succession
from guards.policy.names import lineage
from guards.policy.user_files import FileError, line_of
from guards.policy.wording import first_few
from guards.rules import strictness
from guards.rules.findings import Finding, Step
from guards.rules.strictness import Loosening


class Locks:
    def __init__(self, change: Change, options: engine.Options) -> None:
        self._change = change
        self._options = options
        self._policy = change.after.policy
        found = (Succession(change, each) for each in change.before.policy.scopes if each.locked)
        self._successions = [each for each in found if not each.is_void]

    def findings(self) -> Iterator[Finding]:
        successions, change = self._successions, self._change
        for each in successions:
            yield from self._unguarded(each)
            yield from self._in_policy(each.scope.name, sorted(each.loosenings))
        if heirs := list(dict.fromkeys(heir for each in successions for heir in each.heirs)):
            name = successions[0].scope.name
            yield from self._in_policy(
                name, sorted(strictness.of_policy(change.before.policy, self._policy, heirs))
            )
            yield from self._in_contracts(name)
            yield from Excuses(change, [each.scope for each in successions], heirs, self._options).findings()

    def _unguarded(self, succession: Succession) -> Iterator[Finding]:
        scope = succession.scope.name
        for path, group in groupby(succession.unguarded, key=lambda each: each.path):
            found = list(group)
            names = list(dict.fromkeys(each.name for each in found if each.name))
            what = f"{first_few(names)} in {path}" if found[0].name else path
            message = f"the locked scope {scope} no longer guards {what}"
            yield weakened(scope, self._change.after.step(found[0]), "modules", message)

    def _in_policy(self, scope: str, loosenings: Sequence[Loosening]) -> Iterator[Finding]:
        file = self._policy.file or "."
        for each in loosenings:
            line = line_of(self._policy.directory / file, each.key, each.entry)
            yield weakened(scope, Step(scope, file, line), each.key, f"{each.words}, and {scope} is locked")

    def _in_contracts(self, scope: str) -> Iterator[Finding]:
        change, old, new = self._change, self._change.before.policy, self._policy
        if not old.contracts:
            return
        from guards.rules.contracts.configuration import ConfigurationError, read
        from guards.rules.contracts.strictness import Contracts

        try:
            before = read(old.directory / old.contracts)
        except ConfigurationError as error:
            raise FileError(old.directory / old.contracts, str(error)) from error
        try:
            after = read(new.directory / new.contracts) if new.contracts else None
        except (ConfigurationError, FileError):
            return  # the check itself fails, with the cause
        was, now = change.before.analysis.sources, change.as_before.analysis.sources
        extents = [change.before.analysis.extent(each.scope) for each in self._successions]
        held = (name for name in was.modules if any(each.touches(name) for each in extents))
        locked = {above for name in held for above in lineage(name)}
        contracts = Contracts(
            is_locked=lambda name: name in locked or any(each.scope.holds(name) for each in extents),
            is_gone=lambda name: (
                name in was.modules and name not in now.modules and not self._has_moved(name)
            ),
        )
        file = new.contracts or new.file or "."
        for name, words in contracts.loosened(before, after):
            at = Step(name or scope, file, line_of(new.directory / file, name))
            yield weakened(scope, at, "contracts", f"{words}, and {scope} is locked")

    def _has_moved(self, module: str) -> bool:
        address = self._change.before.address(module)
        return self._change.moves.later(address) != [address]
