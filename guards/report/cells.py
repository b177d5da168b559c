"""The analysis reads a notebook as one script. This gives each place in one its cell, and its line there."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import TypeVar

from guards.project.errors import Error
from guards.project.notebooks import Notebook
from guards.report.model import Audit, Report
from guards.rules.findings import Finding, Place, Reach, Step

_Placed = TypeVar("_Placed", Finding, Place)


class Cells:
    def __init__(self, notebooks: Mapping[str, Notebook]) -> None:
        self._notebooks = notebooks

    def report(self, report: Report) -> Report:
        if not self._notebooks:
            return report
        findings = tuple(
            replace(
                self._placed(each), chain=self._chain(each.chain), uses=tuple(map(self._placed, each.uses))
            )
            for each in report.findings
        )
        errors, notes = self.errors(report.errors), self.errors(report.notes)
        return replace(report, findings=findings, errors=errors, notes=notes)

    def audit(self, audit: Audit) -> Audit:
        modules = tuple(replace(each, reaches=self.reaches(each.reaches)) for each in audit.modules)
        return replace(audit, modules=modules, report=self.report(audit.report))

    def reaches(self, reaches: Iterable[Reach]) -> tuple[Reach, ...]:
        return tuple(replace(each, chain=self._chain(each.chain)) for each in reaches)

    def errors(self, errors: Iterable[Error]) -> tuple[Error, ...]:
        return tuple(map(self._error, errors))

    def _error(self, error: Error) -> Error:
        if error.line is None or error.path not in self._notebooks:
            return error
        cell, line, _ = self._notebooks[error.path].place(error.line)
        return Error(error.path, None, f"cell {cell}, line {line}: {error.message}")

    def _placed(self, found: _Placed) -> _Placed:
        if found.path not in self._notebooks:
            return found
        cell, line, _ = self._notebooks[found.path].place(found.line)
        return replace(found, cell=cell, line=line)

    def _chain(self, steps: Iterable[Step]) -> tuple[Step, ...]:
        return tuple(map(self._step, steps))

    def _step(self, step: Step) -> Step:
        if step.path is None or step.line is None or step.path not in self._notebooks:
            return step
        cell, line, source = self._notebooks[step.path].place(step.line)
        return replace(step, cell=cell, line=line, source=source)
