"""The six invariants of the out-of-distribution lane, and the scorer that guards it."""

import os
import re
import subprocess
import sys
from dataclasses import replace
from fractions import Fraction

import pytest
from hypothesis import given
from hypothesis import strategies as st

from kernel.cli.problems import PUBLIC_CASES, read_cases
from kernel.identity import canonical, digest
from kernel.problems import (
    OODReport,
    OperationKind,
    Quantity,
    Reason,
    Transform,
    Trial,
    generate_ood_variants,
    parse_problem,
    score_ood,
    solve_problem,
)
from kernel.problems.english import singular
from kernel.problems.registries import ENTITY_REGISTRY, MEASURE_REGISTRY, UNIT_REGISTRY
from tests.kernel.problems.graphs import SEEDED, graph, has, op, possible_graphs

CASES = read_cases(PUBLIC_CASES)


def variants_of(case, seed, n=3):
    return generate_ood_variants(case.problem, case.ground_truth_graph, seed=seed, n=n)


PAIRS = [(case, variant) for seed, case in enumerate(CASES) for variant in variants_of(case, seed)]


def test_there_are_fifty_public_cases_and_each_parses_to_its_authored_graph():
    assert len({case.id for case in CASES}) == len({case.problem for case in CASES}) == 50
    assert {op.kind for case in CASES for op in case.ground_truth_graph.operations} == set(OperationKind)
    assert [parse_problem(case.problem) for case in CASES] == [case.ground_truth_graph for case in CASES]


@pytest.mark.parametrize("hash_seed", ["1", "2"])
def test_generator_determinism(hash_seed):
    script = (
        "from kernel.cli.problems import *; from kernel.problems import *\n"
        "from kernel.identity import digest\n"
        "print(digest([generate_ood_variants(case.problem, case.ground_truth_graph, seed=7)"
        " for case in read_cases(PUBLIC_CASES)]))"
    )
    environment = os.environ | {"PYTHONHASHSEED": hash_seed, "PYTHONPATH": str(PUBLIC_CASES.parents[2])}
    elsewhere = subprocess.check_output([sys.executable, "-c", script], env=environment, text=True).strip()
    assert elsewhere == digest([variants_of(case, 7) for case in CASES])
    assert elsewhere != digest([variants_of(case, 8) for case in CASES])


def test_unrename_preserves_original_graph():
    for case, variant in PAIRS:
        parsed = parse_problem(variant.problem)
        assert parsed != case.ground_truth_graph
        assert canonical(variant.unrename(parsed)) == canonical(case.ground_truth_graph)
        assert canonical(variant.expected_graph_after_unrename) == canonical(case.ground_truth_graph)


def test_live_parser_solver_accepts_variants():
    answers = [solve_problem(variant.problem).answer for _, variant in PAIRS]
    assert answers == [Quantity(variant.expected_unit, variant.expected_answer) for _, variant in PAIRS]


def test_ood_public_ratio_gate():
    report = score_ood(CASES)
    assert [report.count(transform) for transform in (None, *Transform)] == [(50, 50)] * 4
    assert (report.count(*Transform), report.ratio, report.passed) == ((150, 150), 1, True)


def test_no_public_surface_overlap():
    graphs = [case.ground_truth_graph for case in CASES]
    units = {unit for each in graphs for unit in each.units}
    public = {name for each in graphs for name in each.entities} | units | set(map(singular, units))
    # Enough variants of one case to draw every word that can be drawn.
    exhaustive = [variant for case in (CASES[0], CASES[7]) for variant in variants_of(case, 0, n=30)]
    used = {w for v in [*exhaustive, *(v for _, v in PAIRS)] for w in re.findall(r"\w+", v.problem)}
    assert not used & public
    assert {*ENTITY_REGISTRY, *UNIT_REGISTRY, *MEASURE_REGISTRY} - used == {"Wren", "nebulae"}


def test_scale_is_linear():
    scaled = [(case, variant) for case, variant in PAIRS if variant.transform is Transform.SCALE_NUMBERS_BY_K]
    assert (len(scaled), {variant.k for _, variant in scaled}) == (50, {2, 3, 5})
    for case, variant in scaled:
        assert variant.expected_answer == case.expected_answer * variant.k


def test_the_three_variants_have_their_own_names_and_units():
    for case in CASES:
        variants = variants_of(case, 0)
        assert [variant.transform for variant in variants] == list(Transform)
        assert len({v.entity_mapping for v in variants}) == len({v.unit_mapping for v in variants}) == 3


@SEEDED
@given(possible_graphs(), st.integers(), st.integers(1, 3))
def test_the_invariants_hold_for_any_graph_and_seed(drawn, seed, n):
    original, answer = drawn
    variants = generate_ood_variants("", original, seed=seed, n=n)
    assert len(variants) == n
    solution = solve_problem(variants[-1].problem)
    assert solution.answer.value == variants[-1].expected_answer == answer * variants[-1].k
    assert variants[-1].unrename(solution.graph) == original


def test_a_variant_avoids_the_words_of_its_own_problem():
    story = graph(has("Oberon", 3, "urns"), asked="Oberon", unit="urns")
    text = " ".join(variant.problem for variant in generate_ood_variants("Soren", story, seed=0, n=30))
    assert not {"Oberon", "Soren", "urns"} & set(re.findall(r"\w+", text))


@pytest.mark.parametrize(
    ("story", "seed", "reason"),
    [
        (graph(has("Ana", 1), op("Ana", "multiply", 7)), 0, Reason.UNRENDERABLE),
        (graph(has("Ana", 1), op("Ana", "subtract", 7)), 0, Reason.UNRENDERABLE),
        (graph(*(has(f"holder {n}", 1) for n in range(30)), asked=None), 0, Reason.UNRENDERABLE),
        (graph(has("Ana", 1)), "0", Reason.INVALID_INPUT),
        ({"entities": []}, 0, Reason.INVALID_INPUT),
    ],
)
def test_the_generator_refuses_what_it_cannot_retell(story, seed, reason):
    assert generate_ood_variants("", story, seed=seed).reason is reason


@pytest.mark.parametrize(
    ("public", "ood", "passed"), [(100, 95, True), (100, 94, False), (20, 19, True), (0, 100, False)]
)
def test_the_gate_is_at_ninety_five_percent_of_a_public_score_above_zero(public, ood, passed):
    rows = ((None, public), (Transform.RENAME_UNITS, ood))
    trials = [Trial("", kind, "", None if n < good else "fault") for kind, good in rows for n in range(100)]
    assert OODReport(tuple(trials)).passed is passed


def test_the_scorer_checks_the_graph_against_the_authored_answer():
    report = score_ood([replace(CASES[0], ground_truth_graph=CASES[1].ground_truth_graph)])
    assert [trial.fault for trial in report.trials] == [None] + [
        "the case's graph does not give the case's answer"
    ] * 3


def test_the_scorer_fails_a_right_answer_from_the_wrong_graph():
    def shortcut(text):
        solution = solve_problem(text)
        entity, unit = solution.graph.unknown.entity, solution.answer.unit
        return graph(has(entity, solution.answer.value, unit), asked=entity, unit=unit)

    report = score_ood([CASES[1]], shortcut)
    assert (report.count(None), report.ratio) == ((1, 1), Fraction(0))


def test_one_wrong_variant_fails_the_gate():
    spoiled = score_ood(CASES[:1]).trials[-1].problem
    report = score_ood(CASES[:10], lambda text: parse_problem(CASES[1].problem if text == spoiled else text))
    assert (report.ratio, report.wrong, report.passed) == (Fraction(29, 30), 1, False)
