from fractions import Fraction

import pytest
from hypothesis import given
from hypothesis import strategies as st

from kernel.identity import intact
from kernel.problems import Reason, Refusal, Solution, parse_problem, solve_problem, verify
from tests.kernel.problems.graphs import SEEDED, graph, has, op

ASK = " How many plums does Ana have?"
STORY = "Ana has 9 plums. Ivo has 4 plums. Ana gives 2 plums to Ivo. Ivo eats 1 plum." + ASK


@pytest.mark.parametrize(
    ("text", "reason", "blamed"),
    [
        ("Ana has 9 plums. Ana juggles 2 plums." + ASK, Reason.NOT_UNDERSTOOD, "Ana juggles 2 plums"),
        ("Ana has 9 plums." + ASK + " Ana eats 2.", Reason.NOT_UNDERSTOOD, "Ana eats 2"),
        ("Ana has 9 plums.", Reason.NO_QUESTION, "Ana has 9 plums"),
        ("Ana has 9 plums. Eva has 2 plums. She eats 1." + ASK, Reason.AMBIGUOUS_REFERENCE, "She"),
        ("Ana has 9 plums and 2 figs. She eats 1." + ASK, Reason.AMBIGUOUS_UNIT, "She eats 1"),
        ("Ana has 9 plums. She picked 2 plums." + ASK, Reason.AMBIGUOUS_EVENT, "She picked 2 plums"),
        (
            "Ana had 9 plums. She ate 2. How many did she have?",
            Reason.AMBIGUOUS_QUESTION,
            "How many did she have",
        ),
        ("Ana has 9 figs." + ASK, Reason.UNKNOWN_UNIT, "How many plums does Ana have"),
        ("Ana has 9 plums. She eats some." + ASK, Reason.UNKNOWN_AMOUNT, "She eats some"),
        ("Ana eats 2 plums. Ana has 9 plums." + ASK, Reason.LATE_POSSESSION, "Ana has 9 plums"),
        ("Ana has 1 plum. She eats 2 and buys 5." + ASK, Reason.NEGATIVE_HOLDING, "She eats 2"),
        ("Ana has 9 plums. She halves her plums." + ASK, Reason.FRACTIONAL_COUNT, "She halves her plums"),
    ],
)
def test_a_refusal_gives_its_reason_and_the_words_to_blame(text, reason, blamed):
    refusal = solve_problem(text)
    assert (refusal.reason, refusal.span.text) == (reason, blamed)
    assert text[refusal.span.start : refusal.span.end] == blamed
    assert refusal.span.sentence_index == sum(map(text[: refusal.span.start].count, ".?"))
    assert intact(refusal, Refusal)


@pytest.mark.parametrize("text", [None, b"Ana", 7, "", " \n", "Ana has 1 plum. " * 300, "Ana \ud800"])
def test_what_is_not_a_problem_is_refused_and_not_raised(text):
    assert parse_problem(text).reason is Reason.INVALID_INPUT


@pytest.mark.parametrize(
    ("written", "value"),
    [
        ("1,234,567", 1234567),
        ("0.125", Fraction(1, 8)),
        ("3/4", Fraction(3, 4)),
        ("forty-two", 42),
        ("forty two", 42),
        ("a dozen", 12),
        ("three hundred and six", 306),
        ("two thousand five hundred twenty one", 2521),
        ("9" * 30, 10**30 - 1),
    ],
)
def test_numbers_are_read_exactly(written, value):
    assert solve_problem(f"Ana has {written} cups. How many cups does Ana have?").answer.value == value


@pytest.mark.parametrize(
    "written",
    ["1,23", "1.2.3", ".5", "-4", "1 1/2", "3/0", "2e3", "5th", "\u0663", "2\u00b2", "9" * 31, "ten two"],
)
def test_a_doubtful_number_is_refused(written):
    assert isinstance(solve_problem(f"Ana has {written} cups. How many cups does Ana have?"), Refusal)


@pytest.mark.parametrize(
    "text",
    [
        "Ana has 9 plums . Ivo takes 2 of Ana 's plums . How many plums does Ana have ?",
        "\ufeffAna has 9\u00a0plums.\r\n\r\nIvo takes 2 of Ana\u2019s plums.\r\n" + ASK,
        "If Ana has nine plums and Ivo buys two from her how many plums does ana have",
        "Ana had 9 plums. She gave Ivo 2 of them. How many does she have left?",
    ],
)
def test_the_surface_does_not_change_the_graph(text):
    assert parse_problem(text) == graph(has("Ana", 9), op("Ana", "transfer", 2, target="Ivo"))


def test_an_endless_chain_of_owners_is_refused():
    assert solve_problem("Ana" + "'s b" * 900 + " has 1 plum." + ASK).reason is Reason.NOT_UNDERSTOOD


def test_names_and_nouns_are_an_open_vocabulary():
    text = "Zo\u00eb has 3 quokkas. Zoe\u0308 finds 1 quokka. How many quokkas does Zo\u00eb have?"
    story = has("Zo\u00eb", 3, "quokkas"), op("Zo\u00eb", "add", 1, "quokkas")
    assert parse_problem(text) == graph(*story, asked="Zo\u00eb", unit="quokkas")


def test_a_missing_start_is_the_story_undone():
    text = "Ana had some plums. She ate 2 and bought 5. Now she has 9. How many did she have at first?"
    assert parse_problem(text) == graph(has("Ana", 9), op("Ana", "subtract", 5), op("Ana", "add", 2))


@pytest.mark.parametrize(
    "intruder", ["not", "each", "half", "twice", "almost", "daily", "or", "7", "%", "\u200b"]
)
def test_no_word_is_skipped(intruder):
    words = STORY.split()
    assert solve_problem(STORY).answer.value == 7
    for position in range(len(words) + 1):
        text = " ".join([*words[:position], intruder, *words[position:]])
        assert isinstance(solve_problem(text), Refusal), text


@SEEDED
@given(
    st.lists(st.tuples(st.integers(0, 22), st.sampled_from(STORY.split()) | st.text(max_size=3)), max_size=3)
)
def test_a_damaged_story_is_refused_with_a_true_span_or_verifies(edits):
    words = STORY.split()
    for position, word in edits:
        words[position] = word
    text = " ".join(words)
    result = solve_problem(text)
    if isinstance(result, Solution):
        assert verify(result.graph, result)
    else:
        assert result.span.text == text[result.span.start : result.span.end]


@pytest.mark.parametrize(
    ("owner", "possessive"), [("I", "my"), ("we", "our"), ("you", "your"), ("Ana", "Ana's")]
)
def test_an_owned_party_is_named_as_the_story_names_it(owner, possessive):
    troop = f"{possessive} troop"
    refusal = solve_problem(
        f"{troop.capitalize()} sold 9 plums. {owner.title()} sold 6 plums. How many plums did {troop} sell?"
    )
    assert refusal.explanation.startswith(f"{owner} and {troop} may be the same")
