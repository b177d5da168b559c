"""Which modules the name in an import statement may stand for."""

import re
import sys
from collections import defaultdict
from functools import cached_property

from guards.policy.names import lineage
from guards.project.files import Form
from guards.project.roots import Root
from guards.project.sources import Source, Sources

_IMPORTED_TOP = re.compile(
    rb"^[ \t]*(?:from[ \t]+(\.|\w+)[\w. \t]*?import\b|import[ \t]+(\w+))", re.MULTILINE
)


def absolute(importer: str, imported: str, *, is_package: bool) -> str:
    """Resolves leading dots. A name that climbs out of the top package keeps them, and so is missing."""
    rest = imported.lstrip(".")
    level = len(imported) - len(rest)
    if not level:
        return imported
    package = importer.split(".")[: -(level - is_package) or None]
    return ".".join([*package, rest] if rest else package) if package else imported


class ImportNames:
    def __init__(self, sources: Sources) -> None:
        self._sources = sources

    def described(self) -> object:
        """All that `places` depends on. Roots go by number, so that a commit's copy has the same."""
        sources, scripts = self._sources, self.scripts
        numbers: dict[Root | None, int] = {root: number for number, root in enumerate(sources.roots)}
        rivals = [
            (top, numbers[root], name)
            for top, names in sources.naming.rivals.items()
            for root, name in names.items()
        ]
        modules = [
            (
                each.name,
                each.alias,
                each.path,
                each.name in scripts,
                numbers.get(each.root) if rivals else None,
            )
            for each in sources.modules.values()
        ]
        return modules, rivals

    def places(self, importer: Source, imported: str) -> tuple[str, ...]:
        """There are several where it depends on how the program is started."""
        sources = self._sources
        if imported.startswith("."):
            name = absolute(importer.name, imported, is_package=importer.is_package)
            if name.startswith(".") and importer.alias:
                name = absolute(importer.alias, imported, is_package=importer.is_package)
            return (sources.canonical(name),)
        top, dot, rest = imported.partition(".")
        names = [sources.canonical(imported)]
        if rivals := sources.naming.rivals.get(top):
            names = names if top in sources.modules or top in sys.stdlib_module_names else []
            if importer.root in rivals and top not in sys.stdlib_module_names:
                names = [rivals[importer.root] + dot + rest]
            elif not names:
                names = [each + dot + rest for each in rivals.values()]
        if sibling := self._sibling(importer, top):
            has_other = top in sys.stdlib_module_names or sources.canonical(top) in sources.modules
            names = [*(names if has_other or importer.form is Form.MODULE else ()), sibling + dot + rest]
        return tuple(dict.fromkeys(names))

    def passed(self, imported: str) -> list[str]:
        """The packages that are run on the way to an alias, as `src` is by `import src.shop`."""
        modules = self._sources.modules
        names = [*lineage(imported)]
        if self._sources.aliases.keys().isdisjoint(names):
            return []
        return [name for name in names[1:] if name in modules and modules[name].path]

    def _sibling(self, importer: Source, top: str) -> str | None:
        """Python looks first in the folder of the script that it was started with."""
        folder = importer.name.rpartition(".")[0]
        sibling = self._sources.modules.get(f"{folder}.{top}")
        if sibling is None or not sibling.path or sibling is importer or top in sys.builtin_module_names:
            return None
        return sibling.name if importer.name in self.scripts else None

    @cached_property
    def scripts(self) -> frozenset[str]:
        """The modules in subfolders that may be run by their path.

        One that imports from its own package cannot be. Of the rest, these may: those with no name to be
        imported by, those that test for `__main__`, and all in a folder with no sign of being a package.
        """
        by_folder: dict[str, list[Source]] = defaultdict(list)
        for each in self._sources.files():
            if "." in each.name and not each.is_package:
                by_folder[each.name.rpartition(".")[0]].append(each)
        found = set()
        for folder, files in by_folder.items():
            texts, top = dict(self._sources.texts(files)), folder.partition(".")[0]
            is_package = bool(self._sources.modules[folder].path) or any(
                _imports_from(top, data) for data in texts.values()
            )
            for each in files:
                data = texts.get(each.name, b"")
                is_run = b"__main__" in data and not _imports_from(top, data)
                if is_run or not is_package or each.form is not Form.MODULE:
                    found.add(each.name)
        return frozenset(found)


def _imports_from(package: str, data: bytes) -> bool:
    names = (b".", package.encode(errors="replace"))
    return any((match[1] or match[2]) in names for match in _IMPORTED_TOP.finditer(data))
