"""The results of calls that look into an object, a class or a module, such as `getattr` and `vars`."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from guards.catalogue.behaviour import Result
from guards.infer import values as v
from guards.infer.resolver import Kind
from guards.infer.results.call import Call, TransferFunctions
from guards.infer.sharing import marks_in, part_marks
from guards.infer.values import NO_VALUE, Value, Values
from guards.ir import nodes as n

if TYPE_CHECKING:
    from guards.infer.inference import Inference


class Reflection:
    def __init__(self, inference: "Inference") -> None:
        self._inference = inference
        self._hold = inference.widening.hold
        self.table: TransferFunctions = {
            Result.ATTRIBUTE_GETTER: self._attribute_getter,
            Result.METHOD_CALLER: self._method_caller,
            Result.ITEM_GETTER: self._item_getter,
            Result.ATTRIBUTE: self._attribute,
            Result.ATTRIBUTES: self._copied_attributes,
            Result.ATTRIBUTE_VALUES: self._attribute_values,
            Result.OWN_ATTRIBUTES: lambda call: (
                inference.attributes.as_mapping(call.at(0)) | part_marks(call.at(0))
            ),
            Result.MEMBERS: self._members,
            Result.HINTS: lambda call: inference.hints.of(call.at(0)),
            Result.FIELDS: lambda call: inference.hints.fields(call.at(0)),
            Result.SIGNATURE: lambda call: inference.hints.signature(call.at(0)),
            Result.MODULE: self._module,
            Result.TOP_MODULE: self._module,
        }

    def _attribute_getter(self, call: Call) -> Iterator[Value]:
        for name in NO_VALUE.union(*call.positional):
            parts = name.text.split(".") if type(name) is v.Text else None
            steps = tuple(map(v.AttributeStep, parts)) if parts else (v.VAGUE,)
            yield v.Getter(steps, gathers=len(call.arguments) > 1)

    def _method_caller(self, call: Call) -> Iterator[Value]:
        for name in call.at(0):
            if type(name) is not v.Text:
                yield v.Getter((v.VagueStep(),))
                continue
            for each in self._inference.partials.shapes(call.arguments[1:]):
                yield v.Getter((v.AttributeStep(name.text, called=True), v.CallStep(each)))

    def _item_getter(self, call: Call) -> Iterator[Value]:
        for argument in call.arguments:
            for key in argument.values:
                step = v.ItemStep(n.entry(key.text) if type(key) is v.Text else n.VALUE)
                yield v.Getter((step,), gathers=len(call.arguments) > 1 or argument.unpacked)

    def _attribute(self, call: Call) -> Iterator[Value]:
        yield from call.at(2)
        for name in call.at(1):
            if type(name) is v.Text and v.is_pattern(name.text):
                yield from self._inference.attributes.all_of(call.at(0), name.text)
            elif type(name) is v.Text:
                yield from self._inference.steps.take(call.at(0), v.AttributeStep(name.text))
            elif type(name) not in v.UNNAMED:
                yield from self._inference.attributes.all_of(call.at(0))

    def _copied_attributes(self, call: Call) -> Values:
        """`asdict` copies all the way down."""
        mapping = self._inference.attributes.as_mapping(call.at(0) - marks_in(call.at(0)))
        return frozenset(self._inference.transfer.records.unshared(mapping))

    def _attribute_values(self, call: Call) -> set[Value]:
        mapping = self._copied_attributes(call)
        return self._hold(n.ELEMENT, self._inference.items.take(mapping, n.VALUE)) | {v.TUPLE}

    def _members(self, call: Call) -> set[Value]:
        return self._inference.transfer.sequences.rows(
            [v.only(v.TEXT), frozenset(self._inference.attributes.all_of(call.at(0)))]
        ) | {v.LIST}

    def _module(self, call: Call) -> Iterator[Value]:
        has_names = any(type(each) not in (v.Object, v.Plain) for each in call.at(3, "fromlist"))
        gives_top = call.name == "builtins.__import__" and not has_names
        for name in call.at(0, "name"):
            if type(name) is v.Text and not name.text.startswith("."):
                place = self._inference.resolver.module(
                    name.text.partition(".")[0] if gives_top else name.text
                )
                if place.kind is not Kind.MISSING:
                    yield v.Module(place.name) if place.kind is Kind.MODULE else v.Outside(place.name)
                    continue
            yield v.FOREIGN
