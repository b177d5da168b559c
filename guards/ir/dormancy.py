"""Tells the branches that importing never takes: for type checkers, the main program or another Python."""

import ast
from itertools import takewhile
from typing import TYPE_CHECKING

from guards.ir.facts import ImportContext
from guards.ir.trees import last_name, text_of
from guards.ir.versions import outcome_of

if TYPE_CHECKING:
    from guards.ir.lower import Lowering


class Dormancy:
    def __init__(self, lowering: "Lowering") -> None:
        self._code = lowering

    def live_branch(self, tree: ast.If) -> list[ast.stmt] | None:
        """If importing never takes one branch, reads that for what it declares, and returns the other."""
        code = self._code
        test, body, rest = tree.test, tree.body, tree.orelse
        if isinstance(test, ast.UnaryOp) and isinstance(test.op, ast.Not):
            test, body, rest = test.operand, rest, body
        if (outcome := outcome_of(test, code.names.origin)) is not None:
            code.imports.never_run(rest if outcome else body)
            return body if outcome else rest
        operands = _conjuncts(test)
        evaluated = list(takewhile(lambda each: not self._context_of(each), operands))
        if len(evaluated) == len(operands):
            return None
        for each in evaluated:
            code.start(tree)
            code.expressions.test(each)
        dormant, own = self._context_of(operands[len(evaluated)]), code.scope.flow.copy()
        outer, flow = code.dormant, code.module.flow.copy()
        code.dormant, for_types = outer or dormant, code.imports.for_types
        code.imports.for_types |= last_name(tree.test) == "TYPE_CHECKING"
        with code.inside(code.scope, []):
            code.statements.block(body)
        code.dormant, code.module.flow, code.imports.for_types = outer, flow, for_types
        if code.scope.function():  # its annotations may name what the block imports
            code.statements.join([own, code.scope.flow])
        return rest

    def _context_of(self, test: ast.expr) -> ImportContext | None:
        """`TYPING` for `TYPE_CHECKING`, `MAIN` for `__name__ == "__main__"`, and None for any other test."""
        code = self._code
        if (code.names.typing_name(test) or last_name(test)) == "TYPE_CHECKING":
            is_true = getattr(code.records.literal(test), "value", None) is True
            return None if is_true else ImportContext.TYPING
        return ImportContext.MAIN if code.scope is code.module and _is_main_test(test) else None


def _conjuncts(test: ast.expr) -> list[ast.expr]:
    """The operands of `a and b and c`."""
    found = []
    while isinstance(test, ast.BoolOp) and isinstance(test.op, ast.And):
        test, last = test.values
        found.append(last)
    return [test, *reversed(found)]


def _is_main_test(test: ast.expr) -> bool:
    if not isinstance(test, ast.Compare) or not isinstance(test.ops[0], ast.Eq):
        return False
    sides = (test.left, test.comparators[0])
    return "__name__" in map(last_name, sides) and "__main__" in map(text_of, sides)
