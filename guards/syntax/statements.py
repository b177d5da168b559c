"""Walks libcst's statements and patterns, and leaves their expressions to an `ExpressionWalk`."""

import ast
from collections.abc import Sequence
from typing import Any

import libcst as cst

from guards.syntax.expressions import LOAD, ExpressionWalk, operator_of


class StatementWalk:
    """Has a method for each libcst class, by its name. Each visits the children in source order."""

    def __init__(self, expressions: ExpressionWalk) -> None:
        self._walk = expressions

    def visit(self, node: cst.CSTNode) -> Any:
        method = getattr(self, type(node).__name__, None)
        return method(node) if method else self._walk.visit(node)

    def maybe(self, node: Any) -> Any:
        return None if node is None or node is cst.MaybeSentinel.DEFAULT else self.visit(node)

    def each(self, nodes: Sequence[cst.CSTNode]) -> list[Any]:
        return [self.visit(node) for node in nodes]

    def Module(self, node: cst.Module) -> ast.Module:
        tree = ast.Module(self.statements(node.body), [])
        self._walk.bound[tree] = self._walk.names
        return tree

    def statements(self, nodes: Sequence[cst.CSTNode]) -> list[ast.stmt]:
        body: list[ast.stmt] = []
        offsets = self._walk.cursor.offsets
        for node in nodes:
            if type(node) is cst.SimpleStatementLine:
                body += self.statements(node.body)
                continue
            first, names, limits = len(offsets), len(self._walk.names), self._walk.limits
            tree = self.visit(node)
            self._walk.limits = limits
            if not hasattr(tree, "col_offset"):
                tree.col_offset = offsets[first] if len(offsets) > first else self._walk.cursor.position
            if isinstance(tree, ast.For | ast.While):
                self._walk.bound[tree] = self._walk.names[names:]
            body.append(tree)
        return body

    def IndentedBlock(self, node: cst.IndentedBlock) -> list[ast.stmt]:
        return self.statements(node.body)

    SimpleStatementSuite = IndentedBlock

    def Else(self, node: cst.Else) -> Any:
        return self.visit(node.body)

    Finally = Else

    def Expr(self, node: cst.Expr) -> ast.stmt:
        return ast.Expr(self.visit(node.value))

    def Pass(self, node: cst.Pass) -> ast.stmt:
        return ast.Pass()

    def Break(self, node: cst.Break) -> ast.stmt:
        return ast.Break()

    def Continue(self, node: cst.Continue) -> ast.stmt:
        return ast.Continue()

    def Return(self, node: cst.Return) -> ast.stmt:
        return ast.Return(self.maybe(node.value))

    def Raise(self, node: cst.Raise) -> ast.stmt:
        return ast.Raise(self.maybe(node.exc), self.visit(node.cause.item) if node.cause else None)

    def Assert(self, node: cst.Assert) -> ast.stmt:
        return ast.Assert(self.visit(node.test), self.maybe(node.msg))

    def Del(self, node: cst.Del) -> ast.stmt:
        return ast.Delete([self._walk.target(node.target)])

    def Global(self, node: cst.Global) -> ast.stmt:
        names = [self._walk.identifier(item.name) for item in node.names]
        self._walk.rebound.update(names)
        return ast.Global(names)

    def Nonlocal(self, node: cst.Nonlocal) -> ast.stmt:
        return ast.Nonlocal([self._walk.identifier(item.name) for item in node.names])

    def Assign(self, node: cst.Assign) -> ast.stmt:
        return ast.Assign([self._walk.target(each.target) for each in node.targets], self.visit(node.value))

    def AnnAssign(self, node: cst.AnnAssign) -> ast.stmt:
        return ast.AnnAssign(
            self._walk.target(node.target), self.visit(node.annotation), self.maybe(node.value), 1
        )

    def AugAssign(self, node: cst.AugAssign) -> ast.stmt:
        return ast.AugAssign(
            self._walk.target(node.target), operator_of(node.operator), self.visit(node.value)
        )

    def TypeAlias(self, node: cst.TypeAlias) -> ast.stmt:
        target = self._walk.target(node.name)
        self.maybe(node.type_parameters)
        return ast.AnnAssign(target, ast.Name("TypeAlias", LOAD, col_offset=0), self.visit(node.value), 1)

    def TypeParameters(self, node: cst.TypeParameters) -> list[str]:
        """Bounds and defaults are evaluated lazily, so they reach nothing. A bound stands in annotations."""
        names = []
        for each in node.params:
            names.append(self._walk.identifier(each.param.name))
            bound = self.maybe(getattr(each.param, "bound", None))
            if isinstance(bound, ast.Tuple):
                bound = ast.Subscript(ast.Name("Union", LOAD, col_offset=0), bound, LOAD, col_offset=0)
            self._walk.limits = self._walk.limits | {names[-1]: bound}
            self.maybe(each.default)
        return names

    def _dotted(self, node: cst.BaseExpression) -> str:
        if isinstance(node, cst.Attribute):
            return f"{self._dotted(node.value)}.{self._walk.identifier(node.attr)}"
        return self._walk.identifier(cst.ensure_type(node, cst.Name))

    def ImportAlias(self, node: cst.ImportAlias) -> ast.alias:
        name = self._dotted(node.name)
        alias = self._walk.identifier(cst.ensure_type(node.asname.name, cst.Name)) if node.asname else None
        self._walk.names.append(alias or name.partition(".")[0])
        return ast.alias(name, alias)

    def Import(self, node: cst.Import) -> ast.stmt:
        self._walk.cursor.word("import")
        return ast.Import(self.each(node.names))

    def ImportFrom(self, node: cst.ImportFrom) -> ast.stmt:
        self._walk.cursor.word("from")
        module = self._dotted(node.module) if node.module else None
        names = [ast.alias("*", None)] if isinstance(node.names, cst.ImportStar) else self.each(node.names)
        return ast.ImportFrom(module, names, len(node.relative))

    LazyImport = Import
    LazyImportFrom = ImportFrom

    def If(self, node: cst.If) -> ast.stmt:
        at = self._walk.cursor.token("if")
        test, body = self.visit(node.test), self.visit(node.body)
        rest = self.maybe(node.orelse) or []
        return ast.If(test, body, rest if isinstance(rest, list) else [rest], col_offset=at)

    def For(self, node: cst.For) -> ast.stmt:
        target, source = self._walk.target(node.target), self.visit(node.iter)
        return ast.For(target, source, self.visit(node.body), self.maybe(node.orelse) or [])

    def While(self, node: cst.While) -> ast.stmt:
        return ast.While(self.visit(node.test), self.visit(node.body), self.maybe(node.orelse) or [])

    def With(self, node: cst.With) -> ast.stmt:
        items = [
            ast.withitem(self.visit(each.item), self._walk.target(each.asname.name) if each.asname else None)
            for each in node.items
        ]
        return ast.With(items, self.visit(node.body))

    def Try(self, node: cst.Try) -> ast.stmt:
        body, handlers = self.visit(node.body), self.each(node.handlers)
        return ast.Try(body, handlers, self.maybe(node.orelse) or [], self.maybe(node.finalbody) or [])

    def ExceptHandler(self, node: cst.ExceptHandler) -> ast.ExceptHandler:
        caught = self.maybe(node.type)
        name = self._walk.binding(cst.ensure_type(node.name.name, cst.Name)) if node.name else None
        return ast.ExceptHandler(caught, name, self.visit(node.body))

    TryStar = Try
    ExceptStarHandler = ExceptHandler

    def FunctionDef(self, node: cst.FunctionDef) -> ast.stmt:
        decorators = [self.visit(each.decorator) for each in node.decorators]
        at = self._walk.cursor.word("def")
        name, generics = self._walk.binding(node.name), self.maybe(node.type_parameters) or []
        parameters, returns = self.visit(node.params), self.maybe(node.returns)
        body, names = self._walk.in_scope(lambda: self.visit(node.body))
        tree = ast.FunctionDef(name, parameters, body, decorators, returns, col_offset=at)
        self._walk.bound[tree] = names + generics
        self._walk.generics.update(generics)
        if node.asynchronous:
            self._walk.coroutines.add(tree)
        return tree

    def ClassDef(self, node: cst.ClassDef) -> ast.stmt:
        decorators = [self.visit(each.decorator) for each in node.decorators]
        at = self._walk.cursor.word("class")
        name = self._walk.binding(node.name)
        self._walk.generics.update(self.maybe(node.type_parameters) or ())
        bases, keywords = self._walk.arguments([*node.bases, *node.keywords])
        body, names = self._walk.in_scope(lambda: self.visit(node.body))
        tree = ast.ClassDef(name, bases, keywords, body, decorators, col_offset=at)
        self._walk.bound[tree] = names
        return tree

    def Match(self, node: cst.Match) -> ast.stmt:
        self._walk.cursor.word("match")
        return ast.Match(self.visit(node.subject), self.each(node.cases))

    def MatchCase(self, node: cst.MatchCase) -> ast.match_case:
        self._walk.cursor.word("case")
        return ast.match_case(self.visit(node.pattern), self.maybe(node.guard), self.visit(node.body))

    def MatchValue(self, node: cst.MatchValue) -> ast.pattern:
        return ast.MatchValue(self.visit(node.value))

    MatchSingleton = MatchValue

    def MatchSequenceElement(self, node: cst.MatchSequenceElement) -> Any:
        return self.visit(node.value)

    def MatchStar(self, node: cst.MatchStar) -> ast.pattern:
        return ast.MatchStar(self._walk.binding(node.name) if node.name else None)

    def MatchList(self, node: cst.MatchList) -> ast.pattern:
        return ast.MatchSequence(self.each(node.patterns))

    MatchTuple = MatchList

    def MatchMapping(self, node: cst.MatchMapping) -> ast.pattern:
        pairs = [(self.visit(each.key), self.visit(each.pattern)) for each in node.elements]
        rest = self._walk.binding(node.rest) if node.rest else None
        return ast.MatchMapping([key for key, _ in pairs], [pattern for _, pattern in pairs], rest)

    def MatchClass(self, node: cst.MatchClass) -> ast.pattern:
        named, patterns = self.visit(node.cls), self.each(node.patterns)
        pairs = [(self._walk.identifier(each.key), self.visit(each.pattern)) for each in node.kwds]
        return ast.MatchClass(named, patterns, [key for key, _ in pairs], [pattern for _, pattern in pairs])

    def MatchAs(self, node: cst.MatchAs) -> ast.pattern:
        return ast.MatchAs(self.maybe(node.pattern), self._walk.binding(node.name) if node.name else None)

    def MatchOr(self, node: cst.MatchOr) -> ast.pattern:
        return ast.MatchOr([self.visit(each.pattern) for each in node.patterns])
