import dataclasses
import inspect
from dataclasses import replace

import pytest

import kernel
from kernel import CandidateOperatorResult, ResidualKind, SourceSpan, candidate_operator_set_id
from kernel.spine.budget import BudgetReason
from kernel.spine.gate import GateStatus
from kernel.spine.operators import table
from tests.kernel.chains import COUNT, LOSS, MEASUREMENT, episode_of, forge, propose

HELD, WEIGHED, LOST = episode_of(COUNT), episode_of(MEASUREMENT), episode_of(LOSS)
both = pytest.mark.parametrize("episode", [HELD, LOST], ids=["quantity_entity", "missing_role"])


def reasons(outcome):
    assert not isinstance(outcome, CandidateOperatorResult)
    return list(outcome.reason_codes)


def relinked(episode, residual=None, gate=None, budget=None):
    """Forge a chain whose ids all agree, so that nothing but the changed field is wrong with it."""
    residual = forge(episode.residuals[0], **residual or {})
    ids = {"residual_ids": (residual.residual_id,)}
    gate = forge(episode.gate, **ids, **gate or {})
    budget = forge(episode.budget, gate_decision_id=gate.gate_decision_id, **budget or {})
    run = forge(episode.run, **ids, gate_decision_id=gate.gate_decision_id, budget_id=budget.budget_id)
    return replace(episode, residuals=(residual,), gate=gate, budget=budget, run=run)


def with_cue(episode, **changes):
    return propose(episode, cues=(replace(episode.cues[0], **changes),))


def test_the_operator_set_has_two_rows_and_a_known_id():
    assert [row.policy.operator_version for row in table.CANDIDATE_OPERATORS] == [
        "missing_role_candidate.v1",
        "quantity_entity_binding_candidate.v1",
    ]
    assert candidate_operator_set_id() == "29181e6b5e947c0baec00f2e0f5b9fa3bc7e82ed243fe4e33f8ac43bad6df432"


def test_the_operator_set_id_follows_the_table(monkeypatch):
    known = candidate_operator_set_id()
    monkeypatch.setattr(table, "CANDIDATE_OPERATORS", table.CANDIDATE_OPERATORS[::-1])
    assert candidate_operator_set_id.__wrapped__() != known


def test_the_builder_takes_typed_evidence_by_keyword_and_no_text():
    parameters = inspect.signature(kernel.build_quantity_entity_binding_candidate).parameters
    assert {each.kind for each in parameters.values()} == {inspect.Parameter.KEYWORD_ONLY}
    assert " ".join(parameters) == (
        "residual search_gate compute_budget run problem_frame_digest original_contract_assessment_id "
        "grounded_quantity_entity_cues attempt_index schema_versions policy_versions explanation"
    )
    assert " ".join(field.name for field in dataclasses.fields(kernel.GroundedQuantityEntityCue)) == (
        "quantity_mention_id entity_mention_id quantity_kind evidence_spans unit_mention_id"
    )


@pytest.mark.parametrize(
    ("episode", "quantity", "entity", "kind", "unit"),
    [
        (HELD, "quantity@9", "entity@11", "count", ""),
        (WEIGHED, "quantity@14", "entity@26", "measurement", "unit@17"),
    ],
)
def test_the_quantity_entity_payload(episode, quantity, entity, kind, unit):
    assert propose(episode).candidate_reconstruction.candidate_payload == (
        ("binding_type", "quantity_entity"),
        ("candidate_organ", "quantity_entity_binding"),
        ("entity_mention_id", entity),
        ("kind", "mention_binding"),
        ("quantity_kind", kind),
        ("quantity_mention_id", quantity),
        ("relation_type", "quantity_entity"),
        ("source", "GroundedQuantityEntityCue"),
        ("unit_mention_id", unit),
    )


def test_the_missing_role_payload():
    assert propose(LOST).candidate_reconstruction.candidate_payload == (
        ("candidate_organ", "unary_delta_transition"),
        ("direction", "decrease"),
        ("kind", "role_binding_delta"),
        ("relation_type", "state_change.unary_delta"),
        ("role", "direction"),
        ("source", "GroundedUnaryDeltaCue.direction"),
    )


@both
def test_a_success_is_one_attempt_at_a_fixed_charge(episode):
    result = propose(relinked(episode, budget={"max_candidates": 1, "max_depth": 1, "max_steps": 1}))
    attempt = result.candidate_attempt
    assert (attempt.attempt_index, attempt.budget_charge, attempt.depth) == (0, kernel.BudgetCharge(1, 1), 1)
    assert result.reason_codes == ()


@both
@pytest.mark.parametrize(
    ("changes", "reason"),
    [
        ({"residual": {"residual_kind": ResidualKind.TARGET_UNBOUND}}, "unsupported_residual_kind"),
        ({"residual": {"residual_code": "quantity_unbound"}}, "unsupported_residual_code"),
        ({"residual": {"residual_code": "rate_surface"}}, "unsupported_residual_code"),
        ({"residual": {"candidate_organ": "temporal_tariff"}}, "unsupported_candidate_organ"),
        ({"gate": {"status": GateStatus.BLOCKED}}, "gate_not_eligible"),
        ({"budget": {"reason_code": BudgetReason.GATE_NOT_ELIGIBLE}}, "budget_not_allowed"),
    ],
)
def test_only_its_own_eligible_residual_is_taken(episode, changes, reason):
    assert reasons(propose(relinked(episode, **changes))) == [reason]


@both
@pytest.mark.parametrize(
    ("budget", "index", "expected"),
    [
        ({}, 1, ["attempt_index_exceeds_policy"]),
        ({}, 5, ["attempt_index_exceeds_budget", "attempt_index_exceeds_policy"]),
        ({}, -1, ["malformed_argument"]),
        ({}, False, ["malformed_argument"]),
        ({"max_candidates": 0}, 0, ["attempt_index_exceeds_budget", "candidates_exceed_budget"]),
        ({"max_depth": 0}, 0, ["depth_exceeds_budget"]),
        ({"max_steps": 0}, 0, ["steps_exceed_budget"]),
        ({"max_parallelism": 2}, 0, ["budget_not_serial"]),
        ({"max_parallelism": 0}, 0, ["budget_not_serial"]),
    ],
)
def test_each_budget_limit_refuses(episode, budget, index, expected):
    assert reasons(propose(relinked(episode, budget=budget), attempt_index=index)) == expected


def test_a_state_change_is_no_way_in_to_a_quantity_entity_candidate():
    disguised = replace(LOST, frame=replace(LOST.frame, candidate_organ="quantity_entity_binding"))
    cue = replace(HELD.cues[0], evidence_spans=LOST.frame.evidence_spans)
    assert reasons(propose(disguised, cues=(cue,))) == [
        "unsupported_residual_kind",
        "unsupported_residual_code",
        "unsupported_candidate_organ",
    ]


@both
def test_exactly_one_typed_cue_is_needed(episode):
    other = LOST if episode is HELD else HELD
    assert reasons(propose(episode, cues=(), explanation=COUNT)) == ["missing_cue"]
    assert reasons(propose(episode, cues=episode.cues * 2)) == ["multiple_cues"]
    for cues in ((COUNT,), COUNT, list(episode.cues), other.cues):
        assert reasons(propose(episode, cues=cues)) == ["malformed_cue"]


@both
def test_each_span_must_be_one_of_the_residuals(episode):
    *spans, last = episode.cues[0].evidence_spans
    assert reasons(with_cue(episode, evidence_spans=())) == ["missing_evidence_spans"]
    for stray in (
        replace(last, sentence_index=1),
        replace(last, text=last.text.upper()),
        *WEIGHED.cues[0].evidence_spans,
    ):
        assert reasons(with_cue(episode, evidence_spans=(*spans, stray))) == ["ungrounded_evidence_span"]


def test_an_invalid_span_is_refused_even_if_the_residual_cites_it():
    spans = (SourceSpan("3", 9, 2, 0),)
    episode = relinked(HELD, residual={"evidence_spans": spans})
    assert reasons(with_cue(episode, evidence_spans=spans)) == ["ungrounded_evidence_span"]


@pytest.mark.parametrize(
    ("episode", "changes", "reason"),
    [
        (HELD, {"unit_mention_id": "unit@17"}, "unit_kind_conflict"),
        (WEIGHED, {"unit_mention_id": None}, "unit_kind_conflict"),
        (WEIGHED, {"unit_mention_id": ""}, "missing_mention_id"),
        (HELD, {"entity_mention_id": ""}, "missing_mention_id"),
        (HELD, {"quantity_kind": "rate"}, "unsupported_quantity_kind"),
        (HELD, {"quantity_kind": "currency"}, "unsupported_quantity_kind"),
        (HELD, {"quantity_kind": "Count"}, "unsupported_quantity_kind"),
        (LOST, {"direction": "Decrease"}, "unsupported_direction"),
    ],
)
def test_a_cue_that_contradicts_itself_is_refused(episode, changes, reason):
    assert reasons(with_cue(episode, **changes)) == [reason]


def test_nothing_is_normalised():
    spans = HELD.cues[0].evidence_spans[::-1] * 2
    built = with_cue(HELD, entity_mention_id=" E\u0301ntity ", evidence_spans=spans).candidate_reconstruction
    assert dict(built.candidate_payload)["entity_mention_id"] == " E\u0301ntity "
    assert built.evidence_spans == spans


def test_versions_count_as_a_set_and_payload_order_counts():
    a, b = ("a", "1"), ("b", "2")
    first = propose(HELD, schema_versions=(b, a, b), policy_versions=(b, a))
    assert first == propose(HELD, schema_versions=(a, b), policy_versions=(a, b, a))
    assert first.operator_input.schema_versions == (a, b)
    assert first.operator_result_id != HELD.operator.operator_result_id
    built = first.candidate_reconstruction
    assert (
        forge(built, candidate_payload=built.candidate_payload[::-1]).candidate_digest
        != built.candidate_digest
    )


@pytest.mark.parametrize(
    "changes",
    [
        {"residual": forge(HELD.residuals[0], evidence_spans=HELD.residuals[0].evidence_spans * 2)},
        {"search_gate": forge(HELD.gate, reason_code=LOST.gate.reason_code)},
        {"compute_budget": forge(HELD.budget, max_steps=99)},
        {"run": WEIGHED.run},
        {"problem_frame_digest": WEIGHED.frame.problem_frame_digest},
        {"original_contract_assessment_id": WEIGHED.assessment.contract_assessment_id},
    ],
    ids=lambda changes: next(iter(changes)),
)
def test_records_of_another_chain_are_refused(changes):
    assert reasons(propose(HELD, **changes)) == ["identity_chain_mismatch"]


def test_a_residual_of_another_assessment_is_refused():
    episode = relinked(HELD, residual={"contract_assessment_id": "other"})
    assert reasons(propose(episode)) == ["identity_chain_mismatch"]


def test_a_run_for_another_operator_set_is_refused():
    assert reasons(propose(HELD, run=forge(HELD.run, operator_set_id="v1"))) == ["operator_set_mismatch"]


def test_every_reason_is_reported_once_in_a_fixed_order():
    empty = replace(HELD.cues[0], evidence_spans=())
    refusal = propose(
        HELD, residual=None, search_gate=1, compute_budget=[], run="", attempt_index=1, cues=(empty, empty)
    )
    assert reasons(refusal) == [
        "malformed_residual",
        "malformed_gate",
        "malformed_budget",
        "malformed_run",
        "attempt_index_exceeds_policy",
        "multiple_cues",
        "missing_evidence_spans",
    ]
    assert (refusal.run_id, refusal.residual_id) == (None, None)
