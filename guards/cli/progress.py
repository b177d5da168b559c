"""A progress bar for long runs, on a terminal only."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from guards.cli.terminal import interactive

if TYPE_CHECKING:
    from rich.progress import Progress

_FILES_WORTH_A_BAR = 20
_SECONDS_BETWEEN_DRAWS = 0.1


@contextmanager
def progress_bar() -> Iterator[Callable[[int, int], None] | None]:
    """Gives the engine's `progress` callback. A run with little to parse never imports rich."""
    if not interactive(sys.stderr):
        yield None
        return
    bar: Progress | None = None
    drawn = 0.0

    def advance(parsed: int, known: int) -> None:
        nonlocal bar, drawn
        if known < _FILES_WORTH_A_BAR:
            return
        bar = bar or _started()
        if parsed == known or time.monotonic() - drawn > _SECONDS_BETWEEN_DRAWS:
            doing = "Linking" if parsed == known else "Parsing"
            bar.update(bar.task_ids[0], description=doing, completed=parsed, total=known, refresh=True)
            drawn = time.monotonic()

    try:
        yield advance
    finally:
        if bar is not None:
            bar.stop()


def _started() -> "Progress":
    from rich.console import Console
    from rich.progress import BarColumn, MofNCompleteColumn, Progress

    # No refresh thread: the engine may fork.
    bar = Progress(
        "{task.description}",
        BarColumn(),
        MofNCompleteColumn(),
        "files",
        console=Console(stderr=True),
        auto_refresh=False,
        transient=True,
        redirect_stdout=False,
        redirect_stderr=False,
    )
    bar.add_task("Parsing")
    bar.start()
    return bar
