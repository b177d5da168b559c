"""Reads which names an expression gives to a field or a key: outright, by a variable or by a loop."""

import ast
from collections.abc import Iterator
from typing import TYPE_CHECKING

from msgspec.structs import replace

from guards.ir import nodes as n
from guards.ir.structure import Placed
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
                skipped = tuple(
                    each for names in _skipped(name, loop) for each in self._behind(names, offset)
                )
                yield from (replace(each, but=each.but + skipped) for each in self._behind(source, offset))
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


def words_in(text: str) -> list[str]:
    """The names in one string, as `namedtuple` takes them."""
    return text.replace(",", " ").split()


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


def _skipped(name: str, loop: _Loop) -> Iterator[ast.expr]:
    """The collections of names for which the loop does nothing, by a test at its start."""
    if isinstance(loop, ast.comprehension):
        yield from (each for test in loop.ifs for each in _ruled_out(name, test, outcome=True))
        return
    for statement in loop.body:
        match statement:
            case ast.If(test, [ast.Continue()], []):
                yield from _ruled_out(name, test, outcome=False)
                continue
            case ast.If(test, _, []) if statement is loop.body[-1]:
                yield from _ruled_out(name, test, outcome=True)
        return


def _ruled_out(name: str, test: ast.expr, *, outcome: bool) -> Iterator[ast.expr]:
    """The collections that the name is not in, where the test has this outcome."""
    match test:
        case ast.BoolOp(operator, operands) if isinstance(operator, ast.And) == outcome:
            yield from (one for each in operands for one in _ruled_out(name, each, outcome=outcome))
        case ast.Compare(ast.Name(tested), [operator], [other]) if tested == name:
            if isinstance(operator, ast.NotIn if outcome else ast.In):
                yield other
            elif isinstance(operator, ast.NotEq if outcome else ast.Eq):
                yield ast.Tuple([other], ast.Load())
