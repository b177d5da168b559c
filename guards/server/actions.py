"""Code actions for a finding: its fix, and the start of a waiver."""

import io
import tokenize
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from pathlib import Path

from lsprotocol import types

from guards.fixes.planning import Planner, Project
from guards.fixes.texts import line_end
from guards.policy.rulebook import UNWAIVABLE_RULES
from guards.report.model import Report
from guards.rules.findings import Finding
from guards.server.pages import Page, Pages

_NO_CODE = (tokenize.COMMENT, tokenize.NL, tokenize.INDENT, tokenize.DEDENT)


class Actions:
    def __init__(self, project: Project, report: Report, pages: Pages, *, versioned: bool) -> None:
        """`versioned` says that the editor can refuse an edit to a version that it no longer has."""
        self._project = project
        self._report = report
        self._pages = pages
        self._versioned = versioned

    @cached_property
    def _planner(self) -> Planner:
        return Planner(self._project, self._report)

    def of(self, finding: Finding, page: Page, diagnostic: types.Diagnostic) -> Iterator[types.CodeAction]:
        if page.is_stale or finding.cell is not None:
            return
        if not self._report.errors:
            yield from self._fix(finding, diagnostic)
        if finding.rule not in UNWAIVABLE_RULES and (edit := _waiver(finding, page)):
            title = f"Waive {finding.rule} here (then write the reason)"
            yield types.CodeAction(
                title, types.CodeActionKind.QuickFix, [diagnostic], edit=self._edit({page: [edit]})
            )

    def _fix(self, finding: Finding, diagnostic: types.Diagnostic) -> Iterator[types.CodeAction]:
        plan = self._planner.plan(self._planner.candidates([finding], unsafe=True))
        changed = {self._pages.of(Path(file)): each.new for file, each in plan.changes.items()}
        if not changed or not all(page.is_as_checked for page in changed):
            return
        safe = all(each.safe for each in plan.fixes)
        title = "; ".join(dict.fromkeys(each.title for each in plan.fixes))
        if elsewhere := sorted({each.path for each in plan.fixes} - {finding.path}):
            title += f" in {', '.join(elsewhere)}"
        yield types.CodeAction(
            title if safe else f"{title} (changes behaviour)",
            types.CodeActionKind.QuickFix,
            [diagnostic],
            is_preferred=safe,
            edit=self._edit({page: [*page.edits(data)] for page, data in changed.items()}),
        )

    def _edit(self, edits: Mapping[Page, Sequence[types.TextEdit]]) -> types.WorkspaceEdit:
        if not self._versioned:
            return types.WorkspaceEdit(changes={page.uri: each for page, each in edits.items()})
        return types.WorkspaceEdit(
            document_changes=[
                types.TextDocumentEdit(
                    types.OptionalVersionedTextDocumentIdentifier(page.uri, page.version), each
                )
                for page, each in edits.items()
            ]
        )


def _waiver(finding: Finding, page: Page) -> types.TextEdit | None:
    """It has no reason yet, and is an error until it has. So this alone cannot make a finding pass."""
    comment, place = f"# authority: allow[{finding.rule}] ", (finding.line, finding.column - 1)
    tokens = _logical_line(page, place)
    if not tokens:
        return None
    breaks = [each.start for each in tokens[:-1] if each.exact_type == tokenize.SEMI]
    if not breaks or place < breaks[0]:
        row, indent = tokens[0].start[0] - 1, tokens[0].start[1]
        start = page.position(row, 0)
        text = f"{page.line(row)[:indent]}{comment}{line_end(page.lines[0]) or chr(10)}"
    elif place > breaks[-1]:  # a comment that ends a line covers the last statement on it
        row = tokens[-1].end[0] - 1
        start, text = page.position(row, len(page.line(row))), f"  {comment}"
    else:
        return None
    return types.TextEdit(types.Range(start, start), text)


def _logical_line(page: Page, place: tuple[int, int]) -> list[tokenize.TokenInfo]:
    tokens: list[tokenize.TokenInfo] = []
    try:
        for token in tokenize.generate_tokens(io.StringIO(page.text, newline=None).readline):
            if token.type == tokenize.NEWLINE:
                if token.start >= place:
                    return tokens
                tokens = []
            elif token.type not in _NO_CODE:
                tokens.append(token)
    except (tokenize.TokenError, SyntaxError):
        pass
    return []
