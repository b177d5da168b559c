"""The pieces of code that inference can be asked about. They are the nodes of the graph in `reach`."""

from collections.abc import Iterable
from enum import StrEnum

from msgspec.structs import replace

from guards.infer.values import Binding, ClassId, FunctionId, SymbolId, Tagged
from guards.ir.nodes import Guard, NodeId


class Mode(StrEnum):
    """What a parameter holds if it has no binding."""

    CALLED = "called"  # nothing: the bindings are those of one call
    OPEN = "open"  # whatever a caller hands in, or its default: the function was passed on as a value
    ROOT = "root"  # the same, for guarded code. What it returns leaves the scope
    SUMMARY = "summary"  # a pending value, which each call fills in


class Specialisation(Tagged):
    """A function, with what is known of its arguments."""

    function: FunctionId
    bindings: frozenset[Binding] = frozenset()
    mode: Mode = Mode.CALLED
    elsewhere: bool = False
    """The function that it returns is sent to run elsewhere, and so is not followed."""
    sure: frozenset[Guard] = frozenset()
    """The parameters that are sure to be None, or false."""
    fills: str = ""
    """The receiver's attribute that the call is there to work out, for the first time."""

    def with_bindings(self, bindings: Iterable[Binding]) -> "Specialisation":
        """The same call with other arguments, of which none is sure."""
        return replace(self, bindings=frozenset(bindings), sure=frozenset())


class Statement(Tagged):
    """What a symbol runs at import. For a function or a class, that is its decorators and bases."""

    symbol: SymbolId
    root: bool = False
    """It is guarded, so what it binds leaves the scope."""


class Implicit(Tagged):
    """The special methods that the code's syntax calls, as `a == b` calls `__eq__`.

    Only importing asks. Guarded code reaches all the special methods of an instance by making it.
    """

    code: Specialisation | Statement


class Suspected(Tagged):
    """What release 0.1 may have reported in the code. Only a waiver that seems unused leads to this."""

    code: Specialisation | Statement


class Factory(Tagged):
    """Calling the `default_factory` of the field that this node describes."""

    symbol: SymbolId
    node: NodeId


class Preset(Tagged):
    """The part of a constructor that computes this node, which it assigns to an attribute of `self`."""

    symbol: SymbolId
    node: NodeId
    owner: ClassId


class Load(Tagged):
    """Importing a module."""

    module: str
