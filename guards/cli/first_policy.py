"""`init`: writes a first policy, and says what to do next."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from guards.cli.proposal import propose, workflows
from guards.cli.status import Status
from guards.gate import engine
from guards.policy import writing
from guards.policy.model import Policy, PolicyError, Scope
from guards.policy.reading import policy_from
from guards.policy.wording import counted, first_few
from guards.report.formats.escaping import printable
from guards.report.formats.reach_text import in_rule_order
from guards.report.model import Audit
from guards.rules.contracts import find_contracts

_ADOPT = "`authority-guard baseline` records the findings, so that only new ones fail."


def write_first_policy(
    directory: Path, modules: Sequence[str], options: engine.Options, *, lock: bool = False
) -> tuple[str, Status]:
    if lock and not modules:
        raise PolicyError("init --lock needs the modules to lock, as in `init --lock shop.pricing`")
    writing.require_none(directory)
    if modules:
        policy = policy_from({"scope": [{"modules": list(modules), "follow-types": True}]}, directory, "init")
        return _joined(*_adopt(_locked(policy, options) if lock else policy, options)), Status.CLEAN
    if found := tuple(workflows(Policy(directory), options)):
        return _joined(*_adopt(Policy(directory, scopes=found), options)), Status.CLEAN
    audit = engine.audit(Policy(directory), (), options)
    if scopes := propose(Policy(directory), audit, options):
        lines = [*_adopt(Policy(directory, scopes=tuple(scopes)), options)]
        lines.append("Remove from it any module that is meant to have authority.")
        if obstacles := [*_obstacles(audit, scopes)]:
            lines += ["", *obstacles, "To guard more, add a scope, clean or not.", _ADOPT]
        return _joined(*lines), Status.CLEAN
    message = _joined(
        f"No policy was written: no code in {counted(len(audit.modules), 'module')} is clean today.",
        *_obstacles(audit, ()),
        "`authority-guard init MODULE...` guards modules whether they are clean or not.",
        _ADOPT,
    )
    return message, Status.FAILED if audit.report.errors else Status.FINDINGS


def _locked(policy: Policy, options: engine.Options) -> Policy:
    from guards.rules.may_use import MayUse

    with engine.opened(policy, options) as analysis:
        used = (MayUse(analysis.answers, analysis.extent(each)).today() for each in policy.scopes)
        scopes = (replace(each, locked=True, may_use=next(used)) for each in policy.scopes)
        return replace(policy, scopes=tuple(scopes))


def _adopt(policy: Policy, options: engine.Options) -> Iterator[str]:
    """Nothing is written unless the policy can be checked."""
    report = engine.check(policy, (), options)
    if report.errors:
        raise PolicyError(map(str, report.errors))
    policy, remarks = _with_contracts(policy, options)
    file = writing.write(policy)
    yield f"Wrote a policy to {file.name}. It guards {counted(report.checked.modules, 'module')}:"
    for scope in policy.scopes:
        proviso = " (with `allow-import-time`)" if scope.allow_import_time else ""
        proviso += " (locked, under `check --base`)" if scope.locked else ""
        named = (
            f'every workflow, by `profile = "{scope.profile.name}"`'
            if scope.profile
            else first_few(scope.modules)
        )
        yield f"  {named}{proviso}"
    yield from remarks
    if report.ok:
        yield "`authority-guard check` passes."
    elif all(finding.rule == "unused-waiver" for finding in report.findings):
        yield f"`authority-guard check` shows {counted(len(report.findings), 'unused waiver')}."
    else:
        yield f"`authority-guard check` shows {counted(len(report.findings), 'finding')}."
        yield _ADOPT


def _with_contracts(policy: Policy, options: engine.Options) -> tuple[Policy, list[str]]:
    """Takes on the project's import-linter contracts, if they add nothing to the report."""
    file = find_contracts(policy.directory)
    if file is None:
        return policy, []
    wider = replace(policy, contracts=file, parent_imports=False)
    report = engine.check(wider, (), options)
    broken = [finding.message for finding in report.findings if finding.rule == "import-contract"]
    if obstacles := [*map(str, report.errors), *broken]:
        return policy, [
            f"The contracts in {file} are left out: {obstacles[0]}.",
            f'To run them, add `contracts = "{file}"` and `parent-imports = false`.',
        ]
    return wider, [f"It also runs the contracts in {file}, as `lint-imports` does."]


def _obstacles(audit: Audit, scopes: Sequence[Scope]) -> Iterator[str]:
    """What could not be read, and the unguarded modules whose own code breaks the fewest rules."""
    for error in audit.report.errors[:3]:
        yield f"Not checked: {error}"
    left = [
        (in_rule_order(reach.rule for reach in module.reaches if reach.phase == "call"), module)
        for module in audit.modules
        if not any(scope.holds(module.module) for scope in scopes)
    ]
    left.sort(key=lambda pair: (len(pair[0]), -pair[1].symbols))
    if nearest := [(module.module, rules) for rules, module in left if rules][:5]:
        yield "Nearest to clean:"
        width = max(len(name) for name, _ in nearest)
        yield from (f"  {name:{width}}  {', '.join(rules)}" for name, rules in nearest)


def _joined(*lines: str) -> str:
    return "".join(f"{printable(line)}\n" for line in lines)
