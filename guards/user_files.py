"""Reads and replaces the text files that a user keeps: the policy, the baseline and the contracts."""

import codecs
import os
import stat
from pathlib import Path

from guards.policy import PolicyError


def read_text(path: Path) -> str:
    """The file's text, without a byte-order mark and with `\\n` for each line ending."""
    try:
        data = path.read_bytes()
    except OSError as error:
        raise PolicyError(f"{path.name}: cannot be read: {error.strerror}") from error
    wide = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    try:
        text = data.decode("utf-16" if wide else "utf-8-sig")
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise PolicyError(f"{path.name}:{line}: is not UTF-8 text; save it as UTF-8") from error
    return text.replace("\r\n", "\n").replace("\r", "\n")


def replace(path: Path, data: bytes) -> None:
    """Write all of `data` or leave the file as it was. Its mode is kept, and a link stays a link."""
    target = path.resolve()
    draft = target.with_name(f".{target.name}.{os.getpid()}.tmp")
    try:
        with draft.open("wb") as stream:
            stream.write(data)
            stream.flush()
            os.fsync(stream.fileno())
        if target.exists():
            draft.chmod(stat.S_IMODE(target.stat().st_mode))
        draft.replace(target)
    except OSError as error:
        raise PolicyError(f"{path.name}: cannot be written: {error.strerror}") from error
    finally:
        draft.unlink(missing_ok=True)
