"""The records of the IR while they are being made."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from msgspec import Raw

from guards.ir import nodes as n
from guards.ir.dataflow import finish_functions
from guards.ir.facts import Body, Class, Function, Receiver, Symbol, SymbolKind, encode
from guards.ir.nodes import NO_NODE, Key, Node, NodeId, Part, Scalar, Test
from guards.ir.uses import Use

_NO_VALUE = n.Union(())


class Table:
    """A symbol's nodes. Equal ones are stored once, so that they are evaluated once."""

    def __init__(self) -> None:
        self.nodes: list[Node] = [_NO_VALUE]
        self._known: dict[Node, NodeId] = {}

    def add(self, node: Node) -> NodeId:
        index = self._known.get(node)
        if index is None:
            index = self._known[node] = len(self.nodes)
            self.nodes.append(node)
        return index

    def fresh(self, node: Node) -> NodeId:
        """Adds the node under a new id, even if an equal one is in the table."""
        self.nodes.append(node)
        return len(self.nodes) - 1

    def scalar(self, scalar: Scalar) -> NodeId:
        return self.add(n.Literal(scalar))

    def item(self, base: NodeId, part: Part) -> NodeId:
        return self.add(n.Item(base, part)) if base else NO_NODE

    def holding(self, part: Part, content: NodeId, *, written_out: bool = False) -> NodeId:
        return self.add(n.Holding(part, content, written_out)) if content else NO_NODE

    def union(self, *options: NodeId) -> NodeId:
        distinct = sorted({*options} - {NO_NODE})
        if len(distinct) < 2:
            return distinct[0] if distinct else NO_NODE
        return self.add(n.Union(tuple(distinct)))

    def open_union(self, first: NodeId) -> NodeId:
        """A union that `extend` can add to later, for a value that flows backwards in the text."""
        return self.fresh(n.Union((first,) if first else ()))

    def narrow(self, union: NodeId, test: Test) -> None:
        """Narrows the options that an open union has so far. Those that are added later are not narrowed."""
        known = self.nodes[union]
        assert isinstance(known, n.Union)
        self.nodes[union] = n.Union((self.add(n.Narrowed(self.union(*known.options), test)),))

    def extend(self, union: NodeId, options: Iterable[NodeId]) -> None:
        known = self.nodes[union]
        assert isinstance(known, n.Union)
        self.nodes[union] = n.Union(tuple(sorted({*known.options, *options} - {NO_NODE, union})))


@dataclass(slots=True, eq=False)
class SymbolDraft:
    key: Key
    name: str
    kind: SymbolKind
    offset: int
    conditions: list[Key]
    table: Table = field(default_factory=Table)
    uses: list[Use] = field(default_factory=list)
    functions: dict[int, Function] = field(default_factory=dict)
    classes: dict[int, Class] = field(default_factory=dict)
    receiver: Receiver | None = None
    functions_begun: int = 0
    """Definitions are numbered as they begin, so the symbol's own is the first of its kind."""
    classes_begun: int = 0

    def finish(self) -> Symbol:
        runs = self.kind is not SymbolKind.DORMANT
        functions = [self.functions[index] for index in range(self.functions_begun)]
        finished = finish_functions(functions, self.table.nodes)
        body = Body(
            tuple(self.table.nodes),
            tuple(self.uses) if runs else (),
            finished,
            tuple(self.classes[index] for index in range(self.classes_begun)),
            tuple(self.conditions),
        )
        inputs = finished[0].inputs if finished else ()
        optional = tuple(each.node for each in inputs if body.nodes[each.default] == n.Literal(Scalar.NONE))
        has_defaults = any(each.default_uses for function in body.functions for each in function.inputs)
        acts = runs and bool(body.uses or body.conditions or has_defaults)
        return Symbol(
            self.key, self.name, self.kind, self.offset, acts, self.receiver, optional, Raw(encode(body))
        )
