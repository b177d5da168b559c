"""Judges names: what a reference reaches, whether or not it is called."""

from collections.abc import Iterable

from guards.catalogue import UNPROVEN, Entry
from guards.facts import model as m
from guards.linker import values as v
from guards.linker.evaluator import Evaluator
from guards.linker.outside import TRUSTED
from guards.linker.points import LOAD, REACH, RUN, Draft, Hit, Point
from guards.linker.resolver import FALLBACK, MISSING, SYMBOL, Target
from guards.linker.values import Binding, Value, Values
from guards.project.modules import Module

_LONGEST_NAME = 30  # parts; the catalogue has decided long before


class NameJudge:
    """Collects the effects of uses in one module. When `running`, only what executes counts."""

    def __init__(self, evaluator: Evaluator, module: Module, binding: Binding, running: bool) -> None:
        self.evaluator = evaluator
        self.outside = evaluator.outside
        self.module = module
        self.nodes = module.facts.nodes
        self.binding = binding
        self.running = running
        self.naming = not binding or v.innermost(binding[1])[0] not in (v.SHARED, v.CONSTANT)
        """False where the argument adds nothing to what names mean."""
        self.effects = Draft()
        self.at = 0

    def of(self, node: int) -> Values:
        return self.evaluator.of(self.module.name, node, self.binding)

    def hit(self, rule: str, authority: str, note: str = "") -> None:
        self.effects.hits.add(Hit(self.at, rule, authority, note))

    def edge(self, point: Point) -> None:
        self.effects.edges.add((self.at, point))

    def uses(self, entry: Entry) -> None:
        if entry.rule and entry.kind != "module":
            self.hit(entry.rule, entry.name, "is not in the catalogue" if entry.rule == UNPROVEN else "")

    def names(self, node: int) -> None:
        for name in self._outside_names(node):
            entry = self.outside.entry(name)
            if entry.rule is None and not name.startswith("builtins."):
                self.effects.reads.add((self.at, name))
            elif not self.running or entry.kind == "data":
                self.uses(entry)

    def _outside_names(self, index: int) -> list[str]:
        """Follows a dotted name from its root. Returns the outside names that it ends in."""
        steps = []
        node = self.nodes[index]
        while node[0] == m.ATTRIBUTE:
            steps.append(node)
            index = node[1]
            node = self.nodes[index]
        names = self._root(index)
        for _, base, attribute in reversed(steps):
            names = self.step(self.of(base), attribute, names)
        return names

    def _root(self, index: int) -> list[str]:
        node, resolver = self.nodes[index], self.evaluator.resolver
        if node[0] == m.GLOBAL:
            return self._follow(resolver.variable(self.module.name, node[1], node[2]))
        names: list[str] = []
        queue = [index]
        for each in queue:  # a local that one or more imports bind
            node = self.nodes[each]
            if node[0] == m.IMPORT:
                names += self._follow(resolver.imported(self.module, node))
            elif node[0] == m.UNION:
                queue += [option for option in node[1] if option not in queue]
        return names

    def step(self, values: Values, attribute: str, pending: list[str]) -> list[str]:
        names = [name for base in pending for name in self._outside_step(base, attribute)]
        for value in values:
            tag = value[0]
            if tag == v.OUTSIDE:
                # An authority that came through a variable was reported where it was named.
                if value[1] not in pending and not self.evaluator.is_authority(value[1]):
                    names += self._outside_step(value[1], attribute)
            elif tag == v.MODULE:
                names += self._follow(self.evaluator.resolver.attribute(value[1], attribute))
            elif tag == v.OBJECT:
                self._member(value[1], attribute, value[2])
            elif tag in (v.INSTANCE, v.CLASS, v.SUPER):
                self._first_party_member(value, attribute)
        return names

    def _outside_step(self, base: str, attribute: str) -> list[str]:
        if base.count(".") > _LONGEST_NAME:
            return [base]
        dotted = f"{base}.{attribute}"
        if attribute == "__dict__" and self.outside.entry(base).kind == "module":
            self.hit("dynamic", dotted)
            return []
        own = (
            dotted in self.evaluator.modules.sources.modules
            and self.evaluator.resolver.module(dotted).kind == v.MODULE
        )
        return [] if own else [dotted]

    def is_ambient(self, type_name: str, granted: bool) -> bool:
        """Whether an object's methods count. Those of a handle that was handed in do not."""
        return not granted or self.outside.catalogue.is_value(type_name)

    def _member(self, type_name: str, attribute: str, granted: bool) -> None:
        entry = self.outside.member(type_name, attribute)
        if entry.rule and self.is_ambient(type_name, granted) and (not self.running or entry.kind == "data"):
            self.uses(entry)

    def _first_party_member(self, owner: Value, attribute: str) -> None:
        evaluator = self.evaluator
        granted = owner[0] == v.INSTANCE and owner[3]
        runs_properties = self.running and owner[0] != v.CLASS and not granted
        for found in evaluator.member(owner, attribute):
            if found[0] == v.MEMBER:
                self._member(found[1], attribute, granted)
            elif runs_properties and found[0] == v.FUNCTION and evaluator.function(found).kind == "property":
                self.edge(Point(RUN, found[1], found[2]))
        if not granted:
            for (name,) in evaluator.class_attributes(owner, attribute):
                self.effects.reads.add((self.at, name))

    def _follow(self, targets: Iterable[Target]) -> list[str]:
        names = []
        for target in targets:
            if self.outside.declared and self._is_declared(target):
                continue
            for name in target.through:
                self.effects.reads.add((self.at, name))
            if target.kind == v.OUTSIDE:
                names.append(target.name)
            elif target.kind == MISSING:
                self.hit(UNPROVEN, target.name, "is not defined in any source that the guard can read")
            elif target.kind in (SYMBOL, FALLBACK) and not self.running:
                self.edge(Point(REACH, target.name, target.index))
            elif target.kind == FALLBACK:
                symbol = self.evaluator.modules[target.name].facts.symbols[target.index]
                for function in v.tagged(self.evaluator.of(target.name, symbol.value), v.FUNCTION):
                    self.edge(Point(RUN, function[1], function[2]))
        return names

    def _is_declared(self, target: Target) -> bool:
        """Whether the policy trusts a name on the way to the target, or makes it an authority."""
        if target.kind == v.MODULE:
            return False
        for name in (*target.through, *([target.name] if target.kind == MISSING else [])):
            verdict = self.outside.declaration(name, self.module.name)
            if verdict and verdict != TRUSTED and not self.running:
                self.hit(verdict, name)
            if verdict:
                return True
        return False

    def imports(self, name: str) -> bool:
        """Returns whether the module is first-party."""
        kind = self.evaluator.resolver.module(name).kind
        if kind == v.MODULE:
            self.edge(Point(LOAD, name))
        elif kind == MISSING and not self.outside.declaration(name):
            self.hit(UNPROVEN, name, "does not resolve")
        elif kind == v.OUTSIDE and not self.outside.knows_module(name):
            self.hit(UNPROVEN, name, "is neither first-party nor in the catalogue")
        return kind == v.MODULE

    def import_statement(self, index: int) -> None:
        statement = self.module.facts.imports[index]
        base, *below = self.evaluator.modules.imported(self.module, statement)
        for name in below:
            self.imports(name)
        if not self.imports(base):
            return
        source = self.evaluator.modules[base]
        for name in statement.names if statement.names != ["*"] else source.facts.exports or ():
            if f"{base}.{name}" in self.evaluator.modules.sources.modules:
                self.imports(f"{base}.{name}")
            elif statement.names != ["*"] and not source.source.native and name not in source.facts.globals:
                missing = [
                    each for each in self.evaluator.resolver.attribute(base, name) if each.kind == MISSING
                ]
                self._follow(missing)
