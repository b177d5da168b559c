"""Whether a sort, or a choice such as `max`, takes away the order of a set.

Equal elements stay in the order in which they came, and `<` does not put sets in any.
"""

from collections.abc import Iterator, Sequence

from guards.infer import values as v
from guards.infer.calls import Callee, first_party
from guards.infer.inference import Inference
from guards.infer.items import named_entries
from guards.infer.operations import Expose, Invoke, Offer
from guards.infer.perform.handing import objects_in
from guards.infer.perform.outcome import Outcome
from guards.infer.points import Specialisation
from guards.infer.values import Argument, Arguments, Value, Values
from guards.ir import nodes as n
from guards.ir.nodes import Label, Rank
from guards.ir.ranks import MERGING
from guards.ir.uses import Exposure

_MOST_HELPERS = 3  # one inside the other


class Ranking:
    def __init__(self, inference: Inference) -> None:
        self._inference = inference
        self._program = inference.program

    def call(self, call: Invoke, receivers: Values, outcome: Outcome) -> None:
        inference = self._inference
        positional = [each for each in call.arguments if each.keyword is None]
        sources = [each for each in positional if each.unpacked or len(positional) == 1]
        if positional and not sources:
            return
        source = v.all_given(sources) if positional else receivers
        ranked = elements = inference.items.elements(source)
        options = dict(named_entries(v.given_as("", call.arguments)))
        if keys := v.given_as("key", call.arguments) | options.get("key", v.NO_VALUE):
            ranked = inference.calls.again(keys, (Argument(ranked),))
            outcome.do(Offer(objects_in(ranked), ("__lt__", "__gt__")))
        rankings = (each.owner for each in keys if type(each) is v.Method and each.name == "index")
        outcome.do(Expose(frozenset(rankings), Exposure.POSITION))
        if any(type(each) is v.Object and inference.sets.is_set(each) for each in ranked):
            outcome.do(Expose(source, Exposure.SEQUENCE))
            return
        keys |= inference.calls.special_methods(keys, "__call__")
        functions = [*first_party(each.function if type(each) is v.Partial else each for each in keys)]
        bound = _bound_by(keys)
        ranks = {self._of_function(each, elements, bound, _MOST_HELPERS) for each in functions}
        ranks.update(Rank.SHARED for each in keys if _merges(each))
        if call.ties is None:
            ranks.update(Rank.SHARED for each in keys if type(each) is v.Method and each.name in MERGING)
        ties = Rank.SHARED in ranks or bool(call.ties and ranks != {Rank.OWN})
        labels = self._program.function(functions[0].function).ranks_by if len(functions) == 1 else ()
        tying = {Rank.OWN: False, Rank.SHARED: True, Rank.UNSURE: ties}
        shown = frozenset(each for each in source if tying[self._by_columns(each, labels, elements)])
        outcome.do(Expose(shown, Exposure.SEQUENCE))

    def _of_function(self, key: Callee, elements: Values, bound: Arguments, room: int) -> Rank:
        """Returns whether a key function can rank distinct elements equally, as a `Rank`.

        A key that only calls helpers ties if they do, to a depth of `room`. `bound` has a partial's keywords.
        """
        function = self._program.function(key.function)
        objects = [each for each in elements if type(each) not in (v.Shared, v.Plain, v.Pending)]
        if objects and all(self._is_told_apart(each, function.ranks_by) for each in objects):
            return Rank.OWN
        if function.rank is not Rank.DELEGATED:
            return function.rank
        parts = self._helpers(key, (Argument(elements), *bound)) if room else ()
        ties = {self._may_tie(each, elements, room - 1) for each in parts}
        return Rank.SHARED if ties == {True} else Rank.UNSURE

    def _may_tie(self, helpers: Values, elements: Values, room: int) -> bool:
        ranks = (self._of_function(each, elements, (), room) for each in first_party(helpers))
        return any(map(_merges, helpers)) or Rank.SHARED in ranks

    def _is_told_apart(self, element: Value, labels: Sequence[Label | None]) -> bool:
        """Tells whether a key that reads the attributes `labels` ranks no two such elements equally.

        No two members of an enum have one value, nor two frozen records of a set the same fields.
        """
        classes = self._inference.classes
        if type(element) is not v.Instance or not labels:
            return False
        if classes.is_enum(element.id):
            return labels in (("name",), ("value",))
        fields = {each.field.name for each in classes.fields(element.id)}
        return len(fields) > 1 and classes.is_record(element.id) and fields.issubset(labels)

    def _helpers(self, key: Callee, arguments: Arguments) -> Iterator[Values]:
        """What each part of the key's result calls, unless its name shows that it gives a figure."""
        inference, function = self._inference, self._program.function(key.function)
        given = inference.calls.given(key, function, arguments, v.NO_VALUE)
        bindings = frozenset(v.Binding(node, each) for node in given for each in given[node])
        nodes = self._program.code(key.function.symbol).body.nodes
        for callee in _callees_in(function.result, nodes):
            if n.last_name(nodes[callee]) not in MERGING:
                yield inference.evaluator.in_call(Specialisation(key.function, bindings), callee)

    def _by_columns(self, source: Value, labels: Sequence[Label | None], elements: Values) -> Rank:
        """What a key that reads these columns gives, as far as the making of the elements shows."""
        if labels == (0,) and type(source) is v.Object and self._inference.sets.is_set(source):
            return Rank.SHARED  # a set of pairs, unlike the items of a mapping, may repeat the first
        last = source.steps[-1] if type(source) is v.Pending and source.steps else None
        order = last.order if type(last) is v.OrderStep else source
        if not (labels and type(order) is v.Unordered and order.row):
            return Rank.UNSURE
        if order.row == n.UNSEEN_ROW:
            return Rank.SHARED
        columns: dict[Label | None, Rank] = dict(self._columns(order.row, elements))
        ranks = {columns.get(each, Rank.UNSURE) for each in labels}
        return Rank.OWN if Rank.OWN in ranks else Rank.SHARED if ranks == {Rank.SHARED} else Rank.UNSURE

    def _columns(self, row: n.Row, elements: Values) -> Iterator[tuple[Label, Rank]]:
        """Yields the rank of each column of a row. For a record, each position is also given by its field."""
        classes, program = self._inference.classes, self._program
        made = {each.id for each in elements if type(each) is v.Instance}
        records = [each for each in made if program.class_(each).name.rpartition(".")[2] == row.maker]
        if row.maker in ("", "dict"):
            yield from ((each.label, each.rank) for each in row.columns)
        elif len(records) == 1 and classes.is_record(records[0]):
            names = dict[Label, Label](enumerate(each.field.name for each in classes.fields(records[0])))
            for each in row.columns:
                yield from ((each.label, each.rank), (names.get(each.label, each.label), each.rank))


def _bound_by(keys: Values) -> Arguments:
    """What the partials among them give by keyword."""
    given = tuple(one for each in keys if type(each) is v.Partial for one in each.arguments)
    return tuple(Argument(v.given_as(each, given), each) for each in {one.keyword for one in given} if each)


def _merges(function: Value) -> bool:
    match function:
        case v.Outside(name) | v.Getter([v.AttributeStep(name), v.CallStep()]):
            return name.rpartition(".")[2] in MERGING
    return False


def _callees_in(result: n.NodeId, nodes: Sequence[n.Node]) -> Iterator[n.NodeId]:
    """Yields the callee of each part of a result, such as `cost` and `size` in `(-cost(x), size(x))`."""
    match nodes[result]:
        case n.Call(callee):
            yield callee
        case n.Union(options):
            yield from (each for one in options if one < result for each in _callees_in(one, nodes))
        case n.Holding(_, part) | n.Binary(part, n.NO_NODE) | n.Declared(part) | n.Guarded(part):
            yield from _callees_in(part, nodes)
