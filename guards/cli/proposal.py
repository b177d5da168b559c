"""What `init` proposes to guard: the largest packages that pass today."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace

from guards.gate import engine
from guards.policy.model import Policy, Scope
from guards.policy.names import lineage, within_any
from guards.report.model import Audit, Report
from guards.rules.findings import ModuleAudit

_UNUSED = "unused-waiver"


def propose(policy: Policy, audit: Audit, options: engine.Options) -> list[Scope]:
    """Up to two scopes, each seen to pass `check`: what is clean, and what is clean once it is imported.

    In an application, one line in a root `__init__.py` often leaves nothing for the first.
    """

    def check(scope: Scope) -> Report:
        return engine.check(replace(policy, scopes=(scope,)), (), options)

    unread = {error.path for error in audit.report.errors}
    readable = [module for module in audit.modules if module.path not in unread]
    strict = _passing(Scope(_largest(audit, [m for m in readable if not m.reaches])), audit, check)
    quiet = [
        module
        for module in readable
        if not strict.holds(module.module) and all(reach.phase == "import" for reach in module.reaches)
    ]
    lenient = Scope(_largest(audit, quiet), allow_import_time=_acting_packages(audit, quiet))
    return [scope for scope in (strict, _passing(lenient, audit, check)) if scope.modules]


def _largest(audit: Audit, chosen: Sequence[ModuleAudit]) -> tuple[str, ...]:
    """The largest packages that hold some code, and only chosen modules."""
    others = {module.module for module in audit.modules} - {module.module for module in chosen}
    mixed = _with_packages(others)
    return tuple(
        sorted(
            {
                [name for name in lineage(module.module) if name not in mixed][-1]
                for module in chosen
                if module.symbols and module.module not in mixed
            }
        )
    )


def _acting_packages(audit: Audit, modules: Sequence[ModuleAudit]) -> tuple[str, ...]:
    paths = {step.path for module in modules for reach in module.reaches for step in reach.chain}
    return tuple(sorted({each.module.partition(".")[0] for each in audit.modules if each.path in paths}))


def _passing(draft: Scope, audit: Audit, check: Callable[[Scope], Report]) -> Scope:
    """The draft, less the modules that `check` does not pass after all."""
    if not draft.modules or _passes(report := check(draft)):
        return draft
    tests = sorted(set(_passed_over(audit, report)))

    def narrowed(modules: tuple[str, ...]) -> Scope:
        return replace(draft, modules=modules, exclude=tuple(t for t in tests if within_any(t, modules)))

    def sound(modules: tuple[str, ...]) -> tuple[str, ...]:
        if _passes(check(narrowed(modules))):
            return modules
        half = len(modules) // 2
        return sound(modules[:half]) + sound(modules[half:]) if half else ()

    return narrowed(sound(draft.modules))


def _passes(report: Report) -> bool:
    """A waiver may be meant for a scope that is yet to be written, which is no fault of this one."""
    return not report.errors and all(finding.rule == _UNUSED for finding in report.findings)


def _passed_over(audit: Audit, report: Report) -> Iterator[str]:
    """The tests inside a package that have findings. An audit leaves tests out, and a scope does not."""
    paths = {module.path for module in audit.modules}
    audited = _with_packages(module.module for module in audit.modules)
    for finding in report.findings:
        names = [name for name in lineage(finding.symbol) if name not in audited]
        if finding.path not in paths and names and finding.rule != _UNUSED:
            yield names[-1]


def _with_packages(modules: Iterable[str]) -> set[str]:
    return {name for module in modules for name in lineage(module)}
