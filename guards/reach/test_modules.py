"""Tells the project's tests from its other code. A name is not enough: `ab_test.py` is no test."""

from functools import cache, cached_property

from guards.project.modules import Modules
from guards.project.sources import is_named_like_a_test

_FRAMEWORKS = frozenset({"behave", "doctest", "hypothesis", "mock", "nose", "pytest", "unittest"})
_FOLDERS = frozenset({"test", "tests"})


class TestModules:
    def __init__(self, modules: Modules) -> None:
        self._modules = modules
        self.is_test = cache(self._is_test)

    def _is_test(self, name: str) -> bool:
        return self._looks_like_one(name) and not self._is_imported_by_other_code(name)

    def _looks_like_one(self, name: str) -> bool:
        if not is_named_like_a_test(name):
            return False
        if self._is_in_test_folder(name):
            return True
        facts = self._modules[name].facts
        return facts.asserts_in_tests or any(
            each.module.partition(".")[0] in _FRAMEWORKS or each.module.endswith((".test", ".testing"))
            for each in facts.imports
        )

    @cached_property
    def _importers(self) -> dict[str, bytes]:
        """The text of each file that may import a test module. Those in test folders are tests themselves."""
        sources = self._modules.sources
        others = (each for each in sources.files() if not self._is_in_test_folder(each.name))
        return {name: data for name, data in sources.texts(others) if b"test" in data}

    def _is_in_test_folder(self, name: str) -> bool:
        folders = self._modules.sources.modules[name].path.split("/")[:-1]
        return is_named_like_a_test(name) and not _FOLDERS.isdisjoint(folders)

    def _is_imported_by_other_code(self, name: str) -> bool:
        modules, word = self._modules, name.rpartition(".")[2].encode(errors="replace")
        for other, data in self._importers.items():
            if word in data and not self._looks_like_one(other):
                module = modules[other]
                imported = (
                    each for statement in module.facts.imports for each in modules.imported(module, statement)
                )
                if any(each == name or each.startswith(f"{name}.") for each in imported):
                    return True
        return False
