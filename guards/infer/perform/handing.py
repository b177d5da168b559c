"""What outside code may do with the functions and the instances that it is handed."""

from guards.catalogue import Entry
from guards.catalogue.behaviour import Result, Trait
from guards.infer import values as v
from guards.infer.inference import Inference
from guards.infer.operations import (
    Expose,
    Invoke,
    Offer,
    Open,
    Repeat,
    Turn,
)
from guards.infer.perform.exposing import letting_out
from guards.infer.perform.forwarding import forwarded
from guards.infer.perform.outcome import Outcome
from guards.infer.results.call import Call
from guards.infer.results.sequences import as_fold
from guards.infer.sharing import class_of_mark, marks_in
from guards.infer.values import NO_VALUE, Argument, Arguments, Values, all_given
from guards.ir import nodes as n
from guards.ir.uses import Exposure

_CALLBACKS = frozenset({v.Closure, v.Bound, v.Getter, v.Partial, v.Class, v.Outside, v.Method, v.Inherited})
_FUNCTIONS = frozenset({v.Closure, v.Bound, v.Partial})


class Handing:
    def __init__(self, inference: Inference) -> None:
        self._inference = inference
        self._behaviour = inference.outside.behaviour

    def hands_over(
        self, entry: Entry, kind: Result | None, call: Invoke, receivers: Values, outcome: Outcome
    ) -> None:
        """Performs a catalogued function's calls of the callbacks and the objects that it is given."""
        given = all_given(call.arguments)
        placed = tuple(each for each in call.arguments if each.keyword is None)
        if kind is None and not entry.name.startswith("builtins."):
            self._forwards_shared(call.arguments, outcome)
            self._takes_order(given, outcome)
        if entry.passes:
            owner = v.Object(entry.name.rpartition(".")[0])
            parts = frozenset(self._inference.transfer.typed(entry.passes, owner))
            if Trait.PIPES in self._behaviour.traits(entry.name) and _starts_with_function(call.arguments):
                function, *rest = call.arguments
                outcome.do(Invoke(function.values, (Argument(parts | receivers), *rest)))
                return
            rows = frozenset(self._inference.widening.hold(n.ELEMENT, parts))
            self.call_back(call, outcome, rows | receivers, only_elements=False)
        elif kind is Result.FOLD and len(call.arguments) > 1:
            self._folds(Call(entry.name, call.arguments, None), outcome)
        elif kind is Result.SCAN:
            self._folds(as_fold(Call(entry.name, call.arguments, None)), outcome)
        elif kind is Result.SPREAD:
            rows = self._inference.items.elements(all_given(call.arguments[1:]))
            outcome.do(Invoke(call.arguments[0].values, (Argument(rows, unpacked=True),)))
        elif kind is Result.PIPED:
            for stage in self._inference.transfer.sequences.stages(call.arguments):
                outcome.do(Invoke(stage.functions, (Argument(stage.given),)))
        elif kind is Result.EXTREME and len(placed) > 1:
            outcome.do(Invoke(v.given_as("key", call.arguments), (Argument(all_given(placed)),)))
        elif kind is Result.MAPPED and (len(placed) > 2 or call.arguments[-1].is_starred):
            passed = self._inference.transfer.sequences.side_by_side(call.arguments[1:])
            outcome.do(Invoke(call.arguments[0].values, passed))
        elif entry.calls_back:
            only_elements = kind is not None or entry.name.startswith("builtins.")
            singly = Trait.CALLS_WITH_ONE in self._behaviour.traits(entry.name)
            self.call_back(call, outcome, receivers, only_elements=only_elements, singly=singly)
        elif kind is None:
            self._may_call_back(call, outcome)
        self.encodes(entry, call, receivers, outcome)
        methods = self._behaviour.methods_called_by(entry.name)
        if methods is None and kind is not None:
            methods = ("__*__",) if kind in (Result.NUMBER, Result.TEXT, Result.UNRELATED) else ()
            methods = None if entry.name.startswith(("csv.", "io.", "codecs.", "subprocess.")) else methods
        if methods is None:
            self._offers_whole(given, outcome)
        elif methods:
            copied = given if kind in (Result.COPY, Result.DEEP_COPY) else NO_VALUE
            marks = frozenset(filter(class_of_mark, copied))
            outcome.do(Offer(objects_in(given), methods, marks=marks))
            if self._behaviour.saving[0] in methods and kind is not Result.COPY and objects_in(given):
                # It goes on into their attributes, however deep.
                for name in filter(methods.__contains__, self._behaviour.saving):
                    outcome.do(Offer(v.only(v.Pending(v.HeirsSlot(None, name))), (name,)))

    def _folds(self, fold: Call, outcome: Outcome) -> None:
        function, source, *start = (each.values for each in fold.arguments)
        elements = self._inference.items.elements(source)
        totals = self._inference.calls.again(v.only(v.Outside(fold.name)), fold.arguments)
        outcome.do(Invoke(function, (Argument(totals.union(*start or [elements])), Argument(elements))))

    def encodes(self, entry: Entry, call: Invoke, receivers: Values, outcome: Outcome) -> None:
        """An encoder hands its `default` each object that it meets, also in what that has returned."""
        inference, arguments = self._inference, call.arguments
        if Trait.NESTED not in self._behaviour.traits(entry.name):
            return
        classes = v.given_as("cls", arguments)
        encoders = receivers.union(v.Instance(each.id) for each in classes if type(each) is v.Class)
        hooks = frozenset(each for each in v.given_as("default", arguments) if type(each) in _FUNCTIONS)
        hooks |= inference.calls.special_methods(encoders, "default")
        if hooks and (objects := self._without_containers(all_given(arguments[:1]))):
            objects |= self._without_containers(inference.calls.again(hooks, (Argument(objects),)))
            outcome.do(Invoke(hooks, (Argument(objects),)))

    def _without_containers(self, values: Values) -> Values:
        handles = filter(self._inference.widening.is_handle, map(v.innermost, values))
        return objects_in(values).union(handles)

    def unlisted(self, call: Invoke, outcome: Outcome) -> None:
        """A call of outside code that the catalogue has no name for."""
        given = all_given(call.arguments)
        if given:
            self._may_call_back(call, outcome)
            self._forwards_shared(call.arguments, outcome)
            outcome.do(Expose(given, Exposure.WHOLE))
            self._offers_whole(given, outcome)

    def _offers_whole(self, given: Values, outcome: Outcome) -> None:
        """Code that the catalogue does not describe may call any method, then or later."""
        with outcome.mentioning():
            outcome.do(Offer(objects_in(given), None))

    def call_back(
        self,
        call: Invoke,
        outcome: Outcome,
        receivers: Values,
        *,
        only_elements: bool = True,
        singly: bool = False,
    ) -> None:
        """`map(f, xs)` and `sorted(xs, key=f)` call `f` with the elements."""
        inference, given = self._inference, all_given(call.arguments)
        callbacks = frozenset(each for each in given if type(each) in _CALLBACKS or self._is_callable(each))
        if not callbacks:
            return
        rest = frozenset(each for each in given if type(each) not in _CALLBACKS)
        passed = inference.items.elements(rest | receivers) or v.only(v.GRANT)
        passed |= v.given_as("initial", call.arguments)
        if not only_elements:
            passed |= frozenset(inference.transfer.holding_any((Argument(rest),)))
        more = Argument(frozenset({v.TUPLE, *inference.widening.hold(n.ELEMENT, passed)}), unpacked=True)
        own = (inference.sharing.on(each, marks_in(given)) for each in callbacks if type(each) is v.Instance)
        marks = filter(class_of_mark, NO_VALUE.union(*own))
        named = frozenset(filter(self._gives_address, callbacks))  # each is charged where it is named
        arguments = (Argument(passed),) if singly else (Argument(passed), more)
        outcome.do(Invoke(callbacks.union(marks) - named, arguments))
        if only_elements and (sources := frozenset(filter(inference.sets.is_unordered, rest | receivers))):
            each_element = (Argument(passed, sure=n.Test.ELEMENT),)
            functions = frozenset(each for each in callbacks if type(each) in (*_FUNCTIONS, v.Method))
            outcome.do(Repeat(functions, each_element, sources, False, Turn(False, False, False)))
        for each in named:
            assert isinstance(each, v.Outside)
            outcome.runs(inference.outside.entry(each.name))
        for made in (
            each for each in callbacks if type(each) is v.Class
        ):  # such as an encoder, which it uses
            bases = inference.classes.lineage(made.id).outside
            hooks = tuple(name for base in bases for name in self._behaviour.hooks_of(base) or ())
            if hooks:
                outcome.do(Offer(v.only(v.Instance(made.id)), hooks))

    def _gives_address(self, value: v.Value) -> bool:
        return type(value) is v.Outside and Trait.ADDRESS in self._behaviour.traits(value.name)

    def _is_callable(self, value: v.Value) -> bool:
        return type(value) is v.Instance and bool(
            self._inference.classes.lookup(value.id, "__call__").definitions
        )

    def _may_call_back(self, call: Invoke, outcome: Outcome) -> None:
        """Mentions each function among the arguments, which may be called later with any of the others."""
        given = all_given(call.arguments)
        functions = frozenset(each for each in given if type(each) in _FUNCTIONS)
        if not functions:
            return
        with outcome.mentioning():
            outcome.do(Open(functions))
            if held := frozenset(self._inference.transfer.holding_any((Argument(given - functions),))):
                outcome.do(
                    Invoke(functions, (Argument(held, unpacked=True), Argument(held, "", unpacked=True)))
                )

    def _takes_order(self, given: Values, outcome: Outcome) -> None:
        """Exposes the order of what the given functions return, since what becomes of that is not seen."""
        functions = (each for each in given if type(each) in _FUNCTIONS)
        outcome.do(letting_out(self._inference.calls.again(functions, v.ANY_ARGUMENTS), mappings=False))

    def _forwards_shared(self, arguments: Arguments, outcome: Outcome) -> None:
        """`submit(refresh, RATES)` hands the function that very object."""
        for place, argument in enumerate(arguments):
            if functions := frozenset(each for each in argument.values if type(each) in _FUNCTIONS):
                with outcome.mentioning():
                    for passed in forwarded(arguments, place, self._inference.items):
                        outcome.do(Invoke(functions, passed))


def _starts_with_function(arguments: Arguments) -> bool:
    """Tells whether the first argument of a `pipe` is the function, and not a `(function, keyword)` pair."""
    first = arguments[0]
    return first.keyword is None and not first.unpacked and v.TUPLE not in first.values


def objects_in(values: Values) -> Values:
    """Returns the instances, classes and pending values at any depth, with `LOST` for any matched by name."""
    found = [each for each in map(v.innermost, values) if type(each) in (v.Instance, v.Class, v.Pending)]
    return frozenset([*found, v.LOST] if any(map(v.is_matched_by_name, values)) else found)
