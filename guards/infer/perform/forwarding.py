"""The arguments with which outside code may call a function that it is handed.

The catalogue does not say which convention a callee follows, so each that fits the call is taken. Only those
that hand over a shared object are kept: they show who may change it.
"""

from collections.abc import Iterator

from guards.infer import values as v
from guards.infer.items import Items
from guards.infer.sharing import has_mark
from guards.infer.values import Argument, Arguments, all_given
from guards.ir.nodes import PartKind


def forwarded(arguments: Arguments, place: int, items: Items) -> list[Arguments]:
    """Returns the argument lists with which the function at `place` may be handed a shared object."""
    placed = tuple(each for each in arguments[place + 1 :] if each.keyword is None)
    named = tuple(each for at, each in enumerate(arguments) if each.keyword is not None and at != place)
    if not has_mark(all_given((*placed, *named))):
        return []
    ways = [(*placed, *named), *_packed(placed, named), *_mapped(placed, items)]
    return [each for each in dict.fromkeys(ways) if has_mark(all_given(each))]


def _packed(placed: Arguments, named: Arguments) -> Iterator[Arguments]:
    """`Timer(1, refresh, (RATES,))` and `Thread(target=refresh, kwargs={"table": RATES})`."""
    lists = (*placed[-1:], *named)  # one that more arguments follow is taken for a column of `map`
    for each in (*placed, *named):
        is_list = each in lists and _shares_in(each, PartKind.ELEMENT)
        if is_list or each.keyword == "args" or _shares_in(each, PartKind.POSITION):
            yield (Argument(each.values, unpacked=True),)
    for each in (*placed[1:], *named):  # keywords come after the other arguments
        if _shares_in(each, PartKind.ENTRY):
            yield (Argument(each.values, "", unpacked=True),)


def _mapped(placed: Arguments, items: Items) -> Iterator[Arguments]:
    """`pool.map(refresh, keys, [RATES])` and `pool.starmap(refresh, [(key, RATES)])`."""
    if any(_shares_in(each, PartKind.ELEMENT) for each in placed):
        elements = tuple(Argument(items.elements(each.values)) for each in placed)
        yield elements
        if _shares_in(elements[0], PartKind.POSITION):
            yield (Argument(elements[0].values, unpacked=True),)


def _shares_in(argument: Argument, kind: PartKind) -> bool:
    """Whether it is a container with a shared object in a part of that kind."""
    parts = frozenset(each for each in argument.values if type(each) is v.Holds and each.part.kind is kind)
    return not argument.unpacked and has_mark(parts)
