"""The statements that run a function as their module loads, as each use of a decorator does."""

from collections.abc import Iterator

from guards.infer.answers import Answers
from guards.infer.points import Load, Statement
from guards.infer.values import ClassId, SymbolId
from guards.ir.facts import SymbolKind
from guards.reach.exploration import Exploration
from guards.reach.linking import Following
from guards.reach.roots import NOTHING_GUARDED
from guards.reach.subclasses import Subclasses
from guards.reach.test_modules import TestModules
from guards.rules.references import References


class Callers:
    def __init__(
        self, answers: Answers, references: References, tests: TestModules, subclasses: Subclasses
    ) -> None:
        self._answers = answers
        self._modules = answers.modules
        self._references = references
        self._tests = tests
        self._subclasses = subclasses

    def on_import(self, function: SymbolId) -> set[SymbolId]:
        base = self._modules[function.module].class_around(function.key)
        if base and function.key.name.endswith(".__init_subclass__"):
            return {
                each.symbol for each in self._subclasses.of([ClassId(SymbolId(function.module, base), 0)])
            }
        run = Exploration(
            self._answers, NOTHING_GUARDED, Following.CALLS, wanted=lambda point: type(point) is not Load
        )
        starts = {run.node(Statement(each)): each for each in self._candidates(function)}
        run.run()
        calls = [each for each in run.nodes if each.symbol == function and each not in starts]
        return {starts[each] for each in run.graph.leading_to(calls) if each in starts}

    def _candidates(self, function: SymbolId) -> Iterator[SymbolId]:
        """The statements of the files whose text names the function, or a wrapper of it."""
        sources = self._modules.sources
        words = [each.key.name.rpartition(".")[2].encode() for each in self._with_wrappers(function)]
        for name, data in sources.texts(sources.files()):
            if any(each in data for each in words) and not self._tests.is_test(name):
                yield from (
                    SymbolId(name, each.key) for each in self._modules[name].facts.symbols if each.acts
                )

    def _with_wrappers(self, function: SymbolId) -> list[SymbolId]:
        """With the functions of its own module that lead to it by name."""
        symbols = self._modules[function.module].facts.symbols
        others = (SymbolId(function.module, each.key) for each in symbols if each.kind is SymbolKind.FUNCTION)
        named = {each: {one.meaning.target.symbol for one in self._references.of(each)} for each in others}
        found = [function]
        for callee in found:
            found += [each for each in named if callee in named[each] and each not in found]
        return found
