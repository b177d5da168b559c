"""Finds the code that changes a global, wherever in the project it is.

Parsing the whole project would cost far more than the check. So a file is parsed only if its text may name
the global, and of that file only the symbols that do are explored. If those keep the object in an attribute,
that is one more name for it, and the search goes on.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain

from guards.infer import values as v
from guards.infer.answers import Answers
from guards.infer.effects import Point, Way
from guards.infer.points import Mode, Specialisation
from guards.infer.values import SymbolId, Value
from guards.ir import nodes as n
from guards.ir import uses as u
from guards.ir.facts import Body, Member, SymbolKind, Variable
from guards.project.errors import Error
from guards.project.modules import Module
from guards.reach.exploration import Exploration
from guards.reach.graph import Graph, Node, offset_in_file
from guards.reach.leads import Boundary, Leads
from guards.reach.linking import Following
from guards.reach.mentions import REFLECTIVE, Handles, Text
from guards.reach.roots import NOTHING_GUARDED, any_call, entry_points
from guards.reach.sinks import placed_uses
from guards.reach.test_modules import TestModules
from guards.reach.trail import Trail, named_in

_FINDING_MODULES = frozenset({"modules", "import_module", "__import__"})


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
        self._found: dict[str, Writer] = {}
        self.every: dict[str, set[SymbolId]] = {}
        """All the writers of each global, of which `of` gives the first."""
        self._trail = Trail(answers)
        self._homes: set[str | None] = set()
        self._handles = Handles()
        self._named: dict[SymbolId, set[str]] = {}
        self._met: dict[SymbolId, int] = {}
        """How many handles each symbol named when it was last looked at."""
        self.errors: list[Error] = []
        """For files that may be writers, and that the guard failed to read."""
        self.unparsed: list[Error] = []
        """For those that are not Python, and so cannot run."""

    def of(self, name: str) -> Writer | None:
        found = self._found.get(name)
        if found is None:
            module, _, word = name.rpartition(".")
            computed = self._found.get(f"{module}.{v.ANY_NAME}")
            if (
                computed
                and module in self._modules.sources.modules
                and self._modules[module].is_variable(word)
            ):
                return computed
        return found

    def name_of_writer(self, name: str) -> str | None:
        writer = self.of(name)
        return self._modules[writer.symbol.module].symbol_name(writer.symbol.key) if writer else None

    def record(self, graph: Graph, starts: frozenset[Node]) -> None:
        """Takes the writers in an exploration. A change to an argument is charged to who passed it."""
        uses = {
            node: changes
            for node, each in placed_uses(graph, self._answers).items()
            if (changes := [use for use in each if use.sink.way is Way.CHANGED])
        }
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
                self._found[name] = min(writer, self._found.get(name, writer))
                self.every.setdefault(name, set()).add(node.symbol)

    def search(self, names: Iterable[str], explored: set[str]) -> None:
        """Looks for writers of the names, outside the modules whose symbols have all been recorded."""
        sources = self._modules.sources
        others = (name for name, source in sources.modules.items() if source.path and name not in explored)
        if not any(map(self._counts, others)):
            return
        self._trail.names, self._met = set(names), {}
        homes = self._homes = {self._add_handles(name) for name in self._trail.names}
        files = {each.name: each for each in sources.files()}
        files |= {name: sources.modules[name] for name in homes if name and sources.modules[name].followed}
        texts = {name: Text(name, data) for name, data in sources.texts(files.values())}
        unreadable = files.keys() - texts.keys() if self._trail.names else set()
        size = -1
        while size < (size := self._handles.size() + self._trail.size()):
            chosen = [
                name for name, text in texts.items() if text.may_write(self._handles) and self._counts(name)
            ]
            self._modules.request(chosen)
            symbols = [each for name in chosen for each in self._scan(self._modules[name])]
            if size == self._handles.size() + self._trail.size():
                graph, starts = self._explore(each for each in symbols if each.module not in explored)
        self.record(graph, starts)
        for name in (*chosen, *filter(self._counts, sorted(unreadable))):
            module = self._modules[name]
            if module.error and module.failure:
                (self.unparsed if module.failure.invalid else self.errors).append(module.error)

    def _counts(self, module: str) -> bool:
        return not (self._tests and self._tests.is_test(module))

    def _add_handles(self, name: str) -> str | None:
        """Returns the module that has the name, if that is the project's."""
        holder, _, word = name.rpartition(".")
        home = self._modules.sources.home(holder)
        self._add_holder(holder)
        self._handles.attributes.add(word)
        if home is None:
            if self._answers.outside.entry(name).kind == "data":
                self._handles.objects.add(word)
        elif self._is_function(home, holder) or any(
            map(self._trail.leads_to_object, self._values_of(home, holder, word))
        ):
            self._handles.objects.add(word)
        return home

    def _is_function(self, home: str, holder: str) -> bool:
        symbol = self._modules[home].symbols.get(n.Key(holder.removeprefix(f"{home}.")))
        return symbol is not None and symbol.kind is SymbolKind.FUNCTION

    def _add_holder(self, name: str) -> None:
        self._trail.holders.add(name)
        self._handles.holders.add(name.rpartition(".")[2])

    def _values_of(self, home: str, holder: str, word: str) -> Iterator[Value]:
        module = self._modules[home]
        known: Variable | Member | None
        if holder == home:
            known = module.facts.variables.get(word)
        else:
            known = module.members(n.Key(holder.removeprefix(f"{home}.")), 0).get(word)
        for each in known.definitions if known else ():
            symbol = SymbolId(home, each.symbol)
            if (
                module.symbols[each.symbol].kind is not SymbolKind.FUNCTION
                or module.symbols[each.symbol].acts
            ):
                yield from self._held_by(symbol, each.node)

    def _held_by(self, symbol: SymbolId, node: n.NodeId) -> Iterator[Value]:
        """What a definition holds, and what it returns if it is a function."""
        inference = self._answers.inference
        yield from inference.evaluator.at_import(symbol, node)
        if self._modules[symbol.module].symbols[symbol.key].kind is SymbolKind.FUNCTION:
            call = any_call(self._modules, symbol, Mode.OPEN)
            yield from inference.evaluator.in_call(call, inference.program.function(call.function).result)

    def _scan(self, module: Module) -> Iterator[SymbolId]:
        """The symbols that may write. The names by which the module hands things on become handles."""
        handles = self._handles
        for name, variable in module.facts.variables.items():
            for each in variable.imports:
                original = each.name or each.module.rpartition(".")[2]
                for words in (handles.holders, handles.objects):
                    if original in words:
                        words.add(name)
                        if original in handles.objects:
                            handles.holders.add(module.name.rpartition(".")[2])
        if module.facts.stars:
            handles.holders.add(module.name.rpartition(".")[2])
        is_home = module.name in self._homes
        for symbol in module.facts.symbols:
            identity = SymbolId(module.name, symbol.key)
            body = self._answers.program.code(identity).body
            named = self._named.get(identity) or self._named.setdefault(identity, named_in(body))
            if (met := len(named & handles.holders) + len(named & handles.objects)) > self._met.get(
                identity, 0
            ):
                self._met[identity] = met
                self._hands_on(module, identity, body, named)
            is_near = is_home or not (
                named.isdisjoint(handles.holders) and named.isdisjoint(_FINDING_MODULES)
            )
            if (
                not named.isdisjoint(handles.objects)
                or _assigns(body, handles)
                or (is_near and (not named.isdisjoint(REFLECTIVE) or _may_reach_in(body, handles)))
            ):
                yield identity

    def _hands_on(self, module: Module, symbol: SymbolId, body: Body, named: set[str]) -> None:
        handles, kind = self._handles, module.symbols[symbol.key].kind
        if kind is SymbolKind.FUNCTION:
            returned = (
                each.node for each in body.functions[0].uses if type(each) is u.Names and each.returned
            )
            if named.isdisjoint(handles.objects) and handles.holders.isdisjoint(
                n.last_name(body.nodes[each]) for each in returned
            ):
                return
        nodes = [each.node for each in body.uses if type(each) is u.Keeps or type(each) is u.Creates]
        values = {each for node in nodes or [n.NO_NODE] for each in self._held_by(symbol, node)}
        words = {symbol.key.name.rpartition(".")[2]} if symbol.key.name else module.names_bound_by(symbol.key)
        owners = {module.name.rpartition(".")[2], *symbol.key.name.split(".")[:-1]}
        if any(map(self._trail.leads_to_object, values)):
            handles.objects |= words
            handles.holders |= owners
        if any(map(self._trail.leads_to_holder, values)):
            handles.holders |= words
        for name in self._rebound_to_object(module, symbol, body):
            handles.objects.add(name)
            handles.holders |= owners

    def _rebound_to_object(self, module: Module, symbol: SymbolId, body: Body) -> Iterator[str]:
        """The globals to which a function assigns one of the objects."""
        at_import = self._answers.inference.evaluator.at_import
        rebound = {use.name for use in _all_uses(body) if type(use) is u.Rebinds and use.name}
        for name in rebound & module.facts.variables.keys():
            own = (
                each.node for each in module.facts.variables[name].definitions if each.symbol == symbol.key
            )
            if any(self._trail.leads_to_object(each) for node in own for each in at_import(symbol, node)):
                yield name

    def _explore(self, symbols: Iterable[SymbolId]) -> tuple[Graph, frozenset[Node]]:
        """Returns the symbols' own nodes too. The attributes in which they keep an object become handles."""
        trail = self._trail
        exploration = Exploration(self._answers, NOTHING_GUARDED, Following.MENTIONS, wanted=trail.goes_on_at)
        points = (point for each in symbols for point in entry_points(self._modules, each, root=False))
        starts = set(map(exploration.node, points))
        exploration.run()
        trail.learn(exploration.heap)
        for keeper, attribute in trail.attributes:
            self._handles.objects.add(attribute)
            for each in self._answers.shape(keeper).lineage:
                self._add_holder(self._answers.program.class_name(each))
        own = {each.symbol for each in starts}
        nested = (each for each in exploration.nodes if each.symbol in own and _is_nested(each.point))
        return exploration.graph, frozenset((*starts, *nested))


def _all_uses(body: Body) -> Iterator[u.Use]:
    return chain(body.uses, *(each.uses for each in body.functions))


def _assigns(body: Body, handles: Handles) -> bool:
    return any(type(use) is u.Stores and use.name in handles.attributes for use in _all_uses(body))


def _may_reach_in(body: Body, handles: Handles) -> bool:
    """Whether it assigns by a computed name or with `global`, or hands on what may be a holder."""
    for use in _all_uses(body):
        if type(use) is u.Rebinds or (type(use) is u.Stores and use.name is None):
            return True
        if type(use) is u.Names and use.given_to and n.last_name(body.nodes[use.node]) in handles.holders:
            return True
        if type(use) is u.Passes and use.given_to and type(body.nodes[use.node]) is not n.Lambda:
            return True
    return False


def _is_nested(point: Point) -> bool:
    return type(point) is Specialisation and point.function.index > 0
