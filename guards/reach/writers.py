"""Finds the code that changes a global, wherever in the project it is."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache, partial

from guards.infer import values as v
from guards.infer.answers import Answers
from guards.infer.values import SymbolId
from guards.ir.facts import SymbolKind
from guards.ir.nodes import Key
from guards.project.errors import Error
from guards.reach.graph import Graph, Node, offset_in_file
from guards.reach.leads import Boundary, Leads
from guards.reach.mentions import Text
from guards.reach.sinks import placed_changes
from guards.reach.suspects import Suspects
from guards.reach.test_modules import TestModules


@dataclass(frozen=True, slots=True, order=True)
class Writer:
    is_indirect: bool
    """It hands the object to other code, which makes the change."""
    symbol: SymbolId
    offset: int
    """In the file."""


class Writers:
    def __init__(self, answers: Answers, *, tests: bool = False) -> None:
        """Tests patch what they test, which says nothing of the product, so they count only if asked for."""
        self._answers = answers
        self._modules = answers.modules
        self._tests = None if tests else TestModules(answers.modules)
        self._sought: set[str] = set()
        self._variables = cache(self._find_variables)
        self._first: dict[str, Writer] = {}
        self.every: dict[str, dict[SymbolId, Writer]] = {}
        """All the writers of each global, of which `of` gives the first."""
        self.errors: list[Error] = []
        """For files that may be writers, and that the guard failed to read."""
        self.unparsed: list[Error] = []
        """For those that are not Python, and so cannot run."""

    def of(self, name: str) -> Writer | None:
        holder, _, word = name.rpartition(".")
        found, computed = self._first.get(name), self._first.get(f"{holder}.{v.ANY_NAME}")
        return computed if computed and not found and word in self._variables(holder) else found

    def _find_variables(self, holder: str) -> set[str]:
        """A store under a computed name is taken to replace data, and nothing private to a class."""
        home = self._modules.sources.home(holder)
        if home is None:
            return set()
        module = self._modules[home]
        if home == holder:
            return set(filter(module.is_variable, module.variables))
        return {
            word
            for word, member in module.members(Key(holder.removeprefix(f"{home}.")), 0).items()
            if not word.startswith("_")
            and any(module.symbols[each.symbol].kind is SymbolKind.STATEMENT for each in member.definitions)
        }

    def changers(self) -> dict[str, str]:
        """For each global that has a writer, the name of the first."""
        parts = (name.rpartition(".") for name in self._first)
        holders = (holder for holder, _, word in parts if word == v.ANY_NAME)
        names = (*self._first, *(f"{each}.{word}" for each in holders for word in self._variables(each)))
        return {
            name: self._modules[writer.symbol.module].symbol_name(writer.symbol.key)
            for name in names
            if (writer := self.of(name))
        }

    def record(self, graph: Graph, starts: frozenset[Node]) -> None:
        """Takes the writers in an exploration. A change to an argument is charged to who passed it."""
        uses = placed_changes(graph, self._answers)
        leads = Leads(self._answers, graph, uses, Boundary(starts))
        for node in starts.intersection(leads.at):
            found = [(use.sink.authority, use.offset, False) for use in uses.get(node, ())]
            for link in node.links:
                found += [
                    (end.authority, link.offset, True) for end in leads.ends_in(leads.through(node, link))
                ]
            for name, offset, is_indirect in found:
                assert node.symbol is not None
                writer = Writer(is_indirect, node.symbol, offset_in_file(node, offset, self._modules))
                known = self.every.setdefault(name, {})
                known[node.symbol] = min(writer, known.get(node.symbol, writer))
                self._first[name] = min(writer, self._first.get(name, writer))

    def search(self, names: Iterable[str], explored: set[str], purpose: object = None) -> None:
        """Looks for writers of the names, outside the modules whose symbols have all been recorded.

        A search with a purpose is kept, for the next run that has the same one.
        """
        sources = self._modules.sources
        others = (name for name, source in sources.modules.items() if source.path and name not in explored)
        names = set(names) - self._sought if any(map(self._counts, others)) else set()
        if not names:
            return
        self._sought |= names
        homes = {name: home for name in names if (home := sources.home(name.rpartition(".")[0]))}
        files = {each.name: each for each in sources.files()}
        files |= {name: sources.modules[name] for name in homes.values() if sources.modules[name].followed}
        texts = {name: self._text(name, data) for name, data in sources.texts(files.values())}
        parsed = set(filter(self._counts, files.keys() - texts.keys()))
        for group in filter(None, (set(homes), names - homes.keys())):  # any package may name the second
            suspects = Suspects(self._answers, group, purpose and (purpose, group.isdisjoint(homes)))
            for found in suspects.explore(texts, self._counts, explored):
                self.record(found.graph, found.starts)
            parsed.update(suspects.files)
        for name in sorted(parsed):
            module = self._modules[name]
            if module.error and module.failure:
                (self.unparsed if module.failure.invalid else self.errors).append(module.error)

    def _text(self, module: str, data: bytes) -> Text:
        modules = self._modules
        return modules.cache.warm(modules.key_of(module), partial(Text, module, data), (Text, module))

    def _counts(self, module: str) -> bool:
        return not (self._tests and self._tests.is_test(module))
