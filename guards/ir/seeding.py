"""Finds the random generators that are made with no seed, and given one by the very next statement."""

import ast
from collections.abc import Iterator, Sequence
from itertools import pairwise

from guards.ir.trees import dotted


def reseeded_in(body: Sequence[ast.stmt]) -> Iterator[ast.Call]:
    """Yields the `Random()` of `rng = Random(); rng.seed(seed)`. The call of `seed` is judged as usual."""
    for first, second in (pair for pair in pairwise(body) if type(pair[1]) is ast.Expr):
        match first, second:
            case (
                ast.Assign([target], ast.Call(_, [], []) as making)
                | ast.AnnAssign(target, _, ast.Call(_, [], []) as making),
                ast.Expr(ast.Call(ast.Attribute(holder, "seed" | "setstate" | "set_state")) as seeding),
            ) if dotted(holder) == dotted(target) != ():
                given = (*seeding.args, *(each.value for each in seeding.keywords))
                if not any(dotted(part) == dotted(target) for each in given for part in _parts(each)):
                    yield making


def _parts(tree: ast.expr) -> Iterator[ast.expr]:
    return (each for each in ast.walk(tree) if isinstance(each, ast.expr))
