"""What the guard knows of one file, and how that is stored."""

from collections.abc import Callable
from enum import StrEnum

import msgspec
from msgspec import Raw, Struct

from guards.ir.nodes import NO_NODE, Definition, Import, Key, Label, Node, NodeId, Rank, Record
from guards.ir.uses import Use
from guards.syntax.tree import Failure
from guards.syntax.waivers import Waiver

_DEFAULTS = Raw(b"\x90")  # an empty array, which decodes to a record with all its defaults


class Passing(StrEnum):
    """How a parameter takes its argument."""

    POSITION = "position"
    EITHER = "either"
    KEYWORD = "keyword"
    EXTRA_POSITIONS = "*"
    EXTRA_KEYWORDS = "**"


class Input(Record):
    """One parameter of a function."""

    name: str
    passing: Passing
    node: NodeId
    default: NodeId
    default_uses: tuple[Use, ...]
    """What the default names and computes. It belongs to the calls that omit the argument."""
    added: NodeId = NO_NODE
    """What the function puts into the argument, if that is a container."""
    used: bool = True
    tested: bool = False
    """Some branch runs only if the argument is None, or false."""
    compared: bool = False
    """Some branch depends on the argument's type, or on which string or member of an enum it is."""
    gathered: bool = False
    """An `__init__` only gives the argument to `set` or `sorted`, so the argument's order is lost."""


class Function(Record):
    name: str
    inputs: tuple[Input, ...]
    uses: tuple[Use, ...]
    result: NodeId
    nested: bool
    """It is defined inside another function."""
    shares_inputs: bool
    """Code that it defines, or a global that it assigns, may see its parameters after it returns."""
    stateful: bool
    """It changes a variable of an enclosing function."""
    needed: tuple[NodeId, ...] = ()
    """The nodes that its uses are computed from, in order."""
    captures: tuple[NodeId, ...] = ()
    """The nodes of the values that it captures from the functions around it."""
    declared: NodeId = NO_NODE
    """What its annotation says that it returns."""
    decorations: tuple[NodeId, ...] = ()
    """What each of its decorators gives."""
    conflicting: tuple[NodeId, ...] = ()
    """The parameters for which calls in a loop conflict, if the loop passes its element there. (`passes`)

    `NO_NODE` is listed if the calls conflict when no parameter gets the element.
    """
    rank: Rank = Rank.UNSURE
    ranks_by: tuple[Label | None, ...] = ()
    """The columns of its argument that it returns: `("age", None)` for `lambda p: (p.age, len(p))`."""
    is_cached: bool = False
    """It is under `functools.cache` or `lru_cache`, so a method's result lasts as long as the receiver."""
    serves: str = ""
    """If it is a private method, the name of the only other method that leads to it."""


class Field(Record):
    """An annotated name in a class body."""

    name: str
    declared: NodeId
    mentions: tuple[NodeId, ...]
    per_instance: bool
    """False for a `ClassVar`."""
    passing: Passing | None = Passing.EITHER
    """How a generated constructor takes it, if at all."""
    is_kept: bool = True
    """False for an `InitVar`, which is only passed on to `__post_init__`."""
    alias: str = ""
    """Another keyword by which the constructor takes it."""
    is_shown: bool = True
    """In the generated `repr`."""
    default_method: str = ""
    """The method that computes its default, as attrs has for `@size.default`."""


class Class(Record):
    name: str
    bases: tuple[NodeId, ...]
    metaclass: NodeId
    decorated: NodeId
    """What the decorators make of it, if it has any."""
    fields: tuple[Field, ...]
    contents: NodeId
    """What a base such as `list[Path]` says that an instance holds."""
    type_arguments: NodeId
    """All that stands in the brackets of its bases."""
    nested: bool
    abstract: tuple[str, ...] = ()
    """The methods that it marks as abstract."""
    has_no_aliases: bool = False
    """If it is an enum, its text shows that no two members have one value."""


class Body(Record):
    """A symbol's code. No other symbol's edit changes it, since all its offsets are its own."""

    nodes: tuple[Node, ...] = ()
    uses: tuple[Use, ...] = ()
    """What runs when the module is imported."""
    functions: tuple[Function, ...] = ()
    classes: tuple[Class, ...] = ()
    conditions: tuple[Key, ...] = ()
    """The statements that decide whether this one runs, such as the header of an `if` around it."""


class SymbolKind(StrEnum):
    FUNCTION = "function"
    CLASS = "class"
    VARIABLE = "variable"
    STATEMENT = "statement"
    DORMANT = "dormant"  # under `if TYPE_CHECKING:` or `if __name__ == "__main__":`


class Receiver(Record):
    """The first parameter of a method, and the class that it is an instance of, or is."""

    owner: Key
    parameter: NodeId
    is_class: bool


class Symbol(Record):
    """A definition or a statement outside every function. Its body is decoded only if it is needed."""

    key: Key
    name: str
    """The name that findings show. A plain statement has its class's name, or none outside a class."""
    kind: SymbolKind
    offset: int
    acts: bool
    """Importing the module runs something here."""
    receiver: Receiver | None
    optional: tuple[NodeId, ...]
    """The parameters of its function whose default is None."""
    body: Raw


class Member(Record):
    """What a class has under one name."""

    definitions: tuple[Definition, ...] = ()
    """The bindings in the class body."""
    stored: tuple[Definition, ...] = ()
    """What its methods assign to that attribute of `self`."""
    decorated: bool = False
    set_up: bool = False
    """The constructor is sure to assign this attribute on each instance."""
    conditional: bool = False
    """The class body may end without having bound it."""
    is_method: bool = False
    """Only a `def` with no decorator binds it."""


class Members(Record):
    """The members of the class at `index` in a symbol's body.

    They are stored outside that body, so that an edit to one member leaves the others unchanged.
    """

    symbol: Key
    index: int
    by_name: dict[str, Member]


class Variable(Record):
    """What a module has under one name."""

    certain: bool = False
    """It is bound on every way through the module, after any star import."""
    definitions: tuple[Definition, ...] = ()
    imports: tuple[Import, ...] = ()
    follows_namesake: bool = False
    """The name is assigned after an import from a module of the same name.

    In a package, `from .clock import Clock; clock = Clock()` so replaces the submodule `clock`.
    """


class ImportContext(StrEnum):
    TOP = "top"
    FUNCTION = "function"
    TYPING = "typing"
    MAIN = "main"


class ImportStatement(Record):
    module: str
    names: tuple[str, ...]
    offset: int
    context: ImportContext
    for_types: bool = False
    """It is under `if TYPE_CHECKING:`, spelt just so, which is all that import-linter leaves out."""


class Namespaces(Struct, frozen=True, array_like=True):
    """What a module and its classes have under each name."""

    variables: dict[str, Variable] = {}
    classes: tuple[Members, ...] = ()


class Facts(Struct, frozen=True, array_like=True, tag=True):
    symbols: tuple[Symbol, ...] = ()
    names_defined: int = 0
    """How many symbols a report counts for the module."""
    namespaces: Raw = _DEFAULTS
    """An encoded `Namespaces`. It is decoded on demand, since after an edit few modules' are needed."""
    imports: tuple[ImportStatement, ...] = ()
    stars: tuple[str, ...] = ()
    exports: tuple[str, ...] | None = None
    """The names in `__all__`. If that is computed, the one name is `*`."""
    waivers: tuple[Waiver, ...] = ()
    asserts_in_tests: bool = False
    """A function whose name starts with `test` has an `assert`."""
    structure: Raw = _DEFAULTS
    """An encoded `Structure`, decoded on demand, since few scopes have structural rules."""


encode = msgspec.msgpack.Encoder().encode
decode_facts: Callable[[bytes], Facts | Failure] = msgspec.msgpack.Decoder(Facts | Failure).decode
decode_namespaces = msgspec.msgpack.Decoder(Namespaces).decode
decode_body = msgspec.msgpack.Decoder(Body).decode
