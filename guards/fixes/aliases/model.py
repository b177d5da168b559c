"""The places that a value can be in, and the links between them."""

import ast
from dataclasses import dataclass
from enum import Enum, auto
from typing import TypeAlias

from guards.fixes.trees import Function, Tree, Variable


class Part(Enum):
    VALUE = auto()
    RESULT = auto()


@dataclass(frozen=True, slots=True)
class Slot:
    """A place that any file with the name in it may reach.

    All the globals and attributes of one name are one place, and so are the methods.
    """

    name: str
    part: Part | int | str = Part.VALUE
    """A number or a string is an argument, by position or by keyword."""
    definition: ast.AST | None = None
    """The class, or the function that is no method."""


@dataclass(frozen=True, slots=True)
class Recipe:
    """All the sets that one function makes with the same code, or one class from its attributes."""

    maker: ast.AST
    code: str


@dataclass(frozen=True, slots=True)
class Unseen:
    """Code that no link leads to, such as whatever calls a lambda. It may iterate what it passes."""


Place: TypeAlias = ast.expr | Variable | Slot | Recipe | Unseen


@dataclass(frozen=True, slots=True)
class Link:
    source: Place
    target: Place
    deeper: int = 0
    """What it adds to the depth: 1 from `a` to `[a]`, and -1 from `a` to `a[0]`."""
    least: int = 0
    """The depth that the source must have. `list(a)` keeps the sets in `a`, but is not the set `a`."""
    is_all: bool = True
    """Nothing else is done with the source there."""


def place_of(tree: Tree, variable: Variable) -> Place:
    is_attribute = variable.scope is tree.module or isinstance(variable.scope, ast.ClassDef)
    return Slot(variable.name) if is_attribute else variable


def slot_of(tree: Tree, definition: Function | ast.ClassDef, part: Part | int | str) -> Slot:
    is_method = isinstance(definition, Function) and isinstance(tree.scopes[definition], ast.ClassDef)
    return Slot(definition.name, part, None if is_method else definition)
