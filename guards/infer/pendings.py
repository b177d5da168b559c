"""Remembers the steps that code takes from a pending value. Past a cap it loses them, and is *vague*."""

from functools import lru_cache

from guards.infer import values as v
from guards.infer.caps import Caps
from guards.infer.values import Pending, Step
from guards.ir.nodes import ELEMENT, Part, PartKind

_COUNTED = frozenset({v.AttributeStep, v.ItemStep, v.CallStep, v.OperatorStep})
_VIEWS = frozenset({"copy", "items", "keys", "values"})
_EACH = v.ItemStep(ELEMENT)
_ITEMS = (v.AttributeStep("items", called=True), v.CallStep())
_KEYS = (v.AttributeStep("keys", called=True), v.CallStep())
_VALUES = (v.AttributeStep("values", called=True), v.CallStep())


def further(pending: Pending, step: Step, caps: Caps) -> tuple[Pending, ...]:
    """The pending value after one more step."""
    slot, steps = pending.slot, pending.steps
    last = steps[-1] if steps else None
    if v.OrderStep in map(type, steps):
        return _after_order(pending, step)
    if last == v.ONLY_NONE and type(step) in _COUNTED:
        return ()
    if last == v.ONLY_NONE and type(step) is v.CopyStep:
        return (pending,)
    if v.VAGUE in steps and type(step) is not v.OrderStep:
        return (v.Pending(slot, steps),)
    if step == v.VAGUE:
        return (vague(pending),)
    if v.VAGUE in steps and type(step) is v.OrderStep:
        step = v.OrderStep(v.Unordered(None, step.order.mapping))
    if type(step) not in _COUNTED:
        passed = pending.passed if type(step) is v.NarrowStep else None
        return (v.Pending(slot, (*_settled(steps, step), step), passed),)
    if type(step) is v.OperatorStep and last == step:
        return (v.Pending(slot, steps),)
    is_short = type(slot) is v.ArgumentSlot and not all(map(_is_spelt_out, (*steps, step)))
    cap = caps.argument_steps if is_short else caps.steps
    cap = min(cap, 1 + steps.index(v.NOTABLE)) if v.NOTABLE in steps else cap
    is_free = _goes_on(steps, step)
    if type(step) is v.AttributeStep and step.called and v.CallStep not in map(type, steps):
        cap += type(slot) is not v.ArgumentSlot  # so that a handle at the very end can still be used
    return (v.Pending(slot, (*steps, step) if is_free or length(steps) < cap else (*_start(steps), v.VAGUE)),)


def _is_spelt_out(step: Step) -> bool:
    """Whether it reads an attribute or a literal key, as each step of `config.shop["rates"]` does."""
    is_entry = type(step) is v.ItemStep and step.part.kind is PartKind.ENTRY
    return is_entry or (type(step) is v.AttributeStep and not step.called)


def vague(pending: Pending) -> Pending:
    """Returns the pending value with its later steps forgotten. It stands for all that may come of them."""
    return Pending(pending.slot, (*_start(pending.steps), v.VAGUE))


def is_near(pending: Pending) -> bool:
    """Whether it has no step that a vague value would lose."""
    return pending.steps == _start(pending.steps)


def has_arguments(pending: Pending) -> bool:
    return any(v.all_given(each.arguments) for each in pending.steps if type(each) is v.CallStep)


def calls_argument(value: v.Value) -> bool:
    """Tells whether the value is just the result of calling a parameter: `f(x)` in `def apply(f, x)`."""
    match value:
        case Pending(v.ArgumentSlot(), [v.CallStep()]):
            return True
    return False


def is_exact(pending: Pending) -> bool:
    """Whether it has lost no step, and rests on no guess."""
    is_computed = any(type(each) is v.AttributeStep and v.is_pattern(each.name) for each in pending.steps)
    return v.VAGUE not in pending.steps and v.NOTABLE not in pending.steps and not is_computed


def is_speculative(pending: Pending) -> bool:
    """Whether it relays an argument, or waits for what is put into one. Nearly all such come to nothing."""
    is_filling = any(type(each) is v.CallStep and each.filling is not None for each in pending.steps)
    return is_filling or bool(relays(pending))


@lru_cache(maxsize=1 << 15)
def relays(pending: Pending) -> int:
    """Counts the nested calls through which the value relays another: 1 for `self.db.find(self.root)`."""
    calls = (each for each in pending.steps if type(each) is v.CallStep)
    given = (v.innermost(value) for each in calls for value in v.all_given(each.arguments))
    return max((1 + relays(each) for each in given if type(each) is Pending), default=0)


def _settled(steps: tuple[Step, ...], step: Step) -> tuple[Step, ...]:
    """Returns the steps to keep before a new filter, which replaces any trailing filter of its own kind."""
    end = len(steps)
    while end and type(steps[end - 1]) not in _COUNTED:
        end -= 1
    return (*steps[:end], *(each for each in steps[end:] if type(each) is not type(step)))


def _start(steps: tuple[Step, ...]) -> tuple[Step, ...]:
    """Returns the steps that a vague value keeps, since they tell which part of the slot's value is meant.

    Those are all the steps up to a `NOTABLE`, or else the first if it is an item or an uncalled attribute.
    """
    if v.NOTABLE in steps:
        return steps[: steps.index(v.NOTABLE) + 1]
    first = steps[0] if steps else None
    return (
        steps[:1]
        if type(first) is v.ItemStep or (type(first) is v.AttributeStep and not first.called)
        else ()
    )


def length(steps: tuple[Step, ...]) -> int:
    """Counts the steps as the caps do. Filters are free, and a method with its call is one."""
    return sum(type(each) in _COUNTED and not _goes_on(steps[:at], each) for at, each in enumerate(steps))


def _goes_on(steps: tuple[Step, ...], step: Step) -> bool:
    """Whether the step counts as one with the last: a method and its call, or a view and its use."""
    if type(step) is v.CallStep:
        return bool(steps) and type(steps[-1]) is v.AttributeStep and steps[-1].called
    if type(step) is v.OperatorStep:
        return steps[-2:] in (_ITEMS, _KEYS)
    if step == _EACH:
        return steps[-2:] in (_ITEMS, _VALUES)
    return type(step) is v.ItemStep and steps[-3:] == (*_ITEMS, _EACH)


def _after_order(pending: Pending, step: Step) -> tuple[Pending, ...]:
    """Takes a step from a value that can only turn out to be an `Unordered`. Most steps leave nothing."""
    end = next(place for place, each in enumerate(pending.steps) if type(each) is v.OrderStep)
    start, order, last = pending.steps[:end], pending.steps[end], pending.steps[-1]
    assert isinstance(order, v.OrderStep)
    match step:
        case v.OrderStep(v.Unordered(mapping=mapping, row=row)):
            again = v.OrderStep(v.Unordered(order.order.site, mapping, row=row))
            return (v.Pending(pending.slot, (*start, again)),)
        case v.AttributeStep(called=True) if last is order:
            return (v.Pending(pending.slot, (*start, order, step)),)
        case v.CallStep() if type(last) is v.AttributeStep and last.name in _VIEWS:
            is_mapping = order.order.mapping and last.name != "values"
            return (
                v.Pending(pending.slot, (*start, v.OrderStep(v.Unordered(order.order.site, is_mapping)))),
            )
        case v.VagueStep():
            unplaced = v.OrderStep(v.Unordered(None, order.order.mapping))
            return (v.Pending(pending.slot, (*_start(start), v.VAGUE, unplaced)),)
        case (
            v.ItemStep(Part(PartKind.SLICE))
            | v.OperatorStep("add" | "mul" | "or")
            | v.TypeStep()
            | v.CopyStep()
        ):
            return (v.Pending(pending.slot, (*start, order)),)
    return ()
