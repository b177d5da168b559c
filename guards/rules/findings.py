"""What the rules find. Plain frozen data, shaped like the JSON output."""

import hashlib
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Literal

Phase = Literal["call", "import"]


@dataclass(frozen=True, slots=True)
class Step:
    """One link of a path. The last link is the authority, which has no place unless it is first-party."""

    symbol: str
    path: str | None = None
    line: int | None = None
    source: str = ""
    by_name: bool = False
    """The guard lost track of the receiver before this step, and matched the method by its name alone."""
    cell: int | None = None


@dataclass(frozen=True, slots=True, order=True)
class Place:
    path: str
    line: int
    cell: int | None = None


@dataclass(frozen=True, slots=True)
class Earlier:
    """How release 0.1 would have filed a finding."""

    makers: tuple[str, ...]
    """The guarded symbols that make an instance of a class on the path. It charged those."""
    occurrences: int


@dataclass(frozen=True, slots=True, order=True)
class Excuse:
    """The narrowest entry of a scope's table that accepts a finding."""

    key: Literal["allow", "allow-import-time"]
    value: str


@dataclass(frozen=True, slots=True)
class Finding:
    """One broken rule. `path` is relative to the policy; `line` and `column` count from 1, in characters."""

    rule: str
    path: str
    line: int
    column: int
    scope: str
    symbol: str
    authority: str
    phase: Phase
    message: str
    fingerprint: str
    chain: tuple[Step, ...] = ()
    occurrences: int = 1
    """How many uses share the fingerprint. A baseline keeps this count, so an old use hides no new one."""
    uses: tuple[Place, ...] = ()
    """Each statement at which it ends. The chain shows only the nearest."""
    earlier: Earlier | None = field(default=None, repr=False, compare=False)
    """Only there while a version 1 baseline is."""
    cell: int | None = None
    """In a notebook, the cell that `line` counts in. All cells count, from 1."""
    cause: str = ""
    """Names what a person would fix or excuse once. Findings that share it have that in common."""
    fix: str = ""
    """Empty where the rule's own advice is the best there is."""
    excuse: Excuse | None = None
    """Only there where an exception is a usual answer."""
    importing: str = ""
    """If only importing a file outside the scope is at fault, that file as `allow-import-time` names it."""
    behind: tuple[tuple[str, int], ...] = ()
    """The occurrences, by the name that the last function on their paths has within its module."""

    def __post_init__(self) -> None:
        if not self.cause:
            object.__setattr__(self, "cause", f"{self.rule}:{self.fingerprint}")

    def sort_key(self) -> tuple[str, int, int, int, str, str, str, str]:
        place = self.path, self.cell or 0, self.line, self.column
        return *place, self.rule, self.authority, self.scope, self.fingerprint


@dataclass(frozen=True, slots=True)
class Reach:
    """A shortest path from a module or symbol to one authority."""

    rule: str
    authority: str
    phase: Phase
    chain: tuple[Step, ...]


@dataclass(frozen=True, slots=True)
class ModuleAudit:
    """One path for each rule that the module reaches. With none, it would pass as a scope of its own."""

    module: str
    path: str
    symbols: int
    reaches: tuple[Reach, ...]


def merged(findings: Iterable[Finding]) -> list[Finding]:
    """One finding for each fingerprint: the first of those with the shortest path, counting all."""
    groups: dict[str, list[Finding]] = {}
    for finding in findings:
        groups.setdefault(finding.fingerprint, []).append(finding)
    return [_as_one(group) if len(group) > 1 else group[0] for group in groups.values()]


def _as_one(findings: Iterable[Finding]) -> Finding:
    group = dict.fromkeys(findings)  # two scopes of one name may find the same
    return replace(
        min(group, key=lambda each: (len(each.chain), each.sort_key())),
        occurrences=sum(each.occurrences for each in group),
        uses=tuple(sorted({place for each in group for place in each.uses})),
        behind=tuple(sorted(sum((Counter(dict(each.behind)) for each in group), Counter()).items())),
    )


def fingerprint(*parts: str) -> str:
    """Identifies a finding by names alone, so that it survives moved lines and a change of machine."""
    return hashlib.sha256("\0".join(parts).encode("utf-8", "backslashreplace")).hexdigest()[:32]
