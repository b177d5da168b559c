"""The authority rules: every way out of a scope that ends at an authority."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import reduce
from operator import or_

from guards.infer.effects import Way
from guards.infer.points import Load, Statement
from guards.reach.graph import Node, name_of
from guards.reach.leads import Boundary, Hop, Leads, Path
from guards.reach.sinks import End, Uses, end_of, placed_uses
from guards.reach.writers import Writers
from guards.rules.drafts import Draft, Identity, Occurrence
from guards.rules.exits import Exit, covering, exits_of
from guards.rules.findings import Finding
from guards.rules.finished import Finished
from guards.rules.handovers import Handovers
from guards.rules.routes import Routes
from guards.rules.scope_graph import ScopeGraph
from guards.rules.waivers import Waivers


class AuthorityCheck:
    def __init__(self, graph: ScopeGraph, waivers: Waivers, writers: Writers) -> None:
        self.graph = graph
        self._answers = answers = graph.answers
        self._modules = answers.modules
        self._waivers = waivers
        self.call_uses = self._without_repeats(
            self._allowed(placed_uses(graph.calls.graph, answers, writers.changers()))
        )
        self.import_uses = self._allowed(placed_uses(graph.imports.graph, answers))
        self.boundary = Boundary(graph.anchors, graph.guarded.holds)
        self.routes = Routes(graph, waivers)
        self.handovers = Handovers(graph, waivers, self.routes.waived)
        self.calls = Leads(
            answers, graph.calls.graph, self.call_uses, self.boundary, waivers, closed=self.handovers.closed
        )
        self.drafts: dict[Identity, Draft] = defaultdict(Draft)

    def _allowed(self, uses: Uses) -> Uses:
        covers = self.graph.allowance.covers
        return {
            node: kept
            for node, each in uses.items()
            if (kept := [one for one in each if not covers(one.sink.rule, one.sink.authority)])
        }

    def _without_repeats(self, uses: Uses) -> Uses:
        """If guarded code takes a set's order and lets it out itself, its callers are not told again."""
        reported = {
            end_of(node, use, self._answers)
            for node in self.graph.anchors & uses.keys()
            for use in uses[node]
            if use.sink.way is Way.SET_ORDER and not use.sink.source
        }
        return {
            node: [
                use for use in each if not (use.sink.source and end_of(node, use, self._answers) in reported)
            ]
            for node, each in uses.items()
        }

    def findings(self) -> dict[Identity, Finding]:
        for node in self.graph.anchors:
            if self.calls.at.get(node):
                self._from_symbol(node)
        self._from_imports()
        return Finished(self.graph, self._executed()).findings(self.drafts)

    def _from_symbol(self, node: Node) -> None:
        leads, name = self.calls, name_of(node, self._modules)
        for use in leads.uncut_uses(node):
            sink = use.sink
            source = sink.source and self._modules[sink.source.symbol.module].symbol_name(
                sink.source.symbol.key
            )
            draft = self.drafts[Identity(sink.rule, name, source or sink.authority, sink.authority)]
            draft.paths.append(Path((Hop(node, use.offset, use.by_name),), use))
            draft.occurrences.add(Occurrence(node.symbol, use.offset, end_of(node, use, self._answers)))
        for offset, exits in exits_of(node, leads, self._modules).items():
            for ends in _by_authority(leads.ends_in(reduce(or_, (each.bits for each in exits)))):
                self._through(node, offset, name, ends, exits)

    def _through(self, node: Node, offset: int, name: str, ends: list[End], exits: list[Exit]) -> None:
        """Each covering exit gets a finding. Of those that only a name matched, the first speaks for all."""
        leads, wanted = self.calls, self.calls.bits_of(ends)
        chosen = covering(exits, wanted, leads)
        matched = next((each.name for each in chosen if each.by_name), "")
        for each in chosen:
            first_outside = matched if each.by_name else each.name
            draft = self.drafts[Identity(ends[0].rule, name, first_outside, ends[0].authority)]
            behind = ends if each.bits & wanted == wanted else leads.ends_in(each.bits & wanted)
            draft.occurrences.update([Occurrence(node.symbol, offset, end) for end in behind])
            for target, bits in each.targets.items() if each.name == first_outside else ():
                if bits & wanted:
                    path = leads.path(target, bits & wanted)
                    draft.paths.append(Path((Hop(node, offset, each.by_name), *path.hops), path.use))

    def reports_on(self, node: Node) -> bool:
        """Whether this is a statement that importing runs, or a compiled module, that may not act."""
        if self.graph.may_act(node.module) or type(node.point) not in (Statement, Load):
            return False
        return not (node.symbol in self.routes.guarded_statements and type(node.point) is Statement)

    def _from_imports(self) -> None:
        if self.graph.has_entry_points:
            return
        leads = Leads(self._answers, self.graph.imports.graph, self.import_uses, Boundary(), self._waivers)
        own = {
            end_of(node, use, self._answers)
            for node in self.graph.anchors
            for use in self.call_uses.get(node, ())
        }
        known = leads.bits_of(own)
        for node, bits in leads.at.items():
            if not self.reports_on(node):
                continue
            if type(node.point) is Load:  # its statements speak for themselves
                bits &= leads.bits_of({end_of(node, use, self._answers) for use in leads.uncut_uses(node)})
            for ends in _by_authority(leads.ends_in(bits & ~known)):
                if route := self.routes.to(node, ends[0].rule):
                    path = leads.path(node, leads.bits_of(ends))
                    draft = self.drafts[
                        Identity(ends[0].rule, "", name_of(node, self._modules), ends[0].authority)
                    ]
                    draft.paths.append(Path(self._from_scope((*route[:-1], *path.hops)), path.use))
                    draft.occurrences.update(Occurrence(node.symbol, 0, each) for each in ends)
                    draft.imported = node.module

    def _from_scope(self, hops: tuple[Hop, ...]) -> tuple[Hop, ...]:
        """The path from where it last stands in guarded code."""

        def stands_in_scope(node: Node) -> bool:
            is_place = node in self.graph.anchors or type(node.point) in (Statement, Load)
            return (
                is_place
                and self.graph.extent.touches(node.module)
                and bool(self._modules[node.module].source.path)
            )

        return hops[
            max((place for place, each in enumerate(hops) if stands_in_scope(each.node)), default=0) :
        ]

    def _executed(self) -> set[Occurrence]:
        """Of the findings in guarded statements, those for which importing the module is enough."""
        answers, modules = self._answers, self._modules
        symbols = {
            each.symbol for draft in self.drafts.values() if not draft.imported for each in draft.occurrences
        }
        acting = (each for each in symbols if each and modules[each.module].symbols[each.key].acts)
        exploration, starts = self.graph.run_by(acting)
        uses = placed_uses(exploration.graph, answers)
        leads = Leads(answers, exploration.graph, uses, Boundary(), group=_authority_of)
        found = {
            Occurrence(node.symbol, use.offset, _authority_of(end_of(node, use, answers)))
            for node in starts
            for use in uses.get(node, ())
        }
        for node in starts:
            for link in node.links:
                found.update(
                    Occurrence(node.symbol, link.offset, end)
                    for end in leads.ends_in(leads.through(node, link))
                )
        return found


def _authority_of(end: End) -> End:
    return End(end.rule, end.authority, "", 0)


def _by_authority(ends: Iterable[End]) -> Iterator[list[End]]:
    groups: dict[End, list[End]] = defaultdict(list)
    for end in ends:
        groups[_authority_of(end)].append(end)
    return iter(groups.values())
