"""Matches the arguments of a call to the parameters of a first-party function."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, TypeGuard

from guards.infer import values as v
from guards.infer.values import Argument, Arguments, Value, Values
from guards.ir import nodes as n
from guards.ir.facts import Input, Passing

if TYPE_CHECKING:
    from guards.infer.inference import Inference

_BY_POSITION = (Passing.POSITION, Passing.EITHER)
_BY_KEYWORD = (Passing.EITHER, Passing.KEYWORD)
_OMITTED = v.only(v.OMITTED)
_RECEIVER = Argument(v.NO_VALUE)


def blank(arguments: Arguments) -> Arguments:
    return tuple([Argument(v.NO_VALUE, each.keyword, each.unpacked) for each in arguments])


def each_alone(arguments: Arguments, chosen: Callable[[Values], Iterable[Value]]) -> Iterator[Arguments]:
    """For each chosen value of each argument, the arguments with that value and no other."""
    empty = blank(arguments)
    for place, argument in enumerate(arguments):
        for value in chosen(argument.values):
            one = Argument(v.only(value), argument.keyword, argument.unpacked)
            yield (*empty[:place], one, *empty[place + 1 :])


class Matching:
    def __init__(self, inference: "Inference") -> None:
        self._inference = inference

    def spread(self, arguments: Sequence[Argument]) -> list[Argument]:
        """Writes out what is sure to be in `*args` and `**kwargs` that a function passes on as they came."""
        found: list[Argument] = []
        for argument in arguments:
            sure = (
                [each.part for each in argument.values if type(each) is v.Given] if argument.unpacked else []
            )
            if not sure:
                found.append(argument)
                continue
            held = [each for each in argument.values if type(each) is v.Holds]
            for part in sorted(sure, key=lambda part: part.label or 0):
                values = frozenset(each.content for each in held if each.part == part)
                found.append(Argument(values, part.label if isinstance(part.label, str) else None))
            rest = frozenset(
                v.Holds(n.ELEMENT, each.content)
                if _is_placed(each)
                else each  # they count from another start
                for each in argument.values
                if type(each) is not v.Given and not (type(each) is v.Holds and each.part in sure)
            )
            if rest:
                found.append(Argument(rest, argument.keyword, unpacked=True))
        return found

    def match(self, inputs: Sequence[Input], arguments: Sequence[Argument]) -> dict[n.NodeId, Values]:
        """What each parameter is given. One that the call may leave out also has `OMITTED`."""
        given: dict[n.NodeId, Values] = {}
        slots = [each for each in inputs if each.passing in _BY_POSITION]
        extra: dict[Passing, set[Value]] = {Passing.EXTRA_POSITIONS: set(), Passing.EXTRA_KEYWORDS: set()}
        anywhere: set[Value] | None = None  # what may be at any later position
        mappings: list[Values] = []
        placed: dict[n.NodeId, set[Value]] = defaultdict(set)
        place = 0
        for argument in self.spread(arguments) if any(each.unpacked for each in arguments) else arguments:
            values, keyword = argument.values, argument.keyword
            if keyword == "":
                mappings.append(values)
            elif keyword is not None:
                named = next(
                    (each for each in inputs if each.name == keyword and each.passing in _BY_KEYWORD), None
                )
                if named:
                    given[named.node] = values
                else:
                    extra[Passing.EXTRA_KEYWORDS].update(self._surely(n.entry(keyword), values))
            elif argument.unpacked or anywhere is not None:
                if anywhere is None:  # the places of a tuple are known, if nothing before it is unpacked
                    values = _without_placed(values, slots[place:], placed)
                more = self._inference.items.elements(values) if argument.unpacked else values
                anywhere = {*(anywhere or ()), *more}
            elif place < len(slots):
                given[slots[place].node], place = values, place + 1
            else:
                extra[Passing.EXTRA_POSITIONS].update(self._surely(n.position(place - len(slots)), values))
                place += 1
        for each in inputs:
            if each.node not in given:
                given[each.node] = self._left(each, extra, anywhere, mappings).union(
                    placed.get(each.node, ())
                )
        return given

    def fitting(self, callees: Values, arguments: Sequence[Argument]) -> Values:
        """Drops the methods whose signatures refuse the arguments. It narrows callees matched by name."""
        return frozenset(
            [each for each in callees if type(each) is not v.Bound or self._may_accept(each, arguments)]
        )

    def _may_accept(self, method: v.Bound, arguments: Sequence[Argument]) -> bool:
        """Tells whether the method may take the arguments. A decorated or nested one always may."""
        inference, named = self._inference, method.function.function
        function = inference.program.function(named)
        is_plain = not (named.index or function.decorations)
        return not is_plain or _binds(function.inputs, (_RECEIVER, *arguments))

    def _surely(self, part: n.Part, values: Values) -> Iterable[Value]:
        """Yields what `*args` or `**kwargs` holds when the call is sure to pass these values at `part`."""
        widening = self._inference.widening
        yield v.Given(part)
        yield from (v.Holds(part, widening.blurred(each)) for each in values if type(each) is not v.Holds)
        yield from widening.hold(part, (each for each in values if type(each) is v.Holds))

    def _left(
        self,
        parameter: Input,
        extra: dict[Passing, set[Value]],
        anywhere: set[Value] | None,
        mappings: list[Values],
    ) -> Values:
        """Returns the values of a parameter that no argument is written for.

        It may be left out, or get a part of what is unpacked: `anywhere` from `*xs`, `mappings` from `**kw`.
        """
        take, hold = self._inference.items.take, self._inference.widening.hold
        if parameter.passing is Passing.EXTRA_POSITIONS:
            return frozenset(extra[parameter.passing] | hold(n.ELEMENT, anywhere or ()))
        if parameter.passing is Passing.EXTRA_KEYWORDS:
            return frozenset(extra[parameter.passing].union(*(take(each, n.SLICE) for each in mappings)))
        found = _OMITTED if parameter.default else v.NO_VALUE
        if anywhere and parameter.passing in _BY_POSITION:
            found |= anywhere
        if parameter.passing in _BY_KEYWORD:
            found = found.union(*(take(each, n.entry(parameter.name)) for each in mappings))
        decides = parameter.tested or parameter.compared
        is_unsure = decides and found == _OMITTED and any(mappings)  # a cap may have lost an entry
        return found | {v.PLAIN} if is_unsure else found


def _binds(inputs: Sequence[Input], arguments: Sequence[Argument]) -> bool:
    """Whether Python may call the function with these, rather than raise `TypeError`."""
    written, kinds = [each for each in arguments if not each.unpacked], {each.passing for each in inputs}
    keywords = {each.keyword for each in written if each.keyword}
    slots, count = [each for each in inputs if each.passing in _BY_POSITION], len(written) - len(keywords)
    if count > len(slots) and Passing.EXTRA_POSITIONS not in kinds:
        return False
    left = [*slots[count:], *(each for each in inputs if each.passing is Passing.KEYWORD)]
    named = {each.name for each in left if each.passing in _BY_KEYWORD}
    if not keywords <= named and Passing.EXTRA_KEYWORDS not in kinds:
        return False
    return len(written) < len(arguments) or all(each.default or each.name in keywords for each in left)


def _is_placed(value: Value) -> TypeGuard[v.Holds]:
    return type(value) is v.Holds and value.part.kind is n.PartKind.POSITION


def _without_placed(values: Values, slots: Sequence[Input], placed: dict[n.NodeId, set[Value]]) -> Values:
    """Moves what a tuple holds at the places of these parameters to `placed`."""
    nodes = {n.position(index): each.node for index, each in enumerate(slots)}
    moved = [each for each in values if type(each) is v.Holds and each.part in nodes]
    for each in moved:
        placed[nodes[each.part]].add(each.content)
    return values.difference(moved)
