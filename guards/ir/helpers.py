"""Finds the private methods that only one other method of their file leads to, and sets their `serves`.

A method that only serves a hook such as `__init_subclass__` is then judged as a part of that hook.
"""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence, Set

from msgspec.structs import replace

from guards.ir import nodes as n
from guards.ir.drafts import SymbolDraft
from guards.ir.privacy import is_private

_ANYONE = ""


def mark_helpers(symbols: Sequence[SymbolDraft]) -> None:
    private = [each for each in symbols if each.receiver and is_private(each)]
    callers = _callers(symbols, {*map(_name, private)}) if private else {}
    for symbol in private:
        found = [_name(symbol)]
        for each in found:
            found += callers.get(each, set()) - {*found}
        if len(outer := {each for each in found if not callers.get(each)}) == 1:
            symbol.functions[0] = replace(symbol.functions[0], serves=outer.pop())


def _callers(symbols: Sequence[SymbolDraft], names: Collection[str]) -> Mapping[str, Set[str]]:
    """For each name, the methods that call it, with `_ANYONE` for any other mention.

    A call by the module's own top level is left out, since that runs only once.
    """
    found: dict[str, set[str]] = defaultdict(set)
    for symbol in symbols:
        for node in symbol.table.nodes:
            if type(node) is n.Text and node.text in names:
                found[node.text].add(_ANYONE)
            elif type(node) is n.Attribute and node.name in names and (symbol.functions or not node.called):
                found[node.name].add(_name(symbol) if node.called and symbol.receiver else _ANYONE)
    return found


def _name(symbol: SymbolDraft) -> str:
    return symbol.key.name.rpartition(".")[2]
