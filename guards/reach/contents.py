"""What a cell should hold now, given the heap and the other cells. Nothing is written to the cell here."""

from collections.abc import Callable, Iterable
from functools import lru_cache
from itertools import filterfalse

from msgspec import Struct
from msgspec.structs import replace

from guards.infer import values as v
from guards.infer.answers import Answers
from guards.infer.methods import CONTAINER_METHODS
from guards.infer.sharing import has_mark
from guards.infer.values import FieldSlot, HeirsSlot, Pending, Slot, Value, Values
from guards.infer.widening import general
from guards.ir.nodes import ITEM_KINDS
from guards.reach.cells import Cell, Cells, Stage
from guards.reach.heap import Heap, is_first_party

_DEEPEST_FLATTENING = 3  # pending values, one inside the other
_RECENT = 4096  # sets of values; a widened cell reads the same ones in each wave


class Found(Struct, frozen=True, gc=False):
    """What a cell's `values` and `lost` must include."""

    values: set[Value]
    lost: Values


class Contents:
    def __init__(self, answers: Answers, heap: Heap, cells: Cells) -> None:
        self._answers = answers
        self._widening = answers.inference.widening
        self._heap = heap
        self._read = cells.read
        self._scale = cells.scale
        self.followed_far: Callable[[Values], Values] = lru_cache(_RECENT)(self._followed_far)

    def of(self, cell: Cell) -> Found:
        found: set[Value] = set()
        lost = v.NO_VALUE
        if cell.parent and cell.parent.lost and _takes_a_part(cell.pending):
            lost = cell.parent.lost
        essence = self._widening.essence
        for value in self._direct(cell):
            if type(value) is Pending:
                source = self._read(value, cell)
                found |= source.values
                lost = lost | source.lost if source.lost else lost
            elif (kept := essence(value)) is not None:
                found.add(kept)
                if cell.stage is Stage.WIDENED:
                    found.update(self._salvaged(cell, kept))
                    found.update(self._objects_behind(cell, kept))
        if cell.stage is not Stage.FLAT:
            return Found(found, lost)
        sources: set[Cell] = set()
        flat = {one for each in found for one in self._flattened(cell, each, sources, _DEEPEST_FLATTENING)}
        return Found(flat, lost.union(*(each.lost for each in sources)))

    def _followed_far(self, values: Values) -> Values:
        """The values that survive where the rest are lost: all that a rule may turn on directly."""
        return frozenset(
            [each for each in values if each == v.NONE or type(each) is v.Closure or self._may_tell(each)]
        )

    def _may_tell(self, value: Value) -> bool:
        """Whether it is fragile, or is so much as suspected of holding a handle."""
        return self._widening.is_fragile(value) or self._widening.is_handle(v.innermost(value))

    def _direct(self, cell: Cell) -> Values | set[Value]:
        """What the slot holds, or what the step gives from the parent. Some of it may be pending itself."""
        if cell.parent and cell.step:
            values = cell.parent.values
            if values and type(cell.step) is v.CallStep:
                lost = filter(v.is_code, cell.parent.lost if self._scale.is_small else ())
                return self._called(cell, values.union(lost), cell.step)
            found = self._answers.after(values, cell.step) if values else v.NO_VALUE
            return found | self._fragile(values) if cell.step == v.NOTABLE and self._scale.is_small else found
        slot = cell.pending.slot
        if type(slot) is v.ResultSlot:
            return self._answers.pending_result(self._heap.without_sites(slot))
        if type(slot) is v.JoinSlot:
            return slot.members
        return self._stored(slot)

    def _stored(self, slot: Slot) -> set[Value]:
        """For an attribute, that includes what the classes of the objects define under its name."""
        found, is_small = self._heap.contents(slot), self._scale.is_small
        if type(slot) is not FieldSlot:
            self._heap.matches_any_name |= is_small and slot == HeirsSlot(None, v.ANY_NAME)
            return found
        if is_small:
            found |= self._heap.guessed(slot.name)
        if slot.owner is None:
            found.update(self._heap.inherited_code(slot.name) if is_small else ())
            dropped = (v.Home,) if is_small else (v.Shared, v.Home, v.Unordered)
            found = {each for each in found if type(v.innermost(each)) not in dropped}
        if slot.name and (not slot.owner or slot.owner.origin is v.Origin.ANY):
            heirs = self._heap.contents(HeirsSlot(slot.owner.id if slot.owner else None, slot.name))
            if heirs:
                found |= self._answers.after(frozenset(heirs), v.AttributeStep(slot.name))
        return found

    def _called(self, cell: Cell, callees: Values, call: v.CallStep) -> Values:
        """What the call returns. Of a pending argument, it relays only what is followed far."""
        given = v.all_given(call.arguments)
        if Pending not in map(type, map(v.innermost, given)):
            return self._answers.after(callees, call)
        salvaged = (each for value in given for each in self._salvaged(cell, value))
        given = frozenset(each for each in salvaged if type(v.innermost(each)) is not v.Outside)
        if not given:
            return v.NO_VALUE
        arguments = tuple(replace(each, values=given) if each.values else each for each in call.arguments)
        after, step = self._answers.after, replace(call, arguments=arguments)
        known = frozenset(filterfalse(_is_unknown, callees))  # an unknown one would give all of it back
        guessed = after(callees - known, step) if self._scale.is_small and known != callees else ()
        is_handle = self._widening.is_handle
        matched = frozenset(each for each in guessed if type(each) is Pending or is_handle(v.innermost(each)))
        return after(known, step) | matched if known else matched

    def _fragile(self, values: Values) -> Values:
        """What a small search matches by name beside handles. A mark shows a change only with its object."""
        is_shared = has_mark(values)
        marked = [each for each in values if is_shared and type(v.innermost(each)) in (v.Object, v.Instance)]
        return frozenset(filter(self._may_tell, values)).union(marked)

    def _flattened(self, cell: Cell, value: Value, sources: set[Cell], room: int) -> Iterable[Value]:
        """The value with no keys or positions, and with what it waits for filled in.

        `{"a": self.a, "b": self.b}` then takes no room, if both are numbers. The cells that are read on the
        way are added to `sources`.
        """
        if type(value) is v.Holds and value.part.kind in ITEM_KINDS:
            contents = self._flattened(cell, value.content, sources, room)
            held = self._widening.hold(general(value.part), contents)
            return filter(None, map(self._widening.essence, held))
        if type(value) is Pending and room:
            sources.add(source := self._read(value, cell))
            return {one for each in source.values for one in self._flattened(cell, each, sources, room - 1)}
        return (v.without_site(value),)

    def _salvaged(self, cell: Cell, value: Value) -> Iterable[Value]:
        """What is followed far, of all that the value waits for. `[self.root]` gives a list of a `Path`."""
        if type(value) is v.Holds:
            contents = self._salvaged(cell, value.content)
            return contents and self._widening.hold(value.part, contents, written_out=True)
        return self.followed_far(self._read(value, cell).values) if type(value) is Pending else ()

    def _objects_behind(self, cell: Cell, value: Value) -> Iterable[Value]:
        """The objects that a container waits for. They must be lost with it, or no name would match them."""
        if type(inner := v.innermost(value)) is not Pending or not self._scale.is_small:
            return ()
        return filter(is_first_party, self._read(inner, cell).values)


def _is_unknown(callee: Value) -> bool:
    return type(v.unwrapped(callee)) is v.Unknown


def _takes_a_part(pending: Pending) -> bool:
    """Whether its last step gives the value that it is taken from, or what that contains."""
    step = None if pending.passed else pending.steps[-1]
    if type(step) is v.CallStep and len(pending.steps) > 1:
        step = pending.steps[-2] if type(pending.steps[-2]) is v.AttributeStep else step
    if type(step) is v.AttributeStep:
        return step.name in CONTAINER_METHODS
    return not isinstance(step, v.CallStep | v.OrderStep | v.NotableStep)
