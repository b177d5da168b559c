"""Finds the calls of `id` and `hash` whose results serve only as keys, where no address can show.

The search goes backwards from all that a symbol's functions let out. A set or a mapping may be let out though
it has addresses for keys. They show only where the code lists or sorts them.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache

from msgspec import Struct
from msgspec.structs import replace

from guards.ir import nodes as n
from guards.ir import uses as u
from guards.ir.drafts import SymbolDraft
from guards.ir.facts import Function
from guards.ir.nodes import Node, NodeId
from guards.ir.uses import Use

_ADDRESSES = (n.Global("id"), n.Global("hash"), n.Global("id", early=True), n.Global("hash", early=True))
_KEYED_METHODS = frozenset({"add", "discard", "remove", "get", "pop", "setdefault"})
_LOOKING_UP = frozenset(
    {"__eq__", "__hash__", "__getitem__", "__setitem__", "__delitem__", "__bool__", "__contains__"}
)
_SET = n.Builtin("builtins.set")
_GATHERING = frozenset(map(n.Global, ("set", "frozenset", "len")))
_LISTING = frozenset(map(n.Global, ("iter", "list", "tuple")))
_MAPPING = (n.Global("filter"), n.Global("map"))
_VIEWS = ("copy", "keys")
_RANKING = ("max", "min", "nlargest", "nsmallest", "sorted", "sum")


class _Shown(Struct, frozen=True):
    """A node whose value *shows*: it gets out of the symbol, or affects more than a look-up."""

    node: NodeId
    keys: bool = False
    """What shows is not the value, but its keys, or its elements if it is a set."""


def mark_keys(symbols: Sequence[SymbolDraft], members: Iterable[n.Definition]) -> None:
    """Sets `as_key` on each call of `id` or `hash` whose result never shows, as in `seen.add(id(node))`.

    `members` are what the file's class bodies bind. A private attribute is taken to stay in its file.
    """
    holding = [each for each in symbols if any(_addresses(one, each) for one in each.functions.values())]
    bound: dict[n.Key, list[NodeId]] = defaultdict(list)
    for member in members if holding else ():
        bound[member.symbol].append(member.node)

    @cache
    def is_shown(attribute: str) -> bool:
        return not attribute.startswith("_") or any(_shows(each, attribute) for each in symbols)

    for symbol in holding:
        shown = _shown(symbol, bound[symbol.key], is_shown)
        for index, function in symbol.functions.items():
            keys = _addresses(function, symbol) - shown
            uses = (
                replace(each, as_key=True) if type(each) is u.Calls and each.node in keys else each
                for each in function.uses
            )
            symbol.functions[index] = replace(function, uses=tuple(uses))


def _addresses(function: Function, symbol: SymbolDraft) -> set[NodeId]:
    nodes = symbol.table.nodes
    calls = (each.node for each in function.uses if type(each) is u.Calls)
    return {
        each for each in calls if type(call := nodes[each]) is n.Call and nodes[call.callee] in _ADDRESSES
    }


def _shows(symbol: SymbolDraft, attribute: str) -> bool:
    nodes = symbol.table.nodes
    readings = {
        index for index, each in enumerate(nodes) if type(each) is n.Attribute and each.name == attribute
    }
    return bool(readings) and not readings.isdisjoint(_shown(symbol, (), lambda name: name != attribute))


def _shown(symbol: SymbolDraft, bound: Iterable[NodeId], is_shown: Callable[[str], bool]) -> set[NodeId]:
    """The nodes whose values may show. `__hash__` is left out, since an address is legitimate there."""
    nodes = symbol.table.nodes
    functions = [each for each in symbol.functions.values() if "__hash__" not in each.name.split(".")]
    uses = (*symbol.uses, *(use for each in functions for use in each.uses))
    kept = (use for use in uses if type(use) is not u.Stores or is_shown(use.name or ""))
    pending = [*map(_Shown, (*bound, *(each.result for each in functions)))]
    pending += (each for use in kept for each in _shown_by(use, nodes))
    seen = set(pending)
    for shown in pending:
        sources = _with_keys(shown.node, nodes) if shown.keys else _sources(shown.node, nodes)
        fresh = set(sources) - seen
        seen |= fresh
        pending += fresh
    return {each.node for each in seen if not each.keys}


def _sources(index: NodeId, nodes: Sequence[Node]) -> Iterator[_Shown]:
    """What else shows, if the node's value does."""
    match nodes[index]:
        case n.Union(options) if _SET not in map(nodes.__getitem__, options):
            yield from map(_Shown, options)
        case n.Holding(part, content) if part != n.KEY:
            yield _Shown(content)
        case n.Item(pair, part) if part == n.position(0) and type(item := nodes[pair]) is n.Item:
            yield from (_Shown(pair), *_keys_of_items(item.base, nodes))
        case n.Item(base, n.ELEMENT):
            yield from (_Shown(base), _Shown(base, keys=True))
        case n.Narrowed(one) | n.Guarded(one) | n.Declared(one) | n.Filtered(one) | n.Item(one):
            yield _Shown(one)
        case n.Attribute(one) | n.Parameter(default=one):
            yield _Shown(one)
        case n.Binary(left, right):
            yield from map(_Shown, (left, right))
        case n.Call(callee, arguments) if nodes[callee] in _LISTING:
            for each in arguments:
                yield from (_Shown(each.node, keys=True), *_keys_of_items(each.node, nodes))
        case n.Call(callee):
            yield _Shown(callee)


def _with_keys(index: NodeId, nodes: Sequence[Node]) -> Iterator[_Shown]:
    """What else shows, if the node's keys do."""
    match nodes[index]:
        case n.Union(options):
            yield from (_Shown(each, keys=True) for each in options)
        case n.Narrowed(one) | n.Guarded(one) | n.Declared(one) | n.Filtered(one):
            yield _Shown(one, keys=True)
        case n.Holding(n.KEY | n.ELEMENT, content):
            yield _Shown(content)
        case n.Added(call, None) if isinstance(adding := nodes[call], n.Call):
            yield from (_Shown(each.node) for each in adding.arguments[:1])
        case n.Call(callee, arguments) if nodes[callee] in _GATHERING | _LISTING:
            yield from (_Shown(each.node, keys=True) for each in arguments)
        case n.Call(callee, [_, *sources]) if nodes[callee] in _MAPPING:
            yield from (_Shown(each.node, keys=True) for each in sources)
        case n.Call(callee) if type(view := nodes[callee]) is n.Attribute and view.name in _VIEWS:
            yield _Shown(view.base, keys=True)


def _keys_of_items(index: NodeId, nodes: Sequence[Node]) -> Iterator[_Shown]:
    call = nodes[index]
    if type(call) is n.Call and type(view := nodes[call.callee]) is n.Attribute and view.name == "items":
        yield _Shown(view.base, keys=True)


def _shown_by(use: Use, nodes: Sequence[Node]) -> Iterator[_Shown]:
    match use:
        case u.Calls(node=node) if isinstance(call := nodes[node], n.Call):
            callee = nodes[call.callee]
            keyed = isinstance(callee, n.Attribute) and callee.name in _KEYED_METHODS
            if callee not in _GATHERING:
                yield from (_Shown(each.node) for each in call.arguments[keyed:])
            for each in call.arguments if n.last_name(callee) in _RANKING else ():
                if each.keyword is None:
                    yield from (_Shown(each.node, keys=True), *_keys_of_items(each.node, nodes))
        case u.Operates(node=node, methods=methods) if methods[0] not in _LOOKING_UP:
            yield _Shown(node)
        case u.Exposes(node=node, exposure=exposure) if exposure not in (
            u.Exposure.POSITION,
            u.Exposure.FIRST,
        ):
            yield _Shown(node)
        case u.Stores(value=node) | u.Changes(content=node) | u.Keeps(node=node):
            yield _Shown(node)
