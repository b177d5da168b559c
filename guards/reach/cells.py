"""What each pending value turns out to be, given what the heap holds. A *cell* has that for one of them."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from enum import IntEnum
from functools import lru_cache
from itertools import filterfalse

from msgspec import Struct
from msgspec.structs import replace

from guards.infer import values as v
from guards.infer.answers import Answers
from guards.infer.methods import CONTAINER_METHODS
from guards.infer.pendings import is_speculative
from guards.infer.sharing import has_mark
from guards.infer.values import FieldSlot, HeirsSlot, Pending, Slot, Value, Values
from guards.infer.widening import general
from guards.ir.nodes import ITEM_KINDS
from guards.reach.graph import Node
from guards.reach.heap import Heap, is_first_party
from guards.reach.watchers import Watchers

FEW_CELLS = 1000  # a graph this small can afford to be generous
CROWDED = 70_000  # cells; past this, each keeps very few objects, since each object makes more cells
_CROWDED_OBJECTS = 3
_DEEPEST_FLATTENING = 3  # pending values, one inside the other
_RECENT = 4096  # sets of values; a widened cell reads the same ones in each wave
_LISTINGS = (HeirsSlot, v.JoinSlot)


class Stage(IntEnum):
    """How much a cell has given up to make room. Each stage often spares it the next."""

    EXACT = 0
    MERGED = 1  # the instances of one class are not told apart
    FLAT = 2  # nor are the keys and positions of its containers, and what they wait for is filled in
    WIDENED = 3  # its first-party objects are lost


@dataclass(slots=True, eq=False)
class Cell:
    pending: Pending
    parent: "Cell | None"
    step: v.Step | None
    values: Values = v.NO_VALUE
    readers: set["Cell"] = field(default_factory=set)
    operations: list[Node] = field(default_factory=list)
    queued: bool = True
    stage: Stage = Stage.EXACT
    lost: Values = v.NO_VALUE
    """The functions, classes and instances that were lost by widening, here or on the way here."""
    methods: Values = v.NO_VALUE
    """The methods and the partials among those that were lost here. No name leads to their arguments."""


class _Contents(Struct, frozen=True, gc=False):
    values: set[Value]
    lost: Values


class Cells:
    def __init__(self, answers: Answers, heap: Heap) -> None:
        self._answers = answers
        self._widening = answers.inference.widening
        self._heap = heap
        self.watchers = Watchers[Cell | Node]()
        self.all: dict[Pending, Cell] = {}
        self.size = 0
        """How many there are, less the speculative ones."""
        self._queue: list[Cell] = []
        self._handles: Callable[[Values], Values] = lru_cache(_RECENT)(
            lambda values: frozenset(filter(self._widening.is_handle, values))
        )

    def of(self, pending: Pending) -> Cell:
        cell = self.all.get(pending)
        if cell is not None:
            return cell
        slot, steps = pending.slot, pending.steps
        if pending.passed:
            cell = Cell(pending, self.of(Pending(slot, steps)), v.NarrowStep(pending.passed))
        elif steps:
            cell = Cell(pending, self.of(Pending(slot, steps[:-1])), steps[-1])
        else:
            cell = Cell(pending, None, None)
            self.watchers.add(slot, cell)
        if cell.parent:
            cell.parent.readers.add(cell)
        self.all[pending] = cell
        self.size += not is_speculative(pending)
        self._queue.append(cell)
        return cell

    def settle(self) -> set[Node]:
        """Brings all the cells up to date. Returns the operations that wait for something that has grown."""
        stale: set[Node] = set()
        while True:
            for each in self.watchers.woken(self._heap):
                if isinstance(each, Cell):
                    self._enqueue(each)
                else:
                    stale.add(each)
            if not self._queue:
                return stale
            while self._queue:
                for cell in self._wave():
                    stale.update(cell.operations)
                    for reader in cell.readers:
                        self._enqueue(reader)

    def _enqueue(self, cell: Cell) -> None:
        if not cell.queued:
            cell.queued = True
            self._queue.append(cell)

    def _wave(self) -> list[Cell]:
        """Those that grow. All see the values of the last wave, so order does not decide what is widened."""
        grown: dict[Cell, _Contents] = {}
        for cell in self._queue:  # a cell that is new joins the wave
            cell.queued = False
            found = self._current(cell)
            if not (found.values <= cell.values and found.lost <= cell.lost):
                grown[cell] = found
        self._queue = []
        return [cell for cell, found in grown.items() if self._grow(cell, found)]

    def _current(self, cell: Cell) -> _Contents:
        found: set[Value] = set()
        lost = (
            cell.parent.lost
            if cell.parent and cell.parent.lost and _takes_a_part(cell.pending)
            else v.NO_VALUE
        )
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
            return _Contents(found, lost)
        sources: set[Cell] = set()
        flat = {
            each for value in found for each in self._flattened(cell, value, sources, _DEEPEST_FLATTENING)
        }
        return _Contents(flat, lost.union(*(each.lost for each in sources)))

    def _flattened(self, cell: Cell, value: Value, sources: set[Cell], room: int) -> Iterable[Value]:
        """Many entries of a mapping often wait for plain data. Adds the cells that it reads to `sources`."""
        if type(value) is v.Holds and value.part.kind in ITEM_KINDS:
            held = self._widening.hold(
                general(value.part), self._flattened(cell, value.content, sources, room)
            )
            return filter(None, map(self._widening.essence, held))
        if type(value) is Pending and room:
            sources.add(source := self._read(value, cell))
            return {one for each in source.values for one in self._flattened(cell, each, sources, room - 1)}
        return (v.without_site(value),)

    def _grow(self, cell: Cell, found: _Contents) -> bool:
        pending, before = cell.pending, (cell.values, cell.lost, cell.methods)
        cell.values |= found.values
        cell.lost = cell.lost | found.lost if found.lost else cell.lost
        is_listing = not pending.steps and (is_by_name(pending) or type(pending.slot) in _LISTINGS)
        if not is_listing and (cell.stage or self._overflows(cell.values)):
            self._make_room(cell)
        return before != (cell.values, cell.lost, cell.methods)

    def _overflows(self, values: Values) -> bool:
        caps = self._answers.caps
        most = caps.objects if self.size <= CROWDED else min(caps.objects, _CROWDED_OBJECTS)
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
            self._enqueue(cell)  # for its containers again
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
            self._enqueue(cell)  # to be salvaged
        cell.stage = Stage.WIDENED
        cell.lost |= lost
        cell.methods |= {each for each in lost if type(each) is v.Bound or type(each) is v.Partial}
        cell.values = frozenset(self._remnant(cell.pending, each) for each in cell.values).union(homes)

    def _salvaged(self, cell: Cell, value: Value) -> Iterable[Value]:
        """A widened cell keeps no container of what is pending, but only what matters of its contents."""
        if type(value) is v.Holds:
            contents = self._salvaged(cell, value.content)
            return contents and self._widening.hold(value.part, contents, written_out=True)
        return self.followed_far(self._read(value, cell).values) if type(value) is Pending else ()

    def _objects_behind(self, cell: Cell, value: Value) -> Iterable[Value]:
        """Those that a container waits for. They must be lost with it, or no name would match them."""
        if type(inner := v.innermost(value)) is not Pending or not self._is_small():
            return ()
        return filter(is_first_party, self._read(inner, cell).values)

    def followed_far(self, values: Values) -> Values:
        """Any graph can afford to follow handles, and a small one all that a rule may turn on."""
        if not self._is_small():
            return self._handles(values)
        is_fragile = self._widening.is_fragile
        return self._handles(values).union(
            [each for each in values if each == v.NONE or type(each) is v.Closure or is_fragile(each)]
        )

    def _read(self, pending: Pending, reader: Cell) -> Cell:
        source = self.of(pending)
        source.readers.add(reader)
        return source

    def _remnant(self, pending: Pending, value: Value) -> Value:
        """A small graph can afford to keep all that is not first-party. Any keeps the set in an attribute."""
        last = pending.steps[-1] if pending.steps else None
        if type(value) is v.Bound and type(last) is v.AttributeStep and last.called:
            return v.Method(v.LOST, last.name)  # so that its result is matched by name
        is_set = type(value) is v.Object and self._answers.outside.is_set(value.type_name)
        is_kept = (is_set and self._is_declared(pending)) or (self._is_small() and not is_first_party(value))
        return value if is_kept else self._widening.remnant(value)

    def _is_declared(self, pending: Pending) -> bool:
        slot = pending.slot
        if pending.steps or type(slot) is not FieldSlot or slot.owner is None:
            return False
        return self._heap.is_declared(slot.owner.id, slot.name)

    def _direct(self, cell: Cell) -> Values | set[Value]:
        if cell.parent and cell.step:
            values = cell.parent.values
            if values and type(cell.step) is v.CallStep:
                return self._called(cell, values, cell.step)
            found = self._answers.after(values, cell.step) if values else v.NO_VALUE
            return found | self._fragile(values) if cell.step == v.NOTABLE and self._is_small() else found
        slot = cell.pending.slot
        if type(slot) is v.ResultSlot:
            return self._answers.pending_result(self._heap.without_sites(slot))
        if type(slot) is v.JoinSlot:
            return slot.members
        return self._stored(slot)

    def _called(self, cell: Cell, callees: Values, call: v.CallStep) -> Values:
        """Of a pending argument, only what matters is relayed, and only to the callees that are known."""
        given = v.all_given(call.arguments)
        kinds = set(map(type, map(v.innermost, given)))
        if Pending in kinds:
            salvaged = (each for value in given for each in self._salvaged(cell, value))
            given = frozenset(each for each in salvaged if type(v.innermost(each)) is not v.Outside)
            arguments = tuple(replace(each, values=given) if each.values else each for each in call.arguments)
            known = frozenset(filterfalse(_is_unknown, callees))
            return (
                self._answers.after(known, replace(call, arguments=arguments))
                if known and given
                else v.NO_VALUE
            )
        is_affordable = self._is_small() or kinds.isdisjoint((v.Shared, v.Closure))
        return self._answers.after(callees, call) if is_affordable else v.NO_VALUE

    def _is_small(self) -> bool:
        return self.size <= FEW_CELLS

    def _fragile(self, values: Values) -> Values:
        """For a graph that can afford to match more than handles by name. A mark needs its object."""
        is_shared = has_mark(values)
        marked = [each for each in values if is_shared and type(v.innermost(each)) in (v.Object, v.Instance)]
        return frozenset(filter(self._widening.is_fragile, values)).union(marked)

    def _stored(self, slot: Slot) -> set[Value]:
        found = self._heap.contents(slot)
        if type(slot) is FieldSlot and self._is_small():
            found |= self._heap.guessed(slot.name)
        if type(slot) is FieldSlot and slot.owner is None:
            found.update(self._heap.inherited_code(slot.name) if self._is_small() else ())
            dropped = (v.Home,) if self._is_small() else (v.Shared, v.Home, v.Unordered)
            found = {each for each in found if type(v.innermost(each)) not in dropped}
        if type(slot) is FieldSlot and slot.name and (not slot.owner or slot.owner.origin is v.Origin.ANY):
            heirs = self._heap.contents(HeirsSlot(slot.owner.id if slot.owner else None, slot.name))
            if heirs:
                found |= self._answers.after(frozenset(heirs), v.AttributeStep(slot.name))
        return found


def _is_unknown(callee: Value) -> bool:
    return type(v.unwrapped(callee)) is v.Unknown


def is_by_name(pending: Pending) -> bool:
    slot = pending.slot
    return type(slot) is v.LooseSlot or (isinstance(slot, FieldSlot | HeirsSlot) and slot.owner is None)


def _takes_a_part(pending: Pending) -> bool:
    """Whether its last step gives the value that it is taken from, or what that contains."""
    step = None if pending.passed else pending.steps[-1]
    if type(step) is v.CallStep and len(pending.steps) > 1:
        step = pending.steps[-2] if type(pending.steps[-2]) is v.AttributeStep else step
    if type(step) is v.AttributeStep:
        return step.name in CONTAINER_METHODS
    return not isinstance(step, v.CallStep | v.OrderStep | v.NotableStep)
