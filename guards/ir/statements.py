"""Reads statements, and follows control flow through them."""

import ast
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

from guards.ir import nodes as n
from guards.ir import uses as u
from guards.ir.destinations import RETURNED, STAYS
from guards.ir.dormancy import Dormancy
from guards.ir.facts import SymbolKind
from guards.ir.interruptions import interrupted_in
from guards.ir.nodes import NodeId, Scalar
from guards.ir.patterns import Patterns
from guards.ir.scopes import Flow, Local, merge
from guards.ir.seeding import reseeded_in
from guards.ir.sorting import sorted_next
from guards.ir.trees import last_name, suppresses

if TYPE_CHECKING:
    from guards.ir.lower import Lowering

_EXITS = ("sys.exit", "typing.assert_never")
_ENDING = (ast.Raise, ast.Assert, ast.While)
_LEAVING = (ast.Return, ast.Raise, ast.Break, ast.Continue)


class Statements:
    def __init__(self, lowering: "Lowering") -> None:
        self._code = lowering
        self.asserts_in_tests = False
        self.depth = 0
        """How many blocks enclose this point. The module's own body is the first."""
        self._falls_through = True
        self._dormancy = Dormancy(lowering)
        functions = lowering.module.functions.values()
        self._raising = {each.name for each in functions if _never_returns(each)}
        self._readers: dict[type[ast.stmt], Callable[[Any], None]] = {
            ast.Assign: lowering.assignments.plain,
            ast.AnnAssign: lowering.assignments.annotated,
            ast.AugAssign: lowering.assignments.augmented,
            ast.Delete: lowering.assignments.delete,
            ast.Import: lowering.imports.plain,
            ast.ImportFrom: lowering.imports.from_,
            ast.FunctionDef: lowering.definitions.function,
            ast.ClassDef: lowering.classes.read,
            ast.For: lowering.loops.for_,
            ast.While: lowering.loops.while_,
            ast.Expr: self._expression,
            ast.Return: self._return,
            ast.Raise: self._raise,
            ast.Assert: self._assert,
            ast.If: self._if,
            ast.With: self._with,
            ast.Try: self._try,
            ast.Match: Patterns(lowering).match,
            ast.Break: self._leave_round,
            ast.Continue: self._leave_round,
            ast.Global: lambda tree: lowering.scope.globals.update(tree.names),
            ast.Nonlocal: lambda tree: lowering.scope.names.difference_update(tree.names),
            ast.Pass: lambda tree: None,
        }

    def block(self, body: Sequence[ast.stmt]) -> Flow | None:
        """Returns the flow at the end, or None if the block does not fall through."""
        self.depth += 1
        self._falls_through, first = True, len(self._code.uses)
        self._code.calls.reseeded.update(reseeded_in(body))
        self._code.assignments.sorted_next.update(sorted_next(body))
        for statement in body:
            if isinstance(statement, ast.For | ast.While):
                with self._code.awaits.repeating():
                    self._readers[type(statement)](statement)
            else:
                self._readers[type(statement)](statement)
        self.depth -= 1
        self._code.rounds.ends_block(body, first)
        last = body[-1] if body else None
        branches = isinstance(last, ast.If | ast.Try | ast.With | ast.Match | ast.For | ast.While)
        leaves = (
            isinstance(last, _LEAVING) or (branches and not self._falls_through) or self._never_ends(last)
        )
        self._falls_through = not leaves
        return None if leaves else self._code.scope.flow

    def _never_ends(self, statement: ast.stmt | None) -> bool:
        match statement:
            case ast.Assert(ast.Constant(value)):
                return not value
            case ast.Expr(ast.Call(callee)):
                own = (
                    self._raising
                    and isinstance(callee, ast.Name)
                    and not self._code.scope.owner_of(callee.id)
                )
                return (
                    last_name(callee) in self._raising if own else self._code.names.origin(callee) in _EXITS
                )
        return False

    def _branch(self, body: Sequence[ast.stmt], start: Flow) -> Flow | None:
        self._code.scope.flow = start
        return self.block(body)

    def join(self, ends: Sequence[Flow | None]) -> None:
        """Goes on with the merged flow of the branches. None stands for one that does not fall through."""
        scope = self._code.scope
        merged = merge(self._code.table, ends)
        scope.flow, self._falls_through = merged or scope.flow, merged is not None

    @contextmanager
    def under_header(self) -> Iterator[None]:
        """What a module or a class binds under `if`, `for` or `with` depends on that header."""
        code, outer = self._code, self._code.headers
        if not code.scope.function():
            code.headers = [code.symbol.key]
        yield
        code.headers = outer

    def _leave_round(self, tree: ast.stmt) -> None:
        scope = self._code.scope
        if scope.exits:
            exits = scope.exits[-1]
            (exits.breaks if isinstance(tree, ast.Break) else exits.continues).append(scope.flow.copy())

    def _expression(self, tree: ast.Expr) -> None:
        code = self._code
        value = tree.value.value if isinstance(tree.value, ast.Await) else tree.value
        if isinstance(value, ast.Constant):
            return
        code.start(tree)
        if isinstance(value, ast.Call):
            node = code.calls.read(value, STAYS, discarded=True)
        else:
            node = code.expressions.read(value, STAYS)
        if value is not tree.value:
            code.awaits.note(node)

    def _return(self, tree: ast.Return) -> None:
        code = self._code
        code.start(tree)  # Python rejects one outside a function, but only when it compiles the file
        node = code.expressions.read(tree.value, RETURNED) if tree.value else code.table.scalar(Scalar.NONE)
        code.scope.done_at_returns.append(code.scope.flow.done)
        self.returns(node, tree.value or tree)

    def returns(self, node: NodeId, tree: ast.expr | ast.stmt) -> None:
        code = self._code
        guards = code.scope.flow.guards
        code.scope.results.append(code.table.add(n.Guarded(node, guards)) if guards else node)
        if isinstance(tree, ast.expr):
            code.scope.returned.append(tree)
        if type(code.table.nodes[node]) not in (n.Literal, n.Text):
            code.use(u.Keeps(code.at(tree.col_offset), code.guards, node))

    def _message(self, tree: ast.expr) -> NodeId:
        expressions = self._code.expressions
        outer, expressions.in_message = expressions.in_message, True
        node = expressions.read(tree, STAYS)
        expressions.in_message = outer
        return node

    def _raise(self, tree: ast.Raise) -> None:
        code = self._code
        code.start(tree)
        for part in filter(None, (tree.exc, tree.cause)):
            node = self._message(part)
            if isinstance(part, ast.Name | ast.Attribute):
                code.use(u.Raises(code.at(part.col_offset), code.guards, node))

    def _assert(self, tree: ast.Assert) -> None:
        code = self._code
        code.start(tree)
        function = code.scope.function()
        self.asserts_in_tests |= bool(function and function.name.rpartition(".")[2].startswith("test"))
        code.expressions.test(tree.test)
        start = code.scope.flow
        if tree.msg:
            code.scope.flow = code.conditions.assuming(tree.test, False, start)
            code.expressions.exposes(self._message(tree.msg), u.Exposure.MESSAGE, tree.msg)
        code.scope.flow = code.conditions.assuming(tree.test, True, start)

    def _if(self, tree: ast.If) -> None:
        code, ends = self._code, []
        code.laziness.note(tree)
        outer, rest, proviso = code.headers, list[ast.stmt]([tree]), code.scope.flow.proviso
        while len(rest) == 1 and isinstance(clause := rest[0], ast.If):
            if (live := self._dormancy.live_branch(clause)) is not None:
                rest = live
                continue
            code.start(clause)
            code.expressions.test(clause.test)
            if not code.scope.function():
                code.headers = [code.symbol.key]
            start, rest = code.scope.flow, clause.orelse
            ends.append(self._branch(clause.body, code.conditions.assuming(clause.test, True, start)))
            code.scope.flow = code.conditions.assuming(clause.test, False, start)
        self.join([*ends, self.block(rest)])
        code.headers, code.scope.flow.proviso = outer, code.scope.flow.proviso or proviso

    def _with(self, tree: ast.With) -> None:
        code = self._code
        code.start(tree)
        for item in tree.items:
            manager = code.expressions.read(item.context_expr, STAYS)
            code.expressions.operates(manager, u.ENTERING, item.context_expr)
            if item.optional_vars:
                code.assignments.bind(item.optional_vars, code.table.item(manager, n.ENTERED))
        before, since = code.scope.flow.copy(), len(code.scope.history)
        code.loops.interrupted.update(interrupted_in(tree))
        with self.under_header():
            self.block(tree.body)
        if suppresses(tree) or not code.scope.function():
            self.join([before, code.scope.flow])
            code.scope.widen(code.table, since, code.scope.flow)

    def _try(self, tree: ast.Try) -> None:
        code = self._code
        scope, since, before = code.scope, len(code.scope.history), code.scope.flow
        outer, first = code.headers, len(code.symbols)
        code.loops.interrupted.update(interrupted_in(tree))
        finished = self._branch(tree.body, before.copy())
        self._depend_on_success(first)
        scope.flow = merge(code.table, [before, scope.flow]) or before
        scope.widen(code.table, since, scope.flow)
        interrupted, ends = scope.flow, []
        for handler in tree.handlers:
            scope.flow = interrupted.copy()
            code.start(tree)
            if handler.type:
                code.calls.only_names(handler.type)
            if handler.type and handler.name:
                raised = n.Filtered(
                    code.table.add(n.Untracked()), code.comparisons.classes(handler.type), True
                )
                code.names.bind(handler.name, Local(code.table.add(raised)), tree.col_offset)
            ends.append(self.block(handler.body))
        rest = self._branch(tree.orelse, (finished or interrupted).copy())
        self.join([*ends, finished and rest])
        code.headers = outer
        if tree.finalbody:
            self._finally(tree.finalbody, before, since)

    def _finally(self, body: Sequence[ast.stmt], before: Flow, since: int) -> None:
        """Reads a `finally` block. Early exits run it too, but only the normal flow goes on after it."""
        scope, table = self._code.scope, self._code.table
        falls_through, after = self._falls_through, scope.flow
        scope.flow = merge(table, [before, after]) or before
        scope.flow.proviso = before.proviso
        scope.widen(table, since, scope.flow)
        since = len(scope.history)
        with scope.aside(table, after):
            self.block(body)
        for flow in (*scope.exits[-1].breaks, *scope.exits[-1].continues) if scope.exits else ():
            scope.widen(table, since, flow)
        self._falls_through &= falls_through

    def _depend_on_success(self, first: int) -> None:
        """What a module binds in a `try` statement depends on whether the statements before it raised."""
        code, risky = self._code, list[n.Key]()
        for symbol in code.symbols[first:]:
            symbol.conditions += risky
            is_plain = symbol.kind in (SymbolKind.STATEMENT, SymbolKind.VARIABLE)
            if is_plain and any(type(use) not in (u.Imports, u.Keeps) for use in symbol.uses):
                risky = [symbol.key]
        code.headers = code.headers + risky


def _never_returns(function: ast.FunctionDef) -> bool:
    """Whether it says so, and its body bears that out. `NoReturn` is often written for `None`."""
    if last_name(function.returns) not in ("Never", "NoReturn"):
        return False
    parts = (each for statement in function.body for each in ast.walk(statement))
    return any(isinstance(each, _ENDING) or getattr(each, "attr", "") == "exit" for each in parts)
