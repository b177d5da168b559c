import hashlib
from dataclasses import replace
from fractions import Fraction

import pytest
from hypothesis import given
from hypothesis import strategies as st

from kernel import (
    GraphRefusal,
    Intent,
    IntentKind,
    Proposition,
    PropositionGraph,
    Vault,
    path_recall,
    run_turn,
    trace_hash,
    transitive_walk,
)
from kernel.graph.conformal import inner_product, point_of_name
from kernel.graph.lanes import LANES, score_lane
from kernel.graph.operators import GRAPH_OPERATORS
from tests.kernel.chains import edits, junk, nudge, quick


def facts(text):
    return [Proposition(*fact.split()) for fact in text.split(",")]


LINE = facts("a r b, b r c, c r d, d r e, e r f, f r g, b s x")
GRAPH, VAULT = PropositionGraph(LINE), Vault(LINE)
WALK, RECALL = Intent(IntentKind.CLOSURE, "a", ("r",)), Intent(IntentKind.CHAIN, "a", ("r", "s"))

names, relations = st.sampled_from("abcde"), st.sampled_from("rs")
fact_lists = st.lists(st.builds(Proposition, names, relations, names), min_size=6, max_size=20)
placements = st.dictionaries(names, st.tuples(st.integers(0, 1), st.just(0), st.just(0)))
points = st.tuples(st.integers(), st.integers(), st.integers())


@pytest.mark.parametrize(
    ("given_facts", "max_hops", "path"),
    [
        (LINE, 5, "bcdef"),
        (LINE, 2, "bc"),
        (LINE, 0, ""),
        (facts("a s b"), 5, ""),
        (facts("a r z, a r b, z r y, b r c"), 5, "bc"),
        (facts("a r b, b r c, c r a"), 5, "bc"),
        (facts("a r b, b r a, b r c"), 5, "b"),
        (facts("a r a"), 5, ""),
    ],
)
def test_a_walk_takes_the_least_tail_and_stops_before_a_repeat(given_facts, max_hops, path):
    assert transitive_walk(PropositionGraph(given_facts), "a", "r", max_hops) == list(path)


def test_more_than_five_hops_is_refused():
    assert len(path_recall(VAULT, "a", ["r"] * 5)) == 5
    for refusal in (
        transitive_walk(GRAPH, "a", "r", 6),
        path_recall(VAULT, "a", ["r"] * 6),
        run_turn(replace(WALK, subject="nowhere", max_hops=6), GRAPH, VAULT),
        run_turn(replace(RECALL, max_hops=1), GRAPH, VAULT),
    ):
        assert refusal.reason_code == "hop_limit_exceeded"


@quick
@given(points, points)
def test_the_inner_product_is_that_of_the_embedding(p, q):
    def embed(x):
        square = sum(each * each for each in x)
        return (*x, Fraction(square - 1, 2), Fraction(square + 1, 2))

    *plus, minus = (left * right for left, right in zip(embed(p), embed(q), strict=True))
    assert inner_product(p, q) == sum(plus) - minus
    assert inner_product(p, q) == Fraction(-sum((a - b) ** 2 for a, b in zip(p, q, strict=True)), 2)


def test_a_name_takes_its_point_from_its_hash():
    assert (
        "".join(f"{part:016x}" for part in point_of_name("é"))
        == hashlib.sha256("é".encode()).hexdigest()[:48]
    )


def test_two_names_are_one_entity_only_at_exactly_the_same_point():
    known, far = facts("venus orbits sun"), 2**200
    same = Vault(known, {"venus": (far, 0, 0), "hesperus": (far, 0, 0), "near": (far + 1, 0, 0)})
    assert [entry.proposition for entry in path_recall(same, "hesperus", ["orbits"])] == known
    assert path_recall(same, "near", ["orbits"]) == path_recall(Vault(known), "hesperus", ["orbits"]) == []


@quick
@given(fact_lists, placements, st.randoms(use_true_random=False))
def test_insertion_order_and_repeats_change_no_turn(known, placed, random):
    shuffled = random.sample(known * 2, len(known) * 2)
    for intent in (WALK, RECALL):
        first = run_turn(intent, PropositionGraph(known), Vault(known, placed))
        assert first == run_turn(
            intent, PropositionGraph(shuffled), Vault(shuffled, dict(reversed(placed.items())))
        )


@pytest.mark.parametrize(
    ("intent", "operators", "path", "conclusion"),
    [
        (Intent(IntentKind.LOOKUP, "a", ("r",)), [], "b", Proposition("a", "r", "b")),
        (Intent(IntentKind.LOOKUP, "a", ("r",), 0), [], "", None),
        (WALK, ["transitive_walk"], "bcdef", Proposition("a", "r", "f")),
        (replace(WALK, subject="g"), [], "", None),
        (RECALL, ["path_recall"], "bx", Proposition("a", "r/s", "x")),
        (replace(RECALL, relations=("r", "t")), ["path_recall"], "b", None),
        (replace(RECALL, subject="g"), ["path_recall"], "", None),
    ],
)
def test_the_intent_and_the_shape_pick_the_operator(intent, operators, path, conclusion):
    turn = run_turn(intent, GRAPH, VAULT)
    assert [invocation.operator_name for invocation in turn.invocations] == operators
    assert (turn.path, turn.conclusion) == (tuple(path), conclusion)


@pytest.mark.parametrize("intent", [WALK, RECALL])
def test_the_trace_hash_changes_with_any_name_input_or_output(intent):
    turn = run_turn(intent, GRAPH, VAULT)
    hashes = {path: trace_hash(edited) for path, edited in edits(turn, nudge)}
    assert hashes.pop(".trace_hash") == turn.trace_hash
    for part in ("operator_name", "operator_version", "store_digest", "arguments", "outputs"):
        assert any(path.startswith(f".invocations[0].{part}") for path in hashes)
    assert len({turn.trace_hash, *hashes.values()}) == len(hashes) + 1


def test_the_trace_hash_covers_facts_and_points_that_the_path_does_not_touch():
    stores = [
        (GRAPH, VAULT),
        (GRAPH.extended(facts("y t z")), VAULT),
        (GRAPH, VAULT.extended(facts("y t z"))),
    ]
    turns = [run_turn(RECALL, *pair) for pair in (*stores, (GRAPH, Vault(LINE, {"z": (0, 0, 0)})))]
    assert {turn.path for turn in turns} == {("b", "x")}
    assert len({turn.trace_hash for turn in turns}) == 4


def test_results_go_back_into_the_graph_and_the_vault():
    conclusion = run_turn(RECALL, GRAPH, VAULT).conclusion
    assert transitive_walk(GRAPH.extended([conclusion]), "a", "r/s", 1) == ["x"]
    assert path_recall(VAULT.extended([conclusion]), "a", ["r/s"])[0].proposition == conclusion
    assert transitive_walk(GRAPH, transitive_walk(GRAPH, "a", "r", 5)[-1], "r", 5) == ["g"]
    assert transitive_walk(GRAPH, "a", "r/s", 1) == []


@quick
@given(junk)
def test_wrongly_typed_input_is_refused(value):
    calls = {
        transitive_walk: (GRAPH, "a", "r", 5),
        path_recall: (VAULT, "a", ("r",)),
        run_turn: (WALK, GRAPH, VAULT),
    }
    for function, arguments in calls.items():
        for position, good in enumerate(arguments):
            if type(value) is not type(good) and not (good == ("r",) and type(value) is list):
                outcome = function(*arguments[:position], value, *arguments[position + 1 :])
                assert isinstance(outcome, GraphRefusal)


def test_malformed_requests_are_refused():
    for refusal in (
        transitive_walk(GRAPH, "a", "r", -1),
        path_recall(VAULT, "a", ["r", 1]),
        path_recall(VAULT, "\ud800", ["r"]),
        run_turn(replace(WALK, relations=()), GRAPH, VAULT),
        run_turn(replace(WALK, relations=("r", "s")), GRAPH, VAULT),
    ):
        assert refusal.reason_code == "malformed_input"


def test_a_store_holds_only_propositions_and_integer_points():
    with pytest.raises(TypeError, match="item 1"):
        PropositionGraph([LINE[0], Proposition("a", "r", 1)])
    with pytest.raises(TypeError, match="three integers"):
        Vault(LINE, {"a": (0.5, 0, 0)})


def test_the_registry_keeps_the_first_rows():
    assert [(row.version, row.since) for row in GRAPH_OPERATORS] == [
        ("transitive_walk.v1", "graph_operators.v1"),
        ("path_recall.v1", "graph_operators.v1"),
        ("transitive_walk.v2", "graph_operators.v2"),
        ("path_recall.v2", "graph_operators.v2"),
    ]
    assert [row.function for row in GRAPH_OPERATORS[2:]] == [transitive_walk, path_recall]


@pytest.mark.parametrize("lane", LANES, ids=lambda lane: lane.name)
def test_each_lane_needs_the_operators_for_all_but_its_controls(lane):
    score = score_lane(lane)
    assert (score.with_operators, score.without_operators) == (score.cases, 2)
    assert score_lane(replace(lane, facts=())).with_operators == 1
