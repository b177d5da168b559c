"""The authority rules: every way out of a scope that ends at an authority."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from guards.catalogue import UNPROVEN
from guards.linker.points import LOAD, PROBE, REACH, RUN, RUN_PROBE, START, Hit, Point
from guards.policy.model import Scope
from guards.policy.names import within, within_any
from guards.policy.rulebook import noun
from guards.rules.findings import Finding, Phase, fingerprint
from guards.rules.paths import Parents, Paths, path_to
from guards.rules.places import Link, chain


@dataclass(slots=True)
class _End:
    """An authority that a point leads to: the nearest use of it, and how many uses there are."""

    hit: Hit
    point: Point
    parents: Parents
    count: int = 0

    def path(self) -> list[Link]:
        return [*path_to(self.parents, self.point), (self.point, self.hit.offset)]


class ScopeCheck:
    """Waivers cut the graph differently for each rule. So there is one pass for each rule that has waivers,
    and one, under the rule None, for all the others."""

    def __init__(self, paths: Paths, scope: Scope, selected: Sequence[str]) -> None:
        self.paths = paths
        self.graph = paths.graph
        self.scope = scope
        self.selected = selected
        self._guarded = {name for name in self.graph.modules.sources.modules if scope.holds(name)}
        self._whole = {name for name in selected if not self._may_act(name)}
        self._roots = dict.fromkeys(self._find_roots())
        self._ends: dict[tuple[Point, str | None], list[_End]] = {}
        self.visited = self._explore(None)
        """All that the scope reaches, with no regard to waivers."""

    def _may_act(self, module: str) -> bool:
        return within_any(module, self.scope.allow_import_time)

    def _find_roots(self) -> Iterator[Point]:
        for name in self.selected:
            yield Point(LOAD, name)
            for index, kind in enumerate(self.graph.modules[name].outline.kinds):
                point = Point(REACH, name, index)
                if (name in self._whole or kind in ("function", "class")) and not self.graph.is_trusted(
                    point
                ):
                    yield point

    def _explore(self, rule: str | None) -> Parents:
        """The statements of a selected module are roots, which covers what they execute."""
        return self.paths.search(
            self._roots, rule, lambda point: point.mode != START or point.module not in self._whole
        )

    def findings(self) -> Iterator[Finding]:
        modules = {point.module for point in self.visited}
        waived = {
            rule
            for name in modules
            for each in self.graph.modules[name].outline.waivers
            for rule in each.rules
        }
        for rule in (None, *sorted(waived.difference(self.scope.allow))):
            parents = self._explore(rule) if rule else self.visited
            for point in parents:
                if point.mode == REACH and point.module in self._guarded:
                    if not self._may_leave(point):
                        continue
                    found = self._from_symbol(point, rule)
                elif point.mode in (START, LOAD):
                    found = self._from_import(point, rule, parents)
                else:
                    continue
                for finding in found:
                    if finding.rule == rule or not (
                        rule or finding.rule in waived or finding.rule in self.scope.allow
                    ):
                        yield finding
            if rule:
                self._spend_waivers(parents, rule)

    def _may_leave(self, point: Point) -> bool:
        """Most symbols name only other guarded ones."""
        for _, target in self.graph.effects(point).edges:
            if target.mode != LOAD and (target.argument or target.module not in self._guarded):
                return True
        return bool(self.paths.hits(point))

    def _continues(self, target: Point) -> bool:
        """A path ends at guarded code, which reports its own findings, and at an import, which does too."""
        if target.mode in (REACH, RUN):
            return target.module not in self._guarded or (
                target.mode == RUN and target.module not in self._whole
            )
        return target.mode in (PROBE, RUN_PROBE)

    def _ends_of(self, start: Point, rule: str | None) -> list[_End]:
        ends = self._ends.get((start, rule))
        if ends is None:
            parents = self.paths.search([start], rule, self._continues)
            found: dict[tuple[str, str], _End] = {}
            for point in parents:
                for hit in self.paths.unwaived_hits(point):
                    if rule in (None, hit.rule) and hit.rule not in self.scope.allow:
                        found.setdefault((hit.rule, hit.authority), _End(hit, point, parents)).count += 1
            ends = self._ends[start, rule] = list(found.values())
        return ends

    def _from_symbol(self, point: Point, rule: str | None) -> Iterator[Finding]:
        for hit in self.paths.unwaived_hits(point):
            yield self._finding(
                [(point, hit.offset)], hit, hit.authority, self._phase(point, hit.offset, hit), 1
            )
        for offset, target in self.paths.edges(point, rule):
            if self._continues(target):
                for end in self._ends_of(target, rule):
                    phase = self._phase(point, offset, end.hit)
                    yield self._finding(
                        [(point, offset), *end.path()], end.hit, self.graph.name(target), phase, end.count
                    )

    def _phase(self, point: Point, offset: int, hit: Hit) -> Phase:
        """Whether importing the guarded module is enough to get from this place to the authority."""
        start = Point(START, point.module, point.index)
        effects = self.graph.effects(start)
        if not any(each[0] == offset for each in (*effects.edges, *effects.hits)):
            return "call"
        executed = self._ends_of(start, None)
        return "import" if any(end.hit[1:3] == hit[1:3] for end in executed) else "call"

    def _from_import(self, point: Point, rule: str | None, parents: Parents) -> Iterator[Finding]:
        if self._may_act(point.module) or (
            point.mode == START and point._replace(mode=REACH) in parents and point.module in self._guarded
        ):
            return
        ends = self._ends_of(point, rule) if point.mode == START else self._native(point)
        for end in ends:
            if not _sets_up_its_own_state(point, end.hit):
                path = [*path_to(parents, point), *end.path()]
                last = max(
                    place for place, (each, _) in enumerate(path) if self._stands_in_scope(each, place)
                )
                # Named by the statement and not by its importer, so that another importer does not change it.
                yield self._finding(
                    path[last:], end.hit, self.graph.name(point), "import", end.count, by_scope=True
                )

    def _stands_in_scope(self, point: Point, place: int) -> bool:
        has_file = bool(self.graph.modules[point.module].source.path)
        return place == 0 or (
            has_file and point.module in self._guarded and point.mode in (REACH, START, LOAD)
        )

    def _native(self, point: Point) -> list[_End]:
        return [_End(hit, point, {point: None}, 1) for hit in self.paths.hits(point)]

    def _finding(
        self,
        path: list[Link],
        hit: Hit,
        first_outside: str,
        phase: Phase,
        count: int,
        *,
        by_scope: bool = False,
    ) -> Finding:
        point, offset = path[0]
        module, symbol = self.graph.modules[point.module], self.graph.name(point)
        line, column = module.lines.place(offset)
        subject = symbol.removeprefix(f"{module.name}.")
        if by_scope:
            subject = f"importing {path[-1][0].module if path[-1][0].mode == LOAD else _imported(path)}"
        return Finding(
            rule=hit.rule,
            path=module.source.path,
            line=line,
            column=column,
            scope=self.scope.name,
            symbol=symbol,
            authority=hit.authority,
            phase=phase,
            message=_message(subject, hit, direct=len(path) == 1),
            fingerprint=fingerprint(
                self.scope.name, hit.rule, "" if by_scope else symbol, first_outside, hit.authority
            ),
            chain=chain(self.graph, path, hit.authority),
            occurrences=count,
        )

    def _spend_waivers(self, parents: Parents, rule: str) -> None:
        """A waiver is needed if the scope gets as far as it, and an authority lies behind it."""
        waivers = self.paths.waivers
        for point in parents:
            if not self.graph.modules[point.module].outline.waivers:
                continue
            counts = self._counts(point, parents)
            for hit in self.paths.hits(point) if counts else ():
                if hit.rule == rule:
                    waivers.spend(point.module, hit.offset, rule)
            for offset, target in self.paths.edges(point):
                matters = counts or target.mode == LOAD
                if matters and waivers.covering(point.module, offset, rule) and self._leads_to(target, rule):
                    waivers.spend(point.module, offset, rule)

    def _counts(self, point: Point, parents: Parents) -> bool:
        """Whether a hit at the point would be reported, which it is not below a top level that may act."""
        while point.mode in (RUN, RUN_PROBE) and (link := parents[point]):
            point = link[0]
        return point.mode != START or not self._may_act(point.module)

    def _leads_to(self, start: Point, rule: str) -> bool:
        def follows(point: Point) -> bool:
            return point not in self._roots and not (point.mode == RUN and point.module in self._whole)

        parents = self.paths.search([start], None, follows) if follows(start) else {}
        return any(
            hit.rule == rule and self._counts(point, parents)
            for point in parents
            for hit in self.paths.hits(point)
        )


def _imported(path: list[Link]) -> str:
    return next(point.module for point, _ in reversed(path) if point.mode == START)


def _sets_up_its_own_state(statement: Point, hit: Hit) -> bool:
    """A module that fills its own registry as it loads affects only those who read it, and they are told."""
    return hit.rule == "state" and (
        within(hit.authority, statement.module) or hit.note.startswith("is changed")
    )


def _message(subject: str, hit: Hit, *, direct: bool) -> str:
    if hit.rule == UNPROVEN or (hit.rule == "state" and hit.note not in ("", "changes")):
        return f"{subject} reaches {hit.authority}, which {hit.note or 'the guard cannot see into'}"
    actor = subject if direct else f"{subject} reaches code that"
    if hit.note == "changes":
        return f"{actor} changes {hit.authority}"
    if hit.rule == "order" and hit.note:
        return f"{actor} {hit.note}"
    return f"{subject} reaches {noun(hit.rule)}" + (f": it {hit.note}" if hit.note else "")


def merged(findings: Iterator[Finding]) -> list[Finding]:
    """One finding for each fingerprint: the first of those with the shortest path, counting all."""
    groups: dict[str, list[Finding]] = {}
    for finding in findings:
        groups.setdefault(finding.fingerprint, []).append(finding)
    return [
        replace(
            min(group, key=lambda each: (len(each.chain), each.sort_key())),
            occurrences=sum(each.occurrences for each in group),
        )
        if len(group) > 1
        else group[0]
        for group in groups.values()
    ]
