"""The links from a call's arguments to the parameters, and from what is returned to the call."""

import ast
from collections.abc import Iterator

from guards.fixes.aliases.model import Link, Part, Place, Slot, Unseen, slot_of
from guards.fixes.kinds import model as k
from guards.fixes.kinds.expressions import TRANSPARENT, Expressions
from guards.fixes.kinds.growth import READERS
from guards.fixes.kinds.library import AT_ONCE, BY_DEGREES
from guards.fixes.kinds.members import PROPERTIES
from guards.fixes.trees import Function, Tree, Variable

_FUNCTIONS = {
    **{f"builtins.{name}": 0 for name in ("filter", "frozenset", "iter", "list", "reversed", "set")},
    **dict.fromkeys(("builtins.sorted", "builtins.tuple"), 0),
    **dict.fromkeys(("builtins.enumerate", "builtins.zip"), 1),
    **dict.fromkeys(("builtins.max", "builtins.min", "builtins.next"), -1),
}
"""How much deeper a set is in the result than in the argument."""
_METHODS = {"copy": 0, "keys": 0, "values": 0, "items": 1, "get": -1, "pop": -1, "setdefault": -1}
"""The same, for the receiver."""
_STORES = {"add": 1, "append": 1, "insert": 1, "get": 1, "pop": 1, "setdefault": 1, "extend": 0, "update": 0}
"""How much deeper a set is in the receiver than in the argument. A default counts as stored."""
_TAKE_TYPES = (
    "builtins.isinstance",
    "builtins.issubclass",
    "builtins.super",
    "typing.cast",
    "typing.TypeVar",
)
_NAME_TYPES = (
    *(ast.arg, ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef, ast.Subscript),
    *(ast.Attribute, ast.Compare, ast.ExceptHandler, ast.MatchClass),
)
"""A class that stands directly in one of these is only named."""


class Calls:
    def __init__(self, expressions: Expressions) -> None:
        self._expressions = expressions

    def links_at(self, tree: Tree, node: ast.AST) -> Iterator[Link]:
        match node:
            case ast.Call():
                yield from self._call(tree, node)
            case ast.FunctionDef() | ast.AsyncFunctionDef() | ast.ClassDef():
                yield from self._definition(k.Defined(tree, node))
            case ast.Name(ctx=ast.Load()) | ast.Attribute(ctx=ast.Load()):
                parent = tree.parents[node]
                if not (isinstance(parent, ast.Call) and parent.func is node):
                    yield from self._handed_on(tree, node)

    def _definition(self, defined: k.Defined) -> Iterator[Link]:
        tree, node = defined.tree, defined.node
        signature = self._signature(defined)
        yield from (Link(slot_of(tree, node, key), place) for key, place in signature.items())
        if not self._decorators(defined).isdisjoint(PROPERTIES):
            yield Link(slot_of(tree, node, Part.RESULT), Slot(node.name))
        if any(isinstance(each, ast.Attribute) and each.attr == "setter" for each in node.decorator_list):
            yield from (Link(Slot(node.name), place) for place in signature.values())
        elif None in self._decorators(defined) or (node.name.endswith("__") and node.name != "__init__"):
            yield from (Link(Unseen(), place) for place in signature.values())

    def _handed_on(self, tree: Tree, node: ast.expr) -> Iterator[Link]:
        """Who calls a function or a class that is handed on is not known."""
        for kind in self._expressions.of(tree, node):
            if isinstance(kind, k.Defined) and (
                isinstance(kind.node, Function) or self._is_value(tree, node)
            ):
                for part in (Part.RESULT, *self._signature(kind)):
                    yield Link(Unseen(), slot_of(kind.tree, kind.node, part))

    def _is_value(self, tree: Tree, mention: ast.AST) -> bool:
        """Whether a class may be called from there, as one in an annotation or a base cannot."""
        match parent := tree.parents[mention]:
            case ast.Tuple() | ast.List() | ast.BinOp():
                return self._is_value(tree, parent)
            case ast.AnnAssign(value=value):
                return value is mention
            case ast.Call(function):
                return self._expressions.name_of(tree, function) not in _TAKE_TYPES
        return not isinstance(parent, _NAME_TYPES)

    def _call(self, tree: Tree, call: ast.Call) -> Iterator[Link]:
        callees = self._expressions.of(tree, call.func)
        for callee in callees:
            match callee, call.func:
                case k.Defined() as defined, _:
                    yield from self._to_project(tree, call, defined, is_sure=len(callees) == 1)
                case k.Outside(name), _:
                    yield from self._to_outside(tree, call, name)
                case _, ast.Attribute(receiver, name):
                    yield from self._to_method(tree, call, receiver, name)
                case _:
                    yield Link(Unseen(), call)
            if not isinstance(callee, k.Defined):  # it may fill a field, as `dataclasses.replace` does
                yield from (
                    Link(each.value, Slot(each.arg), is_all=False) for each in call.keywords if each.arg
                )

    def _to_project(self, tree: Tree, call: ast.Call, callee: k.Defined, *, is_sure: bool) -> Iterator[Link]:
        signature, decorators = self._signature(callee), self._decorators(callee)
        is_unbound = (
            isinstance(call.func, ast.Attribute)
            and isinstance(callee.tree.scopes[callee.node], ast.ClassDef)
            and decorators.isdisjoint(("builtins.classmethod", "builtins.staticmethod"))
            and any(isinstance(each, k.Defined) for each in self._expressions.of(tree, call.func.value))
        )
        if isinstance(callee.node, ast.ClassDef):
            is_sure &= None not in self._expressions.lineage(k.Instance(callee.tree, callee.node))
        is_sure &= decorators <= {*TRANSPARENT, "dataclasses.dataclass"}
        for key, argument in _arguments(call, first=-is_unbound):
            for each in signature if key is None else (key,):
                slot = slot_of(callee.tree, callee.node, each)
                yield Link(argument, slot, is_all=is_sure and key in signature)
        yield Link(slot_of(callee.tree, callee.node, Part.RESULT), call)

    def _to_outside(self, tree: Tree, call: ast.Call, name: str) -> Iterator[Link]:
        match name, call.args:
            case "builtins.getattr", [_, ast.Constant(str(attribute)), *_]:
                yield Link(Slot(attribute), call)
            case "builtins.setattr", [_, ast.Constant(str(attribute)), value]:
                yield Link(value, Slot(attribute))
            case _ if name in _FUNCTIONS:
                is_all = not call.keywords and name != "builtins.filter"
                yield from (Link(each, call, _FUNCTIONS[name], 1, is_all) for each in call.args)
            case _ if name not in (*READERS, *AT_ONCE, *BY_DEGREES):  # it may give back what it is given
                for _, each in _arguments(call):
                    if k.is_set(self._expressions.of(tree, each)):
                        yield Link(each, call, is_all=False)

    def _to_method(self, tree: Tree, call: ast.Call, receiver: ast.expr, name: str) -> Iterator[Link]:
        """It may be a container's, or any method of the project that has the name."""
        kinds = self._expressions.of(tree, receiver) - k.NONE
        is_builtin = all(each is k.Atom.TEXT or isinstance(each, k.Group | k.Table) for each in kinds)
        if name in _METHODS:
            yield Link(receiver, call, _METHODS[name], least=1)
        if name in _STORES:
            yield from (
                Link(each, receiver, _STORES[name], 1 - _STORES[name], is_builtin) for each in call.args
            )
        if is_builtin:
            return
        yield Link(Slot(name, Part.RESULT), call)
        owner = tree.scopes[tree.function_of(call)]
        if name == "__init__" and isinstance(owner, ast.ClassDef):
            for base in filter(None, self._expressions.lineage(k.Instance(tree, owner))):
                if base.node is not owner:
                    yield from self._to_project(tree, call, k.Defined(base.tree, base.node), is_sure=False)
        else:
            given = _arguments(call)
            yield from (Link(each, Slot(name, key), is_all=False) for key, each in given if key is not None)

    def _signature(self, defined: k.Defined) -> dict[int | str, Place]:
        """Where each argument goes. A class with no `__init__` takes its fields."""
        tree, node = defined.tree, defined.node
        if isinstance(node, Function):
            is_bound = isinstance(tree.scopes[node], ast.ClassDef)
            is_bound &= "builtins.staticmethod" not in self._decorators(defined)
            names = [each.arg for each in (*node.args.posonlyargs, *node.args.args)][is_bound:]
            keys = _keys(names) | {each.arg: each.arg for each in node.args.kwonlyargs}
            return {key: Variable(node, name) for key, name in keys.items()}
        fields: list[str] = []
        for owner in filter(None, self._expressions.lineage(k.Instance(tree, node))):
            match owner.tree.bindings.get(Variable(owner.node, "__init__")):
                case [*_, ast.FunctionDef() as initialiser] if not (fields and node.decorator_list):
                    return self._signature(k.Defined(owner.tree, initialiser))
            declared = (each.target for each in owner.node.body if isinstance(each, ast.AnnAssign))
            fields[:0] = (each.id for each in declared if isinstance(each, ast.Name))
        return {key: Slot(name) for key, name in _keys([*dict.fromkeys(fields)]).items()}

    def _decorators(self, defined: k.Defined) -> set[str | None]:
        written = (each.func if isinstance(each, ast.Call) else each for each in defined.node.decorator_list)
        return {self._expressions.name_of(defined.tree, each) for each in written}


def _keys(names: list[str]) -> dict[int | str, str]:
    return {key: name for place, name in enumerate(names) for key in (place, name)}


def _arguments(call: ast.Call, first: int = 0) -> Iterator[tuple[int | str | None, ast.expr]]:
    """Each with its position or keyword. That is None where unpacking hides it."""
    is_hidden = False
    for place, each in enumerate(call.args, first):
        is_hidden |= isinstance(each, ast.Starred)
        yield None if is_hidden else place, each
    yield from ((each.arg, each.value) for each in call.keywords)
