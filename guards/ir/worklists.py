"""Recognises the `while` loop that is a loop over a worklist, and so may commute as a `for` loop does."""

import ast
from typing import NamedTuple

from guards.ir.trees import dotted, names_in, statements_in

_TAKING = ("pop", "popleft")
_ADDING = ("add", "append", "appendleft", "extend", "update")


class Worklist(NamedTuple):
    name: str
    taking: ast.expr
    """The mention of the worklist at which an element is taken: the `todo` of `todo.pop()`."""
    loop: ast.For
    """The `for` loop that it amounts to."""


def worklist_of(loop: ast.While) -> Worklist | None:
    """Recognises `while todo:` around a body that starts by taking one element, and then only adds to `todo`.

    The body may count nothing, since the order can decide how often an element gets into the worklist.
    """
    if not isinstance(loop.test, ast.Name):
        return None
    work, body = loop.test.id, loop.body
    target: ast.expr
    header: ast.expr
    match body[0]:
        case ast.Assign([ast.Name() as target], ast.Call() as header) if _takes_from(work, header):
            body = body[1:]
        case ast.For(iter=header):
            target = ast.Tuple([], ast.Store())
        case _:
            return None
    calls = (each.func for each in ast.walk(header) if isinstance(each, ast.Call) and _takes_from(work, each))
    taking = [each.value for each in calls if isinstance(each, ast.Attribute)]
    statements = list(statements_in(body))
    mentions = sum(name == work for each in loop.body for name in names_in(each))
    if not taking or mentions != 1 + sum(_adds_to(work, each) for each in statements):
        return None
    return (
        None
        if any(map(_counts, statements))
        else Worklist(work, taking[0], ast.For(target, loop.test, body, []))
    )


def _takes_from(work: str, call: ast.Call) -> bool:
    return dotted(call.func) in [(work, each) for each in _TAKING]


def _adds_to(work: str, statement: ast.stmt) -> bool:
    match statement:
        case ast.Expr(ast.Call(method)):
            return dotted(method) in [(work, each) for each in _ADDING]
        case ast.AugAssign(holder, ast.BitOr()):
            return dotted(holder) == (work,)
    return False


def _counts(statement: ast.stmt) -> bool:
    match statement:
        case ast.Assign([target], ast.BinOp(left, operator)) if dotted(target) == dotted(left) != ():
            return not isinstance(operator, ast.BitOr)
    return isinstance(statement, ast.AugAssign) and not isinstance(statement.op, ast.BitOr)
