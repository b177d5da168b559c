"""What the catalogue says of one name."""

from dataclasses import dataclass
from typing import Literal

UNPROVEN = "unproven"

Kind = Literal["module", "class", "data", "callable"]


@dataclass(frozen=True, slots=True)
class Case:
    """A rule or a result type that depends on one argument of a call."""

    argument: tuple[str | int, ...]
    """The keywords and positions under which the argument can be passed."""
    when_given: bool
    """Whether the case holds when the argument is given, or when it is not."""
    types: tuple[str, ...] = ()
    """The argument counts as given only if it is one of these names, or an instance of one."""
    texts: tuple[str, ...] = ()
    """The argument counts as given only if it is a literal that contains one of these."""
    also: tuple["Case", ...] = ()
    """Further conditions, all of which must hold."""
    rule: str | None = None
    returns: str | None = None


@dataclass(frozen=True, slots=True)
class Entry:
    name: str
    """The name that findings show."""
    rule: str | None
    """None for a pure name, and `unproven` for an unknown one."""
    kind: Kind = "callable"
    returns: str | None = None
    """The type of a call's result, or of the data. `[T]` is an iterable of T, and `self` the receiver's."""
    cases: tuple[Case, ...] = ()
    mutates: bool = False
    """A method changes its receiver; a function changes its first argument."""
    reorders: bool = False
    """A method changes its first argument, as `Random.shuffle` does."""
    iterates: bool = False
    """The order of an iterable argument shows in the result."""
    calls_back: bool = False
    """Functions that are passed in get called, not only stored."""
    opaque: bool = False
    """Functions that are passed in run elsewhere."""
