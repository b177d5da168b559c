"""Where release 0.1 may have seen `order`, `state` or a missing seed, though the code is clean.

It knew less of where a set's order ends up, and of which object a change is made to. Its users waived those
places, and such a waiver must not fail their next run. Nothing that is suspected here is ever reported.
"""

from collections.abc import Iterator, Sequence

from guards.catalogue.behaviour import Trait
from guards.infer import values as v
from guards.infer.effects import Effect, Placed, Sink, Way
from guards.infer.frames import Frame
from guards.infer.inference import Inference
from guards.infer.operations import Expose
from guards.infer.perform.performer import Performer
from guards.infer.sharing import can_be_filled
from guards.infer.values import Value, Values
from guards.ir import nodes as n
from guards.ir import uses as u
from guards.ir.uses import CHANGING_METHODS, Exposure, Use

_STATE = Sink("state", "<suspected>", Way.CHANGED)
_UNSEEDED = Sink("random", "<suspected>")
_CONTAINERS = (v.LIST, v.DICT)


class Suspecting:
    def __init__(self, inference: Inference, performer: Performer, frame: Frame) -> None:
        self._inference = inference
        self._performer = performer
        self._frame = frame

    def effects(self, uses: Sequence[Use]) -> Iterator[Placed]:
        frame = self._frame
        wanted = (node for use in uses for node in u.nodes_of(use))
        self._inference.evaluator.fill(frame, n.needed_for(wanted, frame.nodes))
        has_shared = any(map(_is_shared, frame.values.values()))
        for use in uses:
            yield from (Placed(use.offset, each) for each in self._order(use))
            given = self._handed_on(use)
            is_container = _is_shared(given) or not given.isdisjoint(_CONTAINERS)
            if (has_shared and (is_container or self._changes(use))) or any(map(self._remembers, given)):
                yield Placed(use.offset, _STATE)
            if type(use) is u.Calls and use.reseeded:
                yield Placed(use.offset, _UNSEEDED)

    def _order(self, use: Use) -> frozenset[Effect]:
        """The use goes through a set, or gives one to code that may."""
        values = self._frame.values
        taken = values[use.node] if type(use) is u.Iterates or type(use) is u.Loops else v.NO_VALUE
        ties = type(use) is u.Calls and use.ties
        if (call := self._call_in(use)) and (ties or not all(map(self._is_orderless, values[call.callee]))):
            taken = v.all_given(self._frame.arguments(call.arguments))
        return self._performer.effects(Expose(taken, Exposure.SEQUENCE))

    def _is_orderless(self, callee: Value) -> bool:
        outside = self._inference.outside
        if type(callee) is not v.Outside:
            return False
        entry = outside.entry(callee.name)
        return Trait.ORDERLESS in outside.behaviour.traits(entry.name) and not entry.iterates

    def _changes(self, use: Use) -> bool:
        if call := self._call_in(use):
            return n.last_name(self._frame.nodes[call.callee]) in CHANGING_METHODS
        return type(use) in (u.Changes, u.Stores) or (type(use) is u.Grows and use.in_place)

    def _handed_on(self, use: Use) -> Values:
        """What the use returns, or gives to first-party code."""
        frame = self._frame
        if (call := self._call_in(use)) and any(map(v.is_code, frame.values[call.callee])):
            return v.all_given(frame.arguments(call.arguments))
        return frame.values[use.node] if type(use) is u.Keeps and not use.as_variable else v.NO_VALUE

    def _remembers(self, value: Value) -> bool:
        return type(value) is v.Closure and self._inference.program.function(value.function).stateful

    def _call_in(self, use: Use) -> n.Call | None:
        node = self._frame.nodes[use.node] if type(use) is u.Calls else None
        return node if type(node) is n.Call else None


def _is_shared(values: Values) -> bool:
    """Whether they may be, or hold, a container that outlives a call."""
    inner = set(map(v.innermost, values))
    return any(map(can_be_filled, inner)) or (
        v.Shared in map(type, inner) and not inner.isdisjoint(_CONTAINERS)
    )
