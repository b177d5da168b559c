"""A parser process: reads sources from standard input and answers with their facts, until input ends."""

import gc
import os
import signal
import sys
import threading
import warnings

from guards.facts.framing import receive, send
from guards.facts.model import Failure, encode

_STACK_BYTES = 255 << 20  # libcst recurses natively, once for each chained operator
_MOST_FRAMES = 40_000


def main() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    if hasattr(os, "nice"):
        os.nice(5)  # the linker is the one part that cannot be shared out, so it goes first
    warnings.simplefilter("ignore")
    gc.disable()
    sys.setrecursionlimit(_MOST_FRAMES)
    threading.stack_size(_STACK_BYTES)
    thread = threading.Thread(target=_serve)
    thread.start()
    thread.join()


def _serve() -> None:
    from guards.facts.extract import extract
    from guards.syntax.lean import use_plain_nodes

    use_plain_nodes()
    gc.freeze()
    while (data := receive(sys.stdin.buffer)) is not None:
        try:
            result = extract(data)
        except BaseException as error:  # a panic in libcst is not an Exception
            result = Failure(f"could not be analysed ({type(error).__name__}: {error})")
        send(sys.stdout.buffer, encode(result))
        gc.collect(0)
