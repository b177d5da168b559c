"""From text. The tables of readings and confusers in the manual are the cases."""

import re
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from kernel.spine.frame import MentionKind
from kernel.spine.practice import practice
from kernel.spine.refusal import StageRefusal
from tests.kernel.chains import COUNT, LOSS, MEASUREMENT, episode_of, quick

MANUAL = (Path(__file__).parents[2] / "docs/kernel-spine.md").read_text(encoding="utf-8")


def table(header):
    rows = re.search(rf"^\| {header} \|.*\n.*\n((?:\|.*\n)+)", MANUAL, re.MULTILINE)[1]
    return [[cell.strip().replace("`", "") for cell in row.split("|")[1:-1]] for row in rows.splitlines()]


@pytest.mark.parametrize(("text", "entities"), table("Text"))
def test_plain_sentences_close(text, entities):
    record = practice(text)
    assert record.closed
    found = [trace.episode.frame.mentions_of(MentionKind.ENTITY)[0].span.text for trace in record.traces]
    assert ", ".join(found) == entities


@pytest.mark.parametrize(("name", "text", "code", "stop"), table("Confuser"))
def test_confusers_never_reach_an_operator(name, text, code, stop):
    record = practice(text)
    if isinstance(record, StageRefusal):
        assert (code, stop) == ("none", f"{record.stage}: {record.reason_codes[0]}")
        return
    for trace in record.traces:
        assert code in [residual.residual_code for residual in trace.episode.residuals]
        assert stop == f"gate: {trace.episode.gate.reason_code}"
        assert (trace.disposition, trace.episode.operator, trace.episode.cues) == (
            "original_refused",
            None,
            (),
        )


@pytest.mark.parametrize(
    ("text", "organ", "kind", "mentions"),
    [
        (COUNT, "quantity_entity_binding", "count", ["Lena", "3", "marbles"]),
        (MEASUREMENT, "quantity_entity_binding", "measurement", ["The jar", "12", "grams", "iron"]),
        (LOSS, "unary_delta_transition", "count", ["Tom", "4", "coins"]),
        (
            "Zoë\u2019s bag\r\nholds twenty  one crêpes",
            "quantity_entity_binding",
            "count",
            ["Zoë\u2019s bag", "twenty  one", "crêpes"],
        ),
    ],
)
def test_the_verb_picks_the_contract(text, organ, kind, mentions):
    frame = episode_of(text).frame
    assert (frame.candidate_organ, frame.quantity_kind, frame.hazards) == (organ, kind, ())
    assert [each.span.text for each in frame.mentions] == mentions


def test_a_clause_takes_its_missing_actor_and_verb_from_the_one_before():
    traces = practice("Today, Tom found 4 coins and 2 keys, and lost 1 hat. Ann has 2 cats.").traces
    frames = [trace.episode.frame for trace in traces]
    assert [(f.mentions[0].span.text, f.verb.direction, f.verb.span.sentence_index) for f in frames] == [
        ("Tom", "increase", 0),
        ("Tom", "increase", 0),
        ("Tom", "decrease", 0),
        ("Ann", None, 1),
    ]


def test_a_hazard_blocks_its_own_sentence_only():
    record = practice("Lena has 3 marbles. Tom has 2 cats and he has 1 dog.")
    assert [trace.disposition for trace in record.traces] == ["replay_closed", *["original_refused"] * 2]
    assert not record.closed


WORDS = (
    "Lena Mrs. the has lost gave there are 3 one 2.5 dozen red marbles grams of iron and , . ? in to $ é \n"
)


@quick
@given(st.lists(st.sampled_from(WORDS.split(" ")) | st.text(max_size=3), max_size=12).map(" ".join))
def test_any_text_is_sealed_with_exact_spans(words):
    text = f"Tom has 7 {words}"
    for trace in practice(text).traces:
        frame = trace.episode.frame
        cited = [span for residual in trace.episode.residuals for span in residual.evidence_spans]
        for span in (*cited, *(mention.span for mention in frame.mentions)):
            assert text[span.start : span.end] == span.text
        assert trace.disposition == ("original_refused" if frame.hazards else "replay_closed")
