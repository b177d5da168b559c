"""What a subscript, an iteration or a `with` statement takes out of a value."""

from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

from guards.infer import values as v
from guards.infer.classes import TYPED_DICT
from guards.infer.methods import notable_by_name
from guards.infer.shared_parts import in_shallow_copy, is_accompanied
from guards.infer.sharing import as_part, marks_in, part_marks
from guards.infer.values import Value, Values
from guards.ir.nodes import ELEMENT, KEY, VALUE, Part, PartKind, Scalar, keys_left_out

if TYPE_CHECKING:
    from guards.infer.inference import Inference

_METHODS = {PartKind.ELEMENT: ("__iter__", "__aiter__"), PartKind.ENTERED: ("__enter__", "__aenter__")}
_SELECTED: dict[PartKind, tuple[PartKind, ...]] = {
    PartKind.ELEMENT: (PartKind.ELEMENT, PartKind.KEY, PartKind.POSITION),
    PartKind.VALUE: (PartKind.VALUE, PartKind.ELEMENT, PartKind.POSITION, PartKind.ENTRY),
    PartKind.POSITION: (PartKind.VALUE, PartKind.ELEMENT, PartKind.KEY),
    PartKind.ENTRY: (PartKind.VALUE,),
}
"""For each kind of request, the kinds of part that it may take, beside the very part that it names."""
_DEEPEST_HOME = 2
_ONE_ARGUMENT = (v.Argument(v.only(v.PLAIN)),)


def named_entries(mappings: Values) -> list[tuple[str, Values]]:
    """What the mappings hold under each key that the source spells out."""
    found: dict[str, set[Value]] = {}
    for value in mappings:
        if type(value) is v.Holds and value.part.kind is PartKind.ENTRY:
            found.setdefault(str(value.part.label), set()).add(value.content)
    return [(name, frozenset(values)) for name, values in found.items()]


def _leaves_out(held: Part, asked: Part) -> bool:
    return bool(held.label) and asked.kind is PartKind.ENTRY and asked.label in keys_left_out(held)


class Items:
    def __init__(self, inference: "Inference") -> None:
        self._inference = inference
        self._outside = inference.outside

    def take(self, values: Iterable[Value], part: Part) -> Values:
        return self._inference.steps.take(frozenset(values), v.ItemStep(part))

    def elements(self, values: Iterable[Value]) -> Values:
        return self.take(values, ELEMENT)

    def passed(self, arguments: Iterable[v.Argument]) -> Values:
        """Returns the values that a callee receives. For `*rows` those are the elements, and not `rows`."""
        return v.NO_VALUE.union(
            *(self.elements(each.values) if each.is_starred else each.values for each in arguments)
        )

    def for_class(self, owners: Values, keys: Values) -> Values:
        """What `services[Clock]` gives, where a `__getitem__` may make use of the class."""
        classes = frozenset(each for each in keys if type(each) is v.Class)
        objects = frozenset(each for each in owners if classes and type(each) in (v.Instance, v.Pending))
        methods = self._inference.steps.take(objects, v.AttributeStep("__getitem__", called=True))
        return self._inference.calls.again(methods, (v.Argument(classes),))

    def of(self, values: Values, part: Part) -> set[Value]:
        found: set[Value] = set()
        is_array, selected = self._is_array(values), _SELECTED.get(part.kind, ())
        if part == ELEMENT and False in map(self._inference.sets.is_mapping, values):
            selected = (*selected, PartKind.VALUE)  # what `rows[i] = row` has put into a list
        for value in values:
            if type(value) is v.Holds:
                if is_array and type(value.content) is v.Shared and part.kind is not PartKind.SLICE:
                    continue  # what was assigned to a part of it was copied
                if part.kind is PartKind.SLICE:
                    is_placed = value.part.kind is PartKind.POSITION
                    if not (is_placed and int(value.part.label or 0) < int(part.label or 0)):
                        found.add(v.Holds(ELEMENT, value.content) if is_placed else value)
                elif value.part == part or (
                    value.part.kind in selected and not _leaves_out(value.part, part)
                ):
                    found.add(value.content)
            elif type(value) is v.Pending:
                found.update(self._of_pending(value, v.ItemStep(part)))
            elif type(value) is v.Instance:
                found.update(self._of_instance(value, part, marks_in(values)))
            elif not (type(value) is v.Shared and self._is_served(value, part, values)):
                found.update(self._of(value, part))
                if type(value) is v.Object and value.type_name in self._outside.behaviour.viewed:
                    found.update(part_marks(values))
        return found

    def _is_served(self, mark: v.Shared, part: Part, values: Values) -> bool:
        methods = _METHODS.get(part.kind, ["__getitem__"])
        return is_accompanied(mark, values) and self._inference.shared_parts.are_served(mark, methods)

    def _is_array(self, values: Values) -> bool:
        types = {each.type_name for each in values if type(each) is v.Object}
        return bool(types) and types <= self._outside.behaviour.viewed

    def _of_pending(self, pending: v.Pending, step: v.ItemStep) -> Iterator[Value]:
        """Yields an item of a pending value. Past the cap, `x.rows[0]` is also an item of any `rows`."""
        further, last = self._inference.widening.further, pending.steps[-1] if pending.steps else None
        yield from (found := further(pending, step))
        if type(last) is v.AttributeStep and not last.called and any(map(v.is_vague, found)):
            yield from further(notable_by_name(last.name), step)

    def _of(self, value: Value, part: Part) -> Iterable[Value]:
        is_whole = part.kind is PartKind.SLICE or part.kind is PartKind.ENTERED
        match value:
            case v.Object():
                return self._of_object(value, part)
            case v.HandedIn(typed):
                return (v.HandedIn(typed, derived=True),)
            case v.Plain(scalar):
                return () if scalar is Scalar.NONE else (v.TEXT if scalar is Scalar.TEXT else v.PLAIN,)
            case v.Text():
                return (v.TEXT,)
            case v.Shared() if self._inference.sharing.has_no_parts(value):
                return ()
            case v.Shared():
                return in_shallow_copy(value) if part.kind is PartKind.SLICE else (as_part(value),)
            case v.Home(slot, depth):
                return () if is_whole else (v.Home(slot, min(depth + 1, _DEEPEST_HOME)),)
            case v.Unordered():
                return (value,) if is_whole else ()
            case v.Unknown(held=v.Shared() as mark):  # this may be as deep as it lies
                return value, mark
            case v.Unknown(reason, held):
                inner = self.take([held], part) if type(held) in (v.Instance, v.Pending) and held else ()
                return (v.Unknown(v.Reason.DISTANCE, held) if reason is v.Reason.COMPUTED else value, *inner)
            case v.Class(made) if self._inference.classes.is_enum(made):
                return (v.Instance(made), *self._inference.members.marks_of_members(made))
            case v.Class():
                return (v.LOST if part == ELEMENT else value,)
            case v.Outside(name):
                is_generic = part != ELEMENT and self._outside.entry(name).kind == "class"
                return (value if is_generic else v.FOREIGN,)
            case v.Alias():
                return (value,)
        return ()

    def _of_object(self, value: v.Object, part: Part) -> Iterable[Value]:
        if part.kind is PartKind.ENTERED:
            return (value,)
        entry = self._outside.member(value.type_name, "__iter__" if part == ELEMENT else "__getitem__")
        if entry.returns:
            results = self._inference.transfer.typed(entry.returns, value)
            return (
                self.take([each for each in results if type(each) is v.Holds], part)
                if part == ELEMENT
                else results
            )
        if part.kind is PartKind.SLICE:
            return (value,)
        if value.type_name.startswith(("builtins.", "collections.", "itertools.")):
            return (v.PLAIN,)
        return (v.GRANT if value.granted else v.FOREIGN,)

    def _of_instance(self, value: v.Instance, part: Part, marks: Values) -> Iterator[Value]:
        calls, classes, receiver = self._inference.calls, self._inference.classes, marks | {value}
        methods = _METHODS.get(part.kind, ("__getitem__", "__missing__"))
        arguments = () if part.kind in _METHODS else _ONE_ARGUMENT
        results = frozenset(each for name in methods for each in calls.special(receiver, name, arguments))
        if part != ELEMENT:
            yield from results
        elif (
            classes.lookup(value.id, "__iter__").definitions
            or classes.lookup(value.id, "__aiter__").definitions
        ):
            iterators = frozenset(each for each in results if type(each) in (v.Instance, v.Shared))
            yield from calls.special(iterators, "__next__")
            yield from calls.special(iterators, "__anext__")
            yield from self.take(results - receiver, part)
        else:
            yield from calls.special(receiver, "__getitem__", _ONE_ARGUMENT)
            for name in ("__next__", "__anext__"):  # an outside base gives the object itself as its iterator
                yield from calls.special(receiver, name)
        if part.kind is PartKind.SLICE:  # `**mapping` is read as a slice is
            yield from self._inference.widening.hold(VALUE, results)
            yield from self._inference.sets.keyed_by(v.only(value)) if results else ()
        if value.origin is v.Origin.HANDED_IN:
            yield v.GRANT
        if classes.lineage(value.id).outside:
            yield from (value,) if part.kind is PartKind.ENTERED else self.take(self.contents(value), part)
        if part.kind is not PartKind.ENTERED and classes.may_be_record(value.id):
            yield from self.fields_at(value, part)

    def served(self, value: v.Instance) -> set[Value]:
        """Returns, as `Holds`, the keys and values from an instance's own `__iter__` and `__getitem__`."""
        if not self._inference.classes.lookup(value.id, "__getitem__").definitions:
            return set()
        hold, subject = self._inference.widening.hold, v.only(value)
        found = self._inference.calls.special(subject, "__getitem__", _ONE_ARGUMENT)
        return hold(VALUE, found) | hold(KEY, self.elements(subject))

    def contents(self, value: v.Instance) -> set[Value]:
        """What an instance holds by inheriting from an outside container."""
        program, at_import = self._inference.program, self._inference.evaluator.at_import
        found: set[Value] = {
            each
            for made in self._inference.classes.lineage(value.id).classes
            for each in at_import(made.symbol, program.class_(made).contents)
            if type(each) is v.Holds
        }
        if TYPED_DICT in self._inference.classes.lineage(value.id).outside:
            for each in self._inference.classes.fields(value.id):
                part = Part(PartKind.ENTRY, each.field.name)
                found |= self._inference.widening.hold(part, self.fields_at(value, part))
        elif not self._inference.classes.may_be_record(value.id):  # a slot keeps no plain contents
            found |= {v.Holds(ELEMENT, v.PLAIN), v.Holds(VALUE, v.PLAIN)}
        stored = v.GRANT if value.origin is v.Origin.HANDED_IN else v.Pending(v.FieldSlot(value, v.CONTENTS))
        return found | {stored}

    def fields_at(self, record: v.Instance, part: Part) -> Iterator[Value]:
        """The fields of a named tuple by their places, or of a typed dict by their keys."""
        names = [each.field.name for each in self._inference.classes.fields(record.id)]
        if part.kind is PartKind.POSITION:
            names = names[int(part.label or 0) :][:1]
        elif part.kind is PartKind.ENTRY:
            names = [name for name in names if name == part.label]
        for name in names:
            yield from self._inference.steps.take(v.only(record), v.AttributeStep(name))
