"""Where the value of an expression goes."""

from typing import Final

from msgspec import Struct

from guards.ir.nodes import NO_NODE, NodeId


class Destination(Struct, frozen=True):
    passed: bool = False
    """It is handed on, so a function may be called with any arguments, and a module searched."""
    given_to: NodeId = NO_NODE
    """The callee, if it is an argument."""
    returned: bool = False


PASSED: Final = Destination(passed=True)
RETURNED: Final = Destination(passed=True, returned=True)
STAYS: Final = Destination()
