"""Whether the order of an iteration, or an object's address, can show in a result.

A file does not know which of its values are sets. So each iteration raises a *doubt*, which travels with the
value that it builds. Sorting or counting the value settles the doubt; any other use confirms it, and the
linker then reports the iteration if its source turns out to be a set.
"""

import ast
from dataclasses import dataclass, field
from typing import Final

from guards.facts import model as m

# What is in doubt. As bits of a context, they say which doubts the context settles.
SEQUENCE: Final = 1  # the order of a list or an iterator
MAPPING: Final = 2  # the order of a dict's keys
ADDRESS: Final = 4  # the result of `id` or `hash`
LAST: Final = 8  # whichever value a loop happened to assign last
ANY_ORDER: Final = SEQUENCE | MAPPING

ORDERLESS_CALLS = frozenset({"set", "frozenset", "len", "sum", "any", "all", "bool", "fsum", "prod"})
RANKING_CALLS = frozenset({"sorted", "min", "max"})
PERMUTING_CALLS = frozenset(
    {"list", "tuple", "map", "filter", "iter", "reversed", "chain", "from_iterable", "deque"}
)
MAPPING_CALLS = frozenset({"dict", "fromkeys", "Counter"})
VIEWS = frozenset({"keys", "values", "items", "copy"})
KEYED_METHODS = frozenset({"add", "discard", "remove", "get", "pop", "setdefault"})
SET_METHODS = frozenset(
    {"union", "intersection", "difference", "symmetric_difference", "issubset", "issuperset", "isdisjoint"}
)
COMMUTING_METHODS = frozenset(
    {"add", "discard", "remove", "pop", "update", "difference_update", "intersection_update", "sort"}
)
APPENDING_METHODS = frozenset({"append", "appendleft", "extend", "insert"})


@dataclass(slots=True, eq=False)
class Doubt:
    use: m.Use
    about: int

    def confirm(self) -> None:
        if self.use[0] == m.WALKS:
            self.use[3] = 1
        else:
            self.use[0] = m.CALLS

    def becomes(self, about: int) -> "Doubt":
        return self if self.about in (ADDRESS, LAST) else Doubt(self.use, about)


@dataclass(slots=True)
class Loop:
    doubts: list[Doubt]
    targets: set[str]
    names: set[str]
    """All that the loop binds."""
    stops_early: bool = False
    built: dict[str, int] = field(default_factory=dict)
    """The locals that the body builds up, and what is in doubt about each when the loop ends."""
    compared: set[str] = field(default_factory=set)
    """Names that the body compares, as it does to find a maximum, which no order changes."""


def can_tie(function: str, key: ast.expr) -> bool:
    """Whether distinct elements can rank equally under `key`, so that the source's order decides."""
    if isinstance(key, ast.Lambda):
        body = key.body.operand if isinstance(key.body, ast.UnaryOp) else key.body
        parameters = {each.arg for each in key.args.args}
        parts = one_or_more(body)
        if any(isinstance(part, ast.Name) and part.id in parameters for part in parts):
            return False
        if isinstance(body, ast.Subscript) and isinstance(body.slice, ast.Name):
            return True
        key = body.func if isinstance(body, ast.Call) else body
    return function != "sorted" or last_name(key) in ("len", "count", "get", "abs")


def is_sequence(value: ast.expr) -> bool:
    """Whether the expression is plainly a string, a list or a tuple."""
    if isinstance(value, ast.BinOp):
        return is_sequence(value.right) or is_sequence(value.left)
    if isinstance(value, ast.Constant):
        return isinstance(value.value, str | bytes)
    return isinstance(value, ast.JoinedStr | ast.List | ast.Tuple | ast.ListComp) or (
        isinstance(value, ast.Call) and last_name(value.func) in ("str", "list", "join", "format")
    )


def is_bytes(value: ast.expr) -> bool:
    return isinstance(value, ast.Call) and last_name(value.func) in ("bytes", "digest", "encode", "to_bytes")


def keeps_order(maker: str) -> bool:
    """Whether the function with this dotted name makes a dict or a digest."""
    return maker in ("dict", "collections.OrderedDict") or maker.startswith(("hashlib.", "hmac."))


def commutes(name: str, value: ast.expr) -> bool:
    """Whether `name = value` in a loop has one outcome for every order, as `n = max(n, x)` has."""
    if isinstance(value, ast.Call) and last_name(value.func) in ("min", "max", "gcd", "lcm", *SET_METHODS):
        parts = [*value.args, getattr(value.func, "value", value)]
    elif isinstance(value, ast.BinOp) and not is_sequence(value):
        parts = [value.left, value.right]
    else:
        parts = value.values if isinstance(value, ast.BoolOp) else []
    return isinstance(value, ast.Constant) or any(
        isinstance(part, ast.Name) and part.id == name for part in parts
    )


def one_or_more(tree: ast.expr) -> list[ast.expr]:
    """The elements of a tuple, or else the expression alone."""
    return tree.elts if isinstance(tree, ast.Tuple) else [tree]


def last_name(tree: ast.expr | None) -> str:
    """`c` for `a.b.c` or `c`, and empty for anything else."""
    return tree.id if isinstance(tree, ast.Name) else tree.attr if isinstance(tree, ast.Attribute) else ""
