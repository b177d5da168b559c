"""What `init` proposes to guard: the project's workflows, and the largest packages that pass today."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace

from guards.gate import engine
from guards.policy import profiles
from guards.policy.model import EVERYTHING, Policy, Scope
from guards.policy.names import lineage
from guards.project.sources import Sources
from guards.report.model import Audit, Report
from guards.rules.findings import Finding, ModuleAudit

_UNUSED = "unused-waiver"


def workflows(policy: Policy, options: engine.Options) -> Iterator[Scope]:
    """A scope for each framework of which the project has workflows, clean or not."""
    sources = Sources(policy)
    texts = [data for _, data in sources.texts(sources.files())]
    for profile in map(profiles.profile, profiles.names()):
        words = (
            [each.rpartition(".")[2].encode() for each in profile.framework.packages]
            if profile.framework
            else []
        )
        if any(word in data for word in words for data in texts):
            scope = Scope(EVERYTHING, profile=profile)
            if not engine.check(replace(policy, scopes=(scope,)), (), options).errors:
                yield scope


def propose(policy: Policy, audit: Audit, options: engine.Options) -> list[Scope]:
    """Up to two scopes, each seen to pass `check`: what is clean, and what is clean once it is imported.

    In an application, one line in a root `__init__.py` often leaves nothing for the first.
    """

    def check(scope: Scope) -> Report:
        return engine.check(replace(policy, scopes=(scope,)), (), options)

    unread = {error.path for error in audit.report.errors}
    readable = [module for module in audit.modules if module.path not in unread]
    strict = _passing(
        Scope(_largest(audit, [m for m in readable if not m.reaches]), follow_types=True), check
    )
    acting = {each.path for each in audit.report.findings if each.rule != _UNUSED}
    quiet = [
        module
        for module in readable
        if not strict.holds(module.module)
        and module.path not in acting
        and all(reach.phase == "import" for reach in module.reaches)
    ]
    lenient = _passing(Scope(_largest(audit, quiet), follow_types=True), check, excusing=True)
    return [scope for scope in (strict, lenient) if scope.modules]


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


def _passing(draft: Scope, check: Callable[[Scope], Report], *, excusing: bool = False) -> Scope:
    """The draft, less the modules that `check` does not pass after all.

    If `excusing`, each file outside the scope that acts when it is imported goes into `allow-import-time`.
    """

    def obstacles(report: Report) -> list[Finding]:
        """A waiver may be meant for a scope that is yet to be written, which is no fault of this one."""
        return [
            each for each in report.findings if each.rule != _UNUSED and not (excusing and each.importing)
        ]

    def sound(modules: tuple[str, ...]) -> tuple[str, ...]:
        report = check(replace(draft, modules=modules))
        if not (report.errors or obstacles(report)):
            return modules
        half = len(modules) // 2
        return sound(modules[:half]) + sound(modules[half:]) if half else ()

    scope = replace(draft, modules=sound(draft.modules)) if draft.modules else draft
    if not (excusing and scope.modules):
        return scope
    return replace(
        scope, allow_import_time=tuple(sorted({each.importing for each in check(scope).findings} - {""}))
    )


def _with_packages(modules: Iterable[str]) -> set[str]:
    return {name for module in modules for name in lineage(module)}
