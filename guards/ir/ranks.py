"""Whether a `key` can rank distinct elements equally, so that the order in which they came decides."""

import ast
from collections.abc import Set

from guards.ir.facts import Rank
from guards.ir.trees import last_name, names_in, one_or_more

_CHOOSING = ("min", "max", "nlargest", "nsmallest")
MERGING = frozenset(
    """__contains__ __getitem__ abs bit_count bit_length bool capitalize casefold count date endswith find get
    isalnum isalpha isdigit isinstance islower isoweekday isupper len lower max min rfind round startswith
    sum title type upper weekday""".split()  # noqa: SIM905
)
"""The functions and methods of the standard library that give one result for many arguments."""
_COMPUTED = (ast.BinOp, ast.BoolOp, ast.Compare, ast.Constant)


def can_tie(function: str, key: ast.expr) -> bool:
    """Where the key does not show it, a choice is taken to tie, and a sort is not."""
    if isinstance(key, ast.Lambda):
        rank = rank_of(key.body, {each.arg for each in key.args.args})
    elif isinstance(key, ast.Call) and last_name(key.func) == "itemgetter":
        rank = Rank.SHARED if all(map(_is_later_position, key.args)) else Rank.UNSURE
    else:
        rank = Rank.SHARED if last_name(key) in MERGING else Rank.UNSURE
    return rank is Rank.SHARED or (rank is Rank.UNSURE and function in _CHOOSING)


def rank_of(result: ast.expr, parameters: Set[str]) -> Rank:
    parts = [each.operand if isinstance(each, ast.UnaryOp) else each for each in one_or_more(result)]
    if any(_is_whole(each, parameters) for each in parts):
        return Rank.OWN
    return Rank.SHARED if all(_merges(each, parameters) for each in parts) else Rank.UNSURE


def _is_whole(part: ast.expr, parameters: Set[str]) -> bool:
    """The element itself, or its text."""
    match part:
        case ast.Name(name) | ast.Call(ast.Name("str" | "repr"), [ast.Name(name)]):
            return name in parameters
    return False


def _merges(part: ast.expr, parameters: Set[str]) -> bool:
    """A figure that is computed from the element, or looked up for it, or any function of such figures."""
    match part:
        case ast.Subscript(_, index):
            return isinstance(index, ast.Name | ast.Slice) or _is_later_position(index)
        case ast.Call(function) if last_name(function) in MERGING:
            return True
        case ast.Call(function, [_, *_] as inputs, []) if parameters.isdisjoint(names_in(function)):
            return all(_merges(each, parameters) for each in inputs)
        case ast.IfExp(_, one, other) | ast.BinOp(one, ast.Add(), other):  # a sum may join texts
            return _merges(one, parameters) and _merges(other, parameters)
    return isinstance(part, _COMPUTED)


def _is_later_position(index: ast.expr) -> bool:
    """The first of a pair is what it is about, as in the items of a dict. The rest is said of that."""
    match index:
        case ast.Constant(int(place)) | ast.UnaryOp(ast.USub(), ast.Constant(int(place))):
            return place != 0
    return False
