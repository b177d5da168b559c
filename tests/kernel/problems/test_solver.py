"""The graph, the solver and the verifier, and their agreement with the renderer and the parser."""

import json
from dataclasses import replace
from fractions import Fraction

import pytest
from hypothesis import given
from hypothesis import strategies as st

from kernel.identity import canonical
from kernel.problems import (
    MathProblemGraph,
    Quantity,
    Reason,
    Refusal,
    Unknown,
    evaluate,
    parse_problem,
    render,
    solve,
    verify,
)
from tests.kernel.problems.graphs import SEEDED, graph, has, op, possible_graphs

GIFT = graph(has("Ana", 9), op("Ana", "transfer", 2, target="Ivo"), op("Ana", "multiply", 3))
STRINGLY = replace(GIFT, operations=(replace(GIFT.operations[1], kind="multiply"),))


@SEEDED
@given(possible_graphs())
def test_render_parse_and_solve_agree_with_the_verifier(drawn):
    original, answer = drawn
    parsed = parse_problem(render(original))
    assert parsed == original
    solution = solve(parsed)
    assert solution.answer == evaluate(original) == Quantity(original.unknown.unit, answer)
    assert verify(original, solution)


@SEEDED
@given(st.lists(st.tuples(st.sampled_from(["add", "subtract", "multiply", "divide"]), st.integers(1, 6))))
def test_the_solver_refuses_just_what_the_verifier_finds_impossible(changes):
    story = graph(has("Ana", 6), *(op("Ana", kind, value) for kind, value in changes))
    result = solve(story)
    assert evaluate(story) == (None if isinstance(result, Refusal) else result.answer)


def test_each_step_shows_the_holdings_that_it_leaves():
    assert [step.after for step in solve(GIFT).steps] == [(has("Ana", 7), has("Ivo", 2)), (has("Ana", 21),)]


def test_arithmetic_is_exact():
    story = has("Ana", "0.1", "cups"), op("Ana", "add", "0.2", "cups"), op("Ana", "divide", 9, "cups")
    assert solve(graph(*story, unit="cups")).answer.value == Fraction(1, 30)


def test_the_solver_refuses_a_unit_that_no_one_holds_and_what_is_no_graph():
    story = graph(has("Ana", 9), unit="figs")
    assert (solve(story).reason, evaluate(story)) == (Reason.UNKNOWN_UNIT, None)
    assert solve("Ana has 9 plums.").reason is Reason.INVALID_INPUT


@pytest.mark.parametrize(
    "tamper",
    [
        lambda s: replace(s, answer=Quantity("plums", Fraction(22))),
        lambda s: replace(s, answer=Quantity("figs", Fraction(21))),
        lambda s: replace(s, steps=s.steps[1:]),
        lambda s: replace(s, steps=s.steps[::-1]),
        lambda s: replace(s, steps=(replace(s.steps[0], after=(has("Ana", 7), has("Ivo", 3))), s.steps[1])),
        lambda s: replace(s, steps=(replace(s.steps[0], after=(has("Ana", 7),)), s.steps[1])),
        lambda s: replace(s, graph=graph(has("Ana", 21))),
    ],
)
def test_the_verifier_rejects_a_tampered_solution(tamper):
    assert verify(GIFT, solve(GIFT))
    assert not verify(GIFT, tamper(solve(GIFT)))


@pytest.mark.parametrize(
    ("build", "cause"),
    [
        (lambda: Quantity("plums", 0.5), "must be a Fraction"),
        (lambda: has("Ana", -1), "zero or more"),
        (lambda: op("Ana", "transfer", 1), "has a target"),
        (lambda: op("Ana", "transfer", 1, target="Ana"), "has a target"),
        (lambda: op("Ana", "add", 1, target="Ivo"), "has a target"),
        (lambda: op("Ana", "divide", 0), "by zero"),
        (lambda: graph(has("Ana", 1), has("Ana", 2)), "stated twice"),
        (lambda: replace(GIFT, entities=("Ana",)), "'Ivo' is not among"),
        (lambda: replace(GIFT, entities=("Ana", "Ivo", "Ana")), "listed twice"),
        (lambda: replace(GIFT, unknown=Unknown("Ana", "")), "non-empty strings"),
    ],
)
def test_a_malformed_graph_cannot_be_built(build, cause):
    with pytest.raises(ValueError, match=cause):
        build()


def test_a_graph_survives_its_canonical_json():
    assert MathProblemGraph.from_json(json.loads(canonical(GIFT))) == GIFT


@pytest.mark.parametrize(
    "story",
    [
        graph(has("Ana", 9), op("Ana", "multiply", 7)),
        graph(has("Ana", 9), op("Ana", "divide", "1.5")),
        graph(has("Ana", 9, "nebulae"), unit="nebulae"),
        graph(has("Ana", 9), has("the jar", 2)),
        replace(GIFT, entities=("Ivo", "Ana")),
    ],
)
def test_a_graph_outside_the_grammar_is_not_rendered(story):
    assert render(story).reason is Reason.UNRENDERABLE


@pytest.mark.parametrize("value", [None, 7, "Ana", {}, [GIFT], STRINGLY])
def test_wrong_types_are_refused_and_not_raised(value):
    assert render(value).reason is evaluate(value).reason is Reason.INVALID_INPUT
    assert verify(value, solve(GIFT)) is verify(GIFT, value) is False
    assert verify(GIFT, replace(solve(GIFT), steps=(value, value))) is False


def test_a_graph_may_be_built_from_lists():
    listed = MathProblemGraph(
        list(GIFT.entities), list(GIFT.initial_state), list(GIFT.operations), GIFT.unknown
    )
    assert evaluate(listed) == Quantity("plums", Fraction(21))
