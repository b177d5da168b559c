"""Tells the values that a scope's roots have reckoned with from those that are new to them.

Every function of guarded code is a root, with any arguments. Plain data is *idle*: a root has reckoned with
it. A `Path`, a set, a shared object and code from outside the scope are not, and nor is an object that the
code makes, unless the scope is large. The `self` of a root is idle unless its class *carries* such a thing,
and an attribute is unless it has been given one. Which those are is learnt as the search goes on.
"""

from collections import defaultdict
from collections.abc import Iterable
from functools import cache

from guards.infer import values as v
from guards.infer.answers import Answers
from guards.infer.values import ClassId, Value
from guards.ir.nodes import PartKind, Record
from guards.reach.roots import Guarded

_DATA = frozenset(
    {v.Plain, v.Text, v.HandedIn, v.Omitted, v.Given, v.Home, v.Unknown, v.Alias, v.RecordMaker, v.Marker}
)


class Learnt(Record):
    """All that a search has learnt by its end."""

    names: frozenset[str] = frozenset()
    carrying: frozenset[ClassId] = frozenset()
    carrying_below: frozenset[ClassId] = frozenset()


_NOTHING = Learnt()


def is_data(value: Value) -> bool:
    """Whether it is idle, whatever is learnt."""
    return type(v.innermost(value)) in _DATA


def may_teach(owner: v.Instance | None, values: Iterable[Value], guarded: Guarded) -> bool:
    """Whether `learn` may make something of a store that nothing reads. None is data, and yet is carried."""
    can_carry = owner is not None and not guarded.is_large and guarded.holds(owner.id.symbol)
    return any(not is_data(each) or (can_carry and _is_none(each)) for each in values)


def _is_none(value: Value) -> bool:
    """Whether it is None, or a mapping such as `{"seed": None}`."""
    if type(value) is v.Holds and value.part.kind is PartKind.ENTRY:
        return value.content == v.NONE
    return value == v.NONE


class Novelty:
    def __init__(self, answers: Answers, guarded: Guarded, learnt: Learnt = _NOTHING) -> None:
        self._answers = answers
        self._outside = answers.outside
        self._guarded = guarded
        self.is_wholly_guarded = cache(self._lineage_is_guarded)
        self.is_followed = cache(self._is_followed)
        self._idle: dict[Value, bool] = {}
        self._carrying = set(learnt.carrying)
        self._carrying_below = set(learnt.carrying_below)
        """The classes that carry something, and their ancestors."""
        self._keepers: dict[ClassId, set[ClassId]] = defaultdict(set)
        """For each class, those that keep one of its instances, and so carry whatever it does."""
        self._names = {
            *learnt.names,
            *self._outside.behaviour.telltales,
            *self._outside.behaviour.giveaways,
            *(self._outside.behaviour.telltales_on_request if self._outside.view.concerns else ()),
        }
        """The attributes that may give something new."""
        self._waiting: set[tuple[str, Value]] = set()
        """What attributes have been given that is idle so far."""
        self._new_names: set[str] = set()
        self._new_carriers: list[ClassId] = []

    def _lineage_is_guarded(self, made: ClassId) -> bool:
        holds = self._guarded.holds
        return holds(made.symbol) and all(holds(each.symbol) for each in self._answers.shape(made).lineage)

    def learn(self, owner: ClassId | None, name: str | None, values: Iterable[Value]) -> None:
        """The class keeps these values under the name, or its method of that name returns them."""
        for whole in values:
            value = v.innermost(whole)
            if name and name not in self._names and type(value) not in _DATA:
                self._waiting.add((name, value))
            if owner is None or self._guarded.is_large or not self._guarded.holds(owner.symbol):
                continue
            if type(value) is v.Instance and value.origin is not v.Origin.HANDED_IN:
                self._keepers[value.id].add(owner)
                if value.id in self._carrying or not self.is_wholly_guarded(value.id):
                    self._new_carriers.append(owner)
            elif self._is_carried(whole):
                self._new_carriers.append(owner)

    def _is_carried(self, whole: Value) -> bool:
        """Whether code that is given the value's owner must be looked at again with it."""
        value = v.innermost(whole)
        if type(value) in (v.Class, v.Closure, v.Bound):
            return not self._guarded.holds(v.home_of(value))
        return (
            type(value) is v.Shared
            or _is_none(whole)
            or value == v.NAIVE
            or self._has_impure_attributes(value)
        )

    def _has_impure_attributes(self, value: Value) -> bool:
        if type(value) is v.Outside:
            return self._outside.has_members(value.name)
        return type(value) is v.Module or self._answers.inference.widening.is_handle(value)

    def notice(self, name: str) -> None:
        """Some code changes what has this name, so to read it may be a finding."""
        self._new_names.add(name)

    def settle(self) -> bool:
        """Takes in all that was learnt at once, so that order plays no part. Returns whether any is news."""
        start = len(self._carrying), len(self._names)
        for each in self._new_carriers:
            if each not in self._carrying:
                self._carrying.add(each)
                self._carrying_below.update(self._answers.shape(each).lineage)
                self._new_carriers += self._keepers.get(each, ())
        self._new_carriers.clear()
        while True:
            self._names |= self._new_names
            self._idle.clear()
            self.is_followed.cache_clear()
            self._waiting = {each for each in self._waiting if each[0] not in self._names}
            self._new_names = {name for name, value in self._waiting if not self.is_idle(value)}
            if not self._new_names:
                return start != (len(self._carrying), len(self._names))

    def learnt(self) -> Learnt:
        return Learnt(frozenset(self._names), frozenset(self._carrying), frozenset(self._carrying_below))

    def is_telling(self, name: str) -> bool:
        """Whether an attribute of this name may give something that is not idle."""
        return name in self._names

    def is_idle(self, value: Value) -> bool:
        found = self._idle.get(value)
        if found is None:
            found = self._idle[value] = self._judge(v.innermost(value), set())
        return found

    def is_new_data(self, value: Value) -> bool:
        """Whether it is followed and is no code, as a `Path`, a set, a shared object and None are."""
        is_code_free = type(v.innermost(value)) in (v.Object, v.Shared, v.Unordered, v.Plain)
        return is_code_free and self.is_followed(value)

    def _is_followed(self, value: Value) -> bool:
        """Whether guarded code that is given the value is looked at again with it."""
        if v.innermost(value) == v.LOST:  # it may be an object from outside the scope
            return not (self._guarded.holds_all or self._guarded.is_large)
        if not self._guarded.is_large:
            return (
                not self.is_idle(value) or _is_none(value) or type(v.innermost(value)) in (v.Closure, v.Bound)
            )
        if type(value) is v.Shared:
            return True
        inner = v.innermost(value)
        is_code = type(inner) in (v.Instance, v.Class, v.Closure, v.Bound)
        return (is_code and not self.is_idle(inner)) or self._has_impure_attributes(value)

    def _judge(self, value: Value, seen: set[v.Slot]) -> bool:
        match value:
            case v.Instance() | v.Class():
                return self._is_idle_object(value)
            case v.Pending(slot, steps):
                return all(self._is_idle_step(each, seen) for each in steps) and self._is_idle_slot(
                    slot, seen
                )
            case v.Object(type_name):
                return not self._outside.matters(value) or type_name in self._outside.behaviour.everyday
            case v.Outside(name):
                return not self._outside.bears_on_rules(name)
            case v.Bound(function, receiver):
                return self._guarded.holds(receiver.id.symbol) and self.is_idle(function)
            case v.Closure(function, captured):
                is_guarded = self._guarded.holds(function.symbol)
                return is_guarded and (captured is None or self._judge(v.innermost(captured.value), seen))
            case v.Method(owner):
                return self._judge(v.innermost(owner), seen)
        return type(value) in _DATA

    def _is_idle_object(self, value: v.Instance | v.Class) -> bool:
        if not self.is_wholly_guarded(value.id):
            return False
        if self._guarded.is_large:
            return True
        if isinstance(value, v.Class) or value.origin is v.Origin.MADE or value.id in self._carrying_below:
            return False
        return self._carrying.isdisjoint(self._answers.shape(value.id).lineage)

    def _is_idle_step(self, step: v.Step, seen: set[v.Slot]) -> bool:
        if type(step) is v.CallStep:
            return all(self._judge(v.innermost(each), seen) for each in v.all_given(step.arguments))
        return not (type(step) is v.AttributeStep and step.name in self._names)

    def _is_idle_slot(self, slot: v.Slot, seen: set[v.Slot]) -> bool:
        if isinstance(slot, v.FieldSlot | v.HeirsSlot):
            owner = slot.owner.id if isinstance(slot.owner, v.Instance) else slot.owner
            is_own = self._guarded.holds_all or (owner is not None and self.is_wholly_guarded(owner))
            return is_own and slot.name not in self._names
        if type(slot) is v.JoinSlot:
            return all(self._judge(each, seen) for each in slot.members)
        if type(slot) is not v.ResultSlot:
            return type(slot) is v.LooseSlot and self._guarded.holds_all
        if slot in seen:
            return True
        seen.add(slot)
        return all(self._judge(v.innermost(each), seen) for each in self._answers.pending_result(slot))
