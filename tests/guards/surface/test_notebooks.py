"""A notebook is its code cells, and what IPython adds to Python counts as starting a process."""

import json

import pytest

import guards
from tests.guards.surface.projects import POLICY, notebook, write


def check(root, content):
    return guards.check(write(root, {"authority-guard.toml": POLICY, "core/n.ipynb": content}), cache=False)


@pytest.mark.parametrize(
    ("cell", "expected"),
    [
        ("x = 1\n!ls -l", [("process", 2)]),
        ("files = !ls", [("process", 1)]),
        ("if True:\n    %cd ..", [("process", 2)]),
        ("!echo a \\\n  b\nprint(1)", [("process", 1), ("console", 3)]),
        ("%%bash\nprint(1) | cat", [("process", 1)]),
        ("\n%%bash\necho $(date", [("process", 2)]),
        ("%%time\nprint(1)", [("process", 1), ("console", 2)]),
        ("%%capture out\nprint(out)", [("process", 1), ("console", 2)]),
        ("%timeit -n 3 print(1)", [("process", 1), ("console", 1)]),
        ("x = %time input()", [("process", 1), ("console", 1)]),
        ("pip install numpy", [("process", 1)]),
        ("len?", [("process", 1)]),
        ("!ls  # authority: allow[process] only a look", []),
        ('x = (7\n% 2\n!= 0)\ns = """\n!ls\n"""', []),
        ("x = 7; x %= 2; y = x != 1", []),
        ("async def f(): pass\nawait f()", []),
    ],
)
def test_what_a_cell_does(tmp_path, cell, expected):
    report = check(tmp_path, notebook("N = 1", cell))
    assert report.errors == ()
    assert sorted((each.rule, each.line) for each in report.findings) == sorted(expected)


def test_a_finding_gives_its_cell_in_each_format(cli, tmp_path):
    check(tmp_path, notebook("# Title\nprint(1)", "import time", "def f():\n    return time.time()"))
    assert cli("check").out.startswith("core/n.ipynb:cell 3:2:12: time: ")
    (found,) = json.loads(cli("check", "--format=json").out)["findings"]
    assert (found["cell"], found["line"]) == (3, 2)
    (issue,) = json.loads(cli("check", "--format=gitlab").out)
    assert issue["description"].startswith("Cell 3, line 2: ")


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("<<<<<<< HEAD", "is not a notebook"),
        ('{"worksheets": []}', "is not a notebook of format 4"),
        (notebook("N = 1", "N = 2\ndef f(:"), "cell 2, line 2: does not parse"),
    ],
)
def test_what_cannot_be_read_is_named(tmp_path, content, cause):
    (error,) = check(tmp_path, content).errors
    assert (error.path, cause in error.message) == ("core/n.ipynb", True)
