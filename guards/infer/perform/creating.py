"""What a class statement runs, beside its own body."""

from guards.infer import values as v
from guards.infer.effects import Stores
from guards.infer.inference import Inference
from guards.infer.operations import Enter, Invoke, Offer, Operate
from guards.infer.perform.constructing import Constructing
from guards.infer.perform.outcome import Outcome
from guards.infer.perform.outside_calls import setting_names
from guards.infer.results.records import made_by
from guards.infer.values import Argument, Arguments, Class, Instance, Values
from guards.ir.nodes import ELEMENT, KEY, VALUE, PartKind

_CLASS_STATEMENT = (
    Argument(v.only(v.TEXT)),
    Argument(frozenset({v.TUPLE, v.Holds(ELEMENT, v.LOST)})),
    Argument(frozenset({v.DICT, v.Holds(KEY, v.TEXT), v.Holds(VALUE, v.LOST)})),
)
"""The name, the bases and the namespace, as a metaclass is given them."""


class Creating:
    def __init__(self, inference: Inference, constructing: Constructing) -> None:
        self._inference = inference
        self._classes = inference.classes
        self._members = inference.members
        self._constructing = constructing

    def create(self, made: Class, keywords: Arguments, outcome: Outcome) -> None:
        classes, members = self._classes, self._members
        if self._inference.duties.is_entry_class(made.id):
            outcome.do(Enter(v.only(made)))
        hooks = members.defined(made, classes.lookup(made.id, "__init_subclass__", after=made.id))
        metaclasses, given = classes.metaclasses(made.id), (*_CLASS_STATEMENT, *keywords)
        added = v.ANY_ARGUMENTS[1:] if Class in map(type, metaclasses) else ()  # a metaclass may pass its own
        outcome.do(Invoke(frozenset(members.bind(hooks, made, v.NO_VALUE)), (*keywords, *added)))
        for metaclass in metaclasses:
            if type(metaclass) is Class:
                outcome.add(Stores(made_by(metaclass.id), v.only(made)))
                self._constructing.comes_to_be(Instance(metaclass.id), outcome)
                self._constructing.mention_class(metaclass.id, outcome)
                self._run_metaclass(metaclass, given, outcome)
                outcome.do(Invoke(self._constructing.of_metaclass(made, "__init__"), given))
            elif type(metaclass) is not v.Shared:
                outcome.do(Invoke(v.only(metaclass), given))
        if classes.is_enum(made.id):
            self._create_members(made, outcome)
        if self._inference.program.class_(made.id).nested:
            self._name_descriptors(made, outcome)

    def _name_descriptors(self, made: Class, outcome: Outcome) -> None:
        """Calls `__set_name__` for a class in a function, whose body has no statements to do that."""
        lookups = (self._classes.lookup(made.id, name) for name in self._classes.names(made.id))
        held = (value for each in lookups for value in self._members.written(each))
        instances = frozenset(each for each in held if type(each) is Instance)
        outcome.do(setting_names(instances, made))

    def _run_metaclass(self, metaclass: Class, given: Arguments, outcome: Outcome) -> None:
        """Calls the metaclass's `__prepare__`, the `__setitem__` of the mapping it gives, and `__new__`."""

        def method(name: str) -> Values:
            held = self._members.defined(metaclass, self._classes.lookup(metaclass.id, name))
            return frozenset(self._members.bind(held, metaclass, v.NO_VALUE))

        outcome.do(Invoke(method("__prepare__"), given))
        namespaces = self._inference.calls.again(method("__prepare__"), given)
        name, bases, body, *keywords = given
        outcome.do(Operate(namespaces, ("__setitem__",), (name, Argument(v.only(v.LOST)))))
        passed = (name, bases, Argument(body.values | namespaces), *keywords)
        outcome.do(Invoke(method("__new__"), (Argument(v.only(metaclass)), *passed)))

    def _create_members(self, enum: Class, outcome: Outcome) -> None:
        """Constructs the members of an enum, each from its value, or from the elements of a tuple."""
        values = frozenset(self._members.enum_values(enum.id))
        if not values:
            return
        placed = {each for each in values if type(each) is v.Holds and each.part.kind is PartKind.POSITION}
        whole = values - placed
        given = self._inference.widening.hold(ELEMENT, whole | self._inference.items.elements(whole))
        arguments = (Argument(v.ANY_ARGUMENTS[0].values | given | placed, unpacked=True),)
        self._constructing.construct(enum, Invoke(v.only(enum), arguments), outcome)
        outcome.do(Offer(v.only(Instance(enum.id)), ("_generate_next_value_",)))
