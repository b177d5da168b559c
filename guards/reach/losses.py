"""Makes up for what a widened cell has lost, where matching by name would not find it.

A lost instance is found again by the name of its method. A lost function has no such name: after
`self.hooks` has overflowed, `hook()` must still reach each function that went into it.
"""

from collections.abc import Iterator
from itertools import chain

from msgspec.structs import replace

from guards.infer import values as v
from guards.infer.operations import Invoke, Open, Operate, Operation, Release, operands
from guards.infer.sharing import marks_in
from guards.infer.values import Value, Values
from guards.reach.cells import Cells
from guards.reach.contents import Contents
from guards.reach.graph import Node
from guards.reach.heap import Event, Heap, is_first_party


class Losses:
    """Each method takes the operation as it was `pending`, and as it is now that it is `known`."""

    def __init__(self, heap: Heap, cells: Cells, contents: Contents, *, is_import: bool) -> None:
        self._heap = heap
        self._cells = cells
        self._contents = contents
        self._is_import = is_import

    def restored(self, pending: Operation, known: Operation) -> Operation:
        """Outside code, and a computed name, use an object by no name that could be matched."""
        if type(known) is Operate and known.is_computed:
            return replace(known, subject=known.subject | self._instances(pending.subject))
        if type(known) is Invoke and type(pending) is Invoke and {*map(type, pending.subject)} <= {v.Outside}:
            return replace(known, arguments=tuple(map(self._argument, pending.arguments, known.arguments)))
        return known

    def _argument(self, pending: v.Argument, known: v.Argument) -> v.Argument:
        lost = self._instances(pending.values)
        if self._cells.scale.is_small:  # outside code may also call a function back
            lost.update(self._functions(pending.values))
        return replace(known, values=known.values | lost) if lost else known

    def operations(self, node: Node, pending: Operation, known: Operation) -> Iterator[Operation]:
        """These reach the code that the operands have lost. A small search gives it its arguments too."""
        if isinstance(pending, Invoke | Open | Release) and (code := self._unnamed_code(node, pending)):
            yield Open(code)
        if type(known) is not Invoke or known.method or not self._cells.scale.is_small:
            return
        if callees := self._functions(pending.subject):
            marks, given = marks_in(known.subject), v.all_given(known.arguments)
            if marks or any(map(is_first_party, given)) or self._contents.followed_far(given):
                yield Invoke(callees | marks, known.arguments)

    def _unnamed_code(self, node: Node, pending: Operation) -> Values:
        """Importing reaches what it calls. Guarded code reaches all that it handles, but has named most."""
        if self._is_import:
            return v.NO_VALUE if type(pending) is Release else self._functions(pending.subject)
        code = v.NO_VALUE.union(*[one.lost for each in operands(pending) for one in self._cells.among(each)])
        if code:  # importing may yet register some of it
            self._cells.watchers.by_event[Event.INHERITED].append(node)
        methods = [each.methods for each in self._cells.among(pending.subject) if type(pending) is Invoke]
        return self._heap.registered(code).union(*methods)

    def _instances(self, values: Values) -> set[Value]:
        return {v.Unknown(v.Reason.DEPTH, each) for each in self._lost(values) if type(each) is v.Instance}

    def _functions(self, values: Values) -> Values:
        return frozenset(filter(v.is_code, self._lost(values)))

    def _lost(self, values: Values) -> Iterator[Value]:
        return chain.from_iterable(each.lost for each in self._cells.among(values))
