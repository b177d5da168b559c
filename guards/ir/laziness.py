"""Finds where a function works out an attribute on first use, in the same way whatever its arguments are.

That is a *fill*. It is no change to a shared object, since no call can tell whether another came before it.

    def rate(self, currency):
        if self._rates is None:
            self._rates = parse(TABLE)      # a fill, as `self._load()` would be
        return self._rates[currency]
"""

import ast
from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple

from guards.ir.nodes import NO_NODE
from guards.ir.trees import dotted, is_none, names_in, statements_in
from guards.ir.uses import Fill

if TYPE_CHECKING:
    from guards.ir.lower import Lowering

_TELLING = (ast.Return, ast.Yield, ast.YieldFrom, ast.Await)
"""With one of these, the first call may differ from the rest."""


class _Unset(NamedTuple):
    """A test that an attribute of `owner` is None, or the sentinel."""

    owner: str
    name: str
    sentinel: ast.expr | None


class Laziness:
    def __init__(self, lowering: "Lowering") -> None:
        self._code = lowering
        self._outermost: set[ast.If] = set()
        self._fills: dict[ast.expr, _Unset] = {}

    def enter(self, function: ast.FunctionDef) -> None:
        """Notes a function's outermost `if` statements. A nested one may depend on the arguments."""
        self._outermost.update(each for each in function.body if isinstance(each, ast.If))

    def note(self, branch: ast.If) -> None:
        """Notes the fills in an `if` statement that is about to be read, if it has any."""
        unset = _unset(branch.test) if branch in self._outermost else None
        is_own = unset and unset.owner == next(iter(self._code.scope.parameters), None)
        if unset and is_own and self._stands_alone(branch, unset.owner):
            self._fills.update(dict.fromkeys(_fillers(branch, unset), unset))

    def fill(self, tree: ast.expr) -> Fill | None:
        """The `Fill` that an assignment's target or a call performs, or None."""
        unset = self._fills.get(tree)
        if unset is None:
            return None
        return Fill(unset.name, self._code.names.peek(unset.sentinel) if unset.sentinel else NO_NODE)

    def _stands_alone(self, branch: ast.If, owner: str) -> bool:
        """Whether all that the branch does follows from `owner`, usually `self`, and from globals."""
        if branch.orelse or any(isinstance(each, _TELLING) for each in ast.walk(branch)):
            return False
        scope, named = self._code.scope, {*names_in(branch)} - {owner}
        return all(name not in scope.flow.locals and scope.owner_of(name) in (scope, None) for name in named)


def _unset(test: ast.expr) -> _Unset | None:
    match test:
        case ast.Compare(
            ast.Attribute(ast.Name(owner), name) | ast.NamedExpr(_, ast.Attribute(ast.Name(owner), name)),
            [ast.Is()],
            [marker],
        ) if is_none(marker) or dotted(marker):
            return _Unset(owner, name, None if is_none(marker) else marker)
    return None


def _fillers(branch: ast.If, unset: _Unset) -> Iterator[ast.expr]:
    """The targets that are the attribute, and the calls of its owner's methods with no arguments."""
    for statement in statements_in(branch.body):
        match statement:
            case ast.Assign(targets):
                yield from (each for each in targets if dotted(each) == (unset.owner, unset.name))
            case ast.Expr(ast.Call(ast.Attribute(ast.Name(unset.owner)), [], []) as call):
                yield call
