"""What each command does. A module that only some runs need is imported where it is used."""

from argparse import Namespace
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from guards.cli import terminal
from guards.cli.selection import engine_options, to_enforce, to_explore
from guards.cli.status import Status
from guards.gate import engine, verdict
from guards.policy.model import Policy, PolicyError
from guards.policy.names import did_you_mean
from guards.policy.rulebook import CUSTOM_PREFIX
from guards.policy.wording import counted
from guards.project.errors import Error
from guards.project.repository import repository_root
from guards.report import baseline
from guards.report.formats import json_report, reach_text, text
from guards.report.model import Report
from guards.rules import manual


def check(arguments: Namespace) -> Status:
    policy, paths = to_enforce(arguments.config, arguments.paths)
    with engine_options(arguments) as options:
        report = verdict.run(policy, paths, options=options, base=arguments.base)
    if arguments.format == "text":
        rendered = text.render(report, _palette())
    elif arguments.format == "json":
        rendered = json_report.render(report)
    else:
        rendered = _for_host(arguments.format, report, policy)
    return _finish(rendered, report.errors, Status.FINDINGS if report.findings else Status.CLEAN)


def audit(arguments: Namespace) -> Status:
    policy = to_explore(arguments.config, arguments.paths)
    with engine_options(arguments) as options:
        found = engine.audit(policy, arguments.paths, options)
    if arguments.format == "text":
        rendered = reach_text.render_audit(found, _palette())
    elif arguments.format == "json":
        rendered = json_report.render_audit(found)
    else:
        from guards.report.formats import audit_page

        names = [path.resolve().name for path in arguments.paths or [policy.directory]]
        rendered = audit_page.render(found, ", ".join(names))
    return _finish(rendered, found.report.errors)


def why(arguments: Namespace) -> Status:
    with engine_options(arguments) as options:
        reaches, errors = engine.why(to_explore(arguments.config), arguments.symbol, options)
    if arguments.format == "json":
        return _finish(json_report.render_why(arguments.symbol, reaches, errors), errors)
    return _finish(reach_text.render_why(arguments.symbol, reaches, not errors, _palette()), errors)


def record_baseline(arguments: Namespace) -> Status:
    policy, _ = to_enforce(arguments.config)
    old = baseline.read(policy.directory)
    with engine_options(arguments) as options:
        report = engine.check(policy, (), replace(options, upgrading=old.is_outdated))
    if report.errors:
        terminal.tell(*text.errors(report.errors), f"{baseline.FILE} was not written, because of the above.")
        return Status.FAILED
    still = baseline.pruned(old, report.findings)
    new = still if arguments.prune else baseline.of(report.findings)
    baseline.write(policy.directory, new)
    kept, added, removed = still.uses, new.uses - still.uses, max(old.uses - still.uses, 0)
    lines = [
        f"{baseline.FILE} records {counted(kept + added, 'use')} in {counted(len(new.entries), 'finding')}: "
        f"{added:,} added, {removed:,} removed."
    ]
    if left := baseline.apply(policy.directory, new, report, whole=False).findings:
        rules = ", ".join(sorted({finding.rule for finding in left}))
        lines.append(f"`authority-guard check` still has {counted(len(left), 'finding')} to mend ({rules}).")
    return _finish("\n".join((*lines, "")))


def init(arguments: Namespace) -> Status:
    from guards.cli.first_policy import write_first_policy

    if arguments.config:
        raise PolicyError("init takes no --config: it writes the policy in the working directory")
    with engine_options(arguments) as options:
        message, status = write_first_policy(Path.cwd(), arguments.modules, options)
    return _finish(message, status=status)


def explain(arguments: Namespace) -> Status:
    from guards.report.formats import explanation

    name = arguments.rule
    if name is None:
        return _finish(explanation.index())
    if name not in manual.rules() and not name.startswith(CUSTOM_PREFIX):
        hint = did_you_mean(name, manual.rules()) or "; `authority-guard explain` lists the rules"
        raise PolicyError(f"unknown rule {name!r}{hint}")
    return _finish(explanation.as_text(manual.rule(name)))


COMMANDS: Mapping[str, Callable[[Namespace], Status]] = {
    "check": check,
    "audit": audit,
    "why": why,
    "init": init,
    "baseline": record_baseline,
    "explain": explain,
}


def _for_host(name: str, report: Report, policy: Policy) -> str:
    from guards.report.formats import github, gitlab, hosted, sarif

    top = repository_root(policy.directory) or Path.cwd()
    inside = policy.directory.is_relative_to(top)
    report = hosted.rebased(report, policy.directory.relative_to(top).as_posix() if inside else ".")
    return {"sarif": sarif.render, "github": github.render, "gitlab": gitlab.render}[name](report)


def _palette() -> text.Palette:
    return text.COLOUR if terminal.wants_colour() else text.PLAIN


def _finish(rendered: str, errors: Sequence[Error] = (), status: Status = Status.CLEAN) -> Status:
    terminal.show(rendered)
    terminal.tell(*text.errors(errors))
    return Status.FAILED if errors else status
