"""What `isinstance` and `type` tell of a value."""

import sys
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

from guards.infer import values as v
from guards.infer.values import Value, Values
from guards.ir.nodes import PartKind, Scalar

if TYPE_CHECKING:
    from guards.infer.inference import Inference

CONCRETE = frozenset(
    {*v.SCALARS, *(f"builtins.{name}" for name in ("dict", "frozenset", "list", "set", "tuple"))}
)
"""Types of which the catalogue knows every outside subclass that matters."""
_SETS = frozenset({"builtins.set", "builtins.frozenset"})
_OF_SETS = frozenset({"collections.abc.Set", "typing.AbstractSet"})
_NOT_OF_SETS = frozenset(
    f"{module}.{name}"
    for module in ("collections.abc", "typing")
    for name in ("Sequence", "MutableSequence", "Mapping", "MutableMapping", "Iterator", "Callable")
)
_NEVER_SETS = _NOT_OF_SETS | (CONCRETE - _SETS)
STREAMS = frozenset(v.Object(f"typing.{name}", granted=True) for name in ("IO", "BinaryIO", "TextIO"))
_PATHS = ("os.PathLike", "pathlib.")
_OF_NONE = ("builtins.object", "collections.abc.Hashable", "types.NoneType", "typing.Hashable")
_ABSTRACT = ("collections.abc.", "typing.", "numbers.", "enum.", "builtins.object")
_STANDING_IN = ("builtins.", "collections.")
"""One container often stands for another that behaves alike, as a tuple does for `dict.values()`."""


class TypeTests:
    def __init__(self, inference: "Inference") -> None:
        self._inference = inference
        self._outside = inference.outside

    def passing(self, values: Iterable[Value], types: Values, *, outcome: bool) -> set[Value]:
        """The values for which `isinstance(value, types)` can give `outcome`."""
        classes = self._classes(types)
        names = self._names(classes)
        if not classes:
            return set(values)
        only_scalars = outcome and _are_scalars(classes, names)
        tells_sets_apart = any(self._outside.matters(v.Object(each)) for each in names) or (
            outcome and names <= _NEVER_SETS and len(names) == len(classes)
        )
        found: set[Value] = set()
        for value in values:
            if type(value) is v.Pending and not only_scalars:
                step = v.TypeStep(classes, outcome)
                found.update(self._inference.widening.further(value, step) if tells_sets_apart else [value])
            elif outcome and type(value) in (v.HandedIn, v.Unknown, v.Pending):
                found.update(self._recognised(value, classes, only_scalars=only_scalars))
            else:
                verdict = self._is_instance(value, classes, names)
                is_moot = only_scalars and type(value) in v.ABOUT_ANOTHER
                if verdict == outcome or (verdict is None and not is_moot):
                    found.add(value)
                if outcome and verdict is None and type(value) is v.Object and value.granted:
                    found.update(self._subtypes(value, names))
        return found

    def _subtypes(self, described: v.Object, names: set[str]) -> Iterator[Value]:
        """What is annotated as a `PurePath` may turn out to be a `Path`."""
        ancestry = self._outside.ancestry
        return (
            v.Object(each, granted=True) for each in names - CONCRETE if described.type_name in ancestry(each)
        )

    def not_exactly(self, values: Values, types: Values) -> Values:
        """The values for which `type(value)` can be none of these."""
        classes, further = self._classes(types), self._inference.widening.further
        sets = set(map(v.Object, self._names(classes) & _SETS))
        pending = [each for each in values if type(each) is v.Pending and sets]
        step = v.TypeStep(classes, outcome=False, exact=True)
        return values.difference(sets, pending).union(*(further(each, step) for each in pending))

    def sure_verdicts(self, values: Values, types: Values) -> Iterator[bool | None]:
        """What `isinstance` gives for each value. None where it is not sure enough to rule out a branch."""
        classes = self._classes(types)
        names = self._names(classes)
        return (self._sure_verdict(each, classes, names) if classes else None for each in values)

    def _sure_verdict(self, value: Value, classes: Values, names: set[str]) -> bool | None:
        if type(value) is v.Text or value == v.TEXT:
            verdict = self._is_text(names, may_be_bytes=value == v.TEXT)
        elif type(value) is v.Holds or value in STREAMS:
            return False if _are_files(classes, names) else None
        elif type(value) is v.Object and value.type_name.startswith(_STANDING_IN):
            is_container = value.type_name in CONCRETE - v.SCALARS.keys()
            return False if is_container and _are_files(classes, names) else None
        elif type(value) is v.Object and "io.IOBase" in self._outside.ancestry(value.type_name):
            return False if _are_files(classes, names) else self._is_instance(value, classes, names) or None
        else:
            verdict = self._is_instance(value, classes, names)
        return verdict if verdict or not self._may_yet_fit(value, classes, names) else None

    def _may_yet_fit(self, value: Value, classes: Values, names: set[str]) -> bool:
        """Tells whether `isinstance` may hold though the known types say that it does not.

        An outside object may be of a subclass, and anything may be registered with an abstract class.
        """
        if type(value) is v.Object and any(value.type_name in self._outside.ancestry(each) for each in names):
            return True
        known = self._inference.classes
        return any(
            known.metaclasses(each.id) or known.lineage(each.id).outside or known.lineage(each.id).uncertain
            for each in classes
            if type(each) is v.Class
        )

    def _is_text(self, names: set[str], *, may_be_bytes: bool) -> bool | None:
        """Tells whether a string is an instance of one of the named types, or None if that is not sure.

        Only the standard library is known to have no other class of strings.
        """
        own = {"builtins.str", "builtins.bytes"} if may_be_bytes else {"builtins.str"}
        if own <= names:
            return True
        is_apart = all(
            each.partition(".")[0] in sys.stdlib_module_names and not each.startswith(_ABSTRACT)
            for each in names
        )
        return False if is_apart and names.isdisjoint({*own, "builtins.bytearray"}) else None

    def _classes(self, types: Values) -> Values:
        """Returns the classes in the second argument of `isinstance`, or none unless all are known."""
        placed = [each for each in types if type(each) is v.Holds and each.part.kind is PartKind.POSITION]
        if placed and len({each.part for each in placed}) == len(placed):
            types = types.difference(placed, [v.TUPLE]).union(each.content for each in placed)
        classes = frozenset(each for each in types if type(each) is v.Class or type(each) is v.Outside)
        is_open = any(type(each) not in (v.Class, v.Outside, v.Shared, v.Alias) for each in types)
        return v.NO_VALUE if is_open or not all(map(self._is_class_name, self._names(classes))) else classes

    def _names(self, classes: Values) -> set[str]:
        return {self._outside.entry(each.name).name for each in classes if type(each) is v.Outside}

    def _is_class_name(self, name: str) -> bool:
        entry = self._outside.entry(name)
        return entry.kind != "data" and not entry.name.rpartition(".")[2].isupper()

    def _recognised(self, value: Value, classes: Values, *, only_scalars: bool) -> Iterator[Value]:
        """Yields what a value of no known type becomes once `isinstance` has found it to be of the classes.

        Only a handed-in value is ever taken for a set in this way.
        """
        grants = self._inference.grants
        are_sets = type(value) is v.HandedIn
        known = [
            each
            for each in grants.instances(classes, bare=True)
            if are_sets or not (type(each) is v.Object and self._outside.is_set(each.type_name))
        ]
        if only_scalars:
            yield from known
            return
        yield from grants.declared([value], frozenset(known))
        if type(value) is v.HandedIn and not known:
            yield value

    def _is_instance(self, value: Value, classes: Values, names: set[str]) -> bool | None:
        """Returns what `isinstance(value, classes)` gives, or None if that cannot be told."""
        is_closed = names <= CONCRETE or all(
            self._outside.catalogue.is_value(each) for each in names - CONCRETE
        )
        is_closed = is_closed and not any(each.startswith("collections.abc.") for each in names)
        match value:
            case v.Object(type_name) if type_name in _SETS and not names.isdisjoint(_OF_SETS):
                return True
            case v.Object(type_name) if type_name in _SETS and not names.isdisjoint(_NOT_OF_SETS):
                rest = frozenset(each for each in classes if not self._names(v.only(each)) & _NOT_OF_SETS)
                return self._is_instance(value, rest, names - _NOT_OF_SETS)
            case v.Object(type_name):
                if self._is_subtype(type_name, names):
                    return True
                is_abstract = "abc" in type_name or type_name.startswith("typing.")
                may_be_subclass = value.granted and not names <= CONCRETE
                return (
                    False
                    if is_closed and not (is_abstract or may_be_subclass or len(names) < len(classes))
                    else None
                )
            case v.Plain(Scalar.NONE):
                return False if names.isdisjoint(_OF_NONE) else None
            case v.Instance(made, origin):
                lineage = self._inference.classes.lineage(made)
                wanted = {each.id for each in classes if type(each) is v.Class}
                if any(not wanted.isdisjoint(each) for each in lineage.alternatives):
                    return None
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
                own = [each.id for each in classes if type(each) is v.Class]
                may_fit = any(map(self._is_structural, own)) or any(map(self._may_make_classes, own))
                return False if names <= CONCRETE and not may_fit else None
        return None

    def _is_subtype(self, type_name: str, names: set[str]) -> bool:
        """Tells whether the outside type is, or inherits from, one of the named types.

        The catalogue lets `set` inherit from `frozenset`, `deque` from `list` and `UserDict` from `dict`.
        Those links do not count.
        """
        related = self._outside.ancestry(type_name) - {"builtins.frozenset", "builtins.list"}
        related -= set() if related.isdisjoint(self._outside.behaviour.like_dict) else {"builtins.dict"}
        return type_name in names or not names.isdisjoint(related)

    def _may_make_classes(self, made: v.ClassId) -> bool:
        lineage = self._inference.classes.lineage(made)
        return bool(lineage.outside or lineage.uncertain)

    def _is_structural(self, made: v.ClassId) -> bool:
        classes = self._inference.classes
        is_asked = classes.is_protocol(made) or classes.lookup(made, "__subclasshook__").definitions
        return bool(is_asked) or any(type(each) is v.Class for each in classes.metaclasses(made))


def _are_files(classes: Values, names: set[str]) -> bool:
    """Whether they are only scalars and paths, by which code names a file. No container or stream is one."""
    others = (each for each in names - v.SCALARS.keys() if not each.startswith(_PATHS))
    return len(names) == len(classes) and not any(others)


def _are_scalars(classes: Values, names: set[str]) -> bool:
    return len(names) == len(classes) and names <= v.SCALARS.keys()
