"""Chooses one name for a file that lies below two roots.

With the roots `.` and `src`, the file `src/shop/tax.py` has the *short* name `shop.tax` and the *long* name
`src.shop.tax`. It is one module, and its other name is an *alias*. The module takes the name that the policy
uses, so that a scope holds it and a baseline knows it. By default, that is the short one.
"""

import sys
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from guards.policy.model import Policy
from guards.policy.names import lineage
from guards.project.files import File, Form, Parts, as_name
from guards.project.roots import Root


class Named(NamedTuple):
    file: File
    root: Root
    name: str
    alias: str = ""


class Naming:
    def __init__(self, policy: Policy, files: Mapping[Root, list[File]]) -> None:
        self._files = files
        self._named = set(_names_in(policy))
        self._named_within = {each for name in self._named for each in lineage(name)}
        self._prefixes = {root: prefix_of(root, [*files]) for root in files}
        self._packages = {root for root in files if any(each.is_package for each in _at_top(files[root]))}
        self._hiding = self._hiding_folders()
        self.rivals: dict[str, dict[Root, str]] = defaultdict(dict)
        """For a top-level name that several roots have, the long name that it goes by in an inferred one."""

    def named(self) -> Iterator[Named]:
        repeated = self._repeated()
        for root, files in self._files.items():
            for file in files:
                short, long = (*root.package, *file.name), self.long_name(root, file.name)
                if not (short and self._prefixes[root]):
                    yield Named(file, root, ".".join(long))
                    continue
                long_top = ".".join(long[: len(long) - len(short) + max(len(root.package), 1)])
                if root.inferred and short[0] in repeated:
                    self.rivals[short[0]][root] = long_top
                    yield Named(file, root, ".".join(long))
                else:
                    yield from self._chosen(Named(file, root, ".".join(short), ".".join(long)), long_top)

    def long_name(self, root: Root, name: Parts) -> Parts:
        long = (*(self._prefixes[root] or root.package), *name)
        is_in_folder = bool(self._prefixes[root]) or not root.inferred
        return (
            (f"{long[0]}-project", *long[1:]) if long and long[0] in self._hiding and is_in_folder else long
        )

    def _chosen(self, short: Named, long_top: str) -> Iterator[Named]:
        top = short.name.partition(".")[0]
        is_standard = top in sys.stdlib_module_names  # Python looks there before any installed project
        long = short._replace(name=short.alias, alias="" if is_standard else short.name)
        if not self._is_spelt(long_top, top):
            by_default = (is_standard and short.root.inferred) or (
                short.root in self._packages and not short.root.package
            )
            yield long if by_default and top not in self._named_within else short
        elif top in self._named_within and top != long_top.partition(".")[0]:
            yield from (short._replace(alias=""), long._replace(alias=""))  # each name has a scope to serve
        else:
            yield long

    def _is_spelt(self, long_top: str, top: str) -> bool:
        return long_top in self._named_within or not self._named.isdisjoint(set(lineage(long_top)) - {top})

    def _repeated(self) -> set[str]:
        """The top-level names below which two roots have one module, as `tests.conftest`."""
        if not any(root.inferred for root in self._files):
            return set()
        counts = Counter(
            name
            for root, files in self._files.items()
            for name in {(*root.package, *file.name) for file in files if file.form is not Form.NATIVE}
        )
        return {name[0] for name, count in counts.items() if name and count > 1}

    def _hiding_folders(self) -> set[str]:
        """In `shop/src/shop`, the outer `shop` is a project's folder, and gives way to the package."""
        outer = {each.name for root, files in self._files.items() if not root.inferred for each in files}
        return {
            prefix[0]
            for root, prefix in self._prefixes.items()
            if root.inferred and prefix and prefix[:1] not in outer
            if any((*root.package, *each.name)[:1] == prefix[:1] for each in self._files[root])
            if not self._is_spelt(".".join(prefix if root.package else (*prefix, prefix[0])), prefix[0])
        }


def prefix_of(root: Root, roots: list[Root]) -> Parts:
    """The root's own name, as seen from the outermost root that holds it."""
    around = (each for each in roots if root.folder.is_relative_to(each.folder))
    outer = min(around, key=lambda each: len(each.folder.parts))
    return () if outer == root else (*outer.package, *as_name(*root.folder.relative_to(outer.folder).parts))


def _at_top(files: list[File]) -> Iterator[File]:
    return (each for each in files if len(each.parts) == 1)


def _names_in(policy: Policy) -> Iterator[str]:
    yield from (*policy.trusted, *policy.opaque_arguments, *(name for name, _ in policy.authorities))
    for scope in policy.scopes:
        yield from (*scope.modules, *scope.exclude, *scope.allow_import_time, *scope.static_tables)
