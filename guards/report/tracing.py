"""Finds a shortest path in a survey, from a symbol to an authority."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from functools import cache, cached_property, reduce
from operator import or_
from typing import NamedTuple

from guards.project import notebooks
from guards.report.corridors import corridor
from guards.rules.findings import Phase, Step
from guards.rules.survey import Entry, Link, Site, Survey
from guards.syntax.text import Lines, decode_source

_FEW_REQUESTS = 16  # past this, one search from all the authorities costs less than one from each symbol


class Request(NamedTuple):
    entry: Entry
    phase: Phase
    authorities: int


class Trace(NamedTuple):
    chain: tuple[Step, ...]
    cause: str


_Users = Mapping[int, list[tuple[int, int]]]
"""For each site, those that link to it, each with the authorities that count along the link."""
_Waves = dict[int, dict[int, int]]
"""For each distance, the authorities that are that far from each site."""


class _Distances:
    """How far each site is from each authority. One search backwards serves them all."""

    def __init__(self, users: _Users, starts: _Waves) -> None:
        self.arrivals: dict[int, list[tuple[int, int]]] = defaultdict(list)
        """For each site, the distances at which authorities first get there."""
        seen: dict[int, int] = defaultdict(int)
        while starts:
            distance = min(starts)
            wave, onward = starts.pop(distance), defaultdict(int, starts.get(distance + 1, ()))
            for number, bits in wave.items():
                if fresh := bits & ~seen[number]:
                    seen[number] |= fresh
                    self.arrivals[number].append((distance, fresh))
                    for user, counted in users.get(number, ()):
                        onward[user] |= fresh & counted
            if onward:
                starts[distance + 1] = onward

    def of(self, number: int, authority: int) -> int | None:
        return next((far for far, bits in self.arrivals.get(number, ()) if bits >> authority & 1), None)


class Tracer:
    def __init__(self, survey: Survey, requests: Sequence[Request]) -> None:
        """It is asked about no others."""
        self._survey = survey
        self._wanted = reduce(or_, (each.authorities for each in requests), 0)
        numbers: Iterable[int] = range(len(survey.sites))
        if len(requests) <= _FEW_REQUESTS:
            numbers = set[int]().union(*(corridor(survey.sites, *each) for each in requests))
        self._sites = {each: survey.sites[each] for each in numbers}
        """Those that a path may lead through."""
        self._step = cache(self._make_step)
        self._text = cache(self._read)
        self._onward = cache(self._find_onward)

    def trace(self, entry: Entry, authority: int, phase: Phase) -> Trace:
        """Of equal paths, the first by place and name."""
        sites, is_importing = self._survey.sites, phase == "import"
        distances = self._imported if is_importing else self._called
        starts = {
            each: distance
            for each in entry.sites
            if (is_importing or not sites[each].loads)
            and (distance := distances.of(each, authority)) is not None
        }
        first = min(starts, key=starts.__getitem__)
        numbers, by_name, acting = frozenset({first}), False, ""
        steps: list[Step] = []
        for distance in range(starts[first], -1, -1):
            number = min(numbers)
            site = sites[number]
            if is_importing and site.loads and self._called.of(number, authority) == distance:
                is_importing, acting = False, site.module
            if distance:
                link, numbers = self._onward(numbers, authority, distance, is_importing)
                self._add(steps, site, link.offset, by_name)
                by_name = link.by_name or (by_name and not site.module)
        use = min(use for each in numbers for use in sites[each].uses if use.authority == authority)
        self._add(steps, site, use.offset, by_name)
        rule, name = self._survey.authorities[authority]
        is_own = not acting or use.cause.startswith(f"{rule}:package ")
        return Trace((*steps, Step(name)), use.cause if is_own else f"{rule}:module {acting}")

    def _find_onward(
        self, numbers: frozenset[int], authority: int, distance: int, is_importing: bool
    ) -> tuple[Link, frozenset[int]]:
        """Equally near sites that look alike are followed together, so their order is moot."""
        sites, distances = self._survey.sites, self._imported if is_importing else self._called
        options: dict[tuple[bool, int, str, bool], list[Link]] = defaultdict(list)
        for link in (link for each in numbers for link in sites[each].links):
            counts = is_importing or self._by_call(link) >> authority & 1
            if counts and distances.of(link.target, authority) == distance - 1:
                target = sites[link.target]
                options[link.by_name, link.offset, target.symbol, target.loads].append(link)
        best = options[min(options)]
        return best[0], frozenset(each.target for each in best)

    def _by_call(self, link: Link) -> int:
        """The authorities that count along the link without an import."""
        return 0 if self._survey.sites[link.target].loads else ~link.dropped

    @cached_property
    def _called(self) -> _Distances:
        """By a path with no import."""
        own = {at: each.used() & self._wanted for at, each in self._sites.items() if each.uses}
        return _Distances(self._users(importing=False), {0: own})

    @cached_property
    def _imported(self) -> _Distances:
        """By a path with one or more."""
        starts: _Waves = defaultdict(dict)
        for number, arrivals in self._called.arrivals.items():
            for distance, bits in arrivals if self._survey.sites[number].loads else ():
                starts[distance][number] = bits
        return _Distances(self._users(importing=True), starts)

    def _users(self, *, importing: bool) -> _Users:
        """Only the links along which a wanted authority lies."""
        sites, wanted, found = self._survey.sites, self._wanted, defaultdict(list)
        for number, site in self._sites.items():
            if importing and site.imported & wanted:
                for link in site.links:
                    found[link.target].append((number, -1))
            elif not importing and (site.imported if site.loads else site.called) & wanted:
                for link in site.links:
                    if sites[link.target].called & wanted:
                        found[link.target].append((number, ~link.dropped))
        return found

    def _add(self, steps: list[Step], site: Site, offset: int, by_name: bool) -> None:
        """Sites that are parts of one symbol make one step."""
        if not (site.module and (path := self._survey.files[site.module].path)):
            return
        if steps and steps[-1].path == path and steps[-1].symbol in (site.symbol, site.module):
            by_name = steps.pop().by_name or by_name
        steps.append(self._step(site.symbol, site.module, offset, by_name))

    def _make_step(self, symbol: str, module: str, offset: int, by_name: bool) -> Step:
        lines, notebook = self._text(module)
        line, cell = lines.place(offset)[0], None
        source = "(its package is imported first)" if offset < 0 else lines.source(line)
        if notebook and offset >= 0:
            cell, line, source = notebook.place(line)
        return Step(symbol, self._survey.files[module].path, line, source, by_name, cell)

    def _read(self, module: str) -> tuple[Lines, notebooks.Notebook | None]:
        file = self._survey.files[module]
        found = notebooks.read(file.data) if file.path.lower().endswith(".ipynb") else None
        notebook = found if isinstance(found, notebooks.Notebook) else None
        try:
            return Lines(decode_source(notebook.script if notebook else file.data)), notebook
        except ValueError:  # the survey has an error for it
            return Lines(""), None
