"""Finds the sites that lie on the shortest paths from one symbol, so that tracing need look at no others.

The search goes forwards. A *place* is a site's number, or its complement while an import is still to come.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from guards.rules.findings import Phase
from guards.rules.survey import Entry, Site


class _Wave(NamedTuple):
    """The places that some authorities first get to at one distance."""

    sources: dict[int, list[tuple[int, int]]]
    """For each place, those in the last wave that lead to it, each with the authorities that do."""
    found: dict[int, int]
    """The authorities that are used at each place, and at none that is nearer."""


def corridor(sites: Sequence[Site], entry: Entry, phase: Phase, sought: int) -> set[int]:
    """`sought` has the bits of the authorities."""
    starts = [each for each in entry.sites if sites[each].loads is (phase == "import")]
    starts += [~each for each in entry.sites if phase == "import"]
    inside: set[int] = set()
    ahead: dict[int, int] = {}
    for wave in reversed([*_waves(sites, starts, sought)]):
        for place, bits in wave.found.items():
            ahead[place] = ahead.get(place, 0) | bits
        inside.update(max(place, ~place) for place in ahead)
        behind: dict[int, int] = defaultdict(int)
        for place, bits in ahead.items():
            for source, along in wave.sources[place]:
                if along & bits:
                    behind[source] |= along & bits
        ahead = behind
    return inside


def _waves(sites: Sequence[Site], starts: Sequence[int], sought: int) -> Iterator[_Wave]:
    front = dict.fromkeys(starts, sought)
    seen, sources = dict(front), defaultdict[int, list[tuple[int, int]]](list)
    while front and sought:
        using = (place for place in front if place >= 0 and sites[place].uses)
        found = {place: bits for place in using if (bits := front[place] & sites[place].used())}
        yield _Wave(sources, found)
        for bits in found.values():
            sought &= ~bits
        onward, sources = defaultdict[int, int](int), defaultdict(list)
        for place, bits in front.items():
            for target, along in _steps(sites, place, bits & sought):
                if fresh := along & ~seen.get(target, 0):
                    onward[target] |= fresh
                    sources[target].append((place, fresh))
        seen.update({place: seen.get(place, 0) | bits for place, bits in onward.items()})
        front = onward


def _steps(sites: Sequence[Site], place: int, bits: int) -> list[tuple[int, int]]:
    """The next places, each with those of the authorities that lie beyond it."""
    if place >= 0:
        return [
            (each.target, bits & sites[each.target].called & ~each.dropped) for each in sites[place].links
        ]
    steps = [(~each.target, bits & sites[each.target].imported) for each in sites[~place].links]
    return steps + [(~target, along) for target, along in steps if sites[~target].loads]
