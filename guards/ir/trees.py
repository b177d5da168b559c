"""Small questions about syntax trees, which several passes ask."""

import ast
from collections.abc import Iterator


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


def one_or_more(tree: ast.expr) -> list[ast.expr]:
    """The elements of a tuple, or else the expression alone."""
    return tree.elts if isinstance(tree, ast.Tuple) else [tree]


def text_of(tree: ast.expr | None) -> str | None:
    if not (isinstance(tree, ast.Constant) and isinstance(tree.value, str)):
        return None
    return tree.value if tree.value.isascii() else tree.value.encode(errors="replace").decode()


def is_none(tree: ast.expr | None) -> bool:
    return isinstance(tree, ast.Constant) and tree.value is None


def is_numbers(tree: ast.expr) -> bool:
    """Whether this is a fixed collection of numbers. A set of them has the same order on every run."""
    if isinstance(tree, ast.Set | ast.List | ast.Tuple) and tree.elts:
        return all(
            isinstance(each, ast.Constant) and isinstance(each.value, int | float) for each in tree.elts
        )
    return isinstance(tree, ast.Call) and last_name(tree.func) == "range"


_CHOOSING = ("min", "max", "nlargest", "nsmallest")
_MERGING = ("len", "count", "get", "abs", "lower", "upper", "casefold")
"""Keys that give many elements one rank."""


def can_tie(function: str, key: ast.expr) -> bool:
    """Whether distinct elements can rank equally under `key`, so that the source's order decides."""
    if isinstance(key, ast.Lambda):
        body = key.body.operand if isinstance(key.body, ast.UnaryOp) else key.body
        parameters = {each.arg for each in key.args.args}
        if any(isinstance(part, ast.Name) and part.id in parameters for part in one_or_more(body)):
            return False
        if isinstance(body, ast.Subscript) and isinstance(body.slice, ast.Name):
            return True
        key = body.func if isinstance(body, ast.Call) else body
    return function in _CHOOSING or last_name(key) in _MERGING
