"""`change-surface`: what else a change that touches a scope may touch, by `only-with` and `never-with`."""

import os
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from guards.policy import globs
from guards.policy.model import Policy, Scope
from guards.policy.wording import first_few
from guards.project.files import File, Form, Parts, as_name
from guards.project.history import Change
from guards.project.modules import Modules
from guards.project.roots import roots_of
from guards.rules.extent import matches
from guards.rules.findings import Finding, fingerprint

_RULE = "change-surface"


def check_changes(policy: Policy, modules: Modules, changes: Sequence[Change]) -> Iterator[Finding]:
    """`only-with` holds each change on its own."""
    for scope in policy.scopes:
        if scope.only_with is None:
            continue
        in_scope = _scope_files(policy, modules, scope)
        for change in changes:
            if touched := [path for path in change.paths if in_scope(path)]:
                for path in change.paths:
                    if not in_scope(path) and not globs.any_matches(scope.only_with, path):
                        yield _finding(scope, change.commit or "uncommitted", _named(change), touched, path)


def check_whole_change(policy: Policy, modules: Modules, paths: Sequence[str]) -> Iterator[Finding]:
    """`never-with` holds all that differs from the merge base, however it is split into commits."""
    for scope in (each for each in policy.scopes if each.never_with):
        in_scope = _scope_files(policy, modules, scope)
        patterns = [*scope.never_with, *(f"{each}/" for each in scope.never_with)]  # a folder, with its files
        submodules = (path for path in paths if (policy.directory / path).is_dir())
        reached = {path for path in submodules if globs.reach_into(patterns, path)}
        barred = [path for path in paths if path in reached or globs.any_matches(patterns, path)]
        if touched := [path for path in paths if barred and path not in barred and in_scope(path)]:
            for path in barred:
                found = _finding(scope, "never-with", "the change since the merge base", touched, path)
                yield replace(found, fix="`never-with` bars this: make it in a pull request of its own")


def _scope_files(policy: Policy, modules: Modules, scope: Scope) -> Callable[[str], bool]:
    """Tells whether a path belongs to the scope, by its place alone: the file may be gone."""
    roots, sources = roots_of(policy), modules.sources
    symbols = (
        name for entry in scope.modules for name in matches(entry, modules) if name not in sources.modules
    )
    shared = {sources.modules[home].path for home in map(sources.home, filter(scope.holds, symbols)) if home}

    def holds(path: str) -> bool:
        if path in shared:  # the scope holds some of its symbols
            return True
        file = Path(os.path.normpath(policy.directory / path))
        for root in roots:
            if file.is_relative_to(root.folder) and file != root.folder:
                parts = file.relative_to(root.folder).parts
                names = (".".join((*root.package, *name)) for name in _names_of(parts))
                if any(map(scope.may_hold_below if file.is_dir() else scope.holds, names)):
                    return True
        # git names a submodule for all that is in it.
        held = (each for each in sources.files() if scope.holds(each.name) or each.path in shared)
        return file.is_dir() and any(Path(each.file).is_relative_to(file) for each in held)

    return holds


def _names_of(parts: Parts) -> list[Parts]:
    """A file that is no module belongs to its package, or is a script."""
    if parts[-1].partition(".")[2] == "py":
        return [File(parts, "", Form.MODULE).name]
    return [File(parts, "", Form.SCRIPT).name, as_name(*parts)]


def _named(change: Change) -> str:
    return f"commit {change.commit[:10]} ({change.subject})" if change.commit else "the uncommitted change"


def _finding(scope: Scope, symbol: str, what: str, touched: list[str], path: str) -> Finding:
    return Finding(
        rule=_RULE,
        path=path,
        line=1,
        column=1,
        scope=scope.name,
        symbol=symbol,
        authority=path,
        phase="call",
        message=f"{what} touches {path} together with the guarded {first_few(touched, 2)}",
        fingerprint=fingerprint(scope.name, _RULE, symbol, path),
    )
