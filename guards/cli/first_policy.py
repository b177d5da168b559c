"""`init`: writes a first policy, and says what to do next."""

from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

from guards import engine, policy_writer
from guards.cli.status import Status
from guards.formats import text
from guards.formats.escaping import printable
from guards.formats.reach_text import in_rule_order
from guards.policy import Policy, PolicyError, Scope
from guards.policy_file import policy_from
from guards.proposal import propose
from guards.report import Audit, Reach
from guards.wording import counted, first_few

_ADOPT = "`authority-guard baseline` records them, so that only new ones fail"


def write_first_policy(
    directory: Path, modules: Sequence[str], options: engine.Options
) -> tuple[str, Status]:
    policy_writer.require_none(directory)
    if modules:
        return _joined(_guard_named(directory, modules, options)), Status.CLEAN
    policy = Policy(directory)
    audit = engine.audit(policy, (), options)
    scope = propose(policy, audit, options)
    if scope is None:
        return _joined(_nothing_is_clean(audit)), Status.FAILED if audit.report.errors else Status.FINDINGS
    return _joined(_guard_clean(directory, scope, audit)), Status.CLEAN


def _guard_named(directory: Path, modules: Sequence[str], options: engine.Options) -> Iterator[str]:
    policy = policy_from({"scope": [{"modules": list(modules)}]}, directory, "init")
    report = engine.check(policy, (), options)
    if report.errors:
        raise PolicyError(map(str, report.errors))
    file = policy_writer.write(directory, policy.scopes[0])
    yield f"Wrote a policy to {file.name}. It guards {counted(report.checked.modules, 'module')}."
    if report.findings:
        yield f"`authority-guard check` shows {counted(len(report.findings), 'finding')}; {_ADOPT}."
    else:
        yield "`authority-guard check` passes."


def _guard_clean(directory: Path, scope: Scope, audit: Audit) -> Iterator[str]:
    file = policy_writer.write(directory, scope)
    others = [module for module in audit.modules if module.symbols and not scope.holds(module.module)]
    guarded = sum(scope.holds(module.module) for module in audit.modules)
    yield (
        f"Wrote a policy to {file.name}. It guards {guarded:,} of {counted(len(audit.modules), 'module')}, "
        f"which are clean today: {first_few(scope.modules, 5)}."
    )
    yield "Remove any that are meant to have authority, and run `authority-guard check`."
    if others:
        yield ""
        yield from _obstacles(audit)
        yield f"To guard more, add a scope, whatever findings it has; {_ADOPT}."


def _nothing_is_clean(audit: Audit) -> Iterator[str]:
    yield f"No policy was written: no code in {counted(len(audit.modules), 'module')} is clean today."
    yield ""
    yield from _obstacles(audit)
    yield f"`authority-guard init MODULE...` guards modules whatever findings they have; {_ADOPT}."


def _obstacles(audit: Audit) -> Iterator[str]:
    """The modules that are nearest to clean, and the one statement that spoils the most."""
    for error in audit.report.errors[:3]:
        yield f"Not checked: {error}"
    reaching = [module for module in audit.modules if module.reaches]
    if nearest := sorted(reaching, key=lambda module: (len(module.reaches), -module.symbols))[:5]:
        yield "Nearest to clean:"
        width = max(len(module.module) for module in nearest)
        for module in nearest:
            yield f"  {module.module:{width}}  {', '.join(in_rule_order(r.rule for r in module.reaches))}"
    causes = Counter(
        cause
        for module in reaching
        for cause in sorted({_last_place(reach) for reach in module.reaches if reach.phase == "import"})
    )
    for (place, authority), count in causes.most_common(1):
        if count > 1:
            yield (
                f"{counted(count, 'module')} reach {authority} through {place} just by being imported; "
                "a scope's `allow-import-time` can accept that."
            )


def _last_place(reach: Reach) -> tuple[str, str]:
    places = [text.place(step) for step in reach.chain if step.path]
    return places[-1] if places else "", reach.authority


def _joined(lines: Iterator[str]) -> str:
    return "".join(f"{printable(line)}\n" for line in lines)
