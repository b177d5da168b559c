"""What each key of the format means, on a small catalogue of its own."""

import pytest

from guards.catalogue import UNPROVEN, Case, Catalogue, standard_catalogue
from guards.catalogue.tables import Tables

DOCUMENT = """
[os]
constants = true
environment = ["environ", "get*"]
filesystem = ["get*attr"]
pure = ["getsep"]
data = ["environ"]

[posix]
same-as = "os"

[json]
default = "pure"
modules = ["decoder"]

[copy]
default = "pure"

[shop]
default = "pure"
time = ["Clock"]
aliases = { Box = "shop.Crate" }
returns = { "make_*" = "shop.Crate", make_clock = "shop.Clock", spare = "shop.Crate" }
data = ["spare"]
cases.load = [{ rule = "filesystem", unless = ["source", 0], is = ["io.IOBase"] }]

["shop.Item"]
kind = "value"
filesystem = ["save", "print"]
mutates = ["set_*"]

["shop.Crate"]
kind = "handle"
bases = ["shop.Item"]
console = ["print"]

["shop.Clock"]
kind = "handle"
pure = ["frozen"]

["shop.Table"]
kind = "handle"
default = "database"

["vendor.cloud"]
default = "network"

["types.FunctionType"]
kind = "value"
dynamic = ["__globals__"]
"""


@pytest.fixture
def catalogue():
    return Catalogue(Tables([DOCUMENT]))


@pytest.mark.parametrize(
    ("name", "rule"),
    [
        pytest.param("nowhere.thing", UNPROVEN, id="unknown module"),
        pytest.param("os.brand_new", UNPROVEN, id="module with no default"),
        pytest.param("json.loads", None, id="default"),
        pytest.param("json._secret", UNPROVEN, id="a pure default leaves private names out"),
        pytest.param("json.__name__", None, id="descriptive dunder"),
        pytest.param("os.getcwd", "environment", id="pattern"),
        pytest.param("os.getxattr", "filesystem", id="longer pattern"),
        pytest.param("os.getsep", None, id="exact name over pattern"),
        pytest.param("os.O_RDONLY", None, id="constant"),
        pytest.param("vendor.cloud.API", "network", id="constants only where declared"),
        pytest.param("vendor.cloud.errors.QuotaError", None, id="exception"),
        pytest.param("nowhere.errors.QuotaError", UNPROVEN, id="exception of an unknown module"),
        pytest.param("vendor.other", UNPROVEN, id="sibling in a namespace package"),
        pytest.param("posix.getcwd", "environment", id="same-as"),
        pytest.param("json.decoder.os.getcwd", "environment", id="handed out by a listed submodule"),
        pytest.param("json._os.getcwd", "environment", id="handed out under a private name"),
        pytest.param("shop.os.getcwd", "environment", id="handed out by a pure library"),
        pytest.param("vendor.cloud.os.getsep", "network", id="an impure library keeps its rule"),
        pytest.param("json.loads.__globals__", "dynamic", id="reflection on a function"),
        pytest.param("shop.Clock.start", "time", id="member of an impure class"),
        pytest.param("shop.Clock.frozen", None, id="listed member of an impure class"),
        pytest.param("shop.spare.save", "filesystem", id="member of typed data"),
        pytest.param("shop.Box.print", "console", id="alias"),
    ],
)
def test_the_most_specific_entry_wins(catalogue, name, rule):
    assert catalogue.lookup(name).rule == rule


def test_a_function_named_like_its_module_is_not_the_module(catalogue):
    assert catalogue.lookup("copy.copy").kind == "callable"
    assert catalogue.lookup("json.copy").kind == "module"


def test_what_is_below_impure_data_is_reported_as_the_data(catalogue):
    entry = catalogue.lookup("posix.environ.get")
    assert (entry.name, entry.rule, entry.kind) == ("os.environ", "environment", "data")


@pytest.mark.parametrize(
    ("type_name", "attribute", "rule"),
    [
        ("shop.Crate", "save", "filesystem"),
        ("shop.Crate", "print", "console"),
        ("shop.Item", "print", "filesystem"),
        ("shop.Clock", "start", None),
        ("shop.Table", "anything", "database"),
        ("shop.Table", "__len__", None),
    ],
)
def test_members_of_instances(catalogue, type_name, attribute, rule):
    assert catalogue.member(type_name, attribute).rule == rule


def test_traits_match_patterns_and_are_inherited(catalogue):
    assert catalogue.member("shop.Crate", "set_label").mutates
    assert not catalogue.member("shop.Crate", "label").mutates
    assert catalogue.is_mutable("shop.Crate")
    assert not catalogue.is_mutable("shop.Clock")


def test_result_types(catalogue):
    names = ("shop.make_box", "shop.make_clock", "shop.Box", "shop.other")
    assert [catalogue.lookup(name).returns for name in names] == [
        "shop.Crate",
        "shop.Clock",
        "shop.Crate",
        None,
    ]


def test_a_name_with_cases_has_no_rule_of_its_own(catalogue):
    entry = catalogue.lookup("shop.load")
    assert entry.rule is None
    assert entry.cases == (Case(("source", 0), when_given=False, types=("io.IOBase",), rule="filesystem"),)


def test_known_modules(catalogue):
    names = ("vendor", "vendor.cloud.storage", "vendor.other", "nowhere")
    assert [catalogue.knows_module(name) for name in names] == [True, True, False, False]


def test_a_table_in_two_files_is_refused():
    with pytest.raises(ValueError, match="two tables for json"):
        Tables([DOCUMENT, "[json]\n"])


@pytest.mark.parametrize("module", ["networkx", "networkx.generators.random_graphs"])
@pytest.mark.parametrize("name", ["erdos_renyi_graph", "gnp_random_graph", "binomial_graph"])
def test_an_impure_function_with_several_names_shows_the_one_that_was_used(module, name):
    entry = standard_catalogue().lookup(f"{module}.{name}")
    assert (entry.name, [case.rule for case in entry.cases]) == (f"networkx.{name}", ["random"])
