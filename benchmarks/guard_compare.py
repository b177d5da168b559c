"""Compares the findings of two builds of the guard on pinned real projects.

    python benchmarks/guard_compare.py OLD NEW PROJECTS.toml [--work DIR] [--show N]

OLD and NEW are the builds' `authority-guard` commands. Each `[[project]]` of the file has a `pin` for pip
and a `policy`. It may list findings that must stay under `real`, each with a `rule`, a `file` on the
finding's path, and perhaps the end of its `authority`. The exit status is 1 if NEW has lost one of those.

Findings are compared by symbol, rule and authority, so a new path to the same end is no change.
"""

import argparse
import json
import random
import subprocess
import sys
import tempfile
import tomllib
from pathlib import Path
from typing import Any

Json = dict[str, Any]
Findings = dict[tuple[str, str, str], Json]


def install(project: Json, work: Path) -> Path:
    root = work / project["pin"].partition("==")[0]
    if not root.exists():
        pip = [sys.executable, "-m", "pip", "install", "--quiet", "--no-deps", "--no-compile"]
        subprocess.run([*pip, "--target", str(root), project["pin"]], check=True, capture_output=True)
    (root / "authority-guard.toml").write_text(project["policy"], encoding="utf-8")
    return root


def check(guard: Path, root: Path) -> list[Json]:
    command = [str(guard.absolute()), "check", "--no-cache", "--format", "json"]
    done = subprocess.run(command, cwd=root, capture_output=True, text=True, check=False)
    if done.returncode not in (0, 1):
        sys.exit(f"{guard} could not check {root.name}:\n{done.stderr}")
    findings: list[Json] = json.loads(done.stdout)["findings"]
    return findings


def by_end(findings: list[Json]) -> Findings:
    return {(each["symbol"], each["rule"], each["authority"]): each for each in findings}


def describe(finding: Json) -> str:
    steps = (
        step["symbol"] + (f":{step['line']}" if step["line"] else "") + " (by name)" * step.get("by_name", 0)
        for step in finding["chain"]
    )
    return f"{finding['path']}:{finding['line']}: {finding['rule']}: {' -> '.join(steps)}"


def is_found(real: Json, findings: list[Json]) -> bool:
    return any(
        each["rule"] in (real["rule"], "unproven")
        and each["authority"].endswith(real.get("authority", ""))
        and any(step["path"] == real["file"] for step in each["chain"])
        for each in findings
    )


def compare(project: Json, old: list[Json], new: list[Json], shown: int) -> bool:
    """Prints what differs, and returns whether every finding that must stay has."""
    before, after = by_end(old), by_end(new)
    changes = {"+": sorted(after.keys() - before.keys()), "-": sorted(before.keys() - after.keys())}
    by_name = sum(any(step.get("by_name") for step in each["chain"]) for each in new)
    print(
        f"{project['pin']}: {len(old):,} findings, now {len(new):,}; {len(changes['+']):,} added, "
        f"{len(changes['-']):,} removed; {by_name:,} matched by name"
    )
    for sign, keys in changes.items():
        for key in sorted(random.Random(0).sample(keys, min(shown, len(keys)))):
            print(f"  {sign} {describe((after if sign == '+' else before)[key])}")
    lost = [real for real in project.get("real", ()) if not is_found(real, new)]
    for real in lost:
        print(f"  LOST {real['rule']} in {real['file']}")
    return not lost


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("old", type=Path)
    parser.add_argument("new", type=Path)
    parser.add_argument("projects", type=Path)
    parser.add_argument("--work", type=Path, help="keep the installed projects here, for the next run")
    parser.add_argument("--show", type=int, default=0, help="print this many of the added and the removed")
    arguments = parser.parse_args()
    kept = []
    with tempfile.TemporaryDirectory() as scratch:
        for project in tomllib.loads(arguments.projects.read_text(encoding="utf-8"))["project"]:
            root = install(project, arguments.work or Path(scratch))
            old, new = check(arguments.old, root), check(arguments.new, root)
            kept.append(compare(project, old, new, arguments.show))
    return int(not all(kept))


if __name__ == "__main__":
    sys.exit(main())
