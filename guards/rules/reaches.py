"""What modules and symbols reach, for `audit` and `why`. Neither has a scope, so no path stops early."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from guards.linker.points import LOAD, REACH, RUN, Hit, Point
from guards.rules.findings import ModuleAudit, Phase, Reach
from guards.rules.paths import Parents, Paths, path_to
from guards.rules.places import Link, chain

Onward = dict[Point, tuple[int, Point | Hit]]
"""For each point that leads to an authority, the first step of a shortest way there."""


def roots_of(paths: Paths, module: str) -> list[Point]:
    symbols = range(len(paths.graph.modules[module].outline.names))
    points = [*(Point(REACH, module, index) for index in symbols), Point(LOAD, module)]
    return [point for point in points if point.mode == LOAD or not paths.graph.is_trusted(point)]


def audit_modules(paths: Paths, modules: Sequence[str], points: Parents) -> Iterator[ModuleAudit]:
    """`points` are all that the modules reach."""
    callers: dict[Point, list[tuple[int, Point]]] = defaultdict(list)
    uses: dict[str, Onward] = defaultdict(dict)
    for point in points:
        for offset, target in paths.edges(point):
            callers[target].append((offset, point))
        for hit in paths.unwaived_hits(point):
            if point.mode == REACH or not hit.note.startswith("is changed"):
                uses[hit.rule].setdefault(point, (hit.offset, hit))
    onward = {rule: _spread(paths, rule, uses[rule], callers) for rule in sorted(uses)}
    for name in modules:
        module, roots = paths.graph.modules[name], roots_of(paths, name)
        reaches = []
        for steps, ranks in onward.values():
            if leading := [root for root in roots if root in steps]:
                reaches.append(_follow(paths, min(leading, key=ranks.__getitem__), steps))
        yield ModuleAudit(name, module.source.path, module.count_symbols(), tuple(reaches))


def _spread(
    paths: Paths, rule: str, uses: Onward, callers: dict[Point, list[tuple[int, Point]]]
) -> tuple[Onward, dict[Point, int]]:
    """Searches backwards from the uses: first without crossing an import, since a call says more."""
    onward = {point: step for point, step in uses.items() if point.mode != LOAD}
    for crosses_imports in (False, True):
        if crosses_imports:
            onward |= {point: step for point, step in uses.items() if point.mode == LOAD}
        queue = list(onward)
        for target in queue:
            for offset, point in callers.get(target, ()):
                is_new = point not in onward and (crosses_imports or point.mode != LOAD)
                if is_new and not paths.waivers.covering(point.module, offset, rule):
                    onward[point] = offset, target
                    queue.append(point)
    return onward, {point: rank for rank, point in enumerate(onward)}


def _follow(paths: Paths, start: Point, onward: Onward) -> Reach:
    path: list[Link] = []
    step: Point | Hit = start
    while isinstance(step, Point):
        offset, following = onward[step]
        path.append((step, offset))
        step = following
    return _reach(paths, path, step)


def _reach(paths: Paths, path: list[Link], hit: Hit) -> Reach:
    phase: Phase = "import" if any(point.mode == LOAD for point, _ in path) else "call"
    return Reach(hit.rule, hit.authority, phase, chain(paths.graph, path, hit.authority))


def explain_symbol(paths: Paths, starts: Sequence[Point]) -> list[Reach]:
    """A shortest path to each authority. A method is followed into the other methods that it calls."""
    parents: Parents = dict.fromkeys(starts)
    for crosses_imports in (False, True):
        if crosses_imports:
            parents |= {
                Point(LOAD, start.module): None
                for start in starts
                if Point(LOAD, start.module) not in parents
            }
        queue = list(parents)
        for point in queue:
            for offset, target in (*paths.edges(point), *_called_methods(paths, point)):
                if target not in parents and (crosses_imports or target.mode != LOAD):
                    parents[target] = point, offset
                    queue.append(target)
    paths.find_writers(parents, ())
    reaches: dict[tuple[str, str], Reach] = {}
    for point in parents:
        for hit in paths.hits(point):
            if (hit.rule, hit.authority) not in reaches:
                reaches[hit.rule, hit.authority] = _reach(
                    paths, [*path_to(parents, point), (point, hit.offset)], hit
                )
    return [reaches[key] for key in sorted(reaches)]


def _called_methods(paths: Paths, point: Point) -> Iterator[tuple[int, Point]]:
    graph = paths.graph
    symbol = graph.modules[point.module].facts.symbols[point.index] if point.mode == REACH else None
    if symbol and symbol.kind == "function" and "." in symbol.name:
        functions = graph.modules[point.module].facts.functions
        for index in (index for index, each in enumerate(functions) if each.symbol == point.index):
            for offset, target in paths.edges(Point(RUN, point.module, index)):
                if target.mode == RUN:
                    yield offset, Point(REACH, target.module, graph.symbol(target))
