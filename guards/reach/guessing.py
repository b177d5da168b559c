"""How much of a filled operation a search can afford: which matches by name, and which arguments."""

from functools import cache
from itertools import chain

from msgspec.structs import replace

from guards.infer import values as v
from guards.infer.answers import Answers
from guards.infer.operations import Dispatch, Invoke, Operate, Operation, operands
from guards.infer.values import FieldSlot, HeirsSlot, Pending, Values
from guards.reach.heap import is_first_party
from guards.reach.scale import Scale

_MOST_MATCHES = 16
_MOST_AT_IMPORT = 48


class Guessing:
    def __init__(self, answers: Answers, scale: Scale, *, is_import: bool) -> None:
        """For an import, a name that matches too many functions is taken to match none."""
        self._widening = answers.inference.widening
        self._special = answers.outside.behaviour.special | answers.outside.behaviour.making
        self._scale = scale
        self._is_import = is_import
        self._coarse = cache(self._coarsen)
        self._dropped: set[v.Value] = set()

    def take_dropped(self) -> set[v.Value]:
        """The objects that arguments have lost since this was last asked. They must be matched by name."""
        dropped, self._dropped = self._dropped, set()
        return dropped

    def gives_up(self, operation: Operation) -> bool:
        """Whether it is no longer filled at all, as `getattr(part, name)()` is not in a huge import."""
        return self._is_import and self._scale.is_huge and _calls_any_method(operation)

    def affordable(self, known: Operation) -> Operation:
        """In a large search, the operation loses the detail that tells its calls apart."""
        if not self._scale.is_large:
            return known
        if type(known) is Invoke:
            return replace(known, arguments=tuple(map(self._coarse, known.arguments)), site=None)
        if type(known) is Operate and known.is_computed:
            owners = frozenset(map(v.without_site, map(v.innermost, known.subject)))
            return Operate(owners, known.methods, self._widening.only_handles(known.arguments))
        if type(known) is Operate and self._scale.is_crowded:
            return replace(known, arguments=tuple(map(self._coarse, known.arguments)))
        return known

    def dispatched(self, dispatch: Dispatch, receivers: Values) -> Dispatch | None:
        """The dispatch, on the objects that a caller may have handed in. None if it is not to be followed."""
        if self._scale.is_large and len(receivers) > _MOST_MATCHES:
            receivers = frozenset(map(v.without_site, receivers))
            if dispatch.arguments:
                dispatch = replace(dispatch, arguments=tuple(map(self._coarse, dispatch.arguments)))
        if self._scale.is_large and not (dispatch.owner or self._may_guess(dispatch, receivers)):
            return None
        return replace(dispatch, subject=receivers) if receivers else None

    def follows(self, operation: Operation, named: Values, matched: Values) -> bool:
        """Whether the operation is done on what its `named` subjects have `matched`."""
        return self._may_guess(operation, matched) and not self._is_redundant(operation, named)

    def _may_guess(self, operation: Operation, matched: Values) -> bool:
        """For guarded code, a call that is dropped leaves the mention, which follows each match anyway."""
        if self._scale.is_small:
            return True
        if (type(operation) is Invoke and operation.is_guess) or _calls_any_method(operation):
            return False
        if self._is_import:
            return len(matched) <= (1 if self._scale.is_huge else _MOST_AT_IMPORT)
        return type(operation) is not Invoke or (len(matched) <= _MOST_MATCHES and not self._scale.is_large)

    def _is_redundant(self, operation: Operation, named: Values) -> bool:
        """Guarded code has reached the special methods of each instance where it was made.

        A handle is news to them, but a large search passes none by a guess.
        """
        slots = [each.slot for each in named if type(each) is Pending]
        is_handle, given = self._widening.is_handle, chain.from_iterable(operands(operation)[1:])
        return (
            not self._is_import
            and all(isinstance(each, FieldSlot | HeirsSlot) and each.name in self._special for each in slots)
            and (self._scale.is_large or not any(map(is_handle, given)))
        )

    def _coarsen(self, argument: v.Argument) -> v.Argument:
        remnant = self._widening.remnant
        self._dropped.update(filter(_is_one_of_many, argument.values))
        values = frozenset([remnant(each) if _is_one_of_many(each) else each for each in argument.values])
        return v.Argument(values, argument.keyword, argument.unpacked)


def _is_one_of_many(value: v.Value) -> bool:
    """Whether it is first-party, and is not a function that a module or a class defines."""
    return is_first_party(value) and not (type(value) is v.Closure and not value.function.index)


def _calls_any_method(operation: Operation) -> bool:
    return type(operation) is Operate and v.ANY_NAME in operation.methods
