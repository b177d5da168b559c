"""Reads what the source spells out of a computed name, as the `visit_` of `f"visit_{kind}"`.

A *pattern* has that text, and a star for each part that is computed.
"""

import ast
import re

from guards.ir.drafts import Table
from guards.ir.nodes import NodeId, Text, Union
from guards.ir.trees import text_of

_PERCENT_FIELD = re.compile(r"%(\(\w*\))?[-#0 +]*\d*[dirs]")
_BRACED_FIELD = re.compile(r"\{[^{}]*\}")
_STARS = re.compile(r"\*+")
_PATTERN = re.compile(r"(?=.*\*)(?=.*\w)[\w*]+")
_LOCALE_FORMAT = re.compile(r"%[aAbBchpPrxX^]|^[^%]*n$")


def needs_locale(specification: str) -> bool:
    """Whether a format specification depends on the locale, as in `{day:%B}` or `{total:n}`."""
    return bool(_LOCALE_FORMAT.search(specification))


class Templates:
    """Remembers which locals of a file hold a pattern, as after `name = f"visit_{kind}"`."""

    def __init__(self) -> None:
        self._kept: dict[tuple[Table, NodeId], str] = {}

    def kept(self, table: Table, value: ast.expr, node: NodeId) -> NodeId:
        """The node for a local that is given the value. A pattern gets a new node, which `as_name` knows."""
        if pattern := _pattern(value):
            node = table.fresh(Union((node,)))
            self._kept[table, node] = pattern
        return node

    def as_name(self, table: Table, tree: ast.expr, node: NodeId) -> NodeId:
        """The node for the name in a `getattr`: its pattern, if it has one."""
        pattern = _pattern(tree) or self._kept.get((table, node))
        return table.add(Text(pattern)) if pattern else node


def _pattern(tree: ast.expr) -> str:
    """Empty unless the text may be a name, of which a part is spelt out and a part is computed."""
    pattern = _spelt(tree)
    return _STARS.sub("*", pattern) if _PATTERN.fullmatch(pattern) else ""


def _spelt(tree: ast.expr) -> str:
    match tree:
        case ast.JoinedStr(parts):
            return "".join(map(_spelt, parts))
        case ast.BinOp(left, ast.Add(), right):
            return _spelt(left) + _spelt(right)
        case ast.BinOp(ast.Constant(str(template)), ast.Mod()):
            return _PERCENT_FIELD.sub("*", template)
        case ast.Call(ast.Attribute(ast.Constant(str(template)), "format")):
            return _BRACED_FIELD.sub("*", template)
    text = text_of(tree)
    return "*" if text is None else text
