"""Reads the uses of one piece of code, and places their effects."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import filterfalse
from typing import Any

from msgspec.structs import replace

from guards.infer import operations as o
from guards.infer import values as v
from guards.infer.effects import Effect, Placed, Reads, Releases, Sink, Way, When
from guards.infer.frames import Frame
from guards.infer.inference import Inference
from guards.infer.items import named_entries
from guards.infer.operations import Operation
from guards.infer.outside import TRUSTED
from guards.infer.perform.outcome import as_mentions
from guards.infer.perform.outside_calls import setting_names
from guards.infer.perform.performer import Performer
from guards.infer.perform.protocols import Protocols
from guards.infer.perform.references import References
from guards.infer.points import Mode, Specialisation, Statement
from guards.infer.sets import has_order, is_mapping_order
from guards.infer.sharing import can_be_filled, marks_in
from guards.infer.values import Values
from guards.ir import nodes as n
from guards.ir import uses as u
from guards.ir.uses import Exposure, Holder, Use

_MAY_BE_ITERATORS = (v.Shared, v.Object, v.Pending)
_ONLY_IMPLICIT = frozenset({"__bool__", "__eq__", "__lt__", "__contains__", "__hash__", "__await__"})
"""These operations pass no value that making the instance has not accounted for."""
_SUBSCRIPTING = ("__getitem__", "__setitem__", "__delitem__")
_BY_PLACE = (Exposure.POSITION, Exposure.FIRST)
_INERT = frozenset({v.Plain, v.Text, v.HandedIn, v.Omitted, v.Given})
_NUMBERS = frozenset({v.NUMBER, v.Plain(n.Scalar.NONZERO)})
_SINGLE_DISPATCH = v.Outside("functools.singledispatch")
_SEED = (v.Argument(v.only(v.NUMBER)),)
_MAY_CONSTRUCT = frozenset({v.Class, v.Pending, v.Partial, v.Unknown})


class Reading:
    """The effects of uses in one frame. Has a method for each kind of use, by its name."""

    def __init__(
        self, inference: Inference, performer: Performer, frame: Frame, code: Specialisation | Statement
    ) -> None:
        self._inference = inference
        self._performer = performer
        self._frame = frame
        self._values = frame.values
        self._code = code
        self._is_root = code.root if isinstance(code, Statement) else code.mode is Mode.ROOT
        self._elsewhere = isinstance(code, Specialisation) and code.elsewhere
        self._references = References(inference, performer, frame)
        self._protocols = Protocols(inference, frame)
        self._opacity = inference.opacity
        self._replaying = performer.replaying
        self._offset = 0
        self._loops = 0
        self.placed: set[Placed] = set()

    def read(self, uses: Sequence[Use], *, defers: bool = False) -> None:
        """Places the effects of the uses that the arguments do not rule out.

        With `defers`, a use behind a proviso may wait as a `Branch`. `uses` must then be all the function's.
        """
        may_pass = self._inference.branches.may_pass
        for index, use in enumerate(uses):
            if not use.guards or may_pass(self._frame, use.guards):
                self._offset = use.offset
                if not (defers and use.guards and use.guards[-1].of_attribute and self._defers(use, index)):
                    _READERS[type(use)](self, use)
            elif type(use) is u.Names:
                self._ruled_out(use)
            self._loops += type(use) is u.Loops

    def _ruled_out(self, use: u.Names) -> None:
        """Notes that an authority is named in a branch that cannot run.

        Its value may still seem to get to a call, and that call must not be charged in place of the name.
        """
        names = (each.name for each in self._values[use.node] if type(each) is v.Outside)
        for entry in map(self._inference.outside.entry, names):
            if entry.rule and not use.called:
                self.placed.add(Placed(use.offset, Sink(entry.rule, entry.name, when=When.NEVER)))

    def _defers(self, use: Use, index: int) -> bool:
        """`if self.at is None: self.at = now()` waits until it is known what the attribute holds."""
        if type(use) not in (u.Names, u.Calls, u.Stores) or not isinstance(self._code, Specialisation):
            return False
        pending = self._inference.branches.awaited(self._frame, use.guards[-1])
        self._do(o.Branch(pending, self._code, index))
        return bool(pending)

    def read_aside(self, uses: Iterable[Use], *, mentioning: bool) -> None:
        """Reads the uses of a parameter's default. Loops are skipped, since a `Loop` could not find them."""
        outer, self.placed = self.placed, set()
        self.read([each for each in uses if type(each) is not u.Loops])
        if mentioning:
            self.placed = {
                Placed(each.offset, effect) for each in self.placed for effect in as_mentions([each.effect])
            }
        self.placed |= outer

    def read_implicit(self, uses: Iterable[Use]) -> None:
        for use in uses:
            if self._inference.branches.may_pass(self._frame, use.guards):
                self._offset = use.offset
                if type(use) is u.Operates:
                    self._operate(use)
                    if use.methods[0] in _SUBSCRIPTING and use.arguments:
                        self._do(o.Operate(_objects(self._values[use.arguments[0]]), u.AS_INDEX))
                elif type(use) is u.Iterates:
                    self._do(o.Iterate(_objects(self._values[use.node])))

    def add(self, effects: Iterable[Effect]) -> None:
        offset = self._offset
        self.placed.update([Placed(offset, each) for each in effects])

    def _do(self, operation: Operation) -> None:
        if operation.subject:
            self.add(self._performer.effects(operation))

    def _mention(self, operation: Operation) -> None:
        if operation.subject:
            self.add(as_mentions(self._performer.effects(operation)))

    def _runs_elsewhere(self, use: u.Names | u.Passes | u.Calls) -> bool:
        if not use.given_to:
            return use.returned and self._elsewhere
        opacity, frame = self._opacity, self._frame
        return (
            (use.returned and self._elsewhere)
            or opacity.is_opaque(frame, use.given_to)
            or opacity.forwards(frame, use.given_to)
        )

    def Names(self, use: u.Names) -> None:
        values = self._values[use.node]
        if self._runs_elsewhere(use) and any(map(self._opacity.is_function, values)):
            self.add(self._replaying.lost_changes(self._frame, values))
            return
        effects = self._references.effects(use.node, called=use.called, as_data=use.as_data)
        name = n.last_name(self._frame.nodes[use.node]) if use.optional else None
        self.add([_if_present(each, name) for each in effects] if name else effects)
        if use.passed and not self._references.declaration(use.node):
            self._mention(o.Open(_objects(values), arity=use.arity))

    def Passes(self, use: u.Passes) -> None:
        values = self._values[use.node]
        if self._runs_elsewhere(use):
            self.add(self._replaying.lost_changes(self._frame, values))
            return
        if self._inference.outside.duties:
            steps = filter(self._inference.duties.runs_elsewhere, values)
            self.add(self._replaying.lost_changes(self._frame, steps))
        self._mention(o.Open(_objects(values), arity=use.arity))

    def Combines(self, use: u.Combines) -> None:
        values = self._values[use.node]
        if not values or not all(type(each) is v.Alias or self._opacity.is_function(each) for each in values):
            self.add(self._references.effects(use.node))

    def Calls(self, use: u.Calls) -> None:
        frame = self._frame
        call = frame.nodes[use.node]
        assert isinstance(call, n.Call)
        callees, arguments = (
            self._inference.duties.callees(frame, call.callee),
            frame.arguments(call.arguments),
        )
        if declared := self._references.declaration(call.callee):
            self.add([replace(declared, when=When.RUN)] if declared.rule != TRUSTED else [])
            callees = frozenset(each for each in callees if type(each) in (v.Outside, v.Marker))
        elsewhere = self._runs_elsewhere(use)
        if elsewhere and any(each == v.Outside("functools.partial") for each in callees):
            return
        if self._opacity.is_opaque(frame, call.callee):
            arguments = self._opacity.without_functions(arguments)
        if use.reseeded and all(type(each) is v.Outside for each in callees):
            arguments = _SEED
        self.add(self._replaying.late_steps(frame, call))
        self._registers(frame.nodes[call.callee])
        for store in self._protocols.stores(callees, arguments):
            self._do(store)
        arguments = self._protocols.arguments(call, callees, arguments)
        site = None if _MAY_CONSTRUCT.isdisjoint(map(type, callees)) else frame.site_of(call)
        on_fresh = use.holder is Holder.FRESH
        as_key = use.as_key or self._protocols.is_unused("__repr__")  # an address counts where it is shown
        invoke = o.Invoke(callees, arguments, site, on_fresh, use.ties, as_key, use.in_message, elsewhere)
        if use.fill:
            invoke = replace(invoke, fills=self._inference.fills.filled_by(frame, use))
        callee = frame.nodes[call.callee]
        if type(callee) is n.Attribute and any(map(v.is_vague, callees)):
            self._call_far_method(invoke, callee)
        else:
            self._do(invoke)

    def _call_far_method(self, invoke: o.Invoke, method: n.Attribute) -> None:
        """A vague callee has lost the method's name, so the call waits for its receivers instead."""
        receivers = self._values[method.base]
        far: Values = frozenset(each for each in receivers if type(each) is v.Pending)
        near = self._inference.steps.take(receivers - far, v.AttributeStep(method.name, called=True))
        if any(map(v.is_vague, far)):  # they were thinned, so they may be all that went into them
            named = frozenset(filter(_may_be_named, far))
            far = named | self._inference.steps.take(far - named, v.UnsharedStep())
        self._do(replace(invoke, subject=far, method=method.name))
        self._do(replace(invoke, subject=near | {each for each in invoke.subject if type(each) is v.Marker}))

    def _registers(self, callee: n.Node) -> None:
        """To add to a `singledispatch` function changes it. Its own module's top level only sets it up."""
        if type(callee) is not n.Attribute or callee.name != "register":
            return
        outcome = self._performer.outcome()
        for owner in map(v.innermost, self._values[callee.base]):
            if (
                type(owner) is v.Closure
                and not owner.function.index
                and (self._frame.call or owner.function.symbol.module != self._frame.code.id.module)
            ):
                self._performer.changing.writes(self._inference.program.name(owner.function.symbol), outcome)
        self.add(outcome.effects)

    def Operates(self, use: u.Operates) -> None:
        """Adds what special methods do with these operands. Making the instance has already reached them."""
        subject = self._values[use.node]
        if use.methods[0] == "__contains__" and v.Shared in map(type, subject):
            self._looks_in(subject, use)
        if use.methods[0] in ("__mod__", "__imod__"):
            self._interpolates(subject, self._values[use.arguments[0]])
        if use.methods[0] in _ONLY_IMPLICIT:
            return
        kinds = set(map(type, subject))
        given = {type(each) for node in use.arguments for each in self._values[node]} - _INERT
        if use.methods[0] == "__getitem__":
            given.discard(v.Pending)
            self._selects_by(self._values[use.arguments[0]])
        asks_keys = use.methods == u.UNPACKING and v.Instance in kinds  # which is no special method
        asks_class = use.methods[0] in ("__getitem__", "__instancecheck__") and v.Class in kinds
        if (
            asks_keys
            or asks_class
            or v.Shared in kinds
            or (given and (v.Instance in kinds or v.Pending in kinds))
        ):
            self._operate(use)

    def _selects_by(self, keys: Values) -> None:
        """Exposes the order of a list that is a subscript, since `frame[columns]` takes that order."""
        lists = (v.innermost(each) for each in keys if v.LIST in keys or type(each) is v.Holds)
        self._do(
            o.Expose(frozenset(each for each in lists if has_order(each, mappings=False)), Exposure.POSITION)
        )

    def _looks_in(self, shared: Values, use: u.Operates) -> None:
        """`in` uses up an iterator, and a cache may note what it was asked for."""
        self._do(o.Iterate(frozenset(each for each in shared if type(each) in _MAY_BE_ITERATORS)))
        self._operate(replace(use, methods=use.methods[:1]))

    def _interpolates(self, template: Values, given: Values) -> None:
        """`template % given` takes the entries of a mapping by name. With a set, it is no remainder."""
        if v.TEXT not in template and v.Text not in map(type, template):
            is_set = self._inference.sets.is_set
            given = frozenset(each for each in given if type(each) is v.Object and is_set(each))
        self._do(o.Expose(_objects(frozenset(filterfalse(is_mapping_order, given))), Exposure.MESSAGE))

    def _operate(self, use: u.Operates) -> None:
        arguments = tuple(v.Argument(self._values[each]) for each in use.arguments)
        self._do(o.Operate(_objects(self._values[use.node]), use.methods, arguments))

    def Iterates(self, use: u.Iterates) -> None:
        values = self._values[use.node]
        if v.Shared in map(type, values):
            self._do(o.Iterate(values))

    def Exposes(self, use: u.Exposes) -> None:
        values = _objects(self._values[use.node])
        if use.exposure in _BY_PLACE:  # a list that has no order is never left in a slot
            values = frozenset(each for each in values if type(each) is not v.Pending or each.steps)
        self._do(o.Expose(values, use.exposure, by_repr=use.by_repr))

    def Stores(self, use: u.Stores) -> None:
        owners, value, on_receiver = (
            self._values[use.node],
            self._values[use.value],
            use.holder is Holder.RECEIVER,
        )
        if self._inference.fills.only_remembers(self._frame, use) or self._only_orders(use):
            owners -= marks_in(owners)
        new = self._protocols.being_made(owners, use.node)
        for name, values in named_entries(value) if use.name == u.BY_ENTRY else [(use.name, value)]:
            self._do(o.Store(owners - new, name, values, on_receiver, deletes=use.deletes, bypass=use.bypass))
            self._do(o.Store(new, name, values, on_receiver, is_setup=True))
        for store in self._protocols.kept_by_descriptor(value) if use.name is None else ():
            self._do(store)

    def _only_orders(self, use: u.Stores) -> bool:
        """Tells whether the store only stands for the keys that a read may add to a `defaultdict`.

        The attribute may well be no `defaultdict`, so this is no change to a shared object.
        """
        node = self._frame.nodes[use.value]
        return type(node) is n.OrderOf and node.growth is n.Growth.READ

    def Changes(self, use: u.Changes) -> None:
        self._do(o.Change(self._values[use.node], self._values[use.content]))

    def Grows(self, use: u.Grows) -> None:
        if not use.in_place:
            return
        subject, addend = _objects(self._values[use.node]), self._values[use.addend]
        is_number = not _NUMBERS.isdisjoint(addend) and (addend <= _NUMBERS or use.operator == "sub")
        by_number = is_number and use.operator != "mul" and v.Object not in map(type, addend)
        if v.LIST in subject and marks_in(addend):
            self._do(o.Iterate(addend))
        content = frozenset(each for each in addend if type(each) is v.Holds)
        self._do(o.Change(subject, content, only_containers=v.LIST not in addend, by_number=by_number))

    def Rebinds(self, use: u.Rebinds) -> None:
        outcome = self._performer.outcome()
        self._performer.changing.writes(f"{self._frame.code.id.module}.{use.name or v.ANY_NAME}", outcome)
        self.add(outcome.effects)

    def Imports(self, use: u.Imports) -> None:
        outcome = self._performer.outcome()
        self._performer.naming.imports(use, self._frame.code.id.module, outcome)
        self.add(outcome.effects)

    def Keeps(self, use: u.Keeps) -> None:
        values = self._values[use.node]
        if isinstance(self._code, Statement):
            self._kept_by_module(values, use)
        if self._is_root:
            if use.as_variable:  # a mapping is there for looking things up, and its readers are checked
                values = frozenset(each for each in values if not is_mapping_order(v.innermost(each)))
            if use.privately:
                orders = frozenset(each for each in values if has_order(v.innermost(each), mappings=True))
                self._do(o.Expose(frozenset(map(v.innermost, orders)), Exposure.PRIVATE))
                values -= orders
            if not (use.as_variable and self._references.declaration(use.node)):
                self._do(o.Release(_objects(values)))
            if isinstance(self._code, Statement) and any(map(self._may_keep_state, values)):
                self._offers_with_state(values)

    def _may_keep_state(self, value: v.Value) -> bool:
        if type(value) is v.Closure:
            return self._inference.sharing.may_keep_state(value)
        return type(value) is v.Bound or type(value) is v.Partial

    def _offers_with_state(self, functions: Values) -> None:
        """`next_id = IDS.take` is a function of the module, and what it keeps lasts as long."""
        self._mention(o.Open(self._lasting(functions)))

    def _lasting(self, values: Values) -> Values:
        """The values, with the marks that they get from this statement."""
        module, lasting = self._frame.code.id.module, n.Lasting(n.NO_NODE, self._frame.code.symbol.name)
        return frozenset(self._inference.sharing.lasting(values, module, lasting, is_alias=False))

    def _kept_by_module(self, values: Values, use: u.Keeps) -> None:
        code, outcome = self._frame.code, self._performer.outcome()
        self._performer.changing.keeps(values, outcome)
        instances = frozenset(each for each in values if type(each) is v.Instance)
        owner = self._inference.program.module(code.id.module).class_around(code.id.key)
        if owner and self._is_root:  # each instance carries the containers of its class
            kept = self._lasting(values)
            outcome.effects.update(
                Releases(each)
                for each in kept
                if can_be_filled(each) or (use.as_variable and _is_setting(each))
            )
        if instances and owner:
            made = v.Class(v.ClassId(v.SymbolId(code.id.module, owner), 0))
            outcome.do(setting_names(instances, made))
        if not use.as_variable and any(_SINGLE_DISPATCH in each for each in self._values.values()):
            outcome.add(Reads(self._inference.program.name(code.id)))
        if instances and not use.as_variable:  # a decorator made the function an object, which may change
            mark = v.Shared(code.id.module, code.id.key.name)
            outcome.add(Reads(f"{mark.module}.{mark.name}"))
            with outcome.mentioning():
                outcome.do(o.Open(self._inference.calls.special_methods(instances | {mark}, "__call__")))
        self.add(outcome.effects)

    def Raises(self, use: u.Raises) -> None:
        classes = frozenset(each for each in self._values[use.node] if type(each) is v.Class)
        self._do(o.Invoke(classes, in_message=True))

    def Creates(self, use: u.Creates) -> None:
        (made,) = self._values[use.node]
        assert isinstance(made, v.Class)
        outcome = self._performer.outcome()
        self._performer.creating.create(made, self._frame.arguments(use.keywords), outcome)
        if self._is_root:
            self._performer.constructing.adopt(made.id, outcome)
        self.add(outcome.effects)
        for node in self._performer.building.validated_types(made.id):
            self._inference.evaluator.fill(self._frame, n.needed_for([node], self._frame.nodes))
            self.add(as_mentions(self._references.effects(node)))

    def Loops(self, use: u.Loops) -> None:
        sets = self._inference.sets
        values = sets.iterated(self._values[use.node])
        sources = (each for each in values if type(each) is v.Pending or sets.is_unordered(each))
        self._do(o.Loop(frozenset(sources), self._code, self._loops))


_READERS: Mapping[type, Callable[[Reading, Any], None]] = {
    kind: getattr(Reading, kind.__name__) for kind in Use.__args__
}


def _if_present(effect: Effect, attribute: str) -> Effect:
    """An attribute that a module may lack is no finding, unless other code assigns it."""
    if type(effect) is Sink and effect.way is Way.UNDEFINED and effect.authority.endswith(f".{attribute}"):
        return Reads(effect.authority)
    return effect


def _objects(values: Values) -> Values:
    """Drops the values from which no effect can come, such as plain data and a bare `HandedIn`."""
    return frozenset([each for each in values if type(each) not in _INERT])


def _may_be_named(value: v.Value) -> bool:
    """Whether it waits for what a name matches, or for a result, which may do so."""
    return type(value) is v.Pending and (v.NOTABLE in value.steps or type(value.slot) is v.ResultSlot)


def _is_setting(value: v.Value) -> bool:
    """Whether it is such as the class in `clock = SystemClock`, or the None in `seed = None`."""
    return type(v.innermost(value)) is v.Class or value == v.NONE
