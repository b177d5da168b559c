"""One version of a project, as one policy reads it."""

from functools import cache
from pathlib import Path
from typing import NamedTuple

from guards.gate.analysis import Analysis
from guards.infer.values import SymbolId
from guards.policy.model import Scope
from guards.project.sources import relative
from guards.rules.findings import Step


class Address(NamedTuple):
    path: str
    name: str = ""
    """As in `Class.method`. The statements of the module itself have none."""


class Version:
    def __init__(self, analysis: Analysis, folder: Path) -> None:
        """Addresses start from `folder`, the place of the change's policy in this version."""
        self.analysis = analysis
        self.policy = analysis.policy
        self.folder = folder
        self._paths = {each.name: relative(each.file, folder) for each in analysis.sources.files()}
        self._names = {path: name for name, path in self._paths.items()}
        self.linked = cache(analysis.linked)
        self.held = cache(self._find_held)

    def address(self, name: str) -> Address:
        """A name from outside the project has no path."""
        home = self.analysis.sources.home(name)
        if home is None or home not in self._paths:
            return Address("", name)
        return Address(self._paths[home], name[len(home) + 1 :])

    def has(self, address: Address) -> bool | None:
        """None if the file is no module here."""
        if address.path not in self._names:
            return None
        symbols = self.analysis.modules[self._names[address.path]].facts.symbols
        return not address.name or any(each.name == address.name for each in symbols)

    def step(self, address: Address) -> Step:
        if address.path not in self._names:
            return Step(address.name or address.path, address.path, 1)
        module = self.analysis.modules[self._names[address.path]]
        offset = next((each.offset for each in module.facts.symbols if each.name == address.name), 0)
        name = f"{module.name}.{address.name}".removesuffix(".")
        return Step(name, address.path, module.lines.place(offset)[0])

    def _find_held(self, scope: Scope) -> frozenset[Address]:
        modules, extent = self.analysis.modules, self.analysis.extent(scope)
        if scope.view.entry_points:
            symbols = [each.symbol for each in self.linked(scope)[0].roots if each.symbol]
            whole = []
        else:
            names = list(filter(extent.touches, self._paths))
            modules.request(names)
            everything = (SymbolId(name, key) for name in names for key in modules[name].symbols)
            symbols = list(filter(extent.holds, everything))
            whole = [Address(self._paths[name]) for name in names if extent.holds_module(name)]
        own = (each for each in symbols if each.module in self._paths)
        found = (
            Address(self._paths[each.module], modules[each.module].symbols[each.key].name) for each in own
        )
        return frozenset((*whole, *found))
