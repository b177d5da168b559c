"""The one canonical encoding, and the one way in which a record gets its id.

A digest is SHA-256 over UTF-8 JSON with sorted keys, no white space and raw non-ASCII text. A record's id
is the digest of all its other fields, so no list of hashed fields exists that could fall behind the record.
Within those fields, a record that has an id counts as that id, as in a Merkle tree.
"""

import dataclasses
import enum
import functools
import hashlib
import json
import types
import typing
from collections.abc import Iterable, Mapping
from fractions import Fraction
from typing import TYPE_CHECKING, Annotated, Any, NamedTuple, TypeGuard, TypeVar

if TYPE_CHECKING:
    from _typeshed import DataclassInstance

__all__ = ["OwnId", "SourceSpan", "canonical", "digest", "intact", "plain", "stamp"]

OwnId = Annotated[str, "the digest of the record's other fields"]
"""Annotates the field that `stamp` fills in and `intact` recomputes."""

_T = TypeVar("_T")
_Record = TypeVar("_Record", bound="DataclassInstance")
_MAX_BITS = 256  # Far past any count, and far short of where Python declines to print an integer.
_SCALARS = frozenset({str, int, bool, types.NoneType})
_UNHASHED_FIELD = "explanation"
_ENCODER = json.JSONEncoder(sort_keys=True, separators=(",", ":"), ensure_ascii=False, check_circular=False)


@dataclasses.dataclass(frozen=True, slots=True)
class SourceSpan:
    """The characters `start` up to, but not including, `end`."""

    text: str
    start: int
    end: int
    sentence_index: int

    @property
    def exact(self) -> bool:
        return self.start >= 0 and self.sentence_index >= 0 and 0 < len(self.text) == self.end - self.start


def plain(value: object) -> Any:
    """Return `value` as JSON data: records as objects without their explanation, fractions as "n/d".

    Raises TypeError for what has no single exact spelling, such as a float or a set.
    """
    return _plain(value, by_id=False)


def canonical(value: object) -> str:
    """Return the canonical JSON text of `value`."""
    return _ENCODER.encode(plain(value))


def digest(value: object) -> str:
    """Return the lowercase SHA-256 of the canonical JSON text of `value`."""
    return _sha256(plain(value))


def stamp(record: _Record) -> _Record:
    """Return a copy of `record` with its `OwnId` field filled in."""
    kind: type = type(record)
    return dataclasses.replace(record, **{_layout(kind).own: _own_id(record, _layout(kind))})


def intact(value: object, kind: type[_T]) -> TypeGuard[_T]:
    """Is `value` exactly a `kind`, down to each field, and does every id in it recompute? Never raises."""
    try:
        return _fits(value, kind)
    except (AttributeError, UnicodeError):  # An unset slot, and a lone surrogate.
        return False


class _Layout(NamedTuple):
    annotations: tuple[tuple[str, object], ...]
    hashed: tuple[str, ...]
    own: str  # The field that holds the record's own id, or "".


@functools.cache
def _layout(kind: type) -> _Layout:
    fields = dataclasses.fields(kind) if dataclasses.is_dataclass(kind) else ()
    hashed = tuple(field.name for field in fields if field.name != _UNHASHED_FIELD)
    own = next((field.name for field in fields if field.type is OwnId), "")
    return _Layout(tuple((field.name, field.type) for field in fields), hashed, own)


def _plain(value: object, by_id: bool) -> Any:
    kind: type = type(value)
    if kind in _SCALARS:
        return value
    if (layout := _layout(kind)).hashed:
        return (by_id and layout.own and getattr(value, layout.own)) or _body(value, layout.hashed, by_id)
    if isinstance(value, (tuple, list)):
        return [item if type(item) in _SCALARS else _plain(item, by_id) for item in value]
    if isinstance(value, enum.Enum):
        return _plain(value._value_, by_id)
    if isinstance(value, Fraction):
        return f"{value.numerator}/{value.denominator}"
    if isinstance(value, Mapping) and all(type(key) is str for key in value):
        return {key: _plain(item, by_id) for key, item in value.items()}
    raise TypeError(f"this {kind.__name__} has no canonical form")


def _body(record: object, names: Iterable[str], by_id: bool) -> dict[str, Any]:
    return {name: _plain(getattr(record, name), by_id) for name in names}


def _own_id(record: object, layout: _Layout) -> str:
    return _sha256(_body(record, (name for name in layout.hashed if name != layout.own), by_id=True))


def _sha256(data: object) -> str:
    return hashlib.sha256(_ENCODER.encode(data).encode()).hexdigest()


def _fits(value: Any, annotation: Any) -> bool:
    """Types match exactly: True is no int."""
    kind: type = type(value)
    if kind is str and (annotation is str or annotation is OwnId):
        return bool(value.isascii() or value.encode())
    if kind is int and annotation is int:
        return bool(value.bit_length() <= _MAX_BITS)
    if kind is annotation:
        layout = _layout(kind)
        for name, inner in layout.annotations:
            if not _fits(getattr(value, name), inner):
                return False
        return not layout.own or getattr(value, layout.own) == _own_id(value, layout)
    origin, parts = typing.get_origin(annotation), typing.get_args(annotation)
    if kind is tuple and origin is tuple:
        parts = parts[:1] * len(value) if parts[-1] is Ellipsis else parts
        return len(parts) == len(value) and all(map(_fits, value, parts))
    return origin in (types.UnionType, typing.Union) and any(_fits(value, part) for part in parts)
