"""Tells which symbols of one survey are those of another, moved or renamed."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from functools import cache

from guards.rules.survey import Survey
from guards.syntax.outline import bodies_of


def origins(one: Survey, other: Survey) -> dict[str, set[str]]:
    """For a symbol that only `one` has, those that only the other has, with its name or else with its body.

    A module stands for each module from which a symbol has come, and a renamed file for its namesake.
    """
    fresh, gone = one.entries.keys() - other.entries.keys(), other.entries.keys() - one.entries.keys()
    found: dict[str, set[str]] = defaultdict(set)
    for likeness in (_name_in, _body_in):
        alike = _grouped(gone, likeness(other)) if fresh else {}
        for key, names in _grouped(fresh if alike else (), likeness(one)).items():
            for name in names if key in alike else ():
                found[name] |= alike[key]
                found[one.entries[name].module].update(other.entries[each].module for each in alike[key])
        fresh, gone = fresh - found.keys(), gone.difference(*found.values())
    for name in sorted(fresh):  # the members of a class that was renamed
        owner, _, word = name.rpartition(".")
        if members := gone.intersection(f"{each}.{word}" for each in found.get(owner, ())):
            found[name] = members
    return found


def _grouped(names: Iterable[str], likeness: Callable[[str], str]) -> dict[str, set[str]]:
    groups = defaultdict(set)
    for name in names:
        if key := likeness(name):
            groups[key].add(name)
    return groups


def _name_in(survey: Survey) -> Callable[[str], str]:
    return lambda name: name[len(survey.entries[name].module) :] or name.rpartition(".")[2]


def _body_in(survey: Survey) -> Callable[[str], str]:
    """A survey has the text of the files through which a path leads, and no other symbol matters."""
    bodies = cache(lambda module: bodies_of(survey.files[module].data))

    def body(name: str) -> str:
        entry = survey.entries[name]
        return bodies(entry.module).get(name[len(entry.module) + 1 :], "")

    return body
