"""A parser process: reads sources from standard input and answers with their facts, until input ends."""

import gc
import os
import signal
import sys
import threading
import warnings

from guards.ir.facts import encode
from guards.project.framing import receive, send
from guards.syntax.tree import Failure

_STACK_BYTES = 255 << 20  # libcst recurses natively, once for each chained operator
_MOST_FRAMES = 40_000


def main() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    if hasattr(os, "nice"):
        os.nice(5)  # inference is the one part that cannot be shared out, so it goes first
    warnings.simplefilter("ignore")
    gc.disable()
    sys.setrecursionlimit(_MOST_FRAMES)
    threading.stack_size(_STACK_BYTES)
    thread = threading.Thread(target=_serve)
    thread.start()
    thread.join()


def _serve() -> None:
    from guards.ir.lower import facts_of
    from guards.syntax.lean import use_plain_nodes

    use_plain_nodes()
    gc.freeze()
    while (data := receive(sys.stdin.buffer)) is not None:
        try:
            payload = encode(facts_of(data))
        except BaseException as error:  # a panic in libcst is not an Exception
            payload = encode(
                Failure(f"could not be analysed ({type(error).__name__}: {ascii(str(error))[1:-1]})")
            )
        send(sys.stdout.buffer, payload)
        gc.collect(0)
