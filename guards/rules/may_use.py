"""`undeclared-use`: a scope's own code imports and names only what its `may-use` lists."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from guards.infer.answers import Answers
from guards.infer.resolver import Kind
from guards.infer.values import SymbolId
from guards.ir.nodes import Import
from guards.policy.model import Policy
from guards.policy.names import within, within_any
from guards.project.modules import Module
from guards.rules.extent import Extent
from guards.rules.findings import Finding, fingerprint
from guards.rules.records import Fault
from guards.rules.references import Meaning, References, imported, meanings
from guards.rules.scope_graph import ScopeGraph

_FREE = ("builtins", "__future__")


@dataclass(frozen=True, slots=True)
class _Use:
    """Of something outside the scope."""

    module: Module
    symbol: str
    offset: int
    meaning: Meaning
    is_import: bool


class MayUse:
    def __init__(self, answers: Answers, extent: Extent, selected: Sequence[str] | None = None) -> None:
        self._answers = answers
        self._extent = extent
        self._references = References(answers)
        self._listed = extent.scope.may_use
        everything = (each.name for each in answers.modules.sources.files())
        self._selected = sorted(filter(extent.touches, everything)) if selected is None else selected

    @classmethod
    def of(cls, graph: ScopeGraph) -> "MayUse":
        return cls(graph.answers, graph.extent, graph.selected)

    def faults(self) -> list[Fault]:
        """What is reported at its import is not reported again where it is named."""
        if self._listed is None:
            return []
        stray = [use for use in self._uses if not self._is_declared(use)]
        imports = [use for use in stray if use.is_import]

        def is_told(use: _Use) -> bool:
            names = (name for each in imports if each.module is use.module for name in each.meaning.names)
            return any(within(name, told) for told in names for name in use.meaning.names)

        faults = (self._fault(use) for use in stray if use.is_import or not is_told(use))
        return list(dict.fromkeys(faults))

    def unused(self, policy: Policy) -> Iterator[Finding]:
        scope = self._extent.scope
        for entry, aliases in self._aliases.items():
            if not any(within_any(name, aliases) for use in self._uses for name in use.meaning.names):
                yield Finding(
                    rule="unused-waiver",
                    path=policy.file or ".",
                    line=1,
                    column=1,
                    scope=scope.name,
                    symbol=scope.name,
                    authority=entry,
                    phase="call",
                    message=f"`may-use` lists {entry}, and nothing in {scope.name} uses it from outside",
                    fingerprint=fingerprint("unused-waiver", scope.name, "may-use", entry),
                    fix="delete the entry",
                )

    def today(self) -> tuple[str, ...]:
        """The narrowest list that the scope keeps to."""
        named = {self._entry(use.meaning) for use in self._uses if not use.is_import}
        for use in sorted(
            (each for each in self._uses if each.is_import), key=lambda each: each.meaning.names
        )[::-1]:
            if not any(within(each, name) for each in named for name in use.meaning.names):
                named.add(self._entry(use.meaning))
        return tuple(sorted(each for each in named if not within_any(each, named - {each})))

    @cached_property
    def _aliases(self) -> dict[str, set[str]]:
        """An entry that names a re-export also stands for the definition behind it."""
        return {
            entry: {entry, *(name for each in meanings(self._answers, entry) for name in each.names)}
            for entry in self._listed or ()
        }

    def _is_declared(self, use: _Use) -> bool:
        return any(
            within(name, entry) or (use.is_import and within(entry, name))
            for aliases in self._aliases.values()
            for entry in aliases
            for name in use.meaning.names
        )

    @cached_property
    def _uses(self) -> list[_Use]:
        found = (use for name in self._selected for use in self._uses_in(self._answers.modules[name]))
        return [use for use in found if self._is_outside(use)]

    def _uses_in(self, module: Module) -> Iterator[_Use]:
        symbols = sorted(module.facts.symbols, key=lambda each: each.offset)
        for statement in module.facts.imports:
            around = [each for each in symbols if each.offset <= statement.offset][-1:]
            if all(self._extent.holds(SymbolId(module.name, each.key)) for each in around):
                for name in statement.names or ("*",):
                    node = Import(statement.module, None if name == "*" else name)
                    for meaning in imported(self._answers, module.name, node):
                        yield _Use(module, module.name, statement.offset, meaning, is_import=True)
        for symbol in (SymbolId(module.name, each.key) for each in symbols):
            for each in self._references.of(symbol) if self._extent.holds(symbol) else ():
                if each.meaning.target.kind is not Kind.MISSING or each.meaning.aliases != (
                    f"{module.name}.{each.written.partition('.')[0]}",
                ):  # a name that nothing binds is `unproven`
                    yield _Use(module, module.symbol_name(symbol.key), each.offset, each.meaning, False)

    def _is_outside(self, use: _Use) -> bool:
        target, extent = use.meaning.target, self._extent
        if target.kind is Kind.OUTSIDE:
            return not within_any(target.name, _FREE)
        name = use.meaning.names[-1]
        home = target.name if target.symbol else self._answers.modules.sources.home(name)
        if home is None:
            return True
        is_own = target.kind is Kind.METADATA and home == use.module.name
        is_on_the_way = use.is_import and any(within(each, name) for each in extent.scope.modules)
        return not (is_own or is_on_the_way or extent.holds_name(home, name))

    def _entry(self, meaning: Meaning) -> str:
        """As far as the first part that is no module: `os.path.join`, but `gate.Decision` for its members."""
        name, outside = meaning.aliases[0], self._answers.outside
        if meaning.target.kind is Kind.OUTSIDE:
            for part in meaning.rest:
                if "." in name and outside.entry(name).kind != "module":
                    break
                name = f"{name}.{part}"
        return name

    def _fault(self, use: _Use) -> Fault:
        name, verb = self._entry(use.meaning), "imports" if use.is_import else "names"
        subject = use.symbol.removeprefix(f"{use.module.name}.")
        message = f"{subject} {verb} {name}, which `may-use` does not list"
        return Fault("undeclared-use", use.module, use.offset, use.symbol, name, message)
