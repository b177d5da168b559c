"""What a call does, by the kind of its callee."""

from collections.abc import Iterator

from msgspec.structs import replace

from guards.infer import values as v
from guards.infer.calls import Callee, first_party
from guards.infer.duties import decorated
from guards.infer.effects import Stores, When
from guards.infer.inference import Inference
from guards.infer.members import instance_of, is_special
from guards.infer.operations import (
    CALLS_LOOSE_FUNCTIONS,
    Access,
    Change,
    Dispatch,
    Enter,
    Expose,
    Invoke,
    Iterate,
    Offer,
    Operate,
    Release,
)
from guards.infer.perform.accessing import handed_in_class
from guards.infer.perform.building import Building
from guards.infer.perform.constructing import Constructing
from guards.infer.perform.handing import objects_in
from guards.infer.perform.method_calls import MethodCalls
from guards.infer.perform.opening import FALLBACKS
from guards.infer.perform.outcome import Outcome
from guards.infer.perform.outside_calls import OutsideCalls
from guards.infer.points import Mode, Specialisation
from guards.infer.results.parts import MISSING
from guards.infer.sharing import marks_in, shared_fields
from guards.infer.values import Value, Values, all_given
from guards.ir.facts import Input
from guards.ir.nodes import ITEM_KINDS, Role, Scalar
from guards.ir.uses import RANKING, Exposure

_AS_PASSED = {v.Plain(Scalar.FALSE): v.NUMBER, v.Plain(Scalar.NONZERO): v.TRUE}
_EXITS = ("__exit__", "__aexit__")
_OF_THE_CLASS = {"__getitem__": "__class_getitem__", "__subclasscheck__": "__subclasshook__"}
"""What a class can define for an operation on itself, with no metaclass."""
_OF_CONTENTS = {
    "__hash__": ("__hash__",),
    "__eq__": ("__eq__",),
    "__contains__": ("__eq__",),
    "__lt__": ("__eq__", *RANKING),
}
"""What a built-in container calls on the objects in it, for each operation on itself."""
_NEVER_COMPUTED = frozenset({"__new__", "__init__", "__setattr__", "__delattr__"})
"""Code that calls a method by a computed name has better ways to make an object, or to assign to one."""


class Invoking:
    def __init__(
        self,
        inference: Inference,
        constructing: Constructing,
        building: Building,
        outside_calls: OutsideCalls,
    ) -> None:
        self._inference = inference
        self._constructing = constructing
        self._building = building
        self._outside_calls = outside_calls
        self._method_calls = MethodCalls(inference, constructing, outside_calls)

    def invoke(self, call: Invoke, outcome: Outcome) -> None:
        if call.method:
            methods = self._inference.steps.take(call.subject, v.AttributeStep(call.method, called=True))
            outcome.do(replace(call, subject=methods, method=""))
            return
        if call.by_name:
            call = replace(call, subject=self._inference.matching.fitting(call.subject, call.arguments))
        kinds = set(map(type, call.subject))
        if v.Closure in kinds or v.Bound in kinds:
            self._functions(call, outcome)
        if v.Method in kinds or v.Inherited in kinds:
            self._method_calls.call(call, outcome)
        for value in call.subject:
            if type(value) is v.Outside:
                self._outside_calls.call(self._inference.outside.entry(value.name), call, outcome)
                if call.arguments and self._inference.outside.is_member_of_class(value.name):
                    self._on_first_argument(value.name, call, outcome)
            elif type(value) is not v.Bound and type(value) is not v.Method:
                self._other(value, call, outcome)

    def _on_first_argument(self, name: str, call: Invoke, outcome: Outcome) -> None:
        """`datetime.timestamp(day)` is judged by the type of the day, which may be the narrower."""
        owner, _, method = name.rpartition(".")
        ancestry, first = self._inference.outside.ancestry, all_given(call.arguments[:1])
        objects = (each for each in first if type(each) is v.Object and each.type_name != owner)
        outcome.do(Access(frozenset(each for each in objects if owner in ancestry(each.type_name)), method))
        bound = self._inference.methods.bound_to_first(name, call.arguments)
        outcome.do(replace(call, subject=bound, arguments=call.arguments[1:]))

    def _functions(self, call: Invoke, outcome: Outcome) -> None:
        marks, runs_here = marks_in(call.subject) | shared_fields(call.subject), False
        for callee in first_party(call.subject):
            if v.Duty.BOUNDARY in self._inference.duties.of(callee.function):
                outcome.do(Expose(all_given(call.arguments), Exposure.WHOLE))
            elif not callee.is_granted:
                self._function(callee, call, marks, outcome)
                runs_here = True
        added_to = self._inference.calls.added_to
        for place, argument in enumerate(call.arguments):
            if argument.is_starred:
                outcome.do(Expose(argument.values, Exposure.SEQUENCE))
            homes = frozenset(each for each in argument.values if runs_here and type(each) is v.Home)
            if homes and (added := frozenset(added_to(call.subject, call.arguments, place))):
                outcome.do(Change(homes, added))

    def _function(self, callee: Callee, call: Invoke, marks: Values, outcome: Outcome) -> None:
        """Adds the edge to the specialisation of a first-party function for this call's arguments."""
        inference = self._inference
        function = inference.program.function(callee.function)
        given = inference.calls.given(callee, function, call.arguments, marks)
        bindings = set(callee.captured)
        for each in function.inputs:
            values = given[each.node]
            if each.used:
                if each.tested:
                    narrowing = inference.narrowing
                    values = narrowing.with_truth(values) if each.compared else narrowing.as_tested(values)
                bindings.update(v.Binding(each.node, value) for value in self._passed(values, each))
            elif v.OMITTED in values and each.default_uses:
                bindings.add(v.Binding(each.node, v.OMITTED))
        sure = frozenset(inference.calls.sure(callee, function, call.arguments))
        outcome.calls(
            Specialisation(
                callee.function, frozenset(bindings), Mode.CALLED, call.elsewhere, sure, call.fills
            )
        )

    def _passed(self, values: Values, parameter: Input) -> Iterator[Value]:
        """Yields an argument's values in the form in which they are bound to the parameter.

        Detail that no rule needs is dropped, so that `log("a")` and `log("b")` share one specialisation. A
        string stays as it is if the callee compares the parameter.
        """
        for value in self._inference.sharing.without_idle_marks(values):
            if type(value) is v.Text or v.is_member(value):
                yield value if parameter.compared else self._inference.widening.blurred(value)
            elif type(value) is v.Plain:
                yield _AS_PASSED.get(value, value)
            elif type(v.innermost(value)) is not v.Home:
                yield value

    def _other(self, callee: Value, call: Invoke, outcome: Outcome) -> None:
        match callee:
            case v.Class():
                self._constructing.construct(callee, call, outcome)
                if self._inference.classes.is_enum(callee.id):
                    outcome.do(Offer(v.only(v.Instance(callee.id)), ("_missing_",)))
                elif self._inference.classes.is_metaclass(callee.id):
                    self._outside_calls.makes_class(call.arguments, outcome)
            case v.Instance():
                outcome.do(Operate(marks_in(call.subject) | {callee}, ("__call__",), call.arguments))
            case v.Partial(function):
                arguments = self._inference.calls.completed(callee, call.arguments)
                marks = marks_in(call.subject) if type(function) is v.Bound else v.NO_VALUE
                whole = replace(call, subject=marks | {function}, arguments=arguments)
                if type(function) is not v.Outside:
                    outcome.do(whole)
                else:  # its cases were judged with the partial
                    outcome.runs(entry := self._inference.outside.entry(function.name))
                    self._outside_calls.completes(entry, whole, outcome)
                    if entry.mutates and callee.arguments:
                        outcome.do(Change(marks_in(callee.arguments[0].values), v.NO_VALUE))
            case v.Getter(steps) if call.arguments:
                self._steps(call.arguments[0].values, steps, outcome)
            case v.Described(Role.STATIC, function):
                outcome.do(replace(call, subject=v.only(function)))
            case v.Marker(v.Duty.ENTRY, applied=False):
                outcome.do(Enter(decorated(call.arguments)))
            case v.Unknown():
                self._unknown(callee, call, outcome)
            case v.HandedIn() | v.Object(granted=True):
                outcome.do(Release(all_given(call.arguments)))
            case v.Object(type_name):
                outcome.runs(self._inference.outside.member(type_name, "__call__"), When.BOTH)
                self._outside_calls.handing.unlisted(call, outcome)

    def _unknown(self, callee: v.Unknown, call: Invoke, outcome: Outcome) -> None:
        """Calls an unknown value. A lost one may be any loose function, or any object with a `__call__`."""
        held = callee.held
        if callee.reason is v.Reason.COMPUTED and isinstance(held, v.Instance | v.Class | v.Pending | None):
            outcome.do(Operate(marks_in(call.subject) | {held or v.LOST}, (callee.pattern,), call.arguments))
            return
        if held is not None and type(held) is not v.Plain:
            outcome.do(replace(call, subject=v.only(held)))
        if held is None:
            given = all_given(call.arguments)
            outcome.do(Release(given))
            if loose := frozenset(filter(v.is_code, given)):
                outcome.add(Stores(v.LooseSlot(), loose))
            outcome.do(CALLS_LOOSE_FUNCTIONS)
            outcome.do(Operate(v.only(v.LOST), ("__call__",), v.ANY_ARGUMENTS))
            if any(map(self._inference.widening.is_handle, given)):
                arguments = self._inference.widening.only_handles(call.arguments)
                outcome.do(Invoke(CALLS_LOOSE_FUNCTIONS.subject, arguments))
        elif type(held) not in (v.Closure, v.Bound, v.Pending):
            self._outside_calls.handing.unlisted(call, outcome)

    def _any_method(self, call: Operate, outcome: Outcome) -> None:
        """A call of `getattr(owner, name)`, for a computed name. Each of several owners gets a node."""
        widening, owners = self._inference.widening, call.subject
        known = [each for each in owners if type(each) is v.Instance or type(each) is v.Class]
        if len(known) > widening.caps.objects:
            call = replace(call, arguments=widening.only_handles(call.arguments))
        outcome.do(replace(call, subject=frozenset(each for each in owners if type(each) is v.Pending)))
        for pattern in call.methods if v.LOST in owners else ():
            definers = v.only(v.Pending(v.HeirsSlot(None, pattern)))
            outcome.do(Operate(definers, call.methods, widening.only_handles(call.arguments)))
        for owner in known:
            if len(known) > 1:
                outcome.calls(replace(call, subject=marks_in(owners) | {owner}))
            else:
                self._methods_of(owner, call, outcome)

    def _methods_of(self, owner: v.Instance | v.Class, call: Operate, outcome: Outcome) -> None:
        inference = self._inference
        names = inference.classes.fitting(owner.id, (*call.methods, *FALLBACKS)) - _NEVER_COMPUTED
        held = (inference.steps.take(v.only(owner), v.AttributeStep(name)) for name in names)
        methods = frozenset(each for values in held for each in values if v.is_code(each))
        if len(methods) >= inference.widening.caps.values:
            call = replace(call, arguments=inference.widening.only_handles(call.arguments))
        instance = owner if isinstance(owner, v.Instance) else instance_of(owner)
        outcome.do(Invoke(methods and methods | marks_in(call.subject), call.arguments))
        added = frozenset(v.Pending(v.FieldSlot(instance, each)) for each in (None, v.MIXED_IN))
        outcome.do(Invoke(added, call.arguments))
        if instance.origin is v.Origin.ANY:
            outcome.do(replace(call, subject=v.only(v.Pending(v.HeirsSlot(owner.id, v.ANY_NAME)))))

    def _steps(self, values: Values, steps: tuple[v.Step, ...], outcome: Outcome) -> None:
        """What an `attrgetter`, an `itemgetter` or a `methodcaller` does."""
        for step in steps:
            if type(step) is v.AttributeStep:
                outcome.do(Access(values, step.name, step.called))
            elif type(step) is v.CallStep:
                outcome.do(Invoke(values, step.arguments))
            elif type(step) is v.ItemStep:
                outcome.do(Expose(values, Exposure.POSITION))
                outcome.do(Operate(values, ("__getitem__",), (v.Argument(v.only(v.GRANT)),)))
            elif type(step) is v.VagueStep:
                with outcome.mentioning():
                    outcome.do(Offer(values, None))
            values = self._inference.steps.take(values, step)

    def operate(self, operation: Operate, outcome: Outcome) -> None:
        inference, subject = self._inference, operation.subject
        receivers = frozenset(v.innermost(each) if type(each) is v.Unknown else each for each in subject)
        if operation.is_computed:
            self._any_method(replace(operation, subject=receivers), outcome)
            return
        for name in operation.methods:
            arguments = v.ANY_ARGUMENTS[:1] if name in _EXITS else operation.arguments
            methods = inference.calls.special_methods(receivers, name)
            outcome.do(Invoke(methods, arguments))
            if name == "__contains__" and not methods:
                outcome.do(Iterate(subject if marks_in(subject) else v.NO_VALUE))  # which may use it up
            if not is_special(name):
                outcome.do(Invoke(self._delegated(subject, name), arguments))
            for value in subject:
                if name in inference.outside.behaviour.mixed_in and type(value) is v.Instance:
                    self._method_calls.by_mixin(value, name, outcome)
                if type(value) is v.Instance and value.origin is v.Origin.ANY:
                    outcome.do(
                        Operate(v.only(v.Pending(v.HeirsSlot(value.id, name))), (name,), operation.arguments)
                    )
                elif type(value) is v.Instance and value.origin is v.Origin.HANDED_IN:
                    if arguments and inference.classes.lookup(value.id, name).definitions:
                        outcome.do(
                            Dispatch(v.NO_VALUE, handed_in_class(inference, value.id), name, arguments)
                        )
                elif type(value) is v.Class:
                    self._on_class(value, name, operation.arguments, outcome)
                elif type(value) is v.Object and inference.outside.member(value.type_name, name).mutates:
                    outcome.do(Change(marks_in(subject), v.NO_VALUE))
                elif type(value) is v.Holds and value.part == MISSING and name == "__getitem__":
                    outcome.do(Invoke(v.only(value.content)))
                elif type(value) is v.Holds and name in _OF_CONTENTS and value.part.kind in ITEM_KINDS:
                    outcome.do(Offer(objects_in(v.only(value)), _OF_CONTENTS[name]))
                elif value == v.LOST:
                    handles = inference.widening.only_handles(operation.arguments)
                    outcome.do(Operate(v.only(v.Pending(v.HeirsSlot(None, name))), (name,), handles))

    def _delegated(self, subject: Values, name: str) -> Values:
        """What a `__getattr__` gives for an ordinary name that syntax asks for, as `**` does for `keys`."""
        lookup = self._inference.classes.lookup
        proxies = (
            each
            for each in subject
            if type(each) is v.Instance and lookup(each.id, "__getattr__").definitions
        )
        return self._inference.steps.take(frozenset(proxies), v.AttributeStep(name, called=True))

    def _on_class(self, made: v.Class, name: str, arguments: v.Arguments, outcome: Outcome) -> None:
        classes, members = self._inference.classes, self._inference.members
        if name in _OF_THE_CLASS:
            held = members.defined(made, classes.lookup(made.id, _OF_THE_CLASS[name]))
            outcome.do(Invoke(frozenset(members.bind(held, made, v.NO_VALUE)), arguments))
        if name == "__getitem__":
            self._building.subscript(made, all_given(arguments), outcome)
        outcome.do(Invoke(self._constructing.of_metaclass(made, name), arguments))

    def iterate(self, iteration: Iterate, outcome: Outcome) -> None:
        inference, subject = self._inference, iteration.subject
        if any(
            type(each) is v.Object and v.ITERATOR.type_name in inference.outside.ancestry(each.type_name)
            for each in subject
        ):
            outcome.do(Change(marks_in(subject), v.NO_VALUE))
        outcome.do(Operate(subject, ("__iter__", "__aiter__")))
        for value in subject:
            if type(value) is v.Instance:
                own = marks_in(subject) | {value}
                iterators = inference.calls.special(own, "__iter__") | inference.calls.special(
                    own, "__aiter__"
                )
                outcome.do(Operate(iterators, ("__next__", "__anext__")))
                if not iterators:
                    outcome.do(Operate(own, ("__getitem__",), (v.Argument(v.only(v.NUMBER)),)))
