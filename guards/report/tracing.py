"""Finds a shortest path in a survey, from a symbol to an authority."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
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


class _Stage(NamedTuple):
    """The sites that a path has got to."""

    numbers: frozenset[int]
    authority: int
    distance: int
    is_importing: bool
    """An import is still to come."""


class _Rest(NamedTuple):
    """A path from some stage on."""

    chain: tuple[Step, ...]
    cause: str
    acting: str
    """The last module that it imports."""


_Users = Mapping[int, list[tuple[int, int]]]
"""For each site, those that link to it, each with the authorities that do not count along the link."""
_Waves = dict[int, dict[int, int]]
"""For each distance, the authorities that are that far from each site."""


class _Distances:
    """How far each site is from each authority. One search backwards serves them all."""

    def __init__(self, users: _Users, starts: _Waves) -> None:
        self.waves: _Waves = {}
        """Each authority is in the wave in which it first gets to a site."""
        seen: dict[int, int] = defaultdict(int)
        while starts:
            distance = min(starts)
            arriving, onward = starts.pop(distance), defaultdict(int, starts.get(distance + 1, ()))
            wave = self.waves[distance] = {}
            for number, bits in arriving.items():
                if fresh := bits & ~seen[number]:
                    seen[number] |= fresh
                    wave[number] = fresh
                    for user, dropped in users.get(number, ()):
                        onward[user] |= fresh & ~dropped if dropped else fresh
            if onward:
                starts[distance + 1] = onward

    def of(self, number: int, authority: int) -> int | None:
        return next((far for far, wave in self.waves.items() if wave.get(number, 0) >> authority & 1), None)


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
        self._rests: dict[_Stage, _Rest] = {}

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
        rest = self._rest(_Stage(frozenset({first}), authority, starts[first], is_importing))
        rule = self._survey.authorities[authority][0]
        is_own = not rest.acting or rest.cause.startswith(f"{rule}:package ")
        return Trace(rest.chain, rest.cause if is_own else f"{rule}:module {rest.acting}")

    def _rest(self, stage: _Stage) -> _Rest:
        """Paths soon meet, so each stage is traced once."""
        before: list[tuple[_Stage, Link, bool]] = []
        while stage.distance and stage not in self._rests:
            number = min(stage.numbers)
            acts = (
                stage.is_importing
                and self._survey.sites[number].loads
                and self._called.of(number, stage.authority) == stage.distance
            )
            link, onward = self._onward(stage._replace(is_importing=False) if acts else stage)
            before.append((stage, link, acts))
            stage = onward
        rest = self._rests.get(stage) or self._ending(stage)
        for stage, link, acts in reversed(before):
            site = self._survey.sites[min(stage.numbers)]
            chain = self._before(rest.chain, site, link.offset, by_name=link.by_name)
            rest = self._rests[stage] = _Rest(chain, rest.cause, site.module if acts else rest.acting)
        return rest

    def _ending(self, stage: _Stage) -> _Rest:
        sites = [self._survey.sites[each] for each in sorted(stage.numbers)]
        use = min(use for each in sites for use in each.uses if use.authority == stage.authority)
        last = Step(self._survey.authorities[stage.authority][1])
        return _Rest(self._before((last,), sites[0], use.offset, by_name=False), use.cause, "")

    def _onward(self, stage: _Stage) -> tuple[Link, _Stage]:
        """Equally near sites that look alike are followed together, so their order is moot."""
        numbers, authority, distance, is_importing = stage
        sites, distances = self._survey.sites, self._imported if is_importing else self._called
        nearer = distances.waves[distance - 1]
        options: dict[tuple[bool, int, str, bool], list[Link]] = defaultdict(list)
        for link in (link for each in numbers for link in sites[each].links if link.target in nearer):
            if (nearer[link.target] & (-1 if is_importing else self._by_call(link))) >> authority & 1:
                target = sites[link.target]
                options[link.by_name, link.offset, target.symbol, target.loads].append(link)
        best = options[min(options)]
        return best[0], _Stage(frozenset(each.target for each in best), authority, distance - 1, is_importing)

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
        loads = {number for number, site in self._sites.items() if site.loads}
        starts = {
            distance: {number: wave[number] for number in loads.intersection(wave)}
            for distance, wave in self._called.waves.items()
        }
        return _Distances(self._users(importing=True), starts)

    def _users(self, *, importing: bool) -> _Users:
        """Only the links along which a wanted authority lies."""
        sites, wanted, found = self._survey.sites, self._wanted, defaultdict(list)
        for number, site in self._sites.items():
            if importing and site.imported & wanted:
                for link in site.links:
                    found[link.target].append((number, 0))
            elif not importing and (site.imported if site.loads else site.called) & wanted:
                for link in site.links:
                    if sites[link.target].called & wanted:
                        found[link.target].append((number, link.dropped))
        return found

    def _before(self, chain: tuple[Step, ...], site: Site, offset: int, *, by_name: bool) -> tuple[Step, ...]:
        """The chain, from one site earlier. Sites that are parts of one symbol make one step."""
        if by_name and chain[0].path:
            chain = (replace(chain[0], by_name=True), *chain[1:])
        path = self._survey.files[site.module].path if site.module else ""
        if not path or (path == chain[0].path and site.symbol in (chain[0].symbol, site.module)):
            return chain
        return (self._step(site.symbol, site.module, offset), *chain)

    def _make_step(self, symbol: str, module: str, offset: int) -> Step:
        lines, notebook = self._text(module)
        line, cell = lines.place(offset)[0], None
        source = "(its package is imported first)" if offset < 0 else lines.source(line)
        if notebook and offset >= 0:
            cell, line, source = notebook.place(line)
        return Step(symbol, self._survey.files[module].path, line, source, cell=cell)

    def _read(self, module: str) -> tuple[Lines, notebooks.Notebook | None]:
        file = self._survey.files[module]
        found = notebooks.read(file.data) if file.path.lower().endswith(".ipynb") else None
        notebook = found if isinstance(found, notebooks.Notebook) else None
        try:
            return Lines(decode_source(notebook.script if notebook else file.data)), notebook
        except ValueError:  # the survey has an error for it
            return Lines(""), None
