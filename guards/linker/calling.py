"""Judges calls: what the callee does with these arguments."""

from guards.catalogue import Entry
from guards.facts import model as m
from guards.facts.model import Node
from guards.linker import values as v
from guards.linker.changing import ChangeJudge
from guards.linker.passing import IMPORTERS
from guards.linker.points import PROBE, RUN, RUN_PROBE, Point
from guards.linker.values import EMPTY, Arguments, Value, Values

_ORDERED_ARGUMENTS = frozenset(
    {"join", "extend", "extendleft", "format", "writelines", "writerow", "writerows"}
)
_JUDGED_BY_NAME = m.MUTATORS | _ORDERED_ARGUMENTS | {"shuffle"}
_FORMATTERS = frozenset(
    {f"builtins.{name}" for name in ("ascii", "format", "print", "repr", "str")}
    | {"json.dump", "json.dumps", "pickle.dump", "pickle.dumps", "graphlib.TopologicalSorter"}
)
"""These go through nested containers too."""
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


class CallJudge(ChangeJudge):
    def _calls(self, index: int, *, ordered: bool) -> None:
        node = self.nodes[index]
        callee = self.nodes[node[1]]
        functions = self.of(node[1])
        if callee[0] == m.ATTRIBUTE and callee[2] == "replace" and self._replaces_text(node, functions):
            self.names(callee[1])
            return
        by_name = callee[0] == m.ATTRIBUTE and callee[2] in _JUDGED_BY_NAME
        arguments = (
            self.evaluator.arguments(self.module.name, node, self.binding) if functions or by_name else ()
        )
        if self.naming and not self._is_harmless(functions, arguments, ordered):
            self.names(node[1])
        if v.tagged(functions, v.INSTANCE):  # with the rest of the set, which says whether they are shared
            self._calls_instance(functions, arguments)
        for function in functions:
            if function[0] == v.INSTANCE:
                continue
            self._invokes(function, arguments, ordered)
            if function[0] == v.MEMBER and (
                self.outside.member(function[1], function[2]).mutates
                or v.TRUE in dict(arguments).get("inplace", EMPTY)
            ):
                self._changes(functions)  # a method of a shared object is marked as a part of it
        if by_name:
            self._method(callee, functions, arguments)

    def _replaces_text(self, call: Node, functions: Values) -> bool:
        """A path's `replace` takes one argument. Given two, what may be a path or a string is the string."""
        entries = map(self._entry, (each for each in functions if each[0] != v.SHARED))
        only_paths = {entry and entry.name for entry in entries} == {"pathlib.Path.replace"}
        return len(call[2]) > 1 and only_paths and not v.tagged(functions, v.OUTSIDE)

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
            value = v.UNSET if value in v.NONES else value
            if str(parameter) in dependent and not self._is_own_setup(v.innermost(value)):
                self.edge(Point(RUN_PROBE if self.running else PROBE, function[1], parameter, value))

    def _is_worth_a_probe(self, value: Value) -> bool:
        """Also a None, which may end up as a seed, and a callback, which may be given a path."""
        inner = v.innermost(value)
        if inner[0] == v.CONSTANT:
            return inner in v.NONES
        if self.running and inner[0] in (v.FUNCTION, v.BOUND, v.CLASS, v.INSTANCE):
            return True
        if self.running and (entry := self._entry(inner)) and (entry.rule or entry.cases):
            return True
        if value[0] == v.FUNCTION:
            return self.evaluator.function(value).nested and bool(self.evaluator.function(value).names)
        return self.evaluator.is_of_interest(value)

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
        ancestry = evaluator.ancestry(made)
        for box in v.tagged(evaluator.call(made, arguments), v.BOX) if not self.running else ():
            for each in v.tagged(ancestry, v.CLASS):
                self._read_by(each, box)
        for base in evaluator.outside_bases(made) if not initialisers else ():
            self._cases(self.outside.entry(base), arguments)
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

    def _read_by(self, made: Value, box: Value) -> None:
        """An instance has this attribute, so each method of the class that reads it is judged with it."""
        if not (self.binding and self._is_own_setup(v.innermost(box))):
            for receiver in self.evaluator.class_(made).readers.get(box[1][1:], ()):
                if str(receiver) in self.evaluator.modules[made[1]].facts.dependent:
                    self.edge(Point(PROBE, made[1], receiver, box))
