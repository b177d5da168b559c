"""Reads the catalogue's TOML files, one table at a time."""

import re
import tomllib
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

Table = Mapping[str, Any]

DATA = Path(__file__).with_name("data")

_HEADER = re.compile(r'^\["?([\w.]+)"?\]$', re.MULTILINE)


class Tables(Mapping[str, Table]):
    """A run needs a few dozen of the tables, so each is parsed when it is first asked for."""

    def __init__(self, documents: Iterable[str]) -> None:
        self._bodies: dict[str, str] = {}
        self._parsed: dict[str, Table] = {}
        for document in documents:
            _preamble, *parts = _HEADER.split(document)
            for name, body in zip(parts[::2], parts[1::2], strict=True):
                if name in self._bodies:
                    raise ValueError(f"the catalogue has two tables for {name}")
                self._bodies[name] = body

    def __getitem__(self, name: str) -> Table:
        if name not in self._parsed:
            self._parsed[name] = tomllib.loads(self._bodies[name])
        return self._parsed[name]

    def mentioning(self, text: str) -> Iterator[Table]:
        """The tables whose source has the text. The others are not parsed."""
        return (self[name] for name, body in self._bodies.items() if text in body)

    def __contains__(self, name: object) -> bool:
        return name in self._bodies

    def __iter__(self) -> Iterator[str]:
        return iter(self._bodies)

    def __len__(self) -> int:
        return len(self._bodies)


def read_tables(directory: Path = DATA) -> Tables:
    return Tables(file.read_text(encoding="utf-8") for file in sorted(directory.rglob("*.toml")))
