"""Answers for one state of the editor after another. All of this runs on one thread."""

import os
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

from lsprotocol import types

from guards.fixes.planning import Project
from guards.gate import engine
from guards.policy.checkout import Checkout
from guards.policy.locating import Finder, existing
from guards.policy.reading import load_policy
from guards.policy.user_files import FileError
from guards.report.model import Report
from guards.server.actions import Actions
from guards.server.diagnostics import Diagnostics, Placed
from guards.server.documents import Document, Documents, Drafts, Language
from guards.server.hovering import hover
from guards.server.pages import Pages
from guards.server.visits import Visits


@dataclass(frozen=True, slots=True)
class Editor:
    """What the editor has open, at one moment."""

    documents: Documents
    folders: tuple[Path, ...]
    encoding: str
    """In which it counts columns."""
    saves: int
    """Goes up whenever a file may have changed on the disk."""


@dataclass(slots=True)
class Verdict:
    diagnostics: dict[str, list[types.Diagnostic]] = field(default_factory=dict)
    """By URI, for the files that have any."""
    warnings: set[str] = field(default_factory=set)
    """Why code is going unchecked."""
    _alike: dict[tuple[str, int, str], list[types.Diagnostic]] = field(default_factory=dict, compare=False)
    """Those that read alike, since to compare two diagnostics is slow."""

    def add(self, placed: Iterator[Placed]) -> None:
        for page, diagnostic in placed:
            beside = self._alike.setdefault((page.uri, diagnostic.range.start.line, diagnostic.message), [])
            if diagnostic not in beside:
                beside.append(diagnostic)
                self.diagnostics.setdefault(page.uri, []).append(diagnostic)


@dataclass(frozen=True, slots=True)
class _Checked:
    editor: Editor
    pages: Pages
    runs: Mapping[Path, tuple[Project, Report]]
    """By the policy's file."""
    diagnostics: Mapping[Path, Diagnostics]
    verdict: Verdict


class Session:
    def __init__(self, config: Path | None, options: engine.Options) -> None:
        self._config = config and config.parent.resolve() / config.name
        self._options = replace(options, warm={}, recursive=True)  # each file gets its own policy
        self._drafts = Drafts()
        self._visits = Visits()
        self._latest: _Checked | None = None

    def verdict(self, editor: Editor) -> Verdict:
        return self._checked(editor).verdict

    def _checked(self, editor: Editor) -> _Checked:
        if self._latest is None or self._latest.editor != editor:
            self._latest = self._check(editor)
        return self._latest

    def _check(self, editor: Editor) -> _Checked:
        checkout = Checkout(unsaved=self._drafts.sources(editor.documents))
        options = replace(self._options, begun=self._drafts.begun)
        old_pages, old = (self._latest.pages, self._latest.diagnostics) if self._latest else (None, {})
        pages = Pages(editor.documents, checkout.unsaved, editor.folders, editor.encoding, old_pages)
        verdict, runs, made = Verdict(), {}, {}
        policies = self._policies(editor, checkout)
        for file, fault in policies.items():
            diagnostics = made[file] = Diagnostics(pages, file, old.get(file))
            try:
                if fault:
                    raise fault
                project = Project(load_policy(file, checkout=checkout), options)
                report = project.check()
            except BaseException as failure:  # a panic in a native library is no `Exception`
                verdict.add(diagnostics.of_failure(failure))
                document = editor.documents.get(os.path.realpath(file))
                if document is None or document.is_saved():  # a warning would interrupt the typing
                    verdict.warnings.add(
                        f"Nothing under {file} is being checked. See the errors reported for it."
                    )
            else:
                runs[file] = project, report
                verdict.add(diagnostics.of_report(report))
        if not policies and any(each.language is Language.PYTHON for each in editor.documents.values()):
            verdict.warnings.add(
                "There is no policy, so nothing is checked. `authority-guard init` writes one."
            )
        return _Checked(editor, pages, runs, made, verdict)

    def _policies(self, editor: Editor, checkout: Checkout) -> dict[Path, FileError | None]:
        """The file of each policy in use, or the file that kept one from being found."""
        if self._config:
            return {self._config: None}
        finder, found = Finder(checkout), dict[Path, FileError | None]()
        for place in self._visits.places(editor.folders, (each.path for each in editor.documents.values())):
            try:
                if file := finder.nearest(existing(place)):
                    found[file] = None
            except FileError as fault:
                found[fault.path] = fault
        return dict(sorted(found.items()))

    def hover(
        self, editor: Editor, document: Document, position: types.Position, *, markdown: bool
    ) -> types.Hover | None:
        checked = self._checked(editor)
        page = checked.pages.of(document.path)
        if page.is_stale or editor.documents[document.file].text != document.text:  # open under two names
            return None
        nearest_first = sorted(checked.runs, key=lambda file: -len(file.parts))
        answers = (
            hover(checked.runs[file][0], document, page, position, markdown=markdown)
            for file in nearest_first
        )
        return next(filter(None, answers), None)

    def actions(
        self, editor: Editor, document: Document, span: types.Range, *, versioned: bool
    ) -> list[types.CodeAction]:
        """For the findings on the lines of the range."""
        checked, found = self._checked(editor), list[types.CodeAction]()
        for file, (project, report) in checked.runs.items():
            actions = Actions(project, report, checked.pages, versioned=versioned)
            diagnostics = checked.diagnostics[file]
            for finding in report.findings:
                if span.start.line < finding.line <= span.end.line + 1:
                    page = checked.pages.of(file.parent / finding.path)
                    if page.uri == document.uri:
                        offered = actions.of(finding, *diagnostics.of_finding(finding))
                        found += [each for each in offered if all(each.edit != old.edit for old in found)]
        return found
