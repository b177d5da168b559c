"""Notes for the structural rules: the keys that code writes, and what a variable's value is made of."""

import ast
import json
from collections.abc import Iterable
from typing import Any, Protocol

from guards.facts.model import Record
from guards.facts.ordering import last_name

_KEYWORDS_ARE_KEYS = frozenset(
    {"dict", "OrderedDict", "defaultdict", "SimpleNamespace", "update", "create_model", "TypedDict"}
)
_FREEZERS = frozenset({"frozenset", "tuple", "MappingProxyType"})
_WORDS = {
    ast.List: "a list",
    ast.Dict: "a dict",
    ast.Set: "a set",
    ast.Lambda: "a lambda",
    ast.Starred: "an unpacking",
    **dict.fromkeys((ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp), "a comprehension"),
}

Part = tuple[str, Any, int]
"""`("name", node, offset)`, `("call", node, offset)` or `("fault", words, offset)`."""


class Names(Protocol):
    def peek(self, tree: ast.expr) -> int: ...

    def origin(self, tree: ast.expr) -> str: ...


def text_of(tree: ast.expr | None) -> str | None:
    return tree.value if isinstance(tree, ast.Constant) and isinstance(tree.value, str) else None


class StructureNotes:
    def __init__(self) -> None:
        self.records: list[Record] = []
        self.literals: dict[str, list[Part]] = {}
        self.constants: dict[str, ast.expr] = {}
        """The module's literals, so that a key can be written by name."""
        self._keys: list[tuple[str, int, int]] = []

    def to_json(self) -> str:
        return json.dumps([self.records, self._keys, self.literals], separators=(",", ":"))

    def name(self, name: str, offset: int, symbol: int) -> None:
        self._keys.append((name, offset, symbol))

    def literal(self, tree: ast.expr) -> ast.expr:
        return self.constants.get(tree.id, tree) if isinstance(tree, ast.Name) else tree

    def key(self, tree: ast.expr, symbol: int) -> None:
        if text := text_of(self.literal(tree)):
            self.name(text, tree.col_offset, symbol)

    def keys_in(self, tree: ast.expr, symbol: int) -> None:
        for text in self.texts_in(tree):
            self.name(text, tree.col_offset, symbol)

    def texts_in(self, tree: ast.expr) -> list[str]:
        """The names in `("a", "b")` or `"a b"`."""
        tree = self.literal(tree)
        if isinstance(tree, ast.List | ast.Tuple | ast.Set):
            return [text for each in tree.elts if (text := text_of(each))]
        return (text_of(tree) or "").replace(",", " ").split()

    def pairs(self, elements: Iterable[ast.expr | None], symbol: int) -> None:
        """The keys of a collection of pairs. One that holds other displays or literals is something else."""
        keys = []
        for each in elements:
            if isinstance(each, ast.Tuple | ast.List) and len(each.elts) == 2:
                keys.append(each.elts[0])
            elif not isinstance(each, ast.Starred | ast.Name | ast.Call):
                return
        for key in keys:
            self.key(key, symbol)

    def call(self, tree: ast.Call, symbol: int) -> None:
        name, arguments = last_name(tree.func), tree.args
        if name in _KEYWORDS_ARE_KEYS:
            for keyword in tree.keywords:
                if keyword.arg:
                    self.name(keyword.arg, keyword.col_offset, symbol)
        if not arguments:
            return
        first = arguments[0]
        if name in ("setdefault", "__setitem__"):
            self.key(first, symbol)
        elif name == "fromkeys":
            self.keys_in(first, symbol)
        elif name in ("append", "add", "insert"):
            self.pairs(arguments[-1:], symbol)
        elif name in ("namedtuple", "make_dataclass", "make_class") and len(arguments) > 1:
            self.keys_in(arguments[1], symbol)
        elif name in _KEYWORDS_ARE_KEYS and isinstance(first, ast.Call) and last_name(first.func) == "zip":
            for names in first.args[:1]:
                self.keys_in(names, symbol)


def parts_of(tree: ast.expr, names: Names, frozen: bool = False) -> list[Part]:
    """What a static table must check about a value. Inside a call that freezes it, a display is `frozen`."""
    inner: Iterable[ast.expr | None]
    parts: list[Part] = []
    if isinstance(tree, ast.Constant):
        return parts
    if isinstance(tree, ast.Name | ast.Attribute) and (node := names.peek(tree)):
        return [("name", node, tree.col_offset)]
    if isinstance(tree, ast.Call) and (node := names.peek(tree.func)):
        parts.append(("call", node, tree.col_offset))
        freezes = names.origin(tree.func).rpartition(".")[2] in _FREEZERS
        for argument in (*tree.args, *(keyword.value for keyword in tree.keywords)):
            parts += parts_of(argument, names, freezes)
        return parts
    if isinstance(tree, ast.Tuple) or (frozen and isinstance(tree, ast.List | ast.Set)):
        inner = tree.elts
    elif frozen and isinstance(tree, ast.Dict):
        inner = (*tree.keys, *tree.values)
    elif isinstance(tree, ast.UnaryOp):
        inner = (tree.operand,)
    elif isinstance(tree, ast.BinOp) and not any(
        isinstance(side, ast.Tuple) for side in (tree.left, tree.right)
    ):
        inner = (tree.left, tree.right)
    else:
        return [("fault", _WORDS.get(type(tree), "a computed value"), tree.col_offset)]
    for each in inner:
        parts += parts_of(each, names) if each else [("fault", "an unpacking", tree.col_offset)]
    return parts
