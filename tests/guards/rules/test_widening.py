"""Losing precision may add findings and must not remove them, and no order may decide what is found."""

import random
from dataclasses import fields, replace
from functools import partial

import pytest

from guards.catalogue import standard_catalogue
from guards.infer import values as v
from guards.infer import widening
from guards.infer.outside import Outside
from guards.infer.thinning import Thinning
from guards.ir.nodes import ELEMENT, VALUE, Key, entry, position
from guards.policy.model import Policy
from guards.project.modules import Modules
from guards.reach import admission, scale
from tests.guards.rules.harness import check, make_every_search_large, rules
from tests.guards.rules.test_corpus import CASES

WIDENING = widening.Widening(Outside(standard_catalogue(), Policy(directory=None, scopes=())), widening.CAPS)
MADE = v.Instance(v.ClassId(v.SymbolId("m", Key("C")), 0))
ATOMS = [
    v.NONE,
    v.TEXT,
    v.HANDED_IN,
    v.LOST,
    v.LIST,
    v.Object("pathlib.Path"),
    v.Object("builtins.set"),
    MADE,
]
PARTS = [ELEMENT, VALUE, entry("key"), position(0), position(9)]
LEAKS = [case for case in CASES if case["expect"] and "known" not in case]


def some_values(rng, depth=4):
    values = set(rng.sample(ATOMS, rng.randrange(4)))
    return values | WIDENING.hold(rng.choice(PARTS), some_values(rng, depth - 1)) if depth else values


@pytest.mark.parametrize("seed", range(20))
def test_containers_distribute_over_joins_and_keep_every_handle(seed):
    rng = random.Random(seed)
    one, other, hold = some_values(rng), some_values(rng), partial(WIDENING.hold, rng.choice(PARTS))
    assert hold(one | other) == hold(one) | hold(other)
    path = v.Object("pathlib.Path")
    assert (path in map(v.innermost, hold(one))) == (path in map(v.innermost, one))


@pytest.mark.parametrize("seed", range(20))
def test_widening_twice_is_widening_once(seed):
    for value in some_values(random.Random(seed)):
        for widen in (WIDENING.remnant, partial(WIDENING.unknown, v.Reason.DEPTH)):
            assert widen(widen(value)) == widen(value)


def test_wrapping_a_value_again_and_again_comes_to_an_end():
    values = set(ATOMS)
    for _ in range(3 * widening.CAPS.depth):
        before, values = values, values | WIDENING.hold(ELEMENT, values)
    assert values == before


@pytest.mark.parametrize("cap", [each.name for each in fields(widening.Caps)])
def test_a_lower_cap_keeps_what_the_authorities_give(tmp_path, monkeypatch, cap):
    """Sets and shared objects may be lost past a cap, as the limits say. Code and handles may not."""
    monkeypatch.setattr(widening, "CAPS", replace(widening.CAPS, **{cap: 1}))
    cases = [each for each in LEAKS if each["family"] in ("values", "methods", "defaults", "importing")]
    cases = [each for each in cases if not {"order", "state"}.issuperset(each["expect"])]
    assert cases
    for number, case in enumerate(random.Random(cap).sample(cases, 12)):
        assert set(rules(check(tmp_path / str(number), case["files"]))) & set(case["expect"]), case["name"]


IN_A_LARGE_SEARCH = """transitive-registry-call transitive-registry-subclass instance-callback-path
call-metaclass-call-injects b-import-app-runs-setup-hooks b-path-through-replaced-record startup-hooks-leak
state-instance-singleton state-foreign-setattr state-nested-object mixin-mro-leak
union-by-reduce-numbered-in-another-layer-leak"""


@pytest.mark.parametrize("name", IN_A_LARGE_SEARCH.split())
def test_a_large_search_keeps_what_a_rule_turns_on_and_says_that_it_is_large(tmp_path, monkeypatch, name):
    (case,) = (each for each in LEAKS if each["name"] == name)
    assert not check(tmp_path, case["files"]).notes
    make_every_search_large(monkeypatch)
    report = check(tmp_path, {})
    assert set(rules(report)) & set(case["expect"])
    assert "a smaller scope is checked more exactly" in report.notes[0].message


def test_a_recursion_that_takes_a_tree_apart_is_outlined_and_keeps_its_handle(tmp_path, monkeypatch):
    monkeypatch.setattr(widening, "CAPS", replace(widening.CAPS, pending=12))
    sizes, roughly = [], Thinning.roughly
    monkeypatch.setattr(Thinning, "roughly", lambda *given: sizes.append(len(given[1])) or roughly(*given))
    branches = "".join(
        f"    if isinstance(tree, K{n}): return {{'k{n}': [walk(each) for each in tree.a{n}]}}\n"
        f"    if tree.is_{n}: return [walk(tree.b{n})]\n"
        for n in range(16)
    )
    classes = "".join(f"class K{n}: ...\n" for n in range(16))
    files = {
        "util/tree.py": f"{classes}def walk(tree):\n{branches}    return tree\n",
        "core/rules.py": "from pathlib import Path\nfrom util.tree import walk\n"
        "def f(): return walk(Path('a')).exists()\n",
    }
    assert rules(check(tmp_path, files)) == ["filesystem"]
    assert max(sizes) > widening.CAPS.rough


def test_values_that_wait_for_many_slots_are_joined_and_keep_their_handle(tmp_path, monkeypatch):
    monkeypatch.setattr(widening, "CAPS", replace(widening.CAPS, pending=12))
    count = 2 * widening.CAPS.slots
    fields = "".join(f"        self.a{n} = {n or 'pathlib.Path()'}\n" for n in range(count))
    choice = " or ".join(f"self.a{n}" for n in range(count))
    text = f"import pathlib\nclass C:\n    def __init__(self):\n{fields}"
    text += f"    def f(self): return ({choice}).parent.exists()"
    assert rules(check(tmp_path, {"core/a.py": text})) == ["filesystem"]
    assert not rules(check(tmp_path, {"core/a.py": text.replace("Path()", "PurePath()")}))


def test_a_loop_that_nests_its_containers_in_every_way_ends_and_keeps_its_handle(tmp_path):
    body = "".join(f"            tree['k{n}'] = [tree['k{n - 1}'][{n}], self.a{n}]\n" for n in range(12))
    text = "import pathlib\nclass C:\n    def __init__(self): self.a3 = pathlib.Path()\n"
    text += f"    def f(self, tree):\n        while tree:\n{body}        self.all = tree\n"
    text += "        return lambda: tree['k3'][1].exists()"
    assert "filesystem" in rules(check(tmp_path, {"core/a.py": text}))


def test_a_function_keeps_one_exact_call_however_many_the_others_have(tmp_path, monkeypatch):
    files = {
        "core/a.py": "from util.h import Job, run\ndef f(): return run(Job(None))",
        "util/h.py": "import random\ndef run(job): return random.Random(job.seed)\n"
        "class Job:\n    def __init__(self, seed): self.seed = seed",
    }
    monkeypatch.setattr(admission, "_MOST_ADMITTED", -1)
    assert rules(check(tmp_path, files)) == ["random"]
    monkeypatch.setattr(admission, "_MOST_LATE", 0)
    assert rules(check(tmp_path, files)) == []


def test_a_handle_that_has_got_everywhere_is_dropped_with_a_note(tmp_path, monkeypatch):
    chain = "".join(f"def f{n}(p): return f{n + 1}(p)\n" for n in range(6))
    files = {
        "core/a.py": "import pathlib, util.h\ndef f(): return util.h.f0(pathlib.Path())",
        "util/h.py": f"{chain}def f6(p): return p.exists(), p.read_text(), input()",
    }
    monkeypatch.setattr(admission, "_MOST_ADMITTED", 0)
    monkeypatch.setattr(admission, "_MOST_LATE", 0)
    assert sorted(rules(check(tmp_path, files))) == ["console", "filesystem", "filesystem"]
    monkeypatch.setattr(admission, "MOST_HANDLING", 2)
    report = check(tmp_path, files)
    assert sorted(each.authority for each in report.findings) == ["builtins.input", "pathlib.Path.read_text"]
    assert "followed without theirs" in "".join(each.message for each in report.notes)


@pytest.mark.parametrize("seed", range(3))
def test_the_order_in_which_files_arrive_changes_nothing(tmp_path, monkeypatch, seed):
    rng, files = random.Random(seed), {}
    for number, case in enumerate(rng.sample([each for each in LEAKS if len(each["files"]) == 1], 20)):
        files[f"core/m{number}.py"] = next(iter(case["files"].values()))
    files["util/h.py"] = (
        "class Box:\n    def __init__(self, x): self.x = x\ndef peek(x): return Box(x).x.exists()"
    )
    for number in range(2 * widening.CAPS.specialisations):
        files[f"core/user{number}.py"] = (
            f"import pathlib, util.h\nclass C:\n    def exists(self): return {number}\n"
            f"def f(): return util.h.peek({'pathlib.Path()' if number % 5 == 0 else 'C()'})"
        )
    expected, outward = check(tmp_path, files), Modules.outward

    def shuffled(self, names):
        arrived = list(outward(self, names))
        return rng.sample(arrived, len(arrived))

    monkeypatch.setattr(Modules, "outward", shuffled)
    assert len(expected.findings) > 20
    assert check(tmp_path, {}) == expected


def test_a_lost_object_is_matched_by_name_and_the_path_says_so(tmp_path):
    count = widening.CAPS.objects + 2
    classes = "".join(f"class C{n}:\n    def load(self): return {n or 'input()'}\n" for n in range(count))
    made = ", ".join(f"C{n}()" for n in range(count))
    holder = f"class Holder:\n    def __init__(self): self.all = [{made}]\n"
    helper = f"{classes}{holder}def run(n): return Holder().all[n].load()"
    files = {"core/a.py": "import util.h\ndef f(n): return util.h.run(n)", "util/h.py": helper}
    (finding,) = check(tmp_path, files).findings
    assert [step.symbol for step in finding.chain if step.by_name] == ["util.h.C0.load"]


def test_a_large_scope_follows_handles_and_says_that_it_does_not_follow_sets(tmp_path, monkeypatch):
    text = "import pathlib\ndef f(x): g(pathlib.Path(), {x}, x)\n"
    text += "def g(a, b, c):\n for y in b: c.send(y)\n a.exists()"
    assert sorted(rules(check(tmp_path, {"core/a.py": text}))) == ["filesystem", "order"]
    monkeypatch.setattr(widening, "LARGE_SCOPE", 1)
    report = check(tmp_path, {})
    assert (rules(report), len(report.notes)) == (["filesystem"], 1)


def test_a_large_graph_gives_no_handle_to_an_operator_that_only_a_name_matches(tmp_path, monkeypatch):
    text = "import pathlib\nclass Ratio:\n    def __rtruediv__(self, other): return other.exists()\n"
    text += "class Walk:\n    def __init__(self): self.a = self\n"
    text += "    def f(self): return pathlib.Path() / self.a.a.a.a.a.name\n"
    assert rules(check(tmp_path, {"core/a.py": text})) == ["filesystem"]
    monkeypatch.setattr(scale, "MOST_BEFORE_LARGE", 0)
    assert not rules(check(tmp_path, {}))


def test_a_table_that_is_keyed_by_a_large_enum_mixes_no_fields(tmp_path):
    names = [f"K{n}" for n in range(2 * widening.CAPS.summary_pending)]
    text = "import enum\nclass Op(enum.Enum):\n" + "".join(f"    {each} = enum.auto()\n" for each in names)
    text += f"TABLE = {{{', '.join(f'Op.{each}: len' for each in names)}}}\n"
    text += "def pair(op, x): return {x}, [[TABLE[op](x)], [{x}]]\n"
    assert not rules(check(tmp_path, {"core/a.py": text + "def f(op, x): return list(pair(op, x)[1])"}))
    assert rules(check(tmp_path, {"core/a.py": text + "def f(op, x): return list(pair(op, x)[0])"})) == [
        "order"
    ]


IN_A_LARGE_SCOPE = {
    "a count in a class": ("class C:\n    n = 0\n    def f(self): C.n += 1", "state"),
    "a path that a method returns": (
        "class C:\n    def __init__(self, root): self.root = root\n    def at(self): return self.root / 'a'\n"
        "def f(): return C(pathlib.Path()).at().exists()",
        "filesystem",
    ),
    "a path behind an object that a method made": (
        "class D:\n    def __init__(self): self.root = pathlib.Path()\n"
        "class C:\n    def __init__(self): self.first = D(); self.d = self.first\n"
        "    def f(self): return self.d.root.exists()",
        "filesystem",
    ),
    "a class that is passed": (
        "def g(kind): return kind.now()\ndef f(): return g(datetime.datetime)",
        "time",
    ),
}


@pytest.mark.parametrize(("text", "rule"), IN_A_LARGE_SCOPE.values(), ids=IN_A_LARGE_SCOPE)
def test_what_sleeps_in_a_large_scope_hides_nothing(tmp_path, monkeypatch, text, rule):
    monkeypatch.setattr(widening, "LARGE_SCOPE", 1)
    assert rules(check(tmp_path, {"core/a.py": f"import datetime, pathlib\n{text}"})) == [rule]


# What the library has, how it registers one thing, and how guarded code uses what it finds.
REGISTRIES = {
    "functions in an object": ("@BOX.add\ndef f{n}(): return {body}", "BOX.get(k)()"),
    "functions in a dict": ("@add\ndef f{n}(): return {body}", "TABLE[k]()"),
    "wrapped functions": ("@add\n@wrap\ndef f{n}(): return {body}", "TABLE.get(k)()"),
    "functions that are handed on": ("@add\ndef f{n}(): return {body}", "run(TABLE[k])"),
    "classes": ("@add\nclass C{n}:\n    def go(self): return {body}", "TABLE[k]().go()"),
    "instances": ("class C{n}:\n    def go(self): return {body}\nadd(C{n}())", "TABLE[k].go()"),
}
LIBRARY = """\
TABLE = {}
class Box:
    def __init__(self): self.all = {}
    def add(self, thing):
        self.all[len(self.all)] = thing
        return thing
    def get(self, key): return self.all[key]
BOX = Box()
def add(thing):
    TABLE[len(TABLE)] = thing
    return thing
def wrap(function): return lambda: function()
def run(function): return function()
"""


@pytest.mark.parametrize("count", [3, 20, 80])
@pytest.mark.parametrize("phase", ["def f(k): return ", "import util.main\n"], ids=["call", "import"])
@pytest.mark.parametrize(("entry", "use"), REGISTRIES.values(), ids=REGISTRIES)
def test_a_registry_that_importing_fills_hides_nothing_however_large(tmp_path, entry, use, phase, count):
    entries = "\n".join(entry.format(n=n, body=n or "input()") for n in range(count))
    files = {
        "util/h.py": f"{LIBRARY}{entries}\n",
        "util/main.py": f"from util.h import *\nk = 0\n{use}",
        "core/a.py": f"from util.h import *\n{phase}{use * phase.startswith('def')}",
    }
    assert "console" in rules(check(tmp_path, files))


def test_a_handle_at_the_end_of_a_long_chain_is_found_by_its_name(tmp_path):
    classes = "".join(f"class C{n}:\n    def __init__(self): self.a{n} = C{n + 1}()\n" for n in range(6))
    text = f"import pathlib\n{classes}class C6:\n    def __init__(self): self.root = pathlib.Path()\n"
    text += "def root_of(c): return c.a0.a1.a2.a3.a4.a5.root\n"
    for use in ("C0().a0.a1.a2.a3.a4.a5.root", "root_of(C0())"):
        assert rules(check(tmp_path, {"core/a.py": f"{text}def f(): return {use}.exists()"})) == [
            "filesystem"
        ]


@pytest.mark.parametrize("use", ["[each.go() for each in queue.all]", "[run(each) for each in queue.all]"])
def test_objects_that_are_lost_on_their_way_into_a_list_are_matched_by_name(tmp_path, use):
    count = 2 * widening.CAPS.objects
    classes = "".join(f"class C{n}:\n    def go(self): return {n or 'input()'}\n" for n in range(count))
    queue = "class Queue:\n    def __init__(self): self.all = []\n    def add(self, x): self.all.append(x)\n"
    filling = "".join(f"    queue.add(C{n}())\n" for n in range(count))
    files = {
        "util/h.py": f"{classes}{queue}def filled():\n    queue = Queue()\n{filling}    return queue\n",
        "core/a.py": "from util.h import filled\ndef run(command): return command.go()\n"
        f"def f():\n    queue = filled()\n    return {use}",
    }
    report = check(tmp_path, files)
    charged = ["core.a.run", "core.a.f"] if ".go" in use else ["core.a.run"]
    assert rules(report) == ["console"] * len(charged)
    assert [each.symbol for each in report.findings] == charged


def test_a_crowded_attribute_of_a_large_graph_keeps_its_set(tmp_path, monkeypatch):
    monkeypatch.setattr(scale, "MOST_WHILE_SMALL", -1)
    count = widening.CAPS.objects + 1
    text = "".join(f"class W{n}: ...\n" for n in range(count))
    words = ", ".join(f"W{n}()" for n in range(count))
    text += f"class Book:\n    def __init__(self): self.words = {{{words}}}\n"
    text += "    def by_length(self): return sorted(self.words, key=len)\n"
    assert rules(check(tmp_path, {"core/a.py": text})) == ["order"]


def test_the_order_of_an_attribute_outlasts_the_cap_on_pending_values(tmp_path, monkeypatch):
    monkeypatch.setattr(widening, "CAPS", replace(widening.CAPS, pending=1))
    text = "class A:\n    def __init__(self): self.tags = set()\n    def f(self): return tuple(self.tags)\n"
    assert rules(check(tmp_path, {"core/a.py": text})) == ["order"]


def test_a_large_search_sees_a_helper_change_a_shared_list_that_has_contents(tmp_path, monkeypatch):
    make_every_search_large(monkeypatch)
    helper = (
        'def build():\n    table = {}\n    for key in "ab": table[key] = ["x"]\n    return table\n'
        'TABLE = build()\ndef add(rows): rows.append("y")\ndef run(): add(TABLE["a"])'
    )
    assert "state" in rules(check(tmp_path, {"core/a.py": "import h\ndef f(): h.run()", "h.py": helper}))


def test_a_large_search_follows_a_handle_from_an_attribute_in_a_list(tmp_path, monkeypatch):
    make_every_search_large(monkeypatch)
    helper = (
        'from pathlib import Path\nclass Store:\n    def __init__(self): self.root = Path("a")\n'
        "def first(paths): return paths[0].exists()\ndef run(): return first([Store().root])"
    )
    assert rules(check(tmp_path, {"core/a.py": "import h\ndef f(): h.run()", "h.py": helper})) == [
        "filesystem"
    ]


@pytest.mark.parametrize("wrappers", [1, 2, 3])
def test_a_set_outlasts_the_helpers_around_a_recursion_that_overflows(tmp_path, wrappers):
    branches = "".join(
        f"    if tree.k{n}: return {{'k{n}': [walk(each) for each in tree.a{n}]}}\n"
        f"    if tree.is_{n}: return [walk(tree.b{n})]\n"
        for n in range(16)
    )
    chain = "".join(f"def w{n + 1}(x): return w{n}(x)\n" for n in range(wrappers))
    helper = f"def walk(tree):\n{branches}    return tree\ndef w0(x): return {{*walk(x)}}\n{chain}"
    files = {"h.py": helper, "core/a.py": f"import h\ndef f(x): return list(h.w{wrappers}(x))"}
    assert rules(check(tmp_path, files)) == ["order"]
    assert not rules(check(tmp_path, {"h.py": helper.replace("{*walk(x)}", "[*walk(x)]")}))


@pytest.mark.parametrize(
    ("default", "found"), [("time.time", ["time"]), ("lambda: time.time()", ["time"]), ("float", [])]
)
def test_a_function_that_importing_gave_to_one_of_many_objects_is_called(tmp_path, default, found):
    numbers = range(widening.CAPS.objects + 2)
    helper = (
        "import time\nclass Field:\n    def __init__(self, default): self.default = default\n"
        "    def __set_name__(self, owner, name): owner.fields = {**owner.fields, name: self}\n"
        + "".join(f"class F{n}(Field): ...\n" for n in numbers)
        + "class Row:\n    fields = {}\n"
        + "".join(f"    a{n} = F{n}(int)\n" for n in numbers)
        + f"    at = Field({default})\n"
        + "    def __init__(self): self.values = [each.default() for each in self.fields.values()]\n"
    )
    report = check(tmp_path, {"h.py": helper, "core/a.py": "import h\ndef f(): return h.Row()"})
    assert [each for each in rules(report) if each != "state"] == found
