"""Follows a dotted name from its root. Of the outside names on the way, only the last one counts."""

from collections.abc import Iterable
from typing import NamedTuple

from guards.infer import values as v
from guards.infer.effects import Effect, Sink
from guards.infer.frames import Frame
from guards.infer.inference import Inference
from guards.infer.members import is_special
from guards.infer.operations import Access
from guards.infer.perform.outcome import Outcome
from guards.infer.perform.outside_calls import is_judged_at_its_call
from guards.infer.perform.performer import Performer
from guards.infer.plain import is_mistaken
from guards.infer.resolver import Kind, Target
from guards.ir import nodes as n
from guards.ir.nodes import NodeId

_UNREADABLE = frozenset({v.Plain, v.Text, v.Holds, v.Home, v.Given, v.Unordered, v.Outside, v.Module})
_MOST_TARGETS = 16


class _Step(NamedTuple):
    node: NodeId
    attribute: n.Attribute
    as_data: bool


class References:
    def __init__(self, inference: Inference, performer: Performer, frame: Frame) -> None:
        self._inference = inference
        self._performer = performer
        self._naming = performer.naming
        self._frame = frame
        self._module = frame.code.id.module

    def effects(self, index: NodeId, *, called: bool = False, as_data: bool = False) -> Iterable[Effect]:
        nodes, outcome = self._frame.nodes, self._performer.outcome()
        steps: list[_Step] = []
        while type(node := nodes[index]) is n.Attribute:
            steps.append(_Step(index, node, as_data))
            index, as_data = node.base, not is_special(node.name)  # `method.__func__` is still code
        names = self._root(index, outcome)
        for step in reversed(steps):
            names = self._step(step, names, outcome)
        for name in names:
            entry = self._inference.outside.entry(name)
            if not (called and entry.rule and is_judged_at_its_call(self._inference, entry)):
                self._naming.outside(name, outcome)
        return outcome.effects

    def _root(self, index: NodeId, outcome: Outcome) -> list[str]:
        nodes, names, queue = self._frame.nodes, [], [index]
        for each in queue:  # several imports may bind a local, and several statements a class's name
            node = nodes[each]
            if type(node) is n.Definition:
                self._naming.mention(v.SymbolId(self._module, node.symbol), outcome)
            elif type(node) is n.Union:
                queue += [
                    option
                    for option in node.options
                    if option not in queue and type(nodes[option]) is not n.Global
                ]
            elif type(node) is n.Global or type(node) is n.Import:
                names += self._variable(node, outcome)
        return names

    def _variable(self, node: n.Global | n.Import, outcome: Outcome) -> list[str]:
        """A table that many statements fill is followed once, and not once for each of them."""
        targets = self._targets(node)
        is_table = len(targets) > _MOST_TARGETS and all(each.kind is Kind.DEFINITION for each in targets)
        if is_table and type(node) is n.Global and not self._inference.outside.declared:
            outcome.mentions(Access(v.only(v.Module(self._module)), node.name))
            return []
        return self._naming.follow(targets, self._module, outcome)

    def _targets(self, node: n.Global | n.Import) -> tuple[Target, ...]:
        resolver = self._inference.resolver
        if isinstance(node, n.Import):
            return resolver.imported(self._module, node)
        return resolver.variable(self._module, node)

    def _step(self, taken: _Step, named: list[str], outcome: Outcome) -> list[str]:
        step = taken.attribute
        inference, values = self._inference, self._frame.values[step.base]
        names = [name for base in named for name in self._naming.below(base, step.name, outcome)]
        modules = (each.name for each in values if type(each) is v.Module)
        found = [inference.resolver.attribute(each, step.name) for each in modules]
        present = [targets for targets in found if any(each.kind is not Kind.MISSING for each in targets)]
        for targets in present or found:  # if one module lacks the name, another is meant
            names += self._naming.follow(targets, self._module, outcome)
        for value in values:
            if type(value) is v.Outside and value.name not in named:
                is_charged = inference.outside.is_authority(value.name)  # where it was named
                names += () if is_charged else self._naming.below(value.name, step.name, outcome)
        readable = frozenset([each for each in values if type(each) not in _UNREADABLE])
        if readable := values if is_mistaken(values, step.name) else readable:
            is_lost = not step.called and any(map(v.is_vague, self._frame.values[taken.node]))
            access = Access(readable, step.name, step.called, is_lost and not taken.as_data, taken.as_data)
            outcome.effects |= self._performer.effects(access)
        return names

    def declaration(self, index: NodeId) -> Sink | None:
        """What the policy says of the name, if it trusts it or makes it an authority."""
        if not self._inference.outside.declared:
            return None
        node = self._frame.nodes[index]
        targets: list[Target] = []
        if type(node) is n.Global or type(node) is n.Import:
            targets += self._targets(node)
        elif type(node) is n.Attribute:
            for each in self._frame.values[node.base]:
                targets += (
                    self._inference.resolver.attribute(each.name, node.name) if type(each) is v.Module else ()
                )
        verdicts = [self._naming.declaration(each, self._module) for each in targets]
        return verdicts[0] if verdicts and all(verdicts) else None
