"""What follows when a value goes where the guard cannot see it used."""

from msgspec.structs import replace

from guards.catalogue import UNPROVEN, Entry
from guards.infer import values as v
from guards.infer.calls import first_party
from guards.infer.effects import Enters, Releases, Sink, Way, When
from guards.infer.inference import Inference
from guards.infer.members import instance_of, is_special
from guards.infer.operations import Access, Change, Enter, Expose, Invoke, Offer, Open, Release
from guards.infer.outside import TRUSTED
from guards.infer.perform.exposing import letting_out
from guards.infer.perform.outcome import Outcome
from guards.infer.perform.outside_calls import judge_cases
from guards.infer.points import Mode, Specialisation, Statement
from guards.infer.results.parts import MISSING
from guards.infer.sharing import class_of_mark, marks_in
from guards.infer.values import Values
from guards.ir.facts import Passing
from guards.ir.uses import Exposure

FALLBACKS = ("__getattr__", "__getattribute__")
"""Any name may lead to these."""

_COMPARISONS = frozenset({"__eq__", "__ne__", "__lt__", "__le__", "__gt__", "__ge__"})
_CALLABLE = frozenset({v.Closure, v.Bound, v.Class, v.Partial, v.Described})
_SOME_ARGUMENT = v.Argument(v.only(v.HANDED_IN))


class Opening:
    def __init__(self, inference: Inference) -> None:
        self._inference = inference
        self._outside = inference.outside
        self._only_where_used = self._outside.behaviour.making.union(self._outside.behaviour.saving)

    def open(self, opening: Open, outcome: Outcome) -> None:
        values = self._that_run_here(opening.subject) if self._outside.duties else opening.subject
        if opening.shape is not None:
            values = self._inference.matching.fitting(values, opening.shape)
        known = (_SOME_ARGUMENT,) * opening.arity
        if known:
            functions = frozenset(each for each in values if type(each) in (v.Closure, v.Bound))
            outcome.do(Invoke(functions and functions | marks_in(values), known))
        else:
            self._functions(values, outcome)
        for value in values:
            match value:
                case v.Class() if v.Alias not in map(type, values):
                    outcome.do(Invoke(v.only(value), known or v.ANY_ARGUMENTS))
                case v.Partial(function) if type(function) not in (v.Outside, v.Method):
                    outcome.do(Invoke(v.only(value), known or v.ANY_ARGUMENTS))
                case v.Described(function=inner) | v.Unknown(held=v.Closure() | v.Bound() as inner):
                    outcome.do(Open(v.only(inner)))
                case v.Module(name):
                    self._module(name, None, outcome)
                case v.Outside(name) if v.Alias not in map(type, values):
                    entry = self._outside.entry(name)
                    if entry.kind == "module":
                        self._module(name, entry, outcome)
                    else:
                        judge_cases(self._inference, entry, known, outcome)
                        if opening.shape is not None:  # it is called, and only importing may have named it
                            outcome.runs(entry)
                case v.Method(v.Object() as owner, name):
                    entry = self._outside.member(owner.type_name, name)
                    if self._outside.is_ambient(owner):
                        judge_cases(self._inference, entry, known, outcome)
                    if entry.mutates:
                        outcome.do(Change(marks_in(values), v.NO_VALUE))

    def _that_run_here(self, values: Values) -> Values:
        """Drops the functions that run elsewhere, and the wrappers that their decorators put around them."""
        elsewhere = set(filter(self._inference.duties.runs_elsewhere, values))
        return frozenset(each for each in values - elsewhere if not (elsewhere and _is_wrapper(each)))

    def enter(self, entering: Enter, outcome: Outcome) -> None:
        for value in map(v.innermost, entering.subject):
            value = value.function if type(value) is v.Described or type(value) is v.Partial else value
            if type(value) is v.Pending:
                outcome.do(Enter(v.only(value)))
            elif type(value) in (v.Closure, v.Bound, v.Class):
                outcome.add(Enters(value))

    def _functions(self, values: Values, outcome: Outcome) -> None:
        for callee in first_party(values):
            if callee.is_granted:
                continue
            function, bindings = self._inference.program.function(callee.function), list(callee.captured)
            plain = [each for each in function.inputs if each.passing in (Passing.POSITION, Passing.EITHER)]
            if callee.receiver is not None and plain and plain[0].used:
                marks = self._inference.sharing.on(callee.receiver, marks_in(values))
                if type(callee.receiver) is v.Instance and callee.receiver.origin is v.Origin.ANY:
                    marks = frozenset(filter(class_of_mark, marks))  # a part's mark is of some other value
                bindings += (v.Binding(plain[0].node, each) for each in (callee.receiver, *marks))
                if len(plain) == 2 and function.name.rpartition(".")[2] in _COMPARISONS and plain[1].used:
                    bindings += (v.Binding(plain[1].node, each) for each in (callee.receiver, v.HANDED_IN))
            elif callee.receiver is not None and function.inputs and not plain:
                outcome.do(
                    Invoke(
                        values
                        & {
                            v.Bound(v.Closure(callee.function, each), callee.receiver)
                            for each in (None, *callee.captured)
                        },
                        v.ANY_ARGUMENTS,
                    )
                )
                continue
            outcome.calls(Specialisation(callee.function, frozenset(bindings), Mode.OPEN))

    def _module(self, name: str, entry: Entry | None, outcome: Outcome) -> None:
        if self._outside.declaration(name) != TRUSTED:
            outcome.add(Sink(UNPROVEN, name, Way.MODULE_PASSED, When.NAMED))
            if entry and entry.rule and entry.rule != UNPROVEN:
                outcome.add(Sink(entry.rule, name, when=When.NAMED))

    def offer(self, offer: Offer, outcome: Outcome) -> None:
        inner = frozenset(map(v.innermost, offer.subject))
        outcome.do(replace(offer, subject=frozenset(each for each in inner if type(each) is v.Pending)))
        for value in inner:
            if type(value) is v.Instance and value.origin is not v.Origin.HANDED_IN:
                self._methods(value, offer, outcome)
            elif value == v.LOST:
                for name in (each for each in offer.methods or () if not v.is_pattern(each)):
                    outcome.do(Offer(v.only(v.Pending(v.HeirsSlot(None, name))), (name,)))
                if offer.pattern != v.ANY_NAME:
                    outcome.do(replace(offer, subject=v.only(v.Pending(v.HeirsSlot(None, offer.pattern)))))
            elif type(value) is v.Class and offer.methods is None:
                with outcome.mentioning():
                    self._methods(instance_of(value), offer, outcome)
            elif type(value) is v.Class:
                for each in self._inference.classes.as_instances(value.id):
                    self._methods(each, offer, outcome)

    def _methods(self, instance: v.Instance, offer: Offer, outcome: Outcome) -> None:
        subject, patterns = v.only(instance), offer.methods
        wanted = self._inference.classes.fitting(
            instance.id, (offer.pattern, *FALLBACKS) if patterns is None else patterns
        )
        if patterns is None and instance.origin is v.Origin.ANY:
            outcome.do(replace(offer, subject=v.only(v.Pending(v.HeirsSlot(instance.id, v.ANY_NAME)))))
        if fallbacks := self._inference.calls.special_methods(subject | offer.marks, "__getattr__"):
            if patterns is None:
                outcome.do(Invoke(fallbacks, (v.Argument(v.only(v.TEXT)),)))
            wanted.update(each for each in patterns or () if not (v.is_pattern(each) or is_special(each)))
        for name in wanted - self._only_where_used.difference(patterns or ()):
            if not self._mentions_data(instance, name, outcome):
                outcome.do(Access(subject, name))
                found = self._inference.steps.take(subject, v.AttributeStep(name))
                methods = frozenset(each for each in found if type(v.innermost(each)) in _CALLABLE)
                outcome.do(Open(methods and methods | offer.marks))

    def _mentions_data(self, instance: v.Instance, name: str, outcome: Outcome) -> bool:
        """Mentions the statement of a class attribute that is a shared container. Returns whether it is one.

        Only code that names such an attribute is taken to read it.
        """
        lookup = self._inference.classes.lookup(instance.id, name)
        defined = self._inference.members.defined(instance, lookup)
        held = [v.innermost(each) for each in defined if type(each) is not v.Holds or each.part != MISSING]
        if v.Shared not in map(type, held) or any(type(each) in (*_CALLABLE, v.Instance) for each in held):
            return False
        for each in lookup.definitions:
            if each.symbol != each.owner.symbol and self._inference.program.code(each.symbol).symbol.acts:
                outcome.mentions(Statement(each.symbol))
        return True

    def release(self, release: Release, outcome: Outcome) -> None:
        inner = frozenset(map(v.innermost, release.subject))
        waiting = frozenset(each for each in inner if type(each) is v.Pending)
        outcome.do(Release(waiting))  # apart from the rest, since a recursive structure never stops waiting
        inner -= waiting
        outcome.do(Expose(inner, Exposure.WHOLE))
        for value in inner:
            is_made = type(value) is v.Instance and value.origin is v.Origin.MADE
            has_members = type(value) is v.Module or (
                type(value) is v.Outside and self._outside.has_members(value.name)
            )
            if is_made or has_members or self._inference.widening.is_notable(value):
                outcome.add(Releases(value))
        code = frozenset(each for each in inner if type(each) in _CALLABLE or type(each) is v.Alias)
        with outcome.mentioning():
            outcome.do(Open(code))
        self._returns_order(code, outcome)

    def _returns_order(self, code: Values, outcome: Outcome) -> None:
        """Exposes the order of what released lambdas and inner functions return.

        Whoever gets one gets its results. Any other function may be a root, which is checked by itself.
        """
        function = self._inference.program.function
        unnamed = (
            each
            for each in code
            if type(each) is v.Closure
            and ((found := function(each.function)).nested or found.name.endswith("<lambda>"))
        )
        outcome.do(letting_out(self._inference.calls.again(unnamed, v.ANY_ARGUMENTS), mappings=True))


def _is_wrapper(value: v.Value) -> bool:
    inner = v.innermost(value)
    function = inner.function if type(inner) is v.Bound else inner
    return type(function) is v.Closure and function.function.index > 0
