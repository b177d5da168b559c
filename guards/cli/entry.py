"""Runs one command, and turns whatever stops it into a message and an exit status."""

import atexit
import gc
import os
from collections.abc import Sequence

from guards.cli import terminal
from guards.cli.arguments import parse
from guards.cli.status import Status
from guards.policy.model import PolicyError

_DEBUG = "AUTHORITY_GUARD_DEBUG"


def main(argv: Sequence[str] | None = None) -> int:
    try:
        return _run(argv)
    except SystemExit as stop:  # argparse has printed its help or its complaint
        return Status.FAILED if stop.code else Status.CLEAN
    except KeyboardInterrupt:
        terminal.tell("interrupted")
        return Status.INTERRUPTED
    except PolicyError as error:
        terminal.tell(*(f"error: {problem}" for problem in error.problems))
    except BaseException as error:  # a panic in a native library is no `Exception`, and must not exit 1
        if os.environ.get(_DEBUG):
            import traceback

            traceback.print_exc()
        if isinstance(error, OSError):
            terminal.tell(f"error: {error}")
        else:
            terminal.tell(
                f"error: authority-guard failed, so nothing was checked: {type(error).__name__}: {error}",
                f"This is a bug. Set {_DEBUG}=1 to see where it arose.",
            )
    return Status.FAILED


def _run(argv: Sequence[str] | None) -> Status:
    arguments = parse(argv)
    if argv is None:  # the process is ours, so spare it a last collection of the whole graph
        atexit.register(gc.freeze)
        if arguments.command not in ("init", "fix", "server") and not vars(arguments).get("recursive"):
            gc.disable()  # it makes one graph, and then ends
    from guards.cli.commands import COMMANDS  # so that `--help` and a usage error do not load the engine

    return COMMANDS[arguments.command](arguments)
