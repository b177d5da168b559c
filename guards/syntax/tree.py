"""What parsing a file gives: its tree, or the reason why there is none."""

import ast
from dataclasses import dataclass

from msgspec import Struct

from guards.syntax.waivers import Waiver


@dataclass(frozen=True, slots=True)
class Syntax:
    """A file as standard `ast` nodes. A node's `col_offset` counts characters from the start of the file."""

    module: ast.Module
    bound: dict[ast.AST, list[str]]
    """The names that each module, function, class and loop binds."""
    generics: set[str]
    """The names of all type parameters, such as `T` in `def first[T]`."""
    rebound: set[str]
    """The names in all `global` statements."""
    coroutines: set[ast.AST]
    """The functions that are written `async def`."""
    waivers: list[Waiver]


class Failure(Struct, frozen=True, array_like=True, tag=True):
    """Why a file could not be read."""

    message: str
    line: int | None = None
    invalid: bool = False
    """The file is not Python, so it cannot run. Any other failure is the guard's, and the file may run."""
    lasting: bool = True
    """False for a crash or a time-out, which may not happen again."""
