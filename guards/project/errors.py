"""What can keep a run from checking a file."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Error:
    """Something that kept the guard from checking, such as a reached file that does not parse.

    A report's notes have the same shape.
    """

    path: str
    line: int | None
    message: str

    def __str__(self) -> str:
        place = self.path if self.line is None else f"{self.path}:{self.line}"
        return f"{place}: {self.message}"
