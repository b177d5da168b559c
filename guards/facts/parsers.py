"""Parses in child processes, so that a crash or a hang in libcst costs one file and not the caller.

Importing libcst takes longer than most checks, so idle children are kept for the next one.
"""

import atexit
import contextlib
import os
import subprocess
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from queue import SimpleQueue

from guards.facts.framing import receive, send
from guards.facts.model import Failure, encode

MOST_BYTES = 4 << 20
MOST_SECONDS = 60
_BYTES_FOR_A_WORKER = 150_000  # about what one can parse in the time that another takes to start

# Isolated, so that nothing in the checked project can shadow a module that the child imports. `guards` is
# this very package, without its `__init__`, which the child does not need.
_BOOTSTRAP = """
import sys, types
sys.modules["guards"] = package = types.ModuleType("guards")
package.__path__ = sys.argv[1:2]
sys.path += sys.argv[2:]
from guards.facts.worker import main
main()
"""


class _Worker:
    def __init__(self) -> None:
        package = str(Path(__file__).parents[1])
        self.parent = os.getpid()
        self.process = subprocess.Popen(
            [sys.executable, "-I", "-c", _BOOTSTRAP, package, *filter(os.path.isabs, sys.path)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            cwd=package,
        )

    def parse(self, data: bytes) -> bytes | None:
        """None if the process died or was too slow."""
        assert self.process.stdin and self.process.stdout
        watchdog = threading.Timer(MOST_SECONDS, self.process.kill)
        watchdog.daemon = True
        watchdog.start()
        try:
            send(self.process.stdin, data)
            return receive(self.process.stdout)
        except OSError:
            return None
        finally:
            watchdog.cancel()

    def close(self) -> None:
        self.process.kill()
        with contextlib.suppress(OSError), self.process:
            pass


_idle: list[_Worker] = []


@atexit.register
def _close_idle() -> None:
    while _idle:
        worker = _idle.pop()
        if worker.parent == os.getpid():
            worker.close()


def _take() -> _Worker:
    with contextlib.suppress(IndexError):
        while True:
            worker = _idle.pop()
            if worker.parent == os.getpid() and worker.process.poll() is None:
                return worker
    return _Worker()


def _parse_one(data: bytes) -> bytes:
    if len(data) > MOST_BYTES:
        return encode(Failure(f"is larger than {MOST_BYTES >> 20} MB"))
    try:
        worker = _take()
    except OSError as error:
        return encode(Failure(f"could not be parsed: the parser did not start ({error})", lasting=False))
    payload = worker.parse(data)
    if payload is None:
        worker.close()
        return encode(Failure(f"crashed the parser, or took it over {MOST_SECONDS} s", lasting=False))
    _idle.append(worker)
    return payload


def parse_all(sources: Sequence[bytes], jobs: int | None) -> Callable[[], Iterator[tuple[int, bytes]]]:
    """Starts at once. The result yields each source's index and encoded facts, as they come."""
    waiting = sorted(range(len(sources)), key=lambda index: len(sources[index]))
    done: SimpleQueue[tuple[int, bytes]] = SimpleQueue()

    def work() -> None:
        with contextlib.suppress(IndexError):
            while True:
                index = waiting.pop()
                done.put((index, _parse_one(sources[index])))

    def results() -> Iterator[tuple[int, bytes]]:
        try:
            for _ in sources:
                yield done.get()
        finally:
            waiting.clear()

    useful = max(len(_idle), 1 + sum(map(len, sources)) // _BYTES_FOR_A_WORKER)
    for _ in range(min(jobs or min(os.cpu_count() or 1, 8), useful, len(sources))):
        threading.Thread(target=work, daemon=True).start()
    return results
