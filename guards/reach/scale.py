"""How large a search has grown, counted in cells. The larger it is, the less it can afford to guess.

A wrong guess reaches code that makes more cells, and so more guesses. `docs/limits.md` says what is given up
at each size, and calls a cell an *attribute path*.
"""

from dataclasses import dataclass

MOST_WHILE_SMALL = 1000
MOST_BEFORE_LARGE = 5000
MOST_BEFORE_HUGE = 20_000
MOST_BEFORE_CROWDED = 70_000


@dataclass(slots=True)
class Scale:
    cells: int = 0

    @property
    def is_small(self) -> bool:
        """A small search follows sets, shared objects and functions even where it has lost track."""
        return self.cells <= MOST_WHILE_SMALL

    @property
    def is_large(self) -> bool:
        """In a large one, one wrong guess leads to all the rest, so calls lose most of their arguments."""
        return self.cells > MOST_BEFORE_LARGE

    @property
    def is_huge(self) -> bool:
        """Importing has by then guessed its way into most of a library, and all but stops guessing."""
        return self.cells > MOST_BEFORE_HUGE

    @property
    def is_crowded(self) -> bool:
        """Each cell then keeps very few objects, since each object makes more cells."""
        return self.cells > MOST_BEFORE_CROWDED
