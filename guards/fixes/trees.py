"""The project's files as trees in which each name is tied to its scope.

The engine's facts have no ends of expressions, and forget what is plain data. A fix needs both.
"""

import ast
import unicodedata
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from guards.fixes.texts import parsed
from guards.project.imports import ImportNames
from guards.project.sources import Source, Sources
from guards.syntax.edits import Span
from guards.syntax.text import decode_source

Function = ast.FunctionDef | ast.AsyncFunctionDef
Comprehension = ast.ListComp | ast.SetComp | ast.DictComp | ast.GeneratorExp


@dataclass(frozen=True, slots=True)
class Variable:
    scope: ast.AST
    name: str


class Tree:
    def __init__(self, source: Source, text: str, module: ast.Module) -> None:
        self.source = source
        self.module = module
        self.lines = text.split("\n")
        self.parents: dict[ast.AST, ast.AST] = {}
        self.scopes: dict[ast.AST, ast.AST] = {module: module}
        """The module, class, function or comprehension in which each node is evaluated."""
        self._local: set[Variable] = set()
        self._declared: dict[Variable, ast.Global | ast.Nonlocal] = {}
        self._bound: list[tuple[Variable, ast.AST]] = []
        self._read(module)

    def adopt(self, expression: ast.expr, place: ast.AST) -> None:
        """Lets code from a string, such as an annotation, be read as if it stood at the place."""
        self.scopes.update(dict.fromkeys(ast.walk(expression), self.scopes[place]))

    def _read(self, module: ast.Module) -> None:
        pending: list[ast.AST] = [module]
        for node in pending:
            scope = self.scopes[node]
            if isinstance(node, ast.Global | ast.Nonlocal):
                self._declared.update({Variable(scope, name): node for name in node.names})
            if name := _name_bound_by(node):
                self._bound.append((Variable(self._home_of(node), name), node))
            if isinstance(node, Comprehension):
                self.scopes[node.generators[0].iter] = scope
            inner = set(_inside(node))
            for child in ast.iter_child_nodes(node):
                self.parents[child] = node
                self.scopes.setdefault(child, node if child in inner else scope)
                pending.append(child)
        self._local = {variable for variable, _ in self._bound} - self._declared.keys()

    def _home_of(self, binding: ast.AST) -> ast.AST:
        scope, parent = self.scopes[binding], self.parents[binding]
        if isinstance(binding, ast.arg):
            return self.parents[parent]
        while isinstance(parent, ast.NamedExpr) and isinstance(scope, Comprehension):
            scope = self.scopes[scope]
        return scope

    def variable(self, name: str, scope: ast.AST) -> Variable:
        """What the name means in the scope. A builtin is a variable of the module that nothing binds."""
        start = scope
        while scope is not self.module:
            here = Variable(scope, name)
            if scope is start or not isinstance(scope, ast.ClassDef):
                if isinstance(self._declared.get(here), ast.Global):
                    break
                if here in self._local:
                    return here
            scope = self.scopes[scope]
        return Variable(self.module, name)

    @cached_property
    def bindings(self) -> dict[Variable, list[ast.AST]]:
        found = defaultdict(list)
        for written, node in self._bound:
            found[self.variable(written.name, written.scope)].append(node)
        return dict(found)

    @cached_property
    def _spellings(self) -> dict[object, list[ast.AST]]:
        found = defaultdict[object, list[ast.AST]](list)
        for node in self.parents:
            match node:
                case ast.Name(id=name) | ast.Attribute(attr=name) | ast.alias(name=name):
                    found[name].append(node)
                case ast.Constant(value=str(name)) | ast.keyword(arg=str(name)):
                    found[name].append(node)
        return found

    def spelling(self, name: str) -> list[ast.AST]:
        """The names, attributes, imports, keywords and strings that are spelt so."""
        return self._spellings.get(name, [])

    def reads(self, variable: Variable) -> list[ast.Name]:
        return [
            each
            for each in self.spelling(variable.name)
            if isinstance(each, ast.Name)
            and isinstance(each.ctx, ast.Load)
            and self.variable(each.id, self.scopes[each]) == variable
        ]

    def defaults(self, parameters: ast.arguments) -> dict[ast.arg, ast.expr]:
        positional = [*parameters.posonlyargs, *parameters.args]
        named = zip(parameters.kwonlyargs, parameters.kw_defaults, strict=True)
        found = {parameter: default for parameter, default in named if default}
        return found | dict(zip(reversed(positional), reversed(parameters.defaults), strict=False))

    def around(self, node: ast.AST) -> Iterator[ast.AST]:
        while node in self.parents:
            yield (node := self.parents[node])

    def function_of(self, node: ast.AST) -> ast.AST:
        """Its scope, where a comprehension counts as a part of what it stands in."""
        scope = self.scopes[node]
        while isinstance(scope, Comprehension):
            scope = self.scopes[scope]
        return scope

    def symbol_of(self, definition: ast.AST) -> str:
        """As findings name it. A nested function is a part of the one around it."""
        names = [self.source.name]
        for each in reversed([definition, *self.around(definition)]):
            if isinstance(each, Function | ast.ClassDef):
                names.append(each.name)
            if isinstance(each, Function):
                break
        return ".".join(names)

    def expressions_at(self, line: int) -> list[ast.expr]:
        """All those of each simple statement, or header of a compound one, that has a part on the line."""
        found = []
        for statement in self.parents:
            if not isinstance(statement, ast.stmt):
                continue
            first = min(each.lineno for each in (statement, *getattr(statement, "decorator_list", ())))
            if first <= line <= (statement.end_lineno or 0):
                own = _own_expressions(statement)
                if line == statement.lineno or any(
                    each.lineno <= line <= (each.end_lineno or 0) for each in own
                ):
                    found += own
        return found

    def span(self, node: ast.expr) -> Span:
        last = node.end_lineno or node.lineno
        start, end = self._column(node.lineno, node.col_offset), self._column(last, node.end_col_offset or 0)
        return Span(node.lineno, start, last, end)

    def _column(self, line: int, size: int) -> int:
        """`ast` counts bytes."""
        return len(self.lines[line - 1].encode()[:size].decode(errors="ignore"))


def is_unpacked(call: ast.Call) -> bool:
    """Whether `*` or `**` hides some of its arguments."""
    return any(isinstance(each, ast.Starred) for each in call.args) or not all(
        each.arg for each in call.keywords
    )


def _inside(node: ast.AST) -> list[ast.AST]:
    """The children that are evaluated in the node's own scope."""
    if isinstance(node, Function | ast.ClassDef):
        return [*node.body]
    if isinstance(node, ast.Lambda):
        return [node.body]
    return [*ast.iter_child_nodes(node)] if isinstance(node, Comprehension) else []


def _name_bound_by(node: ast.AST) -> str | None:
    match node:
        case ast.Name(ctx=ast.Store()):
            return node.id
        case ast.arg():
            return node.arg
        case ast.alias():
            return node.asname or node.name.partition(".")[0]
        case ast.MatchMapping():
            return node.rest
    is_named = isinstance(node, Function | ast.ClassDef | ast.ExceptHandler | ast.MatchAs | ast.MatchStar)
    return getattr(node, "name", None) if is_named else None


def _own_expressions(statement: ast.stmt) -> list[ast.expr]:
    nodes: list[ast.AST] = [statement]
    for node in nodes:
        nodes += (each for each in ast.iter_child_nodes(node) if not isinstance(each, ast.stmt))
    return [each for each in nodes if isinstance(each, ast.expr)]


class Trees:
    """Parses each file when it is first asked for."""

    def __init__(self, sources: Sources) -> None:
        self.sources = sources
        self.names = ImportNames(sources)
        self._trees: dict[str, Tree | None] = {}

    def of(self, module: str) -> Tree | None:
        """None if it has no source, or none that the Python that runs the guard can read."""
        if module not in self._trees:
            source = self.sources.modules[module]
            data = self.sources.read(source) if source.path and not source.native else None
            top = parsed(data) if isinstance(data, bytes) else None
            self._trees[module] = (
                Tree(source, decode_source(data), top) if top and isinstance(data, bytes) else None
            )
        return self._trees[module]

    def naming(self, name: str) -> Iterator[Tree | None]:
        """Those of the project's files whose text has the name."""
        word = name.encode()
        for module, data in self.sources.texts(self.sources.files()):
            if word in data or (not data.isascii() and name in _normalised(data)):
                yield self.of(module)


def _normalised(data: bytes) -> str:
    """As Python compares identifiers."""
    try:
        return unicodedata.normalize("NFKC", decode_source(data))
    except ValueError:
        return ""
