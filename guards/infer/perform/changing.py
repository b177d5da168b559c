"""What assignments and changes do: to the slots that other code reads, and to state that outlives a call."""

from collections.abc import Iterable
from itertools import filterfalse

from msgspec.structs import replace

from guards.infer import values as v
from guards.infer.attributes import functions_given, of_functions
from guards.infer.effects import Instantiates, Sink, Stores, Way, When
from guards.infer.inference import Inference
from guards.infer.members import instance_of
from guards.infer.operations import Change, Offer, Release, Store
from guards.infer.outside import TRUSTED
from guards.infer.perform.exposing import letting_out
from guards.infer.perform.intercepting import Intercepting
from guards.infer.perform.outcome import Outcome
from guards.infer.results.parts import FACTORY
from guards.infer.sets import has_order, is_mapping_order
from guards.infer.sharing import as_part, is_flat, marks_in
from guards.infer.values import ANY_NAME, Value, Values
from guards.ir import nodes as n


class Changing:
    def __init__(self, inference: Inference) -> None:
        self._inference = inference
        self._outside = inference.outside
        self._program = inference.program
        self._intercepting = Intercepting(inference)

    def writes(self, name: str, outcome: Outcome) -> None:
        if self._outside.declaration(name) != TRUSTED:
            outcome.add(Sink("state", name, Way.CHANGED))

    def store(self, store: Store, outcome: Outcome) -> None:
        """Stores the value in each owner's slot, and adds a `state` sink if the owner outlives a call."""
        name = store.name or ANY_NAME
        outcome.do(letting_out(store.value, mappings=not (store.on_receiver or _is_private(store))))
        for owner in store.subject:
            if store.is_setup:
                if type(owner) is v.Class:
                    self._on_class(owner, store, outcome)
                elif type(owner) is v.Instance and owner.origin is not v.Origin.HANDED_IN:
                    self._keep(v.FieldSlot(owner, store.name), self._as_kept(owner, store), outcome)
                elif owner == v.LOST and store.name:
                    self._keep(v.FieldSlot(None, store.name), store.value, outcome)
                continue
            is_guess = store.is_guess or type(owner) is v.Unknown
            match v.innermost(owner) if type(owner) is v.Unknown else owner:
                case v.Shared(module, variable):
                    self.writes(f"{module}.{variable}", outcome)
                case v.Instance() as instance if instance.origin is not v.Origin.HANDED_IN:
                    self._on_instance(instance, store, outcome)
                    if not is_guess and self._is_a_class(instance):
                        self.writes(f"{self._program.class_name(instance.id)}.{name}", outcome)
                case v.Instance(declared):  # it may be any instance of its class
                    notable = filter(self._inference.widening.is_notable, store.value)
                    self._keep(v.FieldSlot(v.Instance(declared, v.Origin.ANY), store.name), notable, outcome)
                    outcome.do(Release(store.value))
                case v.HandedIn():
                    outcome.do(Release(store.value))
                case v.Class() as made:
                    is_guess |= instance_of(made) in store.subject  # a variable that held the class at first
                    self._on_class(made, replace(store, is_guess=is_guess), outcome)
                    if not is_guess:
                        self._intercepting.on_class(made, store, outcome)
                    if not (is_guess or self._program.class_(made.id).nested):
                        self.writes(f"{self._program.class_name(made.id)}.{name}", outcome)
                case v.Closure(function) if not is_guess:
                    self._keep(of_functions(name), filter(v.is_code, store.value), outcome)
                    self._keep(functions_given(name), [v.Closure(function)], outcome)
                    if not self._program.function(function).nested:
                        self.writes(f"{self._program.name(function.symbol)}.{name}", outcome)
                case v.Module(module) if not is_guess:
                    self.writes(f"{module}.{name}", outcome)
                case v.Outside(outside) if not is_guess and not self._outside.is_authority(outside):
                    self.writes(f"{outside}.{name}", outcome)
                case v.Unknown() if store.name:
                    self._keep(v.FieldSlot(None, store.name), store.value, outcome)
                    if v.is_matched_by_name(owner):  # it may have any property of that name
                        definers = v.only(v.Pending(v.HeirsSlot(None, store.name)))
                        outcome.do(replace(store, subject=definers, value=v.NO_VALUE, is_guess=True))
                case v.Pending() as pending:
                    owners = v.only(pending)
                    if type(owner) is v.Unknown and owner.reason is v.Reason.OUTSIDE:
                        owners = self._inference.steps.take(owners, v.UnsharedStep())
                    outcome.do(replace(store, subject=owners, on_receiver=False, is_guess=is_guess))

    def _is_a_class(self, instance: v.Instance) -> bool:
        """Tells whether the instance is itself a class, as `cls` is in a method of a metaclass."""
        return instance.origin is v.Origin.ANY and self._inference.classes.is_metaclass(instance.id)

    def _as_kept(self, owner: v.Instance | v.Class, store: Store) -> Values:
        """Returns the values to store. A container that is assigned to a class lasts, so it gets a mark."""
        if store.is_guess or not store.name or (type(owner) is v.Instance and not self._is_a_class(owner)):
            return store.value
        made, inference = self._program.class_(owner.id), self._inference
        written = inference.members.defined(v.Class(owner.id), inference.classes.lookup(owner.id, store.name))
        if made.nested or marks_in(frozenset(written)):  # it goes by the name of the one that it replaces
            return store.value
        lasting = n.Lasting(n.NO_NODE, f"{made.name}.{store.name}", only_containers=True)
        return frozenset(
            inference.sharing.lasting(store.value, owner.id.symbol.module, lasting, is_alias=True)
        )

    def _on_class(self, made: v.Class, store: Store, outcome: Outcome) -> None:
        """Stores a class attribute, also as instances see it: a function bound, a descriptor's result."""
        members, instance = self._inference.members, v.Instance(made.id, v.Origin.ANY)
        bound = members.bind(store.value, instance, v.NO_VALUE)
        self._keep(v.FieldSlot(instance, store.name), self._as_kept(made, store).union(bound), outcome)

    def _on_instance(self, instance: v.Instance, store: Store, outcome: Outcome) -> None:
        self._keep(v.FieldSlot(instance, store.name), self._as_kept(instance, store), outcome)
        if store.name == "__dict__":  # each assignment to an attribute now changes that mapping
            outcome.do(Change(marks_in(store.value), v.NO_VALUE))
        if store.name == "__class__":
            self._becomes(store.value, outcome)
        self._intercepting.on_instance(instance, store, outcome)

    @staticmethod
    def _becomes(classes: Values, outcome: Outcome) -> None:
        """Handles `obj.__class__ = New`. Other code still sees the old class, so all of `New` is reached."""
        instances = [instance_of(each) for each in classes if type(each) is v.Class]
        for each in instances:
            outcome.add(Instantiates(each))
        outcome.do(Offer(frozenset(instances), None))

    def _keep(self, slot: v.Slot, values: Iterable[Value], outcome: Outcome) -> None:
        """Adds the effect that stores the values in the slot, without the detail that slots do not keep.

        A module is dropped under a computed name, where it would get everywhere. Handing it on is a finding.
        """
        blurred, given = self._inference.widening.blurred, frozenset(values)
        if type(slot) is v.FieldSlot and slot.name is None:
            given = frozenset(each for each in given if type(each) is not v.Module)
        kept = frozenset(
            blurred(each)
            for each in self._inference.sharing.without_idle_marks(given)
            if type(each) is not v.Given and not _is_unordered_sequence(v.innermost(each))
        )
        if kept:
            outcome.add(Stores(slot, kept))

    def change(self, change: Change, outcome: Outcome) -> None:
        subject, hold = change.subject, self._inference.widening.hold
        types = (each.type_name for each in subject if type(each) is v.Object)
        taking = (each for each in types if not (change.by_number and each.startswith(v.BUILT_IN)))
        if change.only_containers and not any(map(self._outside.is_mutable, taking)):
            return
        for mark in filterfalse(self._inference.sharing.is_inert, marks_in(subject)):
            assert isinstance(mark, v.Shared)
            self.writes(f"{mark.module}.{mark.name}", outcome)
            below = () if mark.identity else hold(n.VALUE, change.value)  # it may be a part that changes
            parts = [v.Holds(each, as_part(mark)) for each in (n.ELEMENT, n.VALUE) if is_flat(mark)]
            self._keep(v.SharedSlot(mark.module, mark.name), change.value.union(below, parts), outcome)
        for value in subject:
            match value:
                case v.Home(slot, depth):
                    content: Iterable[Value] = change.value
                    for _ in range(depth):
                        content = hold(n.VALUE, content)
                    self._keep(slot, content, outcome)
                    outcome.do(letting_out(change.value, mappings=False))
                case v.Instance(origin=v.Origin.MADE | v.Origin.ANY):
                    if self._inference.classes.lineage(value.id).outside:
                        self._keep(v.FieldSlot(value, v.CONTENTS), change.value, outcome)
                case v.Outside(name):
                    entry = self._outside.entry(name)
                    if entry.kind == "data" and not entry.rule:
                        self.writes(entry.name, outcome)
                case v.HandedIn() | v.Instance():
                    is_kept = any(type(each) is v.Home for each in subject)  # its readers are checked there
                    kept = (each for each in change.value if is_kept and is_mapping_order(each))
                    outcome.do(Release(change.value.difference(kept)))

    def keeps(self, values: Values, outcome: Outcome) -> None:
        """Adds a sink for each callable with state that a module keeps, such as `count().__next__`."""
        for value in values:
            kept = value.content if type(value) is v.Holds and value.part == FACTORY else value
            if type(kept) is v.Method and kept.name == "__next__" and type(kept.owner) is v.Object:
                name = self._outside.member(kept.owner.type_name, kept.name).name
                outcome.add(Sink("state", name, Way.ADVANCED, When.NAMED))
            elif type(kept) is v.Partial and kept.function == v.Outside("builtins.next"):
                outcome.add(Sink("state", "builtins.next", Way.ADVANCED, When.NAMED))
            inner = v.innermost(value)
            inner = inner.function if type(inner) is v.Described or type(inner) is v.Partial else inner
            if type(inner) is v.Closure and self._program.function(inner.function).stateful:
                name = f"{self._program.name(inner.function.symbol)}.<closure>"
                outcome.add(Sink("state", name, Way.REMEMBERED, When.NAMED))


def _is_private(store: Store) -> bool:
    """Whether it is to a private attribute of the project's own instances."""
    owners = (each for each in store.subject if type(each) not in v.ABOUT_ANOTHER)
    is_own = all(type(each) is v.Instance and each.origin is not v.Origin.HANDED_IN for each in owners)
    return is_own and (store.name or "").startswith("_")


def _is_unordered_sequence(value: Value) -> bool:
    return has_order(value, mappings=False)
