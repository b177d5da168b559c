"""The gate: what the engine finds, less the baseline, plus what `--base` finds in the history."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from guards.gate import engine
from guards.policy.model import Policy, PolicyError
from guards.report import baseline
from guards.report.model import Report
from guards.rules.findings import Finding


def run(
    policy: Policy, paths: Sequence[Path] = (), *, options: engine.Options, base: str | None = None
) -> Report:
    try:
        recorded = baseline.read(policy.directory) if policy.file else baseline.Baseline()
    except PolicyError as error:
        raise PolicyError((*policy.problems, *error.problems)) from error
    strays = () if base is None else _strays(policy, base)
    options = replace(options, upgrading=recorded.is_outdated)
    report = baseline.apply(policy.directory, recorded, engine.check(policy, paths, options), whole=not paths)
    if strays:
        return replace(report, findings=tuple(sorted((*report.findings, *strays), key=Finding.sort_key)))
    return report


def _strays(policy: Policy, base: str) -> tuple[Finding, ...]:
    from guards.project.history import changes_since
    from guards.rules.change_surface import check_changes

    return tuple(check_changes(policy, changes_since(base, policy.directory)))
