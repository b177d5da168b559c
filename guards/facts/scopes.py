"""Python's scopes, and what each local holds at the point being read."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from guards.facts.model import NOTHING
from guards.facts.ordering import Doubt, Loop
from guards.facts.table import Table


class Local(NamedTuple):
    node: int = NOTHING
    doubts: tuple[Doubt, ...] = ()
    certain: bool = True


Locals = dict[str, Local]
_UNBOUND = Local(certain=False)


@dataclass(slots=True, eq=False)
class Scope:
    kind: Literal["module", "class", "function", "comprehension"]
    parent: "Scope | None"
    names: set[str]
    name: str = ""
    index: int = -1
    """Of the class, or of the class whose method this is."""
    locals: Locals = field(default_factory=dict)
    history: list[tuple[str, int]] = field(default_factory=list)
    """Every assignment so far. Loops and handlers can see any of them."""
    captures: dict[str, list[int]] = field(default_factory=dict)
    """What nested functions read. They run later, so they see later assignments too."""
    globals: set[str] = field(default_factory=set)
    imported: set[str] = field(default_factory=set)
    parameters: dict[str, int] = field(default_factory=dict)
    maybe_none: set[str] = field(default_factory=set)
    """Parameters that default to None or are optional, and have not been tested or assigned."""
    tested: set[str] = field(default_factory=set)
    """The last names of whatever was tested or compared."""
    sequences: set[str] = field(default_factory=set)
    """Locals that began as a string or a list, for which `+=` depends on order."""
    in_order: set[str] = field(default_factory=set)
    """Locals that began as a dict or a digest, for which `update` does."""
    singles: set[str] = field(default_factory=set)
    """Expressions whose length was compared with 1. Taking the only element of a set shows no order."""
    loops: list[Loop] = field(default_factory=list)
    returns: list[int] = field(default_factory=list)
    receiver: int = NOTHING
    stateful: bool = False

    def owner_of(self, name: str) -> "Scope | None":
        """The scope in which `name` is local. None stands for the module."""
        scope: Scope = self
        while scope.parent and name not in scope.globals:
            if name in scope.names and (scope.kind != "class" or (scope is self and name in scope.locals)):
                return scope
            scope = scope.parent
        return None

    def body(self) -> "Scope":
        """The nearest scope that has statements."""
        return self.parent.body() if self.kind == "comprehension" and self.parent else self

    def function(self) -> "Scope | None":
        return self if self.kind == "function" else self.parent and self.parent.function()

    def assign(self, table: Table, name: str, local: Local) -> None:
        self.locals[name] = local
        self.history.append((name, local.node))
        self.maybe_none.discard(name)
        for capture in self.captures.get(name, ()):
            table.extend(capture, local.node)

    def get(self, name: str) -> Local:
        return self.locals.get(name, _UNBOUND)

    def widen(self, table: Table, since: int) -> None:
        """Lets each local also hold whatever it was given since that point of the history."""
        for name, node in self.history[since:]:
            local = self.get(name)
            self.locals[name] = local._replace(node=table.union(local.node, node))


def merge(table: Table, branches: Iterable[Locals | None]) -> Locals | None:
    """The locals after any one of the branches. None stands for a branch that does not fall through."""
    merged: Locals | None = None
    for branch in branches:
        if branch is None or merged is None:
            merged = merged if branch is None else dict(branch)
            continue
        for name in {**merged, **branch}:
            one, other = merged.get(name, _UNBOUND), branch.get(name, _UNBOUND)
            if one is not other:
                doubts = one.doubts + tuple(doubt for doubt in other.doubts if doubt not in one.doubts)
                merged[name] = Local(table.union(one.node, other.node), doubts, one.certain and other.certain)
    return merged
