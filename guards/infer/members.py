"""The attributes of first-party classes and their instances."""

from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

from guards.catalogue.behaviour import Trait
from guards.infer import values as v
from guards.infer.attributes import is_notable
from guards.infer.classes import Defined, Lookup
from guards.infer.points import Mode, Specialisation
from guards.infer.program import Listing
from guards.infer.results.parts import DEFAULT
from guards.infer.sharing import can_be_filled
from guards.infer.values import AttributeStep, Class, Instance, Origin, Value, Values
from guards.ir.facts import Passing
from guards.ir.nodes import ELEMENT, GETTERS, RESULT, VALUE, Role

if TYPE_CHECKING:
    from guards.infer.inference import Inference

_ENUM_TABLES = ("__members__", "_member_map_", "_value2member_map_")
_WRAPPERS = {"collections.UserDict": v.DICT, "collections.UserList": v.LIST}
_NONE_BY_DEFAULT = (v.NONE, v.Holds(DEFAULT, v.NONE))
_FUNCTIONS = (v.Closure, v.Described)


class Members:
    def __init__(self, inference: "Inference") -> None:
        self._inference = inference
        self._classes = inference.classes

    def of(self, owner: Instance | Class | v.Super, step: AttributeStep, marks: Values) -> Iterable[Value]:
        """Returns what an attribute of a first-party instance, a class or `super()` may be.

        `marks` say which shared objects the owner is, for a property that returns a part of the owner.
        """
        receiver, after = (owner.receiver, owner.after) if type(owner) is v.Super else (owner, None)
        assert not isinstance(receiver, v.Super)
        receiver = Instance(receiver.id) if v.is_member(receiver) else receiver
        is_granted = type(receiver) is Instance and receiver.origin is Origin.HANDED_IN
        if step.name == "__class__":
            if is_granted:
                return (v.Holds(RESULT, receiver),)
            return (
                Class(receiver.id, receiver.origin is Origin.MADE)
                if type(receiver) is Instance
                else v.FOREIGN,
            )
        if (name := self._classes.attribute_named(receiver.id, step.name)) != step.name:
            return self.of(owner, AttributeStep(name, step.called), marks) if name else ()
        if step.name == "__annotations__":
            return self._inference.hints.of(v.only(receiver))
        if step.name == "__orig_bases__":
            return self._inference.hints.generic_bases(receiver.id)
        if step.name in ("__bases__", "__mro__") and type(receiver) is Class:
            lineage = self._classes.lineage(receiver.id).classes[step.name == "__bases__" :]
            return v.TUPLE, *self._inference.widening.hold(ELEMENT, (*map(Class, lineage), v.LOST))
        if step.name == "__dict__":
            return self._inference.attributes.as_mapping([receiver])
        lookup = self._classes.lookup(receiver.id, step.name, after)
        held = self.defined(receiver, lookup)
        found = set(self.bind(held, receiver, marks))
        if not lookup.is_sure:
            found.update(self._missing(receiver, step, lookup))
            is_any = type(receiver) is Instance and receiver.origin is Origin.ANY
            if is_any and not (found or lookup.stored or lookup.fields or step.called or after):
                found.add(v.HANDED_IN)  # a mixin leaves it to the caller's subclass
        if after and not found:
            found.add(v.Holds(RESULT, v.GRANT) if step.called else v.GRANT)  # a mixin leaves it to a sibling
        if type(receiver) is Instance and is_granted:
            return self._granted(receiver, step, lookup, found)
        if after is None and not any(map(v.is_member, held)):  # nothing can replace a member
            found.update(self._stored(receiver, step.name, lookup, held))
        return found

    def defined(self, receiver: Instance | Class, lookup: Lookup) -> set[Value]:
        """What the class body gives the name, as this receiver sees it."""
        if type(receiver) is Instance and self.is_generated(receiver.id, lookup):
            return set()
        held = self.written(lookup)
        if type(receiver) is Instance and lookup.is_set_up:
            return {each for each in held if not _is_sharing(each)}
        if lookup.definitions and self._classes.is_enum(receiver.id) and not _is_method(held):
            return {*self._member(receiver.id, lookup, held), *self._marks_of_member(receiver.id, lookup)}
        return held

    def written(self, lookup: Lookup) -> set[Value]:
        """Returns the values that class bodies assign to the name. `x = field(...)` gives its options."""
        at_import = self._inference.evaluator.at_import
        return {value for each in lookup.definitions for value in at_import(each.symbol, each.node)}

    def marks_of_members(self, enum: v.ClassId) -> Iterator[Value]:
        for name in self._classes.names(enum) if self._classes.stored(enum) else ():
            held = self.defined(Class(enum), self._classes.lookup(enum, name))
            yield from (each for each in held if type(each) is v.Shared and Instance in map(type, held))

    def _member(self, enum: v.ClassId, lookup: Lookup, held: set[Value]) -> Iterable[Value]:
        """Returns the values of an enum's member: its instance, and what the class body assigns to it.

        The instance is told from other members only if no alias or `__eq__` can equate two. Such a member of
        a plain `Enum` keeps its assigned value only if that is a literal string.
        """
        lineage, (definition, *others) = self._classes.lineage(enum), lookup.definitions
        is_distinct = len(lineage.classes) == 1 and self._inference.program.class_(enum).has_no_aliases
        if (
            others
            or definition.symbol == enum.symbol
            or not is_distinct
            or self._classes.lookup(enum, "__eq__").definitions
        ):
            return Instance(enum), *held - {v.BARE_OBJECT}
        is_bare = [*lineage.outside] == ["enum.Enum"]
        values = (each for each in held if type(each) is v.Text or not is_bare)
        return v.member_of(enum, definition.symbol), *values

    def _marks_of_member(self, made: v.ClassId, lookup: Lookup) -> Iterable[Value]:
        """The member of an enum is a shared object, if the class gives it attributes of its own."""
        definitions = lookup.definitions if self._classes.stored(made) else ()
        return [v.Shared(each.symbol.module, each.symbol.key.name) for each in definitions]

    def is_generated(self, made: v.ClassId, lookup: Lookup) -> bool:
        """Whether this is a field of a record. Its default is stored by each call that leaves it out."""
        return any(each.field.per_instance for each in lookup.fields) and self._classes.may_be_record(made)

    def bind(self, held: Iterable[Value], receiver: Instance | Class, marks: Values) -> Iterator[Value]:
        """What a class attribute turns into when it is read from this receiver."""
        calls = self._inference.calls
        getters: set[Value] = set()
        for value in held:
            role = value.role if type(value) is v.Described else None
            if type(value) is v.Described:
                value = value.function
            if role in GETTERS and type(receiver) is Class:
                yield v.Described(role, value)
            elif role in GETTERS:
                getters.update(self.with_receiver(value, receiver))
            elif role is Role.CLASS:
                yield from self.with_receiver(value, class_of(receiver))
            elif role is None and type(value) is Instance and self.is_descriptor(value):
                yield from calls.special(v.only(value), "__get__", descriptor_arguments(receiver))
                if type(receiver) is Instance and self._classes.lookup(value.id, "__set__").definitions:
                    yield v.Pending(v.FieldSlot(value, v.ASSIGNED))
            elif role is Role.STATIC or type(receiver) is Class:
                yield value
            elif role is None:
                yield from self.with_receiver(value, receiver)
                if (
                    type(value) is v.Unknown and type(value.held) is v.Closure
                ):  # the decorator may be a property
                    yield from (
                        self._inference.widening.unknown(value.reason, each)
                        for each in calls.result(v.only(v.Bound(value.held, receiver)), ())
                    )
        if getters:
            yield from calls.result(frozenset(getters) | marks, ())

    def with_receiver(self, value: Value, receiver: Instance | Class) -> Iterator[Value]:
        if type(value) is v.Closure:
            yield v.Bound(value, receiver)
        elif type(value) is v.Unknown and type(value.held) is v.Closure:
            yield v.Unknown(value.reason, v.Bound(value.held, receiver))
        elif type(value) is v.Partial and type(value.function) is v.Closure:
            yield from (value, v.Partial(v.Bound(value.function, receiver), value.arguments))
        elif type(value) is v.Outside and (borrowed := self.borrowed(value.name, receiver)):
            yield borrowed
        else:
            yield value

    def borrowed(self, name: str, receiver: Value) -> v.Inherited | None:
        """A container's method by its full name, as `dict.update`, for an instance of a subclass."""
        outside, (base, _, method) = self._inference.outside, name.rpartition(".")
        if type(receiver) is not Instance or method == "__new__" or not base.startswith(v.BUILT_IN):
            return None
        is_container = outside.is_mutable(base) and any(
            map(outside.is_mutable, self._classes.lineage(receiver.id).outside)
        )
        return v.Inherited(base, method, receiver) if is_container else None

    def computed(self, instance: Instance) -> Iterator[str]:
        """The attributes that run code when they are read."""
        for name in self._classes.names(instance.id, Listing.NO_METHODS):
            for each in self.defined(instance, self._classes.lookup(instance.id, name)):
                is_getter = type(each) is v.Described and each.role in GETTERS
                if is_getter or (type(each) is Instance and self.is_descriptor(each)):
                    yield name

    def is_descriptor(self, value: Instance) -> bool:
        return bool(self._classes.lookup(value.id, "__get__").definitions)

    def _missing(self, receiver: Instance | Class, step: AttributeStep, lookup: Lookup) -> Iterator[Value]:
        """Yields an attribute that no class body defines, from an outside base, a hook or `__getattr__`."""
        inference, name = self._inference, step.name
        lineage = self._classes.lineage(receiver.id)
        if type(receiver) is Class:
            for metaclass in self._classes.metaclasses(receiver.id):
                if type(metaclass) is Class and metaclass.id != receiver.id:
                    meta = self._classes.lookup(metaclass.id, name)
                    held = self.defined(metaclass, meta)
                    yield from self.bind(held, Instance(metaclass.id, Origin.ANY), v.NO_VALUE)
                    yield from (v.Bound(each, receiver) for each in held if type(each) is v.Closure)
        yield from self.bind(inference.hooks.added(receiver.id, name), receiver, v.NO_VALUE)
        yield from inference.hooks.assigned(receiver.id, name) if type(receiver) is Instance else ()
        is_described = lookup.fields and Instance in map(type, self.declared(lookup))
        if type(receiver) is Instance and not is_described and self.may_fall_back(receiver.id, name, lookup):
            fallbacks = inference.calls.special_methods(v.only(receiver), "__getattr__")
            yield from inference.calls.looked_up(fallbacks, name)
        if lookup.stored or lookup.fields:
            return
        if type(receiver) is Instance and name in ("value", "_value_") and self._classes.is_enum(receiver.id):
            yield from self.enum_values(receiver.id)
        if type(receiver) is Instance and name == "data":
            yield from self._wrapped(receiver, lineage.outside)
        if name in _ENUM_TABLES and self._classes.is_enum(receiver.id):
            yield from (v.DICT, v.Holds(VALUE, Instance(receiver.id)))
        for base in lineage.outside or (("builtins.object",) if is_special(name) else ()):
            entry = inference.outside.member(base, name)
            if entry.kind == "data" and entry.returns:
                yield from inference.transfer.typed(entry.returns, v.Object(base))
            elif step.called or is_notable(entry):
                yield v.Inherited(base, name, receiver)
            elif Trait.BARE not in inference.outside.behaviour.traits(base):
                yield v.FOREIGN
            if entry.field and inference.outside.view.follow_types and not step.called:
                yield v.Object(entry.field)
        if type(receiver) is Class and (owner := inference.outside.behaviour.giveaways.get(name)):
            yield from inference.attributes.of_object(v.Object(owner), step)
        if lineage.uncertain:
            yield v.Method(v.FOREIGN, name) if step.called else v.FOREIGN

    def may_fall_back(self, made: v.ClassId, name: str, lookup: Lookup) -> bool:
        """Whether `__getattr__` is asked for a name that no class defines. An annotation sets nothing."""
        return not (lookup.is_set_up or is_special(name) or self.is_generated(made, lookup))

    def _wrapped(self, receiver: Instance, bases: Iterable[str]) -> Iterator[Value]:
        """The container in which a `UserDict` or a `UserList` keeps its items."""
        for container in filter(None, map(_WRAPPERS.get, bases)):
            yield from (container, v.Home(v.FieldSlot(receiver, v.CONTENTS)))
            yield from self._inference.items.contents(receiver)

    def enum_values(self, made: v.ClassId) -> Iterator[Value]:
        at_import = self._inference.evaluator.at_import
        for name in self._classes.names(made):
            for each in self._classes.lookup(made, name).definitions:
                if not _is_method(held := at_import(each.symbol, each.node)):
                    yield from map(self._inference.widening.blurred, held)

    def _stored(
        self, receiver: Instance | Class, name: str, lookup: Lookup, held: set[Value]
    ) -> Iterator[Value]:
        """Yields what code may assign to the attribute: its pending slot, and its declared types."""
        instance = receiver if isinstance(receiver, Instance) else instance_of(receiver)
        has_setter = any(type(each) is v.Described and each.role is Role.SETTER for each in held)
        is_cached = any(type(each) is v.Described and each.role is Role.CACHED for each in held)
        is_assigned = is_cached or (lookup.stored and not has_setter)
        if instance.origin is Origin.ANY or is_assigned or not _is_method(held):
            yield v.Pending(v.FieldSlot(instance, name))
        if lookup.fields and (instance.origin is Origin.ANY or not self.is_generated(receiver.id, lookup)):
            yield from (each for each in self.declared(lookup) if v.innermost(each) != v.NONE)
        if lookup.stored and instance.origin is Origin.ANY and self._inference.outside.view.follow_types:
            yield from filter(None, map(self._as_type, self.described(instance, lookup)))

    def _as_type(self, value: Value) -> Value | None:
        """What an assignment shows of an attribute's type, though no reached code need have run it."""
        if type(value) is v.Holds:
            content = self._as_type(value.content)
            return content and v.Holds(value.part, content)
        if type(value) is Instance and value.origin is Origin.MADE:
            return Instance(value.id, Origin.ANY)
        return value if type(value) in (Instance, v.Object) else None

    def declared(self, lookup: Lookup) -> Iterator[Value]:
        for each in lookup.fields:
            yield from self._inference.evaluator.at_import(each.owner.symbol, each.field.declared)

    def _granted(
        self, receiver: Instance, step: AttributeStep, lookup: Lookup, found: set[Value]
    ) -> set[Value]:
        """Returns an attribute of a handed-in instance, going by what the text of its class says.

        Slots cannot tell, since no reached code need have made the instance.
        """
        found.update(self.described(receiver, lookup))
        granted = set(map(self._inference.grants.granted, found))
        if lookup.stored and self._classes.is_enum(receiver.id):  # it is one of the members
            granted.add(v.Pending(v.FieldSlot(Instance(receiver.id), step.name)))
        granted.update(filter(can_be_filled, found))  # a container of the class, or of a module
        if v.Text in map(type, granted):  # a subclass may have another
            granted.add(v.TEXT)
        if self.is_generated(receiver.id, lookup):  # whatever its annotation says
            granted.update(v.NONE for each in self.written(lookup) if each in _NONE_BY_DEFAULT)
        return granted | {v.Method(receiver, step.name)} if step.called else granted or {v.GRANT}

    def described(self, receiver: Instance, lookup: Lookup) -> Iterator[Value]:
        """What the class's own text says that an attribute holds, whichever of its methods run."""
        yield from self.declared(lookup)
        for each in lookup.stored:
            yield from self._assigned(each, Instance(receiver.id, Origin.HANDED_IN))

    def as_described(self, values: Values) -> Values:
        """The values, with what its class's own text says in place of each attribute that is pending."""
        if v.Pending not in map(type, values):
            return values
        follow, found = self._inference.steps.follow, set[Value]()
        for value in values:
            if type(value) is not v.Pending:
                found.add(value)
            elif type(slot := value.slot) is v.FieldSlot and slot.owner and slot.name:
                lookup = self._classes.lookup(slot.owner.id, slot.name)
                known = frozenset(self.described(slot.owner, lookup))
                if known or not lookup.definitions:
                    after = follow(known or v.only(v.LOST), value.steps)
                    found.update(each for each in after if type(each) is not v.Pending)
            elif type(slot) is not v.SharedSlot:
                found.update(follow(v.only(v.GRANT), value.steps))
        return frozenset(found)

    def _assigned(self, assignment: Defined, receiver: Instance) -> Values:
        functions = self._inference.program.code(assignment.symbol).body.functions
        if functions[0].nested or assignment.symbol == assignment.owner.symbol or not functions[0].inputs:
            return self._inference.evaluator.at_import(assignment.symbol, assignment.node)
        first = functions[0].inputs[0]
        bindings = [v.Binding(first.node, receiver)] if first.passing is not Passing.EXTRA_POSITIONS else []
        call = Specialisation(v.FunctionId(assignment.symbol, 0), frozenset(bindings), Mode.OPEN)
        return self._inference.evaluator.in_call(call, assignment.node)


def class_of(receiver: Instance | Class) -> Class | Instance:
    """What a class method receives. For an object that was handed in, that is as good as the object."""
    if isinstance(receiver, Class) or receiver.origin is Origin.HANDED_IN:
        return receiver
    return Class(receiver.id, exact=receiver.origin is Origin.MADE)


def instance_of(made: Class, site: v.Site | None = None) -> Instance:
    return Instance(made.id, Origin.MADE, site) if made.exact else Instance(made.id, Origin.ANY)


def descriptor_arguments(receiver: Instance | Class) -> v.Arguments:
    instance = v.NONE if isinstance(receiver, Class) else receiver
    return v.Argument(v.only(instance)), v.Argument(v.only(class_of(receiver)))


def _is_method(held: Iterable[Value]) -> bool:
    return any(type(each) in _FUNCTIONS for each in held)


def is_special(name: str) -> bool:
    return name.startswith("__") and name.endswith("__")


def _is_sharing(value: Value) -> bool:
    inner = v.innermost(value)
    return type(inner) is v.Shared or (type(inner) is v.Pending and type(inner.slot) is v.SharedSlot)
