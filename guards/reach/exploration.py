"""Builds the graph of all that some roots reach."""

from collections.abc import Callable, Iterable
from enum import StrEnum

from msgspec import Struct

from guards.catalogue import UNPROVEN
from guards.infer import values as v
from guards.infer.answers import Answers
from guards.infer.effects import (
    Edge,
    Enters,
    Expects,
    Instantiates,
    Placed,
    Point,
    Reads,
    Releases,
    Sink,
    Stores,
    Way,
    When,
)
from guards.infer.operations import CALLS_LOOSE_FUNCTIONS, Offer, Operation, is_pending
from guards.infer.outside import TRUSTED
from guards.infer.points import Factory, Implicit, Load, Mode, Specialisation, Statement
from guards.ir.facts import SymbolKind
from guards.reach.admission import Admission
from guards.reach.graph import BEFORE_ALL, Link, Node, Read, Use, name_of, node_for
from guards.reach.heap import Heap
from guards.reach.novelty import Novelty
from guards.reach.pending import Filled, PendingOperations
from guards.reach.pruning import Pruning
from guards.reach.roots import Guarded, entry_points, inherited_methods, members_of


class Following(StrEnum):
    CALLS = "calls"  # as importing does
    MENTIONS = "mentions"  # and calls, as guarded code does
    WHOLE_CLASSES = "whole classes"  # and every method and default, as release 0.1 did


class _Request(Struct, frozen=True, gc=False):
    """A link whose target is yet to be admitted."""

    source: Node
    offset: int
    target: Specialisation
    calls: bool


class Exploration:
    def __init__(
        self,
        answers: Answers,
        guarded: Guarded,
        following: Following,
        imports: "Exploration | None" = None,
        wanted: Callable[[Point], bool] | None = None,
    ) -> None:
        """Imports that are met go to the exploration `imports`. With `wanted`, no other code is visited."""
        self._answers = answers
        self._modules = answers.modules
        self._guarded = guarded
        self._following = following
        self._imports = imports or self
        self._wanted = wanted
        self.heap = Heap(answers, guarded)
        self._novelty = Novelty(answers, guarded)
        self._pruning = Pruning(answers, guarded, self._novelty)
        self._pending = PendingOperations(answers, self.heap, guesses_widely=following is not Following.CALLS)
        self._asleep: dict[Node, Operation] = {}
        self._admission = Admission(answers, self.heap, guarded)
        self.nodes: list[Node] = []
        self.entered: set[v.Value] = set()
        """The functions and classes that the code makes entry points."""
        self._expected: set[v.ClassId] = set()
        self._known: dict[Point, Node] = {}
        self._visited = 0
        self._filled: dict[Node, Filled] = {}
        self._requests: list[_Request] = []
        self._pruned: dict[_Request, Specialisation] = {}

    def node(self, point: Point) -> Node:
        node = self._known.get(point)
        if node is None:
            node = self._known[point] = node_for(point)
            self.nodes.append(node)
        return node

    def run(self) -> bool:
        """Goes on until nothing more is reached. Returns whether anything was."""
        start = self._visited
        while True:
            while self._visited < len(self.nodes):
                wave, self._visited = self.nodes[self._visited :], len(self.nodes)
                for node in wave:
                    self._visit(node)
                self._admit()
            filled = self._pending.fill()
            if not filled:
                self._reconsider()
                filled = self._pending.fill()
                if not filled and self._visited == len(self.nodes):
                    return self._visited > start
            for each in filled:
                self._filled[each.node] = each
                self._relink(each)

    @property
    def drops_handles(self) -> bool:
        return self._admission.is_spent

    def open_classes(self) -> set[v.ClassId]:
        """Those that code uses an instance of that may be of any subclass, less the scope's own `self`."""
        used = self._pending.watched_classes()
        return self._expected | {each for each in used if not self._guarded.holds(each.symbol)}

    def _relink(self, filled: Filled) -> None:
        filled.node.links = [
            Link(0, self.node(rest), by_name=by_name)
            for operation, by_name in ((filled.known, False), (filled.widened, False), (filled.by_name, True))
            if operation and (rest := self._pruning.operation(operation))
        ]

    def _admit(self) -> None:
        requests, self._requests = self._requests, []
        pruned = {asked: self._pruning.call(asked) for asked in {each.target for each in requests}}
        standing = self._admission.admit(pruned.values())
        for each in requests:
            each.source.links.append(Link(each.offset, self.node(standing[pruned[each.target]]), each.calls))
            if pruned[each.target] != each.target:
                self._pruned[each] = pruned[each.target]

    def _reconsider(self) -> None:
        """A call that was pruned may have passed an object that is now known to carry something."""
        if self._novelty.settle():
            now = {asked: self._pruning.call(asked) for asked in {each.target for each in self._pruned}}
            self._requests += [each for each, pruned in self._pruned.items() if now[each.target] != pruned]
            self._admit()
            for each in self._filled.values():
                self._relink(each)
            for node in [node for node, each in self._asleep.items() if not self._pruning.may_sleep(each)]:
                self._pending.add(node, self._asleep.pop(node))

    def _visit(self, node: Node) -> None:
        point, is_import = node.point, self._following is Following.CALLS
        if isinstance(point, Load):
            self._load(node, point.module)
        elif isinstance(point, (Specialisation, Statement)):
            if is_import and isinstance(point, Specialisation) and point.mode is Mode.ROOT:
                return  # guarded code reports its own findings
            self._take(node, self._answers.effects(point))
            self._go_on_from_code(node, point)
        elif isinstance(point, (Implicit, Factory)) or not is_pending(point):
            self._take(node, self._answers.effects(point))
        elif self._pruning.may_sleep(point):
            self._asleep[node] = point
        else:
            self._pending.add(node, point)

    def _go_on_from_code(self, node: Node, code: Specialisation | Statement) -> None:
        assert node.symbol is not None
        is_class = self._modules[node.module].symbols[node.symbol.key].kind is SymbolKind.CLASS
        if self._following is Following.CALLS:
            self._take(node, self._answers.effects(Implicit(code)))
        elif type(code) is Statement and code.root and is_class and self._guarded.holds(code.symbol):
            inherited = inherited_methods(self._answers, v.ClassId(code.symbol, 0), self._guarded)
            if inherited:
                self._link(node, 0, inherited, calls=False)
        if self._following is Following.WHOLE_CLASSES and not self._guarded.holds(node.symbol):
            for symbol in members_of(self._modules, node.symbol) if is_class else [node.symbol]:
                for point in entry_points(self._modules, symbol, root=False):
                    self._link(node, 0, point, calls=False)

    def _take(self, node: Node, effects: Iterable[Placed]) -> None:
        is_import, heap = self._following is Following.CALLS, self.heap
        for placed in effects:
            effect = placed.effect
            if type(effect) is Edge:
                if effect.calls or not is_import:
                    self._link(node, placed.offset, effect.target, calls=effect.calls)
            elif type(effect) is Reads:
                node.reads.append(Read(placed.offset, effect.name))
            elif type(effect) is Stores:
                heap.store(effect.slot, effect.values)
                self._release_public(effect)
                if type(slot := effect.slot) is v.FieldSlot:
                    self._novelty.learn(slot.owner.id if slot.owner else None, slot.name, effect.values)
            elif type(effect) is Instantiates:
                heap.instantiate(effect.instance.id)
                node.made.append(effect.instance)
            elif type(effect) is Releases:
                self._release(node, effect.value)
            elif type(effect) is Enters:
                self.entered.add(effect.value)
            elif type(effect) is Expects:
                self._expected.add(effect.made)
            elif type(effect) is Sink and effect.when is not (When.NAMED if is_import else When.RUN):
                node.uses.append(Use(placed.offset, effect))
                if effect.way is Way.CHANGED and self._guarded.holds_all:
                    self._novelty.notice(effect.authority.rpartition(".")[2])

    def _release(self, node: Node, value: v.Value) -> None:
        if type(value) is v.Instance:
            self.heap.release(value)
        if node.symbol and (owner := self._modules[node.module].class_around(node.symbol.key)):
            name = node.symbol.key.name.rpartition(".")[2]
            self._novelty.learn(v.ClassId(v.SymbolId(node.module, owner), 0), name, [value])

    def _release_public(self, store: Stores) -> None:
        """What guarded code stores in a public attribute, the caller may take out and hand back."""
        slot = store.slot
        if type(slot) is not v.FieldSlot or not slot.owner or (slot.name or "_").startswith("_"):
            return
        for value in map(v.innermost, store.values) if self._guarded.holds(slot.owner.id.symbol) else ():
            if type(value) is v.Instance and value.origin is v.Origin.MADE:
                self.heap.release(value)

    def _link(self, node: Node, offset: int, target: Point, *, calls: bool) -> None:
        if self._wanted and not self._wanted(target):
            return
        if type(target) is Load:
            node.links.append(Link(offset, self._imports.node(target)))
            return
        if self._answers.outside.declared and self._is_declared(node, offset, target):
            return
        if (
            type(target) is Statement
            and self._following is not Following.CALLS
            and self._guarded.holds(target.symbol)
        ):
            target = Statement(target.symbol, root=True)
        if type(target) is Offer:
            if not (offer := self._pruning.offer(target)):
                return
            target = offer
        if target == CALLS_LOOSE_FUNCTIONS and self._following is not Following.CALLS:
            return  # each was reached where it was named
        known = self._known.get(target)
        if known is None and type(target) is Specialisation:
            self._requests.append(_Request(node, offset, target, calls))
        else:
            node.links.append(Link(offset, known or self.node(target), calls))

    def _is_declared(self, node: Node, offset: int, target: Point) -> bool:
        """A path ends at first-party code that the policy trusts, or makes an authority."""
        code = node_for(target)
        if code.symbol is None or code.symbol == node.symbol:
            return False
        name = name_of(code, self._modules)
        verdict = self._answers.outside.declaration(name, node.module)
        if verdict and verdict != TRUSTED and type(target) is Specialisation:
            node.uses.append(Use(offset, Sink(verdict, name)))
        return verdict is not None

    def _load(self, node: Node, name: str) -> None:
        module = self._modules[name]
        if package := name.rpartition(".")[0]:
            node.links.append(Link(BEFORE_ALL, self.node(Load(package))))
        if module.source.native and not self._answers.outside.declaration(name):
            node.uses.append(Use(0, Sink(UNPROVEN, name, Way.COMPILED)))
        for symbol in () if self._guarded.checks_top_level(name) else module.facts.symbols:
            if symbol.acts and self._answers.outside.declaration(module.symbol_name(symbol.key)) != TRUSTED:
                node.links.append(Link(symbol.offset, self.node(Statement(v.SymbolId(name, symbol.key)))))


def explore_both(calls: Exploration, imports: Exploration) -> None:
    """Guarded code imports more modules, and what importing puts into a global container is there for it."""
    imports.run()
    while True:
        for slot, values in imports.heap.others.items():
            if type(slot) is v.SharedSlot:
                calls.heap.store(slot, values)
        calls.run()
        if not imports.run():
            return
