"""Whether a loop's body depends on how far the loop has got.

A total is the same in every order. The total *so far* is not: numbering the elements, taking the first few
and spending a budget all show the order, even if they only fill another set.
"""

import ast
from collections.abc import Iterator, Sequence

_FILLING = frozenset({"add", "append", "setdefault", "update"})


def reads_progress(body: Sequence[ast.stmt]) -> bool:
    statements = list(_statements(body))
    counters, containers, reset = set(), set(), set()
    for statement in statements:
        match statement:
            case ast.AugAssign(ast.Name(name), ast.Add() | ast.Sub() | ast.Mult()):
                counters.add(name)
            case ast.Assign([ast.Name(name), *_]) | ast.AnnAssign(ast.Name(name)) | ast.For(ast.Name(name)):
                reset.add(name)
            case ast.Assign([ast.Subscript(ast.Name(name)), *_]):
                containers.add(name)
            case ast.Expr(ast.Call(ast.Attribute(ast.Name(name), method))) if method in _FILLING:
                containers.add(name)
    counters, containers = counters - reset, containers - reset
    for statement in statements if counters or containers else ():
        value = _decisive_part(statement, collecting=bool(containers))
        for part in ast.walk(value) if value else ():
            match part:
                case ast.Name(name) if name in counters:
                    return True
                case ast.Call(ast.Name("len"), [ast.Name(name)]) if name in containers:
                    return True
    return False


def _statements(body: Sequence[ast.stmt]) -> Iterator[ast.stmt]:
    for statement in body:
        yield statement
        if isinstance(statement, ast.If | ast.For | ast.While | ast.With | ast.Try):
            yield from _statements([*statement.body, *getattr(statement, "orelse", ())])


def _decisive_part(statement: ast.stmt, *, collecting: bool) -> ast.expr | None:
    """A test that only gives up, as `if total > limit: return False` does, has one outcome in every order."""
    match statement:
        case ast.If(_, [ast.Return() | ast.Raise()]):
            return None
        case ast.If(_, [ast.Break()]) if not collecting:
            return None
        case ast.If(value) | ast.Assign(_, value) | ast.AugAssign(_, _, value) | ast.Expr(value):
            return value
    return None
