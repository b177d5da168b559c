"""What takes a value's place when it passes a cap.

The new value still leads to the code and the handles of the old one. It may lose a set, a shared object or
`None`, as `docs/limits.md` says. The result does not depend on the order in which values arrive.
"""

from collections.abc import Iterable, Iterator
from functools import cache, partial

from guards.infer import values as v
from guards.infer.caps import Caps
from guards.infer.outside import Outside
from guards.infer.pendings import calls_argument, further, has_arguments, is_speculative, vague
from guards.infer.switches import FROZEN
from guards.infer.values import Arguments, Reason, Value, Values
from guards.ir.nodes import ELEMENT, ITEM_KINDS, VALUE, NodeId, Part, PartKind, Scalar

LARGE_SCOPE = 3_000_000
"""In a scope of more bytes, less is followed from one guarded function into another."""

CAPS = Caps()

_DETAILED = (PartKind.ENTRY, PartKind.POSITION)
_NEVER_HELD = frozenset({v.Omitted, v.Given, v.Super, v.RecordMaker})
_HELD_AS_IT_IS = frozenset({v.Instance, v.Unknown, v.HandedIn, v.Closure, v.Class, v.Bound})
_NOT_OURS = frozenset({v.Object, v.Outside, v.Module})
_DATA = frozenset({v.Plain, v.Text})
_LOST = v.only(v.LOST)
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
        self.further = cache(partial(further, caps=caps))
        self._nested = cache(self._nest)

    def blurred(self, value: Value) -> Value:
        """Text that no catalogue case turns on is just text, once it leaves the code that spells it out.

        So is the member of an enum just an instance.
        """
        if type(value) is v.Instance:
            return v.without_site(value) if v.is_member(value) else value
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
        only the outermost keeps a literal key, unless the displays are `written_out` inside each other. A set
        keeps its own too, or it would be taken for each of its neighbours.
        """
        found: set[Value] = set()
        nested: list[v.Holds] = []
        for content in contents:
            if type(content) is v.Text or type(content) is v.Instance:
                content = self.blurred(content)
            if type(content) in _HELD_AS_IT_IS:
                found.add(v.Holds(part, content))
                continue
            if type(content) is v.Plain and content.scalar is not Scalar.NONE:
                found.update([v.Holds(part, content)] if part == FROZEN else ())
                if plain := _SCALARS.get(content.scalar):
                    found.add(v.Holds(part if part.kind is PartKind.POSITION else general(part), plain))
            elif v.is_vague(inner := v.innermost(content)):
                found.add(_around(part, inner))
            elif type(content) is v.Holds:
                nested.append(content)
            elif type(content) not in _NEVER_HELD and content != v.TUPLE:
                found.add(v.Holds(part, content))
        is_shared = any(type(each.content) is v.Shared for each in nested)  # its type tells if it can change
        for each in nested:
            is_kept = is_shared and type(each.content) is v.Object
            found.update(self._nested(part, each, written_out, is_kept))
        return found

    def _nest(self, part: Part, container: v.Holds, written_out: bool, is_kept: bool) -> Iterable[Value]:
        inner = v.innermost(container)
        if not (is_kept or type(inner) is v.HandedIn or self.matters(inner)):
            return ()
        if _depth(container) >= self._deepest(inner):
            return (*self._buried(part, inner), *_computed_in(container))
        within = container.part
        is_early = within.kind is PartKind.POSITION and int(within.label or 0) < self.caps.inner_positions
        is_set = type(container.content) is v.Object and self.is_fragile(container.content)
        if not (written_out or is_early or is_set) and within.kind in _DETAILED:
            container = v.Holds(general(within), container.content)
        return (v.Holds(part, container),)

    def _deepest(self, value: Value) -> int:
        """How many containers are kept around it. A call that keeps its arguments would multiply in them."""
        if type(value) is not v.Pending or not has_arguments(value):
            return self.caps.depth
        return min(self.caps.depth, 2) if calls_argument(value) else 1

    def _buried(self, part: Part, inner: Value) -> Iterable[Value]:
        """What stands for it where it lies too deep. No attribute of an unknown value would lead to a set."""
        if type(inner) is v.Pending:
            given = self.given_on_the_way(inner) if calls_argument(inner) else ()
            return [_around(part, each) for each in (*self.further(inner, v.VAGUE), *given)]
        unknown = (
            v.Unknown(Reason.DEPTH, inner) if type(inner) is v.Shared else self.unknown(Reason.DEPTH, inner)
        )
        return (unknown if part.kind in ITEM_KINDS or self.is_handle(inner) else v.Holds(part, unknown),)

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
        if type(held) is v.Pending and is_speculative(held) and reason is not Reason.DEPTH:
            return v.FOREIGN
        return held if type(held) is v.HandedIn and reason is not Reason.OUTSIDE else v.Unknown(reason, held)

    def given_on_the_way(self, pending: v.Pending) -> Iterator[Value]:
        """What the calls among its steps may give back, once those steps are lost."""
        calls = (each for each in pending.steps if type(each) is v.CallStep and each.filling is None)
        return (each for call in calls for each in self.given_back(call.arguments))

    def given_back(self, arguments: Arguments) -> Iterator[Value]:
        """What a call that is no longer followed may make of its arguments."""
        for value in v.all_given(arguments):
            if self.is_handle(value):
                yield self.unknown(Reason.DEPTH, value)
            elif type(value) is v.Shared or type(value) is v.Unordered:
                yield value
            elif type(value) is v.Pending:
                yield vague(value)

    def part_of(self, value: v.Unknown) -> Value:
        """An attribute of an unknown value, or a result of its methods, may be what the value holds."""
        if v.is_matched_by_name(value):
            return v.LOST
        is_kept = (
            type(value.held) in (v.Instance, v.Class, v.Closure, v.Bound, v.Pending)
            and value.reason is not Reason.DISTANCE
        ) or (type(value.held) is v.Outside and value.reason is Reason.DEPTH)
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
        is_sure = self.is_notable(value) or (
            value == v.Unknown(Reason.DEPTH, inner) and self.is_notable(inner)
        )
        return is_sure and not self._outside.is_set(inner.type_name)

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
        return type(value.slot) is not v.ArgumentSlot or has_arguments(value)
    function = value.function if type(value) is v.Bound else value
    return type(value) is v.Partial or (type(function) is v.Closure and function.captured is not None)


def general(part: Part) -> Part:
    return VALUE if part.kind is PartKind.ENTRY else ELEMENT if part.kind is PartKind.POSITION else part


def _around(part: Part, vague: Value) -> Value:
    """It stands for any container of what it holds. One is kept, or that would be taken for its content."""
    return v.Holds(general(part), vague) if part.kind in ITEM_KINDS else vague


def _computed_in(container: v.Holds) -> Iterable[Value]:
    """An attribute by a computed name is not the object that it is of, so it is buried as what it is."""
    match content := container.content:
        case v.Holds():
            return _computed_in(content)
        case v.Unknown(Reason.COMPUTED, v.Instance() | v.Class()):
            return [v.Unknown(Reason.DEPTH, content)]
    return ()


def _depth(value: Value) -> int:
    depth = 0
    while type(value) is v.Holds:
        depth, value = depth + 1, value.content
    return depth
