"""Writes the catalogue's derived files anew, from the libraries that are installed."""

import argparse
import multiprocessing
import os
import shutil
import sys
import tempfile
import tomllib
import warnings
from contextlib import redirect_stderr, redirect_stdout
from pathlib import Path

from benchmarks.catalogue_derive.derive import derive
from guards.catalogue.tables import DATA
from tests.guards.catalogue.fence import raise_fence
from tests.guards.catalogue.libraries import ONE_THREAD, Library, chosen_libraries


def _file(library: Library, folder: Path = DATA / "derived") -> Path:
    return folder / f"{library.package.partition('.')[0]}.toml"


def _in_child(library: Library, scratch: Path) -> None:
    os.environ.update(ONE_THREAD, HOME=str(scratch), TZ="UTC0")
    os.chdir(scratch)
    warnings.simplefilter("ignore")
    raise_fence(scratch)
    with open(os.devnull, "w") as nowhere, redirect_stdout(nowhere), redirect_stderr(nowhere):
        derive(library, library.version, library.load(), _file(library, scratch))


def _redo(library: Library) -> bool:
    with tempfile.TemporaryDirectory() as folder:
        child = multiprocessing.get_context("fork").Process(target=_in_child, args=(library, Path(folder)))
        child.start()
        child.join()
        if child.exitcode == 0:
            shutil.copyfile(_file(library, Path(folder)), _file(library))
    print(library.package, "FAILED" if child.exitcode else library.version, flush=True)
    return child.exitcode == 0


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--requirements", action="store_true", help="print the versions last derived from")
    options, chosen = chosen_libraries(parser)
    if options.requirements:
        print(*(tomllib.loads(_file(each).read_text(encoding="utf-8"))["from"] for each in chosen), sep="\n")
        return 0
    failed = [each for each in chosen if not _redo(each)]
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
