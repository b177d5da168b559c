"""Reads expressions, other than calls and lambdas."""

import ast
import re
import sys
from abc import ABC
from collections.abc import Callable, Sequence
from functools import partial, reduce
from typing import Any

from guards.facts import model as m
from guards.facts.annotations import AnnotationReader
from guards.facts.model import NOTHING
from guards.facts.ordering import ADDRESS, ANY_ORDER, MAPPING, SEQUENCE, Doubt, last_name, one_or_more
from guards.facts.reader import DEFERRED, ESCAPES, STAYS
from guards.facts.scopes import Scope
from guards.facts.structure import text_of
from guards.syntax.expressions import target_names

_TELLTALES = {
    "astimezone": "datetime.datetime",
    "__subclasses__": "builtins.type",
    **dict.fromkeys(("__globals__", "__closure__", "__builtins__"), "types.FunctionType"),
    **dict.fromkeys(("f_globals", "f_locals", "f_builtins", "f_back"), "types.FrameType"),
}
"""Attributes that give away the type of whatever has them."""

_OPERATORS = {
    ast.Add: "add",
    ast.Sub: "sub",
    ast.Mult: "mul",
    ast.Div: "truediv",
    ast.BitOr: "or",
    ast.BitAnd: "and",
    ast.BitXor: "xor",
}
METHOD_FOR = {
    kind: sys.intern(f"read_{kind.__name__}")
    for kind in (*ast.expr.__subclasses__(), *ast.stmt.__subclasses__())
}
_LOCALE_FORMAT = re.compile(r"%[aAbBcpxX]|^[^%]*n$")
_MOST_KEYS = 32  # a larger dict is a table whose values are alike, and is summarised


class ExpressionReader(AnnotationReader, ABC):
    def read(self, tree: ast.expr, context: int = ESCAPES, callee: int = NOTHING) -> int:
        method: Callable[[Any, int, int], int] = getattr(self, METHOD_FOR[type(tree)])
        return method(tree, context, callee)

    def test(self, tree: ast.expr) -> None:
        """Reads a value of which only the truth matters."""
        self.read(tree, STAYS | ANY_ORDER)
        self._tested(tree)

    def _tested(self, tree: ast.expr) -> None:
        if name := last_name(tree):
            self.scope.body().tested.add(name)
        if isinstance(tree, ast.Name):
            self.scope.body().maybe_none.discard(tree.id)

    def chain(self, tree: ast.expr, context: int) -> tuple[int, bool]:
        """The node of a name with its attributes, and whether it needs a use of its own."""
        if isinstance(tree, ast.Attribute):
            base, _ = self.chain(tree.value, context)
            if method := self.receiver_scope(tree.value):
                readers = self.facts.classes[method.index].readers.setdefault(tree.attr, [])
                if method.receiver not in readers:
                    readers.append(method.receiver)
            elif tree.attr in _TELLTALES:
                if base:
                    self.use(m.NAMES, base, tree.col_offset)
                base = self.table.union(base, self.table.add(m.OBJECT, _TELLTALES[tree.attr]))
            return self.table.add(m.ATTRIBUTE, base, tree.attr), True
        if not isinstance(tree, ast.Name):
            return self.read(tree, context | STAYS), False
        owner = self.scope.owner_of(tree.id)
        if owner is None:
            return self.lookup(tree.id), True
        for doubt in owner.get(tree.id).doubts:
            self.doubt(doubt, context)
        return self.lookup(tree.id), tree.id in owner.imported

    def read_Name(self, tree: ast.Name | ast.Attribute, context: int, callee: int) -> int:
        node, named = self.chain(tree, context if isinstance(tree, ast.Name) else ESCAPES)
        if named:
            self.use(m.NAMES if context & STAYS else m.NAMES_AND_PASSES, node, tree.col_offset, callee)
        elif node and not context & STAYS:
            self.use(m.PASSES, node, tree.col_offset)
        return node

    read_Attribute = read_Name

    def read_Constant(self, tree: ast.Constant, context: int, callee: int) -> int:
        return NOTHING

    def walk(self, source: ast.expr, context: int, about: int = SEQUENCE) -> int:
        """Iterates `source` into a value that goes to `context`. Returns the source's node."""
        node, doubts = self.iterate(source)
        for doubt in doubts:
            self.doubt(doubt.becomes(about), context)
        return node

    def iterate(self, source: ast.expr) -> tuple[int, list[Doubt]]:
        node, doubts = self.read_deferring(source)
        if node:
            doubts.append(Doubt(self.use(m.WALKS, node, source.col_offset), SEQUENCE))
        return node, doubts

    def each(self, node: int) -> int:
        return self.table.of(m.ITEM, node, m.EACH)

    def read_Starred(self, tree: ast.Starred, context: int, callee: int) -> int:
        return self.each(self.walk(tree.value, context))

    def read_JoinedStr(self, tree: ast.JoinedStr, context: int, callee: int) -> int:
        for part in tree.values:
            self.read(part)
        return NOTHING

    def read_FormattedValue(self, tree: ast.FormattedValue, context: int, callee: int) -> int:
        self.formats(tree.value)
        if any(
            _LOCALE_FORMAT.search(text_of(part) or "") for part in getattr(tree.format_spec, "values", ())
        ):
            self.names_outside("locale", "localeconv", tree)
        return self.read(tree.format_spec) if tree.format_spec else NOTHING

    def names_outside(self, module: str, name: str, tree: ast.expr) -> int:
        """The expression does what that function does."""
        self.use(m.NAMES, self.table.add(m.IMPORT, module, name), tree.col_offset)
        return NOTHING

    def formats(self, tree: ast.expr) -> None:
        if node := self.read(tree, STAYS):
            self.use(m.WALKS, node, tree.col_offset, 2)

    def read_BinOp(self, tree: ast.BinOp, context: int, callee: int) -> int:
        if isinstance(tree.op, ast.Mod) and isinstance(tree.left, ast.Constant):
            for part in one_or_more(tree.right):
                self.formats(part)
            return NOTHING
        if isinstance(tree.op, ast.BitOr) and not self.scope.function() and self.is_type_expression(tree):
            return self.alias(tree)
        if not self.scope.function() and (options := _options(tree)):
            nodes = [self.peek(each) for each in options]
            for each, option in zip(nodes, options, strict=True):
                self.use(m.COMBINES, each, option.col_offset)
            return self.table.union(self.alias(tree), reduce(partial(self.binary, operator=tree.op), nodes))
        inner = context & (ANY_ORDER | DEFERRED) if isinstance(tree.op, ast.Add | ast.BitOr) else ESCAPES
        node = self.binary(self.read(tree.left, inner | STAYS), self.read(tree.right, inner | STAYS), tree.op)
        if isinstance(tree.op, ast.Sub | ast.BitAnd | ast.BitOr | ast.BitXor) and any(
            isinstance(side, ast.Call) and last_name(side.func) in ("keys", "items")
            for side in (tree.left, tree.right)
        ):
            return self.table.union(node, self.table.add(m.OBJECT, "builtins.set"))
        return node

    def binary(self, left: int, right: int, operator: ast.operator) -> int:
        name = _OPERATORS.get(type(operator))
        return self.table.add(m.BINARY, left, right, name) if name and (left or right) else NOTHING

    def read_BoolOp(self, tree: ast.BoolOp, context: int, callee: int) -> int:
        self._tested(tree.values[0])
        return self.table.union(*[self.read(value, context, callee) for value in tree.values])

    def read_IfExp(self, tree: ast.IfExp, context: int, callee: int) -> int:
        self.test(tree.test)
        return self.table.union(
            self.read(tree.body, context, callee), self.read(tree.orelse, context, callee)
        )

    def read_UnaryOp(self, tree: ast.UnaryOp, context: int, callee: int) -> int:
        if isinstance(tree.op, ast.Not):
            self.test(tree.operand)
        else:
            self.read(tree.operand, STAYS)
        return NOTHING

    def read_Compare(self, tree: ast.Compare, context: int, callee: int) -> int:
        ranks = isinstance(tree.ops[0], ast.Lt | ast.LtE | ast.Gt | ast.GtE)
        operand = STAYS if ranks else STAYS | ADDRESS | MAPPING
        self.read(tree.left, operand)
        self._tested(tree.left)
        if (
            last_name(getattr(tree.left, "func", None)) == "len"
            and getattr(tree.comparators[0], "value", 0) == 1
        ):
            self.scope.body().singles.update(map(ast.unparse, getattr(tree.left, "args", ())))
        for operator, right in zip(tree.ops, tree.comparators, strict=True):
            self.read(right, operand | (ANY_ORDER if isinstance(operator, ast.In | ast.NotIn) else 0))
        if ranks:
            for loop in self.loops:
                loop.compared.update(last_name(side) for side in (tree.left, *tree.comparators))
        return NOTHING

    def read_NamedExpr(self, tree: ast.NamedExpr, context: int, callee: int) -> int:
        node, doubts = self.read_deferring(tree.value, context & STAYS)
        for doubt in doubts:
            self.doubt(doubt, context)
        with self.inside(self.scope.body()):
            self.bind(tree.target, node, doubts)
        return node

    def read_Await(self, tree: ast.Await, context: int, callee: int) -> int:
        return self.read(tree.value, context)

    def read_Yield(self, tree: ast.Yield | ast.YieldFrom, context: int, callee: int) -> int:
        self.order_shows()
        if isinstance(tree, ast.YieldFrom):
            node = self.each(self.walk(tree.value, ESCAPES))
        else:
            node = self.read(tree.value) if tree.value else NOTHING
            self.notes.pairs([tree.value], self.symbol)
        boxes = self.table.box(m.EACH, node), self.table.box(m.ENTERED, node)
        self.scope.body().returns += [*boxes, self.table.add(m.OBJECT, m.ITERATOR)]
        return NOTHING

    read_YieldFrom = read_Yield

    def read_Subscript(self, tree: ast.Subscript, context: int, callee: int) -> int:
        if self.is_type_expression(tree):
            return self.alias(tree)
        base = self.read(tree.value, STAYS | MAPPING)
        self.read(tree.slice, STAYS | ADDRESS)
        return self.table.of(m.ITEM, base, self.item_key(tree.slice))

    @staticmethod
    def item_key(index: ast.expr) -> str | int:
        if isinstance(index, ast.Constant) and isinstance(index.value, str | int):
            return f"[{index.value}" if isinstance(index.value, str) else int(index.value)
        return m.SLICE if isinstance(index, ast.Slice) else m.VALUE

    def read_Slice(self, tree: ast.Slice, context: int, callee: int) -> int:
        for bound in (tree.lower, tree.upper, tree.step):
            if bound:
                self.read(bound, STAYS)
        return NOTHING

    def _elements(self, elements: Sequence[ast.expr], context: int, callee: int) -> list[int]:
        """Doubts about an element's own order do not go away when its container is sorted."""
        self.notes.pairs(elements, self.symbol)
        held = context & ADDRESS
        return [
            self.read(each, context if isinstance(each, ast.Starred) else held, callee) for each in elements
        ]

    def _container(self, type_name: str, *boxes: int) -> int:
        """Lists and dicts are marked as such only where they can outlive a call."""
        marked = type_name not in ("builtins.list", "builtins.dict") or not self.scope.function()
        return self.table.union(self.table.add(m.OBJECT, type_name) if marked else NOTHING, *boxes)

    def read_Tuple(self, tree: ast.Tuple, context: int, callee: int) -> int:
        if context & DEFERRED and all(last_name(getattr(each, "func", None)) == "id" for each in tree.elts):
            return self.table.union(*[self.read(each, context) for each in tree.elts])
        nodes = self._elements(tree.elts, context, callee)
        if len(nodes) > _MOST_KEYS or any(isinstance(each, ast.Starred) for each in tree.elts):
            return self.table.box(m.EACH, self.table.union(*nodes))
        return self.table.union(*[self.table.box(place, node) for place, node in enumerate(nodes)])

    def read_List(self, tree: ast.List, context: int, callee: int) -> int:
        nodes = self._elements(tree.elts, context, callee)
        return self._container("builtins.list", self.table.box(m.EACH, self.table.union(*nodes)))

    def read_Set(self, tree: ast.Set, context: int, callee: int) -> int:
        if is_numbers(tree):
            return self._container("builtins.list")
        nodes = self._elements(tree.elts, ANY_ORDER | ADDRESS, callee)
        return self._container("builtins.set", self.table.box(m.EACH, self.table.union(*nodes)))

    def read_Dict(self, tree: ast.Dict, context: int, callee: int) -> int:
        boxes = []
        for key, value in zip(tree.keys, tree.values, strict=True):
            if key is None:
                boxes.append(self.table.of(m.ITEM, self.read(value, context | STAYS), m.SLICE))
                continue
            self.notes.key(key, self.symbol)
            place = self.item_key(key) if len(tree.keys) <= _MOST_KEYS else m.VALUE
            boxes.append(self.table.box(m.KEY, self.read(key, ADDRESS)))
            boxes.append(self.table.box(place if isinstance(place, str) else m.VALUE, self.read(value)))
        return self._container("builtins.dict", *boxes)

    def _comprehension(self, clauses: list[ast.comprehension], context: int, about: int) -> Scope:
        """Reads the clauses, and returns the scope in which to read the element."""
        names = {name for clause in clauses for name in target_names(clause.target)}
        scope = Scope("comprehension", self.scope, names)
        for number, clause in enumerate(clauses):
            with self.inside(scope if number else self.scope):
                source = self.walk(clause.iter, context, about)
            with self.inside(scope):
                self.bind(clause.target, self.each(source))
                for condition in clause.ifs:
                    self.test(condition)
        return scope

    def read_ListComp(
        self, tree: ast.ListComp | ast.GeneratorExp | ast.SetComp, context: int, callee: int
    ) -> int:
        is_set = isinstance(tree, ast.SetComp)
        with self.inside(self._comprehension(tree.generators, ANY_ORDER if is_set else context, SEQUENCE)):
            (element,) = self._elements([tree.elt], ADDRESS if is_set else context & ADDRESS, callee)
        kind = "builtins.set" if is_set else "builtins.list" if isinstance(tree, ast.ListComp) else m.ITERATOR
        return self._container(kind, self.table.box(m.EACH, element))

    read_GeneratorExp = read_SetComp = read_ListComp

    def read_DictComp(self, tree: ast.DictComp, context: int, callee: int) -> int:
        if isinstance(tree.key, ast.Name) and last_name(tree.generators[0].target) == tree.key.id:
            self.notes.keys_in(tree.generators[0].iter, self.symbol)
        self.notes.key(tree.key, self.symbol)
        with self.inside(self._comprehension(tree.generators, context, MAPPING)):
            key, value = self.read(tree.key, ADDRESS), self.read(tree.value)
        return self._container("builtins.dict", self.table.box(m.KEY, key), self.table.box(m.VALUE, value))


def _options(tree: ast.expr) -> list[ast.expr]:
    """The operands of `a | b.c | d`, if all are dotted names."""
    options = []
    while isinstance(tree, ast.BinOp) and isinstance(tree.op, ast.BitOr):
        options.append(tree.right)
        tree = tree.left
    options.append(tree)
    return options[::-1] if all(map(_is_dotted, options)) else []


def _is_dotted(tree: ast.expr) -> bool:
    return isinstance(tree, ast.Name) or (isinstance(tree, ast.Attribute) and _is_dotted(tree.value))


def is_numbers(tree: ast.expr) -> bool:
    """Whether this is a fixed collection of numbers. A set of them has the same order on every run."""
    if isinstance(tree, ast.Set | ast.List | ast.Tuple) and tree.elts:
        return all(
            isinstance(each, ast.Constant) and isinstance(each.value, int | float) for each in tree.elts
        )
    return isinstance(tree, ast.Call) and last_name(tree.func) == "range"
