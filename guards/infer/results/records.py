"""The results of calls that declare a record or its fields, or that make or copy an instance."""

from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

from guards.catalogue.behaviour import Result, Trait
from guards.infer import values as v
from guards.infer.members import instance_of
from guards.infer.results.call import Call, TransferFunctions
from guards.infer.results.parts import (
    CONVERTER,
    DEFAULT,
    ENTRIES,
    FACTORY,
    FIELD_DECORATORS,
    METADATA,
    VALIDATOR,
)
from guards.infer.shared_parts import in_shallow_copy
from guards.infer.sharing import marks_in, part_marks
from guards.infer.switches import FROZEN, frozen_by, states
from guards.infer.values import Argument, Arguments, Value, Values
from guards.ir import nodes as n
from guards.ir.nodes import Part, PartKind

if TYPE_CHECKING:
    from guards.infer.inference import Inference


_DEEP_COPY = v.CopyStep("copy.deepcopy")


def made_by(metaclass: v.ClassId) -> v.Slot:
    """Holds the classes that have this metaclass."""
    return v.SharedSlot(metaclass.symbol.module, f"<{metaclass.symbol.key.name}>")


class Records:
    def __init__(self, inference: "Inference") -> None:
        self._inference = inference
        self._widening = inference.widening
        self._hold = inference.widening.hold
        self.table: TransferFunctions = {
            Result.REPLACED: self._replaced,
            Result.COPY: self._copy,
            Result.DEEP_COPY: self._deep_copy,
            Result.INSTANCE: lambda call: self.instances_made(call.at(0), by_metaclass="type" in call.name),
            Result.RECORD: self._record_maker,
            Result.FROZEN_RECORD: self._frozen_record,
            Result.FIELD: self._field,
            Result.FACTORY: lambda call: self._hold(FACTORY, call.at(0)),
        }

    def _replaced(self, call: Call) -> Iterator[Value]:
        """A new record, which still shares the fields that the call does not give."""
        given, marks = {each.keyword for each in call.arguments}, part_marks(call.at(0))
        for argument in call.arguments if any(map(v.is_handed_in, call.at(0))) else ():
            if argument.keyword:  # the caller's own record has no slots to keep them in
                fields = filter(self._widening.matters, argument.values)
                yield from self._hold(Part(PartKind.ATTRIBUTE, argument.keyword), fields)
        for value in call.at(0) - marks_in(call.at(0)):
            yield value
            for each in (
                self._inference.classes.fields(value.id) if marks and type(value) is v.Instance else ()
            ):
                if given.isdisjoint((each.field.name, "")):
                    yield from self._hold(Part(PartKind.ATTRIBUTE, each.field.name), marks)

    def _copy(self, call: Call) -> Iterator[Value]:
        """A new object, whose attributes hold what those of the old one do."""
        classes, marks = self._inference.classes, part_marks(call.at(0))
        yield from self._inference.calls.special(call.at(0), "__copy__") if marks else ()
        for mark in marks.intersection(call.at(0)):  # a part of a shared object may be a container
            assert isinstance(mark, v.Shared)
            yield from in_shallow_copy(mark)
        for value in call.at(0):
            if type(value) is v.Pending:
                yield from self._widening.further(value, v.CopyStep(call.name))
            elif type(value) not in (v.Shared, v.Home):
                yield value
            if marks and type(value) is v.Instance and not classes.lookup(value.id, "__copy__").definitions:
                for name in classes.attributes(value.id):
                    yield from self._hold(Part(PartKind.ATTRIBUTE, name), marks)

    def _deep_copy(self, call: Call) -> Iterator[Value]:
        """Yields a deep copy. It has no marks, unless its own `__deepcopy__` returns something shared."""
        if marks_in(call.at(0)):
            yield from self._inference.calls.special(call.at(0), "__deepcopy__", (Argument(v.only(v.DICT)),))
        yield from self.unshared(call.at(0))

    def unshared(self, values: Iterable[Value]) -> Iterator[Value]:
        """Yields the values as a deep copy has them: with no mark at any depth, now or once filled in."""
        for value in values:
            if type(value) is v.Pending:
                yield from self._widening.further(value, _DEEP_COPY)
            elif type(value) is v.Holds:
                yield from (v.Holds(value.part, each) for each in self.unshared([value.content]))
            elif type(v.innermost(value)) not in (v.Shared, v.Home):
                yield value

    def instances_made(self, classes: Values, *, by_metaclass: bool) -> Iterator[Value]:
        """What `__new__` makes. A metaclass makes a class, whose own attributes no code here shows."""
        for each in classes:
            yield (
                instance_of(each) if type(each) is v.Class else v.LOST if type(each) is v.Pending else v.GRANT
            )
        if by_metaclass:
            yield v.LOST
            makers = (each.id for each in classes if type(each) is v.Class)
            yield from (v.Unknown(v.Reason.DEPTH, v.Pending(made_by(each))) for each in makers)

    def built(self, name: str, arguments: Arguments) -> Iterator[Value]:
        """What outside code builds from the types among the arguments, or an object that can build that."""
        inference, behaviour = self._inference, self._inference.outside.behaviour
        traits = behaviour.traits(name)
        if Trait.BUILDS not in traits and Trait.MAKES_BUILDER not in traits:
            return
        types = frozenset(each for each in v.all_given(arguments) if type(each) in (v.Class, v.Alias))
        if behaviour.builds(name):
            yield from map(inference.grants.built, inference.grants.instances(types, bare=True))
            return
        for method in behaviour.building if types else ():
            builder = v.Partial(v.Outside(f"{name}.{method}"), (Argument(types),))
            yield v.Holds(Part(PartKind.ATTRIBUTE, method), builder)

    def _record_maker(self, call: Call) -> Iterator[Value]:
        """A switch that is still pending, as in `return dataclass(**options)`, waits in a partial."""
        passed_on = (each for each in call.keyword("") if type(each) is v.Pending)
        switch = frozen_by(call.arguments) or self._inference.items.take(passed_on, FROZEN)
        if not call.positional and v.Pending in map(type, switch):
            yield v.Partial(v.Outside(call.name), (Argument(switch, "frozen"),))
            return
        for frozen in states(switch) or {False}:
            yield from self.record(v.RecordMaker(frozen), call.arguments[:1])

    def _frozen_record(self, call: Call) -> Iterator[Value]:
        match [*call.at(1)]:
            case [v.Text(spelt)]:
                maker = v.RecordMaker(True, tuple(spelt.replace(",", " ").split()))
            case _:
                maker = v.RecordMaker(True)
        return self.record(maker, call.arguments[:1], making=True)

    def record(self, maker: v.RecordMaker, arguments: Arguments, *, making: bool = False) -> Iterator[Value]:
        """Yields what a call of the maker gives, as in `dataclass(Order)`, or `Point(1, 2)` for a tuple.

        With `making`, the call is `namedtuple(...)` itself, whose arguments are no values of fields.
        """
        yield maker
        fields = () if any(each.is_starred for each in arguments) else maker.fields
        for place, argument in enumerate(arguments):
            classes = [each for each in argument.values if type(each) is v.Class or type(each) is v.Pending]
            if argument.keyword is None and not (place or fields):
                yield from classes
            if making or not maker.frozen:
                continue
            if argument.keyword:
                yield from self._hold(Part(PartKind.ATTRIBUTE, argument.keyword), argument.values)
                yield from self._hold(n.ELEMENT, argument.values)
            elif argument.keyword == "":
                yield from self._hold(ENTRIES, argument.values)
                yield from self._hold(n.ELEMENT, self._inference.items.take(argument.values, n.VALUE))
            elif place < len(fields):
                yield from self._hold(Part(PartKind.ATTRIBUTE, fields[place]), argument.values)
                yield from self._hold(n.position(place), argument.values)
            elif v.Class not in map(type, classes):
                yield from self._inference.transfer.holding_any((argument,))

    def _field(self, call: Call) -> set[Value]:
        defaults = call.keyword("default") | call.at(0)
        factories = {each for each in defaults if type(each) is v.Holds and each.part == FACTORY}
        return (
            factories
            | FIELD_DECORATORS
            | {v.Holds(DEFAULT, each) for each in defaults - factories if type(each) is not v.Holds}
            | self._hold(FACTORY, call.keyword("default_factory", "factory"))
            | self._hold(CONVERTER, call.keyword("converter"))
            | self._hold(METADATA, call.keyword("metadata"))
            | self._hold(VALIDATOR, map(v.innermost, call.keyword("validator", "on_setattr")))
            | set(self._inference.grants.instances(call.keyword("type"), bare=False))
            | {
                each
                for each in self._inference.calls.again(call.keyword("converter"), ())
                if type(each) is v.Object
            }
        )
