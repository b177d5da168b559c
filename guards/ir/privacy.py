"""Finds the private functions whose results go to their own file's calls, and to no one else.

Such a function may return a list in a set's order for its caller to sort. It is the caller that is judged.
"""

from collections.abc import Collection, Iterator, Sequence

from msgspec.structs import replace

from guards.ir import nodes as n
from guards.ir import uses as u
from guards.ir.drafts import SymbolDraft
from guards.ir.facts import SymbolKind


def mark_private_results(symbols: Sequence[SymbolDraft], exports: Collection[str]) -> None:
    private = [each for each in symbols if is_private(each)]
    called, loose = set[str](), set(exports)
    for symbol in symbols if private else ():
        loose.update(_handed_on(symbol))
        called.update(each for each in _called(symbol) if each != symbol.key.name)
    for symbol in private:
        if symbol.key.name in called and symbol.key.name.rpartition(".")[2] not in loose:
            function = symbol.functions[0]
            uses = (
                replace(each, privately=True) if type(each) is u.Keeps else each for each in function.uses
            )
            symbol.functions[0] = replace(function, uses=tuple(uses))


def is_private(symbol: SymbolDraft) -> bool:
    """Whether the symbol is a function named like `_helper`, with no decorator that may hand it to anyone."""
    name = symbol.key.name.rpartition(".")[2]
    is_function = symbol.kind is SymbolKind.FUNCTION
    return is_function and name[0] == "_" != name[-1] and not symbol.functions[0].decorations


def _called(symbol: SymbolDraft) -> Iterator[str]:
    """The functions of the module, and the methods of its own class, that it calls."""
    nodes, owner = symbol.table.nodes, symbol.key.name.rpartition(".")[0]
    for callee in (nodes[each.callee] for each in nodes if type(each) is n.Call):
        if type(callee) is n.Global:
            yield callee.name
        elif type(callee) is n.Attribute and _is_own_call(callee, symbol):
            yield f"{owner}.{callee.name}"


def _handed_on(symbol: SymbolDraft) -> Iterator[str]:
    """The names that the symbol mentions other than by calling them as a global or on `self`."""
    nodes = symbol.table.nodes
    yield from (each.name for each in nodes if type(each) is n.Attribute and not _is_own_call(each, symbol))
    yield from (each.symbol.name.rpartition(".")[2] for each in nodes if type(each) is n.Definition)
    yield from (each.text for each in nodes if type(each) is n.Text)
    for uses in (symbol.uses, *(each.uses for each in symbol.functions.values())):
        named = (nodes[each.node] for each in uses if type(each) is u.Names and not each.called)
        yield from (each.name for each in named if type(each) is n.Global)


def _is_own_call(method: n.Attribute, symbol: SymbolDraft) -> bool:
    return method.called and symbol.receiver is not None and method.base == symbol.receiver.parameter
