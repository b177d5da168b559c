"""The code that gives an attribute or a global its value, though whatever reads that does not reach it."""

from collections import defaultdict
from collections.abc import Iterator, Sequence, Set
from functools import cache

from guards.infer.answers import Answers
from guards.infer.effects import Way
from guards.infer.points import Load, Statement
from guards.infer.values import ClassId, SymbolId
from guards.ir import nodes as n
from guards.ir import uses as u
from guards.ir.facts import Body
from guards.reach.exploration import Exploration
from guards.reach.linking import Following
from guards.reach.roots import NOTHING_GUARDED, members_of


class Setters:
    def __init__(self, answers: Answers) -> None:
        self._answers = answers
        self._by_attribute = cache(self._find_by_attribute)
        self._by_global = cache(self._find_by_global)

    def of_attributes(self, made: ClassId, names: Set[str]) -> Iterator[SymbolId]:
        """The methods of the class, its own or inherited, that assign one of them or change what it holds."""
        for each in self._answers.inference.classes.lineage(made).classes:
            methods = self._by_attribute(each.symbol)
            yield from (method for name in names & methods.keys() for method in methods[name])

    def of_global(self, module: str, name: str) -> Sequence[SymbolId]:
        """The statements by which its own module changes it, as a loop over its rows may."""
        return self._by_global(module).get(f"{module}.{name}", ())

    def _find_by_attribute(self, owner: SymbolId) -> dict[str, list[SymbolId]]:
        found = defaultdict(list)
        for method in members_of(self._answers.modules, owner):
            for name in _changed(self._answers.program.code(method).body):
                found[name].append(method)
        return found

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


def _changed(body: Body) -> Iterator[str]:
    """The attributes of `self` that the code assigns, or on the way to what it changes."""
    for use in (each for function in body.functions for each in function.uses):
        if not (isinstance(use, u.Stores | u.Changes | u.Calls) and use.holder is u.Holder.RECEIVER):
            continue
        node = body.nodes[use.node]
        if isinstance(use, u.Stores) and use.name:
            yield use.name
        if isinstance(use, u.Calls) and isinstance(node, n.Call):
            node = body.nodes[node.callee]
            if not (isinstance(node, n.Attribute) and node.name in u.CHANGING_METHODS):
                continue
            node = body.nodes[node.base]
        yield from _attributes_in(node, body)


def _attributes_in(node: n.Node, body: Body) -> Iterator[str]:
    """`rows` and `tags`, for `self.rows[key].tags`."""
    while isinstance(node, n.Attribute | n.Item | n.Call | n.Narrowed | n.Filtered):
        if isinstance(node, n.Attribute) and not node.called:
            yield node.name
        node = body.nodes[next(iter(n.operands(node, body.nodes)))]
