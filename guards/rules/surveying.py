"""Makes a survey from the graph of a whole project."""

from collections import defaultdict
from collections.abc import Iterator

from guards.infer.effects import Way
from guards.infer.points import Load, Statement
from guards.project.files import Form
from guards.reach.graph import Node, name_of, offset_in_file
from guards.reach.leads import Hop, Path
from guards.reach.sinks import placed_uses
from guards.reach.writers import Writers
from guards.rules.advice import Advice
from guards.rules.scope_graph import ScopeGraph
from guards.rules.survey import Entry, File, Link, Site, Survey, Use, spread


class Surveyor:
    def __init__(self, graph: ScopeGraph, writers: Writers) -> None:
        answers = graph.answers
        self._graph = graph
        self._modules = answers.modules
        self._advice = Advice(answers)
        imports = graph.all_imports()
        loads = {each: imports.node(each.point) for each in graph.imports.nodes if type(each.point) is Load}
        self._imports = imports.graph
        self._same = loads
        self._uses = placed_uses(graph.calls.graph, answers, writers.name_of_writer)
        self._uses |= placed_uses(imports.graph, answers)
        sinks = {use.sink for each in self._uses.values() for use in each}
        self._authorities = {key: at for at, key in enumerate(sorted({(s.rule, s.authority) for s in sinks}))}
        self._setup: dict[str | None, int] = defaultdict(int)
        for sink in (each for each in sinks if each.way is Way.CHANGED):
            home = self._modules.sources.home(sink.authority.rpartition(".")[0])
            self._setup[home] |= 1 << self._authorities[sink.rule, sink.authority]
        self._numbers = {node: number for number, node in enumerate(self._leading())}
        self._numbers |= {one: self._numbers[other] for one, other in loads.items() if other in self._numbers}

    def modules(self) -> set[str]:
        """All that the survey rests on."""
        return self._graph.reached() | {each.module for each in self._imports.nodes if each.module}

    def survey(self) -> Survey:
        sites = [self._site(node) for node in self._numbers if node not in self._same]
        spread(sites)
        shown = {each.module for each in sites}
        files = {name: self._file(name, name in shown) for name in sorted(self.modules())}
        return Survey(list(self._authorities), sites, self._entries(sites), files)

    def _leading(self) -> list[Node]:
        """The nodes from which some use can be reached."""
        calls, imports = self._graph.calls.graph.users, self._imports.users
        twins = {other: one for one, other in self._same.items()}
        found, seen = list(self._uses), set(self._uses)
        for node in found:
            for user in (*calls.get(twins.get(node, node), ()), *imports.get(node, ())):
                if user.node not in seen:
                    seen.add(user.node)
                    found.append(user.node)
        return found

    def _site(self, node: Node) -> Site:
        numbers, modules = self._numbers, self._modules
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

    def _entries(self, sites: list[Site]) -> dict[str, Entry]:
        """What a statement runs as its module loads is the module's. What it only names is its own."""
        entries = dict(self._all_symbols())
        statements = (
            each for each in self._imports.nodes if type(each.point) is Statement and each in self._numbers
        )
        run = {each.symbol: sites[self._numbers[each]].called for each in statements}
        for node in (each for each in (*self._graph.roots, *self._graph.loads) if each in self._numbers):
            site = sites[self._numbers[node]]
            entry = entries[site.symbol]
            entry.sites.append(self._numbers[node])
            if type(node.point) is Statement:
                entry.called |= site.called & ~run.get(node.symbol, 0)
            else:
                entry.called |= site.called
                entry.imported |= site.imported
        return entries

    def _all_symbols(self) -> Iterator[tuple[str, Entry]]:
        for module in map(self._modules.__getitem__, self._graph.selected):
            for name in dict.fromkeys((module.name, *map(module.symbol_name, module.symbols))):
                yield name, Entry(module.name, [])

    def _file(self, name: str, is_shown: bool) -> File:
        sources = self._modules.sources
        source = sources.modules[name]
        data = sources.read(source) if is_shown and source.path and not source.native else b""
        if source.form is Form.NOTEBOOK and data and isinstance(data, bytes):
            with open(source.file, "rb") as stream:  # a step is shown in its cell
                data = stream.read()
        return File(source.path, source.is_package, data if isinstance(data, bytes) else b"")
