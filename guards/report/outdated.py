"""Matches today's findings with a baseline of format version 1.

Release 0.1 reached a class whole, from wherever it was named, and treated a guarded class and its bases
alike. So the same use may now have another fingerprint, or be charged to another symbol.
"""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING

from guards.rules.findings import Finding

if TYPE_CHECKING:
    from guards.report.baseline import Entry


class Outdated:
    def __init__(self, entries: Iterable["Entry"]) -> None:
        self._exact: dict[str, int] = {}
        self._by_names = Counter[tuple[str, str, str]]()
        for each in entries:
            self._exact[each.fingerprint] = each.occurrences
            self._by_names[each.symbol, each.rule, each.authority] += each.occurrences

    def allowed(self, findings: Sequence[Finding]) -> dict[str, int]:
        """For each fingerprint that is covered, how many uses it may have."""
        direct = Counter[tuple[str, str, str]]()
        for each in findings:
            direct[each.symbol, each.rule, each.authority] += each.occurrences if _is_direct(each) else 0
        counts = ((each.fingerprint, self._allowance(each, direct)) for each in findings)
        return {key: count for key, count in counts if count}

    def _allowance(self, finding: Finding, direct: Counter[tuple[str, str, str]]) -> int:
        as_before = finding.earlier.occurrences if finding.earlier else finding.occurrences
        if recorded := self._exact.get(finding.fingerprint):
            return finding.occurrences if as_before <= recorded else recorded
        unproven = self._by_names[finding.symbol, "unproven", finding.authority]
        if unproven and finding.rule != "unproven":  # the catalogue has since learnt what the name does
            return finding.occurrences if as_before <= unproven else unproven
        if _is_direct(finding):
            return 0  # both releases give a use in guarded code's own text the same fingerprint
        if not as_before and self._by_names[finding.symbol, finding.rule, finding.authority]:
            return finding.occurrences  # that release counted each of its places as a direct use
        keys = {(symbol, finding.rule, finding.authority) for symbol in _charged(finding)}
        recorded = sum(max(self._by_names[each] - direct[each], 0) for each in keys)
        return finding.occurrences if as_before <= recorded else recorded


def _is_direct(finding: Finding) -> bool:
    return len(finding.chain) <= 2


def _charged(finding: Finding) -> Iterator[str]:
    """The symbols that release 0.1 may have charged."""
    yield from (finding.symbol, finding.symbol.rpartition(".")[0])
    yield from finding.earlier.makers if finding.earlier else ()
