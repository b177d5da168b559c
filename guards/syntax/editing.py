"""Edits a file's concrete tree, so that its comments and its layout stay as they are."""

import threading
from collections.abc import Collection, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import assert_never

import libcst as cst
from libcst import matchers as m
from libcst.metadata import MetadataWrapper, PositionProvider

from guards.syntax.edits import AddImport, AddKeyword, Await, Edit, EditError, Replace, Span, Wrap

_STACK_BYTES = 64 << 20  # libcst recurses natively, once for each chained operator
_TIGHT = cst.AssignEqual(cst.SimpleWhitespace(""), cst.SimpleWhitespace(""))
_IMPORTS = m.SimpleStatementLine(body=[m.AtLeastN(m.Import() | m.ImportFrom(), n=1)])
_DOCSTRING = m.SimpleStatementLine(body=[m.Expr(m.SimpleString() | m.ConcatenatedString())])


def edited(text: str, edits: Collection[Edit]) -> tuple[str, str]:
    """The text as libcst writes it without the edits, which is not always as it was, and with them."""
    with ThreadPoolExecutor(1) as pool:
        usual = threading.stack_size(_STACK_BYTES)
        try:
            result = pool.submit(_edited, text, edits)
        finally:
            threading.stack_size(usual)
    try:
        return result.result()
    except RecursionError:
        raise EditError("the file nests too deeply to be edited") from None
    except (cst.ParserSyntaxError, cst.CSTValidationError) as error:
        raise EditError(f"libcst refuses the edit: {str(error).splitlines()[0]}") from None


def _edited(text: str, edits: Collection[Edit]) -> tuple[str, str]:
    module, editor = cst.parse_module(text), _Editor(edits)
    changed = MetadataWrapper(module, unsafe_skip_copy=True).visit(editor)
    if editor.waiting:
        raise EditError("libcst does not find the expression to edit")
    for statement in sorted(
        f"from {each.module} import {each.name}" for each in edits if isinstance(each, AddImport)
    ):
        changed = _with_import(changed, cst.parse_statement(statement))
    return module.code, changed.code


class _Editor(cst.CSTTransformer):
    METADATA_DEPENDENCIES = (PositionProvider,)

    def __init__(self, edits: Collection[Edit]) -> None:
        self.waiting: dict[Span, list[Wrap | Replace | Await | AddKeyword]] = {}
        for each in sorted(edits, key=lambda each: (isinstance(each, Wrap | Await), repr(each))):
            if not isinstance(each, AddImport):
                self.waiting.setdefault(each.span, []).append(each)
        self._around: list[cst.CSTNode] = []

    def on_visit(self, node: cst.CSTNode) -> bool:
        self._around.append(node)
        return True

    def on_leave(self, original_node: cst.CSTNodeT, updated_node: cst.CSTNodeT) -> cst.CSTNodeT:
        self._around.pop()
        if not isinstance(updated_node, cst.BaseExpression):
            return updated_node
        place = self.get_metadata(PositionProvider, original_node)
        span = Span(place.start.line, place.start.column, place.end.line, place.end.column)
        node: cst.BaseExpression = updated_node
        for edit in self.waiting.pop(span, ()):
            node = self._apply(edit, node)
        return node  # type: ignore[return-value]  # any expression may stand where another stood

    def _apply(
        self, edit: Wrap | Replace | Await | AddKeyword, node: cst.BaseExpression
    ) -> cst.BaseExpression:
        if any(isinstance(each, cst.FormattedStringExpression) and each.equal for each in self._around):
            raise EditError("an f-string shows this code in its result")
        match edit:
            case Wrap():
                return _wrapped(node, edit)
            case Replace():
                bare = node.with_changes(lpar=(), rpar=())
                if m.findall(bare, m.Comment()):
                    raise EditError("a comment inside the expression would be lost")
                return cst.parse_expression(edit.code).with_changes(lpar=node.lpar, rpar=node.rpar)
            case Await():
                if isinstance(self._around[-1], cst.Attribute | cst.Subscript | cst.Call):
                    return cst.Await(node, lpar=[cst.LeftParen()], rpar=[cst.RightParen()])
                return cst.Await(node)
            case AddKeyword():
                strings = (each for each in self._around if isinstance(each, cst.FormattedString))
                quote = "'" if any(each.end == '"' for each in strings) else '"'
                value = cst.SimpleString(f"{quote}{edit.text}{quote}")
                return _with_argument(cst.ensure_type(node, cst.Call), _keyword(edit.name, value))
            case _:
                assert_never(edit)


def _keyword(name: str, value: cst.BaseExpression) -> cst.Arg:
    return cst.Arg(value, cst.Name(name), _TIGHT)


def _wrapped(node: cst.BaseExpression, edit: Wrap) -> cst.Call:
    """Brackets around the expression become those of the call, with any comments inside them."""
    call = cst.Call(cst.Name(edit.function), [cst.Arg(node)])
    if node.lpar:
        inner = node.with_changes(lpar=node.lpar[1:], rpar=node.rpar[:-1])
        argument = cst.Arg(inner, whitespace_after_arg=node.rpar[-1].whitespace_before)
        call = call.with_changes(args=[argument], whitespace_before_args=node.lpar[0].whitespace_after)
    return _with_argument(call, _keyword("key", cst.parse_expression(edit.key))) if edit.key else call


def _with_argument(call: cst.Call, new: cst.Arg) -> cst.Call:
    """Where each argument has a line and a comma, so has the new one. Otherwise it follows the last."""
    if not call.args:
        return call.with_changes(args=[new])
    *others, last = call.args
    start = _space_after(others[-1]) if others else call.whitespace_before_args
    end = _space_after(last)
    if isinstance(last.comma, cst.Comma):
        if isinstance(start, cst.ParenthesizedWhitespace) and isinstance(end, cst.ParenthesizedWhitespace):
            comma = last.comma.with_changes(whitespace_after=end.with_changes(last_line=start.last_line))
            closing = cst.ParenthesizedWhitespace(indent=end.indent, last_line=end.last_line)
            last = last.with_changes(comma=comma, whitespace_after_arg=cst.SimpleWhitespace(""))
            new = new.with_changes(comma=cst.Comma(whitespace_after=closing))
            return call.with_changes(args=[*others, last, new])
        new = new.with_changes(comma=last.comma)
    new = new.with_changes(whitespace_after_arg=last.whitespace_after_arg)
    last = last.with_changes(comma=cst.MaybeSentinel.DEFAULT, whitespace_after_arg=cst.SimpleWhitespace(""))
    return call.with_changes(args=[*others, last, new])


def _space_after(argument: cst.Arg) -> cst.BaseParenthesizableWhitespace:
    after = argument.whitespace_after_arg
    return argument.comma.whitespace_after if after.empty and isinstance(argument.comma, cst.Comma) else after


def _with_import(module: cst.Module, statement: cst.BaseStatement) -> cst.Module:
    body: Sequence[cst.BaseStatement] = module.body
    place = int(bool(body) and m.matches(body[0], _DOCSTRING))
    while place < len(body) and m.matches(body[place], _IMPORTS):
        place += 1
    return module.with_changes(body=[*body[:place], statement, *body[place:]])
