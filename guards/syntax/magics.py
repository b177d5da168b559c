"""Turns IPython's own syntax into Python: each magic or `!` line becomes a call that starts a process."""

import ast
import re
import textwrap
import warnings

PRELUDE = "from os import system as get_ipython; from builtins import print as display"
"""Binds the names that IPython gives every notebook."""

_CALL = "get_ipython()"
_TAKE_PYTHON = frozenset({"time", "timeit", "prun", "debug", "capture"})
_MAGIC = re.compile(r"(?P<lead>[ \t]*(?:[\w.,*()\[\] \t]+=[ \t]*)?)(?:%+(?P<name>\w*)|!)(?P<rest>.*)")
_HELP = re.compile(r"(?P<lead>[ \t]*)(?:\?+[\w.*]*|[\w.*]+\?+)[ \t]*")
_BARE_COMMAND = re.compile(r"(?:pip|conda|cd|ls|run|matplotlib|load_ext)[ \t]+[-\w~/].*")
_WAIVER = re.compile(r"\s#\s*authority\s*:.*")
_TOKEN = re.compile(
    r"""\#[^\n]*|('{3}|"{3})(?:[^\\]|\\.)*?\1|(['"])(?:[^\\\n]|\\.)*?\2|\\\n|[(\[{}\])\n]""", re.DOTALL
)


def as_python(cell: str) -> list[str]:
    """As many lines as the cell has."""
    text = textwrap.dedent(cell)
    lines: list[str] = []
    start = 0
    while start <= len(text):
        first = text[start : _line_end(text, start)]
        if first.startswith("%%") and first[2:].partition(" ")[0].strip() not in _TAKE_PYTHON:
            end, statement = len(text), _replaced(first)  # the rest of the cell is in another language
        elif statement := _replaced(first):
            end = _line_end(text, start)
            while text[end - 1] == "\\" and end < len(text):
                end = _line_end(text, end + 1)
        else:
            end = _statement_end(text, start)
        own = text[start:end].split("\n")
        lines += [statement, *[""] * (len(own) - 1)] if statement else own
        start = end + 1
    return lines


def _replaced(line: str) -> str | None:
    """None for a line of plain Python."""
    if asked := _HELP.fullmatch(line):
        return asked["lead"] + _CALL
    if _BARE_COMMAND.fullmatch(line) and not _parses(line):
        return _CALL
    magic = _MAGIC.fullmatch(line)
    if magic is None:
        return None
    if magic["name"] in _TAKE_PYTHON and (code := _after_options(magic["rest"])):
        return f"{code} = {_CALL}" if magic["name"] == "capture" else f"{magic['lead']}{_CALL}; {code}"
    return "".join((magic["lead"], _CALL, *_WAIVER.findall(line)))


def _after_options(arguments: str) -> str | None:
    """The statement in `-n 10 f(x)`."""
    rests = (arguments[word.start() :] for word in re.finditer(r"(?<!\S)[^\s-]", arguments))
    return next((rest for rest in rests if _parses(f"pass; {rest}")), None)


def _parses(code: str) -> bool:
    try:
        with warnings.catch_warnings(action="ignore"):
            ast.parse(code)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return False
    return True


def _line_end(text: str, start: int) -> int:
    end = text.find("\n", start)
    return end if end >= 0 else len(text)


def _statement_end(text: str, start: int) -> int:
    """Inside brackets and strings, a line that starts with `%` or `!` is no magic."""
    depth = 0
    for token in _TOKEN.finditer(text, start):
        if token[0] == "\n" and depth <= 0:
            return token.start()
        depth += (token[0] in ("(", "[", "{")) - (token[0] in (")", "]", "}"))
    return len(text)
