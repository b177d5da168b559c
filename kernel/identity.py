"""The one canonical encoding, and the one way in which a record gets its id.

A digest is SHA-256 over UTF-8 JSON with sorted keys, no white space and raw non-ASCII text. A record's id
is the digest of all its other fields, so no list of hashed fields exists that could fall behind the record.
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
from typing import TYPE_CHECKING, Annotated, Any, TypeGuard, TypeVar

if TYPE_CHECKING:
    from _typeshed import DataclassInstance

__all__ = ["OwnId", "canonical", "digest", "intact", "plain", "stamp"]

OwnId = Annotated[str, "the digest of the record's other fields"]
"""Annotates the field that `stamp` fills in and `intact` recomputes."""

_T = TypeVar("_T")
_Record = TypeVar("_Record", bound="DataclassInstance")
_UNHASHED_FIELD = "explanation"
_ENCODER = json.JSONEncoder(sort_keys=True, separators=(",", ":"), ensure_ascii=False, check_circular=False)


def plain(value: object) -> Any:
    """Return `value` as JSON data: records as objects without their explanation, fractions as "n/d".

    Raises TypeError for what has no single exact spelling, such as a float or a set.
    """
    kind: type = type(value)
    if value is None or kind in (str, int, bool):
        return value
    if isinstance(value, (tuple, list)):
        return [item if type(item) is str else plain(item) for item in value]
    if isinstance(value, enum.Enum):
        return plain(value.value)
    if names := _hashed_fields(kind):
        return _body(value, names)
    if isinstance(value, Fraction):
        return f"{value.numerator}/{value.denominator}"
    if isinstance(value, Mapping) and all(type(key) is str for key in value):
        return {key: plain(item) for key, item in value.items()}
    raise TypeError(f"this {type(value).__name__} has no canonical form")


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
    return dataclasses.replace(record, **{own: _sha256(_body(record, others))})


def intact(value: object, kind: type[_T]) -> TypeGuard[_T]:
    """Is `value` exactly a `kind`, down to each field, and does every id in it recompute? Never raises."""
    annotation: Any = kind
    try:
        return _checker(annotation)(value)
    except (AttributeError, ValueError):  # An unset slot, or a lone surrogate.
        return False


def _body(record: object, names: tuple[str, ...]) -> dict[str, Any]:
    return {name: item if type(item := getattr(record, name)) is str else plain(item) for name in names}


def _sha256(data: object) -> str:
    return hashlib.sha256(_ENCODER.encode(data).encode()).hexdigest()


@functools.cache
def _hashed_fields(kind: type) -> tuple[str, ...]:
    fields = dataclasses.fields(kind) if dataclasses.is_dataclass(kind) else ()
    return tuple(field.name for field in fields if field.name != _UNHASHED_FIELD)


@functools.cache
def _id_layout(kind: type) -> tuple[str, tuple[str, ...]]:
    """The name of the record's own id ("" if it has none), and the fields that the id covers."""
    own = next((field.name for field in dataclasses.fields(kind) if field.type is OwnId), "")
    return own, tuple(name for name in _hashed_fields(kind) if name != own)


@functools.cache
def _checker(annotation: Any) -> Callable[[Any], bool]:
    """Compile an annotation to a predicate. Types match exactly: True is no int, a subclass no record."""
    origin, arguments = typing.get_origin(annotation), typing.get_args(annotation)
    if annotation is str or annotation is OwnId:
        return _is_text
    if annotation is int:
        return lambda value: type(value) is int and value.bit_length() <= 256
    if origin in (types.UnionType, typing.Union):
        options = tuple(map(_checker, arguments))
        return lambda value: any(option(value) for option in options)
    if origin is tuple and arguments[-1] is Ellipsis:
        each = _checker(arguments[0])
        return lambda value: type(value) is tuple and all(map(each, value))
    if origin is tuple:
        parts = tuple(map(_checker, arguments))
        return lambda value: (
            type(value) is tuple
            and len(value) == len(parts)
            and all(part(item) for part, item in zip(parts, value, strict=True))
        )
    if isinstance(annotation, type) and dataclasses.is_dataclass(annotation):
        return _record_checker(annotation)
    return lambda value: type(value) is annotation


def _record_checker(kind: type) -> Callable[[Any], bool]:
    annotations: dict[str, Any] = {field.name: field.type for field in dataclasses.fields(kind)}
    fields = tuple((name, _checker(annotation)) for name, annotation in annotations.items())
    own, others = _id_layout(kind)

    def check(value: object) -> bool:
        if type(value) is not kind:
            return False
        for name, accepts in fields:
            if not accepts(getattr(value, name)):
                return False
        return not own or getattr(value, own) == _sha256(_body(value, others))

    return check


def _is_text(value: object) -> bool:
    return type(value) is str and (value.isascii() or bool(value.encode()))
