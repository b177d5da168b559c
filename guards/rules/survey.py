"""What each symbol of a project reaches, as plain data that can be stored and compared.

A survey keeps the part of the graph that leads to an authority, so a path can be shown for a version whose
files are long gone. Waivers play no part. Authorities are numbered, and a set of them is an integer's bits.
"""

from collections.abc import Sequence
from typing import NamedTuple

from msgspec import Struct

from guards.project.errors import Error


class Link(Struct, frozen=True, array_like=True, gc=False):
    target: int
    offset: int
    """In the file."""
    by_name: bool = False
    dropped: int = 0
    """The authorities that do not count along it, as a module's own set-up does not."""


class Use(NamedTuple):
    authority: int
    offset: int
    cause: str


class Site(Struct, array_like=True, gc=False):
    """A piece of code. An operation has no symbol and no module."""

    symbol: str
    module: str
    loads: bool
    """It stands for importing the module."""
    links: list[Link]
    uses: list[Use]
    called: int
    """The authorities that it reaches without an import."""
    imported: int
    """Those that it reaches by way of one."""

    def used(self) -> int:
        """The authorities of its own uses."""
        return sum({1 << each.authority for each in self.uses})


class Entry(Struct, array_like=True, gc=False):
    """A symbol, or a module with its statements."""

    module: str
    sites: list[int]
    called: int = 0
    imported: int = 0


class File(Struct, array_like=True, gc=False):
    path: str
    is_package: bool
    data: bytes
    """Empty if no path leads through it."""


class Survey(Struct):
    authorities: list[tuple[str, str]] = []
    """Each with its rule first."""
    sites: list[Site] = []
    entries: dict[str, Entry] = {}
    files: dict[str, File] = {}
    """By module."""
    errors: list[Error] = []


def spread(sites: Sequence[Site], first: int) -> None:
    """Fills in what each site from `first` on reaches, from its own uses and its links."""
    users: list[list[tuple[Site, int, int]]] = [[] for _ in sites]
    for number, site in enumerate(sites[first:], first):
        site.called = site.used() if site.uses else 0
        for link in site.links:
            users[link.target].append((site, number, link.dropped))
    is_stale = [bool(each.called or each.imported) for each in sites]
    order = _targets_first(sites, first)
    while any(is_stale):
        for number in order:
            if not is_stale[number]:
                continue
            site, is_stale[number] = sites[number], False
            if site.loads:
                site.called, site.imported = 0, site.called | site.imported
            near, far = site.called, site.imported
            for user, place, dropped in users[number]:
                one, other = user.called | (near & ~dropped if dropped else near), user.imported | far
                if one != user.called or other != user.imported:
                    user.called, user.imported, is_stale[place] = one, other, True


def _targets_first(sites: Sequence[Site], first: int) -> list[int]:
    """But for cycles, each site comes after all that it links to, so that few sweeps are needed."""
    order, is_seen = list(range(first)), [number < first for number in range(len(sites))]
    pending = list(range(first, len(sites)))
    while pending:
        number = pending.pop()
        if number < 0:
            order.append(~number)
        elif not is_seen[number]:
            is_seen[number] = True
            pending.append(~number)
            pending += [link.target for link in sites[number].links if not is_seen[link.target]]
    return order
