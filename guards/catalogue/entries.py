"""What the catalogue says of one name."""

from dataclasses import dataclass
from enum import StrEnum
from typing import Literal

UNPROVEN = "unproven"

Kind = Literal["module", "class", "data", "callable"]


class Concern(StrEnum):
    """A reason for a second rule, which holds only in a scope that asks for it.

    A build may be allowed to read files, and still must not copy their times into its output.
    """

    FILE_TIMES = "file-times"
    TEMPORARY_NAMES = "temporary-names"
    DEFAULT_ENCODING = "default-encoding"
    NAIVE_DATETIMES = "naive-datetimes"


@dataclass(frozen=True, slots=True)
class Case:
    """A rule or a result type that depends on one argument of a call."""

    argument: tuple[str | int, ...]
    """The keywords and positions under which the argument can be passed. With none, the case always holds."""
    when_given: bool
    """Whether the case holds when the argument is given, or when it is not."""
    types: tuple[str, ...] = ()
    """The argument counts as given only if it is one of these names, or an instance or a subclass of one."""
    texts: tuple[str, ...] = ()
    """The argument counts as given only if it is a literal that contains one of these."""
    also: tuple["Case", ...] = ()
    """Further conditions, all of which must hold."""
    rule: str | None = None
    returns: str | None = None
    form: str | None = None
    """The argument counts as given only if it is a literal of this form, such as `url`."""
    switch: bool = False
    """The argument counts as given only if it is true."""


@dataclass(frozen=True, slots=True)
class SecondRule:
    """The rule is broken when a scope asks for the concern and the case holds."""

    concern: Concern
    rule: str
    case: Case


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
    passes: str | None = None
    """The type of what such a function is called with, as a group is for `groupby(...).apply`."""
    field: str | None = None
    """The attribute's type if it is the user's own and no method, as a column is in `frame.price`."""
    on_request: tuple[SecondRule, ...] = ()
