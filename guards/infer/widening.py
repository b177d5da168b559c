"""The caps that keep values finite, and what takes a value's place when it passes one.

Each cap gives a value that covers the one it replaces, so a lower cap may add findings but removes none. The
result does not depend on the order in which values arrive.
"""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cache

from guards.infer import values as v
from guards.infer.outside import Outside
from guards.infer.values import Arguments, Pending, Reason, Step, Value, Values
from guards.ir.nodes import ELEMENT, VALUE, NodeId, Part, PartKind, Scalar


@dataclass(frozen=True, slots=True)
class Caps:
    depth: int = 3
    """Containers around a value."""
    steps: int = 3
    """Attributes, items and calls that are remembered of a slot's value.

    A method call is one, and so is a loop over the items of a mapping.
    """
    argument_steps: int = 2
    """The same for an argument, in what a function returns."""
    relays: int = 2
    """Calls of pending functions, one inside the other, through which a pending argument is followed."""
    captures: int = 2
    """Closures inside closures."""
    inner_positions: int = 4
    """Positions that are told apart in a tuple inside another container."""
    pending: int = 300
    """Pending values of one expression, outside an exact summary. A `to_dict` has one for each field."""
    looped: int = 64
    """Those of them that further passes of a loop add."""
    slots: int = 12
    """Slots that they wait for. Past this, one slot holds them all."""
    summary: int = 300
    """Values of one expression in a summary, beside functions and classes. Past this, it is rough."""
    summary_pending: int = 64
    """The same, for those that are steps from a pending value."""
    rough: int = 16
    """Values in a rough summary. Past this, containers and the sites of instances are not told apart."""
    rough_calls: int = 1
    """Rough summaries inside each other."""
    objects: int = 12
    """First-party values that are told apart in a slot, and in what is computed from it."""
    values: int = 24
    """Values of any kind there."""
    specialisations: int = 8
    """Of one function. The arguments of further calls are joined."""


LARGE_SCOPE = 3_000_000
"""In a scope of more bytes, less is followed from one guarded function into another."""

CAPS = Caps()

_DETAILED = (PartKind.ENTRY, PartKind.POSITION)
_NEVER_HELD = frozenset({v.Omitted, v.Given, v.Super, v.RecordMaker})
_NOT_OURS = frozenset({v.Object, v.Outside, v.Module})
_DATA = frozenset({v.Plain, v.Text})
_COUNTED = frozenset({v.AttributeStep, v.ItemStep, v.CallStep, v.OperatorStep})
_VIEWS = frozenset({"copy", "items", "keys", "values"})
_EACH = v.ItemStep(ELEMENT)
_ITEMS = (v.AttributeStep("items", called=True), v.CallStep())
_VALUES = (v.AttributeStep("values", called=True), v.CallStep())
_LOST = v.only(v.LOST)
_VAGUE = v.VAGUE
_SCALARS = {
    Scalar.NUMBER: v.NUMBER,
    Scalar.NONZERO: v.NUMBER,
    Scalar.TRUE: v.NUMBER,
    Scalar.FALSE: v.NUMBER,
    Scalar.TEXT: v.TEXT,
}


class Widening:
    def __init__(self, outside: Outside, caps: Caps) -> None:
        self._outside = outside
        self.caps = caps
        self.essence = cache(self._essence)
        self.unknown = cache(self._unknown)
        self.matters = cache(self._matters)
        self.is_handle = cache(self._is_handle)
        self.remnant = cache(self._remnant)

    def blurred(self, value: Value) -> Value:
        """Text that no catalogue case turns on is just text, once it leaves the code that spells it out."""
        return v.TEXT if type(value) is v.Text and not self._outside.is_telling(value.text) else value

    def _essence(self, value: Value) -> Value | None:
        """What is worth keeping of a value in a slot. A container's type stands for plain contents."""
        if type(value) is v.Holds:
            inner = v.innermost(value)
            return value if type(inner) is v.HandedIn or self.matters(inner) else None
        if type(value) is v.Unknown and value.held is not None:
            is_faded = type(value.held) is v.Unordered or not self.matters(value)
            return v.FOREIGN if is_faded and value.reason is not Reason.DEPTH else value
        if type(value) is v.Outside and not self.matters(value):
            return v.FOREIGN
        return self.blurred(value)

    def _remnant(self, value: Value) -> Value:
        """What stands for a value among too many: itself if it is a handle, and else a lost one."""
        inner = v.innermost(value)
        if not self.is_handle(inner):
            return value if value == v.NONE else v.LOST
        return value if _depth(value) < 2 else v.Unknown(Reason.DEPTH, inner)

    def hold(self, part: Part, contents: Iterable[Value], *, written_out: bool = False) -> set[Value]:
        """A container with these contents at `part`.

        Code that puts containers into each other could make a value of every mix of keys and positions. So
        only the outermost keeps a literal key, unless the displays are `written_out` inside each other.
        """
        found: set[Value] = set()
        nested: list[v.Holds] = []
        for content in contents:
            if type(content) is v.Text:
                content = self.blurred(content)
            if type(content) is v.Plain and content.scalar is not Scalar.NONE:
                if plain := _SCALARS.get(content.scalar):
                    found.add(v.Holds(part if part.kind is PartKind.POSITION else _general(part), plain))
            elif type(content) is v.Holds:
                nested.append(content)
            elif type(content) is v.Pending and _VAGUE in content.steps:
                found.add(content)  # it stands for any container of what it holds
            elif type(content) not in _NEVER_HELD and content != v.TUPLE:
                found.add(v.Holds(part, content))
        is_shared = any(type(each.content) is v.Shared for each in nested)  # its type tells if it can change
        for each in nested:
            inner = v.innermost(each)
            if (
                type(inner) is v.HandedIn
                or self.matters(inner)
                or (is_shared and type(each.content) is v.Object)
            ):
                found.update(self._around(part, each, written_out=written_out))
        return found

    def _around(self, part: Part, container: v.Holds, *, written_out: bool) -> Iterable[Value]:
        inner = v.innermost(container)
        if _depth(container) >= self.caps.depth or (type(inner) is v.Pending and _has_arguments(inner)):
            return (
                self.further(inner, _VAGUE)
                if type(inner) is v.Pending
                else (self.unknown(Reason.DEPTH, inner),)
            )
        within = container.part
        is_early = within.kind is PartKind.POSITION and int(within.label or 0) < self.caps.inner_positions
        if not (written_out or is_early) and within.kind in _DETAILED:
            container = v.Holds(_general(within), container.content)
        return (v.Holds(part, container),)

    def _unknown(self, reason: Reason, value: Value) -> Value:
        """An unknown value that may be this one, or anything inside it."""
        held = v.innermost(value)
        if type(held) is v.Unknown:
            return v.LOST
        if type(held) in _NEVER_HELD or type(held) is v.Home or (type(held) in _DATA and held != v.NONE):
            return v.FOREIGN
        if type(held) is v.Object and not self._outside.matters(held):
            return v.FOREIGN
        if type(held) is v.Shared or (type(held) is v.Unordered and reason is not Reason.DEPTH):
            return v.FOREIGN  # what is computed from a shared object is seldom a part of it
        if reason is Reason.DISTANCE and type(held) in _NOT_OURS and not self.is_handle(held):
            return v.FOREIGN
        if type(held) is v.Pending and v.OrderStep in map(type, held.steps) and reason is not Reason.DEPTH:
            return v.FOREIGN  # it can only be an `Unordered`
        return held if type(held) is v.HandedIn and reason is not Reason.OUTSIDE else v.Unknown(reason, held)

    def part_of(self, value: v.Unknown) -> Value:
        """An attribute of an unknown value, or a result of its methods, may be what the value holds."""
        if v.is_matched_by_name(value):
            return v.LOST
        is_kept = (
            type(value.held) in (v.Instance, v.Class, v.Closure, v.Bound, v.Pending)
            and value.reason is not Reason.DISTANCE
        )
        return (
            value
            if is_kept or (type(value.held) is v.Object and not self._outside.is_set(value.held.type_name))
            else v.FOREIGN
        )

    def is_notable(self, value: Value) -> bool:
        inner = value
        while type(inner) is v.Holds:
            inner = inner.content
        return type(inner) is v.Object and self._outside.matters(inner)

    def _is_handle(self, value: Value) -> bool:
        """Whether it is, or holds, an outside object that bears on a rule and is no set."""
        inner = v.innermost(value)
        if (
            type(inner) is not v.Object
            or self._outside.ancestry(inner.type_name) & self._outside.behaviour.common
        ):
            return False
        return self.is_notable(value) and not self._outside.is_set(inner.type_name)

    def is_fragile(self, value: Value) -> bool:
        """Whether it is, or holds, a set, a shared object or an authority. A large graph may lose these."""
        inner = v.innermost(value)
        if type(inner) is v.Outside:
            return self._outside.is_authority(inner.name)
        if type(inner) is v.Method:
            return self.is_handle(inner.owner)
        is_set = type(inner) is v.Object and self._outside.is_set(inner.type_name)
        return is_set or type(inner) is v.Shared or type(inner) is v.Unordered

    def only_handles(self, arguments: Arguments) -> Arguments:
        return tuple(
            v.Argument(self._handles(each.values), each.keyword, each.unpacked) for each in arguments
        )

    def _handles(self, values: Values) -> Values:
        """Plain data stands for the rest, so that no branch is ruled out for want of them."""
        handles = frozenset(filter(self.is_handle, values))
        if not handles:
            return _LOST
        return handles if handles == values else handles | {v.PLAIN}

    def further(self, pending: Pending, step: Step) -> tuple[Pending, ...]:
        """The pending value after one more step."""
        slot, steps = pending.slot, pending.steps
        last = steps[-1] if steps else None
        if v.OrderStep in map(type, steps):
            return _after_order(pending, step)
        if _VAGUE in steps and type(step) is not v.OrderStep:
            return (v.Pending(slot, steps),)
        if step == _VAGUE:
            return (self.vague(pending),)
        if _VAGUE in steps and type(step) is v.OrderStep:
            step = v.OrderStep(v.Unordered(None, step.order.mapping))
        if type(step) not in _COUNTED:
            passed = pending.passed if type(step) is v.NarrowStep else None
            return (v.Pending(slot, (*_settled(steps, step), step), passed),)
        if type(step) is v.OperatorStep and last == step:
            return (v.Pending(slot, steps),)
        cap = self.caps.argument_steps if type(slot) is v.ArgumentSlot else self.caps.steps
        cap = min(cap, 1 + steps.index(v.NOTABLE)) if v.NOTABLE in steps else cap
        is_free = _goes_on(steps, step)
        if type(step) is v.AttributeStep and step.called and v.CallStep not in map(type, steps):
            cap += type(slot) is not v.ArgumentSlot  # so that a handle at the very end can still be used
        return (
            v.Pending(slot, (*steps, step) if is_free or _length(steps) < cap else (*_start(steps), _VAGUE)),
        )

    @staticmethod
    def vague(pending: Pending) -> Pending:
        """Stands for all that may come of the value, in any container."""
        return Pending(pending.slot, (*_start(pending.steps), _VAGUE))

    def calls_on(self, pending: Pending, arguments: Arguments) -> Iterator[Value]:
        """The result of calling a pending value.

        A parameter that is called keeps all that it is given, as a decorator's wrapper needs. Any other
        callee loses track of first-party objects. It keeps handles, and if it is near, as `self.part.find`
        is, it *relays* what may yet turn out to bear on a rule.
        """
        if type(pending.slot) is v.ArgumentSlot and not pending.steps:
            shapes = list(self.one_by_one(arguments))
        else:
            is_kept = self._is_relayed if _is_exact(pending) and not relays(pending) else self._bears_on_result
            lost = tuple([v.Argument(_LOST, each.keyword, each.unpacked) for each in arguments])
            shapes = [lost, *_each_alone(arguments, lambda values: filter(is_kept, values))]
        for each in shapes:
            yield from self.further(pending, v.CallStep(each))

    def _bears_on_result(self, value: Value) -> bool:
        return self.is_notable(value) or (type(value) is v.Text and self.matters(value))

    def _is_relayed(self, value: Value) -> bool:
        inner = value.content if type(value) is v.Holds else value
        if type(inner) is not Pending:
            return self._bears_on_result(value) or value == v.NONE or type(inner) in (v.Shared, v.Unordered)
        if inner is value and inner.steps and type(inner.steps[-1]) is v.CallStep:
            return relays(inner) < self.caps.relays and _is_exact(inner)
        return _is_exact(inner) and _length(inner.steps) <= 1 and not relays(inner) and not (inner is not value and inner.steps)

    def one_by_one(self, arguments: Arguments) -> Iterator[Arguments]:
        """The arguments with no values, and then with each value that matters, alone."""
        yield _blank(arguments)
        yield from _each_alone(arguments, lambda values: map(self.carried, filter(self.matters, values)))

    def carried(self, value: Value) -> Value:
        """An argument that is kept inside another value holds no arguments itself."""
        inner = v.innermost(value)
        if type(inner) is v.Pending and (_has_arguments(inner) or _is_buried(value, inner)):
            return v.Pending(inner.slot, (_VAGUE,))
        if type(inner) is v.Partial:
            return self.unknown(Reason.DEPTH, inner.function)
        if type(inner) is v.Closure and inner.captured:
            return self.shallow(inner, 0)
        return value

    def _matters(self, value: Value) -> bool:
        """Whether code could do something with the value that the code's own text does not show."""
        inner = v.innermost(value)
        if type(inner) is v.Plain:
            return inner.scalar is Scalar.NONE and type(value) is not v.Unknown
        if type(inner) is v.Text:
            return self._outside.is_telling(inner.text)
        if type(inner) is v.Object:
            return self._outside.matters(inner)
        if type(inner) is v.Outside:
            return self._outside.bears_on_rules(inner.name)
        return type(inner) not in (v.HandedIn, v.Home, v.Given, v.Omitted)

    def closure(self, function: v.FunctionId, parameter: NodeId, values: Values) -> Iterator[Value]:
        """The function, with each value of a parameter that it captures."""
        for value in values:
            inner = v.innermost(value)
            if type(value) is v.Closure:
                value = self.shallow(value, self.caps.captures - 1)
            elif _is_elaborate(inner):
                value = v.Pending(v.ParameterSlot(function.symbol, parameter))
            yield v.Closure(function, v.Binding(parameter, self.blurred(value)))

    def shallow(self, closure: v.Closure, room: int) -> v.Closure:
        """Past the cap, a captured parameter stands for all that any call gives it."""
        captured = closure.captured
        if captured is None:
            return closure
        inner = v.innermost(captured.value)
        if room > 0 and type(inner) is not v.Closure and type(inner) is not v.Bound:
            return closure
        if room > 0 and type(captured.value) is v.Closure:
            value: Value = self.shallow(captured.value, room - 1)
        else:
            value = v.Pending(v.ParameterSlot(closure.function.symbol, captured.parameter))
        return v.Closure(closure.function, v.Binding(captured.parameter, value))


def _is_elaborate(value: Value) -> bool:
    """Whether the value has others inside it, so that capturing it could build ever larger ones."""
    if type(value) is v.Pending:
        return type(value.slot) is not v.ArgumentSlot or any(map(_has_values, value.steps))
    function = value.function if type(value) is v.Bound else value
    return type(value) is v.Partial or (type(function) is v.Closure and function.captured is not None)


def _general(part: Part) -> Part:
    return VALUE if part.kind is PartKind.ENTRY else ELEMENT if part.kind is PartKind.POSITION else part


def _depth(value: Value) -> int:
    depth = 0
    while type(value) is v.Holds:
        depth, value = depth + 1, value.content
    return depth


def _settled(steps: tuple[Step, ...], step: Step) -> tuple[Step, ...]:
    """Steps that only filter do not pile up: a later one takes the place of an earlier one of its kind."""
    end = len(steps)
    while end and type(steps[end - 1]) not in _COUNTED:
        end -= 1
    return (*steps[:end], *(each for each in steps[end:] if type(each) is not type(step)))


def _start(steps: tuple[Step, ...]) -> tuple[Step, ...]:
    """Of steps that have passed the cap, the first is kept if it tells which part of the value is meant."""
    if v.NOTABLE in steps:
        return steps[: steps.index(v.NOTABLE) + 1]
    first = steps[0] if steps else None
    return (
        steps[:1]
        if type(first) is v.ItemStep or (type(first) is v.AttributeStep and not first.called)
        else ()
    )


def _length(steps: tuple[Step, ...]) -> int:
    return sum(type(each) in _COUNTED and not _goes_on(steps[:at], each) for at, each in enumerate(steps))


def _goes_on(steps: tuple[Step, ...], step: Step) -> bool:
    """Whether the step counts as one with the last: a method and its call, or a view and what it yields."""
    if type(step) is v.CallStep:
        return bool(steps) and type(steps[-1]) is v.AttributeStep and steps[-1].called
    if step == _EACH:
        return steps[-2:] in (_ITEMS, _VALUES)
    return type(step) is v.ItemStep and steps[-3:] == (*_ITEMS, _EACH)


def _after_order(pending: Pending, step: Step) -> tuple[Pending, ...]:
    """The value can only be an `Unordered`, of which most steps leave nothing."""
    end = next(place for place, each in enumerate(pending.steps) if type(each) is v.OrderStep)
    start, order, last = pending.steps[:end], pending.steps[end], pending.steps[-1]
    assert isinstance(order, v.OrderStep)
    match step:
        case v.OrderStep(v.Unordered(mapping=mapping)):
            return (v.Pending(pending.slot, (*start, v.OrderStep(v.Unordered(order.order.site, mapping)))),)
        case v.AttributeStep(called=True) if last is order:
            return (v.Pending(pending.slot, (*start, order, step)),)
        case v.CallStep() if type(last) is v.AttributeStep and last.name in _VIEWS:
            is_mapping = order.order.mapping and last.name != "values"
            return (
                v.Pending(pending.slot, (*start, v.OrderStep(v.Unordered(order.order.site, is_mapping)))),
            )
        case v.VagueStep():
            unplaced = v.OrderStep(v.Unordered(None, order.order.mapping))
            return (v.Pending(pending.slot, (*_start(start), _VAGUE, unplaced)),)
        case v.ItemStep(Part(PartKind.SLICE)) | v.OperatorStep("add" | "mul" | "or") | v.TypeStep():
            return (v.Pending(pending.slot, (*start, order)),)
    return ()


def _blank(arguments: Arguments) -> Arguments:
    return tuple([v.Argument(v.NO_VALUE, each.keyword, each.unpacked) for each in arguments])


def _each_alone(arguments: Arguments, chosen: Callable[[Values], Iterable[Value]]) -> Iterator[Arguments]:
    blank = _blank(arguments)
    for place, argument in enumerate(arguments):
        for value in chosen(argument.values):
            one = v.Argument(v.only(value), argument.keyword, argument.unpacked)
            yield (*blank[:place], one, *blank[place + 1 :])


def _is_exact(pending: Pending) -> bool:
    """Whether it has lost no step, and rests on no guess."""
    is_computed = any(type(each) is v.AttributeStep and v.is_pattern(each.name) for each in pending.steps)
    return _VAGUE not in pending.steps and v.NOTABLE not in pending.steps and not is_computed


def relays(pending: Pending) -> int:
    """Through how many calls, one inside the other, it hands on another pending value."""
    calls = (each for each in pending.steps if type(each) is v.CallStep)
    given = (v.innermost(value) for each in calls for value in v.all_given(each.arguments))
    return max((1 + relays(each) for each in given if type(each) is Pending), default=0)


def _has_arguments(pending: Pending) -> bool:
    return any(map(_has_values, pending.steps))


def _is_buried(value: Value, inner: Pending) -> bool:
    """Whether it is more than an argument as `*args` or `**kwargs` holds it. A recursion makes many such."""
    is_direct = type(value) is v.Holds and value.content is inner and not inner.steps
    return value is not inner and not is_direct


def _has_values(step: Step) -> bool:
    return type(step) is v.CallStep and any(each.values for each in step.arguments)
