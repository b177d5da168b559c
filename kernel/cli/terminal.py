"""Talking to the terminal: arguments come in as checked text, and users' text goes out as text."""

import argparse
import json
import sys
import unicodedata
from collections.abc import Iterable
from typing import TypeAlias

from kernel.identity import plain

__all__ = ["Commands", "printable", "report", "show", "show_json", "text_argument", "warn"]

Commands: TypeAlias = "argparse._SubParsersAction[argparse.ArgumentParser]"


def text_argument(argument: str) -> str:
    """An argparse `type` that reads an argument as UTF-8, whatever the locale."""
    try:
        return argument.encode("utf-8", "surrogateescape").decode("utf-8")
    except UnicodeError:
        raise argparse.ArgumentTypeError("not UTF-8 text") from None


def printable(text: str) -> str:
    """Escape control and format characters, so that `text` can neither move the cursor nor hide."""
    return "".join(
        ascii(char)[1:-1] if unicodedata.category(char) in ("Cc", "Cf", "Cs", "Zl", "Zp") else char
        for char in text
    )


def show(line: str = "") -> None:
    """Print one line, escaped."""
    print(printable(line))


def show_json(value: object) -> None:
    """Print records or plain data as ASCII JSON. Like every digest, it admits no float."""
    print(json.dumps(plain(value), indent=2))


def report(arguments: argparse.Namespace, value: object, lines: Iterable[str]) -> None:
    """Print a command's result: `value` under --json, and `lines` otherwise."""
    if arguments.json:
        show_json(value)
    for line in () if arguments.json else lines:
        show(line)


def warn(message: str) -> None:
    print(f"warning: {printable(message)}", file=sys.stderr)
