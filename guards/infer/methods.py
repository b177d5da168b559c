"""What the methods of containers, strings and other outside objects return, and what they take in."""

from collections.abc import Iterable, Iterator, Set
from functools import partial
from typing import TYPE_CHECKING

from guards.catalogue.behaviour import Trait
from guards.infer import values as v
from guards.infer.arguments import each_alone
from guards.infer.sets import mixed
from guards.infer.sharing import marks_in
from guards.infer.values import Arguments, Value, Values
from guards.ir import nodes as n
from guards.ir.uses import CHANGING_METHODS

if TYPE_CHECKING:
    from guards.infer.inference import Inference

_ADVANCING = frozenset({"__anext__", "__next__", "asend", "athrow", "send", "throw"})
_TAKING = _ADVANCING | {"get", "pop", "setdefault", "popleft", "get_nowait", "__getitem__"}
_PAIRING = frozenset({"items", "most_common", "popitem"})
_COPYING = frozenset(
    {"copy", "new_child", "union", "intersection", "difference", "symmetric_difference", "__iter__"}
)
_UNITING = ("union", "symmetric_difference")
_COPY = v.AttributeStep("copy", called=True)
_VIEWING = frozenset({"keys", "values", "elements", "get_ready", "static_order"})
CONTAINER_METHODS = _TAKING | _PAIRING | _COPYING | _VIEWING

ADDING_ONE = frozenset({"add", "append", "appendleft", "insert", "put", "put_nowait"})
ADDING_MANY = frozenset({"extend", "extendleft", "symmetric_difference_update", "update"})
ADDING_AT_KEY = frozenset({"setdefault", "__setitem__"})

STACKING = frozenset({"enter_context", "enter_async_context"})
"""The methods of an `ExitStack` that do what `with` does."""

_SPLITTING = frozenset({"split", "rsplit", "splitlines", "partition", "rpartition"})
_COUNTING = frozenset({"count", "find", "index", "rfind", "rindex", "startswith", "endswith", "bit_length"})
GETATTR = v.Outside("builtins.getattr")
_MAKING_ANOTHER = frozenset(
    {
        "model_validate",
        "model_validate_json",
        "model_construct",
        "model_copy",
        "parse_obj",
        "_make",
        "_replace",
    }
)
_AS_MAPPING = ("_asdict", "model_dump")
_JSON = v.Text("json")
KEYS_VIEW = v.Object("collections.abc.KeysView")


def dumps(traits: Set[Trait], arguments: Arguments) -> bool:
    """Whether a call of what has these traits writes out a model, so that each set becomes a list."""
    return Trait.DUMPS in traits or (Trait.DUMPS_IN_MODE in traits and _JSON in v.given_as("mode", arguments))


def notable_by_name(name: str) -> v.Pending:
    """Returns a pending value for what is notable in the attribute `name` of any object."""
    return v.Pending(v.FieldSlot(None, name), (v.NOTABLE,))


class Methods:
    def __init__(self, inference: "Inference") -> None:
        self._inference = inference
        self._widening = inference.widening

    def result(self, method: v.Method, arguments: Arguments) -> Iterable[Value]:
        inference, owner, name = self._inference, method.owner, method.name
        if name in STACKING and arguments:
            return inference.items.take(arguments[0].values, n.ENTERED)
        match owner:
            case v.Shared() if inference.shared_parts.are_served(owner, [name]):
                return ()
            case v.Holds() | v.Shared() | v.Home() | v.Unordered():
                return self._contents(v.only(owner), name, arguments)
            case v.Object(type_name):
                entry = inference.outside.member(type_name, name)
                if type_name.startswith(v.BUILT_IN) and not inference.outside.behaviour.result(entry.name):
                    typed = inference.transfer.typed(entry.returns, owner) if entry.returns else ()
                    return (*typed, *self._of_container(owner, name, arguments))
                return inference.transfer.of_entry(entry, owner, arguments, None)
            case v.Text() | v.Plain():
                return self._of_text(owner, name)
            case v.HandedIn(typed):
                return (v.HandedIn(typed, derived=True), *self._by_name(name, arguments))
            case v.Instance():
                if inference.classes.lookup(owner.id, name).definitions:
                    return ()
                fields = self._as_mapping(owner, name, arguments)
                bases = map(v.Object, inference.classes.lineage(owner.id).outside)
                is_mapping = any(map(inference.sets.is_mapping, bases))
                defaults = self._by_name(name, arguments) if is_mapping and name in _TAKING else ()
                return (v.GRANT, *fields, *defaults, *self._held_by(owner, name, arguments))
            case v.FAR:
                matched = () if name in CONTAINER_METHODS else self._of_namesakes(name, arguments)
                return (*matched, *self._by_name(name, arguments))
            case v.Unknown():
                found = [owner if name in CONTAINER_METHODS else self._widening.part_of(owner)]
                found += self._of_namesakes(name, arguments) if v.is_matched_by_name(owner) else ()
                return (*found, *self._by_name(name, arguments), *inference.transfer.holding_any(arguments))
        return (v.FOREIGN,)

    def _of_namesakes(self, name: str, arguments: Arguments) -> Iterator[Value]:
        """Yields pending values for what is notable in the results of all the methods of this name."""
        for given in ((), *each_alone(arguments, partial(filter, self._is_telling))):
            yield v.Pending(v.FieldSlot(None, name), (v.CallStep(given), v.NOTABLE))

    def _is_telling(self, argument: Value) -> bool:
        """Whether it is a set, a handle or a shared object, or is what a call has yet to fill in."""
        is_open = type(argument) is v.Pending and type(argument.slot) is v.ArgumentSlot and not argument.steps
        return is_open or type(argument) is v.Shared or self._widening.is_notable(argument)

    def _of_text(self, owner: Value, name: str) -> Iterable[Value]:
        if name in _SPLITTING:
            return v.LIST, v.Holds(n.ELEMENT, v.TEXT)
        if name in _COUNTING or name.startswith("is"):
            return (v.NUMBER,)
        if owner == v.PLAIN:
            return (v.PLAIN,)
        return (
            (v.TEXT, self._widening.blurred(owner))
            if type(owner) is v.Text or owner == v.TEXT
            else (v.NUMBER,)
        )

    def _of_container(self, owner: v.Object, name: str, arguments: Arguments) -> Iterator[Value]:
        if name in ("copy", "new_child"):
            yield owner
        elif name in ("values", "most_common", "elements", "__iter__"):
            yield v.ITERATOR if name == "__iter__" else v.TUPLE
            yield from self._inference.sets.order_from(v.only(owner), v.Unordered(None))
        elif name in _COUNTING:
            yield v.NUMBER
        elif name not in _COPYING and name not in ("keys", "items"):
            yield v.PLAIN
        if name == "new_child":
            yield from self._inference.transfer.holding_any(arguments)
        elif name in _COPYING:
            for argument in arguments:
                given = self._inference.items.elements(argument.values)
                given = self._inference.items.elements(given) if argument.unpacked else given
                yield from self._widening.hold(n.ELEMENT, given)
                yield from mixed(v.only(owner), given) if name in _UNITING else ()
        yield from self._by_name(name, arguments)

    def _by_name(self, name: str, arguments: Arguments) -> Iterator[Value]:
        """Yields what a method gives whatever its receiver holds, such as the default in `get(key, 0)`."""
        positional = [each.values for each in arguments if each.keyword is None]
        if name in ("keys", "items") and not arguments:
            yield KEYS_VIEW
        elif name in ("get", "pop", "setdefault") and len(arguments) == 2:
            yield from positional[1] if len(positional) == 2 else v.given_as("default", arguments)
        elif name in ("get", "setdefault") and len(arguments) == len(positional) == 1:
            yield v.NONE
        elif name == "replace" and v.NONE in v.given_as("tzinfo", arguments):
            yield v.NAIVE
        elif name in _COPYING:
            yield from (
                each
                for values in positional
                for each in values
                if type(each) is v.Object and self._inference.sets.is_set(each)
            )

    def _contents(self, held: Values, name: str, arguments: Arguments) -> Iterable[Value]:
        """What a method of a list or a dict gives back of what is in it."""
        items, hold = self._inference.items, self._widening.hold
        if name in _TAKING:
            keys = arguments[0].values if arguments else v.NO_VALUE
            parts = {n.entry(each.text) if type(each) is v.Text else n.VALUE for each in keys} or {n.VALUE}
            return v.NO_VALUE.union(*(items.take(held, part) for part in parts))
        orders = [each for each in held if type(each) is v.Unordered]
        if name in _COPYING:
            return items.take(held, n.SLICE) if name in ("copy", "__iter__") or not orders else ()
        if name in _VIEWING:
            found = hold(n.ELEMENT, items.take(held, n.VALUE if name == "values" else n.ELEMENT))
        elif name in _PAIRING:
            found = hold(n.position(0), items.elements(held)) | hold(n.position(1), items.take(held, n.VALUE))
            found = found if name == "popitem" else hold(n.ELEMENT, found)
        else:
            return ()
        row = n.ITEM if name in _PAIRING else None
        return found | {
            v.Unordered(each.site, name not in ("values", "most_common"), each.lister, row=row)
            for each in orders
        }

    def is_dump(self, record: v.Instance | v.Class, name: str, arguments: Arguments) -> bool:
        outside, bases = self._inference.outside, self._inference.classes.lineage(record.id).outside
        traits = {one for each in bases for one in outside.behaviour.traits(outside.member(each, name).name)}
        return dumps(traits, arguments)

    def _as_mapping(self, record: v.Instance | v.Class, name: str, arguments: Arguments) -> Iterable[Value]:
        if name not in _AS_MAPPING:
            return ()
        is_plain = self.is_dump(record, name, arguments)
        return [v.DICT] if is_plain else self._inference.attributes.as_mapping([record])

    def bound_to_first(self, name: str, arguments: Arguments) -> Values:
        """`dict.update(self, rows)` in a subclass calls what `super().update(rows)` would."""
        first, borrowed = v.all_given(arguments[:1]), self._inference.members.borrowed
        bound = [one for each in first if not v.is_handed_in(each) and (one := borrowed(name, each))]
        return marks_in(first).union(bound) if bound else v.NO_VALUE

    def inherited(self, method: v.Inherited, arguments: Arguments) -> Iterator[Value]:
        inference, receiver, name = self._inference, method.receiver, method.name
        if name == "__new__":
            classes = arguments[0].values if arguments else v.NO_VALUE
            yield from inference.transfer.records.instances_made(
                classes,
                by_metaclass=method.base != "builtins.object" and method.base.endswith(("type", "Meta")),
            )
            return
        if name == "__getattribute__":
            yield from inference.calls.result(v.only(GETATTR), (v.Argument(v.only(receiver)), *arguments))
            return
        yield from self._as_mapping(receiver, name, arguments)
        if name in _MAKING_ANOTHER or (isinstance(receiver, v.Class) and name != "__init_subclass__"):
            yield receiver if isinstance(receiver, v.Instance) else v.Instance(receiver.id, v.Origin.ANY)
        yield from self.result(v.Method(v.Object(method.base), name), arguments)
        if isinstance(receiver, v.Instance):
            yield from self._held_by(receiver, name, arguments)
            yield from self._from_hooks(receiver, method.base)

    def _from_hooks(self, receiver: v.Instance, base: str) -> Iterable[Value]:
        """A visitor's `visit` gives what its `visit_Name` returns."""
        inference, behaviour = self._inference, self._inference.outside.behaviour
        if Trait.GIVES_HOOK_RESULTS not in behaviour.traits(base):
            return ()
        called = inference.classes.fitting(receiver.id, behaviour.hooks_of(base) or ("[!_]*",))
        hooks = (each for name in called for each in inference.calls.special_methods(v.only(receiver), name))
        return inference.transfer.from_hooks(hooks, sets=True)

    def _held_by(self, receiver: v.Instance, name: str, arguments: Arguments) -> Iterator[Value]:
        """What a method that an instance has from an outside container gives back of what is in it."""
        inference = self._inference
        if name in CONTAINER_METHODS:
            held = inference.items.contents(receiver) | inference.items.served(receiver)
            yield from self._contents(frozenset(held), name, arguments)
            if name in ("keys", "items", "values"):
                yield from inference.sets.order_from(v.only(receiver), v.Unordered(None, name != "values"))
            if name in _TAKING and arguments and inference.classes.may_be_record(receiver.id):
                for key in arguments[0].values:
                    yield from inference.items.fields_at(
                        receiver, n.entry(key.text) if type(key) is v.Text else n.VALUE
                    )

    def added_by(self, receivers: Values, name: str, arguments: Arguments, site: v.Site | None) -> set[Value]:
        """What a call of the method puts into a receiver that is not a first-party object."""
        inference, hold = self._inference, self._widening.hold
        if all(
            type(each) in (v.Instance, v.Class, v.Module, v.Outside, v.Shared, v.Super) for each in receivers
        ):
            return set()
        positional = [each.values for each in arguments if each.keyword is None]
        if name in ADDING_ONE and positional:
            element = positional[0 if name == "put" else -1]
            return hold(n.ELEMENT, element) | mixed(receivers, element)
        if name in ADDING_AT_KEY and len(positional) == 2:
            return hold(n.KEY, positional[0]) | hold(n.VALUE, positional[1])
        if name in ADDING_MANY or name == "__init__":
            found = (
                inference.transfer.mappings.mapping(arguments) if name in ("update", "__init__") else set()
            )
            mappings = filter(inference.sets.is_mapping, receivers)
            ordered = self._with_copies(receivers) if site else frozenset(mappings)
            for values in positional:
                elements = inference.items.elements(values)
                found |= hold(n.ELEMENT, elements) | mixed(receivers, elements)
                found.update(inference.sets.filled(ordered, values, site))
            return found
        is_foreign = any(
            type(each) is v.Unknown or (type(each) is v.Object and not each.type_name.startswith(v.BUILT_IN))
            for each in receivers
        )
        if is_foreign and name in CHANGING_METHODS:
            return set(inference.transfer.holding_any(arguments))
        objects = (each for each in receivers if type(each) is v.Object) if is_foreign else ()
        if any(inference.outside.member(each.type_name, name).mutates for each in objects):
            return set(self._handles_among(v.all_given(arguments)))
        return set()

    def _with_copies(self, receivers: Values) -> Values:
        """The receivers, with what a class's own text shows of one such as `self.base.copy()`."""
        copies = (each for each in receivers if type(each) is v.Pending and _COPY in each.steps)
        return receivers | self._inference.members.as_described(frozenset(copies))

    def _handles_among(self, given: Values) -> Iterator[Value]:
        """Yields unknown values for the handles in `given`, and for those made by a class: `type=Path`.

        Only handles are kept: the receiver may pass for whatever it holds, which would mislead for a set or a
        first-party object.
        """
        made = self._inference.calls.again((each for each in given if type(each) is v.Outside), ())
        handles = frozenset(filter(self._widening.is_handle, given | made))
        return self._inference.transfer.holding_any((v.Argument(handles),))
