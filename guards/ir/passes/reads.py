"""The places that an expression, or an action, looks at."""

import ast
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from guards.ir.passes.actions import Action
from guards.ir.passes.places import Place
from guards.ir.passes.variables import Variables
from guards.ir.passes.writes import Write
from guards.ir.trees import LOOK_UPS, dotted


class Read(NamedTuple):
    place: Place
    of_presence: bool = False
    """The read only asks whether anything is there, as `key in table` and `best is None` do."""
    subtracted: bool = False
    """It is the `seen` of `found - seen`."""


def reads_in(tree: ast.AST, variables: Variables) -> Iterator[Read]:
    pending = [tree]
    for part in pending:
        match part:
            case ast.Compare(key, [ast.In() | ast.NotIn()], [holder]) if place := variables.place_at(
                _without_view(holder), key
            ):
                yield Read(place, of_presence=True)
                pending += (key, *_keys_in(holder))
            case ast.Compare(holder, [ast.Is() | ast.IsNot()], [ast.Constant(None)]) if (
                place := variables.place_of(holder)
            ):
                yield Read(place, of_presence=True)
                pending += _keys_in(holder)
            case ast.BinOp(rest, ast.Sub(), holder) | ast.Call(
                ast.Attribute(rest, "difference"), [holder]
            ) if place := variables.place_of(holder):
                yield Read(place, subtracted=True)
                pending += (rest, *_keys_in(holder))
            case ast.Call(ast.Attribute(_, "pop" | "popleft"), []):
                pass  # that is a change, and is judged by the container's type
            case ast.expr() if place := variables.place_of(part):
                yield Read(place)
                pending += _keys_in(part)
            case ast.Call(ast.Attribute(holder), arguments, options):
                pending += (holder, *arguments, *options)
            case _:
                pending += ast.iter_child_nodes(part)


def reads_of(action: Action, writes: Sequence[Write], variables: Variables) -> Iterator[Read]:
    """The reads in the values that an action writes, returns or passes on. Its tests are not included.

    A container that is only named as a helper's argument is judged by the helper's own body.
    """
    parts = [key for each in writes for key in _keys_in(each.target)]
    for write in writes:
        is_stored_back = not write.is_update and [*map(variables.place_of, write.operands)] == [write.place]
        parts += () if is_stored_back else write.operands
    match action.statement:
        case ast.Expr(ast.Call(_, arguments, options)):
            given = (*arguments, *(each.value for each in options))
            parts += (each for each in given if not dotted(each) or variables.is_rebound(each))
        case ast.Return(ast.expr() as value) if not action.stops:
            parts.append(value)
    return (each for part in parts for each in reads_in(part, variables))


def _without_view(holder: ast.expr) -> ast.expr:
    match holder:
        case ast.Call(ast.Attribute(mapping, "keys"), []):
            return mapping
    return holder


def _keys_in(tree: ast.expr) -> Iterator[ast.expr]:
    """All that is computed on the way to a place."""
    match tree:
        case ast.Attribute(holder):
            yield from _keys_in(holder)
        case ast.Subscript(holder, key):
            yield from (key, *_keys_in(holder))
        case ast.Call(ast.Attribute(holder, method), arguments) if method in LOOK_UPS:
            yield from (*arguments, *_keys_in(holder))
