"""The statements of one pass, each with the conditions on which it runs."""

import ast
from collections.abc import Iterator, Sequence
from typing import NamedTuple, TypeAlias

from guards.ir.trees import last_name, statements_in, suppresses, text_of


class Condition(NamedTuple):
    test: ast.AST
    outcome: int | None
    """The test's truth, or the number of a case. None if the action depends on the test in some other way."""


Conditions: TypeAlias = frozenset[Condition]
Attempt = ast.Try | ast.With
"""As a test: whether the first statement of a `try`, or of a `with suppress(...)`, succeeds."""
_Leaving: TypeAlias = tuple[type[ast.stmt], ...]


class Action(NamedTuple):
    number: int
    statement: ast.stmt
    conditions: Conditions
    stops: bool
    """The statement ends the whole loop, so no further pass is made."""

    def precedes(self, other: "Action") -> bool:
        return self.number < other.number


class Assignment(NamedTuple):
    target: ast.expr
    value: ast.expr


class Actions:
    """Flattens a body into `all`: its statements at any depth, in order, each with its conditions."""

    def __init__(self, body: Sequence[ast.stmt], *, of_loop: bool) -> None:
        """The body is a loop's if `of_loop`, or else a function's, whose `return` only ends one pass."""
        self.all: list[Action] = []
        self._stopping: _Leaving = (ast.Raise, ast.Return) if of_loop else (ast.Raise,)
        self._block(body, frozenset(), (*self._stopping, ast.Break))

    def _block(self, body: Sequence[ast.stmt], outer: Conditions, stopping: _Leaving) -> Conditions | None:
        """Adds the block's actions, and returns the conditions that its early exits put on the code after it.

        An `if done: continue` gives the condition that `done` is false. None means that nothing is skipped.
        """
        skips: Conditions | None = None
        for statement in body:
            conditions = outer | skips if skips else outer
            self.all.append(Action(len(self.all), statement, conditions, isinstance(statement, stopping)))
            skips = _joined(skips, self._inside(statement, conditions, stopping))
        return skips

    def _inside(self, statement: ast.stmt, outer: Conditions, stopping: _Leaving) -> Conditions | None:
        match statement:
            case ast.Break() | ast.Continue() | ast.Return():
                return None if isinstance(statement, stopping) else frozenset()
            case ast.If():
                return self._branches(statement, outer, stopping)
            case ast.For(iter=test) | ast.While(test=test):
                skips = self._block(statement.body, outer | {Condition(test, True)}, self._stopping)
                returns = any(type(each) is ast.Return for each in statements_in(statement.body))
                rest = self._cases(statement, [statement.orelse], outer, stopping)
                return _joined(skips if returns else None, rest)
            case ast.With():
                return self._attempt(statement, suppresses(statement), outer, stopping)
            case ast.Try(_, handlers, orelse, finalbody):
                tried = self._attempt(statement, bool(handlers), outer, stopping)
                rest = self._cases(statement, [orelse, *(each.body for each in handlers)], outer, stopping)
                return _joined(tried, rest, self._block(finalbody, outer, stopping))
            case ast.Match(subject, cases):
                guards = {Condition(each.guard, None) for each in cases if each.guard}
                return self._cases(subject, [each.body for each in cases], outer | guards, stopping)
        return None

    def _attempt(
        self, attempt: Attempt, goes_on: bool, outer: Conditions, stopping: _Leaving
    ) -> Conditions | None:
        """If the code `goes_on` after an error, the body takes effect only where it succeeds."""
        return self._block(attempt.body, outer | {Condition(attempt, 0)} if goes_on else outer, stopping)

    def _branches(self, branch: ast.If, outer: Conditions, stopping: _Leaving) -> Conditions | None:
        """What comes after a test that stops the loop does not depend on it, even behind `else`."""
        test, gives_up = branch.test, isinstance(branch.body[-1], stopping)
        one = self._block(branch.body, outer.union(_assumed(test, True)), stopping)
        other = self._block(branch.orelse, outer.union(() if gives_up else _assumed(test, False)), stopping)
        if (skips := _joined(one, other)) is None:
            return None
        return skips.union([Condition(test, None)] if skips else _assumed(test, one is None))

    def _cases(
        self, test: ast.AST, bodies: list[list[ast.stmt]], outer: Conditions, stopping: _Leaving
    ) -> Conditions | None:
        skips = _joined(
            *(self._block(each, outer | {Condition(test, at)}, stopping) for at, each in enumerate(bodies))
        )
        return None if skips is None else skips | {Condition(test, None)}


def _assumed(test: ast.expr, outcome: bool) -> Iterator[Condition]:
    """Each operand of an `and` that holds, or of an `or` that fails, is a condition of its own."""
    if isinstance(test, ast.UnaryOp) and isinstance(test.op, ast.Not):
        yield from _assumed(test.operand, not outcome)
    elif isinstance(test, ast.BoolOp) and isinstance(test.op, ast.And) == outcome:
        for each in test.values:
            yield from _assumed(each, outcome)
    else:
        yield Condition(test, outcome)


def _joined(*options: Conditions | None) -> Conditions | None:
    found = [each for each in options if each is not None]
    return frozenset[Condition]().union(*found) if found else None


def assignments_in(statement: ast.stmt) -> Iterator[Assignment]:
    """The plain assignments of a statement, with `setattr(a, "b", c)` as `a.b = c`.

    In `a, b = pair`, each target gets `*pair`, which stands for some part of the value.
    """
    match statement:
        case ast.Assign(targets, value):
            for each in targets:
                yield from _unpacked(each, value)
        case ast.AnnAssign(target, _, ast.expr() as value):
            yield Assignment(target, value)
        case ast.Expr(ast.Call(callee, [holder, name, value])) if last_name(callee) == "setattr":
            if text := text_of(name):
                yield Assignment(ast.Attribute(holder, text, ast.Store()), value)


def _unpacked(target: ast.expr, value: ast.expr) -> Iterator[Assignment]:
    if not isinstance(target, ast.Tuple | ast.List):
        yield Assignment(target.value if isinstance(target, ast.Starred) else target, value)
        return
    written = value.elts if isinstance(value, ast.Tuple | ast.List) else []
    whole = [ast.Starred(value, ast.Load())] * len(target.elts)
    for pair in zip(target.elts, written if len(written) == len(whole) else whole, strict=True):
        yield from _unpacked(*pair)


def own_parts(statement: ast.stmt) -> Iterator[ast.AST]:
    """The statement and the syntax nodes in it, without the statements that it holds."""
    pending: list[ast.AST] = [statement]
    for each in pending:
        yield each
        pending += (one for one in ast.iter_child_nodes(each) if not isinstance(one, ast.stmt))
