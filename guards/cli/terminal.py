"""The standard streams: the report on one, everything else on the other."""

import os
import sys
from contextlib import suppress
from typing import TextIO

from guards.report.formats import text
from guards.report.formats.escaping import printable


def interactive(stream: TextIO | None) -> bool:
    return stream is not None and stream.isatty() and os.environ.get("TERM") != "dumb"


def palette() -> text.Palette:
    return text.COLOUR if interactive(sys.stdout) and not os.environ.get("NO_COLOR") else text.PLAIN


def show(report: str, encoding: str | None = None) -> None:
    """A reader that stops early, as `head` does, changes no verdict. Any other failure to write is one."""
    with suppress(BrokenPipeError):
        _write(sys.stdout, report, encoding)


def emit(report: str) -> None:
    """For programs, which expect UTF-8 whatever the locale is."""
    show(report, "utf-8")


def emit_bytes(data: bytes) -> None:
    """For a diff, whose lines are in their files' own encodings. Latin-1 has a character for each byte."""
    show(data.decode("latin-1"), "latin-1")


def tell(*lines: str) -> None:
    with suppress(OSError):
        _write(sys.stderr, "".join(f"{printable(line)}\n" for line in lines))


def _write(stream: TextIO | None, content: str, encoding: str | None = None) -> None:
    if stream is None:
        return
    if not hasattr(stream, "buffer"):  # a caller has put a `StringIO` there
        stream.write(content)
        return
    data = memoryview(content.encode(encoding or stream.encoding, "backslashreplace"))
    try:
        stream.flush()
        while data:  # an unbuffered stream may take only a part, and its text layer would not say so
            data = data[stream.buffer.write(data) or 0 :]
        stream.buffer.flush()
    except OSError:
        # Python flushes again as it exits, which would print an error and change the status.
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
        raise
