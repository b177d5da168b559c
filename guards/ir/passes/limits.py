"""Whether a test that stops a loop would still hold after more passes, so that every order gets there."""

import ast
from collections.abc import Iterator, Sequence

from guards.ir.passes.places import Place
from guards.ir.passes.variables import Variables
from guards.ir.passes.writes import Kind, Write
from guards.ir.trees import COMPARISONS, ORDERINGS


def stays_passed(
    test: ast.AST, outcome: int | None, total: Place, writes: Sequence[Write], variables: Variables
) -> bool:
    """Whether no later write can undo that outcome of the test. An amount is taken to be positive.

    So it is with `spent += cost` and `spent > budget`, but not with `balance += change` and `balance < 0`.
    """
    sums = [each for each in writes if each.kind is Kind.SUM and len(each.place.steps) == len(total.steps)]
    if not sums:
        return True
    falls = {each.operator is ast.Sub for each in sums}
    if len(falls) > 1 or any(_has_minus(operand) for each in sums for operand in each.operands):
        return False
    is_count = all(_is_one_step(operand) for each in sums for operand in each.operands)
    for comparison, holds in _comparisons(test, bool(outcome)):
        sign = _sign(comparison.left, total, variables) - _sign(comparison.comparators[-1], total, variables)
        if sign and isinstance(comparison.ops[0], ORDERINGS):
            if (COMPARISONS[type(comparison.ops[0])](sign, 0) == holds) in falls:
                return False
        elif sign and not is_count:  # a total may step over the value
            return False
    return True


def finds_absent(test: ast.AST, outcome: int | None) -> bool:
    """Whether that outcome of the test may mean that a key is missing, which a later pass can undo."""
    signs = ((type(each.ops[0]), holds) for each, holds in _comparisons(test, bool(outcome)))
    return any(each in ((ast.NotIn, True), (ast.In, False)) for each in signs)


def _comparisons(test: ast.AST, outcome: bool) -> Iterator[tuple[ast.Compare, bool]]:
    match test:
        case ast.UnaryOp(ast.Not(), operand):
            yield from _comparisons(operand, not outcome)
        case ast.BoolOp(_, parts):
            yield from (each for part in parts for each in _comparisons(part, outcome))
        case ast.Compare():
            yield test, outcome


def _sign(tree: ast.expr, total: Place, variables: Variables) -> int:
    """1 if the expression rises with the total, -1 if it falls, and else 0."""
    if isinstance(tree, ast.BinOp):
        right = _sign(tree.right, total, variables)
        return _sign(tree.left, total, variables) or (-right if isinstance(tree.op, ast.Sub) else right)
    return int(variables.place_of(tree) == total)


def _is_one_step(amount: ast.expr) -> bool:
    match amount:
        case ast.IfExp(_, one, other):
            return _is_one_step(one) and _is_one_step(other)
    return isinstance(amount, ast.Constant | ast.Compare)


def _has_minus(amount: ast.expr) -> bool:
    match amount:
        case ast.BinOp(left, operator, right):
            return isinstance(operator, ast.Sub) or _has_minus(left) or _has_minus(right)
        case ast.IfExp(_, one, other):
            return _has_minus(one) or _has_minus(other)
    return isinstance(amount, ast.UnaryOp) and isinstance(amount.op, ast.USub)
