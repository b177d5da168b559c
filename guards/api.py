"""The library: the gate as a function, and as a one-line test."""

from os import PathLike
from pathlib import Path

from guards import engine, gate
from guards.formats import text
from guards.policy import PolicyError
from guards.policy_file import require_policy
from guards.report import Checked, Error, Finding, Report, Step

__all__ = ["Checked", "Error", "Finding", "PolicyError", "Report", "Step", "assert_clean", "check"]


def check(root: str | PathLike[str] = ".", *, cache: bool = True) -> Report:
    """Check the whole policy that is nearest to `root`, less what its baseline records.

    Raises `PolicyError` if there is no policy, or if the policy or the baseline cannot be used.
    """
    return gate.run(require_policy(Path(root)), options=engine.Options(cache=cache))


def assert_clean(root: str | PathLike[str] = ".", *, cache: bool = True) -> None:
    """Raise `AssertionError`, with the text report as its message, unless `check(root)` is ok."""
    __tracebackhide__ = True  # pytest then points at the caller's line
    report = check(root, cache=cache)
    if not report.ok:
        raise AssertionError(text.failure(report))
