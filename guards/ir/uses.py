"""What code does with a value. Each use has an offset, counted from the start of its symbol."""

from collections.abc import Iterable
from enum import StrEnum
from typing import Final, TypeAlias, assert_never

from guards.ir.nodes import NO_NODE, Argument, Guard, NodeId, Record

APPENDING: Final = ("append", "appendleft", "extend", "extendleft", "insert")
CHANGING_METHODS: Final = frozenset(
    """add add_note append appendleft clear difference_update discard extend extendleft insert
    intersection_update move_to_end pop popitem popleft put put_nowait register remove reverse rotate
    setdefault sort subtract symmetric_difference_update update __delitem__ __next__
    __setitem__""".split()  # noqa: SIM905
)
"""Methods that are taken to change a receiver whose type is unknown."""
BY_ENTRY: Final = "**"
"""In place of an attribute's name: the value is a mapping, whose keys are the names."""
ANY_FIELD: Final = "*<field>"
"""In place of an attribute's name: a pattern that stands for each field of a record, and fits no method."""
ENTERING: Final = ("__enter__", "__exit__", "__aenter__", "__aexit__")
AS_KEY: Final = ("__hash__", "__eq__")
AS_INDEX: Final = (*AS_KEY, "__index__")
CLASS_TEST: Final = ("__instancecheck__", "__subclasscheck__")
EQUALITY: Final = ("__eq__", "__ne__")
RANKING: Final = ("__lt__", "__le__", "__gt__", "__ge__")
TRUTH: Final = ("__bool__", "__len__")
UNPACKING: Final = ("keys", "__iter__", "__getitem__")
"""What `**mapping` calls."""


class Holder(StrEnum):
    """Whose object a use acts on, as far as the text shows."""

    FRESH = "fresh"  # one that the function made itself, and holds in a local
    RECEIVER = "receiver"  # the method's `self`, or a part of it
    OTHER = "other"


class Bypass(StrEnum):
    """How much of its class's own code a change to an attribute goes past."""

    NOTHING = "nothing"
    OVERRIDE = "override"  # as `object.__setattr__` does. Properties and descriptors still run
    ALL = "all"  # as a change to `__dict__` does


class Exposure(StrEnum):
    """How much of a value's order a use lets out."""

    SEQUENCE = "sequence"  # it takes the elements one after another, and keeps them in that order
    POSITION = "position"  # it picks or compares by position, which a set and a dict do not allow
    FIRST = "first"  # it picks the first, which a heap does allow
    WHOLE = "whole"  # it gives the value away. A set stays a set, but a list made from one has its order
    PRIVATE = "private"  # the same, but only to code that is checked itself
    TEXT = "text"  # it formats the value, with all that is inside
    MESSAGE = "message"  # the same, for the message of an exception


class Fill(Record):
    """Says that a use runs only while the attribute `name` is None, or is `sentinel`. (`laziness`)"""

    name: str
    sentinel: NodeId


class _Use(Record, tag=True):
    offset: int
    guards: tuple[Guard, ...]


class Names(_Use):
    """Reads a global, an import or an attribute. A `passed` value may end up anywhere."""

    node: NodeId
    passed: bool = False
    given_to: NodeId = NO_NODE
    """The callee, if the value is an argument."""
    returned: bool = False
    called: bool = False
    optional: bool = False
    """The code has a default for an object that lacks the attribute."""
    as_data: bool = False
    arity: int = 0
    """How many arguments the value will be called with, or 0 if that is not known."""


class Passes(_Use):
    """Hands on a function or a module that a local holds."""

    node: NodeId
    given_to: NodeId = NO_NODE
    returned: bool = False
    arity: int = 0


class Combines(_Use):
    """An operand of `|` outside functions. A class there, as in `Key = A | B`, is only named, not used."""

    node: NodeId


class Calls(_Use):
    """Runs the `Call` at `node`. `holder` says whose object the receiver is."""

    node: NodeId
    holder: Holder = Holder.OTHER
    discarded: bool = False
    given_to: NodeId = NO_NODE
    returned: bool = False
    ties: bool | None = False
    """Whether the call's `key` can rank distinct elements equally. None if the text does not show."""
    as_key: bool = False
    """The call is of `id` or `hash`, and its result serves only as a key, or in a test for equality."""
    in_message: bool = False
    awaited: bool = False
    """Its result is awaited at once."""
    after_await: bool = False
    reseeded: bool = False
    """The next statement seeds its result."""
    fill: Fill | None = None


class Operates(_Use):
    """Syntax that calls a special method, as `a + b` calls `__add__`."""

    node: NodeId
    methods: tuple[str, ...]
    arguments: tuple[NodeId, ...] = ()


class Iterates(_Use):
    """Takes the elements, which uses up an iterator."""

    node: NodeId


class Exposes(_Use):
    """Lets out the value's order, as `first, second = names` does. That matters if the order is a set's."""

    node: NodeId
    exposure: Exposure
    by_repr: bool = False


class Stores(_Use):
    """Assigns or deletes an attribute. With no name, the name is computed."""

    node: NodeId
    name: str | None
    value: NodeId
    holder: Holder = Holder.OTHER
    commutes: bool = False
    """Doing this for each element of a loop has one outcome in any order, as storing a constant has."""
    constant: str = ""
    """How the value is written, if it is a constant."""
    deletes: bool = False
    bypass: Bypass = Bypass.NOTHING
    fill: Fill | None = None


class Changes(_Use):
    """Assigns or deletes an item, after which the container also has `content`."""

    node: NodeId
    content: NodeId
    holder: Holder = Holder.OTHER
    commutes: bool = False
    keys: tuple[NodeId, ...] | None = None
    """If it overwrites an item with a value that may vary, the parameter that each part of the key is.

    A part that is no parameter is `NO_NODE`.
    """


class Grows(_Use):
    """`total += addend`, or `total = total + addend` if it is not `in_place`."""

    node: NodeId
    addend: NodeId
    operator: str
    in_place: bool
    holder: Holder = Holder.OTHER


class Rebinds(_Use):
    """Assigns a global from within a function. With no name, the name is computed."""

    name: str | None


class Imports(_Use):
    module: str
    names: tuple[str, ...]


class Keeps(_Use):
    """Returns the value, or holds it for the life of the module. From guarded code, anyone may get it."""

    node: NodeId
    as_variable: bool = False
    privately: bool = False
    """Only the callers in this file get the value. (`privacy`)"""


class Raises(_Use):
    """`raise Refusal`, which calls the value if it is a class."""

    node: NodeId


class Creates(_Use):
    """Runs a class statement, and so its metaclass and the `__init_subclass__` of its bases."""

    node: NodeId
    keywords: tuple[Argument, ...] = ()


class Loops(_Use):
    """A loop over `node`, which matters if that turns out to have no fixed order.

    Its body is the `length` uses before this one. `own` and `kept` count from the first of them.
    """

    node: NodeId
    length: int
    own: tuple[int, ...]
    """The places of the uses that act on the current element, or on something made for it."""
    kept: tuple[int, ...]
    """The places of the calls whose results go into a list, a mapping or an attribute."""
    once: tuple[int, ...] = ()
    """The places of the uses in the one branch that ends the loop, if those are alike for every element."""


Use: TypeAlias = (
    Names | Passes | Combines | Calls | Operates | Iterates | Exposes | Stores | Changes | Grows | Rebinds
    | Imports | Keeps | Raises | Creates | Loops
)  # fmt: skip


def nodes_of(use: Use) -> Iterable[NodeId]:
    """The nodes that the use acts on."""
    match use:
        case Names() | Calls() | Passes():
            return use.node, use.given_to
        case Exposes() | Iterates() | Loops() | Keeps() | Combines() | Raises():
            return (use.node,)
        case Creates():
            return (use.node, *[each.node for each in use.keywords])
        case Operates():
            return (use.node, *use.arguments)
        case Stores(value=other) | Changes(content=other) | Grows(addend=other):
            return use.node, other
        case Rebinds() | Imports():
            return ()
        case _:
            assert_never(use)
