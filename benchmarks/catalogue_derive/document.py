"""The text of a file in `derived/`."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import tomlkit

from benchmarks.catalogue_derive.package import Name

_HEAD = (
    "# Written by `python -m benchmarks.catalogue_derive`. To correct an entry, write one in a table of ours."
)


def document(
    checked: str, homes: Mapping[Name, str], harmless: Iterable[Name], tables: Mapping[str, Mapping[str, Any]]
) -> str:
    by_module: dict[str, dict[str, list[str]]] = {"harmless": defaultdict(list), "homes": defaultdict(list)}
    for name in sorted(harmless, key=str):
        by_module["harmless"][name.module].append(name.attribute)
    for name, home in sorted(homes.items(), key=lambda pair: str(pair[0])):
        is_renamed = home.rpartition(".")[2] != name.attribute
        by_module["homes"][name.module].append(f"{name.attribute}={home}" if is_renamed else home)
    lines = [_HEAD, *_lines({"from": checked, **by_module})]
    for name, table in tables.items():
        lines += ["", f'["{name}"]', *_lines(table)]
    return "\n".join(lines) + "\n"


def _lines(table: Mapping[str, Any]) -> Iterator[str]:
    """The catalogue splits a file at its headers, so an inner table is written with dotted keys."""
    for key, value in table.items():
        if isinstance(value, dict):
            yield from (f"{key}.{line}" for line in _lines(value))
        else:
            inline = tomlkit.array()
            inline.append(value)
            yield f"{tomlkit.key(key).as_string()} = {inline.as_string()[1:-1]}"
