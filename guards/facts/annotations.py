"""Reads annotations. They give values a type, and reach nothing."""

import ast
from abc import ABC

from guards.facts import model as m
from guards.facts.model import NOTHING
from guards.facts.ordering import last_name, one_or_more
from guards.facts.reader import Reader
from guards.syntax.expressions import quoted_expression

_SCALARS = frozenset({"str", "int", "bool", "float", "bytes", "object", "complex", "Any"})
_WRAPPERS = frozenset(
    {
        "Optional",
        "Union",
        "Final",
        "ClassVar",
        "InitVar",
        "Required",
        "NotRequired",
        "ReadOnly",
        "Awaitable",
        "Mapped",
        "Unpack",
    }
)
_MAPPINGS = frozenset(
    {
        "dict",
        "Dict",
        "Mapping",
        "MutableMapping",
        "defaultdict",
        "DefaultDict",
        "OrderedDict",
        "MappingProxyType",
    }
)
_TYPING_MODULES = ("typing.", "typing_extensions.", "collections.abc.")
_GENERIC_BUILTINS = frozenset({"list", "dict", "set", "frozenset", "tuple", "type"})


class AnnotationReader(Reader, ABC):
    def annotation(self, tree: ast.expr | None, mentions: list[int] | None = None) -> int:
        """The node of a value of this type. The names of the types that it holds go into `mentions`."""
        mentions = [] if mentions is None else mentions
        if isinstance(tree, ast.Constant) and isinstance(tree.value, str):
            return self.annotation(quoted_expression(tree.value), mentions)
        if isinstance(tree, ast.Name | ast.Attribute):
            if last_name(tree) in _SCALARS:
                return NOTHING
            mentions.append(node := self.peek(tree))
            return self.table.of(m.INSTANCE, node)
        if isinstance(tree, ast.BinOp):
            return self.table.union(
                self.annotation(tree.left, mentions), self.annotation(tree.right, mentions)
            )
        if isinstance(tree, ast.Subscript):
            return self._generic(tree, mentions)
        if isinstance(tree, ast.Call):
            self.read(tree)
        return NOTHING

    def _generic(self, tree: ast.Subscript, mentions: list[int]) -> int:
        table = self.table
        name = self.origin(tree.value).rpartition(".")[2] or last_name(tree.value)
        arguments = one_or_more(tree.slice)
        if name == "Literal" or not arguments:
            return NOTHING
        if name == "Annotated":
            for extra in arguments[1:]:
                self.read(extra)  # validators and default factories, which do run
            return self.annotation(arguments[0], mentions)
        if name in ("Callable", "Coroutine"):
            result = self.annotation(arguments[-1])
            return table.box(m.RESULT, result) if name == "Callable" else result
        if name in ("type", "Type"):
            return table.of(m.ATTRIBUTE, self.annotation(arguments[0]), "__class__")
        held = [self.annotation(each, mentions) for each in arguments]
        if name in _WRAPPERS:
            return table.union(*held)
        if name in _MAPPINGS and len(held) == 2:
            boxes = [table.box(m.KEY, held[0]), table.box(m.VALUE, held[1])]
        elif name in ("tuple", "Tuple") and not isinstance(arguments[-1], ast.Constant):
            boxes = [table.box(place, each) for place, each in enumerate(held)]
        else:
            boxes = [table.box(m.ENTERED if name.endswith("ContextManager") else m.EACH, held[0])]
        return table.union(self.annotation(tree.value, mentions), *boxes)

    def is_type_expression(self, tree: ast.expr) -> bool:
        """Whether a value is plainly a type, such as `Optional[socket]` or `socket | None`."""
        if isinstance(tree, ast.Subscript):
            origin = self.origin(tree.value)
            return origin in _GENERIC_BUILTINS or origin.startswith(_TYPING_MODULES)
        if isinstance(tree, ast.BinOp) and isinstance(tree.op, ast.BitOr):
            return any(is_none(side) or self.is_type_expression(side) for side in (tree.right, tree.left))
        return False

    def alias(self, tree: ast.expr) -> int:
        mentions: list[int] = []
        return self.table.add(m.ALIAS, self.annotation(tree, mentions), tuple(mentions))

    def typing_name(self, tree: ast.expr) -> str:
        origin = self.origin(tree)
        return origin.rpartition(".")[2] if origin.startswith(_TYPING_MODULES) else ""


def is_none(tree: ast.expr | None) -> bool:
    return isinstance(tree, ast.Constant) and tree.value is None


def is_optional(annotation: ast.expr | None) -> bool:
    if isinstance(annotation, ast.BinOp):
        return any(is_none(side) or is_optional(side) for side in (annotation.right, annotation.left))
    return isinstance(annotation, ast.Subscript) and last_name(annotation.value) == "Optional"
