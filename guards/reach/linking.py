"""What an effect means for the node that has it, whatever else is reached."""

from collections.abc import Callable, Iterable, Iterator
from enum import StrEnum

from guards.catalogue import UNPROVEN
from guards.infer.answers import Answers
from guards.infer.effects import Edge, Instantiates, Placed, Point, Reads, Sink, Way, When
from guards.infer.operations import CALLS_LOOSE_FUNCTIONS, Dispatch, Offer, is_pending
from guards.infer.outside import TRUSTED
from guards.infer.points import Factory, Implicit, Load, Mode, Preset, Specialisation, Statement, Suspected
from guards.infer.snapshot import Question
from guards.infer.values import Super, SymbolId, Value
from guards.reach.graph import BEFORE_ALL, Node, Use, name_of, node_for
from guards.reach.pruning import Pruning
from guards.reach.roots import Guarded


class Following(StrEnum):
    CALLS = "calls"  # as importing does
    MENTIONS = "mentions"  # and calls, as guarded code does
    WHOLE_CLASSES = "whole classes"  # and every method and default, as release 0.1 did


class Linking:
    def __init__(
        self,
        answers: Answers,
        guarded: Guarded,
        following: Following,
        pruning: Pruning,
        wanted: Callable[[Point], bool] | None = None,
    ) -> None:
        """With `wanted`, no edge leads to other code."""
        self._outside = answers.outside
        self._modules = answers.modules
        self._guarded = guarded
        self._is_import = following is Following.CALLS
        self._suspects = following is Following.WHOLE_CLASSES
        self._pruning = pruning
        self._wanted = wanted

    def questions(self, point: Point) -> tuple[Question, ...]:
        """Those whose answers are the point's effects."""
        if type(point) is Specialisation or type(point) is Statement:
            if not self._is_import:
                return (point, Suspected(point)) if self._suspects else (point,)
            is_root = type(point) is Specialisation and point.mode is Mode.ROOT
            return () if is_root else (point, Implicit(point))  # guarded code reports its own findings
        if isinstance(point, (Implicit, Factory, Preset)):
            return (point,)
        return () if isinstance(point, (Load, Specialisation, Statement)) or is_pending(point) else (point,)

    def loading(self, name: str) -> Iterator[Placed]:
        """The effects of importing a module."""
        module, declaration = self._modules[name], self._outside.declaration
        if package := name.rpartition(".")[0]:
            yield Placed(BEFORE_ALL, Edge(Load(package), calls=True))
        if module.source.native and not declaration(name):
            yield Placed(0, Sink(UNPROVEN, name, Way.COMPILED))
        for symbol in () if self._guarded.checks_top_level(name) else module.facts.symbols:
            if symbol.acts and declaration(module.symbol_name(symbol.key)) != TRUSTED:
                yield Placed(symbol.offset, Edge(Statement(SymbolId(name, symbol.key)), calls=True))

    def note(self, node: Node, effects: Iterable[Placed]) -> None:
        """Keeps on the node what the rules will ask of it, in place of what it had."""
        names, offsets, made, uses = [], [], [], []
        for placed in effects:
            offset, effect = placed.offset, placed.effect
            if type(effect) is Reads:
                names.append(effect.name)
                offsets.append(offset)
            elif type(effect) is Instantiates:
                made.append(effect.instance)
            elif type(effect) is Sink and not self._is_import:
                uses.append(Use(offset, effect, in_reserve=effect.when in (When.RUN, When.NEVER)))
            elif type(effect) is Sink and effect.when in (When.RUN, When.BOTH):
                uses.append(Use(offset, effect))
        node.names_read, node.read_offsets, node.made, node.uses = (*names,), (*offsets,), (*made,), (*uses,)

    def target(self, node: Node, offset: int, edge: Edge) -> Point | None:
        """Where the edge leads, if it is followed. A specialisation is yet to be pruned and admitted."""
        target = edge.target
        if type(node.point) is Load:
            return target
        if (self._is_import and not edge.calls) or (self._wanted and not self._wanted(target)):
            return None
        if self._outside.declared and self._is_declared(node, offset, target):
            return None
        if type(target) is Offer:
            return self._pruning.offer(target)
        if self._is_import:
            return target
        if type(target) is Dispatch and any(map(self._is_past_unguarded_mixin, target.subject)):
            return None  # its methods are reached with this very class for `self`
        if type(target) is Statement and self._guarded.holds(target.symbol):
            return Statement(target.symbol, root=True)
        return None if target == CALLS_LOOSE_FUNCTIONS else target  # each was reached where it was named

    def _is_past_unguarded_mixin(self, value: Value) -> bool:
        return type(value) is Super and not self._guarded.holds(value.after.symbol)

    def _is_declared(self, node: Node, offset: int, target: Point) -> bool:
        """A path ends at first-party code that the policy trusts, or makes an authority."""
        code = node_for(target)
        if code.symbol is None or code.symbol == node.symbol:
            return False
        name = name_of(code, self._modules)
        verdict = self._outside.declaration(name, node.module)
        if verdict and verdict != TRUSTED and type(target) is Specialisation:
            node.uses += (Use(offset, Sink(verdict, name)),)
        return verdict is not None
