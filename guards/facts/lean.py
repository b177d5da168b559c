"""Makes libcst's parser do less. Only a worker process calls this: it changes libcst for all its users."""

import libcst

_FORMATTING = """SimpleWhitespace ParenthesizedWhitespace TrailingWhitespace EmptyLine Newline Comment Comma Dot Colon
Semicolon AssignEqual LeftParen RightParen LeftSquareBracket RightSquareBracket LeftCurlyBrace RightCurlyBrace"""


def drop_formatting() -> None:
    """Most of a parse goes into building and validating nodes for white space and punctuation.

    The guard never reads those, so the parser is given `dict` to build them with. Validation is about
    printing a tree back, which the guard never does either.
    """
    libcst.CSTNode.__post_init__ = lambda self: None  # type: ignore[method-assign]
    for name in _FORMATTING.split():
        setattr(libcst, name, dict)
