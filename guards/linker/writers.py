"""Finds the code that changes a global, wherever in the project it is.

Parsing the whole project to find out would cost far more than the check. So the other files' bytes are
searched for the global's name first, and only the uses that mention it are judged.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from guards.facts import model as m
from guards.facts.table import Flow, name_of
from guards.linker import values as v
from guards.linker.graph import Graph
from guards.linker.judge import judge
from guards.linker.mentions import Text, assigned_attributes
from guards.linker.points import PROBE, REACH, Draft, Effects, Point
from guards.project.modules import Module
from guards.project.sources import Source, is_test


class Writer(NamedTuple):
    module: str
    symbol: int
    offset: int


class Writers:
    def __init__(self, graph: Graph, *, tests: bool = False) -> None:
        """Tests patch what they test, which says nothing of the product, so they count only if asked for."""
        self._graph = graph
        self._modules = graph.modules
        self._tests = tests
        self._found: dict[str, set[Writer]] = defaultdict(set)
        self._computed: dict[str, set[Writer]] = {}
        """By module: code that sets its attributes under computed names."""
        self._whole: set[str] = set()
        self._probed: dict[Point, set[str]] = {}

    def may_change_any(self, names: Iterable[str]) -> bool:
        return bool(self._computed) or not self._found.keys().isdisjoint(names)

    def of(self, name: str) -> Writer | None:
        found = self._found.get(name)
        if found is None and self._computed:
            module, _, word = name.rpartition(".")
            if module in self._computed and self._is_variable(self._modules[module], word):
                found = self._computed[module]
        return min(found) if found else None

    @staticmethod
    def _is_variable(module: Module, word: str) -> bool:
        return (word, "variable") in zip(module.outline.names, module.outline.kinds, strict=True)

    def search(self, names: Iterable[str], guarded: Iterable[str]) -> None:
        """The guarded modules, and those that define the names, are judged whole."""
        sources = self._modules.sources
        for module in guarded:
            self._scan_whole(module)
        if all(name in self._whole for name, source in sources.modules.items() if source.path):
            return
        others = [each for each in sources.files() if self._tests or not is_test(each.name)]
        homes = {name: sources.home(name.rpartition(".")[0]) or "" for name in set(names)}
        for module in sorted(set(homes.values()) - {""}):
            self._scan_whole(module)
        open_names = {name: home for name, home in homes.items() if name not in self._found}
        self._search_assignments([each for each in others if each.name not in self._whole], open_names)
        exports = {each for name, home in open_names.items() if home for each in self._exports(name, home)}
        self._search_changes(others, exports)

    def _search_assignments(self, sources: list[Source], names: Iterable[str]) -> None:
        """Code such as `rules.RATE = 5`."""
        holders: dict[bytes, set[bytes]] = defaultdict(set)
        for name in names:
            holder, _, word = name.rpartition(".")
            holders[word.encode()].add(holder.rpartition(".")[2].encode())
        every_holder = set().union(*holders.values())
        found = {
            name: assigned_attributes(data, holders, every_holder)
            for name, data in self._modules.sources.texts(sources if holders else [])
        }
        self._modules.request(name for name, words in found.items() if words)
        for name, words in found.items():
            if words:
                self._scan_mentions(self._modules[name], words)

    def _search_changes(self, sources: list[Source], exports: set[tuple[str, str]]) -> None:
        """Code such as `HANDLERS.update(...)`. A file may also hand a name on, under another."""
        texts = {
            name: Text(name, data) for name, data in self._modules.sources.texts(sources if exports else [])
        }
        seen: set[tuple[str, str]] = set()
        while fresh := exports - seen:
            seen |= fresh
            exporters: dict[bytes, set[str]] = defaultdict(set)
            for module, word in fresh:
                exporters[word.encode()].add(module)
            takers = {name: words for name, text in texts.items() if (words := set(text.taken(exporters)))}
            self._modules.request(takers)
            for name, words in takers.items():
                exports |= {(name, alias) for alias in self._scan_mentions(self._modules[name], words)}

    def _exports(self, name: str, home: str) -> Iterator[tuple[str, str]]:
        """If the name holds an object that can change: its module, with each word that gets at it."""
        evaluator, facts, rest = self._graph.evaluator, self._modules[home].facts, name[len(home) + 1 :]
        holder, _, word = rest.rpartition(".")
        if holder:
            nodes = [made.members.get(word, 0) for made in facts.classes if made.name == holder]
        else:
            nodes = (
                [facts.symbols[index].value for index in facts.globals[word].symbols]
                if word in facts.globals
                else []
            )
        mark = (v.SHARED, home, rest)
        values = {value for node in nodes for value in evaluator.of(home, node)}
        if mark not in values:  # a cached function shares its result
            values = {result for each in v.tagged(values, v.FUNCTION) for result in evaluator.call(each)}
        known = [v.innermost(value) for value in values if value[0] in (v.OBJECT, v.INSTANCE, v.BOX)]
        if mark in values and (not known or any(map(evaluator.is_changeable, known))):
            yield home, rest.partition(".")[0]
            for function in facts.functions:
                if not function.nested and mark in evaluator.of(home, function.returns):
                    yield home, facts.symbols[function.symbol].name.partition(".")[0]

    def _scan_whole(self, name: str) -> None:
        if name in self._whole:
            return
        self._whole.add(name)
        module = self._modules[name]
        for index in range(len(module.outline.names)):
            self._record(module, index, self._graph.effects(Point(REACH, module.name, index)))

    def _scan_mentions(self, module: Module, words: set[str]) -> set[str]:
        """Returns the names that this module gives to the words, which others may import in turn."""
        facts = module.facts
        aliases = {
            name
            for name, known in facts.globals.items()
            if any(facts.nodes[each][2] in words for each in known.imports)
        }
        for symbol in facts.symbols:
            if (original := name_of(facts.nodes[symbol.value])) in words or original in aliases:
                aliases.add(symbol.name)
        if module.name not in self._whole:
            self._scan_uses(module, words | aliases)
        return aliases | words if facts.stars else aliases

    def _scan_uses(self, module: Module, names: set[str]) -> None:
        facts = module.facts
        named = (index for index, node in enumerate(facts.nodes) if name_of(node) in names)
        mentions = Flow(facts.nodes).downstream(named)
        bodies = [(index, True, each.uses) for index, each in enumerate(facts.symbols)]
        bodies += [(each.symbol, False, each.uses) for each in facts.functions]
        for symbol, at_import, uses in bodies:
            relevant = [
                use for use in uses if use[0] in m.MAY_CHANGE and (use[1] in mentions or use[3] in names)
            ]
            if relevant:
                self._record(
                    module, symbol, judge(self._graph.evaluator, module, relevant, at_import=at_import)
                )

    def _record(self, module: Module, symbol: int, effects: Effects | Draft) -> None:
        written = [(hit.offset, hit.authority) for hit in effects.hits if hit.rule == "state"]
        written += [
            (offset, name)
            for offset, point in effects.edges
            if point.mode == PROBE
            for name in self._through(point)
        ]
        for offset, name in written:
            self._found[name].add(Writer(module.name, symbol, offset))
            if name.endswith(".*") and name[:-2] in self._modules.sources.modules:
                self._computed[name[:-2]] = self._found[name]

    def _through(self, start: Point) -> set[str]:
        """What a function changes of the argument that it is given."""
        if v.innermost(start.argument)[0] not in (v.SHARED, v.MODULE):
            return set()
        if start not in self._probed:
            queue, seen = [start], {start}
            for point in queue:
                fresh = {
                    target for _, target in self._graph.effects(point).edges if target.mode == PROBE
                } - seen
                seen |= fresh
                queue += fresh
            hits = (hit for point in queue for hit in self._graph.effects(point).hits)
            self._probed[start] = {hit.authority for hit in hits if hit.rule == "state"}
        return self._probed[start]
