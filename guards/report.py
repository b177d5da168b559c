"""What a run found. Plain frozen data, shaped like the JSON output."""

import hashlib
from dataclasses import dataclass
from typing import Literal

Phase = Literal["call", "import"]


@dataclass(frozen=True, slots=True)
class Step:
    """One link of a path. The last link is the authority, which has no place unless it is first-party."""

    symbol: str
    path: str | None = None
    line: int | None = None
    source: str = ""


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

    def sort_key(self) -> tuple[str, int, int, str, str, str, str]:
        return self.path, self.line, self.column, self.rule, self.authority, self.scope, self.fingerprint


@dataclass(frozen=True, slots=True)
class Error:
    """Something that kept the guard from checking, such as a reached file that does not parse."""

    path: str
    line: int | None
    message: str

    def __str__(self) -> str:
        place = self.path if self.line is None else f"{self.path}:{self.line}"
        return f"{place}: {self.message}"


@dataclass(frozen=True, slots=True)
class Checked:
    """What a run covered, and what it took on trust."""

    modules: int = 0
    symbols: int = 0
    trusted: int = 0
    waived: int = 0
    baselined: int = 0


@dataclass(frozen=True, slots=True)
class Report:
    findings: tuple[Finding, ...] = ()
    errors: tuple[Error, ...] = ()
    checked: Checked = Checked()

    @property
    def ok(self) -> bool:
        return not self.findings and not self.errors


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


@dataclass(frozen=True, slots=True)
class Audit:
    """`report` guards all the audited modules as one scope, so it lists each direct use once."""

    modules: tuple[ModuleAudit, ...]
    report: Report


def fingerprint(*parts: str) -> str:
    """Identifies a finding by names alone, so that it survives moved lines and a change of machine."""
    return hashlib.sha256("\0".join(parts).encode("utf-8", "backslashreplace")).hexdigest()[:32]
