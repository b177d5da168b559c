"""Compares two surveys: which symbol has gained or lost which authority, and in which phase."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from enum import IntEnum
from functools import cache, cached_property, reduce
from operator import or_

from guards.policy.names import lineage
from guards.project.errors import Error
from guards.report.origins import origins
from guards.report.tracing import Request, Tracer
from guards.rules.findings import Phase, Step
from guards.rules.survey import Survey

_PHASES: tuple[Phase, Phase] = ("call", "import")


class Standing(IntEnum):
    """In the order in which a person should read them."""

    NEW_TO_PACKAGE = 0
    NOW_ON_IMPORT = 1
    OTHER = 2


@dataclass(frozen=True, slots=True)
class Shift:
    """One symbol reaches one authority in one version, and not in the other."""

    rule: str
    authority: str
    phase: Phase
    symbol: str
    chain: tuple[Step, ...]
    cause: str
    standing: Standing = Standing.OTHER


@dataclass(frozen=True, slots=True)
class Difference:
    """The shifts of one cause are kept together, and the first speaks for them."""

    gained: tuple[tuple[Shift, ...], ...]
    lost: tuple[tuple[Shift, ...], ...]
    errors: tuple[Error, ...]
    modules: int
    selected: tuple[str, ...] = ()


def compare(old: Survey, new: Survey, rules: Sequence[str], selects: Callable[[str], bool]) -> Difference:
    """With no `rules`, all count. `selects` is asked about the path of each symbol's file."""
    modules = {
        entry.module
        for each in (old, new)
        for entry in each.entries.values()
        if selects(each.files[entry.module].path)
    }
    return Difference(
        gained=_by_cause(list(_Excess(new, old, rules).shifts(modules, ranked=True))),
        lost=_by_cause(list(_Excess(old, new, rules).shifts(modules, ranked=False))),
        errors=(*old.errors, *new.errors),
        modules=len(modules),
        selected=tuple(rules),
    )


class _Excess:
    """What one survey has beyond the other."""

    def __init__(self, one: Survey, other: Survey, rules: Sequence[str]) -> None:
        self._one = one
        self._other = other
        self._selected = sum(
            1 << at for at, (rule, _) in enumerate(one.authorities) if not rules or rule in rules
        )
        self._origins = origins(one, other)
        numbers = {key: number for number, key in enumerate(other.authorities)}
        self._counterparts = [
            sum({1 << numbers[rule, each] for each in self._names_there(name) if (rule, each) in numbers})
            for rule, name in one.authorities
        ]
        """For each authority, its bits in the other survey."""
        self._by_shift: dict[int, int] = defaultdict(int)
        """The other survey's bits, by how far their numbers are from those here. Most move together."""
        for at, bits in enumerate(self._counterparts):
            for there in _numbers(bits):
                self._by_shift[at - there] |= 1 << there
        self._beyond = cache(self._find_beyond)
        self._standing = cache(self._find_standing)

    def shifts(self, modules: set[str], *, ranked: bool) -> Iterator[Shift]:
        found = [
            (symbol, entry, phase, beyond)
            for symbol, entry in self._one.entries.items()
            if entry.module in modules and (entry.called or entry.imported)
            for phase, bits, had in zip(
                _PHASES, (entry.called, entry.imported), self._had(symbol), strict=True
            )
            if (beyond := self._beyond(bits, had))
        ]
        tracer = Tracer(self._one, [Request(entry, phase, beyond) for _, entry, phase, beyond in found])
        for symbol, entry, phase, beyond in found:
            for number in _numbers(beyond):
                rule, authority = self._one.authorities[number]
                package = self._package(entry.module)
                standing = self._standing(package, number, phase) if ranked else Standing.OTHER
                chain, cause = tracer.trace(entry, number, phase)
                yield Shift(rule, authority, phase, symbol, chain, cause, standing)

    def _had(self, symbol: str) -> tuple[int, int]:
        """A new module is not charged for what importing its package did already."""
        entries, called, imported = self._other.entries, 0, 0
        for name in (symbol, *self._origins.get(symbol, ())):
            if entry := entries.get(name):
                called, imported = called | entry.called, imported | entry.imported
        if symbol not in entries and self._one.entries[symbol].module == symbol:
            package = next(filter(entries.__contains__, lineage(symbol)), None)
            imported |= entries[package].imported & ~self._own(symbol) if package else 0
        return called, imported

    def _own(self, module: str) -> int:
        """The authorities that the module's own statements run, as the other survey numbers them."""
        sites, bits = self._one.sites, 0
        for site in (sites[each] for each in self._one.entries[module].sites if sites[each].loads):
            for link in site.links:
                bits |= sites[link.target].called
        return reduce(or_, (self._counterparts[at] for at in _numbers(bits)), 0)

    def _find_beyond(self, bits: int, had: int) -> int:
        for shift, moved in self._by_shift.items():
            bits &= ~((had & moved) << shift if shift >= 0 else (had & moved) >> -shift)
        return bits & self._selected

    def _names_there(self, authority: str) -> list[str]:
        """A first-party authority, such as a shared variable, takes another name when it moves."""
        moved = next(filter(self._origins.__contains__, lineage(authority)), "")
        return [authority, *(each + authority[len(moved) :] for each in self._origins.get(moved, ()))]

    def _package(self, module: str) -> str:
        return module if self._one.files[module].is_package else module.rpartition(".")[0] or module

    def _find_standing(self, package: str, number: int, phase: Phase) -> Standing:
        called, imported = self._by_package.get(package, (0, 0))
        rule = self._one.authorities[number][0]
        of_rule = sum(1 << at for at, each in enumerate(self._other.authorities) if each[0] == rule)
        if not (called | imported) & of_rule:
            return Standing.NEW_TO_PACKAGE
        has_moved = phase == "import" and called & of_rule and not imported & self._counterparts[number]
        return Standing.NOW_ON_IMPORT if has_moved else Standing.OTHER

    @cached_property
    def _by_package(self) -> dict[str, tuple[int, int]]:
        """What each package of the other survey reaches in each phase, with all that lies below it."""
        found: dict[str, tuple[int, int]] = {}
        for entry in self._other.entries.values():
            for name in lineage(entry.module) if entry.called or entry.imported else ():
                called, imported = found.get(name, (0, 0))
                found[name] = called | entry.called, imported | entry.imported
        return found


def _numbers(bits: int) -> Iterator[int]:
    while bits:
        yield (bits & -bits).bit_length() - 1
        bits &= bits - 1


def _by_cause(shifts: Sequence[Shift]) -> tuple[tuple[Shift, ...], ...]:
    groups: dict[tuple[str, Phase], list[Shift]] = defaultdict(list)
    for each in sorted(
        shifts, key=lambda each: (each.standing, len(each.chain), each.symbol, each.authority)
    ):
        groups[each.cause, each.phase].append(each)

    def reading_order(group: list[Shift]) -> tuple[object, ...]:
        first = group[0]
        return first.standing, first.rule == "unproven", first.phase != "import", first.cause

    return tuple(map(tuple, sorted(groups.values(), key=reading_order)))
