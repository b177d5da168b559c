"""Reads and replaces the text files that a user keeps: the policy, the baseline and the contracts."""

import codecs
import os
import re
import stat
import sys
from contextlib import suppress
from pathlib import Path

from guards.policy.checkout import DISK, Checkout
from guards.policy.model import PolicyError


class FileError(PolicyError):
    """The file is named from the working directory if it lies there, and in full if it does not."""

    def __init__(self, path: Path, reason: str, line: int | None = None) -> None:
        self.path = path
        self.reason = reason
        self.line = line
        shown = path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path
        super().__init__(f"{shown}: {reason}" if line is None else f"{shown}:{line}: {reason}")


def read_text(path: Path, checkout: Checkout = DISK) -> str:
    """The file's text, without a byte-order mark and with `\\n` for each line ending."""
    unsaved = checkout.unsaved_source(str(path))
    try:
        data = path.read_bytes() if unsaved is None else unsaved
    except OSError as error:
        is_broken = isinstance(error, FileNotFoundError) and path.is_symlink()
        raise FileError(
            path, f"cannot be read: {'it is a broken link' if is_broken else error.strerror}"
        ) from error
    wide = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    try:
        text = data.decode("utf-16" if wide else "utf-8-sig")
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise FileError(path, "is not UTF-8 text; save it as UTF-8", line) from error
    return text.replace("\r\n", "\n").replace("\r", "\n")


def line_of(path: Path, *words: str, checkout: Checkout = DISK) -> int:
    """Of the last of these words that the file has, each looked for after the one before. With none, 1."""
    try:
        text = read_text(path, checkout)
    except FileError:
        return 1
    position = 0
    for word in filter(None, words):
        if found := re.compile(rf"(?<![\w.-]){re.escape(word)}(?![\w.-])").search(text, position):
            position = found.start()
    return text.count("\n", 0, position) + 1


def replace(path: Path, data: bytes) -> None:
    """Write all of `data` or leave the file as it was. A link stays a link.

    The file keeps its mode, and its owner if this process may give it away.
    """
    target = path.resolve()
    draft = target.with_name(f".authority-guard.{os.getpid()}.tmp")
    try:
        with draft.open("wb") as stream:
            stream.write(data)
            stream.flush()
            os.fsync(stream.fileno())
        if target.exists():
            status = target.stat()
            if sys.platform != "win32":
                with suppress(PermissionError):
                    os.chown(draft, status.st_uid, status.st_gid)
            draft.chmod(stat.S_IMODE(status.st_mode))
        draft.replace(target)
    except OSError as error:
        raise FileError(path, f"cannot be written: {error.strerror}") from error
    finally:
        with suppress(OSError):
            draft.unlink()
