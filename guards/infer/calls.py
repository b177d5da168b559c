"""What calls return.

A first-party function is evaluated once for each receiver, with a pending value for each argument. That is
its *summary*, and each call fills it in. So a `Path` or a set keeps its type through helpers with no
annotations.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from msgspec.structs import replace

from guards.catalogue.behaviour import Trait
from guards.infer import values as v
from guards.infer.members import instance_of
from guards.infer.narrowing import may_fail
from guards.infer.outside import TRUSTED
from guards.infer.points import Mode, Specialisation
from guards.infer.sharing import can_be_filled, marks_in, part_marks
from guards.infer.steps import is_open
from guards.infer.values import Argument, Arguments, Site, Term, Value, Values
from guards.ir import nodes as n
from guards.ir.facts import Function, Passing
from guards.ir.nodes import NodeId, PartKind, Test
from guards.ir.uses import ENTERING

if TYPE_CHECKING:
    from guards.infer.inference import Inference


_LEFT_OUT = v.only(v.OMITTED)
_OTHER = v.only(v.PLAIN)
_TRACER = v.only(v.Given(n.RESULT))
"""In place of an argument, it shows which parameter that goes to."""


class _Target(Term):
    function: v.FunctionId
    receiver: v.Instance | v.Class | None


class _Summary(Term):
    call: Specialisation
    argument: NodeId | None


class _PendingPart(Term):
    call: Specialisation
    argument: NodeId | None


@dataclass(slots=True)
class Callee:
    """A first-party function, with all the values of its captured variables gathered."""

    function: v.FunctionId
    receiver: v.Instance | v.Class | None
    captured: list[v.Binding] = field(default_factory=list)

    @property
    def is_granted(self) -> bool:
        return type(self.receiver) is v.Instance and self.receiver.origin is v.Origin.HANDED_IN


def first_party(values: Iterable[Value]) -> Iterable[Callee]:
    """Returns the first-party functions among the values, one `Callee` for each function and receiver."""
    found: dict[_Target, Callee] = {}
    for value in values:
        if type(value) is v.Bound:
            closure, target = value.function, _Target(value.function.function, value.receiver)
        elif type(value) is v.Closure:
            closure, target = value, _Target(value.function, None)
        else:
            continue
        callee = found.get(target) or found.setdefault(target, Callee(target.function, target.receiver))
        if closure.captured:
            callee.captured.append(closure.captured)
    return found.values()


class Calls:
    def __init__(self, inference: "Inference") -> None:
        self._inference = inference
        self._program = inference.program

    def result(self, callees: Values, arguments: Arguments, site: Site | None = None) -> set[Value]:
        inference = self._inference
        found: set[Value] = set()
        has_functions, pending = False, []
        for callee in callees:
            if type(callee) is v.Closure or type(callee) is v.Bound:
                has_functions = True
            elif type(callee) is v.Outside:
                found.update(inference.transfer.of_name(callee.name, arguments, site))
                if bound := inference.methods.bound_to_first(callee.name, arguments):
                    found.update(self.result(bound, arguments[1:]))
            elif type(callee) is v.Method:
                found.update(inference.methods.result(callee, arguments))
            elif type(callee) is v.Pending:
                pending.append(callee)
            else:
                found.update(self._other(callee, arguments, site, callees))
        found.update(inference.deferring.results(pending, arguments))
        if has_functions:
            marks = marks_in(callees)
            for each in first_party(callees):
                found.update(self._returned(each, arguments, marks))
        return found

    def again(self, callees: Iterable[Value], arguments: Arguments) -> Values:
        """Returns the result of a call that another call leads to, as `map(f, xs)` leads to one of `f`.

        Unlike `result`, it goes through the solver, since the inner call may lead back to the outer one.
        """
        return self._inference.steps.take(frozenset(callees), v.CallStep(arguments))

    def special(self, receivers: Values, name: str, arguments: Arguments = ()) -> Values:
        """The result of a special method, for those of the receivers whose classes define it."""
        return self.again(self.special_methods(receivers, name), arguments)

    def special_methods(self, receivers: Values, name: str) -> Values:
        """Returns the method `name`, bound to each instance that defines it, with the receivers' marks."""
        classes, members = self._inference.classes, self._inference.members
        found: set[Value] = set()
        for receiver in receivers:
            if type(receiver) is v.Instance and (lookup := classes.lookup(receiver.id, name)).definitions:
                held = (each for each in members.defined(receiver, lookup) if type(each) is not v.Instance)
                found.update(members.bind(held, receiver, v.NO_VALUE))
        return frozenset(found | marks_in(receivers) if found else found)

    def looked_up(self, fallbacks: Values, name: str) -> Values:
        """Returns what the `__getattr__` functions in `fallbacks` give for the attribute `name`.

        A lone function is evaluated with that very name, which a summary would not tell from other strings.
        """
        arguments = (Argument(v.only(v.Text(name))),)
        match [*first_party(fallbacks)]:
            case [Callee(captured=[]) as callee] if len(fallbacks) == 1 and not callee.is_granted:
                function = self._program.function(callee.function)
                given = self.given(callee, function, arguments, v.NO_VALUE)
                bindings = frozenset(v.Binding(node, each) for node in given for each in given[node])
                call = Specialisation(callee.function, bindings)
                return self._inference.evaluator.in_call(call, function.result)
        return self.again(fallbacks, (Argument(v.only(v.TEXT)),))

    def _other(
        self, callee: Value, arguments: Arguments, site: Site | None, callees: Values
    ) -> Iterable[Value]:
        inference = self._inference
        match callee:
            case v.Class():
                return self._constructed(callee, arguments, site)
            case v.Instance(origin=origin):
                own = marks_in(callees) | {callee}
                results = self.special(own, "__call__", arguments)
                if inference.classes.has_trait(callee.id, Trait.SURROUNDS):
                    results = results.union(*(self.special_methods(own, each) for each in ENTERING))
                    results |= arguments[0].values if arguments else v.NO_VALUE
                return results | {v.GRANT} if origin is v.Origin.HANDED_IN else results
            case v.Inherited():
                shared = inference.shared_parts.of_copy(callee, marks_in(callees), arguments)
                return (*inference.methods.inherited(callee, arguments), *shared)
            case v.HandedIn(typed):
                return (v.HandedIn(typed, derived=True),)
            case v.Holds(part, content) if part.kind is PartKind.RESULT:
                return (content,)
            case v.Partial(function):
                return self.again([function], self.completed(callee, arguments))
            case v.Getter(steps, gathers) if arguments:
                found = inference.steps.follow(arguments[0].values, steps)
                return {v.TUPLE, *inference.widening.hold(n.ELEMENT, found)} if gathers else found
            case v.Described(n.Role.STATIC, function):
                return self.again([function], arguments)
            case v.RecordMaker():
                return inference.transfer.records.record(callee, arguments)
            case v.Unknown():
                return self._of_unknown(callee, arguments)
            case v.Object(granted=True):
                return (v.PLAIN if callee == v.CALLABLE else v.GRANT,)  # its annotation tells the rest
            case v.Object(type_name):
                returns = inference.outside.member(type_name, "__call__").returns
                made = inference.transfer.typed(returns, callee) if returns else ()
                return (*made, *inference.transfer.holding_any(arguments))
            case v.Alias():
                return (v.FOREIGN,)
            case v.Marker():
                return inference.duties.result(callee, arguments)
        return ()

    def completed(self, partial: v.Partial, arguments: Arguments) -> Arguments:
        """The arguments of a `partial`, and then those of its call.

        A pending function may turn out to be this very partial, so its arguments must not pile up.
        """
        both = (*self._inference.partials.replaced(partial, arguments), *arguments)
        if type(partial.function) is v.Pending and type(partial.function.slot) is not v.ArgumentSlot:
            widening = self._inference.widening
            handles = [each for one in both for each in one.values if widening.is_handle(each)]
            kept = frozenset({v.LOST, *(widening.unknown(v.Reason.DEPTH, each) for each in handles)})
            return Argument(kept, unpacked=True), Argument(kept, "", unpacked=True)
        return tuple(sorted(both, key=lambda each: each.keyword is not None))

    def _of_unknown(self, callee: v.Unknown, arguments: Arguments) -> Iterator[Value]:
        held = callee.held
        if held is None or callee.reason is v.Reason.COMPUTED:
            yield v.LOST
            yield from self._orders_from(held, callee.pattern) if type(held) is v.Instance else ()
        elif type(held) in (
            v.Closure,
            v.Bound,
            v.Class,
            v.Partial,
            v.Pending,
            v.Outside,
            v.Instance,
            v.Method,
        ):
            yield from self.again(
                [held],
                _without_pending(arguments)
                if type(held) is v.Pending and type(held.slot) is not v.ArgumentSlot
                else arguments,
            )
        if held is not None and type(held) not in (v.Closure, v.Bound):
            yield v.Unknown(v.Reason.DISTANCE, held) if callee.reason is v.Reason.COMPUTED else callee
        yield from self._inference.transfer.holding_any(arguments)

    def _orders_from(self, owner: v.Instance, pattern: str) -> Iterator[Value]:
        """Yields the sets and orders that `getattr(owner, name)()` may return, for a name that fits.

        If no part of the name is spelt out, sets are left out: they are likely to come from another method.
        """
        inference = self._inference
        names = [each for each in inference.classes.fitting(owner.id, [pattern]) if each[-2:] != "__"]
        methods = (each for name in names for each in self.special_methods(v.only(owner), name))
        for each in self.again(filter(v.is_code, methods), v.ANY_GRANTS):
            is_set = type(each) is v.Object and inference.sets.is_set(each)
            if type(each) is v.Unordered or (is_set and pattern != v.ANY_NAME):
                yield each

    def _constructed(self, made: v.Class, arguments: Arguments, site: Site | None) -> Iterator[Value]:
        inference = self._inference
        if (
            inference.outside.declared
            and inference.outside.declaration(self._program.class_name(made.id)) == TRUSTED
        ):
            yield v.Instance(made.id, v.Origin.HANDED_IN)
            return
        is_enum = inference.classes.is_enum(made.id)
        yield instance_of(made, None if is_enum else site)
        yield from inference.members.marks_of_members(made.id) if is_enum else ()
        if inference.classes.is_metaclass(made.id):  # the class is like its bases
            yield from inference.transfer.holding_any(arguments[1:2])
        lookup = inference.classes.lookup(made.id, "__new__")
        if lookup.definitions:
            makers = inference.members.bind(inference.members.defined(made, lookup), made, v.NO_VALUE)
            results = self.again(makers, (Argument(v.only(made)), *arguments))
            yield from (each for each in results if type(each) is v.Instance and each.id != made.id)
            yield from filter(inference.widening.is_handle, results)

    def given(
        self, callee: Callee, function: Function, arguments: Arguments, marks: Values
    ) -> dict[NodeId, Values]:
        """What a call gives to each parameter, and what the function has captured."""
        arguments = (*self._inference.duties.supplied(callee.function), *arguments)
        if callee.receiver is not None:
            own = self._inference.sharing.on(callee.receiver, marks)
            arguments = (Argument(own | {callee.receiver}), *arguments)
        given = self._inference.matching.match(function.inputs, arguments)
        for binding in callee.captured:
            given[binding.parameter] = given.get(binding.parameter, v.NO_VALUE) | {binding.value}
        return given

    def sure(self, callee: Callee, function: Function, arguments: Arguments) -> Iterator[n.Guard]:
        """The parameters to which the call is sure to give None, or something false or true."""
        for test in {each.sure for each in arguments if each.sure}:
            traced = (replace(each, values=_TRACER if each.sure is test else _OTHER) for each in arguments)
            given = self.given(callee, function, tuple(traced), v.NO_VALUE)
            yield from (
                n.Guard(each.node, test)
                for each in function.inputs
                if each.used and given[each.node] == _TRACER
            )

    def _returned(self, callee: Callee, arguments: Arguments, marks: Values) -> Iterable[Value]:
        inference, function = self._inference, self._program.function(callee.function)
        if v.Duty.BOUNDARY in inference.duties.of(callee.function):
            return inference.duties.declared_result(callee.function)
        found = self._summarised(callee, function, None, arguments, marks)
        if function.is_cached:
            found |= part_marks(inference.sharing.on(callee.receiver, marks))
        outside, symbol = inference.outside, callee.function.symbol
        is_trusted = outside.declared and outside.declaration(self._program.name(symbol)) == TRUSTED
        if not (is_trusted or callee.is_granted):
            return found
        return *map(inference.grants.granted, found), *filter(can_be_filled, () if is_trusted else found)

    def _summarised(
        self, callee: Callee, function: Function, argument: NodeId | None, arguments: Arguments, marks: Values
    ) -> set[Value]:
        """Returns the callee's summary, filled in with this call's arguments.

        With an `argument`, the summary is of what the callee puts into that parameter, and not of its result.
        What decides the callee's branches is bound first, so that the summary can leave some out.
        """
        inference = self._inference
        marks = marks and inference.sharing.on(callee.receiver, marks)
        given = self.given(callee, function, arguments, marks)
        bindings, nodes = [], self._program.code(callee.function.symbol).body.nodes
        is_written_out = not any(each.unpacked for each in arguments)
        for each in function.inputs:
            if (
                each.tested
                and given[each.node] == _LEFT_OUT
                and is_written_out
                and type(nodes[each.default]) is n.Literal
            ):
                bindings.append(v.Binding(each.node, v.OMITTED))
                continue
            if v.OMITTED in given[each.node]:
                default = inference.evaluator.at_import(callee.function.symbol, each.default)
                given[each.node] = given[each.node] - {v.OMITTED} | default
            if each.compared and _is_one_choice(given[each.node]):  # a factory picks by it
                bindings += (v.Binding(each.node, one) for one in given[each.node])
                continue
            is_function = each.used and _are_functions(given[each.node])  # it may be tested further on
            if each.tested or is_function:
                with_truth = inference.narrowing.with_truth
                passed = Test.FUNCTION if is_function else _test_passed(with_truth(given[each.node]))
                bindings.append(v.Binding(each.node, v.Pending(v.ArgumentSlot(each.node), (), passed)))
        bindings += _captured_receiver(callee)
        first, receiver = function.inputs[0] if function.inputs else None, callee.receiver
        if receiver is None or first is None or first.passing not in (Passing.POSITION, Passing.EITHER):
            return self._filled_in(callee.function, bindings, argument, given, marks)
        bindings = [each for each in bindings if each.parameter != first.node]
        if marks:
            bindings.append(
                v.Binding(first.node, replace(v.ANY_SHARED, identity=v.Identity("", receiver.id)))
            )
        general = v.Instance(receiver.id) if type(receiver) is v.Instance and receiver.site else receiver
        found = self._filled_in(
            callee.function, [*bindings, v.Binding(first.node, general)], argument, given, marks
        )
        if general is receiver:
            return found
        slots = (frozenset([*bindings, v.Binding(first.node, each)]) for each in (general, receiver))
        folded, own = (v.Pending(v.ResultSlot(callee.function, each, argument)) for each in slots)
        return {receiver if each == general else own if each == folded else each for each in found}

    def _filled_in(
        self,
        function: v.FunctionId,
        bindings: list[v.Binding],
        argument: NodeId | None,
        given: dict[NodeId, Values],
        marks: Values,
    ) -> set[Value]:
        """Substitutes the `given` arguments into the summary for these bindings.

        If the solver gives the summary up, the result is lost, and may hold any of the arguments.
        """
        call = Specialisation(function, frozenset(bindings), Mode.SUMMARY)
        is_long = self._program.code(function.symbol).is_long
        summary = self._inference.solver.summary(self._summary, _Summary(call, argument), is_long=is_long)
        if summary is not None:
            return self._inference.steps.substitute(summary, given, marks)
        found = {v.LOST, *self._inference.transfer.holding_any(tuple(map(Argument, given.values())))}
        if argument is None:
            declared = self._inference.evaluator.at_import(
                function.symbol, self._program.function(function).declared
            )
            return self._inference.grants.declared(found, declared) if declared else found
        widening = self._inference.widening
        found = {each for each in found if not widening.is_fragile(each)}
        return widening.hold(n.ELEMENT, found) | widening.hold(n.VALUE, found)

    def _summary(self, question: _Summary) -> Values:
        call = question.call
        folded = v.Pending(v.ResultSlot(call.function, call.bindings, question.argument))
        widening = self._inference.widening
        values = self._output(call, question.argument)
        return frozenset([folded if _is_foldable(each) else widening.blurred(each) for each in values])

    def _output(self, call: Specialisation, argument: NodeId | None) -> Values:
        function = self._program.function(call.function)
        added = (each.added for each in function.inputs if each.node == argument)
        node = function.result if argument is None else next(added, n.NO_NODE)
        return self._inference.evaluator.summarise(call.function.symbol, node, call)

    def pending_part(self, slot: v.ResultSlot) -> Values:
        """Returns the pending values of a summary that the `ResultSlot` stands for."""
        call = Specialisation(slot.function, slot.bindings, Mode.SUMMARY)
        question = _PendingPart(call, slot.argument)
        is_long = self._program.code(slot.function.symbol).is_long
        return self._inference.solver.summary(self._pending_part, question, is_long=is_long) or v.NO_VALUE

    def _pending_part(self, question: _PendingPart) -> Values:
        call = question.call
        values = self._output(call, question.argument)
        return frozenset(filter(_is_foldable, values))

    def added_to(self, callees: Values, arguments: Arguments, place: int) -> Iterator[Value]:
        """What the call puts into its argument at that place."""
        inference = self._inference
        for callee in first_party(callees):
            function = self._program.function(callee.function)
            if not any(each.added for each in function.inputs):
                continue
            traced = (
                *arguments[:place],
                Argument(_TRACER, arguments[place].keyword),
                *arguments[place + 1 :],
            )
            given = self.given(callee, function, traced, v.NO_VALUE)
            for each in function.inputs:
                if each.added and given[each.node] == _TRACER:
                    yield from self._summarised(callee, function, each.node, arguments, v.NO_VALUE)
        others = [
            each for index, argument in enumerate(arguments) if index != place for each in argument.values
        ]
        for value in callees:
            if type(value) is v.Outside and not place and inference.outside.entry(value.name).mutates:
                yield from inference.widening.hold(n.ELEMENT, others)
            elif type(value) is v.Pending or value == v.LOST:
                objects = (each for each in others if type(v.innermost(each)) is v.Object)
                kept = (  # a pending callee shows in the end where it puts a set
                    each
                    for each in objects
                    if value == v.LOST or not inference.sets.is_set(v.innermost(each))
                )
                yield from inference.widening.hold(n.ELEMENT, filter(inference.widening.matters, kept))
        yield from inference.deferring.put_by(
            (each for each in callees if type(each) is v.Pending), arguments, place
        )


def _without_pending(arguments: Arguments) -> Arguments:
    """Nothing is relayed to a callee that is only a guess."""
    return tuple(
        replace(each, values=frozenset(one for one in each.values if type(v.innermost(one)) is not v.Pending))
        for each in arguments
    )


def _captured_receiver(callee: Callee) -> Iterator[v.Binding]:
    """Yields the bindings of each captured variable that holds just one instance.

    The summary then knows that instance, as it knows a method's receiver. Left pending, a call of one of its
    methods would lose its arguments.
    """
    for parameter in {each.parameter for each in callee.captured}:
        own = [each for each in callee.captured if each.parameter == parameter]
        if [type(each.value) for each in own if type(each.value) is not v.Shared] == [v.Instance]:
            yield from own


def _is_foldable(value: Value) -> bool:
    """Tells whether the value is pending and needs no argument, so that a `ResultSlot` can replace it."""
    return type(v.innermost(value)) is v.Pending and not is_open(value)


def _is_one_choice(values: Values) -> bool:
    """Whether they stand for one string, or for one member of an enum."""
    kinds = {*map(type, values)}
    return len(kinds) == len(values) > 0 and all(type(each) is v.Text or v.is_member(each) for each in values)


def _are_functions(values: Values) -> bool:
    return bool(values) and not any(may_fail(each, Test.FUNCTION) for each in values)


def _test_passed(values: Values) -> Test | None:
    """The strictest test that all the values pass."""
    for test in (Test.TRUE, Test.NOT_NONE):
        if not any(may_fail(each, test) for each in values):
            return test
    return None
