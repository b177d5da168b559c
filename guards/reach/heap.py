"""What the reached code has stored, and which classes it has made.

The heap only grows, and knows nothing of the order of statements. After `self.clock = Fixed()` in one method
and `self.clock = System()` in another, the slot `clock` holds both.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, field
from enum import Enum, auto
from itertools import chain

from guards.infer import values as v
from guards.infer.answers import Answers
from guards.infer.methods import CONTAINER_METHODS
from guards.infer.steps import parts_of
from guards.infer.values import ClassId, FieldSlot, HeirsSlot, Instance, Origin, Slot, Value, Values
from guards.ir.uses import CHANGING_METHODS
from guards.reach.roots import Guarded

_ByInstance = dict[Instance, set[Value]]
_FIRST_PARTY = frozenset(
    {
        v.Instance,
        v.Class,
        v.Closure,
        v.Bound,
        v.Partial,
        v.Super,
        v.Described,
        v.Pending,
        v.Inherited,
        v.Alias,
    }
)


class Event(Enum):
    """A change that concerns no one slot."""

    RELEASED = auto()  # an instance of an unguarded class may now be handed back
    INHERITED = auto()  # importing has stored more
    LOST = auto()  # the search has lost more objects


@dataclass(frozen=True, slots=True)
class Changes:
    """The parts of the heap that have grown."""

    names: set[str | None] = field(default_factory=set)
    classes: set[ClassId] = field(default_factory=set)
    slots: set[Slot] = field(default_factory=set)
    events: set[Event] = field(default_factory=set)


class Heap:
    def __init__(self, answers: Answers, guarded: Guarded) -> None:
        self._answers = answers
        self._guarded = guarded
        self._fields: dict[str | None, dict[ClassId, _ByInstance]] = defaultdict(dict)
        """By the attribute's name, and then by whose it is. None stands for a computed name."""
        self._on_lost: dict[str | None, set[Value]] = defaultdict(set)
        """What was stored under each name on an object that is lost, and so may be on any."""
        self._guessed: dict[str | None, set[Value]] = defaultdict(set)
        self._others: dict[Slot, set[Value]] = defaultdict(set)
        self._tables: dict[ClassId, dict[str, ClassId]] = {}
        self._made: set[ClassId] = set()
        self._descendants: dict[ClassId, set[ClassId]] = defaultdict(set)
        self._families: dict[ClassId, set[ClassId]] = defaultdict(set)
        """For each class, all that its made descendants inherit from. Any of them may store on `self`."""
        self._definers: dict[str, set[ClassId]] = defaultdict(set)
        """For each name, the classes whose definition of it some made class has."""
        self._released: dict[ClassId, set[Instance]] = defaultdict(set)
        self._released_by_name: dict[str, set[ClassId]] = defaultdict(set)
        self._lost: set[Value] = set()
        self._stored_code: set[Value] = set()
        self._stores = 0
        self._imports: Heap | None = None
        self._inherited_stores = 0
        self._changes = Changes()
        self._asked_names: set[str] = set()
        self.matches_any_name = False
        """Whether `getattr(lost, name)()` has been followed, as only a small search does."""

    def relied_on(self) -> tuple[set[str], set[ClassId]]:
        """What the search has turned on, beside what operations wait for.

        These are the names that no class may gain or lose, and the classes that may gain or lose none.
        `getattr(lost, name)` matches each class that has a name in force, so one such name for each will do.
        """
        if not self.matches_any_name:
            return self._asked_names, set()
        in_force = {made: name for name in sorted(self._definers) for made in self._definers[name]}
        others = {each for made in self._made for each in self._answers.shape(made).lineage} - in_force.keys()
        hidden = (self._answers.shape(each).names for each in others)
        return self._asked_names.union(in_force.values(), *hidden), others

    def defines(self, made: ClassId, name: str) -> bool:
        self._asked_names.add(name)
        return name in self._answers.shape(made).names

    def take_changes(self) -> Changes:
        changes, self._changes = self._changes, Changes()
        return changes

    def _table(self, made: ClassId) -> dict[str, ClassId]:
        """For each name, the first of the class and its ancestors to define it."""
        table = self._tables.get(made)
        if table is None:
            table = self._tables[made] = {}
            for each in reversed(self._answers.shape(made).lineage):
                table.update(dict.fromkeys(self._answers.shape(each).names, each))
        return table

    def without_sites(self, slot: v.ResultSlot) -> v.ResultSlot:
        """The same slot for all the instances of a guarded class, whichever call made them."""
        bindings = (
            v.Binding(each.parameter, self._guarded.merged(each.value))
            if type(each.value) is Instance
            else each
            for each in slot.bindings
        )
        return v.ResultSlot(slot.function, frozenset(bindings), slot.argument)

    def instantiate(self, made: ClassId) -> None:
        """From now on, the methods of the class are matched by name, and as overrides."""
        if made in self._made:
            return
        self._made.add(made)
        lineage = self._answers.shape(made).lineage
        for each in lineage:
            self._descendants[each].add(made)
            self._families[each].update(lineage)
        self._changes.classes.update(lineage)
        for name, definer in self._table(made).items():
            if definer not in self._definers[name]:
                self._definers[name].add(definer)
                self._changes.names.add(name)

    def release(self, instance: Instance) -> None:
        """From now on, an object that a caller hands in may be this one."""
        instance = self._guarded.merged(instance)
        if instance not in self._released[instance.id]:
            self.instantiate(instance.id)
            self._released[instance.id].add(instance)
            self._changes.classes.update(self._answers.shape(instance.id).lineage)
            if not self._guarded.holds(instance.id.symbol):
                self._changes.events.add(Event.RELEASED)
                for name in self._table(instance.id):
                    self._released_by_name[name].add(instance.id)

    def store(self, slot: Slot, values: Collection[Value]) -> None:
        if self._guarded.is_large:  # each user of a slot would be charged for all that any puts into it
            values = [each for each in values if not _is_marked(each, directly=type(slot) is not FieldSlot)]
        if type(slot) is not FieldSlot:
            known = self._others[slot]
        elif slot.owner is None:
            known = self._on_lost[slot.name]
            self._guess(slot.name, values)
            values = [*filter(self._survives_guess, values)]
        else:
            known = self._fields[slot.name].setdefault(slot.owner.id, {}).setdefault(slot.owner, set())
        size = len(known)
        known.update([self._guarded.merged(each) if type(each) is Instance else each for each in values])
        if len(known) == size:
            return
        self._stores += 1
        self._stored_code.update(filter(v.is_code, map(v.innermost, values)))
        if type(slot) is not FieldSlot:
            self._changes.slots.add(slot)
        elif slot.name is None and slot.owner is not None:
            self._changes.classes.update(
                self._families[slot.owner.id], self._descendants[slot.owner.id], [slot.owner.id]
            )
        else:
            self._changes.names.add(slot.name)

    def join(self, function: v.FunctionId, given: Collection[v.Binding]) -> frozenset[v.Binding]:
        """Stores the arguments with those of other calls. Returns the bindings that wait for them all."""
        slots = {each.parameter: v.ParameterSlot(function.symbol, each.parameter) for each in given}
        for each in given:
            self.store(slots[each.parameter], [each.value])
        return frozenset(v.Binding(parameter, v.Pending(slot)) for parameter, slot in slots.items())

    def _guess(self, name: str | None, values: Collection[Value]) -> None:
        if fresh := set(filter(self._answers.inference.widening.is_fragile, values)) - self._guessed[name]:
            self._guessed[name] |= fresh
            self._changes.names.add(name)

    def guessed(self, name: str | None) -> set[Value]:
        """What was stored under the name on a lost object, and only a small graph can afford to guess at."""
        return self._guessed.get(name, set())

    def inherited_code(self, name: str | None) -> set[Value]:
        """The functions that importing has stored under the name, on an object that this search has lost."""
        imports, widening = self._imports, self._answers.inference.widening
        if imports is None or not self._lost:
            return set()
        by_class = imports._fields.get(name, {})
        lost = {each.id for each in self._lost if type(each) is Instance and each.id in by_class}
        stored = (each for made in lost for values in by_class[made].values() for each in values)
        return {
            each
            for each in chain(stored, imports._on_lost.get(name, ()), imports.guessed(name))
            if v.is_code(each) or (type(each) is v.Outside and widening.is_fragile(each))
        }

    def _survives_guess(self, value: Value) -> bool:
        """A store on a lost object counts for every class, so it passes on only code and handles."""
        inner = v.innermost(value)
        if inner == v.LOST or v.is_matched_by_name(value):  # it may be either
            return not self._guarded.is_large
        return (
            v.is_code(inner) or type(inner) is Instance or self._answers.inference.widening.is_handle(value)
        )

    def lose(self, values: Iterable[Value]) -> None:
        """The functions among the values are what a lost callee may be. The instances are matched by name."""
        inner = set(map(v.innermost, values)) - self._lost
        self._lost |= inner
        self._changes.events.update([Event.LOST] if inner else ())
        self.store(v.LooseSlot(), [*filter(v.is_code, inner)])
        self.match_by_name(inner)

    def match_by_name(self, values: Iterable[Value]) -> None:
        """A lost function takes its arguments to be handed in, so the instances count as released too."""
        for each in map(v.innermost, values):
            if (type(each) is Instance and each.origin is not Origin.HANDED_IN) or type(each) is v.Class:
                self.instantiate(each.id)
            if type(each) is Instance and each.origin is Origin.MADE:
                self.release(v.Instance(each.id))

    def inherit(self, imports: "Heap") -> None:
        """What importing has stored is there for guarded code. That is read from the other heap as needed."""
        self._imports = imports
        if self._inherited_stores < imports._stores:
            self._inherited_stores = imports._stores
            self._changes.events.add(Event.INHERITED)

    def registered(self, code: Values) -> Values:
        """Those of these functions and classes that importing has stored, as in a registry of handlers."""
        return code & self._imports._stored_code if self._imports else v.NO_VALUE

    def _inherited(self, slot: Slot) -> Iterable[Value]:
        if self._imports is None or not is_inherited(slot):
            return ()
        if type(slot) is FieldSlot and slot.name not in self._imports._fields:
            return ()
        found = self._imports.contents(slot)
        if v.LOST in map(v.innermost, found):
            lost = (each for each in self._imports._lost if v.is_code(each) or type(each) is Instance)
            found.update([v.Unknown(v.Reason.DEPTH, each) for each in lost])
        return found

    def contents(self, slot: Slot) -> set[Value]:
        """An attribute that may hold a container also has its `Home`, through which code fills that."""
        if type(slot) is HeirsSlot and slot.owner and slot.name == v.ANY_NAME:
            return {Instance(each) for each in self._every_heir(slot.owner)}
        if type(slot) is HeirsSlot:
            return {Instance(each, Origin.ANY) for each in self._heirs(slot)}
        if type(slot) is not FieldSlot:
            return {*self._others.get(slot, ()), *self._inherited(slot)}
        found = {*self._on_lost.get(slot.name, ()), *self._inherited(slot)}
        if slot.owner is None:
            by_class = self._fields.get(slot.name, {}).values()
            return found.union(*(values for each in by_class for values in each.values()))
        for name in {slot.name} if self.is_declared(slot.owner.id, slot.name) else {slot.name, None}:
            found.update(*self._stored_on(slot.owner, self._fields.get(name, {})))
        if any(map(self._may_be_container, found)):
            found.add(v.Home(slot))
        return found

    def fields(self) -> Iterator[tuple[ClassId, str, set[Value]]]:
        """All that was stored under each name, on the instances of each class."""
        for name, by_class in self._fields.items():
            for made, by_instance in by_class.items():
                if name:
                    yield made, name, set[Value]().union(*by_instance.values())

    def _may_be_container(self, value: Value) -> bool:
        if type(value) is v.HandedIn:
            return not self._guarded.is_large
        return type(value) is v.Object and self._answers.outside.is_mutable(value.type_name)

    def is_declared(self, made: ClassId, name: str | None) -> bool:
        """Whether the class defines or assigns the attribute by its name.

        `setattr(self, name, value)` is taken to make other attributes, or each would hold all such values.
        """
        shapes = map(self._answers.shape, self._answers.shape(made).lineage)
        return any(name in each.names or name in each.stored for each in shapes)

    def _stored_on(self, owner: Instance, by_class: dict[ClassId, _ByInstance]) -> Iterator[set[Value]]:
        """What is stored on this instance, or on any instance of a class that it may belong to."""
        if not by_class:
            return
        is_any = owner.origin is Origin.ANY
        related = set(self._answers.shape(owner.id).lineage)
        descendants = self._descendants.get(owner.id, ()) if is_any else ()
        for made in by_class.keys() & (related | self._families[owner.id] if descendants else related):
            stores = by_class[made]
            if made in descendants or (made == owner.id and owner.site is None):
                yield from stores.values()
                continue
            own = (owner, Instance(made)) if made == owner.id else ()
            yield from (stores[each] for each in (*own, Instance(made, Origin.ANY)) if each in stores)

    def _every_heir(self, owner: ClassId) -> Iterable[ClassId]:
        """The subclasses that are made. A large scope leaves out its own, whose methods are roots."""
        guarded, heirs = self._guarded, self._descendants.get(owner, set()) - {owner}
        return (each for each in heirs if not (guarded.is_large and guarded.holds(each.symbol)))

    def _heirs(self, slot: HeirsSlot) -> set[ClassId]:
        if slot.owner is None and v.is_pattern(slot.name):
            return set().union(*map(self._definers.__getitem__, v.fitting(self._definers, slot.name)))
        if slot.owner is None:
            return self._definers.get(slot.name, set())
        definers, descendants = self._definers.get(slot.name), self._descendants.get(slot.owner)
        if not definers or not descendants or definers.isdisjoint(self._families[slot.owner]):
            return set()
        name = slot.name
        found = {each.get(name) for each in map(self._tables.__getitem__, descendants)}
        return {each for each in found - {self._table(slot.owner).get(name)} if each}

    def released(self, owner: ClassId | None, name: str) -> frozenset[Instance]:
        """The instances with this attribute that guarded code has let go, and that may be handed back.

        With no annotation to go by, only classes outside the scope count. The methods of the rest are roots.
        """
        if owner is not None:
            classes = self._descendants.get(owner, set()) & self._released.keys()
            if self._guarded.is_large and self._guarded.holds(owner.symbol):
                others = (self._released[each] for each in classes if not self._guarded.holds(each.symbol))
                return frozenset(chain([Instance(owner, Origin.ANY)], *others))
        else:
            storing = (
                each
                for made in self._fields.get(name, ())
                for each in (made, *self._descendants.get(made, ()))
            )
            outside = (
                each for each in storing if each in self._released and not self._guarded.holds(each.symbol)
            )
            classes = {*self._released_by_name.get(name, ()), *outside}
        return frozenset(chain.from_iterable(map(self._released.__getitem__, classes)))

    def guarded_receivers(self, owner: ClassId | None, name: str) -> frozenset[Instance]:
        """What a handed-in object with this method may be, of the scope's own classes."""
        if owner is None and (
            self._guarded.is_large or name in CONTAINER_METHODS or name in CHANGING_METHODS
        ):
            return frozenset()
        classes = [owner] if owner else self._definers.get(name, ())
        return frozenset(Instance(each, Origin.ANY) for each in classes if self._guarded.holds(each.symbol))


def is_first_party(value: Value) -> bool:
    return type(v.innermost(value)) in _FIRST_PARTY


def is_inherited(slot: Slot) -> bool:
    """Whether guarded code sees what importing has stored in the slot.

    It does not for an attribute of a lost object, or importing would reach into every guess.
    """
    if type(slot) is FieldSlot:
        return slot.owner is not None
    return type(slot) is v.SharedSlot or type(slot) is v.ParameterSlot


def _is_marked(value: Value, *, directly: bool) -> bool:
    """Whether it is a function that has captured a shared object, or, if `directly`, is or holds one."""
    is_captured = type(v.innermost(value)) is not v.Shared
    return (directly or is_captured) and v.Shared in map(type, parts_of(value))
