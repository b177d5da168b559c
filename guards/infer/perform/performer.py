"""Takes each operation to the part that performs it."""

from collections.abc import Callable, Mapping
from typing import Any

from guards.infer import operations as o
from guards.infer.effects import Effect
from guards.infer.inference import Inference
from guards.infer.operations import Operation
from guards.infer.perform.accessing import Accessing
from guards.infer.perform.building import Building
from guards.infer.perform.changing import Changing
from guards.infer.perform.commuting import Commuting
from guards.infer.perform.constructing import Constructing
from guards.infer.perform.creating import Creating
from guards.infer.perform.exposing import Exposing
from guards.infer.perform.invoking import Invoking
from guards.infer.perform.naming import Naming
from guards.infer.perform.opening import Opening
from guards.infer.perform.outcome import Outcome
from guards.infer.perform.outside_calls import OutsideCalls
from guards.infer.perform.replaying import Replaying
from guards.infer.program import Recalled


class Performer:
    def __init__(self, inference: Inference) -> None:
        self._program = inference.program
        self._known: dict[Operation, Recalled[frozenset[Effect]]] = {}
        self.naming = Naming(inference)
        self.building = Building(inference, self.naming)
        self.constructing = Constructing(inference, self.building)
        self.creating = Creating(inference, self.constructing)
        self.changing = Changing(inference)
        self.replaying = Replaying(inference)
        invoking = Invoking(inference, self.constructing, self.building, OutsideCalls(inference))
        commuting = Commuting(inference)
        accessing, opening = Accessing(inference, self.naming), Opening(inference)
        self._parts: Mapping[type, Callable[[Any, Outcome], None]] = {
            o.Access: accessing.access,
            o.Dispatch: accessing.dispatch,
            o.Invoke: invoking.invoke,
            o.Operate: invoking.operate,
            o.Iterate: invoking.iterate,
            o.Open: opening.open,
            o.Offer: opening.offer,
            o.Release: opening.release,
            o.Enter: opening.enter,
            o.Build: self.building.build,
            o.Store: self.changing.store,
            o.Change: self.changing.change,
            o.Expose: Exposing(inference).expose,
            o.Loop: commuting.loop,
            o.Repeat: commuting.repeat,
        }

    def outcome(self) -> Outcome:
        return Outcome(self._perform)

    def effects(self, operation: Operation) -> frozenset[Effect]:
        return self._program.recall(self._known, operation, self._gather)

    def _gather(self, operation: Operation) -> frozenset[Effect]:
        outcome = self.outcome()
        outcome.do(operation)
        return frozenset(outcome.effects)

    def _perform(self, operation: Operation, outcome: Outcome) -> None:
        self._parts[type(operation)](operation, outcome)
