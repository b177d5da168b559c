"""Rewrites a call such as `attrgetter("size")` or `itemgetter(1)` as the lambda that it stands for."""

import ast

from guards.ir.trees import text_of

SUBJECT = "<subject>"
"""The lambda's parameter."""


def as_lambda(origin: str, getter: ast.Call) -> ast.Lambda | None:
    """The lambda for an `attrgetter` or an `itemgetter` with literal arguments. None for any other call."""
    if origin not in ("operator.attrgetter", "operator.itemgetter"):
        return None
    at = getter.col_offset
    keys = [each for each in getter.args if isinstance(each, ast.Constant)]
    if not keys or len(keys) < len(getter.args):
        return None
    subject = ast.Name(SUBJECT, ast.Load(), col_offset=at)
    if origin == "operator.itemgetter":
        parts: list[ast.expr] = [ast.Subscript(subject, each, ast.Load(), col_offset=at) for each in keys]
    elif all(map(text_of, keys)):
        parts = [_attribute(subject, text_of(each) or "") for each in keys]
    else:
        return None
    parameters = ast.arguments([], [ast.arg(SUBJECT, col_offset=at)], None, [], [], None, [])
    result = parts[0] if len(parts) == 1 else ast.Tuple(parts, ast.Load(), col_offset=at)
    return ast.Lambda(parameters, result, col_offset=at)


def _attribute(base: ast.expr, path: str) -> ast.expr:
    for name in path.split("."):
        base = ast.Attribute(base, name, ast.Load(), col_offset=base.col_offset)
    return base
