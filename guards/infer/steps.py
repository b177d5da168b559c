"""Takes steps from values, and fills in the pending values of a summary.

A step is an attribute, an item, a call or the like. Taken from a pending value, it is only remembered. When
the slot's contents are known, the same steps are taken from those.
"""

from collections.abc import Iterable, Iterator, Mapping
from functools import lru_cache
from typing import TYPE_CHECKING, assert_never

from guards.infer import values as v
from guards.infer.sharing import as_part, part_marks
from guards.infer.values import Step, Tagged, Value, Values
from guards.ir.nodes import NodeId

if TYPE_CHECKING:
    from guards.infer.inference import Inference

_WRAPPING = frozenset({v.Pending, v.Holds, v.Unknown, v.Closure, v.Bound, v.Method, v.Partial, v.Described})


class Derivation(Tagged):
    """The question of what a step gives from these values."""

    values: Values
    step: Step


class Steps:
    def __init__(self, inference: "Inference") -> None:
        self._inference = inference
        self._widening = inference.widening
        self._ask = inference.solver.ask

    def take(self, values: Values, step: Step) -> Values:
        return self._ask(self._take, Derivation(values, step)) if values else values

    def _take(self, question: Derivation) -> Iterable[Value]:
        inference, values, step = self._inference, question.values, question.step
        if isinstance(step, v.AttributeStep):
            return inference.attributes.of(values, step)
        match step:
            case v.ItemStep(part):
                return inference.items.of(values, part)
            case v.CallStep(arguments, int(place)):
                return inference.calls.added_to(values, arguments, place)
            case v.CallStep(arguments):
                return inference.calls.result(values, arguments)
            case v.OperatorStep(operator, reflected):
                return inference.operators.one_side(values, v.NO_VALUE, operator, reflected=reflected)
            case v.OrderStep(order):
                return inference.sets.order_from(values, order)
            case v.NarrowStep(test):
                return inference.narrowing.passing(values, test)
            case v.TypeStep(types, exact=True):
                return inference.type_tests.not_exactly(values, types)
            case v.TypeStep(types, outcome):
                return inference.type_tests.passing(values, types, outcome=outcome)
            case v.NotableStep():
                return [*filter(self._is_notable, values), *self._put_off(values, step)]
            case v.UnsharedStep():
                return [each for value in values for each in inference.sharing.unshared(value, step)]
            case v.MarkStep(mark):
                return (mark,)
            case v.CopyStep(function):
                return inference.transfer.of_name(function, (v.Argument(values),), None)
            case v.IfNoneStep(result):
                untested = (each for each in values if type(each) is v.Pending and not each.passed)
                later = self._put_off(untested, step)
                return [*later, result] if v.NONE in values else later
            case v.VagueStep():
                return [
                    *(each for value in values for each in self._anything_from(value)),
                    *self._made_by(values),
                ]
            case _:
                assert_never(step)

    def _put_off(self, values: Iterable[Value], step: Step) -> list[Value]:
        """The pending ones among the values, each with the step remembered."""
        waiting = (each for each in values if type(each) is v.Pending)
        return [one for each in waiting for one in self._widening.further(each, step)]

    def _is_notable(self, value: Value) -> bool:
        held = value.content if type(value) is v.Holds else None
        return (
            type(value) is v.Closure
            or isinstance(held, v.Closure | v.Bound)
            or self._widening.is_handle(value)
        )

    def _anything_from(self, value: Value) -> Iterable[Value]:
        """Returns what any number of forgotten steps may give. From an instance, that is a lost value."""
        inner = v.innermost(value)
        if type(inner) is v.Pending:
            return self._widening.further(inner, v.VAGUE)
        if type(inner) is v.Instance and inner.origin is v.Origin.HANDED_IN:
            return (v.GRANT,)
        if type(inner) is v.Class:  # no code need have made one, so no name may match its methods
            return v.LOST, v.Unknown(v.Reason.DISTANCE, inner)
        if type(inner) is v.Instance:
            return (v.LOST,)
        if (
            type(inner) is v.Closure
            and inner.captured
            and type(inner.captured.value) in (v.Instance, v.Class)
        ):
            return v.LOST, v.Unknown(v.Reason.DISTANCE, inner)
        if type(value) is v.Unknown and value.reason is v.Reason.DEPTH:  # no step tells where it lies
            return (value,)
        if value == v.NONE or (type(inner) is v.Outside and not self._widening.matters(inner)):
            return (v.FOREIGN,)
        return (self._widening.unknown(v.Reason.DISTANCE, value),)

    def _made_by(self, values: Values) -> Iterator[Value]:
        """Yields what matters of the results of the functions given, which a forgotten step may call."""
        held = map(v.innermost, values)
        functions = (each for each in held if type(each) is v.Closure and each.captured is None)
        for each in self._inference.calls.again(functions, v.ANY_GRANTS):
            is_named = type(each) is v.Shared and each.identity is not None
            if is_named or (type(each) is v.Object and self._widening.matters(each)):
                yield each
            elif type(each) is v.Instance and each.origin is v.Origin.MADE:
                yield v.LOST

    def follow(self, values: Values, steps: Iterable[Step]) -> Values:
        for step in steps:
            values = self.take(values, step)
        return values

    def substitute(
        self, summary: Iterable[Value], given: Mapping[NodeId, Values], marks: Values
    ) -> set[Value]:
        """Fills in a summary with one call's arguments. `marks` say which shared objects the receiver is."""
        found: set[Value] = set()
        for value in summary:
            if type(value) in _WRAPPING or type(value) is v.Shared:
                found.update(self._substituted(value, given, marks))
            else:
                found.add(value)
        return found

    def _substituted(self, value: Value, given: Mapping[NodeId, Values], marks: Values) -> Iterable[Value]:
        if not is_open(value):
            return (value,)
        widening = self._widening
        match value:
            case v.Pending():
                return self._filled(value, given, marks)
            case v.Holds(part, content):
                inner = self._substituted(content, given, marks)
                return widening.hold(part, inner, written_out=type(content) is v.Holds)
            case v.Unknown(reason, held) if held is not None:
                return [widening.unknown(reason, each) for each in self._substituted(held, given, marks)]
            case v.Closure(function, v.Binding(parameter, captured)):
                return widening.closure(
                    function, parameter, frozenset(self._substituted(captured, given, marks))
                )
            case v.Bound(function, receiver):
                closures = self._substituted(function, given, marks)
                return [v.Bound(each, receiver) for each in closures if type(each) is v.Closure]
            case v.Method(owner, name):
                return self.take(frozenset(self._substituted(owner, given, marks)), v.AttributeStep(name))
            case v.Described(role, function):
                return self._inference.transfer.functions.described(
                    role, self._substituted(function, given, marks)
                )
            case v.Partial(function, arguments):
                functions = self._substituted(function, given, marks)
                return self._inference.partials.of(functions, self._arguments(arguments, given, marks))
        return part_marks(marks) if value == v.ANY_SHARED else marks

    def _filled(self, pending: v.Pending, given: Mapping[NodeId, Values], marks: Values) -> Iterable[Value]:
        slot = pending.slot
        values = (
            given.get(slot.parameter, v.NO_VALUE) if type(slot) is v.ArgumentSlot else v.only(v.Pending(slot))
        )
        for step in pending.steps:
            if type(step) is v.CallStep:
                step = v.CallStep(self._arguments(step.arguments, given, marks), step.filling)
            values = self.take(values, step)
        return self._inference.narrowing.passing(values, pending.passed) if pending.passed else values

    def _arguments(
        self, arguments: v.Arguments, given: Mapping[NodeId, Values], marks: Values
    ) -> v.Arguments:
        return tuple(
            v.Argument(frozenset(self.substitute(each.values, given, marks)), each.keyword, each.unpacked)
            if each.values
            else each
            for each in arguments
        )


@lru_cache(maxsize=1 << 15)
def is_open(value: Value) -> bool:
    """Whether the value has a part that each call fills in."""
    return any(
        as_part(each) == v.ANY_SHARED or (type(each) is v.Pending and type(each.slot) is v.ArgumentSlot)
        for each in parts_of(value)
    )


def parts_of(value: Value) -> Iterator[Value]:
    """The value, and every value inside it."""
    pending = [value]
    for each in pending:
        yield each
        if type(each) is v.Pending:
            for step in each.steps:
                if type(step) is v.CallStep:
                    pending += (held for argument in step.arguments for held in argument.values)
        elif type(each) is v.Holds:
            pending.append(each.content)
        elif type(each) is v.Unknown and each.held is not None:
            pending.append(each.held)
        elif type(each) is v.Closure and each.captured is not None:
            pending.append(each.captured.value)
        elif type(each) is v.Bound or type(each) is v.Described:
            pending.append(each.function)
        elif type(each) is v.Method:
            pending.append(each.owner)
        elif type(each) is v.Partial:
            pending += (each.function, *(held for argument in each.arguments for held in argument.values))
