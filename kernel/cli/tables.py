"""Facts as a table: CSV or TSV, as people type it and as spreadsheets save it."""

import csv
import io
import re
from collections.abc import Iterator
from pathlib import Path

from kernel.cli.files import BadInput
from kernel.cli.terminal import warn

__all__ = ["COLUMNS", "table_rows"]

COLUMNS = ("head", "relation", "tail")
_HEADINGS = {
    **dict.fromkeys(("head", "subject", "source", "from"), "head"),
    **dict.fromkeys(("relation", "predicate", "relationship", "rel"), "relation"),
    **dict.fromkeys(("tail", "object", "target", "to"), "tail"),
}


def table_rows(text: str, path: Path) -> Iterator[tuple[str, dict[str, str]]]:
    """Yield `("FILE:LINE", row)` for each fact. A header may put the columns in any order, among others."""
    rows, columns = list(_cells(text, path)), list(COLUMNS)
    for index, (where, cells) in enumerate(rows):
        headings = [_HEADINGS.get(cell.lower().strip("# "), "") for cell in cells]
        if sorted(filter(None, headings)) == sorted(COLUMNS) and (index == 0 or cells == rows[0][1]):
            columns = headings
            continue
        if index == 0 and ("relation" in headings or {"head", "tail"} <= {*headings}):
            raise BadInput(f"{where}: a header must name one head, one relation and one tail")
        if any(cells[len(columns) :]) or len(cells) < len(columns):
            raise BadInput(f"{where}: expected {len(columns)} columns, found {len(cells)}")
        fact = {name: cell for name, cell in zip(columns, cells, strict=False) if name}
        if empty := [name for name in COLUMNS if not fact[name]]:
            raise BadInput(f"{where}: the {empty[0]} is empty{'' if index else '; a table has no title'}")
        if any("\n" in cell for cell in fact.values()):
            raise BadInput(f"{where}: a name runs over a line's end; is a quotation mark missing?")
        if all(re.fullmatch("['\u2018\u201c].*['\u2019\u201d]", cell) for cell in cells[:3]):
            raise BadInput(f'{where}: only straight double quotes (") can quote a name')
        if index == 0 and len(rows) > 2 and not any({*cells[:3]} & {*row} for _, row in rows[1:]):
            note = "read as a fact, though no other shares a name with it; a header is head, relation, tail"
            warn(f"{where}: {note}")
        yield where, fact


def _cells(text: str, path: Path) -> Iterator[tuple[str, list[str]]]:
    """The delimiter is the one that the first line has at least twice, outside quotes. A tab comes first."""
    text = re.sub("(?m)^\ufeff|\\Asep=[,;\t]$", "", text)  # Excel can start a file with "sep=;".
    first = re.sub('"[^"]*"', "", text.lstrip().partition("\n")[0])
    fitting = [mark for mark in "\t;," if first.count(mark) > 1]
    if first and (not fitting or fitting == [";", ","]):
        raise BadInput(f"{path}: cannot tell if the first line is split by commas, semicolons or tabs")
    reader = csv.reader(io.StringIO(text), delimiter=[*fitting, ","][0], skipinitialspace=True, strict=True)
    try:
        for row in reader:
            if any(cells := [cell.strip() for cell in row]):
                yield f"{path}:{reader.line_num}", cells
    except csv.Error as error:
        raise BadInput(f"{path}:{reader.line_num}: the quotes are not valid CSV ({error})") from None
