"""An edit spares other modules a second judgement exactly when they cannot see it."""

import random
from pathlib import Path

import pytest

import guards
from guards.infer.answers import Answers
from guards.reach.graph import node_for
from tests.guards.rules.harness import check, read_cases, rules

PADDING = "class Pad:\n    def pad(self, a): return [a.b, lambda c: (c, {a})]\nPads = list[Pad]\n"
"""Moves every symbol, function, class and node after it to another index."""

PATH = "import pathlib\n"
# What guarded code does, the helper module before and after an edit, and the rule that the edit breaks.
VISIBLE = {
    "result": ("u.f().exists()", "def f(): return 1", "def f(): return pathlib.Path()", "filesystem"),
    "use of an argument": ("u.f({x})", "def f(a): len(a)", "def f(a): return list(a)", "order"),
    "first use of an argument": ("u.f({x})", "def f(a): pass", "def f(a): return list(a)", "order"),
    "parameter order": ("u.f({x}, x)", "def f(a, b): return list(b)", "def f(b, a): return list(b)", "order"),
    "variable": ("u.T.exists()", "T = pathlib.PurePath()", "T = pathlib.Path()", "filesystem"),
    "import": ("u.f()", "from math import exp as f", "from time import time as f", "time"),
    "base": ("u.C().exists()", "class C(dict): pass", "class C(pathlib.Path): pass", "filesystem"),
    "member": ("list(u.C.a)", "class C: a = ()", "class C: a = frozenset()", "order"),
    "field": (
        "list(u.C().a)",
        "class C:\n def __init__(self): self.g()\n def g(self): self.a = ()",
        "class C:\n def __init__(self): self.g()\n def g(self): self.a = set()",
        "order",
    ),
    "hidden builtin": (
        "list(u.f(x))",
        "def f(a): return tuple(a)",
        "def f(a): return tuple(a)\ntuple = set",
        "order",
    ),
    "hidden star import": (
        "list(u.prod(x))",
        "from math import *",
        "from math import *\nprod = set",
        "order",
    ),
    "new star import": ("u.exp(x)", "from math import *", "from math import *\nfrom w import *", "time"),
    "lost name": ("u.f", "f = g = 1", "g = 1", "unproven"),
}


@pytest.fixture
def judged(monkeypatch):
    """The modules in which a symbol is judged."""
    names, derive = set(), Answers._derive

    def watched(self, point):
        names.update(filter(None, [node_for(point).module]))
        return derive(self, point)

    monkeypatch.setattr(Answers, "_derive", watched)
    return names


@pytest.mark.parametrize(("use", "before", "after", "rule"), VISIBLE.values(), ids=VISIBLE)
def test_an_edit_that_shows_from_outside(tmp_path, use, before, after, rule):
    files = {"core/a.py": f"import u\ndef run(x): return {use}\n", "w.py": "from time import time as exp"}
    assert check(tmp_path, files | {"u.py": PATH + before}, cache=True).ok
    assert rules(check(tmp_path, {"u.py": PADDING + PATH + after}, cache=True)) == [rule]


def test_a_name_that_is_newly_exported(tmp_path):
    helper = "from time import time as abs\nN = 1\n__all__ = "
    files = {"core/a.py": "from u import *\ndef run(): return abs()", "u.py": helper + "['N']"}
    assert check(tmp_path, files, cache=True).ok
    assert rules(check(tmp_path, {"u.py": helper + "['N', 'abs']"}, cache=True)) == ["time"]


def test_definitions_that_change_places(tmp_path):
    """Of two paths of one length, a cached run must show the one that an uncached run does."""
    first, second = "def f(): return input()\n", "def g(): return input()\n"
    files = {
        "core/a.py": "import w\ndef run(): return w.both()",
        "w.py": "from u import f as h\nfrom u import g as h\ndef both(): return h()",
    }
    before = check(tmp_path, files | {"u.py": first + second}, cache=True)
    assert (
        before != check(tmp_path, {"u.py": second + first}, cache=True) == guards.check(tmp_path, cache=False)
    )


def test_a_name_that_was_missing(tmp_path):
    assert rules(check(tmp_path, {"core/a.py": "from u import f", "u.py": "g = 1"}, cache=True))
    assert check(tmp_path, {"u.py": "g = 1\nf = 2"}, cache=True).ok


def test_an_edit_that_does_not_show_from_outside(tmp_path, judged):
    helper = "class C:\n    def g(self): pass\ndef h(a): BODY\ndef f(a):\n    h(1)\n    return C()\n"
    files = {
        "core/a.py": "import u\ndef run(x): return u.f(x).g()\n",
        "u.py": helper.replace("BODY", "len(a)"),
    }
    assert check(tmp_path, files, cache=True).ok
    judged.clear()
    report = check(tmp_path, {"u.py": PADDING + helper.replace("BODY", "print(a)")}, cache=True)
    assert judged == {"u"}
    assert rules(report) == ["console"]
    assert report == guards.check(tmp_path, cache=False)


@pytest.mark.parametrize(
    ("method", "broken"),
    [
        ("def later(self): return input()", []),
        ("def __len__(self): return input()", ["console"]),
        ("@library.hook\n    def later(self): return input()", ["console"]),
    ],
)
def test_a_new_method_concerns_the_makers_of_its_class_only_if_making_reaches_it(
    tmp_path, judged, method, broken
):
    helper = "import pydantic as library\nclass Box:\n    def __init__(self): self.size = 1\n"
    files = {"core/a.py": "import u\ndef run(): return vars(u.Box())\n", "u.py": helper}
    assert check(tmp_path, files, cache=True).ok
    judged.clear()
    assert rules(check(tmp_path, {"u.py": f"{helper}    {method}\n"}, cache=True)) == broken
    assert broken or "core.a" not in judged


def test_an_argument_whose_class_has_moved(tmp_path, judged):
    made = PATH + "class C:\n    def __init__(self): self.root = pathlib.Path()\n"
    files = {
        "core/a.py": "import u, w\ndef run(): return w.f(u.C())\n",
        "u.py": made,
        "w.py": "import z\ndef f(a): return a.root.exists(), z.g(a)\n",
        "z.py": "def g(a): a.root.name",
    }
    assert rules(check(tmp_path, files, cache=True)) == ["filesystem"]
    judged.clear()
    assert rules(check(tmp_path, {"u.py": PADDING + made}, cache=True)) == ["filesystem"]
    assert judged == {"u"}
    assert rules(check(tmp_path, {"z.py": "def g(a): a.root.stat()"}, cache=True)) == ["filesystem"] * 2


CASES = [
    case
    for file in sorted(Path(__file__).with_name("cases").glob("*.txt"))
    for case in read_cases(file)
    if len(case[1]) > 1 and random.Random(case[0]).random() < 0.125
]
"""An eighth of those with several files, to keep this quick."""


@pytest.mark.parametrize(("name", "files", "policy"), CASES, ids=[case[0] for case in CASES])
def test_padding_and_dropping_lines_leaves_a_cached_run_equal_to_an_uncached_one(
    tmp_path, name, files, policy
):
    chance = random.Random(name)
    check(tmp_path, files, policy, cache=True)
    path = chance.choice([path for path in files if path.endswith(".py")])
    lines = files[path].splitlines(keepends=True)
    kept = [line for line in lines if not line.startswith("  ") or chance.random() < 0.8]
    for text in (PADDING + files[path], "".join(kept), files[path]):
        assert outcome(tmp_path, path, text, cache=True) == outcome(tmp_path, path, text, cache=False)


def outcome(root, path, text, *, cache):
    (root / path).write_text(text, encoding="utf-8")
    try:
        return guards.check(root, cache=cache)
    except guards.PolicyError as error:
        return error.problems
