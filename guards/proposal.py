"""What `init` proposes to guard: the largest packages that pass today."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from guards import engine
from guards.names import lineage, within_any
from guards.policy import Policy, Scope
from guards.report import Audit, Report


def propose(policy: Policy, audit: Audit, options: engine.Options) -> Scope | None:
    """A scope that `check` has been seen to pass, or None if no code is clean."""
    candidates = _largest_clean(audit)
    if not candidates:
        return None

    def check(scope: Scope) -> Report:
        return engine.check(replace(policy, scopes=(scope,)), (), options)

    def scope_of(modules: Sequence[str]) -> Scope:
        return Scope(tuple(modules), exclude=tuple(name for name in tests if within_any(name, modules)))

    def passing(modules: Sequence[str]) -> list[str]:
        if _passes(check(scope_of(modules))):
            return list(modules)
        half = len(modules) // 2
        return passing(modules[:half]) + passing(modules[half:]) if half else []

    report = check(whole := Scope(tuple(candidates)))
    if _passes(report):
        return whole
    tests = sorted(set(_passed_over(audit, report)))
    modules = passing(candidates)
    return scope_of(modules) if modules else None


def _passes(report: Report) -> bool:
    """A waiver may be meant for a scope that is yet to be written, which is no fault of this one."""
    return not report.errors and all(finding.rule == "unused-waiver" for finding in report.findings)


def _largest_clean(audit: Audit) -> list[str]:
    unread = {error.path for error in audit.report.errors}
    spoilt = {
        name
        for module in audit.modules
        if module.reaches or module.path in unread
        for name in lineage(module.module)
    }
    return sorted(
        {
            [name for name in lineage(module.module) if name not in spoilt][-1]
            for module in audit.modules
            if module.symbols and module.module not in spoilt
        }
    )


def _passed_over(audit: Audit, report: Report) -> Iterator[str]:
    """The tests inside a package that have findings. An audit leaves tests out, and a scope does not."""
    paths = {module.path for module in audit.modules}
    audited = {name for module in audit.modules for name in lineage(module.module)}
    for finding in report.findings:
        names = [name for name in lineage(finding.symbol) if name not in audited]
        if finding.path not in paths and names and finding.rule != "unused-waiver":
            yield names[-1]
