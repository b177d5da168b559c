"""`change-surface`: a change that touches a scope may touch only what the scope's `only-with` lists."""

import os
from collections.abc import Callable, Iterator, Sequence
from fnmatch import fnmatchcase
from pathlib import Path

from guards.policy.model import Policy, Scope
from guards.policy.wording import first_few
from guards.project.history import Change
from guards.project.sources import root_directories
from guards.rules.findings import Finding, fingerprint

_RULE = "change-surface"


def check_changes(policy: Policy, changes: Sequence[Change]) -> Iterator[Finding]:
    for scope in policy.scopes:
        if scope.only_with is None:
            continue
        in_scope = _scope_files(policy, scope)
        for change in changes:
            if touched := [path for path in change.paths if in_scope(path)]:
                for path in change.paths:
                    if not in_scope(path) and not any(matches(glob, path) for glob in scope.only_with):
                        yield _finding(scope, change, touched, path)


def _scope_files(policy: Policy, scope: Scope) -> Callable[[str], bool]:
    """Tells whether a path belongs to the scope, by its place alone: the file may be gone."""
    roots = root_directories(policy)

    def holds(path: str) -> bool:
        file = Path(os.path.normpath(policy.directory / path))
        for root in roots:
            if file.is_relative_to(root) and file != root:
                *folders, name = file.relative_to(root).parts
                stem = name.removesuffix(".py") if name.endswith(".py") else "__init__"
                if scope.holds(".".join(folders if stem == "__init__" else [*folders, stem])):
                    return True
        return False

    return holds


def matches(glob: str, path: str) -> bool:
    """`*` stays within one name, `**` spans folders, and `docs/` is short for `docs/**`."""
    parts = (glob + "**" if glob.endswith("/") else glob).split("/")
    return _matches([part for part in parts if part != "."], path.split("/"))


def _matches(parts: list[str], names: list[str]) -> bool:
    if not parts or not names:
        return not parts and not names
    if names[0] == ".." != parts[0]:  # no wildcard leaves the policy's directory
        return False
    if parts[0] == "**":
        return len(parts) == 1 or _matches(parts[1:], names) or _matches(parts, names[1:])
    return fnmatchcase(names[0], parts[0]) and _matches(parts[1:], names[1:])


def _finding(scope: Scope, change: Change, touched: list[str], path: str) -> Finding:
    what = f"commit {change.commit[:10]} ({change.subject})" if change.commit else "the uncommitted change"
    symbol = change.commit or "uncommitted"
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
