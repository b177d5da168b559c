"""Tells whether an edit changed what other modules can see of a file.

A module's *interface* is what its global names lead to: the signatures and results of functions, the members
of classes, and the nodes behind those. It holds no uses and no offsets, so most edits leave it as it was,
with its parts at other indices.
"""

from collections.abc import Iterable
from typing import Any, Final

from guards.facts import model as m
from guards.facts.model import Facts, Node
from guards.facts.table import name_of
from guards.linker import values as v
from guards.linker.points import LOAD, PROBE, REACH, RUN, RUN_PROBE, START, Point
from guards.linker.resolver import BUILTINS
from guards.linker.values import Value

_NODE: Final = "node"
_SYMBOL: Final = "symbol"
_FUNCTION: Final = "function"
_CLASS: Final = "class"

_POINT_TABLES = {REACH: _SYMBOL, START: _SYMBOL, RUN: _FUNCTION, PROBE: _NODE, RUN_PROBE: _NODE}
_VALUE_TABLES = {
    **dict.fromkeys((v.FUNCTION, v.BOUND), _FUNCTION),
    **dict.fromkeys((v.CLASS, v.INSTANCE, v.SUPER), _CLASS),
    v.ALIAS: _NODE,
}

Moves = dict[tuple[str, int], int]
"""By table and old index: where each part of an interface is now."""


def moves(old: Facts, new: Facts) -> Moves | None:
    """None if the interface changed. A new name is no change, unless it hides a builtin."""
    names = sorted(old.globals.keys() | BUILTINS)
    before, after = _Interface(old, names), _Interface(new, names)
    if before.rows != after.rows:
        return None
    return {part: index for part, (_, index) in zip(before.parts, after.parts, strict=True)}


def moved(point: Point, by_module: dict[str, Moves]) -> Point:
    """The same point after the edits. Raises KeyError if it names something outside their interfaces."""
    mode, module, index, argument = point
    if module in by_module and mode != LOAD:
        index = by_module[module][_POINT_TABLES[mode], index]
    return Point(mode, module, index, argument and _moved_value(argument, by_module))


def _moved_value(value: Value, by_module: dict[str, Moves]) -> Value:
    if value[0] in _VALUE_TABLES and value[1] in by_module:
        value = (*value[:2], by_module[value[1]][_VALUE_TABLES[value[0]], value[2]], *value[3:])
    return tuple(
        _moved_value(each, by_module) if each and isinstance(each, tuple) else each for each in value
    )


class _Interface:
    """Lists the parts in the order that they are met. Rows name each other by that order, not by index."""

    def __init__(self, facts: Facts, names: Iterable[str]) -> None:
        self._facts = facts
        self._places: dict[tuple[str, int], int] = {(_NODE, m.NOTHING): 0}
        self.parts = list(self._places)
        self.rows: list[Any] = [facts.stars, facts.exports, *map(self._global, names)]
        describe = {_NODE: self._node, _SYMBOL: self._symbol, _FUNCTION: self._function, _CLASS: self._class}
        for table, index in self.parts:
            self.rows.append(describe[table](index))

    def _place(self, index: int, table: str = _NODE) -> int:
        if (table, index) not in self._places:
            self._places[table, index] = len(self.parts)
            self.parts.append((table, index))
        return self._places[table, index]

    def _each(self, indices: Iterable[int], table: str = _NODE) -> list[int]:
        return [self._place(index, table) for index in indices]

    def _named(self, nodes: dict[str, int]) -> dict[str, int]:
        return {name: self._place(nodes[name]) for name in sorted(nodes)}

    def _global(self, name: str) -> object:
        known = self._facts.globals.get(name)
        return known and known._replace(
            symbols=self._each(known.symbols, _SYMBOL), imports=self._each(known.imports)
        )

    def _symbol(self, index: int) -> object:
        symbol = self._facts.symbols[index]
        return symbol._replace(offset=0, value=self._place(symbol.value), uses=[], links=[])

    def _function(self, index: int) -> object:
        function = self._facts.functions[index]
        return function._replace(
            symbol=self._place(function.symbol, _SYMBOL),
            parameters=self._each(function.parameters),
            returns=self._place(function.returns),
            uses=[],
        )

    def _class(self, index: int) -> object:
        made = self._facts.classes[index]
        return made._replace(
            symbol=self._place(made.symbol, _SYMBOL),
            bases=self._each(made.bases),
            members=self._named(made.members),
            fields=self._named(made.fields),
            readers={name: self._each(made.readers[name]) for name in sorted(made.readers)},
            types=self._each(made.types),
        )

    def _node(self, index: int) -> object:
        node = self._facts.nodes[index]
        return node[0], self._operands(node), str(index) in self._facts.dependent

    def _operands(self, node: Node) -> object:
        match node:
            case [m.NOTHING | m.GLOBAL | m.IMPORT | m.OBJECT | m.CONSTANT, *details]:
                return details
            case [m.ATTRIBUTE | m.ITEM | m.PARAMETER | m.INSTANCE | m.SHARED, base, *details]:
                return self._place(base), details
            case [m.CALL, callee, arguments, keywords]:
                return self._each([callee, *arguments, *keywords.values()]), list(keywords)
            case [m.UNION, options]:  # they come in the order of their indices, which an edit may shuffle
                return self._each(sorted(options, key=self._label))
            case [m.BOX, key, content]:
                return key, self._place(content)
            case [m.BINARY, left, right, operator]:
                return self._each([left, right]), operator
            case [m.ALIAS, instances, mentions]:
                return self._each([instances, *mentions])
            case [m.FUNCTION, index]:
                return self._place(index, _FUNCTION)
            case [m.CLASS | m.SELF | m.SUPER, index]:
                return self._place(index, _CLASS)
        raise AssertionError(f"unknown node: {node}")

    def _label(self, index: int) -> tuple[int, str]:
        node = self._facts.nodes[index]
        return node[0], name_of(node) or ""
