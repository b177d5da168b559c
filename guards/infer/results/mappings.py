"""What the makers of dicts, and of other mappings, give."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from guards.catalogue.behaviour import Result
from guards.infer import values as v
from guards.infer.results.call import Call, TransferFunctions
from guards.infer.results.parts import ENTRIES, MISSING
from guards.infer.sharing import as_part, unshared_at, without_outer_marks
from guards.infer.values import Argument, Arguments, Value
from guards.ir import nodes as n
from guards.ir.nodes import Part, PartKind

if TYPE_CHECKING:
    from guards.infer.inference import Inference


class Mappings:
    def __init__(self, inference: "Inference") -> None:
        self._inference = inference
        self._outside = inference.outside
        self._widening = inference.widening
        self._hold = inference.widening.hold
        self.table: TransferFunctions = {
            Result.KEYS: self._keys,
            Result.MAPPING: self._made,
            Result.DEFAULT_MAPPING: self._default_mapping,
            Result.CHAINED_MAPPING: self._chained_mapping,
            Result.NAMESPACE: self._namespace,
        }

    def _made(self, call: Call) -> set[Value]:
        is_sorted = self._inference.sets.is_sorted(v.Object(call.name))
        order = set() if is_sorted else self._inference.transfer.sequences.order(call, mapping=True)
        return self.mapping(call.arguments) | order

    def mapping(self, arguments: Arguments) -> set[Value]:
        """What a dict holds that is made from these arguments."""
        take, found = self._inference.items.take, set[Value]()
        for argument in arguments:
            if argument.keyword:
                found = set(unshared_at(frozenset(found), n.entry(argument.keyword)))
                found |= self._hold(n.entry(argument.keyword), argument.values)
                continue
            if argument.keyword == "":
                found |= self._inference.sets.keyed_by(argument.values)
            for value in without_outer_marks(argument.values):
                if type(value) is not v.Holds or value.part.kind in (PartKind.ELEMENT, PartKind.POSITION):
                    pairs = self._inference.items.elements([value])
                    found |= self._hold(n.KEY, take(pairs, n.position(0))) | self._hold(
                        n.VALUE, take(pairs, n.position(1))
                    )
                if type(value) is v.Holds and value.part.kind not in (PartKind.ELEMENT, PartKind.POSITION):
                    found.add(value)
                elif type(value) in (v.Pending, v.HandedIn, v.Unknown, v.Instance):
                    found |= self._hold(n.KEY, self._inference.items.elements([value])) | self._hold(
                        n.VALUE, take([value], n.VALUE)
                    )
        return found

    def _keys(self, call: Call) -> set[Value]:
        given = call.at(1) if len(call.arguments) > 1 else v.only(v.NONE)
        values = given if "fromkeys" in call.name else v.only(v.NUMBER)
        order = self._inference.transfer.sequences.order(
            Call(call.name, call.arguments[:1], call.site), mapping=True
        )
        made = set[Value]() if self._outside.entry(call.name).returns else {v.DICT}
        return (
            self._hold(n.KEY, self._inference.items.elements(call.at(0)))
            | self._hold(n.VALUE, values)
            | order
            | made
        )

    def _default_mapping(self, call: Call) -> set[Value]:
        made = self._hold(n.VALUE, self._inference.calls.again(call.at(0), ()))
        return (
            made
            | self._hold(MISSING, call.at(0))
            | self._made(Call(call.name, call.arguments[1:], call.site))
        )

    def _chained_mapping(self, call: Call) -> set[Value]:
        """Returns a `ChainMap`'s values. It has the marks of its first mapping, to which it writes."""
        is_unpacked = any(each.unpacked for each in call.arguments[:1])
        first = self._inference.items.take(call.at(0), n.position(0)) if is_unpacked else call.at(0)
        owners = (as_part(each) for each in first if type(each) in (v.Shared, v.Home))
        handles = (each for values in call.positional for each in values if self._widening.is_handle(each))
        held = self._inference.transfer.holding_any((Argument(frozenset(handles)),))
        return {
            *self.mapping(call.arguments),
            *owners,
            *held,
            *self._inference.transfer.sequences.order(call, mapping=True),
        }

    def _namespace(self, call: Call) -> Iterator[Value]:
        yield v.FOREIGN
        for each in call.arguments:
            if each.keyword:
                yield from self._hold(Part(PartKind.ATTRIBUTE, each.keyword), each.values)
            else:
                yield from self._hold(ENTRIES, without_outer_marks(each.values), written_out=True)
                handles = frozenset(filter(self._widening.is_handle, each.values))
                yield from self._inference.transfer.holding_any((Argument(handles),))
