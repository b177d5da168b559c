"""Binding, replay, reassessment and sealing."""

from dataclasses import fields, replace

import pytest

from kernel import BudgetCharge, ReplayAdapterRefusal
from kernel.identity import plain
from kernel.spine import replay
from kernel.spine.binding import bind_candidate_attempt
from kernel.spine.episode import run_episode
from kernel.spine.gate import GateStatus
from kernel.spine.operators.records import OperatorReason
from kernel.spine.practice import PracticeRecord, verify
from kernel.spine.reassessment import reassess_candidate
from kernel.spine.replay import ReplayDisposition, build_replay_adapter_input, classify_replay
from kernel.spine.seal import seal_practice_trace
from tests.kernel.chains import COUNT, LOSS, MEASUREMENT, RATE, edits, episode_of, forge, nudge, propose

HELD, WEIGHED, LOST = episode_of(COUNT), episode_of(MEASUREMENT), episode_of(LOSS)
MISMATCH = ("identity_chain_mismatch",)


def bind(**changes):
    arguments = {"run": HELD.run, "compute_budget": HELD.budget, "operator_result": HELD.operator}
    return bind_candidate_attempt(**arguments | {"earlier_bindings": ()} | changes)


@pytest.mark.parametrize(
    ("episode", "target"),
    [(HELD, "quantity_entity"), (WEIGHED, "quantity_entity"), (LOST, "unary_delta")],
)
def test_a_faithful_candidate_closes_a_copy_of_the_frame(episode, target):
    assert episode.replay_input.contract_replay_target == f"problem_frame_contracts.{target}"
    assert episode.replay.disposition == "contract_and_proof_closed"
    assert episode.reassessment.assessment.runnable
    assert episode.reassessment.assessment.problem_frame_digest != episode.frame.problem_frame_digest
    assert not episode.assessment.runnable


@pytest.mark.parametrize(
    ("text", "changes", "closes", "failed"),
    [
        (COUNT, {"entity_mention_id": "invented"}, False, ["mention_ids"]),
        (COUNT, {"quantity_mention_id": "invented"}, False, ["mention_ids"]),
        (COUNT, {"entity_mention_id": "actor@0"}, False, ["mention_ids"]),
        (
            COUNT,
            {"quantity_kind": "measurement", "unit_mention_id": "x"},
            False,
            ["mention_ids", "quantity_kind"],
        ),
        (
            MEASUREMENT,
            {"quantity_kind": "count", "unit_mention_id": None},
            False,
            ["mention_ids", "quantity_kind"],
        ),
        (MEASUREMENT, {"unit_mention_id": "entity@26"}, False, ["mention_ids"]),
        (COUNT, {"evidence_spans": HELD.frame.evidence_spans[:1]}, True, ["evidence_spans"]),
        (COUNT, {"evidence_spans": HELD.frame.evidence_spans[::-1]}, True, ["evidence_spans"]),
        (LOSS, {"direction": "increase"}, True, ["direction"]),
    ],
)
def test_a_candidate_that_the_frame_does_not_bear_out_is_refused_at_replay(text, changes, closes, failed):
    episode = episode_of(text)
    trace = run_episode(episode.frame, (replace(episode.cues[0], **changes),))
    assert trace.disposition == "replay_refused"
    assert trace.episode.replay.disposition == (
        "contract_closed_but_proof_refused" if closes else "contract_refused"
    )
    assert list(trace.episode.reassessment.failed_obligations) == failed
    record = PracticeRecord(text, (trace,))
    assert verify(plain(record)) == record


def test_an_operator_refusal_is_sealed_as_no_candidate():
    trace = run_episode(HELD.frame, ())
    assert (trace.disposition, trace.episode.operator.reason_codes) == ("no_candidate", ("missing_cue",))
    for stray in ({"operator": run_episode(LOST.frame, ()).episode.operator}, {"replay": HELD.replay}):
        assert seal_practice_trace(replace(trace.episode, **stray)).reason_codes == MISMATCH


def test_cues_cannot_get_a_blocked_frame_to_an_operator():
    trace = run_episode(episode_of(RATE).frame, HELD.cues)
    assert (trace.disposition, trace.episode.operator) == ("original_refused", None)


def test_an_organ_off_the_replay_list_is_sealed_as_unavailable(monkeypatch):
    monkeypatch.setattr(replay, "REPLAY_TARGETS", {})
    trace = run_episode(HELD.frame)
    assert trace.disposition == "replay_unavailable"
    assert isinstance(trace.episode.replay, ReplayAdapterRefusal)
    assert trace.episode.replay.reason_codes == ("contract_replay_unavailable",)
    assert not PracticeRecord(COUNT, (trace,)).closed
    late = classify_replay(replay_input=HELD.replay_input, reassessment=HELD.reassessment)
    assert late == trace.episode.replay
    for stray in (HELD.replay, forge(late, binding_id="other")):
        assert seal_practice_trace(replace(trace.episode, replay=stray)).reason_codes == MISMATCH


def test_a_run_takes_one_attempt():
    assert bind() == HELD.binding
    assert bind(earlier_bindings=(HELD.binding,)).reason_codes == ("attempt_already_bound",)
    assert bind(earlier_bindings=(LOST.binding,)).reason_codes == (*MISMATCH, "attempt_already_bound")


@pytest.mark.parametrize("charge", [BudgetCharge(5, 1), BudgetCharge(1, 10)])
def test_charges_add_up_against_the_budget(charge):
    refusal = bind(earlier_bindings=(forge(HELD.binding, budget_charge=charge),))
    assert refusal.reason_codes == ("attempt_already_bound", "budget_exceeded")


def test_a_budget_is_not_swapped_at_binding():
    assert bind(compute_budget=LOST.budget).reason_codes == MISMATCH
    assert bind(compute_budget=forge(HELD.budget, max_depth=0)).reason_codes == (*MISMATCH, "budget_exceeded")


def test_a_result_whose_parts_disagree_does_not_bind():
    for path, forged in edits(HELD.operator, nudge, restamp=True):
        assert getattr(bind(operator_result=forged), "reason_codes", None), path


@pytest.mark.parametrize(
    "name",
    [
        "operator_name",
        "operator_version",
        "problem_frame_digest",
        "original_contract_assessment_id",
        "residual_id",
        "gate_decision_id",
        "budget_id",
        "run_id",
        "operator_set_id",
        "attempt_index",
    ],
)
def test_a_coherent_result_that_its_run_did_not_allow_does_not_bind(name):
    result = HELD.operator
    asked = forge(result.operator_input, **{name: nudge(getattr(result.operator_input, name))})
    link = {"input_digest": asked.input_digest}
    forged = forge(
        result,
        operator_input=asked,
        candidate_reconstruction=forge(result.candidate_reconstruction, **link),
        candidate_attempt=forge(result.candidate_attempt, **link, attempt_index=asked.attempt_index),
    )
    assert forged.coherent
    assert bind(operator_result=forged).reason_codes == MISMATCH


def test_replay_takes_only_the_records_of_its_own_chain():
    for path, binding in edits(HELD.binding, nudge, restamp=True):
        outcome = build_replay_adapter_input(run=HELD.run, operator_result=HELD.operator, binding=binding)
        assert outcome.reason_codes == MISMATCH, path
    assert reassess_candidate(frame=WEIGHED.frame, replay_input=HELD.replay_input).reason_codes == MISMATCH
    assert (
        classify_replay(replay_input=HELD.replay_input, reassessment=LOST.reassessment).reason_codes
        == MISMATCH
    )


@pytest.mark.parametrize("stage", [field.name for field in fields(HELD) if field.name != "cues"])
def test_the_seal_refuses_a_foreign_or_missing_stage(stage):
    assert seal_practice_trace(replace(HELD, **{stage: getattr(WEIGHED, stage)})).reason_codes == MISMATCH
    assert seal_practice_trace(replace(HELD, **{stage: None})).stage == "seal"


@pytest.mark.parametrize("stage", ["frame", "assessment", "residuals", "gate", "budget", "run", "replay"])
def test_the_seal_of_a_blocked_episode_checks_its_links_too(stage):
    mixed = replace(episode_of(RATE), **{stage: getattr(HELD, stage)})
    assert seal_practice_trace(mixed).reason_codes == MISMATCH


def test_an_eligible_episode_is_not_sealed_before_its_operator_ran():
    early = type(HELD)(HELD.frame, HELD.assessment, HELD.residuals, HELD.gate, HELD.budget)
    assert seal_practice_trace(early).reason_codes == MISMATCH


def test_a_failed_replay_is_not_relabelled_as_closed():
    episode = run_episode(LOST.frame, (replace(LOST.cues[0], direction="increase"),)).episode
    forged = forge(episode.replay, disposition=ReplayDisposition.CONTRACT_AND_PROOF_CLOSED)
    assert seal_practice_trace(replace(episode, replay=forged)).reason_codes == MISMATCH


# For each stage, the later records that cite its id, and under which name.
LINKS = {
    "gate": [("budget", "gate_decision_id"), ("run", "gate_decision_id")],
    "budget": [("run", "budget_id")],
    "run": [("operator", "run_id")],
    "binding": [("replay_input", "binding_id"), ("replay", "binding_id")],
    "replay_input": [("reassessment", "replay_input_digest")],
    "reassessment": [("replay", "reassessment_id")],
}


def broken_at(episode, stage, **changes):
    """Forge one record and mend the links that cite it, so that only the changed field is wrong."""
    record = forge(getattr(episode, stage), **changes)
    episode = replace(episode, **{stage: record})
    for later, link in LINKS.get(stage, ()):
        if getattr(episode, later):
            episode = broken_at(episode, later, **{link: getattr(record, link)})
    return episode


BLOCKED, UNANSWERED = episode_of(RATE), run_episode(HELD.frame, ()).episode


@pytest.mark.parametrize(
    ("episode", "stage", "changes"),
    [
        (BLOCKED, "gate", {"residual_ids": HELD.gate.residual_ids}),
        (UNANSWERED, "gate", {"status": GateStatus.BLOCKED}),
        (UNANSWERED, "run", {"problem_frame_digest": "other"}),
        (UNANSWERED, "run", {"contract_assessment_id": "other"}),
        (UNANSWERED, "run", {"gate_decision_id": "other"}),
        (UNANSWERED, "run", {"budget_id": "other"}),
        (UNANSWERED, "operator", {"run_id": "other"}),
        (UNANSWERED, "operator", {"residual_id": "other"}),
        (HELD, "binding", {"attempt_id": "other"}),
        (HELD, "replay_input", {"binding_id": "other"}),
        (HELD, "replay_input", {"problem_frame_digest": "other"}),
        (HELD, "replay_input", {"candidate_reconstruction": LOST.replay_input.candidate_reconstruction}),
        (HELD, "reassessment", {"replay_input_digest": "other"}),
    ],
)
def test_the_seal_checks_each_link_on_its_own(episode, stage, changes):
    assert seal_practice_trace(broken_at(episode, stage)).episode == episode
    assert seal_practice_trace(broken_at(episode, stage, **changes)).reason_codes == MISMATCH


@pytest.mark.parametrize(
    "residuals",
    [BLOCKED.residuals[:1], tuple(forge(r, contract_assessment_id="x") for r in BLOCKED.residuals)],
)
def test_the_seal_wants_the_residuals_of_its_own_assessment(residuals):
    ids = tuple(sorted(residual.residual_id for residual in residuals))
    episode = broken_at(replace(BLOCKED, residuals=residuals), "gate", residual_ids=ids)
    assert seal_practice_trace(episode).reason_codes == MISMATCH


def test_a_result_with_a_reason_or_two_attempt_indexes_is_incoherent():
    assert not replace(HELD.operator, reason_codes=(OperatorReason.MISSING_CUE,)).coherent
    assert not replace(
        HELD.operator, candidate_attempt=forge(HELD.operator.candidate_attempt, attempt_index=1)
    ).coherent


def replayed(episode, result):
    """Take an operator's result through the later stages, as a caller who chains them would."""
    binding = bind(run=episode.run, compute_budget=episode.budget, operator_result=result)
    asked = build_replay_adapter_input(run=episode.run, operator_result=result, binding=binding)
    found = reassess_candidate(frame=episode.frame, replay_input=asked)
    outcome = classify_replay(replay_input=asked, reassessment=found)
    return replace(
        episode, operator=result, binding=binding, replay_input=asked, reassessment=found, replay=outcome
    )


@pytest.mark.parametrize("cues", [HELD.cues, ()], ids=["with_cues", "without"])
def test_the_seal_refuses_a_payload_that_no_operator_made_though_every_id_fits(cues):
    built = HELD.operator.candidate_reconstruction
    built = forge(built, candidate_payload=(*built.candidate_payload, ("answer", "42")))
    attempt = forge(HELD.operator.candidate_attempt, candidate_digest=built.candidate_digest)
    episode = replayed(HELD, forge(HELD.operator, candidate_reconstruction=built, candidate_attempt=attempt))
    assert episode.replay.disposition == "contract_and_proof_closed"
    assert seal_practice_trace(replace(episode, cues=cues)).reason_codes == MISMATCH


def test_the_seal_refuses_obligations_that_were_cleared():
    episode = run_episode(LOST.frame, (replace(LOST.cues[0], direction="increase"),)).episode
    cleared = forge(episode.reassessment, failed_obligations=())
    outcome = classify_replay(replay_input=episode.replay_input, reassessment=cleared)
    assert outcome.disposition == "contract_and_proof_closed"
    assert (
        seal_practice_trace(replace(episode, reassessment=cleared, replay=outcome)).reason_codes == MISMATCH
    )


def test_the_seal_refuses_cues_that_did_not_give_the_candidate_and_supplies_missing_ones():
    assert seal_practice_trace(replace(HELD, cues=WEIGHED.cues)).reason_codes == MISMATCH
    assert seal_practice_trace(replace(HELD, cues=())) == run_episode(HELD.frame)


def test_the_seal_takes_the_versions_that_the_caller_gave_the_operator():
    episode = replayed(HELD, propose(HELD, schema_versions=(("frame", "1"),), policy_versions=(("p", "2"),)))
    assert seal_practice_trace(episode).episode == episode != HELD
