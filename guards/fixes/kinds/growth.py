"""What code puts into a set or a list, at each place where it reads the variable that holds it."""

import ast
from collections.abc import Callable

from guards.fixes.kinds import model as k
from guards.fixes.trees import Tree

_ADD_ONE = ("add", "append", "insert")
_ADD_MANY = ("update", "extend", "symmetric_difference_update")
_ADD_NONE = frozenset(
    """clear copy count difference difference_update discard index intersection intersection_update isdisjoint
    issubset issuperset pop remove reverse sort symmetric_difference union""".split()  # noqa: SIM905
)
READERS = frozenset(
    f"builtins.{name}"
    for name in """all any bool enumerate filter format frozenset int isinstance iter len list map max min
    next print range repr reversed set sorted str sum tuple zip""".split()  # noqa: SIM905
)
"""These change none of their arguments."""


class Growth:
    def __init__(self, evaluate: Callable[[Tree, ast.expr], k.Kinds]) -> None:
        self._evaluate = evaluate

    def at(self, tree: Tree, read: ast.AST, *, is_local: bool) -> k.Kinds:
        """UNKNOWN if the container gets away. One that `is_local` is done with when it is returned."""
        parent = tree.parents[read]
        match parent:
            case ast.Attribute(attr=name):
                call = tree.parents[parent]
                is_called = isinstance(call, ast.Call) and call.func is parent
                return self._by_method(tree, name, call) if is_called else k.UNKNOWN
            case ast.Call():
                return k.NOTHING if self._only_reads(tree, parent, read) else k.UNKNOWN
            case ast.Subscript(ctx=ast.Load()):
                return k.NOTHING
            case ast.Subscript() if isinstance(store := tree.parents[parent], ast.Assign):
                return k.UNKNOWN | self._evaluate(tree, store.value)
            case ast.BoolOp() | ast.IfExp():
                return self.at(tree, parent, is_local=is_local)
            case ast.Return() if is_local:
                return k.NOTHING
            case ast.For() | ast.comprehension() | ast.Starred() | ast.YieldFrom() | ast.FormattedValue():
                return k.NOTHING
            case ast.Compare() | ast.BinOp() | ast.UnaryOp() | ast.If() | ast.While() | ast.Assert():
                return k.NOTHING
            case ast.AugAssign(target=target) if isinstance(target, ast.Name):
                known = self._evaluate(tree, target)
                return k.NOTHING if all(isinstance(each, k.Group) for each in known) else k.UNKNOWN
        return k.UNKNOWN

    def _by_method(self, tree: Tree, name: str, call: ast.AST) -> k.Kinds:
        assert isinstance(call, ast.Call)
        if name in _ADD_ONE:
            return k.shared(k.joined(self._evaluate(tree, each) for each in call.args[-1:]))
        if name in _ADD_MANY:
            return k.shared(k.elements(k.joined(self._evaluate(tree, each) for each in call.args)))
        return k.NOTHING if name in _ADD_NONE else k.UNKNOWN

    def _only_reads(self, tree: Tree, call: ast.Call, argument: ast.AST) -> bool:
        if isinstance(call.func, ast.Attribute):
            if call.func.attr in ("add", "append", "insert"):
                return False
            receivers = self._evaluate(tree, call.func.value)
            if all(each is k.Atom.TEXT or isinstance(each, k.Group) for each in receivers):
                return True
        name = k.outside_name(self._evaluate(tree, call.func))
        if name in ("builtins.max", "builtins.min"):  # of several, they return one
            return call.args == [argument]
        if name in ("builtins.dict.fromkeys", "builtins.next", "builtins.sum"):
            return call.args[0] is argument
        return name in READERS
