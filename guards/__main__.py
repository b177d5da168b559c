"""`python -m guards`."""

import sys

if __name__ == "__main__":
    # `-m` puts the working directory first, and the checked project's modules must never be imported.
    if not sys.flags.safe_path:
        del sys.path[0]

    from guards.cli import main

    sys.exit(main())
