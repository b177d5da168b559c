"""The ways out of a scope from one place in guarded code, and which of them are worth a finding.

One call may lead to many functions: each override of a method, each special method of a class, a decorator's
wrapper and what it wraps. Most of those go on to the same uses, and a finding for each would say nothing new.
"""

from collections import defaultdict
from dataclasses import dataclass, field

from guards.project.modules import Modules
from guards.reach.graph import Node, name_of
from guards.reach.leads import Leads


@dataclass(slots=True)
class Exit:
    """The first symbol outside the scope."""

    name: str
    by_name: bool
    bits: int = 0
    """The sinks that guarded code gets to through it."""
    targets: dict[Node, int] = field(default_factory=lambda: defaultdict(int))
    """The same, for each of its specialisations."""


def exits_of(node: Node, leads: Leads, modules: Modules) -> dict[int, list[Exit]]:
    """By the offset at which they leave the node."""
    found: dict[int, dict[tuple[str, bool], Exit]] = defaultdict(dict)
    for link in node.links:
        uncut = leads.through(node, link)
        for each in leads.behind(link) if uncut else ():
            if bits := uncut & leads.through(node, each):
                key = name_of(each.target, modules), each.by_name
                known = found[link.offset].setdefault(key, Exit(*key))
                known.bits |= bits
                known.targets[each.target] |= bits
    return {offset: list(each.values()) for offset, each in found.items()}


def covering(exits: list[Exit], wanted: int, leads: Leads) -> list[Exit]:
    """Those that lead to a wanted sink which no better one does. A sure exit is better, then a nearer."""

    def rank(one: Exit) -> tuple[bool, int, str]:
        distances = (leads.distance(target, bits & wanted) for target, bits in one.targets.items())
        return one.by_name, min(each for each in distances if each is not None), one.name

    leading = [each for each in exits if each.bits & wanted]
    if len(leading) == 1:
        return leading
    chosen, left = [], wanted
    for each in sorted(leading, key=rank):
        if each.bits & left:
            chosen.append(each)
            left &= ~each.bits
    return chosen
