"""What a global name or an import reaches, whether or not it is called."""

from collections.abc import Iterable

from guards.catalogue import UNPROVEN
from guards.infer.effects import Reads, Sink, Way, When
from guards.infer.inference import Inference
from guards.infer.operations import Invoke
from guards.infer.outside import TRUSTED
from guards.infer.perform.outcome import Outcome
from guards.infer.points import Load, Statement
from guards.infer.resolver import Kind, Target
from guards.infer.values import Argument, FunctionId, SymbolId, Text, only
from guards.ir.facts import SymbolKind
from guards.ir.uses import Imports

_LONGEST_NAME = 30  # parts; the catalogue has decided long before
_NOT_BOUND = (Kind.MISSING, Kind.FALLBACK)


class Naming:
    def __init__(self, inference: Inference) -> None:
        self._inference = inference
        self._outside = inference.outside
        self._resolver = inference.resolver

    def follow(self, targets: Iterable[Target], user: str, outcome: Outcome) -> list[str]:
        """Reaches the first-party targets, and returns the names of the outside ones."""
        names = []
        for target in targets:
            if self._outside.declared and self._is_declared(target, user, outcome):
                continue
            for name in target.through:
                outcome.add(Reads(name))
            for module in target.loads:
                outcome.calls(Load(module))
            if target.kind is Kind.OUTSIDE:
                names.append(target.name)
            elif target.kind is Kind.MISSING:
                outcome.add(Sink(UNPROVEN, target.name, Way.UNDEFINED))
            elif target.symbol:
                self.mention(target.symbol, outcome)
                if target.kind is Kind.FALLBACK:
                    functions = self._inference.evaluator.at_import(target.symbol, target.node)
                    outcome.do(Invoke(functions, (Argument(only(Text(target.name))),)))
        return names

    def mention(self, symbol: SymbolId, outcome: Outcome) -> None:
        """Mentions the statement that computed a symbol's value, if that statement does anything."""
        found = self._inference.program.code(symbol).symbol
        if not found.acts:
            return
        if not (found.kind is SymbolKind.FUNCTION and self._inference.duties.of(FunctionId(symbol, 0))):
            outcome.mentions(Statement(symbol))  # else its decorators only register it with the framework

    def declaration(self, target: Target, user: str) -> Sink | None:
        """What the policy says of a name on the way to the target. A trusted name has the rule `trusted`."""
        if target.kind is Kind.MODULE:
            return None
        for name in (*target.through, *([target.name] if target.kind is Kind.MISSING else [])):
            if verdict := self._outside.declaration(name, user):
                return Sink(verdict, name, when=When.NAMED)
        return None

    def _is_declared(self, target: Target, user: str, outcome: Outcome) -> bool:
        sink = self.declaration(target, user)
        if sink and sink.rule != TRUSTED:
            outcome.add(sink)
        return sink is not None

    def below(self, base: str, attribute: str, outcome: Outcome) -> list[str]:
        """Returns the outside name `base.attribute` in a list, which is empty for a first-party module.

        A module's `__dict__` gives no name either, but the sink `dynamic`.
        """
        if base.count(".") > _LONGEST_NAME:
            return [base]
        dotted = f"{base}.{attribute}"
        if attribute == "__dict__" and self._outside.entry(base).kind == "module":
            outcome.add(Sink("dynamic", dotted))
            return []
        return [] if self._resolver.is_module(dotted) else [dotted]

    def outside(self, name: str, outcome: Outcome) -> None:
        entry = self._outside.entry(name)
        if entry.rule is None and not name.startswith("builtins."):
            outcome.add(Reads(name))
        outcome.names(entry)

    def imports(self, statement: Imports, user: str, outcome: Outcome) -> None:
        modules = self._inference.program.modules
        for package in modules.names.passed(statement.module):
            load(self._inference, package, outcome)
        for base in modules.places(user, statement.module):
            self._imports_from(base, statement, user, outcome)

    def _imports_from(self, base: str, statement: Imports, user: str, outcome: Outcome) -> None:
        program = self._inference.program
        is_first_party = load(self._inference, base, outcome)
        takes_all = statement.names == ("*",)
        for name in (
            (program.module(base).facts.exports or ()) if takes_all and is_first_party else statement.names
        ):
            submodule = program.modules.sources.canonical(f"{base}.{name}")
            if submodule in program.modules.sources.modules:
                load(self._inference, submodule, outcome)
            elif is_first_party and not takes_all and not program.modules[base].source.native:
                self._takes(base, name, user, outcome)

    def _takes(self, base: str, name: str, user: str, outcome: Outcome) -> None:
        """To import a name that the module has not bound fails, or runs its `__getattr__`."""
        known = self._inference.program.variable(base, name)
        for target in () if known and known.certain else self._resolver.attribute(base, name):
            for module in target.loads:
                outcome.calls(Load(module))
            if target.kind in _NOT_BOUND and not known:
                self.follow([target], user, outcome)


def load(inference: Inference, name: str, outcome: Outcome) -> bool:
    """Imports a module, and returns whether it is first-party."""
    kind = inference.resolver.module(name).kind
    if kind is Kind.MODULE:
        outcome.calls(Load(name))
    elif kind is Kind.MISSING and not inference.outside.declaration(name):
        outcome.add(Sink(UNPROVEN, name, Way.UNRESOLVED))
    elif kind is Kind.OUTSIDE and not inference.outside.knows_module(name):
        outcome.add(Sink(UNPROVEN, name, Way.UNKNOWN_MODULE))
    return kind is Kind.MODULE
