"""How much of the order of its arguments an outside call lets out."""

from msgspec.structs import replace

from guards.catalogue import Entry
from guards.catalogue.behaviour import Result, Trait
from guards.infer import values as v
from guards.infer.inference import Inference
from guards.infer.operations import (
    Expose,
    Invoke,
    Iterate,
)
from guards.infer.perform.outcome import Outcome
from guards.infer.perform.ranking import Ranking
from guards.infer.results.sequences import transposes
from guards.infer.sets import colliding
from guards.infer.sharing import marks_in
from guards.infer.values import Argument, Values, all_given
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
_PICKING = (Result.NEXT, Result.ONE_ELEMENT, Result.SOME_ELEMENTS)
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
            ranked = replace(call, arguments=arguments[Trait.RANKS_SECOND in traits :])
            self.ranking.call(ranked, receivers, outcome)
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
        if any(each.keyword == "sort_keys" and v.TRUE in each.values for each in arguments):
            given = frozenset(each for each in given if not _is_unordered_mapping(v.innermost(each)))
        if Trait.FORMATS in traits:
            outcome.do(Expose(given, Exposure.MESSAGE if call.in_message else Exposure.TEXT))
        elif Trait.RENDERS in traits:
            outcome.do(Expose(all_given(arguments), Exposure.MESSAGE))
        elif Trait.NESTED in traits and not any(map(_asks_for_order, arguments)):
            outcome.do(Expose(self._encoded(given, arguments, outcome), Exposure.MESSAGE))
        elif entry.iterates and not (kind is Result.FOLD and self._folds_alike(arguments)):
            count = 1 if Trait.ITERATES_ONE in traits else 2 if Trait.ITERATES_TWO in traits else None
            outcome.do(Expose(all_given(arguments[:count]), Exposure.SEQUENCE))
        elif kind in (None, Result.TEXT, Result.UNRELATED, *_PICKING):
            outcome.do(Expose(given, Exposure.WHOLE if kind is not Result.NEXT else Exposure.POSITION))

    def _folds_alike(self, arguments: v.Arguments) -> bool:
        """Of the dicts that are merged, the last to have a key wins."""
        entry, traits = self._inference.outside.entry, self._behaviour.traits
        return v.DICT not in self._inference.items.elements(all_given(arguments[1:2])) and all(
            type(each) is v.Outside and Trait.COMMUTES in traits(entry(each.name).name)
            for each in arguments[0].values
        )

    def _encoded(self, given: Values, arguments: v.Arguments, outcome: Outcome) -> Values:
        """An encoder that has a `default` hands it each set, and goes on with what it gives."""
        by_keyword = {each.keyword: each.values for each in arguments}
        hooks = by_keyword.get("default", v.NO_VALUE)
        is_known = all(type(each) is v.Closure or each == _SORTED for each in hooks)
        if not (hooks and is_known and by_keyword.keys().isdisjoint(("", "cls"))):
            return given
        is_set = self._inference.sets.is_set
        sets = frozenset(each for each in map(v.innermost, given) if type(each) is v.Object and is_set(each))
        if not sets:
            return given
        rest = frozenset(each for each in given if v.innermost(each) not in sets)
        outcome.do(Invoke(hooks, (Argument(sets),)))
        return rest | self._inference.calls.again(hooks, (Argument(sets),))


def _asks_for_order(argument: Argument) -> bool:
    """msgspec then sorts each set and mapping that it writes."""
    return argument.keyword == "order" and v.NONE not in argument.values


def _is_unordered_mapping(value: v.Value) -> bool:
    return type(value) is v.Unordered and value.mapping
