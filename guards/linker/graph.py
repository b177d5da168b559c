"""What leads on from each point. A point is judged when it is first visited."""

from functools import cached_property

from guards.catalogue import UNPROVEN, standard_catalogue
from guards.linker.evaluator import Evaluator
from guards.linker.judge import judge
from guards.linker.outside import TRUSTED, Outside
from guards.linker.points import (
    BEFORE_ALL,
    LOAD,
    PROBE,
    REACH,
    RUN,
    RUN_PROBE,
    START,
    Draft,
    Effects,
    Hit,
    Point,
)
from guards.linker.probes import Probes
from guards.linker.resolver import SYMBOL
from guards.linker.snapshot import Snapshot
from guards.policy.model import Policy
from guards.project.modules import Module, Modules

_MOST_NODES = 400_000  # about 350,000 lines


class Graph:
    def __init__(self, modules: Modules, policy: Policy) -> None:
        self.modules = modules
        self.outside = Outside(standard_catalogue(), policy)
        self.evaluator = Evaluator(modules, self.outside)
        self._probes = Probes(self.evaluator)
        self._held: set[str] = set()
        self._held_nodes = 0
        self._declare_definitions()

    def _declare_definitions(self) -> None:
        """What the policy says of a re-export holds for the definition behind it, by whatever name."""
        for name, verdict in list(self.outside.declared.items()):
            home = self.modules.sources.home(name)
            if home and home != name:
                first, dot, rest = name[len(home) + 1 :].partition(".")
                for target in self.evaluator.resolver.attribute(home, first):
                    if target.kind == SYMBOL:
                        self.outside.declared.setdefault(f"{target.through[-1]}{dot}{rest}", verdict)

    @cached_property
    def snapshot(self) -> Snapshot:
        return Snapshot(self.modules, self.outside)

    def symbol(self, point: Point) -> int:
        """The index of the symbol that the point is a part of. A LOAD point has none."""
        if point.mode in (REACH, START):
            return point.index
        facts = self.modules[point.module].facts
        function = point.index if point.mode == RUN else facts.dependent[str(point.index)][0][4]
        return facts.functions[function].symbol

    def name(self, point: Point) -> str:
        return (
            point.module if point.mode == LOAD else self.modules[point.module].symbol_name(self.symbol(point))
        )

    def is_trusted(self, point: Point) -> bool:
        return bool(self.outside.declared) and self.outside.declaration(self.name(point)) == TRUSTED

    def effects(self, point: Point) -> Effects:
        known = self.snapshot.effects
        effects = known.get(point)
        if effects is None:
            self._bound_memory(self.modules[point.module])
            self.modules.consulted = 0
            self.modules.consult_text(point.module)
            draft = self._derive(point, self.modules[point.module])
            draft.edges = {
                edge for edge in draft.edges if not (edge[1].argument and self._probes.is_barren(edge[1]))
            }
            if self.outside.declared:
                self._apply_declarations(point, draft)
            effects = known[point] = draft.finish(self.modules.consulted)
        return effects

    def judge_ahead(self, module: Module) -> None:
        if Point(LOAD, module.name) not in self.snapshot.effects:
            self.effects(Point(LOAD, module.name))
            for index in range(len(module.outline.names)):
                self.effects(Point(REACH, module.name, index))

    def _bound_memory(self, module: Module) -> None:
        """In a very large run, now and then drops all that can be derived again."""
        if module.name in self._held:
            return
        if self._held_nodes > _MOST_NODES:
            self._held, self._held_nodes = set(), 0
            self.evaluator.forget()
            self._probes = Probes(self.evaluator)
            for each in self.modules.loaded.values():
                each.forget_facts()
        self._held.add(module.name)
        self._held_nodes += len(module.facts.nodes)

    def _derive(self, point: Point, module: Module) -> Draft:
        facts = module.facts
        if point.mode == LOAD:
            return self._load(module)
        if point.mode == RUN:
            return judge(
                self.evaluator, module, facts.functions[point.index].uses, at_import=False, running=True
            )
        if point.mode in (PROBE, RUN_PROBE):
            return self._probes.draft(point)
        symbol = facts.symbols[point.index]
        effects = judge(self.evaluator, module, symbol.uses, at_import=True, running=point.mode == START)
        if point.mode == REACH:
            effects.edges.update((symbol.offset, Point(REACH, module.name, link)) for link in symbol.links)
        return effects

    def _load(self, module: Module) -> Draft:
        effects = Draft()
        if package := module.name.rpartition(".")[0]:
            effects.edges.add((BEFORE_ALL, Point(LOAD, package)))
        for index, symbol in enumerate(module.facts.symbols):
            if symbol.uses:
                effects.edges.add((symbol.offset, Point(START, module.name, index)))
        if module.source.native and not self.outside.declaration(module.name):
            effects.hits.add(Hit(0, UNPROVEN, module.name, "is compiled, so it has no source to read"))
        return effects

    def _apply_declarations(self, point: Point, effects: Draft) -> None:
        """Edges that no name leads along: from a class to a method, and into a function that is called."""
        for offset, target in list(effects.edges):
            name = self.name(target)
            verdict = None if target.mode == LOAD else self.outside.declaration(name, point.module)
            if verdict == TRUSTED or (verdict and target.mode != START):
                effects.edges.remove((offset, target))
                if verdict != TRUSTED and target.mode in (REACH, RUN):
                    effects.hits.add(Hit(offset, verdict, name))
