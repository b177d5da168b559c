"""Brings the cells up to date, a *wave* at a time.

All the cells of a wave are read before any is written. So the order in which they come does not decide which
is widened, and neither does the order of the project's files.
"""

from guards.reach.cells import Cell, Cells
from guards.reach.contents import Contents, Found
from guards.reach.crowding import Crowding
from guards.reach.graph import Node
from guards.reach.heap import Heap


class Waves:
    def __init__(self, heap: Heap, cells: Cells, contents: Contents, crowding: Crowding) -> None:
        self._heap = heap
        self._cells = cells
        self._contents = contents
        self._crowding = crowding

    def settle(self) -> set[Node]:
        """Goes on until no cell grows. Returns the operations that wait for something that has grown."""
        cells, stale = self._cells, set[Node]()
        while True:
            for each in cells.watchers.woken(self._heap):
                if isinstance(each, Cell):
                    cells.enqueue(each)
                else:
                    stale.add(each)
            if not cells.queue:
                return stale
            while cells.queue:
                for cell in self._wave():
                    stale.update(cell.operations)
                    for reader in cell.readers:
                        cells.enqueue(reader)

    def _wave(self) -> list[Cell]:
        """Empties the queue, and returns the cells that have changed."""
        grown: dict[Cell, Found] = {}
        for cell in self._cells.queue:  # a cell that is new joins the wave
            cell.queued = False
            found = self._contents.of(cell)
            if not (found.values <= cell.values and found.lost <= cell.lost):
                grown[cell] = found
        self._cells.queue = []
        return [cell for cell, found in grown.items() if self._crowding.grow(cell, found)]
