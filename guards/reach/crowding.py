"""Adds values to a cell, and makes room in one that has too many, a `Stage` at a time.

A list of twenty `Order`s from twenty calls fits once those are merged. A list of twenty different rules does
not: they are lost, and a call of `rule.apply()` is then matched by name.
"""

from guards.infer import values as v
from guards.infer.answers import Answers
from guards.infer.values import FieldSlot, HeirsSlot, Pending, Value, Values
from guards.reach.cells import Cell, Cells, Stage, is_by_name
from guards.reach.contents import Found
from guards.reach.heap import Heap, is_first_party

_CROWDED_OBJECTS = 3


class Crowding:
    def __init__(self, answers: Answers, heap: Heap, cells: Cells) -> None:
        self._caps = answers.caps
        self._outside = answers.outside
        self._widening = answers.inference.widening
        self._heap = heap
        self._cells = cells
        self._scale = cells.scale

    def grow(self, cell: Cell, found: Found) -> bool:
        """Returns whether the cell has changed."""
        before = cell.values, cell.lost, cell.methods
        cell.values |= found.values
        cell.lost = cell.lost | found.lost if found.lost else cell.lost
        if not _is_listing(cell.pending) and (cell.stage or self._overflows(cell.values)):
            self._make_room(cell)
        return before != (cell.values, cell.lost, cell.methods)

    def _overflows(self, values: Values) -> bool:
        caps = self._caps
        most = min(caps.objects, _CROWDED_OBJECTS) if self._scale.is_crowded else caps.objects
        return len(values) > caps.values or (len(values) > most and sum(map(is_first_party, values)) > most)

    def _make_room(self, cell: Cell) -> None:
        if cell.stage is Stage.WIDENED:
            self._widen(cell)
            return
        cell.stage = max(cell.stage, Stage.MERGED)
        cell.values = frozenset(map(v.without_site, cell.values))
        if not self._overflows(cell.values):
            return
        loose = frozenset(each for each in cell.values if type(each) is not v.Holds)
        if cell.stage is Stage.MERGED and not self._overflows(loose):
            cell.stage, cell.values = Stage.FLAT, loose
            self._cells.enqueue(cell)  # to get its containers back, flattened
        else:
            self._widen(cell)

    def _widen(self, cell: Cell) -> None:
        """Loses the first-party objects.

        The cell keeps what bears on a rule, and its home, so that what is put into it later is seen too.
        """
        objects = [*filter(is_first_party, cell.values)]
        self._heap.lose(objects)
        lost = {each for each in map(v.innermost, objects) if v.is_code(each) or type(each) is v.Instance}
        homes = [each for each in cell.values if type(each) is v.Home and each.slot == cell.pending.slot]
        if cell.stage is not Stage.WIDENED:
            self._cells.enqueue(cell)  # to salvage what its containers waited for
        cell.stage = Stage.WIDENED
        cell.lost |= lost
        cell.methods |= {each for each in lost if type(each) is v.Bound or type(each) is v.Partial}
        cell.values = frozenset(self._remnant(cell.pending, each) for each in cell.values).union(homes)

    def _remnant(self, pending: Pending, value: Value) -> Value:
        """What stands for the value in a widened cell.

        A small search keeps all that is not first-party. Any search keeps the set in a declared attribute.
        """
        last = pending.steps[-1] if pending.steps else None
        if type(value) is v.Bound and type(last) is v.AttributeStep and last.called:
            return v.Method(v.LOST, last.name)  # so that its result is matched by name
        if self._scale.is_small and not is_first_party(value):
            return value
        is_set = type(value) is v.Object and self._outside.is_set(value.type_name)
        return value if is_set and self._is_declared(pending) else self._widening.remnant(value)

    def _is_declared(self, pending: Pending) -> bool:
        slot = pending.slot
        if pending.steps or type(slot) is not FieldSlot or slot.owner is None:
            return False
        return self._heap.is_declared(slot.owner.id, slot.name)


def _is_listing(pending: Pending) -> bool:
    """Whether it lists candidates, as the classes that define a name are. To widen those gains nothing."""
    return not pending.steps and (is_by_name(pending) or type(pending.slot) in (HeirsSlot, v.JoinSlot))
