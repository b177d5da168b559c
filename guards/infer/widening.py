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
        """Forgets which string, or which member of an enum, the value is.

        A string is kept if a case of the catalogue may turn on it, as on the mode `"w"`.
        """
        if type(value) is v.Instance:
            return v.without_site(value) if v.is_member(value) else value
        return v.TEXT if type(value) is v.Text and not self._outside.is_telling(value.text) else value

    def _essence(self, value: Value) -> Value | None:
        """Returns what is worth keeping of a value in a slot, or None for plain contents of a container."""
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
        """Returns what stands for a value among too many. A handle or None is kept, and the rest are lost."""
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
            is_in_row = written_out and each.part.kind is PartKind.POSITION  # which hides that it can change
            is_kept = (is_shared or is_in_row) and type(each.content) is v.Object
            found.update(self._nested(part, each, written_out, is_kept))
        return found

    def _nest(self, part: Part, container: v.Holds, written_out: bool, is_kept: bool) -> Iterable[Value]:
        """Returns the values for `container` inside another container at `part`, within the depth cap."""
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
        """Returns how many containers are kept around the value: fewer for a pending call with arguments."""
        if type(value) is not v.Pending or not has_arguments(value):
            return self.caps.depth
        return min(self.caps.depth, 2) if calls_argument(value) else 1

    def _buried(self, part: Part, inner: Value) -> Iterable[Value]:
        """Returns what stands for `inner` when it lies in more containers than the cap allows.

        In an attribute, the `Holds` stays unless `inner` is a handle: no attribute of an unknown value would
        lead to a set.
        """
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
        """Returns what an attribute of an unknown value, or a result of one of its methods, may be.

        That is the same unknown value if the part may be what it holds, and otherwise `LOST` or `FOREIGN`.
        """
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
        """Tells whether the value is, or surely holds, an outside object that bears on a rule, even a set."""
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
        """Whether it is, or holds, a set, a shared object, a naive datetime or an authority."""
        inner = v.innermost(value)
        if type(inner) is v.Outside:
            return self._outside.is_authority(inner.name)
        if type(inner) is v.Method:
            return self.is_handle(inner.owner)
        is_set = type(inner) is v.Object and self._outside.is_set(inner.type_name)
        return is_set or inner == v.NAIVE or type(inner) is v.Shared or type(inner) is v.Unordered

    def only_handles(self, arguments: Arguments) -> Arguments:
        """Returns the arguments with only their handles. An argument that has none becomes lost."""
        return tuple(
            v.Argument(self._handles(each.values), each.keyword, each.unpacked) for each in arguments
        )

    def _handles(self, values: Values) -> Values:
        """Keeps the handles. Plain data stands for the rest, so that no branch is ruled out without them."""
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
        """Returns the closure with at most `room` levels of captured values.

        Past that, a captured parameter is pending on all that any call gives it.
        """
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
    """Puts a vague value into a container.

    It already stands for any depth of containers, but one is kept, or the container would pass for its
    content.
    """
    return v.Holds(general(part), vague) if part.kind in ITEM_KINDS else vague


def _computed_in(container: v.Holds) -> Iterable[Value]:
    """Returns a buried value for a `getattr(owner, name)` inside the container, if it has one.

    `innermost` would give the owner, which is not what the container holds.
    """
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
