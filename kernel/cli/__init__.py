"""The command line: the only part of the kernel that touches files and streams.

A command module has `register(commands)`, which adds its subparsers and gives each a default `run`, a
function from the parsed arguments to the exit status. Every command gets `--json` here.
"""

import argparse
import io
import os
import sys
from collections.abc import Sequence

from kernel.cli import graph, problems, spine, verify
from kernel.cli.files import BadInput
from kernel.cli.terminal import printable

__all__ = ["main"]


def main(argv: Sequence[str] | None = None) -> int:
    """Run one command. Returns 0, 1 (refused or failed) or 2 (bad input)."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        arguments = _parser().parse_args(argv)
        status: int = arguments.run(arguments)
        print(end="", flush=True)
    except SystemExit as stop:  # argparse has printed the help or a usage error.
        return 2 if stop.code else 0
    except BadInput as error:
        print(f"error: {printable(str(error))}", file=sys.stderr)
        return 2
    except OSError as error:
        # Files report through BadInput, so this is standard output. Python flushes it once more at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        if not isinstance(error, BrokenPipeError):
            print(f"error: cannot write the output: {error.strerror}", file=sys.stderr)
        return 1
    return status


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="python -m kernel",
        description="A small deterministic kernel.",
        epilog="Exit status: 0 done, 1 refused or failed, 2 bad input.",
    )
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for module in (spine, verify, graph, problems):
        module.register(commands)
    for command in commands.choices.values():
        command.add_argument("--json", action="store_true", help="print the result as JSON")
    return parser
