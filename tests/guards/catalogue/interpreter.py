"""Checks the catalogue's pure names against the running interpreter. docs/catalogue.md gives the method."""

import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Collection
from contextlib import ExitStack
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path

ROOT = Path(__file__).parents[3]

# What the check sees, and the catalogue passes on purpose. docs/catalogue.md lists these judgement calls.
TOLERATED = {
    "argparse.ArgumentParser": "translates its own messages",
    "getopt.*": "translates its error messages",
    "asyncio.*": "uses the running loop, and makes one only when called outside any",
    "*.strptime": "checks the locale to keep its cache fresh; directives that depend on it are findings",
    "inspect.getmembers*": "the check prints what it returns, which includes the license text",
    "ast.parse": "to quote a line in a SyntaxError, looks for the file that it was told the source is from",
    "shlex.split": "reads standard input when given None, in 3.11 alone",
    "ctypes.c_*char_p": "the check prints what it returns, which reads the pointer from its own buffer",
    "tarfile.TarFile": "given both a stream and a name, makes the name absolute",
    "tarfile.open": "the same",
    "xmlrpc.client.*arshaller.*_date[tT]ime": "starts from the current time, and overwrites it",
}


@dataclass(frozen=True)
class Result:
    called: int
    """Names that were called."""
    returned: int
    """Names of which at least one call returned, rather than raised."""
    calls: int
    observed: dict[str, str]
    """For each name that showed an authority, one call that did."""
    tolerated: Collection[str]
    """Patterns for names."""
    typed: int = 0
    """Names whose result was seen to be of the type that the catalogue gives."""

    @property
    def failures(self):
        return {
            name: evidence
            for name, evidence in self.observed.items()
            if not any(fnmatchcase(name, pattern) for pattern in self.tolerated)
        }


def worlds():
    """Two environments that differ in time zone, locale, hash seed and home."""
    plain = {"LC_ALL": "C", "PYTHONCOERCECLOCALE": "0", "PYTHONUTF8": "0"}
    return [
        {"TZ": "UTC0", "PYTHONHASHSEED": "1", "HOME": "/one", **plain},
        {"TZ": "NST3:30", "PYTHONHASHSEED": "2", "HOME": "/other", "LC_ALL": other_locale()},
    ]


def other_locale():
    """A locale of another language if the host has one. C.UTF-8 differs from C in its encoding alone."""
    if chosen := os.environ.get("CATALOGUE_LOCALE"):
        return chosen
    available = subprocess.run(
        ["locale", "-a"], capture_output=True, text=True, errors="replace"
    ).stdout.split()
    return next((name for name in available if name.startswith(("de_DE", "fr_FR"))), "C.UTF-8")


class Crash(RuntimeError):
    """A child died in native code. The argument is the name that it was calling."""


def check(*, calls, modules=(), mislabel=()):
    return _compare("probe", {"calls": calls, "modules": modules, "mislabel": mislabel}, TOLERATED)


def check_library(library, *, calls, mislabel=(), avoid=()):
    """`avoid` has the names that end the interpreter."""
    request = {"calls": calls, "package": library.package, "mislabel": mislabel, "avoid": avoid}
    return _compare("library_probe", request, library.tolerated)


def _compare(probe, request, tolerated):
    inherited = {name: os.environ[name] for name in ("LOCPATH", "LD_LIBRARY_PATH") if name in os.environ}
    with ExitStack() as stack:
        children = {}
        for world in worlds():
            scratch = Path(stack.enter_context(tempfile.TemporaryDirectory()))
            children[scratch] = child = subprocess.Popen(
                [sys.executable, "-m", f"tests.guards.catalogue.{probe}", json.dumps(request)],
                cwd=scratch,
                env={"PYTHONPATH": str(ROOT), **inherited, **world},
                stdin=subprocess.DEVNULL,
            )
            stack.enter_context(child)
            stack.callback(child.kill)
        first, second = (_report(scratch, child) for scratch, child in children.items())
    return Result(
        called=len(first["called"]),
        returned=len(first["returned"]),
        calls=sum(map(len, first["outcomes"].values())),
        observed=dict(_differences(first["outcomes"], second["outcomes"]))
        | second["observed"]
        | first["observed"],
        tolerated=tolerated,
        typed=first.get("typed", 0),
    )


def _report(scratch, child):
    if child.wait():
        note = scratch / "calling.txt"
        if note.exists() and (name := note.read_text().strip()):
            raise Crash(name)
        raise RuntimeError(f"the probe ended with status {child.returncode}")
    return json.loads((scratch / "probe.json").read_text())


def _differences(first, second):
    for name, outcomes in first.items():
        for call, outcome in outcomes.items():
            other = second.get(name, {}).get(call, outcome)
            if other != outcome:
                yield name, f"{call} gave {outcome[:80]} and {other[:80]}"
                break
