"""Tells from text alone which top-level packages can get at another. The rest cannot change it."""

from collections import defaultdict
from collections.abc import Iterable, Mapping

from guards.project.sources import Source, Sources
from guards.reach.mentions import Text


def importers(homes: Iterable[str], texts: Mapping[str, Text], sources: Sources) -> list[str]:
    """The modules of the packages that have these, or that may import those, however indirectly."""
    packages: dict[frozenset[str], list[str]] = defaultdict(list)
    for name in texts:
        packages[_spellings(sources.modules[name], sources)].append(name)
    known = {word for name in homes for word in _spellings(sources.modules[name], sources)}
    imported = {
        words: {word for name in names for word in texts[name].imported}
        for words, names in packages.items()
        if known.isdisjoint(words)
    }
    while near := [each for each in imported if not known.isdisjoint(each | imported[each])]:
        for words in near:
            known |= words
            del imported[words]
    return [name for words, names in packages.items() if words not in imported for name in names]


def _spellings(source: Source, sources: Sources) -> frozenset[str]:
    """The words with which an import of the module may start."""
    tops = (each.partition(".")[0] for each in (source.name, source.alias) if each)
    return frozenset(tops).union(sources.naming.rivals.keys() & source.name.split("."))
