"""What is left of a call in a search that has too many to tell them all apart.

Instances and containers are what make calls many, so those are lost, and their methods are matched by name.
All that a rule turns on directly is rare enough to keep: a handle, a set, a shared object or an authority.
"""

from collections.abc import Iterator, Set
from functools import cache

from guards.infer import values as v
from guards.infer.answers import Answers
from guards.infer.points import Mode, Specialisation
from guards.infer.values import Binding, Value
from guards.infer.widening import general
from guards.reach.heap import Heap, is_first_party
from guards.reach.roots import any_call

_DATA = (v.Shared, v.Object, v.Plain, v.Text)
_KNOWN_OBJECTS = (v.Shared, v.Instance, v.Object, v.Plain)


class Coarsening:
    def __init__(self, answers: Answers, heap: Heap) -> None:
        self._answers = answers
        self._widening = answers.inference.widening
        self._heap = heap
        self._any_receiver = cache(self._find_any_receiver)

    def coarse(self, call: Specialisation, exact: Set[Binding]) -> Specialisation:
        """The `exact` bindings stay as they are. Functions and classes are joined in a slot."""
        kept = {*exact, *self._shared_objects(call.bindings)}
        receivers = self.particular_receivers(call) or self._any_receiver(call.function, call.mode)
        kept |= receivers if parameters(receivers).isdisjoint(parameters(exact)) else set()
        settled = parameters(kept)
        self._heap.match_by_name(each.value for each in call.bindings - kept)
        kept.update(each for each in call.bindings if _is_named_mark(each.value))
        others = {each for each in call.bindings - kept if each.parameter not in settled}
        code = {each for each in others if v.is_code(v.innermost(each.value))}
        awaited = {
            Binding(each.parameter, one) for each in others for one in self._handles_to_come(each.value)
        }
        kept.update(self._heap.join(call.function, code | awaited))
        kept.update(Binding(each.parameter, self._outline(each.value)) for each in others - code)
        return call.with_bindings(kept)

    def particular_receivers(self, call: Specialisation) -> frozenset[Binding]:
        """All its receivers, if the method does something else for one of them than for its own class."""
        method = call.function.symbol.key.name.rpartition(".")[2]
        for each in self._any_receiver(call.function, call.mode):
            assert isinstance(each.value, v.Instance | v.Class)
            given = (v.without_site(one.value) for one in call.bindings if one.parameter == each.parameter)
            objects = [one for one in given if type(one) is v.Instance or type(one) is v.Class]
            if any(self._differs(method, each.value.id, one.id) for one in objects):
                return frozenset(Binding(each.parameter, one) for one in objects)
        return frozenset()

    def _find_any_receiver(self, function: v.FunctionId, mode: Mode) -> frozenset[Binding]:
        if function.index:
            return frozenset()
        return any_call(self._answers.modules, function.symbol, mode).bindings

    def _differs(self, method: str, owner: v.ClassId, receiver: v.ClassId) -> bool:
        """Whether the owner's method may do something else for this receiver than for the owner itself.

        `__init_subclass__` is run for one class, and `super()` in a mixin may lead to a sibling.
        """
        shape = self._answers.shape
        lineage = shape(receiver).lineage
        if owner not in lineage or method == "__init_subclass__":
            return True
        siblings = set(lineage[lineage.index(owner) :]).difference(shape(owner).lineage)
        return any(self._heap.defines(each, method) for each in siblings)

    def _shared_objects(self, bindings: Set[Binding]) -> Iterator[Binding]:
        """The arguments that are shared, if it is known what they are. Any method might change a lost one."""
        marked = {each.parameter for each in bindings if type(each.value) is v.Shared}
        marked -= {each.parameter for each in bindings if not _is_known(each.value)}
        for each in (each for each in bindings if each.parameter in marked):
            if type(each.value) is not v.Holds or self._widening.is_handle(each.value):
                yield Binding(each.parameter, v.without_site(each.value))

    def _handles_to_come(self, value: Value) -> Iterator[Value]:
        """`[self.path]` is a container of what is pending, which may yet turn out to be a handle."""
        if type(value) is v.Holds and type(value.content) is v.Pending:
            notable = self._widening.further(value.content, v.NOTABLE)
            yield from (v.Holds(general(value.part), each) for each in notable)

    def _outline(self, value: Value) -> Value:
        """What stands for an argument: itself if a rule turns on it, or else a lost or a handed-in one."""
        widening = self._widening
        is_set = type(value) in (v.Object, v.Unordered) and widening.is_fragile(value)
        if (
            is_set
            or type(value) in (v.Module, v.Text)
            or (type(value) is v.Outside and widening.matters(value))
        ):
            return value
        if is_first_party(value) or value == v.LOST or widening.is_handle(value):
            return widening.remnant(value)
        return value if value in (v.OMITTED, v.NONE, v.HANDED_IN) else v.GRANT


def parameters(bindings: Set[Binding]) -> set[int]:
    return {each.parameter for each in bindings}


def _is_known(value: Value) -> bool:
    """Whether it is an object of a known kind, or contents that lead to none of the project's code."""
    return type(v.innermost(value)) in _DATA if type(value) is v.Holds else type(value) in _KNOWN_OBJECTS


def _is_named_mark(value: Value) -> bool:
    return type(value) is v.Shared and value.identity is not None
