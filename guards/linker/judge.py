"""Turns uses into edges and hits. This part takes each use to its judge, and judges values that get away."""

from collections.abc import Iterable, Iterator

from guards.catalogue import UNPROVEN
from guards.facts import model as m
from guards.facts.model import Use
from guards.linker import values as v
from guards.linker.calling import CallJudge
from guards.linker.evaluator import Evaluator
from guards.linker.outside import TRUSTED
from guards.linker.points import RUN, Draft, Point
from guards.linker.values import Binding, Value, Values
from guards.policy.names import lineage
from guards.project.modules import Module


class _Judge(CallJudge):
    def judge(self, uses: Iterable[Use]) -> None:
        for use in uses:
            kind, node, self.at, detail = use[:4]
            if kind <= m.PASSES:
                if detail and self._runs_elsewhere(node, detail):
                    continue
                if kind != m.PASSES:
                    self.names(node)
                if kind != m.NAMES and not self.running:
                    self._passes(self.of(node))
            elif kind <= m.CALLS_UNORDERED:
                if not (detail and self._runs_elsewhere(node, detail)):
                    self._calls(node, ordered=kind == m.CALLS)
            else:
                self._other(kind, node, detail)

    def _other(self, kind: int, node: int, detail: str | int) -> None:
        if kind == m.IMPORTS:
            self.import_statement(int(detail))
        elif kind == m.REBINDS:
            self._writes(f"{self.module.name}.{detail}")
        elif kind == m.DEFINES:
            if not (self.running or self.binding or (detail and self._runs_elsewhere(node, int(detail)))):
                outer, self.at_import = self.at_import, False
                self.judge(self.module.facts.functions[self.nodes[node][1]].uses)
                self.at_import = outer
        elif kind == m.WALKS:
            self._walks(self.of(node), int(detail))
        elif kind == m.STORES:
            self._stores(self.of(node), str(detail))
        elif kind == m.EXTENDS:
            self._extends(next(iter(self.of(node))))
        elif kind == m.COMBINES:
            if not self.of(node) or not all(
                each[0] in (v.CLASS, v.ALIAS) or self._is_outside_function(each) for each in self.of(node)
            ):
                self.names(node)
        elif kind == m.KEEPS:
            self._keeps(self.of(node))
        elif kind == m.GROWS:
            self._changes(self._marks(self.of(node), self._is_container))
        else:
            self._changes(self.of(node))

    def _runs_elsewhere(self, node: int, callee: int) -> bool:
        """Whether this is a function, handed to something that the policy or the catalogue calls opaque."""
        if not any(map(self._is_opaque, self.of(callee))) and not self._named_opaque(callee):
            return False
        values = self.of(node)
        return any(
            each[0] in (v.FUNCTION, v.BOUND, v.CLASS) or self._is_outside_function(each) for each in values
        )

    def _is_outside_function(self, value: Value) -> bool:
        return value[0] == v.OUTSIDE and self.outside.entry(value[1]).kind not in ("data", "module")

    def _is_opaque(self, callee: Value) -> bool:
        if callee[0] == v.MEMBER:
            return self.outside.member(callee[1], callee[2]).opaque
        if callee[0] == v.OUTSIDE:
            entry = self.outside.entry(callee[1])
            return entry.opaque or self._listed_opaque(callee[1], entry.name)
        if not self.outside.opaque or callee[0] not in (v.FUNCTION, v.BOUND, v.CLASS):
            return False
        symbol = (self.evaluator.class_ if callee[0] == v.CLASS else self.evaluator.function)(callee).symbol
        return self._listed_opaque(self.evaluator.modules[callee[1]].symbol_name(symbol))

    def _named_opaque(self, callee: int) -> bool:
        """The policy may name the callee by a re-export, or by the variable that holds its object."""
        if not self.outside.opaque:
            return False
        node, suffix = self.nodes[callee], ""
        while node[0] == m.ATTRIBUTE:
            suffix = f".{node[2]}{suffix}"
            if self._listed_opaque(*(each[1] + suffix for each in v.tagged(self.of(node[1]), v.MODULE))):
                return True
            node = self.nodes[node[1]]
        targets = (
            self.evaluator.resolver.variable(self.module.name, node[1], False) if node[0] == m.GLOBAL else ()
        )
        return self._listed_opaque(*(name + suffix for target in targets for name in target.through))

    def _listed_opaque(self, *names: str) -> bool:
        return any(prefix in self.outside.opaque for name in names for prefix in lineage(name))

    def _passes(self, values: Values) -> None:
        """The value goes where it may be called with any arguments, or searched for any attribute."""
        for value in values:
            entry = self._entry(value)
            if value[0] == v.MODULE or (entry and entry.kind == "module"):
                if self.outside.declaration(value[1]) != TRUSTED:
                    self.hit(UNPROVEN, value[1], "is a module, passed on as a value")
                    if entry and entry.rule not in (None, UNPROVEN):
                        self.hit(str(entry.rule), value[1])
            elif entry:
                self._cases(entry, [])
                if entry.mutates and value[0] == v.MEMBER:
                    self._changes(v.tagged(values, v.SHARED))

    def _extends(self, made: Value) -> None:
        evaluator, record = self.evaluator, self.evaluator.class_(made)
        if self.running:
            for hook in evaluator.initialisers((v.SUPER, *made[1:]), "__init_subclass__"):
                self.edge(Point(RUN, hook[1], hook[2]))
            return
        if any(base.startswith("pydantic") for base in evaluator.outside_bases(made)):
            for node in filter(self._is_built_by_pydantic, record.types):
                self.names(node)
        own = {name.lstrip("+") for name in (*record.members, *record.fields)}
        for base in v.tagged(evaluator.ancestry(made) - {made}, v.CLASS):
            readers = evaluator.class_(base).readers
            # Of several bases, one may supply what another reads.
            for name in readers if len(record.bases) > 1 else own & readers.keys():
                added = set(self._supplied(made, name)).difference(self._supplied(base, name))
                for box in v.boxed(f".{name}", filter(evaluator.is_of_interest, added)):
                    self._read_by(base, box)

    def _supplied(self, made: Value, name: str) -> Iterator[Value]:
        """What the class has under the name. A method stands for the outside objects that it returns."""
        for value in self.evaluator.member(made, name):
            if value[0] != v.FUNCTION:
                yield value
                continue
            results = v.tagged(self.evaluator.call(value), v.OBJECT)
            yield from (
                results if self.evaluator.function(value).kind == "property" else v.boxed(m.RESULT, results)
            )

    def _is_built_by_pydantic(self, annotation: int) -> bool:
        """Pydantic runs a field's type: nested records, validators, and its own types."""
        return any(
            each[0] == v.ALIAS
            or (each[0] == v.CLASS and bool(self.evaluator.class_(each).order))
            or (each[0] == v.OUTSIDE and each[1].startswith("pydantic"))
            for each in self.of(annotation)
        )

    def _keeps(self, values: Values) -> None:
        if self.running:
            return
        self.at_import, outer = False, self.at_import  # what is kept is called later
        if v.tagged(values, v.FUNCTION):  # a decorator may have made it an object that changes
            self._calls_instance(values, ())
            self.effects.reads.update((self.at, v.shared_name(mark)) for mark in v.tagged(values, v.SHARED))
        self.at_import = outer
        for value in values:
            kept = value[2] if value[0] == v.BOX and value[1] == v.FACTORY else value
            entry = self._entry(kept)
            if entry and entry.mutates and entry.name.endswith(("next", "__next__")):
                self.hit("state", entry.name, "keeps advancing one iterator between calls")
        for value in map(v.innermost, values):
            if value[0] == v.FUNCTION and (function := self.evaluator.function(value)).stateful:
                name = self.evaluator.modules[value[1]].symbol_name(function.symbol)
                self.hit("state", f"{name}.<closure>", "keeps changing variables between calls")


def judge(
    evaluator: Evaluator,
    module: Module,
    uses: Iterable[Use],
    *,
    at_import: bool,
    running: bool = False,
    binding: Binding = (),
) -> Draft:
    """When `running`, only what the uses execute counts, and not what they merely name."""
    collector = _Judge(evaluator, module, binding, running)
    collector.at_import = at_import
    collector.judge(uses)
    return collector.effects
