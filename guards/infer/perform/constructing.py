"""What making a class, or an instance of one, does.

Making an instance reaches its constructor, its special methods, and whatever a base or a decorator calls by
itself. Its other methods are reached only where some code names them.
"""

from collections.abc import Iterator, Set

from guards.catalogue.behaviour import Trait
from guards.infer import values as v
from guards.infer.calls import first_party
from guards.infer.classes import TYPED_DICT, DeclaredField
from guards.infer.effects import Instantiates, Sink, Stores
from guards.infer.inference import Inference
from guards.infer.members import instance_of
from guards.infer.operations import Access, Change, Dispatch, Enter, Expose, Invoke, Offer, Operate, Store
from guards.infer.perform.opening import ANY_ARGUMENTS
from guards.infer.perform.outcome import Outcome
from guards.infer.points import Factory, Statement
from guards.infer.results.parts import CONVERTER, DEFAULT, FACTORY, FIELD_DECORATORS, METADATA, VALIDATOR
from guards.infer.results.records import made_by
from guards.infer.sharing import as_part, can_be_filled
from guards.infer.values import Argument, Arguments, Class, Instance, Value, Values, all_given
from guards.ir import uses as u
from guards.ir.facts import Field, Input
from guards.ir.nodes import ELEMENT, KEY, VALUE, PartKind, needed_for
from guards.ir.uses import Exposure

SPECIAL_METHODS = ("__*__",)
_AFTER_FIELDS = ("__post_init__", "__attrs_pre_init__", "__attrs_post_init__", "model_post_init")
_CLASS_STATEMENT = (
    Argument(v.only(v.TEXT)),
    Argument(frozenset({v.TUPLE, v.Holds(ELEMENT, v.LOST)})),
    Argument(frozenset({v.DICT, v.Holds(KEY, v.TEXT), v.Holds(VALUE, v.LOST)})),
)
"""The name, the bases and the namespace, as a metaclass is given them."""
_FIELD_PARTS = (DEFAULT, FACTORY, CONVERTER, VALIDATOR, METADATA)
_COPIED = frozenset({"builtins.dict", "builtins.list", "builtins.set"})
_SEQUENCES = frozenset({"builtins.list", "builtins.tuple"})


class Constructing:
    def __init__(self, inference: Inference) -> None:
        self._inference = inference
        self._classes = inference.classes
        self._members = inference.members
        self._behaviour = inference.outside.behaviour

    def construct(self, made: Class, call: Invoke, outcome: Outcome) -> None:
        classes, arguments = self._classes, call.arguments
        instance = instance_of(made, None if classes.is_enum(made.id) else call.site)
        self._comes_to_be(instance, outcome)
        self._mention_class(made.id, outcome)
        outcome.do(Expose(self._shown_by(made.id, arguments), Exposure.WHOLE))
        unpacked = tuple(each for each in arguments if each.unpacked and each.keyword is None)
        outcome.do(Expose(all_given(unpacked), Exposure.SEQUENCE))
        outcome.do(Invoke(self.of_metaclass(made, "__call__"), arguments))
        if (lookup := classes.lookup(made.id, "__new__")).definitions:
            outcome.do(Access(v.only(made), "__new__", called=True))
            makers = self._members.bind(self._members.defined(made, lookup), made, v.NO_VALUE)
            outcome.do(Invoke(frozenset(makers), (Argument(v.only(made)), *arguments)))
        if classes.lookup(made.id, "__init__").definitions:
            outcome.do(Access(v.only(instance), "__init__", called=True))
            outcome.do(Operate(v.only(instance), ("__init__",), arguments))
        else:
            for base in classes.lineage(made.id).outside:
                self.initialise_base(base, instance, call, outcome)
        if classes.lookup(made.id, "__del__").definitions:
            outcome.do(Operate(v.only(instance), ("__del__",)))
        if call.in_message:  # whoever catches it is likely to show it
            outcome.do(Operate(v.only(instance), ("__str__",)))
        if classes.may_be_record(made.id):
            self._fill(instance, arguments if classes.is_record(made.id) else (), outcome)

    def _shown_by(self, made: v.ClassId, arguments: Arguments) -> Values:
        """What the new object may show. A file may give its own class a mapping to keep privately."""
        given, program = all_given(arguments), self._inference.program
        orders = {
            each
            for each in given
            if type(each) is v.Unordered
            and each.mapping
            and each.site
            and each.site.symbol.module == made.symbol.module
        }
        if not orders or program.class_(made).bases:
            return given
        for init in first_party(self._inference.calls.special_methods(v.only(Instance(made)), "__init__")):
            function, nodes = program.function(init.function), program.code(init.function.symbol).body.nodes
            public = (
                each for each in function.uses if type(each) is u.Stores and (each.name or "")[:1] != "_"
            )
            shown = needed_for((each.value for each in public), nodes)
            passed = self._inference.calls.given(init, function, arguments, v.NO_VALUE)
            return given - orders.difference(*(passed.get(each, ()) for each in shown))
        return given

    def adopt(self, made: v.ClassId, outcome: Outcome) -> None:
        """A guarded class may be made by anyone. One inside a function has no symbols to be its roots."""
        instance = Instance(made, v.Origin.ANY)
        outcome.add(Instantiates(instance))
        with outcome.mentioning():
            if self._classes.may_be_record(made):
                self._fill(instance, ANY_ARGUMENTS, outcome)
                self._finish_nested(instance, {made}, outcome)
        for each in self._relays(instance):
            outcome.mentions(each)
        if self._is_nested(made):
            self._comes_to_be(instance, outcome)
            with outcome.mentioning():
                outcome.do(Offer(v.only(instance), None))
                outcome.do(Operate(v.only(instance), ("__init__",), ANY_ARGUMENTS))

    def _relays(self, instance: Instance) -> Iterator[Dispatch]:
        """Where `super()` in a mixin leads in this class, which the mixin alone does not show."""
        program, classes = self._inference.program, self._classes
        lineage = classes.lineage(instance.id)
        for mixin in lineage.classes[1:] if len(program.class_(instance.id).bases) > 1 else ():
            has_same_bases = classes.lineage(mixin).outside == lineage.outside
            for name in classes.asked_of_super(mixin):
                here, alone = (
                    classes.lookup(each, name, after=mixin).definitions for each in (instance.id, mixin)
                )
                if here != alone or not (here or has_same_bases):
                    yield Dispatch(v.only(v.Super(mixin, instance)), None, name, ANY_ARGUMENTS)

    def _finish_nested(self, record: Instance, seen: set[v.ClassId], outcome: Outcome) -> None:
        """With `follow-types`, what the records in a record's fields run as they are made is its own."""
        for field in self._classes.fields(record.id) if self._inference.outside.view.follow_types else ():
            declared = self._inference.evaluator.at_import(field.owner.symbol, field.field.declared)
            for each in map(v.innermost, declared):
                if type(each) is Instance and each.origin is v.Origin.ANY and each.id not in seen:
                    seen.add(each.id)
                    self._finish(each, outcome)
                    self._finish_nested(each, seen, outcome)

    def _finish(self, record: Instance, outcome: Outcome, arguments: Arguments = ()) -> None:
        for name in _AFTER_FIELDS:
            if self._classes.lookup(record.id, name).definitions:
                outcome.do(Operate(v.only(record), (name,), arguments or ANY_ARGUMENTS[:1]))

    def _is_nested(self, made: v.ClassId) -> bool:
        return self._inference.program.class_(made).nested

    def _comes_to_be(self, instance: Instance, outcome: Outcome) -> None:
        """What may be called on an instance though no code names it."""
        subject, lineage = v.only(instance), self._classes.lineage(instance.id)
        outcome.add(Instantiates(instance))
        metaclasses = (
            each.name for each in self._classes.metaclasses(instance.id) if type(each) is v.Outside
        )
        hooks = [self._behaviour.hooks_of(each) for each in (*lineage.outside, *metaclasses)]
        with outcome.mentioning():
            if lineage.uncertain or None in hooks:
                outcome.do(Offer(subject, None))
                return
            called = (*SPECIAL_METHODS, *(name for each in hooks for name in each or ()))
            outcome.do(Offer(subject, (*called, *sorted(self._registered(instance)))))

    def _registered(self, instance: Instance) -> Iterator[str]:
        """The methods that a decorator marks or a hook seeks, and the data that a hook or a base reads."""
        program, is_collected = self._inference.program, self._inference.hooks.collect(instance.id)
        if is_collected:
            yield from self._inference.hooks.sought(instance.id)
        reads_all = is_collected or self._classes.has_trait(instance.id, Trait.READS_ATTRIBUTES)
        for made in self._classes.lineage(instance.id).classes:
            for name, member in program.members(made).items():
                if member.decorated or (reads_all and member.definitions):
                    held = self._members.defined(instance, self._classes.lookup(instance.id, name))
                    functions = [each.function if type(each) is v.Described else each for each in held]
                    kinds = set(map(type, functions))
                    if (is_collected or v.Unknown in kinds) if member.decorated else v.Closure not in kinds:
                        yield name

    def _mention_class(self, made: v.ClassId, outcome: Outcome) -> None:
        if not self._is_nested(made):
            outcome.mentions(Statement(made.symbol))

    def of_metaclass(self, made: Class, name: str) -> Values:
        """A method of the class's first-party metaclass, bound to the class."""
        found: set[Value] = set()
        for metaclass in self._classes.metaclasses(made.id):
            if type(metaclass) is Class:
                held = self._members.defined(metaclass, self._classes.lookup(metaclass.id, name))
                found.update(v.Bound(each, made) for each in held if type(each) is v.Closure)
        return frozenset(found)

    def initialise_base(self, base: str, instance: Instance, call: Invoke, outcome: Outcome) -> None:
        """The constructor of an outside base is judged as a call of that base, and keeps what it is given."""
        inference, traits = self._inference, self._behaviour.traits(base)
        if Trait.BARE in traits:  # it may be all that is seen of a base whose constructor is generated
            if any(map(self._classes.is_record, self._classes.lineage(instance.id).classes[1:])):
                self._fill(instance, call.arguments, outcome)
            return
        entry = inference.outside.entry(base)
        outcome.runs(entry)
        for case in entry.cases:
            if case.rule and inference.cases.may_hold(case, call.arguments):
                outcome.add(Sink(case.rule, entry.name))
        if Trait.RECORD in traits:
            self._fill(instance, call.arguments, outcome)
            return
        added = inference.methods.added_by(v.only(v.Object(base)), "__init__", call.arguments, None)
        is_container = bool(inference.outside.ancestry(base) & _CONTAINERS) or base.startswith("collections.")
        if not is_container:
            added = set(inference.transfer.holding_any(call.arguments))
            given = {v.TUPLE, *inference.widening.hold(ELEMENT, all_given(call.arguments))}
            outcome.do(Store(v.only(instance), "args", frozenset(given), is_setup=True))
            for each in call.arguments:
                if each.keyword:
                    outcome.do(Store(v.only(instance), each.keyword, each.values))
        elif call.arguments and base.startswith("collections.User"):  # it fills itself by its own methods
            outcome.do(Offer(v.only(instance), ("update", "__setitem__")))
        if entry.iterates and is_container and not inference.outside.is_set(base):
            outcome.do(Expose(all_given(call.arguments), Exposure.SEQUENCE))
        outcome.do(Change(v.only(instance), frozenset(added)))

    def _fill(self, instance: Instance, arguments: Arguments, outcome: Outcome) -> None:
        """What a generated constructor does. A field's default belongs to the calls that leave it out."""
        fields = self._classes.fields(instance.id)
        keywords = {each.keyword for each in arguments}
        inputs = [
            Input(_parameter_for(each.field, keywords), each.field.passing, node, node, ())
            for node, each in enumerate(fields, 1)
            if each.field.passing
        ]
        if TYPED_DICT in self._classes.lineage(instance.id).outside:  # it is called as `dict` is
            arguments = tuple(each if each.keyword else Argument(each.values, "", True) for each in arguments)
        given, passed_on = self._inference.matching.match(inputs, arguments), []
        for node, each in enumerate(fields, 1):
            values = given.get(node, v.only(v.OMITTED))
            if v.OMITTED in values:
                values = values - {v.OMITTED} | frozenset(self._default(instance, each, outcome))
            declared = self._inference.evaluator.at_import(each.owner.symbol, each.field.declared)
            kept = self._converted(instance.id, each, values)
            stored = self._inference.grants.declared(kept, declared) if each.field.declared else kept
            outcome.do(Store(v.only(instance), each.field.name, frozenset(stored), on_receiver=True))
            if arguments != ANY_ARGUMENTS:  # else the field's statement is reached, with all that it names
                self._checks(instance, each, values, declared, outcome)
            passed_on += [] if each.field.is_kept else [Argument(frozenset(stored))]
        self._finish(instance, outcome, tuple(passed_on))

    def _converted(self, record: v.ClassId, field: DeclaredField, given: Values) -> Values:
        """pydantic copies a container, and so may a converter. The field is then not the shared object."""
        at_import = self._inference.evaluator.at_import
        marks = frozenset(filter(can_be_filled, given))
        if not marks:
            return given
        if self._classes.has_trait(record, Trait.VALIDATES):
            declared = at_import(field.owner.symbol, field.field.declared) - {v.NONE}
            kinds = [each for each in declared if type(each) is not v.Holds]
            is_copied = kinds and all(type(each) is v.Object and each.type_name in _COPIED for each in kinds)
            return given - marks if is_copied else given
        options = self._members.written(self._classes.lookup(record, field.field.name))
        converters = [each.content for each in options if type(each) is v.Holds and each.part == CONVERTER]
        return self._inference.calls.again(converters, (Argument(given),)) if converters else given

    def _checks(
        self, instance: Instance, field: DeclaredField, given: Values, declared: Values, outcome: Outcome
    ) -> None:
        """Converters and validators run whether or not the field is given. pydantic makes a set a list."""
        for value in self._members.written(self._classes.lookup(instance.id, field.field.name)):
            if type(value) is v.Holds and value.part == CONVERTER:
                outcome.do(Invoke(v.only(value.content), (Argument(given),)))
            elif type(value) is v.Holds and value.part == VALIDATOR:
                described = Argument(v.only(v.FOREIGN))
                outcome.do(
                    Invoke(v.only(value.content), (Argument(v.only(instance)), described, Argument(given)))
                )
        types = {each.type_name for each in declared if type(each) is v.Object}
        if types and types <= _SEQUENCES and self._classes.has_trait(instance.id, Trait.VALIDATES):
            outcome.do(Expose(given, Exposure.SEQUENCE))

    def _default(self, instance: Instance, field: DeclaredField, outcome: Outcome) -> Iterator[Value]:
        inference, name = self._inference, field.field.name
        definitions = self._classes.lookup(instance.id, name).definitions
        if not definitions:
            yield v.GRANT  # outside code fills it in, or the call unpacks it
        for each in definitions:
            if each.symbol != each.owner.symbol:
                outcome.mentions(Statement(each.symbol))
            own = v.Shared(each.symbol.module, f"{inference.program.class_(each.owner).name}.{name}")
            values = inference.evaluator.at_import(each.symbol, each.node) - FIELD_DECORATORS
            is_copied = self._copies_defaults(instance.id) or any(
                type(value) is v.Holds and value.part == FACTORY for value in values
            )
            for value in values:
                if type(value) is not v.Holds or value.part not in _FIELD_PARTS:
                    if not (is_copied and _is_of(v.innermost(value), own)):
                        yield value
                elif value.part == DEFAULT:
                    yield value.content
                elif value.part == FACTORY and type(value.content) is not v.Shared:
                    outcome.calls(Factory(each.symbol, each.node))
                    yield from inference.calls.again([value.content], ())

    def _copies_defaults(self, record: v.ClassId) -> bool:
        """pydantic does. A dataclass hands each instance the very object."""
        has_trait = self._classes.has_trait
        return has_trait(record, Trait.RECORD) and not has_trait(record, Trait.SHARES_DEFAULTS)

    def create(self, made: Class, keywords: Arguments, outcome: Outcome) -> None:
        """What a class statement runs, beside its own body."""
        classes, members = self._classes, self._members
        if self._inference.duties.is_entry_class(made.id):
            outcome.do(Enter(v.only(made)))
        hooks = members.defined(made, classes.lookup(made.id, "__init_subclass__", after=made.id))
        metaclasses, given = classes.metaclasses(made.id), (*_CLASS_STATEMENT, *keywords)
        added = ANY_ARGUMENTS[1:] if Class in map(type, metaclasses) else ()  # a metaclass may pass its own
        outcome.do(Invoke(frozenset(members.bind(hooks, made, v.NO_VALUE)), (*keywords, *added)))
        for metaclass in metaclasses:
            if type(metaclass) is Class:
                outcome.add(Stores(made_by(metaclass.id), v.only(made)))
                self._comes_to_be(Instance(metaclass.id), outcome)
                self._mention_class(metaclass.id, outcome)
                self._run_metaclass(metaclass, given, outcome)
                outcome.do(Invoke(self.of_metaclass(made, "__init__"), given))
            elif type(metaclass) is not v.Shared:
                outcome.do(Invoke(v.only(metaclass), given))
        if classes.is_enum(made.id):
            self._create_members(made, outcome)

    def _run_metaclass(self, metaclass: Class, given: Arguments, outcome: Outcome) -> None:
        """The class body stores each of its names in the mapping that `__prepare__` gives."""

        def method(name: str) -> Values:
            held = self._members.defined(metaclass, self._classes.lookup(metaclass.id, name))
            return frozenset(self._members.bind(held, metaclass, v.NO_VALUE))

        outcome.do(Invoke(method("__prepare__"), given))
        namespaces = self._inference.calls.again(method("__prepare__"), given)
        name, bases, body, *keywords = given
        outcome.do(Operate(namespaces, ("__setitem__",), (name, Argument(v.only(v.LOST)))))
        passed = (name, bases, Argument(body.values | namespaces), *keywords)
        outcome.do(Invoke(method("__new__"), (Argument(v.only(metaclass)), *passed)))

    def _create_members(self, enum: Class, outcome: Outcome) -> None:
        """Each is made from its value, or from the elements of that."""
        values = frozenset(self._members.enum_values(enum.id))
        placed = {each for each in values if type(each) is v.Holds and each.part.kind is PartKind.POSITION}
        whole = values - placed
        given = self._inference.widening.hold(ELEMENT, whole | self._inference.items.elements(whole))
        arguments = (Argument(ANY_ARGUMENTS[0].values | given | placed, unpacked=True),)
        self.construct(enum, Invoke(v.only(enum), arguments), outcome)
        outcome.do(Offer(v.only(Instance(enum.id)), ("_generate_next_value_",)))

    def validated_types(self, made: v.ClassId) -> Iterator[int]:
        """The nodes of the field types that a base such as pydantic's runs: records, validators, its own."""
        if not self._classes.has_trait(made, Trait.VALIDATES):
            return
        inference = self._inference
        for field in inference.program.class_(made).fields:
            for node in field.mentions if field.per_instance else ():
                if any(map(self._is_validated, inference.evaluator.at_import(made.symbol, node))):
                    yield node

    def _is_validated(self, value: Value) -> bool:
        if type(value) is v.Outside:
            return Trait.VALIDATES in self._behaviour.traits(value.name)
        return type(value) is v.Alias or (type(value) is Class and bool(self._classes.fields(value.id)))


_CONTAINERS = frozenset(f"builtins.{name}" for name in ("dict", "frozenset", "list", "tuple"))


def _parameter_for(field: Field, keywords: Set[str | None]) -> str:
    """A field may be given by its alias, and attrs takes a private one without its underscore."""
    return next(
        (each for each in (field.alias, field.name, field.name.lstrip("_")) if each and each in keywords),
        field.name,
    )


def _is_of(value: Value, mark: v.Shared) -> bool:
    return as_part(value) == mark or (
        type(value) is v.Pending and value.slot == v.SharedSlot(mark.module, mark.name)
    )
