"""An object is still known after each way in which Python code carries it, but for those in the limits."""

import re
import textwrap
from pathlib import Path

import pytest

from tests.guards.rules.harness import check, rules

TEXT = Path(__file__).with_name("carriers.txt").read_text(encoding="utf-8")
HELPERS, *GROUPS = re.split(r"^=== .+\n", TEXT, flags=re.MULTILINE)
VALUE = re.compile(r"\bV\b")
FOLLOWED, LOST = (each.strip().split("\n\n") for each in GROUPS)


def found(root, carrier):
    """One function carries a clock and is called. Another carries a path, and runs on import."""
    body = textwrap.indent(carrier, "    ")
    functions = "".join(
        f"def {name}(n):\n{VALUE.sub(value, body)}\n"
        for name, value in (("called", "Clock()"), ("early", "Path()"))
    )
    files = {
        "core/rules.py": "from lib.ways import called\ndef f(n): return called(n)\n",
        "lib/ways.py": f"{HELPERS}{functions}early(1)\n",
    }
    return set(rules(check(root, files))) & {"time", "filesystem"}


@pytest.mark.parametrize("carrier", FOLLOWED)
def test_an_object_is_followed(tmp_path, carrier):
    assert found(tmp_path, carrier) == {"time", "filesystem"}


@pytest.mark.parametrize("carrier", LOST)
def test_an_object_is_lost_where_the_limits_say(tmp_path, carrier):
    assert "filesystem" not in found(tmp_path, carrier)
