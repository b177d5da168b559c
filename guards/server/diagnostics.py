"""A report, or what kept a run from making one, as diagnostics."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from lsprotocol import types

from guards.policy.locating import TOOL
from guards.policy.model import PolicyError
from guards.policy.user_files import FileError
from guards.project.errors import Error
from guards.project.sources import INSTALLED
from guards.report.formats.escaping import printable
from guards.report.model import Report
from guards.rules import manual
from guards.rules.findings import Finding, Place, Step
from guards.server.pages import Page, Pages

Placed = tuple[Page, types.Diagnostic]

_TOML_LINE = re.compile(r"\(at line (\d+), column \d+\)")
_QUOTED = re.compile(r"'([^']+)'")


class _Shown(NamedTuple):
    finding: Finding
    placed: Placed
    paths: frozenset[str]
    """Of each file that the diagnostic points into."""


class Diagnostics:
    """For one policy. What belongs to no file of the project goes on the policy's."""

    def __init__(self, pages: Pages, policy_file: Path, earlier: "Diagnostics | None" = None) -> None:
        """Those of the `earlier` ones whose findings and pages have not changed are used again."""
        self._pages = pages
        self._policy = policy_file
        self._by_path: dict[str, Page | None] = {}
        self._lines: dict[tuple[str, int | None], types.Location | None] = {}
        self._shown: dict[str, _Shown] = {}
        """By fingerprint."""
        self._reusable = self._unchanged(earlier) if earlier else {}

    def _unchanged(self, earlier: "Diagnostics") -> dict[str, _Shown]:
        """A finding in no file is shown on the policy's page, so a path with no page counts as changed."""
        paths = set[str]().union(*(each.paths for each in earlier._shown.values()))
        same = {path for path in paths if (page := self._page(path)) and page is earlier._page(path)}
        return {key: each for key, each in earlier._shown.items() if each.paths <= same}

    def of_report(self, report: Report) -> Iterator[Placed]:
        for finding in report.findings:
            shown = self._reusable.pop(finding.fingerprint, None)
            if shown is None or (shown.finding is not finding and shown.finding != finding):
                shown = _Shown(finding, self.of_finding(finding), _paths_of(finding))
            self._shown[finding.fingerprint] = shown
            yield shown.placed
        yield from (self._of_error(each, types.DiagnosticSeverity.Error) for each in report.errors)
        yield from (self._of_error(each, types.DiagnosticSeverity.Information) for each in report.notes)

    def of_finding(self, finding: Finding) -> Placed:
        message = f"{printable(finding.message)}\nfix: {printable(manual.fix(finding))}"
        page = self._page(finding.path)
        if page and finding.cell is None:
            span = page.range(finding.line, finding.column)
        else:
            page = page or self._pages.of(self._policy)
            span, message = page.range(1), f"{_place(finding)}: {message}"
        related = [*self._related(finding, types.Location(page.uri, span))]
        return page, types.Diagnostic(
            span,
            message,
            types.DiagnosticSeverity.Error,
            code=finding.rule,
            source=TOOL,
            related_information=related or None,
        )

    def _related(
        self, finding: Finding, location: types.Location
    ) -> Iterator[types.DiagnosticRelatedInformation]:
        """The path, then the other uses. A step with no file, as the last is, shares the place before it."""
        for step in finding.chain:
            location = self._location(step) or location
            label = f"{step.symbol}{' (matched by name)' * step.by_name}"
            yield types.DiagnosticRelatedInformation(location, printable(label))
        shown = {(each.path, each.line) for each in finding.chain}
        for use in finding.uses:
            if (use.path, use.line) not in shown and (other := self._location(use)):
                yield types.DiagnosticRelatedInformation(other, printable(f"also uses {finding.authority}"))

    def _location(self, place: Step | Place) -> types.Location | None:
        return self._line(place.path, place.line if place.cell is None else 1) if place.path else None

    def _line(self, path: str, line: int | None) -> types.Location | None:
        if (path, line) not in self._lines:
            page = self._page(path)
            self._lines[path, line] = types.Location(page.uri, page.range(line)) if page else None
        return self._lines[path, line]

    def _page(self, path: str) -> Page | None:
        if path not in self._by_path:
            file = self._policy.parent / path
            has_page = not (path.startswith(INSTALLED) or file.is_dir())
            self._by_path[path] = self._pages.of(file) if has_page else None
        return self._by_path[path]

    def _of_error(self, error: Error, severity: types.DiagnosticSeverity) -> Placed:
        if page := self._page(error.path):
            return _plain(page, error.line, error.message, severity)
        return _plain(self._pages.of(self._policy), 1, str(error), severity)

    def of_failure(self, failure: BaseException) -> Iterator[Placed]:
        policy = self._pages.of(self._policy)
        if not isinstance(failure, PolicyError):
            yield _plain(policy, 1, f"{TOOL} failed, so nothing was checked: {failure!r}")
            return
        faults = {str(each): each for each in (failure, failure.__cause__) if isinstance(each, FileError)}
        for problem in failure.problems:
            if fault := faults.get(problem):
                page = self._pages.of(fault.path)
                yield _plain(page, fault.line or _line_about(fault.reason, page), fault.reason)
            else:
                message = problem.removeprefix(f"{self._policy.name}: ")
                yield _plain(policy, _line_about(message, policy), message)


def _paths_of(finding: Finding) -> frozenset[str]:
    """A dependency's files have no pages, so they count only as the finding's own."""
    paths = (*(each.path for each in finding.chain), *(each.path for each in finding.uses))
    return frozenset((finding.path, *(each for each in paths if each and not each.startswith(INSTALLED))))


def _plain(
    page: Page,
    line: int | None,
    message: str,
    severity: types.DiagnosticSeverity = types.DiagnosticSeverity.Error,
) -> Placed:
    return page, types.Diagnostic(page.range(line), printable(message), severity, source=TOOL)


def _line_about(problem: str, page: Page) -> int:
    """`tomllib` keeps no places. So this is the line that it names, or the first with what is quoted."""
    if stated := _TOML_LINE.search(problem):
        return int(stated[1])
    for quoted in _QUOTED.findall(problem):
        whole = re.compile(rf"^[^#]*(?<![\w.-]){re.escape(quoted)}(?![\w.-])")
        for number, line in enumerate(page.checked_lines, 1):
            if whole.match(line):
                return number
    return 1


def _place(finding: Finding) -> str:
    if finding.cell is None:
        return printable(f"{finding.path}:{finding.line}")
    return f"cell {finding.cell}, line {finding.line}"
