"""The gate: what the engine finds, less the baseline, plus what `--base` finds in the history."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from guards.gate import engine
from guards.policy.model import Policy, PolicyError
from guards.policy.reading import UNTRACKED
from guards.policy.user_files import line_of
from guards.project.errors import Error
from guards.report import baseline
from guards.report.model import Report
from guards.report.selection import Selection
from guards.rules.findings import Finding


@dataclass(frozen=True, slots=True)
class Since:
    """Which changes are judged."""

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
    try:
        recorded = baseline_of(policy)
    except PolicyError as error:
        raise PolicyError((*policy.problems, *error.problems)) from error
    strays = () if since is None else _strays(policy, since, options)
    options = replace(options, upgrading=recorded.is_outdated)
    report = baseline.apply(policy.directory, recorded, engine.check(policy, paths, options), whole=not paths)
    if policy.checkout.hides(policy.directory / baseline.FILE):
        report = replace(report, notes=(*report.notes, Error(baseline.FILE, None, UNTRACKED)))
    if strays:
        report = replace(report, findings=tuple(sorted((*report.findings, *strays), key=Finding.sort_key)))
    return selection.report(
        replace(report, findings=tuple(_placed(policy, each) for each in report.findings))
    )


def baseline_of(policy: Policy) -> baseline.Baseline:
    is_untracked = policy.checkout.hides(policy.directory / baseline.FILE)
    return baseline.read(policy.directory) if policy.file and not is_untracked else baseline.Baseline()


def _placed(policy: Policy, finding: Finding) -> Finding:
    """A cached report does not depend on how the policy is laid out, so it has no line for an entry."""
    if finding.path != policy.file or finding.rule != "unused-waiver":
        return finding
    file = policy.directory / finding.path
    return replace(finding, line=line_of(file, "may-use", finding.authority, checkout=policy.checkout))


def _strays(policy: Policy, since: Since, options: engine.Options) -> tuple[Finding, ...]:
    from guards.project.history import changes_since

    directory = policy.checkout.in_work_tree(policy.directory)
    changes = changes_since(since.base, directory, rev=since.rev, staged=since.staged)
    if all(scope.only_with is None for scope in policy.scopes):
        return ()
    from guards.rules.change_surface import check_changes

    return tuple(check_changes(policy, engine.modules_of(policy, options), changes))
