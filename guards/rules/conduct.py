"""What a method does with its `self`, as far as its own code shows."""

from collections.abc import Iterator, Sequence, Set
from dataclasses import dataclass, field

from guards.catalogue.behaviour import Trait
from guards.infer import values as v
from guards.infer.answers import Answers
from guards.infer.values import SymbolId
from guards.ir import nodes as n
from guards.ir import uses as u

_ALL = "__dict__"
"""To change this attribute is to change any."""
_VIEWS = (n.Captured, n.Declared, n.Extended, n.Filtered, n.Guarded, n.Narrowed, n.Reassigned, n.Removed)
_STEPS = (n.Attribute, n.Item, n.Call, *_VIEWS)
"""The value of each is its first operand, or may be a part of that."""


@dataclass(slots=True)
class Conduct:
    changes: set[str] = field(default_factory=set)
    """The attributes that it assigns, or that lie on the way to what it may change."""
    calls: set[str] = field(default_factory=set)
    """The methods that it calls on `self` or `super()`."""
    hands_on: bool = False
    """It gives `self` to other code."""

    def may_change(self, names: Set[str]) -> bool:
        return _ALL in self.changes or not self.changes.isdisjoint(names)


def conduct_of(answers: Answers, method: SymbolId) -> Conduct:
    code, conduct = answers.program.code(method), Conduct()
    if code.symbol.receiver is None:
        return conduct
    nodes, receiver = code.body.nodes, code.symbol.receiver.parameter
    for use in (each for function in code.body.functions for each in function.uses):
        if isinstance(use, u.Stores | u.Changes) and use.holder is not u.Holder.FRESH:
            stored = [use.name] if isinstance(use, u.Stores) and use.name and use.name != u.BY_ENTRY else []
            for way in _ways(use.node, nodes, receiver):
                conduct.changes.update([*way, *stored] or [_ALL])
        elif isinstance(use, u.Calls) and isinstance(call := nodes[use.node], n.Call):
            for node in _changed_by(answers, method, receiver, use, call):
                conduct.changes.update(each for way in _ways(node, nodes, receiver) for each in way or [_ALL])
            callee = nodes[call.callee]
            if isinstance(callee, n.Attribute) and () in _ways(callee.base, nodes, receiver):
                conduct.calls.add(callee.name)
            conduct.hands_on |= any(() in _ways(each.node, nodes, receiver) for each in call.arguments)
    return conduct


def _changed_by(
    answers: Answers, method: SymbolId, receiver: n.NodeId, use: u.Calls, call: n.Call
) -> Iterator[n.NodeId]:
    """What a call may change of its object and arguments. One whose result is dropped is made for that."""
    code, outside = answers.program.code(method), answers.outside
    callee = code.body.nodes[call.callee]
    if isinstance(callee, n.Attribute) and use.holder is not u.Holder.FRESH:
        if () in _ways(callee.base, code.body.nodes, receiver):
            yield from (argument.node for argument in call.arguments if use.discarded)
        elif use.discarded or callee.name in u.CHANGING_METHODS:
            yield callee.base
    for each in answers.inference.evaluator.at_import(method, call.callee) if call.arguments else ():
        if type(each) is v.Outside:
            if outside.entry(each.name).mutates or Trait.STORES in outside.behaviour.traits(each.name):
                yield call.arguments[0].node
        elif use.discarded and isinstance(each, v.Closure | v.Bound):
            yield from (argument.node for argument in call.arguments)


def _ways(start: n.NodeId, nodes: Sequence[n.Node], receiver: n.NodeId) -> Iterator[tuple[str, ...]]:
    """The attributes on each way from `self` to a value: `rows` and `tags`, for `self.rows[key].tags`."""
    pending, seen = [(start, tuple[str, ...]())], set()
    for index, way in pending:
        node = nodes[index]
        if index == receiver or isinstance(node, n.Super):
            yield way
        elif index not in seen and isinstance(node, (*_STEPS, n.Union)):
            seen.add(index)
            operands = [*n.operands(node, nodes)]
            if type(node) is n.Attribute and (node.base == receiver or not node.called):
                way = (node.name, *way)
            pending += ((each, way) for each in (operands if type(node) is n.Union else operands[:1]))
