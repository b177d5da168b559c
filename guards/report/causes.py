"""Groups findings by their cause, which is what a person would fix or excuse once."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from enum import IntEnum

from guards.rules import manual
from guards.rules.findings import Excuse, Finding

_FIRST = ("time", "random", "order", "state", "network")


class Group(IntEnum):
    """In the order in which a person should read them."""

    LIKELY_BUG = 0
    OTHER = 1
    IMPORT = 2
    DEPENDENCY = 3


@dataclass(frozen=True, slots=True)
class Cause:
    id: str
    findings: tuple[Finding, ...]
    """The first speaks for all. It has a shortest path."""

    @property
    def first(self) -> Finding:
        return self.findings[0]

    @property
    def group(self) -> Group:
        first = self.first
        if first.rule == "unproven" and first.excuse and "unproven:package " in self.id:
            return Group.DEPENDENCY
        if first.phase == "import":
            return Group.IMPORT
        return Group.LIKELY_BUG if first.rule in _FIRST else Group.OTHER

    @property
    def excuses(self) -> set[Excuse]:
        """What accepts all its findings. Empty if some have no usual exception."""
        found = {each.excuse for each in self.findings}
        return {each for each in found if each} if None not in found else set()

    @property
    def fix(self) -> str:
        if self.excuses:
            return manual.fix(self.first, self.excuses)
        rest = manual.policy_lines(each.excuse for each in self.findings if each.excuse)
        return manual.fix(self.first) + "".join(f"; for the rest, add `{each}`" for each in rest)

    @property
    def symbols(self) -> int:
        return len({each.symbol for each in self.findings})


def causes(findings: Iterable[Finding]) -> list[Cause]:
    """In reading order."""
    groups: dict[str, list[Finding]] = defaultdict(list)
    for each in sorted(findings, key=_nearest):
        groups[each.cause].append(each)
    return sorted((Cause(key, tuple(each)) for key, each in groups.items()), key=_reading_order)


def _nearest(finding: Finding) -> tuple[object, ...]:
    """One that no line of policy accepts comes first, so that its fix is the one that is shown."""
    return finding.excuse is not None, finding.phase != "call", len(finding.chain), finding.sort_key()


def _reading_order(cause: Cause) -> tuple[object, ...]:
    first = cause.first
    rank = _FIRST.index(first.rule) if first.rule in _FIRST else len(_FIRST)
    length = len(first.chain) if cause.group is Group.LIKELY_BUG else 0
    is_excusable = cause.group is Group.IMPORT and bool(cause.excuses)
    return cause.group, is_excusable, rank, first.rule, length, first.sort_key()
