"""What a call of an outside function does, by its entry in the catalogue."""

from contextlib import nullcontext
from itertools import permutations

from guards.catalogue import Entry
from guards.catalogue.behaviour import Result, Trait
from guards.infer import values as v
from guards.infer.effects import Sink, Way, When
from guards.infer.inference import Inference
from guards.infer.items import named_entries
from guards.infer.operations import (
    Access,
    Build,
    Change,
    Invoke,
    Offer,
    Open,
    Operate,
    Release,
    Store,
    by_each_name,
)
from guards.infer.perform.building import is_type
from guards.infer.perform.handing import Handing, objects_in
from guards.infer.perform.naming import load
from guards.infer.perform.ordering import REFLECTING, Ordering
from guards.infer.perform.outcome import Outcome
from guards.infer.sharing import marks_in
from guards.infer.values import NO_VALUE, Argument, Arguments, Values, all_given
from guards.ir import nodes as n
from guards.ir.uses import Bypass

_IMPORTING = (Result.MODULE, Result.TOP_MODULE)
_STREAMS = ("file", "fp", "stream")


def is_judged_at_its_call(inference: Inference, entry: Entry) -> bool:
    """Tells whether a call of the function, and not its name, decides the finding.

    `id(x)` as a key is harmless, and an import by a literal name is followed like any other.
    """
    behaviour = inference.outside.behaviour
    return Trait.ADDRESS in behaviour.traits(entry.name) or behaviour.result(entry.name) in _IMPORTING


def second_rules(inference: Inference, entry: Entry, arguments: Arguments) -> list[Sink]:
    """Returns a sink for each second rule that the call may break, and that the scope asks for."""
    concerns = inference.outside.view.concerns
    return [
        Sink(each.rule, entry.name, Way.SECOND_RULE, detail=each.concern)
        for each in (inference.cases.second_rules(entry, arguments) if concerns else ())
        if each.concern in concerns
    ]


def judge_cases(inference: Inference, entry: Entry, arguments: Arguments, outcome: Outcome) -> None:
    """Adds the rules that depend on the arguments."""
    for sink in (*inference.cases.sinks(entry, arguments), *second_rules(inference, entry, arguments)):
        outcome.add(sink)


def setting_names(members: Values, owner: v.Value) -> Operate:
    """What making a class does to the objects in its body."""
    return Operate(members, ("__set_name__",), (Argument(v.only(owner)), Argument(v.only(v.TEXT))))


def _by_keyword(arguments: Arguments) -> Values:
    """If all go by keyword, any may be for the first parameter."""
    return all_given(arguments) if arguments[0].keyword else NO_VALUE


class OutsideCalls:
    def __init__(self, inference: Inference) -> None:
        self._inference = inference
        self._outside = inference.outside
        self._behaviour = inference.outside.behaviour
        self._ordering = Ordering(inference)
        self.handing = Handing(inference)

    def call(
        self,
        entry: Entry,
        call: Invoke,
        outcome: Outcome,
        receivers: Values = NO_VALUE,
        *,
        ambient: bool = True,
    ) -> None:
        """Performs a call of an outside function, or of a method of the `receivers`.

        A method's own rule counts only if the object is `ambient`, or if the method reseeds it.
        """
        kind, traits = self._behaviour.result(entry.name), self._behaviour.traits(entry.name)
        first = self._inference.items.passed(each for each in call.arguments[:1] if each.keyword is None)
        if ambient or Trait.RESEEDS in traits:
            self._rules(entry, kind, call, outcome)
        if not call.arguments:
            if Trait.RANKS in traits:
                self._ordering.ranking.call(call, receivers, outcome)
                outcome.do(Offer(objects_in(receivers), self._behaviour.methods_called_by(entry.name)))
            return
        self._ordering.call(entry, kind, call, receivers, outcome)
        if entry.reorders or (entry.mutates and not receivers):
            added = self._inference.calls.added_to(v.only(v.Outside(entry.name)), call.arguments, 0)
            outcome.do(Change(first or _by_keyword(call.arguments), frozenset(added)))
        filled = 0 if Trait.FILLS_FIRST in traits else 1 if Trait.FILLS_SECOND in traits else None
        for place, each in enumerate(call.arguments):
            if (
                place == filled
                or each.keyword == "out"
                or (filled is not None and each.keyword in _STREAMS)
                or (each.keyword == "file" and entry.name == "builtins.print")
            ):
                outcome.do(Change(marks_in(each.values), NO_VALUE))
        for name in all_given(call.arguments[1:2]) if Trait.PROBES in traits else ():
            if type(name) is v.Text:
                instances = frozenset(each for each in first if type(each) is v.Instance)
                outcome.do(Access(instances, name.text, as_data=True))
        if Trait.MAKES_CLASS in traits:
            self.makes_class(call.arguments, outcome)
        self._builds(entry, call.arguments, outcome)
        if kind is Result.REPLACED:
            self.replaces(first, call.arguments, outcome)
            self._remakes(first, outcome)
        if call.in_message and any(
            map(self._inference.widening.is_handle, given := all_given(call.arguments))
        ):
            held = self._inference.widening.hold(n.ELEMENT, given)  # whoever catches it has lost track of it
            outcome.do(Store(v.only(v.LOST), "args", frozenset(held)))
        if kind in REFLECTING:
            self._reflects(entry, kind, first, call, outcome)
        elif kind is Result.PARTIAL:
            self._curries(first, call, outcome)
        elif Trait.STORES in traits:
            self._stores(first, traits, call, outcome)
        elif not ambient:
            outcome.do(Release(all_given(call.arguments)))
        elif not (entry.opaque or self._outside.is_listed_opaque(entry.name)):
            self.handing.hands_over(entry, kind, call, receivers, outcome)

    def _builds(self, entry: Entry, arguments: Arguments, outcome: Outcome) -> None:
        traits = self._behaviour.traits(entry.name)
        if Trait.BUILDS_ARGUMENTS in traits:
            with outcome.mentioning():
                outcome.do(Build(frozenset(self._inference.hints.classes(all_given(arguments)))))
        elif Trait.BUILDS in traits or Trait.MAKES_BUILDER in traits:
            with nullcontext() if self._behaviour.builds(entry.name) else outcome.mentioning():
                outcome.do(Build(frozenset(filter(is_type, all_given(arguments)))))

    def _remakes(self, records: Values, outcome: Outcome) -> None:
        """A record that was handed in is made again with its fields, which runs what its class runs."""
        for each in records:
            if type(each) is v.Instance and each.origin is v.Origin.HANDED_IN:
                fields = self._inference.classes.fields(each.id)
                given = tuple(
                    Argument(v.only(v.GRANT), one.field.name) for one in fields if one.field.passing
                )
                outcome.do(Invoke(v.only(v.Class(each.id)), given))

    def makes_class(self, arguments: Arguments, outcome: Outcome) -> None:
        """Performs `type(name, bases, body)`.

        The new class is not told apart from its bases, so each base gets the body and the others' attributes.
        """
        if len(arguments) < 3:
            return
        items, bases, body = self._inference.items, arguments[1].values, arguments[2].values
        classes = {each for each in map(v.innermost, items.elements(bases)) if type(each) is v.Class}
        for name, values in named_entries(body):
            outcome.do(Store(frozenset(classes), name, values, is_setup=True))
        for base in classes:
            members, heir = self._inference.members, v.Class(base.id, exact=False)
            hooks = members.defined(base, self._inference.classes.lookup(base.id, "__init_subclass__"))
            outcome.do(Invoke(frozenset(members.bind(hooks, heir, NO_VALUE)), arguments[3:]))
        for one, other in permutations(classes, 2):
            for name in self._inference.classes.names(other.id):
                held = self._inference.members.defined(other, self._inference.classes.lookup(other.id, name))
                outcome.do(Store(v.only(one), name, frozenset(held), is_setup=True))
                outcome.do(Store(v.only(one), v.MIXED_IN, frozenset(filter(v.is_code, held)), is_setup=True))
        outcome.do(setting_names(objects_in(items.take(body, n.VALUE)), v.LOST))

    @staticmethod
    def replaces(records: Values, arguments: Arguments, outcome: Outcome) -> None:
        """Stores the new fields of `replace(record, x=1)` on the old record, which stands for the new one.

        That counts as no change to the old record.
        """
        owners = frozenset(
            each for each in records if type(each) in (v.Instance, v.Pending) or each == v.LOST
        )
        described = (each for each in owners if type(each) is v.Instance and v.is_handed_in(each))
        owners |= {v.Instance(each.id, v.Origin.ANY) for each in described}
        given = [(each.keyword, each.values) for each in arguments if each.keyword]
        given += named_entries(v.given_as("", arguments))
        for name, values in given:
            outcome.do(Store(owners, name, values, on_receiver=True, is_setup=True))

    def _rules(self, entry: Entry, kind: Result | None, call: Invoke, outcome: Outcome) -> None:
        judge_cases(self._inference, entry, call.arguments, outcome)
        if not entry.rule:
            return
        if kind in _IMPORTING:
            names = all_given(tuple(each for each in call.arguments[:1] if not each.unpacked))
            literal = {each for each in names if type(each) is v.Text and not each.text.startswith(".")}
            for name in literal:
                load(self._inference, name.text, outcome)
            if literal != self._inference.sharing.without_idle_marks(names) or not names:
                outcome.runs(entry, When.BOTH)
        elif self._behaviour.lists(Trait.DEFERS, entry.name):
            return
        elif Trait.ADDRESS not in self._behaviour.traits(entry.name):
            outcome.runs(entry)
        elif not call.as_key:
            outcome.runs(entry, When.BOTH)

    def completes(self, entry: Entry, call: Invoke, outcome: Outcome) -> None:
        """For the call of a `partial`, whose other rules were judged where that was made."""
        if call.arguments:
            self._ordering.call(entry, self._behaviour.result(entry.name), call, NO_VALUE, outcome)
            self._builds(entry, call.arguments, outcome)
        if entry.calls_back:
            self.handing.call_back(call, outcome, NO_VALUE, only_elements=False)

    def _curries(self, functions: Values, call: Invoke, outcome: Outcome) -> None:
        """An outside function is judged with the arguments that it has by now."""
        with outcome.mentioning():
            outside = frozenset(each for each in functions if type(each) is v.Outside)
            outcome.do(Invoke(outside, call.arguments[1:]))
            outcome.do(Open(frozenset(self._inference.partials.of(functions - outside, call.arguments[1:]))))

    def _stores(self, owners: Values, traits: frozenset[Trait], call: Invoke, outcome: Outcome) -> None:
        bypass = Bypass.OVERRIDE if Trait.BYPASSES in traits else Bypass.NOTHING
        value = all_given(call.arguments[2:])
        store = Store(owners, None, value, deletes=Trait.DELETES in traits, bypass=bypass)
        for each in by_each_name(store, all_given(call.arguments[1:2])):
            outcome.do(each)

    def _reflects(
        self, entry: Entry, kind: Result | None, owners: Values, call: Invoke, outcome: Outcome
    ) -> None:
        """Performs `getattr`, `vars` and their like.

        A computed attribute of a module, or of an object with impure ones, could be anything: it is
        `dynamic`.
        """
        names = self._inference.sharing.without_idle_marks(all_given(call.arguments[1:2]))
        spelt = {each.text for each in names if type(each) is v.Text} if kind is Result.ATTRIBUTE else set()
        known = {each for each in spelt if not v.is_pattern(each)}
        for name in known:
            outcome.do(Access(owners, name))
            with outcome.mentioning():
                outcome.do(Open(self._inference.steps.take(owners, v.AttributeStep(name))))
        if known and len(known) == len(names):
            return
        for owner in owners:
            if subject := self._with_authority(owner):
                outcome.add(Sink("dynamic", entry.name, Way.LOOKED_INTO, detail=subject))
        if kind is Result.ATTRIBUTE or kind is Result.MEMBERS:
            for pattern in spelt - known if spelt and len(spelt) == len(names) else (v.ANY_NAME,):
                self._reads_any(owners, pattern, outcome)

    def _reads_any(self, owners: Values, pattern: str, outcome: Outcome) -> None:
        for owner in (each for each in owners if type(each) is v.Instance):
            for name in v.fitting(self._inference.members.computed(owner), pattern):
                outcome.do(Access(v.only(owner), name))
        fallbacks = self._inference.calls.special_methods(owners, "__getattr__")
        outcome.do(Invoke(fallbacks, (Argument(v.only(v.TEXT)),)))
        with outcome.mentioning():
            outcome.do(Offer(frozenset(each for each in owners if type(each) is not v.Holds), None, pattern))

    def _with_authority(self, value: v.Value) -> str:
        """The name of a module, or of an outside type that has an impure attribute."""
        match value:
            case v.Module(name):
                return name
            case v.Outside(name):
                entry = self._outside.entry(name)
                if entry.kind == "module":
                    return "" if self._outside.is_wholly_pure(entry.name) else name
                return name if self._is_impure(entry.name) else ""
            case v.Object(name) if self._outside.is_ambient(value) and self._is_impure(name):
                return name
        return ""

    def _is_impure(self, type_name: str) -> bool:
        return not type_name.startswith("builtins.") and self._outside.has_authority(type_name)
