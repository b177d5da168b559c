"""Finds the private functions that their own file calls, and no one else.

Such a function may return a list in a set's order for its caller to sort. It is the caller that is judged.
Or it may do a part of the work of a hook such as `__init_subclass__`, and then it only sets a class up.
"""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence, Set

from msgspec.structs import replace

from guards.ir import nodes as n
from guards.ir import uses as u
from guards.ir.drafts import SymbolDraft
from guards.ir.facts import SymbolKind


def mark_private_functions(symbols: Sequence[SymbolDraft], exports: Collection[str]) -> None:
    private = [each for each in symbols if _is_private(each)]
    callers, loose = defaultdict[str, set[str]](set), set(exports)
    for symbol in symbols if private else ():
        loose.update(_handed_on(symbol))
        for each in {*_called(symbol)} - {symbol.key.name}:
            callers[each].add(symbol.key.name)
    kept = [each for each in private if each.key.name in callers and _last(each.key.name) not in loose]
    namesakes = Counter(map(_last, callers))  # a subclass may call it too
    inner = {name: callers[name] for each in kept if namesakes[_last(name := each.key.name)] == 1}
    for symbol in kept:
        function, name = symbol.functions[0], symbol.key.name
        uses = (replace(each, privately=True) if type(each) is u.Keeps else each for each in function.uses)
        served = _served(name, inner) if symbol.receiver and name in inner else ""
        symbol.functions[0] = replace(function, uses=tuple(uses), serves=served)


def _served(method: str, callers: Mapping[str, Set[str]]) -> str:
    """The one other method that leads to it, by way of any of these private ones."""
    found = [method]
    for each in found:
        found += callers.get(each, set()) - {*found}
    outer = {_last(each) for each in found if each not in callers}
    return outer.pop() if len(outer) == 1 else ""


def _last(name: str) -> str:
    return name.rpartition(".")[2]


def _is_private(symbol: SymbolDraft) -> bool:
    """A decorator may hand the function to anyone."""
    name, is_function = _last(symbol.key.name), symbol.kind is SymbolKind.FUNCTION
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
    """The names that it uses in any other way."""
    nodes = symbol.table.nodes
    yield from (each.name for each in nodes if type(each) is n.Attribute and not _is_own_call(each, symbol))
    yield from (_last(each.symbol.name) for each in nodes if type(each) is n.Definition)
    yield from (each.text for each in nodes if type(each) is n.Text)
    for uses in (symbol.uses, *(each.uses for each in symbol.functions.values())):
        named = (nodes[each.node] for each in uses if type(each) is u.Names and not each.called)
        yield from (each.name for each in named if type(each) is n.Global)


def _is_own_call(method: n.Attribute, symbol: SymbolDraft) -> bool:
    return method.called and symbol.receiver is not None and method.base == symbol.receiver.parameter
