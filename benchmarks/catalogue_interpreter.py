"""Checks the catalogue's pure names against the running interpreter, with more calls than the tests make.

Run it from the root of the checkout: `python -m benchmarks.catalogue_interpreter`.
"""

import argparse
import platform
import sys

from tests.guards.catalogue import interpreter


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("modules", nargs="*", help="default: the whole standard library")
    parser.add_argument("--calls", type=int, default=110, help="the most calls to make to each name")
    options = parser.parse_args()

    result = interpreter.check(calls=options.calls, modules=options.modules)
    for name, evidence in sorted(result.observed.items()):
        print("FAILED   " if name in result.failures else "tolerated", evidence)
    print(
        f"Python {platform.python_version()}, locales C and {interpreter.other_locale()}: "
        f"{result.calls} calls to {result.called} names, of which {result.returned} returned; "
        f"{len(result.failures)} failed, {len(result.observed) - len(result.failures)} tolerated"
    )
    return 1 if result.failures else 0


if __name__ == "__main__":
    sys.exit(main())
