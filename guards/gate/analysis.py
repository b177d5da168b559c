"""One run over a project: links what is needed, applies the rules, and gathers what stood in the way."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from guards.linker import values as v
from guards.linker.graph import Graph
from guards.linker.points import LOAD, REACH, Point
from guards.linker.resolver import SYMBOL
from guards.policy.model import Policy, PolicyError, Scope
from guards.policy.names import did_you_mean, lineage
from guards.project.errors import Error
from guards.project.modules import Module, Modules
from guards.project.sources import is_test
from guards.report.model import Audit, Checked, Report
from guards.rules import policy_names, reaches
from guards.rules.authority import ScopeCheck, merged
from guards.rules.contracts import Import, check_contracts
from guards.rules.findings import Finding, Reach
from guards.rules.paths import Paths
from guards.rules.places import structural
from guards.rules.records import Records
from guards.rules.tables import Tables
from guards.rules.waivers import Waivers


class Analysis:
    def __init__(self, policy: Policy, modules: Modules, faults: Sequence[str]) -> None:
        self.policy = policy
        self.modules = modules
        self.sources = modules.sources
        self.graph = Graph(modules, policy)
        self.waivers = Waivers(modules, policy)
        self.paths = Paths(self.graph, self.waivers)
        self.records = Records(self.graph.evaluator)
        if problems := [*policy.problems, *faults, *policy_names.faults(self.graph, policy)]:
            raise PolicyError(problems)

    def _modules_at(self, paths: Sequence[Path]) -> set[str]:
        found = {path: self.sources.under(path) for path in paths}
        if empty := [path for path, names in found.items() if not names]:
            raise PolicyError(
                f"{path}: "
                + ("holds no Python module below the roots" if path.exists() else "no such file or directory")
                for path in empty
            )
        return {name for names in found.values() for name in names}

    def _link(self, selected: Sequence[str], *, whole: bool = True) -> None:
        """Judges each selected module as it comes from the parsers, so that linking overlaps with parsing."""
        chosen = set(selected if whole else ())
        for module in self.modules.outward(selected):
            if module.name in chosen:
                self.graph.judge_ahead(module)

    def check(self, paths: Sequence[Path]) -> Report:
        chosen = (
            self._modules_at(paths)
            if paths
            else {name for name, each in self.sources.modules.items() if each.path}
        )
        selections = [(scope, sorted(filter(scope.holds, chosen))) for scope in self.policy.scopes]
        if not any(selected for _, selected in selections):
            raise PolicyError(f"no scope holds a module in {', '.join(map(str, paths)) or 'the project'}")
        self._link([name for _, selected in selections for name in selected])
        checks = [ScopeCheck(self.paths, scope, selected) for scope, selected in selections if selected]
        findings = [finding for check in checks for finding in self._structure(check.scope, check.selected)]
        broken, errors = self._contracts() if self.policy.contracts else ([], [])
        return self._report(checks, findings + broken, errors, whole=not paths)

    def _report(
        self, checks: list[ScopeCheck], findings: list[Finding], errors: list[Error], *, whole: bool
    ) -> Report:
        selected = {name for check in checks for name in check.selected}
        reading = [point for check in checks if "state" not in check.scope.allow for point in check.visited]
        if reading:
            self.paths.find_writers(reading, sorted(selected))
        findings = findings + [finding for check in checks for finding in check.findings()]
        reached = {point.module for check in checks for point in check.visited}
        errors = errors + self._errors(reached, [check.scope for check in checks])
        marked = self.waivers.load_all() if whole else [self.modules[name] for name in reached]
        if whole and not errors:
            findings += [finding for module in marked for finding in self.waivers.unused(module)]
        errors += [fault for module in marked for fault in self.waivers.faults(module)]
        symbols = sum(self.modules[name].count_symbols() for name in selected)
        if (
            not symbols
            and not errors
            and not findings
            and not any(self.modules[name].outline.names for name in selected)
        ):
            errors.append(
                Error(self.policy.file or ".", None, "the guarded modules are empty, so nothing was checked")
            )
        waived = len({place[:2] for place in self.waivers.needed})
        return Report(
            findings=tuple(sorted(merged(iter(findings)), key=Finding.sort_key)),
            errors=_sorted(errors),
            checked=Checked(len(selected), symbols, len(self.policy.trusted), waived),
        )

    def _errors(self, reached: set[str], scopes: Sequence[Scope]) -> list[Error]:
        errors = [self.modules[name].error for name in reached]
        errors += [*self.sources.standing_clashes(), *map(self.sources.clashes.get, reached)]
        errors += [
            error
            for name, error in self.sources.unreadable.items()
            if any(scope.holds(name) for scope in scopes)
        ]
        return list(filter(None, errors))

    def _structure(self, scope: Scope, selected: Sequence[str]) -> Iterator[Finding]:
        faults: list[tuple[str, Module, int, str, str, str]] = []
        for module in map(self.modules.__getitem__, selected):
            if scope.forbid_fields:
                faults += [
                    ("forbidden-field", module, *each)
                    for each in self.records.forbidden_fields(scope, module)
                ]
            if scope.frozen_records:
                faults += [
                    ("mutable-record", module, *each) for each in self.records.mutable_records(scope, module)
                ]
        for table in scope.static_tables:
            for module, offset, flaw in Tables(self.graph, self.records).flaws(table):
                faults.append(
                    ("dynamic-table", module, offset, table, table, f"{table.rpartition('.')[2]} {flaw}")
                )
        for rule, module, offset, symbol, subject, message in faults:
            if rule not in scope.allow and not self.waivers.spend(module.name, offset, rule):
                yield structural(rule, scope, module, offset, symbol, subject, message)

    def _contracts(self) -> tuple[list[Finding], list[Error]]:
        own = {name: each.path for name, each in self.sources.modules.items() if not each.followed}
        unread: list[Error] = []
        offsets: dict[tuple[str, int], tuple[str, int]] = {}

        def imports_of(name: str) -> Sequence[Import]:
            if name not in self.modules.loaded:
                self.modules.request(each for each in own if each.partition(".")[0] == name.partition(".")[0])
            module, found = self.modules[name], []
            unread.extend(filter(None, [module.error]))
            for statement in module.outline.imports:
                base, *below = self.modules.imported(module, statement)
                line, column = module.lines.place(statement.offset)
                offsets[module.source.path, line] = name, statement.offset
                for imported in below if below and len(below) == len(statement.names) else (base, *below):
                    found.append(
                        Import(
                            imported, line, column, module.lines.source(line), statement.context == "typing"
                        )
                    )
            return [each for each in found if not each.imported.startswith(".")]

        def is_waived(finding: Finding) -> bool:
            place = offsets.get((finding.path, finding.line))
            return place is not None and self.waivers.spend(*place, finding.rule)

        findings, errors = check_contracts(self.policy.directory, str(self.policy.contracts), own, imports_of)
        return [finding for finding in findings if not is_waived(finding)], errors + unread

    def audit(self, paths: Sequence[Path]) -> Audit:
        everything = (each.name for each in self.sources.files() if not is_test(each.name))
        selected = sorted(self._modules_at(paths) if paths else everything)
        if not selected:
            raise PolicyError(f"{self.policy.directory} holds no Python module to audit")
        self._link(selected)
        check = ScopeCheck(self.paths, _scope_of(selected, self.sources.modules), selected)
        points = self.paths.search(
            (each for name in selected for each in reaches.roots_of(self.paths, name)), None, bool
        )
        self.paths.find_writers(points, selected)
        report = self._report([check], [], [], whole=False)
        return Audit(tuple(reaches.audit_modules(self.paths, selected, points)), report)

    def why(self, symbol: str) -> tuple[tuple[Reach, ...], tuple[Error, ...]]:
        starts = self._points_named(symbol.replace(":", "."))
        self._link([start.module for start in starts], whole=False)
        found = reaches.explain_symbol(self.paths, starts)
        reached = self.paths.search([*starts, *(Point(LOAD, start.module) for start in starts)], None, bool)
        return tuple(found), _sorted(self._errors({point.module for point in reached}, ()))

    def _points_named(self, name: str) -> list[Point]:
        home = self.sources.home(name)
        choices = set(self.sources.modules)
        if home:
            module, evaluator = self.modules[home], self.graph.evaluator
            if home == name or module.error:
                return reaches.roots_of(self.paths, home)
            first, *rest = name[len(home) + 1 :].split(".")
            targets = evaluator.resolver.attribute(home, first)
            points = [Point(REACH, each.name, each.index) for each in targets if each.kind == SYMBOL]
            values = evaluator.targets(targets)
            for part in rest:
                values = {each for made in v.tagged(values, v.CLASS) for each in evaluator.member(made, part)}
                points = [
                    Point(REACH, each[1], evaluator.function(each).symbol)
                    for each in v.tagged(values, v.FUNCTION)
                ]
                points += [
                    Point(REACH, each[1], evaluator.class_(each).symbol) for each in v.tagged(values, v.CLASS)
                ]
            if points:
                return sorted(points)
            choices.update(map(module.symbol_name, range(len(module.facts.symbols))))
        raise PolicyError(f"{name!r} is not defined in the project{did_you_mean(name, choices)}")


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
