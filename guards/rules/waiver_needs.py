"""Which waivers a scope needs: those that it gets as far as, and that an authority lies behind."""

from guards.infer.points import Load, Statement
from guards.reach.graph import Node
from guards.reach.leads import Boundary, Leads
from guards.reach.sinks import Uses
from guards.rules.authority import AuthorityCheck
from guards.rules.waivers import Waivers


class WaiverNeeds:
    def __init__(self, check: AuthorityCheck, waivers: Waivers) -> None:
        self._check = check
        self._graph = check.graph
        self._waivers = waivers

    def spend(self) -> None:
        check, graph = self._check, self._graph
        rules = check.routes.waived.difference(graph.allowance.rules)
        if not rules:
            return
        calls = Leads(graph.answers, graph.calls.graph, check.call_uses, check.boundary)
        imports = Leads(graph.answers, graph.imports.graph, check.import_uses, Boundary())
        for rule in rules:
            reached = check.routes.distances(rule)
            acting = [
                node
                for node in graph.imports.nodes
                if check.reports_on(node) and imports.at.get(node, 0) & imports.of_rule[rule]
            ]
            self._spend_on(
                rule, [each for each in graph.calls.nodes if each in reached], calls, check.call_uses
            )
            self._spend_on(
                rule,
                self._run_by([each for each in acting if each in reached], rule),
                imports,
                check.import_uses,
            )
            self._spend_on_imports(rule, acting, reached)
            self._spend_on_handovers(rule, calls, reached)

    def _spend_on_handovers(self, rule: str, leads: Leads, reached: dict[Node, int]) -> None:
        """Unless every way into what is handed over has a waiver of its own."""
        uses = (use.sink for each in self._check.call_uses.values() for use in each)
        sources = {each.source.symbol for each in uses if each.source and each.rule == rule}

        def breaks_rule(node: Node) -> bool:
            return node in reached and bool(
                leads.at.get(node, 0) & leads.of_rule[rule] or node.symbol in sources
            )

        for each in self._check.handovers.covering(rule, breaks_rule):
            self._waivers.spend_at(each.node, each.offset, rule)

    def _spend_on(self, rule: str, nodes: list[Node], leads: Leads, uses: Uses) -> None:
        for node in nodes:
            for use in uses.get(node, ()):
                if (
                    use.sink.rule == rule
                    and not self._waivers.spend_at(node, use.offset, rule)
                    and use.sink.source
                ):
                    source = use.sink.source
                    self._waivers.spend_at(
                        Node(node.point, source.symbol.module, source.symbol), source.offset, rule
                    )
            if node.module and self._graph.answers.modules[node.module].facts.waivers:
                for link in node.links:
                    if leads.through(node, link) & leads.of_rule[rule]:
                        self._waivers.spend_at(node, link.offset, rule)

    def _run_by(self, statements: list[Node], rule: str) -> list[Node]:
        """What these statements run, up to the first waiver."""
        found, seen = list(statements), set(statements)
        for node in found:
            for link in node.links if type(node.point) is not Load else ():
                is_cut = bool(node.module) and rule in self._waivers.rules_at(node, link.offset)
                if link.target not in seen and type(link.target.point) is not Load and not is_cut:
                    seen.add(link.target)
                    found.append(link.target)
        return found

    def _spend_on_imports(self, rule: str, acting: list[Node], reached: dict[Node, int]) -> None:
        """A waiver may stand anywhere on the way to an import, up to a root, which reports itself."""
        queue, seen = list(acting), set(acting)
        for target in queue:
            if reached.get(target) == 0:
                continue
            for user in self._check.routes.users(target):
                node, link = user.node, user.link
                if (
                    node in reached
                    and node.module
                    and not (type(node.point) is Load and type(target.point) is Statement)
                ):
                    self._waivers.spend_at(node, link.offset, rule)
                if node not in seen:
                    seen.add(node)
                    queue.append(node)
