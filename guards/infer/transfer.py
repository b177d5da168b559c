"""What outside calls return: the type that the catalogue gives, and what the result holds of the arguments.

A *transfer function* tells the second, for one kind of outside function. The catalogue says which kind a name
is. The result of any other may hold all that it was given.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING

from guards.catalogue import Entry
from guards.catalogue.behaviour import Result, Trait
from guards.infer import values as v
from guards.infer.members import instance_of
from guards.infer.methods import GETATTR
from guards.infer.resolver import Kind
from guards.infer.sharing import as_part, marks_in, part_marks, unshared_at, without_outer_marks
from guards.infer.switches import FROZEN, frozen_by, states
from guards.infer.values import NO_VALUE, Argument, Arguments, Site, Value, Values
from guards.ir import nodes as n
from guards.ir.nodes import Part, PartKind, Role

if TYPE_CHECKING:
    from guards.infer.inference import Inference

DEFAULT = Part(PartKind.DEFAULT)
FACTORY = Part(PartKind.FACTORY)
CONVERTER = Part(PartKind.CONVERTER)
VALIDATOR = Part(PartKind.VALIDATOR)
METADATA = Part(PartKind.ATTRIBUTE, "metadata")
MISSING = Part(PartKind.ATTRIBUTE, "default_factory")
"""What a mapping calls for a key that it lacks."""
FIELD_DECORATORS: Values = frozenset(
    v.Holds(Part(PartKind.ATTRIBUTE, each), v.FOREIGN) for each in ("default", "validator")
)
"""A field of attrs takes methods, as in `@size.validator`."""

_SCALARS = {"builtins.str": v.TEXT, "builtins.int": v.NUMBER, "types.NoneType": v.NONE}
_OUTCOME = Part(PartKind.ATTRIBUTE, "result")
_CACHE = v.Outside("functools.cache")
_WRAPPER = v.Outside("functools.update_wrapper")


@dataclass(frozen=True, slots=True)
class Call:
    """One call of an outside function."""

    name: str
    arguments: Arguments
    site: Site | None

    @property
    def positional(self) -> list[Values]:
        return [each.values for each in self.arguments if each.keyword is None]

    def at(self, place: int, keyword: str = "") -> Values:
        positional = self.positional
        return positional[place] if place < len(positional) else self.keyword(keyword or "?")

    def keyword(self, *names: str) -> Values:
        return NO_VALUE.union(*(each.values for each in self.arguments if each.keyword in names))


def made_by(metaclass: v.ClassId) -> v.Slot:
    """Holds the classes that have this metaclass."""
    return v.SharedSlot(metaclass.symbol.module, f"<{metaclass.symbol.key.name}>")


class Transfer:
    def __init__(self, inference: "Inference") -> None:
        self._inference = inference
        self._outside = inference.outside
        self._widening = inference.widening
        self._hold = hold = inference.widening.hold
        elements = self._elements
        self._functions: Mapping[Result, Callable[[Call], Iterable[Value]]] = {
            Result.NUMBER: lambda call: (v.NUMBER,),
            Result.TEXT: lambda call: (v.TEXT,),
            Result.UNRELATED: lambda call: (v.FOREIGN,),
            Result.SENTINEL: lambda call: (v.Object("builtins.object"),),
            Result.FIRST: lambda call: call.at(0),
            Result.TASK: lambda call: call.at(0) | hold(_OUTCOME, hold(n.RESULT, call.at(0))),
            Result.ENTERED: lambda call: (v.FOREIGN, *hold(n.ENTERED, call.at(0) or v.only(v.NONE))),
            Result.REPLACED: self._replaced,
            Result.WRAPPER: self._wrapper,
            Result.CACHE: self._cached,
            Result.WRAPS: lambda call: (_WRAPPER,),
            Result.REFERENCE: lambda call: hold(n.RESULT, call.at(0)),
            Result.GETTER: self._property,
            Result.STATIC: lambda call: self.described(Role.STATIC, call.at(0)),
            Result.CLASS: lambda call: self.described(Role.CLASS, call.at(0)),
            Result.PARTIAL: lambda call: inference.partials.of(call.at(0), call.arguments[1:]),
            Result.BOUND: lambda call: inference.partials.of(call.at(0), call.arguments[1:2]),
            Result.COPY: self._copy,
            Result.DEEP_COPY: self._deep_copy,
            Result.SAME_ORDER: self._same_order,
            Result.ELEMENTS: self._collected,
            Result.GROUPS: lambda call: hold(n.ELEMENT, hold(n.ELEMENT, elements(call.at(0)))),
            Result.ONE_ELEMENT: lambda call: elements(call.at(0)),
            Result.SOME_ELEMENTS: lambda call: (v.LIST, *hold(n.ELEMENT, elements(call.at(0)))),
            Result.NEXT: self._next,
            Result.EXTREME: self._extreme,
            Result.KEYS: self._keys,
            Result.MAPPING: lambda call: self.mapping(call.arguments) | self._order(call, mapping=True),
            Result.DEFAULT_MAPPING: self._default_mapping,
            Result.CHAINED_MAPPING: self._chained_mapping,
            Result.NAMESPACE: self._namespace,
            Result.NUMBERED: lambda call: self._rows([v.only(v.NUMBER), elements(call.at(0))]),
            Result.GROUPED: self._grouped,
            Result.ZIPPED: self._zipped,
            Result.PADDED: lambda call: self._zipped(call, call.keyword("fillvalue") or v.only(v.NONE)),
            Result.PRODUCT: lambda call: self._zipped(call) | self._order(call),
            Result.FLATTENED: self._flattened,
            Result.REPEATED: lambda call: hold(n.ELEMENT, call.at(0)),
            Result.MAPPED: self._mapped,
            Result.SPREAD: lambda call: self._mapped(call, unpacked=True),
            Result.GATHERED: self._gathered,
            Result.SUM: self._sum,
            Result.FOLD: self._fold,
            Result.ATTRIBUTE_GETTER: self._attribute_getter,
            Result.METHOD_CALLER: self._method_caller,
            Result.ITEM_GETTER: self._item_getter,
            Result.ATTRIBUTE: self._attribute,
            Result.ATTRIBUTES: lambda call: inference.attributes.as_mapping(
                call.at(0) - marks_in(call.at(0))
            ),
            Result.ATTRIBUTE_VALUES: self._attribute_values,
            Result.OWN_ATTRIBUTES: lambda call: (
                inference.attributes.as_mapping(call.at(0)) | part_marks(call.at(0))
            ),
            Result.MEMBERS: self._members,
            Result.HINTS: lambda call: inference.hints.of(call.at(0)),
            Result.FIELDS: lambda call: inference.hints.fields(call.at(0)),
            Result.SIGNATURE: lambda call: inference.hints.signature(call.at(0)),
            Result.MODULE: self._module,
            Result.TOP_MODULE: self._module,
            Result.INSTANCE: lambda call: self.instances_made(call.at(0), by_metaclass="type" in call.name),
            Result.RECORD: self._record_maker,
            Result.FROZEN_RECORD: lambda call: self.record(
                v.RecordMaker(frozen=True), call.arguments[:1], making=True
            ),
            Result.FIELD: self._field,
            Result.FACTORY: lambda call: hold(FACTORY, call.at(0)),
            Result.LISTING: self._listing,
            Result.WALK: self._walk,
        }

    def of_name(self, name: str, arguments: Arguments, site: Site | None) -> Iterable[Value]:
        entry = self._outside.entry(name)
        written = self._outside.entry(name.rpartition(".")[0])  # it may be a subclass of the method's own
        owner = written.name if written.kind == "class" else entry.name.rpartition(".")[0]
        return self.of_entry(entry, v.Object(owner), arguments, site)

    def of_entry(
        self, entry: Entry, receiver: v.Object, arguments: Arguments, site: Site | None
    ) -> list[Value]:
        return [*self._described(entry, receiver, arguments, site), *self._relayed(entry, arguments)]

    def _relayed(self, entry: Entry, arguments: Arguments) -> Iterator[Value]:
        """What first-party code that the call runs may bring to its result."""
        inference, behaviour = self._inference, self._outside.behaviour
        first = arguments[0].values if arguments else NO_VALUE
        if entry.name.endswith(".__new__"):
            yield from (instance_of(each) for each in first if type(each) is v.Class)
        elif method := behaviour.delegates.get(entry.name):
            owners = frozenset(each for each in first if type(each) is v.Instance or type(each) is v.Pending)
            yield from inference.steps.take(owners, v.OperatorStep(method, reflected=False))
        if (operator := behaviour.operators.get(entry.name)) and len(arguments) == 2:
            yield from inference.operators.result(first, arguments[1].values, operator)
        yields = Trait.YIELDS_RESULTS in behaviour.traits(entry.name)
        if yields or (behaviour.result(entry.name) in (None, Result.UNRELATED) and not entry.opaque):
            given = (each.values for each in arguments if yields or entry.calls_back or each.keyword)
            hooks = [each for values in given for each in values if type(each) in (v.Closure, v.Bound)]
            for each in inference.calls.again(hooks, (Argument(v.only(v.GRANT), unpacked=True),)):
                if type(v.innermost(each)) is v.Instance or self._widening.is_handle(each):
                    yield self._widening.unknown(v.Reason.OUTSIDE, each)

    def _described(
        self, entry: Entry, receiver: v.Object, arguments: Arguments, site: Site | None
    ) -> list[Value]:
        may_hold = self._inference.cases.may_hold
        cases = (case.returns for case in entry.cases if case.returns and may_hold(case, arguments))
        returns = next(cases, None) or (entry.returns if entry.kind != "data" else None)
        kind = self._outside.behaviour.result(entry.name)
        found = list(self.typed(returns, receiver)) if returns else []
        found += self._awaiting_none(entry, receiver, arguments)
        if kind is None and entry.opaque and self._outside.view.framework:
            return [v.GRANT, *self._inference.duties.remote_result(arguments)]
        if kind is None:
            if receiver.granted and not self._outside.is_ambient(receiver):
                return found or [v.GRANT]
            held = list(self.holding_any(arguments, iterated=entry.iterates))
            return [*found, *(each for each in held if each != v.FOREIGN)] if found else [v.FOREIGN, *held]
        if kind in (Result.NUMBER, Result.TEXT, Result.UNRELATED) and found:
            return [
                v.TEXT if each == v.Object("builtins.str") or each == v.Object("builtins.bytes") else each
                for each in found
            ]
        return [*found, *self._functions[kind](Call(entry.name, arguments, site))]

    def _awaiting_none(self, entry: Entry, receiver: v.Object, arguments: Arguments) -> Iterator[Value]:
        """`datetime(..., tzinfo=self.zone)` is naive once a None arrives there."""
        for case in (each for each in entry.cases if each.returns):
            for pending in self._inference.cases.awaiting_none(case, arguments):
                for each in self.typed(str(case.returns), receiver):
                    yield from self._widening.further(pending, v.IfNoneStep(each))

    def typed(self, returns: str, receiver: v.Object) -> list[Value]:
        """The values of a type as the catalogue writes it."""
        if returns.startswith("["):
            return [v.TUPLE, *self._hold(n.ELEMENT, self.typed(returns[1:-1], receiver))]
        if returns in _SCALARS:
            return [_SCALARS[returns]]
        return [v.Object(receiver.type_name if returns == "self" else returns, receiver.granted)]

    def holding_any(self, arguments: Arguments, *, iterated: bool = False) -> Iterator[Value]:
        """The result of code that is not modelled. If it iterates its arguments, it holds their elements."""
        for argument in arguments:
            values = argument.values
            if iterated:
                values = self._elements(values) | {
                    each for each in values if type(each) in (v.Closure, v.Bound)
                }
            for value in values:
                if self._widening.matters(value) and type(value) not in (v.Text, v.Unordered):
                    yield self._widening.unknown(v.Reason.OUTSIDE, value)

    def _elements(self, values: Iterable[Value]) -> Values:
        return self._inference.items.elements(values)

    def _sources(self, call: Call) -> Values:
        """The iterables among the arguments. A function that filters or ranks them is none."""
        given = (each for each in call.arguments if each.keyword in (None, "iterable"))
        found = NO_VALUE.union(
            *(self._elements(each.values) if each.unpacked else each.values for each in given)
        )
        return frozenset(
            each
            for each in found
            if type(each) not in (v.Closure, v.Bound, v.Class, v.Outside) or self._is_iterable(each)
        )

    def _is_iterable(self, value: Value) -> bool:
        if type(value) is v.Class:
            return self._inference.classes.is_enum(value.id)
        return type(value) is v.Outside and self._outside.entry(value.name).kind == "data"

    def _order(self, call: Call, *, mapping: bool = False) -> set[Value]:
        return set(self._inference.sets.order_from(self._sources(call), v.Unordered(call.site, mapping)))

    def _collected(self, call: Call) -> set[Value]:
        found = self._hold(n.ELEMENT, self._elements(self._sources(call)) | call.keyword("initial"))
        return found if self._outside.entry(call.name).returns else found | {v.LIST}

    def _same_order(self, call: Call) -> set[Value]:
        found = self._hold(n.ELEMENT, self._elements(self._sources(call))) | self._order(call)
        return found if self._outside.entry(call.name).returns else found | {v.TUPLE}

    def _flattened(self, call: Call) -> set[Value]:
        inner = self._elements(call.at(0))
        order = self._inference.sets.order_from(inner, v.Unordered(call.site))
        return self._hold(n.ELEMENT, self._elements(inner)) | self._order(call) | set(order)

    def _mapped(self, call: Call, *, unpacked: bool = False) -> set[Value]:
        passed = tuple(Argument(self._elements(each), unpacked=unpacked) for each in call.positional[1:])
        order = self._order(Call(call.name, call.arguments[1:], call.site))
        return self._hold(n.ELEMENT, self._inference.calls.again(call.at(0), passed)) | order

    def _rows(self, columns: list[Values]) -> set[Value]:
        row = set[Value]().union(*(self._hold(n.position(place), each) for place, each in enumerate(columns)))
        return self._hold(n.ELEMENT, row | {v.TUPLE})

    def _listing(self, call: Call) -> set[Value]:
        names = () if self._outside.entry(call.name).returns else (v.LIST, v.Holds(n.ELEMENT, v.TEXT))
        return {*names, v.Unordered(call.site, lister=call.name)}

    def _walk(self, call: Call) -> set[Value]:
        """Each row has a folder, and the names of the folders and of the files in it."""
        order = v.Unordered(call.site, lister=call.name)
        names: Values = frozenset({v.LIST, v.Holds(n.ELEMENT, v.TEXT), order})
        folder = v.Object("pathlib.Path") if call.name.startswith("pathlib.") else v.TEXT
        return self._rows([v.only(folder), names, names]) | {v.TUPLE, order}

    def _zipped(self, call: Call, padding: Values = NO_VALUE) -> set[Value]:
        if any(each.unpacked or each.keyword == "repeat" for each in call.arguments):
            return self._hold(n.ELEMENT, self._hold(n.ELEMENT, self._elements(self._sources(call)) | padding))
        return self._rows([self._elements(each) | padding for each in call.positional])

    def _grouped(self, call: Call) -> set[Value]:
        elements, key = self._elements(call.at(0)), call.at(1, "key")
        keys = (
            self._inference.calls.again(key, (Argument(elements),)) if len(call.arguments) > 1 else elements
        )
        return self._rows([keys, frozenset(self._hold(n.ELEMENT, elements))])

    def _gathered(self, call: Call) -> set[Value]:
        if any(each.unpacked for each in call.arguments):
            return self._hold(n.ELEMENT, self._sources(call)) | {v.LIST}
        return {
            v.TUPLE,
            *(
                each
                for at, values in enumerate(call.positional)
                for each in self._hold(n.position(at), values)
            ),
        }

    def _next(self, call: Call) -> Values:
        return self._elements(call.at(0)) | self._inference.calls.special(call.at(0), "__next__") | call.at(1)

    def _extreme(self, call: Call) -> Values:
        several = len(call.positional) > 1
        return (NO_VALUE.union(*call.positional) if several else self._elements(call.at(0))) | call.keyword(
            "default"
        )

    def _sum(self, call: Call) -> set[Value]:
        start = call.at(1, "start") if len(call.arguments) > 1 else v.only(v.NUMBER)
        order = self._order(call) if v.LIST in start or v.TUPLE in start else set()
        return self._inference.operators.result(start, self._elements(call.at(0)), "add") | order

    def _fold(self, call: Call) -> Iterator[Value]:
        """The result is like the start, or like the elements if there is none, or what the function gives."""
        elements = self._elements(call.at(1))
        start = call.at(2) if len(call.arguments) > 2 else elements
        functions = (each for each in call.at(0) if type(each) is not v.Outside or each == GETATTR)
        results = self._inference.calls.again(functions, (Argument(start), Argument(elements)))
        names = (self._outside.entry(each.name).name for each in call.at(0) if type(each) is v.Outside)
        for operator in filter(None, map(self._outside.behaviour.operators.get, names)):
            results |= self._inference.operators.result(start, elements, operator)
        return (each for each in start | results if type(each) is not v.Shared)

    def mapping(self, arguments: Arguments) -> set[Value]:
        """What a dict holds that is made from these arguments."""
        take, found = self._inference.items.take, set[Value]()
        for argument in arguments:
            if argument.keyword:
                found = set(unshared_at(frozenset(found), n.entry(argument.keyword)))
                found |= self._hold(n.entry(argument.keyword), argument.values)
                continue
            if argument.keyword == "":
                found |= self._inference.sets.keyed_by(argument.values)
            for value in without_outer_marks(argument.values):
                if type(value) is not v.Holds or value.part.kind in (PartKind.ELEMENT, PartKind.POSITION):
                    pairs = self._elements([value])
                    found |= self._hold(n.KEY, take(pairs, n.position(0))) | self._hold(
                        n.VALUE, take(pairs, n.position(1))
                    )
                if type(value) is v.Holds and value.part.kind not in (PartKind.ELEMENT, PartKind.POSITION):
                    found.add(value)
                elif type(value) in (v.Pending, v.HandedIn, v.Unknown, v.Instance):
                    found |= self._hold(n.KEY, self._elements([value])) | self._hold(
                        n.VALUE, take([value], n.VALUE)
                    )
        return found

    def _keys(self, call: Call) -> set[Value]:
        given = call.at(1) if len(call.arguments) > 1 else v.only(v.NONE)
        values = given if "fromkeys" in call.name else v.only(v.NUMBER)
        order = self._order(Call(call.name, call.arguments[:1], call.site), mapping=True)
        made = set[Value]() if self._outside.entry(call.name).returns else {v.DICT}
        return self._hold(n.KEY, self._elements(call.at(0))) | self._hold(n.VALUE, values) | order | made

    def _default_mapping(self, call: Call) -> set[Value]:
        made = self._hold(n.VALUE, self._inference.calls.again(call.at(0), ()))
        return made | self._hold(MISSING, call.at(0)) | self.mapping(call.arguments[1:])

    def _chained_mapping(self, call: Call) -> set[Value]:
        """It writes to its first mapping, and hands all of them out again."""
        is_unpacked = any(each.unpacked for each in call.arguments[:1])
        first = self._inference.items.take(call.at(0), n.position(0)) if is_unpacked else call.at(0)
        owners = (as_part(each) for each in first if type(each) in (v.Shared, v.Home))
        handles = (each for values in call.positional for each in values if self._widening.is_handle(each))
        held = self.holding_any((Argument(frozenset(handles)),))
        return {*self.mapping(call.arguments), *owners, *held, *self._order(call, mapping=True)}

    def _namespace(self, call: Call) -> Iterator[Value]:
        yield v.FOREIGN
        for each in call.arguments:
            if each.keyword:
                yield from self._hold(Part(PartKind.ATTRIBUTE, each.keyword), each.values)
            else:
                yield from self.holding_any((each,))

    def _replaced(self, call: Call) -> Iterator[Value]:
        """A new record, which still shares the fields that the call does not give."""
        given, marks = {each.keyword for each in call.arguments}, part_marks(call.at(0))
        for value in call.at(0) - marks_in(call.at(0)):
            yield value
            for each in (
                self._inference.classes.fields(value.id) if marks and type(value) is v.Instance else ()
            ):
                if given.isdisjoint((each.field.name, "")):
                    yield from self._hold(Part(PartKind.ATTRIBUTE, each.field.name), marks)

    def _copy(self, call: Call) -> Iterator[Value]:
        """A new object, whose attributes hold what those of the old one do."""
        classes, marks = self._inference.classes, part_marks(call.at(0))
        for value in call.at(0):
            if type(value) is v.Pending:
                yield from self._widening.further(value, v.CopyStep(call.name))
            elif type(value) not in (v.Shared, v.Home):
                yield value
            if marks and type(value) is v.Instance and not classes.lookup(value.id, "__copy__").definitions:
                for name in classes.attributes(value.id):
                    yield from self._hold(Part(PartKind.ATTRIBUTE, name), marks)

    def _deep_copy(self, call: Call) -> Iterator[Value]:
        for value in call.at(0):
            if type(value) is v.Pending:
                yield from self._widening.further(value, v.CopyStep(call.name))
            elif type(v.innermost(value)) not in (v.Shared, v.Home):
                yield value

    def _wrapper(self, call: Call) -> Iterator[Value]:
        """Given options in place of a function, as in `lru_cache(maxsize=8)`, it gives a wrapper."""
        if not call.positional or v.Plain in map(type, call.at(0)):
            yield _WRAPPER
        yield from (each for each in call.at(0) if type(each) not in (v.Shared, v.Plain))

    def _cached(self, call: Call) -> Iterator[Value]:
        """Every caller gets the one object. Given options, it gives a cache."""
        inference = self._inference
        yield from (_CACHE if each == _WRAPPER else each for each in self._wrapper(call))
        for cached in (each for each in call.at(0) if type(each) is v.Closure):
            symbol, function = cached.function.symbol, inference.program.function(cached.function)
            code = inference.program.code(symbol)
            is_shared = not (function.nested or code.symbol.receiver)
            if is_shared and type(code.body.nodes[function.result]) is not n.Lasting:
                results = inference.calls.again([cached], (Argument(v.only(v.FOREIGN), unpacked=True),))
                lasting = n.Lasting(n.NO_NODE, function.name)
                marked = inference.sharing.lasting(results, symbol.module, lasting, is_alias=False)
                yield from (v.Holds(n.RESULT, each) for each in set(marked) - results)

    def described(self, role: Role, functions: Iterable[Value]) -> Iterator[Value]:
        for each in functions:
            if type(each) is v.Described or type(each) in v.UNNAMED:
                yield each
            elif type(each) is not v.Plain:
                yield v.Described(role, each)

    def _property(self, call: Call) -> Iterator[Value]:
        yield from self.described(Role.GETTER, call.at(0, "fget"))
        yield from self.described(Role.SETTER, call.at(1, "fset") | call.at(2, "fdel"))

    def _attribute_getter(self, call: Call) -> Iterator[Value]:
        for name in NO_VALUE.union(*call.positional):
            parts = name.text.split(".") if type(name) is v.Text else None
            steps = tuple(map(v.AttributeStep, parts)) if parts else (v.VAGUE,)
            yield v.Getter(steps, gathers=len(call.arguments) > 1)

    def _method_caller(self, call: Call) -> Iterator[Value]:
        for name in call.at(0):
            if type(name) is not v.Text:
                yield v.Getter((v.VagueStep(),))
                continue
            for each in self._inference.partials.shapes(call.arguments[1:]):
                yield v.Getter((v.AttributeStep(name.text, called=True), v.CallStep(each)))

    def _item_getter(self, call: Call) -> Iterator[Value]:
        for argument in call.arguments:
            for key in argument.values:
                step = v.ItemStep(n.entry(key.text) if type(key) is v.Text else n.VALUE)
                yield v.Getter((step,), gathers=len(call.arguments) > 1 or argument.unpacked)

    def _attribute(self, call: Call) -> Iterator[Value]:
        yield from call.at(2)
        for name in call.at(1):
            if type(name) is v.Text and v.is_pattern(name.text):
                yield from self._inference.attributes.all_of(call.at(0), name.text)
            elif type(name) is v.Text:
                yield from self._inference.steps.take(call.at(0), v.AttributeStep(name.text))
            elif type(name) not in v.UNNAMED:
                yield from self._inference.attributes.all_of(call.at(0))

    def _attribute_values(self, call: Call) -> set[Value]:
        mapping = self._functions[Result.ATTRIBUTES](call)
        return self._hold(n.ELEMENT, self._inference.items.take(mapping, n.VALUE)) | {v.TUPLE}

    def _members(self, call: Call) -> set[Value]:
        return self._rows([v.only(v.TEXT), frozenset(self._inference.attributes.all_of(call.at(0)))]) | {
            v.LIST
        }

    def _module(self, call: Call) -> Iterator[Value]:
        gives_top = call.name == "builtins.__import__" and len(call.arguments) == 1
        for name in call.at(0, "name"):
            if type(name) is v.Text and not name.text.startswith("."):
                place = self._inference.resolver.module(
                    name.text.partition(".")[0] if gives_top else name.text
                )
                if place.kind is not Kind.MISSING:
                    yield v.Module(place.name) if place.kind is Kind.MODULE else v.Outside(place.name)
                    continue
            yield v.FOREIGN

    def instances_made(self, classes: Values, *, by_metaclass: bool) -> Iterator[Value]:
        """What `__new__` makes. A metaclass makes a class, whose own attributes no code here shows."""
        for each in classes:
            yield (
                instance_of(each) if type(each) is v.Class else v.LOST if type(each) is v.Pending else v.GRANT
            )
        if by_metaclass:
            yield v.LOST
            makers = (each.id for each in classes if type(each) is v.Class)
            yield from (v.Unknown(v.Reason.DEPTH, v.Pending(made_by(each))) for each in makers)

    def _record_maker(self, call: Call) -> Iterator[Value]:
        """A switch that is still pending, as in `return dataclass(**options)`, waits in a partial."""
        passed_on = (each for each in call.keyword("") if type(each) is v.Pending)
        switch = frozen_by(call.arguments) or self._inference.items.take(passed_on, FROZEN)
        if not call.positional and v.Pending in map(type, switch):
            yield v.Partial(v.Outside(call.name), (Argument(switch, "frozen"),))
            return
        for frozen in states(switch) or {False}:
            yield from self.record(v.RecordMaker(frozen), call.arguments[:1])

    def record(self, maker: v.RecordMaker, arguments: Arguments, *, making: bool = False) -> Iterator[Value]:
        """A decorator that is given its options or its class, or a named tuple that is given its fields."""
        yield maker
        for place, argument in enumerate(arguments):
            classes = [each for each in argument.values if type(each) is v.Class or type(each) is v.Pending]
            if argument.keyword is None and not place:
                yield from classes
            if making or not maker.frozen:
                continue
            if argument.keyword:
                yield from self._hold(Part(PartKind.ATTRIBUTE, argument.keyword), argument.values)
                yield from self._hold(n.ELEMENT, argument.values)
            elif v.Class not in map(type, classes):
                yield from self.holding_any((argument,))

    def _field(self, call: Call) -> set[Value]:
        defaults = call.keyword("default") | call.at(0)
        factories = {each for each in defaults if type(each) is v.Holds and each.part == FACTORY}
        return (
            factories
            | FIELD_DECORATORS
            | {v.Holds(DEFAULT, each) for each in defaults - factories if type(each) is not v.Holds}
            | self._hold(FACTORY, call.keyword("default_factory", "factory"))
            | self._hold(CONVERTER, call.keyword("converter"))
            | self._hold(METADATA, call.keyword("metadata"))
            | self._hold(VALIDATOR, map(v.innermost, call.keyword("validator", "on_setattr")))
            | set(self._inference.grants.instances(call.keyword("type"), bare=False))
            | {
                each
                for each in self._inference.calls.again(call.keyword("converter"), ())
                if type(each) is v.Object
            }
        )
