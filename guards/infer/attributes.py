"""What an attribute of a value may be."""

from collections.abc import Collection, Iterable, Iterator
from typing import TYPE_CHECKING

from guards.catalogue import Entry
from guards.catalogue.behaviour import Trait
from guards.infer import values as v
from guards.infer.methods import CONTAINER_METHODS, KEYS_VIEW, notable_by_name
from guards.infer.plain import is_of_plain_data
from guards.infer.results.parts import ENTRIES
from guards.infer.shared_parts import is_accompanied
from guards.infer.sharing import as_part, mark_of_attribute, marks_in
from guards.infer.values import AttributeStep, Value, Values
from guards.ir import nodes as n
from guards.ir.nodes import RESULT, VALUE, PartKind
from guards.ir.uses import ANY_FIELD, CHANGING_METHODS

if TYPE_CHECKING:
    from guards.infer.inference import Inference

_DESCRIPTIVE = frozenset({"__name__", "__qualname__", "__doc__", "__module__"})
_UNWRAPPING = frozenset({"__call__", "__wrapped__", "__func__", "func", "fget", "__get__"})
_SHOWING = frozenset({"format", "format_map", "join"})
"""The methods of a string that put their arguments into it."""
_KEYS = AttributeStep("keys", called=True)
_KEPT_IN_A_MAPPING = (v.NOTABLE, v.ONLY_NONE)
_BINDING = v.Outside("types.MethodType")
_CONTAINERS = ("builtins.dict", "builtins.list", "builtins.tuple")
_FIRST_PARTY = (v.Instance, v.Class)


class Attributes:
    def __init__(self, inference: "Inference") -> None:
        self._inference = inference
        self._outside = inference.outside

    def of(self, values: Values, step: AttributeStep) -> set[Value]:
        if step.name in _DESCRIPTIVE:
            return {v.TEXT}
        if v.is_pattern(step.name):
            return set(self._notable_in(values, step.name))
        found: set[Value] = set()
        marks = marks_in(values)
        if marks:
            values |= self._inference.sharing.unaccompanied(values)
        for value in values:
            if type(value) is v.Instance or type(value) is v.Class or type(value) is v.Super:
                found.update(self._inference.members.of(value, step, marks))
            elif type(value) is v.Pending:
                further = self._inference.widening.further(value, step)
                found.update(further)
                if step == _KEYS and value.steps:  # an operator on the view would be past the cap
                    found.add(v.Holds(RESULT, KEYS_VIEW))
                if any(map(v.is_vague, further)):  # the object that has the attribute will be lost
                    found.update([v.Method(v.FAR, step.name)] if step.called else _by_name(step.name))
            elif not (type(value) is v.Shared and self._is_computed(value, step, values)):
                found.update(self._of(value, step))
                if step.called and type(value) is v.Object and self._is_of_library(value, step.name):
                    found.update(self._any_contents(values))
                if marks and type(value) is v.Object and self._gives_view(value, step.name):
                    found.update(v.Holds(RESULT, each) for each in marks)
        return found

    def _is_computed(self, mark: v.Shared, step: AttributeStep, values: Values) -> bool:
        """Tells whether the attribute is a property of the shared object, whose code decides the mark."""
        is_read = not step.called and is_accompanied(mark, values)
        return is_read and self._inference.shared_parts.is_property(mark, step.name)

    def _gives_view(self, owner: v.Object, method: str) -> bool:
        return self._outside.behaviour.lists(Trait.VIEWS, self._outside.member(owner.type_name, method).name)

    def _is_of_library(self, container: v.Object, method: str) -> bool:
        """Whether a library has added the method to a built-in container, and says nothing of its result."""
        entry = self._outside.member(container.type_name, method)
        is_described = entry.returns or entry.mutates or method in CONTAINER_METHODS
        is_own = not (is_described or entry.name.startswith(v.BUILT_IN))
        return is_own and not self._outside.ancestry(container.type_name).isdisjoint(_CONTAINERS)

    def _any_contents(self, values: Values) -> Iterator[Value]:
        widening = self._inference.widening
        for each in values:
            if type(each) is v.Holds and widening.matters(each) and v.innermost(each) != v.NONE:
                yield v.Holds(RESULT, widening.unknown(v.Reason.DEPTH, each))

    def _of(self, value: Value, step: AttributeStep) -> Iterable[Value]:
        name, inference = step.name, self._inference
        match value:
            case v.HandedIn(typed):
                return self._of_undescribed(value, step, v.HandedIn(typed, derived=True), telling=not typed)
            case v.Plain() if value == v.PLAIN and name in self._outside.behaviour.giveaways:
                return self._of_undescribed(value, step, value, telling=False)
            case v.Plain() | v.Text():
                is_method = step.called or name in _SHOWING or (value == v.PLAIN and name in CHANGING_METHODS)
                return () if value == v.NONE else (v.Method(value, name) if is_method else v.PLAIN,)
            case v.Holds(part, content):
                if part == ENTRIES and name != part.label:
                    return inference.items.take([content], n.entry(name))
                if part.kind is PartKind.ATTRIBUTE:
                    return (content,) if part.label == name else self._beside_field(value, step)
                if name == "data":  # of a `UserDict` or a `UserList`
                    return (value,)
                return (v.Method(value, name),) if name in CONTAINER_METHODS or name == "sort" else ()
            case v.Object():
                return self.of_object(value, step)
            case v.Outside(base):
                return self._of_outside(base, step)
            case v.Module(module):
                return inference.evaluator.targets(inference.resolver.attribute(module, name))
            case v.Shared() if name != "__class__":
                return inference.sharing.method_of(value, name) if step.called else (as_part(value),)
            case v.Home() | v.Unordered():
                is_method = step.called or name in CONTAINER_METHODS or name == "index"
                return (v.Method(value, name),) if is_method else ()
            case v.RecordMaker() if name == "_replace":
                return (value,)
            case v.RecordMaker(frozen) if name == "_make":
                return (v.RecordMaker(frozen),)  # any field may be any part of the row
            case v.Unknown():
                return self._of_unknown(value, step)
            case (
                v.Closure()
                | v.Bound()
                | v.Partial()
                | v.Described()
                | v.Method()
                | v.Inherited()
                | v.Getter()
            ):
                return self._of_function(value, step)
        return ()

    @staticmethod
    def _beside_field(field: v.Holds, step: AttributeStep) -> Iterable[Value]:
        """What a field of a named tuple, or of a shallow copy, means for another attribute."""
        if step.name == "_asdict":
            return (v.Holds(RESULT, v.Holds(n.entry(str(field.part.label)), field.content)),)
        if step.name == "_replace":
            return (v.Holds(RESULT, field),)
        return (v.Method(field, step.name),) if step.called and type(field.content) is v.Shared else ()

    def _of_undescribed(
        self, value: Value, step: AttributeStep, part: Value, *, telling: bool
    ) -> Iterator[Value]:
        """Yields an attribute of a value of no known type: `part` if it is read, a method if it is called.

        The name may also betray a type, as `read_text` does a `Path`. Most such names count only if
        `telling`.
        """
        behaviour = self._outside.behaviour
        yield v.Method(value, step.name) if step.called else part
        telltale = self._outside.telltale(step.name, called=step.called) if telling else None
        if type_name := telltale or behaviour.giveaways.get(step.name):
            yield from self.of_object(v.Object(type_name), step)

    def _of_unknown(self, value: v.Unknown, step: AttributeStep) -> Iterator[Value]:
        held = value.held
        yield from self._of_undescribed(value, step, self._inference.widening.part_of(value), telling=True)
        if v.is_matched_by_name(value) and not step.called:
            yield from _by_name(step.name)
        is_buried_code = held is not None and v.is_code(held) and value.reason is v.Reason.DEPTH
        if held and is_buried_code and step.called and not is_of_plain_data(step.name):
            yield held  # one of the containers around it may have been a namespace
        if step.name == "__class__" and value.reason is v.Reason.OUTSIDE and type(held) not in _FIRST_PARTY:
            return  # to be given a handle does not make a result one
        if held is not None and type(held) is not v.Plain and value.reason is not v.Reason.COMPUTED:
            # What outside code makes of a shared object is seldom a part of it.
            is_apart = value.reason is v.Reason.OUTSIDE
            yield from self._inference.steps.follow(
                v.only(held), (v.UnsharedStep(), step) if is_apart else (step,)
            )

    def _of_function(self, value: Value, step: AttributeStep) -> Iterator[Value]:
        if step.name == "__get__" and type(value) is v.Closure:
            yield v.Partial(_BINDING, (v.Argument(v.only(value)),))
        elif step.name == "__annotations__":
            yield from self._inference.hints.of(v.only(value))
        elif step.name == v.DECLARED:
            function = value.function if type(value) is v.Bound else value
            if type(function) is v.Closure:
                yield from self._inference.duties.declared_result(function.function)
        elif step.name in _UNWRAPPING:
            yield value.function if type(value) is v.Described else value
        elif step.name == "__self__" and type(value) is v.Bound:
            yield value.receiver
        else:
            yield from self._of_undescribed(v.FOREIGN, step, v.FOREIGN, telling=False)
            if step.called:
                yield v.Pending(of_functions(step.name))
            if type(value) is v.Closure and (mark := mark_of_attribute(value, step.name, called=step.called)):
                yield v.Pending(functions_given(step.name), (v.MarkStep(mark),))

    def _of_outside(self, base: str, step: AttributeStep) -> Iterable[Value]:
        dotted = f"{base}.{step.name}"
        if self._inference.resolver.is_module(dotted):
            return (v.Module(dotted),)
        if self._outside.may_lead_further(base):
            return (v.Outside(dotted),)
        return self._of_undescribed(v.FOREIGN, step, v.FOREIGN, telling=False)

    def of_object(self, value: v.Object, step: AttributeStep) -> Iterable[Value]:
        if step.name == "__class__":
            return (
                v.Outside(value.type_name) if self._outside.is_ambient(value) else v.Holds(RESULT, value),
            )
        entry = self._outside.member(value.type_name, step.name)
        if entry.kind == "data" and entry.returns:
            return self._inference.transfer.typed(entry.returns, value)
        if entry.field and not step.called:
            return (v.Object(entry.field, value.granted), v.Method(value, step.name))
        if step.called or (entry.kind != "data" and is_notable(entry)) or step.name in CONTAINER_METHODS:
            return (v.Method(value, step.name),)
        return (v.GRANT if value.granted else v.FOREIGN,)

    def all_of(self, values: Iterable[Value], pattern: str = v.ANY_NAME) -> Iterator[Value]:
        """Yields what `getattr(value, name)` may give, for a computed name that fits the pattern."""
        for value in values:
            if type(value) is v.Instance and value.origin is v.Origin.HANDED_IN:
                yield v.GRANT
            elif type(value) is v.Instance or type(value) is v.Class or type(value) is v.Pending:
                yield v.Unknown(v.Reason.COMPUTED, value, pattern)
                yield from self._notable_in([value], pattern)
            elif type(value) is v.Holds and value.part == ENTRIES:
                yield from self._inference.items.take([value.content], VALUE)
            elif type(value) is v.Holds and value.part.kind is PartKind.ATTRIBUTE:
                yield value.content
            elif type(value) is v.HandedIn:
                yield v.HandedIn(value.typed, derived=True)
            elif type(value) is v.Shared:
                yield as_part(value)
            elif type(value) is v.Unknown:
                yield v.Unknown(value.reason, value.held)
                if v.is_matched_by_name(value):
                    yield v.Unknown(v.Reason.COMPUTED, None, pattern)
            else:
                yield v.LOST if type(value) is v.Module else v.FOREIGN

    def _notable_in(self, owners: Iterable[Value], pattern: str) -> Iterator[Value]:
        """Yields pending values for what is notable in the owners' attributes that fit the pattern."""
        fitted = v.ANY_NAME if pattern == ANY_FIELD else pattern
        for owner in owners:
            if type(owner) is v.Pending:
                yield from self._inference.widening.further(owner, AttributeStep(pattern))
            elif type(owner) is v.Instance and owner.origin is not v.Origin.HANDED_IN:
                for name in v.fitting(self._inference.classes.attributes(owner.id), fitted):
                    yield v.Pending(v.FieldSlot(owner, name), (v.NOTABLE,))

    def as_mapping(self, values: Collection[Value]) -> set[Value]:
        """The attributes as `vars` gives them."""
        found = {v.DICT, *self._inference.widening.hold(VALUE, self.all_of(values))}
        for owner in values:
            if type(owner) is v.Instance and owner.origin is not v.Origin.HANDED_IN:
                for name in self._inference.classes.attributes(owner.id):
                    kept = (v.Pending(v.FieldSlot(owner, name), (step,)) for step in _KEPT_IN_A_MAPPING)
                    found.update(v.Holds(n.entry(name), each) for each in kept)
            elif type(owner) is v.Instance:
                for name in (each.field.name for each in self._inference.classes.fields(owner.id)):
                    described = self._inference.steps.take(v.only(owner), AttributeStep(name))
                    found |= self._inference.widening.hold(n.entry(name), described)
        return found


def of_functions(name: str) -> v.FieldSlot:
    """Returns the slot for the code that any function gets as this attribute: `wrapper.clear = clear`."""
    return v.FieldSlot(None, f"<function>.{name}")


def functions_given(name: str) -> v.FieldSlot:
    """Returns the slot for the functions on which code has assigned this attribute.

    While that is empty, an object that has the attribute only seemed to be a function.
    """
    return v.FieldSlot(None, f"<functions with>.{name}")


def _by_name(name: str) -> Iterable[Value]:
    """Returns an attribute of an object that is lost: what is notable under that name on any object.

    A `Home` comes with it, so that what code puts into the attribute is stored under the name too.
    """
    notable = notable_by_name(name)
    return notable, v.Home(notable.slot)


def is_notable(entry: Entry) -> bool:
    """Whether the catalogue has anything to say of an outside method."""
    does = entry.mutates or entry.reorders or entry.iterates or entry.opaque or entry.calls_back
    return bool(does or entry.rule or entry.returns or entry.cases or entry.on_request)
