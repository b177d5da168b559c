"""Reads which names a loop gives to `getattr` or `setattr`, where it is over a known list of them."""

import ast
from collections import Counter
from functools import cached_property
from typing import TYPE_CHECKING

from guards.ir import nodes as n
from guards.ir.nodes import NO_NODE, NodeId
from guards.ir.trees import dotted, statements_in, text_of
from guards.ir.uses import ANY_FIELD
from guards.syntax.expressions import target_names

if TYPE_CHECKING:
    from guards.ir.lower import Lowering

_LISTING_FIELDS = ("attr.fields", "attrs.fields", "dataclasses.fields")
_MOST_NAMES = 24


class NameLists:
    def __init__(self, lowering: "Lowering") -> None:
        self._code = lowering

    def names(self, tree: ast.expr, holder: ast.expr, *, reads: bool) -> NodeId:
        """The attribute names that `tree` may be in `getattr(holder, tree)` or `setattr`, or `NO_NODE`.

        They are known for `name` in a loop over `("a", "b")`, and for `each.name` over `fields(holder)`.
        """
        code = self._code
        match tree:
            case ast.Name(name) if source := code.rounds.source_of(name):
                texts = [*map(text_of, self._elements(source))]
                if None not in texts and len(texts) <= _MOST_NAMES:
                    return code.table.union(*(code.table.add(n.Text(each)) for each in texts if each))
            case ast.Attribute(ast.Name(name), "name") if reads and (source := code.rounds.source_of(name)):
                if self._lists_fields(source, holder):
                    return code.table.add(n.Text(ANY_FIELD))
        return NO_NODE

    def _lists_fields(self, source: ast.expr, holder: ast.expr) -> bool:
        """Whether the source is `fields(holder)`. On another object, a field's name may be a property's."""
        match source:
            case ast.Call(
                function, [ast.Call(ast.Name("type"), [record]) | ast.Attribute(record, "__class__") | record]
            ):
                return (
                    self._code.names.origin(function) in _LISTING_FIELDS
                    and dotted(record) == dotted(holder) != ()
                )
        return False

    def _elements(self, source: ast.expr) -> list[ast.expr]:
        """The elements of a display or a global tuple. A global list has none, since code may add to it."""
        if isinstance(source, ast.Name) and not self._code.scope.owner_of(source.id):
            constant = self._code.records.literal(source)
            return constant.elts if isinstance(constant, ast.Tuple) and self._bindings[source.id] == 1 else []
        return source.elts if isinstance(source, ast.Tuple | ast.List) else []

    @cached_property
    def _bindings(self) -> Counter[str]:
        """How often the module's own statements assign each name."""
        statements = statements_in(self._code.syntax.module.body)
        targets = (
            target
            for each in statements
            for target in getattr(each, "targets", [each.target] if hasattr(each, "target") else [])
        )
        return Counter(name for each in targets for name in target_names(each))
