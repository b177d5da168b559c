"""Builds the expressions for `Local.part_of`, which say where else a local's object is held.

In `for row in rows`, `row` is `rows[...]`, so what is put into `row` is in `rows` too.
"""

import ast
from collections.abc import Iterable, Sequence

from guards.ir.trees import LOOK_UPS, dotted, root_name

_MOST_OPTIONS = 3
_KEEPING = ("get", "setdefault")


def looks_up(tree: ast.expr) -> bool:
    return isinstance(tree, ast.Call) and isinstance(tree.func, ast.Attribute) and tree.func.attr in _KEEPING


def route(tree: ast.expr) -> tuple[str, ...]:
    """The name, attributes and keys that lead to a part, alike for `a[k]` and `a.get(k, 0)`. Else empty."""
    match tree:
        case ast.Name(name):
            return (name,)
        case ast.Attribute(holder, name):
            return (*start, name) if (start := route(holder)) else ()
        case ast.Call(ast.Attribute(holder, method), [key, *_]) if method in LOOK_UPS:
            return route(ast.Subscript(holder, key, ast.Load()))
        case ast.Subscript(holder, key):
            return (*start, ast.dump(key)) if (start := route(holder)) else ()
    return ()


def some_part_of(container: ast.expr) -> ast.expr | None:
    """An expression for some part of the container, if that has a name."""
    match container:
        case ast.Call(ast.Attribute(mapping, "values")) | ast.Call(
            ast.Name("list" | "reversed" | "sorted"), [mapping]
        ):
            return some_part_of(mapping)
        case ast.Call(ast.Attribute(mapping, "items")) | ast.Call(ast.Name("enumerate"), [mapping, *_]):
            return _row([None, some_part_of(mapping)])
        case ast.Call(ast.Name("zip"), columns):
            return _row(map(some_part_of, columns))
        case ast.Tuple(options) | ast.List(options) if all(map(dotted, options)):
            return one_of(options)
        case ast.Subscript(whole, ast.Slice()):
            return some_part_of(whole)
    if not root_name(container) or isinstance(container, ast.Call):
        return None
    return ast.Subscript(container, ast.Constant(...), ast.Load(), col_offset=container.col_offset)


def one_of(options: Sequence[ast.expr]) -> ast.expr | None:
    """An expression for any of the first few."""
    found = None
    for each in options[:_MOST_OPTIONS]:
        found = ast.IfExp(ast.Constant(...), each, found, col_offset=each.col_offset) if found else each
    return found


def picked_by(tree: ast.expr) -> ast.expr | None:
    """The part that `max(rows)` or `next(row for row in rows if row.is_open)` gives."""
    match tree:
        case ast.Call(ast.Name("max" | "min" | "next"), [ast.GeneratorExp(ast.Name(given), [clause]), *_]):
            return some_part_of(clause.iter) if dotted(clause.target) == (given,) else None
        case ast.Call(ast.Name("max" | "min"), [rows]):
            return some_part_of(rows)
    return None


class _Row(ast.expr):
    """What `items`, `enumerate` or `zip` yields: a new tuple, with parts of containers in it."""

    columns: list[ast.expr | None]


def _row(columns: Iterable[ast.expr | None]) -> _Row:
    row = _Row()
    row.columns = list(columns)
    return row


def column_of(value: ast.expr | None, index: int, count: int) -> ast.expr | None:
    """Where target `index` of `count` is also held, when `value` is unpacked as in `key, row = value`."""
    if isinstance(value, _Row):
        return value.columns[index] if len(value.columns) == count else None
    return value and some_part_of(value)
