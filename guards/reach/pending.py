"""Fills in pending operations with what the heap holds, and again whenever that grows."""

from collections.abc import Iterator
from functools import cache
from itertools import chain

from msgspec import Struct
from msgspec.structs import replace

from guards.infer import values as v
from guards.infer.answers import Answers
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
from guards.infer.sharing import marks_in
from guards.infer.values import ClassId, FieldSlot, HeirsSlot, Pending, Values
from guards.reach.cells import CROWDED, FEW_CELLS, Cells, is_by_name
from guards.reach.graph import Node
from guards.reach.heap import Event, Heap, is_first_party
from guards.reach.novelty import Novelty

_MOST_MATCHES = 16
_MOST_AT_IMPORT = 48
_MOST_CELLS = 5000  # in a graph this large, one wrong guess leads to all the rest
_MANY_CELLS = 20_000  # importing has by then guessed its way into most of a library


class Filled(Struct, frozen=True, gc=False):
    """A pending operation, as it now stands."""

    node: Node
    known: Operation | None
    by_name: Operation | None
    """The same, for the subjects that only a name matched."""
    widened: tuple[Operation, ...] = ()
    """Reaches the code that the subject had too much of to keep."""


class PendingOperations:
    def __init__(self, answers: Answers, heap: Heap, novelty: Novelty, *, guesses_widely: bool) -> None:
        """Unless it `guesses_widely`, a name that matches too many functions is taken to match none."""
        self._guesses_widely = guesses_widely
        self._widening = answers.inference.widening
        self._special = answers.outside.behaviour.special | answers.outside.behaviour.making
        self._heap = heap
        self._novelty = novelty
        self._cells = Cells(answers, heap)
        self._watchers = self._cells.watchers
        self._operations: dict[Node, Operation] = {}
        self._stale: set[Node] = set()
        self._dropped: set[v.Value] = set()
        """From arguments. The heap is told once a whole wave is filled, so that its order plays no part."""
        self._expanded = cache(self._expand)
        self._coarse = cache(self._coarsen)

    def add(self, node: Node, operation: Operation) -> None:
        self._operations[node] = operation
        self._stale.add(node)
        for values in operands(operation):
            for value in values:
                if type(value) is Pending:
                    self._cells.of(value).operations.append(node)
        if type(dispatch := node.point) is Dispatch and not dispatch.subject:
            self._watchers.by_name[dispatch.name].append(node)
            (
                self._watchers.by_class[dispatch.owner]
                if dispatch.owner
                else self._watchers.by_event[Event.RELEASED]
            ).append(node)

    @property
    def is_coarse(self) -> bool:
        return self._cells.size > _MOST_CELLS

    def watched_names(self) -> set[str]:
        heirs = (each.slot.name for each in self._cells.all if type(each.slot) is HeirsSlot)
        return {*filter(None, self._watchers.by_name), *heirs}

    def watched_classes(self) -> set[ClassId]:
        slots = (each.slot for each in self._cells.all)
        return {each.owner for each in slots if type(each) is HeirsSlot and each.owner}

    def fill(self) -> list[Filled]:
        """The operations that are new or have changed. All values settle first, so order plays no part."""
        stale, self._stale = self._stale | self._cells.settle(), set()
        self._expanded.cache_clear()
        if not self._guesses_widely and self._cells.size > _MANY_CELLS:
            stale = {each for each in stale if not _calls_any_method(self._operations[each])}
        filled = [self._filled(node) for node in stale]
        self._heap.match_by_name(self._dropped)
        self._dropped.clear()
        return filled

    def _filled(self, node: Node) -> Filled:
        operation = self._operations[node]
        if type(operation) is Dispatch and not operation.subject:
            return self._filled_dispatch(node, operation)
        named = frozenset([each for each in operation.subject if type(each) is Pending and is_by_name(each)])
        own = replace(operation, subject=operation.subject - named) if named else operation
        known = with_operands(own, self._expanded)
        if (
            type(known) is Invoke
            and type(own) is Invoke
            and all(type(each) is v.Outside for each in own.subject)
        ):
            known = replace(known, arguments=tuple(map(self._with_lost, own.arguments, known.arguments)))
        elif type(known) is Operate and known.is_computed:
            known = replace(known, subject=known.subject | self._lost_instances(own.subject))
        known = self._affordable(known)
        matched = self._expanded(named) - known.subject
        if matched and (not self._may_guess(operation, matched) or self._is_redundant(operation, named)):
            matched = v.NO_VALUE
        return Filled(
            node,
            known if known.subject else None,
            replace(known, subject=matched) if matched else None,
            tuple(self._widened(node, own, known)),
        )

    def _widened(self, node: Node, own: Operation, known: Operation) -> Iterator[Operation]:
        """Code that the subject has lost is reached. A small graph gives it its arguments too."""
        if isinstance(own, Invoke | Open | Release) and (code := self._lost_code(node, own)):
            yield Open(code)
        if type(known) is not Invoke or known.method or self._cells.size > FEW_CELLS:
            return
        if callees := self._lost_functions(own.subject):
            marks, given = marks_in(known.subject), v.all_given(known.arguments)
            if marks or any(map(is_first_party, given)) or self._cells.followed_far(given):
                yield Invoke(callees | marks, known.arguments)

    def _affordable(self, known: Operation) -> Operation:
        """A large graph tells fewer calls apart."""
        cells = self._cells.size
        if cells <= _MOST_CELLS:
            return known
        if type(known) is Invoke:
            return replace(known, arguments=tuple(map(self._coarse, known.arguments)), site=None)
        if type(known) is Operate and known.is_computed:
            owners = frozenset(map(v.without_site, map(v.innermost, known.subject)))
            return Operate(owners, known.methods, self._widening.only_handles(known.arguments))
        if type(known) is Operate and cells > CROWDED:
            return replace(known, arguments=tuple(map(self._coarse, known.arguments)))
        return known

    def _with_lost(self, pending: v.Argument, known: v.Argument) -> v.Argument:
        """Outside code may call the methods of an instance by no name that the guard could match."""
        lost = self._lost_instances(pending.values)
        if self._cells.size <= FEW_CELLS:  # and it may call a function back
            lost.update(self._lost_functions(pending.values))
        return replace(known, values=known.values | lost) if lost else known

    def _lost_instances(self, values: Values) -> set[v.Value]:
        return {v.Unknown(v.Reason.DEPTH, each) for each in self._lost(values) if type(each) is v.Instance}

    def _lost_functions(self, values: Values) -> Values:
        return frozenset(filter(v.is_code, self._lost(values)))

    def _lost(self, values: Values) -> Iterator[v.Value]:
        return chain.from_iterable(self._cells.all[each].lost for each in values if type(each) is Pending)

    def _lost_code(self, node: Node, operation: Operation) -> Values:
        """Importing reaches what it calls. Guarded code reaches all that it handles, but has named most."""
        subjects = [self._cells.all[each] for each in operation.subject if type(each) is Pending]
        if not self._guesses_widely:
            called = [each.lost for each in subjects if type(operation) is not Release]
            return frozenset(filter(v.is_code, chain.from_iterable(called)))
        handled = chain.from_iterable(operands(operation))
        code = v.NO_VALUE.union(*[self._cells.all[each].lost for each in handled if type(each) is Pending])
        if code:
            self._watchers.by_event[Event.INHERITED].append(node)
        methods = [each.methods for each in subjects if type(operation) is Invoke]
        return self._heap.registered(code).union(*methods)

    def _filled_dispatch(self, node: Node, dispatch: Dispatch) -> Filled:
        """The methods of guarded classes are roots, so they count only if they are given something new."""
        released = self._heap.released(dispatch.owner, dispatch.name)
        given = (each for values in operands(dispatch) for each in self._expanded(values))
        is_news = any(map(self._novelty.is_new_data, given))
        own = self._heap.guarded_receivers(dispatch.owner, dispatch.name) if is_news else frozenset()
        if dispatch.owner:
            return Filled(node, self._dispatched(dispatch, own), self._dispatched(dispatch, released - own))
        return Filled(node, None, self._dispatched(dispatch, released | own))

    def _dispatched(self, dispatch: Dispatch, released: Values) -> Dispatch | None:
        if self._cells.size > _MOST_CELLS and len(released) > _MOST_MATCHES:
            released = frozenset(map(v.without_site, released))
            if dispatch.arguments:
                dispatch = replace(dispatch, arguments=tuple(map(self._coarse, dispatch.arguments)))
        if self._cells.size > _MOST_CELLS and not (dispatch.owner or self._may_guess(dispatch, released)):
            return None
        return replace(dispatch, subject=released) if released else None

    def _coarsen(self, argument: v.Argument) -> v.Argument:
        remnant = self._widening.remnant
        self._dropped.update(filter(_is_one_of_many, argument.values))
        values = frozenset([remnant(each) if _is_one_of_many(each) else each for each in argument.values])
        return v.Argument(values, argument.keyword, argument.unpacked)

    def _may_guess(self, operation: Operation, matched: Values) -> bool:
        """For guarded code, a call that is dropped leaves the mention, which follows each match anyway."""
        cells = self._cells.size
        if cells <= FEW_CELLS:
            return True
        if (type(operation) is Invoke and operation.is_guess) or _calls_any_method(operation):
            return False
        if not self._guesses_widely:
            return len(matched) <= (_MOST_AT_IMPORT if cells <= _MANY_CELLS else 1)
        return type(operation) is not Invoke or (len(matched) <= _MOST_MATCHES and cells <= _MOST_CELLS)

    def _is_redundant(self, operation: Operation, named: Values) -> bool:
        """Guarded code has reached the special methods of each instance where it was made.

        A handle is news to them, but a large graph passes none by a guess.
        """
        slots = [each.slot for each in named if type(each) is Pending]
        is_handle, given = self._widening.is_handle, chain.from_iterable(operands(operation)[1:])
        return (
            self._guesses_widely
            and all(isinstance(each, FieldSlot | HeirsSlot) and each.name in self._special for each in slots)
            and (self._cells.size > _MOST_CELLS or not any(map(is_handle, given)))
        )

    def _expand(self, values: Values) -> Values:
        cells = self._cells.all
        pending = [each for each in values if type(each) is Pending]
        if len(values) == len(pending) == 1:
            return cells[pending[0]].values
        return (
            values.difference(pending).union(*[cells[each].values for each in pending]) if pending else values
        )


def _is_one_of_many(value: v.Value) -> bool:
    """Whether it is first-party, and is not a function that a module or a class defines."""
    return is_first_party(value) and not (type(value) is v.Closure and not value.function.index)


def _calls_any_method(operation: Operation) -> bool:
    return type(operation) is Operate and v.ANY_NAME in operation.methods
