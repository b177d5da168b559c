"""Places in files, as the engine counts them and as the editor does."""

import os
import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from lsprotocol import types

from guards.fixes.texts import blocks, counterparts, decoded, split_lines
from guards.server.documents import BYTE_ORDER_MARK, Document, Documents, on_disk

_NAME = re.compile(r"\w[\w.]*")
_CODECS: Mapping[str, tuple[str, int]] = {
    types.PositionEncodingKind.Utf8: ("utf-8", 1),
    types.PositionEncodingKind.Utf16: ("utf-16-le", 2),
    types.PositionEncodingKind.Utf32: ("utf-32-le", 4),
}


class Page:
    """One file. The engine counts lines from 1 and columns in characters, in the text that it checked."""

    def __init__(self, uri: str, document: Document | None, checked: bytes, encoding: str) -> None:
        self.uri = uri
        self.made_from = uri, document, checked, encoding
        self.version = document.version if document else None
        self._codec, self._unit = _CODECS[encoding]
        self.text = _text_of(checked) if document is None else document.text.removeprefix(BYTE_ORDER_MARK)
        self.lines = split_lines(self.text)
        self._mark = BYTE_ORDER_MARK if document and document.text.startswith(BYTE_ORDER_MARK) else ""
        self.is_stale = bool(document and document.language and document.encoded() != checked)
        """Another version was checked: an earlier one that parses, or the disk's."""
        self._checked = checked
        self.checked_lines = split_lines(_text_of(checked)) if self.is_stale else self.lines
        self._moves = counterparts(self.checked_lines, self.lines) if self.is_stale else []

    @property
    def is_as_checked(self) -> bool:
        """It is not if it has characters that its encoding lacks, which a fix would then replace."""
        return not self.is_stale and _text_of(self._checked) == self.text

    def range(self, line: int | None, column: int | None = None) -> types.Range:
        """Of the name that starts at the column, or else of the line's code from there on."""
        row = (line or 1) - 1
        row = self._moves[row].start if row < len(self._moves) else row
        row = max(min(row, len(self.lines) - 1), 0)
        text = self.line(row).rstrip()
        start = min(column - 1, len(text)) if column else len(text) - len(text.lstrip())
        name = _NAME.match(text, start) if column else None
        return types.Range(self.position(row, start), self.position(row, name.end() if name else len(text)))

    def line(self, row: int) -> str:
        return self.lines[row].rstrip("\r\n") if row < len(self.lines) else ""

    def position(self, row: int, before: int) -> types.Position:
        """Of the place with so many characters before it, in a row that counts from 0."""
        return types.Position(row, self._width(self._mark * (row == 0) + self.line(row)[:before]))

    def column(self, position: types.Position) -> int:
        """The other way round: how many characters come before it."""
        text = self.line(position.line)
        width = self._width(self._mark * (position.line == 0))
        for count, character in enumerate(text):
            width += self._width(character)
            if width > position.character:
                return count
        return len(text)

    def _width(self, text: str) -> int:
        return len(text.encode(self._codec, "surrogatepass")) // self._unit

    def edits(self, data: bytes) -> Iterator[types.TextEdit]:
        """What turns the text into that of these bytes."""
        new = split_lines(decoded(data))
        for block in blocks(self.lines, new):
            if not block.is_same:
                span = types.Range(self._start_of(block.old.start), self._start_of(block.old.stop))
                yield types.TextEdit(span, "".join(new[each] for each in block.new))

    def _start_of(self, row: int) -> types.Position:
        """A last line with no end has no row after it."""
        if row and row == len(self.lines) and self.lines[-1] == self.line(row - 1):
            return self.position(row - 1, len(self.lines[-1]))
        return self.position(row, 0)


def _text_of(data: bytes) -> str:
    try:
        return decoded(data)
    except ValueError:
        return data.decode(errors="replace")


class Pages:
    def __init__(
        self,
        documents: Documents,
        checked: Mapping[str, bytes],
        folders: Sequence[Path],
        encoding: str,
        earlier: "Pages | None" = None,
    ) -> None:
        """Those of the `earlier` pages that have not changed are used again."""
        self._earlier: Mapping[Path, Page] = earlier._pages if earlier else {}
        self._documents = documents
        self._checked = checked
        self._folders = {Path(os.path.realpath(each)): each for each in folders}
        self._encoding = encoding
        self._pages: dict[Path, Page] = {}

    def of(self, path: Path) -> Page:
        if path not in self._pages:
            file = os.path.realpath(path)
            document = self._documents.get(file)
            data = self._checked[file] if file in self._checked else on_disk(file) or b""
            uri = document.uri if document else self._as_opened(Path(file)).as_uri()
            known, parts = self._earlier.get(path), (uri, document, data, self._encoding)
            self._pages[path] = known if known and known.made_from == parts else Page(*parts)
        return self._pages[path]

    def _as_opened(self, file: Path) -> Path:
        """An editor that came to its folder by a link knows the files by that way."""
        real = next(filter(file.is_relative_to, self._folders), None)
        return self._folders[real] / file.relative_to(real) if real else file
