"""The caps on how many values one expression may have.

These go by the size of a set, so more values may give fewer. They are therefore applied only where nothing
is computed again from a larger set: outside the solver's fixed points. Inside one, a set *overflows* instead.
"""

from collections import defaultdict
from collections.abc import Iterable
from itertools import chain

from guards.infer import values as v
from guards.infer.caps import Caps
from guards.infer.pendings import is_near, vague
from guards.infer.values import Pending, Reason, Step, Value, Values
from guards.infer.widening import Widening


class Thinning:
    def __init__(self, widening: Widening, caps: Caps) -> None:
        self._widening = widening
        self.caps = caps

    def overflows(self, values: Values) -> bool:
        """Tells whether the values are too many for an exact summary.

        Steps from pending values multiply, so they have a lower cap than the values of tables and
        annotations.
        """
        caps = self.caps
        if len(values) <= caps.summary_pending:
            return _exceeds(values, caps.summary)
        waiting = sum([type(each) is Pending and bool(each.steps) for each in map(v.innermost, values)])
        return waiting > caps.summary_pending or _exceeds(values, caps.summary)

    def fewer(self, values: Values) -> Values:
        """Past the cap, all that is pending on one slot becomes one value, and closures nest no longer.

        A few values that a rule may well turn on are spared.
        """
        telling = frozenset(filter(self._is_telling, values))
        spared = telling if len(telling) <= self.caps.slots else v.NO_VALUE
        return self._thinned(values - spared) | spared

    def _is_telling(self, value: Value) -> bool:
        """Tells whether the value is a pending one that a rule may well turn on, and so is worth sparing.

        It waits for an order, for a None, for a near part (`is_near`), or for a call that is given a set.
        """
        inner = v.innermost(value)
        if type(inner) is not Pending or not inner.steps:
            return False
        last = inner.steps[-1]
        given = v.all_given(last.arguments) if type(last) is v.CallStep else ()
        has_set = any(type(each) is v.Object and self._widening.is_fragile(each) for each in given)
        return _is_final(inner) or (inner is value and (has_set or is_near(inner)))

    def _thinned(self, values: Values) -> Values:
        if len(values) > self.caps.summary:
            shallow = self._widening.shallow
            values = frozenset(
                [
                    shallow(each, 0) if type(each) is v.Closure and _holds_closure(each) else each
                    for each in values
                ]
            )
        return self._at_most(values, self.caps.pending)

    def after_loop(self, values: Values, first: Values) -> Values:
        """Caps what later passes of a loop add to the `first` values, since those may keep multiplying."""
        if len(values) <= self.caps.looped:
            return values
        return (values & first) | self._at_most(values - first, self.caps.looped)

    def _at_most(self, values: Values, cap: int) -> Values:
        """Makes the pending values that can multiply vague, if there are more than `cap` of them."""
        waiting = [each for each in values if _may_multiply(each)]
        if len(waiting) <= cap:
            return values
        inner = {each for each in map(v.innermost, waiting) if type(each) is Pending}
        bare = (each for each in waiting if type(each) is Pending and not each.steps)
        far = (self._widening.further(each, v.VAGUE) for each in inner if each.steps or each not in values)
        given = {each for pending in inner for each in self._widening.given_on_the_way(pending)}
        later = {each for each in given if type(each) is Pending}
        joined = self._joined({*bare, *chain.from_iterable(far), *later})
        return values.difference(waiting).union(joined, given - later)

    def _joined(self, pending: set[Value]) -> Iterable[Value]:
        """Past the next cap, one slot stands for all the slots whose values end in the same steps."""
        if len(pending) <= self.caps.slots:
            return pending
        arguments: list[Value] = []
        groups: dict[tuple[Step, ...], set[Pending]] = defaultdict(set)
        for each in pending:
            assert type(each) is Pending
            if type(each.slot) is v.ArgumentSlot:
                arguments.append(each)
                continue
            cut = each.steps.index(v.VAGUE) if each.steps else 0
            start, group = each.steps[:cut], groups[each.steps[cut:]]
            if type(each.slot) is not v.JoinSlot:
                group.add(Pending(each.slot, start) if each.steps else each)
            elif start:
                group.update([Pending(one.slot, one.steps or start) for one in each.slot.members])
            else:
                group.update(each.slot.members)
        return arguments + [Pending(v.JoinSlot(frozenset(group)), steps) for steps, group in groups.items()]

    def roughly(self, values: Values) -> Values:
        """The values of one expression in a rough summary. Each stage is taken only if too many are left."""
        values = self._thinned(values)
        for stage in (self._outlined, self._faded):
            if _exceeds(values, self.caps.rough):
                values = frozenset(map(stage, values))
        return values

    def _outlined(self, value: Value) -> Value:
        """Coarsens a value so that it says what is somewhere inside it, and no longer where."""
        inner, widening = v.innermost(value), self._widening
        if type(inner) is v.Partial and not self._binds_handle(inner):
            return widening.unknown(Reason.DEPTH, self._outlined(inner.function))
        if type(inner) is v.Closure and inner.captured:
            return widening.unknown(Reason.DEPTH, widening.shallow(inner, 0))
        if type(inner) is Pending and _may_multiply(value) and (inner.steps or inner is not value):
            return vague(inner)
        is_placed = type(value) is v.Holds and type(value.content) is v.Object
        if (
            type(inner) is v.Object
            and inner.granted
            and not (inner is value or is_placed or widening.is_handle(inner))
        ):
            return v.FOREIGN  # a set that only an annotation shows would be taken for every part of the value
        is_kept = inner is value or is_placed or not widening.matters(inner)
        return value if is_kept else widening.unknown(Reason.DEPTH, inner)

    def _binds_handle(self, partial: v.Partial) -> bool:
        given = (each for argument in partial.arguments for each in argument.values)
        return any(map(self._widening.is_handle, given))

    def _faded(self, value: Value) -> Value:
        """Coarsens a value further: an instance loses its site, and one in a container is lost."""
        inner = v.innermost(value)
        if type(inner) is not v.Instance:
            return value if inner is value or self._widening.matters(value) else v.FOREIGN
        if inner.origin is v.Origin.HANDED_IN:
            return v.HandedIn(derived=True)
        return v.without_site(inner) if inner is value else v.LOST


def _may_multiply(value: Value) -> bool:
    """Whether it is pending, and further steps or containers can make more of it."""
    if type(value) is Pending:
        return not _is_final(value)
    return type(v.innermost(value)) is Pending and not v.is_matched_by_name(value)


def _is_final(pending: Pending) -> bool:
    """Tells whether the value only waits for an order or a None. Few steps lead on from those."""
    kinds = {*map(type, pending.steps)}
    return v.VagueStep not in kinds and (v.OrderStep in kinds or v.IfNoneStep in kinds)


def _holds_closure(closure: v.Closure) -> bool:
    return closure.captured is not None and type(closure.captured.value) is v.Closure


def _exceeds(values: Values, cap: int) -> bool:
    """Tells whether the values pass the cap. Functions and classes cannot multiply, and do not count."""
    return len(values) > cap and len(values) - sum(map(_is_definition, values)) > cap


def _is_definition(value: Value) -> bool:
    inner = value.content if type(value) is v.Holds else value
    return type(inner) is v.Class or (type(inner) is v.Closure and inner.captured is None)
