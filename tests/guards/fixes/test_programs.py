"""Programs that work, and must still work after `fix`. A careless `sorted(...)` breaks each of them."""

import re
import sys
from pathlib import Path

import pytest

from tests.guards.surface.conftest import cli  # noqa: F401
from tests.guards.surface.projects import run, write

# ruff: noqa: F811

POLICY = '[[scope]]\nmodules = ["core"]\nprofile = "reproducible"\n'
CHECKS = """
TAGS = set("abcdefghijklmnop")

def agrees(upper):
    return upper == [each.upper() for each in TAGS]
"""
_TEXT = Path(__file__).with_name("programs.txt").read_text(encoding="utf-8")
PROGRAMS = re.findall(r"^=== ([^\n]*)\n(.*?)^---\n(.*?)(?=^===|\Z)", _TEXT, flags=re.MULTILINE | re.DOTALL)


@pytest.mark.parametrize(("core", "main"), [pytest.param(*files, id=name) for name, *files in PROGRAMS])
def test_a_program_still_works(cli, tmp_path, core, main):
    files = {"core.py": core, "main.py": f"import core\n{CHECKS}{main}", "t/x.cfg": "top", "t/a/x.cfg": "low"}
    write(tmp_path, {"authority-guard.toml": POLICY, **files})
    assert run(sys.executable, "-B", "main.py", cwd=tmp_path).status == 0
    assert ": order: " in cli("check").out
    assert cli("fix").status in (0, 1)
    after = run(sys.executable, "-B", "main.py", cwd=tmp_path)
    assert after.status == 0, after.err
