"""Reads a Jupyter notebook as one script: its code cells, in order, line for line."""

import codecs
from bisect import bisect_right
from dataclasses import dataclass
from typing import NamedTuple

import msgspec
from msgspec import Struct

from guards.syntax.magics import PRELUDE, as_python
from guards.syntax.tree import Failure


class _Cell(Struct):
    cell_type: str
    source: str | list[str] = ""


class _Kernel(Struct):
    language: str = ""


class _Language(Struct):
    name: str = ""


class _Metadata(Struct):
    kernelspec: _Kernel | None = None
    language_info: _Language | None = None


class _Document(Struct):
    cells: list[_Cell]
    metadata: _Metadata = msgspec.field(default_factory=_Metadata)


class CodeCell(NamedTuple):
    start: int
    """The line of the script that comes before its first."""
    number: int
    """Among all the notebook's cells, from 1."""
    lines: list[str]


@dataclass(frozen=True, slots=True)
class Notebook:
    script: bytes
    cells: tuple[CodeCell, ...] = ()
    other_language: str = ""
    """If it has one, the script is empty."""

    def place(self, line: int) -> tuple[int, int, str]:
        """For a line of the script: the cell, the line within it, and that line as the user wrote it."""
        if not self.cells:
            return 1, 1, ""
        cell = self.cells[max(bisect_right(self.cells, line, key=lambda each: each.start) - 1, 0)]
        inside = min(max(line - cell.start, 1), len(cell.lines))
        return cell.number, inside, cell.lines[inside - 1].strip()


def read(data: bytes) -> Notebook | Failure:
    try:
        document = msgspec.json.decode(data.removeprefix(codecs.BOM_UTF8), type=_Document)
    except (msgspec.DecodeError, UnicodeError) as error:
        return Failure(f"is not a notebook of format 4, in UTF-8: {error}", invalid=True)
    kernel, language = document.metadata.kernelspec, document.metadata.language_info
    name = (kernel and kernel.language) or (language and language.name) or "python"
    if "python" not in name.lower():
        return Notebook(b"", other_language=name)
    script, cells = [PRELUDE], []
    for number, cell in enumerate(document.cells, 1):
        text = "".join(cell.source).replace("\r\n", "\n").replace("\r", "\n")
        if cell.cell_type == "code" and text.strip():
            script.append(f"# cell {number}")
            cells.append(CodeCell(len(script), number, text.split("\n")))
            script += as_python(text)
    return Notebook("\n".join(script).encode() if cells else b"", tuple(cells))
