"""Tells when the guard has taken an object for plain data.

What comes out of a container is plain unless the guard saw more go in. If it missed that, code still gives
the object away, by asking it for an attribute that no plain data has.
"""

import re
from collections import Counter, deque
from collections.abc import Set
from datetime import datetime, timedelta
from decimal import Decimal

from guards.infer import values as v

_BUILT_IN = (str, bytes, bytearray, int, float, complex, range, tuple, list, set, deque, Counter)
_EVERYDAY = (re.Match, re.Pattern, datetime, timedelta, Decimal)
"""These bear on no rule, so a container does not remember them."""
_ATTRIBUTES = frozenset(name for each in (*_BUILT_IN, *_EVERYDAY) for name in dir(each)) - {"now", "today"}


def is_of_plain_data(attribute: str) -> bool:
    return attribute in _ATTRIBUTES


def is_mistaken(values: Set[v.Value], attribute: str) -> bool:
    """Whether the values stand for plain data alone, though that has no such attribute."""
    is_plain = v.PLAIN in values and all(each == v.PLAIN or type(each) in v.UNNAMED for each in values)
    return is_plain and not is_of_plain_data(attribute)
