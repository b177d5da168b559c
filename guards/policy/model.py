"""The policy: which code is guarded, and against what."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

from guards.policy.checkout import DISK, Checkout
from guards.policy.names import Names, reaches_below
from guards.policy.profiles import Framework, Profile

EVERYTHING = ("**",)
"""The `modules` of a scope that names none."""


class PolicyError(Exception):
    """The policy cannot be used. `problems` holds every fault, each with the file's name."""

    def __init__(self, problems: str | Iterable[str]) -> None:
        self.problems = (problems,) if isinstance(problems, str) else tuple(problems)
        super().__init__("\n".join(self.problems))


@dataclass(frozen=True, slots=True)
class View:
    """The settings of a scope that change how code is read. Scopes with one view share their inference."""

    follow_types: bool = False
    handles: tuple[str, ...] = ()
    entry_points: tuple[str, ...] = ()
    boundaries: tuple[str, ...] = ()
    concerns: tuple[str, ...] = ()
    framework: Framework | None = None


PLAIN_VIEW = View()


@dataclass(frozen=True, slots=True)
class Scope:
    """The fields hold the scope's own keys. `allowed` and `view` add what its profile sets."""

    modules: tuple[str, ...]
    exclude: tuple[str, ...] = ()
    allow: tuple[str, ...] = ()
    allow_import_time: tuple[str, ...] = ()
    forbid_fields: tuple[str, ...] = ()
    frozen_records: bool = False
    static_tables: tuple[str, ...] = ()
    only_with: tuple[str, ...] | None = None
    profile: Profile | None = None
    follow_types: bool = False
    handles: tuple[str, ...] = ()
    entry_points: tuple[str, ...] = ()
    boundaries: tuple[str, ...] = ()
    locked: bool = False
    pinned: tuple[str, ...] = ()
    never_with: tuple[str, ...] = ()
    may_use: tuple[str, ...] | None = None
    name: str = field(init=False, repr=False, compare=False)
    _held: Names = field(init=False, repr=False, compare=False)
    _excluded: Names = field(init=False, repr=False, compare=False)

    def __post_init__(self) -> None:
        """Paths on the command line can make a scope of thousands of names."""
        is_unnamed = self.modules == EVERYTHING
        name = self.profile.name if self.profile and is_unnamed else ", ".join(sorted(self.modules))
        object.__setattr__(self, "name", name)
        object.__setattr__(self, "_held", Names(self.modules))
        object.__setattr__(self, "_excluded", Names(self.exclude))

    def holds(self, module: str) -> bool:
        """By names alone. `rules.extent` also knows of symbols and of test modules."""
        return module in self._held and module not in self._excluded

    def may_hold_below(self, name: str) -> bool:
        """Whether it holds the name, or may hold a module or a symbol in it, as `shop.*.rules` may."""
        is_above = any(reaches_below(each, name) for each in self.modules)
        return self.holds(name) or (is_above and name not in self._excluded)

    @property
    def binds_changes(self) -> bool:
        """Whether it has a key that is read from the merge base."""
        return bool(self.locked or self.pinned or self.never_with)

    @property
    def allowed(self) -> tuple[str, ...]:
        return (*self.allow, *(self.profile.allow if self.profile else ()))

    @property
    def view(self) -> View:
        profile = self.profile
        framework = profile and profile.framework
        return View(
            self.follow_types or bool(profile and profile.follow_types),
            self.handles,
            (*self.entry_points, *(framework.entry_points if framework else ())),
            (*self.boundaries, *(framework.boundaries if framework else ())),
            profile.concerns if profile else (),
            framework or None,
        )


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

    def may_guard_below(self, name: str) -> bool:
        return any(scope.may_hold_below(name) for scope in self.scopes)

    def guards(self, module: str) -> bool:
        return any(scope.holds(module) for scope in self.scopes)
