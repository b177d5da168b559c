"""What each node of the IR may hold.

A node's operands come before it in the table, so one pass in order evaluates them all. A loop adds operands
that come later, and then the pass is repeated until nothing grows.
"""

import math
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Sequence
from typing import TYPE_CHECKING, Any

from msgspec.structs import replace

from guards.infer import values as v
from guards.infer.fixed_point import OverflowedError
from guards.infer.frames import Frame
from guards.infer.outside import TRUSTED
from guards.infer.points import Mode, Specialisation
from guards.infer.program import Code
from guards.infer.resolver import Kind, Target
from guards.infer.sets import has_order
from guards.infer.sharing import LASTING, can_be_filled, mark_of_attribute, unshared_at
from guards.infer.thinning import Thinning
from guards.infer.values import NO_VALUE, SymbolId, Term, Value, Values
from guards.ir import nodes as n
from guards.ir.facts import Passing, SymbolKind
from guards.ir.nodes import NodeId

if TYPE_CHECKING:
    from guards.infer.inference import Inference

_SHORT = 24  # nodes
_LITERALS = {scalar: v.only(v.Plain(scalar)) for scalar in n.Scalar}
_HANDED_IN_STARS: dict[Passing, Values] = {
    Passing.EXTRA_POSITIONS: v.only(v.Holds(n.ELEMENT, v.HandedIn(derived=True))),
    Passing.EXTRA_KEYWORDS: v.only(v.Holds(n.VALUE, v.HandedIn(derived=True))),
}


class _Node(Term):
    symbol: SymbolId
    node: NodeId
    call: Specialisation | None = None


class _LongNode(Term):
    asked: _Node


class _Global(Term):
    module: str
    node: n.Global


class Evaluator:
    """Works out the values of IR nodes. Each kind of node has a method that is named after its class."""

    def __init__(self, inference: "Inference") -> None:
        self._inference = inference
        self._program = inference.program
        self._ask = inference.solver.ask
        self._orders: dict[_Node, list[NodeId]] = {}
        self._rules: dict[type, Callable[[Frame, NodeId, Any], Iterable[Value]]] = {
            kind: getattr(self, kind.__name__) for kind in n.Node.__args__
        }

    def at_import(self, symbol: SymbolId, node: NodeId) -> Values:
        """The value of a node outside every call."""
        return self._ask(self._solve, _Node(symbol, node)) if node else NO_VALUE

    def in_call(self, call: Specialisation, node: NodeId) -> Values:
        return self._ask(self._solve, _Node(call.function.symbol, node, call)) if node else NO_VALUE

    def _solve(self, question: _Node) -> Values:
        """Evaluates one node. If much of a function goes into it, it has the caps of a summary."""
        code, node, call = self._program.code(question.symbol), question.node, question.call
        if code.symbol.kind is not SymbolKind.FUNCTION or len(self._order(code, node)) <= _SHORT:
            return self._evaluate(Frame(code, call), node)
        found = self._inference.solver.summary(self._solve_long, _LongNode(question), is_long=code.is_long)
        return v.only(v.LOST) if found is None else found

    def _solve_long(self, question: _LongNode) -> Values:
        return self.summarise(question.asked.symbol, question.asked.node, question.asked.call)

    def summarise(self, symbol: SymbolId, node: NodeId, call: Specialisation | None) -> Values:
        """Evaluates a node under a summary's caps. Call it only while answering `Solver.summary`."""
        return self._evaluate(Frame(self._program.code(symbol), call, is_summary=True), node)

    def _evaluate(self, frame: Frame, node: NodeId) -> Values:
        self.fill(frame, self._order(frame.code, node))
        return frame.values[node]

    def _order(self, code: Code, node: NodeId) -> list[NodeId]:
        wanted = _Node(code.id, node)
        order = self._orders.get(wanted)
        if order is None:
            order = self._orders[wanted] = n.needed_for([node], code.body.nodes)
        return order

    def fill(self, frame: Frame, order: Sequence[NodeId]) -> None:
        """Evaluates these nodes, which are in order and include all their operands."""
        nodes, values, rules = frame.nodes, frame.values, self._rules
        frame.repeats, most = False, self._most(frame)
        for index in order:
            node = nodes[index]
            found = frozenset(rules[type(node)](frame, index, node))
            values[index] = found if len(found) <= most else self._fewer(frame, found)
        if frame.repeats:
            self._repeat(frame, order)

    def _thinning(self, frame: Frame) -> Thinning:
        """Values multiply in a summary that has overflowed, and cost the most in very long code."""
        inference = self._inference
        is_rough = frame.is_summary and not inference.solver.is_exact
        return inference.strict_thinning if is_rough or frame.code.is_very_long else inference.thinning

    def _most(self, frame: Frame) -> float:
        """How many values a node may have before a cap is looked at."""
        solver, caps = self._inference.solver, self._thinning(frame).caps
        if not solver.is_busy:
            return caps.pending
        return min(caps.summary, caps.summary_pending) if solver.is_exact and frame.is_summary else math.inf

    def _fewer(self, frame: Frame, values: Values) -> Values:
        """Applies the caps to a large set of values. An exact answer must only grow, so it overflows."""
        thinning = self._thinning(frame)
        if not self._inference.solver.is_exact:
            return thinning.roughly(values) if frame.is_summary else thinning.fewer(values)
        if thinning.overflows(values):
            raise OverflowedError
        return values

    def _repeat(self, frame: Frame, order: Sequence[NodeId]) -> None:
        """Evaluates again each node whose operands have grown, until a loop's values settle."""
        nodes, values, most = frame.nodes, frame.values, self._most(frame)
        readers: dict[NodeId, list[NodeId]] = defaultdict(list)
        seen: dict[NodeId, set[Value]] = {}
        first, thinning = dict(values), None if self._inference.solver.is_busy else self._thinning(frame)
        stale = set()
        for index in order:
            for operand in n.operands(nodes[index], nodes):
                readers[operand].append(index)
                if operand > index:
                    stale.add(index)
        while stale:
            for index in order:
                if index in stale:
                    stale.remove(index)
                    node, known = nodes[index], seen.setdefault(index, set(values[index]))
                    size = len(known)
                    known.update(self._rules[type(node)](frame, index, node))
                    if len(known) > size:
                        found = frozenset(known)
                        found = found if len(found) <= most else self._fewer(frame, found)
                        found = thinning.after_loop(found, first[index]) if thinning else found
                        stale.update(readers[index] if found != values[index] else ())
                        values[index] = found

    def targets(self, targets: Iterable[Target]) -> set[Value]:
        """The values of what a name resolves to."""
        inference = self._inference
        found: set[Value] = set()
        for target in targets:
            values = self._target(target)
            if inference.outside.declared and TRUSTED in map(inference.outside.declaration, target.through):
                values = inference.grants.trusted(values)
            found.update(values)
        return found

    def _target(self, target: Target) -> Iterable[Value]:
        match target.kind:
            case Kind.DEFINITION | Kind.FALLBACK:
                assert target.symbol is not None
                values = self.at_import(target.symbol, target.node)
                if target.kind is Kind.FALLBACK:
                    return self._inference.calls.looked_up(values, target.name)
                return values
            case Kind.MODULE:
                return (v.Module(target.name),)
            case Kind.OUTSIDE:
                return (v.Outside(target.name),)
            case Kind.METADATA:
                return (v.TEXT,)
            case Kind.MISSING:
                return (v.FOREIGN,)

    def Literal(self, frame: Frame, index: NodeId, node: n.Literal) -> Values:
        return _LITERALS[node.scalar]

    def Text(self, frame: Frame, index: NodeId, node: n.Text) -> Iterable[Value]:
        return (v.Text(node.text),)

    def Builtin(self, frame: Frame, index: NodeId, node: n.Builtin) -> Iterable[Value]:
        return (v.Object(node.type_name),)

    def Untracked(self, frame: Frame, index: NodeId, node: n.Untracked) -> Iterable[Value]:
        return (v.LOST,)

    def Global(self, frame: Frame, index: NodeId, node: n.Global) -> Values:
        return self._ask(self._global, _Global(frame.code.id.module, node))

    def _global(self, name: _Global) -> set[Value]:
        return self.targets(self._inference.resolver.variable(name.module, name.node))

    def Import(self, frame: Frame, index: NodeId, node: n.Import) -> Iterable[Value]:
        return self.targets(self._inference.resolver.imported(frame.code.id.module, node))

    def Definition(self, frame: Frame, index: NodeId, node: n.Definition) -> Values:
        return self.at_import(SymbolId(frame.code.id.module, node.symbol), node.node)

    def Attribute(self, frame: Frame, index: NodeId, node: n.Attribute) -> Values:
        owners = frame.values[node.base]
        found = self._inference.steps.take(owners, v.AttributeStep(node.name, node.called))
        if node.called or v.Closure not in map(type, owners) or not frame.is_dotted_name(node.base):
            return found
        functions = (each for each in owners if type(each) is v.Closure)  # a name shows them to be meant
        marks = (mark_of_attribute(each, node.name, called=False) for each in functions)
        return found.union(filter(None, marks))

    def Item(self, frame: Frame, index: NodeId, node: n.Item) -> Values:
        base = frame.values[node.base]
        found = self._inference.steps.take(base, v.ItemStep(node.part))
        return found | self._inference.items.for_class(base, frame.values[node.key]) if node.key else found

    def Call(self, frame: Frame, index: NodeId, node: n.Call) -> Iterable[Value]:
        inference, arguments = self._inference, frame.arguments(node.arguments)
        callees = inference.duties.callees(frame, node.callee)
        if frame.has_entry(node):
            callees = frozenset(
                each for each in callees if type(each) is not v.Method or each.owner != v.DICT
            )
        if inference.outside.view.framework and inference.opacity.is_opaque(frame, node.callee):
            entries = (inference.outside.entry(each.name) for each in callees if type(each) is v.Outside)
            handles = (v.Object(each.returns) for each in entries if each.opaque and each.returns)
            return {v.GRANT, *handles, *inference.duties.remote_result(arguments)}
        return inference.calls.result(callees, arguments, frame.site_of(node))

    def Binary(self, frame: Frame, index: NodeId, node: n.Binary) -> Iterable[Value]:
        return self._inference.operators.result(
            frame.values[node.left], frame.values[node.right], node.operator
        )

    def Union(self, frame: Frame, index: NodeId, node: n.Union) -> Values:
        if node.options and node.options[-1] > index:
            frame.repeats = True
        return NO_VALUE.union(*map(frame.values.__getitem__, node.options))

    def Holding(self, frame: Frame, index: NodeId, node: n.Holding) -> Iterable[Value]:
        contents: Iterable[Value] = frame.values[node.content]
        return self._inference.widening.hold(node.part, contents, written_out=node.written_out)

    def Extended(self, frame: Frame, index: NodeId, node: n.Extended) -> Iterable[Value]:
        """Returns what `owner.name = content` adds to the values of `owner` itself.

        An outside result has no slots, so it keeps all the content here. Otherwise only what slots would miss
        is kept: orders on a local's object, and marks of shared containers on a handed-in one.
        """
        owners, content = frame.values[node.base], frame.values[node.content]
        if v.FOREIGN not in owners:
            is_local = type(frame.nodes[n.first_value(node.base, frame.nodes)]) is not n.Parameter
            is_public = not node.name.startswith("_")  # a private mapping is there for looking things up
            orders = [
                each for each in content if is_local and has_order(v.innermost(each), mappings=is_public)
            ]
            marks = filter(can_be_filled, content if any(map(v.is_handed_in, owners)) else ())
            content = frozenset((*orders, *marks))
        return self._inference.widening.hold(n.Part(n.PartKind.ATTRIBUTE, node.name), content)

    def Reassigned(self, frame: Frame, index: NodeId, node: n.Reassigned) -> Iterable[Value]:
        """The shared object or the set that was at that part is there no longer."""
        values, sets = unshared_at(frame.values[node.base], node.part), self._inference.sets
        held = (each.content for each in values if type(each) is v.Holds and each.part == node.part)
        gone = (each for each in held if sets.is_unordered(each) or has_order(each, mappings=True))
        return values.difference(v.Holds(node.part, each) for each in gone)

    def Removed(self, frame: Frame, index: NodeId, node: n.Removed) -> Iterable[Value]:
        values = frame.values[node.base]
        if node.part == n.VALUE:
            return [each for each in values if type(each) is not v.Given]
        return [
            each for each in values if not (isinstance(each, v.Given | v.Holds) and each.part == node.part)
        ]

    def Added(self, frame: Frame, index: NodeId, node: n.Added) -> Iterable[Value]:
        call = frame.nodes[node.call]
        assert isinstance(call, n.Call)
        callee, arguments, site = (
            frame.nodes[call.callee],
            frame.arguments(call.arguments),
            frame.site(call.offset),
        )
        if node.argument is not None:
            callees = frame.values[call.callee]
            added = set(self._inference.calls.added_to(callees, arguments, node.argument))
            is_helper = node.order and v.Outside not in map(type, callees)
            if is_helper and any(type(each) is v.Holds and each.part in (n.ELEMENT, n.KEY) for each in added):
                added |= frame.values[node.order]
            is_empty = type(frame.nodes[call.arguments[node.argument].node]) is n.Builtin
            # An object that is made with an empty container may keep it, and fill it later.
            return (
                (*added, v.Holds(n.ELEMENT, v.LOST), v.Holds(n.VALUE, v.LOST))
                if is_empty and v.Class in map(type, callees)
                else added
            )
        assert isinstance(callee, n.Attribute)
        return self._inference.methods.added_by(frame.values[callee.base], callee.name, arguments, site)

    def Parameter(self, frame: Frame, index: NodeId, node: n.Parameter) -> Iterable[Value]:
        given: Collection[Value] = frame.bound.get(index) or self._unbound(frame, index, node)
        if v.OMITTED in given:
            given = {*given, *frame.values[node.default]} - {v.OMITTED}
        if node.declared:
            given = self._inference.grants.declared(given, frame.values[node.declared])
        return (*given, v.Object(node.container)) if node.container else given

    def _unbound(self, frame: Frame, index: NodeId, node: n.Parameter) -> Values:
        """Returns the values of a parameter that the specialisation does not bind. (`Mode`)"""
        call = frame.call
        if call is None or node.function > call.function.index:
            return v.only(v.Pending(v.ParameterSlot(frame.code.id, index)))
        if call.mode is Mode.SUMMARY:
            return v.only(v.Pending(v.ArgumentSlot(index)))
        if call.mode is Mode.CALLED or node.function != call.function.index:
            return NO_VALUE
        passing = next(
            each.passing for each in frame.code.body.functions[node.function].inputs if each.node == index
        )
        return _HANDED_IN_STARS.get(passing) or frozenset(
            (v.HANDED_IN, v.OMITTED if node.default else v.HANDED_IN)
        )

    def Lambda(self, frame: Frame, index: NodeId, node: n.Lambda) -> Iterable[Value]:
        function = v.FunctionId(frame.code.id, node.function)
        found: set[Value] = {v.Closure(function)}
        for parameter in node.captured:
            frame.repeats |= parameter > index
            found.update(self._inference.widening.closure(function, parameter, frame.values[parameter]))
        return found

    def ClassObject(self, frame: Frame, index: NodeId, node: n.ClassObject) -> Iterable[Value]:
        return (v.Class(v.ClassId(frame.code.id, node.index)),)

    def Super(self, frame: Frame, index: NodeId, node: n.Super) -> Iterable[Value]:
        """Where the receiver is not known exactly, it is taken to be any instance of the class."""
        for owner in frame.values[node.owner]:
            if type(owner) is not v.Class:
                continue
            for receiver in frame.values[node.receiver]:
                if type(receiver) is v.Instance or type(receiver) is v.Class:
                    yield v.Super(owner.id, receiver)
                elif type(receiver) is v.Shared:
                    yield receiver
                else:
                    yield v.Super(owner.id, v.Instance(owner.id, v.Origin.ANY))

    def Described(self, frame: Frame, index: NodeId, node: n.Described) -> Iterable[Value]:
        return self._inference.transfer.functions.described(node.role, frame.values[node.value])

    def InstanceOf(self, frame: Frame, index: NodeId, node: n.InstanceOf) -> Iterable[Value]:
        types = frame.values[node.annotation] if node.annotation else v.only(v.FOREIGN)
        return self._inference.grants.instances(types, bare=node.bare)

    def TypeArguments(self, frame: Frame, index: NodeId, node: n.TypeArguments) -> Iterable[Value]:
        widening = self._inference.widening
        held = (
            each
            for each in frame.values[node.arguments]
            if (type(each) is v.Object and widening.matters(each))
            or (type(each) is v.Instance and each.origin is v.Origin.ANY)
        )
        is_first_party = v.Class in map(type, frame.values[node.generic])
        return [widening.unknown(v.Reason.DEPTH, each) for each in held] if is_first_party else ()

    def Alias(self, frame: Frame, index: NodeId, node: n.Alias) -> Iterable[Value]:
        classes = (
            each for each in frame.values[node.named] if type(each) is v.Class or type(each) is v.Outside
        )
        return (v.Alias(frame.code.id, index), *classes)

    def Declared(self, frame: Frame, index: NodeId, node: n.Declared) -> Iterable[Value]:
        values = frame.values[node.value]
        return (
            self._inference.grants.declared(values, frame.values[node.annotation])
            if node.annotation
            else values
        )

    def Lasting(self, frame: Frame, index: NodeId, node: n.Lasting) -> Iterable[Value]:
        written = frame.nodes[node.value]
        if type(written) is n.Declared and v.are_scalars(frame.values[written.annotation]):
            node = replace(node, only_containers=True)  # what is of no known type is then no container
        is_alias = type(written) in (n.Global, n.Import, n.Attribute)
        sharing, module = self._inference.sharing, frame.code.id.module
        return sharing.lasting(frame.values[node.value], module, node, is_alias=is_alias)

    def Captured(self, frame: Frame, index: NodeId, node: n.Captured) -> Iterable[Value]:
        is_own = frame.call is not None and frame.call.function.index == node.function
        marks = frame.bound.get(LASTING, ()) if is_own else ()
        return self._inference.sharing.of_captured(frame.values[node.value], marks)

    def Narrowed(self, frame: Frame, index: NodeId, node: n.Narrowed) -> Iterable[Value]:
        return self._inference.narrowing.passing(frame.values[node.value], node.test)

    def Filtered(self, frame: Frame, index: NodeId, node: n.Filtered) -> Iterable[Value]:
        inference, values, known = self._inference, frame.values[node.value], frame.values[node.operand]
        if not node.operand:
            return values
        if node.test is n.Test.IDENTITY:
            return inference.sharing.other_than(values, known)
        if node.test is n.Test.EXACT_TYPE:
            return inference.type_tests.not_exactly(values, known)
        return inference.type_tests.passing(values, known, outcome=node.outcome)

    def Guarded(self, frame: Frame, index: NodeId, node: n.Guarded) -> Values:
        return frame.values[node.value] if self._inference.branches.may_pass(frame, node.guards) else NO_VALUE

    def OrderOf(self, frame: Frame, index: NodeId, node: n.OrderOf) -> Iterable[Value]:
        sources, containers = frame.values[node.source], frame.values[node.container]
        sets = self._inference.sets
        return sets.filled(
            sets.growing(containers, node.growth, sources), sources, frame.site(node.offset), node.row
        )
