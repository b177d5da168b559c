"""Whether one pass of a loop reads what other passes have done, which shows their order.

To fill a set commutes, and a greedy choice that looks into that set does not. A pass may look up the very key
that it writes, as grouping and counting do.
"""

import ast
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence, Set
from itertools import product
from typing import NamedTuple, TypeAlias

from guards.ir.trees import dotted, last_name, statements_in
from guards.ir.uses import CHANGING_METHODS

_BY_KEY = frozenset({"add", "append", "discard", "get", "pop", "remove", "setdefault"})
_FILLING_FIRST = frozenset({"heappush", "insort", "insort_left", "insort_right"})
_WHOLE = ""
_LEAVING = (ast.Break, ast.Raise, ast.Return)
"""A test that only leads to one of these gives up in every order, or in none."""

Helper: TypeAlias = Callable[[tuple[str, ...]], ast.FunctionDef | None]
"""Finds a function, by its dotted name, that knows the same objects by the same names."""


class Place(NamedTuple):
    container: tuple[str, ...]
    key: str
    """Its expression, dumped."""


_YIELDED = Place(("yield",), _WHOLE)


class Progress:
    def __init__(
        self, statements: Sequence[ast.stmt], elements: Sequence[str], helper: Helper, worklist: str = ""
    ) -> None:
        """`statements` are all those of the body, at any depth, and `elements` the loop's targets."""
        self._statements = statements
        self._element_keys = [ast.dump(ast.Name(each, ast.Load())) for each in elements]
        self._helper = helper
        self._worklist = worklist
        own = {*elements, *(name for each in statements for name in begun(each))}
        self._written: dict[tuple[str, ...], set[str]] = defaultdict(set)
        for place in (each for statement in statements for each in _writes(statement)):
            if place.container and place.container[0] not in own:
                self._written[place.container].add(place.key)
        self._varying = own
        self._shared = nonlocals_in(statements)

    def is_read(self) -> bool:
        return bool(self._written) and (self._undoes() or any(map(self._depends, self._statements)))

    def _undoes(self) -> bool:
        """Whether one pass may take out of a set or a mapping what another puts in."""
        places: dict[str, set[Place]] = defaultdict(set)
        for statement in self._statements:
            match statement:
                case ast.Expr(ast.Call(ast.Attribute(holder, method)) as call):
                    places[method].update([place_of(call)] if dotted(holder) in self._written else ())
                case ast.Assign([ast.Subscript(holder) as item]) | ast.Delete(
                    [ast.Subscript(holder) as item]
                ):
                    method = "add" if isinstance(statement, ast.Assign) else "pop"
                    places[method].update([place_of(item)] if dotted(holder) in self._written else ())
        pairs = product(places["add"], places["discard"] | places["remove"] | places["pop"])
        return any(one.container == other.container and one != other for one, other in pairs)

    def _depends(self, statement: ast.stmt) -> bool:
        match statement:
            case ast.While(ast.Compare(_, [ast.In()], [taken])) if dotted(taken) in self._written:
                return True  # it looks for a key that no other pass has had
        if isinstance(statement, ast.If | ast.While):
            gives_up = len(statement.body) == 1 and isinstance(statement.body[0], _LEAVING)
            reads = self._reads(statement.test, self._helper, testing=True)
            return not gives_up and any(self._decides(each, statement) for each in reads)
        reads = (
            each for part in _computed(statement, self._shared) for each in self._reads(part, self._helper)
        )
        return any(not self._is_written(each) for each in reads if not _continues(statement))

    def _is_written(self, read: Place) -> bool:
        return read.key != _WHOLE and read.key in self._written[read.container]

    def _decides(self, read: Place, test: ast.If | ast.While) -> bool:
        """Which pass is the first to get to a key shows, if it keeps more than that key."""
        is_element = [read.key] == self._element_keys
        if not (is_element or self._is_written(read)):
            return not self._only_spares_a_visit(read, test)
        kept = [
            each for each in self._behind(test) if any(self._is_other(one, read) for one in _writes(each))
        ]
        if is_element:  # other passes may have struck it out
            is_alone = self._written[read.container] == {read.key}
            return not is_alone and any(one.key == read.key for each in kept for one in _writes(each))
        return any(_varies_beside(read.key, each, self._varying) for each in kept if _fills(each))

    def _only_spares_a_visit(self, read: Place, test: ast.If | ast.While) -> bool:
        """Whether it is such as `if other not in seen: todo.append(other)`, where each pass adds its own."""
        marks = self._written[read.container] == set(self._element_keys)
        match test:
            case ast.If(ast.Compare(_, [ast.NotIn()]), [ast.Expr(ast.Call() as call)], []):
                return marks and place_of(call) == Place((self._worklist,), read.key)
        return False

    def _is_other(self, write: Place, read: Place) -> bool:
        return write.container != read.container and write.container in self._written

    def _behind(self, test: ast.If | ast.While) -> Iterator[ast.stmt]:
        if isinstance(test.body[-1], ast.Continue):
            return (each for each in self._statements if each.col_offset > test.col_offset)
        return statements_in([*test.body, *test.orelse])

    def _reads(self, tree: ast.AST, helper: Helper, *, testing: bool = False) -> Iterator[Place]:
        pending = [tree]
        for part in pending:
            match part:
                case (
                    ast.Compare(key, [ast.In() | ast.NotIn()], [holder])
                    | ast.Subscript(holder, key)
                    | ast.Call(ast.Attribute(holder, "get" | "pop" | "setdefault"), [key, *_])
                ) if dotted(holder) in self._written:
                    yield Place(dotted(holder), ast.dump(key))
                    pending.append(key)
                case ast.BinOp(rest, ast.Sub(), holder) | ast.Call(
                    ast.Attribute(rest, "difference"), [holder]
                ) if not testing and dotted(holder) in self._written:
                    pending.append(rest)  # what is left out here, another pass has had
                case ast.Call(ast.Attribute(_, "pop" | "popleft"), []):
                    pass  # that is a change, and is judged by the container's type
                case ast.Name() | ast.Attribute() if dotted(part) in self._written:
                    yield Place(dotted(part), _WHOLE)
                case _:
                    pending += ast.iter_child_nodes(part)
                    if isinstance(part, ast.Call) and (function := helper(dotted(part.func))):
                        yield from self._whole_reads(function)

    def _whole_reads(self, function: ast.FunctionDef) -> Iterator[Place]:
        """Those that its result may depend on. Its keys go by other names, and are let be."""
        for statement in statements_in(function.body):
            match statement:
                case ast.If(value) | ast.Assign(_, value) | ast.Return(ast.expr() as value):
                    reads = self._reads(value, _no_helper, testing=True)
                    yield from (each for each in reads if each.key == _WHOLE)


def shows_progress(function: ast.FunctionDef) -> bool:
    """The same for the calls of a function, as one that hands out numbers from a counter does."""
    statements = [*statements_in(function.body)]
    shared = nonlocals_in(statements)
    figures = [each.target for each in statements if isinstance(each, ast.AugAssign) and not _fills(each)]
    own = [each.id for each in figures if isinstance(each, ast.Name) and each.id not in shared]
    return Progress(statements, own, _no_helper).is_read()


def nonlocals_in(statements: Sequence[ast.stmt]) -> set[str]:
    return {name for each in statements if isinstance(each, ast.Nonlocal) for name in each.names}


def _no_helper(callee: tuple[str, ...]) -> None:
    return None


def _computed(statement: ast.stmt, shared: Set[str]) -> list[ast.expr]:
    """What a helper does with a container that it is given is judged later, by its own body."""
    match statement:
        case ast.Assign(value=value) | ast.AugAssign(value=value) | ast.For(iter=value):
            return [value]
        case ast.AnnAssign(value=ast.expr() as value):
            return [value]
        case ast.Return(
            ast.Attribute() | ast.Call() | ast.BinOp() | ast.JoinedStr() | ast.Compare() as value
        ):
            return [value]
        case ast.Return(ast.Name(name) as value) if name in shared:
            return [value]
        case ast.Expr(ast.Call(_, arguments)):
            return [each for each in arguments if not dotted(each)]
    return []


def begun(statement: ast.stmt) -> Iterator[str]:
    """The names that it gives a value that does not continue their last."""
    match statement:
        case ast.Assign([target, *_]) | ast.AnnAssign(target) | ast.For(target) if not _continues(statement):
            if not isinstance(target, ast.Subscript | ast.Attribute):
                yield from (each.id for each in ast.walk(target) if isinstance(each, ast.Name))


def _continues(statement: ast.stmt) -> bool:
    match statement:
        case ast.Assign([ast.Name(name)], ast.BinOp(ast.Name(left), ast.BitOr() | ast.BitAnd())):
            return name == left
    return False


def _writes(statement: ast.stmt) -> Iterator[Place]:
    match statement:
        case ast.Assign(targets) | ast.Delete(targets):
            yield from (
                place_of(each) for each in targets if isinstance(each, ast.Subscript) or _continues(statement)
            )
        case ast.AugAssign(target):
            yield place_of(target)
        case ast.Expr(ast.Call(ast.Attribute(_, method)) as call) if method in CHANGING_METHODS:
            yield place_of(call)
        case ast.Expr(ast.Call(callee, [holder, *_])) if last_name(callee) in _FILLING_FIRST:
            yield place_of(holder)
        case ast.Expr(ast.Yield()):
            yield _YIELDED


def place_of(tree: ast.expr) -> Place:
    """`groups` at `key`, for `groups[key].append(x)` and `groups.setdefault(key, []).append(x)`."""
    key = _WHOLE
    while not dotted(tree):
        match tree:
            case ast.Subscript(holder, index):
                tree, key = holder, ast.dump(index)
            case ast.Call(ast.Attribute(holder, method), arguments):
                tree, key = holder, ast.dump(arguments[0]) if arguments and method in _BY_KEY else _WHOLE
            case ast.Attribute(holder):
                tree = holder
            case _:
                break
    return Place(dotted(tree), key)


def _fills(statement: ast.stmt) -> bool:
    return not isinstance(statement, ast.AugAssign) or isinstance(statement.op, ast.BitOr)


def _varies_beside(key: str, tree: ast.AST, varying: Set[str]) -> bool:
    if isinstance(tree, ast.expr) and ast.dump(tree) == key:
        return False
    if isinstance(tree, ast.Name):
        return tree.id in varying
    return any(_varies_beside(key, each, varying) for each in ast.iter_child_nodes(tree))
