"""Reads which names an expression gives to a field or a key: outright, by a variable or by a loop."""

import ast
from collections.abc import Iterator
from typing import TYPE_CHECKING

from msgspec.structs import replace

from guards.ir import nodes as n
from guards.ir.structure import Placed, words_in
from guards.ir.trees import dotted, last_name, statements_in, text_of
from guards.syntax.expressions import target_names

if TYPE_CHECKING:
    from guards.ir.lower import Lowering

_Loop = ast.For | ast.comprehension
_COLLECTORS = frozenset({"MappingProxyType", "frozenset", "list", "reversed", "set", "sorted", "tuple"})
"""Each gives the elements of its first argument."""


class FieldNames:
    def __init__(self, lowering: "Lowering") -> None:
        self._code = lowering
        self._followed: set[ast.expr] = set()
        """The expressions behind the locals that are being read, since one may name itself."""

    def one(self, tree: ast.expr, offset: int) -> Iterator[Placed]:
        """What an expression for one name may be. For `f"{kind}_score"` it is the pattern `*_score`."""
        code = self._code
        match tree:
            case ast.Constant():
                yield from (Placed(text, offset) for text in [text_of(tree)] if text)
            case ast.IfExp(_, body, other):
                yield from (each for option in (body, other) for each in self.one(option, offset))
            case ast.Attribute(member, "value") if len(dotted(tree)) > 2:
                yield from self.one(member, offset)
            case ast.Name(name) if (loop := self._loop_of(name)) and (source := _source(name, loop)):
                yield from self._passing(tree, source, loop, offset)
            case _ if node := code.templates.as_name(code.table, tree, self._variable(tree)):
                yield Placed("", offset, code.definition(node))

    def listed(self, tree: ast.expr, offset: int) -> Iterator[Placed]:
        """The names in a collection, as in `("a", "b")`, `"a b"`, `[*COLUMNS, "b"]` or a mapping's keys."""
        parts: list[ast.expr] = []
        match tree:
            case ast.Constant():
                yield from (Placed(each, offset) for each in words_in(text_of(tree) or ""))
            case ast.List(elements) | ast.Tuple(elements) | ast.Set(elements):
                parts = [each.value for each in elements if isinstance(each, ast.Starred)]
                yield from (each for element in elements for each in self.one(element, offset))
            case ast.Dict(keys, values):
                parts = [value for key, value in zip(keys, values, strict=True) if key is None]
                yield from (each for key in keys if key for each in self.one(key, offset))
            case ast.BinOp(one, ast.Add() | ast.BitOr(), other) | ast.IfExp(_, one, other):
                parts = [one, other]
            case ast.Call(ast.Attribute(whole, "split" | "keys")):
                parts = [whole]
            case ast.Call(callee, [whole, *_]) if last_name(callee) in _COLLECTORS:
                parts = [whole]
            case ast.Name(name) if local := self._code.names.local(name):
                yield from self._behind(local.made_as, offset) if local.made_as else ()
            case _ if node := self._variable(tree):
                yield Placed("", offset, self._code.definition(node), is_list=True)
        for part in parts:
            yield from self.listed(part, offset)

    def _passing(self, name: ast.Name, source: ast.expr, loop: _Loop, offset: int) -> Iterator[Placed]:
        """The names from the source that get as far as this use. None do past a filter that is not read."""
        skipped: list[Placed] = []
        for test, outcome in (each for one in _tests_before(name, loop) for each in _conjuncts(*one)):
            match test:
                case ast.Compare(ast.Name(name.id), [ast.Eq() | ast.NotEq() as operator], [other]):
                    names: ast.expr = ast.Tuple([other], ast.Load())
                    is_among = isinstance(operator, ast.Eq) == outcome
                case ast.Compare(ast.Name(name.id), [ast.In() | ast.NotIn() as operator], [names]):
                    is_among = isinstance(operator, ast.In) == outcome
                case ast.Call(ast.Attribute(ast.Name(name.id))) | ast.Call(ast.Name(), [ast.Name(name.id)]):
                    return
                case _:
                    continue
            listed = self._behind(names, offset)
            if not is_among:
                skipped += listed
            elif listed:
                source = names
        yield from (replace(each, but=(*each.but, *skipped)) for each in self._behind(source, offset))

    def _behind(self, collection: ast.expr, offset: int) -> list[Placed]:
        if collection in self._followed:
            return []
        self._followed.add(collection)
        found = list(self.listed(collection, offset))
        self._followed.remove(collection)
        return found

    def _variable(self, tree: ast.expr) -> n.NodeId:
        """The node of a dotted name. An attribute of `self` is taken for that of its class."""
        code = self._code
        if isinstance(tree, ast.Attribute) and (owner := code.names.class_of_receiver(tree.value)):
            return code.table.add(n.Attribute(code.node_of(owner.definition), tree.attr))
        return code.names.peek(tree)

    def _loop_of(self, name: str) -> _Loop | None:
        """The innermost that binds the name, in the function that is being read."""
        rounds = (each for each in reversed(self._code.rounds.open) if each.scope is self._code.scope.body())
        loops = (
            loop
            for each in rounds
            for loop in getattr(each.tree, "generators", [each.tree])
            if isinstance(loop, _Loop) and loop.target is each.target
        )
        return next((each for each in loops if name in target_names(each.target)), None)


def _source(name: str, loop: _Loop) -> ast.expr | None:
    """The collection whose elements the loop gives to the name, unless its body assigns the name too."""
    statements = statements_in(loop.body if isinstance(loop, ast.For) else ())
    targets = (one for each in statements if isinstance(each, ast.Assign) for one in each.targets)
    is_assigned = any(name in target_names(each) for each in targets)
    return None if is_assigned else _column(name, loop.target, loop.iter)


def _column(name: str, target: ast.expr, source: ast.expr) -> ast.expr | None:
    """What the name runs over in `for target in source`, as `a` in `for name, _ in zip(a, b)`."""
    match target, source:
        case ast.Name(), _:
            return source if last_name(target) == name else None
        case ast.Tuple(targets), ast.Call(ast.Name("zip"), sources):
            return next(filter(None, (_column(name, *each) for each in zip(targets, sources))), None)  # noqa: B905
        case ast.Tuple([_, element]), ast.Call(ast.Name("enumerate"), [elements, *_]):
            return _column(name, element, elements)
        case ast.Tuple([key, _]), ast.Call(ast.Attribute(mapping, "items")):
            return _column(name, key, mapping)
    return None


def _tests_before(use: ast.expr, loop: _Loop) -> Iterator[tuple[ast.expr, bool]]:
    """Each test that a pass of the loop has made on its way to the use, with the outcome."""
    if isinstance(loop, ast.comprehension):
        yield from ((each, True) for each in loop.ifs)
        return
    block = loop.body
    while begun := [each for each in block if each.col_offset <= use.col_offset]:
        *earlier, last = begun
        skipping = (each for each in earlier if isinstance(each, ast.If) and not each.orelse)
        yield from ((each.test, False) for each in skipping if isinstance(each.body[-1], ast.Continue))
        if not isinstance(last, ast.If):
            return
        is_else = any(each.col_offset <= use.col_offset for each in last.orelse)
        yield last.test, not is_else
        block = last.orelse if is_else else last.body


def _conjuncts(test: ast.expr, outcome: bool) -> Iterator[tuple[ast.expr, bool]]:
    """The parts of a test whose own outcomes follow from its outcome."""
    match test:
        case ast.BoolOp(operator, operands) if isinstance(operator, ast.And) == outcome:
            yield from (each for operand in operands for each in _conjuncts(operand, outcome))
        case ast.UnaryOp(ast.Not(), operand):
            yield from _conjuncts(operand, not outcome)
        case _:
            yield test, outcome
