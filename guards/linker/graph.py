"""What leads on from each point. A point is judged when it is first visited."""

from collections.abc import Iterable
from functools import cached_property

from guards.catalogue import UNPROVEN, standard_catalogue
from guards.facts.model import Use
from guards.linker import values as v
from guards.linker.evaluator import Evaluator
from guards.linker.judge import Judge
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
from guards.linker.resolver import SYMBOL
from guards.linker.snapshot import Snapshot
from guards.linker.values import Binding, Value
from guards.names import lineage
from guards.policy import Policy
from guards.project.modules import Module, Modules


class Graph:
    def __init__(self, modules: Modules, policy: Policy) -> None:
        self.modules = modules
        self.outside = Outside(standard_catalogue(), policy)
        self.evaluator = Evaluator(modules, self.outside)
        self._declare_definitions()

    def _declare_definitions(self) -> None:
        """What the policy says of a re-export holds for the definition behind it, by whatever name."""
        for name, verdict in list(self.outside.declared.items()):
            home = next(filter(self.modules.bits.__contains__, lineage(name)), name)
            if home != name:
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
            self.modules.consulted = 0
            draft = self._derive(point, self.modules[point.module])
            if self.outside.declared:
                self._apply_declarations(point, draft)
            effects = known[point] = draft.finish(self.modules.consulted)
        return effects

    def judge_ahead(self, module: Module) -> None:
        known = self.snapshot.effects
        if Point(LOAD, module.name) not in known:
            queue = [Point(REACH, module.name, index) for index in range(len(module.outline.names))]
            for point in queue:
                if point not in known:
                    queue += [target for _, target in self.effects(point).edges if target.mode == PROBE]

    def judge(
        self,
        module: Module,
        uses: Iterable[Use],
        *,
        at_import: bool,
        running: bool = False,
        binding: Binding = (),
    ) -> Draft:
        judge = Judge(self.evaluator, module, binding, running)
        judge.at_import = at_import
        judge.judge(uses)
        return judge.effects

    def _derive(self, point: Point, module: Module) -> Draft:
        facts = module.facts
        if point.mode == LOAD:
            return self._load(module)
        if point.mode == RUN:
            return self.judge(module, facts.functions[point.index].uses, at_import=False, running=True)
        if point.mode in (PROBE, RUN_PROBE):
            return self._probe(point, module)
        symbol = facts.symbols[point.index]
        effects = self.judge(module, symbol.uses, at_import=True, running=point.mode == START)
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

    def _probe(self, point: Point, module: Module) -> Draft:
        """What the argument adds to the function's own effects."""
        mark = v.innermost(point.argument) if point.argument else ()
        if mark and mark[0] == v.SHARED and mark != v.ANY_SHARED:
            return self._for_shared(point, mark)
        running = point.mode == RUN_PROBE
        uses = module.facts.dependent[str(point.index)]
        if running:  # nested functions are only defined
            owner = next(
                index for index, each in enumerate(module.facts.functions) if point.index in each.parameters
            )
            uses = [use for use in uses if use[4] == owner]
        if not point.argument:
            return self.judge(module, uses, at_import=False, running=running)
        without = self.effects(point._replace(argument=()))
        self.modules.consulted |= without.consulted
        effects = self.judge(
            module, uses, at_import=False, running=running, binding=(point.index, point.argument)
        )
        return Draft(effects.edges.difference(without.edges), effects.hits.difference(without.hits))

    def _for_shared(self, point: Point, mark: Value) -> Draft:
        """What the function does to any shared object, said of this one."""
        general = self.effects(point._replace(argument=v.with_innermost(point.argument, v.ANY_SHARED)))
        self.modules.consulted |= general.consulted
        draft = Draft()
        for offset, target in general.edges:
            if target.argument and v.innermost(target.argument) == v.ANY_SHARED:
                target = target._replace(argument=v.with_innermost(target.argument, mark))
            draft.edges.add((offset, target))
        for hit in general.hits:
            is_about_it = hit.authority == v.shared_name(v.ANY_SHARED)
            draft.hits.add(hit._replace(authority=v.shared_name(mark)) if is_about_it else hit)
        return draft

    def _apply_declarations(self, point: Point, effects: Draft) -> None:
        """Edges that no name leads along: from a class to a method, and into a function that is called."""
        for offset, target in list(effects.edges):
            name = self.name(target)
            verdict = None if target.mode == LOAD else self.outside.declaration(name, point.module)
            if verdict == TRUSTED or (verdict and target.mode != START):
                effects.edges.remove((offset, target))
                if verdict != TRUSTED and target.mode in (REACH, RUN):
                    effects.hits.add(Hit(offset, verdict, name))
