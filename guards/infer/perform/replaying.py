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
        self._spawners = frozenset(framework.spawners if framework else ())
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
        if not (self._spawners and frame.call):
            return
        given = _under_way(frame, call)
        coroutines = [each for each in _calls(frame) if each.node in given]
        if coroutines and self._spawns(frame, call, set()):
            for use in coroutines:
                for callee in self._helpers(frame, _call_at(frame, use)):
                    if self._starts_step(callee, set(), is_late=False):
                        yield Sink("order", self._name(callee.function), Way.LATE_STEP)

    def _spawns(self, frame: Frame, call: n.Call, seen: set[v.FunctionId]) -> bool:
        """Whether it calls a spawner, or a helper that passes its own arguments to one."""
        names = (name for each in self._callees(frame, call) for name in self._inference.duties.names(each))
        if not self._spawners.isdisjoint(names):
            return True
        for helper in self._helpers(frame, call):
            if helper.function in seen:
                continue
            seen.add(helper.function)
            parameters = {each.node for each in self._program.function(helper.function).inputs}
            inner = self._frame_of(helper)
            for one in (_call_at(inner, each) for each in _calls(inner)):
                if not parameters.isdisjoint(_under_way(inner, one)) and self._spawns(inner, one, seen):
                    return True
        return False

    def _frame_of(self, call: Specialisation) -> Frame:
        frame = Frame.of(call, self._program)
        self._inference.evaluator.fill(frame, self._program.function(call.function).needed)
        return frame

    def _callees(self, frame: Frame, call: n.Call) -> v.Values:
        """An attribute's slot is filled too late for this, so the text of its class must tell."""
        return self._inference.members.as_described(frame.values[call.callee])

    def _helpers(self, frame: Frame, call: n.Call) -> Iterator[Specialisation]:
        """The functions that run as a part of their caller. A child workflow numbers its own steps.

        Of their arguments, each is told only of its receiver and of the steps.
        """
        callees, is_step = self._callees(frame, call), self._is_step
        for each in () if any(map(is_step, callees)) else first_party(callees):
            function = self._program.function(each.function)
            given = self._inference.calls.given(each, function, frame.arguments(call.arguments), v.NO_VALUE)
            bindings = (
                v.Binding(
                    parameter, value if value in (each.receiver, v.OMITTED) or is_step(value) else v.HANDED_IN
                )
                for parameter, values in given.items()
                for value in values
            )
            yield Specialisation(each.function, frozenset([*bindings, *each.captured]), Mode.OPEN)

    def _is_step(self, callee: Value) -> bool:
        is_listed = any(name in self._starters for name in self._inference.duties.names(callee))
        function = callee.function if type(callee) is v.Bound else callee
        has_duty = type(function) is v.Closure and bool(self._inference.duties.of(function.function))
        return is_listed or has_duty or (type(callee) is v.Marker and callee.applied)

    def _starts_step(
        self, call: Specialisation, seen: set[tuple[Specialisation, bool]], *, is_late: bool
    ) -> bool:
        """Whether it starts one after an `await`, or at all if it `is_late` already."""
        if (call, is_late) in seen:
            return False
        seen.add((call, is_late))
        frame = self._frame_of(call)
        for use in _calls(frame):
            inner, late = _call_at(frame, use), is_late or use.after_await
            if late and any(map(self._is_step, self._callees(frame, inner))):
                return True
            if any(self._starts_step(each, seen, is_late=late) for each in self._helpers(frame, inner)):
                return True
        return False


def _calls(frame: Frame) -> Iterator[u.Calls]:
    return (each for each in frame.uses if type(each) is u.Calls)


def _under_way(frame: Frame, call: n.Call) -> set[n.NodeId]:
    """The nodes that the call's arguments come of, less those that an `await` has brought to an end."""
    given = set(n.needed_for([each.node for each in call.arguments], frame.nodes))
    ended = [each.node for each in _calls(frame) if each.awaited and each.node in given]
    return given.difference(n.needed_for(ended, frame.nodes))


def _call_at(frame: Frame, use: u.Calls) -> n.Call:
    call = frame.nodes[use.node]
    assert isinstance(call, n.Call)
    return call
