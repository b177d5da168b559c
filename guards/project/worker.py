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

_STACK_BYTES = 64 << 20  # libcst recurses natively, once for each chained operator
_MOST_FRAMES = 40_000


def main(most_seconds: float) -> None:
    """The process dies if one file takes more CPU time than that. Time spent paused does not count."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    if hasattr(signal, "SIGPROF"):
        signal.signal(signal.SIGPROF, signal.SIG_DFL)
    if hasattr(os, "nice"):
        os.nice(5)  # inference is the one part that cannot be shared out, so it goes first
    warnings.simplefilter("ignore")
    gc.disable()
    sys.setrecursionlimit(_MOST_FRAMES)
    threading.stack_size(_STACK_BYTES)
    thread = threading.Thread(target=_serve, args=[most_seconds])
    thread.start()
    thread.join()


def _serve(most_seconds: float) -> None:
    from guards.ir.lower import facts_of
    from guards.syntax.lean import use_plain_nodes

    use_plain_nodes()
    gc.freeze()
    while (data := receive(sys.stdin.buffer)) is not None:
        if hasattr(signal, "setitimer"):
            signal.setitimer(signal.ITIMER_PROF, most_seconds)
        try:
            payload = encode(facts_of(data))
        except MemoryError:
            payload = encode(Failure("could not be analysed: out of memory", lasting=False))
        except BaseException as error:  # a panic in libcst is not an Exception
            payload = encode(
                Failure(f"could not be analysed ({type(error).__name__}: {ascii(str(error))[1:-1]})")
            )
        send(sys.stdout.buffer, payload)
        gc.collect(0)
