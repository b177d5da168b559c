"""The gate: what the engine finds, less the baseline, plus what `--base` finds in the history."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from guards.gate import engine
from guards.policy.model import Policy, PolicyError
from guards.policy.reading import UNTRACKED
from guards.project.errors import Error
from guards.report import baseline
from guards.report.model import Report
from guards.report.selection import Selection
from guards.rules.findings import Finding


@dataclass(frozen=True, slots=True)
class Since:
    """Which changes are held to `only-with`."""

    base: str
    rev: str | None = None
    """The last of them. By default, that is the uncommitted change."""
    staged: bool = False
    """Of the uncommitted change, only what is staged counts."""


def run(
    policy: Policy,
    paths: Sequence[Path] = (),
    *,
    options: engine.Options,
    since: Since | None = None,
    select: Sequence[str] = (),
) -> Report:
    """With `select`, only those rules are reported."""
    selection = Selection(policy, select)
    is_untracked = policy.checkout.hides(policy.directory / baseline.FILE)
    try:
        recorded = (
            baseline.read(policy.directory) if policy.file and not is_untracked else baseline.Baseline()
        )
    except PolicyError as error:
        raise PolicyError((*policy.problems, *error.problems)) from error
    strays = () if since is None else _strays(policy, since)
    options = replace(options, upgrading=recorded.is_outdated)
    report = baseline.apply(policy.directory, recorded, engine.check(policy, paths, options), whole=not paths)
    if is_untracked:
        report = replace(report, notes=(*report.notes, Error(baseline.FILE, None, UNTRACKED)))
    if strays:
        report = replace(report, findings=tuple(sorted((*report.findings, *strays), key=Finding.sort_key)))
    return selection.report(report)


def _strays(policy: Policy, since: Since) -> tuple[Finding, ...]:
    from guards.project.history import changes_since
    from guards.rules.change_surface import check_changes

    directory = policy.checkout.in_work_tree(policy.directory)
    return tuple(
        check_changes(policy, changes_since(since.base, directory, rev=since.rev, staged=since.staged))
    )
