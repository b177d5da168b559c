"""Source bytes as text, and offsets in it as lines and columns."""

import ast
import io
import tokenize
from bisect import bisect_right
from itertools import accumulate, count
from operator import add


def decode_source(data: bytes) -> str:
    """Decodes as Python does, with every line ending as a newline. Raises ValueError with the cause."""
    data = data.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    if b"\0" in data:
        raise ValueError("it holds null bytes; Python source cannot be UTF-16 or binary")
    encoding = encoding_of(data)
    try:
        return data.decode(encoding)
    except LookupError as error:
        raise ValueError(str(error)) from None
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise ValueError(f"line {line} is not valid {encoding}") from None


def encoding_of(data: bytes) -> str:
    """What the byte-order mark or the cookie says. Raises ValueError with the cause."""
    lines = io.BytesIO(data.replace(b"\r\n", b"\n").replace(b"\r", b"\n") if b"\r" in data else data)
    try:  # Python lets the cookie's own lines be in the encoding that it names, and `tokenize` does not
        return tokenize.detect_encoding(lambda: lines.readline().decode(errors="replace").encode())[0]
    except SyntaxError as error:
        raise ValueError(str(error)) from None


class Lines:
    def __init__(self, text: str) -> None:
        self._lines = text.split("\n")
        self._starts: list[int] = list(map(add, accumulate(map(len, self._lines[:-1]), initial=0), count()))

    def place(self, offset: int) -> tuple[int, int]:
        """The line and the column, both from 1."""
        offset = max(offset, 0)
        line = bisect_right(self._starts, offset)
        return line, offset - self._starts[line - 1] + 1

    def offset(self, line: int, before: int) -> int:
        """Of the place that has this many characters before it on its line."""
        return self._starts[line - 1] + before

    def offset_of(self, node: ast.stmt | ast.expr) -> int:
        """For a node that the host's `ast` made, which counts columns in bytes."""
        line, before = self._lines[node.lineno - 1], node.col_offset
        return self.offset(node.lineno, before if line.isascii() else len(line.encode()[:before].decode()))

    def source(self, line: int) -> str:
        return self._lines[line - 1].strip()
