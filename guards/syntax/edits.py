"""The ways in which a fix can change a file. `guards.syntax.editing` carries them out."""

from dataclasses import dataclass
from typing import NamedTuple, TypeAlias


class Span(NamedTuple):
    """Where an expression stands, without the brackets around it. Columns count characters, from 0."""

    line: int
    column: int
    end_line: int
    end_column: int


@dataclass(frozen=True, slots=True)
class Wrap:
    """Makes the expression the argument of a call, as in `sorted(names)`."""

    span: Span
    function: str
    key: str = ""
    """The code of the call's `key` argument, if it has one."""


@dataclass(frozen=True, slots=True)
class Replace:
    span: Span
    code: str


@dataclass(frozen=True, slots=True)
class Await:
    span: Span


@dataclass(frozen=True, slots=True)
class AddKeyword:
    """Gives a call one more argument, which is a string."""

    span: Span
    name: str
    text: str


@dataclass(frozen=True, slots=True)
class AddImport:
    """Puts `from module import name` after the imports that the file starts with."""

    module: str
    name: str


Edit: TypeAlias = Wrap | Replace | Await | AddKeyword | AddImport


class EditError(Exception):
    """The edits cannot be made. The message says why."""
