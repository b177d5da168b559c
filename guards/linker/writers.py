"""Finds the code that changes a global, wherever in the project it is.

Parsing the whole project to find out would cost far more than the check. So the other files' bytes are
searched for the global's name first, and only the uses that mention it are judged.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from guards.facts import model as m
from guards.facts.table import Flow
from guards.linker import values as v
from guards.linker.graph import Graph
from guards.linker.points import PROBE, REACH, Draft, Effects, Point
from guards.names import lineage
from guards.project.modules import Module
from guards.project.sources import Source, is_test

_WORD_BYTES = bytes(byte if chr(byte).isalnum() or byte == 95 or byte > 127 else 32 for byte in range(256))
_STORED = re.compile(
    rb"""\.(\w+)(?=[ \t]*(?:,[\w \t.,]*|:[^\n=]+|[-+*/|&^%<>@]{0,2})[ \t]*=(?!=))|attr\([^\n]*?['"](\w+)|del [\w.]*\.(\w+)"""
)
_FEW_WORDS = 16  # up to here, searching for each word is faster than splitting a file into words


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

    def of(self, name: str) -> Writer | None:
        found = self._found.get(name)
        if found is None and self._computed:
            found = self._computed.get(name.rpartition(".")[0])
        return min(found) if found else None

    def search(self, names: Iterable[str], visited: Iterable[str]) -> None:
        """`visited` are the modules that the check goes through, which are judged whole."""
        for module in visited:
            self._scan_whole(self._modules[module])
        others = [
            source
            for source in self._modules.sources.files()
            if source.name not in self._whole and (self._tests or not is_test(source.name))
        ]
        if not others:
            return
        holders: dict[bytes, set[bytes]] = defaultdict(set)
        changeable: set[str] = set()
        for name in set(names):
            holder, _, word = name.rpartition(".")
            holders[word.encode()].add(holder.rpartition(".")[2].encode())
            changeable.update(self._handles(name))
        searched: set[str] = set()
        while holders or changeable:
            searched |= changeable
            candidates = dict(self._candidates(others, holders, changeable))
            self._modules.request(candidates)
            aliases = [self._scan_mentions(self._modules[name], words) for name, words in candidates.items()]
            holders, changeable = {}, set().union(*aliases) - searched

    def _handles(self, name: str) -> set[str]:
        """If the name holds an object that can change, the words by which other code can get at it."""
        home = next((each for each in lineage(name) if each in self._modules.loaded), None)
        if home is None or home == name:
            return set()
        module, evaluator, rest = self._modules[home], self._graph.evaluator, name[len(home) + 1 :]
        holder, _, word = rest.rpartition(".")
        facts = module.facts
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
        known = [value for value in values if value[0] in (v.OBJECT, v.INSTANCE, v.BOX)]
        if mark not in values or (
            known and not any(evaluator.is_changeable(v.innermost(each)) for each in known)
        ):
            return set()
        getters = (
            each for each in facts.functions if not each.nested and mark in evaluator.of(home, each.returns)
        )
        return {word, *(facts.symbols[each.symbol].name.rpartition(".")[2] for each in getters)}

    def _candidates(
        self, sources: list[Source], holders: dict[bytes, set[bytes]], changeable: set[str]
    ) -> Iterator[tuple[str, set[str]]]:
        """The files that may assign one of the attributes, or take one of the changeable names from elsewhere."""
        taken = {word.encode() for word in changeable}
        wanted = taken.union(*holders.values())
        for source in sources:
            data = self._modules.sources.read(source)
            if isinstance(data, OSError):
                continue
            if len(wanted) <= _FEW_WORDS:
                present = {word for word in wanted if word in data}
            else:
                present = wanted.intersection(data.translate(_WORD_BYTES).split())
            words = {word for word in present & taken if _is_taken(word, data)}
            if present - taken or words:
                stored = {b"".join(groups) for groups in _STORED.findall(data)}
                words |= {word for word in stored & holders.keys() if holders[word] & present}
                words |= (
                    {b"setattr"}
                    if b"setattr(" in data and any(b"setattr(%s," % each in data for each in present)
                    else set()
                )
            if words:
                yield source.name, {word.decode() for word in words}

    def _scan_whole(self, module: Module) -> None:
        self._whole.add(module.name)
        for index in range(len(module.outline.names)):
            self._record(module, index, self._graph.effects(Point(REACH, module.name, index)))

    def _scan_mentions(self, module: Module, words: set[str]) -> set[str]:
        """Returns the other names that this module gives to the words, under which others may import them."""
        facts = module.facts
        flow = Flow(facts.nodes)
        aliases = {
            name
            for name, known in facts.globals.items()
            if any(facts.nodes[each][2] in words for each in known.imports)
        }
        while True:
            names = words | aliases
            mentions = flow.downstream(
                index for index, node in enumerate(facts.nodes) if _name_of(node) in names
            )
            more = {
                each.name
                for each in facts.symbols
                if each.value in mentions and _name_of(facts.nodes[each.value])
            }
            if more <= aliases:
                break
            aliases |= more
        bodies = [(index, True, each.uses) for index, each in enumerate(facts.symbols)]
        bodies += [(each.symbol, False, each.uses) for each in facts.functions]
        for symbol, at_import, uses in bodies:
            relevant = [use for use in uses if _may_write(use) and (use[1] in mentions or use[3] in names)]
            if relevant:
                self._record(module, symbol, self._graph.judge(module, relevant, at_import=at_import))
        return aliases - words

    def _record(self, module: Module, symbol: int, effects: Effects | Draft) -> None:
        if not effects.hits and not effects.edges:
            return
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


def _is_taken(word: bytes, data: bytes) -> bool:
    """Whether the file imports the name or reads it as an attribute, and does not just use the same word."""
    pattern = (
        rb"(?:\.|\bimport\s(?:[^\n(]|\\\r?\n)*?\b|\bimport\s*\([^)]*?\b)%s(?!\w)|\bimport\s*\*"
        % re.escape(word)
    )
    return re.search(pattern, data) is not None


def _name_of(node: m.Node) -> str | None:
    return node[1] if node[0] == m.GLOBAL else node[2] if node[0] in (m.ATTRIBUTE, m.IMPORT) else None


def _may_write(use: m.Use) -> bool:
    return use[0] in (m.CALLS, m.CALLS_UNORDERED, m.WALKS, m.STORES, m.CHANGES, m.GROWS)
