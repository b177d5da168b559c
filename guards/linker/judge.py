"""Judges each kind of use: calls, iteration, changes, and values that get away."""

from collections.abc import Callable, Iterable

from guards.catalogue import UNPROVEN, Entry
from guards.facts import model as m
from guards.facts.model import Node, Use
from guards.linker import values as v
from guards.linker.naming import NameJudge
from guards.linker.outside import TRUSTED
from guards.linker.points import PROBE, RUN, RUN_PROBE, Point
from guards.linker.results import IMPORTERS, Arguments
from guards.linker.values import EMPTY, Value, Values
from guards.names import lineage

_ORDERED_ARGUMENTS = frozenset(
    {"join", "extend", "extendleft", "format", "writelines", "writerow", "writerows"}
)
_JUDGED_BY_NAME = m.MUTATORS | _ORDERED_ARGUMENTS | {"shuffle"}
_FORMATTERS = frozenset({"builtins.str", "builtins.repr", "builtins.format", "builtins.print", "json.dumps"})
_CONSTRUCTION = (
    "__new__",
    "__init__",
    "__post_init__",
    "__attrs_post_init__",
    "model_post_init",
    "__enter__",
    "__exit__",
)
_REFLECTION = frozenset({"builtins.getattr", "builtins.vars", "inspect.getmembers"})
_STORING = frozenset({"builtins.setattr", "builtins.delattr"})
_ADDRESSES = frozenset({"builtins.id", "builtins.hash"})
_ITERATED_ARGUMENTS = {
    "functools.reduce": 2,
    "builtins.dict.fromkeys": 1,
    "builtins.dict": 1,
    "itertools.accumulate": 1,
}
"""For these, the later arguments are only held."""
_PARTIALS = frozenset({"functools.partial", "functools.partialmethod"})


class Judge(NameJudge):
    at_import = False
    """The uses are a symbol's own, outside any function, where a module may set up its own state."""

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

    def _entry(self, value: Value) -> Entry | None:
        if value[0] == v.OUTSIDE:
            return self.outside.entry(value[1])
        if value[0] == v.MEMBER and self.is_ambient(value[1], value[3]):
            return self.outside.member(value[1], value[2])
        return None

    def _cases(self, entry: Entry, arguments: Arguments) -> None:
        for case in entry.cases:
            if case.rule and self.evaluator.holds(case, arguments):
                self.hit(case.rule, entry.name)

    def _calls(self, index: int, *, ordered: bool) -> None:
        node = self.nodes[index]
        callee = self.nodes[node[1]]
        functions = self.of(node[1])
        by_name = callee[0] == m.ATTRIBUTE and callee[2] in _JUDGED_BY_NAME
        arguments = (
            self.evaluator.arguments(self.module.name, node, self.binding) if functions or by_name else ()
        )
        if not self._is_harmless(functions, arguments, ordered):
            self.names(node[1])
        for function in functions:
            if function[0] == v.INSTANCE:  # with the rest of the set, which says whether it is shared
                self._calls_instance(functions, arguments)
                continue
            self._invokes(function, arguments, ordered)
            if function[0] == v.MEMBER and self.outside.member(function[1], function[2]).mutates:
                self._changes(functions)  # a method of a shared object is marked as a part of it
        if by_name:
            self._method(callee, functions, arguments)

    def _calls_instance(self, values: Values, arguments: Arguments) -> None:
        for method in v.tagged(self.evaluator.attribute(values, "__call__"), v.BOUND):
            self._invokes(method, arguments)

    def _is_harmless(self, functions: Values, arguments: Arguments, ordered: bool) -> bool:
        """`id(x)` as a key, and an import by a literal name, which is followed like any other."""
        if len(functions) != 1:
            return False
        (function,) = functions
        if function[0] != v.OUTSIDE:
            return False
        if function[1] in IMPORTERS:
            names = self.evaluator.literal_imports(function[1], arguments)
            for name in names:
                self.imports(name)
            return bool(names)
        return not ordered and function[1] in _ADDRESSES

    def _method(self, callee: Node, functions: Values, arguments: Arguments) -> None:
        """Methods that are judged by their name, for want of the receiver's type."""
        method = callee[2]
        if any(each[0] in (v.BOUND, v.FUNCTION) for each in functions):
            return
        receiver = self.of(callee[1])
        if any(each[0] == v.OUTSIDE and self.outside.entry(each[1]).kind == "module" for each in receiver):
            return
        if method in _ORDERED_ARGUMENTS:
            for _, values in arguments:
                self._walks(values, 1)
        if method == "shuffle" and arguments:
            self._changes(arguments[0][1])
        known = v.tagged(receiver, v.OBJECT)
        if method in m.MUTATORS and (not known or any(map(self.evaluator.is_changeable, known))):
            self._changes(receiver)

    def _invokes(self, function: Value, arguments: Arguments, ordered: bool = True) -> None:
        tag = function[0]
        if tag in (v.OUTSIDE, v.MEMBER):
            self._invokes_outside(function, arguments, ordered)
        elif tag in (v.FUNCTION, v.BOUND):
            if self.running:
                self.edge(Point(RUN, function[1], function[2]))
            self._probes(function, arguments)
        elif tag == v.CLASS:
            self._constructs(function, arguments)
        elif tag == v.INSTANCE:
            self._calls_instance(frozenset({function}), arguments)
        elif tag == v.GETTER and arguments:
            for name in self.step(arguments[0][1], function[1], []):
                self.uses(self.outside.entry(name))

    def _probes(self, function: Value, arguments: Arguments) -> None:
        dependent = self.evaluator.modules[function[1]].facts.dependent
        for parameter, value in self.evaluator.bindings(function, arguments, self._is_worth_a_probe):
            value = v.UNSET if value == v.NONE else value
            if str(parameter) in dependent and not self._is_own_setup(v.innermost(value)):
                self.edge(Point(RUN_PROBE if self.running else PROBE, function[1], parameter, value))

    def _is_worth_a_probe(self, value: Value) -> bool:
        """Beyond what carries a type: a None, which may end as a seed, and a callback, which may get a path."""
        inner = v.innermost(value)
        if inner[0] == v.CONSTANT:
            return inner in (v.NONE, v.UNSET)
        if self.running and inner[0] in (v.FUNCTION, v.BOUND, v.CLASS, v.INSTANCE, v.OUTSIDE):
            return True
        if value[0] == v.FUNCTION:
            return self.evaluator.function(value).nested and bool(self.evaluator.function(value).names)
        return self.evaluator.is_of_interest(value)

    def _is_own_setup(self, value: Value) -> bool:
        return self.at_import and value[0] == v.SHARED and value[1] == self.module.name

    def _invokes_outside(self, function: Value, arguments: Arguments, ordered: bool) -> None:
        is_member = function[0] == v.MEMBER
        entry = (
            self.outside.member(function[1], function[2]) if is_member else self.outside.entry(function[1])
        )
        first = arguments[0][1] if arguments and arguments[0][0] == 0 else EMPTY
        if not is_member or self.is_ambient(function[1], function[3]):
            self._cases(entry, arguments)
            if self.running and not self._is_harmless(frozenset({function}), arguments, ordered):
                self.uses(entry)
        if entry.iterates and ordered:
            for _, values in arguments[: _ITERATED_ARGUMENTS.get(entry.name)]:
                self._walks(values, 2 if entry.name in _FORMATTERS else 1)
        if entry.reorders or (entry.mutates and not is_member):
            self._changes(first)
        for key, values in arguments:
            if key == "out" or (key == "file" and entry.name == "builtins.print"):
                self._changes(v.tagged(values, v.SHARED))
        if entry.calls_back:
            self._calls_back(arguments)
        if entry.name in _PARTIALS:
            rest = [(key - 1 if isinstance(key, int) else key, values) for key, values in arguments[1:]]
            for each in first if not self.running else ():
                self._invokes(each, rest)
        elif entry.name in _REFLECTION:
            self._reflects(first, entry.name)
        elif entry.name in _STORING:
            self._stores(first, "*")

    def _calls_back(self, arguments: Arguments) -> None:
        """`map(f, xs)` and `sorted(xs, key=f)` call `f` with the elements."""
        elements = self.evaluator.elements(
            [each for _, values in arguments for each in v.tagged(values, v.BOX)]
        )
        for _, values in arguments:
            for each in values:
                if each[0] in (v.FUNCTION, v.BOUND, v.GETTER) or (
                    self.running and each[0] in (v.OUTSIDE, v.MEMBER)
                ):
                    self._invokes(each, [(0, elements)])

    def _reflects(self, values: Values, function: str) -> None:
        """A computed attribute of a module, or of an object that has impure ones, could be anything."""
        for value in values:
            entry = self.outside.entry(value[1]) if value[0] == v.OUTSIDE else None
            is_module = value[0] == v.MODULE or (entry is not None and entry.kind == "module")
            type_name = (
                entry.name
                if entry
                else value[1]
                if value[0] == v.OBJECT and self.is_ambient(*value[1:])
                else ""
            )
            if is_module or (
                type_name and not type_name.startswith("builtins.") and self.outside.has_authority(type_name)
            ):
                self.hit("dynamic", function, f"looks into {value[1]}")

    def _constructs(self, made: Value, arguments: Arguments) -> None:
        evaluator = self.evaluator
        initialisers = evaluator.initialisers(made)
        for initialiser in initialisers:
            self._probes(initialiser, arguments)
        for box in v.tagged(evaluator.call(made, arguments), v.BOX) if not self.running else ():
            self._holds(made, box)
        ancestry = evaluator.ancestry(made)
        for base in v.tagged(ancestry, v.OUTSIDE) if not initialisers else ():
            self._cases(self.outside.entry(base[1]), arguments)
        if self.running:
            for name in _CONSTRUCTION:
                for method in evaluator.initialisers(made, name):
                    self.edge(Point(RUN, method[1], method[2]))
            for name in {
                name for each in v.tagged(ancestry, v.CLASS) for name in evaluator.class_(each).order
            }:
                for box in v.tagged(evaluator.member(made, name), v.BOX):
                    if box[1] == v.FACTORY and name not in dict(arguments):
                        self._invokes(box[2], [])

    def _holds(self, made: Value, box: Value, *, inherited_only: bool = False) -> None:
        """An instance has this attribute, so each method that reads it is judged with that value."""
        if self._is_own_setup(v.innermost(box)) and self.binding:
            return
        for each in v.tagged(self.evaluator.ancestry(made), v.CLASS):
            if not (inherited_only and each == made):
                for receiver in self.evaluator.class_(each).readers.get(box[1][1:], ()):
                    if str(receiver) in self.evaluator.modules[each[1]].facts.dependent:
                        self.edge(Point(PROBE, each[1], receiver, box))

    def _extends(self, made: Value) -> None:
        evaluator, record = self.evaluator, self.evaluator.class_(made)
        if self.running:
            for hook in evaluator.initialisers((v.SUPER, *made[1:]), "__init_subclass__"):
                self.edge(Point(RUN, hook[1], hook[2]))
            return
        ancestry = evaluator.ancestry(made)
        if any(base[1].startswith("pydantic") for base in v.tagged(ancestry, v.OUTSIDE)):
            for node in filter(self._is_built_by_pydantic, record.types):
                self.names(node)
        bases = [evaluator.class_(each) for each in v.tagged(ancestry, v.CLASS) if each != made]
        for name, node in (*record.members.items(), *record.fields.items()):
            name = name.lstrip("+")
            if node and any(name in base.readers for base in bases):
                for box in v.boxed(f".{name}", filter(evaluator.is_of_interest, self.of(node))):
                    self._holds(made, box, inherited_only=True)

    def _is_built_by_pydantic(self, annotation: int) -> bool:
        """Pydantic runs a field's type: it builds nested records, and applies validators and its own types."""
        return any(
            each[0] == v.ALIAS
            or (each[0] == v.CLASS and bool(self.evaluator.class_(each).order))
            or (each[0] == v.OUTSIDE and each[1].startswith("pydantic"))
            for each in self.of(annotation)
        )

    def _walks(self, values: Values, shows: int) -> None:
        """`shows` is 0 if the order is lost again, 1 if it shows, and 2 if the value is only formatted."""
        for value in map(v.innermost, values) if shows == 2 else values:
            if value[0] == v.OBJECT:
                if shows and self.outside.is_unordered(value[1]):
                    self.hit("order", "builtins.set", "lets the order of a set escape")
                elif shows != 2 and self._is_iterator(value):
                    self._changes(self._marks(values, self._is_iterator))
            elif self.running and shows != 2 and value[0] == v.INSTANCE:
                for method in self.evaluator.initialisers(value, "__iter__"):
                    self.edge(Point(RUN, method[1], method[2]))

    def _is_iterator(self, value: Value) -> bool:
        return value[0] == v.OBJECT and m.ITERATOR in self.outside.catalogue.ancestry(value[1])

    def _is_container(self, value: Value) -> bool:
        return value[0] == v.OBJECT and self.evaluator.is_changeable(value)

    def _marks(self, values: Values, test: Callable[[Value], bool]) -> list[Value]:
        """The shared objects that pass the test themselves, and do not just share a variable with one that does."""
        marks = v.tagged(values, v.SHARED) if any(map(test, values)) else []
        resolve = self.evaluator.resolver.attribute
        return [
            mark
            for mark in marks
            if not mark[1]
            or "." in mark[2]
            or any(test(v.innermost(each)) for each in self.evaluator.targets(resolve(*mark[1:])))
        ]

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

    def _changes(self, values: Iterable[Value]) -> None:
        for value in values:
            if value[0] == v.SHARED and not self._is_own_setup(value):
                self._writes(v.shared_name(value))
            elif (
                value[0] == v.OUTSIDE
                and (entry := self.outside.entry(value[1])).kind == "data"
                and not entry.rule
            ):
                self._writes(entry.name)

    def _stores(self, values: Values, attribute: str) -> None:
        self._changes(v.tagged(values, v.SHARED))
        for value in values:
            if value[0] in (v.MODULE, v.OUTSIDE):
                if value[0] == v.MODULE or not self.evaluator.is_authority(value[1]):
                    self._writes(f"{value[1]}.{attribute}")
            elif value[0] == v.CLASS and (v.INSTANCE, *value[1:], False) in values:
                continue  # a variable that holds a class until it is made an instance
            elif value[0] in (v.CLASS, v.FUNCTION) and not (self.at_import and value[1] == self.module.name):
                made = (self.evaluator.class_ if value[0] == v.CLASS else self.evaluator.function)(value)
                if not made.nested and not (self.binding and self.running):
                    self._writes(f"{self.evaluator.modules[value[1]].symbol_name(made.symbol)}.{attribute}")

    def _writes(self, name: str) -> None:
        if self.outside.declaration(name) != TRUSTED:
            self.hit("state", name, "changes")
