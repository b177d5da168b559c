"""Tells from a file's bytes whether it might change a global. It may say yes too often: that costs a parse."""

import re
from collections.abc import Mapping, Set

from guards.names import within

_ASSIGNED = rb"[ \t]*(?:,[\w \t.,]*|:[^\n=]+|[-+*/|&^%<>@]{0,2})[ \t]*=(?!=)"
_STORE = re.compile(rb"\.(?<!self\.)(\w+)(?=%s)" % _ASSIGNED)
_REFLECTIVE_STORE = re.compile(rb"(?:setattr\(|delattr\(|vars\(|del )\s*([\w.]+)")
_ALIAS = re.compile(rb"\b(\w+)\s+as\s+(\w+)|\b(\w+)[ \t]*=[ \t]*(?:[\w.]+\.)?(\w+)[ \t]*\r?$", re.MULTILINE)
_LAST_WORD = re.compile(rb"\w*\Z")


def assigned_attributes(
    data: bytes, holders: Mapping[bytes, Set[bytes]], every_holder: Set[bytes]
) -> set[str]:
    """`holders` gives, for each attribute of interest, the last names of the modules and classes that have it.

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
    for dotted in _REFLECTIVE_STORE.findall(data):
        found |= every_holder & set(dotted.split(b".")[-2:])
    if b".__dict__" in data:
        found |= {holder for holder in every_holder if holder + b".__dict__" in data}
    return {word.decode() for word in found}


class Export:
    """A name that other files can take from a module."""

    def __init__(self, module: str, word: str) -> None:
        self.module, self.word = module, word
        self._top, self._last = module.partition(".")[0], module.rpartition(".")[2].encode()
        self._word = word.encode()
        lead = rb"\.|\bimport\s(?:[^\n(]|\\\r?\n)*?\b|\bimport\s*\([^)]*?\b"
        self._pattern = rb"(?:%s)%s(?!\w)|\bimport\s*\*" % (lead, re.escape(self._word))

    def may_be_taken_by(self, module: str, data: bytes) -> bool:
        """The file must name the exporter, and import the word or read it as an attribute."""
        if self._word not in data:
            return False
        related = within(module, self._top) or self._top.encode() in data
        names_it = within(module, self.module) or self._last in data
        return related and names_it and re.search(self._pattern, data) is not None
