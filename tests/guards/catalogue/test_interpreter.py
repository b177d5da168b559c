"""Names that the catalogue calls pure use no authority when they really run."""

import sys

import pytest

from tests.guards.catalogue import interpreter
from tests.guards.catalogue.libraries import libraries

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="the watch needs interval timers")


def test_pure_names_use_no_authority():
    result = interpreter.check(calls=12)
    assert result.failures == {}
    assert result.returned > 2500


def test_each_way_of_watching_catches_a_mislabelled_name():
    """All of these only read, and most are stopped before they do."""
    evidence = {
        "time.monotonic": "used time.monotonic",
        "datetime.date.today": "used datetime.today",
        "random.getrandbits": "used random.getrandbits",
        "os.getenv": "used os.environ",
        "os.getcwd": "used posix.getcwd",
        "tokenize.open": "used open",
        "pprint.pp": "used console write",
        "datetime.date.fromtimestamp": " gave ",
        "builtins.hash": " gave ",
        "os.fsencode": " gave ",
    }
    if sys.platform == "darwin":
        del evidence["os.fsencode"]  # File names are UTF-8 there, whatever the locale.
    modules = sorted({name.partition(".")[0] for name in evidence})
    failures = interpreter.check(calls=120, modules=modules, mislabel=list(evidence)).failures
    assert failures.keys() == evidence.keys()
    assert [name for name, text in evidence.items() if text not in failures[name]] == []


def test_the_check_of_a_library_catches_a_mislabelled_function_and_method():
    evidence = {"click.get_app_dir": "used os.environ", "click.Path.convert": "used posix.stat"}
    failures = interpreter.check_library(libraries()["click"], calls=12, mislabel=list(evidence)).failures
    assert {name: text for name, text in evidence.items() if text in failures.get(name, "")} == evidence
