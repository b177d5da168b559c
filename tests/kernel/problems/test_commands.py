import json

import pytest

from kernel import problems
from kernel.cli import main
from kernel.cli.problems import PUBLIC_CASES, read_cases
from kernel.problems import Reason
from kernel.problems.refusal import refuse

PLUMS = "Ana has 9 plums. She gives 2 to Ivo. How many plums does Ana have?"
THIRD = "Ana has 1/3 cups. How many cups does Ana have?"
CASE = json.loads(PUBLIC_CASES.read_text(encoding="utf-8").splitlines()[1])


@pytest.fixture
def run(capsys):
    def run(*argv):
        status = main(list(map(str, argv)))
        return status, *capsys.readouterr()

    return run


@pytest.fixture
def write(tmp_path):
    def write(*rows):
        path = tmp_path / "rows.jsonl"
        path.write_text("".join(f"{row if isinstance(row, str) else json.dumps(row)}\n" for row in rows))
        return path

    return write


def labelled(answer, problem=PLUMS, name="p"):
    return {"id": name, "problem": problem, "answer": answer}


def test_solve_shows_its_working(run):
    working = "start        Ana: 9 plums\ntransfer 2   Ana: 7 plums, Ivo: 2 plums\nanswer: 7 plums\n"
    assert run("solve", PLUMS) == (0, working, "")
    result = json.loads(run("solve", "--json", PLUMS)[1])
    assert (result["answer"], result["unit"], result["verified"], len(result["steps"])) == (
        "7",
        "plums",
        True,
        1,
    )


def test_solve_fails_if_the_verifier_disagrees(run, monkeypatch):
    monkeypatch.setattr(problems, "verify", lambda graph, solution: False)
    status, out, _ = run("solve", PLUMS)
    assert (status, "REJECTED" in out) == (1, True)


def test_solve_shows_a_refusal_with_control_characters_escaped(run):
    text = "Ana has \x1b[2J plums."
    status, out, _ = run("solve", text)
    assert (status, out.splitlines()[1]) == (1, "  at 0-18: Ana has \\x1b[2J plums")
    status, out, _ = run("solve", "--json", text)
    assert (status, json.loads(out)["refusal"]["reason"]) == (1, "not_understood")


@pytest.mark.parametrize("text", ["", "  ", "9" * 5000])
def test_solve_takes_an_empty_or_huge_text_as_bad_input(run, text):
    assert run("solve", text) == (2, "", "error: TEXT: a problem is a text of 1 to 4000 characters\n")


@pytest.mark.parametrize(
    ("row", "grade"),
    [
        (labelled(7), "correct"),
        (labelled(7.0), "correct"),
        (labelled("7"), "correct"),
        (labelled(0.3333333, THIRD), "correct"),
        (labelled(0.33, THIRD), "wrong"),
        (labelled(7.0000001), "wrong"),
        (labelled(-7), "wrong"),
        (labelled(7, "Why?"), "refused"),
        (labelled(7, ""), "refused"),
    ],
)
def test_score_grades_and_fails_on_a_wrong_answer(run, write, row, grade):
    status, out, _ = run("score", "--json", write(row))
    counts = {name: json.loads(out)[name] for name in ("correct", "wrong", "refused")}
    assert (status, counts) == (int(grade == "wrong"), dict.fromkeys(counts, 0) | {grade: 1})


def test_score_reads_a_bom_crlf_and_blank_lines(run, write):
    path = write(labelled(7), labelled(8, name="q"), labelled(1, "Why?"))
    clean = run("score", path)
    assert (
        clean[1]
        == "wrong: q: answered 7, labelled 8\n1 correct, 1 wrong, 1 refused of 3\n      1 not_understood\n"
    )
    path.write_bytes(b"\xef\xbb\xbf" + path.read_bytes().replace(b"\n", b"\r\n\r\n"))
    assert run("score", path) == clean


@pytest.mark.parametrize(
    ("command", "row", "cause"),
    [
        ("score", "{oops", "not valid JSON"),
        ("score", {"id": "p", "problem": PLUMS}, "the key 'answer' is missing"),
        ("score", labelled("seven"), "answer: 'seven' is not an exact number"),
        ("score", labelled(True), "answer: True is not an exact number"),
        ("score", labelled("1e999999999"), "answer: '1e999999999' is not an exact number"),
        ("score", labelled(7, problem=None), "problem: expected a string"),
        ("ood", CASE | {"ground_truth_graph": []}, "ground_truth_graph: expected an object"),
        ("ood", CASE | {"ground_truth_graph": {}}, "the key 'ground_truth_graph.entities' is missing"),
    ],
)
def test_a_bad_line_is_reported_with_its_number(run, write, command, row, cause):
    path = write(CASE | labelled(12), "", row)
    status, out, err = run(command, path)
    assert (status, out) == (2, "")
    assert err.startswith(f"error: {path}:3: {cause}")


@pytest.mark.parametrize("command", ["score", "ood"])
def test_an_empty_file_is_bad_input(run, write, command):
    path = write("")
    assert run(command, path) == (2, "", f"error: {path}: the file has no problems in it\n")


def test_ood_passes_on_the_public_cases(run):
    status, out, _ = run("ood")
    assert status == 0
    assert out.endswith("public: 50/50 = 1.0000\nood: 150/150 = 1.0000\nood/public: 1.0000\n")


def test_ood_exits_1_for_a_parser_that_knows_only_the_public_nouns(run, monkeypatch):
    nouns = {unit for case in read_cases(PUBLIC_CASES) for unit in case.ground_truth_graph.units}
    parse = problems.parse_problem

    def parochial(text):
        graph = parse(text)
        return graph if nouns.issuperset(graph.units) else refuse(Reason.UNKNOWN_UNIT, "never heard of it")

    monkeypatch.setattr(problems, "parse_problem", parochial)
    status, out, _ = run("ood", "--json")
    report = json.loads(out)
    assert (status, report["public"]["passed"], report["ood"]["passed"]) == (1, 50, 0)


def test_ood_exits_1_when_the_public_score_is_zero(run, write):
    status, out, _ = run("ood", write(CASE | {"problem": "Why?"}))
    assert status == 1
    assert out.endswith("public: 0/1 = 0.0000\nood: 3/3 = 1.0000\nood/public: undefined\n")


def test_ood_counts_a_graph_that_cannot_be_rendered_as_three_failures(run, write):
    times_seven = {"actor": "Omar", "kind": "multiply", "operand": {"unit": "stamps", "value": 7}}
    graph = CASE["ground_truth_graph"] | {"operations": [times_seven]}
    status, out, _ = run("ood", write(CASE | {"ground_truth_graph": graph}))
    assert (status, out.count("no variant: there is no verb for multiplying by 7")) == (1, 3)


def test_ood_exits_1_for_one_wrong_answer_however_good_the_ratio(run, write):
    misread = CASE | {"problem": PLUMS}
    status, out, _ = run("ood", "--json", write(*[CASE] * 30, misread))
    report = json.loads(out)
    assert (status, report["wrong"], report["ratio"]) == (1, 1, "31/30")
    assert run("ood", write(CASE, CASE | {"problem": "Why?"}))[0] == 0
