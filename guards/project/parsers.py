"""Parses in child processes, so that a crash or a hang in libcst costs one file and not the caller.

Importing libcst takes longer than most checks, so idle children are kept for the next one.
"""

import atexit
import contextlib
import os
import subprocess
import sys
import threading
from collections import OrderedDict
from collections.abc import Iterator
from itertools import count
from pathlib import Path
from queue import Empty, SimpleQueue

from guards.ir.facts import encode
from guards.project.framing import receive, send
from guards.syntax.tree import Failure

MOST_BYTES = 4 << 20
MOST_SECONDS = 30  # of CPU time for one file, to which the child holds itself where the system has a timer
MOST_WAITS = 6_000  # of a tenth of a second each, after which a child is taken to hang. A pause costs one
_BYTES_FOR_A_WORKER = 150_000  # about what one can parse in the time that another takes to start

# Isolated, so that nothing in the checked project can shadow a module that the child imports. `guards` is
# this very package, without its `__init__`, which the child does not need.
_BOOTSTRAP = """
import sys, types
sys.modules["guards"] = package = types.ModuleType("guards")
package.__path__ = sys.argv[2:3]
sys.path += sys.argv[3:]
from guards.project.worker import main
main(float(sys.argv[1]))
"""


class _Worker:
    def __init__(self) -> None:
        package = str(Path(__file__).parents[1])
        paths = filter(os.path.isabs, sys.path)
        self.process = subprocess.Popen(
            [sys.executable, "-I", "-c", _BOOTSTRAP, str(MOST_SECONDS), package, *paths],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            cwd=package,
        )

    def parse(self, data: bytes) -> bytes | None:
        """None if the process died."""
        assert self.process.stdin and self.process.stdout
        try:
            send(self.process.stdin, data)
            return receive(self.process.stdout)
        except OSError:
            return None

    def close(self) -> None:
        self.process.kill()
        with contextlib.suppress(OSError), self.process:
            pass


_idle: list[_Worker] = []


@atexit.register
def _close_idle() -> None:
    while _idle:
        _idle.pop().close()


# A forked host lets go of the pipes at once, before it can give their numbers to files of its own. The
# children are not its own, so `Popen` takes them to have ended, and sends no signal.
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_close_idle)


def _take() -> _Worker:
    with contextlib.suppress(IndexError):
        while (worker := _idle.pop()).process.poll() is not None:
            worker.close()
        return worker
    return _Worker()


class Parsers:
    """Parses files in the background, in the order asked, while the caller gets on with inference."""

    def __init__(self, jobs: int | None, begun: "HeadStart | None" = None) -> None:
        self._begun = begun
        self._jobs = jobs or min(os.cpu_count() or 1, 8)
        self._lock = threading.Lock()
        self._waiting: OrderedDict[str, bytes] = OrderedDict()
        self._done: SimpleQueue[tuple[str, bytes]] = SimpleQueue()
        self._busy: dict[_Worker, Iterator[int]] = {}
        """With a count of the waits for each."""
        self._threads = 0
        self._started: list[threading.Thread] = []
        self._bytes = 0

    def submit(self, name: str, data: bytes) -> None:
        with self._lock:
            self._waiting[name] = data
            self._bytes += len(data)
            if self._threads < min(self._jobs, 1 + self._bytes // _BYTES_FOR_A_WORKER):
                self._threads += 1
                self._started.append(threading.Thread(target=self._work, daemon=True))
                self._started[-1].start()

    def join(self) -> None:
        """Waits until no thread is left."""
        while self._started:
            self._started.pop().join()

    def hurry(self, name: str) -> None:
        with self._lock:
            if name in self._waiting:
                self._waiting.move_to_end(name, last=False)

    def cancel(self) -> None:
        with self._lock:
            self._waiting.clear()

    def has_result(self) -> bool:
        return not self._done.empty()

    def result(self) -> tuple[str, bytes]:
        """Waits for the next file's name and encoded facts."""
        while True:
            with contextlib.suppress(Empty):
                return self._done.get(timeout=0.1)
            for worker, waits in list(self._busy.items()):
                if next(waits) > MOST_WAITS:
                    worker.process.kill()

    def _work(self) -> None:
        while True:
            with self._lock:
                if not self._waiting:
                    self._threads -= 1
                    return
                name, data = self._waiting.popitem(last=False)
            self._done.put((name, self._parse(data)))

    def _parse(self, data: bytes) -> bytes:
        if self._begun and self._begun.data == data:
            return self._begun.result()
        if len(data) > MOST_BYTES:
            return encode(Failure(f"is larger than {MOST_BYTES >> 20} MB"))
        try:
            worker = _take()
        except (OSError, ValueError, TypeError) as error:  # an embedded Python may have no executable
            return encode(Failure(f"could not be parsed: the parser did not start ({error})", lasting=False))
        self._busy[worker] = count()
        payload = worker.parse(data)
        del self._busy[worker]
        if payload is None:
            worker.close()
            cause = f"crashed the parser, or took it over {MOST_SECONDS} s of CPU time"
            return encode(Failure(cause, lasting=False))
        _idle.append(worker)
        return payload


class HeadStart:
    """Parses one text before a run asks for it. An edited file can then be parsed while the rest are read."""

    def __init__(self, data: bytes) -> None:
        self.data = data
        self._parsers = Parsers(1)
        self._parsers.submit("", data)
        self._lock = threading.Lock()
        self._payload = b""

    def is_done(self) -> bool:
        return bool(self._payload) or self._parsers.has_result()

    def result(self) -> bytes:
        """Waits for its encoded facts."""
        with self._lock:
            self._payload = self._payload or self._parsers.result()[1]
        return self._payload
