"""All the first-party code that a pinned name stands on, with a digest of each piece.

The graph gives the functions that it reaches. The text gives the constants and classes that those name,
which the graph leaves out if they do nothing. To that comes the code that changes one of these globals or
class attributes, or an attribute of `self` that one of these methods reads.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Set
from dataclasses import dataclass
from functools import cache
from itertools import pairwise

from guards.infer.answers import Answers
from guards.infer.outside import TRUSTED
from guards.infer.resolver import Kind
from guards.infer.values import ClassId, SymbolId
from guards.ir import nodes as n
from guards.ir.facts import ImportContext, Symbol, SymbolKind
from guards.project.errors import Error
from guards.reach.exploration import Exploration, explore_both
from guards.reach.linking import Following
from guards.reach.roots import NOTHING_GUARDED, entry_points
from guards.reach.subclasses import Subclasses
from guards.reach.test_modules import TestModules
from guards.reach.writers import Writers
from guards.rules.callers import Callers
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


def _attributes(nodes: Iterable[n.Node]) -> set[str]:
    return {each.name for each in nodes if type(each) is n.Attribute}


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
        self._subclasses = Subclasses(answers, self._tests)
        self._run_on_import = cache(Callers(answers, references, self._tests, self._subclasses).on_import)
        self._handed_on: set[ClassId] = set()
        """The classes whose pinned methods give `self` to other code."""
        self._earlier: dict[SymbolId, set[SymbolId]] = defaultdict(set)
        """For a statement that changes a global, the last before it in its module that does too."""
        roots, holder = symbols_named(answers, name), meanings(answers, name.rpartition(".")[0])
        named = (each.target.symbol for each in holder if not each.rest)
        self._heirs = [ClassId(each, 0) for each in named if each and is_class(answers, each)]
        """The class by which a method is pinned, which may only inherit it."""
        self._is_table = any(self._symbol(each).kind is SymbolKind.VARIABLE for each in roots)
        self._take(roots, root=True)
        while self._take(self._reached()) or self._take(self._writing()) or self._take(self._setting()):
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
        wires |= {f"after {self._part(one).digest}" for each in symbols for one in self._earlier[each]}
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
            made = ClassId(SymbolId(symbol.module, owner), 0)
            yield from self._behind_attributes(made, _attributes(nodes))
            self._handed_on.update([made] if self._setters.conduct(symbol).hands_on else ())
        for reference in self._references(symbol):
            own = f"{symbol.module}.{reference.written.partition('.')[0]}"
            yield from (
                each for name in (own, *reference.meaning.target.through) for each in self._choosing(name)
            )
        yield from (SymbolId(symbol.module, each.symbol) for each in nodes if isinstance(each, n.Definition))
        holds_classes = self._is_table and self._symbol(symbol).kind is SymbolKind.VARIABLE
        for target in (each.meaning.target for each in self._references(symbol)):
            if target.kind is Kind.MODULE:
                yield from self._in_module(target.name)
            elif target.symbol and not self._may_run_elsewhere(target.symbol):
                is_whole = holds_classes or self._is_trusted(target.symbol)
                yield from with_members(answers, target.symbol) if is_whole else [target.symbol]

    def _in_module(self, name: str) -> Iterator[SymbolId]:
        """What code can take from a module that it has as a value: its own symbols, and its re-exports."""
        module, resolver = self._modules[name], self._answers.inference.resolver
        yield from (SymbolId(name, key) for key in module.symbols)
        targets = (each for word in module.variables for each in resolver.attribute(name, word))
        yield from (each.symbol for each in targets if each.symbol)

    def _is_trusted(self, symbol: SymbolId) -> bool:
        """The graph does not enter such code, so it cannot tell which methods of such a class are called."""
        name = self._modules[symbol.module].symbol_name(symbol.key)
        return self._answers.outside.declaration(name) == TRUSTED

    def _behind_attributes(self, owner: ClassId, names: Set[str]) -> Iterator[SymbolId]:
        """What sets the attributes that a method reads, and what the pinned class has in their place."""
        classes = self._answers.inference.classes
        heirs = [each for each in self._heirs if owner in classes.lineage(each).classes[1:]]
        for made in heirs or [owner]:
            yield from self._setters.of_attributes(made, names)
            yield from (each.symbol for name in names for each in classes.lookup(made, name).stored)
        for heir in heirs:
            yield heir.symbol
            yield from (each.symbol for name in names for each in classes.lookup(heir, name).definitions)

    def _setting(self) -> Iterator[SymbolId]:
        """Once a method has handed `self` on, any pinned code may read its attributes."""
        bodies = (self._answers.program.code(each).body for each in self._symbols)
        names = _attributes(node for body in bodies for node in body.nodes)
        for made in sorted(self._handed_on):
            yield from self._behind_attributes(made, names)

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
        outside, is_function = self._answers.outside, self._symbol(symbol).kind is SymbolKind.FUNCTION
        return is_function and bool(outside.duties or outside.opaque) and not self._is_trusted(symbol)

    def _reached(self) -> Iterator[SymbolId]:
        """Whoever reads a pinned variable may call any method of an object that it holds."""
        explore_both(self._calls, self._imports)
        known: set[ClassId] = set()
        while self._answers.outside.view.follow_types and (fresh := self._calls.open_classes() - known):
            known |= fresh
            for each in (*fresh, *self._subclasses.of(fresh)):
                self._calls.heap.instantiate(each)
            explore_both(self._calls, self._imports)
        for node in self._calls.nodes:
            yield from filter(None, [node.symbol])
            for made in node.made if self._is_table else ():
                yield from with_members(self._answers, made.id.symbol)

    def _writing(self) -> Iterator[SymbolId]:
        """With the statements that call one, since a decorator fills a table wherever it is used."""
        bound = {(each.module, name) for each in self._symbols for name in self._names_of(each)}
        self._writers.search(map(".".join, bound), set())
        for module, name in sorted(bound):
            found = {*self._writers.every.get(f"{module}.{name}", ()), *self._setters.of_global(module, name)}
            functions = [each for each in found if self._symbol(each).kind is SymbolKind.FUNCTION]
            found.update(*map(self._run_on_import, functions))
            self._note_order(each for each in found if self._symbol(each).acts)
            yield from (member for each in found for member in with_members(self._answers, each))

    def _names_of(self, symbol: SymbolId) -> set[str]:
        """The globals that it binds, or the attribute of a class, as `Limits.LOW`."""
        module = self._modules[symbol.module]
        return {symbol.key.name} if module.class_around(symbol.key) else module.names_bound_by(symbol.key)

    def _note_order(self, statements: Iterable[SymbolId]) -> None:
        """A table's rows come in the order of the statements that add them."""
        for first, second in pairwise(sorted(statements, key=lambda each: (each.module, self._part(each)))):
            if first.module == second.module and self._part(first) != self._part(second):
                self._earlier[second].add(first)

    def _symbol(self, symbol: SymbolId) -> Symbol:
        return self._modules[symbol.module].symbols[symbol.key]

    def _part(self, symbol: SymbolId) -> Part:
        return self._parts(symbol.module)[0].at(self._symbol(symbol).offset)
