"""Which definitions and files a change has moved or renamed."""

import os
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable
from contextlib import suppress
from pathlib import Path

from guards.gate.weakening.versions import Address
from guards.syntax.outline import Definition, Outline

_Likeness = Callable[[Address, Definition], Hashable]
"""What must be equal in two definitions. It is false for one that cannot be known in this way."""

_LIKENESSES: tuple[_Likeness, ...] = (
    lambda at, found: (at.name, found),
    lambda at, found: not found.is_variable and at.name,  # moved and edited
    lambda at, found: not found.is_variable and found.body,  # renamed
)


class Moves:
    def __init__(self, before: Path, after: Path, changed: Iterable[str]) -> None:
        """It reads the files themselves, since one may have moved to where no policy looks."""
        paths = sorted(each for each in changed if each.lower().endswith((".py", ".pyw")))
        old, self._new = _outlines(before, paths), _outlines(after, paths)
        self._after, self._changed = after, set(paths)
        gone, fresh = _only_in(old, self._new), _only_in(self._new, old)
        self._later: dict[Address, list[Address]] = defaultdict(list)
        self._former: dict[Address, Address] = {}
        self._match(gone, fresh | _rewritten(self._new, old), _LIKENESSES[0])
        for likeness in _LIKENESSES[1:]:
            self._match(gone, fresh, likeness)
        for path in sorted(old.keys() - self._new.keys()):
            self._match_file(path, old[path], sorted(self._new.keys() - old.keys()))

    def former(self, address: Address) -> Address:
        top, dot, rest = address.name.partition(".")
        old = self._former.get(Address(address.path, top))
        if old is None:
            return Address(self._former.get(Address(address.path), address).path, address.name)
        return Address(old.path, old.name + dot + rest)

    def later(self, address: Address) -> list[Address]:
        """Where it may be now. A copy outside the scope is no loss while there is one inside."""
        top, dot, rest = address.name.partition(".")
        moved = self._later.get(Address(address.path, top))
        return [Address(each.path, each.name + dot + rest) for each in moved] if moved else [address]

    def is_in_file(self, address: Address) -> bool:
        """For a file that is no module of the change."""
        if address.path not in self._changed:
            return (self._after / address.path).is_file()
        outline = self._new.get(address.path)
        return outline is not None and address.name.partition(".")[0] in ("", *outline.definitions)

    def _match(
        self, gone: dict[Address, Definition], fresh: dict[Address, Definition], likeness: _Likeness
    ) -> None:
        alike: dict[Hashable, list[Address]] = defaultdict(list)
        for address, found in fresh.items():
            if address not in self._former and (key := likeness(address, found)):
                alike[key].append(address)
        for address, found in gone.items():
            if address not in self._later and (heirs := alike.get(likeness(address, found))):
                self._later[address] = heirs
                unclaimed = [each for each in heirs if each not in self._former]
                namesakes = [each for each in unclaimed if Path(each.path).name == Path(address.path).name]
                self._former |= dict.fromkeys((namesakes or unclaimed)[:1], address)

    def _match_file(self, path: str, outline: Outline, added: list[str]) -> None:
        """A deleted file has become the new one that has its statements, or most of its definitions."""
        says = outline.digests()
        heirs = [each for each in added if says and self._new[each].digests() == says]
        takers = Counter(
            new.path for new, old in self._former.items() if old.path == path and new.path in added
        )
        if heirs := heirs or [each for each, _ in takers.most_common(1)]:
            self._later[Address(path)] = [*map(Address, heirs)]
            self._former.setdefault(Address(heirs[0]), Address(path))


def _outlines(folder: Path, paths: Iterable[str]) -> dict[str, Outline]:
    found = {}
    for path in paths:
        with suppress(OSError):
            if (file := Path(os.path.normpath(folder / path))).is_file():
                found[path] = Outline(file.read_bytes())
    return found


def _rewritten(new: dict[str, Outline], old: dict[str, Outline]) -> dict[Address, Definition]:
    """A function may move to where a wrapper of its name stood."""
    return {
        Address(path, name): found
        for path in sorted(new.keys() & old.keys())
        for name, found in new[path].definitions.items()
        if old[path].definitions.get(name, found) != found and not found.is_variable
    }


def _only_in(one: dict[str, Outline], other: dict[str, Outline]) -> dict[Address, Definition]:
    return {
        Address(path, name): found
        for path, outline in one.items()
        for name, found in outline.definitions.items()
        if path not in other or name not in other[path].definitions
    }
