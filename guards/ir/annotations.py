"""Reads annotations. They give values a type, and reach nothing."""

import ast
from typing import TYPE_CHECKING

from guards.ir import nodes as n
from guards.ir.conditions import written_as
from guards.ir.nodes import NO_NODE, NodeId, Scalar
from guards.ir.trees import is_none, last_name, one_or_more
from guards.syntax.expressions import quoted_expression

if TYPE_CHECKING:
    from guards.ir.lower import Lowering

_SCALARS = {
    **dict.fromkeys(("str", "bytes"), Scalar.TEXT),
    **dict.fromkeys(("int", "bool", "float", "complex"), Scalar.NUMBER),
}
_WRAPPERS = frozenset(
    "Optional Union Final ClassVar InitVar Required NotRequired ReadOnly Awaitable Mapped Unpack".split()  # noqa: SIM905
)
_MAPPINGS = frozenset(
    "dict Dict Mapping MutableMapping defaultdict DefaultDict OrderedDict MappingProxyType ChainMap".split()  # noqa: SIM905
)
_GENERIC_BUILTINS = frozenset({"list", "dict", "set", "frozenset", "tuple", "type"})


class Annotations:
    def __init__(self, lowering: "Lowering") -> None:
        self._code = lowering

    def read(self, tree: ast.expr | None, mentions: list[NodeId] | None = None) -> NodeId:
        """The node of a value of this type. The names of the types that it holds go into `mentions`."""
        code = self._code
        mentions = [] if mentions is None else mentions
        match tree:
            case ast.Name(name) if name in _SCALARS and code.names.origin(tree) == name:
                return code.table.scalar(_SCALARS[name])
            case ast.Name() | ast.Attribute():
                mentions.append(node := code.names.peek(tree))
                return code.table.add(n.InstanceOf(node))
            case ast.Constant(str(text)):
                return self.read(quoted_expression(text), mentions)
            case ast.Constant(None):
                return code.table.scalar(Scalar.NONE)
            case ast.BinOp(left, _, right):
                return code.table.union(self.read(left, mentions), self.read(right, mentions))
            case ast.Subscript():
                return self._generic(tree, mentions)
            case ast.Call():
                code.expressions.read(tree)
                mentions.append(code.names.peek(tree.func))
        return NO_NODE

    def _generic(self, tree: ast.Subscript, mentions: list[NodeId]) -> NodeId:
        code, table = self._code, self._code.table
        name = code.names.origin(tree.value).rpartition(".")[2] or last_name(tree.value)
        arguments = one_or_more(tree.slice)
        if name == "Literal" or not arguments:
            may_be_false = any(written_as(each) is n.Test.FALSE for each in arguments)
            return table.union(
                table.scalar(Scalar.OTHER), table.scalar(Scalar.FALSE) if may_be_false else NO_NODE
            )
        if name == "Annotated":
            for extra in arguments[1:]:
                code.expressions.read(extra)  # validators and default factories, which do run
            return self.read(arguments[0], mentions)
        if name == "Coroutine":
            return self.read(arguments[-1])
        if name == "Callable":
            function = table.add(n.InstanceOf(code.names.peek(tree.value), bare=False))
            result = self.read(arguments[-1]) or table.add(n.InstanceOf(NO_NODE))
            return table.union(function, table.holding(n.RESULT, result))
        if name in ("type", "Type"):
            return table.add(n.Attribute(self.read(arguments[0]), "__class__"))
        held = [self.read(each, mentions) for each in arguments]
        if name in _WRAPPERS:
            return table.union(*held, table.scalar(Scalar.NONE) if name == "Optional" else NO_NODE)
        if name in _MAPPINGS and len(held) == 2:
            parts = [table.holding(n.KEY, held[0]), table.holding(n.VALUE, held[1], written_out=True)]
        elif name in ("tuple", "Tuple") and not isinstance(arguments[-1], ast.Constant):
            parts = [table.holding(n.position(at), each, written_out=True) for at, each in enumerate(held)]
        else:
            part = n.ENTERED if name.endswith("ContextManager") else n.KEY if name == "Counter" else n.ELEMENT
            parts = [table.holding(part, held[0], written_out=True)]
        mentions.append(generic := code.names.peek(tree.value))
        if not self.is_type(tree):
            parts.append(table.add(n.TypeArguments(generic, table.union(*held))))
        return table.union(table.add(n.InstanceOf(generic, bare=False)), *parts)

    def is_type(self, tree: ast.expr) -> bool:
        """Whether a value is plainly a type, such as `Optional[socket]` or `socket | None`."""
        names = self._code.names
        if isinstance(tree, ast.Subscript):
            return names.origin(tree.value) in _GENERIC_BUILTINS or bool(names.typing_name(tree.value))
        if isinstance(tree, ast.BinOp) and isinstance(tree.op, ast.BitOr):
            return any(is_none(side) or self.is_type(side) for side in (tree.right, tree.left))
        return False

    def alias(self, tree: ast.expr) -> NodeId:
        """A type that is used as a value. `set[str]` and `Clock` can be called, and then are the class."""
        mentions: list[NodeId] = []
        instances = self.read(tree, mentions)
        if isinstance(tree, ast.Constant) and isinstance(tree.value, str):
            return self._code.table.add(n.Alias(instances, tuple(mentions)))
        if isinstance(tree, ast.Subscript) and self._code.names.typing_name(tree.value) == "Annotated":
            tree = one_or_more(tree.slice)[0]
        named = self._code.names.peek(tree.value if isinstance(tree, ast.Subscript) else tree)
        return self._code.table.add(n.Alias(instances, tuple(mentions), named))
