"""Whether the body of a loop over a set *commutes*: has the same outcome in every order.

It is taken not to, unless the types and the bodies of what it calls show that it does. A list or a dict that
the function made itself may be filled in any order, since it then remembers that it has none.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain

from guards.catalogue import Entry
from guards.catalogue.behaviour import Trait
from guards.infer import values as v
from guards.infer.calls import Callee, first_party
from guards.infer.frames import Frame
from guards.infer.inference import Inference
from guards.infer.members import instance_of
from guards.infer.operations import Loop, Operation, Repeat, Turn
from guards.infer.perform.exposing import order_sink
from guards.infer.perform.filling import TESTS, Filling, gives_key, sets_default
from guards.infer.perform.outcome import Outcome
from guards.infer.points import Specialisation
from guards.infer.values import Arguments, Value, Values
from guards.ir import nodes as n
from guards.ir import uses as u
from guards.ir.dataflow import evaluated_by
from guards.ir.uses import APPENDING, CHANGING_METHODS, Holder, Use

_NUMBERS = frozenset(map(v.Plain, v.NUMERIC))
_ONLY_OF_SETS = frozenset({"discard", "difference_update", "intersection_update"})
_READING = frozenset(
    name
    for kind in (dict, frozenset, str, bytes, tuple, int)
    for name in dir(kind)
    if name not in CHANGING_METHODS
)
"""Methods that change none of the built-in types that have them."""
_OF_NO_KNOWN_TYPE = (v.HandedIn, v.Unknown, v.Plain)
_INVERSES = {"sub": "add", "truediv": "mul"}
_MOST_CALLS = 60  # a body that leads to more is not shown to commute


@dataclass(slots=True)
class _Search:
    """The state of one check of whether a loop's body, with all that it calls, commutes."""

    sources: Values
    seen: set[tuple[Specialisation, bool]] = field(default_factory=set)
    """Each call, with whether its receiver belongs to one pass."""
    functions: set[v.FunctionId] = field(default_factory=set)
    """The functions that are given the loop's element. A recursive call is taken to go on to another."""
    put_off: list[Repeat] = field(default_factory=list)
    filling: Filling | None = None
    """The containers that the loop's helpers fill. It is None for a `Repeat`, which has no loop at hand."""
    ways: dict[v.FieldSlot, dict[v.SymbolId, str]] = field(default_factory=dict)
    """The constant or the operator by which each function last changes an attribute."""

    def note(self, frame: Frame, holder: n.NodeId, name: str | None, way: str) -> None:
        for owner in frame.values[holder] if frame.surely(holder) is not n.Test.ELEMENT else ():
            if type(owner) is v.Instance or type(owner) is v.HandedIn:
                slot = v.FieldSlot(owner if type(owner) is v.Instance else None, name)
                self.ways.setdefault(slot, {})[frame.code.id] = way

    def is_contested(self) -> bool:
        """Tells whether two functions change one attribute in different ways, so that their order shows."""
        return any(len(set(each.values())) > 1 for each in self.ways.values())


class Commuting:
    def __init__(self, inference: Inference) -> None:
        self._inference = inference
        self._outside = inference.outside
        self._as_described = inference.members.as_described

    def loop(self, loop: Loop, outcome: Outcome) -> None:
        search = _Search(frozenset(filter(self._inference.sets.is_unordered, loop.subject)))
        if search.sources:
            self._conclude(search, outcome, commutes=self._commutes(loop, search))

    def repeat(self, call: Repeat, outcome: Outcome) -> None:
        search = _Search(call.sources)
        commutes = self._call(call.subject, call.given, call.turn, search, discarded=call.discarded)
        self._conclude(search, outcome, commutes=commutes)

    def _conclude(self, search: _Search, outcome: Outcome, *, commutes: bool) -> None:
        filling = search.filling
        changes = filling.changes() if filling else []
        is_seen = filling and changes and (search.put_off or filling.is_seen())
        if commutes and not (is_seen or search.is_contested()):
            for each in chain[Operation](search.put_off, changes):
                outcome.do(each)
        else:
            for value in search.sources:
                outcome.add(order_sink(value, self._inference.program))

    def _commutes(self, loop: Loop, search: _Search) -> bool:
        frame = Frame.of(loop.code, self._inference.program)
        call, uses = frame.call, frame.uses
        end = [place for place, each in enumerate(uses) if type(each) is u.Loops][loop.index]
        header = uses[end]
        assert isinstance(header, u.Loops)
        body = uses[end - header.length : end]
        search.filling = Filling(self._inference, frame, header, search.sources)
        self._evaluate(frame, body, search)
        for place, use in enumerate(body):
            holder = getattr(use, "holder", Holder.OTHER)
            is_tracked = (
                holder is Holder.FRESH
                or call is None
                or (holder is Holder.RECEIVER and gives_key(use, frame))
            )
            turn = Turn(place in header.own, is_tracked, place in header.kept)
            if place not in header.once and not self._use(use, frame, turn, search):
                return False
        return True

    def _evaluate(self, frame: Frame, uses: Sequence[Use], search: _Search) -> None:
        self._inference.evaluator.fill(frame, n.needed_for(evaluated_by(uses, frame.nodes), frame.nodes))
        if search.filling:
            search.filling.note(frame)

    def _use(self, use: Use, frame: Frame, turn: Turn, search: _Search) -> bool:
        """Tells whether one use commutes across the passes of the loop."""
        if not self._inference.branches.may_pass(frame, use.guards):
            return True
        match use:
            case u.Calls(node=node, discarded=discarded):
                call = frame.nodes[node]
                assert isinstance(call, n.Call)
                callees = self._callees(call, frame)
                if self._is_recorded(use, callees):
                    return False
                callees = self._of_own_object(callees) if use.holder is Holder.FRESH else callees
                arguments = frame.arguments(call.arguments)
                if any(map(_is_undescribed, callees)):
                    pending = frozenset(each for each in frame.values[call.callee] if type(each) is v.Pending)
                    search.put_off.append(Repeat(pending, arguments, search.sources, discarded, turn))
                if search.filling:
                    arguments = search.filling.arguments(frame, node, arguments)
                return self._call(callees, arguments, turn, search, discarded=discarded)
            case u.Stores(commutes=commutes):
                if use.constant and not turn.is_own:
                    search.note(frame, use.node, use.name, use.constant)
                return commutes or turn.is_own or self._inference.fills.only_remembers(frame, use)
            case u.Changes(commutes=commutes, content=content):
                return turn.is_own or (commutes and (turn.is_tracked or not content))
            case u.Grows(operator=operator):
                if type(total := frame.nodes[use.node]) is n.Attribute and not turn.is_own:
                    search.note(frame, total.base, total.name, _INVERSES.get(operator, operator))
                return turn.is_own or self._total(use, frame, turn)
            case u.Rebinds():
                return False
        return True

    def _callees(self, call: n.Call, frame: Frame) -> Values:
        """Returns a call's callees. In `self.rows.setdefault(key, []).append(x)`, they come from the `[]`."""
        method = frame.nodes[call.callee]
        if type(method) is n.Attribute and type(source := frame.nodes[method.base]) is n.Call:
            is_pending = v.Pending in map(type, frame.values[source.callee])
            if is_pending and sets_default(source, frame) and len(source.arguments) == 2:
                default, step = frame.values[source.arguments[1].node], v.AttributeStep(method.name, True)
                return self._as_described(self._inference.steps.take(default, step))
        return self._as_described(frame.values[call.callee])

    def _of_own_object(self, callees: Values) -> Values:
        """Drops the callees that an object which the function made only seems to have.

        After `seen |= given`, the values of the set `seen` include those of what was handed in.
        """
        is_set = self._inference.sets.is_set
        names = {each.name for each in callees if type(each) is v.Method and is_set(each.owner)}
        if "add" in names:  # no other built-in type has it
            return frozenset(each for each in callees if type(v.unwrapped(each)) not in _OF_NO_KNOWN_TYPE)
        return frozenset(each for each in callees if not (names and _is_of_an_operand(each)))

    def _is_recorded(self, call: u.Calls, callees: Values) -> bool:
        """Tells whether the call runs elsewhere, or is recorded by a framework that replays it in order."""
        duties = self._inference.duties
        if not self._outside.view.framework:
            return any(map(duties.runs_elsewhere, callees))
        names = (name for each in callees for name in duties.names(each) if "logger" not in name.split("."))
        return (
            call.awaited or any(map(duties.runs_elsewhere, callees)) or any(map(self._outside.is_sdk, names))
        )

    def _total(self, total: u.Grows, frame: Frame, turn: Turn) -> bool:
        """Tells whether `total += x`, or the like, commutes. It does for numbers, and not for strings."""
        start, addend = (self._as_described(frame.values[each]) for each in (total.node, total.addend))
        containers = [
            each for each in start if type(each) is v.Object and each.type_name.startswith(v.BUILT_IN)
        ]
        if total.operator == "truediv" and any(map(self._is_path, start)):
            return False
        if total.operator not in ("add", "or"):
            return total.operator in ("sub", "mul", "and", "xor", "truediv")
        if any(type(each) is v.Text or each == v.TEXT for each in start | addend):
            return False
        if any(map(self._overwrites, containers)):
            return False
        if containers:
            return turn.is_tracked or all(self._outside.is_set(each.type_name) for each in containers)
        values = start | addend
        return total.operator == "or" or not _NUMBERS.isdisjoint(values) or any(map(self._is_amount, values))

    def _is_path(self, value: Value) -> bool:
        return type(value) is v.Object and "pathlib.PurePath" in self._outside.ancestry(value.type_name)

    def _is_amount(self, value: Value) -> bool:
        """Whether it is a record of a number and no container, as `Money` is."""
        classes, at_import = self._inference.classes, self._inference.evaluator.at_import
        fields = classes.fields(value.id) if type(value) is v.Instance else ()
        declared = [at_import(each.owner.symbol, each.field.declared) for each in fields]
        has_parts = any(type(one) in (v.Holds, v.HandedIn) for each in declared for one in each)
        return v.only(v.NUMBER) in declared and not has_parts

    def _overwrites(self, container: v.Object) -> bool:
        """Tells whether the container is a mapping in which, after a merge, the last value for a key wins."""
        ancestry = self._outside.ancestry(container.type_name)
        return "builtins.dict" in ancestry and "collections.Counter" not in ancestry

    def _call(
        self, callees: Values, arguments: Arguments, turn: Turn, search: _Search, *, discarded: bool
    ) -> bool:
        functions = list(self._functions(callees, turn))
        if not all(
            self._function(callee, arguments, search, is_own=is_own, turn=turn)
            for callee, is_own in functions
        ):
            return False
        has_bodies = bool(functions)
        return all(
            self._other(each, arguments, turn, discarded=discarded, has_bodies=has_bodies) for each in callees
        )

    def _functions(self, callees: Values, turn: Turn) -> Iterator[tuple[Callee, bool]]:
        """Each first-party function that the call runs, and whether its receiver belongs to one pass."""
        special = self._inference.calls.special_methods
        for callee in first_party(callees | special(callees, "__call__")):
            yield callee, turn.is_own
        made = frozenset(instance_of(each) for each in callees if type(each) is v.Class)
        for callee in first_party(special(made, "__init__") | special(made, "__post_init__")):
            yield callee, True

    def _function(
        self, callee: Callee, arguments: Arguments, search: _Search, *, is_own: bool, turn: Turn
    ) -> bool:
        """Tells whether a call of a first-party function commutes, by going through the uses in its body."""
        inference = self._inference
        function = inference.program.function(callee.function)
        given = inference.calls.given(callee, function, arguments, v.NO_VALUE)
        bindings = frozenset(
            v.Binding(node, each) for node, values in given.items() for each in self._as_described(values)
        )
        sure = (each for each in inference.calls.sure(callee, function, arguments) if each.test in TESTS)
        call = Specialisation(callee.function, bindings, sure=frozenset(sure))
        frame = Frame.of(call, inference.program)
        elements = {each.node for each in function.inputs if frame.surely(each.node) is n.Test.ELEMENT}
        is_alone = is_own and not function.name.endswith("__init__")  # which may change what it is given
        is_judged = is_alone or (not elements and callee.function in search.functions)
        if not is_judged and (elements or {n.NO_NODE}).issubset(function.conflicting):
            return False
        search.functions.update([callee.function] if elements else ())
        if (call, is_own) in search.seen:
            return True
        search.seen.add((call, is_own))
        if len(search.seen) > _MOST_CALLS:
            return False
        self._evaluate(frame, function.uses, search)
        for use in function.uses:
            holder = getattr(use, "holder", Holder.OTHER)
            own = holder is Holder.FRESH or (holder is Holder.RECEIVER and is_own)
            is_tracked = not own and search.filling is not None and search.filling.is_tracked(use, frame)
            if not self._use(use, frame, Turn(own, is_tracked, turn.is_kept), search):
                return False
        return True

    def _other(
        self, callee: Value, arguments: Arguments, turn: Turn, *, discarded: bool, has_bodies: bool
    ) -> bool:
        """Tells whether a call of anything but a first-party function commutes."""
        match callee:
            case v.Outside(name):
                entry = self._outside.entry(name)
                traits = self._outside.behaviour.traits(entry.name)
                if Trait.INSERTS_IN_ORDER in traits:
                    return len(arguments) == 2  # with a key, elements may tie
                if Trait.FILLS_SECOND in traits and len(arguments) > 1:
                    return False
                if entry.mutates:
                    return Trait.MAKES_HEAP in traits and turn.is_tracked
                return not (discarded and (entry.rule or entry.cases)) and entry.name != "builtins.setattr"
            case v.Method(v.Object() as owner, name):
                return self._on_object(
                    owner, self._outside.member(owner.type_name, name), arguments, turn, discarded=discarded
                )
            case v.Method(v.Plain(), name) if name in APPENDING:  # a slot does not keep that it is a list
                return turn.is_own or turn.is_tracked
            case v.Inherited(base, name):
                entry = self._outside.member(base, name)
                return name == "__init__" or self._on_object(
                    v.Object(base), entry, arguments, turn, discarded=discarded
                )
            case v.Method(v.HandedIn() | v.Unknown() | v.Instance() as owner, name):
                if isinstance(owner, v.Instance) and has_bodies:
                    return True
                if name in _ONLY_OF_SETS or (name, len(arguments)) == ("pop", 2):
                    return True
                if owner == v.DESCRIBED and (name == "remove" or (name == "setdefault" and turn.is_tracked)):
                    return True
                if (name in _READING and not discarded) or (name in APPENDING and turn.is_own):
                    return True
                is_plain = _is_foreign_data(owner) and name not in CHANGING_METHODS
                return (
                    not discarded
                    and (turn.is_own or is_plain or not turn.is_kept)
                    and (turn.is_own or name not in CHANGING_METHODS)
                )
            case v.HandedIn() | v.Unknown():
                return not discarded and (not turn.is_kept or callee == v.FOREIGN)
        return True

    def _on_object(
        self, owner: v.Object, entry: Entry, arguments: Arguments, turn: Turn, *, discarded: bool
    ) -> bool:
        if turn.is_own:
            return True
        name, ancestry = entry.name.rpartition(".")[2], self._outside.ancestry(owner.type_name)
        if not entry.mutates:
            is_value = self._outside.catalogue.is_value(owner.type_name)
            return not (discarded and (entry.rule or not is_value)) and (is_value or not turn.is_kept)
        if self._outside.is_set(owner.type_name):
            return True
        if "builtins.dict" in ancestry:
            overwrites = name == "setdefault" and discarded and _varies(arguments[1:])
            overwrites = overwrites or (name == "update" and self._overwrites(owner))
            return name == "pop" or (turn.is_tracked and name != "popitem" and not overwrites)
        if "builtins.list" in ancestry:
            return name in ("remove", "sort") or (turn.is_tracked and not name.startswith("pop"))
        return False


def _is_undescribed(callee: Value) -> bool:
    """Tells whether the callee is plain data or a method of it, and so may really be something else.

    A class's text does not show what gets into a container that it makes empty.
    """
    return v.unwrapped(callee) == v.PLAIN


def _is_foreign_data(value: Value) -> bool:
    """What outside code made of plain data and of its own constants, as of `timezone.utc`."""
    is_foreign = type(value) is v.Unknown and value.reason is v.Reason.OUTSIDE
    return is_foreign and type(v.innermost(value)) in (v.Plain, v.Outside)


def _is_of_an_operand(callee: Value) -> bool:
    return type(callee) is v.Method and type(callee.owner) is v.HandedIn and not callee.owner.derived


def _varies(arguments: Iterable[v.Argument]) -> bool:
    return any(
        type(each) is not v.Object and each != v.NONE and each not in _NUMBERS
        for one in arguments
        for each in one.values
    )
