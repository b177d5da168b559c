"""Drops from a finished graph the links along which no rule can find anything.

A root reports its own findings, so a link to one carries nothing, unless such links are asked for. An
operation is *barren* if it has no effect that a rule looks at, and leads only to roots and to other barren
operations. Most nodes of a large scope are, so the rules, and every later run, are spared them.
"""

from collections import defaultdict
from collections.abc import Sequence, Set

from guards.reach.graph import Node


def is_barren(node: Node) -> bool:
    """For a node whose links are trimmed."""
    return not (node.module or node.links or node.uses or node.names_read or node.made)


def trim(nodes: Sequence[Node], roots: Set[Node]) -> None:
    """Drops the links to these roots, and those to barren operations."""
    operations = [each for each in nodes if not each.module]
    users: dict[Node, list[Node]] = defaultdict(list)
    telling = [each for each in operations if each.uses or each.names_read or each.made]
    for node in operations:
        for link in node.links:
            if not link.target.module:
                users[link.target].append(node)
            elif link.target not in roots:
                telling.append(node)
    for node in telling:
        telling += users.pop(node, ())
    dropped = set(operations).difference(telling).union(roots)
    for node in nodes:
        node.links = [each for each in node.links if each.target not in dropped]
