"""What the generated constructor of a record does with its fields."""

from collections.abc import Iterator, Set
from itertools import filterfalse

from guards.catalogue.behaviour import Trait
from guards.infer import values as v
from guards.infer.classes import TYPED_DICT, DeclaredField
from guards.infer.inference import Inference
from guards.infer.operations import Expose, Invoke, Operate, Store
from guards.infer.perform.building import Building, is_built_already
from guards.infer.perform.outcome import Outcome
from guards.infer.points import Factory, Statement
from guards.infer.results.parts import CONVERTER, DEFAULT, FACTORY, FIELD_DECORATORS, METADATA, VALIDATOR
from guards.infer.sharing import as_part, can_be_filled
from guards.infer.values import Argument, Arguments, Instance, Value, Values
from guards.ir.facts import Field, Input
from guards.ir.nodes import Part
from guards.ir.uses import Exposure

_AFTER_FIELDS = ("__post_init__", "__attrs_pre_init__", "__attrs_post_init__", "model_post_init")
_FIELD_PARTS = (DEFAULT, FACTORY, CONVERTER, VALIDATOR, METADATA)
_COPIED = frozenset({"builtins.dict", "builtins.list", "builtins.set"})
_UNHASHABLE = ("builtins.", "collections.", "numpy.ndarray", "pandas.")
_SEQUENCES = frozenset({"builtins.list", "builtins.tuple"})


class Records:
    def __init__(self, inference: Inference, building: Building) -> None:
        self._inference = inference
        self._classes = inference.classes
        self._members = inference.members
        self._building = building

    def adopt(self, instance: Instance, outcome: Outcome) -> None:
        """Fills the fields of a guarded record with whatever its callers may hand in."""
        self.fill(instance, v.ANY_ARGUMENTS, outcome, adopted=True)
        self._finish_nested(instance, {instance.id}, outcome)

    def fill(
        self, instance: Instance, arguments: Arguments, outcome: Outcome, *, adopted: bool = False
    ) -> None:
        """Stores the arguments in the record's fields, and runs `__post_init__` and its like.

        A field's default is charged only to the calls that leave the field out.
        """
        fields, validates = self._classes.fields(instance.id), self._building.validates(instance.id)
        given, passed_on = self._match(instance.id, fields, arguments), []
        for node, each in enumerate(fields, 1):
            values = given.get(node, v.only(v.OMITTED))
            if validates and not is_built_already(values):
                self._building.field(None if adopted else instance, each, outcome)
            if v.OMITTED in values:
                values = values - {v.OMITTED} | frozenset(self._default(instance, each, outcome))
            declared = self._inference.evaluator.at_import(each.owner.symbol, each.field.declared)
            kept = self._converted(instance.id, each, values)
            stored = self._inference.grants.declared(kept, declared) if each.field.declared else kept
            outcome.do(Store(v.only(instance), each.field.name, frozenset(stored), on_receiver=True))
            if arguments != v.ANY_ARGUMENTS:  # else the field's statement is reached, with all that it names
                self._checks(instance, each, values, declared, outcome)
            passed_on += [] if each.field.is_kept else [Argument(frozenset(stored))]
        if validates:
            self._building.inherited_arguments(instance, outcome)
        self._finish(instance, outcome, tuple(passed_on))

    def _match(self, made: v.ClassId, fields: list[DeclaredField], arguments: Arguments) -> dict[int, Values]:
        """What each field is given, by its place from 1."""
        keywords = {each.keyword for each in arguments}
        inputs = [
            Input(_parameter_for(each.field, keywords), each.field.passing, node, node, ())
            for node, each in enumerate(fields, 1)
            if each.field.passing
        ]
        if TYPED_DICT in self._classes.lineage(made).outside:  # it is called as `dict` is
            arguments = tuple(each if each.keyword else Argument(each.values, "", True) for each in arguments)
        return self._inference.matching.match(inputs, arguments)

    def _options(self, record: v.ClassId, field: DeclaredField, part: Part) -> list[Value]:
        written = self._members.written(self._classes.lookup(record, field.field.name))
        return [each.content for each in written if type(each) is v.Holds and each.part == part]

    def _converted(self, record: v.ClassId, field: DeclaredField, given: Values) -> Values:
        """Returns what the field keeps: its converter's result, or else the given values.

        pydantic copies a list, a set or a dict, so that loses its mark.
        """
        if not self._building.validates(record):
            converters = self._options(record, field, CONVERTER)
            return self._inference.calls.again(converters, (Argument(given),)) or given
        declared = self._inference.evaluator.at_import(field.owner.symbol, field.field.declared) - {v.NONE}
        kinds = [each for each in declared if type(each) is not v.Holds]
        is_copied = kinds and all(type(each) is v.Object and each.type_name in _COPIED for each in kinds)
        return frozenset(filterfalse(can_be_filled, given)) if is_copied else given

    def _checks(
        self, instance: Instance, field: DeclaredField, given: Values, declared: Values, outcome: Outcome
    ) -> None:
        """Runs the field's converters and validators, and exposes a set that pydantic makes into a list."""
        value, described = Argument(given), Argument(v.only(v.FOREIGN))
        for each in self._options(instance.id, field, CONVERTER):
            outcome.do(Invoke(v.only(each), (value,)))
        for each in self._options(instance.id, field, VALIDATOR):
            outcome.do(Invoke(v.only(each), (Argument(v.only(instance)), described, value)))
        types = {each.type_name for each in declared if type(each) is v.Object}
        if types and types <= _SEQUENCES and self._building.validates(instance.id):
            outcome.do(Expose(given, Exposure.SEQUENCE))

    def _default(self, instance: Instance, field: DeclaredField, outcome: Outcome) -> Iterator[Value]:
        inference, name = self._inference, field.field.name
        definitions = self._classes.lookup(field.owner, name).definitions
        if method := field.field.default_method:
            outcome.do(Operate(v.only(instance), (method,)))
            yield from inference.calls.special(v.only(instance), method)
        if not definitions:
            yield v.GRANT  # outside code fills it in, or the call unpacks it
        for each in definitions:
            if each.symbol != each.owner.symbol:
                outcome.mentions(Statement(each.symbol))
            own = v.Shared(each.symbol.module, f"{inference.program.class_(each.owner).name}.{name}")
            values = inference.evaluator.at_import(each.symbol, each.node) - FIELD_DECORATORS
            has_factory = any(type(value) is v.Holds and value.part == FACTORY for value in values)
            is_copied = self._copies_defaults(instance.id) and not any(map(self._is_hashable, values))
            for value in values:
                inner = v.innermost(value)
                if (is_copied and type(inner) is v.Shared) or (
                    (is_copied or has_factory) and _is_of(inner, own)
                ):
                    continue
                if type(value) is not v.Holds or value.part not in _FIELD_PARTS:
                    yield value
                elif value.part == DEFAULT:
                    yield value.content
                elif value.part == FACTORY and type(value.content) is not v.Shared:
                    outcome.calls(Factory(each.symbol, each.node))
                    yield from inference.calls.again([value.content], ())

    def _is_hashable(self, default: Value) -> bool:
        """Whether it is an object that can change, and is told from others by its identity."""
        value = default.content if type(default) is v.Holds and default.part == DEFAULT else default
        if type(value) is Instance:
            return not (
                self._classes.is_record(value.id) or self._classes.lookup(value.id, "__eq__").definitions
            )
        if type(value) is not v.Object or not self._inference.sharing.is_changeable(value):
            return False
        return not value.type_name.startswith(_UNHASHABLE) or value == v.ITERATOR

    def _copies_defaults(self, record: v.ClassId) -> bool:
        """Tells whether each instance gets its own copy of an unhashable default, as in pydantic."""
        has_trait = self._classes.has_trait
        return has_trait(record, Trait.RECORD) and not has_trait(record, Trait.SHARES_DEFAULTS)

    def _finish_nested(self, record: Instance, seen: set[v.ClassId], outcome: Outcome) -> None:
        """With `follow-types`, runs `__post_init__` and its like for the records in the record's fields."""
        for field in self._classes.fields(record.id) if self._inference.outside.view.follow_types else ():
            declared = self._inference.evaluator.at_import(field.owner.symbol, field.field.declared)
            for each in map(v.innermost, declared):
                if type(each) is Instance and each.origin is v.Origin.ANY and each.id not in seen:
                    seen.add(each.id)
                    self._finish(each, outcome)
                    self._finish_nested(each, seen, outcome)

    def _finish(self, record: Instance, outcome: Outcome, arguments: Arguments = ()) -> None:
        for name in _AFTER_FIELDS:
            if self._classes.lookup(record.id, name).definitions:
                outcome.do(Operate(v.only(record), (name,), arguments or v.ANY_ARGUMENTS[:1]))


def _parameter_for(field: Field, keywords: Set[str | None]) -> str:
    """A field may be given by its alias, and attrs takes a private one without its underscore."""
    return next(
        (each for each in (field.alias, field.name, field.name.lstrip("_")) if each and each in keywords),
        field.name,
    )


def _is_of(value: Value, mark: v.Shared) -> bool:
    return as_part(value) == mark or (
        type(value) is v.Pending and value.slot == v.SharedSlot(mark.module, mark.name)
    )
