"""Brings a kept graph up to date with some edits, or finds that it must be built anew.

An effect *steers* the search if other nodes may depend on it: an edge to code that is no start, a store that
something waits for, a new instance. The rest concern their own node alone: a sink, a read, an edge to a root
or to an operation that sleeps. If each answer that the edits may have changed still steers as it did, then a
new search would take the same turns, and only the nodes with those answers need their effects again.

Answers are compared in the order in which the search asked for them. So each question is known to be one that
a new search would ask too, and no question is about code that is gone.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import filterfalse

from msgspec.structs import replace

from guards.infer import values as v
from guards.infer.answers import Answers
from guards.infer.effects import Edge, Effect, Point, Reads, Sink, Stores, Way
from guards.infer.operations import Operation, is_pending
from guards.infer.points import Load, Specialisation, Statement
from guards.infer.snapshot import Answer, Question
from guards.ir.facts import SymbolKind
from guards.project.modules import Module
from guards.reach.exploration import Exploration
from guards.reach.graph import Link, Node, is_root, node_for
from guards.reach.linking import Linking
from guards.reach.novelty import Novelty, is_data
from guards.reach.pruning import Pruning
from guards.reach.remembered import KeptExploration
from guards.reach.roots import Guarded
from guards.reach.trimming import is_barren
from guards.reach.unpacked import SOME_OPERATION, Unpacked


class _SteeredError(Exception):
    """The search would go another way."""


@dataclass(slots=True)
class _Search:
    """One exploration, as it stood when it ended."""

    kept: KeptExploration
    nodes: list[Node]
    starts: dict[Point, Node]
    """Today's."""
    linking: Linking
    pruning: Pruning


def revised(
    answers: Answers, graph: Unpacked, starts: Mapping[Exploration, Sequence[Point]]
) -> list[list[Node]] | None:
    """The nodes of each exploration, with its starts first. None if it must be built anew."""
    edits = answers.snapshot.edits_since(graph.kept.versions)
    if edits is None or not answers.snapshot.outlasts(graph.kept.basis, edits):
        return None
    guarded = next(iter(starts)).guarded
    if not all(_is_laid_out_alike(old, answers.modules[old.name], guarded) for old in edits):
        return None
    return _Revision(answers, graph, starts).nodes(edits)


class _Revision:
    def __init__(
        self, answers: Answers, graph: Unpacked, starts: Mapping[Exploration, Sequence[Point]]
    ) -> None:
        self._answers = answers
        self._snapshot = answers.snapshot
        self._kept = kept = graph.kept
        self._as_kept = graph.as_kept
        self._guarded = next(iter(starts)).guarded
        self._watched = frozenset[str]().union(*(each.watched for each in kept.explorations))
        self._patterns = [each for each in self._watched - {v.ANY_NAME} if v.is_pattern(each)]
        parts = zip(kept.explorations, graph.nodes, graph.starts, starts, starts.values(), strict=True)
        self._searches = [self._search(*each) for each in parts]
        self._gone = {node for each in graph.starts for node in each.values()}
        self._gone.difference_update(*(each.starts.values() for each in self._searches))
        self._new_statements: list[Node] = []

    def _search(
        self,
        kept: KeptExploration,
        nodes: list[Node],
        were: Mapping[Point, Node],
        exploration: Exploration,
        points: Sequence[Point],
    ) -> _Search:
        starts = {each: were.get(each) or node_for(each) for each in points}
        guarded = exploration.guarded
        pruning = Pruning(self._answers, guarded, Novelty(self._answers, guarded, kept.learnt))
        linking = Linking(self._answers, guarded, exploration.following, pruning, exploration.wanted)
        return _Search(kept, [*nodes], starts, linking, pruning)

    def nodes(self, edits: list[Module]) -> list[list[Node]] | None:
        try:
            self._revise_loads({each.name for each in edits})
            self._revise_answers(self._snapshot.outdated_by(edits))
            self._revise_new_nodes()
        except _SteeredError:
            return None
        self._searches[-1].nodes += self._new_statements
        return [
            [*each.starts.values(), *filterfalse(self._gone.__contains__, each.nodes[each.kept.starts :])]
            for each in self._searches
        ]

    def _revise_loads(self, edited: set[str]) -> None:
        """An edit moves, adds and drops the statements that importing a module runs."""
        search = self._searches[-1]
        for node in search.nodes:
            if type(node.point) is Load and node.module in edited:
                were = {each.target.point: each.target for each in node.links}
                effects = [*search.linking.loading(node.module)]
                edges = {each.effect.target: each.offset for each in effects if type(each.effect) is Edge}
                node.links = [
                    Link(offset, were.get(each) or node_for(each)) for each, offset in edges.items()
                ]
                self._new_statements += [each.target for each in node.links if each.target.point not in were]
                self._gone.update(were[each] for each in were.keys() - edges.keys())

    def _revise_answers(self, outdated: set[int]) -> None:
        users: dict[int, list[tuple[_Search, Node]]] = defaultdict(list)
        for search in self._searches if outdated else ():
            for node in search.nodes:
                if not outdated.isdisjoint(node.answers):
                    for number in node.answers:
                        users[number].append((search, node))
        done: set[Node] = set()
        for number in filter(outdated.__contains__, self._kept.asked):
            barren = [each for each in self._searches if number in each.kept.barren]
            for search in barren:
                self._revise_barren(search, self._snapshot.earlier(number))
            if not barren and number not in users:
                self._compare(self._snapshot.earlier(number))
            for search, node in users.get(number, ()):
                if node not in done:
                    done.add(node)
                    were = [*map(self._snapshot.earlier, node.answers)]
                    questions = [] if node in self._gone else [each.question for each in were]
                    if questions and type(node.point) is Statement:  # only the other search may know it gone
                        _expect(node.point.symbol.key in self._answers.modules[node.module].symbols)
                    self._revise(search, node, questions, were, self._as_kept[node].steering)

    def _revise_barren(self, search: _Search, old: Answer) -> None:
        """The links to it were not kept, so it must stay barren."""
        node = node_for(SOME_OPERATION)
        self._revise(search, node, [old.question], [old], search.kept.barren[old.number])
        _expect(is_barren(node))

    def _revise_new_nodes(self) -> None:
        _expect(not any(type(each.point) is Load for each in self._gone))
        for search in self._searches:
            for node, was in zip(search.nodes, search.kept.nodes[: search.kept.starts], strict=False):
                if node in self._gone:  # an edit elsewhere may have ended a root whose answers still hold
                    self._revise(search, node, (), map(self._snapshot.earlier, was.answers), was.steering)
            for point, node in search.starts.items():
                if node not in self._as_kept:
                    _expect(type(point) is not Load)
                    self._revise(search, node, search.linking.questions(point))
        imports = self._searches[-1]
        for node in self._new_statements:
            self._revise(imports, node, imports.linking.questions(node.point))

    def _compare(self, old: Answer) -> None:
        """For an answer that is no node's effects."""
        _expect(type(old.question) is not v.ResultSlot or self._exists(old.question))
        new = self._answers.answer(old.question)
        _expect(old.values == new.values)
        if old.shape and new.shape and old.shape != new.shape:
            names = (old.shape.names ^ new.shape.names) | (old.shape.stored ^ new.shape.stored)
            _expect((old.shape.lineage, old.shape.outside) == (new.shape.lineage, new.shape.outside))
            _expect(names.isdisjoint(self._watched))
            _expect(not any(v.fitting(names, each) for each in self._patterns))
            _expect(not any(old.shape.lineage[0] in each.listed for each in self._kept.explorations))

    def _exists(self, slot: v.ResultSlot) -> bool:
        """A slot may have been asked for only to tell that an edge, which is gone now, did not steer."""
        symbol = slot.function.symbol
        if symbol.key not in self._answers.modules[symbol.module].symbols:
            return False
        return slot.function.index < len(self._answers.program.code(symbol).body.functions)

    def _revise(
        self,
        search: _Search,
        node: Node,
        questions: Iterable[Question],
        were: Iterable[Answer] = (),
        steering: Iterable[int] = (),
    ) -> None:
        old = [placed.effect for each in were for placed in each.effects]
        new = [placed for each in questions for placed in self._answers.answer(each).effects]
        _expect({*self._steering(old)} == {*self._steering(each.effect for each in new)})
        links = {old[each]: set[Link]() for each in steering}
        for link in node.links:
            if link.effect is not None and old[link.effect] in links:
                links[old[link.effect]].add(Link(0, link.target, link.calls))
        _expect(links.keys() <= {each.effect for each in new})
        node.links = [each for each in node.links if each.effect is None]
        search.linking.note(node, new)
        for placed in new:
            if placed.effect in links:
                node.links += [Link(placed.offset, each.target, each.calls) for each in links[placed.effect]]
            elif type(placed.effect) is Edge:
                self._link(search, node, placed.offset, placed.effect)

    def _steering(self, effects: Iterable[Effect]) -> Iterator[Effect]:
        """Less the edges, of which only the graph can tell."""
        for each in effects:
            if type(each) is Stores and type(each.slot) is v.FieldSlot and each.slot.name:
                if each.slot.name in self._watched or not all(map(is_data, each.values)):
                    yield each
            elif type(each) not in (Edge, Reads) and (type(each) is not Sink or each.way is Way.CHANGED):
                yield each

    def _link(self, search: _Search, node: Node, offset: int, edge: Edge) -> None:
        if target := search.linking.target(node, offset, edge):
            if type(target) is Load:
                start = self._searches[-1].starts.get(target)
            else:
                start = search.starts.get(
                    search.pruning.call(target) if type(target) is Specialisation else target
                )
            if start is None:
                _expect(
                    isinstance(target, Operation) and is_pending(target) and search.pruning.may_sleep(target)
                )
            elif self._guarded.links_roots or not is_root(start):
                node.links.append(Link(offset, start, edge.calls or type(target) is Load))


def _expect(condition: bool) -> None:
    if not condition:
        raise _SteeredError


def _is_laid_out_alike(old: Module, new: Module, guarded: Guarded) -> bool:
    """Whether all that the search reads from the facts, and not from an answer, is as it was.

    A new guarded class is sure to steer, and it is cheaper to tell so here.
    """
    pairs = ((one, new.symbols[key]) for key, one in old.symbols.items() if key in new.symbols)
    classes = [{(each.symbol, each.index) for each in module.classes} for module in (old, new)]
    added = (v.SymbolId(new.name, key) for key, index in classes[1] - classes[0] if not index)
    return (
        old.failure == new.failure
        and not any(guarded.holds(each) and new.symbols[each.key].kind is SymbolKind.CLASS for each in added)
        and classes[0] <= classes[1]
        and all(
            one == replace(other, offset=one.offset, body=one.body)
            and old.class_around(one.key) == new.class_around(one.key)
            for one, other in pairs
        )
    )
