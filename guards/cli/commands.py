"""What each command does. A module that only some runs need is imported where it is used."""

from argparse import Namespace
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from guards.cli import terminal
from guards.cli.checking import check
from guards.cli.selection import engine_options, to_enforce, to_explore
from guards.cli.status import Status
from guards.gate import engine
from guards.policy import profiles
from guards.policy.model import PolicyError
from guards.policy.names import did_you_mean
from guards.policy.rulebook import CUSTOM_PREFIX
from guards.policy.wording import counted
from guards.project.errors import Error
from guards.report import baseline
from guards.report.formats import json_report, reach_text, text
from guards.report.selection import Selection
from guards.rules import manual


def audit(arguments: Namespace) -> Status:
    policy = to_explore(arguments.config, arguments.paths)
    selection = Selection(policy, arguments.select)
    with engine_options(arguments) as options:
        found = selection.audit(engine.audit(policy, arguments.paths, options))
    if arguments.format == "text":
        rendered = reach_text.render_audit(found, terminal.palette())
    elif arguments.format == "json":
        rendered = json_report.render_audit(found)
    else:
        from guards.report.formats import audit_page

        names = [path.resolve().name for path in arguments.paths or [policy.directory]]
        rendered = audit_page.render(found, ", ".join(names))
    return _finish(rendered, found.report.errors, for_people=arguments.format == "text")


def diff(arguments: Namespace) -> Status:
    from guards.cli.diffing import show_diff

    return show_diff(arguments)


def why(arguments: Namespace) -> Status:
    policy = to_explore(arguments.config)
    selection = Selection(policy, arguments.select)
    with engine_options(arguments) as options:
        reaches, errors = engine.why(policy, arguments.symbol, options)
    reaches = selection.reaches(reaches)
    if arguments.format == "json":
        return _finish(json_report.render_why(arguments.symbol, reaches, errors), errors, for_people=False)
    rendered = reach_text.render_why(arguments.symbol, reaches, not errors, terminal.palette())
    return _finish(rendered + text.selection(selection.rules, end="\n"), errors)


def record_baseline(arguments: Namespace) -> Status:
    policy, _ = to_enforce(arguments.config)
    old = baseline.read(policy.directory, merging=arguments.prune)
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
        message, status = write_first_policy(Path.cwd(), arguments.modules, options, lock=arguments.lock)
    return _finish(message, status=status)


def explain(arguments: Namespace) -> Status:
    from guards.report.formats import explanation

    name = arguments.rule
    if name is None:
        return _finish(explanation.index())
    if name in profiles.names():
        return _finish(explanation.profile(profiles.profile(name)))
    if name not in manual.rules() and not name.startswith(CUSTOM_PREFIX):
        hint = (
            did_you_mean(name, [*manual.rules(), *profiles.names()])
            or "; `authority-guard explain` lists the rules"
        )
        raise PolicyError(f"unknown rule {name!r}{hint}")
    return _finish(explanation.as_text(manual.rule(name)))


def fix(arguments: Namespace) -> Status:
    from guards.cli import fixing

    return fixing.fix(arguments)


def server(arguments: Namespace) -> Status:
    from guards.server.protocol import serve

    options = engine.Options(cache=not arguments.no_cache, jobs=arguments.jobs, python=arguments.python)
    return Status.CLEAN if serve(arguments.config, options) else Status.FINDINGS


COMMANDS: Mapping[str, Callable[[Namespace], Status]] = {
    "check": check,
    "audit": audit,
    "diff": diff,
    "why": why,
    "init": init,
    "baseline": record_baseline,
    "explain": explain,
    "fix": fix,
    "server": server,
}


def _finish(
    rendered: str, errors: Sequence[Error] = (), status: Status = Status.CLEAN, *, for_people: bool = True
) -> Status:
    (terminal.show if for_people else terminal.emit)(rendered)
    terminal.tell(*text.errors(errors))
    return Status.FAILED if errors else status
