"""Fills in pending operations with what the heap holds, and again whenever that grows."""

from collections import defaultdict
from dataclasses import dataclass, field
from itertools import chain

from msgspec import Struct
from msgspec.structs import replace

from guards.infer import values as v
from guards.infer.answers import Answers
from guards.infer.members import is_special
from guards.infer.methods import CONTAINER_METHODS
from guards.infer.operations import (
    Dispatch,
    Invoke,
    Open,
    Operate,
    Operation,
    Release,
    operands,
    with_operands,
)
from guards.infer.values import ClassId, FieldSlot, HeirsSlot, Pending, Slot, Value, Values
from guards.reach.admission import is_first_party
from guards.reach.graph import Node
from guards.reach.heap import INHERITED, RELEASED, Heap, is_code, is_inherited

_LISTINGS = (HeirsSlot, v.JoinSlot)
_MOST_MATCHES = 16
_MOST_AT_IMPORT = 48
_MOST_CELLS = 5000  # in a graph this large, one wrong guess leads to all the rest
_FEW_CELLS = 1000
_CROWDED = 50_000  # cells; past this, each keeps very few objects, since each object makes more cells
_CROWDED_OBJECTS = 3


@dataclass(slots=True, eq=False)
class _Cell:
    """What one pending value has turned out to be so far."""

    pending: Pending
    parent: "_Cell | None"
    step: v.Step | None
    values: Values = v.NO_VALUE
    readers: set["_Cell"] = field(default_factory=set)
    operations: list[Node] = field(default_factory=list)
    queued: bool = True
    widened: bool = False
    code: Values = v.NO_VALUE
    """The functions and classes that were lost by widening, here or on the way here."""
    methods: Values = v.NO_VALUE
    """The methods among those that were lost here."""


class _Contents(Struct, frozen=True, gc=False):
    values: set[Value]
    code: Values


class Filled(Struct, frozen=True, gc=False):
    """A pending operation, as it now stands."""

    node: Node
    known: Operation | None
    by_name: Operation | None
    """The same, for the subjects that only a name matched."""
    widened: Operation | None = None
    """Reaches the code that the subject had too much of to keep."""


def _is_by_name(pending: Pending) -> bool:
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


class PendingOperations:
    def __init__(self, answers: Answers, heap: Heap, *, guesses_widely: bool) -> None:
        """Unless it `guesses_widely`, a name that matches too many functions is taken to match none."""
        self._guesses_widely = guesses_widely
        self._answers = answers
        self._heap = heap
        self._cells: dict[Pending, _Cell] = {}
        self._queue: list[_Cell] = []
        self._operations: dict[Node, Operation] = {}
        self._stale: set[Node] = set()
        self._by_name: dict[str | None, list[_Cell | Node]] = defaultdict(list)
        self._by_class: dict[ClassId, list[_Cell | Node]] = defaultdict(list)
        self._by_slot: dict[Slot, list[_Cell | Node]] = defaultdict(list)

    def add(self, node: Node, operation: Operation) -> None:
        self._operations[node] = operation
        self._stale.add(node)
        for values in operands(operation):
            for value in values:
                if type(value) is Pending:
                    self._cell(value).operations.append(node)
        if type(dispatch := node.point) is Dispatch and not dispatch.subject:
            self._by_name[dispatch.name].append(node)
            (self._by_class[dispatch.owner] if dispatch.owner else self._by_slot[RELEASED]).append(node)

    def watched_names(self) -> set[str]:
        heirs = (each.slot.name for each in self._cells if type(each.slot) is HeirsSlot)
        return {*filter(None, self._by_name), *heirs}

    def watched_classes(self) -> set[ClassId]:
        slots = (each.slot for each in self._cells)
        return {each.owner for each in slots if type(each) is HeirsSlot and each.owner}

    def fill(self) -> list[Filled]:
        """The operations that are new or have changed. All values settle first, so order plays no part."""
        while self._notice_changes():
            self._settle()
        stale, self._stale = self._stale, set()
        return [self._filled(node) for node in stale]

    def _notice_changes(self) -> bool:
        heap = self._heap
        watching = [self._by_name.get(each, ()) for each in heap.changed_names]
        watching += [self._by_class.get(each, ()) for each in heap.changed_classes]
        watching += [self._by_slot.get(each, ()) for each in heap.changed_slots]
        for watchers in watching:
            for each in watchers:
                if isinstance(each, _Cell):
                    self._enqueue(each)
                else:
                    self._stale.add(each)
        for changed in (heap.changed_names, heap.changed_classes, heap.changed_slots):
            changed.clear()
        return bool(self._queue)

    def _enqueue(self, cell: _Cell) -> None:
        if not cell.queued:
            cell.queued = True
            self._queue.append(cell)

    def _cell(self, pending: Pending) -> _Cell:
        cell = self._cells.get(pending)
        if cell is not None:
            return cell
        slot, steps = pending.slot, pending.steps
        if pending.passed:
            cell = _Cell(pending, self._cell(Pending(slot, steps)), v.NarrowStep(pending.passed))
        elif steps:
            cell = _Cell(pending, self._cell(Pending(slot, steps[:-1])), steps[-1])
        else:
            cell = _Cell(pending, None, None)
            self._watch(slot, cell)
        if cell.parent:
            cell.parent.readers.add(cell)
        self._cells[pending] = cell
        self._queue.append(cell)
        return cell

    def _watch(self, slot: Slot, cell: _Cell) -> None:
        if is_inherited(slot):
            self._by_slot[INHERITED].append(cell)
        if not isinstance(slot, FieldSlot | HeirsSlot):
            self._by_slot[slot].append(cell)
            return
        if isinstance(slot, FieldSlot) or slot.owner is None:
            self._by_name[slot.name].append(cell)
        if slot.owner is not None:
            self._by_class[slot.owner if isinstance(slot.owner, ClassId) else slot.owner.id].append(cell)

    def _settle(self) -> None:
        """The cells of one wave all see the values of the last, so order does not decide what is widened."""
        while self._queue:
            grown: dict[_Cell, _Contents] = {}
            for cell in self._queue:  # a cell that is new joins the wave
                cell.queued = False
                found = self._current(cell)
                if not (found.values <= cell.values and found.code <= cell.code):
                    grown[cell] = found
            self._queue = []
            for cell, found in grown.items():
                if self._grow(cell, found):
                    self._stale.update(cell.operations)
                    for reader in cell.readers:
                        self._enqueue(reader)

    def _current(self, cell: _Cell) -> _Contents:
        found: set[Value] = set()
        code = (
            cell.parent.code
            if cell.parent and cell.parent.code and _takes_a_part(cell.pending)
            else v.NO_VALUE
        )
        essence = self._answers.inference.widening.essence
        for value in self._direct(cell):
            if type(value) is Pending:
                source = self._cell(value)
                source.readers.add(cell)
                found |= source.values
                code = code | source.code if source.code else code
            elif (kept := essence(value)) is not None:
                found.add(kept)
        return _Contents(found, code)

    def _grow(self, cell: _Cell, found: _Contents) -> bool:
        """Past the cap, the first-party values of a cell are lost.

        It keeps what bears on a rule, and its home, so that what is put into it later is seen too.
        """
        caps, pending = self._answers.caps, cell.pending
        before, values = (cell.values, cell.code, cell.methods), cell.values | found.values
        cell.code = cell.code | found.code if found.code else cell.code
        is_listing = not pending.steps and (_is_by_name(pending) or type(pending.slot) in _LISTINGS)
        most = caps.objects if len(self._cells) <= _CROWDED else min(caps.objects, _CROWDED_OBJECTS)
        if not is_listing and (cell.widened or len(values) > min(most, caps.values)):
            objects = [each for each in values if is_first_party(each)]
            cell.widened |= len(objects) > most or len(values) > caps.values
            if cell.widened:
                self._heap.lose(objects)
                lost = {*filter(is_code, map(v.innermost, objects))}
                cell.code |= lost
                cell.methods |= {each for each in lost if type(each) is v.Bound}
                homes = [each for each in values if type(each) is v.Home and each.slot == pending.slot]
                values = frozenset(map(self._answers.inference.widening.remnant, values)).union(homes)
        cell.values = values
        return before != (cell.values, cell.code, cell.methods)

    def _direct(self, cell: _Cell) -> Values | set[Value]:
        if cell.parent and cell.step:
            return self._answers.after(cell.parent.values, cell.step) if cell.parent.values else v.NO_VALUE
        slot = cell.pending.slot
        if type(slot) is v.ResultSlot:
            return self._answers.pending_result(self._heap.without_sites(slot))
        if type(slot) is v.JoinSlot:
            return slot.members
        found = self._heap.contents(slot)
        if type(slot) is FieldSlot and slot.owner is None:
            found = {each for each in found if type(v.innermost(each)) not in (v.Shared, v.Home, v.Unordered)}
        if type(slot) is FieldSlot and slot.name and (not slot.owner or slot.owner.origin is v.Origin.ANY):
            heirs = self._heap.contents(HeirsSlot(slot.owner.id if slot.owner else None, slot.name))
            if heirs:
                found |= self._answers.after(frozenset(heirs), v.AttributeStep(slot.name))
        return found

    def _filled(self, node: Node) -> Filled:
        operation = self._operations[node]
        if type(operation) is Dispatch and not operation.subject:
            return Filled(node, None, self._dispatched(operation))
        named = frozenset([each for each in operation.subject if type(each) is Pending and _is_by_name(each)])
        own = replace(operation, subject=operation.subject - named) if named else operation
        known = with_operands(own, self._expanded)
        if type(known) is Invoke and len(self._cells) > _MOST_CELLS:
            known = replace(known, arguments=tuple(map(self._coarse, known.arguments)), site=None)
        elif type(known) is Operate and len(self._cells) > _CROWDED:
            known = replace(known, arguments=tuple(map(self._coarse, known.arguments)))
        matched = self._expanded(named) - known.subject
        if matched and (not self._may_guess(operation, matched) or self._is_redundant(operation, named)):
            matched = v.NO_VALUE
        code = self._lost_code(node, own) if isinstance(own, Invoke | Open | Release) else None
        return Filled(
            node,
            known if known.subject else None,
            replace(known, subject=matched) if matched else None,
            Open(code) if code else None,
        )

    def _lost_code(self, node: Node, operation: Operation) -> Values:
        """Importing reaches what it calls. Guarded code reaches all that it handles, but has named most."""
        subjects = [self._cells[each] for each in operation.subject if type(each) is Pending]
        if not self._guesses_widely:
            return v.NO_VALUE.union(*[each.code for each in subjects if type(operation) is not Release])
        handled = chain.from_iterable(operands(operation))
        code = v.NO_VALUE.union(*[self._cells[each].code for each in handled if type(each) is Pending])
        if code:
            self._by_slot[INHERITED].append(node)
        methods = [each.methods for each in subjects if type(operation) is Invoke]
        return frozenset(filter(self._heap.is_registered, code)).union(*methods)

    def _dispatched(self, dispatch: Dispatch) -> Dispatch | None:
        released = self._heap.released(dispatch.owner, dispatch.name)
        if len(self._cells) > _MOST_CELLS and len(released) > _MOST_MATCHES:
            released = frozenset([v.Instance(each.id, each.origin) for each in released])
            if not (dispatch.owner or self._may_guess(dispatch, released)):
                return None
            if dispatch.arguments:
                dispatch = replace(dispatch, arguments=tuple(map(self._coarse, dispatch.arguments)))
        return replace(dispatch, subject=released) if released else None

    def _coarse(self, argument: v.Argument) -> v.Argument:
        remnant = self._answers.inference.widening.remnant
        values = frozenset([remnant(each) if is_first_party(each) else each for each in argument.values])
        return v.Argument(values, argument.keyword, argument.unpacked)

    def _may_guess(self, operation: Operation, matched: Values) -> bool:
        """For guarded code, a call that is dropped leaves the mention, which follows each match anyway."""
        if not self._guesses_widely:
            return len(matched) <= _MOST_AT_IMPORT or len(self._cells) <= _FEW_CELLS
        is_small = len(matched) <= _MOST_MATCHES and len(self._cells) <= _MOST_CELLS
        return is_small or type(operation) is not Invoke

    def _is_redundant(self, operation: Operation, named: Values) -> bool:
        """Guarded code has reached the special methods of each instance where it was made."""
        slots = [each.slot for each in named if type(each) is Pending]
        is_handle = self._answers.inference.widening.is_handle
        return (
            self._guesses_widely
            and all(isinstance(each, FieldSlot | HeirsSlot) and is_special(each.name or "") for each in slots)
            and not any(is_handle(each) for values in operands(operation)[1:] for each in values)
        )

    def _expanded(self, values: Values) -> Values:
        if Pending not in map(type, values):
            return values
        found: set[Value] = set()
        for value in values:
            if type(value) is Pending:
                found |= self._cells[value].values
            else:
                found.add(value)
        return frozenset(found)
