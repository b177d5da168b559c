"""Tells which functions may make an entry point when they are called, so that the rest need not be searched.

A *registrar* is a function or a variable that applies an entry point's decorator, or names another registrar.
With `def register(cls): workflow.defn(cls)`, a `main` that calls `register(Flow)` makes an entry point too.
"""

from collections.abc import Collection, Iterable, Iterator

from guards.infer.answers import Answers
from guards.infer.values import SymbolId
from guards.ir import nodes as n
from guards.ir.facts import Body, SymbolKind
from guards.project.modules import Module


class Registrars:
    def __init__(self, answers: Answers, marks: Collection[str], modules: Collection[Module]) -> None:
        """`marks` are the dotted names of the decorators. Registrars are looked for in `modules`."""
        self._answers = answers
        self._marks = marks
        self._words = {each.rpartition(".")[2] for each in marks}
        self._names: set[str] = set()
        while fresh := {name for each in modules for name in self._in_module(each)} - self._names:
            self._names |= fresh

    def to_search(self, module: Module) -> Iterator[SymbolId]:
        """The functions that define something, or have the name of a decorator or a registrar."""
        words = _with_aliases(module, self._words | self._names)
        for symbol in module.facts.symbols:
            identity = SymbolId(module.name, symbol.key)
            body = self._answers.program.code(identity).body
            if symbol.kind is SymbolKind.FUNCTION and (_defines(body) or _names_any(body.nodes, words)):
                yield identity

    def _in_module(self, module: Module) -> Iterator[str]:
        """The names of those that are registrars, going by the ones found so far."""
        words, known = _with_aliases(module, self._words), _with_aliases(module, self._names)
        for symbol in module.facts.symbols:
            identity = SymbolId(module.name, symbol.key)
            body = self._answers.program.code(identity).body
            names = {index: n.last_name(body.nodes[index]) for index in _used(symbol.kind, body)}
            if not known.isdisjoint(names.values()) or any(
                _defines(body) or self._is_mark(identity, index) for index in names if names[index] in words
            ):
                yield symbol.name.removesuffix(".__init__").rpartition(".")[2]

    def _is_mark(self, symbol: SymbolId, node: n.NodeId) -> bool:
        inference = self._answers.inference
        values = inference.evaluator.at_import(symbol, node)
        return any(name in self._marks for each in values for name in inference.duties.names(each))


def _used(kind: SymbolKind, body: Body) -> Iterable[n.NodeId]:
    """The nodes that matter to code which names the symbol. A function's own decorators do not."""
    if kind is SymbolKind.VARIABLE:
        return range(len(body.nodes))
    return (index for each in body.functions for index in each.needed) if kind is SymbolKind.FUNCTION else ()


def _defines(body: Body) -> bool:
    """Whether a class or a decorated function is defined in it."""
    return bool(body.classes) or any(each.nested and each.decorations for each in body.functions)


def _names_any(nodes: Iterable[n.Node], words: set[str]) -> bool:
    return not words.isdisjoint(map(n.last_name, nodes))


def _with_aliases(module: Module, words: set[str]) -> set[str]:
    """Adds the names under which the module imports those, as with `import defn as define`."""
    return words | {name for name, each in module.variables.items() if _names_any(each.imports, words)}
