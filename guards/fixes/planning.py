"""Chooses the fixes for a report's findings, by trying them. Nothing is written here."""

import os
import sys
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from guards.fixes.encodings import Encodings
from guards.fixes.kinds.expressions import Expressions
from guards.fixes.ordering import Ordering
from guards.fixes.proposals import Iteration, Proposal, Site
from guards.fixes.trees import Trees
from guards.fixes.trials import Trials, Use
from guards.fixes.workflows import Workflows
from guards.gate import engine, verdict
from guards.policy.model import Policy
from guards.project.errors import Error
from guards.project.files import Form
from guards.project.sources import Source, Sources
from guards.report.model import Report
from guards.rules.findings import Finding

Candidates = Mapping[Use, Sequence[Proposal]]


@dataclass(frozen=True, slots=True)
class Project:
    """What is checked, and how."""

    policy: Policy
    options: engine.Options
    paths: Sequence[Path] = ()

    def check(self) -> Report:
        return verdict.run(self.policy, self.paths, options=self.options)

    def reading(self, files: Mapping[str, bytes]) -> "Project":
        """With this text in place of some files."""
        checkout = replace(self.policy.checkout, unsaved={**self.policy.checkout.unsaved, **files})
        return replace(self, policy=replace(self.policy, checkout=checkout))


@dataclass(frozen=True, slots=True)
class Change:
    path: str
    """As reports show it."""
    old: bytes
    new: bytes


@dataclass(frozen=True, slots=True)
class Plan:
    fixes: tuple[Proposal, ...]
    changes: Mapping[str, Change]
    """By the file's real path."""
    report: Report
    """Of the project with the changes made."""
    withheld: tuple[Error, ...]
    """The fixes that could not be made, each with the reason."""

    @property
    def contents(self) -> dict[str, bytes]:
        return {file: each.new for file, each in self.changes.items()}

    def tied_to(self, paths: set[str]) -> set[str]:
        """These, and the files whose fixes are not safe without theirs."""
        needing = (each for each in self.fixes if any(other.path in paths for other in each.together))
        more = {each.path for each in needing if each.safe} - paths
        return self.tied_to(paths | more) if more else paths


class Planner:
    def __init__(
        self, project: Project, report: Report, may_edit: Callable[[Source], bool] | None = None
    ) -> None:
        """`report` is the project's, and has no errors."""
        self._sources = Sources(project.policy)
        self._trees = Trees(self._sources)
        self._files = {each.path: each for each in self._sources.files() if each.form is not Form.NOTEBOOK}
        self._may_edit = may_edit or (lambda source: True)
        self._trials = Trials(self._sources, report, lambda files: project.reading(files).check())
        expressions = Expressions(self._trees)
        self._fixers = (
            Ordering(self._trees, expressions),
            Encodings(expressions),
            Workflows(expressions, project.policy),
        )
        self._unread: set[Error] = set()

    def candidates(self, findings: Iterable[Finding], *, unsafe: bool) -> Candidates:
        found: dict[Use, dict[Proposal, None]] = {}
        for finding in findings:
            for place in finding.uses:
                if site := self._site(finding, place.path, place.line):
                    use = Use(place.path, place.line, finding.rule, finding.authority)
                    for each in (each for fixer in self._fixers for each in fixer.proposals(site)):
                        if (each.safe or unsafe) and self._is_editable(each.path):
                            found.setdefault(use, {})[each] = None
        return {use: sorted(found[use], key=_order) for use in sorted(found)}

    def _is_editable(self, path: str) -> bool:
        return path in self._files and self._may_edit(self._files[path])

    def _site(self, finding: Finding, path: str, line: int) -> Site | None:
        if path not in self._files:
            return None
        tree = self._trees.of(self._files[path].name)
        if tree is None and self._is_editable(path):
            version = "{}.{}".format(*sys.version_info)
            self._unread.add(
                Error(path, None, f"not fixed: Python {version}, which runs the guard, cannot read it")
            )
        return Site(finding, tree, line) if tree else None

    def plan(self, candidates: Candidates, *, unsafe: bool = True) -> Plan:
        """A fix that sorts only some of a set's iterations is not safe. Leaving it out may strand another."""
        withheld = set(self._unread)
        fixes = self._chosen(candidates, withheld)
        while (stranded := _stranded(fixes)) and not unsafe:
            withheld.update(_note(each, other) for each, other in stranded.items())
            left = {use: [each for each in candidates[use] if each not in stranded] for use in candidates}
            candidates = {use: each for use, each in left.items() if each}
            fixes = self._chosen(candidates, withheld)
        outcome = self._trials.of(fixes)
        fixes = [replace(each, safe=False) if each in stranded else each for each in fixes]
        edited = {os.path.realpath(self._files[each.path].file): self._files[each.path] for each in fixes}
        changes = {
            file: Change(source.path, old, outcome.files[file])
            for file, source in edited.items()
            if isinstance(old := self._sources.read(source), bytes)
        }
        return Plan(tuple(fixes), changes, outcome.report, tuple(sorted(withheld, key=str)))

    def _chosen(self, candidates: Candidates, withheld: set[Error]) -> list[Proposal]:
        uses = self._unopposed([], list(candidates), candidates, withheld)
        while (mended := self._mended(uses, candidates)) != uses:
            uses = mended
        return self._needed(uses, candidates)

    def _unopposed(
        self, kept: list[Use], more: list[Use], candidates: Candidates, withheld: set[Error]
    ) -> list[Use]:
        """`kept`, with those of `more` whose fixes do no harm. One check serves for all, unless some do."""
        objection = self._trials.of(_proposals([*kept, *more], candidates)).objection
        if not objection:
            return [*kept, *more]
        if len(more) == 1:
            withheld.add(Error(more[0].path, more[0].line, f"not fixed: {objection}"))
            return kept
        half = len(more) // 2
        kept = self._unopposed(kept, more[:half], candidates, withheld)
        return self._unopposed(kept, more[half:], candidates, withheld)

    def _mended(self, uses: list[Use], candidates: Candidates) -> list[Use]:
        gone = self._trials.of(_proposals(uses, candidates)).gone
        return [each for each in uses if each in gone]

    def _needed(self, uses: list[Use], candidates: Candidates) -> list[Proposal]:
        """Where a use has several proposals, each must make a difference."""
        fixes = _proposals(uses, candidates)
        certain = {candidates[each][0] for each in uses if len(candidates[each]) == 1}
        for doubted in sorted(set(fixes) - certain, key=lambda each: (each.safe, _order(each))):
            others = [each for each in fixes if each != doubted]
            if self._trials.of(others).gone.issuperset(uses):
                fixes = others
        return fixes


def _proposals(uses: Iterable[Use], candidates: Candidates) -> list[Proposal]:
    return sorted({each for use in uses for each in candidates[use]}, key=_order)


def _stranded(fixes: Sequence[Proposal]) -> dict[Proposal, Iteration]:
    """Those whose set would still be iterated unsorted, each with the first such place."""
    done = {each.sorts for each in fixes}
    return {
        each: min(left, key=lambda other: (other.span is None, other.path, other.span))
        for each in fixes
        if (left := [other for other in each.together if other not in done])
    }


def _note(fix: Proposal, other: Iteration) -> Error:
    where = f"at {other.path}:{other.span.line}" if other.span else "in code that could not be followed"
    return Error(fix.path, fix.line, f"not fixed: the same set may be iterated unsorted {where}")


def _order(proposal: Proposal) -> tuple[str, int, str]:
    return proposal.path, proposal.line, repr(proposal.edits)


def plan_all(project: Project, report: Report, may_edit: Callable[[Source], bool], *, unsafe: bool) -> Plan:
    """Goes on until no fix is left, since one can clear the way for another."""
    fixes, changes = list[Proposal](), dict[str, Change]()
    while True:
        planner = Planner(project, report, may_edit)
        plan = planner.plan(planner.candidates(report.findings, unsafe=unsafe), unsafe=unsafe)
        if not plan.fixes:
            return Plan(tuple(fixes), changes, report, plan.withheld)
        fixes += plan.fixes
        for file, change in plan.changes.items():
            changes[file] = replace(changes.get(file, change), new=change.new)
        project = project.reading(plan.contents)
        report = plan.report
