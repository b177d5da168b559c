"""What an annotation says that a value is."""

import ast
from collections.abc import Callable

from guards.fixes.kinds import model as k
from guards.fixes.texts import parsed
from guards.fixes.trees import Tree

_ATOMS = {
    "builtins.str": k.Atom.TEXT,
    "typing.LiteralString": k.Atom.TEXT,
    "builtins.bytes": k.Atom.BYTES,
    "builtins.int": k.Atom.INTEGER,
    "pathlib.Path": k.Atom.PATH,
}
_ORDERED = ("Collection", "Generator", "Iterable", "Iterator", "Sequence")
_FORMS = {
    **dict.fromkeys(("builtins.set", "typing.Set"), k.Form.SET),
    **dict.fromkeys(("builtins.frozenset", "typing.FrozenSet"), k.Form.FROZEN_SET),
    **dict.fromkeys(("collections.abc.Set", "typing.AbstractSet"), k.Form.ANY_SET),
    **dict.fromkeys(("collections.abc.MutableSet", "typing.MutableSet"), k.Form.ANY_SET),
    **dict.fromkeys(("builtins.list", "typing.List"), k.Form.LIST),
    **{f"{home}.{name}": k.Form.OTHER for home in ("typing", "collections.abc") for name in _ORDERED},
}
_TABLES = frozenset(
    """builtins.dict collections.OrderedDict collections.abc.Mapping collections.abc.MutableMapping
    collections.defaultdict typing.DefaultDict typing.Dict typing.Mapping
    typing.MutableMapping""".split()  # noqa: SIM905
)
_TRANSPARENT = ("typing.Annotated", "typing.ClassVar", "typing.Final")
SILENT = ("typing.Final", "typing.ClassVar", "typing.TypeAlias")
"""With no arguments, these leave it to the value to say what it is."""


class Annotations:
    def __init__(self, evaluate: Callable[[Tree, ast.expr], k.Kinds]) -> None:
        self._evaluate = evaluate
        self._open: set[ast.expr] = set()

    def of(self, tree: Tree, node: ast.expr) -> k.Kinds:
        if node in self._open:  # a recursive alias
            return k.UNKNOWN
        self._open.add(node)
        try:
            return self._read(tree, node)
        finally:
            self._open.remove(node)

    def _read(self, tree: Tree, node: ast.expr) -> k.Kinds:
        match node:
            case ast.Constant(value=None):
                return k.NONE
            case ast.Constant(value=str(text)):
                return self._quoted(tree, node, text)
            case ast.BinOp(left, ast.BitOr(), right):
                return self.of(tree, left) | self.of(tree, right)
            case ast.Subscript(generic, inside):
                arguments = inside.elts if isinstance(inside, ast.Tuple) else [inside]
                name = k.outside_name(self._evaluate(tree, generic))
                return self._applied(tree, name, arguments) if name and arguments else k.UNKNOWN
        return k.joined(map(self._named, self._evaluate(tree, node)))

    def _quoted(self, tree: Tree, node: ast.expr, text: str) -> k.Kinds:
        match parsed(text.strip()):
            case ast.Module(body=[ast.Expr(expression)]):
                tree.adopt(expression, node)
                return self.of(tree, expression)
        return k.UNKNOWN

    def _named(self, kind: k.Kind) -> k.Kinds:
        match kind:
            case k.Outside(name) if name in _FORMS:
                return k.only(k.Group(_FORMS[name], k.UNKNOWN, declared=True))
            case k.Outside(name) if name in _ATOMS:
                return k.only(_ATOMS[name])
            case k.Defined(tree, ast.ClassDef() as node):
                return k.only(k.Instance(tree, node))
            case k.Alias(tree, written):
                return self.of(tree, written)
        return k.UNKNOWN

    def _applied(self, tree: Tree, generic: str, arguments: list[ast.expr]) -> k.Kinds:
        if generic == "typing.Literal":
            return k.joined(self._evaluate(tree, each) for each in arguments)
        first, *rest = kinds = [self.of(tree, each) for each in arguments]
        if generic in _FORMS:
            return k.only(k.Group(_FORMS[generic], first, declared=True))
        if generic in _TABLES and rest:
            return k.only(k.Table(first, rest[0]))
        if generic in ("builtins.tuple", "typing.Tuple"):
            match arguments:
                case [_, ast.Constant(value=any_length)] if any_length is ...:
                    return k.only(k.Group(k.Form.OTHER, first, declared=True))
            return k.only(k.Row(tuple(kinds)))
        if generic in ("typing.Optional", "typing.Union"):
            return k.joined(kinds) | (k.NONE if generic == "typing.Optional" else k.NOTHING)
        return first if generic in _TRANSPARENT else k.UNKNOWN
