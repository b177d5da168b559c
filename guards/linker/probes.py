"""What a function does with one argument, beyond what its own text shows."""

from guards.facts import model as m
from guards.facts.table import operands
from guards.linker import values as v
from guards.linker.evaluator import Evaluator
from guards.linker.judge import judge
from guards.linker.points import RUN_PROBE, Draft, Point

_ANY_NAME = v.shared_name(v.ANY_SHARED)


class Probes:
    def __init__(self, evaluator: Evaluator) -> None:
        self._evaluator = evaluator
        self._modules = evaluator.modules
        self._judged: dict[Point, tuple[Draft, int]] = {}
        self._barren: dict[Point, tuple[bool, int]] = {}

    def draft(self, point: Point) -> Draft:
        """For a shared object, that is what the function does to any, said of this one."""
        general = _general(point)
        effects, mark = self._added(general), v.innermost(point.argument)
        if general == point:
            return Draft(set(effects.edges), set(effects.hits))
        draft = Draft()
        for offset, target in effects.edges:
            draft.edges.add((offset, target._replace(argument=v.with_innermost(target.argument, mark))))
        for hit in effects.hits:
            draft.hits.add(hit._replace(authority=v.shared_name(mark)))
        return draft

    def is_barren(self, point: Point) -> bool:
        """Whether nothing comes of the argument, however far it is passed on. That holds for most."""
        start, outer = _general(point), self._modules.consulted
        if start not in self._barren:
            self._modules.consulted = 0
            barren, seen = self._search(start)
            self._barren.update(dict.fromkeys(seen if barren else [start], (barren, self._modules.consulted)))
        barren, consulted = self._barren[start]
        self._modules.consulted = outer | consulted
        return barren

    def _search(self, start: Point) -> tuple[bool, set[Point]]:
        queue, seen = [start], {start}
        for point in queue:
            if point in self._barren:
                barren, consulted = self._barren[point]
                self._modules.consulted |= consulted
                if barren:
                    continue
                return False, seen
            effects = self._added(point)
            if effects.hits or not all(target.argument for _, target in effects.edges):
                return False, seen
            fresh = {_general(target) for _, target in effects.edges} - seen
            seen |= fresh
            queue += fresh
        return True, seen

    def _added(self, point: Point) -> Draft:
        """With no argument, the effects of the same uses as they stand."""
        return self._modules.recall(self._judged, point, self._derive)

    def _derive(self, point: Point) -> Draft:
        effects = self._judge(point)
        if _is_shared(point):
            edges = {edge for edge in effects.edges if _is_shared(edge[1])}
            return Draft(edges, {hit for hit in effects.hits if hit.authority == _ANY_NAME})
        if point.argument and (effects.hits or effects.edges):
            without = self._added(point._replace(argument=()))
            return Draft(effects.edges - without.edges, effects.hits - without.hits)
        return effects

    def _judge(self, point: Point) -> Draft:
        module, running = self._modules[point.module], point.mode == RUN_PROBE
        self._modules.consult_text(module.name)
        uses = module.facts.dependent[str(point.index)]
        if running:  # nested functions are only defined
            uses = [use for use in uses if point.index in module.facts.functions[use[4]].parameters]
        if _is_shared(point):
            uses = [use for use in uses if use[0] in m.MAY_CHANGE]
        elif point.argument == v.UNSET:
            nodes = module.facts.nodes
            calls = (use for use in uses if use[0] in (m.CALLS, m.CALLS_UNORDERED))
            uses = [use for use in calls if point.index in operands(nodes[use[1]])]
        binding = (point.index, point.argument) if point.argument else ()
        return judge(self._evaluator, module, uses, at_import=False, running=running, binding=binding)


def _is_shared(point: Point) -> bool:
    return bool(point.argument) and v.innermost(point.argument) == v.ANY_SHARED


def _general(point: Point) -> Point:
    if v.innermost(point.argument)[0] != v.SHARED:
        return point
    return point._replace(argument=v.with_innermost(point.argument, v.ANY_SHARED))
