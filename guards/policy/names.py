"""Dotted names: how they nest, match and are misspelt."""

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


def did_you_mean(word: str, choices: Iterable[str]) -> str:
    """A suffix for an error message, empty when nothing is close."""
    import difflib

    close = difflib.get_close_matches(word, sorted(choices), n=1, cutoff=0.7)
    return f"; did you mean {close[0]!r}?" if close else ""
