"""`dynamic-table`: a static table is one immutable literal, bound once and never changed."""

from collections.abc import Iterator

from guards.facts import model as m
from guards.linker import values as v
from guards.linker.graph import Graph
from guards.linker.resolver import SYMBOL, Target
from guards.linker.values import Value
from guards.linker.writers import Writers
from guards.project.modules import Module
from guards.rules.records import Records

_IMMUTABLE_CALLS = frozenset(
    """builtins.tuple builtins.frozenset builtins.range builtins.int builtins.float builtins.str
    builtins.bytes types.MappingProxyType decimal.Decimal fractions.Fraction re.compile uuid.UUID
    pathlib.PurePath pathlib.PurePosixPath datetime.date datetime.time datetime.datetime
    datetime.timedelta""".split()  # noqa: SIM905
)

Flaw = tuple[Module, int, str]
"""A place, and what is wrong there, as the end of a sentence."""


class Tables:
    def __init__(self, graph: Graph, records: Records) -> None:
        self._graph = graph
        self._evaluator = graph.evaluator
        self._records = records

    def flaws(self, table: str) -> Iterator[Flaw]:
        module, _, name = table.rpartition(".")
        targets = self._evaluator.resolver.attribute(module, name)
        homes = {target.through[-1] for target in targets if target.through}
        writers = Writers(self._graph, tests=True)
        writers.search({table, *homes}, {target.name for target in targets if target.kind == SYMBOL})
        yield from self._binding(targets, self._graph.modules[module], 0, set())
        for writer in filter(None, map(writers.of, sorted({table, *homes}))):
            changer = self._graph.modules[writer.module]
            yield changer, writer.offset, f"is changed by {changer.symbol_name(writer.symbol)}"

    def _binding(
        self, targets: tuple[Target, ...], user: Module, offset: int, seen: set[Target]
    ) -> Iterator[Flaw]:
        first, *others = targets or (Target("missing", ""),)
        if first.kind != SYMBOL:
            yield user, offset, "is not a literal in first-party code"
            return
        module = self._graph.modules[first.name]
        symbol = module.facts.symbols[first.index]
        for other in others[:1]:
            again = self._graph.modules[other.name] if other.kind == SYMBOL else module
            at = again.facts.symbols[other.index].offset if other.kind == SYMBOL else symbol.offset
            yield again, at, f"is not fixed: {symbol.name} is bound or changed more than once"
        if first in seen:
            return
        seen.add(first)
        parts = self._records.structure(module.name).literals.get(str(first.index))
        if parts is None:
            yield module, symbol.offset, "is not bound by one plain assignment"
        for role, subject, at in parts or ():
            if role == "fault":
                yield module, at, f"is not an immutable literal: it is, or holds, {subject}"
            elif role == "call":
                if not self._makes_constant(module, subject):
                    yield (
                        module,
                        at,
                        "is not an immutable literal: it calls something that is not a frozen record",
                    )
            else:
                yield from self._name(module, subject, at, seen)

    def _makes_constant(self, module: Module, callee: int) -> bool:
        values = [each for each in self._evaluator.of(module.name, callee) if each[0] != v.SHARED]
        return bool(values) and all(map(self._is_constant_maker, values))

    def _is_constant_maker(self, value: Value) -> bool:
        if value[0] == v.CLASS:
            bases = v.tagged(self._evaluator.ancestry(value), v.OUTSIDE)
            return bool(self._records.is_frozen(value)) or any(base[1].startswith("enum.") for base in bases)
        if value[0] == v.OUTSIDE:
            return self._graph.outside.entry(value[1]).name in _IMMUTABLE_CALLS
        return value == (v.RECORD, True)

    def _name(self, module: Module, index: int, offset: int, seen: set[Target]) -> Iterator[Flaw]:
        """A name in a table is a function, a class, an outside constant, or a static variable."""
        node, resolver = module.facts.nodes[index], self._evaluator.resolver
        if node[0] == m.GLOBAL:
            targets = resolver.variable(module.name, node[1], False)
        else:
            owners = v.tagged(self._evaluator.of(module.name, node[1]), v.MODULE)
            if not owners:
                yield from self._name(module, node[1], offset, seen)
            targets = tuple(
                target for owner in sorted(owners) for target in resolver.attribute(owner[1], node[2])
            )
        if any(
            each.kind == SYMBOL
            and self._graph.modules[each.name].facts.symbols[each.index].kind == "variable"
            for each in targets
        ):
            yield from self._binding(targets, module, offset, seen)
