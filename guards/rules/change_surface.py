"""`change-surface`: a change that touches a scope may touch only what the scope's `only-with` lists."""

import os
from collections.abc import Callable, Iterator, Sequence
from fnmatch import fnmatchcase
from pathlib import Path

from guards.policy.model import Policy, Scope
from guards.policy.wording import first_few
from guards.project.files import File, Form, Parts, as_name
from guards.project.history import Change
from guards.project.roots import roots_of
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
    roots = roots_of(policy)

    def holds(path: str) -> bool:
        file = Path(os.path.normpath(policy.directory / path))
        for root in roots:
            if file.is_relative_to(root.folder) and file != root.folder:
                parts = file.relative_to(root.folder).parts
                names = (".".join((*root.package, *name)) for name in _names_of(parts))
                if any(map(scope.holds, names)):
                    return True
        # git names a submodule for all that is in it.
        return file.is_dir() and any(
            root.folder.joinpath(*name.split(".")).is_relative_to(file)
            for root in roots
            for name in scope.modules
            if any(map(Path.exists, _places_of(root.folder, name)))
        )

    return holds


def _names_of(parts: Parts) -> list[Parts]:
    """A file that is no module belongs to its package, or is a script."""
    if parts[-1].partition(".")[2] == "py":
        return [File(parts, "", Form.MODULE).name]
    return [File(parts, "", Form.SCRIPT).name, as_name(*parts)]


def _places_of(root: Path, module: str) -> tuple[Path, Path]:
    place = root.joinpath(*module.split("."))
    return place, place.with_name(f"{place.name}.py")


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
