import json
import os
import subprocess
import sys
from dataclasses import replace
from decimal import Decimal
from pathlib import Path

import pytest

from kernel.cli import graph
from kernel.cli.files import read_json_lines
from tests.kernel.chains import COUNT, LOSS, MEASUREMENT, RATE

SAMPLES = Path(__file__).parent / "samples"
TRACE, FACTS = SAMPLES / "traces.v1.json", SAMPLES / "facts.jsonl"
FACT = b'{"head": "a", "relation": "r", "tail": "b"}\n'


def process(*arguments, stdout=subprocess.PIPE, **environment):
    command = [sys.executable, "-m", "kernel", *arguments]
    options = {"cwd": Path(__file__).parents[2], "env": os.environ | environment, "check": False}
    return subprocess.run(command, stdout=stdout, stderr=subprocess.PIPE, **options)


def test_another_process_verifies_what_each_operator_sealed(cli, tmp_path):
    status, shown = cli("practice", f"{COUNT} {MEASUREMENT} {LOSS}", "--out", tmp_path / "trace.json")
    assert status == 0
    assert "missing_role_candidate.v1: decrease" in shown
    assert shown.count("quantity_entity_binding_candidate.v1") == 2
    checked = process("verify", tmp_path / "trace.json", "--json")
    assert checked.returncode == 0
    assert [trace["disposition"] for trace in json.loads(checked.stdout)["traces"]] == ["replay_closed"] * 3


def test_another_process_replays_a_stored_turn(cli, tmp_path):
    assert cli("walk", FACTS, "wren", "is_a", "--to", "animal", "--out", tmp_path / "turn.json")[0] == 0
    assert process("verify", tmp_path / "turn.json", "--facts", FACTS).returncode == 0


def test_a_turn_is_not_written_over_its_facts(cli, tmp_path):
    (facts := tmp_path / "facts.jsonl").write_bytes(FACT)
    assert cli("walk", facts, "a", "r", "--out", facts) == (
        2,
        f"error: {facts}: cannot write: it is the input\n",
    )
    assert facts.read_bytes() == FACT


@pytest.mark.parametrize(
    "environment",
    [
        {"PYTHONHASHSEED": "1", "TZ": "UTC", "LC_ALL": "C.UTF-8"},
        {
            "PYTHONHASHSEED": "2",
            "TZ": "Asia/Tokyo",
            "LC_ALL": "C",
            "PYTHONUTF8": "0",
            "PYTHONCOERCECLOCALE": "0",
        },
    ],
    ids=["utf8", "ascii"],
)
def test_traces_and_hashes_are_the_same_in_any_environment(cli, tmp_path, environment):
    text = json.loads(TRACE.read_bytes())["text"]
    assert process("practice", text, "--out", tmp_path / "trace.json", **environment).stderr == b""
    assert (tmp_path / "trace.json").read_bytes() == (SAMPLES / "traces.v2.json").read_bytes()
    for command in (("walk", FACTS, "wren", "is_a"), ("recall", FACTS, "Phōsphoros", "orbits", "is_a")):
        assert process(*command, "--json", **environment).stdout.decode() == cli(*command, "--json")[1]


def test_the_stored_trace_verifies_however_it_was_saved(cli, tmp_path):
    status, shown = cli("verify", TRACE)
    assert (status, shown.count("verified")) == (0, 4)
    pretty = json.dumps(json.loads(TRACE.read_bytes()), indent=2).replace("\n", "\r\n")
    (tmp_path / "saved.json").write_bytes(f"\ufeff\r\n{pretty}\r\n\r\n".encode())
    assert cli("verify", tmp_path / "saved.json") == (0, shown)


@pytest.mark.parametrize(
    ("damage", "status", "message"),
    [
        (lambda data: data[:900], 2, "truncated JSON"),
        (lambda data: data[:-2], 2, "truncated JSON"),
        (lambda data: data[: data.index(b"null") + 2], 2, "truncated JSON"),
        (lambda data: data[: data.index("ë".encode()) + 1], 2, "truncated in the middle of a character"),
        (lambda data: b"", 2, "the file is empty"),
        (lambda data: b"{}", 2, "not a trace file: schema_version is missing"),
        (lambda data: data.replace(b"traces.v1", b"traces.v9"), 2, "unknown schema version"),
        (lambda data: data.replace(b'"depth":1', b'"depth":2,"depth":1'), 2, "'depth' appears twice"),
        (lambda data: data.replace(b'"max_steps":10', b'"max_steps":11'), 1, "budget.max_steps should be 10"),
        (lambda data: data.replace(b'"depth":1', b'"depth":true'), 1, "candidate_attempt.depth should be 1"),
        (lambda data: data.replace(b'"depth":1', b'"depth":1.0'), 1, "candidate_attempt.depth should be 1"),
        (lambda data: data.replace(b'"depth":1', b'"depth":1,"x":0'), 1, "has the unknown key 'x'"),
        (lambda data: data.replace(b',"depth":1', b""), 1, "candidate_attempt.depth is missing"),
        (lambda data: data.replace(b"Tom lost 4 coins.", b""), 1, "traces holds 4, but the text gives 3"),
    ],
)
def test_a_damaged_trace_gets_its_cause(cli, tmp_path, damage, status, message):
    (tmp_path / "bad.json").write_bytes(damage(TRACE.read_bytes()))
    code, shown = cli("verify", tmp_path / "bad.json")
    assert code == status
    assert message in shown
    assert "bad.json" in shown


def test_a_failed_write_leaves_the_old_file_and_no_other(cli, tmp_path, monkeypatch):
    def disk_full(descriptor):
        raise OSError(28, "No space left on device")

    (tmp_path / "trace.json").write_text("old")
    monkeypatch.setattr(os, "fsync", disk_full)
    status, shown = cli("practice", COUNT, "--out", tmp_path / "trace.json")
    assert (status, shown) == (
        2,
        f"error: {tmp_path / 'trace.json'}: cannot write: No space left on device\n",
    )
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("trace.json", "old")]


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        (["practice", RATE], 1, 'rate_surface: a rate ("per")'),
        (["practice", "Hello."], 1, "no_quantity"),
        (["practice", "", "--json"], 1, '"no_quantity"'),
        (["practice", "3 \udcff"], 2, "not UTF-8"),
        (["practice", COUNT, "--out", SAMPLES], 2, "not a regular file"),
        (["practice", COUNT, "--out", SAMPLES / "absent/trace.json"], 2, "cannot write"),
        (["verify", SAMPLES / "absent.json"], 2, "absent.json: cannot read"),
        (["verify", SAMPLES / "walk.v1.json"], 2, "a turn needs its facts"),
        (["verify", TRACE, "--facts", FACTS], 2, "takes no --facts"),
        (["walk", FACTS, "wren", "is_a"], 0, "wren -> bird -> vertebrate -> animal"),
        (["walk", FACTS, "animal", "is_a"], 0, "conclusion  none"),
        (["walk", FACTS, "wren", "is_a", "--max-hops", "6"], 1, "hop_limit_exceeded"),
        (["walk", FACTS, "wren", "is_a", "--max-hops", "-1"], 2, "whole number"),
        (["recall", FACTS, "Phōsphoros", "orbits", "is_a"], 0, "conclusion  Phōsphoros orbits/is_a star"),
        (["lanes"], 0, "compositionality        6/6             2/6"),
        (["lanes", "--json"], 0, '"without_operators": 2'),
        ([], 2, "usage"),
    ],
)
def test_exit_statuses(cli, arguments, status, message):
    code, shown = cli(*arguments)
    assert code == status
    assert message in shown


def test_lanes_fails_when_a_case_does(cli, monkeypatch):
    monkeypatch.setattr(graph, "LANES", [replace(graph.LANES[0], facts=())])
    assert cli("lanes")[0] == 1


def test_bom_crlf_blank_lines_and_order_change_no_hash(cli, tmp_path):
    lines = FACTS.read_text(encoding="utf-8").splitlines()[::-1]
    for encoding in ("utf-8-sig", "utf-16"):
        (tmp_path / "facts.jsonl").write_bytes("\r\n \r\n".join(lines).encode(encoding))
        assert cli("recall", tmp_path / "facts.jsonl", "venus", "orbits") == cli(
            "recall", FACTS, "venus", "orbits"
        )


@pytest.mark.parametrize(
    ("line", "message"),
    [
        (b"{a r b}", "not valid JSON"),
        (b'{"head": "a', "truncated JSON"),
        (b"[]", "expected a JSON object"),
        (b'{"head": "a", "relation": "r"}', '"tail" is missing'),
        (b'{"head": "a", "relation": "r", "tail": 1}', '"tail" must be a string'),
        (b'{"head": "a ", "relation": "r", "tail": "b"}', '"head" has white space around it'),
        (b'{"entity": "b", "point": [1, 2.5, 3]}', '"point" must be a list of three integers'),
        (b'{"entity": "a", "point": [1, 2, 4]}', "'a' already has the point [1, 2, 3]"),
        (b'{"head": "\\ud800"}', "a string holds a lone surrogate"),
        (b'{"head": "\xe9"}', "not UTF-8"),
        (b'{"n": NaN}', "NaN is not a JSON number"),
        (b'{"n": 1e999999999}', "a number has more than"),
        pytest.param(b'{"n": ' + b"9" * 5000 + b"}", "a number has more than", id="long"),
        pytest.param(b'{"n": ' + b"[" * 100_000, "nested too deeply", id="deep"),
    ],
)
def test_a_bad_line_is_reported_with_its_number(cli, tmp_path, line, message):
    (tmp_path / "facts.jsonl").write_bytes(FACT + b'{"entity": "a", "point": [1, 2, 3]}\r\n\n' + line + b"\n")
    status, shown = cli("walk", tmp_path / "facts.jsonl", "a", "r")
    assert status == 2
    assert f"facts.jsonl:4: {message}" in shown


def test_an_accent_matches_however_it_is_stored(cli, tmp_path):
    (tmp_path / "facts.jsonl").write_bytes(FACTS.read_bytes().replace("ō".encode(), "o\u0304".encode()))
    expected = cli("recall", FACTS, "Phōsphoros", "orbits")
    assert cli("recall", tmp_path / "facts.jsonl", "Phōsphoros", "orbits") == expected
    assert cli("recall", FACTS, "Pho\u0304sphoros", "orbits") == expected


def test_numbers_are_read_exactly_and_only_newlines_end_a_line(tmp_path):
    (tmp_path / "n.jsonl").write_text('{"n": 0.1, "s": "a\u2028b"}', encoding="utf-8")
    assert [line for _, line in read_json_lines(tmp_path / "n.jsonl")] == [
        {"n": Decimal("0.1"), "s": "a\u2028b"}
    ]


def test_control_characters_are_shown_not_obeyed(cli, tmp_path):
    (tmp_path / "facts.jsonl").write_bytes(FACT.replace(b'"b"', b'"b\\u001b[2J\\n\\u202ec"'))
    assert "a -> b\\x1b[2J\\n\\u202ec\n" in cli("walk", tmp_path / "facts.jsonl", "a", "r")[1]


def test_a_closed_pipe_ends_quietly():
    reading, writing = os.pipe()
    os.close(reading)
    finished = process("lanes", stdout=writing)
    os.close(writing)
    assert (finished.returncode, finished.stderr) == (1, b"")
