"""What making an instance does.

Making an instance reaches its constructor, its special methods, and whatever a base or a decorator calls by
itself. Its other methods are reached only where some code names them.
"""

import sys
from collections.abc import Iterable, Iterator

from guards.catalogue.behaviour import Trait
from guards.infer import values as v
from guards.infer.calls import first_party
from guards.infer.effects import Instantiates
from guards.infer.inference import Inference
from guards.infer.members import instance_of
from guards.infer.operations import Access, Change, Dispatch, Expose, Invoke, Offer, Operate, Store
from guards.infer.perform.building import Building
from guards.infer.perform.outcome import Outcome
from guards.infer.perform.records import Records
from guards.infer.points import Statement
from guards.infer.program import Listing
from guards.infer.values import Argument, Arguments, Class, Instance, Value, Values, all_given
from guards.ir import uses as u
from guards.ir.facts import SymbolKind
from guards.ir.nodes import ELEMENT, needed_for
from guards.ir.uses import Exposure

_ANY_SPECIAL = "__*__"
_CONTAINERS = frozenset(f"builtins.{name}" for name in ("dict", "frozenset", "list", "tuple"))


class Constructing:
    def __init__(self, inference: Inference, building: Building) -> None:
        self._inference = inference
        self._classes = inference.classes
        self._members = inference.members
        self._behaviour = inference.outside.behaviour
        self._special = self._behaviour.special.union(self._behaviour.building_hooks)
        self._building = building
        self._records = Records(inference, building)

    def construct(self, made: Class, call: Invoke, outcome: Outcome) -> None:
        classes, arguments = self._classes, call.arguments
        instance = instance_of(made, None if classes.is_enum(made.id) else call.site)
        self.comes_to_be(instance, outcome)
        self.mention_class(made.id, outcome)
        outcome.do(Expose(self._shown_by(made.id, arguments), Exposure.WHOLE))
        unpacked = tuple(each for each in arguments if each.is_starred)
        outcome.do(Expose(all_given(unpacked), Exposure.SEQUENCE))
        outcome.do(Invoke(self.of_metaclass(made, "__call__"), arguments))
        if (lookup := classes.lookup(made.id, "__new__")).definitions:
            outcome.do(Access(v.only(made), "__new__", called=True))
            makers = self._members.bind(self._members.defined(made, lookup), made, v.NO_VALUE)
            outcome.do(Invoke(frozenset(makers), (Argument(v.only(made)), *arguments)))
        if (lookup := classes.lookup(made.id, "__init__")).definitions:
            outcome.do(Access(v.only(instance), "__init__", called=True))
            outcome.do(Operate(v.only(instance), ("__init__",), arguments))
        for base in () if lookup.is_sure else classes.lineage(made.id).outside:
            self.initialise_base(base, instance, call, outcome)
        if classes.lookup(made.id, "__del__").definitions:
            outcome.do(Operate(v.only(instance), ("__del__",)))
        if call.in_message:  # whoever catches it is likely to show it
            outcome.do(Operate(v.only(instance), ("__str__",)))
        if classes.may_be_record(made.id) and not self._leaves_fields_to_base(made.id):
            self._records.fill(instance, arguments if classes.is_record(made.id) else (), outcome)

    def _leaves_fields_to_base(self, made: v.ClassId) -> bool:
        """Whether it adds to a dataclass only an `__init__` that calls the generated one."""
        classes, own = self._classes, self._inference.program.class_(made)
        return (
            not (own.decorated or own.fields or classes.has_trait(made, Trait.RECORD))
            and any(each.owner == made for each in classes.lookup(made, "__init__").definitions)
            and not classes.lookup(made, "__init__", after=made).definitions
            and "__init__" in classes.asked_of_super(made)
            and classes.is_record(made)
        )

    def _shown_by(self, made: v.ClassId, arguments: Arguments) -> Values:
        """Returns the arguments whose order the new object may show.

        A mapping is left out if the class has no bases, keeps it only privately, and is in the file that gave
        the mapping its order.
        """
        given, program = all_given(arguments) - self._gathered(made, arguments), self._inference.program
        if self._takes_only_fields(made):
            given -= {each for each in v.given_as("", arguments) if type(each) is v.Unordered}
        orders = {
            each
            for each in given
            if type(each) is v.Unordered
            and each.mapping
            and each.site
            and each.site.symbol.module == made.symbol.module
        }
        if not orders or program.class_(made).bases:
            return given
        for init in first_party(self._inference.calls.special_methods(v.only(Instance(made)), "__init__")):
            function, nodes = program.function(init.function), program.code(init.function.symbol).body.nodes
            public = (
                each for each in function.uses if type(each) is u.Stores and (each.name or "")[:1] != "_"
            )
            shown = needed_for((each.value for each in public), nodes)
            passed = self._inference.calls.given(init, function, arguments, v.NO_VALUE)
            return given - orders.difference(*(passed.get(each, ()) for each in shown))
        return given

    def _takes_only_fields(self, made: v.ClassId) -> bool:
        """Tells whether only a generated constructor sees the keywords, so that their order cannot show."""
        classes = self._classes
        has_own = any(classes.lookup(made, each).definitions for each in ("__init__", "__new__"))
        return classes.is_record(made) and not (has_own or classes.has_trait(made, Trait.VALIDATES))

    def _gathered(self, made: v.ClassId, arguments: Arguments) -> Values:
        """What `__init__` is given only to make a set or a sorted list of it."""
        calls, classes = self._inference.calls, self._classes
        if classes.lookup(made, "__new__").definitions or classes.lineage(made).outside:
            return v.NO_VALUE
        gathered, kept = set[Value](), set[Value]()
        for init in first_party(calls.special_methods(v.only(Instance(made)), "__init__")):
            function = self._inference.program.function(init.function)
            if not any(each.gathered for each in function.inputs):
                return v.NO_VALUE
            passed = calls.given(init, function, arguments, v.NO_VALUE)
            for each in function.inputs:
                (gathered if each.gathered else kept).update(passed[each.node])
        return frozenset(gathered - kept)

    def adopt(self, made: v.ClassId, outcome: Outcome) -> None:
        """Takes a guarded class to be instantiated, since any caller may do that.

        The methods of a class inside a function are no roots, so they are reached from here.
        """
        instance = Instance(made, v.Origin.ANY)
        outcome.add(Instantiates(instance))
        with outcome.mentioning():
            if self._classes.may_be_record(made):
                self._records.adopt(instance, outcome)
        for each in self._relays(instance):
            outcome.mentions(each)
        if mixed := sorted(set(self._mixed_in(made))):
            with outcome.mentioning():
                outcome.do(Offer(v.only(instance), tuple(mixed)))
        if self._is_nested(made):
            self.comes_to_be(instance, outcome)
            with outcome.mentioning():
                outcome.do(Offer(v.only(instance), None))
                outcome.do(Operate(v.only(instance), ("__init__",), v.ANY_ARGUMENTS))

    def _mixed_in(self, made: v.ClassId) -> Iterator[str]:
        """Yields the inherited methods of a class with several bases. Each may rely on another base."""
        classes, program = self._classes, self._inference.program
        for base in classes.lineage(made).classes[1:] if len(program.class_(made).bases) > 1 else ():
            for name in program.members(base):
                codes = (program.code(each.symbol) for each in classes.lookup(made, name).definitions)
                if any(each.symbol.kind is SymbolKind.FUNCTION for each in codes):
                    yield name

    def _relays(self, instance: Instance) -> Iterator[Dispatch]:
        """Where `super()` in a mixin leads in this class, which the mixin alone does not show."""
        program, classes = self._inference.program, self._classes
        lineage = classes.lineage(instance.id)
        for mixin in lineage.classes[1:] if len(program.class_(instance.id).bases) > 1 else ():
            has_same_bases = classes.lineage(mixin).outside == lineage.outside
            for name in classes.asked_of_super(mixin):
                here, alone = (
                    classes.lookup(each, name, after=mixin).definitions for each in (instance.id, mixin)
                )
                if here != alone or not (here or has_same_bases):
                    yield Dispatch(v.only(v.Super(mixin, instance)), None, name, v.ANY_ARGUMENTS)

    def _is_nested(self, made: v.ClassId) -> bool:
        return self._inference.program.class_(made).nested

    def comes_to_be(self, instance: Instance, outcome: Outcome) -> None:
        """Records that the instance exists, and mentions methods that may run though no code names them."""
        subject, lineage = v.only(instance), self._classes.lineage(instance.id)
        outcome.add(Instantiates(instance))
        metaclasses = (
            each.name for each in self._classes.metaclasses(instance.id) if type(each) is v.Outside
        )
        hooks = [self._behaviour.hooks_of(each) for each in (*lineage.outside, *metaclasses)]
        with outcome.mentioning():
            if lineage.uncertain or None in hooks:
                outcome.do(Offer(subject, None))
                return
            called = (*self._special_methods(instance.id), *(name for each in hooks for name in each or ()))
            registered = sorted(self._registered(instance))
            outcome.do(Offer(subject, (*called, *registered)))
            if self._building.validates(instance.id):
                self._building.validators(instance.id, registered, outcome)

    def _special_methods(self, made: v.ClassId) -> Iterable[str]:
        """Returns the special methods to reach: all for a record or a library's subclass, else the known."""
        classes = self._classes
        packages = {each.partition(".")[0] for each in classes.lineage(made).outside}
        if classes.may_be_record(made) or not packages <= sys.stdlib_module_names:
            return (_ANY_SPECIAL,)
        return sorted(classes.fitting(made, [_ANY_SPECIAL]) & self._special)

    def _registered(self, instance: Instance) -> Iterator[str]:
        """The methods that a decorator marks or a hook seeks, and the data that a hook or a base reads."""
        program, is_collected = self._inference.program, self._inference.hooks.collect(instance.id)
        if is_collected:
            yield from self._inference.hooks.sought(instance.id)
        reads_all = is_collected or self._classes.has_trait(instance.id, Trait.READS_ATTRIBUTES)
        listing = Listing.ALL if reads_all else Listing.DECORATED
        for made in self._classes.lineage(instance.id).classes:
            for name, member in program.members(made, listing).items():
                if member.decorated or (reads_all and member.definitions):
                    held = self._members.defined(instance, self._classes.lookup(instance.id, name))
                    functions = [each.function if type(each) is v.Described else each for each in held]
                    kinds = set(map(type, functions))
                    if (is_collected or v.Unknown in kinds) if member.decorated else v.Closure not in kinds:
                        yield name

    def mention_class(self, made: v.ClassId, outcome: Outcome) -> None:
        if not self._is_nested(made):
            outcome.mentions(Statement(made.symbol))

    def of_metaclass(self, made: Class, name: str) -> Values:
        """A method of the class's first-party metaclass, bound to the class."""
        found: set[Value] = set()
        for metaclass in self._classes.metaclasses(made.id):
            if type(metaclass) is Class:
                held = self._members.defined(metaclass, self._classes.lookup(metaclass.id, name))
                found.update(v.Bound(each, made) for each in held if type(each) is v.Closure)
        return frozenset(found)

    def initialise_base(self, base: str, instance: Instance, call: Invoke, outcome: Outcome) -> None:
        """The constructor of an outside base is judged as a call of that base, and keeps what it is given."""
        inference, traits = self._inference, self._behaviour.traits(base)
        if Trait.BARE in traits:  # it may be all that is seen of a base whose constructor is generated
            if any(map(self._classes.is_record, self._classes.lineage(instance.id).classes[1:])):
                self._records.fill(instance, call.arguments, outcome)
            return
        entry = inference.outside.entry(base)
        outcome.runs(entry)
        for sink in inference.cases.sinks(entry, call.arguments):
            outcome.add(sink)
        if Trait.RECORD in traits:
            self._records.fill(instance, call.arguments, outcome)
            return
        added = inference.methods.added_by(v.only(v.Object(base)), "__init__", call.arguments, None)
        is_container = bool(inference.outside.ancestry(base) & _CONTAINERS) or base.startswith("collections.")
        if not is_container:
            added = set(inference.transfer.holding_any(call.arguments))
            given = {v.TUPLE, *inference.widening.hold(ELEMENT, all_given(call.arguments))}
            outcome.do(Store(v.only(instance), "args", frozenset(given), is_setup=True))
            for each in call.arguments:
                if each.keyword:
                    outcome.do(Store(v.only(instance), each.keyword, each.values))
        elif call.arguments and base.startswith("collections.User"):  # it fills itself by its own methods
            outcome.do(Offer(v.only(instance), ("update", "__setitem__")))
        if entry.iterates and is_container and not inference.outside.is_set(base):
            outcome.do(Expose(all_given(call.arguments), Exposure.SEQUENCE))
        outcome.do(Change(v.only(instance), frozenset(added)))
