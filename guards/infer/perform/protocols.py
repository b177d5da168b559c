"""What a use means because it stands in a special method, which Python calls in a set way."""

from collections.abc import Iterator

from msgspec.structs import replace

from guards.infer import values as v
from guards.infer.frames import Frame
from guards.infer.inference import Inference
from guards.infer.operations import Store, by_each_name
from guards.infer.points import Mode
from guards.infer.values import Arguments, Value, Values
from guards.ir import nodes as n

_GETATTR, _SETATTR, _DELATTR = (v.Outside(f"builtins.{each}attr") for each in ("get", "set", "del"))
_OF_METACLASSES = ("__init__", "__new__")


class Protocols:
    def __init__(self, inference: Inference, frame: Frame) -> None:
        self._inference = inference
        self._frame = frame
        owner, _, name = frame.code.symbol.name.rpartition(".")
        self._method = name if frame.call and owner else ""
        self._hook = self._method and (frame.code.body.functions[0].serves or name)

    def is_unused(self, method: str) -> bool:
        """Tells whether the code is the special method `method`, reached with no call of it in sight."""
        call = self._frame.call
        return self._method == method and call is not None and call.mode is Mode.OPEN

    def being_made(self, owners: Values, node: n.NodeId = n.NO_NODE) -> Values:
        """Returns the owners that are classes whose own statement runs this hook, as `__init_subclass__`.

        An assignment to such a class only sets it up, and changes no state.
        """
        receiver = self._frame.code.symbol.receiver
        if self._hook == "__init_subclass__" and receiver and node == receiver.parameter:
            return owners
        is_hook = self._hook == "__init_subclass__" or self._hook in _OF_METACLASSES
        return frozenset(filter(self._is_being_made, owners)) if is_hook else v.NO_VALUE

    def _is_being_made(self, owner: Value) -> bool:
        if type(owner) is v.Class:
            return self._hook == "__init_subclass__" and not owner.exact
        return type(owner) is v.Instance and self._inference.classes.is_metaclass(owner.id)

    def kept_by_descriptor(self, values: Values) -> Iterator[Store]:
        """What `__set__` stores under a computed name, `__get__` gives back."""
        if self._frame.call and self._method == "__set__":
            inputs = self._inference.program.function(self._frame.call.function).inputs
            descriptors = frozenset(self._frame.bound.get(inputs[0].node, ()) if inputs else ())
            yield Store(descriptors, v.ASSIGNED, values, on_receiver=True, is_setup=True)

    def stores(self, callees: Values, arguments: Arguments) -> Iterator[Store]:
        """Yields the stores that a `setattr` or a `delattr` makes only in this special method."""
        if _SETATTR in callees:
            yield from self.kept_by_descriptor(v.all_given(arguments[2:]))
        if new := self._set_up_by(callees, arguments):
            store = Store(new, None, v.all_given(arguments[2:]), is_setup=True)
            yield from by_each_name(store, v.all_given(arguments[1:2]))

    def arguments(self, call: n.Call, callees: Values, arguments: Arguments) -> Arguments:
        """Returns the call's arguments, without the owners that need no judging in this special method.

        Those are a class that a hook sets up, and a first-party object behind a `__getattr__` proxy.
        """
        if new := self._set_up_by(callees, arguments):
            return replace(arguments[0], values=arguments[0].values - new), *arguments[1:]
        if self.is_unused("__getattr__") and callees == {_GETATTR} and self._hands_name_on(call):
            return v.Argument(frozenset(self._outside_ones(arguments[0].values))), *arguments[1:]
        return arguments

    def _set_up_by(self, callees: Values, arguments: Arguments) -> Values:
        is_store = arguments and callees and callees <= {_SETATTR, _DELATTR}
        return self.being_made(arguments[0].values) if is_store else v.NO_VALUE

    def _hands_name_on(self, call: n.Call) -> bool:
        """Tells whether a `getattr` takes its name from a parameter, as in a proxy's `__getattr__`."""
        return n.Parameter in (type(self._frame.nodes[each.node]) for each in call.arguments[1:2])

    def _outside_ones(self, owners: Values) -> Iterator[Value]:
        for each in owners:
            if type(each) is v.Pending:
                yield from self._inference.widening.further(each, v.NOTABLE)
            elif type(each) in (v.Object, v.Outside, v.Module):
                yield each
