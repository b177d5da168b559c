"""What the text of a loop's body shows about its order, before any type is known.

A total is the same in every order. The total *so far* is not: numbering the elements, taking the first few
and spending a budget all show the order, even if they only fill another set. So does the value that a
variable happened to be given last.
"""

import ast
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from guards.ir.progress import Helper, Progress, begun, nonlocals_in, shows_progress
from guards.ir.ranks import Ranks
from guards.ir.trees import dotted, is_same, last_name, names_in, one_or_more, root_name, statements_in
from guards.ir.updates import FIGURES, Update, clashing, updates_in
from guards.syntax.expressions import target_names

_FILLING = frozenset({"add", "append", "setdefault", "update"})
_SYMMETRIC = frozenset(
    {"min", "max", "gcd", "lcm", "union", "intersection", "difference", "symmetric_difference"}
)


@dataclass(frozen=True, slots=True)
class LoopEffects:
    last: set[str]
    """The names whose values depend on which element came last."""
    shows_order: bool
    """The order shows, whatever the types are."""


class Surroundings(NamedTuple):
    """What is known where a loop starts."""

    helper: Helper
    is_constant: Callable[[ast.expr], bool]
    is_flag: Callable[[str], bool]
    """Whether a local is `True` or `False`."""
    in_while: bool = False
    worklist: str = ""
    """The local that the loop works off."""


def changed_by(loop: ast.For | ast.While) -> set[str]:
    """The names whose objects the body may add to."""
    return {name for each in statements_in(loop.body) for name in _changed(each) if name}


def effects_of(loop: ast.For, bound: set[str], around: Surroundings) -> LoopEffects:
    """`bound` are the names that the loop binds."""
    statements, elements = list(statements_in(loop.body)), set(target_names(loop.target))
    extremes = {each for statement in statements for each in _extremes(statement)}
    found = updates_in(statements, around.is_constant)
    updates = [each for each in found if each.name != around.worklist or not each.name]
    last = elements.union(*(_overwritten(each, around) for each in statements if each not in extremes))
    last.update(_switches(statements, around))
    spoilt = [*clashing(updates, elements)]
    stops = any(isinstance(each, ast.Break) for each in statements_in(loop.body, into_loops=False))
    if stops:
        last.update(name for each in extremes for name in begun(each))
        spoilt += _cut_short(updates, statements, bound)
    own = {*elements, *(name for each in statements for name in begun(each))}
    last.update(each.name for each in spoilt if each.name)
    shows = (
        (stops and any(map(_collects, statements)))
        or any(_outlives(each, own, bound) for each in spoilt)
        or _reads_totals(statements, updates, elements)
        or _notes_records(statements, extremes, updates, own)
        or _leaves_with(statements, bound)
        or _leaves_half_done(statements, bound, stops=stops)
        or any(_is_common(each, bound) for each in _contested(statements, around))
        or any(_keeps_first(each, own, elements) for each in statements)
    )
    if not (shows or (around.in_while and _is_repeated(statements))):
        shows = Progress(statements, target_names(loop.target), around.helper, around.worklist).is_read()
    return LoopEffects(last, shows)


def way_out(loop: ast.For, bound: set[str]) -> Sequence[ast.stmt]:
    """The one branch that ends the loop, if it names nothing that the passes bind or change.

    It runs once or not at all, and no order decides which.
    """
    inside = [*statements_in(loop.body)]
    exits = [each for each in inside if isinstance(each, ast.Break | ast.Return | ast.Raise)]
    tests = (each for each in statements_in(loop.body, into_loops=False) if isinstance(each, ast.If))
    branch = next((each.body for each in tests if each.body[-1:] == exits), [])
    if not branch or not all(isinstance(each, ast.Expr) for each in branch[:-1]):
        return ()
    changed = (name for each in inside if each not in branch for name in _changed(each))
    return (
        branch if bound.union(changed).isdisjoint(name for each in branch for name in names_in(each)) else ()
    )


def calls_show_order(function: ast.FunctionDef, is_constant: Callable[[ast.expr], bool]) -> bool:
    """Whether it matters in which order the function is called, whatever the types are."""
    statements = [*statements_in(function.body)]
    receivers = {each.arg for each in function.args.args[:1]}
    around = Surroundings(lambda callee: None, is_constant, lambda name: False)
    contested = _contested(_in_branches(statements), around)
    return (
        shows_progress(function)
        or _keeps_last(statements, nonlocals_in(statements), around)
        or any(len(dotted(each)) > 1 and root_name(each) in receivers for each in contested)
    )


def _keeps_last(statements: list[ast.stmt], names: set[str], around: Surroundings) -> bool:
    """Whether it overwrites one of the names, so that the last call wins."""
    if not names:
        return False
    extremes = {each for statement in statements for each in _extremes(statement)}
    return any(
        not names.isdisjoint(_overwritten(each, around)) for each in statements if each not in extremes
    )


def _in_branches(statements: list[ast.stmt]) -> list[ast.stmt]:
    found: dict[ast.stmt, None] = {}
    for each in statements:
        if isinstance(each, ast.If | ast.Match) and each not in found:
            found.update(dict.fromkeys(statements_in([each])))
    return list(found)


def _cut_short(updates: list[Update], statements: list[ast.stmt], bound: set[str]) -> Iterator[Update]:
    """Those that a `break` leaves half done. One that comes with it, as `errors += 1` may, is done once."""
    tests = (each for each in statements if isinstance(each, ast.If) and isinstance(each.body[-1], ast.Break))
    final = {each for test in tests for each in test.body}
    for each in updates:
        varies = not (bound - {each.name}).isdisjoint(names_in(each.statement))
        if each.operands and (each.statement not in final or varies):
            yield each


def _outlives(update: Update, own: set[str], bound: set[str]) -> bool:
    """Whether it changes something that may be seen without reading a local of the loop."""
    container = update.place.container
    return bool(container) and container[0] not in own and update.name not in bound


def _keeps_first(statement: ast.stmt, own: set[str], elements: set[str]) -> bool:
    """Whether it is such as `cheapest.setdefault(kind, price)`, where several passes may have one key."""
    match statement:
        case ast.Expr(ast.Call(ast.Attribute(holder, "setdefault"), [key, value])):
            keys = {each.id for each in one_or_more(key) if isinstance(each, ast.Name)}
            varies = not (own - keys).isdisjoint(names_in(value)) and not _is_in(key, value)
            return varies and keys.isdisjoint(elements) and root_name(holder) not in own
    return False


def _is_in(part: ast.expr, whole: ast.expr) -> bool:
    return any(is_same(each, part) for each in ast.walk(whole))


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


def _overwritten(statement: ast.stmt, around: Surroundings) -> list[str]:
    match statement:
        case ast.Assign([ast.Name(name)], value) | ast.AnnAssign(ast.Name(name), _, value):
            return [] if value is None or _commutes(name, value, around) else [name]
        case ast.Assign(targets):
            return [name for target in targets for name in target_names(target)]
        case ast.For(target):
            return target_names(target)
    return []


def _commutes(name: str, value: ast.expr, around: Surroundings) -> bool:
    """Whether `name = value` has one outcome for every order, as `n = max(n, x)` has.

    For `n = n + x` that depends on the type of `n`, which is judged later.
    """
    if isinstance(value, ast.Call) and last_name(value.func) in _SYMMETRIC:
        if any(
            each.arg == "key" and Ranks().can_tie(last_name(value.func), each.value)
            for each in value.keywords
        ):
            return False
        parts = [*value.args, getattr(value.func, "value", value)]
    elif isinstance(value, ast.BinOp):
        parts = [value.left, value.right] if isinstance(value.op, ast.Mult | ast.BitXor) else [value.left]
    else:
        parts = value.values if isinstance(value, ast.BoolOp) else []
        if not (around.is_flag(name) or all(_is_truth(each) or last_name(each) == name for each in parts)):
            return False  # as in `first = first or x`
    return around.is_constant(value) or any(isinstance(each, ast.Name) and each.id == name for each in parts)


def _notes_records(
    statements: list[ast.stmt], extremes: set[ast.stmt], updates: list[Update], own: set[str]
) -> bool:
    """Whether it counts or collects the elements that beat all before them."""
    tests = [each for each in statements if isinstance(each, ast.If) and not extremes.isdisjoint(each.body)]
    behind = {each for test in tests for each in test.body}
    return any(
        each.statement in behind and each.operands and own.isdisjoint(each.place.container[:1])
        for each in updates
    )


def _is_truth(value: ast.expr) -> bool:
    match value:
        case ast.BoolOp(_, parts):
            return all(map(_is_truth, parts))
        case ast.Call(ast.Name("all" | "any" | "bool" | "isinstance")) | ast.UnaryOp(ast.Not()):
            return True
    return isinstance(value, ast.Compare | ast.Constant)


def _extremes(statement: ast.stmt) -> Iterator[ast.stmt]:
    """The assignment in `if size > most: most = size`, which finds a maximum.

    So it does in `if (len(name), name) < (len(best), best): best = name`, where no two elements tie.
    """
    if not isinstance(statement, ast.If):
        return
    for test in ast.walk(statement.test):
        match test:
            case ast.Compare(left, [ast.Lt() | ast.LtE() | ast.Gt() | ast.GtE()], [right]):
                pairs = zip(one_or_more(left), one_or_more(right), strict=False)
                sides = [{ast.dump(one), ast.dump(other)} for one, other in (*pairs, (left, right))]
                for each in statement.body:
                    if (
                        isinstance(each, ast.Assign)
                        and {*map(ast.dump, (each.targets[0], each.value))} in sides
                    ):
                        yield each


def _constants(statements: list[ast.stmt], around: Surroundings) -> Iterator[tuple[ast.expr, ast.expr]]:
    for statement in statements:
        match statement:
            case ast.Assign([target], value) if around.is_constant(value):
                yield target, value


def _contested(statements: list[ast.stmt], around: Surroundings) -> Iterator[ast.expr]:
    """The targets that passes may give different constants, so that the last pass wins."""
    first: dict[str, str] = {}
    for target, value in _constants(statements, around):
        if first.setdefault(ast.dump(target), ast.dump(value)) != ast.dump(value):
            yield target


def _is_common(target: ast.expr, bound: set[str]) -> bool:
    """Whether it is an item or an attribute that several passes may assign."""
    is_by_element = isinstance(target, ast.Subscript) and last_name(target.slice) in bound
    return not (isinstance(target, ast.Name) or is_by_element or root_name(target) in bound)


def _switches(statements: list[ast.stmt], around: Surroundings) -> set[str]:
    """The flags, such as `is_first`, that one pass sets and that decide what another collects."""
    tests = (each for each in statements if isinstance(each, ast.If))
    deciding = (each.test for each in tests if any(map(_collects, statements_in([*each.body, *each.orelse]))))
    flags = {target.id for target, _ in _constants(statements, around) if isinstance(target, ast.Name)}
    return flags and flags.intersection(name for test in deciding for name in names_in(test))


def _collects(statement: ast.stmt) -> str:
    """The name of the container that the statement fills, if it fills one."""
    match statement:
        case ast.Assign([ast.Subscript(ast.Name(name)), *_]):
            return name
        case ast.Expr(ast.Call(ast.Attribute(ast.Name(name), method))) if method in _FILLING:
            return name
    return ""


def _reads_totals(statements: list[ast.stmt], updates: list[Update], elements: set[str]) -> bool:
    figures = {each.statement: each for each in updates if each.kind in FIGURES and not each.place.key}
    reset = {name for each in statements if each not in figures for name in begun(each)}
    counters = {each.place.container for each in figures.values()} - {()}
    counters = {each for each in counters if each[0] not in reset and each[0] not in elements}
    containers = set(map(_collects, statements)) - reset - {""}
    for statement in statements if counters or containers else ():
        value = _decisive_part(statement, collecting=bool(containers))
        if statement in figures:
            value = ast.Tuple([*figures[statement].operands], ast.Load())
        for part in ast.walk(value) if value else ():
            match part:
                case ast.Name() | ast.Attribute() if dotted(part) in counters:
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
        not bound.isdisjoint(names_in(each)) for each in filter(None, map(_what_leaves, statements))
    )


def _leaves_half_done(statements: list[ast.stmt], bound: set[str], *, stops: bool) -> bool:
    """Whether it returns what it was still filling, or ends a generator that yields its elements."""
    returns = [each for each in statements if isinstance(each, ast.Return)]
    if not (stops or returns):
        return False
    values = (each.value for each in statements if isinstance(each, ast.Expr))
    yielded = (
        name for each in values if isinstance(each, ast.Yield | ast.YieldFrom) for name in names_in(each)
    )
    returned = {name for each in returns for name in names_in(each)}
    return not (bound.isdisjoint(yielded) and returned.isdisjoint(map(_collects, statements)))


def _what_leaves(statement: ast.stmt) -> ast.AST | None:
    if isinstance(statement, ast.Assert):
        return statement.msg
    return statement if isinstance(statement, ast.Return | ast.Raise) else None
