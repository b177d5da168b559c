"""Finds a class's subclasses anywhere in the project. Only files whose text may define one are parsed."""

import re
from collections import defaultdict
from collections.abc import Iterable
from functools import cached_property

from guards.infer.answers import Answers
from guards.infer.values import ClassId, SymbolId
from guards.reach.test_modules import TestModules

_HEADERS = re.compile(rb"\bclass\s+\w+\s*([\[(].*?[\])])\s*:", re.DOTALL)
_ALIASES = re.compile(
    rb"""(\w+) \s+ as \s+ (\w+)
    | ^ [ \t]* (\w+) (?: :[^=\n]+ )? [ ]* = [ ]* (?: \w+\. )* (\w+) (?: \[.*\] )? \s* (?: \#.* )? $""",
    re.MULTILINE | re.VERBOSE,
)
"""Such as `import Base as Old`, `Old = shapes.Base` and `Rows: TypeAlias = Base[Row]`."""


class Subclasses:
    def __init__(self, answers: Answers, tests: TestModules) -> None:
        self._answers = answers
        self._modules = answers.modules
        self._tests = tests
        self._aliases: dict[bytes, set[bytes]] = defaultdict(set)

    @cached_property
    def _extending(self) -> dict[bytes, set[str]]:
        """For each word, the modules that have it among the bases of a class."""
        sources, found = self._modules.sources, defaultdict[bytes, set[str]](set)
        for name, data in sources.texts(sources.files()):
            for word in re.findall(rb"[\w\x80-\xff]+", b" ".join(_HEADERS.findall(data))):
                found[word].add(name)
            for original, alias, variable, value in _ALIASES.findall(data):
                self._aliases[original or value].add(alias or variable)
        return found

    def of(self, classes: Iterable[ClassId]) -> set[ClassId]:
        """All that descend from one of these, outside the tests."""
        wanted, found = set(classes), set[ClassId]()
        wave = wanted
        while wave:
            homes = sorted(
                {name for each in wave for name in self._homes(each) if not self._tests.is_test(name)}
            )
            self._modules.request(homes)
            defined = (
                ClassId(SymbolId(name, each.symbol), each.index)
                for name in homes
                for each in self._modules[name].classes
            )
            wave = {
                each for each in defined if not wanted.isdisjoint(self._answers.shape(each).lineage[1:])
            } - found
            found |= wave
        return found

    def _homes(self, base: ClassId) -> set[str]:
        extending = self._extending
        words = [self._answers.program.class_(base).name.rpartition(".")[2].encode(errors="replace")]
        for word in words:
            words += self._aliases.get(word, set()).difference(words)
        return set[str]().union(*(extending.get(word, ()) for word in words))
