"""The exit statuses."""

from enum import IntEnum


class Status(IntEnum):
    CLEAN = 0
    FINDINGS = 1
    FAILED = 2
    INTERRUPTED = 130
