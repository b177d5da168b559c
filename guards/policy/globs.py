"""Patterns for paths: `*` stays within one name, `**` spans folders, and `docs/` is short for `docs/**`."""

import posixpath
from collections.abc import Callable, Iterable
from fnmatch import fnmatchcase


def any_matches(globs: Iterable[str], path: str) -> bool:
    return any(_matches(_parts(glob), path.split("/"), fnmatchcase) for glob in globs)


def reach_into(globs: Iterable[str], folder: str) -> bool:
    """Whether one may match a path below the folder."""
    starts = (parts[:end] for parts in map(_parts, globs) for end in range(1, len(parts) + 1))
    return any(_matches(each, folder.split("/"), fnmatchcase) for each in starts)


def covers(wide: str, narrow: str) -> bool:
    """Whether `wide` is sure to match every path that `narrow` does."""
    return _matches(_parts(wide), _parts(narrow), lambda name, part: name != "**" and covers_name(part, name))


def covers_name(wide: str, narrow: str) -> bool:
    """The same, for patterns of one name. A `*` in `narrow` can only be matched by a `*`."""
    if not any(mark in narrow for mark in "*?["):
        return fnmatchcase(narrow, wide)
    is_plain = not any(mark in wide for mark in "?[") and ("[" not in narrow or wide == "*")
    return wide == narrow or (is_plain and fnmatchcase(narrow, wide))


def rebased(glob: str, folder: str) -> str:
    """The same pattern, as seen from where the path `folder` starts."""
    return posixpath.normpath(posixpath.join(folder, *_parts(glob)))


def _parts(glob: str) -> list[str]:
    return [part for part in (glob + "**" if glob.endswith("/") else glob).split("/") if part != "."]


def _matches(parts: list[str], names: list[str], fits: Callable[[str, str], bool]) -> bool:
    if not parts or not names:
        return not parts and not names
    if names[0] == ".." != parts[0]:  # no wildcard leaves the policy's directory
        return False
    if parts[0] == "**":
        return len(parts) == 1 or _matches(parts[1:], names, fits) or _matches(parts, names[1:], fits)
    return fits(names[0], parts[0]) and _matches(parts[1:], names[1:], fits)
