"""What is left of a value after a test: for None, for truth, for one element, or for its type."""

from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

from msgspec.structs import replace

from guards.catalogue import Concern
from guards.infer import values as v
from guards.infer.values import Value, Values
from guards.ir.nodes import Scalar, Test

if TYPE_CHECKING:
    from guards.infer.inference import Inference

_AWARE, _NAIVE = v.Object("datetime.aware"), v.Object("datetime.naive")
_FALSE = (Scalar.NONE, Scalar.FALSE)
_ALWAYS_TRUE = frozenset(
    {v.Closure, v.Bound, v.Class, v.Module, v.Partial, v.Getter, v.Inherited, v.Alias, v.Marker}
)
_ABOUT_ANOTHER = frozenset({v.Shared, v.Home, v.Given, v.Unordered, v.Holds, v.RecordMaker, v.Described})
"""These say something about an object that another value of the set stands for."""
_NEVER_EMPTY = (
    "random.",
    "numpy.random.",
    "logging.",
    "pathlib.",
    "datetime.date",
    "datetime.naive",
    "datetime.aware",
    "io.",
)
_SCALAR_TYPES = {
    **dict.fromkeys(("builtins.str", "builtins.bytes"), v.TEXT),
    **dict.fromkeys(("builtins.int", "builtins.float", "builtins.bool", "builtins.complex"), v.NUMBER),
}
_CONCRETE = frozenset(
    {*_SCALAR_TYPES, *(f"builtins.{name}" for name in ("dict", "frozenset", "list", "set", "tuple"))}
)
"""Types of which the catalogue knows every outside subclass that matters."""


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
        case v.Holds():
            return test is Test.TRUE
        case v.Unknown():
            return True
        case v.Instance() | v.Outside() | v.Method() | v.Super():
            return False  # `Narrowing.with_truth` adds a false value beside one that can be
    return type(value) not in _ALWAYS_TRUE and type(value) not in _ABOUT_ANOTHER


def may_be_among(values: Values, sentinels: Values) -> bool:
    """Whether one of the values may be the very object that a default such as `MISSING` is."""
    kinds = {_kind(each) for each in sentinels if type(each) not in _ABOUT_ANOTHER}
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

    def _can_be_false(self, value: Value) -> bool:
        if type(value) is v.Outside:
            return self._outside.entry(value.name).kind == "data"
        if type(value) is not v.Instance:
            return False
        classes = self._inference.classes
        if any(classes.lookup(value.id, name).definitions for name in ("__bool__", "__len__")):
            return True
        return any(
            each in _CONCRETE or each.startswith(("collections.", "enum.Int", "enum.Flag", "enum.Str"))
            for each in classes.lineage(value.id).outside
        )

    def passing(self, values: Iterable[Value], test: Test) -> Iterator[Value]:
        for value in values:
            if test is Test.AWARE:
                yield from self._aware(value)
            elif test is Test.POPPED:
                yield v.POPPED if self._inference.sets.is_set(value) else value
            elif test is Test.HEAP:
                yield _as_heap(value)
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

    def _aware(self, value: Value) -> Iterable[Value]:
        """What has a time zone is a datetime, if nothing else is known of it."""
        if Concern.NAIVE_DATETIMES not in self._outside.view.concerns:
            return [] if value in (v.NONE, _NAIVE) else [value]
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

    def by_type(self, values: Iterable[Value], types: Values, *, outcome: bool) -> set[Value]:
        """The values for which `isinstance(value, types)` can give `outcome`."""
        classes = frozenset(each for each in types if type(each) is v.Class or type(each) is v.Outside)
        names = {self._outside.entry(each.name).name for each in classes if type(each) is v.Outside}
        is_open = any(type(each) not in (v.Class, v.Outside, v.Shared, v.Alias) for each in types)
        if is_open or any(not self._is_class_name(each) for each in names):
            return set(values)
        only_scalars = outcome and len(names) == len(classes) and names <= _SCALAR_TYPES.keys()
        tells_sets_apart = any(self._outside.matters(v.Object(each)) for each in names)
        found: set[Value] = set()
        for value in values:
            if type(value) is v.Pending and not only_scalars:
                step = v.TypeStep(classes, outcome)
                found.update(self._inference.widening.further(value, step) if tells_sets_apart else [value])
            elif outcome and type(value) in (v.HandedIn, v.Unknown, v.Pending):
                found.update(self._recognised(value, classes, only_scalars=only_scalars))
            else:
                verdict = self._is_instance(value, classes, names)
                is_moot = only_scalars and type(value) in _ABOUT_ANOTHER
                if verdict == outcome or (verdict is None and not is_moot):
                    found.add(value)
        return found

    def _is_class_name(self, name: str) -> bool:
        entry = self._outside.entry(name)
        return entry.kind != "data" and not entry.name.rpartition(".")[2].isupper()

    def _recognised(self, value: Value, classes: Values, *, only_scalars: bool) -> Iterator[Value]:
        """An unknown value that passes the test has those types. Sets are left out: such code is generic."""
        grants = self._inference.grants
        known = [
            each
            for each in grants.instances(classes, bare=True)
            if not (type(each) is v.Object and self._outside.is_set(each.type_name))
        ]
        if only_scalars:
            yield from known
            return
        yield from grants.declared([value], frozenset(known))
        if type(value) is v.HandedIn and not known:
            yield value

    def _is_instance(self, value: Value, classes: Values, names: set[str]) -> bool | None:
        """None if that cannot be told."""
        is_closed = names <= _CONCRETE or all(
            self._outside.catalogue.is_value(each) for each in names - _CONCRETE
        )
        is_closed = is_closed and not any(each.startswith("collections.abc.") for each in names)
        match value:
            case v.Object(type_name):
                if self._is_subtype(type_name, names):
                    return True
                is_abstract = "abc" in type_name or type_name.startswith("typing.")
                may_be_subclass = value.granted and not names <= _CONCRETE
                return (
                    False
                    if is_closed and not (is_abstract or may_be_subclass or len(names) < len(classes))
                    else None
                )
            case v.Plain(Scalar.NONE):
                return None if "types.NoneType" in names or "builtins.object" in names else False
            case v.Instance(made, origin):
                lineage = self._inference.classes.lineage(made)
                wanted = {each.id for each in classes if type(each) is v.Class}
                if not wanted.isdisjoint(lineage.classes) or any(
                    self._is_subtype(each, names) for each in lineage.outside
                ):
                    return True
                is_exact = (
                    origin is v.Origin.MADE and not lineage.uncertain and not (names and lineage.outside)
                )
                is_nominal = not any(map(self._is_structural, wanted))
                return False if is_exact and is_closed and is_nominal else None
            case v.Shared(name=name, identity=v.Identity(made=v.ClassId() as made)) if name:
                return self._is_instance(v.Instance(made), classes, names)
            case v.Closure() | v.Bound() | v.Module():
                return False if is_closed and not any(each.startswith("types.") for each in names) else None
            case v.Class():
                return False if names and names <= _CONCRETE and len(names) == len(classes) else None
        return None

    def _is_subtype(self, type_name: str, names: set[str]) -> bool:
        """The catalogue lets `set` inherit from `frozenset`, and `deque` from `list`. Python does not."""
        related = self._outside.ancestry(type_name) - {"builtins.frozenset", "builtins.list"}
        return type_name in names or not names.isdisjoint(related)

    def _is_structural(self, made: v.ClassId) -> bool:
        classes = self._inference.classes
        return classes.is_protocol(made) or any(type(each) is v.Class for each in classes.metaclasses(made))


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
