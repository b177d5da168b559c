"""The code that gives an attribute or a global its value, though whatever reads that does not reach it."""

from collections import defaultdict
from collections.abc import Sequence, Set
from functools import cache, partial

from guards.infer.answers import Answers
from guards.infer.effects import Way
from guards.infer.points import Load, Statement
from guards.infer.values import ClassId, SymbolId
from guards.reach.exploration import Exploration
from guards.reach.linking import Following
from guards.reach.roots import NOTHING_GUARDED, members_of
from guards.rules.conduct import conduct_of


class Setters:
    def __init__(self, answers: Answers) -> None:
        self._answers = answers
        self.conduct = cache(partial(conduct_of, answers))
        self._by_global = cache(self._find_by_global)

    def of_attributes(self, made: ClassId, names: Set[str]) -> Set[SymbolId]:
        """The methods of the class, its own or inherited, that assign one of them or change what it holds.

        So does a method that calls such a method on `self`.
        """
        lineage = self._answers.inference.classes.lineage(made).classes
        members = (each for one in lineage for each in members_of(self._answers.modules, one.symbol))
        methods = {each: self.conduct(each) for each in members}
        found: set[SymbolId] = set()
        fresh = {each for each, conduct in methods.items() if names and conduct.may_change(names)}
        while fresh:
            found |= fresh
            words = {each.key.name.rpartition(".")[2] for each in fresh}
            fresh = {each for each, conduct in methods.items() if conduct.calls & words} - found
        return found

    def of_global(self, module: str, name: str) -> Sequence[SymbolId]:
        """The statements by which its own module changes it, as a loop over its rows may."""
        return self._by_global(module).get(f"{module}.{name}", ())

    def _find_by_global(self, module: str) -> dict[str, list[SymbolId]]:
        answers = self._answers
        run = Exploration(
            answers, NOTHING_GUARDED, Following.CALLS, wanted=lambda point: type(point) is not Load
        )
        acting = (SymbolId(module, each.key) for each in answers.modules[module].facts.symbols if each.acts)
        starts = {run.node(Statement(each)): each for each in acting}
        run.run()
        changing = defaultdict(list)
        for node in run.nodes:
            for name in {each.sink.authority for each in node.uses if each.sink.way is Way.CHANGED}:
                changing[name].append(node)
        return {
            name: [starts[each] for each in run.graph.leading_to(nodes) if each in starts]
            for name, nodes in changing.items()
        }
