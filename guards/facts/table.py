"""Builds the table of nodes, and works out which uses can matter."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Any

from guards.facts import model as m
from guards.facts.model import NOTHING, Facts, Node, Use

_ONE_OPERAND = frozenset({m.ATTRIBUTE, m.ITEM, m.PARAMETER, m.INSTANCE, m.ALIAS, m.SHARED})
_SOURCES = frozenset({m.GLOBAL, m.IMPORT, m.OBJECT, m.FUNCTION, m.CLASS, m.SELF, m.SUPER, m.ALIAS, m.SHARED})
_ALWAYS_KEPT = frozenset({m.REBINDS, m.IMPORTS})


class Table:
    """Equal nodes are stored once, so the linker evaluates them once."""

    def __init__(self) -> None:
        self.nodes: list[Node] = [[NOTHING]]
        self._known: dict[tuple[Any, ...], int] = {}

    def add(self, *node: Any) -> int:
        index = self._known.get(node)
        if index is None:
            index = self._known[node] = self.fresh(*node)
        return index

    def fresh(self, *node: Any) -> int:
        self.nodes.append(list(node))
        return len(self.nodes) - 1

    def of(self, operation: int, base: int, *details: Any) -> int:
        """An operation on one operand. On nothing, it gives nothing."""
        return self.add(operation, base, *details) if base else NOTHING

    def box(self, key: str | int, content: int) -> int:
        return self.add(m.BOX, key, content) if content else NOTHING

    def call(self, callee: int, arguments: Iterable[int], keywords: dict[str, int]) -> int:
        index = self.add(m.CALL, callee, tuple(arguments), tuple(keywords.items()))
        self.nodes[index][3] = keywords
        return index

    def union(self, *nodes: int) -> int:
        distinct = sorted({*nodes} - {NOTHING})
        if len(distinct) < 2:
            return distinct[0] if distinct else NOTHING
        return self.add(m.UNION, tuple(distinct))

    def open_union(self, first: int) -> int:
        """A union that `extend` can add to later, for a value that flows backwards in the text."""
        return self.fresh(m.UNION, [first] if first else [])

    def extend(self, union: int, node: int) -> None:
        if node and node != union:
            self.nodes[union][1].append(node)


def operands(node: Node) -> Iterable[int]:
    operation = node[0]
    if operation in _ONE_OPERAND:
        return (node[1],)
    if operation == m.CALL:
        return (node[1], *node[2], *node[3].values())
    if operation == m.BOX:
        return (node[2],)
    if operation == m.UNION:
        return node[1]  # type: ignore[no-any-return]
    return node[1:3] if operation == m.BINARY else ()


def name_of(node: Node) -> str | None:
    """The last name in a reference."""
    return node[1] if node[0] == m.GLOBAL else node[2] if node[0] in (m.ATTRIBUTE, m.IMPORT) else None


class Flow:
    """Which nodes are computed from which."""

    def __init__(self, nodes: list[Node]) -> None:
        self._nodes = nodes
        self._readers: dict[int, list[int]] = defaultdict(list)
        for index, node in enumerate(nodes):
            for operand in operands(node):
                self._readers[operand].append(index)

    def downstream(self, starts: Iterable[int], through: frozenset[int] | None = None) -> set[int]:
        queue = list(starts)
        seen = set(queue)
        for index in queue:
            for reader in self._readers.get(index, ()):
                if reader not in seen and (through is None or self._nodes[reader][0] in through):
                    seen.add(reader)
                    queue.append(reader)
        return seen

    def having(self, operations: frozenset[int]) -> Iterator[int]:
        return (index for index, node in enumerate(self._nodes) if node[0] in operations)


def prune(facts: Facts) -> None:
    """Drops the uses that can have no value, and indexes those that depend on a parameter."""
    flow = Flow(facts.nodes)
    valued = flow.downstream(flow.having(_SOURCES))
    names = flow.having(frozenset({m.GLOBAL, m.IMPORT}))
    aliases = flow.downstream(names, frozenset({m.ATTRIBUTE, m.UNION, m.PARAMETER}))

    def matters(use: Use) -> bool:
        return use[1] in (aliases if use[0] == m.PASSES else valued) or use[0] in _ALWAYS_KEPT

    by_node: dict[int, list[Use]] = defaultdict(list)
    for index, function in enumerate(facts.functions):
        for use in function.uses:
            if use[0] != m.PASSES:
                by_node[use[1]].append([*use, index])
        function.uses[:] = filter(matters, function.uses)
    for symbol in facts.symbols:
        symbol.uses[:] = filter(matters, symbol.uses)
    for function in facts.functions:
        for parameter in function.parameters:
            nodes = sorted(flow.downstream([parameter]))
            if len(nodes) > 1:
                facts.downstream[str(parameter)] = nodes
            uses = [use for node in nodes for use in by_node.get(node, ())]
            if uses:
                facts.dependent[str(parameter)] = uses
