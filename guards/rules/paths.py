"""The graph as the rules search it: less what is waived, and with reads of changed globals as hits."""

from collections.abc import Callable, Iterable, Iterator

from guards.linker.graph import Graph
from guards.linker.points import Hit, Point
from guards.linker.writers import Writers
from guards.rules.places import Link
from guards.rules.waivers import Waivers

Parents = dict[Point, Link | None]
"""Each point that a search found, in the order of distance, with the link that led to it."""


class Paths:
    def __init__(self, graph: Graph, waivers: Waivers) -> None:
        self.graph = graph
        self.waivers = waivers
        self.writers = Writers(graph)
        self._hits: dict[Point, list[Hit]] = {}

    def find_writers(self, points: Iterable[Point], whole: Iterable[str]) -> None:
        """Must come before any call of `hits`."""
        self.writers.search((name for point in points for name in self.graph.effects(point).reads), whole)

    def edges(self, point: Point, rule: str | None = None) -> list[tuple[int, Point]]:
        """With a rule, its waivers cut the edges that they cover."""
        edges = self.graph.effects(point).edges
        if rule and self.graph.modules[point.module].outline.waivers:
            return [edge for edge in edges if not self.waivers.covering(point.module, edge[0], rule)]
        return edges

    def hits(self, point: Point) -> list[Hit]:
        effects = self.graph.effects(point)
        if not self.writers.may_change_any(effects.reads):
            return effects.hits
        hits = self._hits.get(point)
        if hits is None:
            written = {hit.authority for hit in effects.hits}
            read = (hit for hit in self._changed_reads(effects.reads) if hit.authority not in written)
            hits = self._hits[point] = sorted((*effects.hits, *read))
        return hits

    def unwaived_hits(self, point: Point) -> list[Hit]:
        hits = self.hits(point)
        if hits and self.graph.modules[point.module].outline.waivers:
            return [hit for hit in hits if not self.waivers.covering(point.module, hit.offset, hit.rule)]
        return hits

    def _changed_reads(self, reads: dict[str, list[int]]) -> Iterator[Hit]:
        for name, offsets in reads.items():
            if writer := self.writers.of(name):
                changer = self.graph.modules[writer.module].symbol_name(writer.symbol)
                yield from (Hit(offset, "state", name, f"is changed by {changer}") for offset in offsets)

    def search(self, starts: Iterable[Point], rule: str | None, follows: Callable[[Point], bool]) -> Parents:
        parents: Parents = dict.fromkeys(starts)
        queue = list(parents)
        for point in queue:
            for offset, target in self.edges(point, rule):
                if target not in parents and follows(target):
                    parents[target] = point, offset
                    queue.append(target)
        return parents


def path_to(parents: Parents, point: Point) -> list[Link]:
    """The links that lead up to the point."""
    path = []
    while link := parents[point]:
        path.append(link)
        point = link[0]
    return path[::-1]
