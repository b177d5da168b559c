"""Makes libcst's parser do less. Only a worker process calls this: it changes libcst for all its users."""

import dataclasses
from types import SimpleNamespace

import libcst

_FORMATTING = """SimpleWhitespace ParenthesizedWhitespace TrailingWhitespace EmptyLine Newline Comment Comma
Dot Colon Semicolon AssignEqual LeftParen RightParen LeftSquareBracket RightSquareBracket LeftCurlyBrace
RightCurlyBrace""".split()  # noqa: SIM905


def use_plain_nodes() -> None:
    """A third of a parse goes into building frozen nodes, and validating that they could be printed back.

    The guard only reads them. The parser looks each class up by name, so it is given a plain namespace
    with the same name and defaults. White space and punctuation, which are most nodes, are not built at all.
    """
    base = libcst.CSTNode
    for name, kind in list(vars(libcst).items()):
        if isinstance(kind, type) and issubclass(kind, base) and dataclasses.is_dataclass(kind):
            fields = dataclasses.fields(kind)
            defaults = {each.name: each.default for each in fields if each.default is not dataclasses.MISSING}
            setattr(libcst, name, kind.register(type(name, (SimpleNamespace,), defaults)))
    for name in _FORMATTING:
        setattr(libcst, name, {}.update)  # the cheapest callable that takes any keywords and returns None
