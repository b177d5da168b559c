"""Who waits for which part of the heap, so that a store wakes only those that it concerns."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import chain
from typing import Generic, TypeVar

from guards.infer import values as v
from guards.infer.values import ClassId, FieldSlot, HeirsSlot, Slot
from guards.reach.heap import Event, Heap, is_inherited

_Watcher = TypeVar("_Watcher")


class Watchers(Generic[_Watcher]):
    def __init__(self) -> None:
        self.by_name: dict[str | None, list[_Watcher]] = defaultdict(list)
        self.by_class: dict[ClassId, list[_Watcher]] = defaultdict(list)
        self.by_event: dict[Event, list[_Watcher]] = defaultdict(list)
        self._by_slot: dict[Slot, list[_Watcher]] = defaultdict(list)
        self._patterns: set[str] = set()

    def add(self, slot: Slot, watcher: _Watcher) -> None:
        """It is woken by all that may add to the slot."""
        if is_inherited(slot):
            self.by_event[Event.INHERITED].append(watcher)
        elif type(slot) is FieldSlot:
            self.by_event[Event.INHERITED].append(watcher)
            self.by_event[Event.LOST].append(watcher)
        if not isinstance(slot, FieldSlot | HeirsSlot):
            self._by_slot[slot].append(watcher)
            return
        if isinstance(slot, FieldSlot) or slot.owner is None:
            self.by_name[slot.name].append(watcher)
        if isinstance(slot, HeirsSlot) and slot.owner is None and v.is_pattern(slot.name):
            self._patterns.add(slot.name)
        if slot.owner is not None:
            self.by_class[slot.owner if isinstance(slot.owner, ClassId) else slot.owner.id].append(watcher)

    def woken(self, heap: Heap) -> Iterator[_Watcher]:
        """By what has changed since this was last asked."""
        changes = heap.take_changes()
        fitting = [each for each in self._patterns if v.fitting(filter(None, changes.names), each)]
        return chain(
            *[self.by_name.get(each, ()) for each in (*changes.names, *fitting)],
            *[self.by_class.get(each, ()) for each in changes.classes],
            *[self._by_slot.get(each, ()) for each in changes.slots],
            *[self.by_event.get(each, ()) for each in changes.events],
        )
