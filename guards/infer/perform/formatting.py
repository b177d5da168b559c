"""What `format` and `format_map` do with their arguments."""

import string
from collections.abc import Iterator, Set
from typing import NamedTuple

from guards.infer import values as v
from guards.infer.effects import When
from guards.infer.inference import Inference
from guards.infer.items import named_entries
from guards.infer.operations import Access, Expose, Invoke, Operate
from guards.infer.perform.outcome import Outcome
from guards.infer.values import all_given
from guards.ir import nodes as n
from guards.ir.templates import needs_locale
from guards.ir.uses import Exposure

FORMATTING = ("format", "format_map")


class Formatting:
    def __init__(self, inference: Inference) -> None:
        self._inference = inference

    def fills(self, template: str, name: str, call: Invoke, outcome: Outcome) -> None:
        """Performs `format` or `format_map` on a template that the source spells out."""
        self._reads(template, call, outcome)
        if not _shows_only_attributes(template):
            self.shows(name, call, outcome, _whole_fields(template))

    def shows(self, name: str, call: Invoke, outcome: Outcome, fields: Set[str] | None = None) -> None:
        """Exposes the arguments as text. Of a mapping, only the entries in `fields` show, if given."""
        mappings = tuple(each for each in call.arguments if name == "format_map" or each.keyword == "")
        shown = self._inference.items.passed(each for each in call.arguments if each not in mappings)
        for starred in (each for each in call.arguments if each.is_starred):
            outcome.do(Expose(starred.values, Exposure.SEQUENCE))
        for key, values in named_entries(all_given(mappings)):
            shown |= values if fields is None or key in fields else v.NO_VALUE
        outcome.do(Expose(shown, Exposure.MESSAGE if call.in_message else Exposure.TEXT))
        if name == "format_map":
            key_given = (v.Argument(v.only(v.TEXT)),)
            outcome.do(Operate(all_given(mappings), ("__getitem__", "__missing__"), key_given))

    def _reads(self, template: str, call: Invoke, outcome: Outcome) -> None:
        """`"{order.total}".format(order=order)` reads that attribute."""
        if any(needs_locale(each.specification) for each in _parsed(template)):
            outcome.runs(self._inference.outside.entry("locale.localeconv"), When.BOTH)
        for path in _attribute_paths(template):
            values = all_given(call.arguments)
            values |= self._inference.items.take(values, n.VALUE)
            for name in path:
                outcome.do(Access(values, name))
                values = self._inference.steps.take(values, v.AttributeStep(name))
            outcome.do(Expose(values, Exposure.MESSAGE if call.in_message else Exposure.TEXT))


class _Field(NamedTuple):
    name: str
    specification: str


def _parsed(template: str) -> list[_Field]:
    try:
        parts = [*string.Formatter().parse(template)]
    except ValueError:
        return []
    return [_Field(name, specification or "") for _, name, specification, _ in parts if name is not None]


def _fields(template: str) -> list[str]:
    return [each.name for each in _parsed(template)]


def _whole_fields(template: str) -> set[str]:
    return set(filter(str.isidentifier, _fields(template)))


def _shows_only_attributes(template: str) -> bool:
    fields = _fields(template)
    return bool(fields) and all("." in each and "[" not in each for each in fields)


def _attribute_paths(template: str) -> Iterator[list[str]]:
    for field in _fields(template):
        if path := [part.partition("[")[0] for part in field.split(".")[1:]]:
            yield path
