"""Keeps a graph between runs, and gives it back if the edits since have left its search as it was."""

from collections.abc import Callable, Mapping, Sequence, Set
from contextlib import suppress
from itertools import chain, filterfalse
from typing import TypeVar

import msgspec

from guards.infer.answers import Answers
from guards.infer.effects import Point
from guards.infer.points import Factory, Implicit, Load, Preset, Specialisation, Statement
from guards.infer.provenance import Basis
from guards.infer.values import ClassId
from guards.project.cache import digest
from guards.reach.exploration import Exploration
from guards.reach.graph import Graph, Node, is_root
from guards.reach.remembered import KeptExploration, KeptGraph, KeptLink, KeptNode
from guards.reach.revision import revised
from guards.reach.trimming import is_barren, trim
from guards.reach.unpacked import Unpacked

Starts = Mapping[Exploration, Sequence[Point]]
"""Explorations that link to each other, the one that imports go to last, and where each starts."""

_Notes = TypeVar("_Notes")

_FEW_QUESTIONS = 200  # about what the rules ask, beside those that build a graph
_PLACED = (Specialisation, Statement, Implicit, Factory, Preset, Load)


class Memory:
    def __init__(self, answers: Answers, purpose: object) -> None:
        """The `repr` of the purpose covers all that the graph depends on, beside its starts and the code.

        With None for a purpose, nothing is kept.
        """
        self._answers = answers
        self._snapshot = answers.snapshot
        self._key = digest(ascii(purpose).encode())
        self._keeps = purpose is not None and answers.modules.cache.enabled
        self._graph = self._unpacked()
        self.has_graph = self._graph is not None

    def _unpacked(self) -> Unpacked | None:
        if (packed := self._snapshot.graph(self._key)) is None:
            return None
        graph = self._snapshot.loans.take(
            self._key, lambda: Unpacked(msgspec.msgpack.decode(packed, type=KeptGraph))
        )
        graph.reset()
        return graph

    def explore(self, starts: Starts, run: Callable[[], object]) -> None:
        """Fills the explorations, which are new, from the kept graph or else by calling `run`."""
        if not self.recall(starts):
            self.search(starts, run)

    def unedited_starts(self) -> dict[str, list[Point]]:
        """Where the kept graph's first exploration started, for each module that has not changed since."""
        if self._graph is None:
            return {}
        starts, versions = self._graph.first_starts, self._graph.kept.versions
        key_of = self._answers.modules.key_of
        return {name: points for name, points in starts.items() if versions.get(name) == key_of(name)}

    def notes(self, kind: type[_Notes]) -> _Notes | None:
        """What `run` gave when the kept graph was built."""
        return msgspec.msgpack.decode(self._graph.kept.notes, type=kind) if self._graph else None

    def search(self, starts: Starts, run: Callable[[], _Notes]) -> _Notes:
        guessed = _FEW_QUESTIONS + 3 * sum(map(len, starts.values()))
        expected = len(self._graph.kept.asked) if self._graph else guessed
        self._graph = None
        self._snapshot.expect(expected)
        own = [{*map(each.node, points)} for each, points in starts.items()]
        program = self._answers.program
        self._answers.asked.clear()
        program.consulted = set()
        notes = run()
        basis = program.provenance.join(program.consulted)
        idle = set[Node]().union(*own, *(each.asleep for each in starts))
        steering = {node: _steering(node, idle) for each in starts for node in each.nodes if self._keeps}
        for each, nodes in zip(starts, own, strict=True):
            trim(each.nodes, set() if each.guarded.links_roots else set(filter(is_root, nodes)))
        if self._keeps:
            self._keep(dict(zip(starts, map(len, own), strict=True)), steering, basis, notes)
        for each in starts:
            each.adopt([*filterfalse(is_barren, each.nodes)], each.strain)
        return notes

    def recall(self, starts: Starts) -> bool:
        """Returns whether the kept graph served."""
        if (graph := self._graph) is None:
            return False
        self._snapshot.expect(_FEW_QUESTIONS)
        found = revised(self._answers, graph, starts)
        if found is None:
            return False
        for exploration, was, nodes in zip(starts, graph.kept.explorations, found, strict=True):
            exploration.adopt(nodes, was.strain)
        self._graph = None
        return True

    def _keep(
        self,
        counts: Mapping[Exploration, int],
        steering: Mapping[Node, tuple[int, ...]],
        basis: Basis,
        notes: object,
    ) -> None:
        nodes = {each: [*filterfalse(is_barren, each.nodes)] for each in counts}
        numbers = {node: number for number, node in enumerate(chain.from_iterable(nodes.values()))}
        names = {name: place for place, name in enumerate(Graph([*numbers]).names_read)}
        kept = [
            KeptExploration(
                [_kept_node(node, steering[node], numbers, names) for node in nodes[each]],
                count,
                {one: steering[node] for node in each.nodes if node not in numbers for one in node.answers},
                each.novelty.learnt(),
                *_relied_on(each),
                each.strain,
            )
            for each, count in counts.items()
        ]
        with suppress(UnicodeError):  # a file's name may not be text
            packed = msgspec.Raw(msgspec.msgpack.encode(notes))
            graph = KeptGraph(
                self._snapshot.versions(), list(self._answers.asked), basis, list(names), kept, packed
            )
            self._snapshot.keep_graph(self._key, msgspec.msgpack.encode(graph))


def _relied_on(exploration: Exploration) -> tuple[frozenset[str], frozenset[ClassId]]:
    names, classes = exploration.heap.relied_on()
    return frozenset(exploration.watched_names() | names), frozenset(exploration.inheriting | classes)


def _steering(node: Node, idle: Set[Node]) -> tuple[int, ...]:
    """An edge to a start steers nothing, and nor does one to an operation that is asleep."""
    return tuple({each.effect for each in node.links if each.effect is not None and each.target not in idle})


def _kept_node(
    node: Node, steering: tuple[int, ...], numbers: Mapping[Node, int], names: Mapping[str, int]
) -> KeptNode:
    links = tuple(
        KeptLink(each.offset, numbers[each.target], each.calls, each.by_name, each.effect)
        for each in node.links
    )
    read = tuple(map(names.__getitem__, node.names_read))
    point = node.point if isinstance(node.point, _PLACED) else None
    return KeptNode(point, node.answers, steering, links, node.uses, read, node.read_offsets, node.made)
