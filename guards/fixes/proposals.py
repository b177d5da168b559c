"""What a fixer is asked about, and what it answers."""

from dataclasses import dataclass

from guards.fixes.trees import Tree
from guards.rules.findings import Finding
from guards.syntax.edits import Edit, Span


@dataclass(frozen=True, slots=True)
class Site:
    """One use of a finding."""

    finding: Finding
    tree: Tree
    line: int


@dataclass(frozen=True, slots=True)
class Iteration:
    """A place where the order of a set may show."""

    path: str
    span: Span | None
    """None stands for the places that the search for them did not get to."""


@dataclass(frozen=True, slots=True)
class Proposal:
    """Edits to one file that belong together."""

    path: str
    """As reports show it."""
    line: int
    title: str
    edits: tuple[Edit, ...]
    safe: bool
    """It cannot break working code, provided that all of `together` are sorted."""
    sorts: Iteration | None = None
    together: frozenset[Iteration] = frozenset()
    """The iterations over the set that it sorts. Code may rely on their agreeing."""
