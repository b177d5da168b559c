"""Finds the calls of `id` and `hash` whose results serve only as keys, where no address can show."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from guards.ir import nodes as n
from guards.ir import uses as u
from guards.ir.nodes import Node, NodeId
from guards.ir.uses import Use

_ADDRESSES = (n.Global("id"), n.Global("hash"), n.Global("id", early=True), n.Global("hash", early=True))
_KEYED_METHODS = frozenset({"add", "discard", "remove", "get", "pop", "setdefault"})
_LOOKING_UP = frozenset({"__eq__", "__hash__", "__getitem__", "__setitem__", "__delitem__", "__bool__"})
_SET = n.Builtin("builtins.set")


def mark_keys(uses: list[Use], result: NodeId, nodes: Sequence[Node], *, in_hash_method: bool) -> None:
    """`uses` and `result` are those of one function. Inside `__hash__`, an address is in its place."""
    places = [
        place
        for place, use in enumerate(uses)
        if type(use) is u.Calls
        and type(call := nodes[use.node]) is n.Call
        and nodes[call.callee] in _ADDRESSES
    ]
    if not places:
        return
    shown = set() if in_hash_method else _shown(uses, result, nodes)
    for place in places:
        use = uses[place]
        if type(use) is u.Calls and use.node not in shown:
            uses[place] = replace(use, as_key=True)


def _shown(uses: Sequence[Use], result: NodeId, nodes: Sequence[Node]) -> set[NodeId]:
    """The nodes whose values may show in a result."""
    pending = [result, *(node for use in uses for node in _shown_by(use, nodes))]
    sources: dict[NodeId, list[NodeId]] = defaultdict(list)
    for index, node in enumerate(nodes):
        match node:
            case n.Union(options) if _SET not in map(nodes.__getitem__, options):
                sources[index] += options
            case n.Holding(part, content) if part != n.KEY:
                sources[index].append(content)
            case n.Narrowed(value) | n.Guarded(value) | n.Declared(value) | n.Filtered(value) | n.Item(value):
                sources[index].append(value)
            case n.Binary(left, right):
                pending += (left, right)
    shown = set(pending)
    for index in pending:
        fresh = set(sources[index]) - shown
        shown |= fresh
        pending += fresh
    return shown


def _shown_by(use: Use, nodes: Sequence[Node]) -> Iterator[NodeId]:
    match use:
        case u.Calls(node=node) if isinstance(call := nodes[node], n.Call):
            callee = nodes[call.callee]
            keyed = isinstance(callee, n.Attribute) and callee.name in _KEYED_METHODS
            if not (isinstance(callee, n.Global) and callee.name in ("set", "frozenset", "len")):
                yield from (each.node for each in call.arguments[keyed:])
        case u.Operates(node=node, methods=methods) if methods[0] not in _LOOKING_UP | {"__contains__"}:
            yield node
        case u.Exposes(node=node, exposure=exposure) if exposure not in (
            u.Exposure.POSITION,
            u.Exposure.FIRST,
        ):
            yield node
        case u.Stores(value=node) | u.Changes(content=node) | u.Keeps(node=node):
            yield node
