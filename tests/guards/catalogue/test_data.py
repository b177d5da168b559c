"""The shipped tables are well formed. A slip here would otherwise be read as `pure`."""

import tomllib
from collections import Counter

import pytest

from guards.catalogue import UNPROVEN, Catalogue, Concern, standard_catalogue
from guards.catalogue.behaviour import standard_behaviour
from guards.catalogue.lookup import INHERITED, TRAITS, VERDICTS
from guards.catalogue.tables import DATA, Tables, read_tables

COMMON_KEYS = {*VERDICTS, *TRAITS, "default", "returns", "aliases", "cases", "passes", "on-request"}
MODULE_KEYS = {*COMMON_KEYS, "constants", "modules"}
CLASS_KEYS = {*COMMON_KEYS, "kind", "bases", "fields"}
CASE_KEYS = {"if", "unless", "is", "text", "like", "switch", "also", "rule", "returns"}


def faults(catalogue):
    for name, table in catalogue.tables.items():
        for check in (_shape, _cases, _second_rules, _references):
            yield from (f"{name}: {fault}" for fault in check(catalogue, table))


def _shape(_catalogue, table):
    allowed = {"same-as"} if "same-as" in table else CLASS_KEYS if "kind" in table else MODULE_KEYS
    yield from (f"unknown key {key}" for key in table.keys() - allowed)
    if table.get("kind", "value") not in ("value", "handle"):
        yield "unknown kind"
    if table.get("default", "pure") not in (*VERDICTS, INHERITED):
        yield "unknown default"
    lists = [key for key in (*VERDICTS, *TRAITS, "modules", "bases") if key in table]
    yield from (f"{key} is not a list" for key in lists if not isinstance(table[key], list))
    judged = Counter(name for key in (*VERDICTS, "aliases") for name in table.get(key, ()))
    yield from (f"{name} is judged twice" for name, count in judged.items() if count > 1)


def _cases(_catalogue, table):
    for name, cases in table.get("cases", {}).items():
        for case in cases:
            effective = case["rule"] in VERDICTS[1:] if "rule" in case else "returns" in case
            if not (effective and _is_condition(case)):
                yield f"bad case for {name}"


def _is_condition(case):
    is_known = case.keys() <= CASE_KEYS and case.get("like", "url") in standard_behaviour().forms
    return is_known and ("if" in case) != ("unless" in case) and all(map(_is_condition, case.get("also", ())))


def _second_rules(_catalogue, table):
    for name, rules in table.get("on-request", {}).items():
        for each in rules:
            condition = {key: value for key, value in each.items() if key not in ("concern", "rule")}
            is_named = each.get("concern") in list(Concern) and each.get("rule") in VERDICTS[1:]
            if not is_named or (condition and not _is_condition(condition)):
                yield f"bad second rule for {name}"


def _references(catalogue, table):
    cases = [case for each in table.get("cases", {}).values() for case in each]
    results = [*table.get("returns", {}).values(), *(case["returns"] for case in cases if "returns" in case)]
    results += [*table.get("passes", {}).values(), table.get("fields", "")]
    for type_name in [*table.get("bases", ()), *(result.strip("[]") for result in results)]:
        if type_name not in ("self", "", "types.NoneType") and "kind" not in catalogue.tables.get(
            type_name, {}
        ):
            yield f"{type_name} is not a class table"
    targets = [*table.get("aliases", {}).values(), *(name for case in cases for name in case.get("is", ()))]
    for target in targets:
        entry = catalogue.lookup(target)
        if entry.rule == UNPROVEN and entry.kind != "module":
            yield f"{target} is unknown"
    if "same-as" in table and table["same-as"] not in catalogue.tables:
        yield f"{table['same-as']} is not a table"


def test_the_catalogue_has_no_faults():
    assert list(faults(standard_catalogue())) == []


@pytest.mark.parametrize(
    ("body", "fault"),
    [
        ('filesytem = ["load"]', "unknown key filesytem"),
        ('same-as = "a.B"\ntime = ["now"]', "unknown key time"),
        ('kind = "record"', "unknown kind"),
        ('default = "clock"', "unknown default"),
        ('time = "now"', "time is not a list"),
        ('time = ["now"]\npure = ["now"]', "now is judged twice"),
        ('cases.f = [{ rule = "time" }]', "bad case for f"),
        ('cases.f = [{ rule = "clock", if = [0] }]', "bad case for f"),
        ('cases.f = [{ rule = "time", if = [0], like = "uri" }]', "bad case for f"),
        ('cases.f = [{ rule = "time", if = [0], also = [{ is = [] }] }]', "bad case for f"),
        ('on-request.f = [{ rule = "time", concern = "dates" }]', "bad second rule for f"),
        ('returns = { f = "[a.C]" }', "a.C is not a class table"),
        ('kind = "value"\nbases = ["b"]', "b is not a class table"),
        ('aliases = { f = "b.g" }', "b.g is unknown"),
        ('same-as = "b"', "b is not a table"),
    ],
)
def test_each_kind_of_fault_is_noticed(body, fault):
    catalogue = Catalogue(Tables([f'["a.B"]\nkind = "value"\n[a]\n{body}\n']))
    assert list(faults(catalogue)) == [f"a: {fault}"]


def test_reading_table_by_table_equals_reading_whole_files():
    whole = {}
    for file in set(DATA.rglob("*.toml")) - set(DATA.glob("derived/*")):
        whole |= tomllib.loads(file.read_text(encoding="utf-8"))
    assert dict(read_tables(derived=())) == whole


def test_each_text_that_a_case_looks_for_is_known_at_the_start():
    """Text that no case turns on is dropped on its way into a helper."""
    catalogue = standard_catalogue()
    cases = [
        each
        for table in catalogue.tables.values()
        for key in ("cases", "on-request")
        for listed in table.get(key, {}).values()
        for case in listed
        for each in (case, *case.get("also", ()))
    ]
    assert {text for each in cases for text in each.get("text", ())} == catalogue.case_texts


def test_each_class_table_is_reached_as_a_class():
    catalogue = standard_catalogue()
    classes = [name for name, table in catalogue.tables.items() if "kind" in table]
    assert [name for name in classes if catalogue.lookup(name).kind != "class"] == []
