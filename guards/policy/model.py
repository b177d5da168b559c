"""The policy: which code is guarded, and against what."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from guards.policy.names import within_any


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

    @property
    def name(self) -> str:
        return ", ".join(sorted(self.modules))

    def holds(self, module: str) -> bool:
        return within_any(module, self.modules) and not within_any(module, self.exclude)


@dataclass(frozen=True, slots=True)
class Policy:
    directory: Path
    """Absolute. Paths in the policy and in reports are relative to it."""
    file: str | None = None
    """The policy's file name, or None where paths on the command line stand in for a policy."""
    scopes: tuple[Scope, ...] = ()
    roots: tuple[str, ...] | None = None
    """None stands for `src`, where it exists, and the directory itself."""
    trusted: tuple[str, ...] = ()
    follow: tuple[str, ...] = ()
    opaque_arguments: tuple[str, ...] = ()
    contracts: str | None = None
    authorities: tuple[tuple[str, str], ...] = ()
    """Pairs of a dotted name and the rule that it carries."""
    problems: tuple[str, ...] = ()
    """Faults in the file. A run raises them together with the names that match nothing."""
