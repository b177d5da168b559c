"""Tells the project's tests from its other code. A name is not enough: `ab_test.py` is no test."""

from functools import cache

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
        if not _FOLDERS.isdisjoint(self._modules.sources.modules[name].path.split("/")[:-1]):
            return True
        facts = self._modules[name].facts
        return facts.asserts_in_tests or any(
            each.module.partition(".")[0] in _FRAMEWORKS or each.module.endswith((".test", ".testing"))
            for each in facts.imports
        )

    def _is_imported_by_other_code(self, name: str) -> bool:
        modules, word = self._modules, name.rpartition(".")[2].encode(errors="replace")
        for other, data in modules.sources.texts(modules.sources.files()):
            if word in data and not self._looks_like_one(other):
                module = modules[other]
                imported = (
                    each for statement in module.facts.imports for each in modules.imported(module, statement)
                )
                if any(each == name or each.startswith(f"{name}.") for each in imported):
                    return True
        return False
