"""What a library such as pydantic does when it *builds* objects from plain data, by their types."""

from collections.abc import Iterable, Iterator

from guards.catalogue.behaviour import Trait
from guards.infer import values as v
from guards.infer.classes import DeclaredField
from guards.infer.inference import Inference
from guards.infer.operations import Build, Expose, Invoke, Store
from guards.infer.perform.naming import Naming
from guards.infer.perform.outcome import Outcome
from guards.infer.values import Instance, SymbolId, Value, Values
from guards.ir import nodes as n
from guards.ir.uses import Exposure

_NO_DATA = v.ABOUT_ANOTHER | {Instance, v.Omitted}
_ROOT = "root"
"""The field of a model that is generic in its only field."""


class Building:
    def __init__(self, inference: Inference, naming: Naming) -> None:
        self._inference = inference
        self._classes = inference.classes
        self._naming = naming
        self._at_import = inference.evaluator.at_import

    def build(self, build: Build, outcome: Outcome) -> None:
        for each in build.subject:
            if type(each) is v.Alias:
                self._alias(each, outcome)
            elif type(each) is v.Class and self._can_be_built(each.id):
                outcome.do(Invoke(v.only(each), v.ANY_ARGUMENTS))
                for field in self._classes.fields(each.id):
                    self.field(Instance(each.id), field, outcome)

    def _can_be_built(self, made: v.ClassId) -> bool:
        """Tells whether a library makes the class from data. For any other class, it only checks the type."""
        classes, hooks = self._classes, self._inference.outside.behaviour.building_hooks
        has_hook = any(classes.lookup(made, each).definitions for each in hooks)
        return has_hook or classes.is_enum(made) or self.validates(made) or bool(classes.fields(made))

    def _alias(self, alias: v.Alias, outcome: Outcome) -> None:
        """Builds the types that a type alias names, and reaches the validators in their annotations."""
        node = self._inference.program.code(alias.symbol).body.nodes[alias.node]
        assert isinstance(node, n.Alias)
        types = self._mentioned(alias.symbol, node.mentions)
        outcome.do(Build(types))
        for each in filter(self._is_validated, types):
            if type(each) is v.Alias:
                self._naming.mention(each.symbol, outcome)
            elif type(each) is v.Outside:
                outcome.names(self._inference.outside.entry(each.name))

    def validated_types(self, made: v.ClassId) -> Iterator[n.NodeId]:
        """The nodes of the field types that a model runs: those with validators, and its library's own."""
        for field in self._inference.program.class_(made).fields if self.validates(made) else ():
            for node in field.mentions if field.per_instance else ():
                if any(map(self._is_validated, self._at_import(made.symbol, node))):
                    yield node

    def _is_validated(self, value: Value) -> bool:
        if type(value) is v.Outside:
            return Trait.VALIDATES in self._inference.outside.behaviour.traits(value.name)
        return type(value) is v.Alias

    def _mentioned(self, symbol: SymbolId, nodes: Iterable[n.NodeId]) -> Values:
        return v.NO_VALUE.union(*(self._at_import(symbol, each) for each in nodes))

    def validates(self, made: v.ClassId) -> bool:
        """Whether the class builds its own fields."""
        return self._classes.has_trait(made, Trait.VALIDATES)

    def field(self, record: Instance | None, field: DeclaredField, outcome: Outcome) -> None:
        """Builds the types in a field's annotation, and stores the objects on the record, if one is given."""
        symbol = field.owner.symbol
        outcome.do(Build(frozenset(filter(is_type, self._mentioned(symbol, field.field.mentions)))))
        if record:
            self._keeps(record, field.field.name, self._at_import(symbol, field.field.declared), outcome)

    def _keeps(self, record: Instance, name: str, described: Iterable[Value], outcome: Outcome) -> None:
        objects = (each for each in described if type(v.innermost(each)) is Instance)
        if built := frozenset(map(self._inference.grants.built, objects)):
            outcome.do(Store(v.only(record), name, built, on_receiver=True, is_setup=True))

    def inherited_arguments(self, record: Instance, outcome: Outcome) -> None:
        """For a model with a base such as `Page[Card]` or `RootModel[list[Card]]`."""
        for each in self._classes.lineage(record.id).classes:
            described = self._at_import(each.symbol, self._inference.program.class_(each).type_arguments)
            self._type_arguments(record, described, outcome)

    def subscript(self, generic: v.Class, index: Values, outcome: Outcome) -> None:
        """For `Page[Card]` in an expression, which is not told apart from `Page`."""
        if self.validates(generic.id):
            described = self._inference.grants.instances(filter(is_type, map(v.innermost, index)), bare=True)
            with outcome.mentioning():
                self._type_arguments(Instance(generic.id), frozenset(described), outcome)

    def _type_arguments(self, record: Instance, described: Values, outcome: Outcome) -> None:
        """Builds a generic model's type arguments, and stores them in the fields that may hold them."""
        objects = [each for each in map(v.innermost, described) if type(each) is Instance]
        if not objects:
            return
        outcome.do(Build(frozenset(v.Class(each.id) for each in objects)))
        self._keeps(record, _ROOT, described, outcome)
        for field in self._classes.fields(record.id):
            declared = self._at_import(field.owner.symbol, field.field.declared)
            if v.HandedIn in map(type, map(v.innermost, declared)):
                anywhere = (v.Unknown(v.Reason.DEPTH, each) for each in objects)
                self._keeps(record, field.field.name, anywhere, outcome)

    def validators(self, model: v.ClassId, names: Iterable[str], outcome: Outcome) -> None:
        """Exposes the order of what a model's validators return, which its fields then keep.

        A set counts as made into a list, unless some field is declared as a set.
        """
        inference = self._inference
        methods = (inference.steps.take(v.only(v.Class(model)), v.AttributeStep(each)) for each in names)
        bound = (each for values in methods for each in values if type(each) is v.Bound)
        results = frozenset(
            filter(inference.sets.is_unordered, inference.calls.again(bound, v.ANY_ARGUMENTS))
        )
        fields = self._classes.fields(model) if results else ()
        declared = (one for each in fields for one in self._at_import(each.owner.symbol, each.field.declared))
        has_set = any(map(inference.sets.is_set, declared))
        outcome.do(Expose(results, Exposure.WHOLE if has_set else Exposure.SEQUENCE))


def is_type(value: Value) -> bool:
    """Tells whether the value may be a type that leads to first-party code."""
    return type(value) is v.Class or type(value) is v.Alias or type(value) is v.Pending


def is_built_already(given: Values) -> bool:
    """Whether the values are objects, or lists of them, and none is data that one could be built from."""
    return all(
        type(each) in _NO_DATA or each in (v.NONE, v.LIST, v.TUPLE) for each in map(v.innermost, given)
    )
