"""The policy: which code is guarded, and against what."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

from guards.policy.checkout import DISK, Checkout
from guards.policy.names import lineage


class PolicyError(Exception):
    """The policy cannot be used. `problems` holds every fault, each with the file's name."""

    def __init__(self, problems: str | Iterable[str]) -> None:
        self.problems = (problems,) if isinstance(problems, str) else tuple(problems)
        super().__init__("\n".join(self.problems))


@dataclass(frozen=True, slots=True)
class Scope:
    modules: tuple[str, ...]
    exclude: tuple[str, ...] = ()
    allow: tuple[str, ...] = ()
    allow_import_time: tuple[str, ...] = ()
    forbid_fields: tuple[str, ...] = ()
    frozen_records: bool = False
    static_tables: tuple[str, ...] = ()
    only_with: tuple[str, ...] | None = None
    name: str = field(init=False, repr=False, compare=False)
    _held: frozenset[str] = field(init=False, repr=False, compare=False)
    _excluded: frozenset[str] = field(init=False, repr=False, compare=False)

    def __post_init__(self) -> None:
        """Paths on the command line can make a scope of thousands of names."""
        object.__setattr__(self, "name", ", ".join(sorted(self.modules)))
        object.__setattr__(self, "_held", frozenset(self.modules))
        object.__setattr__(self, "_excluded", frozenset(self.exclude))

    def holds(self, module: str) -> bool:
        return not self._held.isdisjoint(lineage(module)) and self._excluded.isdisjoint(lineage(module))


@dataclass(frozen=True, slots=True)
class Policy:
    directory: Path
    """Absolute. Paths in the policy and in reports are relative to it."""
    file: str | None = None
    """The policy's file name, or None where paths on the command line stand in for a policy."""
    scopes: tuple[Scope, ...] = ()
    roots: tuple[str, ...] | None = None
    """None stands for the directory itself, its `src`, and what its build settings name."""
    trusted: tuple[str, ...] = ()
    follow: tuple[str, ...] = ()
    opaque_arguments: tuple[str, ...] = ()
    contracts: str | None = None
    authorities: tuple[tuple[str, str], ...] = ()
    """Pairs of a dotted name and the rule that it carries."""
    problems: tuple[str, ...] = ()
    """Faults in the file. A run raises them together with the names that match nothing."""
    parent_imports: bool = True
    """Whether a `forbidden` contract sees that importing `a.b` runs `a/__init__.py`."""
    projects: tuple[Path, ...] = ()
    """Where paths stand in for a policy, the projects around them, whose default roots are added."""
    checkout: Checkout = field(default=DISK, repr=False, compare=False)

    def guards(self, module: str) -> bool:
        return any(scope.holds(module) for scope in self.scopes)
