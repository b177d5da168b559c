"""Tests that tell Python 2 from Python 3. The guard reads only Python 3, so one branch never runs."""

import ast
from collections.abc import Callable, Mapping

from guards.ir.trees import COMPARISONS, one_or_more

_SPANS: Mapping[str, tuple[tuple[int, ...], tuple[int, ...]]] = {
    "sys.version_info": ((3, 1), (3, 999)),
    "sys.version_info.major": ((3,), (3,)),
    "sys.hexversion": ((0x03010000,), (0x03FFFFFF,)),
}
"""The least and the greatest value that each has."""


def outcome_of(test: ast.expr, origin: Callable[[ast.expr], str]) -> bool | None:
    """What a test such as `sys.version_info >= (3,)` gives on every Python 3, or None if that may vary.

    `origin` gives the dotted name that an expression was imported as.
    """
    match test:
        case ast.Compare(version, [sign], [bound]) if type(sign) in COMPARISONS:
            least, greatest = _SPANS.get(_name_of(version, origin), ((), ()))
            limit = _numbers(bound)
            if least and limit and (least == greatest or not least <= limit <= greatest):
                return COMPARISONS[type(sign)](least, limit)
    return None


def _name_of(version: ast.expr, origin: Callable[[ast.expr], str]) -> str:
    match version:
        case ast.Subscript(whole, ast.Constant(0)):
            return f"{origin(whole)}.major"
        case ast.Subscript(whole, ast.Slice(None | ast.Constant(0), ast.Constant(2 | 3), None)):
            return origin(whole)
    return origin(version)


def _numbers(bound: ast.expr) -> tuple[int, ...]:
    """Empty unless it is one whole number, or a tuple of them."""
    parts = [getattr(each, "value", None) for each in one_or_more(bound)]
    numbers = tuple(each for each in parts if isinstance(each, int))
    return numbers if len(numbers) == len(parts) else ()
