"""A graph as plain data. Its nodes are numbered through all its explorations."""

from msgspec import Raw

from guards.infer.points import Factory, Implicit, Load, Preset, Specialisation, Statement
from guards.infer.provenance import Basis
from guards.infer.values import ClassId, Instance
from guards.ir.nodes import Record
from guards.reach.graph import Strain, Use


class KeptLink(Record):
    offset: int
    target: int
    calls: bool
    by_name: bool
    effect: int | None


class KeptNode(Record):
    point: Specialisation | Statement | Implicit | Factory | Preset | Load | None
    """None for an operation, which is large, and which no rule looks into."""
    answers: tuple[int, ...]
    steering: tuple[int, ...]
    """The numbers of its edges that led to what is no start."""
    links: tuple[KeptLink, ...]
    uses: tuple[Use, ...]
    names_read: tuple[int, ...]
    """Their places in the graph's `names`."""
    read_offsets: tuple[int, ...]
    made: tuple[Instance, ...]


class KeptExploration(Record):
    nodes: list[KeptNode]
    starts: int
    """How many of the first nodes it started from."""
    barren: dict[int, tuple[int, ...]]
    """All that is kept of a barren operation: for the number of its answer, its `steering`."""
    learnt: frozenset[str]
    """The names of the attributes that are not idle. (`novelty`)"""
    watched: frozenset[str]
    """The names of the attributes that some operation waited for, or that the search turned on."""
    listed: frozenset[ClassId]
    """The classes for which it turned on every name."""
    strain: Strain


class KeptGraph(Record):
    versions: dict[str, str]
    asked: list[int]
    """The numbers of the answers that it was built from, in the order in which they were first given."""
    basis: Basis
    """Of the facts that the search looked at by itself, outside every answer."""
    names: list[str]
    """Each global that is read, once."""
    explorations: list[KeptExploration]
    notes: Raw
    """What else the search gave to the code that asked for it."""
