"""Where the value of an expression goes."""

from typing import Final

from msgspec import Struct

from guards.ir.nodes import NO_NODE, NodeId


class Destination(Struct, frozen=True):
    """What the surrounding code does with an expression's value. The caller of `read` passes it down."""

    passed: bool = False
    """It is handed on, so a function may be called with any arguments, and a module searched."""
    given_to: NodeId = NO_NODE
    """The callee, if it is an argument."""
    returned: bool = False
    as_data: bool = False
    """It is only tested, compared, indexed or iterated, so nothing will call it."""
    arity: int = 0
    """How many arguments it will be called with, if that is known. It is one for the `key` of a sort."""


PASSED: Final = Destination(passed=True)
RETURNED: Final = Destination(passed=True, returned=True)
STAYS: Final = Destination()
AS_DATA: Final = Destination(as_data=True)
