"""What a symbol's own words tell of the globals that it may change. `mentions` does this for a file."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain

from guards.infer.values import SymbolId
from guards.ir import nodes as n
from guards.ir import uses as u
from guards.ir.facts import Body, Symbol, decode_body
from guards.project.modules import Module, Modules
from guards.reach.mentions import REFLECTIVE


@dataclass(frozen=True, slots=True)
class Outline:
    symbol: SymbolId
    named: set[str]
    assigned: set[str]
    """The attributes that it assigns. Those of an argument are left to the caller that passes a holder."""
    assigned_to_self: set[str]
    passed: set[str]
    """What it gives to a call, or keeps in an attribute."""
    reaches_in: bool
    """It assigns by a computed name or with `global`, or it may hand on or subclass any holder."""


def outlines(modules: Modules, module: Module) -> list[Outline]:
    return modules.cache.warm(
        modules.key_of(module.name),
        lambda: [_outline(module.name, each) for each in module.facts.symbols],
        (Outline, module.name),
    )


def _outline(module: str, symbol: Symbol) -> Outline:
    body, receiver = decode_body(symbol.body), symbol.receiver
    named = named_in(body)
    assigned, assigned_to_self, passed = set[str](), set[str](), set[str]()
    reaches_in = not named.isdisjoint(REFLECTIVE)
    for use in all_uses(body):
        if type(use) is u.Stores and use.name:
            passed.add(n.last_name(body.nodes[use.value]) or "")
            if receiver and use.node == receiver.parameter:
                (assigned if receiver.is_class else assigned_to_self).add(use.name)
            elif not _is_argument(body.nodes[use.node]):
                assigned.add(use.name)
        elif type(use) is u.Names and use.given_to:
            passed.add(n.last_name(body.nodes[use.node]) or "")
        elif type(use) is u.Passes and use.given_to:
            reaches_in |= type(body.nodes[use.node]) is not n.Lambda
        else:
            reaches_in |= type(use) in (u.Rebinds, u.Creates, u.Stores)
    return Outline(SymbolId(module, symbol.key), named, assigned, assigned_to_self, passed, reaches_in)


def named_in(body: Body) -> set[str]:
    return set(filter(None, map(n.last_name, body.nodes))) | members_in(body)


def members_in(body: Body) -> set[str]:
    """The words that stand for an attribute. In a class's own body, its bare names do."""
    own = (each.symbol.name.rpartition(".")[2] for each in body.nodes if type(each) is n.Definition)
    return {*own, *(each.name for each in body.nodes if type(each) is n.Attribute)}


def all_uses(body: Body) -> Iterator[u.Use]:
    return chain(body.uses, *(each.uses for each in body.functions))


def _is_argument(node: n.Node) -> bool:
    return type(node) is n.Parameter and not (node.default or node.function)
