"""A store of plain data, keyed by the content of everything that the data was derived from.

An entry is written whole or not at all, and carries a checksum. One that is missing, damaged or cannot be
written is simply derived again, so the cache can cost time but never change a verdict.
"""

import contextlib
import functools
import hashlib
import importlib.util
import os
import sys
import zlib
from collections.abc import Callable, Hashable, Iterable
from pathlib import Path
from typing import TypeVar, cast

_Decoded = TypeVar("_Decoded")

Warm = dict[Hashable, tuple[str, object]]
"""Decoded entries with their keys. A process that checks again and again hands them from run to run."""

FOLDER = ".authority-guard-cache"
_MARKERS = {".gitignore": "*\n", "CACHEDIR.TAG": "Signature: 8a477f597d28d172789f06886806bc55\n"}
_SPARE_ENTRIES = 200
_SPARE_BYTES = 500 << 20
_DIGITS = 40
_CHECKSUM_BYTES = 9


def digest(*parts: bytes) -> str:
    summary = hashlib.sha256()
    for part in parts:
        summary.update(b"%d:" % len(part))
        summary.update(part)
    return summary.hexdigest()[:_DIGITS]


@functools.cache
def tool_digest() -> bytes:
    """Covers the guard's own code and catalogue, and the versions of the libraries whose work is cached.

    Python is one of those, since it says which names are builtins and which modules are standard.
    """
    package = Path(__file__).parents[1]
    found = (os.path.join(folder, name) for folder, _, names in os.walk(package) for name in names)
    files = [Path(each) for each in sorted(found) if each.endswith((".py", ".toml"))]
    for library, file in (
        ("libcst", "_version.py"),
        ("importlinter", "__init__.py"),
        ("grimp", "__init__.py"),
        ("msgspec", "_version.py"),
    ):
        spec = importlib.util.find_spec(library)
        if spec and spec.origin:
            files.append(Path(spec.origin).with_name(file))
    return digest(sys.version.encode(), *(file.read_bytes() for file in files if file.is_file())).encode()


class Cache:
    def __init__(self, directory: Path | None, warm: Warm | None = None) -> None:
        """With no directory, nothing is kept."""
        self._warm = {} if warm is None else warm
        self._folder = os.path.join(directory, FOLDER) if directory else None
        self._prepared = False

    @property
    def enabled(self) -> bool:
        return self._folder is not None

    def has(self, key: str) -> bool:
        """The entry may still turn out to be damaged."""
        return self._folder is not None and os.path.exists(os.path.join(self._folder, key))

    def get(self, key: str) -> bytes | None:
        if self._folder is None:
            return None
        try:
            with open(os.path.join(self._folder, key), "rb", buffering=0) as stream:
                checksum, payload = stream.read(_CHECKSUM_BYTES), stream.read()
        except OSError:
            return None
        return payload if checksum == _checksum(key, payload) else None

    def decoded(self, key: str, decode: Callable[[bytes], _Decoded], role: Hashable) -> _Decoded | None:
        return self.warm(key, lambda: decode(payload) if (payload := self.get(key)) else None, role)

    def warm(self, key: str, make: Callable[[], _Decoded], role: Hashable) -> _Decoded:
        """What is made stays warm until another key takes its role, so the caller must not change it."""
        known = self._warm.get((self._folder, role))
        if known is None or known[0] != key or known[1] is None:
            known = self._warm[self._folder, role] = key, make()
        return cast(_Decoded, known[1])

    def keep_warm(self, key: str, decoded: object, role: Hashable) -> None:
        """For an entry that has changed under the same key."""
        self._warm[self._folder, role] = key, decoded

    def put(self, key: str, payload: bytes) -> None:
        if self._folder is None:
            return
        with contextlib.suppress(OSError):
            self._prepare(self._folder)
            _write(Path(self._folder, key), _checksum(key, payload), payload)

    def _prepare(self, folder: str) -> None:
        if not self._prepared:
            os.makedirs(folder, exist_ok=True)
            for name, text in _MARKERS.items():
                _write(Path(folder, name), text.encode())
            self._prepared = True

    def trim(self, current: Iterable[str]) -> None:
        """Once old entries outnumber current ones, or take much room, drops them. What is warm is current."""
        if self._folder is None or not self._prepared or os.path.islink(self._folder):
            return
        with contextlib.suppress(OSError):
            keep = {*current, *_MARKERS}.union(key for key, _ in self._warm.values())
            old = [os.path.join(self._folder, name) for name in os.listdir(self._folder) if name not in keep]
            if len(old) > len(keep) + _SPARE_ENTRIES or sum(map(os.path.getsize, old)) > _SPARE_BYTES:
                for path in old:
                    os.unlink(path)


def _checksum(key: str, payload: bytes) -> bytes:
    """It is against damage, and the cache is trusted, so a quick one will do."""
    return b"%08x\n" % zlib.crc32(payload, zlib.crc32(key.encode()))


def _write(file: Path, *parts: bytes) -> None:
    draft = file.with_name(f"{file.name}.{os.urandom(4).hex()}")
    try:
        with draft.open("wb") as stream:
            stream.writelines(parts)
        draft.replace(file)
    except OSError:
        draft.unlink(missing_ok=True)
        raise
