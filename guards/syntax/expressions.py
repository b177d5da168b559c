"""Walks libcst's expressions. The walk yields standard `ast` nodes, which are far cheaper to read.

A node's `col_offset` is its offset from the start of the file. Syntax that the host's `ast` lacks is written
in older terms: a template string as an f-string, and `type X = ...` as an annotated alias.
"""

import ast
import unicodedata
from collections.abc import Callable, Sequence
from typing import Any

import libcst as cst

from guards.syntax.cursor import Cursor

LOAD = ast.Load()
_METHODS: dict[type, Callable[[Any, Any], Any]] = {}
_MOST_DIGITS = 600
_KEYWORD_CONSTANTS = {"None": None, "True": True, "False": False}
_OPERATORS: dict[str, Any] = {
    libcst_name: getattr(ast, ast_name)()
    for libcst_name, _, ast_name in (
        pair.partition(":")
        for pair in """Add:Add Subtract:Sub Multiply:Mult MatrixMultiply:MatMult
        Divide:Div FloorDivide:FloorDiv
        Modulo:Mod Power:Pow LeftShift:LShift RightShift:RShift BitOr:BitOr BitAnd:BitAnd BitXor:BitXor
        And:And Or:Or Not:Not Minus:USub Plus:UAdd BitInvert:Invert Equal:Eq NotEqual:NotEq LessThan:Lt
        LessThanEqual:LtE GreaterThan:Gt GreaterThanEqual:GtE In:In NotIn:NotIn Is:Is IsNot:IsNot""".split()  # noqa: SIM905
    )
}


class UnknownSyntaxError(Exception):
    """libcst produced a node that the walk does not know. Skipping it could hide a reference."""


def operator_of(node: cst.CSTNode) -> Any:
    return _OPERATORS[type(node).__name__.removesuffix("Assign")]


def _text_of(literal: str) -> str | bytes:
    if literal[0] in "'\"" and "\\" not in literal:
        quote = 3 if literal[:3] in ('"""', "'''") else 1
        return literal[quote:-quote]
    value: str | bytes = ast.literal_eval(literal)
    return value


class ExpressionWalk:
    """Has a method for each libcst class, by its name. Each visits the children in source order."""

    def __init__(self, text: str) -> None:
        self.cursor = Cursor(text)
        self.bound: dict[ast.AST, list[str]] = {}
        """The names that each module, function, class and loop binds."""
        self.generics: set[str] = set()
        self.rebound: set[str] = set()
        self.coroutines: set[ast.AST] = set()
        self.limits: dict[str, ast.expr | None] = {}
        """The type parameters that are in scope, with their bounds."""
        self.names: list[str] = []
        """Those bound so far in the scope that is being walked."""

    def visit(self, node: cst.CSTNode) -> Any:
        method = _METHODS.get(type(node))
        if method is None:
            method = getattr(type(self), type(node).__name__, None)
            if method is None:
                raise UnknownSyntaxError(type(node).__name__)
            _METHODS[type(node)] = method
        return method(self, node)

    def maybe(self, node: Any) -> Any:
        return None if node is None or node is cst.MaybeSentinel.DEFAULT else self.visit(node)

    def each(self, nodes: Sequence[cst.CSTNode]) -> list[Any]:
        return [self.visit(node) for node in nodes]

    def identifier(self, node: cst.Name) -> str:
        name = node.value
        self.cursor.word(name)
        return name if name.isascii() else unicodedata.normalize("NFKC", name)

    def binding(self, node: cst.Name) -> str:
        name = self.identifier(node)
        self.names.append(name)
        return name

    def target(self, node: cst.CSTNode) -> Any:
        tree = self.visit(node)
        self.names.extend(target_names(tree))
        return tree

    def in_scope(self, build: Callable[[], Any]) -> tuple[Any, list[str]]:
        outer, self.names = self.names, []
        built, names = build(), self.names
        self.names = outer
        return built, names

    def Name(self, node: cst.Name) -> ast.expr:
        name = node.value
        at = self.cursor.word(name)
        if name in _KEYWORD_CONSTANTS:
            return ast.Constant(_KEYWORD_CONSTANTS[name], col_offset=at)
        return ast.Name(name if name.isascii() else unicodedata.normalize("NFKC", name), LOAD, col_offset=at)

    def Attribute(self, node: cst.Attribute) -> ast.expr:
        value = self.visit(node.value)
        return ast.Attribute(value, self.identifier(node.attr), LOAD, col_offset=value.col_offset)

    def arguments(self, nodes: Sequence[cst.Arg]) -> tuple[list[ast.expr], list[ast.keyword]]:
        positional: list[ast.expr] = []
        keywords: list[ast.keyword] = []
        for argument in nodes:
            keyword = self.identifier(argument.keyword) if argument.keyword else None
            value = self.visit(argument.value)
            if keyword or argument.star == "**":
                keywords.append(ast.keyword(keyword, value, col_offset=value.col_offset))
            else:
                positional.append(self._starred(value) if argument.star else value)
        return positional, keywords

    def _starred(self, value: ast.expr) -> ast.expr:
        return ast.Starred(value, LOAD, col_offset=value.col_offset)

    def Call(self, node: cst.Call) -> ast.expr:
        callee = self.visit(node.func)
        return ast.Call(callee, *self.arguments(node.args), col_offset=callee.col_offset)

    def Integer(self, node: cst.Integer) -> ast.expr:
        """Python refuses to convert very many digits, and the first are enough to tell the number by."""
        digits = node.value.replace("_", "")[:_MOST_DIGITS]
        return ast.Constant(int(digits, 0), col_offset=self.cursor.token(node.value))

    def Float(self, node: cst.Float) -> ast.expr:
        return ast.Constant(float(node.value), col_offset=self.cursor.token(node.value))

    def Imaginary(self, node: cst.Imaginary) -> ast.expr:
        return ast.Constant(complex(node.value), col_offset=self.cursor.token(node.value))

    def Ellipsis(self, node: cst.Ellipsis) -> ast.expr:
        return ast.Constant(..., col_offset=self.cursor.token("..."))

    def SimpleString(self, node: cst.SimpleString) -> ast.expr:
        return ast.Constant(_text_of(node.value), col_offset=self.cursor.string(node.value))

    def ConcatenatedString(self, node: cst.ConcatenatedString) -> ast.expr:
        left, right = self.visit(node.left), self.visit(node.right)
        if isinstance(left, ast.Constant) and isinstance(right, ast.Constant):
            if type(left.value) is not type(right.value):
                raise SyntaxError("it joins bytes to a string")
            return ast.Constant(left.value + right.value, col_offset=left.col_offset)  # type: ignore[operator]
        return ast.JoinedStr([left, right], col_offset=left.col_offset)

    def FormattedString(self, node: cst.FormattedString) -> ast.expr:
        start = self.cursor.token(node.start)
        parts = self.each(node.parts)
        self.cursor.token(node.end)
        self.cursor.strings.append((start, self.cursor.position))
        return ast.JoinedStr(parts, col_offset=start)

    def FormattedStringText(self, node: cst.FormattedStringText) -> ast.expr:
        return ast.Constant(node.value, col_offset=self.cursor.token(node.value))

    def FormattedStringExpression(self, node: cst.FormattedStringExpression) -> ast.expr:
        value = self.visit(node.expression)
        spec = ast.JoinedStr(self.each(node.format_spec), col_offset=0) if node.format_spec else None
        letter = node.conversion or ("r" if node.equal and not spec else "")
        return ast.FormattedValue(value, ord(letter) if letter else -1, spec, col_offset=value.col_offset)

    TemplatedString = FormattedString
    TemplatedStringText = FormattedStringText
    TemplatedStringExpression = FormattedStringExpression

    def BinaryOperation(self, node: cst.BinaryOperation) -> ast.expr:
        left = self.visit(node.left)
        return ast.BinOp(left, operator_of(node.operator), self.visit(node.right), col_offset=left.col_offset)

    def BooleanOperation(self, node: cst.BooleanOperation) -> ast.expr:
        values = self.each((node.left, node.right))
        return ast.BoolOp(operator_of(node.operator), values, col_offset=values[0].col_offset)

    def UnaryOperation(self, node: cst.UnaryOperation) -> ast.expr:
        operand = self.visit(node.expression)
        return ast.UnaryOp(operator_of(node.operator), operand, col_offset=operand.col_offset)

    def Comparison(self, node: cst.Comparison) -> ast.expr:
        left = self.visit(node.left)
        operators = [operator_of(each.operator) for each in node.comparisons]
        operands = [self.visit(each.comparator) for each in node.comparisons]
        return ast.Compare(left, operators, operands, col_offset=left.col_offset)

    def IfExp(self, node: cst.IfExp) -> ast.expr:
        body = self.visit(node.body)
        return ast.IfExp(self.visit(node.test), body, self.visit(node.orelse), col_offset=body.col_offset)

    def NamedExpr(self, node: cst.NamedExpr) -> ast.expr:
        target = self.target(node.target)
        return ast.NamedExpr(target, self.visit(node.value), col_offset=target.col_offset)

    def Await(self, node: cst.Await) -> ast.expr:
        value = self.visit(node.expression)
        return ast.Await(value, col_offset=value.col_offset)

    def Yield(self, node: cst.Yield) -> ast.expr:
        at = self.cursor.word("yield")
        if isinstance(node.value, cst.From):
            return ast.YieldFrom(self.visit(node.value.item), col_offset=at)
        return ast.Yield(self.maybe(node.value), col_offset=at)

    def Subscript(self, node: cst.Subscript) -> ast.expr:
        value = self.visit(node.value)
        parts = [self.visit(element.slice) for element in node.slice]
        index = parts[0] if len(parts) == 1 else ast.Tuple(parts, LOAD, col_offset=parts[0].col_offset)
        return ast.Subscript(value, index, LOAD, col_offset=value.col_offset)

    def Index(self, node: cst.Index) -> ast.expr:
        value: ast.expr = self.visit(node.value)
        return self._starred(value) if node.star else value

    def Slice(self, node: cst.Slice) -> ast.expr:
        at = self.cursor.position
        return ast.Slice(self.maybe(node.lower), self.maybe(node.upper), self.maybe(node.step), col_offset=at)

    def Element(self, node: cst.Element) -> Any:
        return self.visit(node.value)

    def StarredElement(self, node: cst.StarredElement) -> ast.expr:
        return self._starred(self.visit(node.value))

    def Tuple(self, node: cst.Tuple) -> ast.expr:
        elements = self.each(node.elements)
        return ast.Tuple(
            elements, LOAD, col_offset=elements[0].col_offset if elements else self.cursor.token("(")
        )

    def List(self, node: cst.List) -> ast.expr:
        at = self.cursor.token("[")
        return ast.List(self.each(node.elements), LOAD, col_offset=at)

    def Set(self, node: cst.Set) -> ast.expr:
        at = self.cursor.token("{")
        return ast.Set(self.each(node.elements), col_offset=at)

    def Dict(self, node: cst.Dict) -> ast.expr:
        at = self.cursor.token("{")
        pairs = self.each(node.elements)
        return ast.Dict([key for key, _ in pairs], [value for _, value in pairs], col_offset=at)

    def DictElement(self, node: cst.DictElement) -> Any:
        return self.visit(node.key), self.visit(node.value)

    def StarredDictElement(self, node: cst.StarredDictElement) -> Any:
        return None, self.visit(node.value)

    def CompFor(self, node: cst.CompFor) -> list[ast.comprehension]:
        target, source = self.visit(node.target), self.visit(node.iter)
        clause = ast.comprehension(target, source, [self.visit(each.test) for each in node.ifs], 0)
        return [clause, *(self.maybe(node.inner_for_in) or ())]

    def GeneratorExp(self, node: cst.GeneratorExp) -> ast.expr:
        element = self.visit(node.elt)
        return ast.GeneratorExp(element, self.visit(node.for_in), col_offset=element.col_offset)

    def ListComp(self, node: cst.ListComp) -> ast.expr:
        at = self.cursor.token("[")
        return ast.ListComp(self.visit(node.elt), self.visit(node.for_in), col_offset=at)

    def SetComp(self, node: cst.SetComp) -> ast.expr:
        at = self.cursor.token("{")
        return ast.SetComp(self.visit(node.elt), self.visit(node.for_in), col_offset=at)

    def DictComp(self, node: cst.DictComp) -> ast.expr:
        at = self.cursor.token("{")
        return ast.DictComp(
            self.visit(node.key), self.visit(node.value), self.visit(node.for_in), col_offset=at
        )

    def StarredDictComp(self, node: cst.StarredDictComp) -> ast.expr:
        at = self.cursor.token("{")
        item = ast.Subscript(self.visit(node.value), ast.Constant(..., col_offset=at), LOAD, col_offset=at)
        return ast.DictComp(ast.Constant(..., col_offset=at), item, self.visit(node.for_in), col_offset=at)

    def Lambda(self, node: cst.Lambda) -> ast.expr:
        at = self.cursor.word("lambda")
        parameters = self.visit(node.params)
        body, names = self.in_scope(lambda: self.visit(node.body))
        tree = ast.Lambda(parameters, body, col_offset=at)
        self.bound[tree] = names
        return tree

    def Parameters(self, node: cst.Parameters) -> ast.arguments:
        only, plain = self.each(node.posonly_params), self.each(node.params)
        star = self.visit(node.star_arg)[0] if isinstance(node.star_arg, cst.Param) else None
        named = self.each(node.kwonly_params)
        return ast.arguments(
            posonlyargs=[each for each, _ in only],
            args=[each for each, _ in plain],
            vararg=star,
            kwonlyargs=[each for each, _ in named],
            kw_defaults=[default for _, default in named],
            kwarg=self.visit(node.star_kwarg)[0] if node.star_kwarg else None,
            defaults=[default for _, default in only + plain if default],
        )

    def Param(self, node: cst.Param) -> tuple[ast.arg, ast.expr | None]:
        return ast.arg(self.identifier(node.name), self.maybe(node.annotation)), self.maybe(node.default)

    def Annotation(self, node: cst.Annotation) -> Any:
        tree = self.visit(node.annotation)
        return _Bounded(self.limits).visit(tree) if any(self.limits.values()) else tree


class _Bounded(ast.NodeTransformer):
    def __init__(self, limits: dict[str, ast.expr | None]) -> None:
        self._limits = limits

    def visit_Name(self, node: ast.Name) -> ast.expr:
        return self._limits.get(node.id) or node


def target_names(target: ast.expr) -> list[str]:
    """The plain names that an assignment to `target` binds."""
    if isinstance(target, ast.Name):
        return [target.id]
    if isinstance(target, ast.Starred):
        return target_names(target.value)
    if isinstance(target, ast.Tuple | ast.List):
        return [name for element in target.elts for name in target_names(element)]
    return []


def quoted_expression(text: str) -> ast.expr | None:
    """The expression in a string annotation, if it is one."""
    if text.isascii() and text.isidentifier():
        return ast.Name(text, LOAD, col_offset=0)
    try:
        tree: ast.expr = ExpressionWalk(f"({text})").visit(cst.parse_expression(f"({text})"))
    except (cst.ParserSyntaxError, SyntaxError, ValueError):
        return None
    return tree
