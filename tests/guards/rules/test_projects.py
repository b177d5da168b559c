"""Layouts, and everything that must keep a run from passing."""

import os
import sys

import pytest

import guards
from guards.cli import main
from guards.gate import engine
from guards.policy.reading import require_policy
from tests.guards.rules.harness import POLICY, check, rules, write

CLOCK = "import time\ndef now():\n    return time.time()\n"
CALLER = "from {} import now\ndef stamp():\n    return now()\n"


@pytest.mark.parametrize(
    ("files", "top", "path"),
    [
        ({"core.py": CALLER.format("clock"), "clock.py": CLOCK}, "", "core.py"),
        ({"src/core/__init__.py": CALLER.format("clock"), "src/clock.py": CLOCK}, "", "src/core/__init__.py"),
        ({"core/a/b.py": CALLER.format("util.deep.clock"), "util/deep/clock.py": CLOCK}, "", "core/a/b.py"),
        (
            {"core/a.py": CALLER.format(".b.clock"), "core/b/clock.py": "from time import time as now"},
            "",
            "core/a.py",
        ),
        (
            {"x/core/a.py": CALLER.format("ns.c"), "y/ns/c.py": CLOCK, "x/ns/d.py": ""},
            'roots = ["x", "y"]\n',
            "x/core/a.py",
        ),
        ({"core/0001_first.py": CALLER.format("clock"), "clock.py": CLOCK}, "", "core/0001_first.py"),
        ({"core/build/a.py": CALLER.format("clock"), "clock.py": CLOCK}, "", "core/build/a.py"),
        ({"core/a.py": CLOCK, "time.py": "def time(): return 0"}, "", "core/a.py"),
    ],
)
def test_layouts(tmp_path, files, top, path):
    report = check(tmp_path, files, top + POLICY, packages=False)
    assert rules(report) == ["time"]
    assert report.findings[0].path == path


def test_a_project_file_shadows_the_standard_library_but_a_bare_folder_does_not(tmp_path):
    files = {"core.py": "import random, secrets\ndef f(): return random.random(), secrets.token_hex()\n"}
    report = check(
        tmp_path, files | {"random.py": "def random(): return 4", "secrets/make.py": ""}, packages=False
    )
    assert [finding.authority for finding in report.findings] == ["secrets.token_hex"]


def test_checked_code_is_never_run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    trap = f"open({str(tmp_path / 'ran')!r}, 'w')\n"
    names = ("core/__init__.py", "libcst.py", "guards.py", "json.py", "sitecustomize.py")
    path, folder = list(sys.path), os.getcwd()
    assert rules(check(tmp_path, dict.fromkeys(names, trap))) == ["filesystem"]
    assert not (tmp_path / "ran").exists()
    assert (sys.path, os.getcwd()) == (path, folder)


def test_a_compiled_module_is_unproven(tmp_path):
    files = {
        "core/a.py": "from util import fast\nN = 1\n",
        "util/__init__.py": "",
        "util/fast.abi3.so": b"\x7fELF",
    }
    assert rules(check(tmp_path, files)) == ["unproven"]


def test_a_broken_file_is_an_error_only_when_it_is_reached(tmp_path):
    assert check(tmp_path, {"core/a.py": "N = 1\n", "util/bad.py": "N = 1\ndef f(:\n"}).ok
    report = check(tmp_path, {"core/a.py": "def f():\n    from util.bad import N\n"})
    assert [(error.path, error.line) for error in report.errors] == [("util/bad.py", 2)]
    assert not report.findings


def test_two_files_with_one_name(tmp_path):
    (error,) = check(tmp_path, {"core/a.py": "N = 1\n", "core/a/__init__.py": ""}).errors
    assert "core/a.py" in str(error)
    assert "core/a/__init__.py" in str(error)


def test_roots_may_each_have_tests(tmp_path):
    files = {"x/core.py": "N = 1\n", "x/tests/__init__.py": "", "y/tests/__init__.py": ""}
    assert check(tmp_path, files, 'roots = ["x", "y"]\n' + POLICY, packages=False).ok


def test_every_misspelt_name_comes_in_one_error(tmp_path):
    policy = (
        'trusted = ["core.clock.nwo"]\n[[scope]]\nmodules = ["cor"]\nalow = []\n'
        '[[scope]]\nmodules = ["core"]\nexclude = ["core.clok"]\nstatic-tables = ["core.clock.TABLE"]\n'
    )
    with pytest.raises(guards.PolicyError) as raised:
        check(tmp_path, {"core/clock.py": CLOCK}, policy)
    for words in ("'core.clock.now'?", "'core'?", "'allow'?", "'core.clock'?", "core.clock.TABLE"):
        assert words in str(raised.value)


def test_a_scope_with_nothing_in_it_does_not_pass(tmp_path):
    assert not check(tmp_path, {"core/__init__.py": ""}).ok
    with pytest.raises(guards.PolicyError, match="holds no modules"):
        check(tmp_path, {"core/a.py": "N = 1\n"}, POLICY + 'exclude = ["core"]\n')


@pytest.mark.parametrize(
    ("comment", "cause"),
    [
        ("allow[time]", "no reason"),
        ("allow[tiem] why", "did you mean 'time'"),
        ("allow time", "names no rule"),
    ],
)
def test_a_faulty_waiver_is_an_error_and_waives_nothing(tmp_path, comment, cause):
    report = check(tmp_path, {"core/a.py": f"{CLOCK.rstrip()}  # authority: {comment}\n"})
    assert [(error.line, cause in error.message) for error in report.errors] == [(3, True)]
    assert [finding.rule for finding in report.findings] == ["time"]


def test_each_use_is_counted(tmp_path):
    def count(caller, clock):
        (finding,) = check(tmp_path, {"core/a.py": caller, "clock.py": clock}).findings
        return finding.fingerprint, finding.occurrences

    caller = CALLER.format("clock")
    fingerprint, once = count(caller, CLOCK)
    assert once == 1
    assert count("\n\n" + caller.replace("now()", "now() - now()"), CLOCK) == (fingerprint, 2)
    assert count(caller, CLOCK.replace("time()", "time() - time.time()")) == (fingerprint, 2)


def test_a_path_selects_and_still_sees_through_guarded_code(tmp_path):
    files = {"core/a.py": CALLER.format("core.b"), "core/b.py": CLOCK + "def other(): print()\n"}
    whole = check(tmp_path, files)
    part = engine.check(require_policy(tmp_path), [tmp_path / "core/a.py"])
    assert rules(whole) == ["time", "console"]
    assert part.findings == whole.findings[:1]


@pytest.mark.parametrize("path", ["src/shop/pricing", "src/shop/pricing/quote.py", "src", "."])
def test_paths_stand_in_for_a_policy(tmp_path, monkeypatch, capsys, path):
    files = {
        "shop/pricing/quote.py": CALLER.format("shop.clock"),
        "shop/clock.py": "from time import time as now",
    }
    write(tmp_path / "src", files)
    monkeypatch.chdir(tmp_path)
    assert main(["check", path]) == 1
    assert "src/shop/pricing/quote.py:3:12: time" in capsys.readouterr().out


def test_a_dependency_is_followed_in_the_projects_environment(tmp_path):
    site = tmp_path / ".venv/lib/python3.12/site-packages"
    write(site, {"dep/__init__.py": CLOCK + "def pure(): return 1\n"})
    files = {"core/a.py": "import dep\ndef f(): return dep.pure()\ndef g(): return dep.now()\n"}
    assert set(rules(check(tmp_path, files))) == {"unproven"}
    (finding,) = check(tmp_path, files, 'follow = ["dep"]\n' + POLICY).findings
    assert (finding.rule, finding.line, finding.chain[1].path) == (
        "time",
        3,
        "<site-packages>/dep/__init__.py",
    )
    with pytest.raises(guards.PolicyError, match="'absent' is not installed"):
        check(tmp_path, files, 'follow = ["absent"]\n' + POLICY)


def test_why_follows_a_method_into_the_methods_that_it_calls(tmp_path):
    source = "import time\nclass A:\n    def a(self): return self.b()\n"
    source += "    def b(self): time.time()\n    def c(self): print()\n"
    check(tmp_path, {"core/x.py": source})
    reaches, errors = engine.why(require_policy(tmp_path), "core.x.A.a")
    assert [[step.symbol for step in reach.chain] for reach in reaches] == [
        ["core.x.A.a", "core.x.A.b", "time.time"]
    ]
    assert not errors
