"""The options that say whether a record is frozen, as in `dataclass(frozen=True)` or `{"frozen": True}`."""

from collections.abc import Iterable

from guards.infer import values as v
from guards.infer.values import NO_VALUE, Arguments, Value, Values
from guards.ir.nodes import entry

FROZEN = entry("frozen")
"""A mapping keeps a plain value exactly under this key, and under no other."""


def frozen_in(mappings: Iterable[Value]) -> Values:
    return frozenset(each.content for each in mappings if type(each) is v.Holds and each.part == FROZEN)


def frozen_by(arguments: Arguments) -> Values:
    """Returns the values of a call's `frozen` option, or else of that in pydantic's `config`.

    A later argument wins, as in the call of a `partial`.
    """
    for each in reversed(arguments):
        if each.keyword == FROZEN.label:
            return each.values
        if each.keyword == "" and (found := frozen_in(each.values)):
            return found
    return NO_VALUE.union(*(frozen_in(each.values) for each in arguments if each.keyword == "config"))


def states(switch: Values) -> set[bool]:
    """Returns the states that the option may have. A value that is not sure to be True counts as False."""
    return {each == v.TRUE for each in switch if type(each) not in v.UNNAMED}
