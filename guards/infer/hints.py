"""The classes that code reads from annotations, as a container of services or a loader of records does."""

from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

from guards.infer import values as v
from guards.infer.calls import first_party
from guards.infer.results.parts import FACTORY, METADATA, MISSING
from guards.infer.values import SymbolId, Value, Values
from guards.ir import nodes as n

if TYPE_CHECKING:
    from guards.infer.inference import Inference

_TYPE = n.Part(n.PartKind.ATTRIBUTE, "type")
_ANNOTATION = n.Part(n.PartKind.ATTRIBUTE, "annotation")
_PARAMETERS = n.Part(n.PartKind.ATTRIBUTE, "parameters")
_OPTIONS = {FACTORY: MISSING, METADATA: METADATA}


class Hints:
    def __init__(self, inference: "Inference") -> None:
        self._inference = inference
        self._hold = inference.widening.hold

    def of(self, owners: Values) -> set[Value]:
        """What `get_type_hints` gives."""
        return {v.DICT, v.Holds(n.VALUE, v.FOREIGN), *self._hold(n.VALUE, self.classes(owners))}

    def fields(self, records: Values) -> set[Value]:
        """What `dataclasses.fields` gives."""
        field = {v.FOREIGN, *self._hold(_TYPE, self.classes(records)), *self._options(records)}
        return {v.TUPLE, *self._hold(n.ELEMENT, field)}

    def _options(self, records: Values) -> Iterator[Value]:
        """What `field(...)` was given, as attributes of the field."""
        classes, written = self._inference.classes, self._inference.members.written
        for made in {each.id for each in records if type(each) is v.Class or type(each) is v.Instance}:
            for declared in classes.fields(made):
                for each in written(classes.lookup(made, declared.field.name)):
                    if type(each) is v.Holds and each.part in _OPTIONS:
                        yield v.Holds(_OPTIONS[each.part], each.content)

    def generic_bases(self, made: v.ClassId) -> set[Value]:
        """What `__orig_bases__` gives: types, from which code may take the classes in their brackets."""
        inference = self._inference
        nodes = (
            (each.symbol, inference.program.class_(each).type_arguments)
            for each in inference.classes.lineage(made).classes
        )
        types = (v.Unknown(v.Reason.OUTSIDE, each) for each in self._described(nodes))
        return {v.TUPLE, *self._hold(n.ELEMENT, {v.FOREIGN, *types})}

    def signature(self, callees: Values) -> set[Value]:
        """What `inspect.signature` gives. That of a class is its constructor's."""
        classes = frozenset(each for each in callees if type(each) is v.Class)
        constructors = self._inference.steps.take(classes, v.AttributeStep("__init__"))
        parameter = self._hold(_ANNOTATION, self.classes(callees | constructors))
        return {v.FOREIGN, *self._hold(_PARAMETERS, self._hold(n.VALUE, parameter))}

    def classes(self, owners: Values) -> Iterator[Value]:
        """Yields the first-party classes that the owners' fields or parameters are annotated with.

        `list[Line]` gives `Line`, since code may take that out of the brackets.
        """
        inference = self._inference
        yield from self._described(self._annotations(owners))
        for owner in owners:
            if type(owner) is v.Pending:
                hints = inference.steps.take(v.only(owner), v.AttributeStep("__annotations__"))
                yield from inference.items.take(hints, n.VALUE)

    def _described(self, annotations: Iterable[tuple[SymbolId, n.NodeId]]) -> Iterator[Value]:
        for symbol, node in annotations:
            described = map(v.innermost, self._inference.evaluator.at_import(symbol, node))
            yield from (v.Class(each.id) for each in described if type(each) is v.Instance)

    def _annotations(self, owners: Iterable[Value]) -> Iterator[tuple[SymbolId, n.NodeId]]:
        program = self._inference.program
        for owner in owners:
            if type(owner) is v.Class or type(owner) is v.Instance:
                fields = self._inference.classes.fields(owner.id)
                yield from ((each.owner.symbol, each.field.declared) for each in fields)
        for callee in first_party(owners):
            symbol, inputs = callee.function.symbol, program.function(callee.function).inputs
            nodes = (program.code(symbol).body.nodes[each.node] for each in inputs)
            yield from ((symbol, each.declared) for each in nodes if type(each) is n.Parameter)
