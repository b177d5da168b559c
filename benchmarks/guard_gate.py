"""Tries the gate on pull requests, and times `diff`.

    python benchmarks/guard_gate.py changes
    python benchmarks/guard_gate.py diff PACKAGE_DIR [NEWER_DIR]

`changes` makes each change of `guard_gate.toml` on a clone of this repository, and exits 1 if `check --base`
gives another verdict than the listed one. `diff` times the diff of one edit to a large package, with a warm
cache, beside a check of that edit and an unchanged check. Given a newer release of the package, it also takes
every third file that differs there as an edit.
"""

import argparse
import compileall
import json
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
import tomllib
from pathlib import Path

HERE = Path(__file__)
CACHE = ".authority-guard-cache"
GIT = ("git", "-c", "user.name=t", "-c", "user.email=t@example.invalid", "-c", "commit.gpgsign=false")


def git(root: Path, *arguments: str) -> None:
    subprocess.run([*GIT, *arguments], cwd=root, check=True, capture_output=True)


def commit(root: Path) -> None:
    git(root, "add", "--all")
    git(root, "commit", "--message", "Change")


def guard(root: Path, *arguments: str) -> subprocess.CompletedProcess[str]:
    """With -P, a clone's own `guards` is not the one that runs."""
    command = [sys.executable, "-P", "-m", "guards", *arguments]
    return subprocess.run(command, cwd=root, capture_output=True, text=True, check=False)


def edit(file: Path, change: str | list[str]) -> None:
    text = file.read_text(encoding="utf-8") if file.exists() else ""
    if not isinstance(change, str) and change[0] not in text:
        sys.exit(f"{file.name} no longer has {change[0]!r}")
    edited = f"{text}{change}\n" if isinstance(change, str) else text.replace(change[0], change[1], 1)
    file.write_text(edited, encoding="utf-8")


def try_changes(root: Path) -> bool:
    git(root, "clone", str(HERE.resolve().parents[1]), ".")
    git(root, "tag", "start")
    as_listed = True
    for change in tomllib.loads(HERE.with_suffix(".toml").read_text(encoding="utf-8"))["change"]:
        git(root, "reset", "--hard", "start")
        for step in change["steps"]:
            for path, what in step.items():
                edit(root / path, what)
            commit(root)
        done = guard(root, "check", "--base", "start", "--format", "json")
        rules = sorted({each["rule"] for each in json.loads(done.stdout or "{}").get("findings", ())})
        is_right = bool(done.returncode) == change["stopped"]
        verdict = ", ".join(rules) or done.stderr.strip() or "passes"
        print(f"{'' if is_right else 'WRONG: '}{change['name']}: {verdict}", flush=True)
        as_listed &= is_right
    return as_listed


def seconds(root: Path, *arguments: str) -> float:
    start = time.perf_counter()
    if (done := guard(root, *arguments)).returncode > 1:
        sys.exit(done.stderr)
    return time.perf_counter() - start


def time_diff(folder: Path, package: Path, newer: Path | None) -> None:
    compileall.compile_dir(HERE.parents[1] / "guards", quiet=1)  # as pip would
    root, warm = folder / "project", folder / "warm"
    shutil.copytree(package, root / package.name, ignore=shutil.ignore_patterns("__pycache__"))
    (root / "authority-guard.toml").write_text(f'[[scope]]\nmodules = ["{package.name}"]\n')
    git(root, "init")
    commit(root)
    seconds(root, "check")
    seconds(root, "diff", "HEAD")
    shutil.copytree(root / CACHE, warm)
    texts = {file: file.read_bytes() for file in sorted((root / package.name).rglob("*.py"))}
    files = [file for file, text in texts.items() if len(text) > 2000]
    for what, added, count in (
        ("a function added", b"def added():\n    return input()\n", 7),
        ("a class added", b"class Added:\n    text = input()\n", 5),
    ):
        time_edits(
            root, warm, what, {file: texts[file] + added for file in files[:: len(files) // count + 1]}
        )
    if newer:
        twins = {file: newer / file.relative_to(root / package.name) for file in texts}
        later = {file: twin.read_bytes() for file, twin in twins.items() if twin.exists()}
        changed = [file for file in later if later[file] != texts[file]]
        time_edits(root, warm, "a real change", {file: later[file] for file in changed[::3]})


def time_edits(root: Path, warm: Path, what: str, edits: dict[Path, bytes]) -> None:
    """Each command starts from the cache as it was before the edit."""
    extras = []
    for file, text in edits.items():
        file.write_bytes(text)
        times = {}
        for command in (("diff", "HEAD"), ("check",)):
            shutil.rmtree(root / CACHE)
            shutil.copytree(warm, root / CACHE)
            times[command[0]] = seconds(root, *command)
        unchanged = statistics.median(seconds(root, "check") for _ in range(3))
        extras.append((times["diff"] - times["check"]) / unchanged)
        figures = f"diff {times['diff']:.1f} s, check {times['check']:.1f} s, unchanged {unchanged:.2f} s"
        print(f"{file.relative_to(root)}: {figures}", flush=True)
        git(root, "checkout", ".")
    figure = f"{statistics.median(extras):.1f} ({min(extras):.1f} to {max(extras):.1f})"
    print(f"With {what}, a diff costs {figure} unchanged checks more than a check.")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    commands = parser.add_subparsers(dest="command", required=True)
    commands.add_parser("changes")
    diff = commands.add_parser("diff")
    diff.add_argument("package", type=Path)
    diff.add_argument("newer", type=Path, nargs="?")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        if arguments.command == "changes":
            return int(not try_changes(Path(folder)))
        time_diff(Path(folder), arguments.package, arguments.newer)
    return 0


if __name__ == "__main__":
    sys.exit(main())
