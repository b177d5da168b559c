"""Reading and writing the user's files. Whatever is wrong with one becomes a `BadInput`."""

import json
import os
from collections.abc import Iterator
from decimal import Decimal
from pathlib import Path
from typing import Any, NoReturn, TypeVar

from kernel.documents import load

__all__ = [
    "BadInput",
    "json_lines",
    "read_json",
    "read_json_lines",
    "read_record",
    "read_text",
    "write_atomically",
]

_T = TypeVar("_T")
_MAX_DIGITS = 1000
_MAX_DEPTH = 50


class BadInput(Exception):
    """Input that a command cannot use. `main` prints the message and exits 2."""


def read_text(path: Path) -> str:
    """Return the text of a file, in any encoding that `json.loads` takes: UTF-8, UTF-16 or UTF-32."""
    try:
        data = path.read_bytes()
        text = data.decode(json.detect_encoding(data))
    except OSError as error:
        raise BadInput(f"{path}: cannot read: {error.strerror}") from None
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        cut_short = error.reason in ("unexpected end of data", "truncated data")
        cause = (
            "truncated in the middle of a character" if cut_short else f"not {error.encoding.upper()} text"
        )
        raise BadInput(f"{path}:{line}: {cause}") from None
    return text.replace("\r\n", "\n").replace("\r", "\n")


def read_json(path: Path) -> dict[str, Any]:
    """Return the one JSON object in a file. Numbers with a point or an exponent are `Decimal`."""
    text = read_text(path)
    if not text.strip():
        raise BadInput(f"{path}: the file is empty")
    return _parse(text, path, None)


def read_json_lines(path: Path) -> Iterator[tuple[str, dict[str, Any]]]:
    """Yield `("FILE:LINE", object)` for each line that is not blank. Numbers are `int` or `Decimal`."""
    return json_lines(read_text(path), path)


def json_lines(text: str, path: Path) -> Iterator[tuple[str, dict[str, Any]]]:
    for number, line in enumerate(text.split("\n"), 1):
        if line := line.removeprefix("\ufeff").rstrip():  # Files that were joined keep their marks.
            yield f"{path}:{number}", _parse(line, path, number)


def read_record(kind: type[_T], data: object, where: str) -> _T:
    """Build a record from the JSON at `where`."""
    try:
        return load(kind, data)
    except ValueError as error:
        raise BadInput(f"{where}: {error}") from None


def write_atomically(path: Path, text: str, sparing: Path | None = None) -> None:
    """Replace the file at `path` with `text`, or leave it as it was. `sparing` is never replaced."""
    try:
        target = Path(os.path.realpath(path))
        if path.exists() and not path.is_file():
            raise BadInput(f"{path}: cannot write: not a regular file")
        if sparing and path.exists() and path.samefile(sparing):
            raise BadInput(f"{path}: cannot write: it is the input")
        draft = target.with_name(f".{os.urandom(8).hex()}.tmp")
        try:
            with draft.open("xb") as file:
                file.write(text.encode())
                file.flush()
                os.fsync(file.fileno())
            if target.exists():
                draft.chmod(target.stat().st_mode)
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise BadInput(f"{path}: cannot write: {error.strerror}") from None


def _parse(text: str, path: Path, line: int | None) -> dict[str, Any]:
    where = f"{path}:{line}" if line else str(path)
    if not text.lstrip().startswith("{"):
        raise BadInput(f"{where}: expected a JSON object{' on each line' if line else ''}")
    try:
        value: dict[str, Any] = _DECODER.decode(text)
        _check(value, _MAX_DEPTH)
    except json.JSONDecodeError as error:
        rest = text[error.pos :].rstrip()
        cut_short = error.msg.startswith("Unterminated") or any(
            word.startswith(rest) for word in ("null", "true", "false")
        )
        cause = "truncated JSON" if cut_short else "not valid JSON"
        detail = f"{error.msg.removesuffix(' at')} at column {error.colno}"
        raise BadInput(f"{path}:{line or error.lineno}: {cause} ({detail})") from None
    except RecursionError:
        raise BadInput(f"{where}: nested too deeply") from None
    except UnicodeEncodeError:
        raise BadInput(f"{where}: a string holds a lone surrogate, which is not text") from None
    except ValueError as error:
        raise BadInput(f"{where}: {error}") from None
    return value


def _check(value: object, depth: int) -> None:
    if isinstance(value, str):
        value.encode()
    elif isinstance(value, (list, dict)):
        if depth == 0:
            raise RecursionError
        for item in [*value, *value.values()] if isinstance(value, dict) else value:
            _check(item, depth - 1)


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    result: dict[str, Any] = {}
    for key, value in pairs:
        if key in result:
            raise ValueError(f"the key {key!r} appears twice")
        result[key] = value
    return result


def _decimal(literal: str) -> Decimal:
    exponent = literal.lower().partition("e")[2]
    if len(literal) > _MAX_DIGITS or abs(int(exponent or 0)) > _MAX_DIGITS:
        raise ValueError(f"a number has more than {_MAX_DIGITS} digits")
    return Decimal(literal)


def _not_a_number(literal: str) -> NoReturn:
    raise ValueError(f"{literal} is not a JSON number")


_DECODER = json.JSONDecoder(
    object_pairs_hook=_object,
    parse_float=_decimal,
    parse_int=lambda literal: int(_decimal(literal)),
    parse_constant=_not_a_number,
)
