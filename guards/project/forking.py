"""Does one piece of work in a copy of this process, while the caller does another."""

import multiprocessing
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from multiprocessing.connection import Connection
from typing import TypeVar, cast

_Result = TypeVar("_Result")


@contextmanager
def aside(work: Callable[[], _Result], *, may_fork: bool) -> Iterator[Callable[[], _Result]]:
    """Yields a function that waits for the result.

    If no copy can be made, or the copy fails, that function does the work itself. So an error is raised just
    as it would be with one process.
    """
    with ExitStack() as stack:
        receiver = None
        if may_fork and sys.platform == "linux" and threading.active_count() == 1:
            with suppress(OSError):
                receiver = stack.enter_context(_copy(work))

        def result() -> _Result:
            with suppress(EOFError, OSError):
                if receiver:
                    return cast(_Result, receiver.recv())
            return work()

        yield result


@contextmanager
def _copy(work: Callable[[], object]) -> Iterator[Connection]:
    context = multiprocessing.get_context("fork")
    receiver, sender = context.Pipe(duplex=False)

    def serve() -> None:
        receiver.close()
        with suppress(BaseException):
            sender.send(work())

    with receiver:
        with sender:
            process = context.Process(target=serve)
            process.start()
        try:
            yield receiver
        finally:
            process.kill()
            process.join()
