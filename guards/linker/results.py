"""What calls return.

A first-party function is evaluated once on its own, and once more for each value of interest that a caller
passes. So a `Path` or a set keeps its type through helpers that have no annotations.
"""

from abc import ABC
from collections.abc import Callable, Iterable, Iterator, Sequence

from guards.catalogue import Case, Entry
from guards.facts import model as m
from guards.linker import values as v
from guards.linker.members import Members
from guards.linker.outside import TRUSTED
from guards.linker.values import EMPTY, Value, Values

Arguments = Sequence[tuple[int | str, Values]]
"""By position or keyword. The keywords `*` and `**` say that some are unpacked."""

_SAME_ELEMENTS = frozenset(
    [
        *(
            f"builtins.{name}"
            for name in ("list", "tuple", "set", "frozenset", "sorted", "reversed", "iter", "filter")
        ),
        *(
            f"itertools.{name}"
            for name in ("chain", "cycle", "islice", "takewhile", "dropwhile", "filterfalse")
        ),
        "collections.deque",
        "heapq.merge",
    ]
)
_ONE_ELEMENT = frozenset({"builtins.next", "builtins.anext", "builtins.min", "builtins.max"})
_DICTS = frozenset(
    {
        "builtins.dict",
        "collections.OrderedDict",
        "collections.defaultdict",
        "collections.ChainMap",
        "types.MappingProxyType",
    }
)
_WRAPPERS = frozenset(
    [
        *(f"functools.{name}" for name in ("partial", "partialmethod", "cache", "lru_cache")),
        *("builtins.staticmethod", "contextlib.closing", "contextlib.nullcontext", "dataclasses.replace"),
    ]
)
_RECORD_MAKERS = {
    **dict.fromkeys(("dataclasses.dataclass", "pydantic.dataclasses.dataclass"), False),
    **{
        f"{root}.{name}": False
        for root in ("attr", "attrs")
        for name in ("s", "attrs", "define", "mutable", "dataclass")
    },
    **dict.fromkeys(("attr.frozen", "attrs.frozen", "collections.namedtuple", "typing.NamedTuple"), True),
}
_TAKING = frozenset({"get", "pop", "setdefault", "popleft"})
_COPYING = frozenset({"copy", "union", "intersection", "difference", "symmetric_difference"})
CONTAINER_METHODS = _TAKING | _COPYING | {"values", "keys", "items"}
IMPORTERS = frozenset({"importlib.import_module", "builtins.__import__"})


class Results(Members, ABC):
    def call(self, callee: Value, arguments: Iterable[tuple[int | str, Values]] = ()) -> Iterable[Value]:
        tag, given = callee[0], list(arguments)
        if tag == v.OUTSIDE:
            entry = self.outside.entry(callee[1])
            return [
                *self._catalogued(entry, entry.name.rpartition(".")[0], False, given),
                *self._modelled(entry.name, given),
            ]
        if tag == v.MEMBER:
            return self._catalogued(self.outside.member(callee[1], callee[2]), callee[1], callee[3], given)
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
        return (callee,) if tag == v.RECORD else ()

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
                is_typed = self.modules[callee[1]].facts.nodes[parameter][
                    1
                ]  # so its fields are known already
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
        else:
            given = any(v.NONE not in values and v.UNSET not in values for values in passed)
            given = given or (case.when_given and any(key in ("*", "**") for key, _ in arguments))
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

    def _modelled(self, name: str, arguments: Arguments) -> Iterable[Value]:
        """How the standard containers and wrappers pass on what they are given."""
        positional = [values for key, values in arguments if isinstance(key, int)]
        keywords = {key: values for key, values in arguments if isinstance(key, str)}
        first = positional[0] if positional else EMPTY
        if name in _RECORD_MAKERS:
            return [(v.RECORD, _RECORD_MAKERS[name] or v.TRUE in keywords.get("frozen", EMPTY))]
        if name.rpartition(".")[2] in ("field", "Field", "ib", "attrib"):
            factories = keywords.get("default_factory", EMPTY) | keywords.get("factory", EMPTY)
            made = [result for factory in factories for result in self.call(factory)]
            return [*v.boxed(v.FACTORY, factories), *keywords.get("default", EMPTY), *made]
        if name == "types.SimpleNamespace":
            return [box for key, values in keywords.items() for box in v.boxed(f".{key}", values)]
        if name in _DICTS:
            return self._dict(name, positional, keywords)
        if name in _SAME_ELEMENTS:
            return v.boxed(m.EACH, self.elements([each for values in positional for each in values]))
        if name in _ONE_ELEMENT:
            several = len(positional) > 1 and name != "builtins.next"
            return EMPTY.union(EMPTY if several else self.elements(first), *positional[not several :])
        if name in _WRAPPERS:
            return [kept for each in first if each[0] != v.SHARED for kept in self._wrapped(each)]
        if name in ("copy.copy", "copy.deepcopy"):
            return [each for each in first if (v.innermost(each) if "deep" in name else each)[0] != v.SHARED]
        if name in ("operator.attrgetter", "operator.methodcaller"):
            return [(v.GETTER, each[1], name.endswith("caller")) for each in v.tagged(first, v.CONSTANT)]
        if name in IMPORTERS:
            places = [self.resolver.module(each) for each in self.literal_imports(name, arguments, top=True)]
            return [(place.kind, place.name) for place in places if place.kind in (v.MODULE, v.OUTSIDE)]
        return v.boxed(m.EACH, self._produced(name, first, positional))

    def _wrapped(self, value: Value) -> Iterable[Value]:
        """Rules that depend on arguments are judged at `partial`, and not again at the call."""
        if value[0] == v.OUTSIDE and (entry := self.outside.entry(value[1])).cases and not entry.rule:
            return v.boxed(m.RESULT, self.call(value))
        return (value,)

    def _produced(self, name: str, first: Values, positional: list[Values]) -> Iterable[Value]:
        """The elements of the iterators that make new ones."""
        if name == "builtins.map":
            passed = list(enumerate(map(self.elements, positional[1:])))
            return [result for function in first for result in self.call(function, passed)]
        if name == "builtins.enumerate":
            return v.boxed("1", self.elements(first))
        if name in ("builtins.zip", "itertools.zip_longest", "itertools.product"):
            return [
                box
                for place, values in enumerate(positional)
                for box in v.boxed(str(place), self.elements(values))
            ]
        return self.elements(self.elements(first)) if name == "itertools.chain.from_iterable" else ()

    def _dict(self, name: str, positional: list[Values], keywords: dict[str, Values]) -> set[Value]:
        found: set[Value] = set()
        if name == "collections.defaultdict" and positional:
            found = v.boxed(
                m.VALUE, [result for factory in positional.pop(0) for result in self.call(factory)]
            )
        for values in (*positional, keywords.pop("**", EMPTY)):
            pairs = self.item([each for each in v.tagged(values, v.BOX) if each[1] == m.EACH], m.EACH)
            found |= v.boxed(m.KEY, self.item(pairs, "0")) | v.boxed(m.VALUE, self.item(pairs, "1"))
            found.update(each for each in v.tagged(values, v.BOX) if each[1] != m.EACH)
        return found.union(*(v.boxed(f"[{key}", values) for key, values in keywords.items()))

    @staticmethod
    def literal_imports(importer: str, arguments: Arguments, *, top: bool = False) -> list[str]:
        """The module that `import_module("name")` imports, or, with `top`, the one that the call returns."""
        names = [
            each[1]
            for key, values in arguments
            if key in (0, "name")
            for each in v.tagged(values, v.CONSTANT)
        ]
        names = [name for name in names if not name.startswith((".", "<"))]
        if top and importer == "builtins.__import__" and len(arguments) == 1:
            return [name.partition(".")[0] for name in names]
        return names

    def container_method(self, receiver: Values, method: str, arguments: Arguments) -> Iterable[Value]:
        """What a method of a list or a dict gives back of its contents."""
        held = [each for each in receiver if each[0] in (v.BOX, v.SHARED)]
        if method in _TAKING:
            literal = [
                each[1] for key, values in arguments if key == 0 for each in v.tagged(values, v.CONSTANT)
            ]
            default = [
                each for key, values in arguments if key == 1 for each in values if each[0] != v.CONSTANT
            ]
            return [*self.item(held, f"[{literal[0]}" if literal else m.VALUE), *default]
        if method == "values":
            return v.boxed(m.EACH, self.item(held, m.VALUE))
        if method == "keys":
            return v.boxed(m.EACH, self.elements(held))
        if method == "items":
            return v.boxed(m.EACH, v.boxed("0", self.elements(held)) | v.boxed("1", self.item(held, m.VALUE)))
        if method in _COPYING:
            sets = [
                each
                for _, values in arguments
                for each in v.tagged(values, v.OBJECT)
                if self.outside.is_unordered(each[1])
            ]
            return [*v.tagged(held, v.BOX), *sets]
        return ()


def _is_attribute(value: Value) -> bool:
    """What an instance was built with is judged in its own methods, and is not carried into other code."""
    return bool(value[0] == v.BOX and value[1][0] == ".")
