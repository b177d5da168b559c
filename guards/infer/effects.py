"""What comes of a piece of code: where it leads, what it uses, and what it leaves for other code."""

from enum import StrEnum
from typing import TypeAlias

from guards.infer.operations import Operation
from guards.infer.points import Factory, Implicit, Load, Preset, Specialisation, Statement
from guards.infer.values import ClassId, Instance, Slot, SymbolId, Tagged, Term, Value, Values

Point: TypeAlias = Specialisation | Statement | Implicit | Factory | Preset | Load | Operation


class Edge(Tagged):
    """The code calls the target, or else only mentions it. Importing follows calls alone."""

    target: Point
    calls: bool


class When(StrEnum):
    """Guarded code is charged where it names an authority, and importing only where it runs one."""

    NAMED = "named"
    RUN = "run"
    BOTH = "both"
    NEVER = "never"  # it is named in a branch that the arguments rule out


class Way(StrEnum):
    """How an authority is used. A finding's message is chosen by this."""

    USED = "used"
    UNCATALOGUED = "uncatalogued"
    UNDEFINED = "undefined"
    UNRESOLVED = "unresolved"
    UNKNOWN_MODULE = "unknown module"
    MODULE_PASSED = "module passed"
    COMPILED = "compiled"
    LOOKED_INTO = "looked into"
    CHANGED = "changed"
    READ_AFTER_CHANGE = "read after change"
    ADVANCED = "advanced"
    REMEMBERED = "remembered"
    SET_ORDER = "set order"
    LISTING_ORDER = "listing order"
    DEFAULT_REPR = "default repr"
    SECOND_RULE = "second rule"
    LOST_ON_REPLAY = "lost on replay"
    LATE_STEP = "late step"


class Source(Term):
    """A place in a symbol."""

    symbol: SymbolId
    offset: int


class Sink(Tagged):
    """A use of an authority."""

    rule: str
    authority: str
    way: Way = Way.USED
    when: When = When.BOTH
    detail: str = ""
    """What its message or its fix needs: what is looked into or shown, who changes the variable, the second
    rule's concern, or the `Absence` of the argument that would have made a call pure.
    """
    source: Source | None = None
    """Where the order of a set was taken, if that is not where it escapes."""
    is_provisional: bool = False
    """A private function returns that order. This counts only if other code goes on to let it out."""


class Reads(Tagged):
    """Reads a global or a class attribute, which is `state` if anything changes it."""

    name: str


class Stores(Tagged):
    """The code puts these values into the slot, where pending values will find them."""

    slot: Slot
    values: Values


class Instantiates(Tagged):
    """The code makes this instance, so `reach` counts its class for overrides and in matching by name."""

    instance: Instance


class Releases(Tagged):
    """The object may get to the scope's caller."""

    value: Value


class Enters(Tagged):
    """The function or class is an entry point."""

    value: Value


class Expects(Tagged):
    """An annotation says that an instance of the class, or of any subclass, is handed in."""

    made: ClassId


Effect: TypeAlias = Edge | Sink | Reads | Stores | Instantiates | Releases | Enters | Expects


class Placed(Term):
    """An effect, and its offset in the symbol. Those of an operation are at the offset of its user."""

    offset: int
    effect: Effect


class Shape(Tagged):
    """What matching by name needs to know of a class."""

    lineage: tuple[ClassId, ...]
    """The class and its first-party ancestors, in the order in which they are searched."""
    names: frozenset[str]
    """What its own body defines."""
    stored: frozenset[str]
    """What its methods assign to attributes of `self`."""
    outside: tuple[str, ...]
    """Its bases that are not the project's."""
