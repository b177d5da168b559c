"""What the contracts need to know of an import statement."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Import:
    imported: str
    """The absolute name of a module, first-party or outside, such as `os.path`."""
    line: int
    column: int
    source: str
    type_checking: bool
