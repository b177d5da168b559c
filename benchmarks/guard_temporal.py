"""Sets the guard's verdicts on small workflows beside those of Temporal itself, and of temporalint.

    python benchmarks/guard_temporal.py TEMPORAL PYTHON

TEMPORAL is Temporal's command line, whose development server is started on loopback. PYTHON has temporalio,
temporalint and time-machine. Each workflow runs once in the sandbox, and is recorded once without it. It is
then replayed in new processes, a day later, under other hash seeds and another environment.

The exit status is 1 unless the guard flags each workflow whose replay fails or differs, and no sound one.
"""

import argparse
import json
import os
import socket
import subprocess
import sys
import tempfile
import textwrap
import tomllib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import guards

HERE = Path(__file__)
SEEDS = range(2, 6)
FLOW = """\
import asyncio
from datetime import timedelta

from temporalio import workflow

with workflow.unsafe.imports_passed_through():
    from {package} import helper
{top}
LIMIT = timedelta(seconds=30)
NAMES = ["ship", "bill", "pack", "mail"]


async def ask(name, argument):
    return await workflow.execute_activity(name, argument, start_to_close_timeout=LIMIT)


@workflow.defn(name="{package}")
class Flow:
    @workflow.run
    async def run(self, items: list[str]):
{run}
"""


def write(root: Path, package: str, case: dict[str, Any]) -> None:
    folder = root / package
    folder.mkdir()
    flow = FLOW.format(package=package, top=case.get("top", ""), run=textwrap.indent(case["run"], " " * 8))
    for name, text in {"__init__": "", "flow": flow, "helper": case.get("helper", "")}.items():
        (folder / f"{name}.py").write_text(text, encoding="utf-8")


@contextmanager
def server(temporal: Path) -> Iterator[str]:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    command = [
        *(temporal, "server", "start-dev", "--headless", "--ip", "127.0.0.1", "--port", str(port)),
        *("--disable-config-file", "--disable-config-env"),
        *("--dynamic-config-value", "frontend.enableServerVersionCheck=false"),
    ]
    environment = {**os.environ, "TEMPORAL_VERSION_CHECK_DISABLED": "1"}
    with subprocess.Popen(
        command, env=environment, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
    ) as process:
        try:
            yield f"127.0.0.1:{port}"
        finally:
            process.terminate()


def drive(python: Path, root: Path, *arguments: str, seed: int, region: str) -> dict[str, str]:
    """A verdict for each package."""
    environment = {**os.environ, "PYTHONHASHSEED": str(seed), "REGION": region, "PYTHONPATH": str(root)}
    command = [python, HERE.with_name("guard_temporal_worker.py").resolve(), *arguments]
    done = subprocess.run(command, cwd=root, env=environment, capture_output=True, text=True, check=False)
    if done.returncode:
        sys.exit(f"the worker failed:\n{done.stderr[-3000:]}")
    verdicts: dict[str, str] = json.loads(done.stdout.splitlines()[-1])
    return verdicts


def lint(python: Path, folder: Path) -> str:
    done = subprocess.run(
        [python.with_name("temporalint"), folder], capture_output=True, text=True, check=False
    )
    return {0: "clean", 1: "flags"}[done.returncode]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("temporal", type=Path)
    parser.add_argument("python", type=Path)
    arguments = parser.parse_args()
    python = arguments.python.absolute()
    listed = tomllib.loads(HERE.with_suffix(".toml").read_text(encoding="utf-8"))["case"]
    cases = {f"case{number:02}": case for number, case in enumerate(listed)}
    with tempfile.TemporaryDirectory() as folder:
        root = Path(folder)
        for package, case in cases.items():
            write(root, package, case)
        (root / "authority-guard.toml").write_text('[[scope]]\nprofile = "temporal"\n', encoding="utf-8")
        report = guards.check(root, cache=False)
        with server(arguments.temporal) as address:
            sandbox = drive(python, root, "record", address, seed=1, region="north")
        replays = [drive(python, root, "replay", seed=seed, region="south") for seed in SEEDS]
        linted = {package: lint(python, root / package) for package in cases}

    print("| Workflow | Sandbox | Replay | temporalint | authority-guard |\n|---|---|---|---|---|")
    wrong = len(report.errors)
    for package, case in cases.items():
        replay = min((each[package] for each in replays), key=["fails", "differs", "passes"].index)
        rules = sorted({f"`{each.rule}`" for each in report.findings if each.path.startswith(package)})
        cells = (case["name"], sandbox[package], replay, linted[package], ", ".join(rules) or "clean")
        print(f"| {' | '.join(cells)} |")
        wrong += (bool(rules) or replay != "passes") if case["sound"] else (replay != "passes" and not rules)
    return int(bool(wrong))


if __name__ == "__main__":
    sys.exit(main())
