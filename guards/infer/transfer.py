"""What outside calls return: the type that the catalogue gives, and what the result holds of the arguments.

A *transfer function* tells the second, for one kind of outside function, and `results/` has them. The
catalogue says which kind a name is. The result of any other may hold all that it was given.
"""

from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

from msgspec.structs import replace

from guards.catalogue import Entry
from guards.catalogue.behaviour import Result, Trait
from guards.infer import values as v
from guards.infer.members import instance_of
from guards.infer.results.call import Call, TransferFunctions
from guards.infer.results.functions import Functions
from guards.infer.results.mappings import Mappings
from guards.infer.results.records import Records
from guards.infer.results.reflection import Reflection
from guards.infer.results.sequences import Sequences
from guards.infer.sharing import marks_in
from guards.infer.values import NO_VALUE, Arguments, Site, Value
from guards.ir import nodes as n

if TYPE_CHECKING:
    from guards.infer.inference import Inference

_SCALARS = v.SCALARS | {"types.NoneType": v.NONE}
_FUNCTIONS = (v.Closure, v.Bound)
_TYPES = (v.Class, v.Alias)
_BUFFER = v.Object("builtins.bytearray")


class Transfer:
    def __init__(self, inference: "Inference") -> None:
        self._inference = inference
        self._outside = inference.outside
        self._widening = inference.widening
        self._hold = inference.widening.hold
        self.sequences = Sequences(inference)
        self.mappings = Mappings(inference)
        self.functions = Functions(inference)
        self.records = Records(inference)
        self._table: TransferFunctions = {
            Result.NUMBER: lambda call: (v.NUMBER,),
            Result.TEXT: lambda call: (v.TEXT,),
            Result.UNRELATED: lambda call: (v.FOREIGN,),
            Result.SENTINEL: lambda call: (v.BARE_OBJECT,),
            Result.FIRST: lambda call: v.all_given(call.arguments[:1]),
            Result.ENTERED: lambda call: (v.FOREIGN, *self._hold(n.ENTERED, call.at(0) or v.only(v.NONE))),
            Result.REFERENCE: lambda call: self._hold(n.RESULT, call.at(0)),
            **self.sequences.table,
            **self.mappings.table,
            **self.functions.table,
            **self.records.table,
            **Reflection(inference).table,
        }

    def of_name(self, name: str, arguments: Arguments, site: Site | None) -> Iterable[Value]:
        entry = self._outside.entry(name)
        written = self._outside.entry(name.rpartition(".")[0])  # it may be a subclass of the method's own
        owner = written.name if written.kind == "class" else entry.name.rpartition(".")[0]
        return self.of_entry(entry, v.Object(owner), arguments, site)

    def of_entry(
        self, entry: Entry, receiver: v.Object, arguments: Arguments, site: Site | None
    ) -> list[Value]:
        return [*self._described(entry, receiver, arguments, site), *self._relayed(entry, arguments)]

    def _relayed(self, entry: Entry, arguments: Arguments) -> Iterator[Value]:
        """What first-party code that the call runs may bring to its result."""
        inference, behaviour = self._inference, self._outside.behaviour
        first = arguments[0].values if arguments else NO_VALUE
        if entry.name.endswith(".__new__"):
            yield from (instance_of(each) for each in first if type(each) is v.Class)
        elif method := behaviour.delegates.get(entry.name):
            owners = frozenset(each for each in first if type(each) is v.Instance or type(each) is v.Pending)
            yield from inference.steps.take(owners, v.OperatorStep(method, reflected=False))
        if (operator := behaviour.operators.get(entry.name)) and len(arguments) == 2:
            yield from inference.operators.result(first, arguments[1].values, operator)
        if Trait.VIEWS in behaviour.traits(entry.name) and entry.returns:
            yield from marks_in(first) if not first.isdisjoint((v.Object(entry.returns), _BUFFER)) else ()
        yield from self.records.built(entry.name, arguments)
        if behaviour.lists(Trait.DEFERS, entry.name):  # its `__call__` stands for what it has put off
            is_applied = any(map(v.is_code, map(v.innermost, first))) and arguments[0].keyword is None
            yield v.Outside(f"{entry.name}.__call__" if is_applied else entry.name)
        yields = Trait.YIELDS_RESULTS in behaviour.traits(entry.name)
        if yields or (behaviour.result(entry.name) in (None, Result.UNRELATED) and not entry.opaque):
            for each in (each for each in arguments if yields or entry.calls_back or each.keyword):
                yield from self.from_hooks(each.values, sets=each.keyword not in (None, "key"))

    def from_hooks(self, hooks: Iterable[Value], *, sets: bool = False) -> Iterator[Value]:
        """Yields unknown values for what outside code may pass on of the results of functions that it calls.

        Instances and handles count. Sets count only with `sets`.
        """
        functions = (each for each in hooks if type(each) in _FUNCTIONS)
        for each in self._inference.calls.again(functions, v.ANY_GRANTS):
            is_object = type(v.innermost(each)) is v.Instance or self._widening.is_handle(each)
            if is_object or (sets and self._inference.sets.is_set(each)):
                yield self._widening.unknown(v.Reason.OUTSIDE, each)

    def _described(
        self, entry: Entry, receiver: v.Object, arguments: Arguments, site: Site | None
    ) -> list[Value]:
        """Returns the result as the catalogue describes it: its type, and what it holds of the arguments."""
        may_hold = self._inference.cases.may_hold
        cases = (case.returns for case in entry.cases if case.returns and may_hold(case, arguments))
        returns = next(cases, None) or (entry.returns if entry.kind != "data" else None)
        kind = self._outside.behaviour.result(entry.name)
        found = list(self.typed(returns, receiver)) if returns and kind is not Result.FIRST else []
        found += self._awaiting_none(entry, receiver, arguments)
        if kind is None and entry.opaque and self._outside.view.framework:
            return [v.GRANT, *self._inference.duties.remote_result(arguments)]
        if kind is None:
            if receiver.granted and not self._outside.is_ambient(receiver):
                return found or [v.GRANT]
            held = list(self.holding_any(self._data(entry, arguments), iterated=entry.iterates))
            return [*found, *(each for each in held if each != v.FOREIGN)] if found else [v.FOREIGN, *held]
        if kind in (Result.NUMBER, Result.TEXT, Result.UNRELATED) and found:
            return found
        return [*found, *self._table[kind](Call(entry.name, arguments, site))]

    def _data(self, entry: Entry, arguments: Arguments) -> Arguments:
        """Returns the arguments that the result may hold: not a type to build, nor a function only called."""
        used = {*_FUNCTIONS} if entry.passes else set[type]()
        used.update(_TYPES if self._outside.behaviour.builds(entry.name) else ())
        return tuple(
            replace(each, values=frozenset(one for one in each.values if type(one) not in used))
            for each in arguments
        )

    def _awaiting_none(self, entry: Entry, receiver: v.Object, arguments: Arguments) -> Iterator[Value]:
        """`datetime(..., tzinfo=self.zone)` is naive once a None arrives there."""
        for case in (each for each in entry.cases if each.returns):
            for pending in self._inference.cases.awaiting_none(case, arguments):
                for each in self.typed(str(case.returns), receiver):
                    yield from self._widening.further(pending, v.IfNoneStep(each))

    def typed(self, returns: str, receiver: v.Object) -> list[Value]:
        """The values of a type as the catalogue writes it."""
        if returns.startswith("["):
            return [v.TUPLE, *self._hold(n.ELEMENT, self.typed(returns[1:-1], receiver))]
        if returns in _SCALARS:
            return [_SCALARS[returns]]
        return [v.Object(receiver.type_name if returns == "self" else returns, receiver.granted)]

    def holding_any(self, arguments: Arguments, *, iterated: bool = False) -> Iterator[Value]:
        """Yields an unknown value for each argument that matters, as the result of code that is not modelled.

        If the code has `iterated` its arguments, the result holds their elements instead.
        """
        for argument in arguments:
            values = argument.values
            if iterated:
                values = self._inference.items.elements(values) | {
                    each for each in values if type(each) in _FUNCTIONS
                }
            for value in values:
                if self._widening.matters(value) and type(value) not in (v.Text, v.Unordered):
                    yield self._widening.unknown(v.Reason.OUTSIDE, value)
