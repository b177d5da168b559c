"""Small projects on disk, and the ways to run the guard on them."""

import json
import os
import subprocess
import sys
from dataclasses import replace
from pathlib import Path
from textwrap import dedent
from typing import NamedTuple

from guards.rules.findings import Finding, Step, fingerprint

CHECKOUT = Path(__file__).parents[3]
POLICY = '[[scope]]\nmodules = ["core"]\n'
CLEAN = {"authority-guard.toml": POLICY, "core.py": "def double(n):\n    return 2 * n\n"}
LEAKY = {
    "authority-guard.toml": POLICY,
    "core.py": "from dates import today\n\n\ndef stamp():\n    return today()\n",
    "dates.py": "import time\n\n\ndef today():\n    return time.time()\n",
}
_NOT_INHERITED = ("GIT_", "PRE_COMMIT", "PYTHONPATH", "NO_COLOR")


class Run(NamedTuple):
    status: int
    out: str
    err: str


def write(root, files):
    for name, content in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(content if isinstance(content, bytes) else dedent(content).encode())
    return root


def notebook(*cells, language="python"):
    """A text that starts with `# ` is a cell of Markdown."""
    kinds = ("markdown" if cell.startswith("# ") else "code" for cell in cells)
    listed = [
        {"cell_type": kind, "source": cell.splitlines(keepends=True)}
        for kind, cell in zip(kinds, cells, strict=True)
    ]
    return json.dumps({"cells": listed, "metadata": {"kernelspec": {"language": language}}, "nbformat": 4})


def environment(**extra):
    """Without the settings of a git hook that may be running these tests, or of the user's own git."""
    inherited = {k: v for k, v in os.environ.items() if not k.startswith(_NOT_INHERITED)}
    identity = {
        f"GIT_{who}_{k}": "t@example.org" for who in ("AUTHOR", "COMMITTER") for k in ("NAME", "EMAIL")
    }
    return {**inherited, **identity, "GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1", **extra}


def run(*command, cwd, **variables):
    done = subprocess.run(command, cwd=cwd, env=environment(**variables), capture_output=True, text=True)
    return Run(done.returncode, done.stdout, done.stderr)


def script(name):
    return str(Path(sys.executable).with_name(name))


def git(root, *arguments):
    done = run("git", *arguments, cwd=root)
    assert done.status == 0, done
    return done.out.strip()


def commit(root, files=None, message="Change"):
    if not (root / ".git").exists():
        git(root, "init", "-q", "-b", "main")
    write(root, files or {})
    git(root, "add", "-A")
    git(root, "commit", "-q", "--allow-empty", "-m", message)
    return git(root, "rev-parse", "HEAD")


def finding(**changes):
    """The finding of the design's example, for tests that need no analysis."""
    chain = (
        Step("shop.pricing.quote", "shop/pricing.py", 14, "if expired(offer):"),
        Step("shop.dates.expired", "shop/dates.py", 9, "return offer.until < datetime.now()"),
        Step("datetime.datetime.now"),
    )
    base = Finding(
        rule="time",
        path="shop/pricing.py",
        line=14,
        column=8,
        scope="shop.pricing",
        symbol="shop.pricing.quote",
        authority="datetime.datetime.now",
        phase="call",
        message="quote reaches the clock",
        fingerprint="",
        chain=chain,
    )
    made = replace(base, **changes)
    return replace(made, fingerprint=made.fingerprint or fingerprint(made.rule, made.symbol, made.authority))
