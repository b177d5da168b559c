"""What is left of a value after a test: for None, for truth or for one element."""

from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

from msgspec.structs import replace

from guards.catalogue import Concern
from guards.infer import values as v
from guards.infer.type_tests import CONCRETE, STREAMS
from guards.infer.values import Value, Values
from guards.ir.nodes import KEY, RESULT, Scalar, Test

if TYPE_CHECKING:
    from guards.infer.inference import Inference

_AWARE = v.Object("datetime.aware")
_MAY_BE_NAIVE = (v.Object("datetime.datetime"), v.Object("datetime.datetime", granted=True), v.HANDED_IN)
_FALSE = (Scalar.NONE, Scalar.FALSE)
_ALWAYS_TRUE = frozenset(
    {v.Closure, v.Bound, v.Class, v.Module, v.Partial, v.Getter, v.Inherited, v.Alias, v.Marker}
)
_EMPTY_OR_ZERO = (
    "array.",
    "builtins.bytearray",
    "datetime.timedelta",
    "collections.",
    "decimal.",
    "enum.Flag",
    "enum.Int",
    "enum.Str",
    "fractions.",
    "typing.TypedDict",
)
_NEVER_EMPTY = (
    "random.",
    "numpy.random.",
    "logging.",
    "pathlib.",
    "datetime.date",
    "datetime.naive",
    "datetime.aware",
    "io.",
    *(each.type_name for each in STREAMS),
    "uuid.",
    "collections.abc.Callable",
)


def may_fail(value: Value, test: Test) -> bool:
    """Whether the value may be None, or, for the stricter tests, false or no function."""
    if type(value) is v.Pending and value.passed is Test.FUNCTION:
        return False
    if test is Test.FUNCTION:
        return not v.is_code(value)
    match value:
        case v.Plain(scalar):
            return scalar is Scalar.NONE or (
                test is Test.TRUE and scalar not in (Scalar.TRUE, Scalar.NONZERO)
            )
        case v.Text(text):
            return test is Test.TRUE and not text
        case v.HandedIn(derived=derived):
            return derived or test is Test.TRUE
        case v.Pending(passed=passed):
            return passed is not Test.TRUE and passed is not test
        case v.Object(type_name):
            return test is Test.TRUE and not type_name.startswith(_NEVER_EMPTY)
        case v.Holds(part):
            return test is Test.TRUE and part != RESULT
        case v.Unknown():
            return True
        case v.Instance() | v.Outside() | v.Method() | v.Super():
            return False  # `Narrowing.with_truth` adds a false value beside one that can be
    return type(value) not in _ALWAYS_TRUE and type(value) not in v.ABOUT_ANOTHER


def may_be_among(values: Values, sentinels: Values) -> bool:
    """Whether one of the values may be the very object that a default such as `MISSING` is."""
    kinds = {_kind(each) for each in sentinels if type(each) not in v.ABOUT_ANOTHER}
    if not kinds or any(map(_is_vague, sentinels)):
        return True
    return any(_is_vague(each) or _kind(each) in kinds for each in values)


def _kind(value: Value) -> object:
    if type(value) is v.Object:
        return value.type_name
    return v.Plain if type(value) is v.Text else type(value)


def _is_vague(value: Value) -> bool:
    if type(value) is v.HandedIn:
        return value.derived
    return type(value) is v.Unknown or type(value) is v.Pending or value == v.PLAIN


class Narrowing:
    def __init__(self, inference: "Inference") -> None:
        self._inference = inference
        self._outside = inference.outside

    def with_truth(self, values: Values) -> Values:
        """The values, with a plain one added if an instance among them, or outside data, can be false."""
        return values | {v.PLAIN} if any(map(self._can_be_false, values)) else values

    def as_tested(self, values: Values) -> Values:
        """Returns an argument's values for a callee that tests its truth, as in `if stream:`.

        Plain data, which may be false, comes with whatever is taken from a container or a call. It is dropped
        where an annotation gives a type that is never false.
        """
        described = [each for each in values if type(each) is v.Object and each.granted]
        if described and not any(may_fail(each, Test.TRUE) for each in described):
            values -= {v.PLAIN} if STREAMS.isdisjoint(described) else {v.PLAIN, v.DESCRIBED}
        return self.with_truth(values)

    def _can_be_false(self, value: Value) -> bool:
        if type(value) is v.Outside:
            return self._outside.entry(value.name).kind == "data"
        if type(value) is not v.Instance:
            return False
        classes = self._inference.classes
        if any(classes.lookup(value.id, name).definitions for name in ("__bool__", "__len__")):
            return True
        return any(
            each in CONCRETE or each.startswith(_EMPTY_OR_ZERO) for each in classes.lineage(value.id).outside
        )

    def passing(self, values: Iterable[Value], test: Test) -> Iterator[Value]:
        """Yields what is left of the values where the test has passed. `NOT_NONE` drops None, for one."""
        for value in values:
            if test is Test.AWARE:
                yield from self._aware(value)
            elif test is Test.NAIVE:
                yield from (value, v.NAIVE) if value in _MAY_BE_NAIVE else (value,)
            elif test is Test.POPPED:
                yield v.POPPED if self._inference.sets.is_set(value) else value
            elif test is Test.NEW:
                unshared = self._inference.sharing.unshared(value, v.UnsharedStep())
                yield from self.passing(unshared, Test.NOT_NONE)
            elif test is Test.STAND_IN:
                yield from [value] if _stands_in(value) else ()
            elif test is Test.HEAP:
                yield _as_heap(value)
            elif test is Test.ROWS_SORTED:
                yield from self._with_sorted_rows(value)
            elif test is Test.FUNCTION:
                yield v.Pending(value.slot, value.steps, test) if type(value) is v.Pending else value
            elif type(value) is v.Pending:
                yield from self._pending(value, test)
            elif test is Test.NOT_NONE or test is Test.TRUE:
                yield from _not_false(value, test)
            elif type(value) is v.Object and test is Test.SINGLE and self._outside.is_set(value.type_name):
                yield v.LIST
            elif type(value) is not v.Unordered and not (test is Test.SINGLE and self._holds_a_set(value)):
                yield value

    def _with_sorted_rows(self, value: Value) -> Iterable[Value]:
        """Returns a container's value once each of its rows is sorted. A row that was a set is now a list."""
        if type(value) is not v.Holds or value.part == KEY:
            return [value]
        rows, is_set = self.passing([value.content], Test.SORTED), self._inference.sets.is_set
        return self._inference.widening.hold(value.part, (v.LIST if is_set(each) else each for each in rows))

    def _aware(self, value: Value) -> Iterable[Value]:
        """Returns what is left of a value that is known to have a time zone.

        In a scope that asks about naive datetimes, a value of no known type becomes an aware datetime.
        """
        if Concern.NAIVE_DATETIMES not in self._outside.view.concerns:
            if type(value) is v.Pending:
                return self._inference.widening.further(value, v.NarrowStep(Test.AWARE))
            is_naive = type(value) is v.Object and value.type_name == v.NAIVE.type_name
            return [] if is_naive or value == v.NONE else [value]
        if type(value) is v.Object and "datetime.datetime" not in self._outside.ancestry(value.type_name):
            return [value]
        return (
            [_AWARE]
            if type(value) in (v.Object, v.HandedIn, v.Unknown, v.Pending)
            else _not_false(value, Test.NOT_NONE)
        )

    def _holds_a_set(self, value: Value) -> bool:
        return type(value) is v.Unknown and self._inference.sets.is_unordered(value)

    def _pending(self, value: v.Pending, test: Test) -> Iterator[Value]:
        if test is Test.NOT_NONE or test is Test.TRUE:
            is_stricter = value.passed is Test.TRUE or value.passed is Test.FUNCTION
            yield value if is_stricter else v.Pending(value.slot, value.steps, test)
        elif not (value.steps and type(value.steps[-1]) is v.OrderStep):
            yield from self._inference.widening.further(value, v.NarrowStep(test))


def _stands_in(value: Value) -> bool:
    """Tells whether a class decorator may have returned the value in place of the class.

    That includes the mark of the one instance that calls of a cached class return.
    """
    if type(value) is v.Holds:
        return value.part == RESULT and type(value.content) is v.Shared
    return type(value) in (v.Class, v.Closure, v.Instance)


def _as_heap(value: Value) -> Value:
    if type(value) is v.Pending and value.steps and type(last := value.steps[-1]) is v.OrderStep:
        return replace(value, steps=(*value.steps[:-1], v.OrderStep(replace(last.order, heap=True))))
    return replace(value, heap=True) if type(value) is v.Unordered else value


def _not_false(value: Value, test: Test) -> Iterator[Value]:
    match value:
        case v.Plain(scalar):
            if scalar is Scalar.NUMBER and test is Test.TRUE:
                yield v.Plain(Scalar.NONZERO)
            elif scalar not in _FALSE or (scalar is Scalar.FALSE and test is Test.NOT_NONE):
                yield value
        case v.Unknown(held=v.Plain(Scalar.NONE)):
            yield v.FOREIGN
        case v.HandedIn(typed, derived=True):
            yield v.HandedIn(typed)
        case _:
            yield value
