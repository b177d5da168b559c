"""Objects that outlive a call. Each carries a `Shared` mark, by which a change to it is traced."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from guards.infer import values as v
from guards.infer.values import Value, Values
from guards.ir import nodes as n

if TYPE_CHECKING:
    from guards.infer.inference import Inference

_MAY_SHARE = frozenset({v.Unknown, v.Pending, v.Holds, v.Bound, v.Method})
_MARKED = frozenset({v.Shared, v.Method})


class Sharing:
    def __init__(self, inference: "Inference") -> None:
        self._inference = inference
        self._outside = inference.outside

    def lasting(self, values: Values, module: str, node: n.Lasting) -> Iterator[Value]:
        mark = v.Shared(module, node.name)
        for value in values:
            yield value
            if type(value) is v.Holds and value.part == n.RESULT:
                continue  # each call makes its own
            if (
                self.is_changeable(value)
                or (_is_unseen(value) and not node.only_containers)
                or (type(value) is v.Holds and self.is_changeable(v.innermost(value)))
            ):
                yield mark
            if type(value) is v.Holds and self.is_changeable(value.content):
                yield v.Holds(value.part, mark)  # a shallow copy still shares this part
            if type(value) is v.Object and self._outside.is_mutable(value.type_name):
                yield v.Pending(v.SharedSlot(module, node.name))

    def is_changeable(self, value: Value) -> bool:
        if type(value) is v.Instance:
            return _is_made(value) and not self._inference.classes.lookup(value.id, "__get__").definitions
        return type(value) is v.Object and self._outside.is_mutable(value.type_name)

    def without_idle_marks(self, values: Values) -> Values:
        """A number or a string that was read from a shared object shares nothing with it."""
        if v.Shared not in map(type, values):
            return values
        if any(type(each) in _MAY_SHARE or _is_made(each) or self.is_changeable(each) for each in values):
            return values
        return frozenset(each for each in values if type(each) is not v.Shared)


def _is_made(value: Value) -> bool:
    return type(value) is v.Instance and value.origin is not v.Origin.HANDED_IN


def _is_unseen(value: Value) -> bool:
    """What a cached function computes from an argument is not known until it is called."""
    is_computed = type(value) is v.Pending and type(value.slot) is v.ArgumentSlot and bool(value.steps)
    return is_computed or type(value) is v.Unknown


def marks_in(values: Values) -> Values:
    """The shared objects that these are, or that they are methods of."""
    if _MARKED.isdisjoint(map(type, values)):
        return v.NO_VALUE
    owners = (each.owner if type(each) is v.Method else each for each in values)
    return frozenset([each for each in owners if type(each) is v.Shared])
