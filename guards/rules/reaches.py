"""What modules and symbols reach, for `audit` and `why`. Neither has a scope, so no path stops early."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence

from msgspec.structs import replace

from guards.infer.answers import Answers
from guards.infer.points import Load, Specialisation, Statement
from guards.reach.exploration import Exploration, explore_both
from guards.reach.graph import Graph, Node
from guards.reach.leads import Boundary, Cuts, Leads
from guards.reach.linking import Following
from guards.reach.roots import NOTHING_GUARDED
from guards.reach.sinks import End, Uses, placed_uses
from guards.reach.writers import Writers
from guards.rules.findings import ModuleAudit, Phase, Reach
from guards.rules.places import Chains
from guards.rules.scope_graph import ScopeGraph, import_graph
from guards.rules.waivers import Waivers


class _Search:
    """Looks first without crossing an import, since a call says more."""

    def __init__(
        self, answers: Answers, graph: Graph, uses: Uses, cuts: Cuts | None, group: Callable[[End], End]
    ) -> None:
        self._chains = Chains(answers.modules)
        self._stages = [
            Leads(answers, graph, uses, Boundary(crosses_imports=each), cuts, group) for each in (False, True)
        ]

    def reaches(self, starts: Sequence[Node]) -> Iterator[Reach]:
        near, far = self._stages
        for end in far.ends:
            bit = far.bits_of([end])
            code = [each for each in starts if type(each.point) is not Load and near.distance(each, bit)]
            leads, leading = (
                (near, code) if code else (far, [each for each in starts if far.distance(each, bit)])
            )
            if leading:
                nearest = min(leads.distance(each, bit) or 0 for each in leading)
                found = (
                    self._reach(leads, each, bit) for each in leading if leads.distance(each, bit) == nearest
                )
                yield min(
                    found,
                    key=lambda each: [(step.line or 0, step.symbol, step.by_name) for step in each.chain],
                )

    def _reach(self, leads: Leads, start: Node, bit: int) -> Reach:
        path = leads.path(start, bit)
        phase: Phase = "import" if any(type(each.node.point) is Load for each in path.hops) else "call"
        return Reach(path.use.sink.rule, path.use.sink.authority, phase, self._chains.of(path))


def audit_modules(graph: ScopeGraph, waivers: Waivers, writers: Writers) -> Iterator[ModuleAudit]:
    answers, imports = graph.answers, import_graph(graph.answers, graph.imported())
    loads = {
        each.module: imports.node(each.point) for each in graph.imports.nodes if type(each.point) is Load
    }
    uses = placed_uses(graph.calls.graph, answers, writers.changers()) | placed_uses(imports.graph, answers)
    for node in graph.calls.nodes:
        node.links = [
            replace(link, target=loads[link.target.module]) if type(link.target.point) is Load else link
            for link in node.links
        ]
    search = _Search(
        answers,
        Graph([*graph.calls.nodes, *imports.nodes]),
        uses,
        waivers,
        lambda end: End(end.rule, "", "", 0),
    )
    roots: dict[str, list[Node]] = defaultdict(list)
    for node in graph.roots:
        roots[node.module].append(node)
    for name in graph.selected:
        module = answers.modules[name]
        reaches = tuple(search.reaches([*roots[name], loads[name]]))
        yield ModuleAudit(name, module.source.path, module.facts.names_defined, reaches)


def explain(
    answers: Answers, points: Iterable[Specialisation | Statement | Load]
) -> tuple[list[Reach], set[str]]:
    """A shortest path to each authority, and the modules that were reached."""
    imports = Exploration(answers, NOTHING_GUARDED, Following.CALLS)
    calls = Exploration(answers, NOTHING_GUARDED, Following.MENTIONS, imports)
    starts = [(imports if type(each) is Load else calls).node(each) for each in points]
    starts += [imports.node(Load(each.module)) for each in starts]
    explore_both(calls, imports)
    writers = Writers(answers)
    writers.search(calls.graph.names_read, set())
    uses = placed_uses(calls.graph, answers, writers.changers()) | placed_uses(imports.graph, answers)
    nodes = [*calls.nodes, *imports.nodes]
    search = _Search(answers, Graph(nodes), uses, None, lambda end: End(end.rule, end.authority, "", 0))
    return list(search.reaches(starts)), {each.module for each in nodes} - {""}
