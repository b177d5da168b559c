"""Objects that outlive a call. Each carries a `Shared` mark, by which a change to it is traced.

Where several objects meet in one variable, so do their marks. A mark's identity says whose it is, so that
with `log = ListLog() if trace else NULL`, what a method of `ListLog` changes is not charged to `NULL`.
"""

from collections.abc import Iterable, Iterator
from types import FunctionType
from typing import TYPE_CHECKING

from msgspec.structs import replace

from guards.infer import values as v
from guards.infer.classes import TYPED_DICT, Defined
from guards.infer.values import Value, Values
from guards.ir import nodes as n

if TYPE_CHECKING:
    from guards.infer.inference import Inference

LASTING = n.NO_NODE
"""The stand-in parameter to which a closure binds its own mark, if the closure outlives a call."""

_MAY_SHARE = frozenset({v.Unknown, v.Holds, v.Bound, v.Method})
_FILLING = ("__setitem__", "__delitem__", "write")
_GIVING = ("__getitem__", "__iter__", "__aiter__", "__enter__", "__aenter__")
_OF_EVERY_FUNCTION = frozenset({*dir(FunctionType), "__func__", "__type_params__", "__wrapped__"})
_SENTINEL = v.only(v.BARE_OBJECT)
_SEEN_THROUGH = frozenset({v.Plain, v.Text, v.Object, v.Shared, v.Holds})
_MARKED = frozenset({v.Shared, v.Method})


class Sharing:
    def __init__(self, inference: "Inference") -> None:
        self._inference = inference
        self._outside = inference.outside

    def lasting(self, values: Values, module: str, node: n.Lasting, *, is_alias: bool) -> Iterator[Value]:
        """Yields the values of a name that outlives a call, with marks for those that can change.

        `CACHE = {}` gains a mark, and a pending value for what functions put into it. With `is_alias`, as in
        `B = A`, the object keeps the identity that it has.
        """
        mark, classes = v.Shared(module, node.name), self._inference.classes
        name = (_identity_of(values) if is_alias else "") or f"{module}.{node.name}"
        is_open = any(type(each) is v.Object and self.is_changeable(each) for each in values)
        is_named = any(type(v.unwrapped(v.innermost(each))) is v.Shared for each in values)
        for value in values:
            yield value
            if type(value) is v.Holds and value.part == n.RESULT:
                continue  # each call makes its own
            if not is_named:
                yield from self._behind(value, mark, name)
            if (
                self.is_changeable(value)
                or (_is_unseen(value) and not node.only_containers)
                or (type(value) is v.Holds and self.is_changeable(v.innermost(value)))
            ):
                identity = _identity(value, name, is_open=is_open)
                yield replace(mark, identity=identity and replace(identity, is_flat=node.is_flat))
            if type(value) is v.Holds:
                yield from self._within(value, mark, unseen=not node.only_containers)
            if type(value) is v.Instance and TYPED_DICT in classes.lineage(value.id).outside:
                yield from (v.Holds(n.entry(each.field.name), mark) for each in classes.fields(value.id))
            if type(value) is v.Object and self._outside.is_mutable(value.type_name):
                yield v.Pending(v.SharedSlot(module, node.name))

    def _within(self, container: v.Holds, mark: v.Shared, *, unseen: bool) -> Iterator[v.Holds]:
        """Marks what can change inside a container, at any depth, since a shallow copy still shares that."""
        part, content = container.part, container.content
        if self.is_changeable(content) or (unseen and content == v.FOREIGN):
            yield v.Holds(part, mark)
        elif type(content) is v.Holds and content.part != n.RESULT:
            yield from (v.Holds(part, each) for each in self._within(content, mark, unseen=unseen))

    def of_captured(self, values: Values, marks: Iterable[Value]) -> Iterator[Value]:
        """Yields a closure's captured values with the closure's `marks`, unless they have marks already."""
        for mark in () if not marks or marks_in(values) else marks:
            if type(mark) is v.Shared:
                node = n.Lasting(n.NO_NODE, mark.name, only_containers=True)
                yield from self.lasting(values, mark.module, node, is_alias=False)

    def may_keep_state(self, closure: v.Closure) -> bool:
        """Tells whether the closure, or one that it has captured, has captured an object that can change.

        A closure that plainly changes a captured variable is left out, since that is a finding by itself.
        """
        program, at_import = self._inference.program, self._inference.evaluator.at_import
        if not closure.function.index or program.function(closure.function).stateful:
            return False
        if closure.captured:
            return self.is_changeable(closure.captured.value)
        functions = [closure.function]
        for function in functions:
            for node in program.function(function).captures:
                values = at_import(function.symbol, node)
                if any(map(self.is_changeable, values)):
                    return True
                functions += {each.function for each in values if type(each) is v.Closure} - {*functions}
        return False

    def _behind(self, value: Value, mark: v.Shared, name: str) -> Iterator[Value]:
        """Marks an object that has no name of its own, and that a closure, a method or a partial keeps."""
        match value:
            case v.Closure(function) if self.may_keep_state(value):
                yield v.Closure(function, v.Binding(LASTING, mark))
            case v.Holds(part, content):
                yield from (v.Holds(part, each) for each in self._behind(content, mark, name))
            case v.Bound(receiver=owner) if self.is_changeable(owner):
                yield replace(mark, identity=_identity(owner, name, is_open=False))
            case v.Method(owner, method) if self.is_changeable(owner):
                yield v.Method(replace(mark, identity=_identity(owner, name, is_open=True)), method)
            case v.Partial(function, arguments):
                for place, argument in enumerate(arguments):
                    for each in filter(
                        self.is_changeable, () if marks_in(argument.values) else argument.values
                    ):
                        own = replace(mark, identity=_identity(each, name, is_open=True))
                        marked = replace(argument, values=frozenset((each, own)))
                        yield v.Partial(function, (*arguments[:place], marked, *arguments[place + 1 :]))

    def of_descriptors(self, definitions: Iterable[Defined], name: str) -> Values:
        """Returns marks for the descriptors that class bodies bind to the name.

        Reading the attribute gives what `__get__` returns, so the attribute itself carries no mark.
        """
        owners = ((each.symbol.module, self._inference.program.class_(each.owner)) for each in definitions)
        return frozenset(
            v.Shared(module, f"{each.name}.{name}") for module, each in owners if not each.nested
        )

    def on(self, receiver: v.Instance | v.Class | None, marks: Values) -> Values:
        """Returns the marks that can be the receiver's own, going by the class in each mark's identity."""
        return frozenset([each for each in marks if receiver and self._may_be(each, receiver)])

    def _may_be(self, mark: Value, receiver: v.Instance | v.Class) -> bool:
        if type(mark) is not v.Shared or mark.identity is None:
            return True
        own, made, lineage = mark.identity.made, receiver.id, self._inference.classes.lineage
        if type(receiver) is v.Instance and receiver.origin is v.Origin.MADE:
            return own == made
        return own is not None and (made in lineage(own).classes or own in lineage(made).classes)

    def unaccompanied(self, values: Values) -> Values:
        """Returns an instance for each mark whose object is missing from the values, as after a relay."""
        marked = {class_of_mark(each) for each in values if type(each) is v.Shared and each.name}
        present = {each.id for each in values if type(each) is v.Instance}
        return frozenset(v.Instance(each) for each in marked - present if each)

    def method_of(self, mark: v.Shared, name: str) -> Iterable[Value]:
        """Returns the mark as it goes with a call of the shared object's attribute `name`.

        A method acts on the object itself. Any other callable that is kept there acts on a part of it.
        """
        own, of_part = v.Method(mark, name), v.Method(as_part(mark), name)
        if not (made := class_of_mark(mark)):
            return (own,)
        classes, instance = self._inference.classes, v.Instance(made)
        lookup = classes.lookup(made, name)
        if lookup.stored or lookup.fields:
            return (of_part,)
        if lookup.definitions:
            defined = self._inference.members.defined(instance, lookup)
            return (own if all(map(_is_method, defined)) else of_part,)
        if (
            not mark.name
            or classes.lineage(made).uncertain
            or classes.lookup(made, "__getattr__").definitions
        ):
            return (of_part,)
        return own, v.Pending(v.FieldSlot(instance, name), (v.MarkStep(of_part),))

    def is_inert(self, mark: Value) -> bool:
        """Whether the object is one that only an assignment to an attribute can change, as a sentinel is."""
        classes, made = self._inference.classes, class_of_mark(mark)
        if made is None:
            return False
        lineage = classes.lineage(made)
        is_plain = classes.is_enum(made) or not (lineage.outside or lineage.uncertain)
        return is_plain and not (classes.fitting(made, _FILLING) or classes.attributes(made))

    def has_no_parts(self, mark: v.Shared) -> bool:
        if is_flat(mark):
            return True
        made = class_of_mark(mark)
        return made is not None and self.is_inert(mark) and not self._inference.classes.fitting(made, _GIVING)

    def other_than(self, values: Values, known: Values) -> Values:
        """The values where an `is` has shown them not to be the known object."""
        name = _identity_of(known)
        if is_sentinel(known):
            values -= _SENTINEL
        values -= {each for each in known if _is_made_as(each, name)}
        return self._inference.steps.take(values, v.UnsharedStep(name)) if name else values

    def unshared(self, value: Value, step: v.UnsharedStep) -> Iterable[Value]:
        if type(value) is v.Pending and not (step.name and type(value.slot) is v.ArgumentSlot):
            passed = value.passed if step.name else None
            return [replace(each, passed=passed) for each in self._inference.widening.further(value, step)]
        is_meant = type(value) is v.Shared and step.name in ("", value.identity and value.identity.name)
        return () if is_meant else (value,)

    def is_changeable(self, value: Value) -> bool:
        if type(value) is v.Instance:
            return _is_made(value) and not self._inference.classes.lookup(value.id, "__get__").definitions
        return type(value) is v.Object and self._outside.is_mutable(value.type_name)

    def may_change(self, value: Value) -> bool:
        """Tells whether the value may be a mutable object.

        Plain data of no known kind may be, since a list inside another container is kept as that.
        """
        return value == v.PLAIN or type(value) is v.Pending or self.is_changeable(value)

    def without_idle_marks(self, values: Values) -> Values:
        """Drops the marks if none of the values can change, as for a number read from a shared object.

        The mark of a container that can be filled is always kept.
        """
        if v.Shared not in map(type, values):
            return values
        if any(type(each) in _MAY_SHARE or _is_made(each) or self.may_change(each) for each in values):
            return values
        return frozenset(each for each in values if type(each) is not v.Shared or can_be_filled(each))


def _is_method(member: Value) -> bool:
    is_described = type(member) is v.Described and member.role in (n.Role.STATIC, n.Role.CLASS)
    return is_described or type(member) is v.Closure


def _identity(value: Value, name: str, *, is_open: bool) -> v.Identity | None:
    if type(value) is v.Instance and value.origin is v.Origin.MADE:
        return v.Identity(name, value.id)
    is_builtin = type(value) is v.Object and value.type_name.startswith(v.BUILT_IN)
    is_container = type(value) is v.Holds and value.part.kind in n.ITEM_KINDS
    return v.Identity(name, None, can_be_filled=is_open) if is_builtin or is_container else None


def _identity_of(values: Values) -> str:
    """The name of the one shared object that the values stand for, if they do."""
    names = {each.identity.name if each.identity else "" for each in values if type(each) is v.Shared}
    return names.pop() if len(names) == 1 else ""


def mark_of_attribute(function: v.Closure, name: str, *, called: bool) -> v.Shared | None:
    """Returns the mark for an attribute such as `count.calls`, which lasts as long as the function does.

    It is None for a nested function, for an attribute that is called, and for one that all functions have.
    """
    symbol = function.function.symbol
    is_own = not (called or function.function.index or name in _OF_EVERY_FUNCTION)
    return v.Shared(symbol.module, f"{symbol.key.name}.{name}") if is_own else None


def is_sentinel(values: Values) -> bool:
    """Whether they stand for a bare `object()`."""
    return values - marks_in(values) == _SENTINEL


def class_of_mark(mark: Value) -> v.ClassId | None:
    return mark.identity.made if type(mark) is v.Shared and mark.identity else None


def can_be_filled(mark: Value) -> bool:
    return type(mark) is v.Shared and mark.identity is not None and mark.identity.can_be_filled


def is_flat(mark: v.Shared) -> bool:
    return mark.identity is not None and mark.identity.is_flat


def as_part(value: Value) -> Value:
    """Turns the mark of a shared object into the mark of its parts. Any other value is returned as it is."""
    return v.Shared(value.module, value.name) if type(value) is v.Shared and value.identity else value


def unshared_at(values: Values, part: n.Part) -> Values:
    """Returns a shallow copy's values without the marks at `part`, as after `copy["rows"] = []`."""
    marked = [each for each in values if type(each) is v.Holds and type(each.content) is v.Shared]
    values = values.difference(each for each in marked if each.part == part)
    anywhere = [each for each in marked if each.part.kind is n.PartKind.VALUE]
    if part.kind is not n.PartKind.ENTRY or not anywhere:
        return values
    spared = frozenset.intersection(*(n.keys_left_out(each.part) for each in anywhere)) | {str(part.label)}
    return values.difference(anywhere).union(v.Holds(n.value_but(spared), each.content) for each in anywhere)


def without_outer_marks(values: Values) -> Values:
    """Drops the marks of a shared dict itself, for a copy of it, if each part that can change is marked."""
    contents = [each.content for each in values if type(each) is v.Holds]
    is_dict = {each for each in values if type(each) is v.Object} == {v.DICT}
    is_written_out = all(type(each) in _SEEN_THROUGH for each in contents)
    others = (each for each in values if type(each) not in (v.Object, v.Holds, v.Shared))
    if is_dict and is_written_out and all(map(_is_filled_later, others)):
        return frozenset(each for each in values if not can_be_filled(each))
    return values


def _is_filled_later(value: Value) -> bool:
    return type(value) is v.Pending and type(value.slot) is v.SharedSlot


def part_marks(values: Values) -> Values:
    return frozenset(map(as_part, marks_in(values)))


def _is_made(value: Value) -> bool:
    return type(value) is v.Instance and value.origin is not v.Origin.HANDED_IN


def _is_made_as(value: Value, name: str) -> bool:
    """Tells whether the value is the instance that the statement of the variable `name` makes."""
    symbol = value.site.symbol if type(value) is v.Instance and value.site else None
    return symbol is not None and name == f"{symbol.module}.{symbol.key.name}"


def _is_unseen(value: Value) -> bool:
    """Tells whether the value is unknown, or is computed from an argument that has not yet arrived."""
    is_computed = type(value) is v.Pending and type(value.slot) is v.ArgumentSlot and bool(value.steps)
    return is_computed or type(value) is v.Unknown


def shared_fields(callees: Values) -> Values:
    """Returns the fields that the callees' receiver, a shallow copy, still shares with its original."""
    owners = (each.owner for each in callees if type(each) is v.Method)
    return frozenset(
        [each for each in owners if type(each) is v.Holds and each.part.kind is n.PartKind.ATTRIBUTE]
    )


def has_mark(values: Values) -> bool:
    """Whether a shared object is among these, or inside one of them."""
    return v.Shared in map(type, map(v.innermost, values))


def marks_in(values: Values) -> Values:
    """Returns the marks among the values, including a mark that is the owner of a `Method`."""
    if _MARKED.isdisjoint(map(type, values)):
        return v.NO_VALUE
    return frozenset([each for each in map(v.unwrapped, values) if type(each) is v.Shared])
