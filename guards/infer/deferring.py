"""Calls of pending values. Each is remembered as a step, once for each argument that may matter.

A parameter that is called keeps all that it is given, as a decorator's wrapper needs. Any other callee loses
track of first-party objects, and keeps handles. Most also *relay* what may yet turn out to bear on a rule: in
`self.resolver.locate(self.root)`, the result is pending on the callee, with the pending argument in its step.
"""

from collections.abc import Collection, Iterable, Iterator
from itertools import chain
from typing import TYPE_CHECKING

from guards.infer import values as v
from guards.infer.arguments import blank, each_alone
from guards.infer.fixed_point import OverflowedError
from guards.infer.methods import notable_by_name
from guards.infer.pendings import calls_argument, has_arguments, is_exact, is_speculative, length, relays
from guards.infer.values import Arguments, Pending, Reason, Value, Values

if TYPE_CHECKING:
    from guards.infer.inference import Inference

_LOST = v.only(v.LOST)


class Deferring:
    def __init__(self, inference: "Inference") -> None:
        self._inference = inference
        self._widening = inference.widening

    def results(self, callees: Collection[Pending], arguments: Arguments) -> Iterator[Value]:
        """Returns the pending values for a call of these pending callees."""
        relayed, surplus = self._to_relay(arguments, sum(map(_is_sure, callees)))
        return chain(
            self._steps(callees, arguments, relayed, None),
            *map(self._from_far_table, callees),
            *map(self._widening.given_back, surplus),
        )

    def _from_far_table(self, callee: Pending) -> Iterable[Value]:
        """Past the cap, `x.filters[name](...)` gives what the functions in any `filters` may."""
        match callee.steps[-2:]:
            case v.AttributeStep(name, called=False), v.ItemStep():
                if any(map(v.is_vague, self._widening.further(callee, v.CallStep()))):
                    return self._widening.further(notable_by_name(name), v.VAGUE)
        return ()

    def put_by(self, callees: Iterable[Pending], arguments: Arguments, place: int) -> Iterator[Value]:
        """What a call puts into the argument at that place."""
        others = (*arguments[:place], *blank(arguments[place : place + 1]), *arguments[place + 1 :])
        sure = set(filter(_is_sure, callees))
        relayed, _ = self._to_relay(others, len(sure))
        return filter(is_exact, self._steps(sure, others, relayed, place))

    def _steps(
        self,
        callees: Collection[Pending],
        arguments: Arguments,
        relayed: list[Arguments],
        filling: int | None,
    ) -> Iterator[Pending]:
        if not callees:
            return
        lost = tuple([v.Argument(_LOST, each.keyword, each.unpacked) for each in arguments])
        kept = [lost, *each_alone(arguments, lambda values: filter(self._is_kept, values))]
        for callee in callees:
            if type(callee.slot) is v.ArgumentSlot and not callee.steps:
                shapes: Iterable[Arguments] = self.one_by_one(arguments)
            else:
                shapes = kept + relayed if relayed and _is_sure(callee) else kept
            for each in shapes:
                yield from self._widening.further(callee, v.CallStep(each, filling))

    def _to_relay(self, arguments: Arguments, callees: int) -> tuple[list[Arguments], list[Arguments]]:
        """Returns the argument lists to relay to this many callees, and those that the cap leaves out.

        Callees and arguments multiply. An exact answer may only grow, so past the cap it overflows instead.
        """
        found = [*each_alone(arguments, self._relayed)] if callees else []
        if callees * len(found) <= self._widening.caps.relayed:
            return found, []
        if self._inference.solver.is_exact:
            raise OverflowedError
        return [], found

    def _is_kept(self, value: Value) -> bool:
        return self._widening.is_notable(value) or (type(value) is v.Text and self._widening.matters(value))

    def _relayed(self, values: Values) -> set[Value]:
        """Those that are relayed. A call that nests too many others is taken to give back its arguments."""
        found = set(filter(self._is_relayed, values))
        for each in values - found:
            if type(each) is Pending and relays(each) and type(last := each.steps[-1]) is v.CallStep:
                found |= self._relayed(v.all_given(last.arguments))
        return found

    def _is_relayed(self, value: Value) -> bool:
        inner = value.content if type(value) is v.Holds else value
        if type(inner) is not Pending:
            is_named = type(inner) is v.Closure and inner.captured is None
            return value == v.NONE or is_named or type(inner) is v.Shared or type(inner) is v.Unordered
        if inner is value and inner.steps and type(inner.steps[-1]) is v.CallStep:
            return is_exact(inner) and relays(inner) < self._widening.caps.relays
        return length(inner.steps) <= 1 and _is_sure(inner) and not _is_buried(value, inner)

    def one_by_one(self, arguments: Arguments) -> Iterator[Arguments]:
        """The arguments with no values, and then with each value that matters, alone."""
        yield blank(arguments)
        yield from each_alone(arguments, self._all_carried)

    def _all_carried(self, values: Values) -> Iterator[Value]:
        """Yields each value that matters, as `carried` keeps it.

        Where that drops the calls from a pending value, it also yields the arguments that they may give back.
        """
        for value in filter(self._widening.matters, values):
            yield (carried := self.carried(value))
            if type(value) is Pending and carried != value:
                yield from self._widening.given_on_the_way(value)

    def carried(self, value: Value) -> Value:
        """Simplifies a value that is to be an argument in a step or a partial, so that nesting is bounded."""
        inner = v.innermost(value)
        if type(value) is Pending and calls_argument(value) and relays(value) < self._widening.caps.relays:
            return value
        if type(inner) is Pending and (has_arguments(inner) or _is_buried(value, inner)):
            return Pending(inner.slot, (v.VAGUE,))
        if type(inner) is v.Partial:
            return self._widening.unknown(Reason.DEPTH, inner.function)
        if type(inner) is v.Closure and inner.captured:
            return self._widening.shallow(inner, 0)
        return value


def _is_sure(pending: Pending) -> bool:
    return is_exact(pending) and not is_speculative(pending)


def _is_buried(value: Value, inner: Pending) -> bool:
    """Tells whether `inner` lies deeper in `value` than an argument lies in `*args` or `**kwargs`.

    Such a value is not worth keeping exactly, since a recursion makes many of them.
    """
    is_item = [*map(type, inner.steps)] in ([], [v.ItemStep])
    is_direct = type(value) is v.Holds and value.content is inner and is_item
    return value is not inner and not is_direct
