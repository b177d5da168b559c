"""The facts file: JSON Lines of propositions and of points for the vault, or a table of propositions."""

import unicodedata
from pathlib import Path
from typing import Any

from kernel.cli.files import BadInput, json_lines, read_text
from kernel.cli.tables import COLUMNS, table_rows
from kernel.cli.terminal import warn
from kernel.graph.conformal import Point
from kernel.graph.propositions import Node, Proposition
from kernel.identity import intact

__all__ = ["composed", "read_facts"]


def composed(name: str) -> str:
    """The kernel compares code points, and systems differ in how they store an accented letter."""
    return unicodedata.normalize("NFC", name)


def read_facts(path: Path) -> tuple[list[Proposition], dict[Node, Point]]:
    """Read a table, or lines of `{"head", "relation", "tail"}` and of `{"entity", "point"}`."""
    propositions = []
    points: dict[Node, Point] = {}
    text = read_text(path)
    is_json = text.lstrip().startswith("{") or path.suffix.lower() in (".json", ".jsonl", ".ndjson")
    for where, line in (json_lines if is_json else table_rows)(text, path):
        places = "entity" in line or "point" in line
        if places:
            entity, point = _name(line, "entity", where), _point(line, where)
            if points.setdefault(entity, point) != point:
                raise BadInput(f"{where}: {entity!r} already has the point {list(points[entity])}")
        if not places or line.keys() & COLUMNS:
            propositions.append(Proposition(*(_name(line, key, where) for key in COLUMNS)))
    if not propositions:
        raise BadInput(f"{path}: no line has a head, a relation and a tail")
    spellings: dict[str, str] = {}
    for name in sorted({name for fact in propositions for name in (fact.head, fact.relation, fact.tail)}):
        look = " ".join(unicodedata.normalize("NFKC", name).casefold().rstrip(".").split())
        if spellings.setdefault(look, name) != name:
            warn(f"{path}: {spellings[look]!r} and {name!r} look alike, but are different names")
            break
    return propositions, points


def _name(line: dict[str, Any], key: str, where: str) -> str:
    if key not in line:
        raise BadInput(f'{where}: "{key}" is missing')
    name = line[key]
    if not isinstance(name, str) or not name.strip():
        raise BadInput(f'{where}: "{key}" must be a string that is not blank')
    if name != name.strip():
        raise BadInput(f'{where}: "{key}" has white space around it, and names match exactly: {name!r}')
    return composed(name)


def _point(line: dict[str, Any], where: str) -> Point:
    point = tuple(line["point"]) if isinstance(line.get("point"), list) else None
    if not intact(point, tuple[int, int, int]):
        raise BadInput(f'{where}: "point" must be a list of three integers of at most 256 bits')
    return point
