"""Finds a scope's entry points: what a listed decorator is applied to, and what inherits from a listed class.

The search follows what the candidate modules run as they define things. So it also finds a workflow that a
decorator of the project's own registers, or that is defined inside a function.
"""

import re
from collections.abc import Iterable, Iterator, Sequence

from guards.infer import values as v
from guards.infer.answers import Answers
from guards.infer.calls import first_party
from guards.infer.effects import Point
from guards.infer.operations import Enter, Invoke
from guards.infer.points import Mode, Specialisation, Statement
from guards.infer.values import Binding, ClassId, Duty, SymbolId, Value
from guards.ir import nodes as n
from guards.ir.facts import Passing
from guards.policy.names import within_any
from guards.reach.exploration import Exploration
from guards.reach.linking import Following
from guards.reach.registrars import Registrars
from guards.reach.roots import NOTHING_GUARDED, any_call

_CODE = (v.Closure, v.Bound, v.Class, v.Marker, v.Partial)
_MAKING = frozenset({"__new__", "__init_subclass__", "__class_getitem__"})


class Entries:
    def __init__(self, answers: Answers) -> None:
        self._answers = answers
        self._modules = answers.modules
        self._framework = answers.outside.view.framework
        self._marks = [name for name, duty in answers.outside.duties.items() if duty is Duty.ENTRY]
        self._owners = {each.rpartition(".")[0] for each in self._marks}
        self._search = Exploration(answers, NOTHING_GUARDED, Following.CALLS, wanted=self._may_register)
        self.searched: set[str] = set()
        """The modules that were parsed, since their text may define an entry point."""

    def find(self, selected: Sequence[str]) -> set[Value]:
        """The functions and the classes that the selected modules make entry points."""
        candidates = self._candidates()
        modules = [self._modules[each] for each in sorted(candidates)]
        registrars = Registrars(self._answers, self._marks, modules)
        for name in sorted(candidates.intersection(selected)):
            for point in self._defining(name, registrars):
                self._search.node(point)
        self._search.run()
        return self._search.entered

    def _candidates(self) -> set[str]:
        """The modules that define a listed name, or import one that does, however indirectly."""
        modules, sources = self._modules, self._modules.sources
        homes = {sources.home(each) or each.partition(".")[0] for each in self._marks}
        homes = set(self._framework.packages) | homes if self._framework else homes
        unread = {name: _words(name, data) for name, data in sources.texts(sources.files())}
        found, wave = homes & unread.keys(), homes
        while wave:
            words = {each.rpartition(".")[2].encode(errors="replace") for each in wave}
            naming = [
                name for name, text in unread.items() if name not in found and not words.isdisjoint(text)
            ]
            modules.request(naming)
            self.searched.update(
                name
                for name in naming
                if wave is homes or not modules[name].failure or self._names(name, wave)
            )
            wave = {name for name in naming if self._imports(name, wave)}
            found |= wave
        return found

    def _names(self, broken: str, others: set[str]) -> bool:
        """A file that does not parse may import those modules if it is near them, or spells one out."""
        ((_, data),) = self._modules.sources.texts([self._modules.sources.modules[broken]])
        package = broken.rpartition(".")[0]
        return any(
            each.encode(errors="replace") in data or each.rpartition(".")[0] == package for each in others
        )

    def _imports(self, name: str, others: set[str]) -> bool:
        module, known = self._modules[name], self._modules.sources.modules
        outside = [each for each in others if each not in known or self._answers.outside.is_sdk(each)]
        for statement in module.facts.imports:
            bases = self._modules.imported(module, statement)
            named = [*bases, *(f"{bases[0]}.{each}" for each in statement.names if bases)]
            if any(each in others or within_any(each, outside) for each in named):
                return True
        return False

    def _defining(self, name: str, registrars: Registrars) -> Iterator[Specialisation | Statement]:
        module, program = self._modules[name], self._answers.program
        for symbol in module.facts.symbols:
            identity = SymbolId(name, symbol.key)
            body = program.code(identity).body
            if symbol.acts and (body.classes or n.Call in map(type, body.nodes)):
                yield Statement(identity)
        for identity in registrars.to_search(module):
            yield any_call(self._modules, identity, Mode.OPEN)
            yield from (
                Specialisation(v.FunctionId(identity, index), mode=Mode.OPEN)
                for index, each in enumerate(program.code(identity).body.functions)
                if each.nested and each.shares_inputs
            )

    def _may_register(self, point: Point) -> bool:
        """Only a call that is given code, or an object with the decorator, can make an entry point."""
        if isinstance(point, Specialisation):
            given = (v.innermost(each.value) for each in point.bindings)
            return any(type(each) in _CODE or self._has_a_mark(each) for each in given)
        return isinstance(point, Enter | Invoke)

    def _has_a_mark(self, value: Value) -> bool:
        """Whether it is such as a Restate `Service`, whose `handler` makes entry points."""
        types = self._answers.outside.ancestry(value.type_name) if type(value) is v.Object else ()
        return not self._owners.isdisjoint(types)

    def roots(self, entered: set[Value]) -> Iterator[Specialisation | Statement]:
        classes, program = self._answers.inference.classes, self._answers.program
        made = [each.id for each in entered if isinstance(each, v.Class)]
        methods = {call for each in made for call in self._calls(self._methods(each), with_context=False)}
        functions = self._calls(
            (each for each in entered if not isinstance(each, v.Class)), with_context=True
        )
        covered = {each.function for each in methods}
        yield from methods
        yield from (each for each in functions if each.function not in covered)
        records = (each for each in made if classes.is_record(each) and not program.class_(each).nested)
        yield from (Statement(each.symbol, root=True) for each in records)

    def _methods(self, made: ClassId) -> Iterator[Value]:
        """A framework calls a workflow's own methods, its constructor, and the handlers that it inherits."""
        inference, program = self._answers.inference, self._answers.program
        instance = v.Instance(made, v.Origin.ANY)
        own = self._own_classes(made)
        for name in sorted(inference.classes.names(made) - _MAKING):
            lookup = inference.classes.lookup(made, name)
            members = program.named([each.owner for each in lookup.definitions], name).values()
            is_own = name == "__init__" or any(each.owner in own for each in lookup.definitions)
            if self._framework and not (is_own or any(each.decorated for each in members)):
                continue
            held = inference.members.defined(instance, lookup)
            if any(map(inference.duties.runs_elsewhere, held)):
                continue
            for value in held:
                if type(value) is v.Closure:
                    yield v.Bound(value, instance)
                elif type(value) is v.Described and type(value.function) is v.Closure:
                    if value.role in (*n.ACCESSORS, n.Role.CACHED):
                        yield v.Bound(value.function, instance)
                    elif not self._framework:
                        is_static = value.role is n.Role.STATIC
                        yield (
                            value.function
                            if is_static
                            else v.Bound(value.function, v.Class(made, exact=False))
                        )

    def _own_classes(self, made: ClassId) -> set[ClassId]:
        """A subclass of an entry point, such as an interceptor, may get any of its hooks from a mixin."""
        inference, program = self._answers.inference, self._answers.program
        if not inference.duties.is_entry_class(made):
            return {made}
        lineage = inference.classes.lineage
        listed = (each for each in lineage(made).classes[1:] if program.class_name(each) in self._marks)
        return set(lineage(made).classes).difference(*(lineage(each).classes for each in listed))

    def _calls(self, functions: Iterable[Value], *, with_context: bool) -> Iterator[Specialisation]:
        """A call of each with any arguments. What a decorator's wrapper wraps is a root too."""
        program, found = self._answers.program, list(functions)
        for value in found:
            closure = value.function if type(value) is v.Bound else value
            inner = closure.captured.value if type(closure) is v.Closure and closure.captured else None
            if (
                type(inner) is v.Closure
                and program.function(inner.function).decorations
                and not self._answers.inference.duties.runs_elsewhere(inner)
                and inner not in found
            ):
                found.append(inner)
        methods = {each.function for each in first_party(found) if each.receiver}
        for callee in first_party(found):
            function = program.function(callee.function)
            plain = [
                each.node for each in function.inputs if each.passing in (Passing.POSITION, Passing.EITHER)
            ]
            bindings = {*callee.captured, *self._given_to_factory(callee.function)}
            if callee.receiver and plain:
                bindings.add(Binding(plain[0], callee.receiver))
            elif not function.nested:
                bindings |= any_call(self._modules, callee.function.symbol, Mode.ROOT).bindings
            free = [each for each in plain if each not in {one.parameter for one in bindings}]
            context = self._framework and self._framework.context
            if with_context and context and context.position < len(free):
                bindings.add(Binding(free[context.position], v.Object(context.type)))
            if callee.receiver or callee.function not in methods:
                yield Specialisation(callee.function, frozenset(bindings), Mode.ROOT)

    def _given_to_factory(self, function: v.FunctionId) -> Iterator[Binding]:
        """The code that was passed to the functions around it. Importing does not see a call in `main`."""
        around = self._answers.program.code(function.symbol).body.functions[: function.index]
        for node in (each.node for outer in around for each in outer.inputs):
            slot = v.ParameterSlot(function.symbol, node)
            given = [each for each in self._search.heap.contents(slot) if type(v.innermost(each)) in _CODE]
            if given:
                yield from (Binding(node, each) for each in (*given, v.Pending(slot)))


def _words(module: str, data: bytes) -> frozenset[bytes]:
    """With those of its package, which a relative import does not spell out."""
    own = module.encode(errors="replace").split(b".")[:-1] if b"from ." in data else []
    return frozenset((*re.findall(rb"[\w\x80-\xff]+", data), *own))
