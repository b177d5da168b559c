"""Which functions are entry points, and which run elsewhere.

A decorator that the scope names is a `Marker`. It is a value like any other, so it is found through an alias,
and through a decorator of the project's own that applies it.
"""

from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

from guards.infer import values as v
from guards.infer.values import Arguments, Duty, Value, Values
from guards.ir import nodes as n
from guards.ir.nodes import NodeId, Test

if TYPE_CHECKING:
    from guards.infer.frames import Frame
    from guards.infer.inference import Inference

_DEFINITIONS = frozenset({v.Closure, v.Bound, v.Class, v.Partial, v.Described, v.Marker})
_ELSEWHERE = frozenset({Duty.BOUNDARY, Duty.ACTIVITY})
_SUBJECTS = (None, "cls", "fn", "func", "function")
_DATA = frozenset({v.Instance, v.Object, v.Holds})

_OF_METHODS = frozenset(v.Marker(each, applied=True) for each in (Duty.ENTRY, Duty.BOUNDARY))


class Duties:
    def __init__(self, inference: "Inference") -> None:
        self._inference = inference
        self._outside = inference.outside
        self._given = inference.outside.duties

    def of(self, function: v.FunctionId) -> set[Duty]:
        if not self._given:
            return set()
        at_import = self._inference.evaluator.at_import
        return {
            each.duty
            for node in self._inference.program.function(function).decorations
            for each in at_import(function.symbol, node)
            if type(each) is v.Marker and each.applied
        }

    def runs_elsewhere(self, value: Value) -> bool:
        """Whether handing the value on leads to no code that runs here."""
        function = value.function if type(value) is v.Bound else value
        if type(function) is v.Marker:
            return function.applied and function.duty in _ELSEWHERE
        return type(function) is v.Closure and not _ELSEWHERE.isdisjoint(self.of(function.function))

    def is_entry_class(self, made: v.ClassId) -> bool:
        """Whether it inherits from an entry point."""
        if not self._given:
            return False
        lineage, program = self._inference.classes.lineage(made), self._inference.program
        bases = (*map(program.class_name, lineage.classes[1:]), *lineage.outside)
        return Duty.ENTRY in map(
            self._given.get, (name for each in bases for name in self._outside.ancestry(each))
        )

    def is_made_beforehand(self, made: v.ClassId) -> bool:
        """Whether only its methods are entry points or steps, as with DBOS. No root runs its constructor."""
        if not self._given or self.is_entry_class(made):
            return False
        inference = self._inference
        decorated = inference.evaluator.at_import(made.symbol, inference.program.class_(made).decorated)
        if v.Marker(Duty.ENTRY, applied=True) in decorated:
            return False
        lookups = (inference.classes.lookup(made, name) for name in inference.classes.names(made))
        members = (each for lookup in lookups for each in lookup.definitions)
        held = (value for each in members for value in inference.evaluator.at_import(each.symbol, each.node))
        return not _OF_METHODS.isdisjoint(held)

    def callees(self, frame: "Frame", node: NodeId) -> Values:
        """The values of a callee, with a marker for each that gives a duty."""
        values = frame.values[node]
        if not self._given:
            return values
        if written := set(filter(None, map(self._given.get, self.written_names(frame, node)))):
            return frozenset(map(v.Marker, written))
        return frozenset(self._as_marker(each) or each for each in values)

    def _as_marker(self, callee: Value) -> v.Marker | None:
        duty = next(filter(None, map(self._given.get, self.names(callee))), None)
        return v.Marker(duty) if duty and type(callee) is not v.Class else None

    def names(self, callee: Value) -> Iterator[str]:
        """The dotted names that a policy may know the callee by."""
        outside, program = self._outside, self._inference.program
        match callee:
            case v.Outside(name):
                yield from (name, outside.entry(name).name)
            case v.Method(v.Object(type_name), name):
                yield from (f"{each}.{name}" for each in outside.ancestry(type_name))
            case v.Inherited(base, name):
                yield from (f"{each}.{name}" for each in outside.ancestry(base))
            case v.Closure(function) | v.Bound(v.Closure(function)):
                yield from () if program.function(function).nested else [program.name(function.symbol)]
            case v.Class(made):
                yield program.class_name(made)
            case v.Partial(function):
                yield from self.names(function)

    def written_names(self, frame: "Frame", callee: NodeId) -> list[str]:
        """A policy may also name a callee by a re-export, or by the variable that holds its object."""
        names = []
        node, suffix = frame.nodes[callee], ""
        while type(node) is n.Attribute:
            suffix = f".{node.name}{suffix}"
            names += [each.name + suffix for each in frame.values[node.base] if type(each) is v.Module]
            node = frame.nodes[node.base]
        if type(node) is n.Global:
            targets = self._inference.resolver.variable(frame.code.id.module, n.Global(node.name))
            names += [name + suffix for target in targets for name in target.through]
        return names if suffix or v.Class not in map(type, frame.values[callee]) else self._decorating(names)

    def _decorating(self, names: list[str]) -> list[str]:
        """Drops the entry points from the names of a class that is called.

        Calling such a class gives no duty. It makes an instance, which may itself be a decorator.
        """
        return [each for each in names if self._given.get(each) is not Duty.ENTRY]

    def result(self, marker: v.Marker, arguments: Arguments) -> Iterator[Value]:
        """Yields what a call of a marker gives, as in `@step`, `@step(retries=3)` or a call of the step."""
        if marker.applied:
            yield from [v.GRANT] if marker.duty is Duty.BOUNDARY else ()
            return
        given = decorated(arguments)
        if _DEFINITIONS.isdisjoint(map(type, given)):
            yield marker  # it was given its options
        if kept := [each for each in given if type(v.innermost(each)) in (*_DEFINITIONS, v.Pending)]:
            yield v.Marker(marker.duty, applied=True)
            yield from () if marker.duty is Duty.BOUNDARY else kept

    def supplied(self, function: v.FunctionId) -> Arguments:
        """What the framework passes before a call's own arguments."""
        framework = self._outside.view.framework
        if framework and framework.children and framework.context and Duty.CHILD in self.of(function):
            return (v.Argument(v.only(v.Object(framework.context.type))),)
        return ()

    def declared_result(self, function: v.FunctionId) -> Values:
        """Returns the result of a function that runs elsewhere: data, of its annotated return type."""
        declared = self._inference.program.function(function).declared
        return self._inference.evaluator.at_import(function.symbol, declared) or v.only(v.GRANT)

    def remote_result(self, arguments: Arguments) -> Iterator[Value]:
        """Yields the result of an SDK call that runs a function elsewhere, as in `execute_activity(f)`."""
        for place, argument in enumerate(arguments):
            if argument.keyword in ("result_type", "type_hint"):
                yield from self._inference.grants.instances(argument.values, bare=True)
            for value in argument.values:
                function = value.function if type(value) is v.Bound else value
                if type(function) is v.Closure:
                    yield from self.declared_result(function.function)
                elif type(value) is v.Pending and not place:
                    yield from self._inference.widening.further(value, v.AttributeStep(v.DECLARED))
                elif type(value) in _DATA and not place and argument.keyword is None:
                    yield value  # a step that was called with its arguments, and is run now

    def always(self, functions: Iterable[Value], test: Test) -> bool:
        """Whether, in a workflow, a call of any of these is sure to pass the test."""
        framework = self._outside.view.framework
        if framework is None or not functions:
            return False
        known = framework.true_inside if test is Test.GIVES_TRUE else framework.false_inside
        return all(any(name in known for name in self.names(each)) for each in functions)


def decorated(arguments: Arguments) -> Values:
    """What a decorator is applied to."""
    is_given = bool(arguments) and not arguments[0].unpacked and arguments[0].keyword in _SUBJECTS
    return arguments[0].values if is_given else v.NO_VALUE
