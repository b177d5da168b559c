"""What a scope does that would be a finding, but for a waiver or the baseline."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from enum import StrEnum
from functools import cache, partial

from guards.infer.points import Load
from guards.policy.rulebook import STRUCTURAL_RULES
from guards.project.modules import Module
from guards.reach.graph import Graph, Node, name_of, offset_in_file
from guards.reach.leads import Boundary, Leads
from guards.reach.sinks import End, end_of
from guards.reach.writers import Writers
from guards.rules.authority import AuthorityCheck
from guards.rules.findings import Finding, Place, Step
from guards.rules.places import Chains, step
from guards.rules.scope_graph import ScopeGraph
from guards.rules.waiver_needs import WaiverNeeds
from guards.rules.waivers import Waivers
from guards.syntax.outline import shape
from guards.syntax.text import decode_source


class Means(StrEnum):
    WAIVER = "a waiver"
    BASELINE = "the baseline"


@dataclass(frozen=True, slots=True)
class Hidden:
    """One use that is excused, at the place that excuses it."""

    means: Means
    rule: str
    authority: str
    at: Step
    statement: str = ""
    """The shape of a waived statement, by which it is known wherever it moves. Else the symbol serves."""
    use: object = None
    """Tells apart several uses behind one place."""


@dataclass(frozen=True, slots=True)
class Reached:
    """A guarded symbol, and an excused use that it reaches by any number of steps."""

    symbol: str
    end: End
    holder: str
    """The symbol that the use is in."""


class Excused:
    def __init__(
        self,
        graph: ScopeGraph,
        writers: Writers,
        waivers: Waivers,
        recorded: Sequence[Finding],
        counts: Callable[[str], bool],
    ) -> None:
        """`recorded` is what the baseline hides in this scope. `counts` picks the symbols to look at."""
        self._graph = graph
        self._modules = graph.answers.modules
        self._waivers = waivers
        self._recorded = recorded
        self._counts = counts
        self._shape = cache(self._find_shape)
        check = AuthorityCheck(graph, waivers, writers)
        WaiverNeeds(check, waivers).spend()
        self._handovers, self._rules = check.handovers, sorted(check.routes.waived)
        self._uses = check.call_uses | check.import_uses
        self._starts = [each for each in graph.roots if counts(name_of(each, self._modules))]
        loads = (each for each in graph.loads if counts(each.module))
        self._reached = Graph(_reached_from([*self._starts, *loads]))

    def hidden(self) -> Iterator[Hidden]:
        answers = self._graph.answers
        leads = Leads(answers, self._reached, self._uses, Boundary(crosses_imports=True))
        places = set()
        for node in (each for each in self._reached.nodes if each.module):
            for use in self._uses.get(node, ()):
                end = end_of(node, use, answers)
                places.add(self._place(end))
                yield from self._waived(node, use.offset, [end])
                if source := use.sink.source:
                    yield from self._waived(
                        Node(node.point, source.symbol.module, source.symbol), source.offset, [end]
                    )
            is_load = type(node.point) is Load  # its statements speak for themselves
            for link in node.links if self._modules[node.module].facts.waivers and not is_load else ():
                if self._waivers.rules_at(node, link.offset):
                    yield from self._waived(node, link.offset, [*leads.ends_in(leads.through(node, link))])
        for rule in self._rules:
            for naming in self._handovers.namings(rule):
                ends = self._ends_in([*self._handovers.covered_by(naming, rule)], leads)
                yield from self._waived(
                    naming.node, naming.offset, [each for each in ends if each.rule == rule]
                )
        for each in self._recorded:
            is_reached = not places.isdisjoint(_places(each))
            if is_reached if each.importing else each.rule in STRUCTURAL_RULES or self._counts(each.symbol):
                yield from hidden_by_baseline(each)

    def reached(self) -> Iterator[tuple[Reached, Callable[[], tuple[Step, ...]]]]:
        """Each comes with a way to get its path. What importing runs is the same for every importer."""
        answers, chains = self._graph.answers, Chains(self._modules)
        leads = Leads(answers, self._reached, self._uses, Boundary())
        uncut = Leads(
            answers, self._reached, self._uses, Boundary(), self._waivers, closed=self._handovers.closed
        )
        places = {place for each in self._recorded for place in _places(each)}
        recorded = leads.bits_of(end for end in leads.ends if self._place(end) in places)

        def chain(node: Node, end: End) -> tuple[Step, ...]:
            return chains.of(leads.path(node, leads.bits_of([end])))

        for node in self._starts:
            for end in leads.ends_in(leads.at.get(node, 0) & (recorded | ~uncut.at.get(node, 0))):
                holder = _symbol_at(self._modules[end.module], end.offset)
                yield Reached(name_of(node, self._modules), end, holder), partial(chain, node, end)

    def _ends_in(self, covered: Sequence[Node], leads: Leads) -> list[End]:
        """With those at which a set's order is taken there, and gets out elsewhere."""
        symbols, answers = {each.symbol for each in covered}, self._graph.answers
        ends = {end for node in covered for end in leads.ends_in(leads.at.get(node, 0))}
        for node, uses in self._uses.items():
            taken = (each for each in uses if each.sink.source and each.sink.source.symbol in symbols)
            ends.update(end_of(node, each, answers) for each in taken)
        return sorted(ends)

    def _waived(self, node: Node, offset: int, ends: Sequence[End]) -> Iterator[Hidden]:
        module, offset = self._modules[node.module], offset_in_file(node, offset, self._modules)
        for end in ends:
            for waiver in self._waivers.covering(module.name, offset, end.rule)[:1]:
                if (module.name, waiver.offset, end.rule) in self._waivers.needed:
                    at = step(module, name_of(node, self._modules), waiver.start)
                    statement = self._shape(module, waiver.start, waiver.end)
                    yield Hidden(Means.WAIVER, end.rule, end.authority, at, statement, (offset, end))

    def _find_shape(self, module: Module, start: int, end: int) -> str:
        data = self._modules.sources.read(module.source)
        return shape(decode_source(data)[start:end]) if isinstance(data, bytes) else ""

    def _place(self, end: End) -> tuple[str, str, str, int]:
        module = self._modules[end.module]
        line = module.lines.place(end.offset)[0]
        if notebook := self._modules.sources.notebooks.get(module.source.path):
            line = notebook.place(line)[1]
        return end.rule, end.authority, module.source.path, line


def hidden_by_baseline(finding: Finding) -> Iterator[Hidden]:
    """What importing runs is charged to the module that acts, whichever guarded one imports it."""
    at = Step(finding.importing or finding.symbol, finding.path, finding.line, cell=finding.cell)
    way = tuple(each.symbol for each in finding.chain[1:2])
    for number in range(finding.occurrences):
        yield Hidden(Means.BASELINE, finding.rule, finding.authority, at, use=(finding.column, way, number))


def _places(finding: Finding) -> list[tuple[str, str, str, int]]:
    uses = finding.uses or (Place(finding.path, finding.line),)
    return [(finding.rule, finding.authority, each.path, each.line) for each in uses]


def _symbol_at(module: Module, offset: int) -> str:
    symbol = module.symbol_at(offset)
    return module.symbol_name(symbol.key) if symbol else module.name


def _reached_from(starts: Sequence[Node]) -> list[Node]:
    found, seen = list(starts), set(starts)
    for node in found:
        fresh = dict.fromkeys(link.target for link in node.links if link.target not in seen)
        seen.update(fresh)
        found += fresh
    return found
