"""Tells the values that a scope's roots have reckoned with from those that are new to them.

Every function of guarded code is a root, with any arguments. So a call of one is *followed* only if it passes
something that matters: an object, a function, None, or a text that the catalogue turns on.

A large scope cannot afford that. There, its own objects and functions are *idle* too, and so is an attribute
unless it has been given something that is not. Which attributes those are is learnt as the search goes on.
"""

from collections.abc import Iterable
from functools import cache

from guards.infer import values as v
from guards.infer.answers import Answers
from guards.infer.values import ClassId, Value
from guards.reach.roots import Guarded

_DATA = frozenset(
    {v.Plain, v.Text, v.HandedIn, v.Omitted, v.Given, v.Home, v.Unknown, v.Alias, v.RecordMaker, v.Marker}
)


def is_data(value: Value) -> bool:
    """Whether it is idle, whatever is learnt."""
    return type(v.innermost(value)) in _DATA


class Novelty:
    def __init__(self, answers: Answers, guarded: Guarded, learnt: Iterable[str] = ()) -> None:
        self._answers = answers
        self._outside = answers.outside
        self._guarded = guarded
        self.is_wholly_guarded = cache(self._lineage_is_guarded)
        self.is_followed = cache(self._is_followed)
        self._idle: dict[Value, bool] = {}
        self._names = {
            *learnt,
            *self._outside.behaviour.telltales,
            *self._outside.behaviour.giveaways,
            *(self._outside.behaviour.telltales_on_request if self._outside.view.concerns else ()),
        }
        """The attributes that may give something new."""
        self._waiting: set[tuple[str, Value]] = set()
        """What attributes have been given that is idle so far."""
        self._new_names: set[str] = set()

    def _lineage_is_guarded(self, made: ClassId) -> bool:
        holds = self._guarded.holds
        return holds(made.symbol) and all(holds(each.symbol) for each in self._answers.shape(made).lineage)

    def learn(self, name: str | None, values: Iterable[Value]) -> None:
        """Some object keeps these values under the name, or its method of that name returns them."""
        if name and self._guarded.is_large and name not in self._names:
            self._waiting.update((name, v.innermost(each)) for each in values if not is_data(each))

    def _has_impure_attributes(self, value: Value) -> bool:
        if type(value) is v.Outside:
            return self._outside.has_members(value.name)
        return type(value) is v.Module or self._answers.inference.widening.is_handle(value)

    def notice(self, name: str) -> None:
        """Some code changes what has this name, so to read it may be a finding."""
        self._new_names.add(name)

    def settle(self) -> bool:
        """Takes in all that was learnt at once, so that order plays no part. Returns whether any is news."""
        start = len(self._names)
        while True:
            self._names |= self._new_names
            self._idle.clear()
            self.is_followed.cache_clear()
            self._waiting = {each for each in self._waiting if each[0] not in self._names}
            self._new_names = {name for name, value in self._waiting if not self.is_idle(value)}
            if not self._new_names:
                return start != len(self._names)

    def learnt(self) -> frozenset[str]:
        return frozenset(self._names)

    def is_telling(self, name: str) -> bool:
        """Whether an attribute of this name may give something that is not idle."""
        return name in self._names

    def is_idle(self, value: Value) -> bool:
        found = self._idle.get(value)
        if found is None:
            found = self._idle[value] = self._judge(v.innermost(value), set())
        return found

    def _is_followed(self, value: Value) -> bool:
        """Whether guarded code that is given the value is looked at again with it."""
        if v.innermost(value) == v.LOST:  # it may be an object from outside the scope
            return not (self._guarded.holds_all or self._guarded.is_large)
        inner = v.innermost(value)
        if not self._guarded.is_large:
            return type(inner) is v.Outside or self._answers.inference.widening.matters(value)
        if type(value) is v.Shared:
            return True
        is_code = type(inner) in (v.Instance, v.Class, v.Closure, v.Bound)
        return (is_code and not self.is_idle(inner)) or self._has_impure_attributes(value)

    def _judge(self, value: Value, seen: set[v.Slot]) -> bool:
        match value:
            case v.Instance() | v.Class():
                return self._guarded.is_large and self.is_wholly_guarded(value.id)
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
