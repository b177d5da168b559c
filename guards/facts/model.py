"""What the guard knows of one file.

Expressions become *nodes*: rows of a flat table, `[operation, *operands]`, that name other nodes by index.
A local variable is simply the node that it was last given. What code *does* with a node is a *use*.
Places are offsets, in characters, from the start of the file.
"""

import json
from dataclasses import dataclass, field
from typing import Any, Final, NamedTuple, TypeAlias

Node: TypeAlias = list[Any]

NOTHING: Final = 0  # no value of interest; also the index of the one such node
GLOBAL: Final = 1  # name, whether it is read before the module is sure to have bound it
IMPORT: Final = 2  # module with its leading dots, name or None
ATTRIBUTE: Final = 3  # base, name
CALL: Final = 4  # callee, [argument], {keyword: argument}
UNION: Final = 5  # [node]
BOX: Final = 6  # key, content: something that holds the content under that key
ITEM: Final = 7  # base, key
BINARY: Final = 8  # left, right, the operator's name without underscores
OBJECT: Final = 9  # the name of a built-in type
CONSTANT: Final = 10  # a short string, a bool or None, as an argument
FUNCTION: Final = 11  # index
CLASS: Final = 12  # index
SELF: Final = 13  # class index
SUPER: Final = 14  # class index
PARAMETER: Final = 15  # what it holds when no caller says more
INSTANCE: Final = 16  # a type, as an annotation names it
ALIAS: Final = 17  # the instances of a type expression, [the types that it mentions]
SHARED: Final = 18  # value, the name under which it outlives a call, whether only known containers count

# Keys of boxes. An int is a place in a tuple, ".name" an attribute, and "[name" a literal key of a dict.
EACH: Final = "each"  # an element; as the key of an item, what iteration yields
KEY: Final = "key"
VALUE: Final = "value"  # a dict's value; as the key of an item, any subscript
RESULT: Final = "result"  # what calling it returns
ENTERED: Final = "entered"  # what `with` binds
SLICE: Final = "slice"  # only as the key of an item

UNSET: Final = "<unset>"
"""The constant for a None that may get as far as a call. Any `or`, branch or test is taken to remove it."""

MAYBE_NONE: Final = "<None>?"
"""The constant that joins an argument which is None on some calls, and given on others."""

CONTENTS: Final = "__contents__"
"""The field for what a base such as `list[Path]` says that an instance holds."""

ITERATOR: Final = "collections.abc.Iterator"
MUTATORS: Final = frozenset(
    """add append appendleft clear difference_update discard extend extendleft insert intersection_update
    move_to_end pop popitem popleft put put_nowait register remove reverse rotate setdefault sort subtract
    symmetric_difference_update update __delitem__ __next__ __setitem__""".split()  # noqa: SIM905
)
"""Methods that are taken to change a receiver whose type is unknown."""

Use: TypeAlias = list[Any]
"""`[kind, node, offset, detail]`. The detail of a value that is an argument is the callee's node."""

NAMES: Final = 0  # names something
NAMES_AND_PASSES: Final = 1  # and lets it go where it cannot be followed
PASSES: Final = 2
CALLS: Final = 3
CALLS_UNORDERED: Final = 4  # a call whose result is only sorted, counted, searched or used as a key
WALKS: Final = 5  # iterates; the detail says whether the order shows
STORES: Final = 6  # assigns or deletes the attribute that the detail names
CHANGES: Final = 7  # assigns or deletes an item
GROWS: Final = 8  # an augmented assignment, which changes a mutable container in place
REBINDS: Final = 9  # assigns the global that the detail names
DEFINES: Final = 10  # the node is a function whose body belongs to this code
IMPORTS: Final = 11  # the detail is the index of the import
KEEPS: Final = 12  # holds the value for the life of the module
COMBINES: Final = 13  # an operand of `|` outside functions, which only names it if it is a class
EXTENDS: Final = 14  # the node is a class with bases, whose methods will see its attributes
MAY_CHANGE: Final = frozenset({CALLS, CALLS_UNORDERED, WALKS, STORES, CHANGES, GROWS})


class Symbol(NamedTuple):
    """A definition or statement outside every function. Its uses run when the module is imported."""

    name: str
    kind: str  # function, class, variable or statement
    offset: int
    value: int
    uses: list[Use]
    links: list[int]  # symbols that are reached with it: methods, and the conditions that it stands under


class Function(NamedTuple):
    symbol: int
    kind: str  # function, method, classmethod or property
    names: list[str]  # of the parameters, with stars where they have them
    parameters: list[int]
    positional: int  # how many parameters can be passed by position
    returns: int
    uses: list[Use]
    nested: bool
    stateful: bool  # changes a variable of an enclosing function


class Class(NamedTuple):
    name: str
    symbol: int
    nested: bool
    decorated: bool
    bases: list[int]
    members: dict[str, int]
    fields: dict[str, int]  # what its methods store on `self`; after a `+`, what they add to an attribute
    readers: dict[str, list[int]]  # the `self` parameters of the methods that read each attribute
    order: list[str]  # annotated names, as a generated constructor takes them
    optional: list[str]  # attributes that are None unless a caller says otherwise
    types: list[int]  # what the fields' annotations mention


class Global(NamedTuple):
    certain: bool  # bound on every way through the module, after any star import
    symbols: list[int]
    imports: list[int]


class Import(NamedTuple):
    module: str
    names: list[str]
    offset: int
    context: str  # top, function, typing or main


class Waiver(NamedTuple):
    rules: list[str]
    reason: str
    offset: int
    start: int
    end: int


class Record(NamedTuple):
    """What the structural rules need of a class."""

    offset: int
    decorated: int  # the node of the class after its decorators
    frozen: bool | None  # as its keywords or its model configuration say
    exposed: list[tuple[str, int]]
    assigned: list[tuple[str, int]]  # plain class attributes, which are fields only in a record
    types: list[tuple[str, int, list[int]]]  # field, offset, the types that its annotation mentions


class Structure(NamedTuple):
    records: list[Record]  # one for each class
    keys: list[tuple[str, int, int]]  # key, offset, symbol
    literals: dict[str, list[tuple[str, Any, int]]]  # by symbol index: the parts of a variable's value


@dataclass(slots=True)
class Facts:
    nodes: list[Node] = field(default_factory=list)
    symbols: list[Symbol] = field(default_factory=list)
    functions: list[Function] = field(default_factory=list)
    classes: list[Class] = field(default_factory=list)
    globals: dict[str, Global] = field(default_factory=dict)
    imports: list[Import] = field(default_factory=list)
    stars: list[str] = field(default_factory=list)
    exports: list[str] | None = None
    waivers: list[Waiver] = field(default_factory=list)
    dependent: dict[str, list[Use]] = field(default_factory=dict)
    """By parameter node: the uses that depend on it, each with its function's index appended."""
    downstream: dict[str, list[int]] = field(default_factory=dict)
    """By parameter node: the nodes that depend on it, where there are any but itself."""
    structure_json: str = "[[],[],{}]"

    def structure(self) -> Structure:
        """Few scopes have structural rules, so this part is decoded on demand."""
        records, keys, literals = json.loads(self.structure_json)
        return Structure([Record(*row) for row in records], keys, literals)


class Failure(NamedTuple):
    """Why a file has no facts."""

    message: str
    line: int | None = None
    lasting: bool = True  # false for a crash or a time-out, which may not happen again


class Outline(NamedTuple):
    """The little that is needed of a file whose part of the graph is known already."""

    names: list[str]  # of the symbols
    kinds: list[str]
    imports: list[Import]
    waivers: list[Waiver]


def encode(result: Facts | Failure) -> bytes:
    """A failure is one line of JSON. Facts are two: the outline, and then all of them."""
    lines: list[object] = [result]
    if isinstance(result, Facts):
        names, kinds = [each.name for each in result.symbols], [each.kind for each in result.symbols]
        lines = [Outline(names, kinds, result.imports, result.waivers)]
        lines.append({name: getattr(result, name) for name in Facts.__slots__})
    return "\n".join(json.dumps(line, separators=(",", ":"), check_circular=False) for line in lines).encode()


def decode_outline(payload: bytes) -> Outline | Failure:
    end = payload.find(b"\n")
    if end < 0:
        return Failure(*json.loads(payload))
    names, kinds, imports, waivers = json.loads(payload[:end])
    return Outline(names, kinds, list(map(Import._make, imports)), list(map(Waiver._make, waivers)))


def decode_facts(payload: bytes) -> Facts:
    data = json.loads(payload.partition(b"\n")[2])
    for name, row in _ROWS:
        data[name] = list(map(row._make, data[name]))
    data["globals"] = {name: Global._make(row) for name, row in data["globals"].items()}
    return Facts(**data)


_ROWS: tuple[tuple[str, Any], ...] = (
    ("symbols", Symbol),
    ("functions", Function),
    ("classes", Class),
    ("imports", Import),
    ("waivers", Waiver),
)
