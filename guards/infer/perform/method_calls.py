"""What a call of a method does, where that is no first-party function."""

from itertools import filterfalse

from msgspec.structs import replace

from guards.catalogue.behaviour import Trait
from guards.infer import values as v
from guards.infer.arguments import blank
from guards.infer.effects import Instantiates, When
from guards.infer.inference import Inference
from guards.infer.members import instance_of
from guards.infer.methods import ADDING_AT_KEY, ADDING_MANY, ADDING_ONE, CONTAINER_METHODS, GETATTR, STACKING
from guards.infer.narrowing import may_fail
from guards.infer.operations import (
    Change,
    Dispatch,
    Encoder,
    Expose,
    Invoke,
    Iterate,
    Offer,
    Open,
    Operate,
    Release,
    Store,
    by_each_name,
)
from guards.infer.perform.accessing import handed_in_class
from guards.infer.perform.constructing import Constructing
from guards.infer.perform.formatting import FORMATTING, Formatting
from guards.infer.perform.handing import objects_in
from guards.infer.perform.outcome import Outcome
from guards.infer.perform.outside_calls import OutsideCalls
from guards.infer.plain import is_mistaken
from guards.infer.sets import colliding
from guards.infer.sharing import can_be_filled, class_of_mark, marks_in
from guards.infer.values import Value, Values, all_given
from guards.ir import nodes as n
from guards.ir.uses import AS_KEY, CHANGING_METHODS, ENTERING, UNPACKING, Bypass, Exposure

_IN_ORDER = frozenset({"join", "extend", "extendleft", "writelines", "writerow", "writerows"})
"""On a receiver of any type, these take the elements of their argument one after another."""
_OF_SETS = frozenset(
    """difference difference_update intersection intersection_update isdisjoint issubset issuperset
    symmetric_difference symmetric_difference_update union""".split()  # noqa: SIM905
)
_ADDING = ADDING_ONE | ADDING_MANY | ADDING_AT_KEY
_BLIND_TO_ORDER = _ADDING | _OF_SETS | {"sort", "count", "remove", "clear", "copy", "reverse", "discard"}
_FILLING = frozenset({"shuffle", "readinto", "readinto1", "recv_into", "recvfrom_into"})
"""On a receiver of any type, these change their first argument."""
_MADE_WHOLE = ("builtins.frozenset", "builtins.tuple")
"""These get their elements in `__new__`."""
_SHOWING = frozenset({"__repr__", "__str__"})
_PART_HANDED_IN = v.HandedIn(derived=True)
_SENDING = frozenset({"send", "asend"})
_BY_KEY = frozenset({"get", "pop", "keys", "values", "items", "total", "subtract"})
_KEEPING_NOTHING = _OF_SETS | _BY_KEY | {"endswith", "startswith"}


class MethodCalls:
    def __init__(self, inference: Inference, constructing: Constructing, outside_calls: OutsideCalls) -> None:
        self._inference = inference
        self._outside = inference.outside
        self._constructing = constructing
        self._outside_calls = outside_calls
        self._formatting = Formatting(inference)

    def call(self, call: Invoke, outcome: Outcome) -> None:
        owners: dict[str, set[Value]] = {}
        for value in call.subject:
            if type(value) is v.Method:
                owners.setdefault(value.name, set()).add(value.owner)
            elif type(value) is v.Inherited:
                self._inherited(value, call, outcome)
        is_all = all(type(each) is v.Method or type(each) in v.UNNAMED for each in call.subject)
        for name, receivers in owners.items():
            if is_all and is_mistaken(receivers, name):
                outcome.do(replace(call, subject=v.only(v.LOST), method=name))
            if name == "update" and any(map(self._inference.sets.is_set, receivers)):
                receivers.discard(_PART_HANDED_IN)  # as from `table.setdefault(key, set())`
            for receiver in receivers:
                self._on(receiver, name, frozenset(receivers), call, outcome)
            if name in STACKING:
                outcome.do(Operate(all_given(call.arguments), ENTERING))
            if name in _SENDING and call.arguments:
                outcome.do(Store(v.only(v.LOST), n.SENT, call.arguments[0].values))
            if self._changes(receivers, name, call):
                self._change(frozenset(receivers), name, call, outcome)

    def _changes(self, receivers: set[Value], name: str, call: Invoke) -> bool:
        if any(each.keyword == "inplace" and v.TRUE in each.values for each in call.arguments):
            return True
        objects = [each for each in receivers if type(each) is v.Object]
        if any(self._outside.member(each.type_name, name).mutates for each in objects):
            return True
        is_vague = v.PLAIN in receivers and not any(map(self._is_own_method, call.subject))
        is_open = is_vague or any(_may_be_anything(each) or can_be_filled(each) for each in receivers)
        containers = (each for each in objects if each.type_name.startswith(v.BUILT_IN))
        return name in CHANGING_METHODS and (
            is_open or any(map(self._inference.sharing.is_changeable, containers))
        )

    def _is_own_method(self, callee: Value) -> bool:
        """Whether it shows the receiver to be an object of the project's, and no container."""
        classes = self._inference.classes
        if type(callee) is not v.Bound:
            return False
        return not any(map(self._outside.is_mutable, classes.lineage(callee.receiver.id).outside))

    def _change(self, receivers: Values, name: str, call: Invoke, outcome: Outcome) -> None:
        """Records a change to the receivers' marks and homes.

        The mark of a first-party instance is skipped: its own methods show whether it changes.
        """
        marks = frozenset(filterfalse(class_of_mark, marks_in(call.subject)))
        changed = marks | {each for each in receivers if type(each) is v.Home}
        if changed:
            added = self._inference.methods.added_by(receivers, name, call.arguments, None)
            outcome.do(Change(changed, frozenset(added)))

    def _on(self, receiver: Value, name: str, receivers: Values, call: Invoke, outcome: Outcome) -> None:
        match receiver:
            case v.Object(type_name):
                entry = self._outside.member(type_name, name)
                if entry.name in self._outside.behaviour.namesakes:
                    if _may_give(call.arguments, self._outside.behaviour.namesakes[entry.name]):
                        outcome.runs(entry, When.BOTH)
                elif type_name.startswith(v.BUILT_IN) and name in _ADDING | _OF_SETS:
                    self._fills(receiver, name, receivers, call, outcome)
                elif name in _SHOWING and self._outside.is_set(type_name):
                    outcome.do(Expose(v.only(receiver), Exposure.SEQUENCE))
                else:
                    self._outside_calls.call(
                        entry, call, outcome, receivers, ambient=self._outside.is_ambient(receiver)
                    )
            case v.Unordered(mapping=mapping):
                is_whole = name == "most_common" and not call.arguments
                if name not in _BLIND_TO_ORDER and not (mapping and (name in _BY_KEY or is_whole)):
                    outcome.do(Expose(v.only(receiver), Exposure.SEQUENCE))
            case v.Text(template) if name in FORMATTING:
                self._formatting.fills(template, name, call, outcome)
            case v.Text() | v.Plain():
                self._by_name(name, call, outcome)
            case v.HandedIn() | v.Instance():
                owner = (
                    handed_in_class(self._inference, receiver.id)
                    if isinstance(receiver, v.Instance)
                    else None
                )
                outcome.do(Dispatch(v.NO_VALUE, owner, name, self._that_matter(call.arguments)))
                if isinstance(receiver, v.HandedIn):
                    self._by_name(name, call, outcome)
                else:
                    self._dumps(receiver, name, call, outcome)
                if name not in _KEEPING_NOTHING:
                    outcome.do(Release(all_given(call.arguments)))
            case v.Unknown(held=held):
                self._by_name(name, call, outcome)
                if v.is_matched_by_name(receiver):
                    self._by_guess(v.only(v.Pending(v.FieldSlot(None, name))), call, outcome)
                if name in ("sub", "subn", "sort"):
                    self._outside_calls.handing.call_back(call, outcome, receivers, singly=name == "sort")
                is_plain = name in _BLIND_TO_ORDER or name in CONTAINER_METHODS or hasattr(str, name)
                if type(held) is v.Plain and not is_plain:
                    self._outside_calls.handing.unlisted(call, outcome)

    def _dumps(self, record: v.Instance, name: str, call: Invoke, outcome: Outcome) -> None:
        if self._inference.methods.is_dump(record, name, call.arguments):
            outcome.do(Expose(v.only(record), Exposure.MESSAGE, Encoder(dumps_models=True)))

    def _by_guess(self, callees: Values, call: Invoke, outcome: Outcome) -> None:
        """Calls the methods that match by name. Of the arguments, only handles are always followed."""
        outcome.do(Open(callees, blank(call.arguments)))
        given = all_given(call.arguments)
        outcome.do(Release(given))
        if any(map(self._inference.widening.is_handle, given)):
            outcome.do(Invoke(callees, self._inference.widening.only_handles(call.arguments), by_name=True))
        is_fragile = self._inference.widening.is_fragile
        if v.NONE in given or any(_leads_to_code(each) or is_fragile(each) for each in given):
            outcome.do(Invoke(callees, call.arguments, by_name=True, is_guess=True))

    def _that_matter(self, arguments: v.Arguments) -> v.Arguments:
        return tuple(
            one
            if marks_in(one.values)  # its type tells whether it can change
            else replace(one, values=self._outlines(one.values))
            for one in arguments
        )

    def _outlines(self, values: Values) -> Values:
        objects = [each for each in values if type(each) is not v.Home]
        return frozenset(map(self._outline, objects or values))

    def _outline(self, value: Value) -> Value:
        """Returns the value if it matters or is an object that is never false, and else a `HandedIn`."""
        is_true = type(value) is v.Object and not may_fail(value, n.Test.TRUE)
        if is_true or self._inference.widening.matters(value):
            return value
        return v.DESCRIBED if type(value) in (v.Plain, v.Text, v.Object) else v.HANDED_IN

    def _fills(
        self, container: v.Object, name: str, receivers: Values, call: Invoke, outcome: Outcome
    ) -> None:
        """Performs a method of a built-in container that takes in its arguments, such as `extend`.

        A container that the function made remembers their order, as does a kept mapping. Others let it out.
        """
        given = all_given(call.arguments)
        is_kept = v.Home in map(type, receivers) and not container.granted
        remembers = call.on_fresh or (is_kept and self._inference.sets.is_mapping(container))
        if name in ADDING_MANY or name in _OF_SETS:
            outcome.do(Iterate(given))
        if name == "update" and self._inference.sets.is_mapping(container):
            outcome.do(Operate(frozenset(each for each in given if type(each) is v.Instance), UNPACKING))
            outcome.do(Expose(colliding(given) if container != v.COUNTER else v.NO_VALUE, Exposure.SEQUENCE))
        if self._outside.is_set(container.type_name):
            outcome.do(Operate(given, AS_KEY))
        elif name in ADDING_MANY and not remembers:
            outcome.do(Expose(given, Exposure.SEQUENCE))
        elif name == "setdefault":
            outcome.do(Operate(objects_in(all_given(call.arguments[:1])), AS_KEY))
        if container.granted and not call.on_fresh and name in _ADDING:
            outcome.do(Release(given if name not in ADDING_MANY else self._inference.items.elements(given)))

    def _by_name(self, name: str, call: Invoke, outcome: Outcome) -> None:
        if name in _IN_ORDER:
            given = all_given(call.arguments) | self._inference.items.passed(call.arguments)
            outcome.do(Iterate(given))
            outcome.do(Expose(given, Exposure.SEQUENCE))
        elif name in FORMATTING:
            self._formatting.shows(name, call, outcome)
        elif name in _FILLING and call.arguments:
            outcome.do(Change(call.arguments[0].values, v.NO_VALUE))

    def by_mixin(self, receiver: v.Instance, operator: str, outcome: Outcome) -> None:
        """Reaches the methods in terms of which a `collections.abc` base implements the operator."""
        classes = self._inference.classes
        for base in classes.lineage(receiver.id).outside:
            if base.startswith("collections.abc.") and not classes.lookup(receiver.id, operator).definitions:
                outcome.do(_as_mixin(receiver, self._outside.behaviour.hooks_of(base)))

    def _inherited(self, method: v.Inherited, call: Invoke, outcome: Outcome) -> None:
        """Performs a call of a method that a first-party class or instance has from an outside base."""
        inference, receiver, name = self._inference, method.receiver, method.name
        if name == "__new__":
            for each in call.arguments[0].values if call.arguments else ():
                if type(each) is v.Class:
                    outcome.add(Instantiates(instance_of(each)))
                    if method.base in _MADE_WHOLE:
                        given = inference.items.elements(all_given(call.arguments[1:2]))
                        outcome.do(
                            Change(
                                v.only(instance_of(each)),
                                frozenset(inference.widening.hold(n.ELEMENT, given)),
                            )
                        )
            return
        if name == "__getattribute__":
            outcome.do(Invoke(v.only(GETATTR), (v.Argument(v.only(receiver)), *call.arguments)))
            return
        if isinstance(receiver, v.Class) and name == "__call__":  # a metaclass goes on to make the instance
            outcome.do(Invoke(v.only(receiver), call.arguments))
            return
        if name == "__init__" and isinstance(receiver, v.Class) and inference.classes.is_record(receiver.id):
            for made in (each for each in all_given(call.arguments[:1]) if type(each) is v.Instance):
                rest = replace(call, arguments=call.arguments[1:])
                self._constructing.initialise_base(method.base, made, rest, outcome)
        if name == "_make":
            outcome.do(Invoke(v.only(receiver), (v.Argument(all_given(call.arguments), unpacked=True),)))
        if name == "_replace":
            self._outside_calls.replaces(v.only(receiver), call.arguments, outcome)
        if isinstance(receiver, v.Class):
            if name != "__init_subclass__" and Trait.BARE not in self._outside.behaviour.traits(method.base):
                self._outside_calls.call(self._outside.member(method.base, name), call, outcome)
                if name != "__init__" and not method.base.endswith(".type"):  # such as `model_validate`
                    outcome.do(Invoke(v.only(receiver), v.ANY_ARGUMENTS))
            return
        if receiver.origin is v.Origin.HANDED_IN:
            return
        self._dumps(receiver, name, call, outcome)
        marks = inference.sharing.on(receiver, marks_in(call.subject))
        if name == "__init__":
            self._constructing.initialise_base(method.base, receiver, call, outcome)
        elif name in ("__setattr__", "__delattr__") and call.arguments:
            deletes, value = name == "__delattr__", all_given(call.arguments[1:])
            store = Store(marks | {receiver}, None, value, True, deletes=deletes, bypass=Bypass.OVERRIDE)
            for named in by_each_name(store, call.arguments[0].values):
                outcome.do(named)
        else:
            base = v.Object(method.base)  # but an instance does not remember an order, as a list does
            self._on(base, name, v.only(base), replace(call, on_fresh=False), outcome)
            self._outside_calls.handing.encodes(
                self._outside.member(method.base, name), call, v.only(receiver), outcome
            )
            hooks = self._outside.behaviour.hooks_of(method.base)
            is_mixin = method.base.startswith("collections.") and hooks is not None
            if is_mixin:  # the catalogue tells which of its methods change the object
                outcome.do(_as_mixin(receiver, hooks))
            else:
                outcome.do(Offer(v.only(receiver), hooks, marks=marks))
            if self._outside.member(method.base, name).mutates:
                added = inference.methods.added_by(v.only(v.Object(method.base)), name, call.arguments, None)
                outcome.do(Change(marks | {receiver}, frozenset(added)))


_MIXIN_CALLS = ("__*item__", "__iter__", "__len__", "__contains__", "__missing__")
"""What the methods of `collections.abc` are written in terms of."""


def _as_mixin(receiver: v.Instance, hooks: tuple[str, ...] | None) -> Offer:
    return Offer(v.only(receiver), (*(hooks or ()), *_MIXIN_CALLS))


def _leads_to_code(value: Value) -> bool:
    is_made = type(value) is v.Instance and value.site is not None
    return is_made or v.is_code(value) or v.is_matched_by_name(value)


def _may_give(arguments: v.Arguments, count: int) -> bool:
    """Tells whether the call may fill exactly `count` positional parameters, some perhaps by keyword."""
    placed = sum(each.keyword is None and not each.unpacked for each in arguments)
    return placed == count or placed < count <= len(arguments)


def _may_be_anything(value: Value) -> bool:
    if type(value) is v.Home:
        return type(value.slot) is v.FieldSlot and value.slot.owner is None
    return type(value) is v.Unknown or type(value) is v.HandedIn
