"""Tells from a file's bytes whether it might change a global. A needless yes costs a parse."""

import re
from collections.abc import Iterator, Mapping, Set
from functools import cached_property

from guards.policy.names import within

_ASSIGNED = rb"[ \t]*+(?:,[\w \t.,]*+|:[^\n=]+|[-+*/|&^%<>@]{0,2})[ \t]*=(?!=)"
_STORE = re.compile(rb"\.(?<!self\.)(\w++)(?=%s)" % _ASSIGNED)
_REFLECTIVE_STORES = [
    re.compile(rb"%s\s*([\w.]+)" % lead) for lead in (rb"setattr\(", rb"delattr\(", rb"vars\(", b"del ")
]
_ALIAS = re.compile(rb"\b(\w+)\s+as\s+(\w+)|\b(\w+)[ \t]*=[ \t]*(?:[\w.]+\.)?(\w+)[ \t]*\r?$", re.MULTILINE)
_IMPORTED = re.compile(rb"import\b[ \t]*(\([^)]*|(?:\\\r?\n|[^\n])*)")
_STAR = re.compile(rb"import\s*\*")
_WORD_BYTES = bytes(byte if byte > 127 or f"a{chr(byte)}".isidentifier() else 32 for byte in range(256))
_FEW_WORDS = 16  # up to here, searching for each word is faster than splitting a file into words
_LAST_WORD = re.compile(rb"\w*\Z")


def assigned_attributes(
    data: bytes, holders: Mapping[bytes, Set[bytes]], every_holder: Set[bytes]
) -> set[str]:
    """`holders` gives, for each attribute, the last names of the modules and classes that have it.

    Returns those that the file may assign, and the holders that it may change by reflection.
    """
    found: set[bytes] = set()
    aliases: dict[bytes, bytes] | None = None
    for store in _STORE.finditer(data):
        if store[1] in holders:
            word = _LAST_WORD.search(data, max(0, store.start() - 80), store.start())
            holder = word[0] if word else b""
            if aliases is None:
                aliases = {new or left: old or right for old, new, left, right in _ALIAS.findall(data)}
            if holder in holders[store[1]] or aliases.get(holder) in holders[store[1]]:
                found.add(store[1])
    for dotted in (each for pattern in _REFLECTIVE_STORES for each in pattern.findall(data)):
        found |= every_holder & set(dotted.split(b".")[-2:])
    if b".__dict__" in data:
        found |= {holder for holder in every_holder if holder + b".__dict__" in data}
    return {word.decode() for word in found}


class Text:
    """One file, asked many times which names it takes from other modules."""

    def __init__(self, module: str, data: bytes) -> None:
        self._module, self._data = module, data

    @cached_property
    def _words(self) -> set[bytes]:
        return set(self._data.translate(_WORD_BYTES).split())

    @cached_property
    def _imported(self) -> set[bytes]:
        return set(b" ".join(_IMPORTED.findall(self._data)).translate(_WORD_BYTES).split())

    def taken(self, exporters: Mapping[bytes, Set[str]]) -> Iterator[str]:
        """The words that the file imports or reads as attributes, if it also names an exporter of theirs."""
        data = self._data
        few = len(exporters) <= _FEW_WORDS
        for word in [each for each in exporters if each in data] if few else exporters.keys() & self._words:
            named = any(map(self._names, exporters[word]))
            if named and (b"." + word in data or word in self._imported or _STAR.search(data)):
                yield word.decode()

    def _names(self, module: str) -> bool:
        top, last = module.partition(".")[0], module.rpartition(".")[2]
        related = within(self._module, top) or top.encode() in self._words
        return related and (within(self._module, module) or last.encode() in self._words)
