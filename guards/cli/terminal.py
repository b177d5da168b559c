"""The standard streams: the report on one, everything else on the other."""

import os
import sys
from contextlib import suppress
from typing import TextIO

from guards.report.formats.escaping import printable


def interactive(stream: TextIO | None) -> bool:
    return stream is not None and stream.isatty() and os.environ.get("TERM") != "dumb"


def wants_colour() -> bool:
    return interactive(sys.stdout) and not os.environ.get("NO_COLOR")


def show(report: str) -> None:
    """A reader that stops early, as `head` does, changes no verdict. Any other failure to write is one."""
    with suppress(BrokenPipeError):
        _write(sys.stdout, report)


def tell(*lines: str) -> None:
    with suppress(OSError):
        _write(sys.stderr, "".join(f"{printable(line)}\n" for line in lines))


def _write(stream: TextIO | None, text: str) -> None:
    if stream is None:
        return
    if not text.isascii():
        encoding = stream.encoding or "utf-8"
        text = text.encode(encoding, "backslashreplace").decode(encoding)
    try:
        stream.write(text)
        stream.flush()
    except OSError:
        # Python flushes again as it exits, which would print an error and change the status.
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
        raise
