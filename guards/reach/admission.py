"""Decides which specialisations get a node of their own.

A function has only so many. Past the cap, the arguments of further calls are joined in a slot, and one
specialisation serves them all. The calls of one wave are admitted together or not at all, so their order
plays no part.

A decorator's wrapper is one function that many share. So the function that it wraps is never joined, and the
cap counts for each of those apart. Otherwise a call of one decorated function would reach all the others.
So it counts apart for the calls that pass a set, say, which would else be charged to those that pass none.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from functools import cache

from msgspec.structs import replace

from guards.infer import values as v
from guards.infer.answers import Answers
from guards.infer.points import Mode, Specialisation
from guards.infer.sharing import LASTING
from guards.infer.values import Binding, FunctionId, Value
from guards.ir.facts import SymbolKind
from guards.reach.coarsening import Coarsening, parameters
from guards.reach.heap import Heap, is_first_party
from guards.reach.roots import Guarded, any_call

_OF_WRAPPERS = (".__get__", ".__call__")
_MOST_ADMITTED = 2000  # in all; past this, calls are coarsened
_MOST_LATE = 1  # of each family, which are admitted after those
MOST_HANDLING = 2000  # further calls with handles; past this, one handle has got everywhere


class _Family(v.Term):
    """The calls that share a cap."""

    function: FunctionId
    wrapped: frozenset[Binding]
    carrying: frozenset[int]
    """The parameters that are given what bears on a rule, such as a handle or a set."""


class Admission:
    def __init__(self, answers: Answers, heap: Heap, guarded: Guarded) -> None:
        self._answers = answers
        self._widening = answers.inference.widening
        self._heap = heap
        self._guarded = guarded
        self._coarsening = Coarsening(answers, heap)
        self._cap = answers.caps.specialisations
        self._wrapped = cache(self._find_wrapped)
        self._admitted: set[Specialisation] = set()
        self._exact = Counter[_Family]()
        self._partly_joined = Counter[_Family]()
        self._late = Counter[_Family]()
        self._handling = Counter[_Family]()

    def admit(self, wave: Iterable[Specialisation]) -> dict[Specialisation, Specialisation]:
        """For each of these, the specialisation that stands for it.

        First-party values are joined first. What bears on a rule is kept apart for much longer.
        """
        if self.is_coarse:
            return self._admit_coarsely(set(wave))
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

    def _admit_coarsely(self, wave: set[Specialisation]) -> dict[Specialisation, Specialisation]:
        """For a search with very many calls. Past the cap for a function, its handles are joined too.

        A few functions make most of those calls. So that the others do not pay, each may still have one more.
        """
        self._over_cap(wave, self._late, _MOST_LATE)
        if self.is_spent:
            return {each: each if each in self._admitted else self._general(each) for each in wave}
        standing = {each: each if each in self._admitted else self._coarse(each) for each in wave}
        is_handle = self._is_handle
        handling = {
            call for call in standing.values() if any(is_handle(each.value) for each in call.bindings)
        }
        over = self._over_cap(handling, self._handling, self._cap)
        joined = {each: self._joined(each, is_handle) for each in over}
        return {asked: joined.get(each, each) for asked, each in standing.items()}

    @property
    def is_coarse(self) -> bool:
        return len(self._admitted) > _MOST_ADMITTED

    @property
    def is_spent(self) -> bool:
        """Whether handles are no longer followed into calls."""
        return self._handling.total() > MOST_HANDLING

    def _general(self, call: Specialisation) -> Specialisation:
        """The call with its handles lost, or the root that stands for any call."""
        symbol, modules = call.function.symbol, self._answers.modules
        is_named = (
            not call.function.index and modules[symbol.module].symbols[symbol.key].kind is SymbolKind.FUNCTION
        )
        if is_named and self._guarded.holds(symbol):
            return any_call(modules, symbol, Mode.ROOT)
        bindings = (
            Binding(each.parameter, v.LOST) if self._is_handle(each.value) else each for each in call.bindings
        )
        return self._coarse(replace(call, bindings=frozenset(bindings)))

    def _is_handle(self, value: Value) -> bool:
        return self._widening.is_handle(v.innermost(value))

    def _coarse(self, call: Specialisation) -> Specialisation:
        return call if call.mode is Mode.ROOT else self._coarsening.coarse(call, self._wrapped(call))

    def _find_wrapped(self, call: Specialisation) -> frozenset[Binding]:
        """The bindings of the first parameter that has just one function, class or descriptor."""
        code = Counter(each.parameter for each in call.bindings if is_first_party(each.value))
        chosen = [
            each.parameter for each in call.bindings if code[each.parameter] == 1 and self._wraps(call, each)
        ]
        return frozenset(each for each in call.bindings if chosen and each.parameter == min(chosen))

    def _wraps(self, call: Specialisation, binding: Binding) -> bool:
        """Whether the value is what a decorator was applied to, or the descriptor that it has made."""
        value = binding.value
        if type(value) is v.Instance and value.site:
            return call.function.symbol.key.name.endswith(_OF_WRAPPERS) and not call.function.index
        if type(value) is v.Class:  # a class decorator sets up each class apart
            symbol = call.function.symbol
            is_method = self._answers.modules[symbol.module].symbols[symbol.key].receiver is not None
            return not is_method and (call.function.index > 0 or len(parameters(call.bindings)) == 1)
        return type(value) is v.Closure and (call.function.index > 0 or not value.function.index)

    def _over_cap(
        self, calls: set[Specialisation], counts: Counter[_Family], cap: int
    ) -> list[Specialisation]:
        """Admits the new calls of each family that has room for them all, and returns the rest."""
        families: dict[_Family, list[Specialisation]] = defaultdict(list)
        for each in calls - self._admitted:
            if each.mode is not Mode.ROOT and each.bindings:
                families[self._family(each)].append(each)
        over = []
        for family, new in families.items():
            if counts[family] + len(new) > cap:
                over += new
            else:
                counts[family] += len(new)
                self._admitted.update(new)
        return over

    def _family(self, call: Specialisation) -> _Family:
        carrying = (
            each.parameter
            for each in call.bindings
            if self._is_handle(each.value) or self._widening.is_fragile(each.value)
        )
        return _Family(call.function, self._wrapped(call), frozenset(carrying))

    def _joined(self, call: Specialisation, joins: Callable[[Value], bool]) -> Specialisation:
        """The call, with the arguments that `joins` picks moved to slots that all such calls share.

        A closure's own mark is no argument, and `super()` cannot wait for its receiver. So those stay.
        """
        movable = {each for each in call.bindings - self._wrapped(call) if each.parameter != LASTING}
        if LASTING in parameters(call.bindings):  # its mark goes only to an object that it is seen to have
            movable = {each for each in movable if type(each.value) is not v.Object}
        receivers = self._coarsening.particular_receivers(call)
        moved = {each for each in movable if joins(each.value)}
        pending = self._heap.join(call.function, moved) | receivers
        slots = parameters(pending)
        kept = (
            each
            for each in call.bindings - moved
            if not (type(each.value) is v.Given and each.parameter in slots)
        )
        kept = (each if self._is_telling(each.value) else Binding(each.parameter, v.GRANT) for each in kept)
        return call.with_bindings(pending.union(kept))

    def _is_telling(self, value: Value) -> bool:
        """Whether a joined call keeps the value. A string that has got this far is one that it turns on."""
        return (
            type(value) is v.Text
            or value == v.HANDED_IN
            or not _is_value(value)
            or self._widening.matters(value)
        )


def _is_value(value: Value) -> bool:
    return type(value) is not v.Omitted and type(value) is not v.Given
