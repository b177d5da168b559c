"""What a run found. Plain frozen data, shaped like the JSON output."""

from collections.abc import Iterable
from dataclasses import dataclass

from guards.project.errors import Error
from guards.rules.findings import Finding, ModuleAudit


@dataclass(frozen=True, slots=True)
class Checked:
    """What a run covered, and what it took on trust."""

    modules: int = 0
    symbols: int = 0
    trusted: int = 0
    waived: int = 0
    baselined: int = 0
    tests: int = 0
    """The test modules that the scopes left out."""


@dataclass(frozen=True, slots=True)
class Report:
    findings: tuple[Finding, ...] = ()
    errors: tuple[Error, ...] = ()
    checked: Checked = Checked()
    notes: tuple[Error, ...] = ()
    """What is worth knowing, and does not fail the run."""
    left_out: tuple[str, ...] = ()
    """The names of the test modules that the scopes left out."""
    selected: tuple[str, ...] = ()
    """If the run reports only some rules, those."""

    @classmethod
    def of_problems(cls, file: str, problems: Iterable[str]) -> "Report":
        """For a run that its policy's file kept from starting."""
        return cls(errors=tuple(Error(file, None, each.removeprefix(f"{file}: ")) for each in problems))

    @property
    def ok(self) -> bool:
        return not self.findings and not self.errors


@dataclass(frozen=True, slots=True)
class Audit:
    """`report` guards all the audited modules as one scope, so it lists each direct use once."""

    modules: tuple[ModuleAudit, ...]
    report: Report
