"""What `format` and `format_map` do with their arguments."""

import re
import string
from collections.abc import Iterator
from itertools import count
from typing import NamedTuple

from guards.infer import values as v
from guards.infer.effects import When
from guards.infer.inference import Inference
from guards.infer.items import named_entries
from guards.infer.operations import Access, Expose, Invoke, Operate
from guards.infer.perform.outcome import Outcome
from guards.infer.values import Values, all_given
from guards.ir import nodes as n
from guards.ir.templates import needs_locale
from guards.ir.uses import Exposure

FORMATTING = ("format", "format_map")
_STEP = re.compile(r"\.([^.\[]+)|\[([^]]+)]")


class Formatting:
    def __init__(self, inference: Inference) -> None:
        self._inference = inference

    def fills(self, template: str, name: str, call: Invoke, outcome: Outcome) -> None:
        """Performs `format` or `format_map` on a template that the source spells out.

        Only what a field names is shown, and `"{order.total}"` reads that attribute of that argument.
        """
        fields = [*_fields(template, count())]
        if any(needs_locale(each.specification) for each in fields):
            outcome.runs(self._inference.outside.entry("locale.localeconv"), When.BOTH)
        shown = set[v.Value]()
        for field in fields:
            values = self._argument(field, name, call)
            for attribute, key in _STEP.findall(field.path):
                outcome.do(Access(values, attribute) if attribute else Expose(values, Exposure.POSITION))
                step = v.AttributeStep(attribute) if attribute else v.ItemStep(_part(key))
                values = self._inference.steps.take(values, step)
            shown |= values
        self._show(frozenset(shown), name, call, outcome)

    def shows(self, name: str, call: Invoke, outcome: Outcome) -> None:
        """Performs them on a template that is not known, which may show any argument."""
        mappings = _mappings(name, call)
        direct = self._inference.items.passed(each for each in call.arguments if each not in mappings)
        entries = (values for _, values in named_entries(all_given(mappings)))
        self._show(direct.union(*entries), name, call, outcome)

    def _show(self, shown: Values, name: str, call: Invoke, outcome: Outcome) -> None:
        for starred in (each for each in call.arguments if each.is_starred):
            outcome.do(Expose(starred.values, Exposure.SEQUENCE))
        outcome.do(Expose(shown, Exposure.MESSAGE if call.in_message else Exposure.TEXT))
        if name == "format_map":
            key_given = (v.Argument(v.only(v.TEXT)),)
            outcome.do(Operate(all_given(call.arguments), ("__getitem__", "__missing__"), key_given))

    def _argument(self, field: "_Field", name: str, call: Invoke) -> Values:
        """The values that the field starts from."""
        items = self._inference.items
        if field.first.isdecimal():
            positional, place = [each for each in call.arguments if each.keyword is None], int(field.first)
            is_placed = not any(each.is_starred for each in positional[:place])
            return items.passed(positional[place : place + 1] if is_placed else positional)
        mappings = all_given(_mappings(name, call))
        direct = all_given(each for each in call.arguments if each.keyword == field.first)
        if field.path:
            return direct | items.take(mappings, n.entry(field.first))
        held = (each for each in mappings if type(each) is v.Holds)
        entries = (each.content for each in held if each.part in (n.VALUE, n.entry(field.first)))
        return direct.union(each for each in entries if not _is_computed(each))


class _Field(NamedTuple):
    """`{order.lines[0]:>8}` has the first name `order` and the path `.lines[0]`."""

    first: str
    path: str
    specification: str


def _fields(template: str, numbers: Iterator[int]) -> Iterator[_Field]:
    """The fields, with those inside a specification. One without a name takes the next of the numbers."""
    try:
        parts = [*string.Formatter().parse(template)]
    except ValueError:
        return
    for _, name, specification, _ in parts:
        if name is not None:
            first = _STEP.split(name)[0]
            yield _Field(first or str(next(numbers)), name.removeprefix(first), specification or "")
            yield from _fields(specification or "", numbers)


def _is_computed(entry: v.Value) -> bool:
    """Whether it stands for any attribute of an object, as an entry of `vars(order)` does."""
    return type(entry) is v.Unknown and entry.reason is v.Reason.COMPUTED


def _part(key: str) -> n.Part:
    return n.position(int(key)) if key.isdecimal() else n.entry(key)


def _mappings(name: str, call: Invoke) -> list[v.Argument]:
    return [each for each in call.arguments if name == "format_map" or each.keyword == ""]
