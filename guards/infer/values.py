"""What an expression may hold.

An expression has a set of values, and two sets are joined by their union. Four kinds of set are distinct:

- The empty set means that the code cannot get here, or that nothing has arrived yet.
- `Plain` and `Text` are data, whose methods are no first-party code.
- `HandedIn` came from the scope's caller, and is the caller's grant.
- `Unknown` is what the guard lost the structure of. It says what the value may still hold.

One object is often several values in a set. `[Path()]` is `Object("builtins.list")` together with
`Holds(ELEMENT, Object("pathlib.Path"))`. So each value can be treated alone, and more values never mean less.
"""

from collections.abc import Iterable
from enum import StrEnum
from fnmatch import fnmatchcase
from typing import Final, TypeAlias, dataclass_transform

from msgspec import Struct

from guards.ir.nodes import Key, NodeId, Part, Role, Row, Scalar, Test


@dataclass_transform(frozen_default=True)
class Term(Struct, frozen=True, array_like=True, gc=False, cache_hash=True):
    """The base of inference's records, which are hashed far more often than they are made."""


class Tagged(Term, tag=True):
    """A record that is one of several kinds, and so is stored with the name of its class."""


class SymbolId(Term, order=True):
    """A symbol of the project. No edit to another symbol changes it."""

    module: str
    key: Key


class FunctionId(Term):
    symbol: SymbolId
    index: int


class ClassId(Term, order=True):
    symbol: SymbolId
    index: int


class Site(Term):
    """A call or a loop in a symbol. (`sites`)"""

    symbol: SymbolId
    label: str


class Plain(Tagged):
    """Plain data, such as a number or None, of which only the kind is known."""

    scalar: Scalar


class Text(Tagged):
    """A string that the source spells out."""

    text: str


class Omitted(Tagged):
    """In a binding: the call may leave this argument out."""


class Given(Tagged):
    """In `*args` or `**kwargs`: the call surely passed this position or keyword."""

    part: Part


class HandedIn(Tagged):
    """An object that the scope's caller supplied, as `clock` is in a guarded `def stamp(clock)`."""

    typed: bool = False
    """An annotation describes it, so the names of its methods give nothing away."""
    derived: bool = False
    """It is an attribute, an item or a result of what was handed in, so it may be None."""


class Reason(StrEnum):
    OUTSIDE = "outside"  # it came from outside code whose result is not modelled
    DEPTH = "depth"  # it lay deeper in containers than is followed
    DISTANCE = "distance"  # it was computed from `held` in more steps than are followed
    COMPUTED = "computed"  # it is an attribute of `held`, by a computed name
    UNTRACKED = "untracked"  # it came from where no code shows


class Unknown(Tagged):
    """A value whose structure the guard has lost track of. It may be `held`, or contain `held`.

    With no `held` the value is *lost*: nothing is known of it, and its methods are matched by name.
    """

    reason: Reason
    held: "Value | None" = None
    pattern: str = "*"
    """What a computed name is known to fit."""


class Module(Tagged):
    name: str


class Outside(Tagged):
    """A dotted name that is not the project's."""

    name: str


class Object(Tagged):
    """An instance of an outside type, such as `Object("pathlib.Path")`.

    It is `granted` if the caller handed it in or an annotation describes it. Its impure methods are then no
    findings, unless the type is mere data, as a path is. (`Outside.is_ambient`)
    """

    type_name: str
    granted: bool = False


class Method(Tagged):
    """A method of something that is not a first-party object, or of one that was handed in."""

    owner: "Value"
    name: str


class Inherited(Tagged):
    """A method that a first-party object has from an outside base."""

    base: str
    name: str
    receiver: "Instance | Class"


class Holds(Tagged):
    """Says that a container has `content` at `part`. `[x]` has `Holds(ELEMENT, x)` beside its type."""

    part: Part
    content: "Value"


class Binding(Term):
    parameter: NodeId
    value: "Value"


class Closure(Tagged):
    """A first-party function, with one value of one of the variables that it captures."""

    function: FunctionId
    captured: Binding | None = None


class Bound(Tagged):
    """A first-party method together with its receiver, as `account.close` gives it."""

    function: Closure
    receiver: "Instance | Class"


class Class(Tagged):
    id: ClassId
    exact: bool = True
    """If not, it may be a subclass."""


class Origin(StrEnum):
    MADE = "made"  # by a call of this very class
    ANY = "any"  # it is any instance of the class or a subclass, as `self` is in a guarded method
    HANDED_IN = "handed in"


class Instance(Tagged):
    id: ClassId
    origin: Origin = Origin.MADE
    site: Site | None = None
    """The call that made it. Instances from different calls keep their attributes apart."""


class Super(Tagged):
    """What `super()` gives: the receiver, with look-ups that start past the class `after`."""

    after: ClassId
    receiver: Instance | Class


class Described(Tagged):
    """What `property`, `staticmethod` or `classmethod` makes of a function."""

    role: Role
    function: "Value"


class Argument(Term):
    """`unpacked` stands for one star, or for two if `keyword` is the empty string."""

    values: "frozenset[Value]"
    keyword: str | None = None
    unpacked: bool = False
    sure: Test | None = None
    """A test that the argument is sure to pass: chiefly, that it is None, false or true.

    Its values cannot show that, since code that is not reached may add to them.
    """

    @property
    def is_starred(self) -> bool:
        return self.unpacked and self.keyword is None


class Partial(Tagged):
    """What `functools.partial` makes. At most one argument is kept in detail. (`partials`)"""

    function: "Value"
    arguments: tuple[Argument, ...]


class Getter(Tagged):
    """An `attrgetter`, a `methodcaller` or an `itemgetter`."""

    steps: "tuple[Step, ...]"
    gathers: bool = False
    """The getter returns a tuple, as `attrgetter("a", "b")` does, and `steps` give one element of it."""


class Alias(Tagged):
    """A type as a value. The node is an `Alias` of the IR."""

    symbol: SymbolId
    node: NodeId


class RecordMaker(Tagged):
    """A decorator such as `dataclass`, or the class that it was applied to."""

    frozen: bool
    fields: tuple[str, ...] = ()
    """The field names of a `namedtuple`, if the call spells them out."""


class Duty(StrEnum):
    """What a scope's `entry-points` and `boundaries`, or its profile, make of a function."""

    ENTRY = "entry"  # it is a root
    BOUNDARY = "boundary"  # it runs elsewhere
    ACTIVITY = "activity"  # it runs elsewhere, unless it is called
    CHILD = "child"  # it runs here, and is given the framework's context before its own arguments


class Marker(Tagged):
    """A decorator that gives a function a duty, or, once it is `applied`, what comes of that."""

    duty: Duty
    applied: bool = False


class Identity(Term):
    """Which shared object something is."""

    name: str
    """The object's first dotted name. After `B = A`, the marks of both have the name of `A` here."""
    made: ClassId | None
    """Its class. None for a built-in container."""
    can_be_filled: bool = False
    """The object is a mutable built-in container. The mark shows this even where the type is lost."""
    is_flat: bool = False
    """It is written out with no part that can change. What is put into it later is marked then."""


class Shared(Tagged):
    """A mark: the object beside it outlives a call under this name, as a global `CACHE = {}` does.

    With no `identity`, the object may be only a part of the shared one, as `CACHE["a"]` is.
    """

    module: str
    name: str
    identity: Identity | None = None


class Home(Tagged):
    """Says that the object is kept in `slot`, `depth` containers down.

    What code puts into the object is then stored in that slot too.
    """

    slot: "Slot"
    depth: int = 0


class Unordered(Tagged):
    """A list, an iterator or a mapping whose order came from a set, at `site`."""

    site: Site | None
    mapping: bool = False
    lister: str = ""
    """If the order came from a call instead, such as one that lists a directory, its function."""
    heap: bool = False
    """The list is a heap, so its first element does not depend on the order."""
    row: Row | None = None
    """How each element was made, which tells whether a later sort by one of its columns can tie."""


class FieldSlot(Tagged):
    """What code stores in the attribute `name` of the instance `owner`.

    With no `owner`, the attribute is that of any object. With no `name`, its name is computed.
    """

    owner: Instance | None
    name: str | None


class HeirsSlot(Tagged):
    """The subclasses of `owner` that define the name anew. With no `owner`, all classes that define it.

    For `ANY_NAME`, it has every subclass. With no `owner`, the name may be a pattern.
    """

    owner: ClassId | None
    name: str


class ParameterSlot(Tagged):
    """All that reached calls give to a parameter."""

    symbol: SymbolId
    parameter: NodeId


class SharedSlot(Tagged):
    """What functions put into a global container."""

    module: str
    name: str


class LooseSlot(Tagged):
    """The functions that were handed to code that the guard lost track of."""


class ResultSlot(Tagged):
    """The pending part of a summary. One value stands for all of it, so that callers' values stay few."""

    function: FunctionId
    bindings: "frozenset[Binding]"
    argument: NodeId | None
    """If there is one, the summary is of what the function puts into that, and not of its result."""


class JoinSlot(Tagged):
    """The union of these pending values. One value stands for them, so each further step is taken once."""

    members: "frozenset[Pending]"


class ArgumentSlot(Tagged):
    """Only in a summary: the argument, which each call fills in for itself."""

    parameter: NodeId


Slot: TypeAlias = (
    FieldSlot | HeirsSlot | ParameterSlot | SharedSlot | LooseSlot | ResultSlot | JoinSlot | ArgumentSlot
)


class AttributeStep(Tagged):
    name: str
    called: bool = False


class ItemStep(Tagged):
    part: Part


class CallStep(Tagged):
    """A call of the value. On a pending value, each argument that matters gets a step of its own."""

    arguments: tuple[Argument, ...] = ()
    filling: int | None = None
    """The place of an argument. The step then gives what the call puts into that, and not its result."""


class OperatorStep(Tagged):
    operator: str
    reflected: bool


class OrderStep(Tagged):
    """Gives the `Unordered` that a container gets by iterating the value, if the value has no fixed order."""

    order: Unordered


class NarrowStep(Tagged):
    """Keeps what is left of the value once it has passed the test. (`narrowing`)"""

    test: Test


class TypeStep(Tagged):
    """Keeps the values for which `isinstance(value, types)` can give `outcome`.

    If `exact`, it keeps those for which `type(value)` can be none of the types.
    """

    types: "frozenset[Value]"
    outcome: bool
    exact: bool = False


class NotableStep(Tagged):
    """Keeps only handles, such as a `Path`, and functions that are stored."""


class UnsharedStep(Tagged):
    """Drops the marks of shared objects, or only those of the one with this name."""

    name: str = ""


class MarkStep(Tagged):
    """Gives the mark of a shared object, or its method, if there is any value at all."""

    mark: Shared | Method


class CopyStep(Tagged):
    function: str
    """`copy.copy` or `copy.deepcopy`."""


class IfNoneStep(Tagged):
    """Gives `result` if the value turns out to be None, and otherwise nothing."""

    result: "Value"


class VagueStep(Tagged):
    """Stands for all the steps past the cap."""


Step: TypeAlias = (
    AttributeStep
    | ItemStep
    | CallStep
    | OperatorStep
    | OrderStep
    | NarrowStep
    | TypeStep
    | NotableStep
    | UnsharedStep
    | MarkStep
    | CopyStep
    | IfNoneStep
    | VagueStep
)


class Pending(Tagged):
    """Whatever the slot turns out to hold, after these steps. `self.clock.now()` has two."""

    slot: Slot
    steps: tuple[Step, ...] = ()
    passed: Test | None = None
    """A test that it is known to pass."""


Value: TypeAlias = (
    Plain | Text | Omitted | Given | HandedIn | Unknown | Module | Outside | Object | Method | Inherited
    | Holds | Closure | Bound | Class | Instance | Super | Described | Partial | Getter | Alias | RecordMaker
    | Marker | Shared | Home | Unordered | Pending
)  # fmt: skip
Values: TypeAlias = frozenset[Value]
Arguments: TypeAlias = tuple[Argument, ...]

NO_VALUE: Final[Values] = frozenset()
NONE: Final = Plain(Scalar.NONE)
TRUE: Final = Plain(Scalar.TRUE)
NUMBER: Final = Plain(Scalar.NUMBER)
TEXT: Final = Plain(Scalar.TEXT)
PLAIN: Final = Plain(Scalar.OTHER)
SCALARS: Final = {
    **dict.fromkeys(("builtins.str", "builtins.bytes"), TEXT),
    **dict.fromkeys(("builtins.int", "builtins.float", "builtins.bool", "builtins.complex"), NUMBER),
}
"""What stands for an instance of each of these types."""
NOTABLE: Final = NotableStep()
VAGUE: Final = VagueStep()
ONLY_NONE: Final = IfNoneStep(NONE)
OMITTED: Final = Omitted()
HANDED_IN: Final = HandedIn()
DESCRIBED: Final = HandedIn(typed=True)
"""A handed-in value, not None, of which an annotation tells no more than that it has a type.

An annotation of a bare `list`, `set` or `dict` gives this beside the container's type.
"""
GRANT: Final = HandedIn(typed=True, derived=True)
"""A value that is the caller's responsibility, such as a result of a granted object. It may be None."""
ANY_GRANTS: Final = (Argument(frozenset({GRANT}), unpacked=True),)
"""The arguments of a call that the guard does not see."""
ANY_ARGUMENTS: Final = tuple(Argument(frozenset({HANDED_IN}), each, unpacked=True) for each in (None, ""))
"""Whatever a caller may hand in. It may also leave out each argument that has a default."""
LOST: Final = Unknown(Reason.UNTRACKED)
FOREIGN: Final = Unknown(Reason.OUTSIDE, PLAIN)
"""An outside result that holds nothing of the project's."""
FAR: Final = Unknown(Reason.DISTANCE, PLAIN)
"""The receiver of a method that is called on a vague value. It only serves to work out the result."""
ANY_SHARED: Final = Shared("", "")
"""In a summary, a part of whichever shared object the receiver is. With an identity, the receiver itself."""
POPPED: Final = Unordered(None, lister="builtins.set.pop")
"""The order in which a set gives up its elements."""
BUILT_IN: Final = ("builtins.", "collections.")
"""How the names of the built-in containers start."""
BARE_OBJECT: Final = Object("builtins.object")
NUMERIC: Final = (Scalar.NUMBER, Scalar.NONZERO, Scalar.TRUE, Scalar.FALSE)
LIST: Final = Object("builtins.list")
DICT: Final = Object("builtins.dict")
COUNTER: Final = Object("collections.Counter")
TUPLE: Final = Object("builtins.tuple")
NAIVE: Final = Object("datetime.naive")
ITERATOR: Final = Object("collections.abc.Iterator")
CALLABLE: Final = Object("collections.abc.Callable", granted=True)
ANY_NAME: Final = "*"
"""In place of an attribute's name, one that is computed. It is the widest *pattern*, as `visit_*` is one."""
ASSIGNED: Final = "__assigned__"
"""The field in which a descriptor is taken to keep what its `__set__` stores under a computed name."""
MIXED_IN: Final = "__mixed_in__"
"""The field that has the methods of the classes which `type` has joined with this one, for computed calls."""
DECLARED: Final = "__declared__"
"""The attribute in which a function is taken to have the result that its annotation gives."""
CONTENTS: Final = "__contents__"
"""The field in which an instance of a container's subclass keeps its items."""


def only(value: Value) -> Values:
    return frozenset((value,))


def all_given(arguments: Iterable[Argument]) -> Values:
    return NO_VALUE.union(*[each.values for each in arguments])


def given_as(keyword: str, arguments: Arguments) -> Values:
    return NO_VALUE.union(*[each.values for each in arguments if each.keyword == keyword])


def member_of(enum: ClassId, definition: SymbolId) -> Instance:
    """Returns the value for one member of an enum, such as `Colour.RED`.

    Like a literal string, a member is told from the others only where code turns on which one it is.
    """
    return Instance(enum, site=Site(definition, _MEMBER))


def is_member(value: Value) -> bool:
    return type(value) is Instance and value.site is not None and value.site.label == _MEMBER


def without_site(value: Value) -> Value:
    """The same value, for any of the instances that its class has made."""
    match value:
        case Instance(made, origin, Site()):
            return Instance(made, origin)
        case Bound(function, Instance(made, origin, Site())):
            return Bound(function, Instance(made, origin))
        case Holds(part, content):
            return Holds(part, without_site(content))
    return value


def is_matched_by_name(value: Value) -> bool:
    """Tells whether the value is lost, or is an attribute by a computed name, as `getattr(x, name)` is.

    A method of such a value may be that of any class which defines the name.
    """
    return type(value) is Unknown and (value.held is None or value.reason is Reason.COMPUTED)


def are_scalars(described: Iterable[Value]) -> bool:
    """Whether the values of an annotation allow only numbers and texts, or those and None."""
    kinds = {*described} - {NONE}
    return bool(kinds) and kinds <= {NUMBER, TEXT}


def may_be_none(value: Value) -> bool:
    return value == NONE or (type(value) is Unknown and value.held == NONE)


def is_handed_in(value: Value) -> bool:
    return type(value) is HandedIn or (type(value) is Instance and value.origin is Origin.HANDED_IN)


def is_pattern(name: str) -> bool:
    return ANY_NAME in name


def fitting(names: Iterable[str], pattern: str) -> list[str]:
    return [each for each in names if fnmatchcase(each, pattern)]


def is_vague(value: Value) -> bool:
    """Whether it is pending, and has lost some of its steps."""
    return type(value) is Pending and VAGUE in value.steps


UNNAMED: Final = frozenset({Shared, Home, Given, Holds, Unordered})
"""The kinds of value that only add a fact about an object, such as its mark or its contents."""
ABOUT_ANOTHER: Final = UNNAMED | {RecordMaker, Described}
"""The kinds of value that say something about an object which another value of the set stands for."""
_MEMBER = "<member>"
_CODE = frozenset({Closure, Bound, Class, Partial})


def is_code(value: Value) -> bool:
    """Whether it is a function or a class."""
    return type(value) in _CODE


def home_of(code: Value) -> SymbolId:
    """The symbol that defines a class, a function or a method."""
    definition = code.function if isinstance(code, Bound) else code
    assert isinstance(definition, Class | Closure)
    return definition.id.symbol if isinstance(definition, Class) else definition.function.symbol


def unwrapped(value: Value) -> Value:
    """Returns the owner of a `Method`, and any other value as it is."""
    return value.owner if type(value) is Method else value


def innermost(value: Value) -> Value:
    """What is left when all the containers around a value are taken away."""
    while True:
        if type(value) is Holds:
            value = value.content
        elif type(value) is Unknown and value.held is not None:
            value = value.held
        else:
            return value
