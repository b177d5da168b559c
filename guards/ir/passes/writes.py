"""The changes that an action makes.

Writes of one *kind* commute with each other, as additions do. Two kinds in one place do not: it matters
whether the doubling came before the addition.
"""

import ast
from collections.abc import Callable, Iterator, Set
from enum import Enum, auto
from functools import lru_cache
from itertools import takewhile
from typing import NamedTuple

from guards.ir.passes.actions import Action, assignments_in, own_parts
from guards.ir.passes.places import Place
from guards.ir.passes.variables import Variables
from guards.ir.ranks import Ranks
from guards.ir.trees import (
    COMPARISONS,
    ORDERINGS,
    dotted,
    is_same,
    last_name,
    mentions,
    one_or_more,
    spelling,
)


class Kind(Enum):
    STORE = auto()
    CONSTANT = auto()
    DEFAULT = auto()  # as by `setdefault`
    FILL = auto()  # of a list or a mapping, which then remembers that it has no order
    ADD = auto()  # to a set, or by `or`
    REMOVE = auto()  # from either, or by `and`
    SUM = auto()
    PRODUCT = auto()
    EXTREME = auto()
    OTHER = auto()


YIELDED = Place("yield")

_OF_OPERATORS: dict[type, Kind] = {
    **dict.fromkeys((ast.Add, ast.Sub), Kind.SUM),
    **dict.fromkeys((ast.Mult, ast.Div), Kind.PRODUCT),
    **dict.fromkeys((ast.BitOr, ast.Or), Kind.ADD),
    **dict.fromkeys((ast.BitAnd, ast.And), Kind.REMOVE),
}
_OF_FUNCTIONS = {
    **dict.fromkeys(("min", "max"), Kind.EXTREME),
    **dict.fromkeys(("gcd", "lcm", "symmetric_difference"), Kind.OTHER),
    **dict.fromkeys(("difference", "intersection"), Kind.REMOVE),
    "union": Kind.ADD,
}
_BY_ELEMENT = {
    **dict.fromkeys(("discard", "pop", "remove"), Kind.REMOVE),
    "add": Kind.ADD,
    "append": Kind.FILL,
    "setdefault": Kind.DEFAULT,
}
_OF_METHODS = {
    **dict.fromkeys(
        ("appendleft", "extend", "extendleft", "insert", "put", "put_nowait", "update"), Kind.FILL
    ),
    **dict.fromkeys(("clear", "difference_update", "intersection_update"), Kind.REMOVE),
    "subtract": Kind.SUM,
    "symmetric_difference_update": Kind.OTHER,
}
_FILLING_FIRST = frozenset({"heappush", "insort", "insort_left", "insort_right"})
WRITING = _FILLING_FIRST.union(_BY_ELEMENT, _OF_METHODS, ["setattr"])
"""The last names of the functions and methods whose calls count as writes."""
_ALIKE = ({Kind.FILL, Kind.SUM}, {Kind.FILL, Kind.ADD})
_FLAGS = {"True": Kind.ADD, "False": Kind.REMOVE}


class Write(NamedTuple):
    """One change that an action makes to a place. `operands` are the expressions that go into it."""

    action: Action
    place: Place
    target: ast.expr
    operands: tuple[ast.expr, ...] = ()
    kind: Kind = Kind.STORE
    detail: str = ""
    """Which constant it stores, or which of the other operations it is."""
    operator: type[ast.operator] | None = None

    @property
    def is_update(self) -> bool:
        """Whether the new value depends on the old one, as with `+=` or `append`."""
        return self.kind not in (Kind.STORE, Kind.CONSTANT, Kind.DEFAULT)

    @property
    def rebinds(self) -> bool:
        """Whether it assigns to a variable."""
        return not self.place.steps and not isinstance(self.action.statement, ast.Expr)

    def is_like(self, other: "Write") -> bool:
        """Whether the two writes are of kinds that commute, as two additions or two stores of `True` do."""
        if self.kind is other.kind:
            return self.kind is not Kind.STORE and self.detail == other.detail
        if ast.Sub in (self.operator, other.operator):  # on a set, that removes
            return False
        return {self.kind, other.kind} in _ALIKE or _FLAGS.get(self.detail or other.detail) in (
            self.kind,
            other.kind,
        )


class Writes:
    """Finds the writes of an action, and tells their kinds."""

    def __init__(self, variables: Variables, is_flag: Callable[[str], bool]) -> None:
        self._variables = variables
        self._is_flag = is_flag

    def of(self, action: Action) -> Iterator[Write]:
        statement, place_of = action.statement, self._variables.place_of
        for target, value in assignments_in(statement):
            if isinstance(target, ast.Name) and self._variables.is_alias(target.id):
                yield Write(action, Place(target.id), self._variables.resolved(target))
            elif place := place_of(target):
                yield self._assignment(Write(action, place, target, (value,)))
        match statement:
            case ast.AugAssign(target, operator, operand) if place := place_of(target):
                yield _by_operator(Write(action, place, target, (operand,)), operator)
            case ast.Delete(targets):
                places = ((each, place_of(each)) for each in targets)
                yield from (Write(action, place, each, (), Kind.REMOVE) for each, place in places if place)
            case ast.Expr(ast.Yield() | ast.YieldFrom() as yielding):
                yield Write(action, YIELDED, ast.Name(YIELDED.root), (yielding,), Kind.FILL)
        chain = [*_chain(getattr(statement, "value", None))]
        for call in (*chain, *(each for each in _inner_look_ups(statement) if each not in chain)):
            yield from self._call(call, action)

    def _call(self, tree: ast.Call, action: Action) -> Iterator[Write]:
        variables = self._variables
        match tree:
            case ast.Call(callee, [holder, *given]) if last_name(callee) in _FILLING_FIRST:
                if place := variables.place_of(holder):
                    yield Write(action, place, holder, tuple(given), Kind.FILL)
            case ast.Call(ast.Attribute(holder, method), given):
                if method in _BY_ELEMENT and given and (place := variables.place_at(holder, given[0])):
                    yield Write(action, place, holder, tuple(given), _BY_ELEMENT[method])
                elif method in _OF_METHODS and (place := variables.place_of(holder)):
                    yield Write(action, place, holder, tuple(given), _OF_METHODS[method])

    def _assignment(self, store: Write) -> Write:
        (value,), variables = store.operands, self._variables
        if update := self._continued(store, variables.resolved(value)):
            others = tuple(each for each in update.operands if variables.place_of(each) != store.place)
            if len(others) == len(update.operands) - 1:
                return update._replace(operands=others)
        if direction := _direction(store, variables):
            return store._replace(kind=Kind.EXTREME, detail=direction)
        if isinstance(value, ast.Constant) or (dotted(value) and variables.are_steady([value])):
            return store._replace(kind=Kind.CONSTANT, detail=spelling(value))
        return store

    def _continued(self, store: Write, value: ast.expr) -> Write | None:
        """The store as an update, if its value has a form such as `max(n, size)` or `n + 1`. Else None.

        The caller checks that the target's old value is among the operands.
        """
        match value:
            case ast.BinOp(left, operator, right):
                is_symmetric = isinstance(operator, ast.Mult | ast.BitXor)
                if is_symmetric or self._variables.place_of(left) == store.place:
                    return _by_operator(store._replace(operands=(left, right)), operator)
            case ast.BoolOp(joint, parts):  # but not as in `first = first or name`
                name = last_name(store.target)
                if self._is_flag(name) or all(_is_truth(each) or last_name(each) == name for each in parts):
                    return store._replace(operands=tuple(parts), kind=_OF_OPERATORS[type(joint)])
            case ast.Call(callee, parts, options) if kind := _OF_FUNCTIONS.get(name := last_name(callee)):
                if not any(each.arg == "key" and Ranks().can_tie(name, each.value) for each in options):
                    holders = [callee.value] if isinstance(callee, ast.Attribute) else []
                    detail = name if kind in (Kind.EXTREME, Kind.OTHER) else ""
                    return store._replace(operands=(*holders, *parts), kind=kind, detail=detail)
        return None


def _chain(tree: ast.expr | None) -> Iterator[ast.Call]:
    """The calls of a chain such as `groups.setdefault(kind, []).append(name)`."""
    while isinstance(tree, ast.Call):
        yield tree
        tree = getattr(tree.func, "value", None)


@lru_cache(maxsize=256)  # a function is judged once for each of its parameters
def _inner_look_ups(statement: ast.stmt) -> list[ast.Call]:
    """The calls that both give a value and write, and so may stand anywhere in an expression."""
    calls = (each for each in own_parts(statement) if type(each) is ast.Call)
    return [each for each in calls if each.args and last_name(each.func) in ("pop", "setdefault")]


def _by_operator(write: Write, operator: ast.operator) -> Write:
    match operator, write.operands[-1]:
        case ast.Sub(), ast.Set() | ast.SetComp() | ast.Call(ast.Name("set" | "frozenset")):
            return write._replace(kind=Kind.REMOVE, operator=ast.Sub)
    kind = _OF_OPERATORS.get(type(operator), Kind.OTHER)
    detail = type(operator).__name__ if kind is Kind.OTHER else ""
    return write._replace(kind=kind, detail=detail, operator=type(operator))


def _is_truth(value: ast.expr) -> bool:
    match value:
        case ast.BoolOp(_, parts):
            return all(map(_is_truth, parts))
        case ast.Call(ast.Name("all" | "any" | "bool" | "isinstance")) | ast.UnaryOp(ast.Not()):
            return True
    return isinstance(value, ast.Compare | ast.Constant)


def _direction(store: Write, variables: Variables) -> str:
    """`max` for the store in `if size > most: most = size`, `min` for its opposite, and else empty.

    Tuples count too, as in `if (len(name), name) > (len(best), best): best = name`.
    """
    (value,), target = store.operands, dotted(store.target)
    pairs = [
        pair
        for test, outcome in store.action.conditions
        if target and isinstance(outcome, bool) and _orders(test)
        for pair in _ranked(test, outcome, variables.kept_under(test))
    ]
    if any(dotted(less) == target and is_same(more, value) for more, less in pairs):
        return "max"
    return "min" if any(dotted(more) == target and is_same(less, value) for more, less in pairs) else ""


def _orders(test: ast.AST) -> bool:
    """A quick test, which spares most stores the rest."""
    if isinstance(test, ast.BoolOp):
        return any(map(_orders, test.values))
    return isinstance(test, ast.Compare) and isinstance(test.ops[0], ORDERINGS)


def _ranked(test: ast.AST, outcome: bool, kept: Set[str]) -> Iterator[tuple[ast.expr, ast.expr]]:
    """The greater and the less of what the test compares, if it has that outcome.

    Whatever else can decide the test must look at a `kept` variable, as in `best is None or size > most`.
    A test of the element alone would let a lesser one win.
    """
    match test:
        case ast.BoolOp(joint, parts):
            if isinstance(joint, ast.And) == outcome or all(mentions(kept, each) for each in parts):
                yield from (pair for each in parts for pair in _ranked(each, outcome, kept))
        case ast.Compare(left, [sign], [right]) if isinstance(sign, ORDERINGS):
            more, less = (left, right) if COMPARISONS[type(sign)](1, 0) == outcome else (right, left)
            places = zip(one_or_more(more), one_or_more(less), strict=False)
            yield from ((more, less), *takewhile(lambda pair: mentions(kept, *pair), places))
