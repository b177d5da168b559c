"""`dynamic-table`: a static table is one immutable literal, bound once and never changed."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import TypeAlias

from guards.infer import values as v
from guards.infer.answers import Answers
from guards.infer.classes import Defined
from guards.infer.resolver import Kind, Target
from guards.infer.results.parts import FACTORY, FIELD_DECORATORS
from guards.infer.values import ClassId, SymbolId, Value
from guards.ir.facts import Passing, Symbol, SymbolKind
from guards.ir.nodes import Global, Key
from guards.ir.structure import Ingredient, IngredientKind
from guards.policy.names import lineage
from guards.project.modules import Module
from guards.reach.writers import Writers
from guards.rules.records import Fault, Records

_IMMUTABLE_CALLS = frozenset(
    """builtins.tuple builtins.frozenset builtins.range builtins.int builtins.float builtins.str
    builtins.bytes types.MappingProxyType decimal.Decimal fractions.Fraction re.compile uuid.UUID
    pathlib.PurePath pathlib.PurePosixPath datetime.date datetime.time datetime.datetime
    datetime.timedelta datetime.timezone datetime.date.fromisoformat builtins.complex ipaddress.ip_address
    ipaddress.ip_network ipaddress.IPv4Address ipaddress.IPv4Network ipaddress.IPv6Address
    ipaddress.IPv6Network builtins.bool builtins.chr builtins.ord builtins.slice builtins.object
    builtins.bytes.fromhex pathlib.Path pathlib.PureWindowsPath datetime.datetime.fromisoformat
    datetime.time.fromisoformat zoneinfo.ZoneInfo struct.Struct functools.partial operator.attrgetter
    operator.itemgetter operator.methodcaller""".split()  # noqa: SIM905
)
_Seen: TypeAlias = set[Target | Defined]


@dataclass(frozen=True, slots=True)
class _Flaw:
    module: Module
    offset: int
    words: str
    """What is wrong there, as the end of a sentence."""


def _classes(values: Iterable[Value]) -> list[ClassId]:
    return sorted(each.id for each in values if type(each) is v.Class)


def _is_neighbour(ingredient: Ingredient, user: Symbol, module: Module, around: Key) -> bool:
    """Whether it is a name that the body of the class has bound by then."""
    member = module.members(around, 0).get(ingredient.subject)
    offsets = (module.symbols[each.symbol].offset for each in (member.definitions if member else ()))
    return ingredient.kind is IngredientKind.NAME and any(each < user.offset for each in offsets)


class Tables:
    def __init__(self, answers: Answers, records: Records) -> None:
        self._answers = answers
        self._modules = answers.modules
        self._records = records
        self.writers = Writers(answers, tests=True)

    def faults(self, table: str) -> Iterator[Fault]:
        module, _, name = table.rpartition(".")
        targets = self._answers.inference.resolver.attribute(module, name)
        seen: _Seen = set()
        flaws = list(self._binding(targets, self._modules[module], 0, seen))
        names = sorted({table, *(one for each in (*targets, *seen) for one in self._names(each))})
        self.writers.search(names, set(), table)
        others = (each for one in names for each in self.writers.every.get(one, {}).values())
        for writer in sorted({*filter(None, map(self.writers.of, names)), *others}):
            changer = self._modules[writer.symbol.module]
            flaws.append(
                _Flaw(changer, writer.offset, f"is changed by {changer.symbol_name(writer.symbol.key)}")
            )
        for flaw in flaws:
            yield Fault("dynamic-table", flaw.module, flaw.offset, table, table, f"{name} {flaw.words}")

    def _names(self, binding: Target | Defined) -> tuple[str, ...]:
        """The name by which other code would change a variable or a class attribute."""
        if isinstance(binding, Target):
            return binding.through[-1:]
        return (f"{binding.symbol.module}.{binding.symbol.key.name}",)

    def _binding(
        self, targets: tuple[Target, ...], user: Module, offset: int, seen: _Seen
    ) -> Iterator[_Flaw]:
        if not targets or targets[0].kind is not Kind.DEFINITION or targets[0].symbol is None:
            yield _Flaw(user, offset, "is not a literal in first-party code")
            return
        first, *others = targets
        module = self._modules[first.name]
        symbol = module.symbols[targets[0].symbol.key]
        for other in [each for each in others if not self._is_in_function(each)][:1]:
            again = self._modules[other.symbol.module] if other.symbol else module
            at = again.symbols[other.symbol.key].offset if other.symbol else symbol.offset
            variable = first.through[-1].rpartition(".")[2]
            yield _Flaw(again, at, f"is not fixed: {variable} is bound or changed more than once")
        if first in seen:
            return
        seen.add(first)
        yield from self._recipe(module, symbol, seen)

    def _recipe(
        self, module: Module, symbol: Symbol, seen: _Seen, *, is_field: bool = False
    ) -> Iterator[_Flaw]:
        """Of a `field(...)`, only the default counts."""
        recipe = next((each for each in module.structure.recipes if each.symbol == symbol.key), None)
        if recipe is None:
            yield _Flaw(module, symbol.offset, "is not bound by one plain assignment")
            return
        around = module.class_around(symbol.key)
        for each in recipe.default if is_field else recipe.ingredients:
            if around and _is_neighbour(each, symbol, module, around):
                yield from self._attribute(ClassId(SymbolId(module.name, around), 0), each.subject, seen)
            else:
                yield from self._ingredient(module, each, seen)

    def _ingredient(self, module: Module, ingredient: Ingredient, seen: _Seen) -> Iterator[_Flaw]:
        inference, at = self._answers.inference, ingredient.offset
        if ingredient.kind is IngredientKind.FAULT:
            yield _Flaw(module, at, f"is not an immutable literal: it is, or holds, {ingredient.subject}")
            return
        first, *rest = ingredient.subject.split(".")
        targets = inference.resolver.variable(module.name, Global(first))
        while rest and (owners := [each.name for each in targets if each.kind is Kind.MODULE]):
            name = rest.pop(0)
            targets = tuple(each for owner in owners for each in inference.resolver.attribute(owner, name))
        named = frozenset(inference.evaluator.targets(targets))
        if ingredient.kind is IngredientKind.CALL:
            values = inference.steps.follow(named, map(v.AttributeStep, rest))
            makers = [each for each in values if type(each) not in (v.Shared, v.Pending, v.Holds)]
            if not (makers and all(map(self._makes_constant, makers))):
                yield _Flaw(
                    module, at, "is not an immutable literal: it calls something that is not a frozen record"
                )
            else:
                for made in _classes(makers):
                    yield from self._defaults(made, ingredient, seen)
        elif any(map(self._is_variable, targets)):
            yield from self._binding(targets, module, at, seen)
        elif any(self._is_ambient(each, rest) for each in targets):
            yield _Flaw(module, at, f"is not an immutable literal: it is, or holds, {ingredient.subject}")
        elif rest:  # otherwise it is a function, a class or an outside constant
            for made in _classes(inference.steps.follow(named, map(v.AttributeStep, rest[:-1]))):
                if not inference.classes.is_enum(made):
                    yield from self._attribute(made, rest[-1], seen)

    def _defaults(self, made: ClassId, call: Ingredient, seen: _Seen) -> Iterator[_Flaw]:
        """A record also holds the default of each field that its call leaves out."""
        fields = [each.field for each in self._answers.inference.classes.fields(made)]
        placed = [each.name for each in fields if each.passing is Passing.EITHER][: call.positions]
        for each in fields:
            if each.name not in (*placed, *call.keywords):
                yield from self._attribute(made, each.name, seen)

    def _attribute(self, made: ClassId, name: str, seen: _Seen) -> Iterator[_Flaw]:
        """Checks what a class body assigns to the name."""
        inference = self._answers.inference
        for each in inference.classes.lookup(made, name).definitions:
            module = self._modules[each.symbol.module]
            symbol = module.symbols[each.symbol.key]
            if each in seen or symbol.kind is not SymbolKind.STATEMENT:
                continue
            seen.add(each)
            values = inference.evaluator.at_import(each.symbol, each.node)
            factories = [one.content for one in values if type(one) is v.Holds and one.part == FACTORY]
            if not factories:
                yield from self._recipe(module, symbol, seen, is_field=values >= FIELD_DECORATORS)
            elif not all(type(one) in v.UNNAMED or self._makes_constant(one) for one in factories):
                words = f"is not an immutable literal: the default of {name} is mutable or computed"
                yield _Flaw(module, symbol.offset, words)

    def _is_in_function(self, target: Target) -> bool:
        """A function that rebinds the name is found as its writer."""
        symbol = self._modules[target.symbol.module].symbols[target.symbol.key] if target.symbol else None
        name = target.through[-1].rpartition(".")[2] if target.through else ""
        return symbol is not None and symbol.kind is SymbolKind.FUNCTION and symbol.key.name != name

    def _is_variable(self, target: Target) -> bool:
        """What a module's `__getattr__` gives counts as one."""
        kind = target.symbol and self._modules[target.symbol.module].symbols[target.symbol.key].kind
        return target.kind is Kind.FALLBACK or kind in (SymbolKind.VARIABLE, SymbolKind.STATEMENT)

    def _is_ambient(self, target: Target, rest: Sequence[str]) -> bool:
        """Whether it is outside data that an authority fills in, such as `os.environ`."""
        names = lineage(".".join((target.name, *rest))) if target.kind is Kind.OUTSIDE else ()
        return any(each.kind == "data" and each.rule for each in map(self._answers.outside.entry, names))

    def _makes_constant(self, value: Value) -> bool:
        if type(value) is v.Class:
            return bool(self._records.is_frozen(value.id)) or self._answers.inference.classes.is_enum(
                value.id
            )
        if type(value) is v.Outside:
            return self._answers.outside.entry(value.name).name in _IMMUTABLE_CALLS
        if type(value) is v.Alias:  # a `NewType` gives its argument
            return True
        return type(value) is v.RecordMaker and value.frozen
