"""How a value is computed. A node names others by their place in its symbol's table."""

from collections.abc import Iterable, Sequence
from enum import StrEnum
from typing import Final, TypeAlias, dataclass_transform

from msgspec import Struct

NodeId: TypeAlias = int
NO_NODE: Final[NodeId] = 0
"""The first node of every table, which has no value."""


@dataclass_transform(frozen_default=True)
class Record(Struct, frozen=True, array_like=True, gc=False):
    """The base of the IR's records. They are immutable, compare by value, and are stored as arrays."""


class Key(Record, order=True):
    """Names a symbol within its file.

    `ordinal` counts the earlier symbols of the same name, so edits under other names leave the key alone.
    """

    name: str
    ordinal: int = 0


class PartKind(StrEnum):
    """The kinds of `Part`. A part is either held, in a `Holding`, or *requested*, by an `Item`."""

    ELEMENT = "element"  # of a list, a set or an iterator; as a request, what iteration yields
    KEY = "key"
    VALUE = "value"  # of a mapping; as a request, any subscript; a label has keys that are left out
    POSITION = "position"  # in a tuple
    ENTRY = "entry"  # of a mapping, under a literal key
    ATTRIBUTE = "attribute"  # of a namespace or a named tuple that has no class in the source
    RESULT = "result"  # what calling it returns
    ENTERED = "entered"  # what `with` binds
    SLICE = "slice"  # only as a request; a label is the position at which it starts
    DEFAULT = "default"  # of a record's field, as `dataclasses.field` describes it
    FACTORY = "factory"
    CONVERTER = "converter"
    VALIDATOR = "validator"


ITEM_KINDS: Final = (PartKind.ELEMENT, PartKind.KEY, PartKind.VALUE, PartKind.POSITION, PartKind.ENTRY)
"""The places in a built-in container."""


class Part(Record, cache_hash=True):
    """A place inside a container."""

    kind: PartKind
    label: int | str | None = None


ELEMENT: Final = Part(PartKind.ELEMENT)
KEY: Final = Part(PartKind.KEY)
VALUE: Final = Part(PartKind.VALUE)
RESULT: Final = Part(PartKind.RESULT)
ENTERED: Final = Part(PartKind.ENTERED)
SLICE: Final = Part(PartKind.SLICE)


def position(index: int) -> Part:
    return Part(PartKind.POSITION, index)


def entry(key: str) -> Part:
    return Part(PartKind.ENTRY, key)


def value_but(keys: Iterable[str]) -> Part:
    """Any value of a mapping, but for those under these keys."""
    return Part(PartKind.VALUE, "".join(f"{each}\0" for each in sorted(keys) if "\0" not in each))


def keys_left_out(value: Part) -> frozenset[str]:
    return frozenset(str(value.label or "").split("\0")[:-1])


class Scalar(StrEnum):
    """A plain value, in as much detail as any rule needs."""

    NONE = "None"
    TRUE = "True"
    FALSE = "False"
    NUMBER = "number"
    NONZERO = "nonzero"
    TEXT = "text"
    OTHER = "other"


class Test(StrEnum):
    """What a branch or a statement has shown about a value."""

    NOT_NONE = "not None"
    TRUE = "true"
    FUNCTION = "function"  # it is a function or a class, so it is callable and true, and no string
    SINGLE = "single"  # it has at most one element, so it has no order
    SORTED = "sorted"
    ROWS_SORTED = "rows sorted"  # each of its values is
    HEAP = "heap"  # its least element comes first
    POPPED = "popped"  # its elements are taken with `pop`, which a finding names if it is a set
    STAND_IN = "stand-in"  # a decorator has given it in place of a class
    NEW = "new"  # it is a container that was just made, and so no shared one
    AWARE = "aware"  # it has a time zone
    NAIVE = "naive"  # it has none
    NONE = "None"  # the call is sure to pass None
    FALSE = "false"  # the same, or another literal that is false
    GIVEN = "given"  # the call is sure to pass something other than the default
    ELEMENT = "element"  # each pass of the loop around the call passes another
    TRACKED = "tracked"  # it is a container that takes the order of that loop
    GIVES_TRUE = "gives true"  # a call of it does, with no arguments
    GIVES_FALSE = "gives false"
    TYPE = "type"  # `isinstance`. This and the rest compare the value with an operand
    EXACT_TYPE = "exact type"  # `type(value) is`
    IDENTITY = "identity"  # `is`
    TEXT = "text"  # `==`, with a string that the source spells out


class Role(StrEnum):
    """How a class hands out a function that it holds, if not as an ordinary method."""

    GETTER = "getter"
    CACHED = "cached"  # a getter whose result the instance keeps
    SETTER = "setter"
    DELETER = "deleter"
    STATIC = "static"
    CLASS = "class"


GETTERS = (Role.GETTER, Role.CACHED)
ACCESSORS = (Role.GETTER, Role.SETTER, Role.DELETER)


class Rank(StrEnum):
    """What a function returns for an element, and so whether elements can tie if it is the `key` of a sort.

    A *figure* is a value that distinct elements may share, such as `len(name)`.
    """

    OWN = "own"  # the result includes the element, as `(len(name), name)` does, so none tie
    SHARED = "shared"  # the result is a figure, so elements may tie
    DELEGATED = "delegated"  # the result is a figure if the functions that it calls return figures
    UNSURE = "unsure"


Label: TypeAlias = int | str
"""The position, the key or the field of a *column*: a part that all the elements of a list have."""


class Column(Record):
    label: Label
    rank: Rank
    """Whether a sort of the rows by this column can tie for distinct elements of the loop's source."""


class Row(Record):
    """The tuple, dict or record that a loop makes for each element, such as `(name, len(name))`."""

    maker: str
    """The last name of the callee that makes the row, as `Entry` in `m.Entry(name)`. Empty for a display."""
    columns: tuple[Column, ...]


UNSEEN_ROW: Final = Row("", ())
"""A row that a helper makes, out of the loop's sight. Any of its columns may be a figure."""
SAME_ROW: Final = Row("=", ())
"""The loop keeps each element unchanged, as `[row for row in rows]` does, so its columns stay the same."""
ITEM: Final = Row("", (Column(0, Rank.OWN),))
"""A `(key, value)` pair of a mapping. No two have the same key, so a sort by column 0 cannot tie."""


class Guard(Record):
    """A condition on a parameter, by which a call's arguments may rule out the code behind it.

    That code runs only if the parameter *fails* the test: `if now is None:` has the test `NOT_NONE`.
    """

    parameter: NodeId
    """For `GIVES_TRUE` and `GIVES_FALSE`, this is the function that is called."""
    test: Test
    operand: NodeId = NO_NODE
    """If there is one, the code runs only if comparing the parameter with it gives `outcome`."""
    outcome: bool = False
    alternative: "Guard | None" = None
    """Another guard that is enough to let the code run, as in `if verbose or debug:`."""
    of_attribute: bool = False
    """The guard is a *proviso*: `parameter` is an attribute of `self`, so only `reach` can decide it."""


class Argument(Record):
    """One argument of a call. If `unpacked`, it is `*node`, or `**node` where `keyword` is empty."""

    node: NodeId
    keyword: str | None = None
    unpacked: bool = False
    written: Test | None = None
    """`NONE` if the argument is the literal `None`, and `FALSE` if it is another false literal."""
    passes_on: NodeId = NO_NODE
    """The caller's own parameter, if the argument is one. `node` may also have what was added to it since."""


class _Node(Record, tag=True):
    pass


class Literal(_Node):
    scalar: Scalar
    is_true: bool = False
    """It is a text that cannot be empty, as `f"order-{number}"` is."""


class Text(_Node):
    text: str


class Builtin(_Node):
    """A new object of an outside type, such as the list that a display makes."""

    type_name: str


class Untracked(_Node):
    """A value that comes from where no code shows, as the result of a `yield` does."""


class Global(_Node):
    name: str
    early: bool = False
    """The name is read before the module is sure to have bound it, so it may still mean a builtin."""
    bound: bool = False
    """The name is also a builtin's. The module is sure to have bound it here, but maybe not at its end."""


class Import(_Node):
    module: str
    """With its leading dots."""
    name: str | None = None


class Definition(_Node):
    """A node of another symbol in the same file."""

    symbol: Key
    node: NodeId


class Attribute(_Node):
    base: NodeId
    name: str
    called: bool = False


class Item(_Node):
    """What is at `part` of `base`: a subscript, an element that iteration yields, or what `with` binds."""

    base: NodeId
    part: Part
    key: NodeId = NO_NODE
    """The subscript, if it is a global, as in `registry[Clock]`: `__getitem__` may instantiate that class."""


class Call(_Node):
    callee: NodeId
    arguments: tuple[Argument, ...]
    offset: int


RETURNED = Part(PartKind.ATTRIBUTE, "<returned>")
"""Where a generator holds what it returns, for `yield from`."""

SENT = "<sent>"
"""A made-up attribute that carries what `send` gives a generator. `yield` reads it from `Untracked`."""

MATCHED = "<matched>"
"""The prefix of a made-up attribute: in `case Point(x, y):`, `y` is read from `<matched>1`."""

NUMBERS, FROZEN_NUMBERS = "builtins.number_set", "builtins.number_frozenset"
"""Made-up types for `{1, 2}` and `frozenset(range(3))`, whose order is the same on every run."""

STARTING = "start"
"""A made-up operator with no right side. It gives a text that starts with the left, as `f"{BASE}/a"` does."""


class Binary(_Node):
    left: NodeId
    right: NodeId
    operator: str
    """The name of its special method, without the underscores."""


class Union(_Node):
    """Any of the options. In a loop or a closure, an option may come later in the table."""

    options: tuple[NodeId, ...]


class Holding(_Node):
    """A container that has `content` at `part`. `[x]` is the union of a `Builtin` list and a `Holding`."""

    part: Part
    content: NodeId
    written_out: bool = False
    """The content is itself a display, as in `{"a": {"b": x}}`."""


class Extended(_Node):
    """What `base.name = content` adds to the variable that holds `base`.

    Inference keeps little of it for a class's instance, whose attributes `reach` tracks in slots.
    """

    base: NodeId
    name: str
    content: NodeId


class Reassigned(_Node):
    """`base` after one part is overwritten, as by `copy["rows"] = []`. A shared object there is gone."""

    base: NodeId
    part: Part


class Removed(_Node):
    """`**kwargs` after an entry has been taken out. The part is `VALUE` if its key is computed."""

    base: NodeId
    part: Part


class Added(_Node):
    """What a call puts into one of its arguments, or into its receiver if `argument` is None."""

    call: NodeId
    argument: int | None
    order: NodeId = NO_NODE
    """What the argument takes from the loops around the call, if that gives it elements or keys."""


class Parameter(_Node):
    function: int
    name: str
    declared: NodeId
    default: NodeId
    written: Test | None = None
    """`NONE` if the default is the literal `None`, and `FALSE` if it is another false literal."""
    container: str = ""
    """The type of `*args` or `**kwargs`, which is there even if it holds nothing."""


class Lambda(_Node):
    """A function, with the parameters of the enclosing functions that it reads."""

    function: int
    captured: tuple[NodeId, ...] = ()


class ClassObject(_Node):
    index: int


class Super(_Node):
    owner: NodeId
    receiver: NodeId


class Described(_Node):
    """A function under `@property`, `@staticmethod` or their like."""

    value: NodeId
    role: Role


class InstanceOf(_Node):
    """A value of the type that an annotation names. It is `bare` unless the annotation has arguments."""

    annotation: NodeId
    bare: bool = True


class TypeArguments(_Node):
    """A generic class may keep values of its type arguments in any of its attributes."""

    generic: NodeId
    arguments: NodeId


class Alias(_Node):
    """A type as a value, such as `list[Path]`."""

    instances: NodeId
    mentions: tuple[NodeId, ...]
    named: NodeId = NO_NODE
    """The class that it stands for, if it is one class."""


class Declared(_Node):
    """A value with an annotation, which speaks for whatever the value itself leaves open."""

    value: NodeId
    annotation: NodeId


class Lasting(_Node):
    """A value that outlives a call under this name: a global, a class attribute or a default.

    Inference *marks* such a value with the name, so that a change to it can be reported as `state`.
    """

    value: NodeId
    name: str
    only_containers: bool = False
    """Only a value that is known to be changeable gets the mark, and not one of unknown type."""
    is_flat: bool = False
    """The value is a display whose items are all constants or names, such as `["a", LIMIT]`."""


class Captured(_Node):
    """The marks for a value that a nested function captures. If the closure is `Lasting`, so is the value."""

    value: NodeId
    function: int


class Narrowed(_Node):
    """The value where it is known to pass the test, as `x` is under `if x is not None:`."""

    value: NodeId
    test: Test


class Filtered(_Node):
    """The value where its comparison with the operand gave `outcome`."""

    value: NodeId
    operand: NodeId
    outcome: bool
    test: Test = Test.TYPE


class Guarded(_Node):
    """The value, unless the call's arguments rule out one of the guards."""

    value: NodeId
    guards: tuple[Guard, ...]


class Growth(StrEnum):
    """What a loop does with the items of a container."""

    ADDED = "added"
    ASSIGNED = "assigned"  # which gives an order to a mapping, but none to a list
    UPDATED = "updated"  # as by `+=`, for which a plain dict must have the key already
    EXTENDED = "extended"  # by `+=`, which takes a set only into a list
    READ = "read"  # which fills nothing but a `defaultdict`


class OrderOf(_Node):
    """The order that `container` takes from being filled in a loop over `source`.

    After `for name in names: rows.append(name)`, `rows` has no fixed order if `names` is a set.
    """

    source: NodeId
    container: NodeId
    offset: int
    growth: Growth = Growth.ADDED
    row: Row | None = None


Node: TypeAlias = (
    Literal | Text | Builtin | Untracked | Global | Import | Definition | Attribute | Item | Call | Binary
    | Union | Holding | Extended | Reassigned | Removed | Added | Parameter | Lambda | ClassObject | Super
    | Described | InstanceOf | TypeArguments | Alias | Declared | Lasting | Captured | Narrowed | Filtered
    | Guarded | OrderOf
)  # fmt: skip


def first_value(node: NodeId, table: Sequence[Node]) -> NodeId:
    """What a variable was, before loops and branches added to it."""
    while type(union := table[node]) is Union and union.options and union.options[0] < node:
        node = union.options[0]
    return node


def operands(node: Node, table: Sequence[Node]) -> Iterable[NodeId]:
    """The nodes whose values are needed to compute this one's."""
    if type(node) is Attribute:  # the commonest kinds come before the slower `match`
        return (node.base,)
    if type(node) is Call:
        return (node.callee, *[each.node for each in node.arguments])
    if type(node) is Global or type(node) is Literal or type(node) is Text:
        return ()
    if type(node) is Union:
        return node.options
    if type(node) is Parameter:
        return node.declared, node.default
    match node:
        case Item(base, _, key):
            return (base, key) if key else (base,)
        case Holding(content=one) | InstanceOf(annotation=one) | Alias(named=one):
            return (one,)
        case (
            Builtin() | Definition() | Import() | ClassObject() | Untracked() | Global() | Literal() | Text()
        ):
            return ()
        case Narrowed(one) | Reassigned(one) | Removed(one) | Lasting(one) | Captured(one) | Described(one):
            return (one,)
        case Binary(one, other) | Declared(one, other) | OrderOf(one, other) | Filtered(one, other):
            return one, other
        case Extended(base=one, content=other) | Super(one, other) | TypeArguments(one, other):
            return one, other
        case Added(call, _, order):
            return (*operands(table[call], table), order)
        case Lambda(captured=captured):
            return captured
        case Guarded(value, guards):
            return (value, *tested_by(guards))
        case _:
            raise TypeError(node)


def tested_by(guards: Iterable[Guard]) -> list[NodeId]:
    return [
        node for guard in guards for each in alternatives(guard) for node in (each.parameter, each.operand)
    ]


def alternatives(guard: Guard) -> tuple[Guard, ...]:
    """The guard itself, and the others of an `or`."""
    return (guard, *alternatives(guard.alternative)) if guard.alternative else (guard,)


def needed_for(wanted: Iterable[NodeId], table: Sequence[Node]) -> list[NodeId]:
    """The nodes and all that they are computed from, in the order of the table."""
    seen = set(wanted)
    queue = list(seen)
    for index in queue:
        for operand in operands(table[index], table):
            if operand not in seen:
                seen.add(operand)
                queue.append(operand)
    seen.discard(NO_NODE)
    return sorted(seen)


def last_name(node: Node) -> str | None:
    """The last word of a global, an import or an attribute, as `c` of `a.b.c`. None for any other node."""
    if type(node) is Import:
        return node.name or node.module.rpartition(".")[2]
    return node.name if type(node) is Global or type(node) is Attribute else None
