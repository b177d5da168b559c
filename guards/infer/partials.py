"""Functions that are given some of their arguments early, as by `functools.partial`.

One value for each mix of the arguments' values would be too many. So each value of each argument makes a
partial of its own.
"""

from collections.abc import Iterable, Iterator
from itertools import chain, product
from typing import TYPE_CHECKING

from msgspec.structs import replace

from guards.infer import values as v
from guards.infer.arguments import blank
from guards.infer.narrowing import may_fail
from guards.infer.values import Argument, Arguments, Value
from guards.ir import nodes as n

if TYPE_CHECKING:
    from guards.infer.inference import Inference

_CALLABLE = frozenset({v.Closure, v.Bound, v.Class, v.Outside, v.Method, v.Inherited, v.Instance, v.Pending})


class Partials:
    def __init__(self, inference: "Inference") -> None:
        self._inference = inference
        self._widening = inference.widening

    def of(self, functions: Iterable[Value], arguments: Arguments) -> Iterator[Value]:
        for function in functions:
            if type(function) is v.Partial:
                yield self._widening.unknown(v.Reason.DEPTH, function.function)
                yield from self._inference.transfer.holding_any((*function.arguments, *arguments))
            elif type(function) in _CALLABLE:
                shape, *filled = self.shapes(arguments)
                bare = v.Closure(function.function) if type(function) is v.Closure else function
                yield from (v.Partial(function, shape), *(v.Partial(bare, each) for each in filled))
            elif type(function) not in v.UNNAMED:
                yield function

    def shapes(self, arguments: Arguments) -> Iterator[Arguments]:
        """Yields argument lists that each keep at most one argument in detail, and the rest in outline.

        The outlines are there so that no branch of the callee is ruled out for want of an argument.
        """
        outlines = [self._outline(each) for each in arguments]
        for shape in chain(self._inference.deferring.one_by_one(arguments), self._marked(arguments)):
            pairs = zip(shape, outlines, strict=True)
            yield tuple(replace(rest, values=each.values or rest.values) for each, rest in pairs)

    def replaced(self, partial: v.Partial, later: Arguments) -> Iterator[Argument]:
        """Yields the partial's arguments, with what a `**mapping` in the `later` call may replace them by."""
        mappings = v.NO_VALUE if later == v.ANY_ARGUMENTS else v.given_as("", later)
        for each in partial.arguments:
            others = each.keyword and self._inference.items.take(mappings, n.entry(each.keyword))
            yield Argument(each.values | others, each.keyword) if others else each

    def _marked(self, arguments: Arguments) -> Iterator[Arguments]:
        """Yields argument lists with one shared object and its mark, since a change shows only with both."""
        may_change = self._inference.sharing.may_change
        empty = blank(arguments)
        for place, argument in enumerate(arguments):
            marks = [each for each in argument.values if type(each) is v.Shared]
            objects = filter(may_change, argument.values)
            for pair in product(marks, map(self._inference.deferring.carried, objects if marks else ())):
                yield (*empty[:place], replace(empty[place], values=frozenset(pair)), *empty[place + 1 :])

    def _outline(self, argument: Argument) -> Argument:
        """Reduces an argument to data that tells whether it may be None, false or a mutable container.

        An unpacked argument is not left empty, or the call would seem to leave all of it out.
        """
        is_changeable = self._inference.sharing.is_changeable
        data = {_as_data(each) for each in argument.values if not self._widening.matters(each)}
        data |= argument.values & {v.NONE}
        data.update(each for each in argument.values if type(each) is v.Object and is_changeable(each))
        is_unpacked = argument.unpacked and argument.values
        return replace(argument, values=v.only(v.PLAIN) if is_unpacked else frozenset(filter(None, data)))


def _as_data(value: Value) -> Value | None:
    if type(value) in (v.HandedIn, v.Plain, v.Text, v.Object, v.Outside):
        return value
    return v.PLAIN if type(value) not in v.ABOUT_ANOTHER and may_fail(value, n.Test.TRUE) else None
