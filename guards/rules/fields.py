"""`forbidden-field`: the names that a scope's classes expose, and the keys that its code writes."""

from collections.abc import Iterable, Iterator
from fnmatch import fnmatchcase

from guards.infer import values as v
from guards.infer.answers import Answers
from guards.infer.classes import TYPED_DICT
from guards.infer.values import SymbolId
from guards.ir import nodes as n
from guards.ir.structure import Placed, WrittenKey
from guards.policy.model import Scope
from guards.project.modules import Module
from guards.rules.records import Fault, Records


def _is_forbidden(scope: Scope, name: str) -> bool:
    return any(fnmatchcase(name, pattern) for pattern in scope.forbid_fields)


class Fields:
    def __init__(self, answers: Answers, records: Records) -> None:
        self._answers = answers
        self._program = answers.program
        self._records = records

    def _forbidden(self, scope: Scope, module: str, places: Iterable[Placed]) -> Iterator[Placed]:
        """Those with a forbidden name. A variable stands for each text that it may hold."""
        at_import = self._answers.inference.evaluator.at_import
        for place in places:
            names = [place.name]
            if source := place.source:
                values = at_import(SymbolId(module, source.symbol), source.node)
                names = sorted(each.text for each in values if type(each) is v.Text)
            yield from (Placed(name, place.offset) for name in names if _is_forbidden(scope, name))

    def _keywords(self, scope: Scope, module: Module) -> Iterator[WrittenKey]:
        """The forbidden keys that calls give to a `TypedDict` from outside the scope, which makes a dict."""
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
                outside = (
                    each.id
                    for each in callees
                    if type(each) is v.Class and not scope.holds(each.id.symbol.module)
                )
                if any(TYPED_DICT in inference.classes.lineage(each).outside for each in outside):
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
            is_record = self._records.is_frozen(made) is not None
            symbol, seen = self._program.class_name(made), set()
            for each in self._records.sources_of_fields(made, scope):
                shape = self._records.shape(each)
                fields = (*shape.exposed, *(shape.assigned if is_record else ()))
                for field in self._forbidden(scope, each.symbol.module, fields):
                    if field.name not in seen:
                        seen.add(field.name)
                        origin = "" if each == made else f", from {self._program.class_name(each)}"
                        owner = self._program.class_(made).name
                        message = f"{owner} exposes the forbidden field {field.name!r}{origin}"
                        at = field.offset if each == made else own.offset
                        yield Fault("forbidden-field", home, at, symbol, field.name, message)
