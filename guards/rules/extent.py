"""What a scope holds, once its patterns and symbols are matched with the project."""

from functools import cache

from guards.infer.values import SymbolId
from guards.policy.model import Scope
from guards.policy.names import Names, lineage, pattern, within_any
from guards.project.modules import Module, Modules
from guards.project.sources import is_named_like_a_test
from guards.reach.test_modules import TestModules

PACKAGE_FILE = ".__init__"


class Extent:
    def __init__(
        self, modules: Modules, scope: Scope, tests: TestModules, *, with_tests: bool = False
    ) -> None:
        self.scope = scope
        self._modules = modules
        self._sources = modules.sources
        self.tests = tests
        self._with_tests = with_tests
        self._named = {name for entry in scope.modules for name in matches(entry, modules)}
        self._named.update(name for entry in scope.modules for name in _unread_homes(entry, modules))
        self._named_out = {name for entry in scope.exclude for name in matches(entry, modules)}
        self._held, self._excluded = Names(self._named), Names(self._named_out)
        self._with_symbols = self._homes_of_symbols(self._named)
        self._with_gaps = self._homes_of_symbols(self._named_out)
        self.holds_module = cache(self._holds_module)

    def described(self) -> object:
        """All that `holds` depends on."""
        touched = [name for name in self._sources.modules if self.touches(name)]
        return touched, sorted(self._named), sorted(self._named_out)

    def _homes_of_symbols(self, names: set[str]) -> set[str | None]:
        return {self._sources.home(name) for name in names if name not in self._sources.modules}

    def _holds_module(self, name: str) -> bool:
        return name in self._held and name not in self._excluded and not self.leaves_out(name)

    def leaves_out(self, name: str) -> bool:
        """Whether this is a test module, which the scope would hold but does not name as a test."""
        if self._with_tests or not (is_named_like_a_test(name) and name in self._held):
            return False
        is_asked_for = any(
            each in self.scope.modules or (each in self._named and not self._is_swept_in(each))
            for each in lineage(name)
            if is_named_like_a_test(each)
        )
        return (
            not is_asked_for
            and name not in self._excluded
            and self._has_file(name)
            and self.tests.is_test(name)
        )

    def _has_file(self, name: str) -> bool:
        return name in self._sources.modules and bool(self._sources.modules[name].path)

    def _is_swept_in(self, name: str) -> bool:
        """`shop.*` matches `shop.tests` without naming it, and `**.tests` names it."""
        naming = (each for each in self.scope.modules if is_named_like_a_test(each))
        return not any(pattern(each).fullmatch(f"{name}.") for each in naming)

    def touches(self, module: str) -> bool:
        """Whether the scope holds the module, or some symbol of it."""
        return self.holds_module(module) or (module in self._with_symbols and module not in self._excluded)

    def is_complete(self, module: str) -> bool:
        return self.holds_module(module) and module not in self._with_gaps

    def holds(self, symbol: SymbolId) -> bool:
        module = symbol.module
        if module not in self._with_symbols and module not in self._with_gaps:
            return self.holds_module(module)
        return self.holds_name(module, self._modules[module].symbol_name(symbol.key))

    def excludes(self, symbol: SymbolId) -> bool:
        """Whether `exclude` names it, or `modules` names only other symbols of its module."""
        name = self._modules[symbol.module].symbol_name(symbol.key)
        return name in self._excluded or (symbol.module in self._with_symbols and name not in self._held)

    def holds_name(self, module: str, name: str) -> bool:
        return self.touches(module) and name in self._held and name not in self._excluded

    def may_act(self, module: str) -> bool:
        """Whether what the module's top level runs is allowed."""
        listed, profile = self.scope.allow_import_time, self.scope.profile
        if profile and profile.allow_outside_imports and not self.holds_module(module):
            return True
        return module + PACKAGE_FILE in listed or within_any(module, listed)


def matches(entry: str, modules: Modules) -> list[str]:
    """The modules that an entry of `modules` or `exclude` names. If it names none, then the symbols."""
    if found := _modules_matching(entry, modules):
        return found
    symbols = (each.symbol_name(key) for each in _homes(entry, modules) for key in each.symbols if key.name)
    wanted = pattern(entry)
    return sorted({name for name in symbols if wanted.fullmatch(f"{name}.")})


def _modules_matching(entry: str, modules: Modules) -> list[str]:
    known, wanted = modules.sources.modules, pattern(entry)
    if entry in known:
        return [entry]
    return [name for name in known if wanted.fullmatch(f"{name}.")] if "*" in entry else []


def _unread_homes(entry: str, modules: Modules) -> list[str]:
    """The files that do not parse, and may have a symbol that the pattern names. A scope holds them whole."""
    if "*" not in entry or _modules_matching(entry, modules):
        return []
    return [each.name for each in _homes(entry, modules) if each.failure]


def _homes(entry: str, modules: Modules) -> list[Module]:
    """The modules that the start of the entry names."""
    starts = [pattern(each) for each in lineage(entry.rpartition(".")[0])]
    homes = [
        name
        for name, source in modules.sources.modules.items()
        if source.path and any(each.fullmatch(f"{name}.") for each in starts)
    ]
    modules.request(homes)
    return [modules[each] for each in homes]
