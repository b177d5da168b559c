"""What the contracts need to know of an import statement."""

from dataclasses import dataclass

RULE = "import-contract"


@dataclass(frozen=True, slots=True)
class Import:
    imported: str
    """The absolute name of what is imported, such as `os.path.join`."""
    line: int
    column: int
    source: str
    type_checking: bool
    has_waiver: bool = False
