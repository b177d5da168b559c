"""The cache may cost time. It never changes a verdict."""

import json
import os
import random
import shutil
import subprocess
import sys

import msgspec
import pytest

import guards
from guards.gate import engine, verdict
from guards.infer.answers import Answers
from guards.policy.reading import load_policy
from guards.project import cache, parsers
from guards.project.cache import Cache
from guards.reach.graph import node_for
from tests.guards.rules.harness import POLICY, check, rules, write

LEAK = "import time\ndef now(): return time.time()\n"
FILES = {"core/a.py": "from util.clock import now\ndef f(): return now()\n", "util/clock.py": LEAK}
COMMAND = [sys.executable, "-m", "guards", "check"]


def cached(root, files=(), policy=POLICY):
    return check(root, dict(files), policy, cache=True)


def entries(root):
    return [file for file in (root / cache.FOLDER).iterdir() if len(file.name) == 40]


def test_an_unchanged_project_is_neither_parsed_nor_linked(tmp_path, monkeypatch):
    first = cached(tmp_path, FILES)
    monkeypatch.delattr(parsers, "Parsers")
    monkeypatch.delattr(Answers, "effects")
    assert cached(tmp_path) == first


def test_an_edit_is_judged_again_only_where_it_matters(tmp_path, monkeypatch):
    cached(tmp_path, FILES | {"core/b.py": "def g(): return 1\n"})
    judged, derive = set(), Answers._derive
    monkeypatch.setattr(
        Answers, "_derive", lambda self, point: judged.add(node_for(point).module) or derive(self, point)
    )
    assert rules(cached(tmp_path, {"core/b.py": "def g(): return input()\n"})) == ["time", "console"]
    assert judged - {""} == {"core.b"}


def test_only_what_is_reached_is_parsed(tmp_path, monkeypatch):
    parsed, submit = [], parsers.Parsers.submit
    monkeypatch.setattr(
        parsers.Parsers, "submit", lambda *arguments: parsed.append(arguments[2]) or submit(*arguments)
    )
    check(
        tmp_path,
        FILES | {f"app/m{n}.py": f"from util.clock import now\nN = now() + {n}\n" for n in range(20)},
    )
    assert sorted(parsed) == sorted(text.encode() for text in FILES.values())


def test_an_edit_that_keeps_size_and_time(tmp_path):
    pure = "import time\ndef now(): return 100 + 20000\n"
    assert len(pure) == len(LEAK)
    assert cached(tmp_path, FILES | {"util/clock.py": pure}).ok
    file = tmp_path / "util/clock.py"
    before = file.stat()
    file.write_text(LEAK)
    os.utime(file, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert rules(cached(tmp_path)) == ["time"]


def test_a_new_module_that_shadows_an_old_name(tmp_path):
    assert cached(tmp_path, {"core/a.py": "import json\ndef f(): return json.dumps(1)\n"}).ok
    assert rules(cached(tmp_path, {"json.py": "def dumps(x): print(x)\n"})) == ["console"]


def test_a_changed_policy(tmp_path):
    assert cached(tmp_path, FILES, 'trusted = ["util.clock.now"]\n' + POLICY).ok
    assert rules(cached(tmp_path)) == ["time"]
    assert cached(tmp_path, policy=POLICY + 'allow = ["time"]\n').ok


def test_a_changed_catalogue(tmp_path):

    tool, project = tmp_path / "tool", write(tmp_path / "project", FILES | {"authority-guard.toml": POLICY})
    shutil.copytree(guards.__path__[0], tool / "guards")
    write(project, {"core/a.py": "import acme\ndef f(): return acme.f()\n"})
    run = {"cwd": project, "env": os.environ | {"PYTHONPATH": str(tool)}, "capture_output": True}
    assert subprocess.run(COMMAND, **run).returncode == 1
    (tool / "guards/catalogue/data/third_party/acme.toml").write_text('[acme]\ndefault = "pure"\n')
    assert subprocess.run(COMMAND, **run).returncode == 0


@pytest.mark.parametrize(
    "damage",
    [
        lambda data: data[: len(data) // 2],
        lambda data: b"",
        lambda data: data.replace(b"time", b"math"),
        lambda data: os.urandom(len(data)),
    ],
    ids=["cut short", "empty", "edited", "noise"],
)
def test_a_damaged_cache(tmp_path, damage):
    first = cached(tmp_path, FILES)
    for file in entries(tmp_path):
        file.write_bytes(damage(file.read_bytes()))
    assert cached(tmp_path) == first


def test_entries_under_each_others_names(tmp_path):
    first = cached(tmp_path, FILES)
    files = entries(tmp_path)
    contents = [file.read_bytes() for file in files]
    for file, data in zip(files, contents[1:] + contents[:1], strict=True):
        file.write_bytes(data)
    assert cached(tmp_path) == first


def test_a_cache_that_cannot_be_written(tmp_path):
    (tmp_path / cache.FOLDER).write_text("a file, which stops root too")
    assert rules(cached(tmp_path, FILES)) == ["time"]


def test_it_holds_plain_data_and_ignores_itself(tmp_path):
    cached(tmp_path, FILES)
    assert (tmp_path / cache.FOLDER / ".gitignore").read_text() == "*\n"
    payloads = [file.read_bytes().partition(b"\n")[2] for file in entries(tmp_path)]
    assert payloads
    for payload in payloads:  # neither decoder can run code
        (json.loads if payload.startswith((b"{", b"[")) else msgspec.msgpack.decode)(payload)


def test_two_runs_at_once_and_one_killed_midway(tmp_path):
    files = FILES | {f"core/m{n}.py": f"def f(): return {n}\n" * 8 for n in range(60)}
    expected = check(tmp_path, files)
    runs = [subprocess.Popen(COMMAND, cwd=tmp_path, stdout=subprocess.PIPE) for _ in range(3)]
    while runs[0].poll() is None and not ((tmp_path / cache.FOLDER).is_dir() and entries(tmp_path)):
        pass
    runs[0].kill()
    outputs = [run.communicate()[0] for run in runs]
    assert [run.returncode for run in runs[1:]] == [1, 1]
    assert outputs[1] == outputs[2]
    assert cached(tmp_path) == expected


VERSIONS = [
    "def f(x): return x\nT = {}\nclass C: pass",
    "import time\ndef f(x): return time.time()\nT = ()\nclass C: pass",
    "import pathlib\nclass C:\n    root = pathlib.Path()\nT = set()\ndef f(x): return pathlib.Path(x)",
    "from OTHER import f, T, C",
    "from OTHER import *",
    "import OTHER as o\nclass C(o.C):\n    def g(self): return self.root.exists()\n"
    "T = []\ndef f(x): return o.f(x).exists()",
    "import OTHER as o\nT = o.T\nC = o.C\ndef f(x): o.T.clear()",
    "import OTHER as o\nT = C = 1\ndef f(x): return list(o.f(o.T))",
    "import OTHER as o\nprint(o.f(1))\no.f = None\nT = C = f = 0",
    "import OTHER as o\nT = C = 0\ndef f(x): return o.f(x)  # authority: allow[time] shown only",
    "def f(:",
    None,
]


@pytest.mark.parametrize("seed", range(4))
def test_after_any_edits_a_cached_run_equals_an_uncached_one(tmp_path, seed):
    choose = random.Random(seed).choice
    names = ["core.a", "core.b", "util.c", "util.d", "app.e"]
    write(
        tmp_path, {"core/keep.py": "N = 1", **{f"{name.replace('.', '/')}.py": VERSIONS[0] for name in names}}
    )
    verdicts, options = set(), engine.Options(warm={} if seed % 2 else None)
    for _ in range(40):
        file, text = tmp_path / f"{choose(names).replace('.', '/')}.py", choose(VERSIONS + VERSIONS[:-2] * 3)
        if text is None:
            file.unlink(missing_ok=True)
        else:
            file.write_text(text.replace("OTHER", choose(names)))
        write(tmp_path, {"authority-guard.toml": POLICY})
        report = verdict.run(load_policy(tmp_path / "authority-guard.toml"), options=options)
        assert report == guards.check(tmp_path, cache=False)
        verdicts.add(report)
    assert len(verdicts) > 5


def test_a_run_that_keeps_dropping_what_it_derived_finds_the_same(tmp_path, monkeypatch):
    names = ["core.a", "core.b", "util.c", "core.d"]
    texts = [VERSIONS[5], VERSIONS[7], VERSIONS[2], VERSIONS[6]]
    files = {
        f"{name.replace('.', '/')}.py": text.replace("OTHER", "util.c")
        for name, text in zip(names, texts, strict=True)
    }
    expected = check(tmp_path, files)
    assert {"filesystem", "state"} <= set(rules(expected))
    monkeypatch.setattr("guards.infer.answers._MOST_SYMBOLS", 0)
    assert check(tmp_path, {}) == expected


def test_old_entries_go_once_they_take_much_room(tmp_path, monkeypatch):
    monkeypatch.setattr("guards.project.cache._SPARE_BYTES", 1000)
    store = Cache(tmp_path)
    for key, size in (("current", 2000), ("old", 600)):
        store.put(key, bytes(size))
    store.trim(["current"])
    assert store.get("old")
    store.put("older", bytes(600))
    store.trim(["current"])
    assert [bool(store.get(each)) for each in ("current", "old", "older")] == [True, False, False]


def test_a_warm_entry_is_decoded_once_until_it_is_replaced(tmp_path):
    warm, seen = {}, []

    def read(key):
        return Cache(tmp_path, warm).decoded(key, lambda payload: seen.append(payload) or payload, "role")

    store = Cache(tmp_path, warm)
    store.put("one", b"1")
    store.put("two", b"2")
    assert [read("one"), read("one"), read("two"), read("none")] == [b"1", b"1", b"2", None]
    store.keep_warm("two", b"3", "role")
    assert read("two") == b"3"
    assert (seen, len(warm)) == ([b"1", b"2"], 1)
