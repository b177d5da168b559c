"""The text that the editor has, and the text that is checked in its place."""

import os
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from guards.fixes.texts import parsed
from guards.ir.facts import decode_facts
from guards.project.parsers import Parsers
from guards.syntax.text import encoding_of
from guards.syntax.tree import Failure

BYTE_ORDER_MARK = "\ufeff"


@dataclass(frozen=True, slots=True)
class Document:
    uri: str
    path: Path
    """As the editor names it, which may be by way of a link."""
    text: str
    version: int
    is_python: bool

    @property
    def file(self) -> str:
        return os.path.realpath(self.path)

    def encoded(self) -> bytes:
        """As it would be saved: in the encoding that its cookie names."""
        text = self.text.removeprefix(BYTE_ORDER_MARK)
        data = text.encode(errors="replace")
        try:
            return text.encode(encoding_of(data), "replace")
        except (ValueError, LookupError):  # the engine says what is wrong with the cookie
            return data


Documents = Mapping[str, Document]
"""By the real path of the file."""


class Drafts:
    """While a document does not parse, the last version that did stands in for it. Saving it ends that."""

    def __init__(self) -> None:
        self._good: dict[str, bytes] = {}

    def sources(self, documents: Documents) -> dict[str, bytes]:
        python = {file: each for file, each in documents.items() if each.is_python}
        self._good = {file: data for file, data in self._good.items() if file in python}
        return {file: self._source(file, each.encoded()) for file, each in python.items()}

    def _source(self, file: str, typed: bytes) -> bytes:
        if typed == self._good.get(file) or _parses(typed):
            self._good[file] = typed
            return typed
        saved = on_disk(file)
        if saved is not None and _words(saved) == _words(typed):
            self._good.pop(file, None)
            return typed
        if file not in self._good and saved is not None and _parses(saved):
            self._good[file] = saved
        return self._good.get(file, typed)


def on_disk(file: str) -> bytes | None:
    try:
        return Path(file).read_bytes() if os.path.isfile(file) else None
    except OSError:
        return None


def _words(data: bytes) -> list[bytes]:
    """An editor may change the mark and the line ends as it loads or saves a file."""
    return data.removeprefix(BYTE_ORDER_MARK.encode()).rstrip().splitlines()


def _parses(data: bytes) -> bool:
    """The guard's parser is slower than Python's own, and knows newer syntax."""
    if parsed(data):
        return True
    parsers = Parsers(1)
    parsers.submit("", data)
    facts = decode_facts(parsers.result()[1])
    return not (isinstance(facts, Failure) and facts.invalid)
