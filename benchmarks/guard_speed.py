"""Times the guard on a large package, beside its peers, and reports ratios of wall time.

    python benchmarks/guard_speed.py PACKAGE_DIR PEERS_DIR

PACKAGE_DIR is the package itself, such as an unpacked `django`. PEERS_DIR holds `importlinter.ini`,
`ruff.toml` and `semgrep.yml`. A peer that is not on PATH is left out. All work is done on a copy.
"""

import argparse
import compileall
import os
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

import guards

GUARD = (sys.executable, "-m", "guards", "check", "--jobs", "2")
BARE_PARSE = (
    "import libcst, pathlib, sys\n"
    "for file in pathlib.Path(sys.argv[1]).rglob('*.py'): libcst.parse_module(file.read_bytes())"
)
CACHE = ".authority-guard-cache"


class Timing(NamedTuple):
    seconds: float
    megabytes: int
    """Of the largest single process."""


def run(command: Sequence[str], directory: Path) -> Timing:
    environment = os.environ | {"PYTHONPATH": str(directory)} if "lint-imports" in command[0] else None
    start = time.perf_counter()
    with subprocess.Popen(
        command, cwd=directory, env=environment, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
    ) as process:
        _, status, usage = os.wait4(process.pid, 0)
    if os.waitstatus_to_exitcode(status) not in (0, 1):
        sys.exit(f"{' '.join(command)} failed with status {os.waitstatus_to_exitcode(status)}")
    return Timing(time.perf_counter() - start, usage.ru_maxrss // 1024)


def copy_with_contract(package: Path, peers: Path, directory: Path) -> Path:
    """Copies the package there, with import-linter's configuration for it."""
    copy = shutil.copytree(package, directory / package.name, ignore=shutil.ignore_patterns("__pycache__"))
    contract = (peers / "importlinter.ini").read_text().replace("@ROOTS@", f"    {package.name}")
    (directory / ".importlinter").write_text(contract.replace("\n    core\n", f"\n    {package.name}\n"))
    return Path(copy)


def lint_imports(directory: Path) -> Timing:
    return run([str(Path(sys.executable).with_name("lint-imports"))], directory)


def compare(
    label: str, runs: Iterable[Callable[[], Timing]], base: Callable[[], Timing], base_name: str
) -> None:
    """Each run is paired with one of the base, just before it, since a shared machine's speed drifts."""
    pairs = [(base(), timed()) for timed in runs]
    ratios = [ours.seconds / theirs.seconds for theirs, ours in pairs]
    theirs, ours = (statistics.median(pair[side].seconds for pair in pairs) for side in (0, 1))
    spread = f"({min(ratios):.2f} to {max(ratios):.2f}, {len(pairs)} runs)"
    memory = max(timing.megabytes for _, timing in pairs)
    print(f"{label:36} {statistics.median(ratios):5.2f} x {base_name:14}{spread:26}", end="")
    print(f"{ours:6.2f} s against {theirs:5.2f} s {memory:5} MB", flush=True)


def cold(directory: Path, modules: Sequence[str]) -> Timing:
    (directory / "authority-guard.toml").write_text(f"[[scope]]\nmodules = {list(modules)}\n")
    shutil.rmtree(directory / CACHE, ignore_errors=True)
    return run(GUARD, directory)


def add_function(text: bytes) -> bytes:
    """A leak at the top, so that every line and symbol after it moves."""
    return b"def added_%d():\n    return input()\n%s" % (time.time_ns(), text)


def add_methods(text: bytes) -> bytes:
    """A leak in each class, which changes what every user of the module sees."""
    method = b"\\g<0>    def added_%d(self):\n        return input()\n" % time.time_ns()
    return re.sub(rb"(?m)^class .*:\n", method, text)


def add_class(text: bytes) -> bytes:
    """A new class steers the search, so that the graph is built anew."""
    return b"class Added%d: ...\n%s" % (time.time_ns(), text)


def edited(file: Path, directory: Path, edit: Callable[[bytes], bytes]) -> Timing:
    text = file.read_bytes()
    file.write_bytes(edit(text))
    timing = run(GUARD, directory)
    file.write_bytes(text)
    run(GUARD, directory)
    return timing


def multiply(package: Path, directory: Path, copies: int) -> list[str]:
    """Each copy imports itself, and has its own content, so that nothing is shared in the cache."""
    names = [f"{package.name}{number}" for number in range(copies)]
    for name in names:
        for file in package.rglob("*.py"):
            copy = directory / name / file.relative_to(package)
            copy.parent.mkdir(parents=True, exist_ok=True)
            text = re.sub(rf"\b{package.name}\b", name, file.read_text(encoding="utf-8"))
            copy.write_text(f"{text}\n# {name}\n", encoding="utf-8")
    return names


def peer_commands(name: str, peers: Path) -> dict[str, list[str]]:
    commands = {
        "ruff": ["check", "--no-cache", "--config", str(peers / "ruff.toml"), name],
        "bandit": ["-q", "-r", name],
        "semgrep": [
            "scan",
            "--metrics=off",
            "--disable-version-check",
            "-c",
            str(peers / "semgrep.yml"),
            name,
        ],
    }
    return {peer: [program, *rest] for peer, rest in commands.items() if (program := shutil.which(peer))}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("package", type=Path)
    parser.add_argument("peers", type=Path)
    parser.add_argument("--small", help="a small module of the package, to guard alone")
    parser.add_argument(
        "--hub", action="append", default=[], help="a much-used file to edit, within the package"
    )
    parser.add_argument("--quick", action="store_true", help="skip the slow peers and the tenfold run")
    arguments = parser.parse_args()
    name, peers = arguments.package.name, arguments.peers.resolve()
    compileall.compile_dir(guards.__path__[0], quiet=1)  # as pip does for the peers, but not for a checkout
    with tempfile.TemporaryDirectory() as folder:
        one, ten = Path(folder, "one"), Path(folder, "ten")
        package = copy_with_contract(arguments.package, peers, one)
        parse = partial(run, [sys.executable, "-c", BARE_PARSE, name], one)
        linter = partial(lint_imports, one)
        whole = partial(cold, one, [name])
        files = [file for file in sorted(package.rglob("*.py")) if file.stat().st_size > 2000]
        compare("cold, two workers", [whole] * 3, parse, "bare parse")
        compare("nothing changed", [partial(run, GUARD, one)] * 9, linter, "import-linter")
        with_classes = [file for file in files if add_methods(file.read_bytes()) != file.read_bytes()]
        for edit, choice in ((add_function, files), (add_methods, with_classes)):
            spread = [partial(edited, file, one, edit) for file in choice[:: len(choice) // 10]]
            compare(f"{edit.__name__}: any file", spread, linter, "import-linter")
            for hub in arguments.hub:
                runs = [partial(edited, package / hub, one, edit)] * 5
                compare(f"{edit.__name__}: {hub}", runs, linter, "import-linter")
        classes = [partial(edited, file, one, add_class) for file in files[:: len(files) // 3 + 1]]
        compare("add_class: any file", classes, linter, "import-linter")
        if arguments.small:
            compare(
                f"{arguments.small}, cold", [partial(cold, one, [arguments.small])] * 3, parse, "bare parse"
            )
            file = one.joinpath(*arguments.small.split(".")).with_suffix(".py")
            runs = [partial(edited, file, one, add_function)] * 5
            compare("add_function: that module", runs, linter, "import-linter")
        if not arguments.quick:
            for peer, command in peer_commands(name, peers).items():
                compare(peer, [partial(run, command, one)], parse, "bare parse")
            compare(
                "ten times the code, cold", [partial(cold, ten, multiply(package, ten, 10))], whole, "cold"
            )


if __name__ == "__main__":
    main()
