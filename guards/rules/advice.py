"""For one path to an authority: its cause, the fix that fits it, and the narrowest exception."""

from collections.abc import Iterator
from functools import cache

from guards.catalogue import UNPROVEN
from guards.infer.answers import Answers
from guards.infer.effects import Sink, Way
from guards.infer.points import Mode, Specialisation
from guards.infer.resolver import Kind
from guards.ir import nodes as n
from guards.ir import uses as u
from guards.ir.facts import SymbolKind
from guards.policy.names import lineage
from guards.reach.graph import Node, name_of
from guards.reach.leads import Path
from guards.rules import manual
from guards.rules.extent import PACKAGE_FILE
from guards.rules.findings import Excuse

_OUTSIDE_THE_WORKFLOW = frozenset({"time", "random", "filesystem", "database", "network", "process", "model"})
_OF_THE_PROJECT = (Way.CHANGED, Way.READ_AFTER_CHANGE)
"""The authority is a variable, and no call."""
_NEEDING = (n.Test.NONE, n.Test.FALSE, n.Test.TYPE, n.Test.TEXT)
"""The code behind such a guard needs an argument, and is not there for want of one."""


class Advice:
    def __init__(self, answers: Answers) -> None:
        self._answers = answers
        self._modules = answers.modules
        self._framework = answers.outside.view.framework
        self._left_out = cache(self._find_left_out)
        self._for_sink = cache(self._find_for_sink)

    def cause(self, path: Path, imported: str) -> str:
        """`imported` is the module whose top level acts, if that is all that the scope does wrong."""
        sink, last = path.use.sink, path.hops[-1].node
        if self._is_dependency(sink):
            return f"{sink.rule}:package {sink.authority.partition('.')[0]}"
        symbol = sink.source.symbol if sink.source else last.symbol
        module = self._modules[symbol.module if symbol else last.module]
        runs_later = type(last.point) is Specialisation or (
            symbol and module.symbols[symbol.key].kind is SymbolKind.FUNCTION
        )
        if sink.rule == "state" and not imported:
            return f"state:{_variable(sink)}"
        if imported or not runs_later:
            return f"{sink.rule}:module {imported or module.name}"
        return f"{sink.rule}:{module.symbol_name(symbol.key) if symbol else name_of(last, self._modules)}"

    def _is_dependency(self, sink: Sink) -> bool:
        package = self._answers.inference.resolver.module(sink.authority.partition(".")[0])
        return sink.rule == UNPROVEN and package.kind is Kind.OUTSIDE and bool(package.name)

    def excuse(self, path: Path, imported: str) -> Excuse | None:
        sink = path.use.sink
        if self._is_dependency(sink):
            package = sink.authority.partition(".")[0]
            is_known = self._answers.outside.catalogue.knows_module(package)
            return Excuse("allow", f"{sink.rule}:{sink.authority if is_known else package}")
        if imported:
            return Excuse("allow-import-time", self.file_of(imported))
        names = (f"{sink.rule}:{each}" for each in lineage(sink.authority))
        if usual := next(filter(manual.advice().usual.__contains__, names), None):
            return Excuse("allow", usual)
        if sink.rule == "state" and sink.way is not Way.LOST_ON_REPLAY:
            return Excuse("allow", f"state:{_variable(sink)}")
        return Excuse("allow", f"{sink.rule}:{sink.authority}") if sink.rule == UNPROVEN else None

    def file_of(self, module: str) -> str:
        return module + PACKAGE_FILE * self._modules[module].source.is_package

    def fix(self, path: Path) -> str:
        return next(self._fixes(path), "") or self._for_sink(path.use.sink, len(path.hops) == 1)

    def _fixes(self, path: Path) -> Iterator[str]:
        """The best first."""
        sink, advice = path.use.sink, manual.advice()
        if self._is_dependency(sink):
            yield advice.ways["dependency"]
        yield from filter(None, [advice.concerns.get(sink.detail) if sink.way is Way.SECOND_RULE else None])
        yield from filter(None, [advice.ways.get(sink.way)])
        has_cases = len(path.hops) > 1 and bool(self._answers.outside.entry(sink.authority).cases)
        for hop in reversed(path.hops[1:]):
            if name := self._left_out(hop.node, hop.offset, has_cases and hop is path.hops[-1]):
                callee = name_of(hop.node, self._modules)
                call = "this call" if hop is path.hops[1] else f"the call of `{callee}`"
                if type(point := hop.node.point) is Specialisation and point.mode is Mode.OPEN:
                    yield f"make `{callee}` require `{name}`, since it is not seen to be passed"
                yield f"pass `{name}`, which {call} leaves out"

    def _find_for_sink(self, sink: Sink, is_direct: bool) -> str:
        return next(self._general_fixes(sink, is_direct), "")

    def _general_fixes(self, sink: Sink, is_direct: bool) -> Iterator[str]:
        """Those that fit any path to the sink."""
        advice, framework = manual.advice(), self._framework
        own = dict(framework.fixes) if framework else {}
        yield from filter(None, map(own.get, (*lineage(sink.authority), sink.rule)))
        if framework and sink.rule in _OUTSIDE_THE_WORKFLOW:
            yield f"move this into {framework.elsewhere}"
        if framework and sink.rule == "environment":
            yield f"pass the value in as an input, or read it in {framework.elsewhere}"
        call = "this call" if is_direct else f"the call of `{sink.authority}`"
        exact, *wider = (advice.authorities.get(f"{sink.rule}:{each}") for each in lineage(sink.authority))
        wanted = (f"pass `{name}`, which {call} leaves out" for name in self._wanted(sink))
        yield from filter(None, (exact, *wanted, *wider))

    def _wanted(self, sink: Sink) -> list[str]:
        """The argument that would make an outside call pure, if only leaving that out can break the rule."""
        if sink.way in _OF_THE_PROJECT:
            return []
        entry = self._answers.outside.entry(sink.authority)
        cases = [each for each in entry.cases if each.rule == sink.rule]
        if entry.rule or len(cases) != 1 or cases[0].when_given or cases[0].types or cases[0].texts:
            return []
        return [each for each in cases[0].argument if isinstance(each, str) and len(each) > 1][:1]

    def _find_left_out(self, node: Node, offset: int, calls_by_case: bool) -> str:
        """The parameter with a default for the want of which a path goes on from here, if there is one."""
        point = node.point
        if type(point) is not Specialisation:
            return ""
        body = self._answers.program.code(point.function.symbol).body
        function = body.functions[point.function.index]
        here = [each for each in function.uses if each.offset == offset]
        guards = [one for each in here for guard in each.guards for one in n.alternatives(guard)]
        wanting = {each.parameter for each in guards if each.test not in _NEEDING}
        if calls_by_case:
            calls = (body.nodes[each.node] for each in here if type(each) is u.Calls)
            wanting.update(each.node for call in calls if type(call) is n.Call for each in call.arguments)
        for each in function.inputs:
            has_sentinel = any(one.parameter == each.node and one.test is n.Test.GIVEN for one in guards)
            is_none = body.nodes[each.default] == n.Literal(n.Scalar.NONE)
            if (
                (is_none and each.node in wanting)
                or has_sentinel
                or any(use.offset == offset for use in each.default_uses)
            ):
                return each.name
        return ""


def _variable(sink: Sink) -> str:
    """The state that a library's function uses is that of its object, or of its module."""
    owner = sink.authority.rpartition(".")[0]
    return owner if owner and sink.way is Way.USED else sink.authority.removesuffix(".*")
