"""All that one scope reaches: by calls and mentions from its roots, and by importing."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cache

from guards.infer import widening
from guards.infer.answers import Answers
from guards.infer.outside import TRUSTED
from guards.infer.points import Load, Mode, Specialisation, Statement
from guards.infer.values import SymbolId
from guards.ir.facts import SymbolKind
from guards.policy.model import Scope
from guards.policy.names import within_any
from guards.project.modules import Module
from guards.reach.exploration import Exploration, Following, explore_both
from guards.reach.graph import Node, places_behind
from guards.reach.roots import Guarded, entry_points

_DEFINITIONS = (SymbolKind.FUNCTION, SymbolKind.CLASS)


class ScopeGraph:
    def __init__(
        self,
        answers: Answers,
        scope: Scope,
        selected: Sequence[str],
        following: Following = Following.MENTIONS,
        *,
        links_roots: bool = False,
    ) -> None:
        self.answers = answers
        self.scope = scope
        self.selected = selected
        self.holds_module = cache(scope.holds)
        self.whole = {name for name in selected if not self.may_act(name)}
        """The modules all of whose statements are roots."""
        held = [
            self.holds_module(name) for name, each in answers.modules.sources.modules.items() if each.path
        ]
        holds_all = all(held) and not scope.allow_import_time and not links_roots
        self.guarded = Guarded(
            lambda symbol: self.holds_module(symbol.module),
            self.whole.__contains__,
            holds_all,
            sum(held) > widening.LARGE_SCOPE,
            links_roots,
        )
        self.imports = Exploration(answers, self.guarded, Following.CALLS)
        self.calls = Exploration(answers, self.guarded, following, self.imports)
        self.loads = [self.imports.node(Load(name)) for name in selected]
        self.roots = [
            self.calls.node(point)
            for name in selected
            for point in roots_of(answers, answers.modules[name], top_level=name in self.whole)
        ]
        explore_both(self.calls, self.imports)
        self.nodes = [*self.calls.nodes, *self.imports.nodes]
        self.anchors = self._anchors()

    def may_act(self, module: str) -> bool:
        return within_any(module, self.scope.allow_import_time)

    def reached(self) -> set[str]:
        return {node.module for node in self.nodes} - {""}

    def _anchors(self) -> frozenset[Node]:
        """The guarded symbols that are reached, with the functions nested in them."""
        found = [each for each in self.calls.nodes if _is_root(each)]
        own: dict[SymbolId | None, set[Node]] = defaultdict(set)
        for node in self.calls.nodes:
            if node.symbol and not _is_root(node) and self.guarded.holds(node.symbol):
                own[node.symbol].add(node)
        for node in found:
            for link in node.links if own.get(node.symbol) else ():
                for each in places_behind(link):
                    if each.target in own[node.symbol]:
                        own[node.symbol].remove(each.target)
                        found.append(each.target)
        return frozenset(found)


def roots_of(answers: Answers, module: Module, *, top_level: bool) -> Iterator[Specialisation | Statement]:
    """Without `top_level`, statements and variables are no roots, but what classes hold is."""
    for symbol in module.facts.symbols:
        is_root = top_level or symbol.kind in _DEFINITIONS or "." in symbol.key.name
        if is_root and answers.outside.declaration(module.symbol_name(symbol.key)) != TRUSTED:
            yield from entry_points(answers.modules, SymbolId(module.name, symbol.key), root=True)


def _is_root(node: Node) -> bool:
    point = node.point
    return (type(point) is Statement and point.root) or (
        type(point) is Specialisation and point.mode is Mode.ROOT
    )
