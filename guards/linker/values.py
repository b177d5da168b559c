"""What an expression may hold, as far as authority is concerned.

A value is a tuple that starts with one of the tags below. An expression has a set of them, and the empty set
means that nothing is known. They are plain tuples because a large run makes and hashes millions.
"""

from collections.abc import Iterable, Sequence
from typing import Any, Final, TypeAlias

from guards.facts import model

Value: TypeAlias = tuple[Any, ...]
Values: TypeAlias = frozenset[Value]

MODULE: Final = "module"  # first-party name
OUTSIDE: Final = "outside"  # dotted name
OBJECT: Final = "object"  # outside type, granted
MEMBER: Final = "member"  # outside type, attribute, granted: a method of such an object
FUNCTION: Final = "function"  # module, index
BOUND: Final = "bound"  # module, index, what is known of the receiver or (), granted
CLASS: Final = "class"  # module, index
INSTANCE: Final = "instance"  # module, index, granted
SUPER: Final = "super"  # module, index
BOX: Final = "box"  # key, value
SHARED: Final = "shared"  # module, name: the object is that global, or a part of it
ALIAS: Final = "alias"  # module, node
CONSTANT: Final = "constant"  # a string as it is, and None, True or False in angle brackets
RECORD: Final = "record"  # frozen: the mark of a dataclass or attrs decorator
GETTER: Final = "getter"  # attribute, whether it is also called: an `attrgetter` or a `methodcaller`

Arguments: TypeAlias = Sequence[tuple[int | str, Values]]
"""By position or keyword. The keywords `*` and `**` say that some are unpacked."""

Binding: TypeAlias = tuple[int, Value] | tuple[()]
"""One parameter's node and one value that a caller passes for it."""

EMPTY: Final[Values] = frozenset()
NONE: Final = (CONSTANT, "<None>")
UNSET: Final = (CONSTANT, model.UNSET)
NONES: Final = frozenset({NONE, UNSET, (CONSTANT, model.MAYBE_NONE)})
TRUE: Final = (CONSTANT, "<True>")
ANY_SHARED: Final = (SHARED, "", "")
"""Stands for whichever shared object is passed, so that a function is studied once for all of them."""
FACTORY: Final = "factory"  # the key of the box that holds a field's default factory

_DEEPEST_BOX = {OBJECT: 3}  # and 2 for the rest
_MOST_INNER_PLACES = 4


def boxed(key: str, values: Iterable[Value], *, written_out: bool = False) -> set[Value]:
    """Code that puts objects into each other could make a value of every mix of names and places.

    So only the outermost box keeps a literal key or names an attribute, and the deepest are dropped.
    Displays that are `written_out` inside each other cannot mix, and keep their keys.
    """
    found: set[Value] = set()
    for value in values:
        if value[0] == BOX:
            inner = value[1]
            if inner[0] == "." or depth(value) >= _DEEPEST_BOX.get(innermost(value)[0], 2):
                continue
            if not written_out and (
                inner[0] == "[" or (inner.isdigit() and int(inner) >= _MOST_INNER_PLACES)
            ):
                value = BOX, model.VALUE if inner[0] == "[" else model.EACH, value[2]
        if value[0] != CONSTANT and not (value[0] == BOUND and value[3]):
            found.add((BOX, key, value))
    return found


def depth(value: Value) -> int:
    return 1 + depth(value[2]) if value[0] == BOX else 0


def innermost(value: Value) -> Value:
    while value[0] == BOX:
        value = value[2]
    return value


def with_innermost(value: Value, inner: Value) -> Value:
    return (BOX, value[1], with_innermost(value[2], inner)) if value[0] == BOX else inner


def said_of(value: Value, mark: Value) -> Value:
    """The value, with this shared object in place of any."""
    if value[0] == BOUND and value[3]:
        return (*value[:3], said_of(value[3], mark), value[4])
    return with_innermost(value, mark) if innermost(value) == ANY_SHARED else value


def shared_name(mark: Value) -> str:
    return f"{mark[1]}.{mark[2]}"


def granted(value: Value) -> Value:
    """The same value, as something that the caller handed in."""
    if value[0] == BOX:
        return BOX, value[1], granted(value[2])
    return (*value[:-1], True) if value[0] in (OBJECT, MEMBER, INSTANCE, BOUND) else value


def tagged(values: Iterable[Value], tag: str) -> list[Value]:
    return [value for value in values if value[0] == tag]
