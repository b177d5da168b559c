"""Decides which specialisations get a node of their own.

A function has only so many. Past the cap, the arguments of further calls are joined in a slot, and one
specialisation serves them all. The calls of one wave are admitted together or not at all, so their order
plays no part.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable

from guards.infer import values as v
from guards.infer.answers import Answers
from guards.infer.points import Mode, Specialisation
from guards.infer.values import Binding, FunctionId, Value
from guards.reach.heap import Heap
from guards.reach.roots import any_call

_FIRST_PARTY = frozenset(
    {
        v.Instance,
        v.Class,
        v.Closure,
        v.Bound,
        v.Partial,
        v.Super,
        v.Described,
        v.Pending,
        v.Inherited,
        v.Alias,
    }
)
_MOST_ADMITTED = 2000  # in all; past this, a call keeps only the handles among its arguments


class Admission:
    def __init__(self, answers: Answers, heap: Heap) -> None:
        self._answers = answers
        self._widening = answers.inference.widening
        self._heap = heap
        self._cap = answers.caps.specialisations
        self._admitted: set[Specialisation] = set()
        self._exact = Counter[FunctionId]()
        self._partly_joined = Counter[FunctionId]()

    def admit(self, wave: Iterable[Specialisation]) -> dict[Specialisation, Specialisation]:
        """For each of these, the specialisation that stands for it.

        First-party values are joined first. What bears on a rule is kept apart for much longer.
        """
        if len(self._admitted) > _MOST_ADMITTED:
            return {each: each if each in self._admitted else self._coarse(each) for each in wave}
        standing = {each: each for each in wave}
        for counts, cap, joins in (
            (self._exact, self._cap, is_first_party),
            (self._partly_joined, self._cap**2, _is_value),
        ):
            joined = {
                each: self._joined(each, joins)
                for each in self._over_cap(set(standing.values()), counts, cap)
            }
            if not joined:
                break
            standing = {asked: joined.get(each, each) for asked, each in standing.items()}
        return standing

    def _coarse(self, call: Specialisation) -> Specialisation:
        modules, symbol = self._answers.modules, call.function.symbol
        if call.mode is Mode.ROOT:
            return call
        general = frozenset() if call.function.index else any_call(modules, symbol, call.mode).bindings
        receivers = {each.parameter for each in general}
        others = (each for each in call.bindings if each.parameter not in receivers)
        bindings = {*general, *(Binding(each.parameter, self._outline(each.value)) for each in others)}
        return Specialisation(call.function, frozenset(bindings), call.mode, call.elsewhere)

    def _outline(self, value: Value) -> Value:
        if is_first_party(value) or value == v.LOST or self._widening.is_handle(value):
            return self._widening.remnant(value)
        return value if value in (v.OMITTED, v.NONE, v.HANDED_IN) else v.GRANT

    def _over_cap(
        self, calls: set[Specialisation], counts: Counter[FunctionId], cap: int
    ) -> list[Specialisation]:
        by_function: dict[FunctionId, list[Specialisation]] = defaultdict(list)
        for each in calls - self._admitted:
            if each.mode is not Mode.ROOT and each.bindings:
                by_function[each.function].append(each)
        over = []
        for function, new in by_function.items():
            if counts[function] + len(new) > cap:
                over += new
            else:
                counts[function] += len(new)
                self._admitted.update(new)
        return over

    def _joined(self, call: Specialisation, joins: Callable[[Value], bool]) -> Specialisation:
        moved = {each for each in call.bindings if joins(each.value)}
        slots = {each.parameter: v.ParameterSlot(call.function.symbol, each.parameter) for each in moved}
        for each in moved:
            self._heap.store(slots[each.parameter], [each.value])
        kept = (
            each
            for each in call.bindings - moved
            if not (type(each.value) is v.Given and each.parameter in slots)
        )
        kept = (
            each
            if self._widening.matters(each.value) or each.value == v.HANDED_IN or not _is_value(each.value)
            else Binding(each.parameter, v.GRANT)
            for each in kept
        )
        pending = (Binding(parameter, v.Pending(slot)) for parameter, slot in slots.items())
        return Specialisation(call.function, frozenset((*kept, *pending)), call.mode, call.elsewhere)


def is_first_party(value: Value) -> bool:
    return type(v.innermost(value)) in _FIRST_PARTY


def _is_value(value: Value) -> bool:
    return type(value) is not v.Omitted and type(value) is not v.Given
