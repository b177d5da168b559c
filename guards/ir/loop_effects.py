"""What the text of a loop's body shows about its order, before any type is known.

A total is the same in every order. The total *so far* is not: numbering the elements, taking the first few
and spending a budget all show the order, even if they only fill another set. So does the value that a
variable happened to be given last.
"""

import ast
from collections import defaultdict
from collections.abc import Iterator, Set
from dataclasses import dataclass

from guards.ir.progress import Helper, Progress
from guards.ir.ranks import can_tie
from guards.ir.trees import last_name, names_in, root_name, statements_in
from guards.syntax.expressions import target_names

_FILLING = frozenset({"add", "append", "setdefault", "update"})
_INVERSES: dict[type, type] = {ast.Sub: ast.Add, ast.Div: ast.Mult}
_SYMMETRIC = frozenset(
    {"min", "max", "gcd", "lcm", "union", "intersection", "difference", "symmetric_difference"}
)


@dataclass(frozen=True, slots=True)
class LoopEffects:
    changed: set[str]
    """The names whose objects the body may add to."""
    last: set[str]
    """The names whose values depend on which element came last."""
    shows_order: bool
    """The order shows, whatever the types are."""


def effects_of(
    loop: ast.For | ast.While, bound: set[str], helper: Helper, *, in_while: bool = False
) -> LoopEffects:
    """`bound` are the names that the loop binds."""
    statements = list(statements_in(loop.body))
    changed = {name for each in statements for name in _changed(each) if name}
    if isinstance(loop, ast.While):
        return LoopEffects(changed, set(), False)
    extremes = {id(each) for statement in statements for each in _extremes(statement)}
    elements = set(target_names(loop.target))
    last = elements.union(*(_overwritten(each, elements) for each in statements if id(each) not in extremes))
    contested = list(_contested(statements))
    last.update(_mixed(statements), _switches(statements))
    last.update(each.id for each in contested if isinstance(each, ast.Name))
    stops = any(isinstance(each, ast.Break) for each in statements_in(loop.body, into_loops=False))
    collects = any(map(_collects, statements))
    if stops:
        last.update(name for each in statements for name in _totals(each))
    shows = (stops and collects) or _reads_totals(statements) or _leaves_with(statements, bound)
    shows = shows or any(_is_common(each, bound) for each in contested)
    if not (shows or (in_while and _is_repeated(statements))):
        shows = Progress(statements, target_names(loop.target), helper).is_read()
    return LoopEffects(changed, last, shows)


def _changed(statement: ast.stmt) -> Iterator[str]:
    if isinstance(statement, ast.Assign):
        yield from map(root_name, statement.targets)
    elif isinstance(statement, ast.AugAssign | ast.AnnAssign):
        yield root_name(statement.target)
    value = getattr(statement, "value", None)
    if isinstance(value, ast.Call):
        yield from map(root_name, (value, *value.args, *(each.value for each in value.keywords)))
    elif isinstance(value, ast.Subscript | ast.Name):
        yield root_name(value)


def _overwritten(statement: ast.stmt, elements: Set[str]) -> list[str]:
    match statement:
        case ast.Assign([ast.Name(name)], value) | ast.AnnAssign(ast.Name(name), _, value):
            return [] if value is None or _commutes(name, value, elements) else [name]
        case ast.Assign(targets):
            return [name for target in targets for name in target_names(target)]
        case ast.For(target):
            return target_names(target)
    return []


def _commutes(name: str, value: ast.expr, elements: Set[str]) -> bool:
    """Whether `name = value` has one outcome for every order, as `n = max(n, x)` has.

    For `n = n + x` that depends on the type of `n`, which is judged later.
    """
    if isinstance(value, ast.Call) and last_name(value.func) in _SYMMETRIC:
        if any(each.arg == "key" and can_tie(last_name(value.func), each.value) for each in value.keywords):
            return False
        parts = [*value.args, getattr(value.func, "value", value)]
    elif isinstance(value, ast.BinOp):
        parts = [value.left, value.right] if isinstance(value.op, ast.Mult | ast.BitXor) else [value.left]
    else:
        parts = value.values if isinstance(value, ast.BoolOp) else []
        if any(isinstance(each, ast.Name) and each.id in elements for each in parts):  # `first = first or x`
            return False
    return isinstance(value, ast.Constant) or any(
        isinstance(each, ast.Name) and each.id == name for each in parts
    )


def _extremes(statement: ast.stmt) -> Iterator[ast.stmt]:
    """The assignment in `if size > most: most = size`, which finds a maximum."""
    if not isinstance(statement, ast.If):
        return
    for test in ast.walk(statement.test):
        match test:
            case ast.Compare(left, [ast.Lt() | ast.LtE() | ast.Gt() | ast.GtE()], [right]):
                sides = {ast.dump(left), ast.dump(right)}
                for each in statement.body:
                    if (
                        isinstance(each, ast.Assign)
                        and {ast.dump(each.targets[0]), ast.dump(each.value)} == sides
                    ):
                        yield each


def _mixed(statements: list[ast.stmt]) -> Iterator[str]:
    """Each step of `h ^= x; h *= 31` would commute alone."""
    operators = defaultdict(set)
    for statement in statements:
        match statement:
            case ast.AugAssign(ast.Name(name), operator):
                operators[name].add(_INVERSES.get(type(operator), type(operator)))
            case ast.Assign([ast.Name(name)], ast.BinOp(ast.Name(left), operator)) if left == name:
                operators[name].add(_INVERSES.get(type(operator), type(operator)))
    return (name for name, each in operators.items() if len(each) > 1)


def _constants(statements: list[ast.stmt]) -> Iterator[tuple[ast.expr, ast.Constant]]:
    for statement in statements:
        match statement:
            case ast.Assign([target], ast.Constant() as value):
                yield target, value


def _contested(statements: list[ast.stmt]) -> Iterator[ast.expr]:
    """The targets that passes may give different constants, so that the last pass wins."""
    first: dict[str, str] = {}
    for target, value in _constants(statements):
        if first.setdefault(ast.dump(target), ast.dump(value)) != ast.dump(value):
            yield target


def _is_common(target: ast.expr, bound: set[str]) -> bool:
    """Whether it is an item or an attribute that several passes may assign."""
    is_by_element = isinstance(target, ast.Subscript) and last_name(target.slice) in bound
    return not (isinstance(target, ast.Name) or is_by_element or root_name(target) in bound)


def _switches(statements: list[ast.stmt]) -> set[str]:
    """The flags, such as `is_first`, that one pass sets and that decide what another collects."""
    tests = (each for each in statements if isinstance(each, ast.If))
    deciding = (each.test for each in tests if any(map(_collects, statements_in([*each.body, *each.orelse]))))
    flags = {target.id for target, _ in _constants(statements) if isinstance(target, ast.Name)}
    return flags and flags.intersection(name for test in deciding for name in names_in(test))


def _totals(statement: ast.stmt) -> list[str]:
    return target_names(statement.target) if isinstance(statement, ast.AugAssign) else []


def _collects(statement: ast.stmt) -> str:
    """The name of the container that the statement fills, if it fills one."""
    match statement:
        case ast.Assign([ast.Subscript(ast.Name(name)), *_]):
            return name
        case ast.Expr(ast.Call(ast.Attribute(ast.Name(name), method))) if method in _FILLING:
            return name
    return ""


def _reads_totals(statements: list[ast.stmt]) -> bool:
    counters, reset = set(), set()
    for statement in statements:
        match statement:
            case ast.AugAssign(ast.Name(name), ast.Add() | ast.Sub() | ast.Mult()):
                counters.add(name)
            case ast.Assign([ast.Name(name), *_]) | ast.AnnAssign(ast.Name(name)) | ast.For(ast.Name(name)):
                reset.add(name)
    counters, containers = counters - reset, set(map(_collects, statements)) - reset - {""}
    for statement in statements if counters or containers else ():
        value = _decisive_part(statement, collecting=bool(containers))
        for part in ast.walk(value) if value else ():
            match part:
                case ast.Name(name) if name in counters:
                    return True
                case ast.Call(ast.Name("len"), [ast.Name(name)]) if name in containers:
                    return True
    return False


def _is_repeated(statements: list[ast.stmt]) -> bool:
    """Whether it sets a flag, as in `changed = True`, that can have the loop run until nothing changes."""
    values = (each.value for each in statements if isinstance(each, ast.Assign))
    return any(isinstance(each, ast.Constant) and isinstance(each.value, bool) for each in values)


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


def _leaves_with(statements: list[ast.stmt], bound: set[str]) -> bool:
    """Leaving a loop shows its order, if what leaves depends on how far the loop got."""
    answers = {ast.dump(each.value) for each in statements if isinstance(each, ast.Return) and each.value}
    return len(answers) > 1 or any(
        not bound.isdisjoint(names_in(each))
        for each in statements
        if isinstance(each, ast.Return | ast.Raise)
    )
