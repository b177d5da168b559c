"""What calls return.

A first-party function is evaluated once on its own, and once more for each value of interest that a caller
passes. So a `Path` or a set keeps its type through helpers that have no annotations.
"""

from abc import ABC
from collections.abc import Callable, Iterable, Iterator

from guards.catalogue import Case, Entry
from guards.facts import model as m
from guards.linker import values as v
from guards.linker.outside import TRUSTED
from guards.linker.passing import Passing
from guards.linker.values import Arguments, Value, Values


class Results(Passing, ABC):
    def call(self, callee: Value, arguments: Iterable[tuple[int | str, Values]] = ()) -> Iterable[Value]:
        tag, given = callee[0], list(arguments)
        if tag == v.OUTSIDE:
            entry = self.outside.entry(callee[1])
            return [
                *self._catalogued(entry, entry.name.rpartition(".")[0], False, given),
                *self.modelled(entry.name, given),
            ]
        if tag == v.MEMBER:
            entry = self.outside.member(callee[1], callee[2])
            return [*self._catalogued(entry, callee[1], callee[3], given), *self.modelled(entry.name, given)]
        if tag in (v.FUNCTION, v.BOUND):
            return self._returned(callee, given)
        if tag == v.CLASS:
            return self._constructed(callee, given)
        if tag == v.INSTANCE:
            methods = v.tagged(self.attribute(frozenset({callee}), "__call__"), v.BOUND)
            return [result for method in methods for result in self.call(method, given)]
        if tag == v.GETTER and given:
            found = self.attribute(given[0][1], callee[1])
            return (
                [result for each in found if each[0] != v.GETTER for result in self.call(each)]
                if callee[2]
                else found
            )
        if tag == v.BOX and callee[1] == m.RESULT:
            return (callee[2],)
        if tag == v.RECORD:  # a decorator that is given its options, or a named tuple its fields
            fields = [
                (key, filter(self.is_of_interest, values)) for key, values in given if isinstance(key, str)
            ]
            return [callee, *(box for key, kept in fields for box in v.boxed(f".{key}", kept))]
        return ()

    def _returned(self, callee: Value, arguments: Arguments) -> Iterable[Value]:
        module, function = callee[1], self.function(callee)
        if not function.returns:
            return ()
        found = set(self.of(module, function.returns))
        for binding in self.bindings(callee, arguments, self.is_of_interest):
            found.update(self._returned_for(module, function.returns, *binding))
        declared = self.outside.declared and self.outside.declaration(
            self.modules[module].symbol_name(function.symbol)
        )
        if declared == TRUSTED:
            return self.on_trust(found)
        return list(map(v.granted, found)) if callee[0] == v.BOUND and callee[4] else found

    def _returned_for(self, module: str, returns: int, parameter: int, argument: Value) -> Iterable[Value]:
        mark = v.innermost(argument)
        if mark[0] != v.SHARED:
            return self.of(module, returns, (parameter, argument))
        results = self.of(module, returns, (parameter, v.with_innermost(argument, v.ANY_SHARED)))
        return [v.said_of(each, mark) for each in results]

    def bindings(
        self, callee: Value, arguments: Arguments, matters: Callable[[Value], bool]
    ) -> Iterator[tuple[int, Value]]:
        """Each parameter of a first-party function, with each value that matters that the call gives it."""
        function = self.function(callee)
        names, skipped = function.names, int(callee[0] == v.BOUND)
        if skipped and callee[3] and names:
            yield function.parameters[0], callee[3]
            return  # the same method with nothing known of its receiver is there too, and takes the arguments
        for key, values in arguments:
            passed: Iterable[Value] = [each for each in values if matters(each) and not _is_attribute(each)]
            if not passed:
                continue
            if isinstance(key, int) and key + skipped < function.positional:
                places = [key + skipped]
            elif key == "**":
                named = [
                    (box[1][1:], frozenset({box[2]})) for box in v.tagged(passed, v.BOX) if box[1][0] == "["
                ]
                yield from self.bindings(callee, named, matters)
                continue
            elif key in names:
                places = [names.index(str(key))]
            else:
                stars = 1 if isinstance(key, int) else 2
                places = [place for place, name in enumerate(names) if name.count("*") == stars]
                passed = v.boxed(m.EACH if stars == 1 else f"[{key}", passed)
            for parameter in map(function.parameters.__getitem__, places):
                # The fields of an annotated parameter are known already.
                is_typed = self.modules[callee[1]].facts.nodes[parameter][1]
                kept = (each for each in passed if not (is_typed and v.innermost(each)[0] == v.INSTANCE))
                yield from ((parameter, each) for each in kept)

    def is_of_interest(self, value: Value) -> bool:
        """Whether a function could do something with the value that its own text does not show."""
        depth, in_attribute = v.depth(value), value[0] == v.BOX and value[1][0] == "."
        value = v.innermost(value)
        tag = value[0]
        if depth > (2 if tag == v.OBJECT else 1):
            return False
        if tag == v.OBJECT:
            matters = self.outside.is_unordered(value[1]) or self.outside.has_authority(value[1])
            return matters and (not value[2] or self.outside.catalogue.is_value(value[1]))
        if tag == v.OUTSIDE:
            entry = self.outside.entry(value[1])
            return entry.kind in ("module", "class") and not entry.name.startswith("builtins.")
        if tag == v.INSTANCE:
            return not in_attribute and bool(self.ask(self._carried, value[1], value[2]))
        return tag in (v.SHARED, v.MODULE)

    def _carried(self, module: str, index: int) -> list[Value]:
        """The catalogued objects in the public fields of an instance."""
        made = self.modules[module].facts.classes[index]
        public = [node for name, node in made.fields.items() if not name.lstrip("+").startswith("_")]
        held = [v.innermost(value) for node in public for value in self.of(module, node)]
        inherited = [
            self.ask(self._carried, *base[1:]) for base in v.tagged(self.bases(module, made), v.CLASS)
        ]
        own = [value for value in v.tagged(held, v.OBJECT) if self.is_of_interest(value)]
        return own + [value for each in inherited for value in each]

    def initialisers(self, made: Value, name: str = "__init__") -> list[Value]:
        return [
            (v.BOUND, each[1], each[2], (), False) for each in v.tagged(self.member(made, name), v.FUNCTION)
        ]

    def _constructed(self, made: Value, arguments: Arguments) -> Iterator[Value]:
        """The instance, and a box for each value of interest that it was given to keep."""
        yield v.INSTANCE, made[1], made[2], False
        given = [
            (key, kept)
            for key, values in arguments
            if (kept := frozenset(filter(self.is_of_interest, values)))
        ]
        if not given:
            return
        for initialiser in self.initialisers(made):
            for binding in self.bindings(initialiser, given, self.is_of_interest):
                stored = self._returned_for(initialiser[1], self.function(initialiser).returns, *binding)
                yield from (each for each in v.tagged(stored, v.BOX) if self.is_of_interest(each))
        order = self.class_(made).order
        for key, values in given if "__init__" not in self.class_(made).members else ():
            if key in order or (isinstance(key, int) and key < len(order)):
                boxes = v.boxed(f".{order[key] if isinstance(key, int) else key}", values)
                yield from filter(self.is_of_interest, boxes)

    def holds(self, case: Case, arguments: Arguments) -> bool:
        passed = [values for key, values in arguments if key in case.argument]
        if case.texts:
            given = any(
                text in each[1]
                for values in passed
                for each in v.tagged(values, v.CONSTANT)
                for text in case.texts
            )
        elif case.types:
            given = any(
                not set(case.types).isdisjoint(self._type_names(each)) for values in passed for each in values
            )
        elif case.when_given:  # an argument that may or may not be None meets both kinds of case
            unpacked = any(key in ("*", "**") for key, _ in arguments)
            given = unpacked or any(values != {v.NONE} for values in passed)
        else:
            given = any(map(v.NONES.isdisjoint, passed))
        return given == case.when_given and all(self.holds(each, arguments) for each in case.also)

    def _type_names(self, value: Value) -> Iterable[str]:
        if value[0] == v.OUTSIDE:
            entry = self.outside.entry(value[1])
            return value[1], entry.name, *self.outside.catalogue.ancestry(entry.returns or "")
        return self.outside.catalogue.ancestry(value[1]) if value[0] == v.OBJECT else ()

    def _catalogued(self, entry: Entry, receiver: str, granted: bool, arguments: Arguments) -> list[Value]:
        returns = next(
            (case.returns for case in entry.cases if case.returns and self.holds(case, arguments)), None
        )
        return self.typed(returns or (entry.returns if entry.kind != "data" else None), receiver, granted)


def _is_attribute(value: Value) -> bool:
    """What an instance was built with is judged in its own methods, and is not carried into other code."""
    return bool(value[0] == v.BOX and value[1][0] == ".")
