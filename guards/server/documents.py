"""The text that the editor has, and the text that is checked in its place."""

import os
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from enum import Enum, auto
from itertools import takewhile
from pathlib import Path

from guards.fixes.texts import decoded, parsed
from guards.ir.facts import decode_facts
from guards.policy.user_files import FileError, read_text
from guards.project.parsers import HeadStart
from guards.syntax.text import encoding_of
from guards.syntax.tree import Failure

BYTE_ORDER_MARK = "\ufeff"
_MOST_EARLIER = 30


class Language(Enum):
    PYTHON = auto()
    TOML = auto()


@dataclass(frozen=True, slots=True)
class Document:
    uri: str
    path: Path
    """As the editor names it, which may be by way of a link."""
    text: str
    version: int
    language: Language | None
    """None if a check reads the file from the disk, or not at all."""
    earlier: tuple[str, ...] = field(default=(), compare=False)
    """The last few texts, newest first. They may have come and gone during one check."""
    was_saved: bool = field(default=False, compare=False)
    """The disk had this text when the editor last spoke of it."""
    history: object = field(default_factory=object, compare=False)
    """Shared by the versions since it was last opened or saved. Only they may stand in for each other."""

    def edited(self, text: str, version: int) -> "Document":
        earlier = (self.text, *self.earlier[:_MOST_EARLIER])
        return replace(self, text=text, version=version, earlier=earlier, was_saved=False)

    def compared_with_disk(self) -> "Document":
        """An editor's word is not enough: it may open unsaved text, and reports a reload as an edit."""
        return replace(self, earlier=(), was_saved=True, history=object()) if self.is_saved() else self

    @property
    def file(self) -> str:
        return os.path.realpath(self.path)

    def encoded(self) -> bytes:
        """As it would be saved: Python is in the encoding that its cookie names."""
        text = self.text.removeprefix(BYTE_ORDER_MARK)
        data = text.encode(errors="replace")
        if self.language is not Language.PYTHON:
            return data
        try:
            return text.encode(encoding_of(data), "replace")
        except (ValueError, LookupError):  # the engine says what is wrong with the cookie
            return data

    def saved(self) -> bytes | None:
        """What the disk has, in the form that `encoded` gives. None if it cannot be read."""
        if self.language is Language.PYTHON:
            return on_disk(self.file)
        try:
            return read_text(self.path).encode()
        except FileError:
            return None

    def is_saved(self) -> bool:
        """An editor may pay no heed to a cookie, and write UTF-8."""
        saved, forms = self.saved(), (self.encoded(), self.text.encode(errors="replace"))
        return saved is not None and _words(saved) in map(_words, forms)

    def stands_for_file(self) -> bool:
        """Whether it is checked in place of what the disk has.

        It is not if it has no edits and the file has changed or gone, as after `git checkout`. Nor is it if
        Python cannot decode the file, since the editor's guess at the text would hide that.
        TOML counts only where it has a file to stand in for, since policies are looked for on the disk.
        """
        if self.language is None:
            return False
        if (saved := self.saved()) is None:
            return self.language is Language.PYTHON and not self.was_saved
        if self.language is Language.PYTHON and not _can_be_decoded(saved):
            return False
        return not self.was_saved or _words(saved) == _words(self.encoded())


Documents = Mapping[str, Document]
"""By the real path of the file."""


class Drafts:
    """While a document does not parse, the last version that did stands in for it. Saving it ends that."""

    def __init__(self) -> None:
        self._good: dict[str, bytes] = {}
        self._seen: Documents = {}
        self.begun: HeadStart | None = None
        """The parse of a text that is new in the latest `sources`."""
        self._running: HeadStart | None = None

    def sources(self, documents: Documents) -> dict[str, bytes]:
        read = {file: each for file, each in documents.items() if each.stands_for_file()}
        self.begun = None
        self._seen = {
            file: each
            for file, each in self._seen.items()
            if file in read and each.history is read[file].history
        }
        self._good = {file: data for file, data in self._good.items() if file in self._seen}
        found = {file: self._source(file, each) for file, each in read.items()}
        self._seen = read
        return found

    def _source(self, file: str, document: Document) -> bytes:
        typed, is_python = document.encoded(), document.language is Language.PYTHON
        parses = self._is_python if is_python else _is_toml
        if is_python and self._seen.get(file, document).text != document.text:
            self._begin(typed)
        if typed == self._good.get(file) or parses(typed):
            self._good[file] = typed
            return typed
        if document.is_saved():
            self._good.pop(file, None)
            return typed
        seen = self._seen[file].text if file in self._seen else None
        skipped = takewhile(lambda text: text != seen, document.earlier)
        if good := next(filter(parses, (replace(document, text=each).encoded() for each in skipped)), None):
            self._good[file] = good
        if file not in self._good and (saved := document.saved()) is not None and parses(saved):
            self._good[file] = saved
        return self._good.get(file, typed)

    def _begin(self, data: bytes) -> None:
        """One at a time. A check that does not need the file does not wait for it, so more could pile up."""
        if self._running is None or self._running.is_done():
            self.begun = self._running = HeadStart(data)

    def _is_python(self, data: bytes) -> bool:
        """The guard's parser is slower than Python's own, and knows newer syntax."""
        if parsed(data):
            return True
        parse = self.begun if self.begun and self.begun.data == data else HeadStart(data)
        facts = decode_facts(parse.result())
        return not (isinstance(facts, Failure) and facts.invalid)


def on_disk(file: str) -> bytes | None:
    try:
        return Path(file).read_bytes() if os.path.isfile(file) else None
    except OSError:
        return None


def _words(data: bytes) -> list[bytes]:
    """An editor may change the mark and the line ends as it loads or saves a file."""
    return data.removeprefix(BYTE_ORDER_MARK.encode()).rstrip().splitlines()


def _can_be_decoded(data: bytes) -> bool:
    try:
        decoded(data)
    except ValueError:
        return False
    return True


def _is_toml(data: bytes) -> bool:
    try:
        tomllib.loads(data.decode())
    except (ValueError, RecursionError):
        return False
    return True
