"""How release 0.1 would have filed a finding, so that a baseline that it wrote can still be matched.

That release reached a class whole, from wherever the class was named. So it charged the symbol that made an
instance, where today's guard charges the one that calls the method, and it counted namings and not calls.
"""

from collections import defaultdict
from collections.abc import Sequence
from functools import cache

from guards.infer.points import Statement
from guards.infer.values import ClassId, SymbolId
from guards.ir.facts import SymbolKind
from guards.reach.graph import Node, name_of, offset_in_file, places_behind
from guards.reach.leads import Hop, Path
from guards.rules.authority import AuthorityCheck
from guards.rules.drafts import Draft
from guards.rules.findings import Earlier


class Upgrade:
    def __init__(self, check: AuthorityCheck) -> None:
        self._check = check
        self._answers = check.graph.answers
        self._modules = self._answers.modules
        self._making: dict[ClassId, list[Node]] = defaultdict(list)
        for node in check.graph.calls.nodes:
            for made in {each for instance in node.made for each in self._answers.shape(instance.id).lineage}:
                self._making[made].append(node)
        self._makers = cache(self._find_makers)

    def earlier(self, draft: Draft) -> Earlier:
        hops = [hop for path in draft.paths for hop in path.hops]
        classes = {made for hop in hops if hop.node.symbol and (made := self._class_of(hop.node.symbol))}
        makers = sorted({name for made in classes for name in self._makers(made)})
        exits = [path.hops[1].node.symbol for path in draft.paths if len(path.hops) > 1]
        if draft.imported or not exits:
            return Earlier(tuple(makers), len(draft.occurrences))
        if all(map(self._is_behind_a_use, draft.paths)):
            return Earlier(tuple(makers), 0)
        is_method = any(each and self._class_of(each) for each in exits)
        namings = {
            (start.node.symbol, start.offset)
            for start, *rest in (path.hops for path in draft.paths)
            if (self._names_a_class(start.node, start.offset) if is_method else self._names_next(start, rest))
        }
        return Earlier(tuple(makers), max(len(namings), 1) * len({each.end for each in draft.occurrences}))

    def _class_of(self, symbol: SymbolId) -> ClassId | None:
        receiver = self._modules[symbol.module].symbols[symbol.key].receiver
        return ClassId(SymbolId(symbol.module, receiver.owner), 0) if receiver else None

    def _is_behind_a_use(self, path: Path) -> bool:
        """Whether its first line uses the same authority, as `settings.DEBUG` runs more of `settings`."""
        start, authority = path.hops[0], path.use.sink.authority
        own = self._check.call_uses.get(start.node, ())
        lines = {self._line(start.node, each.offset) for each in own if each.sink.authority == authority}
        return self._line(start.node, start.offset) in lines

    def _line(self, node: Node, offset: int) -> int:
        return self._modules[node.module].lines.place(offset_in_file(node, offset, self._modules))[0]

    def _names_next(self, start: Hop, rest: Sequence[Hop]) -> bool:
        """A callback is reached where it is named, and again where something such as `map` calls it."""
        if not rest:
            return True
        reads = start.node.reads([name_of(rest[0].node, self._modules)])
        return any(each.offset == start.offset for each in reads)

    def _names_a_class(self, node: Node, offset: int) -> bool:
        targets = (
            each.target for link in node.links if link.offset == offset for each in places_behind(link)
        )
        return any(
            type(point := each.point) is Statement
            and self._modules[each.module].symbols[point.symbol.key].kind is SymbolKind.CLASS
            for each in targets
        )

    def _find_makers(self, made: ClassId) -> set[str]:
        """The guarded symbols that make an instance of the class, or of a subclass, by any path."""
        anchors, users = self._check.graph.anchors, self._check.routes.users
        queue = list(self._making.get(made, ()))
        seen = set(queue)
        for node in queue:
            fresh = {user.node for user in (() if node in anchors else users(node))} - seen
            seen |= fresh
            queue += fresh
        return {name_of(each, self._modules) for each in seen & anchors}
