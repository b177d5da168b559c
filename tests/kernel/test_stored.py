"""Stored traces and turns open for ever. The release wrote each `*.v1.json`: never write one again."""

import json
import sys
import unicodedata
from pathlib import Path

import pytest

from benchmarks.kernel_characters import host_class
from kernel.spine.characters import UNICODE_VERSIONS, outline
from kernel.spine.practice import practice

SAMPLES = Path(__file__).parent / "samples"
BRANCHES = SAMPLES / "branches.jsonl"
TURNS = [
    ("walk.v1.json", BRANCHES),
    ("recall.v1.json", BRANCHES),
    ("recall-alias.v1.json", SAMPLES / "facts.jsonl"),
    ("walk.v2.json", BRANCHES),
    ("recall.v2.json", SAMPLES / "branches.csv"),
]


def stored(name):
    return json.loads((SAMPLES / name).read_bytes())


@pytest.mark.parametrize(
    ("name", "reader", "blocked_today"),
    [
        ("scripts-py311.v1.json", 1, []),
        ("scripts-py313.v1.json", 1, []),
        ("rands.v1.json", 1, ["currency_surface"]),
        ("traces.v1.json", 1, []),
        ("traces.v2.json", 2, []),
    ],
)
def test_a_stored_trace_verifies_by_its_own_reader(cli, name, reader, blocked_today):
    status, shown = cli("verify", SAMPLES / name, "--json")
    result = json.loads(shown)
    assert (status, result["reader"], result["blocked_today"]) == (0, reader, blocked_today)
    assert [each["trace_id"] for each in result["traces"]] == [t["trace_id"] for t in stored(name)["traces"]]


def test_only_a_first_version_trace_may_have_either_reading(cli, tmp_path):
    older, newer = stored("scripts-py311.v1.json"), stored("scripts-py313.v1.json")
    assert older["text"] == newer["text"]
    assert len(practice(older["text"]).traces) == len(older["traces"]) < len(newer["traces"])
    for document in (newer, stored("rands.v1.json")):
        relabelled = document | {"schema_version": "sealed_practice_traces.v2"}
        (tmp_path / "trace.json").write_text(json.dumps(relabelled))
        assert cli("verify", tmp_path / "trace.json")[0] == 1


@pytest.mark.skipif(unicodedata.unidata_version not in UNICODE_VERSIONS, reason="no table for this Unicode")
def test_the_pinned_classes_are_those_of_this_python():
    text = "".join(map(chr, [*range(0x3000), *range(0x3000, sys.maxunicode, 97)]))
    assert list(map(host_class, outline(text, unicodedata.unidata_version))) == list(map(host_class, text))


@pytest.mark.parametrize(("name", "facts"), TURNS)
def test_a_stored_turn_replays_and_not_if_one_fact_changes(cli, tmp_path, name, facts):
    turn = stored(name)
    verified = f"verified {turn['operator_set_version']} {turn['trace_hash']}\n"
    assert cli("verify", SAMPLES / name, "--facts", facts) == (0, verified)
    changed = tmp_path / facts.name
    changed.write_bytes(facts.read_bytes().replace(b"leeds", b"york").replace(b"wren", b"robin"))
    status, shown = cli("verify", SAMPLES / name, "--facts", changed)
    assert status == 1
    assert "the facts are not those that the turn was run on" in shown


def test_todays_walk_keeps_its_hash_and_todays_recall_finds_what_the_first_missed(cli):
    walk, recall = stored("walk.v1.json"), stored("recall.v1.json")
    assert json.loads(cli("walk", BRANCHES, "ada", "parent", "--json")[1]).items() > walk.items()
    today = json.loads(cli("recall", BRANCHES, "ada", "parent", "employer", "--json")[1])
    assert (recall["conclusion"], today["ends"]) == (None, ["bank", "mill"])
    assert today == stored("recall.v2.json")


@pytest.mark.parametrize(
    ("name", "fact"), [("walk.v2.json", "ada friend bea"), ("recall.v2.json", "cy employer mill")]
)
def test_a_replay_names_the_fact_that_is_gone(cli, tmp_path, name, fact):
    rows = (SAMPLES / "branches.csv").read_text().replace(fact.replace(" ", ","), "")
    (tmp_path / "facts.csv").write_text(rows)
    status, shown = cli("verify", SAMPLES / name, "--facts", tmp_path / "facts.csv")
    assert status == 1
    assert f"uses a missing fact: {fact}" in shown


@pytest.mark.parametrize(
    ("changes", "status", "message"),
    [
        ({"path": ["cy", "mill"]}, 1, "path[1] should be 'bank'"),
        ({"ends": ["bank"]}, 1, "ends should be a list of 2"),
        ({"stop": "cycle"}, 1, "stop should be 'end'"),
        ({"invocations": 4}, 1, "invocations should be a list of 1"),
        ({"operator_set_version": "graph_operators.v1"}, 1, "operator_version should be 'path_recall.v1'"),
        ({"operator_set_version": "graph_operators.v9"}, 2, "does not know the operator_set_version"),
        ({"intent": {"kind": "chain"}}, 2, "the key 'intent.subject' is missing"),
    ],
)
def test_a_damaged_turn_gets_its_cause(cli, tmp_path, changes, status, message):
    (tmp_path / "turn.json").write_text(json.dumps(stored("recall.v2.json") | changes))
    code, shown = cli("verify", tmp_path / "turn.json", "--facts", BRANCHES)
    assert code == status
    assert message in shown
    assert "turn.json" in shown
