"""Tells which callees are *opaque*: they send the functions that they are given to run elsewhere."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from guards.catalogue.lookup import matches
from guards.infer import values as v
from guards.infer.calls import first_party
from guards.infer.frames import Frame
from guards.infer.points import Mode, Specialisation
from guards.infer.program import Recalled
from guards.infer.values import Arguments, Term, Value
from guards.ir import nodes as n
from guards.ir import uses as u
from guards.ir.nodes import NodeId

if TYPE_CHECKING:
    from guards.infer.inference import Inference

_DEEPEST = 3  # wrappers around wrappers
_UNTYPED = frozenset({v.Pending, v.HandedIn, v.Shared, v.Home})


class _Wrapper(Term):
    function: v.FunctionId
    receiver: v.Instance | v.Class | None
    depth: int


class Opacity:
    def __init__(self, inference: "Inference") -> None:
        self._inference = inference
        self._outside = outside = inference.outside
        framework = outside.view.framework
        self._context = framework.context.type if framework and framework.context else None
        self._is_asked = bool(framework or outside.opaque)
        self._wrappers: dict[_Wrapper, Recalled[bool]] = {}

    def is_function(self, value: Value) -> bool:
        if type(value) is v.Outside:
            return self._outside.entry(value.name).kind not in ("data", "module")
        return type(value) in (v.Closure, v.Bound, v.Class, v.Partial)

    def without_functions(self, arguments: Arguments) -> Arguments:
        return tuple(
            v.Argument(
                frozenset(v.GRANT if self.is_function(v.innermost(each)) else each for each in one.values),
                one.keyword,
                one.unpacked,
            )
            for one in arguments
        )

    def is_opaque(self, frame: Frame, callee: NodeId) -> bool:
        if any(map(self._is_opaque, frame.values[callee])):
            return True
        if not self._is_asked:
            return False
        written = self._inference.duties.written_names(frame, callee) if self._outside.opaque else ()
        return self._outside.is_listed_opaque(*written) or self._is_of_kept_context(frame, callee)

    def _is_opaque(self, callee: Value) -> bool:
        outside = self._outside
        if type(callee) is v.Outside and outside.entry(callee.name).opaque:
            return True
        owner = callee.owner if type(callee) is v.Method else None
        if (
            type(callee) is v.Method
            and type(owner) is v.Object
            and outside.member(owner.type_name, callee.name).opaque
        ):
            return True
        return bool(outside.opaque) and outside.is_listed_opaque(*self._inference.duties.names(callee))

    def _is_of_kept_context(self, frame: Frame, callee: NodeId) -> bool:
        """Tells whether the callee is an opaque method of a stored object, as in `self.ctx.run(...)`.

        The attribute's slot is filled too late to decide this, so the text of its class must tell. If that
        does not, the call is followed, since the object may be any other with a method of that name.
        """
        method = frame.nodes[callee]
        if type(method) is not n.Attribute:
            return False
        owners = self._owners(frame, method)
        if any(self._is_opaque(v.Method(each, method.name)) for each in owners):
            return True
        return v.Pending not in map(type, owners) and self._may_be_context(owners, method.name)

    def _owners(self, frame: Frame, method: n.Attribute) -> set[Value]:
        owners = set(frame.values[method.base])
        if v.Pending in map(type, owners):
            owners.update(self._described(frame, method.base))
        return owners

    def _may_be_context(self, owners: set[Value], method: str) -> bool:
        """Tells whether untyped owners may be the SDK's context, going by the method's name alone.

        An SDK hands its context to callbacks too, where nothing else shows the type.
        """
        if self._context is None or not owners or not _UNTYPED.issuperset(map(type, owners - {v.NONE})):
            return False
        return any(matches(method, each) for each in self._outside.catalogue.tables[self._context]["opaque"])

    def _described(self, frame: Frame, index: NodeId) -> Iterator[Value]:
        node, inference = frame.nodes[index], self._inference
        if type(node) is n.Attribute:
            for each in frame.values[node.base]:
                if type(each) is v.Instance:
                    yield from inference.members.described(each, inference.classes.lookup(each.id, node.name))

    def forwards(self, frame: Frame, callee: NodeId, depth: int = 0) -> bool:
        """Whether to name a function in the callee's arguments is no use of it. The call is still followed.

        So it is for a boundary's decorator, as in `DBOS.step()(fetch)`, for a method of what may be the SDK's
        context, and for the project's wrapper around an opaque callee, if it calls no argument itself.
        """
        if v.Marker(v.Duty.BOUNDARY) in self._inference.duties.callees(frame, callee):
            return True
        if not self._is_asked:
            return False
        method = frame.nodes[callee]
        if type(method) is n.Attribute and self._may_be_context(self._owners(frame, method), method.name):
            return True
        recall = self._inference.solver.recall
        return depth < _DEEPEST and any(
            recall(self._wrappers, _Wrapper(each.function, each.receiver, depth), self._is_wrapper)
            for each in first_party(frame.values[callee])
        )

    def _is_wrapper(self, wrapper: _Wrapper) -> bool:
        program = self._inference.program
        function, code = program.function(wrapper.function), program.code(wrapper.function.symbol)
        nodes, parameters = code.body.nodes, [each.node for each in function.inputs]
        bindings = [v.Binding(parameters.pop(0), wrapper.receiver)] if wrapper.receiver and parameters else []
        frame = Frame(code, Specialisation(wrapper.function, frozenset(bindings), Mode.OPEN))
        self._inference.evaluator.fill(frame, function.needed)
        found = False
        for call in (nodes[each.node] for each in function.uses if type(each) is u.Calls):
            assert isinstance(call, n.Call)
            if _source(call.callee, nodes) in parameters:
                return False
            if any(_source(each.node, nodes) in parameters for each in call.arguments):
                found |= self.is_opaque(frame, call.callee) or self.forwards(
                    frame, call.callee, wrapper.depth + 1
                )
        return found


def _source(index: NodeId, nodes: tuple[n.Node, ...]) -> NodeId:
    """Returns the node beneath any narrowing, so that `f` under `if f:` is still the parameter."""
    while type(node := nodes[index]) is n.Narrowed or type(node) is n.Filtered:
        index = node.value
    return index
