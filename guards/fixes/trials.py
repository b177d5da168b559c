"""Checks the project as it would be after some proposals, and compares that with how it is."""

import os
from collections import defaultdict
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from guards.fixes.proposals import Proposal
from guards.fixes.texts import counterparts, decoded, rewritten, split_lines
from guards.project.sources import Sources
from guards.report import baseline
from guards.report.model import Report
from guards.syntax.edits import Edit, EditError

Check = Callable[[Mapping[str, bytes]], Report]
"""Runs the gate with this text in place of some files, each by its real path."""


class Use(NamedTuple):
    path: str
    line: int
    rule: str
    authority: str


@dataclass(frozen=True, slots=True)
class Outcome:
    objection: str = ""
    """Why the proposals cannot stand. If there is one, the other fields are empty."""
    files: Mapping[str, bytes] = field(default_factory=dict)
    report: Report = field(default_factory=Report)
    gone: frozenset[Use] = frozenset()


def uses_in(report: Report) -> set[Use]:
    return {Use(at.path, at.line, each.rule, each.authority) for each in report.findings for at in each.uses}


class Trials:
    def __init__(self, sources: Sources, before: Report, check: Check) -> None:
        self._sources = sources
        self._by_path = {each.path: each for each in sources.files()}
        self._before = before
        self._check = check
        self._outcomes = {frozenset[Proposal](): Outcome(report=before)}
        self._texts: dict[tuple[str, frozenset[Edit]], bytes] = {}

    def of(self, proposals: Collection[Proposal]) -> Outcome:
        key = frozenset(proposals)
        if key not in self._outcomes:
            try:
                self._outcomes[key] = self._run(key)
            except EditError as error:
                self._outcomes[key] = Outcome(str(error))
        return self._outcomes[key]

    def _run(self, proposals: Collection[Proposal]) -> Outcome:
        edits, paths = defaultdict[str, set[Edit]](set), {}
        for each in proposals:
            edits[self._real(each.path)].update(each.edits)
            paths[self._real(each.path)] = each.path
        files = {file: self._rewritten(paths[file], frozenset(each)) for file, each in edits.items()}
        after = self._check(files)
        if objection := self._objection(after):
            return Outcome(objection)
        moves = {file: counterparts(_lines(self._data(paths[file])), _lines(files[file])) for file in files}
        remaining = uses_in(after)

        def stays(use: Use) -> bool:
            moved = moves.get(self._real(use.path)) if use.path in self._by_path else None
            lines = moved[use.line - 1] if moved else (use.line - 1,)
            return any(use._replace(line=each + 1) in remaining for each in lines)

        return Outcome("", files, after, frozenset(each for each in uses_in(self._before) if not stays(each)))

    def _objection(self, after: Report) -> str:
        """A baseline's entry that is no longer needed is none: pruning it is the usual end of a fix."""
        if after.errors:
            return f"the guard could not check the result: {after.errors[0]}"
        known = {each.fingerprint: each.occurrences for each in self._before.findings}
        for each in after.findings:
            if each.occurrences > known.get(each.fingerprint, 0) and each.path != baseline.FILE:
                return f"it would bring a new finding, {each.rule}: {each.message}"
        return ""

    def _rewritten(self, path: str, edits: frozenset[Edit]) -> bytes:
        if (path, edits) not in self._texts:
            self._texts[path, edits] = rewritten(self._data(path), edits)
        return self._texts[path, edits]

    def _real(self, path: str) -> str:
        return os.path.realpath(self._by_path[path].file)

    def _data(self, path: str) -> bytes:
        data = self._sources.read(self._by_path[path])
        assert isinstance(data, bytes)  # it was parsed to make the proposal
        return data


def _lines(data: bytes) -> list[str]:
    return split_lines(decoded(data))
