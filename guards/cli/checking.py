"""`check`: chooses the files and the policies, runs the gate, and writes its report."""

import os
from argparse import Namespace
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path

from guards.cli import terminal
from guards.cli.selection import by_profile, engine_options, to_enforce
from guards.cli.status import Status
from guards.gate import verdict
from guards.policy.checkout import DISK, Checkout
from guards.policy.locating import find_policy
from guards.policy.model import Policy, PolicyError
from guards.policy.user_files import FileError
from guards.project.repository import repository_root
from guards.project.sources import relative
from guards.report import moving
from guards.report.formats import json_report, text
from guards.report.model import Report

_HOSTS = ("sarif", "github", "gitlab")
# pre-commit sets the second alone when a push starts a repository's history.
_PUSHED = ("PRE_COMMIT_TO_REF", "PRE_COMMIT_LOCAL_BRANCH")

Reports = Sequence[tuple[Path, Report]]
"""Each with the directory of its policy, in the work tree."""


def check(arguments: Namespace) -> Status:
    try:
        reports = _reports(arguments)
    except Exception as error:
        if arguments.format in _HOSTS:  # a host takes an empty file for a clean run, or for a broken one
            terminal.emit(_for_host(arguments.format, [_failure(arguments, error)]))
        raise
    start = Path.cwd() if arguments.recursive else reports[0][0]
    report = moving.joined([moving.moved(each, relative(folder, start)) for folder, each in reports])
    if arguments.format == "text":
        terminal.show(text.render(report, terminal.palette(), verbose=arguments.verbose))
    else:
        is_json = arguments.format == "json"
        terminal.emit(json_report.render(report) if is_json else _for_host(arguments.format, reports))
    terminal.tell(*text.errors(report.errors))
    return Status.FAILED if report.errors else Status.FINDINGS if report.findings else Status.CLEAN


def _reports(arguments: Namespace) -> Reports:
    rev = arguments.rev
    if rev is None and arguments.tracked:
        rev = next(filter(None, map(os.environ.get, _PUSHED)), None)
    since = None if arguments.base is None else verdict.Since(arguments.base, rev, arguments.tracked)
    if arguments.accept_weakening and since is None:
        raise PolicyError("--accept-weakening needs --base, which finds what there is to accept")
    with _checkout(arguments, rev) as checkout, engine_options(arguments) as options:
        options = replace(options, recursive=arguments.recursive)
        policies: list[Policy] = []

        def run(policy: Policy, paths: Sequence[Path]) -> Report:
            policies.append(policy)
            return verdict.run(policy, paths, options=options, since=since, select=arguments.select)

        config = arguments.config and checkout.in_copy(arguments.config)
        paths = [checkout.in_copy(path) for path in arguments.paths]
        if arguments.profile:
            if arguments.recursive or arguments.base:
                raise PolicyError(
                    "--profile stands in for a policy's scopes, so it takes no --recursive or --base"
                )
            policy, selecting = by_profile(arguments.profile, config, paths, checkout)
            found = [(policy.directory, run(policy, selecting))]
        elif arguments.recursive:
            from guards.gate import recursion

            start = config.parent if config else checkout.in_copy(Path())
            found = [*recursion.reports(paths or [start], config, checkout, run)]
        else:
            policy, selecting = to_enforce(config, paths, checkout)
            if since and policy.file is None:
                _refuse_policies_below(paths, checkout)
            found = [(policy.directory, run(policy, selecting))]
        if since:
            from guards.gate.base import Base, Command

            command = Command(arguments.config, arguments.paths, arguments.recursive, arguments.select)
            base = Base(command, since, checkout, options, accepting=arguments.accept_weakening)
            found += base.reports(policies)
        return [(checkout.in_work_tree(folder), report) for folder, report in found]


def _refuse_policies_below(paths: Sequence[Path], checkout: Checkout) -> None:
    """Paths that stand in for a policy would pass a change that the policies below them bar."""
    from guards.project.folders import Folders

    for path in paths:
        for file in Folders(checkout).policies_below(path.resolve()):
            raise PolicyError(f"--base would not apply {checkout.in_work_tree(file)}; add --recursive")


@contextmanager
def _checkout(arguments: Namespace, rev: str | None) -> Iterator[Checkout]:
    if rev is None and not arguments.tracked:
        yield DISK
        return
    from guards.project import checkouts

    start = _start(arguments)
    if rev is None:
        yield checkouts.tracked(start)
        return
    with checkouts.revision(start, rev) as checkout:
        try:
            yield checkout
        except PolicyError as error:  # the user has never heard of the copy
            copy, original = str(checkout.copy), str(checkout.original)
            raise PolicyError(
                f"at {rev}: {each.replace(copy, original)}" for each in error.problems
            ) from error


def _start(arguments: Namespace) -> Path:
    """The place that the command line is about."""
    named = Path(os.path.abspath(arguments.config or next(iter(arguments.paths), ".")))
    return (named if named.is_dir() else named.parent).resolve()


def _failure(arguments: Namespace, error: Exception) -> tuple[Path, Report]:
    """A report that holds what stopped the run, placed at the policy's file if there is one."""
    file = error.path if isinstance(error, FileError) else arguments.config
    with suppress(PolicyError, OSError):
        file = file or find_policy(_start(arguments))
    problems = error.problems if isinstance(error, PolicyError) else [f"{type(error).__name__}: {error}"]
    folder, name = (file.parent.resolve(), file.name) if file else (Path.cwd(), ".")
    return folder, Report.of_problems(name, problems)


def _for_host(name: str, reports: Reports) -> str:
    from guards.report.formats import github, gitlab, hosted, sarif

    shared = Path(os.path.commonpath([folder for folder, _ in reports]))
    top = repository_root(shared) or (Path.cwd() if shared.is_relative_to(Path.cwd()) else shared)
    report = moving.joined([hosted.rebased(each, relative(folder, top)) for folder, each in reports])
    return {"sarif": sarif.render, "github": github.render, "gitlab": gitlab.render}[name](report)
