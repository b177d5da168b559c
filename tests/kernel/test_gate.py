"""The stages between the frame and the operator."""

from dataclasses import replace

import pytest

from kernel import ResidualKind, candidate_operator_set_id
from kernel.spine.budget import decide_compute_budget
from kernel.spine.contracts import assess_contract
from kernel.spine.frame import Blocker, MentionKind
from kernel.spine.gate import GateStatus, decide_search_gate
from kernel.spine.residuals import project_residuals
from kernel.spine.run import open_search_run
from tests.kernel.chains import COUNT, LOSS, RATE, episode_of, forge

HELD, LOST = episode_of(COUNT), episode_of(LOSS)
ACTOR, QUANTITY, ENTITY = HELD.frame.mentions
BLOCKING = [
    "hazard_blocked",
    "unit_object_conflict",
    "unsupported_topology",
    "nonlocal_binding",
    "inexact_provenance",
    "ambiguous_relation",
    "ambiguous_role",
    "contract_gap_unclassified",
]


def residuals(*kinds):
    return tuple(forge(HELD.residuals[0], residual_kind=ResidualKind(kind)) for kind in kinds)


def moved(**changes):
    return (ACTOR, QUANTITY, replace(ENTITY, span=replace(ENTITY.span, **changes)))


def ceilings(budget):
    return budget.max_candidates, budget.max_depth, budget.max_steps, budget.max_parallelism


@pytest.mark.parametrize(
    ("episode", "changes", "code", "kind"),
    [
        (HELD, {"mentions": (ACTOR, ENTITY)}, "quantity_unbound", "missing_role"),
        (HELD, {"mentions": (ACTOR, QUANTITY)}, "entity_unbound", "missing_role"),
        (HELD, {"mentions": (QUANTITY, QUANTITY, ENTITY)}, "quantity_ambiguous", "ambiguous_relation"),
        (HELD, {"mentions": (QUANTITY, ENTITY, ENTITY)}, "entity_ambiguous", "ambiguous_relation"),
        (HELD, {"mentions": moved(sentence_index=1)}, "entity_not_local", "nonlocal_binding"),
        (HELD, {"mentions": moved(start=0, end=7)}, "entity_not_local", "nonlocal_binding"),
        (HELD, {"mentions": moved(end=99)}, "span_inexact", "inexact_provenance"),
        (HELD, {"quantity_kind": "measurement"}, "quantity_kind_conflict", "unit_object_conflict"),
        (HELD, {"verb": None}, "verb_not_listed", "unsupported_topology"),
        (HELD, {"candidate_organ": "temporal_tariff"}, "contract_unknown", "contract_gap_unclassified"),
        (HELD, {"hazards": (Blocker("novel", ()),)}, "novel", "contract_gap_unclassified"),
        (LOST, {"candidate_organ": "quantity_entity_binding"}, "state_change_surface", "hazard_blocked"),
        (LOST, {"verb": HELD.frame.verb}, "action_cue_unbound", "missing_role"),
        (LOST, {"mentions": ()}, "delta_quantity_unbound", "missing_role"),
        (LOST, {"mentions": ()}, "changed_object_unbound", "missing_role"),
        (LOST, {"bindings": ()}, "local_binding_relation_unbound", "missing_relation"),
    ],
)
def test_the_contract_judges_frames_that_the_builder_would_not_make(episode, changes, code, kind):
    found = project_residuals(assess_contract(forge(episode.frame, **changes)))
    assert (code, kind) in [(residual.residual_code, residual.residual_kind) for residual in found]


def test_a_frame_leaves_exactly_one_thing_to_propose():
    assert [each.residual_code for each in HELD.residuals] == ["local_binding_relation_unbound"]
    assert [each.residual_code for each in LOST.residuals] == ["direction_unbound"]
    assert [binding.target_kind for binding in LOST.frame.bindings] == [MentionKind.ENTITY]
    assert assess_contract(forge(LOST.frame, direction="decrease")).runnable


@pytest.mark.parametrize(
    ("kind", "expected"),
    [
        ("missing_relation", (5, 2, 10, 1)),
        ("missing_role", (5, 2, 10, 1)),
        ("target_unbound", (5, 2, 10, 1)),
        ("missing_proposal", (3, 1, 5, 1)),
    ],
)
def test_eligible_kinds_get_their_ceilings(kind, expected):
    gate = decide_search_gate(residuals("missing_proposal", kind))
    budget = decide_compute_budget(gate)
    assert (gate.status, gate.reason_code) == ("eligible", f"eligible_{kind}")
    assert (budget.reason_code, ceilings(budget)) == (f"budget_allowed_{kind}", expected)


@pytest.mark.parametrize("first", range(len(BLOCKING)))
def test_the_first_blocking_kind_blocks_the_set_in_any_order(first):
    given = residuals("missing_relation", *BLOCKING[first:])
    gate = decide_search_gate(given)
    assert (gate.status, gate.reason_code) == ("blocked", BLOCKING[first])
    assert decide_search_gate(given[::-1]) == gate
    assert ceilings(decide_compute_budget(gate)) == (0, 0, 0, 0)


@pytest.mark.parametrize(
    ("given", "reason"), [((), "no_residuals"), (HELD.residuals + LOST.residuals, "mixed_organs")]
)
def test_unassessable_sets_get_no_budget(given, reason):
    gate = decide_search_gate(given)
    assert (gate.status, gate.reason_code) == ("unassessable", reason)
    assert not decide_compute_budget(gate).allowed


@pytest.mark.parametrize(("skip", "reason"), [(0, "budget_not_allowed"), (1, "identity_chain_mismatch")])
def test_no_run_opens_over_a_hazard_even_if_its_residual_is_dropped(skip, reason):
    blocked = episode_of(RATE)
    gate = decide_search_gate(blocked.residuals[skip:])
    refusal = open_search_run(
        frame=blocked.frame,
        assessment=blocked.assessment,
        residuals=blocked.residuals[skip:],
        search_gate=gate,
        compute_budget=decide_compute_budget(gate),
        operator_set_id=candidate_operator_set_id(),
    )
    assert refusal.reason_codes == (reason,)


def test_a_blocked_gate_gets_no_budget_whatever_reason_it_claims():
    assert not decide_compute_budget(forge(HELD.gate, status=GateStatus.BLOCKED)).allowed
