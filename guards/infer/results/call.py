"""What a transfer function is given."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import TypeAlias

from guards.catalogue.behaviour import Result
from guards.infer.values import NO_VALUE, Arguments, Site, Value, Values


@dataclass(frozen=True, slots=True)
class Call:
    """One call of an outside function."""

    name: str
    arguments: Arguments
    site: Site | None

    @property
    def positional(self) -> list[Values]:
        return [each.values for each in self.arguments if each.keyword is None]

    def at(self, place: int, keyword: str = "") -> Values:
        positional = self.positional
        return positional[place] if place < len(positional) else self.keyword(keyword or "?")

    def keyword(self, *names: str) -> Values:
        return NO_VALUE.union(*(each.values for each in self.arguments if each.keyword in names))


TransferFunctions: TypeAlias = Mapping[Result, Callable[[Call], Iterable[Value]]]
