"""Parses one file. This recurses as deeply as the code nests, so it runs in a worker process."""

import ast
import re
from dataclasses import replace
from itertools import accumulate

import libcst as cst

from guards.syntax.expressions import ExpressionWalk, UnknownSyntaxError
from guards.syntax.respelling import Respelling
from guards.syntax.statements import StatementWalk
from guards.syntax.text import decode_source
from guards.syntax.tree import Failure, Syntax
from guards.syntax.waivers import find_waivers

MOST_BRACKETS = 200  # Python's own limit
_NOT_BRACKETS = bytes(set(range(256)).difference(b"([{}])"))
_DEPTH_STEPS = dict.fromkeys(b"([{", 1) | dict.fromkeys(b")]}", -1)
_STRING_OR_COMMENT = re.compile(
    rb"""\#[^\n]*|('{3}|"{3})(?:[^\\]|\\.)*?\1|(['"])(?:[^\\\n]|\\.)*?\2""", re.DOTALL
)


def parse(data: bytes) -> Syntax | Failure:
    try:
        text = decode_source(data)
    except ValueError as error:
        return Failure(f"cannot be read: {error}", invalid=True)
    if _nests_too_deeply(data) and _nests_too_deeply(_STRING_OR_COMMENT.sub(b"", data)):
        return Failure(f"nests more than {MOST_BRACKETS} brackets")
    try:
        return _walk(text)
    except cst.ParserSyntaxError as error:
        return _respelt(text, error)
    except SyntaxError as error:
        return Failure(f"does not parse: {error}", invalid=True)
    except UnknownSyntaxError as error:
        return Failure(f"uses syntax that the guard does not know yet ({error})")


def _walk(text: str) -> Syntax:
    walk = ExpressionWalk(text)
    module = StatementWalk(walk).Module(cst.parse_module(text if text.endswith("\n") else f"{text}\n"))
    waivers = find_waivers(text, walk.cursor.strings)
    return Syntax(module, walk.bound, walk.generics, walk.rebound, walk.coroutines, waivers)


def _respelt(text: str, refusal: cst.ParserSyntaxError) -> Syntax | Failure:
    try:
        respelling = Respelling(text)
        syntax = _walk(respelling.text)
    except SyntaxError:
        return _syntax_failure(refusal, invalid=not _python_accepts(text))
    except (cst.ParserSyntaxError, ValueError):
        return _syntax_failure(refusal, invalid=False)
    respelling.trace_back(syntax.module)
    return replace(syntax, waivers=find_waivers(text, [*respelling.strings()]))


def _nests_too_deeply(data: bytes) -> bool:
    steps = map(_DEPTH_STEPS.__getitem__, data.translate(None, _NOT_BRACKETS))
    return max(accumulate(steps), default=0) > MOST_BRACKETS


def _syntax_failure(error: cst.ParserSyntaxError, *, invalid: bool) -> Failure:
    cause = error.message.splitlines()[0].removeprefix("parser error: ").removeprefix("tokenizer error: ")
    if re.match(r"error at \d+:\d+: expected", cause):
        cause = "invalid syntax"
    line = None if error.message.startswith("tokenizer") else error.raw_line
    return Failure(f"does not parse: {cause}", line, invalid=invalid)


def _python_accepts(text: str) -> bool:
    try:
        ast.parse(text)
    except SyntaxError:
        return False
    return True
