"""What each part of a file says, apart from its formatting, its comments and its docstrings.

The guard's own tree drops what no rule needs, such as the value of a float. Here every value counts, so the
host's `ast` reads the file. One that it cannot read is a single part, which any edit changes.
"""

import ast
import hashlib
import re
import warnings
from bisect import bisect_right
from collections.abc import Iterator
from contextlib import suppress
from copy import copy
from dataclasses import dataclass

from guards.syntax.text import Lines, decode_source

_Function = ast.FunctionDef | ast.AsyncFunctionDef
_UNREADABLE = (SyntaxError, ValueError, RecursionError, MemoryError)
_DEFINITION = re.compile(rb"^(?:async\s+)?(?:def|class)\s+(\w+)", re.MULTILINE)


@dataclass(frozen=True, slots=True, order=True)
class Part:
    """A function, a method, a class without its methods, or another statement of the module."""

    start: int
    digest: str
    """Empty for what says nothing of its own: a docstring, `pass` or an import."""


@dataclass(frozen=True, slots=True)
class Definition:
    """What a module binds at its top level."""

    is_variable: bool
    body: str
    """A digest of all but its name. Empty if there is too little to know it by."""


class Outline:
    def __init__(self, data: bytes) -> None:
        self.definitions: dict[str, Definition] = {}
        self._changes = [(0, Part(0, ""))]
        """Each offset from which on the text belongs to another part."""
        try:
            text = decode_source(data)
            self._lines = Lines(text + "\n")
            for statement in _parsed(text).body:
                self._changes += self._parts(statement)
                self.definitions |= _definitions(statement)
        except _UNREADABLE:
            self._changes = [(0, Part(0, hashlib.sha256(data).hexdigest()))]
            self.definitions = {name.decode(): Definition(False, "") for name in _DEFINITION.findall(data)}

    def at(self, offset: int) -> Part:
        return self._changes[bisect_right(self._changes, offset, key=lambda each: each[0]) - 1][1]

    def digests(self) -> list[str]:
        return [each.digest for each in sorted({part for _, part in self._changes}) if each.digest]

    def _parts(self, statement: ast.stmt) -> Iterator[tuple[int, Part]]:
        start = self._lines.offset_of(statement)
        if not isinstance(statement, ast.ClassDef):
            is_silent = _says_nothing(statement) or isinstance(statement, ast.Import | ast.ImportFrom)
            yield start, Part(start, "" if is_silent else _digest(statement))
            return
        shell = copy(statement)
        shell.body = [each for each in statement.body if not isinstance(each, _Function | ast.ClassDef)]
        own = Part(start, _digest(shell))
        yield start, own
        for each in statement.body:
            is_apart = isinstance(each, _Function | ast.ClassDef)
            yield from self._parts(each) if is_apart else [(self._lines.offset_of(each), own)]


def bodies_of(data: bytes) -> dict[str, str]:
    """For each function, class and method of a file, by its dotted name, what `Definition.body` has."""
    try:
        statements = _parsed(decode_source(data)).body
        return {name: body for each in statements for name, body in _bodies(each).items()}
    except _UNREADABLE:
        return {}


def shape(statement: str) -> str:
    """Of one statement, or the header of one. It does not change when a variable is renamed."""
    for text in (
        statement,
        f"{statement} pass",
        f"if x: pass\n{statement} pass",
        f"{statement}\ndef f(): pass",
    ):
        with suppress(*_UNREADABLE):
            tree = _parsed(text)
            names: dict[str, int] = {}
            for node in ast.walk(tree):
                if isinstance(node, ast.Name):
                    node.id = str(names.setdefault(node.id, len(names)))
            return _digest(tree)
    return "".join(re.sub(r"#.*", "", statement).split())


def _parsed(text: str) -> ast.Module:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        return ast.parse(text)


def _definitions(statement: ast.stmt) -> dict[str, Definition]:
    if isinstance(statement, _Function | ast.ClassDef):
        return {statement.name: Definition(False, _nameless(statement))}
    match statement:
        case ast.Assign([ast.Name(name)], value) | ast.AnnAssign(ast.Name(name), _, ast.expr() as value):
            return {name: Definition(True, _digest(value))}
    inner = (each for each in ast.iter_child_nodes(statement) if isinstance(each, ast.stmt))
    return {name: found for each in inner for name, found in _definitions(each).items()}


def _bodies(statement: ast.stmt) -> dict[str, str]:
    if not isinstance(statement, _Function | ast.ClassDef):
        return {}
    members = map(_bodies, statement.body if isinstance(statement, ast.ClassDef) else ())
    inner = {f"{statement.name}.{name}": body for each in members for name, body in each.items()}
    return {statement.name: _nameless(statement), **inner}


def _nameless(definition: _Function | ast.ClassDef) -> str:
    """It is the same after a rename, though the definition names itself."""
    return "" if all(map(_says_nothing, definition.body)) else _digest(definition, unsaid=definition.name)


def _says_nothing(node: object) -> bool:
    return isinstance(node, ast.Pass) or (isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant))


def _digest(tree: ast.AST, unsaid: str | None = None) -> str:
    summary = hashlib.sha256()
    pending: list[object] = [tree]
    while pending:
        item = pending.pop()
        if isinstance(item, ast.AST):
            word = type(item).__name__
            is_named = item is tree or isinstance(item, ast.Name)
            fields = (value for field, value in ast.iter_fields(item) if field != "kind")
            pending += ("" if is_named and unsaid and value == unsaid else value for value in fields)
        elif isinstance(item, list):
            kept = [each for each in item if not _says_nothing(each)]
            word = f"[{len(kept)}"
            pending += kept
        else:
            word = hex(item) if type(item) is int else ascii(item)
        summary.update(f"{word}\0".encode())
    return summary.hexdigest()
