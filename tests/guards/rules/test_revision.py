"""A kept graph is reused exactly when the edits leave the search as it was, and gives the same report."""

import ast
import random
from pathlib import Path

import pytest

import guards
from guards.gate import engine
from guards.infer import widening
from guards.policy.reading import load_policy
from guards.reach import memory, pursuit, suspects
from tests.guards.rules.harness import POLICY, check, read_cases, rules

FILES = {
    "core/a.py": """\
import pathlib
from core import b
class Store:
    def __init__(self):
        self.root = pathlib.PurePath()
    def load(self, keys):
        found = b.Box(list({*keys}))
        return found, self.root.exists()
""",
    "core/b.py": """\
TABLE = {}
class Box:
    def __init__(self, value):
        self.value = value
def fill(key):
    TABLE[key] = 1
def size(key):
    return len(key)
""",
}
LOAD = "        found ="

# The file, the text that is replaced, what takes its place, and the rules that are newly broken.
LOCAL = {
    "a comment above": ("a", "import pathlib", "# moved\n\nimport pathlib", []),
    "a new function": ("b", "TABLE = {}", "def ask(): return input()\nTABLE = {}", ["console"]),
    "a new method": ("b", "class Box:", "class Box:\n    def ask(self): return input()", ["console"]),
    "a function that is gone": ("b", "def size(key):\n    return len(key)", "", []),
    "a use before an instance and a set": ("a", LOAD, f"        print(keys)\n{LOAD}", ["console"]),
    "an import and its use": (
        "b",
        "def size(key):",
        "import time\ndef size(key):\n    time.time()",
        ["time"],
    ),
    "a read of what is changed": ("b", "len(key)", "key is TABLE", ["state"]),
    "a call of a root": ("a", LOAD, f"        b.size(1)\n{LOAD}", []),
    "a store that nothing reads": ("a", LOAD, f"        self.count = 1\n{LOAD}", []),
}
STEERING = {
    "a store that is read": ("a", "PurePath()", "Path()", ["filesystem"]),
    "a handle that is passed": (
        "b",
        "len(key)",
        "stat(key)\ndef stat(p): p.stat()\ndef f(): stat(Path())\nfrom pathlib import Path",
        ["filesystem"],
    ),
    "a method that something waits for": (
        "a",
        "    def load",
        "    @property\n    def root(self): return pathlib.Path()\n    def load",
        ["filesystem"],
    ),
    "a new writer": ("a", LOAD, f"        b.TABLE.clear()\n{LOAD}", ["state"]),
}


@pytest.fixture
def reused(monkeypatch):
    """For each kept graph that was looked at, whether it was used."""
    outcomes, revised = [], memory.revised

    def watched(*arguments):
        found = revised(*arguments)
        outcomes.append(found is not None)
        return found

    monkeypatch.setattr(memory, "revised", watched)
    return outcomes


@pytest.fixture(params=["small", "large"])
def size(request, monkeypatch):
    if request.param == "large":
        monkeypatch.setattr(widening, "LARGE_SCOPE", 0)


def audit(root, *, cache):
    return engine.audit(load_policy(root / "authority-guard.toml"), options=engine.Options(cache=cache))


def edit(root, name, old, new):
    """The rules that the edit adds."""
    before = rules(check(root, FILES, cache=True))
    path = f"core/{name}.py"
    assert old in FILES[path]
    report = check(root, {path: FILES[path].replace(old, new)}, cache=True)
    assert report == guards.check(root, cache=False)
    return sorted({each for each in rules(report) if rules(report).count(each) > before.count(each)})


@pytest.mark.usefixtures("size")
@pytest.mark.parametrize(("name", "old", "new", "added"), LOCAL.values(), ids=LOCAL)
def test_an_edit_that_steers_nothing_keeps_the_graph(tmp_path, reused, name, old, new, added):
    assert edit(tmp_path, name, old, new) == added
    assert reused == [True]


@pytest.mark.usefixtures("size")
@pytest.mark.parametrize(("name", "old", "new", "added"), STEERING.values(), ids=STEERING)
def test_an_edit_that_steers_the_search_has_it_run_again(tmp_path, reused, name, old, new, added):
    assert edit(tmp_path, name, old, new) == added
    assert reused == [False]


@pytest.mark.parametrize(
    ("before", "after", "broken"),
    [
        ("", "LIMIT = 3", []),
        ("", "NAME = input()", ["console"]),
        ("NAME = input()", "", []),
        ("print()", "open('x')\nprint()", ["console", "filesystem"]),
    ],
)
def test_a_statement_that_importing_runs_may_come_or_go(tmp_path, reused, before, after, broken):
    check(tmp_path, {"core/a.py": "import lib\n", "lib.py": f"SIZE = 1\n{before}\n"}, cache=True)
    report = check(tmp_path, {"lib.py": f"SIZE = 1\n{after}\n"}, cache=True)
    assert report == guards.check(tmp_path, cache=False)
    assert sorted(rules(report)) == broken
    assert reused == [True]


def test_a_graph_outlives_the_answers_that_another_run_outdates(tmp_path, reused):
    check(tmp_path, FILES, cache=True)
    edited = FILES["core/b.py"].replace("len(key)", "input(key)")
    (tmp_path / "core/b.py").write_text(edited)
    audit(tmp_path, cache=True)
    assert "console" in rules(guards.check(tmp_path))
    assert reused == [True]


def test_a_graph_outlives_the_tidying_of_the_cache(tmp_path, reused, monkeypatch):
    monkeypatch.setattr("guards.project.cache._SPARE_BYTES", 0)
    monkeypatch.setattr("guards.infer.snapshot._READ_FOR_ONE_DERIVED", 0)  # as in a large project
    check(tmp_path, FILES, cache=True)
    for lines in (1, 2, 3):
        check(tmp_path, {"core/b.py": "\n" * lines + FILES["core/b.py"]}, cache=True)
    assert reused == [True] * 3


STATEMENTS = [
    "print(1)",
    "import time",
    "list({1, 2})",
    "self.extra = 1",
    "self.extra()",
    "return None",
    "def inner(): return input()",
]
CASES = [
    case for file in sorted(Path(__file__).with_name("cases").glob("*.txt")) for case in read_cases(file)
]


def mutated(text, chance):
    """With one statement added or dropped, in any function, class or module."""
    statements = [each for each in ast.walk(ast.parse(text)) if isinstance(each, ast.stmt)]
    lines = text.splitlines()
    own = [each for each in statements if not lines[each.lineno - 1][: each.col_offset].strip()]
    chosen = chance.choice(own)
    first = min(each.lineno for each in (chosen, *getattr(chosen, "decorator_list", ()))) - 1
    added = chance.choice([*STATEMENTS, "pass", "pass"])
    lines[first : chosen.end_lineno if added == "pass" else first] = [" " * chosen.col_offset + added]
    return "\n".join(lines) + "\n"


def outcome(run, root, *, cache):
    try:
        return run(root, cache=cache)
    except guards.PolicyError as error:
        return error.problems


@pytest.mark.usefixtures("size")
@pytest.mark.parametrize("seed", range(4))
def test_after_any_statement_comes_or_goes_a_kept_graph_gives_what_a_new_one_does(tmp_path, reused, seed):
    chance = random.Random(seed)
    for number, (_, files, policy) in enumerate(chance.sample(CASES, 5)):
        root, run = tmp_path / str(number), chance.choice([guards.check, guards.check, audit])
        if check(root, files, policy, cache=True).errors:
            continue
        texts = {path: text for path, text in files.items() if path.endswith(".py") and text.strip()}
        for path in chance.choices(sorted(texts), k=4):
            try:
                texts[path] = mutated(texts[path], chance)
            except (SyntaxError, IndexError):  # it is newer than this Python, or has no statement
                continue
            (root / path).write_text(texts[path], encoding="utf-8")
            assert outcome(run, root, cache=True) == outcome(run, root, cache=False)
    assert True in reused


SEARCHED = {
    "core/a.py": "from lib import table\ndef rate(key): return table.RATES[key]\n",
    "lib/table.py": "RATES = {}\nFEES = {}\n",
    "app/admin.py": """\
from lib import table
def size(rows): return len(rows)
def clear(rows): rows.clear()
def report(): return size(table.RATES), clear(table.FEES)
""",
}


@pytest.mark.parametrize(
    ("path", "old", "new", "broken", "is_kept"),
    [
        ("app/admin.py", "def size", "def added(): return 1\ndef size", [], True),
        ("core/a.py", "return table", "return abs(key), table", [], True),
        ("app/admin.py", "return len(rows)", "return rows.pop(1)", ["state"], False),
        ("core/a.py", "RATES", "FEES", ["state"], False),
    ],
)
def test_a_search_for_writers_is_kept_too(tmp_path, monkeypatch, path, old, new, broken, is_kept):
    assert not rules(check(tmp_path, SEARCHED, cache=True))
    searches, followed = [], pursuit._followed
    monkeypatch.setattr(pursuit, "_followed", lambda *given: searches.append(1) or followed(*given))
    report = check(tmp_path, {path: SEARCHED[path].replace(old, new)}, cache=True)
    assert (rules(report), not searches) == (broken, is_kept)
    assert report == guards.check(tmp_path, cache=False)


BOTH_SEARCHES = '[[scope]]\nmodules = ["core"]\nallow-import-time = ["core.rules"]\n'
CLOCK = "import time\nclass C:\n    def now(self): return time.time()\n"
NAMED = "import time\nclass D:\n    def __set_name__(self, owner, name): time.time()\n"
# The policy, the guarded code, the library, its edit, and the rules before and after that.
AFAR = {
    "a global that both searches reach is renamed": (
        BOTH_SEARCHES,
        "import lib\ndef f(): return lib.RATES",
        "RATES = {'a': 1}",
        ("RATES", "PRICES"),
        ([], ["unproven"]),
    ),
    "a lambda is no longer kept": (
        BOTH_SEARCHES,
        "from lib import keep, C\nX = keep([lambda: C()])\ndef f(c): return c.now()",
        f"{CLOCK}keep = list",
        ("= list", "= len"),
        (["time"], []),
    ),
    "a class loses its earlier namesake": (
        POLICY,
        "import lib",
        f"{NAMED}Row = None\nclass Row:\n    x = D()",
        ("Row = None", ""),
        (["time"], ["time"]),
    ),
}


@pytest.mark.parametrize(("policy", "code", "library", "change", "broken"), AFAR.values(), ids=AFAR)
def test_an_edit_to_a_library_leaves_nothing_stale(tmp_path, policy, code, library, change, broken):
    before = check(tmp_path, {"core/rules.py": code, "lib.py": library}, policy, cache=True)
    after = check(tmp_path, {"lib.py": library.replace(*change)}, policy, cache=True)
    assert after == guards.check(tmp_path, cache=False)
    assert (rules(before), rules(after)) == broken


ANY_METHOD = """\
class Other: pass
class Base:
    def go(self): input()
class Empty: pass
class Hiding(Base):
    def go(self): pass
def run(name):
    Empty(), Hiding()
    return getattr(Other.__mro__[1], name)()
"""
SIBLINGS = """\
class Mixin:
    def run(self): self.step()
    def step(self): pass
class Sibling: pass
class Quiet(Mixin, Sibling): pass
class Loud(Mixin):
    def step(self): input()
def run(name):
    Loud()
    Quiet().run()
"""
BOXED = {
    "core/a.py": "import lib\ndef f(): return lib.STORE.box.size",
    "lib.py": """\
class Box:
    size = 0
    def other(self): pass
class Store:
    def __init__(self): self.box = Box()
STORE = Store()
""",
    "keep.py": "import lib\nclass Keeper:\n    def __init__(self): self.kept = lib.STORE.box",
    "app.py": "import keep\ndef grow(): keep.Keeper().kept.size = 2",
}
CALLER = {"core/a.py": "import lib\ndef f(name): return lib.run(name)"}
# The files, the one that is edited, and an edit that changes the verdict.
UNASKED = {
    "a computed name finds a class's first method": (
        CALLER | {"lib.py": ANY_METHOD},
        "lib.py",
        ("Empty: pass", "Empty:\n    def ask(self): open('a')"),
    ),
    "a computed name finds a method that was hidden": (
        CALLER | {"lib.py": ANY_METHOD},
        "lib.py",
        ("def go(self): pass", "def stay(self): pass"),
    ),
    "a search for writers looks up a member by itself": (BOXED, "lib.py", ("other", "__get__")),
}


def assert_followed_both_ways(root, files, path, change):
    versions = files, files | {path: files[path].replace(*change)}
    for folder, (first, second) in {"on": versions, "back": versions[::-1]}.items():
        before, after = (check(root / folder, each, cache=True) for each in (first, second))
        assert after == guards.check(root / folder, cache=False)
        assert rules(after) != rules(before)


@pytest.mark.parametrize(("files", "path", "change"), UNASKED.values(), ids=UNASKED)
def test_an_edit_steers_the_search_though_no_operation_waits_for_it(tmp_path, files, path, change):
    assert_followed_both_ways(tmp_path, files, path, change)


def test_a_sibling_that_gets_a_mixins_method_steers_a_coarse_search(tmp_path, monkeypatch):
    monkeypatch.setattr("guards.reach.admission._MOST_ADMITTED", -1)
    monkeypatch.setattr("guards.reach.admission._MOST_LATE", 0)
    change = "Sibling: pass", "Sibling:\n    def run(self): pass"
    assert_followed_both_ways(tmp_path, CALLER | {"lib.py": SIBLINGS}, "lib.py", change)


def test_a_new_method_keeps_the_graph_though_a_computed_name_may_be_any(tmp_path, reused):
    text = "class Box:\n    def size(self): return 1\n"
    text += "def f(name): return Box(), getattr(Box.__mro__[1], name)()"
    check(tmp_path, {"core/a.py": text}, cache=True)
    report = check(
        tmp_path, {"core/a.py": text.replace("Box:", "Box:\n    def ask(self): input()")}, cache=True
    )
    assert (rules(report), reused) == (["console"], [True])


def test_a_first_method_keeps_the_graph_of_a_search_that_is_too_large_to_guess(tmp_path, reused, monkeypatch):
    monkeypatch.setattr("guards.reach.scale.MOST_WHILE_SMALL", -1)
    check(tmp_path, CALLER | {"lib.py": ANY_METHOD}, cache=True)
    edited = ANY_METHOD.replace("Empty: pass", "Empty:\n    def ask(self): input()")
    report = check(tmp_path, CALLER | {"lib.py": edited}, cache=True)
    assert (report, reused[:1]) == (guards.check(tmp_path, cache=False), [True])


def test_a_new_suspect_counts_towards_the_cap_of_a_kept_search(tmp_path, monkeypatch):
    sizes, pursue = [], suspects.pursue
    monkeypatch.setattr(
        suspects, "pursue", lambda *given: sizes.append((found := pursue(*given)).size) or found
    )
    check(tmp_path, SEARCHED, cache=True)
    check(tmp_path, {"app/admin.py": f"{SEARCHED['app/admin.py']}def rates(): table.RATES\n"}, cache=True)
    guards.check(tmp_path, cache=False)
    before, kept, new = sizes
    assert before < kept == new
