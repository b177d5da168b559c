"""What a set holds, where the code is seen to put in more than an annotation allows."""

import ast

from guards.fixes.aliases.search import Found, Search
from guards.fixes.kinds import model as k
from guards.fixes.kinds.expressions import Expressions
from guards.fixes.kinds.growth import Growth
from guards.fixes.trees import Tree, Trees


class Contents:
    def __init__(self, trees: Trees, search: Search) -> None:
        self._search = search
        self._expressions = Expressions(trees, self._corrected)
        self._growth = Growth(self._expressions.of)
        self._known: dict[Found, k.Kinds] = {}

    def of(self, tree: Tree, node: ast.expr) -> k.Kinds:
        """Its kinds may date from a time when what is put into it was still being worked out."""
        kinds = self._expressions.of(tree, node)
        is_declared = any(map(k.is_declared, kinds))
        return k.elements(kinds) | (self._put_into(tree, node) if is_declared else k.NOTHING)

    def _corrected(self, tree: Tree, node: ast.expr, kinds: k.Kinds) -> k.Kinds:
        if any(map(k.is_declared, kinds)):
            return k.belied(kinds, self._put_into(tree, node))
        if isinstance(node, ast.Name | ast.Attribute | ast.Call) and k.is_sortable(kinds - k.NONE):
            return (
                kinds
                | k.joined(self._expressions.of(*each) for each in self._search.literals(tree, node))
                - k.UNKNOWN
            )
        return kinds

    def _put_into(self, tree: Tree, node: ast.expr) -> k.Kinds:
        """What is not understood is left out: for that, the annotation is believed."""
        found = self._search.of(tree, node)
        if found not in self._known:
            self._known[found] = k.NOTHING
            added = (self._added(each.tree, each.node) for each in found.itself)
            self._known[found] = k.joined(added) - k.UNKNOWN
        return self._known[found]

    def _added(self, tree: Tree, alias: ast.expr) -> k.Kinds:
        match tree.parents[alias]:
            case ast.AugAssign(target, ast.Add() | ast.BitOr() | ast.BitXor(), value) if target is alias:
                return self.of(tree, value)
        added = self._growth.at(tree, alias, is_local=False)
        if isinstance(alias, ast.Name | ast.Attribute | ast.Subscript):
            return added
        kinds = self._expressions.of(tree, alias)
        made = (each for each in kinds if isinstance(each, k.Row | k.Group) and not k.is_declared(each))
        return added | k.elements(frozenset(made))
