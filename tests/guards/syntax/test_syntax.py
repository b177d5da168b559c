"""The walk over libcst's tree misses no node, and puts each name where Python does."""

import ast
import inspect
import subprocess
import sys
from pathlib import Path

import libcst
import pytest

from guards.syntax.expressions import ExpressionWalk, UnknownSyntaxError
from guards.syntax.statements import StatementWalk
from guards.syntax.text import Lines

READ_BY_THEIR_PARENT = """Arg AsName AssignTarget CompIf ComparisonTarget Decorator From ImportStar
MatchKeywordElement MatchMappingElement MatchOrElement NameItem ParamSlash ParamSpec ParamStar
SimpleStatementLine SubscriptElement TypeParam TypeVar TypeVarTuple WithItem"""
HOLD_NO_CODE = """AssignEqual Asynchronous Colon Comma Comment Dot EmptyLine LeftCurlyBrace LeftParen
LeftSquareBracket Newline ParenthesizedWhitespace RightCurlyBrace RightParen RightSquareBracket Semicolon
SimpleWhitespace TrailingWhitespace"""
OPERATORS = (
    libcst.BaseAugOp,
    libcst.BaseBinaryOp,
    libcst.BaseBooleanOp,
    libcst.BaseCompOp,
    libcst.BaseUnaryOp,
)

AWKWARD = """
def f(i, n, *, e=1.e5):  # i n e
    d = {"#": i, 'n': [n for n in i if n is not e]}; r = 0
    async def de(de): return await de
    match (match, case):
        case {"k": [i, *n], **r} | T(x=i) if i: pass
    return f"{i!r:#>{n}} # {e}" "i", lambda a, /, l=i: l, (  # n
        n
    )
"""


def test_every_node_type_is_accounted_for():
    concrete = {
        name
        for name, kind in vars(libcst).items()
        if inspect.isclass(kind) and issubclass(kind, libcst.CSTNode) and not inspect.isabstract(kind)
        if not issubclass(kind, OPERATORS)
    }
    unhandled = {
        name for name in concrete if not hasattr(StatementWalk, name) and not hasattr(ExpressionWalk, name)
    }
    assert unhandled == {*READ_BY_THEIR_PARENT.split(), *HOLD_NO_CODE.split()}


def test_an_unknown_node_is_not_skipped():
    with pytest.raises(UnknownSyntaxError):
        StatementWalk(ExpressionWalk("")).visit(libcst.Comma())


@pytest.mark.parametrize("source", [AWKWARD, "argparse", "dataclasses", "contextlib"])
def test_names_stand_where_python_puts_them(source):
    text = source if "\n" in source else Path(inspect.getfile(__import__(source))).read_text(encoding="utf-8")
    lines, tree = Lines(text), StatementWalk(ExpressionWalk(text)).Module(libcst.parse_module(text))
    ours = [(node.id, *lines.place(node.col_offset)) for node in ast.walk(tree) if isinstance(node, ast.Name)]
    reference = ast.parse(text)
    theirs = [node for node in ast.walk(reference) if isinstance(node, ast.Name)]
    assert sorted(name for name, _, _ in ours) == sorted(node.id for node in theirs)
    rows = text.split("\n")
    assert all(rows[line - 1][column - 1 :].startswith(name) for name, line, column in ours)
    # Before 3.12, Python's own positions inside f-strings are unreliable.
    inside_strings = {
        id(node) for each in ast.walk(reference) if isinstance(each, ast.JoinedStr) for node in ast.walk(each)
    }
    exact = {(node.id, node.lineno, node.col_offset + 1) for node in theirs if id(node) not in inside_strings}
    assert {place for place in exact if rows[place[1] - 1].isascii()} <= set(ours)


@pytest.mark.parametrize(("skipped", "kept"), [("", True), ("Name", False), ("Decorator", False)])
def test_the_cheap_node_classes_are_used_only_if_they_give_the_same_tree(skipped, kept):
    """Skipping a class that the walk needs stands in for a release of libcst that breaks the trick."""
    script = (
        "from guards.syntax import lean, parsing\n"
        f"lean._FORMATTING += {skipped.split()}\n"
        "print(lean.use_plain_nodes())\n"
        "print(parsing.parse(b'@a\\ndef f(): pass').module.body[0].decorator_list[0].id)"
    )
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True)
    assert done.stdout.split() == [str(kept), "a"]
