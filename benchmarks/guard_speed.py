"""Times the guard on a large package, beside its peers, and reports ratios of wall time.

    python benchmarks/guard_speed.py PACKAGE_DIR PEERS_DIR

PACKAGE_DIR is the package itself, such as an unpacked `django`. PEERS_DIR holds `importlinter.ini`,
`ruff.toml` and `semgrep.yml`. A peer that is not on PATH is left out. All work is done on a copy.
"""

import argparse
import os
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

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


def repeat(times: int, command: Sequence[str], directory: Path, before: Callable[[], object] = int) -> Timing:
    timings = []
    for _ in range(times):
        before()
        timings.append(run(command, directory))
    return Timing(
        statistics.median(each.seconds for each in timings), max(each.megabytes for each in timings)
    )


def guard(directory: Path, modules: Sequence[str]) -> Callable[[], None]:
    """Writes the policy, and returns what empties the cache."""
    (directory / "authority-guard.toml").write_text(f"[[scope]]\nmodules = {list(modules)}\n")
    return lambda: shutil.rmtree(directory / CACHE, ignore_errors=True)


def edit(file: Path) -> None:
    """Adds a function at the top, so that every line and symbol after it moves."""
    text = file.read_text(encoding="utf-8")
    file.write_text(f"def added_{len(text)}():\n    return input()\n{text}", encoding="utf-8")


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


def show(label: str, timing: Timing, base: Timing | None = None, base_name: str = "") -> Timing:
    ratio = f"{timing.seconds / base.seconds:6.2f} x {base_name}" if base else ""
    print(f"{label:46} {timing.seconds:7.2f} s {timing.megabytes:5} MB {ratio}", flush=True)
    return timing


def time_peers(name: str, peers: Path, directory: Path) -> None:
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
    for peer, arguments in commands.items():
        if program := shutil.which(peer):
            show(peer, run([program, *arguments], directory))


def time_edits(package: Path, linter: Timing, hubs: Sequence[str]) -> None:
    """Files spread evenly over the package, then the ones that much else depends on."""
    directory = package.parent
    files = [file for file in sorted(package.rglob("*.py")) if file.stat().st_size > 2000]
    timings = [
        repeat(1, GUARD, directory, lambda file=file: edit(file)) for file in files[:: len(files) // 10]
    ]  # type: ignore[misc]
    show("guard, one file edited (median)", sorted(timings)[len(timings) // 2], linter, "import-linter")
    show(f"guard, one file edited (slowest of {len(timings)})", max(timings), linter, "import-linter")
    for hub in hubs:
        edit(package / hub)
        show(f"guard, {hub} edited", run(GUARD, directory), linter, "import-linter")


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
    with tempfile.TemporaryDirectory() as folder:
        one, ten = Path(folder, "one"), Path(folder, "ten")
        package = Path(
            shutil.copytree(arguments.package, one / name, ignore=shutil.ignore_patterns("__pycache__"))
        )
        contract = (peers / "importlinter.ini").read_text().replace("@ROOTS@", f"    {name}")
        (one / ".importlinter").write_text(contract.replace("\n    core\n", f"\n    {name}\n"))
        parse = show("bare libcst parse", repeat(3, [sys.executable, "-c", BARE_PARSE, name], one))
        linter = show("import-linter", repeat(7, [str(Path(sys.executable).with_name("lint-imports"))], one))
        cold = show("guard, cold", repeat(3, GUARD, one, guard(one, [name])), parse, "bare parse")
        show("guard, nothing changed", repeat(7, GUARD, one), linter, "import-linter")
        time_edits(package, linter, arguments.hub)
        if arguments.small:
            show(
                f"guard, {arguments.small}, cold",
                repeat(3, GUARD, one, guard(one, [arguments.small])),
                cold,
                "cold",
            )
        if not arguments.quick:
            time_peers(name, peers, one)
            guard(ten, multiply(arguments.package, ten, 10))
            show("guard, ten times the code, cold", run(GUARD, ten), cold, "cold")


if __name__ == "__main__":
    main()
