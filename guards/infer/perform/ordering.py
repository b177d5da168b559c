"""How much of the order of its arguments an outside call lets out."""

from msgspec.structs import replace

from guards.catalogue import Entry
from guards.catalogue.behaviour import Result, Trait
from guards.infer import values as v
from guards.infer.inference import Inference
from guards.infer.methods import dumps
from guards.infer.operations import (
    Encoder,
    Expose,
    Invoke,
    Iterate,
)
from guards.infer.perform.outcome import Outcome
from guards.infer.perform.ranking import Ranking
from guards.infer.results.sequences import transposes
from guards.infer.sets import colliding
from guards.infer.sharing import marks_in
from guards.infer.values import Values, all_given
from guards.ir.nodes import ELEMENT, VALUE, Scalar
from guards.ir.uses import Exposure

REFLECTING = (Result.ATTRIBUTE, Result.ATTRIBUTES, Result.OWN_ATTRIBUTES, Result.MEMBERS)
_KEEPING_ORDER = (
    Result.SAME_ORDER,
    Result.MAPPED,
    Result.SPREAD,
    Result.FLATTENED,
    Result.KEYS,
    Result.MAPPING,
    Result.PRODUCT,
    Result.PIPED,
)
"""The result takes on the order of the arguments, so it shows only if that of the result does."""
_PICKING = (Result.NEXT, Result.ITEM, Result.ONE_ELEMENT, Result.SOME_ELEMENTS)
_BY_REPR = ("builtins.ascii", "builtins.repr")
_AS_TEXT = frozenset({v.Outside("builtins.repr"), v.Outside("builtins.str")})
_SORTED = v.Outside("builtins.sorted")


class Ordering:
    def __init__(self, inference: Inference) -> None:
        self._inference = inference
        self._behaviour = inference.outside.behaviour
        self.ranking = Ranking(inference)

    def call(
        self, entry: Entry, kind: Result | None, call: Invoke, receivers: Values, outcome: Outcome
    ) -> None:
        traits, arguments = self._behaviour.traits(entry.name), call.arguments
        if Trait.RANKS in traits:
            self.ranking.call(
                _after_count(call) if Trait.RANKS_SECOND in traits else call, receivers, outcome
            )
        if Trait.TAKES_LEAST in traits:
            outcome.do(Expose(arguments[0].values, Exposure.FIRST))
        if Trait.TAKES_LEAST in traits or Trait.MAKES_HEAP in traits:
            return
        iterates = entry.iterates and Trait.FORMATS not in traits
        for each in arguments:  # each alone, or the mark of one would be taken for that of another
            if iterates or (Trait.USES_UP in traits and marks_in(each.values)):
                outcome.do(Iterate(each.values))
        if kind is Result.MAPPING or kind is Result.DEFAULT_MAPPING:
            outcome.do(Expose(colliding(all_given(arguments)), Exposure.SEQUENCE))
        if Trait.PAIRS_UP in traits and len(arguments) > 1 + (kind is Result.MAPPED):
            outcome.do(Expose(all_given(arguments), Exposure.SEQUENCE))
        if self._behaviour.lists(Trait.ITERATES_ROWS, entry.name):
            rows = (self._inference.items.take(arguments[0].values, each) for each in (ELEMENT, VALUE))
            outcome.do(Expose(v.NO_VALUE.union(*rows), Exposure.SEQUENCE))
        is_orderless = Trait.COMMUTES in traits or (Trait.ORDERLESS in traits and not entry.iterates)
        is_orderless |= self._behaviour.lists(Trait.ORDERLESS, entry.name)
        if is_orderless or kind in _KEEPING_ORDER or kind in REFLECTING:
            return
        if transposes(entry.name, arguments):
            outcome.do(Expose(self._inference.items.elements(arguments[0].values), Exposure.SEQUENCE))
            return
        for each in arguments:
            if each.is_starred:
                inner = self._inference.items.elements(each.values) if iterates else v.NO_VALUE
                outcome.do(Expose(each.values | inner, Exposure.SEQUENCE))
        unseen = () if Trait.KEEPS_KEYWORDS in traits else ("", "file")
        data = tuple(
            each
            for each in arguments[: 1 if Trait.LOOKS_UP in traits else None]
            if each.keyword not in unseen
        )
        given = self._inference.items.passed(data) if Trait.FORMATS in traits else all_given(data)
        if Trait.FORMATS in traits:
            exposure = Exposure.MESSAGE if call.in_message else Exposure.TEXT
            outcome.do(Expose(given, exposure, by_repr=entry.name in _BY_REPR))
        elif Trait.RENDERS in traits:
            outcome.do(Expose(all_given(arguments), Exposure.MESSAGE))
        elif dumps(traits, arguments):
            outcome.do(Expose(given, Exposure.MESSAGE, Encoder(dumps_models=True)))
        elif _sorts_all(traits, arguments):
            outcome.do(Expose(given, Exposure.WHOLE, Encoder(sorts_keys=True)))
        elif Trait.NESTED in traits:
            outcome.do(Expose(given, Exposure.MESSAGE, self._encoder(arguments, _hooks(arguments))))
            if not (call.in_message or _AS_TEXT.isdisjoint(v.given_as("default", arguments))):
                objects = (each for each in map(v.innermost, given) if type(each) is v.Instance)
                outcome.do(Expose(frozenset(objects), Exposure.TEXT))
        elif entry.iterates and not (kind is Result.FOLD and self._folds_alike(arguments)):
            count = 1 if Trait.ITERATES_ONE in traits else 2 if Trait.ITERATES_TWO in traits else None
            outcome.do(Expose(all_given(arguments[:count]), Exposure.SEQUENCE))
        elif kind in (None, Result.TEXT, Result.UNRELATED, *_PICKING):
            exposure = Exposure.POSITION if kind is Result.NEXT else Exposure.WHOLE
            outcome.do(Expose(given, exposure, self._encoder(arguments, v.NO_VALUE)))

    def _folds_alike(self, arguments: v.Arguments) -> bool:
        """Tells whether a `reduce` has one result in any order: it commutes, and merges no dicts."""
        entry, traits = self._inference.outside.entry, self._behaviour.traits
        return v.DICT not in self._inference.items.elements(all_given(arguments[1:2])) and all(
            type(each) is v.Outside and Trait.COMMUTES in traits(entry(each.name).name)
            for each in arguments[0].values
        )

    def _encoder(self, arguments: v.Arguments, hooks: Values) -> Encoder | None:
        options = (each.name for each in v.given_as("option", arguments) if type(each) is v.Outside)
        flags = v.given_as("sort_keys", arguments)
        sorts_keys = v.TRUE in flags and v.Plain(Scalar.FALSE) not in flags
        sorts_keys |= any(self._behaviour.lists(Trait.SORTS_KEYS, each) for each in options)
        return Encoder(sorts_keys, hooks) if sorts_keys or hooks else None


def _after_count(call: Invoke) -> Invoke:
    """`nlargest(count, iterable, key)` as a call of `sorted`."""
    names = ("n", "iterable", "key")
    given = {each.keyword or name: each.values for name, each in zip(names, call.arguments, strict=False)}
    ranked = v.Argument(given.get("iterable", v.NO_VALUE)), v.Argument(given.get("key", v.NO_VALUE), "key")
    return replace(call, arguments=ranked)


def _hooks(arguments: v.Arguments) -> Values:
    """The `default` of an encoder, if nothing else has a say in what becomes of a set."""
    hooks = v.given_as("default", arguments)
    is_known = all(type(each) is v.Closure or each == _SORTED for each in hooks)
    return hooks if is_known and not any(each.keyword in ("", "cls") for each in arguments) else v.NO_VALUE


def _sorts_all(traits: frozenset[Trait], arguments: v.Arguments) -> bool:
    """Whether an encoder sorts each set and mapping, as that of msgspec does if it is given an `order`."""
    if Trait.SORTS_BY_DEFAULT in traits:
        return v.given_as("sort_keys", arguments) <= {v.TRUE} and not v.given_as("", arguments)
    order = v.given_as("order", arguments)
    return Trait.NESTED in traits and bool(order) and v.NONE not in order
