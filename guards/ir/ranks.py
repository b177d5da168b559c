"""Whether a `key` can rank distinct elements equally, so that the order in which they came decides."""

import ast
from collections.abc import Set

from guards.ir.facts import Rank
from guards.ir.trees import last_name, one_or_more

_CHOOSING = ("min", "max", "nlargest", "nsmallest")
_MERGING = frozenset("abs casefold count get len lower max min round sum upper".split())  # noqa: SIM905
_TESTS = frozenset({"bool", "endswith", "isinstance", "startswith"})
_COMPUTED = (ast.BinOp, ast.BoolOp, ast.Compare, ast.Constant)


def can_tie(function: str, key: ast.expr) -> bool:
    """Where the key does not show it, a choice is taken to tie, and a sort is not."""
    if isinstance(key, ast.Lambda):
        rank = rank_of(key.body, {each.arg for each in key.args.args})
    else:
        rank = Rank.SHARED if last_name(key) in _MERGING else Rank.UNSURE
    return rank is Rank.SHARED or (rank is Rank.UNSURE and function in _CHOOSING)


def rank_of(result: ast.expr, parameters: Set[str]) -> Rank:
    parts = [each.operand if isinstance(each, ast.UnaryOp) else each for each in one_or_more(result)]
    if any(isinstance(each, ast.Name) and each.id in parameters for each in parts):
        return Rank.OWN
    return Rank.SHARED if all(map(_merges, parts)) else Rank.UNSURE


def _merges(part: ast.expr) -> bool:
    """A figure that is computed from the element, or looked up for it."""
    if isinstance(part, ast.Subscript):
        return isinstance(part.slice, ast.Name)
    if isinstance(part, ast.Call):
        return last_name(part.func) in _MERGING | _TESTS
    if isinstance(part, ast.IfExp):
        return _merges(part.body) and _merges(part.orelse)
    if isinstance(part, ast.BinOp) and isinstance(part.op, ast.Add):  # it may join the texts of its fields
        return _merges(part.left) and _merges(part.right)
    return isinstance(part, _COMPUTED)
