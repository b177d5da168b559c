"""`locked`: waivers and the baseline hide no more than they did, and from no more guarded code."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

from guards.gate import engine
from guards.gate.verdict import baseline_of
from guards.gate.weakening.findings import weakened
from guards.gate.weakening.succession import Change
from guards.gate.weakening.versions import Address, Version
from guards.policy.model import Scope
from guards.policy.user_files import line_of
from guards.report import baseline
from guards.rules.contracts.statements import Statements
from guards.rules.excused import Excused, Hidden, Means, Reached, hidden_by_baseline
from guards.rules.findings import Finding, Step
from guards.rules.places import step
from guards.rules.waivers import Waivers

_CONTRACT = "import-contract"


class _Ledger:
    """All that is excused in some scopes of one version."""

    def __init__(
        self,
        version: Version,
        scopes: Sequence[Scope],
        counts: Callable[[str], bool],
        options: engine.Options,
    ) -> None:
        self._version = version
        self._counts = counts
        self.hidden: dict[Hidden, str] = {}
        """With the name of a scope that needs it."""
        self.reached: dict[Reached, tuple[str, Callable[[], tuple[Step, ...]]]] = {}
        self.baseline = baseline_of(version.policy)
        found: Sequence[Finding] = ()
        if self.baseline.entries:
            found = engine.check(
                version.policy, (), replace(options, upgrading=self.baseline.is_outdated)
            ).findings
        self.in_force = baseline.pruned(self.baseline, found).entries
        self._recorded = [
            replace(each, occurrences=self.in_force[each.fingerprint].occurrences)
            for each in found
            if each.fingerprint in self.in_force
        ]
        marked = version.analysis.waivers.load_all()
        self._waived = {rule for module in marked for each in module.facts.waivers for rule in each.rules}
        for scope in scopes if self._recorded or self._waived or version.policy.follow else ():
            self._add(scope)

    def _add(self, scope: Scope) -> None:
        analysis = self._version.analysis
        graph, writers = self._version.linked(scope)
        waivers = Waivers(analysis.modules, analysis.policy)
        recorded = [each for each in self._recorded if each.scope == scope.name and each.rule != _CONTRACT]
        excused = Excused(graph, writers, waivers, recorded, self._counts)
        found = [*excused.hidden(), *self._contracts(scope, waivers)]
        for each in analysis.faults(graph):
            is_new_to_the_lock = graph.extent.touches(each.module.name) and not self._counts(each.symbol)
            if waivers.covering(each.module.name, each.offset, each.rule) and not is_new_to_the_lock:
                at = step(each.module, each.symbol, each.offset)
                found.append(Hidden(Means.WAIVER, each.rule, each.subject, at, use=each.offset))
        self.hidden |= dict.fromkeys(found, scope.name)
        self.reached |= {each: (scope.name, chain) for each, chain in excused.reached()}

    def _contracts(self, scope: Scope, waivers: Waivers) -> Iterator[Hidden]:
        analysis = self._version.analysis
        extent = analysis.extent(scope)

        def is_ours(finding: Finding) -> bool:
            names = (finding.symbol, *(each.symbol for each in finding.chain))
            return any(extent.touches(name) and self._counts(name) for name in names)

        for each in self._recorded:
            yield from hidden_by_baseline(each) if each.rule == _CONTRACT and is_ours(each) else ()
        if _CONTRACT in self._waived and analysis.policy.contracts:
            statements = Statements(analysis.modules)
            for each in filter(is_ours, statements.check(analysis.policy)[0]):
                place = statements.offsets.get((each.path, each.line))
                if place and waivers.covering(*place, _CONTRACT):
                    for hidden in hidden_by_baseline(each):
                        yield replace(hidden, means=Means.WAIVER)


class Excuses:
    def __init__(
        self, change: Change, locked: Sequence[Scope], heirs: Sequence[Scope], options: engine.Options
    ) -> None:
        self._change = change
        self._scope = locked[0].name
        self._held = {each for scope in locked for each in change.before.held(scope)}
        self._new = _Ledger(change.after, heirs, self._counts, options)
        is_needed = self._new.hidden or self._new.reached or self._new.baseline.entries
        self._old = _Ledger(change.before, locked, lambda name: True, options) if is_needed else self._new

    def findings(self) -> Iterator[Finding]:
        fresh = list(self._newly_hidden())
        for each in fresh:
            what = f"{each.authority} ({each.rule}) in {each.at.symbol}"
            scope = self._new.hidden[each]
            message = f"{each.means} now hides a use of {what}, and {scope} is locked"
            yield weakened(scope, each.at, each.authority, message, chain=[each.at])
        told = {(each.rule, each.authority) for each in fresh}
        yield from self._newly_reached(told)
        yield from self._in_reserve()

    def _counts(self, name: str) -> bool:
        """Old code that is guarded for the first time may bring its excuses along."""
        address = self._former(name)
        return address in self._held or not self._change.before.has(address)

    def _former(self, name: str) -> Address:
        return self._change.moves.former(self._change.after.address(name))

    def _newly_hidden(self) -> Iterator[Hidden]:
        def mark(hidden: Hidden, address: Callable[[str], Address]) -> tuple[object, ...]:
            return (
                hidden.means,
                hidden.rule,
                address(hidden.authority),
                hidden.statement or address(hidden.at.symbol),
            )

        before = self._change.before.address
        spare = Counter(mark(each, before) for each in self._old.hidden)
        holders = {(mark(each, before), before(each.at.symbol)) for each in self._old.hidden}

        def staying_first(hidden: Hidden) -> tuple[object, ...]:
            has_stayed = (mark(hidden, self._former), self._former(hidden.at.symbol)) in holders
            return not has_stayed, hidden.at.path, hidden.at.line, hidden.rule, hidden.authority

        for each in sorted(self._new.hidden, key=staying_first):
            spare[mark(each, self._former)] -= 1
            if spare[mark(each, self._former)] < 0:
                yield each

    def _newly_reached(self, told: set[tuple[str, str]]) -> Iterator[Finding]:
        before = self._change.before.address
        old, new = _by_symbol(self._old, before), _by_symbol(self._new, self._former)
        holders = {(key[1:], before(each.holder)) for key, group in old.items() for each in group}
        waiving = {(each.at.symbol, each.rule, each.authority) for each in self._new.hidden if each.statement}
        for key, group in sorted(new.items()):
            symbol, rule, authority = group[0].symbol, group[0].end.rule, group[0].end.authority
            is_extracted = not self._change.before.has(key[0]) and (symbol, rule, authority) in waiving
            if (rule, authority) in told or is_extracted:
                continue
            had = {before(each.holder) for each in old.get(key, ())}
            others = [each for each in group if self._former(each.holder) not in had]
            has_swapped = any((key[1:], self._former(each.holder)) in holders for each in others)
            if has_swapped or len(group) > len(old.get(key, ())):
                found = min(others or group, key=lambda each: each.end)
                scope, path = self._new.reached[found]
                chain = path()
                message = (
                    f"{symbol} now reaches an excused use of {authority} ({rule}), and {scope} is locked"
                )
                yield weakened(
                    scope, chain[0], authority, message, chain=chain, cause=f"{rule}:{found.holder}"
                )

    def _in_reserve(self) -> Iterator[Finding]:
        """New entries of the baseline that hide nothing yet."""
        policy, scopes = self._change.after.policy, self._change.before.policy.scopes
        for key, entry in self._new.baseline.entries.items():
            known = (each.get(key) for each in (self._old.baseline.entries, self._new.in_force))
            is_larger = all(entry.occurrences > each.occurrences for each in known if each)
            if is_larger and any(each.locked and each.holds(entry.symbol) for each in scopes):
                at = Step(entry.symbol, baseline.FILE, line_of(policy.directory / baseline.FILE, key))
                what = f"{entry.authority} ({entry.rule}) in {entry.symbol}"
                message = f"the baseline now has room for a use of {what}, and {self._scope} is locked"
                yield weakened(self._scope, at, entry.authority, message)


def _by_symbol(
    ledger: _Ledger, address: Callable[[str], Address]
) -> dict[tuple[Address, str, Address], list[Reached]]:
    found = defaultdict(list)
    for each in ledger.reached:
        found[address(each.symbol), each.end.rule, address(each.end.authority)].append(each)
    return found
