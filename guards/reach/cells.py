"""A *cell* holds what one pending value has turned out to be so far.

`self.clock.now()` has three: one for the slot `clock`, one for its attribute `now`, and one for the call.
Each is the *parent* of the next. `contents` tells what a cell should hold, and `waves` keeps them all so.
"""

from dataclasses import dataclass, field
from enum import IntEnum

from guards.infer import values as v
from guards.infer.pendings import is_speculative
from guards.infer.values import FieldSlot, HeirsSlot, Pending, Values
from guards.reach.graph import Node
from guards.reach.scale import Scale
from guards.reach.watchers import Watchers


class Stage(IntEnum):
    """How much a cell has given up to make room. Each stage often spares it the next. (`crowding`)"""

    EXACT = 0
    MERGED = 1  # the instances of one class are not told apart
    FLAT = 2  # nor are the keys and positions of its containers, and what they wait for is filled in
    WIDENED = 3  # its first-party objects are lost


@dataclass(slots=True, eq=False)
class Cell:
    pending: Pending
    parent: "Cell | None"
    step: v.Step | None
    """The step that leads here from the parent."""
    values: Values = v.NO_VALUE
    readers: set["Cell"] = field(default_factory=set)
    """The cells whose values are computed from this one's."""
    operations: list[Node] = field(default_factory=list)
    """The operations that have the pending value as an operand."""
    queued: bool = True
    stage: Stage = Stage.EXACT
    lost: Values = v.NO_VALUE
    """The functions, classes and instances that were lost by widening, here or on the way here."""
    methods: Values = v.NO_VALUE
    """The methods and the partials that were lost here. No name leads to their first arguments."""


class Cells:
    """All the cells of one search, and the queue of those that may be out of date."""

    def __init__(self) -> None:
        self.all: dict[Pending, Cell] = {}
        self.scale = Scale()
        self.watchers = Watchers[Cell | Node]()
        self.queue: list[Cell] = []

    def of(self, pending: Pending) -> Cell:
        """A cell that is new comes with its parents, and is queued."""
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
        self.scale.cells += not is_speculative(pending)  # nearly all of those stay empty
        self.queue.append(cell)
        return cell

    def read(self, pending: Pending, reader: Cell) -> Cell:
        """The cell of the pending value. From now on, the reader is queued whenever that grows."""
        source = self.of(pending)
        source.readers.add(reader)
        return source

    def among(self, values: Values) -> list[Cell]:
        """The cells of the pending ones among an operand's values."""
        return [self.all[each] for each in values if type(each) is Pending]

    def enqueue(self, cell: Cell) -> None:
        if not cell.queued:
            cell.queued = True
            self.queue.append(cell)


def is_by_name(pending: Pending) -> bool:
    """Whether it waits for what any object has under a name, or for any function that was lost."""
    slot = pending.slot
    return type(slot) is v.LooseSlot or (isinstance(slot, FieldSlot | HeirsSlot) and slot.owner is None)
