"""Fills in pending operations with what the heap holds, and again whenever that grows."""

from functools import cache

from msgspec import Struct
from msgspec.structs import replace

from guards.infer import values as v
from guards.infer.answers import Answers
from guards.infer.operations import Dispatch, Operation, operands, with_operands
from guards.infer.values import ClassId, HeirsSlot, Pending, Values
from guards.reach.cells import Cells, is_by_name
from guards.reach.contents import Contents
from guards.reach.crowding import Crowding
from guards.reach.graph import Node
from guards.reach.guessing import Guessing
from guards.reach.heap import Event, Heap
from guards.reach.losses import Losses
from guards.reach.novelty import Novelty
from guards.reach.waves import Waves

_TOO_COMMON = frozenset({v.Text, v.Outside, v.Method, v.Closure, v.Bound, v.Partial})


class Filled(Struct, frozen=True, gc=False):
    """A pending operation, as it now stands."""

    node: Node
    known: Operation | None
    by_name: Operation | None
    """The same, for the subjects that only a name matched."""
    widened: tuple[Operation, ...] = ()
    """Reaches the code that the subject had too much of to keep."""


class PendingOperations:
    def __init__(self, answers: Answers, heap: Heap, novelty: Novelty, *, is_import: bool) -> None:
        self._heap = heap
        self._novelty = novelty
        self._cells = cells = Cells()
        self.scale = cells.scale
        contents = Contents(answers, heap, cells)
        self._waves = Waves(heap, cells, contents, Crowding(answers, heap, cells))
        self._losses = Losses(heap, cells, contents, is_import=is_import)
        self._guessing = Guessing(answers, cells.scale, is_import=is_import)
        self._operations: dict[Node, Operation] = {}
        self._stale: set[Node] = set()
        self._expanded = cache(self._expand)

    def add(self, node: Node, operation: Operation) -> None:
        self._operations[node] = operation
        self._stale.add(node)
        for values in operands(operation):
            for value in values:
                if type(value) is Pending:
                    self._cells.of(value).operations.append(node)
        if type(operation) is Dispatch and not operation.subject:
            watchers, owner = self._cells.watchers, operation.owner
            watchers.by_name[operation.name].append(node)
            (watchers.by_class[owner] if owner else watchers.by_event[Event.RELEASED]).append(node)

    def watched_names(self) -> set[str]:
        heirs = (each.slot.name for each in self._cells.all if type(each.slot) is HeirsSlot)
        return {*filter(None, self._cells.watchers.by_name), *heirs}

    def watched_classes(self) -> set[ClassId]:
        slots = (each.slot for each in self._cells.all)
        return {each.owner for each in slots if type(each) is HeirsSlot and each.owner}

    def fill(self) -> list[Filled]:
        """The operations that are new or have changed.

        All values settle first, and the heap hears only at the end of the objects that arguments have lost.
        So the order of the operations plays no part.
        """
        stale, self._stale = self._stale | self._waves.settle(), set()
        self._expanded.cache_clear()
        filled = [self._filled(node) for node in stale if not self._guessing.gives_up(self._operations[node])]
        self._heap.match_by_name(self._guessing.take_dropped())
        return filled

    def _filled(self, node: Node) -> Filled:
        operation = self._operations[node]
        if type(operation) is Dispatch and not operation.subject:
            return self._filled_dispatch(node, operation)
        named = frozenset([each for each in operation.subject if type(each) is Pending and is_by_name(each)])
        own = replace(operation, subject=operation.subject - named) if named else operation
        known = self._guessing.affordable(self._losses.restored(own, with_operands(own, self._expanded)))
        matched = self._expanded(named) - known.subject
        is_followed = bool(matched) and self._guessing.follows(operation, named, matched)
        return Filled(
            node,
            known if known.subject else None,
            replace(known, subject=matched) if is_followed else None,
            tuple(self._losses.operations(node, own, known)),
        )

    def _filled_dispatch(self, node: Node, dispatch: Dispatch) -> Filled:
        """The methods of guarded classes are roots, so they count only if they are given something new."""
        released, dispatched = self._heap.released(dispatch.owner, dispatch.name), self._guessing.dispatched
        given = (each for values in operands(dispatch) for each in self._expanded(values))
        if not dispatch.owner:  # too little ties a text or a function to a method that only has the name
            given = (each for each in given if type(v.innermost(each)) not in _TOO_COMMON)
        is_news = any(map(self._novelty.is_followed, given))
        own = self._heap.guarded_receivers(dispatch.owner, dispatch.name) if is_news else frozenset()
        if dispatch.owner:
            return Filled(node, dispatched(dispatch, own), dispatched(dispatch, released - own))
        return Filled(node, None, dispatched(dispatch, released | own))

    def _expand(self, values: Values) -> Values:
        """The values, with what its cell holds in place of each pending one."""
        cells = self._cells.among(values)
        if len(values) == len(cells) == 1:
            return cells[0].values
        if not cells:
            return values
        return values.difference([each.pending for each in cells]).union(*[each.values for each in cells])
