"""Small questions about syntax trees, which several modules ask."""

import ast
import operator
from collections.abc import Callable, Iterator, Mapping, Sequence, Set
from typing import Any

COMPARISONS: Mapping[type[ast.cmpop], Callable[[Any, Any], bool]] = {
    ast.Eq: operator.eq,
    ast.NotEq: operator.ne,
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
}
LOOK_UPS = ("get", "pop", "setdefault")
"""The methods that give the item under their first argument."""
ORDERINGS = (ast.Lt, ast.LtE, ast.Gt, ast.GtE)


def last_name(tree: ast.expr | None) -> str:
    """`c` for `a.b.c` or `c`, and empty for anything else."""
    return tree.id if isinstance(tree, ast.Name) else tree.attr if isinstance(tree, ast.Attribute) else ""


def dotted(tree: ast.expr) -> tuple[str, ...]:
    """The parts of `a.b.c`, and none for anything else."""
    parts: list[str] = []
    while isinstance(tree, ast.Attribute):
        parts.append(tree.attr)
        tree = tree.value
    return (tree.id, *reversed(parts)) if isinstance(tree, ast.Name) else ()


def root_name(tree: ast.expr) -> str:
    """`a` for `a.b[c].d()`: the name of the object that the expression starts from."""
    while True:
        if isinstance(tree, ast.Attribute | ast.Subscript):
            tree = tree.value
        elif isinstance(tree, ast.Call) and isinstance(tree.func, ast.Attribute):
            tree = tree.func.value
        else:
            return tree.id if isinstance(tree, ast.Name) else ""


def names_in(tree: ast.AST) -> Iterator[str]:
    return (each.id for each in ast.walk(tree) if isinstance(each, ast.Name))


def mentions(names: Set[str], *trees: ast.AST) -> bool:
    return any(not names.isdisjoint(names_in(each)) for each in trees)


def one_or_more(tree: ast.expr) -> list[ast.expr]:
    """The elements of a tuple, or else the expression alone."""
    return tree.elts if isinstance(tree, ast.Tuple) else [tree]


def text_of(tree: ast.expr | None) -> str | None:
    if not (isinstance(tree, ast.Constant) and isinstance(tree.value, str)):
        return None
    return tree.value if tree.value.isascii() else tree.value.encode(errors="replace").decode()


def spelling(constant: ast.expr) -> str:
    """A text for a literal or a dotted name, by which two constants can be compared."""
    return ascii(constant.value) if isinstance(constant, ast.Constant) else ".".join(dotted(constant))


def is_same(one: ast.AST, other: ast.AST) -> bool:
    return type(one) is type(other) and ast.dump(one) == ast.dump(other)


def is_none(tree: ast.expr | None) -> bool:
    return isinstance(tree, ast.Constant) and tree.value is None


def is_numbers(tree: ast.expr) -> bool:
    """Whether this is a fixed collection of numbers. A set of them has the same order on every run."""
    if isinstance(tree, ast.Set | ast.List | ast.Tuple) and tree.elts:
        return all(
            isinstance(each, ast.Constant) and isinstance(each.value, int | float) for each in tree.elts
        )
    return isinstance(tree, ast.Call) and last_name(tree.func) == "range"


def is_flat(tree: ast.expr | None) -> bool:
    """Whether it writes out a container with some items, none of which is a new object that can change."""
    match tree:
        case ast.List(items) | ast.Set(items) | ast.Tuple(items):
            return bool(items) and all(map(_is_fixed_or_named, items))
        case ast.Dict(keys, items):
            return bool(items) and all(each and _is_fixed_or_named(each) for each in (*keys, *items))
        case ast.Call(ast.Attribute(ast.Constant(), "split")):
            return True
    return False


def is_empty(tree: ast.expr) -> bool:
    match tree:
        case ast.List(items) | ast.Tuple(items) | ast.Dict(_, items):
            return not items
        case ast.Call(ast.Name("dict" | "list" | "set"), [], []):
            return True
    return False


def _is_fixed_or_named(tree: ast.expr) -> bool:
    match tree:
        case ast.Constant() | ast.JoinedStr() | ast.UnaryOp(_, ast.Constant()) | ast.Tuple([]):
            return True
        case ast.Tuple():
            return is_flat(tree)
    return bool(dotted(tree))


def suppresses(tree: ast.With) -> bool:
    return any(last_name(getattr(each.context_expr, "func", None)) == "suppress" for each in tree.items)


def functions_in(body: Sequence[ast.stmt]) -> dict[str, ast.FunctionDef]:
    return {each.name: each for each in body if isinstance(each, ast.FunctionDef)}


def statements_in(body: Sequence[ast.stmt], *, into_loops: bool = True) -> Iterator[ast.stmt]:
    """The statements of a block at any depth, but not those inside a `def` or a `class`."""
    pending = list(body)
    for statement in pending:
        yield statement
        if isinstance(statement, ast.If) or (into_loops and isinstance(statement, ast.For | ast.While)):
            pending += (*statement.body, *statement.orelse)
        elif isinstance(statement, ast.With):
            pending += statement.body
        elif isinstance(statement, ast.Try):
            handled = (each for handler in statement.handlers for each in handler.body)
            pending += (*statement.body, *handled, *statement.orelse, *statement.finalbody)
        elif isinstance(statement, ast.Match):
            pending += (each for case in statement.cases for each in case.body)
