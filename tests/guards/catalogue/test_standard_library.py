"""The catalogue describes the standard library that is really there."""

import json
import subprocess
import sys
import tempfile

import pytest

from guards.catalogue import Catalogue, standard_catalogue
from guards.catalogue.lookup import matches
from tests.guards.catalogue.interpreter import ROOT
from tests.guards.catalogue.stubs import declared_names
from tests.guards.catalogue.survey import QUESTIONS, Survey

# Types that the catalogue makes up, and what it gives to any iterator or class though only some have it.
INVENTED = (
    "builtins.type.__*_keys__",
    "builtins.number_*set",
    "datetime.naive",
    "datetime.aware*",
    "hashlib.Hash",
    "collections.abc.Iterator.*",
    "zlib.*ompress",
)
SET_BY_FREEZERS = ("sys._MEIPASS", "sys.frozen")
NOT_IMPORTED = ("__main__", "idlelib", "turtledemo")

# Names that some supported version has, and typeshed leaves out.
UNSTUBBED = (
    "base64.test", "calendar.global_enum", "*.FunctionType", "dis.Formatter",
    "dis.print_instructions", "optparse.gettext",
    "pathlib.DirEntryInfo", "pathlib.copy_info", "pathlib.ensure_d*", "pathlib.magic_open", "symtable.main",
    "tokenize.main", "typing.io", "typing.re", "typing.stdlib_re", "zipfile.FastLookup", "zipfile.zstd",
)  # fmt: skip


@pytest.fixture(scope="module")
def survey():
    with tempfile.TemporaryDirectory() as scratch:
        command = [sys.executable, "-m", "tests.guards.catalogue.survey"]
        environment = {"PYTHONPATH": str(ROOT)}
        return json.loads(subprocess.check_output(command, cwd=scratch, env=environment))


def test_the_survey_covers_the_library(survey):
    assert survey["modules"] > 350
    assert survey["names"] > 9000


@pytest.mark.parametrize("question", [question for question in QUESTIONS if question != "absent"])
def test_the_survey_finds_nothing(survey, question):
    assert survey[question] == []


def test_each_listed_name_exists_in_some_version(survey):
    excused = (*INVENTED, *SET_BY_FREEZERS, *NOT_IMPORTED, *UNSTUBBED)
    unexplained = [name for name in survey["absent"] if not any(matches(name, each) for each in excused)]
    assert [name for name in unexplained if not _is_declared(name)] == []


def test_a_typo_is_not_declared():
    assert _is_declared("os.startfile")
    assert not _is_declared("os.startfiel")


def _is_declared(name):
    parts = name.split(".")
    return any(matches(each, parts[-1]) for each in declared_names(parts[0]))


@pytest.mark.parametrize(
    ("package", "table", "question", "complaint"),
    [
        ("colorsys", None, "unclassified", "colorsys"),
        ("colorsys", {"pure": ["rgb_*"]}, "unclassified", "colorsys.hls_to_rgb"),
        ("colorsys", {"time": ["rgb_to_hsl"]}, "absent", "colorsys.rgb_to_hsl"),
        ("reprlib", {"default": "pure"}, "handed_out", "reprlib.get_ident is _thread.get_ident"),
        ("enum", {"default": "pure", "pure": ["sys"]}, "handed_out", "enum.sys is sys"),
        ("ast", {"default": "pure"}, "shadowed", "ast.operator"),
        ("ftplib", {"default": "network", "constants": True}, "misread", "ftplib.FTP"),
        ("ftplib", {"default": "network"}, "alarming", "ftplib.error_perm"),
        ("wave", {"cases": {"open": [{"rule": "time", "if": ["f", 1]}]}}, "misplaced", "wave.open['f', 1]"),
    ],
)
def test_the_survey_notices_a_wrong_table(package, table, question, complaint):
    tables = {name: each for name, each in standard_catalogue().tables.items() if name != package}
    catalogue = Catalogue(tables | ({package: table} if table else {}))
    assert complaint in getattr(Survey(catalogue, [package]), question)()
