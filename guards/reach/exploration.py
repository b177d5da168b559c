"""Builds the graph of all that some roots reach."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import cached_property

from msgspec import Struct

from guards.infer import values as v
from guards.infer.answers import Answers
from guards.infer.effects import (
    Edge,
    Enters,
    Expects,
    Instantiates,
    Placed,
    Point,
    Releases,
    Sink,
    Stores,
    Way,
)
from guards.infer.operations import Operation
from guards.infer.points import Load, Specialisation, Statement
from guards.ir.facts import SymbolKind
from guards.reach.admission import Admission
from guards.reach.graph import Graph, Link, Node, Strain, node_for, reached_from
from guards.reach.heap import Heap
from guards.reach.linking import Following, Linking
from guards.reach.novelty import Novelty
from guards.reach.pending import Filled, PendingOperations
from guards.reach.pruning import Pruning
from guards.reach.roots import Guarded, entry_points, inherited_methods, members_of


class _Request(Struct, frozen=True, gc=False):
    """A link whose target is yet to be admitted."""

    source: Node
    offset: int
    target: Specialisation
    calls: bool
    effect: int | None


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
        self.guarded = guarded
        self.following = following
        self.wanted = wanted
        self._imports = imports or self
        self.heap = Heap(answers, guarded)
        self.novelty = Novelty(answers, guarded)
        self._pruning = Pruning(answers, guarded, self.novelty)
        self._linking = Linking(answers, guarded, following, self._pruning, wanted)
        self._pending = PendingOperations(
            answers, self.heap, self.novelty, is_import=following is Following.CALLS
        )
        self.asleep: dict[Node, Operation] = {}
        self._admission = Admission(answers, self.heap, guarded)
        self.nodes: list[Node] = []
        self.entered: set[v.Value] = set()
        """The functions and classes that the code makes entry points."""
        self.inheriting: set[v.ClassId] = set()
        """The guarded classes that have ancestors outside the scope, and all their ancestors."""
        self.strain = Strain.NONE
        self._expected: set[v.ClassId] = set()
        self._known: dict[Point, Node] = {}
        self._starts: set[Node] = set()
        self._visited = 0
        self._filled: dict[Node, Filled] = {}
        self._outdated: set[Node] = set()
        """Those of them whose links are yet to follow."""
        self._requests: list[_Request] = []
        self._pruned: dict[Specialisation, dict[_Request, Specialisation]] = defaultdict(dict)
        """For each call that was pruned, who asked for it, and what each was given."""

    def node(self, point: Point) -> Node:
        """The search also starts from there."""
        node = self._node(point)
        self._starts.add(node)
        return node

    def _node(self, point: Point) -> Node:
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
            if not self._refill():
                self._reconsider()
                if not self._refill() and self._visited == len(self.nodes):
                    self.strain = self._strain()
                    return self._visited > start

    def _refill(self) -> bool:
        """Brings pending operations up to date. Returns whether any needed it.

        A call whose arguments grow leaves its earlier specialisation behind. What only that leads to waits
        until something links to it again, or each would go on making more of its kind.
        """
        for each in self._pending.fill():
            self._filled[each.node] = each
            self._outdated.add(each.node)
        due = self._outdated and self._outdated & reached_from(self._starts)
        self._outdated = self._outdated - due
        for node in due:
            self._relink(self._filled[node])
        return bool(due)

    def _strain(self) -> Strain:
        if self._admission.is_spent:
            return Strain.LOSES_HANDLES
        is_coarse = self._admission.is_coarse or self._pending.scale.is_large
        return Strain.LOSES_OBJECTS if is_coarse else Strain.NONE

    @cached_property
    def graph(self) -> Graph:
        """For when the search has ended."""
        return Graph(self.nodes)

    def adopt(self, nodes: list[Node], strain: Strain) -> None:
        """Takes the nodes of an earlier run in place of running. Only those of code can be looked up."""
        self.nodes, self.strain, self._visited = nodes, strain, len(nodes)
        self._known = {each.point: each for each in nodes if each.module}

    def watched_names(self) -> set[str]:
        return self._pending.watched_names()

    def open_classes(self) -> set[v.ClassId]:
        """Those that code uses an instance of that may be of any subclass, less the scope's own `self`."""
        used = self._pending.watched_classes()
        return self._expected | {each for each in used if not self.guarded.holds(each.symbol)}

    def _relink(self, filled: Filled) -> None:
        """A pending operation links to what it now stands for, in place of what it stood for before."""
        sure = ((each, False) for each in (filled.known, *filled.widened))
        filled.node.links = [
            Link(0, self._node(rest), by_name=by_name)
            for operation, by_name in (*sure, (filled.by_name, True))
            if operation and (rest := self._pruning.operation(operation))
        ]

    def _admit(self) -> None:
        """Gives each call of the last wave its node, once all of them are known."""
        requests, self._requests = self._requests, []
        pruned = {asked: self._pruning.call(asked) for asked in {each.target for each in requests}}
        standing = self._admission.admit(pruned.values())
        for each in requests:
            call = pruned[each.target]
            each.source.links.append(
                Link(each.offset, self._node(standing[call]), each.calls, effect=each.effect)
            )
            if call != each.target:
                self._pruned[each.target][each] = call

    def _reconsider(self) -> None:
        """A call that was pruned may have passed an object that is now known to carry something."""
        if self._pruning.reconsider():
            for asked, pruned in self._pruned.items():
                now = self._pruning.call(asked)
                self._requests += [each for each, was in pruned.items() if was != now]
            self._admit()
            self._outdated.update(self._filled)
            for node in [node for node, each in self.asleep.items() if not self._pruning.may_sleep(each)]:
                self._pending.add(node, self.asleep.pop(node))

    def _visit(self, node: Node) -> None:
        point = node.point
        if type(point) is Load:
            self._take(node, [*self._linking.loading(point.module)])
        elif questions := self._linking.questions(point):
            answers = [*map(self._answers.answer, questions)]
            node.answers = tuple([each.number for each in answers])
            self._take(node, [placed for each in answers for placed in each.effects])
            if node.symbol and self.following is not Following.CALLS:
                self._go_on_from_code(node, node.symbol)
        elif not isinstance(point, Operation):
            return
        elif self._pruning.may_sleep(point):
            self.asleep[node] = point
        else:
            self._pending.add(node, point)

    def _go_on_from_code(self, node: Node, symbol: v.SymbolId) -> None:
        """Adds the links that no effect shows, as from a guarded class to the methods that it inherits."""
        code, modules = node.point, self._modules
        if type(code) is Statement and code.root and self._is_class(symbol) and self.guarded.holds(symbol):
            made = v.ClassId(symbol, 0)
            if not self.novelty.is_wholly_guarded(made):
                self.inheriting.update(self._answers.shape(made).lineage)
                if inherited := inherited_methods(self._answers, made, self.guarded):
                    self._link(node, 0, Edge(inherited, calls=False))
        is_code = type(code) is Statement or type(code) is Specialisation
        if self.following is Following.WHOLE_CLASSES and is_code and not self.guarded.holds(symbol):
            for each in members_of(modules, symbol) if self._is_class(symbol) else [symbol]:
                for point in entry_points(modules, each, root=False):
                    self._link(node, 0, Edge(point, calls=False))

    def _is_class(self, symbol: v.SymbolId) -> bool:
        return self._modules[symbol.module].symbols[symbol.key].kind is SymbolKind.CLASS

    def _take(self, node: Node, effects: Sequence[Placed]) -> None:
        """Enters the node's effects in the graph and in the heap."""
        self._linking.note(node, effects)
        for number, placed in enumerate(effects):
            effect = placed.effect
            if type(effect) is Edge:
                self._link(node, placed.offset, effect, number)
            elif type(effect) is Stores:
                self.heap.store(effect.slot, effect.values)
                self._release_public(effect)
                if type(slot := effect.slot) is v.FieldSlot:
                    self.novelty.learn(slot.name, effect.values)
            elif type(effect) is Instantiates:
                self.heap.instantiate(effect.instance.id)
            elif type(effect) is Releases:
                self._release(node, effect.value)
            elif type(effect) is Enters:
                self.entered.add(effect.value)
            elif type(effect) is Expects:
                self._expected.add(effect.made)
            elif type(effect) is Sink and effect.way is Way.CHANGED and self.guarded.holds_all:
                self.novelty.notice(effect.authority.rpartition(".")[2])

    def _release(self, node: Node, value: v.Value) -> None:
        """The value leaves the scope. If a method returns it, the method's name now gives it."""
        if type(value) is v.Instance:
            self.heap.release(value)
        if node.symbol and self._modules[node.module].class_around(node.symbol.key):
            self.novelty.learn(node.symbol.key.name.rpartition(".")[2], [value])

    def _release_public(self, store: Stores) -> None:
        """What guarded code stores in a public attribute, the caller may take out and hand back."""
        slot = store.slot
        if type(slot) is not v.FieldSlot or not slot.owner or (slot.name or "_").startswith("_"):
            return
        for value in map(v.innermost, store.values) if self.guarded.holds(slot.owner.id.symbol) else ():
            if type(value) is v.Instance and value.origin is v.Origin.MADE:
                self.heap.release(value)

    def _link(self, node: Node, offset: int, edge: Edge, effect: int | None = None) -> None:
        target = self._linking.target(node, offset, edge)
        if type(target) is Specialisation:
            self._requests.append(_Request(node, offset, target, edge.calls, effect))
        elif type(target) is Load:
            node.links.append(Link(offset, self._imports.node(target), effect=effect))
        elif target:
            node.links.append(Link(offset, self._node(target), edge.calls, effect=effect))


def explore_both(calls: Exploration, imports: Exploration) -> None:
    """Guarded code imports more modules, which may fill more containers for it."""
    imports.run()
    while True:
        calls.heap.inherit(imports.heap)
        calls.run()
        if not imports.run():
            return
