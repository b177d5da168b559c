"""Reads control flow."""

import ast
from abc import ABC
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from guards.facts import model as m
from guards.facts import ordering
from guards.facts.assignments import AssignmentReader
from guards.facts.expressions import METHOD_FOR
from guards.facts.model import NOTHING
from guards.facts.ordering import ADDRESS, LAST, MAPPING, SEQUENCE, Doubt, Loop, last_name, one_or_more
from guards.facts.progress import reads_progress
from guards.facts.reader import STAYS
from guards.facts.scopes import Local, Locals, merge
from guards.facts.structure import text_of
from guards.syntax.expressions import target_names

_SCALARS = frozenset({"str", "bytes", "int", "float", "bool"})
_SELF_MATCHING = frozenset({"dict", "frozenset", "list", "set", "tuple"})


class StatementReader(AssignmentReader, ABC):
    def block(self, body: Sequence[ast.stmt]) -> Locals | None:
        """Returns the locals at the end, or None if the block returns or raises."""
        self.depth += 1
        for statement in body:
            getattr(self, METHOD_FOR[type(statement)])(statement)
        self.depth -= 1
        return None if body and isinstance(body[-1], ast.Return | ast.Raise) else self.scope.locals

    def branch(self, body: Sequence[ast.stmt], start: Locals) -> Locals | None:
        self.scope.locals = dict(start)
        return self.block(body)

    def join(self, ends: Sequence[Locals | None]) -> None:
        self.scope.locals = merge(self.table, ends) or self.scope.locals

    @contextmanager
    def under_header(self) -> Iterator[None]:
        """What a module binds under `if`, `for` or `with` depends on that header."""
        outer = self.conditions
        if self.scope is self.module:
            self.conditions = [self.symbol]
        yield
        self.conditions = outer

    def read_Pass(self, tree: ast.stmt) -> None:
        pass

    read_Continue = read_Pass

    def read_Break(self, tree: ast.Break) -> None:
        if self.loops:
            self.loops[-1].stops_early = True

    def read_Expr(self, tree: ast.Expr) -> None:
        value = tree.value.value if isinstance(tree.value, ast.Await) else tree.value
        if isinstance(value, ast.Constant):
            return
        self.start(tree)
        node = self.read(value, STAYS | ADDRESS)
        if not isinstance(value, ast.Call):
            return
        method, receiver = last_name(value.func), getattr(value.func, "value", None)
        if method == "__init__":
            self.scope.body().returns.append(node)
        if not self.scope.function():
            self._fills_in(value, method, receiver)
        if receiver and (method in ordering.APPENDING_METHODS or method == "setdefault"):
            self.builds(receiver, MAPPING if method == "setdefault" else SEQUENCE)
        elif receiver and method == "update" and self._updates_in_order(receiver, value):
            self.builds(receiver, MAPPING)
        elif not (receiver and method in ordering.COMMUTING_METHODS):
            self.order_shows()

    def _updates_in_order(self, receiver: ast.expr, call: ast.Call) -> bool:
        """Whether `update` is a dict's or a digest's, and not a set's."""
        return last_name(receiver) in self.scope.in_order or any(map(ordering.is_bytes, call.args))

    def _fills_in(self, call: ast.Call, method: str, receiver: ast.expr | None) -> None:
        """A module-level call may fill in the global that it is made on, or one that it is handed."""
        if last_name(receiver) == "__all__":
            listed = ast.List(call.args, ast.Load()) if method == "append" else next(iter(call.args), None)
            self.note_exports(listed)
        elif receiver is None and (method in self.module.names or method == "setattr"):
            for argument in call.args:
                self.attach(argument.id if isinstance(argument, ast.Name) else "")
        elif receiver and method not in m.MUTATORS:
            self.adds_to(receiver, NOTHING)

    def read_Return(self, tree: ast.Return) -> None:
        if tree.value:
            self.scope.returns.append(self.read(tree.value))
            self._leaves_with(tree.value)

    def read_Raise(self, tree: ast.Raise) -> None:
        self.start(tree)
        for part in filter(None, (tree.exc, tree.cause)):
            self.read(part)
            self._leaves_with(part)

    def _leaves_with(self, value: ast.expr) -> None:
        """Leaving a loop shows its order, if what leaves depends on how far the loop got."""
        for loop in self.loops:
            if loop.doubts and any(
                last_name(each) in loop.names for each in ast.walk(value) if isinstance(each, ast.Name)
            ):
                for doubt in loop.doubts:
                    doubt.confirm()

    def read_Assert(self, tree: ast.Assert) -> None:
        self.start(tree)
        self.test(tree.test)
        if tree.msg:
            self.read(tree.msg)
        self.scope.locals = self._narrowed(tree.test, True, self.scope.locals)

    def read_If(self, tree: ast.If) -> None:
        ends = []
        outer, rest = self.conditions, [tree]
        while len(rest) == 1 and isinstance(clause := rest[0], ast.If):
            body, rest = self._runnable(clause)  # type: ignore[assignment]
            if body is None:
                continue
            self.start(clause)
            self.test(clause.test)
            if self.scope is self.module:
                self.conditions = [self.symbol]
            start = self.scope.locals
            ends.append(self.branch(body, self._narrowed(clause.test, True, start)))
            self.scope.locals = self._narrowed(clause.test, False, start)
        self.join([*ends, self.block(rest)])
        self.conditions = outer

    def _runnable(self, tree: ast.If) -> tuple[list[ast.stmt] | None, list[ast.stmt]]:
        """Reads a branch that importing never takes for its bindings alone, and returns the others."""
        test, body, rest = tree.test, tree.body, tree.orelse
        if isinstance(test, ast.UnaryOp) and isinstance(test.op, ast.Not):
            test, body, rest = test.operand, rest, body
        if (self.typing_name(test) or last_name(test)) == "TYPE_CHECKING" and not self._is_true(test):
            dormant = "typing"
        elif self.scope is self.module and _is_main_test(test):
            dormant = "main"
        else:
            return tree.body, tree.orelse
        outer = self.dormant, self.uses, dict(self.module.locals)
        self.dormant, self.uses = self.dormant or dormant, []
        self.block(body)
        self.dormant, self.uses, self.module.locals = outer
        return None, rest

    def _is_true(self, name: ast.expr) -> bool:
        return getattr(self.notes.literal(name), "value", None) is True

    def _narrowed(self, test: ast.expr, outcome: bool, start: Locals) -> Locals:
        """A local that `isinstance` shows to be a string or a number is nothing else."""
        if isinstance(test, ast.UnaryOp) and isinstance(test.op, ast.Not):
            return self._narrowed(test.operand, not outcome, start)
        if (
            outcome
            and isinstance(test, ast.Call)
            and last_name(test.func) == "isinstance"
            and len(test.args) == 2
        ):
            subject, kinds = test.args
            if (
                isinstance(subject, ast.Name)
                and self.scope.kind == "function"
                and subject.id in start
                and all(self.origin(each) in _SCALARS for each in one_or_more(kinds))
            ):
                return start | {subject.id: start[subject.id]._replace(node=NOTHING)}
        return start

    def read_For(self, tree: ast.For) -> None:
        self.start(tree)
        source, doubts = self.iterate(tree.iter)
        for doubt in doubts if doubts and reads_progress(tree.body) else ():
            doubt.confirm()
        with (
            self.under_header(),
            self._loop(tree, Loop(doubts, set(target_names(tree.target)), set(self.bound[tree]))),
        ):
            self.bind(tree.target, self.each(source))
            self.block(tree.body)
        with self.under_header():
            self.join([dict(self.scope.locals), self.block(tree.orelse)])

    def read_While(self, tree: ast.While) -> None:
        self.start(tree)
        with self.under_header():
            with self._loop(tree, Loop([], set(), set())):
                self.test(tree.test)
                self.block(tree.body)
            self.join([dict(self.scope.locals), self.block(tree.orelse)])

    @contextmanager
    def _loop(self, tree: ast.For | ast.While, loop: Loop) -> Iterator[None]:
        """A local that the body assigns, or adds to, may hold those values at the top and after the end."""
        scope, since = self.scope, len(self.scope.history)
        carried = {}
        if scope is not self.module:
            for name in dict.fromkeys((*self.bound[tree], *sorted(scope.sequences))):
                if name in scope.locals:
                    carried[name] = self.table.open_union(scope.locals[name].node)
                    scope.locals[name] = scope.locals[name]._replace(node=carried[name])
        before = dict(scope.locals)
        scope.loops.append(loop)
        yield
        scope.loops.pop()
        for name, node in scope.history[since:]:
            if name in carried:
                self.table.extend(carried[name], node)
        self.join([before, scope.locals])
        scope.widen(self.table, since)
        built = dict.fromkeys(loop.targets, LAST) | loop.built
        for name, about in built.items() if loop.doubts else ():
            local = scope.get(name)
            doubts = tuple(Doubt(doubt.use, LAST if loop.stops_early else about) for doubt in loop.doubts)
            scope.locals[name] = Local(local.node, local.doubts + doubts, local.certain)

    def read_With(self, tree: ast.With) -> None:
        self.start(tree)
        for item in tree.items:
            manager = self.read(item.context_expr, STAYS)
            if manager and not isinstance(item.context_expr, ast.Call):  # it may be shared, and change itself
                method = self.table.add(m.ATTRIBUTE, self.table.add(m.UNION, (manager,)), "__enter__")
                self.use(m.CALLS, self.table.call(method, [], {}), item.context_expr.col_offset)
            if item.optional_vars:
                self.bind(item.optional_vars, self.table.of(m.ITEM, manager, m.ENTERED))
        with self.under_header():
            before = dict(self.scope.locals)
            self.block(tree.body)
        if self.scope is self.module:  # `with suppress(ImportError)` may skip a binding
            self.join([before, self.scope.locals])

    def read_Try(self, tree: ast.Try) -> None:
        scope, since = self.scope, len(self.scope.history)
        before = scope.locals
        outer, first = self.conditions, len(self.facts.symbols)
        finished = self.branch(tree.body, before)
        if scope is self.module:
            self._depend_on_success(first)
        scope.locals = merge(self.table, [before, scope.locals]) or {}
        scope.widen(self.table, since)
        interrupted = scope.locals
        ends = []
        for handler in tree.handlers:
            scope.locals = dict(interrupted)
            self.start(tree)
            if handler.type:
                self.only_names(handler.type)
            if handler.type and handler.name:
                named = [
                    each for each in one_or_more(handler.type) if isinstance(each, ast.Name | ast.Attribute)
                ]
                self.bind_name(handler.name, self.table.union(*map(self.annotation, named)), tree.col_offset)
            ends.append(self.block(handler.body))
        ends.append(self.branch(tree.orelse, interrupted if finished is None else finished))
        self.join(ends)
        self.conditions = outer
        if tree.finalbody:
            scope.widen(self.table, since)
            self.block(tree.finalbody)

    def _depend_on_success(self, first: int) -> None:
        """What a module binds in a `try` statement depends on whether the statements before it raised."""
        risky: list[int] = []
        for index, symbol in enumerate(self.facts.symbols[first:], first):
            symbol.links.extend(risky)
            if symbol.kind in ("statement", "variable") and any(use[0] != m.IMPORTS for use in symbol.uses):
                risky = [index]
        self.conditions = self.conditions + risky

    def read_Match(self, tree: ast.Match) -> None:
        self.start(tree)
        subject = self.read(tree.subject, STAYS)
        start = self.scope.locals
        ends: list[Locals | None] = [start]
        with self.under_header():
            for case in tree.cases:
                self.start(tree)
                self.scope.locals = dict(start)
                self._pattern(case.pattern, subject, tree.col_offset)
                if case.guard:
                    self.test(case.guard)
                ends.append(self.block(case.body))
        self.join(ends)

    def _pattern(self, pattern: ast.pattern, value: int, offset: int) -> None:
        parts: list[tuple[ast.pattern, int]] = []
        name = getattr(pattern, "name", None) or getattr(pattern, "rest", None)
        if isinstance(pattern, ast.MatchValue):
            self.read(pattern.value, STAYS)
        elif isinstance(pattern, ast.MatchAs) and pattern.pattern:
            parts = [(pattern.pattern, value)]
            if isinstance(pattern.pattern, ast.MatchClass):
                value = self.table.union(value, self.annotation(pattern.pattern.cls))
        elif isinstance(pattern, ast.MatchOr):
            parts = [(each, value) for each in pattern.patterns]
        elif isinstance(pattern, ast.MatchSequence | ast.MatchMapping):
            for key in getattr(pattern, "keys", ()):
                self.read(key, STAYS)
            parts = [(each, self.table.of(m.ITEM, value, m.VALUE)) for each in pattern.patterns]
        elif isinstance(pattern, ast.MatchClass):
            made, matches_whole = self.annotation(pattern.cls), self.origin(pattern.cls) in _SELF_MATCHING
            owner = self.table.union(value, made)
            fields = [self.table.of(m.ATTRIBUTE, owner, attribute) for attribute in pattern.kwd_attrs]
            parts = list(zip(pattern.kwd_patterns, fields, strict=True))
            for place, each in enumerate(pattern.patterns):
                parts.append((each, owner if matches_whole else self.table.of(m.ITEM, made, place)))
        for each, node in parts:
            self._pattern(each, node, offset)
        if name:
            self.bind_name(name, value, offset)


def _is_main_test(test: ast.expr) -> bool:
    if not isinstance(test, ast.Compare) or not isinstance(test.ops[0], ast.Eq):
        return False
    sides = (test.left, test.comparators[0])
    return "__name__" in map(last_name, sides) and "__main__" in map(text_of, sides)
