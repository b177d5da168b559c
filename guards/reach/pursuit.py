"""Follows a trail from some suspects, or recalls where it led in an earlier run."""

from collections.abc import Iterable
from dataclasses import dataclass

from guards.infer.answers import Answers
from guards.infer.effects import Point
from guards.infer.points import Statement
from guards.infer.values import ClassId, SymbolId
from guards.project.modules import Modules
from guards.reach.exploration import Exploration
from guards.reach.graph import Graph, Node, is_nested
from guards.reach.linking import Following
from guards.reach.memory import Memory
from guards.reach.roots import NOTHING_GUARDED, entry_points
from guards.reach.trail import Lesson, Trail


@dataclass(frozen=True, slots=True)
class Pursued:
    graph: Graph
    starts: frozenset[Node]
    """The suspects' own nodes."""
    size: int
    """How many nodes the search met."""


def pursue(answers: Answers, trail: Trail, symbols: Iterable[SymbolId], purpose: object) -> Pursued:
    """The trail learns from what the code stores. With no purpose, the graph is not kept."""
    exploration = Exploration(answers, NOTHING_GUARDED, Following.MENTIONS, wanted=trail.goes_on_at)
    points = [point for each in symbols for point in entry_points(answers.modules, each, root=False)]
    keeping = sorted({made for each in points if (made := _class_with(each, answers.modules))})
    memory = Memory(answers, purpose and (purpose, trail.learnt(), keeping))
    lesson = memory.notes(Lesson)
    trail.begin()
    if not (lesson and trail.is_as_in(lesson) and memory.recall({exploration: points})):
        lesson = memory.search({exploration: points}, lambda: _followed(trail, exploration, keeping))
    trail.learn(lesson)
    starts = set(map(exploration.node, points))
    own = {each.symbol for each in starts}
    nested = (each for each in exploration.nodes if each.symbol in own and is_nested(each))
    return Pursued(exploration.graph, frozenset((*starts, *nested)), len(starts) + lesson.size)


def _class_with(point: Point, modules: Modules) -> ClassId | None:
    """The class whose body has the statement."""
    if type(point) is not Statement:
        return None
    owner = modules[point.symbol.module].class_around(point.symbol.key)
    return ClassId(SymbolId(point.symbol.module, owner), 0) if owner else None


def _followed(trail: Trail, exploration: Exploration, keeping: Iterable[ClassId]) -> Lesson:
    """All that it rests on is asked in here, where `Memory` takes note of it."""
    trail.begin()
    starts = len(exploration.nodes)
    for made in keeping:  # so that the methods which it inherits see what its body names
        exploration.heap.instantiate(made)
    exploration.run()
    return trail.lesson(exploration.heap, len(exploration.nodes) - starts)
