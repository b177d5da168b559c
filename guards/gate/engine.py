"""The engine's entry points. When nothing has changed, `check` answers without loading the analysis."""

import gc
import os
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import msgspec

from guards.policy.model import Policy
from guards.policy.user_files import FileError, read_text
from guards.project.cache import Cache, Warm, digest, tool_digest
from guards.project.environment import add_followed
from guards.project.errors import Error
from guards.project.modules import Modules, Progress
from guards.project.omissions import Omissions
from guards.project.sources import Sources, is_named_like_a_test
from guards.report.cells import Cells
from guards.report.model import Audit, Report
from guards.rules.findings import Reach

if TYPE_CHECKING:
    from guards.gate.analysis import Analysis
    from guards.project.parsers import HeadStart


@dataclass(frozen=True, slots=True)
class Options:
    cache: bool = True
    jobs: int | None = None
    python: Path | None = None
    progress: Progress | None = None
    """Told how many files are parsed, and how many are known to need it."""
    upgrading: bool = False
    """A version 1 baseline is to be applied, which needs more said of each finding."""
    recursive: bool = False
    """The caller also runs the policies in the folders below."""
    warm: Warm | None = None
    begun: "HeadStart | None" = None
    """A parse that the caller has started, of text that the run is likely to need."""


_DEFAULTS = Options()


class _Run:
    def __init__(self, policy: Policy, options: Options, paths: Sequence[Path] = ()) -> None:
        self.policy = policy
        self.options = options
        home = policy.checkout.in_work_tree(policy.directory)
        self.cache = Cache(home if options.cache and home.is_dir() else None, options.warm)
        self.sources = Sources(policy)
        self.faults = add_followed(self.sources, policy, options.python)
        self.omissions = Omissions(self.sources, paths)
        self.cells = Cells(self.sources.notebooks)
        self.modules = Modules(self.sources, self.cache, options.jobs, options.progress, options.begun)

    @contextmanager
    def analysis(self, *, fitting: bool = True) -> Iterator["Analysis"]:
        """Inference makes millions of objects and little garbage, so collecting would only slow it."""
        from guards.gate.analysis import Analysis
        from guards.infer import widening

        collecting = gc.isenabled()
        gc.disable()
        try:
            faults = self.faults if fitting else None
            analysis = Analysis(self.policy, self.modules, self.omissions, faults, widening.CAPS)
            yield analysis
            if self.modules.repeatable:
                for snapshot in analysis.snapshots():
                    snapshot.loans.give_back()
                    snapshot.save()
        finally:
            self.modules.stop()
            if collecting:
                gc.enable()

    def key(self, paths: Sequence[Path]) -> str:
        """Covers all that a report depends on. Any file may change a global, so that is every file."""
        asked = (
            self.policy,
            [(each, self.policy.checkout.has_folder(each.folder)) for each in self.sources.roots],
            [(os.path.realpath(path), self.sources.under(path)) for path in paths],
            self.contracts,
            self.faults,
            [each.name for each in self.sources.files() if self.omissions.has_other_policy(each)],
            [*self.omissions.errors()],
            self.options.upgrading,
        )
        found = [
            (each.name, each.path, self.modules.key_of(each.name)) for each in self.sources.modules.values()
        ]
        described = ascii((asked, found, self.sources.clashes))
        if copy := self.policy.checkout.copy:  # its name is new each time
            described = described.replace(copy.parent.name, "")
        return digest(tool_digest(), described.encode())

    @cached_property
    def contracts(self) -> object:
        """As they were when the key was made."""
        return _contracts_of(self.policy)

    def is_repeatable(self) -> bool:
        """Whether its key may stand for its report. The rules read the contracts again, later."""
        return self.modules.repeatable and self.contracts == _contracts_of(self.policy)


def _contracts_of(policy: Policy) -> object:
    """The text of the file, or why it has none."""
    if not policy.contracts or policy.checkout.hides(file := policy.directory / policy.contracts):
        return None
    try:
        return read_text(file)
    except FileError as error:
        return error.reason, error.line


def check(policy: Policy, paths: Sequence[Path] = (), options: Options = _DEFAULTS) -> Report:
    """Paths select within the policy's scopes."""
    run = _Run(policy, options, paths)
    report = run.cells.report(_checked(run, paths))
    notes = [*run.omissions.notes(), *(() if options.recursive else run.omissions.policies_not_run())]
    return replace(report, notes=(*report.notes, *notes))


def _checked(run: _Run, paths: Sequence[Path]) -> Report:
    """A notebook is still one script here, since the key covers no more of it."""
    policy, options = run.policy, run.options
    key = run.key(paths) if options.cache else ""
    if stored := run.cache.get(key):
        return msgspec.msgpack.decode(stored, type=Report)
    if not paths and not policy.problems:  # the parsers can start while the analysis is imported
        whole = [each for each in policy.scopes if not each.view.entry_points]
        names = (name for name in sorted(run.sources.modules) if not is_named_like_a_test(name))
        run.modules.request(name for name in names if any(each.holds(name) for each in whole))
    with run.analysis() as analysis:
        report = analysis.check(paths, upgrading=options.upgrading)
    if options.cache and run.is_repeatable():
        with suppress(UnicodeError):  # a file's name may not be text
            run.cache.put(key, msgspec.msgpack.encode(report))
        needed = (entry for each in analysis.snapshots() for entry in each.entries)
        run.cache.trim([key, *needed, *map(run.modules.key_of, run.sources.modules)])
    return report


def audit(policy: Policy, paths: Sequence[Path] = (), options: Options = _DEFAULTS) -> Audit:
    """With no paths, every first-party module but the tests. The policy's scopes play no part."""
    run = _Run(policy, options)
    with run.analysis() as analysis:
        return run.cells.audit(analysis.audit(paths))


def why(
    policy: Policy, symbol: str, options: Options = _DEFAULTS
) -> tuple[tuple[Reach, ...], tuple[Error, ...]]:
    run = _Run(policy, options)
    with run.analysis() as analysis:
        reaches, errors = analysis.why(symbol)
    return run.cells.reaches(reaches), run.cells.errors(errors)


def opened(
    policy: Policy, options: Options = _DEFAULTS, *, whole: bool = False
) -> AbstractContextManager["Analysis"]:
    """For comparing two versions of a project. A name in the policy that matches nothing is no error.

    If the `whole` project will be needed, the parsers start while the analysis is imported.
    """
    run = _Run(policy, options)
    if whole:
        run.modules.request(each.name for each in run.sources.files() if not is_named_like_a_test(each.name))
    return run.analysis(fitting=False)


def modules_of(policy: Policy, options: Options = _DEFAULTS) -> Modules:
    return _Run(policy, options).modules
