"""Makes libcst's parser do less. Only a worker process calls this: it changes libcst for all its users."""

import ast
import dataclasses
from types import SimpleNamespace

import libcst

from guards.syntax.parsing import parse
from guards.syntax.tree import Syntax

_FORMATTING = """SimpleWhitespace ParenthesizedWhitespace TrailingWhitespace EmptyLine Newline Comment Comma
Dot Colon Semicolon LeftParen RightParen LeftSquareBracket RightSquareBracket LeftCurlyBrace
RightCurlyBrace""".split()  # noqa: SIM905

_SAMPLE = b"""
import a.b as c; from . import (d, e as f)
@g(1, *h, i=2.5, **j)
class K[T: L](M, n=None):
    async def o(self, p: "q" = (), /, *r, s, **t) -> u:  # a comment
        with v as w, x: del y[1:2], z.a
        for b, *c in {d: e, **f}: g += [h for i in j if not k]
        try: yield f"{l!r:>{m}} {o=}" "n"
        except (O, P) as q: raise R from s
        finally: assert t < u <= v or (w := lambda x: -x)
        match y:
            case [1, *z] | {"a": B(c=d)} if e: return await f if g else {h}
"""


def use_plain_nodes() -> bool:
    """Swaps libcst's node classes for cheap ones, and returns whether that worked.

    A third of a parse goes into building frozen nodes, and validating that they could be printed back. The
    guard only reads them. The parser looks each class up by name, so it is given a plain namespace with the
    same name and defaults. White space and punctuation, which are most nodes, are not built at all.

    libcst does not promise any of this. So a sample is parsed before and after, and the stock classes are
    put back if the trees differ.
    """
    stock, expected = dict(vars(libcst)), _sample_tree()
    try:
        _swap_classes()
        if _sample_tree() == expected:
            return True
    except BaseException:  # a panic in libcst is not an Exception
        pass
    vars(libcst).update(stock)
    return False


def _swap_classes() -> None:
    base = libcst.CSTNode
    for name, kind in list(vars(libcst).items()):
        if isinstance(kind, type) and issubclass(kind, base) and dataclasses.is_dataclass(kind):
            fields = dataclasses.fields(kind)
            defaults = {each.name: each.default for each in fields if each.default is not dataclasses.MISSING}
            setattr(libcst, name, kind.register(type(name, (SimpleNamespace,), defaults)))
    for name in _FORMATTING:
        setattr(libcst, name, {}.update)  # the cheapest callable that takes any keywords and returns None


def _sample_tree() -> str:
    parsed = parse(_SAMPLE)
    return ast.dump(parsed.module, include_attributes=True) if isinstance(parsed, Syntax) else parsed.message
