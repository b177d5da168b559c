"""The library: the gate as a function, and as a one-line test."""

from os import PathLike
from pathlib import Path

from guards.gate import engine, verdict
from guards.policy.model import PolicyError
from guards.policy.reading import require_policy
from guards.project.errors import Error
from guards.report.formats import text
from guards.report.model import Checked, Report
from guards.rules.findings import Finding, Step

__all__ = ["Checked", "Error", "Finding", "PolicyError", "Report", "Step", "assert_clean", "check"]


def check(root: str | PathLike[str] = ".", *, cache: bool = True) -> Report:
    """Check the whole policy that is nearest to `root`, less what its baseline records.

    Raises `PolicyError` if there is no policy, or if the policy or the baseline cannot be used.
    """
    return verdict.run(require_policy(Path(root)), options=engine.Options(cache=cache))


def assert_clean(root: str | PathLike[str] = ".", *, cache: bool = True) -> None:
    """Raise `AssertionError`, with the text report as its message, unless `check(root)` is ok."""
    __tracebackhide__ = True  # pytest then points at the caller's line
    report = check(root, cache=cache)
    if not report.ok:
        raise AssertionError(text.failure(report))
