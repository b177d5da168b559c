"""What functions over iterables give: their elements, arranged anew, and perhaps their order."""

from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, NamedTuple

from guards.catalogue.behaviour import Result
from guards.infer import values as v
from guards.infer.methods import GETATTR
from guards.infer.results.call import Call, TransferFunctions
from guards.infer.sharing import marks_in, part_marks
from guards.infer.values import NO_VALUE, Argument, Arguments, Value, Values, all_given
from guards.ir import nodes as n

if TYPE_CHECKING:
    from guards.infer.inference import Inference

_ADD = v.only(v.Outside("operator.add"))
_GETITEM = v.Outside("operator.getitem")


class Stage(NamedTuple):
    """One step of a pipe."""

    functions: Values
    given: Values
    result: Values


def transposes(function: str, arguments: Arguments) -> bool:
    """Whether the call is `zip(*rows)`. Each column has the order of the rows."""
    positional = [each for each in arguments if each.keyword is None]
    return function == "builtins.zip" and len(positional) == 1 and arguments[0].is_starred


def as_fold(scan: Call) -> Call:
    """The call of `reduce` that gives the last total of a call of `accumulate`."""
    given = scan.at(1, "func") or _ADD, scan.at(0, "iterable"), *filter(None, [scan.keyword("initial")])
    return Call("functools.reduce", tuple(map(Argument, given)), scan.site)


class Sequences:
    def __init__(self, inference: "Inference") -> None:
        self._inference = inference
        self._outside = inference.outside
        self._hold = inference.widening.hold
        self.table: TransferFunctions = {
            Result.SAME_ORDER: self._same_order,
            Result.ELEMENTS: self._collected,
            Result.GROUPS: lambda call: self._hold(
                n.ELEMENT, self._hold(n.ELEMENT, self._elements(call.at(0)))
            ),
            Result.ONE_ELEMENT: lambda call: self._elements(call.at(0, "iterable")),
            Result.ITEM: lambda call: inference.items.take(call.at(0), n.VALUE),
            Result.SOME_ELEMENTS: lambda call: (v.LIST, *self._hold(n.ELEMENT, self._elements(call.at(0)))),
            Result.NEXT: self._next,
            Result.EXTREME: self._extreme,
            Result.NUMBERED: lambda call: self.rows([v.only(v.NUMBER), self._elements(call.at(0))]),
            Result.GROUPED: self._grouped,
            Result.ZIPPED: self._zipped,
            Result.PADDED: lambda call: self._zipped(call, call.keyword("fillvalue") or v.only(v.NONE)),
            Result.PRODUCT: lambda call: self._zipped(call) | self.order(call),
            Result.FLATTENED: self._flattened,
            Result.REPEATED: lambda call: self._hold(n.ELEMENT, call.at(0)),
            Result.MAPPED: self._mapped,
            Result.SPREAD: lambda call: self._mapped(call, unpacked=True),
            Result.GATHERED: self._gathered,
            Result.SUM: self._sum,
            Result.FOLD: self._fold,
            Result.SCAN: lambda call: self._totals(as_fold(call)),
            Result.PIPED: self._piped,
            Result.LISTING: self._listing,
            Result.WALK: self._walk,
        }

    def _elements(self, values: Iterable[Value]) -> Values:
        return self._inference.items.elements(values)

    def _sources(self, call: Call) -> Values:
        """The iterables among the arguments. A function that filters or ranks them is none."""
        given = (each for each in call.arguments if each.keyword in (None, "iterable"))
        found = NO_VALUE.union(
            *(self._elements(each.values) if each.unpacked else each.values for each in given)
        )
        return frozenset(
            each
            for each in found
            if type(each) not in (v.Closure, v.Bound, v.Class, v.Outside) or self._is_iterable(each)
        )

    def _is_iterable(self, value: Value) -> bool:
        if type(value) is v.Class:
            return self._inference.classes.is_enum(value.id)
        return type(value) is v.Outside and self._outside.entry(value.name).kind == "data"

    def order(self, call: Call, *, mapping: bool = False, row: n.Row | None = None) -> set[Value]:
        order = v.Unordered(call.site, mapping, row=row)
        return set(self._inference.sets.order_from(self._sources(call), order))

    def _collected(self, call: Call) -> set[Value]:
        found = self._hold(n.ELEMENT, self._elements(self._sources(call)) | call.keyword("initial"))
        return found if self._outside.entry(call.name).returns else found | {v.LIST}

    def _same_order(self, call: Call) -> set[Value]:
        if call.name == "builtins.iter" and len(call.positional) == 2:
            elements, left_out = self._inference.calls.again(call.at(0), ()), call.at(1)
        else:
            elements = self._elements(self._sources(call))
            left_out = call.at(0) if call.name == "builtins.filter" else NO_VALUE
        if left_out == {v.NONE}:
            elements = frozenset(self._inference.narrowing.passing(elements, n.Test.NOT_NONE))
        found = self._hold(n.ELEMENT, elements) | self.order(call, row=n.SAME_ROW)
        return found if self._outside.entry(call.name).returns else found | {v.TUPLE}

    def _flattened(self, call: Call) -> set[Value]:
        inner = self._elements(call.at(0))
        order = self._inference.sets.order_from(inner, v.Unordered(call.site))
        return self._hold(n.ELEMENT, self._elements(inner)) | self.order(call) | set(order)

    def _mapped(self, call: Call, *, unpacked: bool = False) -> set[Value]:
        passed = self.side_by_side(call.arguments[1:])
        passed = tuple(Argument(each.values, unpacked=True) for each in passed) if unpacked else passed
        order = self.order(Call(call.name, call.arguments[1:], call.site))
        return self._hold(n.ELEMENT, self._inference.calls.again(call.at(0), passed)) | order

    def side_by_side(self, iterables: Arguments) -> Arguments:
        """The arguments that `map` gives its function."""
        found = []
        for each in (each for each in iterables if each.keyword is None):
            elements = self._elements(self._inference.items.passed([each]))
            held = frozenset({v.TUPLE, *self._hold(n.ELEMENT, elements)})
            found.append(
                Argument(held, unpacked=True) if each.unpacked else Argument(elements or v.only(v.GRANT))
            )
        return tuple(found)

    def rows(self, columns: list[Values]) -> set[Value]:
        row = set[Value]().union(*(self._hold(n.position(place), each) for place, each in enumerate(columns)))
        return self._hold(n.ELEMENT, row | {v.TUPLE})

    def _listing(self, call: Call) -> set[Value]:
        names = () if self._outside.entry(call.name).returns else (v.LIST, v.Holds(n.ELEMENT, v.TEXT))
        return {*names, v.Unordered(call.site, lister=call.name)}

    def _walk(self, call: Call) -> set[Value]:
        """Each row has a folder, and the names of the folders and of the files in it."""
        order = v.Unordered(call.site, lister=call.name)
        names: Values = frozenset({v.LIST, v.Holds(n.ELEMENT, v.TEXT), order})
        folder = v.Object("pathlib.Path") if call.name.startswith("pathlib.") else v.TEXT
        return self.rows([v.only(folder), names, names]) | {v.TUPLE, order}

    def _zipped(self, call: Call, padding: Values = NO_VALUE) -> set[Value]:
        if transposes(call.name, call.arguments):
            order = self._inference.sets.order_from(call.arguments[0].values, v.Unordered(call.site))
            return self._columns(self._sources(call)) | self._hold(n.ELEMENT, order)
        if any(each.unpacked or each.keyword == "repeat" for each in call.arguments):
            return self._hold(n.ELEMENT, self._hold(n.ELEMENT, self._elements(self._sources(call)) | padding))
        return self.rows([self._elements(each) | padding for each in call.positional])

    def _columns(self, rows: Values) -> set[Value]:
        """`zip(*rows)` keeps the places of a tuple apart."""
        placed = [each for each in rows if type(each) is v.Holds and each.part.kind is n.PartKind.POSITION]
        found = self._hold(n.ELEMENT, self._hold(n.ELEMENT, self._elements(rows.difference(placed))))
        return found.union(*(self._hold(each.part, self._hold(n.ELEMENT, [each.content])) for each in placed))

    def _grouped(self, call: Call) -> set[Value]:
        elements, key = self._elements(call.at(0)), call.at(1, "key")
        keys = (
            self._inference.calls.again(key, (Argument(elements),)) if len(call.arguments) > 1 else elements
        )
        return self.rows([keys, frozenset(self._hold(n.ELEMENT, elements))])

    def _gathered(self, call: Call) -> set[Value]:
        if any(each.unpacked for each in call.arguments):
            return self._hold(n.ELEMENT, self._sources(call)) | {v.LIST}
        return {
            v.TUPLE,
            *(
                each
                for at, values in enumerate(call.positional)
                for each in self._hold(n.position(at), values)
            ),
        }

    def _next(self, call: Call) -> Values:
        return self._elements(call.at(0)) | self._inference.calls.special(call.at(0), "__next__") | call.at(1)

    def _extreme(self, call: Call) -> Values:
        several = len(call.positional) > 1
        return (NO_VALUE.union(*call.positional) if several else self._elements(call.at(0))) | call.keyword(
            "default"
        )

    def _sum(self, call: Call) -> set[Value]:
        start = call.at(1, "start") if len(call.arguments) > 1 else v.only(v.NUMBER)
        order = self._inference.sets.filled(start, call.at(0), call.site)
        return self._inference.operators.result(start, self._elements(call.at(0)), "add").union(order)

    def _fold(self, call: Call) -> Iterator[Value]:
        """The result is like the start, or like the elements if there is none, or what the function gives."""
        elements = self._elements(call.at(1))
        start = call.at(2) if len(call.arguments) > 2 else elements
        functions = [each for each in call.at(0) if type(each) is not v.Outside or self._is_telling(each)]
        results = self._inference.calls.again(functions, (Argument(start), Argument(elements)))
        if sets := frozenset(filter(self._inference.sets.is_set, results)):  # a later pass may list one
            results |= self._inference.calls.again(functions, (Argument(sets), Argument(elements)))
        names = (self._outside.entry(each.name).name for each in call.at(0) if type(each) is v.Outside)
        for operator in filter(None, map(self._outside.behaviour.operators.get, names)):
            results |= self._inference.operators.result(start, elements, operator)
        yield from (each for each in start | results if type(each) is not v.Shared)
        yield from part_marks(results - start)
        yield from marks_in(call.at(2))  # with no elements, the start itself comes back
        for _ in range(self._inference.widening.caps.depth if _GETITEM in call.at(0) else 0):
            start = self._inference.items.take(start, n.VALUE)
            yield from start

    def _is_telling(self, function: v.Outside) -> bool:
        """Whether more is known of its result than that it may hold the arguments, as for `set.union`."""
        return function == GETATTR or bool(self._outside.entry(function.name).returns)

    def _totals(self, fold: Call) -> set[Value]:
        """Returns the running totals that `accumulate` gives. The first is the start itself."""
        return self._hold(n.ELEMENT, {*(fold.at(2) or self._elements(fold.at(1))), *self._fold(fold)})

    def _piped(self, call: Call) -> Values:
        stages = [*self.stages(call.arguments)]
        return stages[-1].result if stages else all_given(call.arguments)

    def stages(self, arguments: Arguments) -> Iterator[Stage]:
        """The first argument goes through each of the others in turn."""
        again, given = self._inference.calls.again, all_given(arguments[:1])
        for each in arguments[1:]:
            functions = self._elements(each.values) if each.unpacked else each.values
            if each.unpacked:  # any of them may come after any other
                given |= again(functions, (Argument(given),))
            stage = Stage(functions, given, again(functions, (Argument(given),)))
            yield stage
            given = stage.result
