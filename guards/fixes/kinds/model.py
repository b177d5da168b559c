"""The kinds, and what follows from them alone."""

import ast
from collections.abc import Iterable
from dataclasses import dataclass, replace
from enum import Enum, auto
from typing import Final, TypeAlias, TypeGuard

from guards.fixes.trees import Tree


class Atom(Enum):
    UNKNOWN = auto()
    NONE = auto()
    TEXT = auto()
    BYTES = auto()
    INTEGER = auto()
    FLOAT = auto()
    PATH = auto()
    ENTRY = auto()  # of `os.scandir`


class Form(Enum):
    SET = auto()
    FROZEN_SET = auto()
    LIST = auto()
    ANY_SET = auto()  # as `AbstractSet` declares it. It may have an order, as a mapping's keys do
    KEYS = auto()  # of a mapping. They are in order, and an operator makes a set of them
    OTHER = auto()


@dataclass(frozen=True, slots=True)
class Group:
    """Something to iterate over. If an annotation `declared` its elements, no other code adds others."""

    form: Form
    elements: "Kinds"
    declared: bool = False

    @property
    def is_open(self) -> bool:
        """Whether whoever holds it can put anything in."""
        return self.form in (Form.SET, Form.LIST) and not self.declared


@dataclass(frozen=True, slots=True)
class Row:
    """A tuple of a known length."""

    items: "tuple[Kinds, ...]"


@dataclass(frozen=True, slots=True)
class Table:
    """A mapping, as an annotation declares it."""

    keys: "Kinds"
    values: "Kinds"


@dataclass(frozen=True, slots=True)
class Listing:
    """An iterator over a directory. One that is `deep` reads each folder only when it gets there."""

    elements: "Kinds"
    deep: bool
    recursive: bool = False
    """It gives a folder's own files before those below it, and code may rely on that."""


@dataclass(frozen=True, slots=True)
class Outside:
    """A dotted name that is not the project's."""

    name: str


@dataclass(frozen=True, slots=True)
class Module:
    name: str


@dataclass(frozen=True, slots=True)
class Defined:
    """A function or a class of the project."""

    tree: Tree
    node: ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef


@dataclass(frozen=True, slots=True)
class Instance:
    tree: Tree
    node: ast.ClassDef


@dataclass(frozen=True, slots=True)
class Alias:
    """A type as a value, such as `set[str]`."""

    tree: Tree
    node: ast.expr


Kind: TypeAlias = Atom | Group | Row | Table | Listing | Outside | Module | Defined | Instance | Alias
Kinds: TypeAlias = frozenset[Kind]


def only(kind: Kind) -> Kinds:
    return frozenset((kind,))


def joined(several: Iterable[Kinds]) -> Kinds:
    return NOTHING.union(*several)


NOTHING: Final[Kinds] = frozenset()
UNKNOWN: Final = only(Atom.UNKNOWN)
NONE: Final = only(Atom.NONE)
TEXT: Final = only(Atom.TEXT)
INTEGER: Final = only(Atom.INTEGER)
PATH: Final = only(Atom.PATH)


def elements(kinds: Kinds) -> Kinds:
    """What iteration gives. Iterating over None fails, and so gives nothing."""
    return joined(map(_elements, kinds - NONE))


def _elements(kind: Kind) -> Kinds:
    match kind:
        case Group(elements=found) | Listing(elements=found) | Table(keys=found):
            return found
        case Row(items):
            return joined(items)
    return TEXT if kind is Atom.TEXT else UNKNOWN


def item(kinds: Kinds, index: int, length: int) -> Kinds:
    """What unpacking into so many names puts into one of them."""
    return joined(
        each.items[index] if isinstance(each, Row) and len(each.items) == length else elements(only(each))
        for each in kinds
    )


def holding(form: Form, contents: Kinds) -> Kinds:
    """A new container."""
    return only(Group(form, shared(contents)))


def shared(kinds: Kinds) -> Kinds:
    """The same objects, once code that is not followed can add to them."""
    return grown(kinds, UNKNOWN)


def grown(kinds: Kinds, added: Kinds) -> Kinds:
    def grow(kind: Kind) -> Kind:
        if not (isinstance(kind, Group) and kind.form in (Form.SET, Form.LIST)):
            return kind
        return replace(kind, elements=kind.elements | (added - UNKNOWN if kind.declared else added))

    return frozenset(map(grow, kinds))


def belied(kinds: Kinds, added: Kinds) -> Kinds:
    """With more elements than their annotations declare."""
    return frozenset(
        replace(each, elements=each.elements | added) if is_declared(each) else each for each in kinds
    )


def corrected(declared: Kinds, written: Kinds) -> Kinds:
    """What an annotation declares, with the plain values that the code is seen to give in its place."""

    def correct(kind: Kind) -> Kind:
        match kind:
            case Group():
                groups = frozenset(each for each in written if isinstance(each, Group | Row))
                return replace(kind, elements=corrected(kind.elements, elements(groups)))
            case Row(items):
                rows = frozenset(each for each in written if isinstance(each, Row))
                return Row(
                    tuple(corrected(each, item(rows, at, len(items))) for at, each in enumerate(items))
                )
            case Table(keys, values):
                tables = [each for each in written if isinstance(each, Table)]
                return Table(
                    corrected(keys, joined(each.keys for each in tables)),
                    corrected(values, joined(each.values for each in tables)),
                )
        return kind

    return frozenset(map(correct, declared)) | {each for each in written - UNKNOWN if isinstance(each, Atom)}


def is_declared(kind: Kind) -> TypeGuard[Group]:
    return isinstance(kind, Group) and kind.declared


def is_set(kinds: Kinds, *, or_abstract: bool = False) -> bool:
    forms = (Form.SET, Form.FROZEN_SET, *[Form.ANY_SET] * or_abstract)
    present = kinds - NONE
    return bool(present) and all(isinstance(each, Group) and each.form in forms for each in present)


def is_sortable(kinds: Kinds) -> bool:
    """Whether `<` puts any two such values in order."""
    if len(kinds) == 1 and kinds <= {Atom.TEXT, Atom.BYTES, Atom.INTEGER, Atom.PATH}:
        return True
    rows = [each.items for each in kinds if isinstance(each, Row)]
    if len(rows) != len(kinds) or len(set(map(len, rows))) != 1:
        return False
    return all(is_sortable(joined(column)) for column in zip(*rows, strict=True))


def outside_name(kinds: Kinds) -> str | None:
    match tuple(kinds):
        case (Outside(name),):
            return name
    return None
