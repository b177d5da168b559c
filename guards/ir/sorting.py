"""Recognises the in-place sorts that order more than a local: an attribute, a mapping's values, or a walk."""

import ast
from collections.abc import Iterator, Sequence
from itertools import pairwise

from guards.ir.trees import dotted, is_same, last_name


def sorted_next(body: Sequence[ast.stmt]) -> Iterator[ast.expr]:
    """Yields the values that are stored in an attribute or an item which the next statement sorts.

    One is the `list(names)` of `self.rows = list(names); self.rows.sort()`. An `extend` counts too.
    """
    for first, second in (pair for pair in pairwise(body) if type(pair[1]) is ast.Expr):
        match first:
            case ast.Assign([target], value) | ast.AnnAssign(target, _, ast.expr() as value):
                if not isinstance(target, ast.Name) and _sorts(second, target):
                    yield value
            case ast.Expr(ast.Call(ast.Attribute(ast.Attribute() as target, "extend"), [value], [])):
                if _sorts(second, target):
                    yield value


def rows_sorted_by(loop: ast.For) -> str:
    """The mapping whose values the loop sorts, as in `for rows in groups.values(): rows.sort()`, or ""."""
    match loop.target, loop.iter:
        case (row, ast.Call(ast.Attribute(ast.Name(name), "values"), [])) | (
            ast.Tuple([_, row]),
            ast.Call(ast.Attribute(ast.Name(name), "items"), []),
        ):
            pass
        case ast.Name(key), ast.Name(name):
            row = ast.Subscript(loop.iter, ast.Name(key, ast.Load()), ast.Load())
        case _:
            return ""
    match loop.body:
        case [ast.Expr(ast.Call(ast.Attribute(target, "sort")))] if is_same(target, row):
            return name
        case [ast.Assign([ast.Subscript(table, index)], ast.Call(ast.Name("sorted"), [_]))]:
            return name if dotted(table) == (name,) and _is_key_of(loop, index) else ""
    return ""


def _is_key_of(loop: ast.For, key: ast.expr) -> bool:
    match loop.target, loop.iter:
        case (own, ast.Name()) | (ast.Tuple([own, _]), ast.Call(ast.Attribute(_, "items"))):
            return isinstance(own, ast.Name) and dotted(key) == (own.id,)
    return False


def steers_walk(loop: ast.For) -> bool:
    """Whether it is `for _, folders, _ in walk(top)`, from the top down, and each pass sorts `folders`."""
    match loop.iter, loop.target:
        case ast.Call(function, [] | [_], keywords), ast.Tuple([_, ast.Name() as folders, *_]):
            if last_name(function) not in ("walk", "fwalk") or not all(map(_keeps_direction, keywords)):
                return False
            for statement in loop.body:
                if _sorts(statement, folders):
                    return True
                if any(isinstance(each, ast.Continue) for each in ast.walk(statement)):
                    break
    return False


def _keeps_direction(keyword: ast.keyword) -> bool:
    is_true = isinstance(keyword.value, ast.Constant) and keyword.value.value is True
    return is_true or keyword.arg not in ("topdown", "top_down", None)


def _sorts(statement: ast.stmt, place: ast.expr) -> bool:
    match statement:
        case ast.Expr(ast.Call(ast.Attribute(target, "sort"), [], [])) | ast.Assign(
            [ast.Subscript(target, ast.Slice(None, None, None))], ast.Call(ast.Name("sorted"), [_], [])
        ):
            return is_same(target, place)
    return False
