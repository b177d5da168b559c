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
from collections.abc import Callable, Mapping
from fractions import Fraction
from typing import TYPE_CHECKING, Annotated, Any, NoReturn, TypeAlias, TypeGuard, TypeVar

if TYPE_CHECKING:
    from _typeshed import DataclassInstance

__all__ = ["OwnId", "canonical", "digest", "intact", "plain", "stamp"]

OwnId = Annotated[str, "the digest of the record's other fields"]
"""Annotates the field that `stamp` fills in and `intact` recomputes."""

_T = TypeVar("_T")
_Record = TypeVar("_Record", bound="DataclassInstance")
_Reader: TypeAlias = Callable[[Any], Any]
_MAX_BITS = 256  # Far past any count, and far short of where Python declines to print an integer.
_SCALARS = frozenset({str, int, bool, types.NoneType})
_UNHASHED_FIELD = "explanation"
_ENCODER = json.JSONEncoder(sort_keys=True, separators=(",", ":"), ensure_ascii=False, check_circular=False)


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
    own, others = _id_layout(kind)
    return dataclasses.replace(record, **{own: _sha256(_body(record, others, by_id=True))})


def intact(value: object, kind: type[_T]) -> TypeGuard[_T]:
    """Is `value` exactly a `kind`, down to each field, and does every id in it recompute? Never raises."""
    annotation: Any = kind
    try:
        _reader(annotation)(value)
    except (AttributeError, ValueError):  # Also an unset slot, and a lone surrogate.
        return False
    return True


def _plain(value: object, by_id: bool) -> Any:
    kind: type = type(value)
    if kind in _SCALARS:
        return value
    if names := _hashed_fields(kind):
        own = by_id and _id_layout(kind)[0]
        return (own and getattr(value, own)) or _body(value, names, by_id)
    if isinstance(value, (tuple, list)):
        return [item if type(item) in _SCALARS else _plain(item, by_id) for item in value]
    if isinstance(value, enum.Enum):
        return _plain(value._value_, by_id)
    if isinstance(value, Fraction):
        return f"{value.numerator}/{value.denominator}"
    if isinstance(value, Mapping) and all(type(key) is str for key in value):
        return {key: _plain(item, by_id) for key, item in value.items()}
    raise TypeError(f"this {kind.__name__} has no canonical form")


def _body(record: object, names: tuple[str, ...], by_id: bool) -> dict[str, Any]:
    body = {}
    for name in names:
        item = getattr(record, name)
        body[name] = item if type(item) in _SCALARS else _plain(item, by_id)
    return body


def _sha256(data: object) -> str:
    return hashlib.sha256(_ENCODER.encode(data).encode()).hexdigest()


def _fields(kind: type) -> tuple[dataclasses.Field[Any], ...]:
    return dataclasses.fields(kind) if dataclasses.is_dataclass(kind) else ()


@functools.cache
def _hashed_fields(kind: type) -> tuple[str, ...]:
    return tuple(field.name for field in _fields(kind) if field.name != _UNHASHED_FIELD)


@functools.cache
def _id_layout(kind: type) -> tuple[str, tuple[str, ...]]:
    """The name of the record's own id ("" if it has none), and the fields that the id covers."""
    own = next((field.name for field in _fields(kind) if field.type is OwnId), "")
    return own, tuple(name for name in _hashed_fields(kind) if name != own)


@functools.cache
def _reader(annotation: Any) -> _Reader:
    """Compile an annotation to a function that returns what a value is hashed as, or raises ValueError.

    One walk then serves to check the types and to hash. Types match exactly: True is no int.
    """
    origin, arguments = typing.get_origin(annotation), typing.get_args(annotation)
    if annotation is str or annotation is OwnId:
        return _read_text
    if annotation is int:
        return lambda value: value if type(value) is int and value.bit_length() <= _MAX_BITS else _reject()
    if origin in (types.UnionType, typing.Union):
        options = {typing.get_origin(option) or option: _reader(option) for option in arguments}
        return lambda value: options.get(type(value), _reject)(value)
    if origin is tuple and arguments[-1] is Ellipsis:
        each = _reader(arguments[0])
        return lambda value: list(map(each, value)) if type(value) is tuple else _reject()
    if origin is tuple:
        parts = tuple(map(_reader, arguments))
        return lambda value: (
            [read(item) for read, item in zip(parts, value, strict=True)]
            if type(value) is tuple
            else _reject()
        )
    if _fields(annotation):
        return _record_reader(annotation)
    return lambda value: _plain(value, True) if type(value) is annotation else _reject()


def _record_reader(kind: type) -> _Reader:
    annotations: dict[str, Any] = {field.name: field.type for field in _fields(kind)}
    fields = tuple((name, _reader(annotation)) for name, annotation in annotations.items())
    own, _ = _id_layout(kind)

    def read_record(value: object) -> Any:
        if type(value) is not kind:
            _reject()
        body = {name: read(getattr(value, name)) for name, read in fields}
        body.pop(_UNHASHED_FIELD, None)
        if not own:
            return body
        claimed = body.pop(own)
        return claimed if claimed == _sha256(body) else _reject()

    return read_record


def _read_text(value: object) -> str:
    return value if type(value) is str and (value.isascii() or value.encode()) else _reject()


def _reject(value: object = None) -> NoReturn:
    raise ValueError("not intact")
