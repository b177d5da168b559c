"""For one path to an authority: its cause, the fix that fits it, and the narrowest exception."""

from collections.abc import Iterator
from functools import cache

from guards.catalogue import UNPROVEN
from guards.infer.answers import Answers
from guards.infer.cases import Absence
from guards.infer.effects import Sink, Way
from guards.infer.points import Specialisation
from guards.infer.resolver import Kind
from guards.ir.facts import SymbolKind
from guards.policy.names import lineage
from guards.reach.graph import Node, name_of
from guards.reach.leads import Path
from guards.rules import manual
from guards.rules.extent import PACKAGE_FILE
from guards.rules.findings import Excuse
from guards.rules.lacks import Lack, lack_at

_OUTSIDE_THE_WORKFLOW = frozenset({"time", "random", "filesystem", "database", "network", "process", "model"})


class Advice:
    def __init__(self, answers: Answers) -> None:
        self._answers = answers
        self._modules = answers.modules
        self._framework = answers.outside.view.framework
        self._lack = cache(self._find_lack)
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
        if sink.way is Way.SET_ORDER and sink.detail:
            yield f"show `{sink.detail.rpartition('.')[2]}` as `sorted(...)`, or leave it out"
        yield from filter(None, [advice.ways.get(sink.way)])
        has_cases = len(path.hops) > 1 and bool(self._answers.outside.entry(sink.authority).cases)
        for hop in reversed(path.hops[1:]):
            if lack := self._lack(hop.node, hop.offset, has_cases and hop is path.hops[-1]):
                callee = name_of(hop.node, self._modules)
                call = "this call" if hop is path.hops[1] else f"the call of `{callee}`"
                yield advice.arguments[lack.absence].format(name=lack.name, call=call, callee=callee)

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
        wanted = (advice.arguments[sink.detail].format(name=name, call=call) for name in self._wanted(sink))
        yield from filter(None, (exact, *wanted, *wider))

    def _wanted(self, sink: Sink) -> list[str]:
        """The argument that would make an outside call pure, if only leaving that out can break the rule."""
        if sink.way is not Way.USED or sink.detail in ("", Absence.FALSE):
            return []
        entry = self._answers.outside.entry(sink.authority)
        cases = [each for each in entry.cases if each.rule == sink.rule]
        if entry.rule or len(cases) != 1 or cases[0].when_given or cases[0].types or cases[0].texts:
            return []
        return [each for each in cases[0].argument if isinstance(each, str) and len(each) > 1][:1]

    def _find_lack(self, node: Node, offset: int, calls_by_case: bool) -> Lack | None:
        point = node.point
        if type(point) is not Specialisation:
            return None
        body = self._answers.program.code(point.function.symbol).body
        return lack_at(point, body, offset, calls_by_case=calls_by_case)


def _variable(sink: Sink) -> str:
    """The state that a library's function uses is that of its object, or of its module."""
    owner = sink.authority.rpartition(".")[0]
    return owner if owner and sink.way is Way.USED else sink.authority.removesuffix(".*")
