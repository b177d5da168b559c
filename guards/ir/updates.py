"""The ways in which a loop's body goes on from what other passes have left.

Updates of one *kind* commute with each other, as additions do. Two kinds in one place do not: it matters
whether the doubling came before the addition.
"""

import ast
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Set
from itertools import combinations
from typing import NamedTuple

from guards.ir.progress import Place, place_of
from guards.ir.trees import is_same, last_name, spelling

_OF_OPERATORS: dict[type, str] = {
    ast.Add: "sum",
    ast.Sub: "sum",
    ast.Mult: "product",
    ast.Div: "product",
    ast.BitOr: "union",
    ast.Or: "union",
    ast.BitAnd: "intersection",
    ast.And: "intersection",
}
_OF_FUNCTIONS = frozenset({"min", "max", "gcd", "lcm"})
_OF_METHODS = {
    **dict.fromkeys(("append", "appendleft", "extend", "insert", "update"), "fill"),
    **dict.fromkeys(("clear", "intersection_update"), "intersection"),
    "add": "union",
    "difference_update": "difference",
    "symmetric_difference_update": "BitXor",
}
_ALIKE = ({"fill", "sum"}, {"fill", "union"}, {"True", "union"}, {"False", "intersection"})
FIGURES = frozenset({"sum", "product", *_OF_FUNCTIONS})
"""The kinds that compute a figure, whose value so far shows the order."""


class Update(NamedTuple):
    place: Place
    kind: str
    """For the assignment of a constant to a name, how that is written."""
    operands: tuple[ast.expr, ...]
    statement: ast.stmt

    @property
    def name(self) -> str:
        """The variable, if it is one that is updated, and not an attribute or an item."""
        return self.place.container[0] if len(self.place.container) == 1 and not self.place.key else ""


def updates_in(statements: Iterable[ast.stmt], is_constant: Callable[[ast.expr], bool]) -> Iterator[Update]:
    for each in statements:
        match each:
            case ast.AugAssign(target, operator, value):
                yield Update(place_of(target), _kind(operator), (value,), each)
            case ast.Assign([ast.Name() as target], constant) if is_constant(constant):
                yield Update(place_of(target), spelling(constant), (), each)
            case ast.Assign([target], value):
                kind, parts = _combination(value)
                others = tuple(part for part in parts if not is_same(part, target))
                if len(others) < len(parts):
                    yield Update(place_of(target), kind, others, each)
            case ast.Expr(ast.Call(ast.Attribute(holder, method), arguments) as call) if (
                method in _OF_METHODS
            ):
                place = place_of(call if method == "add" else holder)
                yield Update(place, _OF_METHODS[method], tuple(arguments), each)


def _kind(operator: ast.operator | ast.boolop) -> str:
    return _OF_OPERATORS.get(type(operator), type(operator).__name__)


def _combination(value: ast.expr) -> tuple[str, list[ast.expr]]:
    match value:
        case ast.BinOp(left, operator, right):
            return _kind(operator), [left, right]
        case ast.BoolOp(joint, parts):
            return _kind(joint), parts
        case ast.Call(callee, parts) if last_name(callee) in _OF_FUNCTIONS:
            return last_name(callee), parts
    return "", []


def clashing(updates: Iterable[Update], elements: Set[str]) -> Iterator[Update]:
    """One of each pair that does not commute. What is kept under the element itself is one pass's own."""
    own = {ast.dump(ast.Name(each, ast.Load())) for each in elements}
    by_container: dict[tuple[str, ...], dict[tuple[str, str], Update]] = defaultdict(dict)
    for each in updates:
        by_container[each.place.container][each.kind, each.place.key if each.place.key in own else ""] = each
    for container, found in by_container.items():
        for one, other in combinations(found.values(), 2) if container else ():
            kinds = {one.kind, other.kind}
            is_own = one.place == other.place and one.place.key in own
            if len(kinds) > 1 and kinds not in _ALIKE and not is_own:
                yield one
                break
