"""What the authority rules gather for each finding, before it has a place and words."""

from dataclasses import dataclass, field

from guards.infer.values import SymbolId, Term
from guards.reach.leads import Path
from guards.reach.sinks import End


class Identity(Term):
    """What a finding's fingerprint is made from, beside the scope."""

    rule: str
    symbol: str
    """Empty for what importing runs, so that another importer does not change it."""
    first_outside: str
    authority: str


class Occurrence(Term):
    """One place at which a path leaves the scope, and one use behind it."""

    symbol: SymbolId | None
    offset: int
    end: End


@dataclass(slots=True)
class Draft:
    """The paths that share a fingerprint. They make one finding."""

    paths: list[Path] = field(default_factory=list)
    occurrences: set[Occurrence] = field(default_factory=set)
    imported: str = ""
    """The module, if importing it is what acts."""

    def modules(self) -> set[str]:
        """Those with a step of one of its paths, or a use at which it ends."""
        steps = {hop.node.module for path in self.paths for hop in path.hops}
        return steps | {each.end.module for each in self.occurrences}
