"""Runs the interpreter check on the installed third parties. docs/catalogue.md gives the method.

Run it from the root of the checkout: `python -m benchmarks.catalogue_libraries [PACKAGE...]`.
"""

import argparse
import sys
from collections import defaultdict
from collections.abc import Mapping

from tests.guards.catalogue import interpreter
from tests.guards.catalogue.libraries import Library, chosen_libraries


def _check(library: Library, calls: int, mislabel: list[str]) -> tuple[interpreter.Result, list[str]]:
    """The result, and the names that had to be left out because they end the interpreter."""
    crashed: list[str] = []
    while True:
        try:
            return interpreter.check_library(library, calls=calls, mislabel=mislabel, avoid=crashed), crashed
        except interpreter.Crash as crash:
            if str(crash) in crashed:
                raise
            crashed.append(str(crash))


def _show(failures: Mapping[str, str]) -> None:
    """One line for all the names that fail in the same function of the library."""
    by_place = defaultdict(list)
    for name, evidence in sorted(failures.items()):
        _, found, place = evidence.rpartition(" used ")
        by_place[place if found and " in " in place else name].append(name)
    for first, *others in by_place.values():
        also = f", and {len(others)} more: {' '.join(others)}" if others else ""
        print(f"FAILED {first}: {' '.join(failures[first].split())}{also}", file=sys.stderr)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--calls", type=int, default=12, help="about how many calls to make to each name")
    parser.add_argument(
        "--mislabel", action="append", default=[], help="take this name for pure, to see the check fail"
    )
    options, chosen = chosen_libraries(parser)

    print("| Library | Version | Names called | Returned | Result types confirmed | Tolerated | Failed |")
    print("|---|---|---:|---:|---:|---:|---:|")
    failed = False
    for library in chosen:
        result, crashed = _check(library, options.calls, options.mislabel)
        failures = result.failures
        counts = (result.called, result.returned, result.typed, len(result.observed) - len(failures))
        cells = [f"{each:,}" for each in (*counts, len(failures))]
        print("|", " | ".join([library.distribution, library.version, *cells]), "|", flush=True)
        for name in crashed:
            print(f"left out {name}, which ends or hangs the interpreter", file=sys.stderr)
        _show(failures)
        failed = failed or bool(failures)
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
