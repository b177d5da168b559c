"""Follows a name through imports and re-exports to everything that it may be."""

import builtins
from typing import NamedTuple

from guards.catalogue import UNPROVEN
from guards.facts.model import Global, Node
from guards.linker.outside import Outside
from guards.linker.values import MODULE, OUTSIDE
from guards.project.modules import Module, Modules

SYMBOL = "symbol"
FALLBACK = "fallback"  # a module's `__getattr__`, which stands in for a name that it lacks
MISSING = "missing"

BUILTINS = frozenset(
    {name for name in vars(builtins) if not name.startswith("_")}
    | {
        "exit",
        "quit",
        "help",
        "copyright",
        "credits",
        "license",
        "__import__",
        "__debug__",
        "__build_class__",
    }
    | {"WindowsError", "PythonFinalizationError", "reveal_type"}
)
_MODULE_ATTRIBUTES = frozenset(
    """__name__ __doc__ __package__ __file__ __path__ __spec__ __annotations__ __cached__
    __module__ __qualname__ __class__""".split()  # noqa: SIM905
)
_REFLECTION = frozenset({"__dict__", "__builtins__", "__loader__"})
_LOADED_FIRST = frozenset(
    {"sys", "builtins", "time", "os", "io", "abc", "codecs", "itertools", "marshal", "posix"}
)
"""Python has these before it looks at any project file of the same name."""


class Target(NamedTuple):
    kind: str
    name: str
    """Of the symbol's module, of the module, of the outside name, or of what is missing."""
    index: int = -1  # type: ignore[assignment]
    through: tuple[str, ...] = ()
    """The first-party globals on the way."""


class _Lookup(NamedTuple):
    module: str
    name: str
    way: str
    """`attribute` or `star` from outside the module; `global`, or `early` before it is bound, from inside."""
    through: tuple[str, ...]

    @property
    def dotted(self) -> str:
        return f"{self.module}.{self.name}"


class Resolver:
    def __init__(self, modules: Modules, outside: Outside) -> None:
        self._modules = modules
        self._sources = modules.sources.modules
        self._outside = outside
        self._known: dict[tuple[str, str, str], tuple[tuple[Target, ...], int]] = {}
        self._places: dict[str, Target] = {}

    def module(self, name: str) -> Target:
        target = self._places.get(name)
        if target is None:
            target = self._places[name] = Target(self._kind_of_module(name), name)
        return target

    def _kind_of_module(self, name: str) -> str:
        top = self._sources.get(name.partition(".")[0])
        if name.startswith("."):
            return MISSING
        if top is None or top.name in _LOADED_FIRST:
            return OUTSIDE
        source = self._sources.get(name)
        if not top.path and not (source and source.path) and self._outside.knows_module(name):
            return OUTSIDE  # a real package wins over a folder with no `__init__.py`
        return MODULE if source else MISSING

    def imported(self, module: Module, node: Node) -> tuple[Target, ...]:
        place = self.module(module.absolute(node[1]))
        if node[2] is None:
            return (place,)
        return self.attribute(place.name, node[2])

    def attribute(self, module: str, name: str) -> tuple[Target, ...]:
        """`module.name`, seen from outside the module."""
        return self._modules.recall(self._known, (module, name, "attribute"), self._resolve)

    def variable(self, module: str, name: str, early: bool) -> tuple[Target, ...]:
        """A global name in the module's own code."""
        return self._modules.recall(
            self._known, (module, name, "early" if early else "global"), self._resolve
        )

    def _resolve(self, question: tuple[str, str, str]) -> tuple[Target, ...]:
        lookup = _Lookup(*question, ())
        found, broken = self._search(lookup)
        return tuple(dict.fromkeys(found)) if found or broken else (Target(MISSING, lookup.dotted),)

    def _search(self, first: _Lookup) -> tuple[list[Target], bool]:
        """Also says whether a file on the way does not parse, which is an error and not a missing name."""
        found: list[Target] = []
        guesses: list[Target] = []
        broken = False
        queue, seen = [first], {first[:2]}
        for lookup in queue:
            kind = self.module(lookup.module).kind if lookup.way in ("attribute", "star") else MODULE
            if kind != MODULE:
                kind = MODULE if self.module(lookup.dotted).kind == MODULE else kind
                (guesses if lookup.way == "star" else found).append(
                    Target(kind, lookup.dotted, -1, lookup.through)
                )
                continue
            module = self._modules[lookup.module]
            broken = broken or module.failure is not None
            if lookup.way == "star" and not _exports(module, lookup.name):
                continue
            targets, onward = self._bindings(module, lookup)
            found += targets
            if lookup.way != "star" and not targets and lookup.name not in module.facts.globals:
                (guesses if onward else found).extend(
                    self._unbound(module, lookup.name, lookup.way, bool(onward))
                )
            queue += [each for each in onward if each[:2] not in seen]
            seen.update(each[:2] for each in onward)
        return found + self._likely(guesses, found), broken

    def _bindings(self, module: Module, lookup: _Lookup) -> tuple[list[Target], list[_Lookup]]:
        """What the module binds the name to, and where else it may come from."""
        name, way = lookup.name, lookup.way
        known = module.facts.globals.get(name) or Global(False, [], [])
        through = (*lookup.through[-8:], lookup.dotted) if known.symbols or known.imports else lookup.through
        targets = [Target(SYMBOL, module.name, index, through) for index in known.symbols]
        onward = []
        for _, source, imported in map(module.facts.nodes.__getitem__, known.imports):
            if imported is None:
                targets.append(self.module(module.absolute(source))._replace(through=through))
            else:
                onward.append(_Lookup(module.absolute(source), imported, "attribute", through))
        imports_own_submodule = lookup[:2] in [each[:2] for each in onward]
        is_builtin = way in ("early", "global") and name in BUILTINS
        if name not in module.facts.globals and (way == "attribute" or name not in BUILTINS):
            self._modules.consult_text(module.name)  # any edit may add the name
        if way == "early" or not known.certain:
            onward += [_Lookup(module.absolute(star), name, "star", through) for star in module.facts.stars]
            if is_builtin:
                targets.append(Target(OUTSIDE, f"builtins.{name}"))
        is_bound = known.symbols or known.imports or is_builtin
        if lookup.dotted in self._sources and (imports_own_submodule or not is_bound):
            targets.append(Target(MODULE, lookup.dotted, -1, through))
        return targets, onward

    def _unbound(self, module: Module, name: str, how: str, has_stars: bool) -> list[Target]:
        if name in _MODULE_ATTRIBUTES:
            return [Target(OUTSIDE, "builtins.str")]
        if name in _REFLECTION:
            return [Target(OUTSIDE, "builtins.globals")]
        if how == "attribute" and (fallback := module.facts.globals.get("__getattr__")):
            if fallback.symbols:
                return [Target(FALLBACK, module.name, index) for index in fallback.symbols]
            imported = self.variable(module.name, "__getattr__", early=False)
            return [each._replace(kind=FALLBACK) if each.kind == SYMBOL else each for each in imported]
        absent = how == "attribute" and not has_stars and not module.failure
        return [Target(MISSING, f"{module.name}.{name}")] if absent else []

    def _likely(self, guesses: list[Target], found: list[Target]) -> list[Target]:
        """A star import from outside may or may not supply the name. Believe it where the catalogue does."""
        listed = [each for each in guesses if each.kind == OUTSIDE and self._outside.is_listed(each.name)]
        if found or listed:
            return listed
        known = [
            each
            for each in guesses
            if each.kind != OUTSIDE or self._outside.entry(each.name).rule != UNPROVEN
        ]
        return known or guesses


def _exports(module: Module, name: str) -> bool:
    exports = module.facts.exports
    return not name.startswith("_") if exports is None else name in exports or exports == ["*"]
