"""The script that derives a library's tables, on a small library that is made up for it."""

import subprocess
import sys
import tomllib

import pytest

from guards.catalogue import Catalogue
from guards.catalogue.tables import DATA, read_tables
from tests.guards.catalogue.interpreter import ROOT
from tests.guards.catalogue.libraries import libraries
from tests.guards.rules.harness import write

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="the trials need interval timers")

LIBRARY = {
    "sheets/__init__.py": """
from sheets._core import Sheet, blank, day, names, now, parts, shuffled
""",
    "sheets/_core.py": """
from __future__ import annotations
import datetime, os, typing

class Sheet:
    def show(self): ...
    def save(self, target: os.PathLike | typing.IO[str]): ...
    def sorted(self) -> Sheet: ...
    def __neg__(self): return Sheet()

def now(): ...
def blank() -> Sheet | None: ...
def names(): return {"a"}
def parts(): yield Sheet()
def shuffled(rows, seed=None): ...
def day(text): return 0 if text == "today" else datetime.date.fromisoformat(text).day
""",
    "sheets/compat.py": "from sheets import net\nget = net.get\n",
    "sheets/net.py": "RETRIES = 3\nclass Refused(Exception): ...\ndef get(): ...\n",
    "data/libraries/sheets.toml": """
[sheets]
default = "pure"
time = ["now"]
network = ["net"]

["sheets.Sheet"]
kind = "value"
console = ["show"]
""",
}

SCRIPT = """
import pathlib, sys
from benchmarks.catalogue_derive.derive import derive
from tests.guards.catalogue.libraries import Library

root = pathlib.Path(sys.argv[1])
sys.path.append(str(root))
library = Library("sheets", "sheets", samples=["sheets.Sheet()"], trials=["results", "words"])
derive(library, "1.0", library.load(), root / "data/derived/sheets.toml", root / "data")
"""


def run_script(root, files):
    write(root, files)
    (root / "data/derived").mkdir()
    return subprocess.run([sys.executable, "-c", SCRIPT, root], cwd=ROOT, capture_output=True, text=True)


@pytest.fixture(scope="module")
def derived(tmp_path_factory):
    root = tmp_path_factory.mktemp("derive")
    done = run_script(root, LIBRARY)
    assert done.returncode == 0, done.stderr
    return Catalogue(read_tables(root / "data"))


def test_a_name_has_one_verdict_by_every_path(derived):
    assert derived.lookup("sheets._core.now").rule == "time"
    assert derived.lookup("sheets.compat.get").rule == "network"


def test_exceptions_and_constants_of_an_impure_module_are_pure(derived):
    rules = [derived.lookup(f"sheets.net.{each}").rule for each in ("RETRIES", "Refused", "get")]
    assert rules == [None, None, "network"]


def test_result_types_come_from_annotations_and_from_running(derived):
    functions = [derived.lookup(f"sheets.{each}").returns for each in ("blank", "names", "parts")]
    assert functions == ["sheets.Sheet", "builtins.set", "[sheets.Sheet]"]
    assert [derived.member("sheets.Sheet", each).returns for each in ("sorted", "__neg__")] == [
        "self",
        "self",
    ]


def test_seeds_files_and_words_give_cases(derived):
    entries = [
        *map(derived.lookup, ("sheets.shuffled", "sheets.day")),
        derived.member("sheets.Sheet", "save"),
    ]
    assert [(case.rule, case.argument, case.when_given) for each in entries for case in each.cases] == [
        ("random", ("seed", 1), False),
        ("time", ("text", 0), True),
        ("filesystem", ("target", 0), False),
    ]


def test_a_function_that_is_named_like_a_module_stops_the_script(tmp_path):
    (tmp_path / "data/stdlib").mkdir(parents=True)
    (tmp_path / "data/stdlib/random.toml").write_text('[random]\ndefault = "random"\n')
    done = run_script(tmp_path, LIBRARY | {"sheets/__init__.py": "def random(): ...\n"})
    assert "until listed: sheets.random" in done.stderr


def test_the_docs_give_the_version_that_each_file_was_derived_from():
    page = (ROOT / "docs/catalogue.md").read_text(encoding="utf-8")
    files = [DATA / f"derived/{name.partition('.')[0]}.toml" for name in libraries()]
    assert sorted(files) == sorted(DATA.glob("derived/*.toml"))
    pins = [tomllib.loads(each.read_text(encoding="utf-8").splitlines()[1])["from"] for each in files]
    assert [each for each in pins if f"| {each.replace('==', ' | ')} |" not in page] == []
