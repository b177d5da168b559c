"""Tells which callees are *opaque*: they send the functions that they are given to run elsewhere."""

from guards.infer import values as v
from guards.infer.evaluator import Frame
from guards.infer.inference import Inference
from guards.infer.values import Arguments, Value
from guards.ir import nodes as n
from guards.ir.nodes import NodeId


def is_function(inference: Inference, value: Value) -> bool:
    if type(value) is v.Outside:
        return inference.outside.entry(value.name).kind not in ("data", "module")
    return type(value) in (v.Closure, v.Bound, v.Class, v.Partial)


class OpaqueCalls:
    def __init__(self, inference: Inference, frame: Frame) -> None:
        self._inference = inference
        self._outside = inference.outside
        self._frame = frame

    def is_opaque(self, callee: NodeId) -> bool:
        values = self._frame.values[callee]
        return any(map(self._is_opaque, values)) or (
            bool(self._outside.opaque) and self._is_named_opaque(callee)
        )

    def without_functions(self, arguments: Arguments) -> Arguments:
        return tuple(
            v.Argument(
                frozenset(
                    v.GRANT if is_function(self._inference, v.innermost(each)) else each
                    for each in one.values
                ),
                one.keyword,
                one.unpacked,
            )
            for one in arguments
        )

    def _is_opaque(self, callee: Value) -> bool:
        outside, program = self._outside, self._inference.program
        if type(callee) is v.Outside:
            entry = outside.entry(callee.name)
            return entry.opaque or (
                bool(outside.opaque) and outside.is_listed_opaque(callee.name, entry.name)
            )
        if type(callee) is v.Method and type(callee.owner) is v.Object:
            return outside.member(callee.owner.type_name, callee.name).opaque
        if not outside.opaque:
            return False
        match callee:
            case v.Closure(function) | v.Bound(v.Closure(function)):
                return outside.is_listed_opaque(program.name(function.symbol))
            case v.Class(made):
                return outside.is_listed_opaque(program.class_name(made))
        return False

    def _is_named_opaque(self, callee: NodeId) -> bool:
        """The policy may name the callee by a re-export, or by the variable that holds its object."""
        frame, names = self._frame, []
        node, suffix = frame.nodes[callee], ""
        while type(node) is n.Attribute:
            suffix = f".{node.name}{suffix}"
            names += [each.name + suffix for each in frame.values[node.base] if type(each) is v.Module]
            node = frame.nodes[node.base]
        if type(node) is n.Global:
            targets = self._inference.resolver.variable(frame.code.id.module, node.name)
            names += [name + suffix for target in targets for name in target.through]
        return self._outside.is_listed_opaque(*names)
