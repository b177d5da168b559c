"""What the structural rules need to know of a file. Offsets count from the start of the file."""

from enum import StrEnum

import msgspec

from guards.ir.nodes import Argument, Definition, Key, Record


class Placed(Record):
    """The name of a field or a key, and where it is written."""

    name: str
    offset: int
    source: Definition | None = None
    """If a variable gives the name, that variable. The name is then empty."""
    is_list: bool = False
    """The variable holds a collection of names."""
    but: tuple["Placed", ...] = ()
    """The names that a loop over that collection skips."""


class ClassShape(Record):
    """The fields that a class declares or assigns, as its own text shows them."""

    symbol: Key
    index: int
    offset: int
    keywords: tuple[Argument, ...]
    """Those of the class statement."""
    exposed: tuple[Placed, ...]
    """Its fields and properties."""
    assigned: tuple[Placed, ...]
    """Its plain class attributes, which are fields only in a record."""
    declared: tuple[Placed, ...]
    """Those of them that a call makes, as `score = Column(Integer)`."""
    typed: tuple[Placed, ...]
    """The annotated fields that an instance keeps."""


class WrittenKey(Record):
    """A key or an attribute that the code writes."""

    key: Placed
    symbol: str


class NameList(Record):
    """The names in the collection that a variable of a module or a class is given."""

    symbol: Key
    names: tuple[Placed, ...]


class IngredientKind(StrEnum):
    NAME = "name"
    CALL = "call"
    FAULT = "fault"


class Ingredient(Record):
    """A part of a variable's value: a dotted name, a call of one, or something that is no literal."""

    kind: IngredientKind
    subject: str
    """The dotted name, or what the fault is, in words."""
    offset: int
    positions: int = 0
    """How many arguments a call gives by position."""
    keywords: tuple[str, ...] = ()


class Recipe(Record):
    """What the value of a variable is made of, so that a rule can tell whether it is a static table."""

    symbol: Key
    ingredients: tuple[Ingredient, ...]
    default: tuple[Ingredient, ...] = ()
    """If the value is a call that may declare a field, those of the default that it is given."""


class Structure(Record):
    classes: tuple[ClassShape, ...] = ()
    keys: tuple[WrittenKey, ...] = ()
    recipes: tuple[Recipe, ...] = ()
    """For each variable of a module or a class that has one plain assignment."""
    lists: tuple[NameList, ...] = ()
    open_records: tuple[WrittenKey, ...] = ()
    """The records that a call such as `TypedDict("Row", ...)` makes and does not freeze, by their names."""


decode_structure = msgspec.msgpack.Decoder(Structure).decode


def words_in(text: str) -> list[str]:
    """The names in one string, as `namedtuple` takes them."""
    return text.replace(",", " ").split()
