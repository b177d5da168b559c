"""`change-surface`: a change that touches a scope may touch only what the scope's `only-with` lists."""

from collections.abc import Iterator, Sequence
from fnmatch import fnmatchcase

from guards import engine
from guards.history import Change
from guards.policy import Policy, Scope
from guards.report import Finding, fingerprint
from guards.wording import first_few

_RULE = "change-surface"


def check_changes(policy: Policy, changes: Sequence[Change]) -> Iterator[Finding]:
    for scope in policy.scopes:
        if scope.only_with is None:
            continue
        in_scope = engine.scope_files(policy, scope)
        for change in changes:
            if touched := [path for path in change.paths if in_scope(path)]:
                for path in change.paths:
                    if not in_scope(path) and not any(matches(glob, path) for glob in scope.only_with):
                        yield _finding(scope, change, touched, path)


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
