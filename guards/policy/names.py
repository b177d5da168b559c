"""Dotted names: how they nest, match and are misspelt."""

import re
from collections.abc import Iterable, Iterator


def within(name: str, prefix: str) -> bool:
    """Whether `name` is `prefix` or lies below it, on a dotted boundary."""
    return name.startswith(prefix) and (len(name) == len(prefix) or name[len(prefix)] == ".")


def within_any(name: str, prefixes: Iterable[str]) -> bool:
    return any(within(name, prefix) for prefix in prefixes)


def lineage(name: str) -> Iterator[str]:
    """`a.b.c`, then `a.b`, then `a`."""
    while name:
        yield name
        name = name.rpartition(".")[0]


def pattern(name: str) -> re.Pattern[str]:
    """`*` stands for any text within one part, and `**` for any number of parts. What lies below matches."""
    parts = (
        r"(?:[^.]+\.)*" if part == "**" else "[^.]*".join(map(re.escape, part.split("*"))) + r"\."
        for part in name.split(".")
    )
    return re.compile("".join(parts))


class Names:
    """Dotted names and patterns, each with all that lies below it."""

    def __init__(self, entries: Iterable[str]) -> None:
        self._plain = frozenset(entries)
        self._patterns = [pattern(each) for each in self._plain if "*" in each]

    def __contains__(self, name: str) -> bool:
        return not self._plain.isdisjoint(lineage(name)) or any(
            each.match(f"{name}.") for each in self._patterns
        )


def reaches_below(entry: str, name: str) -> bool:
    """Whether a name or a pattern may match something that lies below `name`."""
    return any(pattern(each).fullmatch(f"{name}.") for each in lineage(entry))


def did_you_mean(word: str, choices: Iterable[str]) -> str:
    """A suffix for an error message, empty when nothing is close."""
    import difflib

    close = difflib.get_close_matches(word, sorted(choices), n=1, cutoff=0.7)
    return f"; did you mean {close[0]!r}?" if close else ""
