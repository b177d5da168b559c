"""Source bytes as text, and offsets in it as lines and columns."""

import codecs
import re
from bisect import bisect_right
from itertools import accumulate, count
from operator import add

_COOKIE = re.compile(rb"(?:[ \t\f]*(?:#[^\n]*)?\n)??[ \t\f]*#[^\n]*?coding[:=][ \t]*([-\w.]+)")
_EDITOR_SUFFIX = re.compile(r"-(?:unix|dos|mac)$")


def decode_source(data: bytes) -> str:
    """Decodes as Python does, with every line ending as a newline. Raises ValueError with the cause."""
    data = data.removeprefix(codecs.BOM_UTF8).replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    if b"\0" in data:
        raise ValueError("it holds null bytes; Python source cannot be UTF-16 or binary")
    cookie = _COOKIE.match(data)
    encoding = _EDITOR_SUFFIX.sub("", cookie[1].decode()) if cookie else "utf-8"
    try:
        return data.decode(encoding)
    except LookupError:
        raise ValueError(f"it declares the unknown encoding {encoding!r}") from None
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise ValueError(f"line {line} is not valid {encoding}") from None


class Lines:
    def __init__(self, text: str) -> None:
        self._lines = text.split("\n")
        self._starts = list(map(add, accumulate(map(len, self._lines[:-1]), initial=0), count()))

    def place(self, offset: int) -> tuple[int, int]:
        """The line and the column, both from 1."""
        offset = max(offset, 0)
        line = bisect_right(self._starts, offset)
        return line, offset - self._starts[line - 1] + 1

    def source(self, line: int) -> str:
        return self._lines[line - 1].strip()
