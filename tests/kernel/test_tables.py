"""Facts as CSV and TSV: each form gives the turn that the same facts give as JSON Lines, or an error."""

import json

import pytest

FACTS = [("Zoë", "wrote", 'Say "ah", Jr; a life'), ('Say "ah", Jr; a life', "code", "007")]
TITLE = '"Say ""ah"", Jr; a life"'
ROWS = f"Zoë|wrote|{TITLE}\n{TITLE}|code|007\n"


@pytest.fixture
def recall(cli, tmp_path):
    def run(name, text, encoding="utf-8"):
        (tmp_path / name).write_bytes(text.encode(encoding))
        return cli("recall", tmp_path / name, "Zoë", "wrote", "code")

    return run


@pytest.mark.parametrize("mark", ",;\t", ids=ascii)
@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        (ROWS, "utf-8"),
        (f"head|relation|tail\n{ROWS}", "utf-8-sig"),
        (f'\n"Subject"| Predicate |Object\n\n{ROWS}||\n'.replace("\n", "\r\n"), "utf-16"),
        (f"sep=|\nhead|relation|tail\n{ROWS}head|relation|tail\n{ROWS}", "utf-8"),
        (f"id|tail|head|relation\n1|{TITLE}|Zoë|wrote\n2|007|{TITLE}|code", "utf-8"),
    ],
    ids=["bare", "header", "loose", "joined", "reordered"],
)
def test_a_table_reads_as_json_lines_do(recall, mark, text, encoding):
    lines = (json.dumps(dict(zip(("head", "relation", "tail"), fact, strict=True))) for fact in FACTS)
    expected = recall("facts.jsonl", "\n".join(lines))
    assert "conclusion  Zoë wrote/code 007" in expected[1]
    assert recall("facts.csv", text.replace("|", mark), encoding) == expected


@pytest.mark.parametrize(
    ("text", "status", "message"),
    [
        ("a,r,b\na,r\n", 2, "facts.csv:2: expected 3 columns, found 2"),
        ("a,r,b\na,r,b, Jr\n", 2, "facts.csv:2: expected 3 columns, found 4"),
        ("a,r,b\na,,b\n", 2, "facts.csv:2: the relation is empty"),
        ("My facts,,\na,r,b\n", 2, "facts.csv:1: the relation is empty; a table has no title"),
        ('a,r,"b\na,r,c\n', 2, "facts.csv:2: the quotes are not valid CSV"),
        ('a,r,"b\na,r,c"\n', 2, "is a quotation mark missing?"),
        ("'a','r','b'\n", 2, "facts.csv:1: only straight double quotes"),
        ("a r b\n", 2, "facts.csv: cannot tell if the first line is split by"),
        ("a,x;r;b,y\n", 2, "facts.csv: cannot tell if the first line is split by"),
        ("head,verb,tail\na,r,b\n", 2, "facts.csv:1: a header must name one head, one relation and one tail"),
        ("head,relation,tail\n", 2, "facts.csv: no line has a head, a relation and a tail"),
        ("wer,was,wen\na,r,b\nb,r,c\n", 0, "facts.csv:1: read as a fact"),
        ("a,r,b\nB.,r,c\n", 0, "'B.' and 'b' look alike, but are different names"),
        ("a,r,b c\nb\u00a0c,r,d\n", 0, "'b c' and 'b\\xa0c' look alike"),
        ("Zoe,wrote,b\n", 0, "no fact has 'Zoë'; did you mean 'Zoe'?"),
    ],
)
def test_a_doubtful_table_is_never_read_in_silence(recall, text, status, message):
    code, shown = recall("facts.csv", text)
    assert code == status
    assert message in shown
