"""The code that a class runs when an attribute of its instance is assigned or deleted."""

from typing import NamedTuple

from guards.infer import values as v
from guards.infer.classes import Defined
from guards.infer.inference import Inference
from guards.infer.operations import Invoke, Operate, Store
from guards.infer.perform.outcome import Outcome
from guards.infer.points import Statement
from guards.infer.sharing import marks_in
from guards.infer.values import Argument
from guards.ir.nodes import Role
from guards.ir.uses import Bypass


class _Protocol(NamedTuple):
    """What intercepts: a method of the class itself, a part of a property, and a method of a descriptor."""

    of_class: str
    of_property: Role
    of_descriptor: str


_ASSIGNING = _Protocol("__setattr__", Role.SETTER, "__set__")
_DELETING = _Protocol("__delattr__", Role.DELETER, "__delete__")


class Intercepting:
    def __init__(self, inference: Inference) -> None:
        self._inference = inference
        self._classes = inference.classes

    def on_instance(self, instance: v.Instance, store: Store, outcome: Outcome) -> None:
        """Runs the `__setattr__`, setter or descriptor that a store meets. A computed name meets them all."""
        if store.bypass is Bypass.ALL:
            return
        special = _protocol(store).of_class
        if store.bypass is Bypass.NOTHING and self._classes.lookup(instance.id, special).definitions:
            name = Argument(v.only(v.TEXT if store.name is None else v.Text(store.name)))
            outcome.do(Operate(marks_in(store.subject) | {instance}, (special,), (name, *_given(store))))
        for each in sorted(self._classes.names(instance.id)) if store.name is None else (store.name,):
            for definition in self._classes.lookup(instance.id, each).definitions:
                self._by_member(instance, each, definition, store, outcome)

    def on_class(self, made: v.Class, store: Store, outcome: Outcome) -> None:
        for each in self._classes.as_instances(made.id):
            self.on_instance(each, store, outcome)

    def _by_member(
        self, instance: v.Instance, name: str, definition: Defined, store: Store, outcome: Outcome
    ) -> None:
        inference, protocol, marks = self._inference, _protocol(store), marks_in(store.subject)
        for held in inference.evaluator.at_import(definition.symbol, definition.node):
            if type(held) is v.Described and held.role is protocol.of_property:
                functions = frozenset(inference.members.with_receiver(held.function, instance))
                outcome.do(Invoke(functions | marks, _given(store)))
            elif type(held) is v.Instance and self._classes.fitting(held.id, [protocol.of_descriptor]):
                outcome.mentions(Statement(definition.symbol))
                own = inference.sharing.of_descriptors([definition], name)
                arguments = (Argument(marks | {instance}), *_given(store))
                outcome.do(Operate(own | {held}, (protocol.of_descriptor,), arguments))


def _protocol(store: Store) -> _Protocol:
    return _DELETING if store.deletes else _ASSIGNING


def _given(store: Store) -> v.Arguments:
    return () if store.deletes else (Argument(store.value),)
