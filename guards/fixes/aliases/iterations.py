"""The places where the order of a set may show."""

import ast
from collections.abc import Iterator

from guards.fixes.aliases.search import Alias, Found
from guards.fixes.kinds import model as k
from guards.fixes.kinds.expressions import Expressions
from guards.fixes.trees import Tree

_ALGEBRA = ast.BitAnd | ast.BitOr | ast.BitXor | ast.Sub
_SET_METHODS = frozenset(
    """add clear difference difference_update discard intersection intersection_update isdisjoint issubset
    issuperset remove symmetric_difference symmetric_difference_update union update""".split()  # noqa: SIM905
)
_CONTAINER_METHODS = _SET_METHODS | {"append", "extend", "insert"}
_NEVER_ITERATE = ("builtins.bool", "builtins.isinstance", "builtins.len")
_IN_ANY_ORDER = frozenset(
    f"builtins.{name}" for name in ("all", "any", "frozenset", "max", "min", "set", "sorted", "sum")
)
_PURE = _IN_ANY_ORDER | {*_NEVER_ITERATE, "builtins.int", "builtins.str"}


class Iterations:
    def __init__(self, expressions: Expressions) -> None:
        self._expressions = expressions

    def among(self, found: Found) -> Iterator[Alias]:
        """Any use that is not understood counts, as when the set is handed to a library."""
        for each in found.aliases:
            is_written = isinstance(getattr(each.node, "ctx", None), ast.Store | ast.Del)
            if not (is_written or each.is_followed or self._hides_order(each.tree, each.node, each.depth)):
                yield each

    def _hides_order(self, tree: Tree, node: ast.expr, depth: int) -> bool:
        parent = tree.parents[node]
        match parent:
            case ast.Compare() | ast.UnaryOp() | ast.Expr() | ast.If() | ast.While() | ast.IfExp():
                return True
            case ast.Assert(test):
                return test is node
            case ast.BinOp(op=operator) | ast.AugAssign(op=operator):
                return isinstance(operator, _ALGEBRA)
            case ast.Attribute(attr=name):
                return name in (_CONTAINER_METHODS if depth else _SET_METHODS)
            case ast.comprehension(iter=source):
                return source is not node or self._is_unordered(tree, tree.parents[parent])
            case ast.For(body=body):
                return all(self._commutes(tree, each) for each in body)
            case ast.Starred():
                return isinstance(tree.parents[parent], ast.Set)
            case ast.Call(function) if self._expressions.name_of(tree, function) in _NEVER_ITERATE:
                return True
        return not depth and self._is_taken_in_any_order(tree, node)

    def _is_taken_in_any_order(self, tree: Tree, node: ast.AST) -> bool:
        """A `key` can tie, and then the order decides."""
        call = tree.parents[node]
        if not isinstance(call, ast.Call):
            return False
        if self._expressions.name_of(tree, call.func) in _IN_ANY_ORDER:
            return call.args == [node] and all(each.arg in ("default", "reverse") for each in call.keywords)
        return self._is_set_method(tree, call)

    def _is_set_method(self, tree: Tree, call: ast.Call) -> bool:
        match call.func:
            case ast.Attribute(receiver, name) if name in _SET_METHODS:
                return k.is_set(self._expressions.of(tree, receiver))
        return False

    def _is_unordered(self, tree: Tree, comprehension: ast.AST) -> bool:
        is_set = isinstance(comprehension, ast.SetComp)
        return (is_set or self._is_taken_in_any_order(tree, comprehension)) and self._is_pure(
            tree, comprehension
        )

    def _commutes(self, tree: Tree, statement: ast.stmt) -> bool:
        """Whether it only adds to a set or a count, so that a loop may run it in any order."""
        match statement:
            case ast.If(test, body, others):
                return self._is_pure(tree, test) and all(self._commutes(tree, each) for each in body + others)
            case ast.Expr(ast.Call(ast.Attribute(target, "add"), [value])) | ast.AugAssign(
                target, ast.Add(), value
            ):
                kinds = self._expressions.of(tree, target)
                loop = next(each for each in tree.around(statement) if isinstance(each, ast.For))
                written = [ast.unparse(each) for part in loop.body for each in ast.walk(part)]
                is_unread = written.count(ast.unparse(target)) == 1
                return (k.is_set(kinds) or kinds == k.INTEGER) and is_unread and self._is_pure(tree, value)
        return isinstance(statement, ast.Pass | ast.Continue)

    def _is_pure(self, tree: Tree, code: ast.AST) -> bool:
        """`{(each, next(numbers)) for each in tags}` is a set, and still shows the order."""
        for node in ast.walk(code):
            match node:
                case ast.Call(ast.Attribute(receiver)) if self._expressions.of(tree, receiver) == k.TEXT:
                    pass
                case ast.Call(function) if self._expressions.name_of(tree, function) not in _PURE:
                    return False
                case ast.NamedExpr() | ast.Await() | ast.Yield() | ast.YieldFrom():
                    return False
        return True
