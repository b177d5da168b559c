"""The catalogue's cases: rules and result types that depend on an argument."""

from collections.abc import Iterator
from enum import StrEnum
from typing import TYPE_CHECKING

from guards.catalogue import Case, Entry, SecondRule
from guards.infer import values as v
from guards.infer.effects import Sink
from guards.infer.narrowing import may_fail
from guards.infer.values import Arguments, Value, Values
from guards.ir import nodes as n

if TYPE_CHECKING:
    from guards.infer.inference import Inference

_OFF = (v.OMITTED, v.NONE, v.Plain(n.Scalar.FALSE))
_ON = (v.TRUE, v.Plain(n.Scalar.NONZERO))
_MARKS = (v.Shared, v.Home)
_SCALAR_TYPES = {
    n.Scalar.NONE: "types.NoneType",
    n.Scalar.TEXT: "builtins.str",
    n.Scalar.NUMBER: "numbers.Number",
    n.Scalar.NONZERO: "numbers.Number",
}


class Absence(StrEnum):
    """In what way a call may fail to give an argument."""

    LEFT_OUT = "left out"
    MAYBE_LEFT_OUT = "maybe left out"
    UNSEEN = "unseen"  # the function is handed on, so that no call of it shows
    NONE = "None"
    FALSE = "false"  # such as 0, where the callee only tests its truth


def absence_of(given: Values) -> Absence:
    if v.OMITTED in given:
        return Absence.LEFT_OUT if len(given) == 1 else Absence.MAYBE_LEFT_OUT
    is_never_none = given and not any(may_fail(each, n.Test.NOT_NONE) for each in given)
    return Absence.FALSE if is_never_none else Absence.NONE


class Cases:
    def __init__(self, inference: "Inference") -> None:
        self._inference = inference
        self._outside = inference.outside

    def may_hold(self, case: Case, arguments: Arguments) -> bool:
        """Tells whether a call with these arguments may meet the case.

        An argument that may or may not be None, or left out, meets both the case with it and the case
        without.
        """
        holds = not case.argument or self._meets(case, frozenset(self._passed(case, arguments)))
        return holds and all(self.may_hold(each, arguments) for each in case.also)

    def sinks(self, entry: Entry, arguments: Arguments) -> Iterator[Sink]:
        """Yields a sink for each of the entry's cases that has a rule, and that the call may meet."""
        for case in entry.cases:
            if case.rule and self.may_hold(case, arguments):
                yield Sink(case.rule, entry.name, detail=absence_of(frozenset(self._passed(case, arguments))))

    def awaiting_none(self, case: Case, arguments: Arguments) -> Iterator[v.Pending]:
        """The pending values of the argument, if the case is one that a None there would meet."""
        pending = (
            each for each in self._passed(case, arguments) if type(each) is v.Pending and not each.passed
        )
        asks_for_none = self._meets(case, v.only(v.NONE)) and not self._meets(case, v.only(v.FOREIGN))
        if asks_for_none and all(self.may_hold(each, arguments) for each in case.also):
            yield from pending

    def second_rules(self, entry: Entry, arguments: Arguments) -> list[SecondRule]:
        """Returns the entry's second rules that the call may break. For a read of data, pass no arguments."""
        return [each for each in entry.on_request if self.may_hold(each.case, arguments)]

    def _meets(self, case: Case, values: Values) -> bool:
        if case.texts or case.form:
            texts = [each.text for each in map(v.innermost, values) if type(each) is v.Text]
            fits = [self._has_form(case, each) for each in texts]
            if case.form and not case.when_given:
                return not (fits and all(fits))
            return any(fits) == case.when_given
        if case.types:
            fitting = {each for each in values if not self._type_names(each).isdisjoint(case.types)}
            if case.when_given:
                return bool(fitting)
            return not fitting or any(map(_is_text_or_path, values - fitting))
        if case.switch:
            objects = [each for each in values if type(each) not in _MARKS]
            if case.when_given:
                return not objects or any(each not in _OFF for each in objects)
            return not objects or any(each not in _ON for each in objects)
        if case.when_given:
            return not values or any(not _is_absent(each) for each in values)
        return any(map(_is_absent, values))

    def _has_form(self, case: Case, text: str) -> bool:
        if case.form:
            return bool(self._outside.behaviour.forms[case.form].match(text))
        return any(each in text.replace("%%", "") for each in case.texts)  # `%%` starts no directive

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
            case v.Class(made) | v.Instance(made):
                bases = self._inference.classes.lineage(made).outside
                return frozenset[str]().union(*(self._type_names(v.Outside(each)) for each in bases))
            case v.Closure():
                return frozenset({"types.FunctionType"})
            case v.Text():
                return frozenset({"builtins.str", "typing.LiteralString"})
            case v.Plain(scalar):
                return frozenset({_SCALAR_TYPES[scalar]} if scalar in _SCALAR_TYPES else ())
        return frozenset()


def _is_text_or_path(value: Value) -> bool:
    """Tells whether the value is a string or a path, and so surely an object in its own right.

    Most other values may only say more about an object that another value of the set stands for.
    """
    is_path = type(value) is v.Object and value.type_name.startswith("pathlib.")
    return is_path or type(value) is v.Text or value == v.TEXT


def _is_absent(value: Value) -> bool:
    return value == v.OMITTED or v.may_be_none(value)


def _length(values: Values) -> int:
    """How many elements a tuple has, if it was written out. Of any other sequence, none are sure."""
    held = [each.part for each in values if type(each) is v.Holds]
    is_tuple = {each for each in values if type(each) is not v.Holds} == {v.TUPLE}
    if not is_tuple or any(each.kind is not n.PartKind.POSITION for each in held):
        return 0
    return len(set(held))
