"""Finds a shortest path in a survey, from a symbol to an authority."""

from collections import defaultdict
from functools import cache, cached_property
from typing import NamedTuple

from guards.project import notebooks
from guards.rules.findings import Phase, Step
from guards.rules.survey import Entry, Link, Site, Survey
from guards.syntax.text import Lines, decode_source


class Trace(NamedTuple):
    chain: tuple[Step, ...]
    cause: str


class _Distances(NamedTuple):
    """How far each site is from one authority."""

    called: dict[int, int]
    """By a path with no import."""
    imported: dict[int, int]
    """By a path with one or more."""


class Tracer:
    def __init__(self, survey: Survey, wanted: int) -> None:
        """It is asked only about the authorities in `wanted`."""
        self._survey = survey
        self._distances = cache(self._search)
        self._step = cache(self._make_step)
        self._text = cache(self._read)
        self._onward = cache(self._find_onward)
        self._wanted = wanted

    def trace(self, entry: Entry, authority: int, phase: Phase) -> Trace:
        """Of equal paths, the first by place and name."""
        sites, (called, imported) = self._survey.sites, self._distances(authority)
        is_importing = phase == "import"
        distances = imported if is_importing else called
        starts = (
            each for each in entry.sites if each in distances and (is_importing or not sites[each].loads)
        )
        number, by_name, acting = min(starts, key=distances.__getitem__), False, ""
        steps: list[Step] = []
        while True:
            site = sites[number]
            if is_importing and site.loads and called.get(number) == imported[number]:
                is_importing, acting = False, site.module
            if not is_importing and not called[number]:
                break
            link = self._onward(number, authority, is_importing)
            self._add(steps, site, link.offset, by_name)
            number, by_name = link.target, link.by_name or (by_name and not site.module)
        use = min(each for each in site.uses if each.authority == authority)
        self._add(steps, site, use.offset, by_name)
        rule, name = self._survey.authorities[authority]
        is_own = not acting or use.cause.startswith(f"{rule}:package ")
        return Trace((*steps, Step(name)), use.cause if is_own else f"{rule}:module {acting}")

    def _find_onward(self, number: int, authority: int, is_importing: bool) -> Link:
        sites, found = self._survey.sites, self._distances(authority)
        distances = found.imported if is_importing else found.called
        links = (each for each in sites[number].links if is_importing or self._is_call(each, authority))
        return min(
            (each for each in links if distances.get(each.target) == distances[number] - 1),
            key=lambda each: (each.by_name, each.offset, sites[each.target].symbol),
        )

    def _is_call(self, link: Link, authority: int) -> bool:
        return not (self._survey.sites[link.target].loads or link.dropped >> authority & 1)

    def _search(self, authority: int) -> _Distances:
        called = dict.fromkeys(self._holders[authority], 0)
        queue = list(called)
        for number in queue:
            for user, link in self._users.get(number, ()):
                if user not in called and self._is_call(link, authority):
                    called[user] = called[number] + 1
                    queue.append(user)
        waves: dict[int, list[int]] = defaultdict(list)
        for number in (each for each in queue if self._survey.sites[each].loads):
            waves[called[number]].append(number)
        imported: dict[int, int] = {}
        while waves:
            distance = min(waves)
            for number in waves.pop(distance):
                if number not in imported:
                    imported[number] = distance
                    waves[distance + 1] += [user for user, _ in self._users.get(number, ())]
        return _Distances(called, imported)

    @cached_property
    def _users(self) -> dict[int, list[tuple[int, Link]]]:
        found = defaultdict(list)
        for number, site in enumerate(self._survey.sites):
            for link in site.links if (site.called | site.imported) & self._wanted else ():
                found[link.target].append((number, link))
        return found

    @cached_property
    def _holders(self) -> dict[int, list[int]]:
        found = defaultdict(list)
        for number, site in enumerate(self._survey.sites):
            for use in site.uses:
                found[use.authority].append(number)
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
