"""Stored JSON against records: reading a record from it, and finding where the two differ."""

import dataclasses
import enum
import re
import types
import typing
from collections.abc import Iterator
from contextlib import suppress
from decimal import Decimal
from fractions import Fraction
from typing import Any, TypeVar

from kernel.identity import intact

__all__ = ["differences", "exact", "load"]

_T = TypeVar("_T")
_NUMBER = r"\s*-?\d{1,999}(\.\d{1,999}|/[1-9]\d{0,999})?\s*"


def load(kind: type[_T], data: object, path: str = "") -> _T:
    """Build a `kind` from decoded JSON, by its annotations. Other keys are ignored.

    Raises ValueError, which names the value at fault: "operations[0].actor: expected a string".
    """
    origin, options = typing.get_origin(kind), typing.get_args(kind)
    value: Any = data
    if origin is types.UnionType:
        for option in options[1:]:
            with suppress(ValueError):
                return typing.cast(_T, load(option, data, path))
        value = load(options[0], data, path)
    elif origin is tuple and isinstance(data, list):
        value = tuple(load(options[0], item, f"{path}[{index}]") for index, item in enumerate(data))
    elif dataclasses.is_dataclass(kind) and isinstance(data, dict):
        fields: dict[str, Any] = {}
        for field in dataclasses.fields(kind):
            inner, annotation = f"{path}.{field.name}".lstrip("."), typing.cast(type, field.type)
            if field.name in data:
                fields[field.name] = load(annotation, data[field.name], inner)
            elif field.default is dataclasses.MISSING:
                raise ValueError(f"the key {inner!r} is missing")
        value = kind(**fields)
    elif kind is Fraction or isinstance(kind, enum.EnumType):
        try:
            value = exact(data) if kind is Fraction else typing.cast(Any, kind)(data)
        except ValueError as error:
            raise ValueError(f"{path}: {error}") from None
    elif kind not in (str, int, types.NoneType) or not intact(data, kind):
        wanted = "a list" if origin else {"str": "a string", "int": "an integer"}.get(kind.__name__)
        raise ValueError(f"{path}: expected {wanted or 'an object'}".lstrip(": "))
    return typing.cast(_T, value)


def exact(value: object) -> Fraction:
    """Read an int, a Decimal, or a string such as "2.5" or "5/2". Raises ValueError for anything else."""
    if isinstance(value, (int, Decimal)) and not isinstance(value, bool):
        return Fraction(value)
    if isinstance(value, str) and re.fullmatch(_NUMBER, value, re.ASCII):
        return Fraction(value)
    raise ValueError(f'{value!r:.40} is not an exact number, such as 12, 2.5 or "5/2"')


def differences(stored: Any, derived: Any, path: str = "") -> Iterator[tuple[str, str]]:
    """Yield the path of each stored value that is not the derived one, and what is wrong, in field order."""
    alike = type(stored) is type(derived)
    if alike and isinstance(derived, dict):
        for key, value in derived.items():
            inner = f"{path}.{key}".lstrip(".")
            yield from differences(stored[key], value, inner) if key in stored else [(inner, "is missing")]
        yield from (
            (path or "the file", f"has the unknown key {k!r:.60}") for k in stored if k not in derived
        )
    elif alike and isinstance(derived, list) and len(stored) == len(derived):
        for index, value in enumerate(derived):
            yield from differences(stored[index], value, f"{path}[{index}]")
    elif isinstance(derived, (list, dict)):
        yield path, f"should be a list of {len(derived)}" if type(derived) is list else "should be an object"
    elif not alike or stored != derived:
        yield path, "should be null" if derived is None else f"should be {derived!r}"
