"""What goes wrong only because a framework replays a workflow and skips its steps."""

from collections.abc import Iterable, Iterator

from guards.infer import values as v
from guards.infer.calls import first_party
from guards.infer.effects import Sink, Way, When
from guards.infer.frames import Frame
from guards.infer.inference import Inference
from guards.infer.points import Mode, Specialisation
from guards.infer.values import Value
from guards.ir import nodes as n
from guards.ir import uses as u
from guards.policy.names import Names


class Replaying:
    def __init__(self, inference: Inference) -> None:
        self._inference = inference
        self._program = inference.program
        self._framework = framework = inference.outside.view.framework
        self._starters = Names(framework.step_starters if framework else ())

    def lost_changes(self, frame: Frame, steps: Iterable[Value]) -> Iterator[Sink]:
        """Yields a sink for each step that is defined in this function and changes its variables.

        A replay does not run the step, so the change is lost.
        """
        if not (self._framework and frame.call):
            return
        inside = f"{self._name(frame.call.function)}."
        for callee in first_party(steps):
            if self._program.function(callee.function).stateful and self._name(callee.function).startswith(
                inside
            ):
                yield Sink("state", self._name(callee.function), Way.LOST_ON_REPLAY, When.NAMED)

    def _name(self, function: v.FunctionId) -> str:
        return f"{function.symbol.module}.{self._program.function(function).name}"

    def late_steps(self, frame: Frame, call: n.Call) -> Iterator[Sink]:
        """Yields a sink for each coroutine that the call spawns, and that starts a step after an `await`.

        Where steps are numbered as they start, coroutines that run side by side race for the numbers.
        """
        if not (self._framework and self._framework.spawners and frame.call):
            return
        names = {name for each in frame.values[call.callee] for name in self._inference.duties.names(each)}
        if names.isdisjoint(self._framework.spawners):
            return
        given = set(n.needed_for([each.node for each in call.arguments], frame.nodes))
        for use in self._program.function(frame.call.function).uses:
            if type(use) is u.Calls and use.node in given and not use.awaited:
                for callee in self._helpers(self._callees(frame, use)):
                    if self._starts_step(callee, set(), is_late=False):
                        yield Sink("order", self._name(callee.function), Way.LATE_STEP)

    def _callees(self, frame: Frame, use: u.Calls) -> v.Values:
        call = frame.nodes[use.node]
        assert isinstance(call, n.Call)
        return frame.values[call.callee]

    def _helpers(self, callees: v.Values) -> Iterator[Specialisation]:
        """The functions that run as a part of their caller. A child workflow numbers its own steps."""
        if not any(map(self._is_step, callees)):
            for each in first_party(callees):
                inputs = self._program.function(each.function).inputs
                receiver = [v.Binding(inputs[0].node, each.receiver)] if each.receiver and inputs else []
                yield Specialisation(each.function, frozenset([*receiver, *each.captured]), Mode.OPEN)

    def _is_step(self, callee: Value) -> bool:
        is_listed = any(name in self._starters for name in self._inference.duties.names(callee))
        function = callee.function if type(callee) is v.Bound else callee
        has_duty = type(function) is v.Closure and bool(self._inference.duties.of(function.function))
        return is_listed or has_duty or (type(callee) is v.Marker and callee.applied)

    def _starts_step(
        self, call: Specialisation, seen: set[tuple[v.FunctionId, bool]], *, is_late: bool
    ) -> bool:
        """Whether it starts one after an `await`, or at all if it `is_late` already."""
        if (call.function, is_late) in seen:
            return False
        seen.add((call.function, is_late))
        function, frame = (
            self._program.function(call.function),
            Frame.of(call, self._program),
        )
        self._inference.evaluator.fill(frame, function.needed)
        for use in function.uses:
            if type(use) is u.Calls:
                callees, late = self._callees(frame, use), is_late or use.after_await
                if late and any(map(self._is_step, callees)):
                    return True
                if any(self._starts_step(each, seen, is_late=late) for each in self._helpers(callees)):
                    return True
        return False
