"""Makes a survey of a whole project, in two halves: what importing runs, and then what calls do.

The first half needs nothing from the second, so another process can work on it meanwhile.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping

from msgspec import Struct

from guards.infer.answers import Answers
from guards.infer.effects import Way
from guards.infer.points import Load, Statement
from guards.infer.values import SymbolId
from guards.project.files import Form
from guards.project.sources import Sources
from guards.reach.graph import Graph, Node, name_of, offset_in_file
from guards.reach.leads import Hop, Path
from guards.reach.sinks import Uses, placed_uses
from guards.reach.writers import Writers
from guards.rules.advice import Advice
from guards.rules.scope_graph import ScopeGraph, import_graph
from guards.rules.survey import Entry, File, Link, Site, Survey, Use, spread


class Importing(Struct):
    """The first half."""

    survey: Survey
    loads: dict[str, int]
    """The site of each module whose import leads to an authority."""
    statements: list[tuple[SymbolId, int]]
    """The same, for statements."""
    modules: set[str]
    """All that are imported."""
    reached: set[str]
    """All that it rests on."""


def survey_importing(answers: Answers, names: Iterable[str]) -> Importing:
    graph, survey = import_graph(answers, names).graph, Survey()
    numbers = _Surveyor(answers, survey, placed_uses(graph, answers)).add(graph, {})
    points = {node.point: number for node, number in numbers.items() if node.module}
    return Importing(
        survey,
        {each.module: number for each, number in points.items() if type(each) is Load},
        [(each.symbol, number) for each, number in points.items() if type(each) is Statement],
        {each.module for each in graph.nodes if type(each.point) is Load},
        {each.module for each in graph.nodes if each.module},
    )


def survey_calls(graph: ScopeGraph, writers: Writers, importing: Importing) -> Survey:
    """Completes the survey of `importing`, which must have all the modules that the graph imports."""
    answers, survey = graph.answers, importing.survey
    loads = {
        each: importing.loads[each.module]
        for each in graph.imports.nodes
        if type(each.point) is Load and each.module in importing.loads
    }
    uses = placed_uses(graph.calls.graph, answers, writers.changers())
    numbers = _Surveyor(answers, survey, uses).add(graph.calls.graph, loads)
    survey.entries = dict(_empty_entries(graph))
    run = {symbol: survey.sites[number].called for symbol, number in importing.statements}
    for node in filter(numbers.__contains__, (*graph.roots, *graph.loads)):
        site = survey.sites[numbers[node]]
        entry = survey.entries[site.symbol]
        entry.sites.append(numbers[node])
        if type(node.point) is Statement:  # what it runs is the module's, and what it only names is its own
            entry.called |= site.called & ~run.get(node.point.symbol, 0)
        else:
            entry.called |= site.called
            entry.imported |= site.imported
    shown, sources = {each.module for each in survey.sites}, answers.modules.sources
    for name in sorted(graph.reached() | importing.reached):
        survey.files[name] = _file(sources, name, is_shown=name in shown)
    return survey


class _Surveyor:
    """Adds one graph to a survey."""

    def __init__(self, answers: Answers, survey: Survey, uses: Uses) -> None:
        self._modules = answers.modules
        self._advice = Advice(answers)
        self._survey = survey
        self._uses = uses
        sinks = {use.sink for each in uses.values() for use in each}
        survey.authorities += sorted({(each.rule, each.authority) for each in sinks} - {*survey.authorities})
        self._authorities = {key: number for number, key in enumerate(survey.authorities)}
        self._setup: dict[str | None, int] = defaultdict(int)
        for sink in (each for each in sinks if each.way is Way.CHANGED):
            home = self._modules.sources.home(sink.authority.rpartition(".")[0])
            self._setup[home] |= 1 << self._authorities[sink.rule, sink.authority]

    def add(self, graph: Graph, known: Mapping[Node, int]) -> dict[Node, int]:
        """Gives a site to each node that leads to a use, or to a node that has one already."""
        sites = self._survey.sites
        first, leading = len(sites), graph.leading_to([*known, *self._uses])[len(known) :]
        numbers = {**known, **{node: number for number, node in enumerate(leading, first)}}
        sites += [self._site(node, numbers) for node in leading]
        spread(sites, first)
        return numbers

    def _site(self, node: Node, numbers: Mapping[Node, int]) -> Site:
        modules = self._modules
        start = offset_in_file(node, 0, modules)
        setup = self._setup.get(node.module, 0) if type(node.point) is Statement else 0
        links = [
            Link(numbers[each.target], start + each.offset, each.by_name, setup if each.calls else 0)
            for each in node.links
            if each.target in numbers
        ]
        uses = [
            Use(
                self._authorities[use.sink.rule, use.sink.authority],
                start + use.offset,
                self._advice.cause(Path((Hop(node, use.offset),), use), ""),
            )
            for use in self._uses.get(node, ())
        ]
        return Site(name_of(node, modules), node.module, type(node.point) is Load, links, uses, 0, 0)


def _empty_entries(graph: ScopeGraph) -> Iterator[tuple[str, Entry]]:
    for module in map(graph.answers.modules.__getitem__, graph.selected):
        for name in dict.fromkeys((module.name, *map(module.symbol_name, module.symbols))):
            yield name, Entry(module.name, [])


def _file(sources: Sources, name: str, *, is_shown: bool) -> File:
    source = sources.modules[name]
    data = sources.read(source) if is_shown and source.path and not source.native else b""
    if source.form is Form.NOTEBOOK and data and isinstance(data, bytes):
        with open(source.file, "rb") as stream:  # a step is shown in its cell
            data = stream.read()
    return File(source.path, source.is_package, data if isinstance(data, bytes) else b"")
