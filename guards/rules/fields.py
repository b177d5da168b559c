"""`forbidden-field`: the names that a scope's classes expose, and the keys that its code writes."""

from collections.abc import Iterable, Iterator
from fnmatch import fnmatchcase

from guards.infer import values as v
from guards.infer.answers import Answers
from guards.infer.classes import TYPED_DICT
from guards.infer.values import ClassId, SymbolId
from guards.ir import nodes as n
from guards.ir.structure import Placed, WrittenKey, words_in
from guards.policy.model import Scope
from guards.project.modules import Module
from guards.rules.records import Fault, Records
from guards.rules.references import bindings_of

_NO_FIELDS = (v.Closure, v.Described, v.Partial, v.Getter, v.Plain)
_KEYED_BASES = frozenset(
    {"builtins.dict", "collections.OrderedDict", "collections.UserDict", "types.SimpleNamespace"}
)


def _is_forbidden(scope: Scope, name: str) -> bool:
    return any(fnmatchcase(name, pattern) for pattern in scope.forbid_fields)


class Fields:
    def __init__(self, answers: Answers, records: Records) -> None:
        self._answers = answers
        self._program = answers.program
        self._records = records

    def _forbidden(self, scope: Scope, module: str, places: Iterable[Placed]) -> Iterator[Placed]:
        for place in places:
            names = sorted(self._names(module, place, set()))
            yield from (Placed(name, place.offset) for name in names if _is_forbidden(scope, name))

    def _names(self, module: str, place: Placed, seen: set[SymbolId]) -> set[str]:
        skipped = [self._names(module, each, set(seen)) for each in place.but]
        return set(self._given(module, place, seen)).difference(*skipped)

    def _given(self, module: str, place: Placed, seen: set[SymbolId]) -> Iterator[str]:
        """A variable stands for each text that it may hold, or for each name that it lists."""
        if place.source is None:
            yield place.name
            return
        symbol, node = SymbolId(module, place.source.symbol), place.source.node
        for each in self._answers.inference.evaluator.at_import(symbol, node):
            if type(each) is v.Text:
                yield from words_in(each.text) if place.is_list else [each.text]
        for variable in bindings_of(self._answers, symbol, node) if place.is_list else ():
            if variable not in seen:
                seen.add(variable)
                lists = self._answers.modules[variable.module].structure.lists
                for listed in (one for each in lists if each.symbol == variable.key for one in each.names):
                    yield from self._names(variable.module, listed, seen)

    def _keywords(self, scope: Scope, module: Module) -> Iterator[WrittenKey]:
        """The forbidden keys that calls give to a first-party class which makes a dict of its keywords."""
        inference = self._answers.inference
        for symbol in module.symbols.values():
            code = self._program.code(SymbolId(module.name, symbol.key))
            for call in (each for each in code.body.nodes if type(each) is n.Call):
                keys = [
                    each.keyword
                    for each in call.arguments
                    if each.keyword and _is_forbidden(scope, each.keyword)
                ]
                callees = inference.evaluator.at_import(code.id, call.callee) if keys else ()
                if any(type(each) is v.Class and self._takes_keys(each.id, scope) for each in callees):
                    yield from (
                        WrittenKey(Placed(key, symbol.offset + call.offset), symbol.name) for key in keys
                    )

    def faults(self, scope: Scope, module: Module) -> Iterator[Fault]:
        for written in (*module.structure.keys, *self._keywords(scope, module)):
            for key in self._forbidden(scope, module.name, [written.key]):
                symbol = f"{module.name}.{written.symbol}".removesuffix(".")
                message = f"{written.symbol or symbol} writes the forbidden name {key.name!r}"
                yield Fault("forbidden-field", module, key.offset, symbol, key.name, message)
        for made, own, home in self._records.checked(scope, module):
            symbol, seen = self._program.class_name(made), set()
            for each in self._records.sources_of_fields(made, scope):
                for field in self._forbidden(scope, each.symbol.module, self._exposed(each, made, scope)):
                    if field.name not in seen:
                        seen.add(field.name)
                        origin = "" if each == made else f", from {self._program.class_name(each)}"
                        owner = self._program.class_(made).name
                        message = f"{owner} exposes the forbidden field {field.name!r}{origin}"
                        at = field.offset if each == made else own.offset
                        yield Fault("forbidden-field", home, at, symbol, field.name, message)

    def _exposed(self, source: ClassId, heir: ClassId, scope: Scope) -> Iterator[Placed]:
        """The fields that the heir gets from the statement of one class, which may be itself."""
        shape, classes = self._records.shape(source), self._answers.inference.classes
        yield from shape.exposed
        if self._records.is_frozen(heir) is not None:
            yield from shape.assigned
        elif not classes.is_enum(heir):
            yield from (each for each in shape.declared if not self._is_no_field(source, each.name))
        yield from (Placed(name, shape.offset) for name in self._tuple_fields(source, scope))

    def _tuple_fields(self, made: ClassId, scope: Scope) -> Iterator[str]:
        """Those of a base that `namedtuple` makes outside the scope. Inside it, that call is reported."""
        for base in self._program.class_(made).bases:
            homes = (each.module for each in bindings_of(self._answers, made.symbol, base))
            if not scope.holds(next(homes, made.symbol.module)):
                values = self._answers.inference.evaluator.at_import(made.symbol, base)
                yield from (name for each in values if type(each) is v.RecordMaker for name in each.fields)

    def _is_no_field(self, made: ClassId, name: str) -> bool:
        """Whether the call gives a function or mere data, as `staticmethod(rank)` and `Decimal(1)` do."""
        is_value = self._answers.outside.catalogue.is_value
        return any(
            type(each) in _NO_FIELDS or (type(each) is v.Object and is_value(each.type_name))
            for each in self._records.own(made, name)
        )

    def _takes_keys(self, made: ClassId, scope: Scope) -> bool:
        """Whether its keywords become keys. Those of a guarded `TypedDict` are found as its fields."""
        classes = self._answers.inference.classes
        outside = classes.lineage(made).outside
        if TYPED_DICT in outside:
            return not self._records.is_guarded(made, scope)
        return not (_KEYED_BASES.isdisjoint(outside) or classes.lookup(made, "__init__").definitions)
