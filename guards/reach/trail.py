"""Tells which code a search for writers must follow: that which can get at the globals in question.

Such code is given the object, or a *keeper*: an instance that has it, its module or another keeper
in an attribute.
"""

from collections.abc import Iterable, Iterator, Mapping, Set
from functools import cache
from typing import Generic, TypeVar

from guards.infer import values as v
from guards.infer.answers import Answers
from guards.infer.effects import Point, Reads
from guards.infer.operations import Branch, Change, Invoke, Store, operands
from guards.infer.points import Factory, Implicit, Load, Preset, Specialisation, Statement
from guards.infer.steps import parts_of
from guards.infer.values import ClassId, SymbolId, Value
from guards.ir.nodes import Record
from guards.reach.heap import Heap
from guards.reach.pruning import may_change

_Member = TypeVar("_Member")

_CONSTRUCTORS = (".__init__", ".__post_init__")
_DISPATCHING = Reads("functools.singledispatch")
_MOST_KEEPERS = 16  # classes; more would lead through the whole project


class Lesson(Record):
    """What a search along a trail has shown, and what its turns depended on."""

    attributes: frozenset[tuple[ClassId, str]]
    keepers: frozenset[ClassId]
    size: int
    """How many nodes it met, beside its starts."""
    names: dict[str, bool]
    holders: dict[str, bool]
    makers: dict[SymbolId, bool]


class _Watched(Generic[_Member]):
    """A set that notes what it is asked. Most edits change its members, and few change those answers."""

    def __init__(self, members: Iterable[_Member] = ()) -> None:
        self._members = set(members)
        self.add = self._members.add
        self.asked: dict[_Member, bool] = {}

    def __contains__(self, member: _Member) -> bool:
        self.asked[member] = found = member in self._members
        return found

    def agrees(self, asked: Mapping[_Member, bool]) -> bool:
        return all((each in self._members) == found for each, found in asked.items())


class Trail:
    def __init__(self, answers: Answers, names: Set[str]) -> None:
        self._answers = answers
        self.names = _Watched(names)
        """The globals."""
        self.holders = _Watched[str]()
        """The modules and classes that have them."""
        self.makers = _Watched[SymbolId]()
        """The statements that make those which are instances, and so show what their parts are."""
        self.attributes: set[tuple[ClassId, str]] = set()
        """Where code has put the objects themselves."""
        self._keepers: set[ClassId] = set()
        self._owners: set[ClassId] = set()
        """The classes whose instances are sought whatever they keep. (`suspects`)"""
        self._is_sought = cache(self._find_sought)

    def size(self) -> int:
        return len(self._keepers) + len(self._owners) + len(self.attributes)

    def learnt(self) -> object:
        return sorted(self._keepers | self._owners), sorted(self.attributes)

    def begin(self) -> None:
        """Until it learns again, the trail stays as it is."""
        self._is_sought.cache_clear()
        self.names.asked, self.holders.asked, self.makers.asked = {}, {}, {}

    def is_as_in(self, lesson: Lesson) -> bool:
        """Whether a search would be told what that one was."""
        return (
            self.names.agrees(lesson.names)
            and self.holders.agrees(lesson.holders)
            and self.makers.agrees(lesson.makers)
        )

    def lesson(self, heap: Heap, size: int) -> Lesson:
        """From what the code that was followed has stored."""
        attributes, keepers = set[tuple[ClassId, str]](), set[ClassId]()
        is_changeable = self._answers.inference.sharing.is_changeable
        for owner, name, values in heap.fields():
            marks = {each for value in values for each in self._marks_in(value)}
            is_part = marks and not any(each.identity for each in marks)
            if is_part and not any(map(is_changeable, map(v.innermost, values))):
                marks.clear()  # some part of the object, which is seldom more than a string
            has_module = any(type(each) is v.Module and each.name in self.holders for each in values)
            if marks or has_module:
                attributes.add((owner, name))
            is_own = all(each.name.endswith(f".{name}") for each in marks)  # as a class attribute is
            if has_module or not is_own or any(map(self._has_keeper, values)):
                keepers.add(owner)
        asked = self.names.asked, self.holders.asked, self.makers.asked
        return Lesson(frozenset(attributes), frozenset(keepers), size, *asked)

    def keep(self, made: ClassId) -> None:
        """From now on, code that is given an instance of the class is followed."""
        self._owners.add(made)

    def learn(self, lesson: Lesson) -> None:
        self.attributes |= lesson.attributes
        if len(self._keepers | lesson.keepers) <= _MOST_KEEPERS:
            self._keepers |= lesson.keepers

    def _marks_in(self, value: Value) -> Iterator[v.Shared]:
        marks = (each for each in parts_of(value) if type(each) is v.Shared)
        return (each for each in marks if f"{each.module}.{each.name}" in self.names)

    def _has_keeper(self, value: Value) -> bool:
        if not (self._keepers or self._owners):
            return False
        instances = (each for part in parts_of(value) for each in _instances_behind(part))
        lineages = (self._answers.shape(each.id).lineage for each in instances)
        return any(each in self._keepers or each in self._owners for lineage in lineages for each in lineage)

    def leads_to_object(self, value: Value) -> bool:
        match v.innermost(value):
            case v.Closure(function) if self._dispatches(function.symbol):
                return True
            case v.Pending(v.FieldSlot(v.Instance(made), str(name))) if self.attributes:
                return any((each, name) in self.attributes for each in self._answers.shape(made).lineage)
        return any(self._marks_in(value))

    def _dispatches(self, symbol: SymbolId) -> bool:
        """Whether it is a `singledispatch` function in question, to which any module may add."""
        answers = self._answers
        is_sought = answers.modules[symbol.module].symbol_name(symbol.key) in self.names
        return is_sought and any(each.effect == _DISPATCHING for each in answers.effects(Statement(symbol)))

    def leads_to_holder(self, value: Value) -> bool:
        inner, inference = v.innermost(value), self._answers.inference
        if type(inner) is v.Class or type(inner) is v.Instance:
            lineage = self._answers.shape(inner.id).lineage
            return any(inference.program.class_name(each) in self.holders for each in lineage)
        return (type(inner) is v.Module or type(inner) is v.Outside) and inner.name in self.holders

    def _find_sought(self, value: Value) -> bool:
        inner = v.innermost(value)
        if type(inner) is v.Method:
            return self._is_sought(inner.owner)
        if type(inner) is v.Outside and inner.name in self.names:
            return True
        if type(inner) in (v.Module, v.Outside) or (type(inner) is v.Class and inner.exact):
            return self.leads_to_holder(inner)
        return self.leads_to_object(inner) or self._has_keeper(inner)

    def goes_on_at(self, point: Point) -> bool:
        """Code that is given nothing sought is a writer by itself, if at all, and is found by its text.

        A constructor shows what the parts of an object are, to which something sought may then be given.
        """
        if isinstance(point, Specialisation):
            return (
                point.function.index > 0
                or point.function.symbol.key.name.endswith(_CONSTRUCTORS)
                or any(self._is_sought(each.value) for each in point.bindings)
            )
        if isinstance(point, Statement):
            return point.symbol in self.makers
        if isinstance(point, Load | Implicit | Factory | Preset):
            return False
        return (
            isinstance(point, Store | Change | Branch)
            or (type(point) is Invoke and may_change(point))
            or any(self._is_sought(each) for values in operands(point) for each in values)
        )


def _instances_behind(value: Value) -> Iterator[v.Instance]:
    """The value itself, the receiver of a method, or the instances that a pending value is taken from."""
    match value:
        case v.Instance():
            yield value
        case v.Bound(receiver=v.Instance() as owner) | v.Pending(v.FieldSlot(v.Instance() as owner)):
            yield owner
        case v.Pending(v.ResultSlot(bindings=bindings)):
            yield from (each.value for each in bindings if type(each.value) is v.Instance)
