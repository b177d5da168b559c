"""How the standard containers and wrappers pass on what they are given."""

from abc import ABC
from collections.abc import Iterable

from guards.facts import model as m
from guards.linker import values as v
from guards.linker.members import Members
from guards.linker.values import EMPTY, Arguments, Value, Values


def _names(**by_module: str) -> list[str]:
    return [f"{module}.{name}" for module, names in by_module.items() for name in names.split()]


_KEEPING = _names(
    builtins="filter frozenset iter list reversed set sorted tuple",
    collections="UserList deque",
    heapq="merge nlargest nsmallest",
    itertools="accumulate chain cycle dropwhile filterfalse islice takewhile",
)
_GROUPING = _names(itertools="batched combinations combinations_with_replacement pairwise permutations tee")
_PICKING = _names(
    heapq="heappop heappushpop heapreplace",
    random="choice Random.choice",
    statistics="median_high median_low mode",
)
_SELECTING = _names(
    itertools="compress", random="choices sample Random.choices Random.sample", statistics="multimode"
)

# The boxes, innermost first, in which a result holds the elements of all its arguments, or of the first.
_FROM_ALL = {**dict.fromkeys(_KEEPING, (m.EACH,)), **dict.fromkeys(_GROUPING, (m.EACH, m.EACH))}
_FROM_FIRST = {
    **dict.fromkeys(_PICKING, ()),
    **dict.fromkeys(_SELECTING, (m.EACH,)),
    **dict.fromkeys(_names(builtins="dict.fromkeys", collections="Counter"), (m.KEY,)),
    "builtins.enumerate": ("1", m.EACH),
    "itertools.groupby": (m.EACH, "1", m.EACH),
}
_ONE_ELEMENT = frozenset(_names(builtins="anext max min next"))
_FOLDS = frozenset({"builtins.sum", "functools.reduce"})
_DICTS = frozenset(
    _names(builtins="dict", collections="ChainMap OrderedDict UserDict defaultdict", types="MappingProxyType")
)
_WRAPPERS = frozenset(
    _names(
        asyncio="create_task ensure_future shield wait_for",
        builtins="staticmethod",
        contextlib="closing nullcontext",
        dataclasses="replace",
        functools="cache lru_cache partial partialmethod",
    )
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
_TAKING = frozenset({"get", "pop", "setdefault", "popleft", "get_nowait"})
_PAIRING = frozenset({"items", "most_common", "popitem"})
_COPYING = frozenset({"copy", "union", "intersection", "difference", "symmetric_difference"})
CONTAINER_METHODS = _TAKING | _PAIRING | _COPYING | {"values", "keys"}
IMPORTERS = frozenset({"importlib.import_module", "builtins.__import__"})


class Passing(Members, ABC):
    def modelled(self, name: str, arguments: Arguments) -> Iterable[Value]:
        positional = [values for key, values in arguments if isinstance(key, int)]
        keywords = {key: values for key, values in arguments if isinstance(key, str)}
        first = positional[0] if positional else EMPTY
        if name in _RECORD_MAKERS:
            return [(v.RECORD, _RECORD_MAKERS[name] or v.TRUE in keywords.get("frozen", EMPTY))]
        if name.rpartition(".")[2] in ("field", "Field", "ib", "attrib"):
            factories = keywords.get("default_factory", EMPTY) | keywords.get("factory", EMPTY)
            makers = factories | keywords.get("converter", EMPTY) | keywords.get("type", EMPTY)
            made = [result for maker in makers for result in self.call(maker)]
            return [*v.boxed(v.FACTORY, factories), *keywords.get("default", EMPTY), *made]
        if name == "types.SimpleNamespace":
            return [box for key, values in keywords.items() for box in v.boxed(f".{key}", values)]
        if name in _DICTS:
            return self._dict(name, positional, keywords)
        if name in _FROM_ALL:
            return _within(_FROM_ALL[name], self.elements(EMPTY.union(*positional)))
        if name in _FROM_FIRST:
            return _within(_FROM_FIRST[name], self.elements(first))
        if name in _FOLDS:
            return [each for each in self._folded(name, positional, keywords) if each[0] != v.SHARED]
        if name == "asyncio.gather":
            keys = [m.EACH if "*" in keywords else str(place) for place in range(len(positional))]
            return [box for pair in zip(keys, positional, strict=True) for box in v.boxed(*pair)]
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

    def _folded(self, name: str, positional: list[Values], keywords: dict[str, Values]) -> Values:
        """The result is taken to be like the start, or like the elements if no start is given."""
        padded = [*positional, EMPTY, EMPTY, EMPTY]
        if name == "builtins.sum":
            return self.elements(padded[0]) | padded[1] | keywords.get("start", EMPTY)
        elements = self.elements(padded[1])
        start = padded[2] if len(positional) > 2 else elements
        return start.union(*(self.call(function, enumerate([start, elements])) for function in padded[0]))

    def _produced(self, name: str, first: Values, positional: list[Values]) -> Iterable[Value]:
        """The elements of the iterators that make new ones."""
        if name == "builtins.map":
            passed = list(enumerate(map(self.elements, positional[1:])))
            return [result for function in first for result in self.call(function, passed)]
        if name == "itertools.repeat":
            return first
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
        if name == "collections.ChainMap" and positional:  # it writes to its first mapping
            found.update(v.tagged(positional[0], v.SHARED))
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
        instances = v.tagged(receiver, v.INSTANCE)
        held += [box for each in instances for box in self.contents(each)]
        if method in _TAKING:
            literal = [
                each[1] for key, values in arguments if key == 0 for each in v.tagged(values, v.CONSTANT)
            ]
            default = [
                each for key, values in arguments if key == 1 for each in values if each[0] != v.CONSTANT
            ]
            wanted = f"[{literal[0]}" if literal else m.VALUE
            fields = [value for each in instances for value in self.field(each, wanted)]
            return [*self.item(held, wanted), *fields, *default]
        if method == "values":
            return v.boxed(m.EACH, self.item(held, m.VALUE))
        if method == "keys":
            return v.boxed(m.EACH, self.elements(held))
        if method in _PAIRING:
            pair = v.boxed("0", self.elements(held)) | v.boxed("1", self.item(held, m.VALUE))
            return pair if method == "popitem" else v.boxed(m.EACH, pair)
        if method in _COPYING:
            sets = [
                each
                for _, values in arguments
                for each in v.tagged(values, v.OBJECT)
                if self.outside.is_unordered(each[1])
            ]
            return [*v.tagged(held, v.BOX), *sets]
        return ()


def _within(keys: Iterable[str], values: Iterable[Value]) -> Iterable[Value]:
    for key in keys:
        values = v.boxed(key, values)
    return values
