"""Which branches of a function a call's arguments rule out."""

from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

from guards.infer import values as v
from guards.infer.frames import Frame
from guards.infer.narrowing import may_be_among, may_fail
from guards.infer.points import Mode
from guards.infer.sharing import marks_in
from guards.infer.values import Value, Values
from guards.ir.nodes import Attribute, Guard, NodeId, Parameter, Test, Union, alternatives

if TYPE_CHECKING:
    from guards.infer.inference import Inference


class Branches:
    def __init__(self, inference: "Inference") -> None:
        self._inference = inference

    def may_pass(self, frame: Frame, guards: Iterable[Guard]) -> bool:
        """Whether the arguments, and the profile, leave the code behind these guards able to run."""
        return all(any(self._allows(frame, each) for each in alternatives(guard)) for guard in guards)

    def awaited(self, frame: Frame, proviso: Guard) -> Values:
        """Returns the pending values that decide a proviso, such as `if self.at is None:`.

        It is empty if the branch cannot wait: a known value already lets it run, or the owner is not an
        instance from a known call whose constructor sets the attribute.
        """
        attribute, values = frame.nodes[proviso.parameter], frame.values[proviso.parameter]
        assert isinstance(attribute, Attribute)
        for owner in frame.values[attribute.base] - marks_in(frame.values[attribute.base]):
            if type(owner) is not v.Instance or not owner.site:
                return v.NO_VALUE
            lookup = self._inference.classes.lookup(owner.id, attribute.name)
            if not (lookup.is_set_up or (lookup.fields and self._inference.classes.is_record(owner.id))):
                return v.NO_VALUE
        pending = frozenset(each for each in values if type(each) is v.Pending)
        return v.NO_VALUE if self.may_fail(values - pending, proviso.test) else pending

    def may_fail(self, values: Values, test: Test) -> bool:
        return any(may_fail(each, test) for each in self._inference.narrowing.with_truth(values))

    def _allows(self, frame: Frame, guard: Guard) -> bool:
        """Tells whether the code behind one guard may run with this frame's arguments."""
        values = frame.values[guard.parameter]
        if guard.of_attribute:
            return True
        if guard.test is Test.GIVES_TRUE or guard.test is Test.GIVES_FALSE:
            return not self._inference.duties.always(values, guard.test)
        if frame.call is None or frame.call.mode in (Mode.OPEN, Mode.ROOT):
            return True
        match guard.test:
            case Test.NONE | Test.FALSE:
                return frame.surely(guard.parameter) not in (guard.test, Test.NONE)
            case Test.GIVEN:
                parameter = frame.nodes[guard.parameter]
                assert isinstance(parameter, Parameter)
                return may_be_among(values, frame.values[parameter.default])
            case Test.TYPE:
                verdicts = self._inference.type_tests.sure_verdicts(values, frame.values[guard.operand])
            case Test.TEXT if not (guard.outcome or _is_spelt_out(frame, guard.operand)):
                return True
            case Test.TEXT:
                verdicts = _are_among(values, frame.values[guard.operand])
            case Test.TRUE if frame.surely(guard.parameter) is Test.TRUE:
                return False
            case _:
                return self.may_fail(values, guard.test)
        if v.NONE in values and frame.surely(guard.parameter) is not Test.NONE:
            return True  # code that is not reached may fill it in
        return not values or any(each is None or each == guard.outcome for each in verdicts)


def _is_spelt_out(frame: Frame, operand: NodeId) -> bool:
    """Whether each option is a literal or the member of an enum, and so cannot be one of several."""
    match frame.nodes[operand]:
        case Union(options):
            return all(_is_spelt_out(frame, each) for each in options)
        case Attribute(base):
            is_of_class = [*map(type, frame.values[base])] == [v.Class]
            return is_of_class and any(map(v.is_member, frame.values[operand]))
    return True


def _are_among(values: Values, options: Values) -> Iterator[bool | None]:
    """Yields, for each value, whether it equals one of the options, or None if that cannot be told.

    A member of a `StrEnum` comes with its text, so members are compared only if both sides have one.
    """
    is_like = any(map(v.is_member, values)) == any(map(v.is_member, options))
    are_known = is_like and options and all(map(_is_constant, options))
    return (each in options if are_known and _is_constant(each) else None for each in values)


def _is_constant(value: Value) -> bool:
    return type(value) is v.Text or value == v.NONE or v.is_member(value)
