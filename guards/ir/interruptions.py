"""Finds the loops that are expected to raise, and after which the code goes on with what they have done."""

import ast
from collections.abc import Iterator, Sequence, Set
from typing import NamedTuple

from guards.ir.trees import suppresses
from guards.syntax.expressions import target_names

_LEAVING = (ast.Return, ast.Raise)


class Interrupted(NamedTuple):
    loop: ast.For
    renewed: Set[str]
    """The locals that every handler which goes on assigns anew, so that the loop's partial work is lost."""


def interrupted_in(tree: ast.Try | ast.With) -> Iterator[Interrupted]:
    """Yields the `for` loop that is all that may raise in the block, if the code goes on after an error.

    A block with more in it is taken to be there for the other code.
    """
    risky = [each for each in tree.body if not _cannot_raise(each)]
    if len(risky) != 1 or not isinstance(loop := risky[0], ast.For):
        return
    if isinstance(tree, ast.With):
        yield from [Interrupted(loop, set())] if suppresses(tree) else ()
    elif going_on := [each.body for each in tree.handlers if not isinstance(each.body[-1], _LEAVING)]:
        yield Interrupted(loop, set.intersection(*map(_assigned_by, going_on)))


def _cannot_raise(statement: ast.stmt) -> bool:
    return isinstance(statement, ast.Assign) and isinstance(statement.value, ast.Constant | ast.Name)


def _assigned_by(body: Sequence[ast.stmt]) -> set[str]:
    targets = (target for each in body if isinstance(each, ast.Assign) for target in each.targets)
    return {name for each in targets for name in target_names(each)}
