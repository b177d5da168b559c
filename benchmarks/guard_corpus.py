"""Scores the guard and its peers on a corpus of small projects, each of which guards the package `core`.

    python benchmarks/guard_corpus.py CASES.toml [PEERS_DIR]

A peer catches a leak if it reports anything in `core`. The guard must name one of the expected rules.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import tomllib
from pathlib import Path
from typing import Any

import guards

Case = dict[str, Any]


def write(root: Path, case: Case) -> None:
    for name, source in case["files"].items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(source, encoding="utf-8")
        for package in Path(name).parents[:-1]:
            (root / package / "__init__.py").touch()
    (root / "authority-guard.toml").write_text('[[scope]]\nmodules = ["core"]\n')


def guard_flags(root: Path, case: Case) -> bool:
    rules = {finding.rule for finding in guards.check(root, cache=False).findings}
    return bool(rules & set(case["expect"]) if case["expect"] else rules)


def report_of(command: list[str], tree: Path) -> Any:
    return json.loads(subprocess.run(command, cwd=tree, capture_output=True, check=False).stdout)


def flagged(tree: Path, files: list[str]) -> set[int]:
    parts = [(tree / file).resolve().relative_to(tree.resolve()).parts for file in files]
    return {int(each[0]) for each in parts if each[1] == "core"}


def linter_flags(root: Path, peers: Path) -> bool:
    roots = "\n".join(f"    {package.parent.name}" for package in root.glob("*/__init__.py"))
    (root / ".importlinter").write_text((peers / "importlinter.ini").read_text().replace("@ROOTS@", roots))
    command = [str(Path(sys.executable).with_name("lint-imports")), "--no-cache"]
    done = subprocess.run(
        command, cwd=root, env=os.environ | {"PYTHONPATH": str(root)}, capture_output=True, check=False
    )
    return b"BROKEN" in done.stdout


def peer_verdicts(tree: Path, peers: Path, count: int) -> dict[str, set[int]]:
    ruff = ["ruff", "check", "--no-cache", "--output-format=json", "--config", str(peers / "ruff.toml")]
    semgrep = ["semgrep", "scan", "--json", "--metrics=off", "--disable-version-check"]
    matches = report_of([*semgrep, "-c", str(peers / "semgrep.yml")], tree)["results"]
    verdicts = {
        "ruff": flagged(tree, [each["filename"] for each in report_of(ruff, tree)]),
        "semgrep": flagged(tree, [each["path"] for each in matches]),
        "import-linter": {number for number in range(count) if linter_flags(tree / str(number), peers)},
    }
    return verdicts | {"the three together": set().union(*verdicts.values())}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("cases", type=Path)
    parser.add_argument("peers", type=Path, nargs="?")
    arguments = parser.parse_args()
    cases = tomllib.loads(arguments.cases.read_text(encoding="utf-8"))["case"]
    with tempfile.TemporaryDirectory() as folder:
        tree = Path(folder)
        for number, case in enumerate(cases):
            write(tree / str(number), case)
        ours = {number for number, case in enumerate(cases) if guard_flags(tree / str(number), case)}
        theirs = peer_verdicts(tree, arguments.peers.resolve(), len(cases)) if arguments.peers else {}
    leaks = {number for number, case in enumerate(cases) if case["expect"]}
    for tool, found in {"authority-guard": ours, **theirs}.items():
        alarms = f"{len(found - leaks)}/{len(cases) - len(leaks)}"
        print(f"{tool:20} caught {len(found & leaks)}/{len(leaks)}, false alarms {alarms}")


if __name__ == "__main__":
    main()
