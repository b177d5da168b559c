"""The searches behind the operators. Each takes checked arguments, and says how it went."""

from dataclasses import dataclass
from enum import StrEnum, auto

from kernel.graph.propositions import Node, PropositionGraph
from kernel.graph.vault import Vault, VaultEntry, entry_order

__all__ = ["Course", "Search", "Stop", "every_chain", "least_chain", "least_walk", "shortest_walk"]


class Stop(StrEnum):
    TARGET = auto()
    END = auto()  # The facts, or the relations that were asked for, lead no further.
    HOP_LIMIT = auto()
    CYCLE = auto()
    UNKNOWN_NAME = auto()


@dataclass(frozen=True, slots=True)
class Course:
    """How a search went. It follows from the question and the facts, so no hash needs to cover it."""

    stop: Stop
    passed_branch: bool = False  # Was a branch left unexplored?
    ends: tuple[Node, ...] = ()  # Where each complete chain ends.
    unknown_names: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True)
class Search:
    path: tuple[Node, ...]
    course: Course
    entries: tuple[VaultEntry, ...] = ()


def least_walk(graph: PropositionGraph, head: Node, relation: str, max_hops: int) -> Search:
    visited, passed = [head], False
    while (tails := graph.tails(visited[-1], relation)) and len(visited) <= max_hops:
        passed |= len(tails) > 1
        if tails[0] in visited:
            return Search(tuple(visited[1:]), Course(Stop.CYCLE, passed))
        visited.append(tails[0])
    return Search(tuple(visited[1:]), Course(Stop.HOP_LIMIT if tails else Stop.END, passed))


def shortest_walk(graph: PropositionGraph, head: Node, relation: str, max_hops: int, to: Node) -> Search:
    """Breadth first. A layer is in the order of its paths, so the first path to a node is the least."""
    paths: dict[Node, tuple[Node, ...]] = {head: ()}
    queue = [head]
    for node in queue:
        if to in paths:
            break
        for tail in graph.tails(node, relation):
            if tail not in paths:
                if len(paths[node]) == max_hops:
                    return Search((), Course(Stop.HOP_LIMIT))
                paths[tail] = (*paths[node], tail)
                queue.append(tail)
    return Search(paths.get(to, ()), Course(Stop.TARGET if to in paths else Stop.END))


def least_chain(vault: Vault, entity: Node, chain: tuple[str, ...]) -> Search:
    """Version 1 of recall, which only old turns use. Like a walk, it follows one branch."""
    visited, stop, passed = [vault.point_of(entity)], Stop.END, False
    taken: list[VaultEntry] = []
    for relation in chain:
        entries = sorted(vault.entries(visited[-1], relation), key=entry_order)
        passed |= len(entries) > 1
        if not entries or entries[0].tail_point in visited:
            stop = Stop.CYCLE if entries else stop
            break
        visited.append(entries[0].tail_point)
        taken.append(entries[0])
    return Search(tuple(entry.proposition.tail for entry in taken), Course(stop, passed), tuple(taken))


def every_chain(vault: Vault, entity: Node, chain: tuple[str, ...]) -> Search:
    """Go forward one layer of entries at a time, then back to drop the dead ends. No path is listed."""
    layers: list[list[VaultEntry]] = []
    points = [vault.point_of(entity)]
    for relation in chain:
        if not (layer := [entry for point in points for entry in vault.entries(point, relation)]):
            break
        layers.append(sorted(layer, key=entry_order))
        points = list(dict.fromkeys(entry.tail_point for entry in layer))
    for step in reversed(range(1, len(layers))):
        onward = {entry.head_point for entry in layers[step]}
        layers[step - 1] = [entry for entry in layers[step - 1] if entry.tail_point in onward]
    least: list[VaultEntry] = []
    for layer in layers:
        least.append(next(each for each in layer if not least or each.head_point == least[-1].tail_point))
    last = layers[-1] if chain and len(layers) == len(chain) else []
    course = Course(Stop.END, ends=tuple(dict.fromkeys(entry.proposition.tail for entry in last)))
    entries = tuple(dict.fromkeys(entry for layer in layers for entry in layer))
    return Search(tuple(entry.proposition.tail for entry in least), course, entries)
