"""The import graph that the contracts are checked against."""

from collections.abc import Callable, Mapping, Sequence
from itertools import pairwise

import grimp

from guards.policy.names import did_you_mean, lineage, within_any
from guards.rules.contracts.configuration import Configuration, ConfigurationError
from guards.rules.contracts.imports import Import


class Imports:
    """The modules under the root packages, and the statements behind each edge between modules."""

    def __init__(
        self,
        configuration: Configuration,
        modules: Mapping[str, str],
        imports_of: Callable[[str], Sequence[Import]],
    ) -> None:
        self._roots = configuration.roots
        for root in self._roots:
            if root not in modules:
                hint = did_you_mean(root, modules)
                raise ConfigurationError(f"root package {root!r} is not in the policy's roots{hint}")
        self.files = _seen_by_grimp(modules, self._roots)
        self.statements: dict[tuple[str, str], list[Import]] = {}
        with_outside = configuration.enabled("include_external_packages")
        runtime_only = configuration.enabled("exclude_type_checking_imports")
        for importer, file in self.files.items():
            for statement in imports_of(importer) if file else ():
                if statement.type_checking and runtime_only:
                    continue
                imported = self._inside(statement.imported)
                if imported is None and with_outside:
                    imported = self._outside(statement.imported)
                if imported is not None:
                    self.statements.setdefault((importer, imported), []).append(statement)

    def graph(self) -> grimp.ImportGraph:
        """A new graph each time, since a contract edits the one that it checks."""
        graph = grimp.ImportGraph()
        for module in self.files:
            graph.add_module(module)
        for module in sorted({imported for _, imported in self.statements} - self.files.keys()):
            graph.add_module(module, is_squashed=True)
        for (importer, imported), (first, *_) in self.statements.items():
            graph.add_import(importer=importer, imported=imported, line_number=first.line, line_contents="-")
        return graph

    def written(self, chain: Sequence[str]) -> list[tuple[str, str]]:
        """The links of a chain that a statement makes. The others lead to a parent package."""
        return [link for link in pairwise(chain) if link in self.statements]

    def add_parents(self, graph: grimp.ImportGraph, is_target: Callable[[str], bool]) -> None:
        """Link each module to its package, whose `__init__.py` runs when the module is imported.

        No link ends at a contract's target: to lie inside a package is not to import it.
        """
        for module in self.files:
            for package in lineage(module.rpartition(".")[0]):
                if self.files.get(package) and not is_target(package):
                    graph.add_import(importer=module, imported=package)
                    break

    def _inside(self, name: str) -> str | None:
        """As grimp has it: the name is a module, or is directly in one."""
        return next((each for each in (name, name.rpartition(".")[0]) if each in self.files), None)

    def _outside(self, name: str) -> str | None:
        """As grimp names it: the shortest prefix that is not above a root package.

        For a name that is missing from a root package, that is the package, unless it has a dotted name.
        """
        if within_any(name, [root for root in self._roots if "." in root]):
            return None
        above = {package for root in self._roots for package in lineage(root.rpartition(".")[0])}
        return next((prefix for prefix in reversed([*lineage(name)]) if prefix not in above), None)


def _seen_by_grimp(modules: Mapping[str, str], roots: Sequence[str]) -> dict[str, str]:
    """It enters only folders that are named as identifiers, and inside a package, only other packages."""
    seen: dict[str, str] = {}
    for name, file in sorted(modules.items()):
        package, _, last = name.rpartition(".")
        is_folder = not file or file.endswith("/__init__.py")
        is_orphan = not file and bool(seen.get(package))
        if name in roots or (package in seen and not is_orphan and (last.isidentifier() or not is_folder)):
            seen[name] = file
    holding = {each for name, file in seen.items() if file for each in lineage(name)}
    return {name: file for name, file in seen.items() if name in holding}
