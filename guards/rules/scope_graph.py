"""All that one scope reaches: by calls and mentions from its roots, and by importing."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import partial

from guards.infer import widening
from guards.infer.answers import Answers
from guards.infer.effects import Point
from guards.infer.outside import TRUSTED
from guards.infer.points import Load, Specialisation, Statement
from guards.infer.values import Class, ClassId, SymbolId, home_of
from guards.ir.facts import SymbolKind
from guards.ir.nodes import Key
from guards.project.modules import Module
from guards.reach.entries import Entries
from guards.reach.exploration import Exploration, explore_both
from guards.reach.graph import Node, is_nested, is_root, places_behind
from guards.reach.linking import Following
from guards.reach.memory import Memory, Starts
from guards.reach.roots import NOTHING_GUARDED, Guarded, entry_points, kept_lambdas
from guards.reach.subclasses import Subclasses
from guards.rules.allowance import Allowance
from guards.rules.extent import Extent

_DEFINITIONS = (SymbolKind.FUNCTION, SymbolKind.CLASS)


class ScopeGraph:
    def __init__(
        self,
        answers: Answers,
        extent: Extent,
        selected: Sequence[str],
        following: Following = Following.MENTIONS,
        *,
        links_roots: bool = False,
    ) -> None:
        self.answers = answers
        self.extent = extent
        self.scope = extent.scope
        self.allowance = Allowance(extent.scope, answers.outside.catalogue)
        self.selected = selected
        self.searched: set[str] = set()
        """The modules that were read to find the entry points."""
        self.has_entry_points = bool(answers.outside.view.entry_points)
        self.whole = {name for name in selected if extent.holds_module(name) and not self.may_act(name)}
        """The modules whose statements are roots."""
        self.guarded = NOTHING_GUARDED if self.has_entry_points else self._guarded(links_roots=links_roots)
        self.purpose = self._purpose(following)
        """Tells it from the other graphs that the cache keeps."""
        on_import = Following.CALLS if following is Following.MENTIONS else following
        self.imports = Exploration(answers, self.guarded, on_import)
        self.calls = Exploration(answers, self.guarded, following, self.imports)
        if self.has_entry_points or answers.outside.view.follow_types or following is not Following.MENTIONS:
            self._explore()
        else:
            self._explore_or_recall()
        self.nodes = [*self.calls.nodes, *self.imports.nodes]
        self.anchors = self._anchors()

    def _explore(self) -> None:
        if not self.has_entry_points:
            self._infer_roots()
        self._start_from(self._entry_roots() if self.has_entry_points else self._roots({}))
        explore_both(self.calls, self.imports)
        if self.answers.outside.view.follow_types:
            self._add_subclasses()

    def _explore_or_recall(self) -> None:
        memory = Memory(self.answers, ("roots", self.purpose))
        if not memory.has_graph:
            self._infer_roots()
        self.answers.modules.request(self.selected)
        roots = list(self._roots(memory.unedited_starts()))
        starts: Starts = {self.calls: roots, self.imports: [*map(Load, self.selected)]}
        memory.explore(starts, partial(explore_both, self.calls, self.imports))
        self._start_from(roots)

    def _purpose(self, following: Following) -> object:
        guarded = self.guarded
        manner = following, guarded.holds_all, guarded.is_large, guarded.links_roots, self.has_entry_points
        return manner, self.extent.described(), self.selected, sorted(self.whole)

    def _start_from(self, roots: Iterable[Point]) -> None:
        self.roots = [*map(self.calls.node, roots)]
        self.loads = [self.imports.node(Load(name)) for name in self.selected]

    def _infer_roots(self) -> None:
        """Takes each module as it comes from the parsers, so that the two overlap."""
        answers, selected = self.answers, set(self.selected)
        for module in answers.modules.outward(self.selected):
            if module.name in selected:
                for point in roots_of(answers, module, top_level=True):
                    answers.effects(point)

    def _guarded(self, *, links_roots: bool) -> Guarded:
        extent = self.extent
        names = [name for name, each in self.answers.modules.sources.modules.items() if each.path]
        held = {name: extent.is_complete(name) for name in names if not extent.leaves_out(name)}
        holds_all = all(held.values()) and not self.scope.allow_import_time and not links_roots
        is_large = sum(map(self.answers.modules.size_of, filter(held.get, held))) > widening.LARGE_SCOPE
        return Guarded(extent.holds, self.whole.__contains__, holds_all, is_large, links_roots)

    def _roots(self, known: Mapping[str, Sequence[Point]]) -> Iterator[Point]:
        """Those of a whole module depend on its text alone, and so may be `known` from an earlier run."""
        for name in self.selected:
            if name in self.whole and name in known:
                yield from known[name]
                continue
            top_level = name in self.whole or not self.extent.holds_module(name)
            points = roots_of(self.answers, self.answers.modules[name], top_level=top_level)
            yield from (each for each in points if self.extent.holds(_symbol_of(each)))

    def _entry_roots(self) -> list[Specialisation | Statement]:
        """Of the selected modules, those that define none are dropped."""
        entries = Entries(self.answers)
        entered = {each for each in entries.find(self.selected) if not self.extent.excludes(home_of(each))}
        for each in entered:
            if type(each) is Class:
                self.calls.heap.instantiate(each.id)
        roots = set(entries.roots(entered))
        self.searched = entries.searched.intersection(self.selected)
        self.selected = sorted({home_of(each).module for each in entered})
        return sorted(roots, key=_symbol_of)

    def _add_subclasses(self) -> None:
        """An annotated class stands for its subclasses too, though no reached code makes one."""
        subclasses, known = Subclasses(self.answers, self.extent.tests), set[ClassId]()
        while fresh := self.calls.open_classes() - known:
            known |= fresh
            for each in (*fresh, *subclasses.of(fresh)):
                self.calls.heap.instantiate(each)
            explore_both(self.calls, self.imports)

    def may_act(self, module: str) -> bool:
        """What importing runs is no concern of entry points."""
        return self.has_entry_points or self.extent.may_act(module)

    def imported(self) -> set[str]:
        return {each.module for each in self.imports.nodes if type(each.point) is Load}

    def run_by(self, symbols: Iterable[SymbolId]) -> tuple[Exploration, list[Node]]:
        """What these statements run as their modules load, short of other imports, and their own nodes."""
        run = Exploration(
            self.answers, self.guarded, Following.CALLS, wanted=lambda point: type(point) is not Load
        )
        points = [*map(Statement, sorted(symbols))]
        if points:
            Memory(self.answers, ("statements", self.purpose)).explore({run: points}, run.run)
        return run, [*map(run.node, points)]

    def explored(self) -> set[str]:
        """The modules all of whose symbols are roots."""
        return {each for each in self.whole if self.extent.is_complete(each) and not self._has_trusted(each)}

    def _has_trusted(self, name: str) -> bool:
        if not self.answers.outside.declared:
            return False
        module = self.answers.modules[name]
        return any(_is_trusted(self.answers, module, each.key) for each in module.facts.symbols)

    def reached(self) -> set[str]:
        return {node.module for node in self.nodes} - {""} | self.searched

    def _anchors(self) -> frozenset[Node]:
        """The guarded symbols that are reached, with the functions nested in them."""
        found: list[Node] = []
        own: dict[SymbolId | None, set[Node]] = defaultdict(set)
        for node in self.calls.nodes:
            if node.symbol and is_root(node):
                found.append(node)
            elif node.symbol and (self.guarded.holds(node.symbol) or is_nested(node)):
                own[node.symbol].add(node)
        for node in found:
            for link in node.links if node.links and own.get(node.symbol) else ():
                for each in places_behind(link):
                    if each.target in own[node.symbol]:
                        own[node.symbol].remove(each.target)
                        found.append(each.target)
        return frozenset(found)


def import_graph(answers: Answers, modules: Iterable[str]) -> Exploration:
    """A scope's graph does not follow the import of a module that it holds. This does."""
    imports, names = Exploration(answers, NOTHING_GUARDED, Following.CALLS), sorted(modules)
    Memory(answers, names).explore({imports: [*map(Load, names)]}, imports.run)
    return imports


def roots_of(answers: Answers, module: Module, *, top_level: bool) -> Iterator[Specialisation | Statement]:
    """Without `top_level`, statements are no roots, but their lambdas and what classes hold are."""
    for symbol in module.facts.symbols:
        is_root = top_level or symbol.kind in _DEFINITIONS or "." in symbol.key.name
        if not _is_trusted(answers, module, symbol.key):
            found = SymbolId(module.name, symbol.key)
            yield from (
                entry_points(answers.modules, found, root=True) if is_root else kept_lambdas(answers, found)
            )


def _is_trusted(answers: Answers, module: Module, key: Key) -> bool:
    return answers.outside.declaration(module.symbol_name(key)) == TRUSTED


def _symbol_of(point: Specialisation | Statement) -> SymbolId:
    return point.symbol if isinstance(point, Statement) else point.function.symbol
