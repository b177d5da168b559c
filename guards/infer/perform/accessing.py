"""What reading an attribute does: it may run a property, or name an impure method."""

from collections.abc import Iterable
from itertools import takewhile

from msgspec.structs import replace

from guards.infer import values as v
from guards.infer.classes import Lookup
from guards.infer.effects import Reads, Sink, When
from guards.infer.inference import Inference
from guards.infer.members import descriptor_arguments, is_special
from guards.infer.operations import Access, Dispatch, Invoke, Open, Release
from guards.infer.outside import TRUSTED
from guards.infer.perform.naming import Naming
from guards.infer.perform.outcome import Outcome
from guards.infer.perform.outside_calls import second_rules
from guards.infer.plain import is_mistaken
from guards.infer.points import Preset
from guards.infer.resolver import Kind
from guards.infer.sharing import mark_of_attribute, marks_in
from guards.infer.values import Class, Instance, Origin, Value, Values
from guards.ir.facts import SymbolKind
from guards.ir.nodes import GETTERS, Role


class Accessing:
    def __init__(self, inference: Inference, naming: Naming) -> None:
        self._inference = inference
        self._outside = inference.outside
        self._classes = inference.classes
        self._naming = naming

    def access(self, access: Access, outcome: Outcome) -> None:
        name, marks = access.name, marks_in(access.subject)
        for shared in marks if self._outside.declared else ():
            if type(shared) is v.Shared and shared.identity:
                self._declared(f"{shared.module}.{shared.name}.{name}", outcome)
        if is_mistaken(access.subject, name):
            self._undescribed(v.LOST, replace(access, as_data=not access.called), outcome)
        for value in access.subject:
            if type(value) is Instance or type(value) is Class or type(value) is v.Super:
                self._first_party(value, access, marks, outcome)
            elif type(value) is v.Object:
                is_judged_at_its_call = (
                    self._outside.member(value.type_name, name).name in self._outside.behaviour.namesakes
                )
                if not (access.called and is_judged_at_its_call):
                    self._member(value, name, outcome)
            elif type(value) is v.Module:
                targets = self._inference.resolver.attribute(value.name, name)
                if len(access.subject) > 1:  # if the module lacks the name, another of the values is meant
                    targets = tuple(each for each in targets if each.kind is not Kind.MISSING)
                for each in self._naming.follow(targets, "", outcome):
                    self._naming.outside(each, outcome)
            elif type(value) is v.Outside and not self._outside.is_authority(value.name):
                for each in self._naming.below(
                    value.name, name, outcome
                ):  # an authority was charged where named
                    self._naming.outside(each, outcome)
            elif type(value) in (v.HandedIn, v.Unknown, v.Closure, v.Bound):
                is_data = self._reads_scalar(access)
                self._undescribed(value, replace(access, as_data=True) if is_data else access, outcome)
                if type(value) is v.Closure and (
                    mark := mark_of_attribute(value, name, called=access.called)
                ):
                    outcome.add(Reads(f"{mark.module}.{mark.name}"))

    def _reads_scalar(self, access: Access) -> bool:
        """Whether a class among the subjects declares the attribute as a number or a text.

        In `span.start`, an unknown object beside a `Span` is not taken for one with a method `start`.
        """
        instances = (each for each in access.subject if type(each) is Instance and not access.called)
        lookups = (self._classes.lookup(each.id, access.name) for each in instances)
        return any(v.are_scalars(self._inference.members.declared(each)) for each in lookups)

    def _member(self, value: v.Object, name: str, outcome: Outcome) -> None:
        if self._outside.is_ambient(value):
            entry = self._outside.member(value.type_name, name)
            outcome.names(entry)
            for sink in second_rules(self._inference, entry, ()) if entry.kind == "data" else ():
                outcome.add(sink)

    def _undescribed(self, value: Value, access: Access, outcome: Outcome) -> None:
        """Reads an attribute of a value of no known type, going by the attribute's name alone."""
        behaviour, name = self._outside.behaviour, access.name
        may_guess = access.called or name not in behaviour.making  # each is reached where it makes something
        is_telling = type(value) is v.Unknown or (type(value) is v.HandedIn and not value.typed)
        telltale = self._outside.telltale(name, called=access.called) if is_telling else None
        if type_name := telltale or behaviour.giveaways.get(name):
            self._member(v.Object(type_name), name, outcome)
        if type(value) is v.HandedIn and may_guess and not access.called:
            outcome.do(Dispatch(v.NO_VALUE, None, name, as_data=access.as_data))
        elif type(value) is v.Unknown:
            if value.held is not None and type(value.held) is not v.Plain:
                outcome.do(replace(access, subject=v.only(value.held)))
            if may_guess and v.is_matched_by_name(value):
                definers = v.only(v.Pending(v.HeirsSlot(None, name)))
                outcome.do(Access(definers, name, access.called, not (access.called or access.as_data)))

    def _first_party(
        self, owner: Instance | Class | v.Super, access: Access, marks: Values, outcome: Outcome
    ) -> None:
        """Reads an attribute of a first-party object, with the properties and hooks that this runs."""
        receiver, after = (owner.receiver, owner.after) if isinstance(owner, v.Super) else (owner, None)
        name, program = self._classes.attribute_named(receiver.id, access.name), self._inference.program
        if not name:
            return
        lookup, lineage = self._classes.lookup(receiver.id, name, after), self._classes.lineage(receiver.id)
        is_granted = type(receiver) is Instance and receiver.origin is Origin.HANDED_IN
        if not (lookup.is_sure or lookup.stored or lookup.fields):
            for base in lineage.outside:
                self._member(v.Object(base, is_granted), name, outcome)
            if type(receiver) is Class and name in self._outside.behaviour.giveaways:
                self._undescribed(v.GRANT, access, outcome)
        if is_granted:
            if not access.called:
                for each in _sharers(lookup):
                    outcome.add(Reads(f"{program.class_name(each)}.{name}"))
                declared = handed_in_class(self._inference, receiver.id)
                outcome.do(Dispatch(v.NO_VALUE, declared, name, as_data=access.as_data))
            return
        for each in lineage.classes if type(receiver) is Class else _searched(lineage.classes, lookup):
            outcome.add(Reads(f"{program.class_name(each)}.{name}"))
        for each in lineage.classes if self._outside.declared else ():
            own = (program.code(one.symbol).symbol for one in lookup.definitions if one.owner == each)
            if all(one.kind is not SymbolKind.FUNCTION for one in own):  # a method is judged where it runs
                self._declared(f"{program.class_name(each)}.{name}", outcome)
        if type(receiver) is Instance and receiver.origin is Origin.ANY:
            self._presets(receiver, lookup, outcome)
        is_asked = type(owner) is Instance and not is_special(name)  # Python takes those from the class
        if is_asked and self._classes.lookup(receiver.id, "__getattribute__").definitions:
            self._asks(receiver, "__getattribute__", name, marks, outcome)
        if lookup.definitions:
            if type(receiver) is Instance and self._outside.view.follow_types:
                self._loads(lookup, outcome)
            self._defined(receiver, name, lookup, marks, outcome)
            if access.loses_result:
                self._opens(receiver, lookup, outcome)
        if not lookup.is_sure and type(receiver) is Class:
            self._of_metaclass(receiver, name, outcome)
        elif not lookup.is_sure and self._inference.members.may_fall_back(receiver.id, name, lookup):
            self._asks(receiver, "__getattr__", name, marks, outcome)
        is_exact = receiver.exact if isinstance(receiver, Class) else receiver.origin is Origin.MADE
        if not is_exact and after is None:
            outcome.do(replace(access, subject=v.only(v.Pending(v.HeirsSlot(receiver.id, name))), name=name))

    def _presets(self, receiver: Instance, lookup: Lookup, outcome: Outcome) -> None:
        """What a constructor has left for an entry point counts where it is read, as a global does."""
        assigned = [each for each in lookup.stored if each.symbol.key.name.endswith(".__init__")]
        if assigned and self._inference.duties.is_made_beforehand(receiver.id):
            for each in assigned:
                outcome.mentions(Preset(each.symbol, each.node, receiver.id))

    def _asks(self, receiver: Value, hook: str, name: str, marks: Values, outcome: Outcome) -> None:
        methods = self._inference.calls.special_methods(marks | {receiver}, hook)
        outcome.do(Invoke(methods, (v.Argument(v.only(v.Text(name))),)))

    def _declared(self, name: str, outcome: Outcome) -> None:
        """Adds a sink if the policy makes an authority of this very name, such as `lib.Clock.now`."""
        if (rule := self._outside.declared.get(name, TRUSTED)) != TRUSTED:
            outcome.add(Sink(rule, name, when=When.NAMED))

    def _opens(self, receiver: Instance | Class, lookup: Lookup, outcome: Outcome) -> None:
        members = self._inference.members
        functions = (each for each in members.defined(receiver, lookup) if _is_callable(each))
        outcome.do(Open(frozenset(members.bind(functions, receiver, v.NO_VALUE))))

    def _loads(self, lookup: Lookup, outcome: Outcome) -> None:
        """Charges the `__get__` of outside descriptors: to read a relation of an ORM's model runs a query."""
        for each in lookup.definitions:
            for value in self._inference.evaluator.at_import(each.symbol, each.node):
                if type(value) is v.Object:
                    outcome.names(self._outside.member(value.type_name, "__get__"))

    def _defined(
        self, receiver: Instance | Class, name: str, lookup: Lookup, marks: Values, outcome: Outcome
    ) -> None:
        members = self._inference.members
        if type(receiver) is Instance and members.is_generated(receiver.id, lookup):
            return
        for each in lookup.definitions:
            if each.symbol != each.owner.symbol:
                self._naming.mention(each.symbol, outcome)
        getters: set[Value] = set()
        for value in members.defined(receiver, lookup):
            if type(value) is v.Described and value.role in GETTERS and type(receiver) is Instance:
                getters.update(members.with_receiver(value.function, receiver))
            elif type(value) is Instance and members.is_descriptor(value):
                own = self._inference.sharing.of_descriptors(lookup.definitions, name)
                reader = self._inference.calls.special_methods(own | {value}, "__get__")
                outcome.do(Invoke(reader, descriptor_arguments(receiver)))
            elif type(value) is v.Unknown and type(value.held) is v.Closure and type(receiver) is Instance:
                with outcome.mentioning():  # the outside decorator may have made it a property
                    outcome.do(Open(v.only(v.Bound(value.held, receiver))))
        if getters:
            outcome.do(Invoke(frozenset(getters) | marks))

    def _of_metaclass(self, receiver: Class, name: str, outcome: Outcome) -> None:
        for each in self._classes.as_instances(receiver.id):
            outcome.do(Access(v.only(each), name))

    def dispatch(self, dispatch: Dispatch, outcome: Outcome) -> None:
        """Reads or calls the attribute on released instances, and releases what that gives in turn."""
        is_call = dispatch.arguments is not None
        outcome.do(Access(dispatch.subject, dispatch.name, is_call))
        found = self._inference.steps.take(dispatch.subject, v.AttributeStep(dispatch.name, is_call))
        if dispatch.arguments is not None:
            found = found if dispatch.owner else self._inference.matching.fitting(found, dispatch.arguments)
            outcome.do(Invoke(found, dispatch.arguments))
            found = self._inference.calls.again(found, dispatch.arguments)
        elif dispatch.as_data:
            found = frozenset(each for each in found if type(each) is not v.Bound)
        outcome.do(Release(found))


def _searched(classes: tuple[v.ClassId, ...], lookup: Lookup) -> Iterable[v.ClassId]:
    """Returns the classes on which other code could assign the name, and so change what an instance finds."""
    if lookup.is_set_up:
        return ()
    owners = {each.owner for each in lookup.definitions} | {each.owner for each in lookup.fields}
    return (
        owners
        if lookup.stored or lookup.fields
        else (*takewhile(lambda each: each not in owners, classes), *owners)
    )


def _sharers(lookup: Lookup) -> Iterable[v.ClassId]:
    """The classes whose attribute an instance reads, since it has none of its own."""
    has_own = lookup.stored or any(each.field.per_instance for each in lookup.fields)
    return () if has_own else {each.owner for each in lookup.definitions}


def _is_callable(value: Value) -> bool:
    """Whether this member of a class is a method, and no property."""
    return type(value) is v.Closure or (
        type(value) is v.Described and value.role in (Role.CLASS, Role.STATIC)
    )


def handed_in_class(inference: Inference, made: v.ClassId) -> v.ClassId | None:
    """The class that an object with this annotation must inherit from. A protocol asks for none."""
    return None if inference.classes.is_protocol(made) else made
