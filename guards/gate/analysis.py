"""One run over a project: explores what is needed, applies the rules, and gathers what stood in the way."""

from collections import deque
from collections.abc import Iterable, Iterator, Mapping, Sequence, Set
from dataclasses import replace
from itertools import chain
from pathlib import Path

from guards.infer import values as v
from guards.infer.answers import Answers
from guards.infer.caps import Caps
from guards.infer.points import Load, Specialisation, Statement
from guards.infer.snapshot import Snapshot
from guards.policy.model import PLAIN_VIEW, Policy, PolicyError, Scope, View
from guards.policy.names import did_you_mean, lineage
from guards.project.errors import Error
from guards.project.modules import Module, Modules
from guards.project.omissions import Omissions
from guards.reach.linking import Following
from guards.reach.roots import entry_points, members_of
from guards.reach.test_modules import TestModules
from guards.reach.writers import Writers
from guards.report.model import Audit, Checked, Report
from guards.rules import policy_names, reaches
from guards.rules.authority import AuthorityCheck
from guards.rules.contracts.statements import Statements
from guards.rules.extent import Extent
from guards.rules.fields import Fields
from guards.rules.findings import Finding, Reach, merged
from guards.rules.may_use import MayUse
from guards.rules.places import structural
from guards.rules.records import Fault, Records
from guards.rules.references import is_class
from guards.rules.remarks import none_found, remarks
from guards.rules.scope_graph import ScopeGraph, roots_of
from guards.rules.tables import Tables
from guards.rules.upgrade import Upgrade
from guards.rules.waiver_needs import WaiverNeeds
from guards.rules.waivers import Waivers


class Analysis:
    def __init__(
        self, policy: Policy, modules: Modules, omissions: Omissions, faults: Sequence[str] | None, caps: Caps
    ) -> None:
        """With None for `faults`, the policy need not fit the code: it may be that of another version."""
        self.policy = policy
        self.modules = modules
        self.sources = modules.sources
        self.omissions = omissions
        self.caps = caps
        self._views: dict[View, Answers] = {}
        self._writers: dict[Answers, Writers] = {}
        self.tests = TestModules(modules)
        self.answers = self.answers_for(PLAIN_VIEW)
        self.waivers = Waivers(modules, policy)
        self.records = Records(self.answers)
        self.fields = Fields(self.answers, self.records)
        self.tables = Tables(self.answers, self.records)
        if faults is None:
            return
        if problems := [*policy.problems, *faults, *policy_names.faults(self.answers, policy)]:
            raise PolicyError(problems)

    def answers_for(self, view: View) -> Answers:
        if view not in self._views:
            answers = self._views[view] = Answers(self.modules, self.policy, self.caps, view)
            self._writers[answers] = Writers(answers)
        return self._views[view]

    def snapshots(self) -> list[Snapshot]:
        return [each.snapshot for each in self._views.values()]

    def check(self, paths: Sequence[Path], *, upgrading: bool = False) -> Report:
        """While `upgrading`, each finding also says how release 0.1 would have filed it."""
        chosen = (
            self.sources.modules_at(paths)
            if paths
            else {name for name, each in self.sources.modules.items() if each.path}
        )
        extents = list(map(self.extent, self.policy.scopes))
        selections = [(each, sorted(filter(each.touches, chosen))) for each in extents]
        left_out = {name for each in extents for name in chosen if each.leaves_out(name)}
        left_out.difference_update(*(selected for _, selected in selections))
        if not (left_out and paths) and not any(selected for _, selected in selections):
            only = ", but for test modules, which count only if `modules` names them" if left_out else ""
            raise PolicyError(
                f"no scope holds a module in {', '.join(map(str, paths)) or 'the project'}{only}"
            )
        graphs = [self._graph(extent, selected) for extent, selected in selections if selected]
        findings = [finding for each in graphs for finding in self._structure(each)]
        if not paths:
            findings += [each for graph in graphs for each in MayUse.of(graph).unused(self.policy)]
        broken, errors = self._contracts() if self.policy.contracts else ([], [])
        if not paths or not any(each.selected for each in graphs):
            errors += [
                Error(self.policy.file or ".", None, none_found(each.scope))
                for each in graphs
                if not each.selected
            ]
        _find_writers(graphs, self._writers)
        findings += [each for graph in graphs for each in self._authority(graph, upgrading=upgrading)]
        return self._report(graphs, findings + broken, errors, whole=not paths, left_out=left_out)

    def _graph(self, extent: Extent, selected: Sequence[str]) -> ScopeGraph:
        return ScopeGraph(self.answers_for(extent.scope.view), extent, selected)

    def extent(self, scope: Scope) -> Extent:
        return Extent(self.modules, scope, self.tests)

    def _extent_of(self, selected: Sequence[str]) -> Extent:
        return Extent(self.modules, _scope_of(selected, self.sources.modules), self.tests, with_tests=True)

    def linked(self, held: Scope | Sequence[str]) -> tuple[ScopeGraph, Writers]:
        """The graph of a scope, or of just these modules, with the links between guarded symbols too."""
        if isinstance(held, Scope):
            extent = self.extent(held)
            selected = sorted(filter(extent.touches, (each.name for each in self.sources.files())))
        else:
            extent, selected = self._extent_of(held), list(held)
        answers = self.answers_for(extent.scope.view)
        graph, writers = ScopeGraph(answers, extent, selected, links_roots=True), Writers(answers)
        _find_writers([graph], {answers: writers})
        return graph, writers

    def _authority(self, graph: ScopeGraph, *, upgrading: bool = False) -> list[Finding]:
        check = AuthorityCheck(graph, self.waivers, self._writers[graph.answers])
        WaiverNeeds(check, self.waivers).spend()
        findings = check.findings()
        if not upgrading:
            return list(findings.values())
        upgrade = Upgrade(check)
        return [replace(each, earlier=upgrade.earlier(check.drafts[key])) for key, each in findings.items()]

    def _report(
        self,
        graphs: list[ScopeGraph],
        findings: list[Finding],
        errors: list[Error],
        *,
        whole: bool,
        left_out: Set[str] = frozenset(),
    ) -> Report:
        selected = {name for graph in graphs for name in graph.selected}
        reached = {name for graph in graphs for name in graph.reached()}
        searches = (*self._writers.values(), self.tables.writers)
        errors = errors + self.errors(reached) + [*self.omissions.errors()]
        errors += [each for writers in searches for each in writers.errors]
        notes = [
            replace(each, message=f"{each.message}; it was not searched for code that changes a global")
            for writers in searches
            for each in writers.unparsed
            if each not in errors
        ]
        notes += [Error(self.policy.file or ".", None, each) for graph in graphs for each in remarks(graph)]
        marked = self.waivers.load_all() if whole else [self.modules[name] for name in reached]
        marked = [each for each in marked if not self.omissions.has_other_policy(each.source)]
        if whole and not errors:
            unused, outgrown = self._unneeded_waivers(
                graphs, [each for each in marked if each.name not in left_out], left_out
            )
            findings, notes = findings + unused, notes + outgrown
        errors += [fault for module in marked for fault in self.waivers.faults(module)]
        symbols = sum(self.modules[name].facts.names_defined for name in selected)
        if not (
            errors
            or findings
            or (not whole and (left_out or all(self.modules[name].source.is_package for name in selected)))
            or any(self.modules[name].facts.symbols for name in selected)
        ):
            errors.append(
                Error(self.policy.file or ".", None, "the guarded modules are empty, so nothing was checked")
            )
        return Report(
            findings=tuple(sorted(merged(findings), key=Finding.sort_key)),
            errors=_sorted(errors),
            checked=Checked(
                len(selected),
                symbols,
                len(self.policy.trusted),
                self.waivers.count_needed(),
                tests=len(left_out),
            ),
            notes=_sorted(notes),
            left_out=tuple(sorted(left_out)),
        )

    def _unneeded_waivers(
        self, graphs: list[ScopeGraph], marked: list[Module], left_out: Set[str]
    ) -> tuple[list[Finding], list[Error]]:
        """One that release 0.1 needed, as for a test or for a method that is never called, is a note."""
        unused = [each for module in marked for each in self.waivers.unused(module)]
        if not unused:
            return [], []
        formerly = Waivers(self.modules, self.policy)
        formerly.needed |= self.waivers.needed
        wider = []
        for graph in (each for each in graphs if not each.has_entry_points):
            extent = Extent(self.modules, graph.scope, self.tests, with_tests=True)
            selected = sorted({*graph.selected, *filter(extent.touches, left_out)})
            wider.append(ScopeGraph(graph.answers, extent, selected, Following.WHOLE_CLASSES))
        writers = {each: Writers(each) for each in self._writers}
        _find_writers(wider, writers)
        for graph in wider:
            WaiverNeeds(AuthorityCheck(graph, formerly, writers[graph.answers]), formerly).spend()
        still = [each for module in marked for each in formerly.unused(module)]
        advice = "it hides no finding, so it can be deleted"
        kept = set(still)
        return still, [
            Error(each.path, each.line, f"this waiver of {each.authority} is not needed: {advice}")
            for each in unused
            if each not in kept
        ]

    def errors(self, reached: set[str]) -> list[Error]:
        errors = [self.modules[name].error for name in reached]
        errors += [*self.sources.standing_clashes(), *map(self.sources.clashes.get, reached)]
        return list(filter(None, errors))

    def faults(self, graph: ScopeGraph) -> list[Fault]:
        """Against the structural rules, waived or not."""
        scope, extent, faults = graph.scope, graph.extent, list[Fault]()
        for module in map(self.modules.__getitem__, graph.selected):
            faults += self.fields.faults(scope, module) if scope.forbid_fields else ()
            faults += self.records.mutable_records(scope, module) if scope.frozen_records else ()
        faults = [
            each
            for each in dict.fromkeys(faults)
            if extent.holds_name(each.module.name, each.symbol) or not extent.touches(each.module.name)
        ]
        for table in scope.static_tables:
            faults += self.tables.faults(table)
        return faults + MayUse.of(graph).faults()

    def _structure(self, graph: ScopeGraph) -> Iterator[Finding]:
        for each in self.faults(graph):
            if not self.waivers.spend(each.module.name, each.offset, each.rule):
                yield structural(
                    each.rule, graph.scope, each.module, each.offset, each.symbol, each.subject, each.message
                )

    def _contracts(self) -> tuple[list[Finding], list[Error]]:
        statements = Statements(self.modules)
        findings, errors = statements.check(self.policy)

        def is_waived(finding: Finding) -> bool:
            place = statements.offsets.get((finding.path, finding.line))
            return place is not None and self.waivers.spend(*place, finding.rule)

        return [finding for finding in findings if not is_waived(finding)], errors

    def audit(self, paths: Sequence[Path]) -> Audit:
        everything = (each.name for each in self.sources.files() if not self.tests.is_test(each.name))
        selected = sorted(self.sources.modules_at(paths) if paths else everything)
        if not selected:
            raise PolicyError(f"{self.policy.directory} holds no Python module to audit")
        extent = self._extent_of(selected)
        graph = ScopeGraph(self.answers, extent, selected, links_roots=True)
        _find_writers([graph], self._writers)
        report = self._report([graph], self._authority(graph), [], whole=False)
        return Audit(tuple(reaches.audit_modules(graph, self.waivers, self._writers[self.answers])), report)

    def why(self, symbol: str) -> tuple[tuple[Reach, ...], tuple[Error, ...]]:
        name = symbol.replace(":", ".")
        if alias := next(filter(self.sources.aliases.__contains__, lineage(name)), None):
            name = self.sources.aliases[alias] + name.removeprefix(alias)
        points = self._points_named(name)
        deque(self.modules.outward([self.sources.home(name) or ""]), 0)  # so that the parsers work together
        found, reached = reaches.explain(self.answers, points)
        return tuple(found), _sorted(self.errors(reached))

    def _points_named(self, name: str) -> list[Specialisation | Statement | Load]:
        home = self.sources.home(name)
        choices = set(self.sources.modules)
        if home:
            module = self.modules[home]
            if home == name or module.error:
                return [Load(home), *roots_of(self.answers, module, top_level=True)]
            if symbols := self._symbols_named(home, name[len(home) + 1 :].split(".")):
                return [point for each in symbols for point in entry_points(self.modules, each, root=True)]
            choices.update(map(module.symbol_name, module.symbols))
        raise PolicyError(f"{name!r} is not defined in the project{did_you_mean(name, choices)}")

    def _symbols_named(self, home: str, parts: list[str]) -> list[v.SymbolId]:
        """A class comes with all that its body defines."""
        inference = self.answers.inference
        symbols = [each.symbol for each in inference.resolver.attribute(home, parts[0]) if each.symbol]
        for part in parts[1:]:
            classes = (v.ClassId(each, 0) for each in symbols if is_class(self.answers, each))
            found = (inference.classes.lookup(each, part) for each in classes)
            symbols = [definition.symbol for each in found for definition in each.definitions]
        for each in symbols:
            symbols += members_of(self.modules, each) if is_class(self.answers, each) else ()
        return symbols


def _find_writers(graphs: Sequence[ScopeGraph], writers: Mapping[Answers, Writers]) -> None:
    for answers, search in writers.items():
        reading = [each for each in graphs if each.answers is answers and "state" not in each.allowance.rules]
        for graph in reading:
            search.record(graph.calls.graph, graph.anchors)
        if reading:
            names = chain.from_iterable(graph.calls.graph.names_read for graph in reading)
            explored = {name for graph in reading for name in graph.explored()}
            search.search(names, explored, [graph.purpose for graph in reading])


def _scope_of(selected: Sequence[str], modules: Iterable[str]) -> Scope:
    """The scope that holds just these modules, and the namespace packages around them."""
    chosen = set(selected)
    tops = [name for name in selected if chosen.isdisjoint(lineage(name.rpartition(".")[0]))]
    wide = Scope(tuple(tops))
    below = {each for name in selected for each in lineage(name)}
    return Scope(
        wide.modules, exclude=tuple(name for name in modules if name not in below and wide.holds(name))
    )


def _sorted(errors: Iterable[Error]) -> tuple[Error, ...]:
    return tuple(sorted(set(errors), key=lambda error: (error.path, error.line or 0, error.message)))
