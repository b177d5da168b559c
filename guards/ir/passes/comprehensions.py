"""A comprehension that changes something as it goes is judged as the `for` statement that does the same."""

import ast
from collections.abc import Sequence
from copy import deepcopy
from typing import TypeAlias

from guards.ir.passes.writes import WRITING
from guards.ir.trees import last_name

Comprehension: TypeAlias = ast.ListComp | ast.SetComp | ast.GeneratorExp | ast.DictComp


def as_statement(tree: Comprehension, clauses: Sequence[ast.comprehension]) -> ast.For | None:
    """The `for` statement for these clauses of the comprehension, or None if they change nothing."""
    results = [tree.key, tree.value] if isinstance(tree, ast.DictComp) else [tree.elt]
    parts = (each for one in (*results, *clauses) for each in ast.walk(one))
    changes = [each for each in parts if type(each) is ast.Call and _writes(each)]
    if not changes:
        return None
    body: list[ast.stmt] = [*map(ast.Expr, changes), ast.Expr(ast.Yield(ast.Tuple(results, ast.Load())))]
    for clause in reversed(clauses):
        for test in reversed(clause.ifs):
            body = [ast.If(_WithoutChanges().visit(deepcopy(test)), body, [])]
        body = [loop := ast.For(clause.target, clause.iter, body, [])]
    return loop


def _writes(call: ast.Call) -> bool:
    return last_name(call.func) in WRITING


class _WithoutChanges(ast.NodeTransformer):
    """In `if keep(each) or rest.append(each)`, the call is there for its change, and reads nothing."""

    def visit_Call(self, node: ast.Call) -> ast.AST:
        return ast.Constant(None) if _writes(node) else self.generic_visit(node)
