"""`diff`."""

import json
import subprocess
import sys

import pytest

from tests.guards.gate.edits import OWN, branch, edit
from tests.guards.surface.projects import commit, git, notebook, write

FILES = {
    "shop/__init__.py": "",
    "shop/dates.py": "import time\nSEEN = []\ndef today():\n    return time.time()\n"
    "def note(n):\n    SEEN.append(n)\n",
    "shop/setup.py": "import os\nHOME = os.getcwd()\ndef read():\n    return open('a').read()\n",
    "shop/price.py": "from shop import setup\ndef half(n):\n    return n / 2\n"
    "def quote(n):\n    return half(n)\n",
}
LEAK = {"shop/price.py": ("n / 2", "n / today()", "from shop", "from shop.dates import today\nfrom shop")}


def shifts(cli, *arguments):
    status, out, err = cli("diff", "--format", "json", *arguments)
    found = json.loads(out)
    assert (status, err) == (bool(found["gained"]), "")
    return tuple(
        [(each["symbol"], each["rule"], each["authority"], each["phase"]) for each in found[side]]
        for side in ("gained", "lost")
    )


def test_a_gain_is_transitive_and_a_loss_is_its_mirror(cli, tmp_path):
    edit(branch(tmp_path, FILES), LEAK)
    expected = [(f"shop.price.{each}", "time", "time.time", "call") for each in ("half", "quote")]
    index = (tmp_path / ".git/index").read_bytes()
    assert shifts(cli, "main") == shifts(cli, "main") == (expected, [])
    assert ((tmp_path / ".git/index").read_bytes(), git(tmp_path, "status", "-s")) == (
        index,
        "M shop/price.py",
    )
    assert shifts(cli, "main", "--", "shop/dates.py") == shifts(cli, "main", "--select", "random") == ([], [])
    commit(tmp_path)
    assert shifts(cli, "HEAD", "main") == ([], expected)
    assert cli("diff", "main", "HEAD").out == (
        "Gained\n\n"
        "time: shop.price.half -> time.time\n"
        "    shop.price.half     shop/price.py:4    return n / today()\n"
        "    shop.dates.today    shop/dates.py:4    return time.time()\n"
        "    time.time\n"
        "  also: from shop.price.quote\n\n"
        "Authority gained, from 1 cause; compared 4 modules.\n"
    )


@pytest.fixture
def folders(tmp_path):
    write(tmp_path / "old", FILES)
    return write(tmp_path / "new", FILES)


@pytest.mark.parametrize(
    "changes",
    [
        {"shop/dates.py": ("import time\n", "\n\nimport time  # moved\n", "time.time()", "(time\n.time())")},
        {"shop/dates.py": "->shop/util/clock.py"},
        {"shop/dates.py": ("def today", "def now")},
        {"shop/setup.py": "->shop/config.py", "shop/price.py": ("setup", "config")},
        {
            "shop/dates.py": ("def today():\n    return time.time()\n", ""),
            "shop/price.py": "+import time\ndef today():\n    return time.time()",
        },
    ],
)
def test_moving_and_reformatting_change_nothing(cli, folders, changes):
    edit(folders, changes)
    assert shifts(cli, "old", "new/") == ([], [])
    assert not list(folders.parent.rglob(".authority-guard-cache"))


def test_a_rename_is_no_gain_unless_the_body_changes(cli, tmp_path):
    text = (
        "import time\nclass A:\n    def age(self): return time.time()\n    def twin(self): return A().age()\n"
    )
    edit(branch(tmp_path, {"m.py": text}), {"m.py": text.replace("A", "Timer")})
    assert shifts(cli, "main") == ([], [])
    edit(tmp_path, {"m.py": "import time\ndef wait(n): return time.time() + n\n"})
    assert shifts(cli, "main")[0] == [("m.wait", "time", "time.time", "call")]


def test_a_part_of_a_package_is_no_project(cli, tmp_path, monkeypatch):
    edit(branch(tmp_path, FILES), LEAK)
    monkeypatch.chdir(tmp_path / "shop")
    assert [each[0] for each in shifts(cli, "main")[0]] == ["shop.price.half", "shop.price.quote"]


def test_three_dots_are_the_merge_base(cli, tmp_path):
    git(branch(tmp_path, FILES), "switch", "-q", "main")
    commit(tmp_path, {"shop/dates.py": "SEEN = []\n"})
    git(tmp_path, "switch", "-q", "change")
    assert shifts(cli, "main")[0]
    assert shifts(cli, "main...") == ([], [])


def test_what_is_new_to_a_package_comes_first_and_then_what_importing_runs(cli, folders):
    edit(folders, LEAK)
    edit(folders, {"shop/setup.py": "+TEXT = read()", "shop/zoo.py": "def ask():\n    return input()\n"})
    assert shifts(cli, "old", "new")[0] == [
        ("shop.zoo.ask", "console", "builtins.input", "call"),
        ("shop.setup", "filesystem", "builtins.open", "import"),
        ("shop.price", "filesystem", "builtins.open", "import"),
        ("shop.price.half", "time", "time.time", "call"),
        ("shop.price.quote", "time", "time.time", "call"),
    ]


def test_neither_a_waiver_nor_a_new_trusted_name_hides_a_gain(cli, folders):
    code = "+def ask():\n    return input()  # authority: allow[console] needed"
    edit(folders, {OWN: 'trusted = ["shop.price.ask"]\n', "shop/price.py": code})
    assert shifts(cli, "old", "new")[0] == [("shop.price.ask", "console", "builtins.input", "call")]


def test_a_commit_with_many_authorities_is_cached(cli, tmp_path):
    commit(tmp_path, {"a.py": "import acme\n" + "".join(f"def f{n}(): acme.g{n}()\n" for n in range(70))})
    edit(tmp_path, {"a.py": "+def new(): f69()"})
    first, second = cli("diff", "HEAD"), cli("diff", "HEAD")
    assert (first.status, first.out) == (1, second.out)
    assert "a.new -> acme.g69" in first.out


def test_two_processes_find_what_one_does(cli, tmp_path):
    edit(branch(tmp_path, FILES), {**LEAK, "shop/setup.py": "+TEXT = read()"})
    command = [sys.executable, "-m", "guards", "diff", "main", "--no-cache"]
    forked = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)
    assert (forked.returncode, forked.stdout, forked.stderr) == tuple(cli("diff", "main", "--jobs", "1"))
    assert "builtins.open at import time" in forked.stdout


def test_a_module_that_no_import_statement_names_is_surveyed_too(cli, folders):
    code = "+import importlib\ndef load():\n    importlib.import_module('shop.test_rig')"
    edit(folders, {"shop/test_rig.py": "NAME = input()\ndef test_it(): assert NAME\n", "shop/dates.py": code})
    assert shifts(cli, "old", "new")[0] == [("shop.dates.load", "console", "builtins.input", "import")]


def test_a_module_that_is_only_named_like_a_test_is_compared(cli, folders):
    edit(folders, {"shop/test_mode.py": "def ask():\n    return input()\n"})
    assert shifts(cli, "old", "new")[0] == [("shop.test_mode.ask", "console", "builtins.input", "call")]


def test_a_cached_commit_follows_its_ignored_files(cli, tmp_path):
    files = {
        ".gitignore": "made.py\n",
        "made.py": "def f(): ...\n",
        "a.py": "import made\ndef g():\n    made.f()\n",
    }
    branch(tmp_path, files)
    assert shifts(cli, "main") == ([], [])
    edit(tmp_path, {"made.py": "def f():\n    input()\n"})
    assert shifts(cli, "main") == ([], [])


CALLER = {"a.py": "import made\ndef g():\n    made.f()\n"}
ASKING = "def f():\n    input()\n"
FOLLOWING = {".gitignore": ".site/\n.one/\n.two/\n", OWN: 'follow = ["made"]\n'}
# The files, and a change to those that no commit has.
UNCOMMITTED = {
    "an ignored folder gets its first module": (
        {".gitignore": "made/\n", "made/notes.txt": "", "a.py": "def g():\n    import made.setup\n"},
        {"made/setup.py": "input()\n"},
    ),
    "an ignored policy": (
        CALLER | {".gitignore": OWN, OWN: 'roots = ["."]\n', "lib/made.py": ASKING},
        {OWN: 'roots = [".", "lib"]\n'},
    ),
    "ignored build settings": (
        CALLER | {".gitignore": "setup.cfg", "setup.cfg": "", "lib/made.py": ASKING},
        {"setup.cfg": "[options.packages.find]\nwhere = lib\n"},
    ),
    "a followed package is installed": (
        CALLER | FOLLOWING | {".site/other.py": ""},
        {".site/made.py": ASKING},
    ),
    "an editable install is moved": (
        CALLER
        | FOLLOWING
        | {".site/made.pth": "../.one", ".one/made.py": "def f(): ...\n", ".two/made.py": ASKING},
        {".site/made.pth": "../.two"},
    ),
}


@pytest.mark.parametrize(("files", "change"), UNCOMMITTED.values(), ids=UNCOMMITTED)
def test_a_cached_commit_follows_all_that_it_reads_from_elsewhere(cli, tmp_path, files, change):
    branch(tmp_path, files)
    python = ["--python", ".site"] if ".site/" in files[".gitignore"] else []
    assert shifts(cli, "main", *python) == ([], [])
    write(tmp_path, change)
    assert shifts(cli, "main", *python) == ([], [])


def test_a_commit_with_ignored_files_is_surveyed_once(cli, tmp_path, monkeypatch):
    branch(tmp_path, CALLER | {".gitignore": f"made/\n{OWN}", OWN: "", "made/__init__.py": ASKING})
    first = cli("diff", "main")
    monkeypatch.delattr("guards.project.checkouts.revision")
    assert cli("diff", "main") == first


def test_markdown_keeps_the_code_as_text_and_a_notebook_has_cells(cli, folders):
    edit(folders, {"a.ipynb": notebook("N = 1", "def f():\n    return input('```` <b>@me</b>')")})
    lines = cli("diff", "old", "new", "--format", "markdown").out.splitlines()
    (at,) = (number for number, line in enumerate(lines) if "<b>" in line)
    assert (lines[at - 2], lines[at + 2], "a.ipynb:cell 2:2" in lines[at]) == ("`````text", "`````", True)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["nowhere"], "diff nowhere: not a commit"),
        (["main..HEAD"], "give two refs apart"),
        (["main", "nowhere"], "not a folder, and not a commit"),
        (["main", "--", "shop/none"], "shop/none: holds no Python module"),
        (["main", "--select", "tim"], "unknown rule 'tim'"),
        (["main"], "shop/bad.py:1: does not parse"),
    ],
)
def test_it_says_when_it_cannot_tell(cli, tmp_path, arguments, cause):
    edit(branch(tmp_path, FILES), {"shop/bad.py": "def (:\n"})
    status, _, err = cli("diff", *arguments)
    assert (status, cause in err) == (2, True), err
