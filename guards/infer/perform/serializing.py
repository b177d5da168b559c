"""What a model writes out for each of its fields."""

from collections.abc import Iterator

from guards.catalogue.behaviour import Trait
from guards.infer import values as v
from guards.infer.classes import DeclaredField
from guards.infer.inference import Inference
from guards.infer.operations import Invoke
from guards.infer.perform.outcome import Outcome
from guards.infer.values import Values
from guards.ir import nodes as n


class Serializing:
    def __init__(self, inference: Inference) -> None:
        self._inference = inference
        self._classes = inference.classes
        self._program = inference.program

    def written(self, model: v.Instance, outcome: Outcome) -> Iterator[tuple[DeclaredField, Values]]:
        """Each field with its value, or else what its serializer makes of that."""
        serializers = dict(self._serializers(model))
        for field in self._classes.fields(model.id):
            name = field.field.name
            value = self._inference.steps.take(v.only(model), v.AttributeStep(name))
            if serializer := serializers.get(name) or serializers.get(v.ANY_NAME):
                outcome.do(Invoke(serializer, (v.Argument(value),)))
                value = self._inference.calls.again(serializer, (v.Argument(value),))
            yield field, value

    def _serializers(self, model: v.Instance) -> Iterator[tuple[str, Values]]:
        """Each under the name of a field that it is for."""
        for name in sorted(self._classes.names(model.id)):
            for each in self._classes.lookup(model.id, name).definitions:
                for field in self._fields_of(each.symbol):
                    method = v.Closure(v.FunctionId(each.symbol, 0))
                    yield field, v.only(v.Bound(method, v.Instance(model.id, v.Origin.ANY)))

    def _fields_of(self, method: v.SymbolId) -> Iterator[str]:
        """Yields the fields that the method is a `field_serializer` for.

        One with a `mode` is skipped, since it may only wrap the usual serializer.
        """
        body = self._program.code(method).body
        for stage in body.functions[0].decorations if body.functions else ():
            applied = body.nodes[stage]
            assert isinstance(applied, n.Call)
            made = body.nodes[applied.callee]
            if type(made) is not n.Call or any(each.keyword in ("mode", "") for each in made.arguments):
                continue
            if self._makes_serializer(method, made.callee):
                names = (body.nodes[each.node] for each in made.arguments)
                yield from (each.text for each in names if type(each) is n.Text)

    def _makes_serializer(self, symbol: v.SymbolId, node: n.NodeId) -> bool:
        traits = self._inference.outside.behaviour.traits
        values = self._inference.evaluator.at_import(symbol, node)
        return any(type(each) is v.Outside and Trait.SERIALIZES in traits(each.name) for each in values)
