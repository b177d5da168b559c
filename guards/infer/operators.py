"""What a binary operator gives."""

from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

from guards.infer import values as v
from guards.infer.shared_parts import in_shallow_copy
from guards.infer.sharing import marks_in
from guards.infer.values import Value, Values
from guards.ir.nodes import ELEMENT, STARTING, PartKind, Scalar

if TYPE_CHECKING:
    from guards.infer.inference import Inference

_ON_CONTAINERS = frozenset({"add", "mul", "or", "and", "sub", "xor"})
_JOINING = ("add", "or")
_JOINED = ("builtins.list", "builtins.tuple")
_ON_TEXT = frozenset({"add", "mul", "mod"})
_SET, _FROZEN = v.Object("builtins.set"), v.Object("builtins.frozenset")


def _may_be_joined(value: Value) -> bool:
    return type(value) is v.Shared or (type(value) is v.Object and value.type_name in _JOINED)


class Operators:
    def __init__(self, inference: "Inference") -> None:
        self._inference = inference

    def result(self, left: Values, right: Values, operator: str) -> set[Value]:
        if operator == "mul" and v.LIST in right and v.LIST not in left:
            left, right = right, left
        if operator == "mul" and v.LIST in left:  # then the other operand is a count
            right = frozenset(each for each in right if type(each) not in (v.HandedIn, v.Plain))
        if _SET in right and {each for each in left if type(each) not in v.ABOUT_ANOTHER} == {_FROZEN}:
            right = right - {_SET} | {_FROZEN}  # the left operand decides
        found = set(self.one_side(left, right, operator, reflected=False))
        found.update(self.one_side(right, left, operator, reflected=True))
        return found

    def one_side(self, values: Values, other: Values, operator: str, *, reflected: bool) -> Iterator[Value]:
        """What one operand brings to the result."""
        sets = self._inference.sets
        for value in values:
            if operator == STARTING and type(value) is not v.Pending:
                yield self._inference.widening.blurred(value) if type(value) is v.Text else v.TEXT
            elif type(value) is v.Plain:
                if self._decides(other, operator, reflected=not reflected):
                    continue
                if value.scalar in v.NUMERIC:
                    yield v.NUMBER
                elif value.scalar is not Scalar.NONE:
                    yield value if operator in _ON_TEXT else v.PLAIN
            elif type(value) is v.Pending:
                yield from self._inference.widening.further(value, v.OperatorStep(operator, reflected))
            elif type(value) is v.Shared:
                is_joined = operator == "or" or any(map(_may_be_joined, other))  # and is no mere number
                yield from in_shallow_copy(value) if is_joined and operator in _JOINING else ()
            elif type(value) is v.Unordered and v.COUNTER in values:
                yield value
            elif not (reflected and sets.is_set(value) and any(map(sets.is_sorted, other))):
                method = f"__{'r' * reflected}{operator}__"
                if type(value) is v.Instance:
                    yield from self._of_instance(value, marks_in(values), other, operator, method)
                else:
                    yield from self._of(value, operator, method)

    def _decides(self, operand: Values, operator: str, *, reflected: bool) -> bool:
        """Whether the catalogue gives the result by this operand alone, as it does for `day + step`."""
        member, method = self._inference.outside.member, f"__{'r' * reflected}{operator}__"
        return bool(operand) and all(
            type(each) is v.Object and member(each.type_name, method).returns for each in operand
        )

    def _of(self, value: Value, operator: str, method: str) -> Iterable[Value]:
        inference = self._inference
        match value:
            case v.Text():
                return v.TEXT, inference.widening.blurred(value)
            case v.HandedIn(typed):
                return (v.HandedIn(typed),)
            case v.Holds(part, content) if operator in _ON_CONTAINERS and part.kind is not PartKind.ATTRIBUTE:
                return (v.Holds(ELEMENT, content) if part.kind is PartKind.POSITION else value,)
            case v.Unordered() if operator in ("add", "mul", "or"):
                return (value,)
            case v.Object(type_name):
                if returns := inference.outside.member(type_name, method).returns:
                    return inference.transfer.typed(returns, value)
                is_container = type_name.startswith(v.BUILT_IN) and operator in _ON_CONTAINERS
                return (v.Object(type_name) if is_container else v.FOREIGN,)
            case v.Unknown(held=v.Plain() | v.Shared()) | v.Outside():
                return (value, v.FOREIGN) if type(value) is v.Outside and operator == "or" else (v.FOREIGN,)
            case v.Unknown() | v.Class() | v.Alias():
                return (value,)
        return ()

    def _of_instance(
        self, value: v.Instance, marks: Values, other: Values, operator: str, method: str
    ) -> Iterator[Value]:
        inference, classes = self._inference, self._inference.classes
        yield from inference.calls.special(marks | {value}, method, (v.Argument(other),))
        bases = frozenset(map(v.Object, classes.lineage(value.id).outside))
        if bases and not classes.lookup(value.id, method).definitions:
            inherited = bases | inference.items.contents(value)
            yield from self.one_side(inherited, other, operator, reflected=method[2:-2] != operator)
