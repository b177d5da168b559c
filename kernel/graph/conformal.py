"""Points in the conformal geometric algebra Cl(4,1), in exact arithmetic."""

import hashlib
from fractions import Fraction
from typing import TypeAlias

__all__ = ["Point", "inner_product", "point_of_name"]

Point: TypeAlias = tuple[int, int, int]

_SIGNATURE = (1, 1, 1, 1, -1)


def inner_product(first: Point, second: Point) -> Fraction:
    """The product of two embedded points: minus half their squared distance, so zero is a match."""
    terms = zip(_SIGNATURE, _twice_embedded(first), _twice_embedded(second), strict=True)
    return Fraction(sum(sign * left * right for sign, left, right in terms), 4)


def point_of_name(name: str) -> Point:
    """The first three big-endian 64-bit integers of the name's SHA-256."""
    hashed = hashlib.sha256(name.encode()).digest()
    return int.from_bytes(hashed[:8]), int.from_bytes(hashed[8:16]), int.from_bytes(hashed[16:24])


def _twice_embedded(point: Point) -> tuple[int, int, int, int, int]:
    """A point x embeds as (x1, x2, x3, (x² - 1)/2, (x² + 1)/2). Doubling keeps that in integers."""
    x, y, z = point
    square = x * x + y * y + z * z
    return 2 * x, 2 * y, 2 * z, square - 1, square + 1
