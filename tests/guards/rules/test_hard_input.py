"""Valid Python gets a verdict, and anything else gets an error that names the file."""

import codecs
import os
import signal
import sys

import pytest

from guards.project import parsers
from tests.guards.rules.harness import check, rules

CLOCK = "import time\n\ndef é():\n    return 'é', time.time()\n"
HEAD = "import time\ndef f(a):\n"


@pytest.mark.parametrize(
    ("data", "line"),
    [
        (codecs.BOM_UTF8 + CLOCK.encode(), 4),
        (CLOCK.replace("\n", "\r\n").encode(), 4),
        (CLOCK.replace("\n", "\r").encode(), 4),
        (CLOCK.rstrip().encode(), 4),
        (CLOCK.replace("\n\n", "\n\f\n").encode(), 4),
        (f"#!/bin/sh\n# -*- coding: latin-1 -*-\n{CLOCK}".encode("latin-1"), 6),
        (f"# é\n# coding: iso-latin-1-unix\n{CLOCK}".encode("latin-1"), 6),
        (f"# -*- coding: utf-8-with-signature -*-\n{CLOCK}".encode("utf-8-sig"), 5),
        (f"# time.time() \u2028 def\n{CLOCK}".encode(), 5),
    ],
)
def test_files_as_people_save_them(tmp_path, data, line):
    (finding,) = check(tmp_path, {"core/a.py": data}).findings
    assert (finding.symbol, finding.line, finding.column) == ("core.a.é", line, 17)


@pytest.mark.parametrize(
    "body",
    [
        "    if a == 0: pass\n" + "    elif a: a = a.b\n" * 400 + "    else: time.time()\n",
        "    return time.time()" + " + a" * 2500,
        "    return time.time()" + " and a" * 2500,
        "    return time.time()" + ".real.conjugate()" * 1250,
        "    return time.time" + ".a" * 2500,
        "    return " + "[" * 150 + "time.time()" + "]" * 150,
        "    x = time\n" + "    x = [x][0] if a else x\n" * 500 + "    return 1if a else time.time()",
        "    return time.time(), '" + "(" * 500 + "'",
    ],
    ids=[
        "elifs",
        "operators",
        "conditions",
        "calls",
        "attributes",
        "brackets",
        "assignments",
        "brackets in a string",
    ],
)
def test_long_and_deep_code(tmp_path, body):
    limit = sys.getrecursionlimit()
    assert "time" in rules(check(tmp_path, {"core/a.py": HEAD + body}))
    assert sys.getrecursionlimit() == limit


@pytest.mark.parametrize(
    "refused", ["(x): int = 1", "B = (" + "'é' " * 3001 + ")"], ids=["annotated brackets", "adjacent strings"]
)
def test_what_libcst_refuses_gets_the_findings_of_a_plain_file(tmp_path, refused):
    rest = (
        f"{CLOCK}\n"
        "def g(a):\n    s = '# authority: allow[time] in a string'; b = (  # a comment\n"
        "        a,\n        time.time_ns())\n"
        "    return input()  # authority: allow[console] asked for\n"
    )
    plain, odd = (check(tmp_path, {"core/a.py": f"{first}\n{rest}"}) for first in ("x = 1", refused))
    assert [(each.line, each.column) for each in odd.findings] == [(5, 17), (10, 9)]
    assert (odd.findings, odd.errors, odd.checked.waived) == (plain.findings, (), 1)


def test_a_long_import_cycle(tmp_path):
    files = {
        f"ring/m{n}.py": f"from ring import m{(n + 1) % 1100} as after\ndef f(p): return after.f(p)\n"
        for n in range(1100)
    }
    files["ring/m1099.py"] += "def f(p): return p.read_text()\n"
    files["core/a.py"] = "import pathlib, ring.m0\ndef f(): return ring.m0.f(pathlib.Path())\n"
    (finding,) = check(tmp_path, files).findings
    assert (finding.rule, len(finding.chain)) == ("filesystem", 1102)


def test_names_that_are_defined_by_each_other(tmp_path):
    files = {
        "core/a.py": "from util.b import x, B\nclass A(B): pass\n"
        "def f(n):\n    while n: n = (n, n.next)\n    return x",
        "util/b.py": "from util.c import x\nfrom core.a import A\nclass B(A): pass",
        "util/c.py": "from util.b import x",
    }
    assert rules(check(tmp_path, files)) == ["unproven"]


def test_links_that_loop(tmp_path):
    (tmp_path / "core").mkdir()
    (tmp_path / "core/again").symlink_to(tmp_path / "core")
    (tmp_path / "core/up").symlink_to(tmp_path)
    (tmp_path / "core/self").symlink_to(tmp_path / "core/self")
    assert rules(check(tmp_path, {"core/a.py": CLOCK})) == ["time"]


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"x = 1\n" * 800_000, "larger than 4 MB"),
        (b"x = " + b"(" * 5000 + b")" * 5000, "more than 200 brackets"),
        (b"x = 1" + b"+1" * 30_000, "too deeply"),
        (b"x = '\xff'", "not valid utf-8"),
        (b"# coding: klingon\n", "unknown encoding"),
        ("x = 1".encode("utf-16"), "null bytes"),
        (b"x = 'open\n", "does not parse"),
        (b"x = b'a' 'b'\n", "does not parse"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_cannot_be_checked_is_named(tmp_path, data, cause):
    (error,) = check(tmp_path, {"core/a.py": data}).errors
    assert error.path == "core/a.py"
    assert cause in error.message


def test_a_file_that_is_a_pipe_does_not_hang(tmp_path):
    (tmp_path / "core").mkdir()
    os.mkfifo(tmp_path / "core/a.py")
    (error,) = check(tmp_path, {}).errors
    assert str(error) == "core/a.py: cannot be read: it is not a regular file"


@pytest.mark.parametrize("fault", ["import os; os.abort()", "import time; time.sleep(60)"])
def test_a_parser_that_dies_or_hangs_costs_one_file_and_is_not_remembered(tmp_path, monkeypatch, fault):
    with monkeypatch.context() as patch:
        patch.setattr(parsers, "_idle", [])
        patch.setattr(parsers, "_BOOTSTRAP", fault)
        patch.setattr(parsers, "MOST_WAITS", 2)
        (error,) = check(tmp_path, {"core/a.py": CLOCK}, cache=True).errors
    assert str(error).startswith("core/a.py: crashed the parser")
    assert rules(check(tmp_path, {}, cache=True)) == ["time"]


@pytest.mark.skipif(not hasattr(signal, "setitimer"), reason="no timer of CPU time")
def test_the_limit_is_on_the_time_that_the_parser_works(tmp_path, monkeypatch):
    monkeypatch.setattr(parsers, "_idle", [])
    monkeypatch.setattr(parsers, "MOST_SECONDS", 0.001)
    (error,) = check(tmp_path, {"core/a.py": "x = [1]\n" * 10_000}).errors
    assert error.message.endswith("s of CPU time")


def test_objects_that_are_built_from_each_other(tmp_path):
    """Each field can hold each other one, so the mixes of them must not be followed one by one."""
    fields = [f"f{n}" for n in range(14)]
    source = (
        f"import pathlib, typing\nclass Retry:\n    def __init__(self, {', '.join(fields)}):\n"
        + "".join(f"        self.{name} = {name}\n" for name in fields)
        + "    def again(self, other):\n"
        + f"        return Retry({', '.join(['other'] * len(fields))}).again(Retry(*[self] * 14))\n"
        + "    def load(self): return self.f3.read_text()\n"
        + "def run(kind=typing.Any):\n    while kind:\n"
        + "        kind = kind.a or kind.b or kind.c or kind.d or kind.e\n"
        + "    return Retry(*range(14)).again(pathlib.Path())\n"
    )
    assert rules(check(tmp_path, {"core/a.py": source})) == ["filesystem"]
