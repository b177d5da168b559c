"""Properties of the whole chain: edits are caught, explanations count for nothing, junk is refused."""

import json
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from kernel import candidate_operator_set_id
from kernel.identity import canonical, intact, plain
from kernel.spine.binding import bind_candidate_attempt
from kernel.spine.budget import decide_compute_budget
from kernel.spine.contracts import assess_contract
from kernel.spine.cues import derive_cues
from kernel.spine.episode import run_episode
from kernel.spine.gate import decide_search_gate
from kernel.spine.practice import PracticeRecord, VerifyRefusal, practice, verify
from kernel.spine.reassessment import reassess_candidate
from kernel.spine.replay import build_replay_adapter_input, classify_replay
from kernel.spine.residuals import project_residuals
from kernel.spine.run import open_search_run
from kernel.spine.seal import seal_practice_trace
from tests.kernel.chains import (
    COUNT,
    LOSS,
    MEASUREMENT,
    RATE,
    edits,
    episode_of,
    forge,
    is_record,
    junk,
    nudge,
    operator_arguments,
    propose,
    quick,
)

E = episode_of(MEASUREMENT)
RECORDS = [practice(text) for text in (MEASUREMENT, LOSS, RATE)]
RECORDS.append(PracticeRecord(COUNT, (run_episode(episode_of(COUNT).frame, ()),)))
EXTRAS = {"attempt_index": 0, "schema_versions": (), "policy_versions": (), "explanation": ""}
STAGES = {
    assess_contract: {"frame": E.frame},
    derive_cues: {"frame": E.frame},
    project_residuals: {"assessment": E.assessment},
    decide_search_gate: {"residuals": E.residuals},
    decide_compute_budget: {"search_gate": E.gate},
    open_search_run: {
        "frame": E.frame,
        "assessment": E.assessment,
        "residuals": E.residuals,
        "search_gate": E.gate,
        "compute_budget": E.budget,
        "operator_set_id": candidate_operator_set_id(),
    },
    (lambda **arguments: propose(E, **arguments)): operator_arguments(E) | EXTRAS,
    bind_candidate_attempt: {
        "run": E.run,
        "compute_budget": E.budget,
        "operator_result": E.operator,
        "earlier_bindings": (),
    },
    build_replay_adapter_input: {"run": E.run, "operator_result": E.operator, "binding": E.binding},
    reassess_candidate: {"frame": E.frame, "replay_input": E.replay_input},
    classify_replay: {"replay_input": E.replay_input, "reassessment": E.reassessment},
    seal_practice_trace: {"episode": replace(E, cues=())},
    run_episode: {"frame": E.frame},
}
each_stage = pytest.mark.parametrize("stage", STAGES, ids=lambda stage: stage.__name__)


def refused(outcome):
    return type(outcome).__name__.endswith("Refusal") and intact(outcome, type(outcome))


@each_stage
def test_each_stage_refuses_an_edit_to_any_hashed_field(stage):
    arguments = STAGES[stage]
    assert not refused(stage(**arguments))
    tried = 0
    for name, value in arguments.items():
        if is_record(value) or name == "residuals":
            for path, edited in edits(value, nudge):
                outcome = stage(**arguments | {name: edited})
                assert refused(outcome), name + path
                assert outcome.reason_codes[0].startswith("malformed"), name + path
                tried += 1
    assert tried > 3


@pytest.mark.parametrize("restamp", [False, True], ids=["stale_ids", "forged_ids"])
@pytest.mark.parametrize("record", RECORDS, ids=lambda record: record.traces[0].disposition)
def test_verify_refuses_an_edit_to_any_hashed_field(record, restamp):
    assert verify(json.loads(canonical(record))) == record
    tampered = list(edits(record, nudge, restamp=restamp))
    assert len(tampered) > 50
    for path, edited in tampered:
        assert isinstance(verify(plain(edited)), VerifyRefusal), path


def test_verify_names_the_first_stage_that_differs():
    record = RECORDS[0]
    episode = replace(E, budget=forge(E.budget, max_steps=11), run=None)
    edited = replace(record, traces=(forge(record.traces[0], episode=episode),))
    assert verify(plain(edited)).explanation == "traces[0].episode.budget.max_steps should be 10"
    assert (
        verify(plain(replace(record, text=f"{MEASUREMENT} "))).path == "traces[0].episode.frame.source_digest"
    )


@quick
@given(st.text())
def test_explanations_change_no_digest(prose):
    result, refusal = propose(E, explanation=prose), propose(E, cues=(), explanation=prose)
    assert result.explanation == refusal.explanation == prose
    assert refusal.operator_refusal_id == propose(E, cues=()).operator_refusal_id
    explained = replace(E, residuals=(forge(E.residuals[0], explanation=prose),), operator=result)
    assert canonical(seal_practice_trace(explained)) == canonical(RECORDS[0].traces[0])


@quick
@given(junk)
def test_a_wrongly_typed_argument_is_refused(value):
    for stage, arguments in STAGES.items():
        for name, good in arguments.items():
            if type(value) is not type(good) or type(value) is tuple:
                assert refused(stage(**arguments | {name: value})), (stage, name)
    assert refused(practice(value))
    assert refused(verify(value))
    assert refused(run_episode(E.frame, (value,)))


@pytest.mark.parametrize("value", [0.5, "\ud800", 10**5000, [[]]], ids=["float", "surrogate", "huge", "list"])
def test_a_wrongly_typed_field_is_refused_at_any_depth(value):
    for path, edited in edits(E, lambda _: value):
        assert refused(seal_practice_trace(edited)), path


@quick
@given(st.data(), junk)
def test_verify_refuses_junk_anywhere_in_a_document(data, value):
    document = node = plain(RECORDS[0])
    while True:
        key = data.draw(st.sampled_from(list(node) if isinstance(node, dict) else range(len(node))))
        if not (node[key] and isinstance(node[key], (dict, list))) or data.draw(st.integers(0, 4)) == 4:
            break
        node = node[key]
    unchanged = type(value) is type(node[key]) and value == node[key]
    node[key] = value
    assert refused(verify(document)) != unchanged
