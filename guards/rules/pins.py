"""All the first-party code that a pinned name stands on, with a digest of each piece.

The graph gives the functions that it reaches. The text gives the constants and classes that those name,
which the graph leaves out if they do nothing. To that comes the code that changes one of these globals, or
an attribute that one of these methods reads.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from guards.infer.answers import Answers
from guards.infer.outside import TRUSTED
from guards.infer.resolver import Kind
from guards.infer.values import ClassId, SymbolId
from guards.ir import nodes as n
from guards.ir.facts import ImportContext, Symbol, SymbolKind
from guards.project.errors import Error
from guards.reach.exploration import Exploration, explore_both
from guards.reach.graph import places_behind
from guards.reach.linking import Following
from guards.reach.roots import NOTHING_GUARDED, entry_points
from guards.reach.subclasses import Subclasses
from guards.reach.test_modules import TestModules
from guards.reach.writers import Writers
from guards.rules.findings import Step, fingerprint
from guards.rules.places import step
from guards.rules.references import Reference, References, is_class, meanings, symbols_named, with_members
from guards.rules.setters import Setters
from guards.syntax.outline import Part


@dataclass(frozen=True, slots=True)
class Piece:
    """The code under one name. Neither digest depends on the module that it is in."""

    at: Step
    text: str
    wiring: str
    """A digest of what the names in it stand for."""


class Pin:
    def __init__(self, answers: Answers, name: str, writers: Writers) -> None:
        self._answers = answers
        self._writers = writers
        self._modules = answers.modules
        self._tests = TestModules(answers.modules)
        self._imports = Exploration(answers, NOTHING_GUARDED, Following.CALLS)
        self._calls = Exploration(answers, NOTHING_GUARDED, Following.MENTIONS, self._imports)
        references = References(answers)
        self._parts, self._references = references.parts, references.of
        self._symbols: set[SymbolId] = set()
        self._setters = Setters(answers)
        roots, holder = symbols_named(answers, name), meanings(answers, name.rpartition(".")[0])
        named = (each.target.symbol for each in holder if not each.rest)
        self._heirs = [ClassId(each, 0) for each in named if each and is_class(answers, each)]
        """The class by which a method is pinned, which may only inherit it."""
        self._is_table = any(self._symbol(each).kind is SymbolKind.VARIABLE for each in roots)
        self._take(roots, root=True)
        while self._take(self._reached()) or self._take(self._writing()):
            pass

    def pieces(self) -> dict[str, Piece]:
        """By dotted name. A statement that defines none goes by its module's."""
        named: dict[str, dict[Part, list[SymbolId]]] = defaultdict(dict)
        for module, part in sorted({(each.module, self._part(each)) for each in self._symbols}):
            if part.digest:
                symbols = self._parts(module)[1][part]
                named[self._modules[module].symbol_name(symbols[0].key)][part] = symbols
        return {name: self._piece(name, parts) for name, parts in named.items()}

    def errors(self) -> list[Error]:
        """For the files that it may stand on, and that could not be read."""
        names = {node.module for node in (*self._calls.nodes, *self._imports.nodes) if node.module}
        return list(filter(None, (self._modules[name].error for name in sorted(names))))

    def _piece(self, name: str, parts: dict[Part, list[SymbolId]]) -> Piece:
        symbols = [each for group in parts.values() for each in group]
        wires = {self._wire(each, found) for each in symbols for found in self._references(each)}
        at = step(self._modules[symbols[0].module], name, min(parts).start)
        return Piece(at, fingerprint(*(each.digest for each in parts)), fingerprint(*sorted(wires)))

    def _wire(self, user: SymbolId, reference: Reference) -> str:
        target = reference.meaning.target
        if target.symbol:
            what = self._part(target.symbol).digest if target.symbol in self._symbols else ""
            what += " later" * self._runs_later(target.symbol, user)
        else:
            what = "" if target.kind in (Kind.METADATA, Kind.MISSING) else target.name
        return f"{reference.written} {what}"

    def _runs_later(self, statement: SymbolId, user: SymbolId) -> bool:
        """Then a statement that reads the variable does not see what this one does to it."""
        first, second = self._symbol(user), self._symbol(statement)
        are_statements = {first.kind, second.kind} <= {SymbolKind.VARIABLE, SymbolKind.STATEMENT}
        return are_statements and statement.module == user.module and first.offset < second.offset

    def _take(self, symbols: Iterable[SymbolId], *, root: bool = False) -> bool:
        """Adds the symbols and all that they name. Returns whether any is new."""
        size, queue = len(self._symbols), sorted(set(symbols))
        explored = {node.symbol for node in self._calls.nodes}
        for symbol in queue:
            if symbol in self._symbols or self._modules[symbol.module].source.followed:
                continue
            self._symbols.add(symbol)
            if symbol not in explored:
                for point in entry_points(self._modules, symbol, root=root):
                    self._calls.node(point)
            queue += self._needed_by(symbol)
        return len(self._symbols) > size

    def _needed_by(self, symbol: SymbolId) -> Iterator[SymbolId]:
        answers, module = self._answers, self._modules[symbol.module]
        yield from self._parts(symbol.module)[1][self._part(symbol)]
        nodes = answers.program.code(symbol).body.nodes
        if owner := module.class_around(symbol.key):
            yield SymbolId(symbol.module, owner)
            yield from self._behind_attributes(ClassId(SymbolId(symbol.module, owner), 0), nodes)
        for reference in self._references(symbol):
            own = f"{symbol.module}.{reference.written.partition('.')[0]}"
            yield from (
                each for name in (own, *reference.meaning.target.through) for each in self._choosing(name)
            )
        yield from (SymbolId(symbol.module, each.symbol) for each in nodes if isinstance(each, n.Definition))
        holds_classes = self._is_table and self._symbol(symbol).kind is SymbolKind.VARIABLE
        for target in (each.meaning.target for each in self._references(symbol)):
            if target.kind is Kind.MODULE:
                yield from (SymbolId(target.name, key) for key in self._modules[target.name].symbols)
            elif target.symbol and not self._may_run_elsewhere(target.symbol):
                yield from with_members(answers, target.symbol) if holds_classes else [target.symbol]

    def _behind_attributes(self, owner: ClassId, nodes: Iterable[n.Node]) -> Iterator[SymbolId]:
        """What sets the attributes that a method reads, and what the pinned class has in their place."""
        classes, names = (
            self._answers.inference.classes,
            {each.name for each in nodes if type(each) is n.Attribute},
        )
        heirs = [each for each in self._heirs if owner in classes.lineage(each).classes[1:]]
        for made in heirs or [owner]:
            yield from self._setters.of_attributes(made, names)
            yield from (each.symbol for name in names for each in classes.lookup(made, name).stored)
        for heir in heirs:
            yield heir.symbol
            yield from (each.symbol for name in names for each in classes.lookup(heir, name).definitions)

    def _choosing(self, name: str) -> Iterator[SymbolId]:
        """Where a variable is bound in several ways, the `if` or `try` that each import of it stands in."""
        home, _, word = name.rpartition(".")
        variable = self._modules[home].variables.get(word) if home in self._modules.sources.modules else None
        if variable and len(variable.imports) + len(variable.definitions) > 1:
            (outline, symbols), imported = self._parts(home), {each.module for each in variable.imports}
            for statement in self._modules[home].facts.imports:
                if statement.module in imported and statement.context is ImportContext.TOP:
                    yield from symbols[outline.at(statement.offset)]

    def _may_run_elsewhere(self, symbol: SymbolId) -> bool:
        """As an activity does. Then the graph alone says whether it is reached."""
        outside, name = self._answers.outside, self._modules[symbol.module].symbol_name(symbol.key)
        is_function = self._symbol(symbol).kind is SymbolKind.FUNCTION
        return is_function and bool(outside.duties or outside.opaque) and outside.declaration(name) != TRUSTED

    def _reached(self) -> Iterator[SymbolId]:
        """Whoever reads a pinned variable may call any method of an object that it holds."""
        explore_both(self._calls, self._imports)
        known: set[ClassId] = set()
        while self._answers.outside.view.follow_types and (fresh := self._calls.open_classes() - known):
            known |= fresh
            for each in (*fresh, *Subclasses(self._answers, self._tests).of(fresh)):
                self._calls.heap.instantiate(each)
            explore_both(self._calls, self._imports)
        for node in self._calls.nodes:
            yield from filter(None, [node.symbol])
            for made in node.made if self._is_table else ():
                yield from with_members(self._answers, made.id.symbol)

    def _writing(self) -> Iterator[SymbolId]:
        """With the statements that call one, since a decorator fills a table wherever it is used."""
        bound = {
            (each.module, name)
            for each in self._symbols
            for name in self._modules[each.module].names_bound_by(each.key)
        }
        yield from (each for module, name in bound for each in self._setters.of_global(module, name))
        names = set(map(".".join, bound))
        self._writers.search(names, set())
        found = {each for name in names for each in self._writers.every.get(name, ())}
        yield from found
        for function in (each for each in found if self._symbol(each).kind is SymbolKind.FUNCTION):
            yield from self._run_on_import(function)

    def _run_on_import(self, function: SymbolId) -> Iterator[SymbolId]:
        sources, word = self._modules.sources, function.key.name.rpartition(".")[2].encode()
        imports = Exploration(self._answers, NOTHING_GUARDED, Following.CALLS)
        for name, data in sources.texts(sources.files()):
            for key in self._modules[name].symbols if word in data and not self._tests.is_test(name) else ():
                symbol = SymbolId(name, key)
                if self._symbol(symbol).acts:
                    start = imports.node(next(entry_points(self._modules, symbol, root=False)))
                    imports.run()
                    if any(
                        each.target.symbol == function for link in start.links for each in places_behind(link)
                    ):
                        yield symbol

    def _symbol(self, symbol: SymbolId) -> Symbol:
        return self._modules[symbol.module].symbols[symbol.key]

    def _part(self, symbol: SymbolId) -> Part:
        return self._parts(symbol.module)[0].at(self._symbol(symbol).offset)
