"""Finds the symbols that may change some globals, and explores what they do with them.

Parsing the whole project would cost far more than the check. So a file is parsed only if its text may name
one of the globals, and of that file only the symbols that do are *suspects*. If one keeps the object in an
attribute, that is one more name for it, and the search goes on.
"""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Set

from guards.infer.answers import Answers
from guards.infer.points import Mode
from guards.infer.resolver import Kind, Target
from guards.infer.snapshot import Held
from guards.infer.values import ClassId, Closure, Instance, SymbolId, Value, Values, innermost
from guards.ir import nodes as n
from guards.ir import uses as u
from guards.ir.facts import Body, Member, SymbolKind, Variable
from guards.project.modules import Module
from guards.reach.mentions import Handles, Text
from guards.reach.outlines import Outline, all_uses, members_in, outlines
from guards.reach.packages import importers
from guards.reach.pursuit import Pursued, pursue
from guards.reach.roots import any_call
from guards.reach.trail import Trail

_MOST_NODES = 4000  # in so large a graph, keepers lead everywhere
_FINDING_MODULES = frozenset({"modules", "import_module", "__import__"})


class Suspects:
    def __init__(self, answers: Answers, names: Set[str], purpose: object) -> None:
        """The purpose tells this search from the others of a run, so that each finds its own kept graph."""
        self._answers = answers
        self._purpose = purpose
        self._modules = answers.modules
        self._trail = Trail(answers, names)
        self._handles = Handles()
        self._givers: set[str] = set()
        """The functions and variables that give a holder."""
        self._objects: set[str] = set()
        """The full names of the globals that hold an object, or that give one."""
        self._owners: set[ClassId] = set()
        """The classes whose instances have an object or give one, which an inherited method may change."""
        self._met: dict[SymbolId, int] = {}
        """How many handles each symbol named when it was last looked at."""
        self._homes = set(map(self._add_handles, names))
        self.files: list[str] = []
        """The modules that were parsed for it."""

    def explore(
        self, texts: Mapping[str, Text], counts: Callable[[str], bool], explored: Set[str]
    ) -> Iterator[Pursued]:
        """Yields each graph that may have writers. The symbols of `explored` modules only hand things on.

        Code that only names an owner is many times as much. It comes second, or it would use up the cap.
        """
        yield (found := self._settled(texts, counts, explored))
        while found.size <= _MOST_NODES and self._follow_owners():
            yield (found := self._settled(texts, counts, explored))

    def _follow_owners(self) -> bool:
        """Makes suspects of all that name an owner, and returns whether any is new."""
        size = self._size()
        for made in self._owners:
            self._trail.keep(made)
            self._handles.classes.add(made.symbol.key.name.rpartition(".")[2])
            self._add_lineage(made)
        return size != self._size()

    def _settled(
        self, texts: Mapping[str, Text], counts: Callable[[str], bool], explored: Set[str]
    ) -> Pursued:
        while True:
            size = self._size()
            self.files = [
                name for name in self._near(texts) if texts[name].may_write(self._handles) and counts(name)
            ]
            self._modules.request(self.files)
            symbols = [each for name in self.files for each in self._scan(self._modules[name])]
            if size == self._size():
                found = self._explore(each for each in symbols if each.module not in explored)
                if size == self._size() or found.size > _MOST_NODES:
                    return found

    def _near(self, texts: Mapping[str, Text]) -> Iterable[str]:
        homes = [*filter(None, self._homes)]
        return importers(homes, texts, self._modules.sources) if len(homes) == len(self._homes) else texts

    def _size(self) -> int:
        return self._handles.size() + self._trail.size() + len(self._objects)

    def _add_handles(self, name: str) -> str | None:
        """Returns the module that has the name, if that is the project's."""
        holder, _, word = name.rpartition(".")
        home = self._modules.sources.home(holder)
        self._add_holder(holder)
        self._handles.attributes.add(word)
        if home is None:
            if self._answers.outside.entry(name).kind == "data":
                self._add_objects(holder, [word])
        elif self._kind_of(home, holder) is SymbolKind.FUNCTION or any(
            map(self._trail.leads_to_object, self._values_of(home, holder, word))
        ):
            self._add_objects(holder, [word])
            self._add_owner(home, holder)
        elif self._has_shared_members(home, holder):
            self._add_objects(home, [word, holder.rpartition(".")[2]])
        return home

    def _add_objects(self, holder: str, words: Collection[str]) -> None:
        self._handles.objects.update(words)
        self._objects.update(f"{holder}.{each}" for each in words)

    def _add_owner(self, home: str, name: str) -> None:
        if self._kind_of(home, name) is SymbolKind.CLASS:
            self._owners.add(ClassId(_symbol_named(home, name), 0))

    def _add_lineage(self, made: ClassId) -> None:
        for each in self._answers.shape(made).lineage:
            self._add_holder(self._answers.program.class_name(each))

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
            known = module.variables.get(word)
        else:
            known = module.members(_symbol_named(home, holder).key, 0).get(word)
        for each in known.definitions if known else ():
            symbol = SymbolId(home, each.symbol)
            if (
                module.symbols[each.symbol].kind is not SymbolKind.FUNCTION
                or module.symbols[each.symbol].acts
            ):
                values = [*self._held_by(symbol, each.node)]
                if Instance in map(type, values):
                    self._trail.makers.add(symbol)
                yield from values

    def _held_by(self, symbol: SymbolId, node: n.NodeId) -> Values:
        """What a definition holds, and what it returns if it is a function."""
        is_function = self._modules[symbol.module].symbols[symbol.key].kind is SymbolKind.FUNCTION
        call = any_call(self._modules, symbol, Mode.OPEN) if is_function else None
        return self._answers.answer(Held(symbol, node, call)).values

    def _scan(self, module: Module) -> Iterator[SymbolId]:
        """The symbols that may write. The names by which the module hands things on become handles."""
        handles = self._handles
        for name, variable in module.variables.items():
            for each in variable.imports:
                original = each.name or each.module.rpartition(".")[2]
                for words in (handles.holders, handles.objects, handles.classes):
                    if original in words:
                        words.add(name)
                        if original in handles.objects:
                            handles.holders.add(module.name.rpartition(".")[2])
        if module.facts.stars:
            handles.holders.add(module.name.rpartition(".")[2])
        for outline in outlines(self._modules, module):
            symbol, holders = outline.symbol, outline.named & handles.holders
            objects = set() if outline.named.isdisjoint(handles.objects) else self._objects_in(symbol)
            if (met := len(holders) + len(objects)) > self._met.get(symbol, 0):
                self._met[symbol] = met
                self._hands_on(module, symbol, names_object=bool(objects))
            reaches_in = outline.reaches_in or not outline.passed.isdisjoint(holders)
            reaches_in = reaches_in or not holders.isdisjoint(handles.classes)
            if (
                objects
                or self._assigns(module, outline)
                or (reaches_in and self._has_holder(outline, holders))
            ):
                yield symbol

    def _objects_in(self, symbol: SymbolId) -> set[str]:
        """The words for objects that the code has, less those globals that only share such a word."""
        words, resolver = self._handles.objects, self._answers.inference.resolver
        module, body = symbol.module, self._answers.program.code(symbol).body
        found = members_in(body) & words
        for node in body.nodes:
            if (type(node) is n.Global or type(node) is n.Import) and (word := n.last_name(node)) in words:
                targets = (
                    resolver.variable(module, node)
                    if isinstance(node, n.Global)
                    else resolver.imported(module, node)
                )
                found.update([word] if word and any(map(self._is_object, targets)) else [])
        return found

    def _is_object(self, target: Target) -> bool:
        return target.kind is not Kind.DEFINITION or not self._objects.isdisjoint(target.through)

    def _assigns(self, module: Module, outline: Outline) -> bool:
        """An ordinary method that assigns to its `self` changes no module and no class."""
        words, receiver = self._handles.attributes, module.symbols[outline.symbol.key].receiver
        if not outline.assigned.isdisjoint(words):
            return True
        if receiver is None or outline.assigned_to_self.isdisjoint(words):
            return False
        owner = ClassId(SymbolId(module.name, receiver.owner), 0)
        return self._answers.inference.classes.is_metaclass(owner)

    def _has_holder(self, outline: Outline, words: Set[str]) -> bool:
        """Whether the symbol may get at a module or a class that has one of the globals.

        Many a word is that of some holder, so dotted names are looked up.
        """
        symbol, named = outline.symbol, outline.named
        if symbol.module in self._homes or named & _FINDING_MODULES or named & self._givers:
            return True
        if not words:
            return False
        at_import, body = self._answers.inference.evaluator.at_import, self._answers.program.code(symbol).body
        names = (
            index
            for index, each in enumerate(body.nodes)
            if n.last_name(each) in words and _is_dotted(each, body)
        )
        return any(self._trail.leads_to_holder(each) for index in names for each in at_import(symbol, index))

    def _hands_on(self, module: Module, symbol: SymbolId, *, names_object: bool) -> None:
        """If the symbol holds or returns an object or a holder, its own name becomes a handle."""
        body = self._answers.program.code(symbol).body
        handles, kind = self._handles, module.symbols[symbol.key].kind
        if kind is SymbolKind.FUNCTION:
            returned = (
                each.node for each in body.functions[0].uses if type(each) is u.Names and each.returned
            )
            if not names_object and handles.holders.isdisjoint(
                n.last_name(body.nodes[each]) for each in returned
            ):
                return
        nodes = [each.node for each in body.uses if type(each) is u.Keeps or type(each) is u.Creates]
        values = {each for node in nodes or [n.NO_NODE] for each in self._held_by(symbol, node)}
        words = {symbol.key.name.rpartition(".")[2]} if symbol.key.name else module.names_bound_by(symbol.key)
        owners = {module.name.rpartition(".")[2], *symbol.key.name.split(".")[:-1]}
        is_holding = names_object and kind is not SymbolKind.FUNCTION
        is_getter = is_holding and any(self._is_getter(each, symbol) for each in values)
        if is_getter or any(map(self._trail.leads_to_object, values)):
            self._add_objects(module.name, words)
            handles.holders |= owners
            if owner := module.class_around(symbol.key):
                self._add_owner(module.name, module.symbol_name(owner))
        if any(map(self._trail.leads_to_holder, values)):
            handles.holders |= words
            self._givers |= words
        for name in self._rebound_to_object(module, symbol, body):
            self._add_objects(module.name, [name])
            handles.holders |= owners

    def _is_getter(self, value: Value, holder: SymbolId) -> bool:
        """Whether it is the holder's lambda, or a function that gives an object, as in `get = table`."""
        if type(inner := innermost(value)) is not Closure:
            return False
        home = inner.function.symbol
        return home == holder or self._answers.program.name(home) in self._objects

    def _rebound_to_object(self, module: Module, symbol: SymbolId, body: Body) -> Iterator[str]:
        """The globals to which a function assigns one of the objects."""
        at_import = self._answers.inference.evaluator.at_import
        rebound = {use.name for use in all_uses(body) if type(use) is u.Rebinds and use.name}
        for name in rebound & module.variables.keys():
            own = (each.node for each in module.variables[name].definitions if each.symbol == symbol.key)
            if any(self._trail.leads_to_object(each) for node in own for each in at_import(symbol, node)):
                yield name

    def _explore(self, symbols: Iterable[SymbolId]) -> Pursued:
        """The attributes in which the symbols keep an object become handles."""
        found = pursue(self._answers, self._trail, symbols, self._purpose)
        for keeper, attribute in self._trail.attributes:
            self._handles.objects.add(attribute)
            self._homes.add(keeper.symbol.module)
            self._owners.add(keeper)
            self._add_lineage(keeper)
        return found


def _symbol_named(home: str, name: str) -> SymbolId:
    return SymbolId(home, n.Key(name.removeprefix(f"{home}.")))


def _is_dotted(node: n.Node, body: Body) -> bool:
    while type(node) is n.Attribute:
        node = body.nodes[node.base]
    return type(node) is n.Global or type(node) is n.Import
