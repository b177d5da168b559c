"""Leaves out what a scope's own roots already account for.

A call of guarded code adds nothing to its root, unless it passes something that is not idle. If `total` is
guarded, `total(3)` links to its root, and `total(Path("a"))` gets a node that knows only of the path.
"""

from collections.abc import Iterable, Mapping
from functools import cache, partial

from msgspec.structs import replace

from guards.infer import values as v
from guards.infer.answers import Answers
from guards.infer.operations import (
    Access,
    Change,
    Dispatch,
    Expose,
    Invoke,
    Iterate,
    Loop,
    Offer,
    Open,
    Operate,
    Operation,
    Release,
    Store,
    operands,
)
from guards.infer.points import Mode, Specialisation
from guards.infer.sharing import LASTING, marks_in
from guards.infer.values import Binding, Value
from guards.ir.facts import SymbolKind
from guards.ir.uses import CHANGING_METHODS
from guards.reach.novelty import Novelty
from guards.reach.roots import Guarded, any_call

_ANY = v.only(v.GRANT)
_OPTIONS = frozenset({v.Plain, v.Text, v.Omitted, v.Outside})
"""These are no news, and yet decide what becomes of an argument that is, as a flag or a `key` does."""
_CONTAINERS = frozenset({v.LIST, v.DICT})
"""These are news only to a constructor: its object may turn out to be shared, and they with it."""
_ORDERED = frozenset({v.Object, v.Unordered, v.Instance, v.Pending})
_FUNCTIONS = frozenset({v.Closure, v.Bound, v.Class, v.Partial, v.Described, v.Alias})
_SUBJECTS: Mapping[type, frozenset[type]] = {
    Loop: _ORDERED,
    Expose: _ORDERED | {v.Method},
    Release: _ORDERED | _FUNCTIONS,
    Operate: frozenset({v.Instance, v.Class, v.Unknown, v.Pending}),
    Offer: frozenset({v.Instance, v.Class, v.Unknown, v.Pending}),
}
"""The only kinds of value that these operations do anything with."""


class Pruning:
    def __init__(self, answers: Answers, guarded: Guarded, novelty: Novelty) -> None:
        self._answers = answers
        self._outside = answers.outside
        self._guarded = guarded
        self._novelty = novelty
        self._root = cache(partial(any_call, answers.modules, mode=Mode.ROOT))
        self.call = cache(self._prune_call)

    def reconsider(self) -> bool:
        """Takes in what has been learnt. Returns whether that may change an earlier answer."""
        if has_news := self._novelty.settle():
            self.call.cache_clear()
        return has_news

    def _prune_call(self, call: Specialisation) -> Specialisation:
        """What stands for a call of guarded code: its root, or the call with only what is new to the root."""
        symbol, modules = call.function.symbol, self._answers.modules
        if call.mode is Mode.ROOT or not self._guarded.holds(symbol):
            return call
        found = modules[symbol.module].symbols[symbol.key]
        if call.function.index or found.kind is not SymbolKind.FUNCTION:
            return self._prune_nested(call)
        root, receiver = self._root(symbol), found.receiver and found.receiver.parameter
        new = {
            Binding(each.parameter, self._without_site(each.value))
            for each in call.bindings
            if not self._is_known(each.value, is_receiver=each.parameter == receiver)
            and not (each.value == v.NONE and each.parameter in found.optional)
        }
        if found.receiver and not self._guarded.is_large:
            owner = v.ClassId(v.SymbolId(symbol.module, found.receiver.owner), 0)
            new.update(
                each
                for each in call.bindings
                if each.parameter == receiver and self._mixes(each.value, owner)
            )
        if found.name.endswith(".__init__") and not self._guarded.is_large:
            new.update(each for each in call.bindings if each.value in _CONTAINERS)
        if new and self._guarded.is_large:
            objects = {each.parameter for each in call.bindings if _is_singleton(each.value)}
            new = {each for each in new if type(each.value) is not v.Shared or each.parameter in objects}
        if not new:
            return root
        news = {each.parameter for each in new}
        marked = {each.parameter for each in new if type(v.innermost(each.value)) is v.Shared}
        for each in call.bindings:
            is_kept = type(each.value) is v.Given or (each.value == v.NONE and each.parameter in news)
            is_kept |= each.value in _CONTAINERS and each in new
            is_kept |= type(each.value) in _OPTIONS and not self._guarded.is_large
            if is_kept or each.parameter == receiver or each.parameter in marked:
                new.add(Binding(each.parameter, self._without_site(each.value)))
            elif each.value == v.OMITTED or each.parameter not in news:
                new.add(Binding(each.parameter, v.HANDED_IN))
            elif type(each.value) not in v.ABOUT_ANOTHER and not self._novelty.is_followed(each.value):
                new.add(Binding(each.parameter, v.PLAIN))  # or a branch might be ruled out for want of it
        return call.with_bindings(new) if self._guarded.is_large else replace(call, bindings=frozenset(new))

    def _mixes(self, receiver: Value, owner: v.ClassId) -> bool:
        """Whether its class has bases after the owner that the owner lacks, and so its root has not seen."""
        if type(receiver) is not v.Instance and type(receiver) is not v.Class:
            return False
        whole, own = self._answers.shape(receiver.id), self._answers.shape(owner)
        after = whole.lineage[whole.lineage.index(owner) :] if owner in whole.lineage else ()
        return bool(after) and not ({*after} <= {*own.lineage} and {*whole.outside} <= {*own.outside})

    def _prune_nested(self, call: Specialisation) -> Specialisation:
        """A nested function has no root. A large scope does not tell apart the uses of one decorator."""
        given = list(call.bindings)
        if self._guarded.is_large:
            given = [each for each in given if each.parameter != LASTING]
            if call.mode is Mode.CALLED and all(
                self._is_known(each.value, is_receiver=False) for each in given
            ):
                return Specialisation(call.function, frozenset(), Mode.OPEN)
        return call.with_bindings([Binding(each.parameter, self._without_site(each.value)) for each in given])

    def _is_known(self, value: Value, *, is_receiver: bool) -> bool:
        """Whether the function's root has reckoned with this argument."""
        if is_receiver and (type(value) is v.Instance or type(value) is v.Class):
            return self._guarded.holds(value.id.symbol)
        return not self._novelty.is_followed(value)

    def _without_site(self, value: Value) -> Value:
        if type(value) is v.Instance:
            return self._guarded.merged(value)
        return v.Holds(value.part, self._without_site(value.content)) if type(value) is v.Holds else value

    def _is_root_object(self, value: Value) -> bool:
        return (type(value) is v.Instance or type(value) is v.Class) and self._novelty.is_wholly_guarded(
            value.id
        )

    def _leads_to_roots(self, value: Value) -> bool:
        """Whether a call of it, with nothing new, does only what roots do."""
        if type(value) is v.Class:
            return self._is_root_object(value)
        function = value.function if type(value) is v.Bound else value
        is_named = type(function) is v.Closure and not function.function.index
        return is_named and self._novelty.is_idle(value)

    def _tells_arguments_apart(self, value: Value) -> bool:
        """Whether the callee may do other things for one idle argument than for another.

        Unguarded code may, and so may an outside function that takes either a path or a stream.
        """
        inner = v.innermost(value)
        if type(inner) is v.Outside:
            return any(each.types for each in self._outside.entry(inner.name).cases)
        if type(inner) is v.Instance or type(inner) is v.Class:
            return not self._novelty.is_wholly_guarded(inner.id)
        if type(inner) is v.Bound or type(inner) is v.Closure:
            return not self._guarded.holds(
                (inner.function if isinstance(inner, v.Bound) else inner).function.symbol
            )
        return type(inner) is v.Partial

    def may_sleep(self, operation: Operation) -> bool:
        """Whether a pending operation need not be filled, until the search learns more.

        Where all of a large project is guarded, an operation on idle values leads only to roots. A store
        never sleeps, since it may change a class, or be the way to something that is not idle.
        """
        if isinstance(operation, Change | Store) or not (self._guarded.holds_all and self._guarded.is_large):
            return False
        if isinstance(operation, Access | Dispatch) and self._novelty.is_telling(operation.name):
            return False
        if type(operation) is Invoke and (
            may_change(operation) or self._novelty.is_telling(operation.method)
        ):
            return False
        return all(self._novelty.is_idle(each) for values in operands(operation) for each in values)

    def offer(self, offer: Offer) -> Offer | None:
        """One offer serves all the instances of a guarded class."""
        subject = frozenset(map(self._without_site, offer.subject))
        return replace(offer, subject=subject) if offer.marks or self.operation(offer) else None

    def operation(self, operation: Operation) -> Operation | None:
        """The operation, less what could only lead to roots, and less the values that nothing can come of."""
        subject = operation.subject
        has_marks = bool(marks_in(subject))
        if not has_marks and (kinds := _SUBJECTS.get(type(operation))):
            subject = frozenset([each for each in subject if self._is_among(each, kinds)])
        if has_marks or self._guarded.links_roots:
            known: Iterable[Value] = ()
        elif type(operation) is Open:
            known = filter(self._leads_to_roots, subject)
        elif type(operation) is Offer or type(operation) is Iterate:
            known = filter(self._is_root_object, subject)
        elif (type(operation) is Invoke or type(operation) is Operate) and self._passes_nothing(operation):
            known = filter(
                self._leads_to_roots if type(operation) is Invoke else self._is_root_object, subject
            )
            is_idle = all(self._novelty.is_idle(each) for one in operation.arguments for each in one.values)
            if is_idle and not any(map(self._tells_arguments_apart, subject)):
                operation = replace(operation, arguments=tuple(map(_blank, operation.arguments)))
        else:
            known = ()
        rest = subject.difference(known)
        return replace(operation, subject=rest) if rest else None

    def _passes_nothing(self, call: Invoke | Operate) -> bool:
        """Whether no argument would be news to a guarded callee."""
        given = v.all_given(call.arguments)
        if not (self._guarded.is_large or _CONTAINERS.isdisjoint(given)) and _constructs(call):
            return False
        return not any(map(self._novelty.is_followed, given))

    def _is_among(self, value: Value, kinds: frozenset[type]) -> bool:
        inner = v.innermost(value)
        return type(inner) in kinds and (type(inner) is not v.Object or self._outside.matters(inner))


def _constructs(call: Invoke | Operate) -> bool:
    return "__init__" in call.methods if isinstance(call, Operate) else v.Class in map(type, call.subject)


def _blank(argument: v.Argument) -> v.Argument:
    """An idle argument as one that was handed in, so that calls which differ only there share a node.

    Plain data stays, since it may choose among an outside function's cases. So do None and what is lost.
    """
    if argument.values.isdisjoint(_ANY) and all(
        type(each) is v.Plain or type(each) is v.Text for each in argument.values
    ):
        return argument
    kept = (each for each in argument.values if v.may_be_none(each) or v.innermost(each) == v.LOST)
    return v.Argument(_ANY.union(kept), argument.keyword, argument.unpacked)


def may_change(call: Invoke) -> bool:
    """Whether it may be a call of a method that changes a container."""
    return call.method in CHANGING_METHODS or any(map(_is_changing_method, call.subject))


def _is_changing_method(value: Value) -> bool:
    last = value.steps[-1] if type(value) is v.Pending and value.steps else None
    return type(last) is v.AttributeStep and last.name in CHANGING_METHODS


def _is_singleton(value: Value) -> bool:
    return type(value) is v.Instance and value.origin is v.Origin.MADE
