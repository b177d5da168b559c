"""Follows a name through imports and re-exports to everything that it may be."""

import builtins
from enum import StrEnum

from msgspec.structs import replace

from guards.catalogue import UNPROVEN
from guards.infer.outside import Outside
from guards.infer.program import Program, Recalled
from guards.infer.values import SymbolId, Term
from guards.ir.facts import Variable
from guards.ir.nodes import NO_NODE, Global, Import, NodeId

BUILTINS = frozenset(
    {name for name in vars(builtins) if not name.startswith("_")}
    | {"exit", "quit", "help", "copyright", "credits", "license"}
    | {"__import__", "__debug__", "__build_class__"}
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
_LONGEST_TRAIL = 9


class Kind(StrEnum):
    DEFINITION = "definition"
    FALLBACK = "fallback"  # a module's `__getattr__`, which stands in for a name that it lacks
    MODULE = "module"
    OUTSIDE = "outside"
    METADATA = "metadata"  # such as `__name__`, which every module has
    MISSING = "missing"


class Target(Term):
    """One thing that a name may resolve to, such as a definition, a module or an outside name."""

    kind: Kind
    name: str
    """Of the module, of the outside name, or of what is missing. For a fallback, what it is asked for."""
    through: tuple[str, ...] = ()
    """The first-party globals on the way."""
    symbol: SymbolId | None = None
    node: NodeId = NO_NODE
    loads: tuple[str, ...] = ()
    """The modules that a `__getattr__` on the way is taken to import."""


class _Way(StrEnum):
    ATTRIBUTE = "attribute"
    STAR = "star"
    GLOBAL = "global"  # from inside the module
    EARLY = "early"  # from inside, before it is sure to be bound
    BOUND = "bound"  # from inside, where it is sure to be


class _Lookup(Term):
    module: str
    name: str
    way: _Way
    through: tuple[str, ...] = ()

    @property
    def key(self) -> tuple[str, bool]:
        """A star import that does not find a name must not keep a later import from looking."""
        return self.dotted, self.way is _Way.STAR

    @property
    def dotted(self) -> str:
        return f"{self.module}.{self.name}"


class Resolver:
    def __init__(self, program: Program, outside: Outside) -> None:
        self._program = program
        self._sources = program.modules.sources.modules
        self._outside = outside
        self._known: dict[_Lookup, Recalled[tuple[Target, ...]]] = {}
        self._modules: dict[str, Target] = {}

    def module(self, name: str) -> Target:
        target = self._modules.get(name)
        if target is None:
            target = self._modules[name] = Target(self._kind_of_module(name), name)
        return target

    def is_module(self, name: str) -> bool:
        return name in self._sources and self.module(name).kind is Kind.MODULE

    def _kind_of_module(self, name: str) -> Kind:
        top = self._sources.get(name.partition(".")[0])
        if name.startswith("."):
            return Kind.MISSING
        if top is None or top.name in _LOADED_FIRST or self._outside.is_sdk(name):
            return Kind.OUTSIDE
        source = self._sources.get(name)
        if not top.path and not (source and source.path) and self._outside.knows_module(name):
            return Kind.OUTSIDE  # a real package wins over a folder with no `__init__.py`
        return Kind.MODULE if source else Kind.MISSING

    def imported(self, module: str, node: Import) -> tuple[Target, ...]:
        places = self._program.modules.places(module, node.module)
        if node.name is None:
            return tuple(map(self.module, places))
        return tuple(target for each in places for target in self.attribute(each, node.name))

    def attribute(self, module: str, name: str) -> tuple[Target, ...]:
        """`module.name`, seen from outside the module."""
        return self._program.recall(self._known, _Lookup(module, name, _Way.ATTRIBUTE), self._resolve)

    def variable(self, module: str, node: Global) -> tuple[Target, ...]:
        """A global name in the module's own code."""
        way = _Way.EARLY if node.early else _Way.BOUND if node.bound else _Way.GLOBAL
        return self._program.recall(self._known, _Lookup(module, node.name, way), self._resolve)

    def _resolve(self, first: _Lookup) -> tuple[Target, ...]:
        """Follows imports and star imports breadth first, and returns all that the name may be."""
        found: list[Target] = []
        guesses: list[Target] = []
        broken = False  # a file on the way does not parse, which is an error and not a missing name
        queue, seen, loads = [first], {first.key}, list[str]()
        for lookup in queue:
            is_inside = lookup.way not in (_Way.ATTRIBUTE, _Way.STAR)
            kind = Kind.MODULE if is_inside else self.module(lookup.module).kind
            if kind is not Kind.MODULE:
                target = Target(
                    Kind.MODULE if self.is_module(lookup.dotted) else kind, lookup.dotted, lookup.through
                )
                (guesses if lookup.way is _Way.STAR else found).append(target)
                continue
            module = self._program.module(lookup.module)
            broken = broken or module.failure is not None
            if lookup.way is _Way.STAR and not _exports(module.facts.exports, lookup.name):
                continue
            known = self._program.variable(lookup.module, lookup.name)
            onward = self._onward(lookup, known or Variable())
            targets = self._bindings(lookup, known or Variable(), onward)
            found += targets
            if not is_inside and not (known and known.certain) and self._is_lazy(lookup.module):
                loads += self._homes(targets, onward)
            is_listed = lookup.name in (module.facts.exports or ()) and self._is_lazy(lookup.module)
            if (lookup.way is not _Way.STAR or is_listed) and not targets and known is None:
                (guesses if onward else found).extend(self._unbound(lookup, has_stars=bool(onward)))
            elif lookup.way is _Way.ATTRIBUTE and known and self._may_be_stub(lookup.module, known):
                found += self._unbound(lookup, has_stars=False)
            queue += [each for each in onward if each.key not in seen]
            seen.update(each.key for each in onward)
        found += self._likely(guesses, found)
        found = [replace(each, loads=tuple(loads)) for each in found] if loads else found
        return tuple(dict.fromkeys(found)) if found or broken else (Target(Kind.MISSING, first.dotted),)

    def _is_lazy(self, module: str) -> bool:
        return self._program.variable(module, "__getattr__") is not None

    def _may_be_stub(self, module: str, known: Variable) -> bool:
        """Whether the name may be defined only for a type checker, and come from `__getattr__`."""
        return not (known.certain or known.imports) and self._is_lazy(module)

    def _homes(self, targets: list[Target], onward: list[_Lookup]) -> list[str]:
        """The project's modules that a name is, or is imported from."""
        sources = (each.module for each in onward if each.way is _Way.ATTRIBUTE)
        return [
            *(each.name for each in targets if each.kind is Kind.MODULE),
            *filter(self.is_module, sources),
        ]

    def _onward(self, lookup: _Lookup, known: Variable) -> list[_Lookup]:
        """Where else the name may come from."""
        modules, through = self._program.modules, _trail(lookup, known)
        onward = [
            _Lookup(place, each.name, _Way.ATTRIBUTE, through)
            for each in known.imports
            if each.name is not None
            for place in modules.places(lookup.module, each.module)
        ]
        if lookup.way is _Way.EARLY or not known.certain:
            starred = tuple(dict.fromkeys((*through, lookup.dotted)))[-_LONGEST_TRAIL:]
            onward += [
                _Lookup(place, lookup.name, _Way.STAR, starred)
                for each in modules[lookup.module].facts.stars
                for place in modules.places(lookup.module, each)
            ]
        return onward

    def _bindings(self, lookup: _Lookup, known: Variable, onward: list[_Lookup]) -> list[Target]:
        """What the module itself binds the name to."""
        module, through = self._program.modules[lookup.module], _trail(lookup, known)
        targets = [
            Target(Kind.DEFINITION, module.name, through, SymbolId(module.name, each.symbol), each.node)
            for each in known.definitions
        ]
        targets += [
            replace(self.module(place), through=through)
            for each in known.imports
            if each.name is None
            for place in self._program.modules.places(module.name, each.module)
        ]
        is_builtin = lookup.way in (_Way.EARLY, _Way.GLOBAL) and lookup.name in BUILTINS
        if is_builtin and (lookup.way is _Way.EARLY or not known.certain):
            targets.append(Target(Kind.OUTSIDE, f"builtins.{lookup.name}"))
        # Importing a submodule binds its name in the package, over a placeholder such as `x = None`.
        is_taken = (
            (is_builtin and not known.imports)
            or (known.certain and known.follows_namesake)
            or any(each.dotted != lookup.dotted for each in onward if each.way is not _Way.STAR)
        )
        submodule = self._program.modules.sources.canonical(lookup.dotted)
        if submodule in self._sources and not is_taken:
            targets.append(Target(Kind.MODULE, submodule, through))
        return targets

    def _unbound(self, lookup: _Lookup, *, has_stars: bool) -> list[Target]:
        if lookup.name in _MODULE_ATTRIBUTES:
            return [Target(Kind.METADATA, lookup.dotted)]
        if lookup.name in _REFLECTION:
            return [Target(Kind.OUTSIDE, "builtins.globals")]
        if lookup.way not in (_Way.ATTRIBUTE, _Way.STAR):
            return []
        if self._is_lazy(lookup.module):
            return [
                replace(each, kind=Kind.FALLBACK, name=lookup.name, through=())
                if each.kind is Kind.DEFINITION
                else each
                for each in self.variable(lookup.module, Global("__getattr__"))
            ]
        is_absent = not has_stars and not self._program.module(lookup.module).failure
        return [Target(Kind.MISSING, lookup.dotted)] if is_absent else []

    def _likely(self, guesses: list[Target], found: list[Target]) -> list[Target]:
        """Chooses among the guesses that star imports give, which may or may not supply the name.

        A name that the catalogue lists is believed. The rest count only if nothing else is found.
        """
        listed = [
            each for each in guesses if each.kind is Kind.OUTSIDE and self._outside.is_listed(each.name)
        ]
        if found or listed:
            return listed
        known = [
            each
            for each in guesses
            if each.kind is not Kind.OUTSIDE or self._outside.entry(each.name).rule != UNPROVEN
        ]
        return known or guesses


def _trail(lookup: _Lookup, known: Variable) -> tuple[str, ...]:
    is_bound = known.definitions or known.imports
    return (*lookup.through, lookup.dotted)[-_LONGEST_TRAIL:] if is_bound else lookup.through


def _exports(exports: tuple[str, ...] | None, name: str) -> bool:
    return not name.startswith("_") if exports is None else name in exports or exports == ("*",)
