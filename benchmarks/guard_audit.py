"""Audits real packages, each alone, and counts how much of what is found is `unproven`.

    python benchmarks/guard_audit.py [--stdlib] [PACKAGE_DIR...]

`--stdlib` adds this interpreter's standard library, without its tests, as one project.
"""

import argparse
import json
import shutil
import subprocess
import sys
import sysconfig
import tempfile
import time
from collections import Counter
from pathlib import Path

LEFT_OUT = shutil.ignore_patterns("__pycache__", "site-packages", "test", "tests", "idle_test", "config-*")


def audit(source: Path, *, is_root: bool, names: Counter[str]) -> Counter[str]:
    with tempfile.TemporaryDirectory() as folder:
        shutil.copytree(
            source, Path(folder, "" if is_root else source.name), ignore=LEFT_OUT, dirs_exist_ok=True
        )
        command = [sys.executable, "-I", "-m", "guards", "audit", "--format", "json", "--no-cache"]
        start = time.perf_counter()
        done = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
    if not done.stdout:
        sys.exit(f"{source.name}: the audit did not finish: {done.stderr}")
    report = json.loads(done.stdout)
    unproven = [each["authority"] for each in report["findings"] if each["rule"] == "unproven"]
    names.update(".".join(name.split(".")[:2]) for name in unproven)
    counts = Counter(
        modules=report["checked"]["modules"],
        findings=len(report["findings"]),
        unproven=len(unproven),
        errors=len(report["errors"]),
    )
    print(f"{source.name:20} {time.perf_counter() - start:6.1f} s  {describe(counts)}", flush=True)
    for error in report["errors"]:
        print(f"    {error['path']}: {error['message']}")
    return counts


def describe(counts: Counter[str]) -> str:
    share = counts["unproven"] / max(counts["findings"], 1)
    return (
        ", ".join(f"{counts[key]} {key}" for key in ("modules", "errors", "findings", "unproven"))
        + f" ({share:.1%})"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("packages", nargs="*", type=Path)
    parser.add_argument("--stdlib", action="store_true")
    parser.add_argument(
        "--top", type=int, default=20, help="how many of the commonest unproven names to list"
    )
    arguments = parser.parse_args()
    names: Counter[str] = Counter()
    total = sum((audit(package, is_root=False, names=names) for package in arguments.packages), Counter())
    if arguments.stdlib:
        total += audit(Path(sysconfig.get_path("stdlib")), is_root=True, names=names)
    print(f"all: {describe(total)}")
    print(", ".join(f"{name} {count}" for name, count in names.most_common(arguments.top)))


if __name__ == "__main__":
    main()
