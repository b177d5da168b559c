"""Finds the symbols that may change some globals, and explores what they do with them.

Parsing the whole project would cost far more than the check. So a file is parsed only if its text may name
one of the globals, and of that file only the symbols that do are *suspects*. If one keeps the object in an
attribute, that is one more name for it, and the search goes on.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping, Set
from itertools import chain

from guards.infer.answers import Answers
from guards.infer.effects import Point
from guards.infer.points import Mode, Specialisation
from guards.infer.values import ClassId, Instance, SymbolId, Value
from guards.ir import nodes as n
from guards.ir import uses as u
from guards.ir.facts import Body, Member, Symbol, SymbolKind, Variable
from guards.project.modules import Module
from guards.reach.exploration import Exploration
from guards.reach.graph import Graph, Node
from guards.reach.linking import Following
from guards.reach.mentions import REFLECTIVE, Handles, Text
from guards.reach.packages import importers
from guards.reach.roots import NOTHING_GUARDED, any_call, entry_points
from guards.reach.trail import Trail, named_in

_MOST_NODES = 4000  # in so large a graph, keepers lead everywhere
_FINDING_MODULES = frozenset({"modules", "import_module", "__import__"})


class Suspects:
    def __init__(self, answers: Answers, names: Set[str]) -> None:
        self._answers = answers
        self._modules = answers.modules
        self._trail = Trail(answers, names)
        self._handles = Handles()
        self._givers: set[str] = set()
        """The functions and variables that give a holder."""
        self._named: dict[SymbolId, set[str]] = {}
        self._met: dict[SymbolId, int] = {}
        """How many handles each symbol named when it was last looked at."""
        self._homes = set(map(self._add_handles, names))
        self.files: list[str] = []
        """The modules that were parsed for it."""

    def explore(
        self, texts: Mapping[str, Text], counts: Callable[[str], bool], explored: Set[str]
    ) -> tuple[Graph, frozenset[Node]]:
        """The graph, and the suspects' own nodes. The symbols of `explored` modules only hand things on."""
        while True:
            size = self._size()
            self.files = [
                name for name in self._near(texts) if texts[name].may_write(self._handles) and counts(name)
            ]
            self._modules.request(self.files)
            symbols = [each for name in self.files for each in self._scan(self._modules[name])]
            if size == self._size():
                graph, starts = self._explore(each for each in symbols if each.module not in explored)
                if size == self._size() or len(graph.nodes) > _MOST_NODES:
                    return graph, starts

    def _near(self, texts: Mapping[str, Text]) -> Iterable[str]:
        homes = [*filter(None, self._homes)]
        return importers(homes, texts, self._modules.sources) if len(homes) == len(self._homes) else texts

    def _size(self) -> int:
        return self._handles.size() + self._trail.size()

    def _add_handles(self, name: str) -> str | None:
        """Returns the module that has the name, if that is the project's."""
        holder, _, word = name.rpartition(".")
        home = self._modules.sources.home(holder)
        self._add_holder(holder)
        self._handles.attributes.add(word)
        if home is None:
            if self._answers.outside.entry(name).kind == "data":
                self._handles.objects.add(word)
        elif self._kind_of(home, holder) is SymbolKind.FUNCTION or any(
            map(self._trail.leads_to_object, self._values_of(home, holder, word))
        ):
            self._handles.objects.add(word)
        elif self._has_shared_members(home, holder):
            self._handles.objects |= {word, holder.rpartition(".")[2]}
        return home

    def _has_shared_members(self, home: str, holder: str) -> bool:
        """Whether it is an enum whose members have attributes. Its own name then gives them too."""
        inference, made = self._answers.inference, ClassId(_symbol_named(home, holder), 0)
        is_enum = self._kind_of(home, holder) is SymbolKind.CLASS and inference.classes.is_enum(made)
        return is_enum and any(inference.members.marks_of_members(made))

    def _kind_of(self, home: str, holder: str) -> SymbolKind | None:
        symbol = self._modules[home].symbols.get(_symbol_named(home, holder).key)
        return symbol.kind if symbol else None

    def _add_holder(self, name: str) -> None:
        self._trail.holders.add(name)
        self._handles.holders.add(name.rpartition(".")[2])

    def _values_of(self, home: str, holder: str, word: str) -> Iterator[Value]:
        module = self._modules[home]
        known: Variable | Member | None
        if holder == home:
            known = module.facts.variables.get(word)
        else:
            known = module.members(_symbol_named(home, holder).key, 0).get(word)
        for each in known.definitions if known else ():
            symbol = SymbolId(home, each.symbol)
            if (
                module.symbols[each.symbol].kind is not SymbolKind.FUNCTION
                or module.symbols[each.symbol].acts
            ):
                values = [*self._held_by(symbol, each.node)]
                self._trail.makers.update([symbol] if Instance in map(type, values) else [])
                yield from values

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
        for symbol in module.facts.symbols:
            identity = SymbolId(module.name, symbol.key)
            body = self._answers.program.code(identity).body
            named = self._named.get(identity) or self._named.setdefault(identity, named_in(body))
            if (met := len(named & handles.holders) + len(named & handles.objects)) > self._met.get(
                identity, 0
            ):
                self._met[identity] = met
                self._hands_on(module, identity, body, named)
            if (
                not named.isdisjoint(handles.objects)
                or self._assigns(module.name, symbol, body)
                or (_may_reach_in(body, named, handles) and self._has_holder(identity, body, named))
            ):
                yield identity

    def _assigns(self, module: str, symbol: Symbol, body: Body) -> bool:
        """An ordinary method that assigns to its `self` changes no module and no class."""
        words, receiver = self._handles.attributes, symbol.receiver
        owners = {use.node for use in _all_uses(body) if type(use) is u.Stores and use.name in words}
        if receiver is None or receiver.is_class or owners != {receiver.parameter}:
            return bool(owners)
        return self._answers.inference.classes.is_metaclass(ClassId(SymbolId(module, receiver.owner), 0))

    def _has_holder(self, symbol: SymbolId, body: Body, named: set[str]) -> bool:
        """Many a word is that of some holder, so dotted names are looked up."""
        if symbol.module in self._homes or named & _FINDING_MODULES or named & self._givers:
            return True
        at_import, words = self._answers.inference.evaluator.at_import, self._handles.holders
        names = (
            index
            for index, each in enumerate(body.nodes)
            if n.last_name(each) in words and _is_dotted(each, body)
        )
        return any(self._trail.leads_to_holder(each) for index in names for each in at_import(symbol, index))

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
            self._givers |= words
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
            self._homes.add(keeper.symbol.module)
            for each in self._answers.shape(keeper).lineage:
                self._add_holder(self._answers.program.class_name(each))
        own = {each.symbol for each in starts}
        nested = (each for each in exploration.nodes if each.symbol in own and _is_nested(each.point))
        return exploration.graph, frozenset((*starts, *nested))


def _symbol_named(home: str, name: str) -> SymbolId:
    return SymbolId(home, n.Key(name.removeprefix(f"{home}.")))


def _all_uses(body: Body) -> Iterator[u.Use]:
    return chain(body.uses, *(each.uses for each in body.functions))


def _is_dotted(node: n.Node, body: Body) -> bool:
    while type(node) is n.Attribute:
        node = body.nodes[node.base]
    return type(node) is n.Global or type(node) is n.Import


def _may_reach_in(body: Body, named: set[str], handles: Handles) -> bool:
    """Whether it assigns by a computed name or with `global`, or may hand on or subclass a holder."""
    if not named.isdisjoint(REFLECTIVE):
        return True
    for use in _all_uses(body):
        if type(use) in (u.Rebinds, u.Creates) or (type(use) is u.Stores and use.name is None):
            return True
        if type(use) is u.Names and use.given_to and n.last_name(body.nodes[use.node]) in handles.holders:
            return True
        if type(use) is u.Passes and use.given_to and type(body.nodes[use.node]) is not n.Lambda:
            return True
    return False


def _is_nested(point: Point) -> bool:
    return type(point) is Specialisation and point.function.index > 0
