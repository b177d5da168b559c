"""What code does to values, with the values in place of the syntax.

An operation whose operands are all known is performed at once. One that has a pending operand becomes a node
of the graph, and `reach` performs it with what the slots turn out to hold.
"""

from collections.abc import Callable
from itertools import chain
from typing import Final, TypeAlias, assert_never

from msgspec.structs import replace

from guards.infer.points import Specialisation, Statement
from guards.infer.values import (
    ANY_NAME,
    NO_VALUE,
    Argument,
    Arguments,
    ClassId,
    LooseSlot,
    Pending,
    Site,
    Tagged,
    Term,
    Text,
    Values,
    is_pattern,
    only,
)
from guards.ir.uses import Bypass, Exposure


class Access(Tagged):
    """Reads an attribute, which may run a property or name an impure method."""

    subject: Values
    name: str
    called: bool = False
    loses_result: bool = False
    """The attribute's value is not followed further, so if it is a method, it must be reached here."""
    as_data: bool = False
    """Nothing will call what it gives, so a method that only shares the name is not meant."""


class Invoke(Tagged):
    """Calls the subject with the arguments. `ties`, `as_key` and `in_message` are as in `ir.uses.Calls`."""

    subject: Values
    arguments: Arguments = ()
    site: Site | None = None
    """Where the call is, if that tells the instances that it makes apart."""
    on_fresh: bool = False
    """The receiver is an object that the calling function made."""
    ties: bool | None = False
    as_key: bool = False
    in_message: bool = False
    elsewhere: bool = False
    """The result goes to something that runs it elsewhere."""
    by_name: bool = False
    """The subject is whatever has the method's name, though it may not take these arguments."""
    is_guess: bool = False
    """The call passes more than handles to callees matched by name. Only a small graph follows it."""
    method: str = ""
    """If set, the subject holds receivers, and this method of theirs is called.

    It serves where a pending value for the method itself would be past the cap on steps.
    """
    fills: str = ""
    """The receiver's attribute that the call is there to work out, for the first time."""


class Operate(Tagged):
    """Calls these special methods of a first-party object, if it has them. With a pattern, any that fits."""

    subject: Values
    methods: tuple[str, ...]
    arguments: Arguments = ()

    @property
    def is_computed(self) -> bool:
        return any(map(is_pattern, self.methods))


class Iterate(Tagged):
    subject: Values


class Open(Tagged):
    """Hands the value on, to where it may be called with any arguments."""

    subject: Values
    shape: Arguments | None = None
    """The arguments, without values, of a call that is matched by name. Methods must accept them."""
    arity: int = 0
    """How many arguments the value will be called with, all by position. It is 0 if that is not known."""


class Offer(Tagged):
    """Gives an instance to outside code, which calls the methods that match. With None, it calls any."""

    subject: Values
    methods: tuple[str, ...] | None
    pattern: str = ANY_NAME
    """With no `methods`, what their names are known to fit."""
    marks: Values = frozenset()
    """The subject's marks, where its methods are called by its own outside base or in copying it."""


class Build(Tagged):
    """Has outside code make objects of these types from plain data."""

    subject: Values


class Release(Tagged):
    """Lets the value leave the scope, from where a caller may hand it back."""

    subject: Values


class Enter(Tagged):
    """Makes a function or a class an entry point."""

    subject: Values


class Encoder(Term):
    """What a call such as `json.dumps` does about order, as it goes through nested containers."""

    sorts_keys: bool = False
    hooks: Values = NO_VALUE
    """The functions given as `default=`. The encoder hands them each set, and encodes their results."""
    dumps_models: bool = False
    """It writes out the fields of a model, and not its `repr`."""


class Expose(Tagged):
    """Lets out as much of the subject's order as `exposure` says. `", ".join(tags)` does so for `tags`."""

    subject: Values
    exposure: Exposure
    encoder: Encoder | None = None
    field: str = ""
    """The subject is what this field of a record holds, and it is the record that the code shows."""
    by_repr: bool = False
    """The text is the subject's `repr`, as in a list, whatever its `__str__` would say."""


class Store(Tagged):
    """Assigns `value` to an attribute of the subject, or deletes one. A computed `name` is None."""

    subject: Values
    name: str | None
    value: Values
    on_receiver: bool = False
    is_guess: bool = False
    """The owner is only computed from the subject, so a class or a module there is not taken to change."""
    is_setup: bool = False
    """The owner is only now being made, as a copy of the subject is, so nothing that lasts is changed."""
    deletes: bool = False
    bypass: Bypass = Bypass.NOTHING


class Change(Tagged):
    """Changes a container, after which it also has `value`."""

    subject: Values
    value: Values
    only_containers: bool = False
    """The syntax changes a list or a set in place, but makes a new number or tuple."""
    by_number: bool = False
    """The operand is a number, which an array takes and a list does not."""


class Turn(Term):
    """How one use in a loop's body, or in a function that the body calls, relates to the loop's passes."""

    is_own: bool
    """It acts on something that belongs to one pass alone."""
    is_tracked: bool
    """It acts on a container that remembers the order in which it is filled."""
    is_kept: bool
    """Its result goes into a list or a mapping that the loop builds."""


class Loop(Tagged):
    """The loop at `index` among those of that code, over these values."""

    subject: Values
    code: Specialisation | Statement
    index: int


class Repeat(Tagged):
    """Calls the subject in each pass of a loop over the `sources`, which have no order."""

    subject: Values
    given: Arguments
    sources: Values
    discarded: bool
    turn: Turn


class Branch(Tagged):
    """The use at `index` among those of that code. It runs only if one of these values fails its proviso."""

    subject: Values
    code: Specialisation
    index: int


class Dispatch(Tagged):
    """Reads an attribute of something that was handed in, and calls it if there are `arguments`.

    That reaches code only if guarded code has released an instance that has the attribute. `reach` knows
    those, and puts them in `subject`.
    """

    subject: Values
    owner: ClassId | None
    name: str
    arguments: Arguments | None = None
    as_data: bool = False


Operation: TypeAlias = (
    Access | Invoke | Operate | Iterate | Open | Offer | Release | Expose | Store | Change | Loop | Dispatch
    | Enter | Branch | Repeat | Build
)  # fmt: skip


CALLS_LOOSE_FUNCTIONS: Final = Open(only(Pending(LooseSlot())))
"""What a call may do whose callee is lost."""


def operands(operation: Operation) -> list[Values]:
    if type(operation) is Invoke or type(operation) is Operate or type(operation) is Dispatch:
        return [operation.subject, *[each.values for each in operation.arguments or ()]]
    if type(operation) is Store or type(operation) is Change:
        return [operation.subject, operation.value]
    return [operation.subject]


def by_each_name(store: Store, names: Values) -> list[Store]:
    """Returns a store for each name that a `setattr` may be given. Any but a literal counts as computed."""
    spelt = {each.text if type(each) is Text else None for each in names} or {None}
    return [replace(store, name=each) for each in spelt]


def is_pending(operation: Operation) -> bool:
    if type(operation) is Dispatch and not operation.subject:
        return True
    return Pending in map(type, chain.from_iterable(operands(operation)))


def with_operands(operation: Operation, change: Callable[[Values], Values]) -> Operation:
    """The same operation, with each operand changed."""
    subject = change(operation.subject)
    match operation:
        case Invoke() | Operate() | Dispatch():
            if operation.arguments is None:
                return replace(operation, subject=subject)
            arguments = [
                Argument(change(each.values), each.keyword, each.unpacked, each.sure)
                for each in operation.arguments
            ]
            return replace(operation, subject=subject, arguments=tuple(arguments))
        case Store() | Change():
            return replace(operation, subject=subject, value=change(operation.value))
        case Access() | Iterate() | Open() | Offer() | Release() | Expose() | Enter() | Branch():
            return replace(operation, subject=subject)
        case Loop() | Repeat() | Build():
            return replace(operation, subject=subject)
        case _:
            assert_never(operation)
