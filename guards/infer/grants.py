"""Values that the guard knows by description: from an annotation, or because they were handed in."""

from collections.abc import Collection, Iterable, Iterator
from typing import TYPE_CHECKING

from guards.infer import values as v
from guards.infer.outside import TRUSTED
from guards.infer.values import Value, Values
from guards.ir import nodes as n
from guards.policy.names import lineage

if TYPE_CHECKING:
    from guards.infer.inference import Inference

_SCALARS = v.SCALARS | dict.fromkeys(
    ("decimal.Decimal", "fractions.Fraction", "datetime.timedelta"), v.NUMBER
)
_CONTAINERS = ("builtins.", "collections.", "typing.")
_KEPT_ON_TRUST = frozenset({v.Closure, v.Class, v.Module, v.Alias, v.RecordMaker})


class Grants:
    def __init__(self, inference: "Inference") -> None:
        self._inference = inference
        self._outside = inference.outside

    def instances(self, types: Iterable[Value], *, bare: bool) -> Iterator[Value]:
        """Yields the values that an annotation with these types describes: for `Path`, a granted path.

        They count as handed in unless `follow-types` applies. `bare` means `list` rather than `list[str]`.
        """
        for value in types:
            if type(value) is v.Class:
                yield v.Instance(value.id, v.Origin.ANY if self.is_followed(value.id) else v.Origin.HANDED_IN)
            elif type(value) is v.Outside:
                entry = self._outside.entry(value.name)
                if entry.name in _SCALARS:
                    yield _SCALARS[entry.name]
                    continue
                if entry.kind == "class" or self._outside.has_opaque_method(entry.name):
                    yield v.Object(entry.name, granted=True)
                if bare and entry.name == v.CALLABLE.type_name:
                    yield v.Holds(n.RESULT, v.GRANT)
                elif entry.kind != "class" or (bare and entry.name.startswith(_CONTAINERS)):
                    yield v.DESCRIBED
            elif type(value) is v.Alias:
                alias = self._inference.program.code(value.symbol).body.nodes[value.node]
                assert isinstance(alias, n.Alias)
                yield from self._inference.evaluator.at_import(value.symbol, alias.instances)
            elif type(value) is v.Unknown:
                yield v.DESCRIBED

    def is_followed(self, made: v.ClassId) -> bool:
        """Whether `follow-types` takes an annotation with this class at its word."""
        if not self._outside.view.follow_types:
            return False
        classes, program = self._inference.classes, self._inference.program
        names = [program.class_name(each) for each in classes.lineage(made).classes]
        is_handle = not self._outside.handles.isdisjoint(each for name in names for each in lineage(name))
        is_trusted = self._outside.declaration(names[0]) == TRUSTED
        return not (is_handle or is_trusted or classes.is_protocol(made) or classes.is_abstract(made))

    def declared(self, values: Collection[Value], annotation: Values) -> set[Value]:
        """Returns the values, refined by the values of their annotation.

        A `HandedIn` is replaced by the annotation. An unknown or a pending value gains types from it.
        """
        found: set[Value] = {each for each in annotation if type(each) is v.Holds}
        holds_scalars = bool(found) and all(map(_is_flat, annotation))
        if found and self._are_sequences(values):  # of `Mapping[K, V] | list[T]`, only `T` is left
            found = {each for each in found if type(each) is v.Holds and each.part not in (n.KEY, n.VALUE)}
        for value in values:
            if holds_scalars and type(value) is v.Holds and _is_guesswork(value.content):
                continue
            if type(value) is v.HandedIn:
                found |= annotation - {v.NONE} if value == v.DESCRIBED else annotation
                continue
            found.add(value)
            if type(value) is v.Unknown:
                found.update(_found_somewhere(each) for each in annotation if type(each) is not v.HandedIn)
            elif type(value) is v.Holds and type(value.content) is v.HandedIn:  # `**options: Unpack[Options]`
                found.update(each for each in annotation if type(each) is v.Instance)
            elif type(value) is v.Pending:
                found.update(each for each in annotation if type(each) is v.Object)
        return found

    def _are_sequences(self, values: Iterable[Value]) -> bool:
        objects = (each for each in values if type(each) not in v.ABOUT_ANOTHER)
        return set(map(self._inference.sets.is_mapping, objects)) == {False}

    def built(self, described: Value) -> Value:
        """What an annotation describes, as something that outside code has made."""
        match described:
            case v.Holds(part, content):
                return v.Holds(part, self.built(content))
            case v.Unknown(reason, held) if held:
                return v.Unknown(reason, self.built(held))
        return _found_somewhere(described)

    def granted(self, value: Value) -> Value:
        """Returns the value as it would be had the caller handed it in.

        That grants nothing for mere data, such as a path or a set: rules still apply to those.
        """
        match value:
            case v.Holds(part, content):
                return v.Holds(part, self.granted(content))
            case v.Object(type_name):
                return v.Object(type_name, granted=True)
            case v.Instance(made):
                return v.Instance(made, v.Origin.HANDED_IN)
            case v.Bound(function, v.Instance(made) | v.Class(made)):
                return v.Bound(function, v.Instance(made, v.Origin.HANDED_IN))
            case v.Method(v.Object() as owner, name):
                return v.Method(self.granted(owner), name)
            case (
                v.Plain() | v.Text() | v.HandedIn() | v.Unordered(mapping=True) | v.Pending(v.ArgumentSlot())
            ):
                return value
            case v.Unknown(reason, v.Object() as held):
                return v.Unknown(reason, self.granted(held))
        return v.GRANT

    def trusted(self, values: Iterable[Value]) -> Iterator[Value]:
        """What a trusted name holds. Its functions and classes are kept, for what they return."""
        for value in values:
            is_inert = type(value) is v.Outside and not self._outside.is_authority(value.name)
            if type(v.innermost(value)) is not v.Shared:
                yield value if is_inert or type(value) in _KEPT_ON_TRUST else self.granted(value)


def _is_flat(described: Value) -> bool:
    """Whether it is a part of an annotation such as `list[str]` or `dict[str, int]`."""
    if type(described) is v.Holds:
        return described.content in (v.TEXT, v.NUMBER)
    return described == v.NONE or (
        type(described) is v.Object and described.type_name.startswith(_CONTAINERS)
    )


def _is_guesswork(content: Value) -> bool:
    """Whether only an unknown value, or some other annotation, says that the content is there."""
    inner = v.innermost(content)
    is_described = (type(inner) is v.Object and inner.granted) or (
        type(inner) is v.Instance and inner.origin is v.Origin.HANDED_IN
    )
    return is_described or (type(content) is v.Unknown and type(inner) is not v.Object)


def _found_somewhere(described: Value) -> Value:
    """An annotated object that came from outside code was not handed in, so its methods are reached."""
    return v.Instance(described.id, v.Origin.ANY) if type(described) is v.Instance else described
