"""The catalogue's cases: rules and result types that depend on an argument."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from guards.catalogue import Case
from guards.infer import values as v
from guards.infer.values import Arguments, Value, Values
from guards.ir import nodes as n

if TYPE_CHECKING:
    from guards.infer.inference import Inference


class Cases:
    def __init__(self, inference: "Inference") -> None:
        self._inference = inference
        self._outside = inference.outside

    def may_hold(self, case: Case, arguments: Arguments) -> bool:
        """An argument that may or may not be None, or may be left out, meets both kinds of case."""
        values = frozenset(self._passed(case, arguments))
        if case.texts:
            given = any(text in each.text for each in values if type(each) is v.Text for text in case.texts)
            holds = given == case.when_given
        elif case.types:
            given = any(not self._type_names(each).isdisjoint(case.types) for each in values)
            holds = given == case.when_given
        elif case.when_given:
            holds = not values or any(not _is_absent(each) for each in values)
        else:
            holds = any(map(_is_absent, values))
        return holds and all(self.may_hold(each, arguments) for each in case.also)

    def _passed(self, case: Case, arguments: Arguments) -> Iterator[Value]:
        """The values of the argument. `OMITTED` is among them unless the call surely passes it."""
        take = self._inference.items.take
        place, is_exact = 0, True
        possible: Values = v.only(v.OMITTED)
        for argument in self._inference.matching.spread(arguments):
            if argument.keyword == "":
                names = (each for each in case.argument if isinstance(each, str))
                possible = possible.union(*(take(argument.values, n.entry(each)) for each in names))
            elif argument.keyword is None and (argument.unpacked or not is_exact):
                is_exact = False
                if any(isinstance(each, int) and each >= place for each in case.argument):
                    values = take(argument.values, n.ELEMENT) if argument.unpacked else argument.values
                    is_counted = argument.unpacked and _length(argument.values) > min(
                        each - place for each in case.argument if isinstance(each, int) and each >= place
                    )
                    possible = (possible - {v.OMITTED} if is_counted else possible) | values
            elif (place if argument.keyword is None else argument.keyword) in case.argument:
                yield from argument.values
                return
            elif argument.keyword is None:
                place += 1
        yield from possible

    def _type_names(self, value: Value) -> frozenset[str]:
        match value:
            case v.Outside(name):
                entry = self._outside.entry(name)
                return self._outside.ancestry(entry.returns or "") | {name, entry.name}
            case v.Object(type_name):
                return self._outside.ancestry(type_name)
        return frozenset({"types.NoneType"} if value == v.NONE else ())


def _is_absent(value: Value) -> bool:
    return value in (v.OMITTED, v.NONE) or (type(value) is v.Unknown and value.held == v.NONE)


def _length(values: Values) -> int:
    """How many elements a tuple has, if it was written out. Of any other sequence, none are sure."""
    held = [each.part for each in values if type(each) is v.Holds]
    is_tuple = {each for each in values if type(each) is not v.Holds} == {v.TUPLE}
    if not is_tuple or any(each.kind is not n.PartKind.POSITION for each in held):
        return 0
    return len(set(held))
