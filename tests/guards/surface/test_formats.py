import json
import re
from html.parser import HTMLParser
from urllib.parse import unquote

import jsonschema
import pytest

from guards.project.errors import Error
from guards.report.formats import audit_page, github, gitlab, hosted, json_report, reach_text, sarif, text
from guards.report.model import Audit, Checked, Report
from guards.rules.findings import ModuleAudit, Reach, Step
from tests.guards.surface.projects import CHECKOUT, finding

SCHEMA = CHECKOUT.parent / "shared/data/sarif-schema-2.1.0.json"
REPORT = Report((finding(),), (), Checked(modules=12, symbols=80, trusted=1))

ODD = "100%0A,a::b </script><script>[bold]{0}[a](1)\x1b[31m\u202e\udcff\n::error::x"
ODD_PATH = f"shop/{ODD}.py"
ODD_CHAIN = (Step(ODD, ODD_PATH, 3, ODD), Step(ODD))
ODD_REPORT = Report(
    (finding(path=ODD_PATH, symbol=ODD, authority=ODD, message=ODD, chain=ODD_CHAIN, rule="x-packs"),),
    (Error(ODD_PATH, None, ODD),),
)
ODD_REACHES = (Reach("time", ODD, "import", ODD_CHAIN),)
ODD_AUDIT = Audit((ModuleAudit(ODD, "other.py", 1, ODD_REACHES),), ODD_REPORT)
SHOWN = r"100%0A,a::b </script><script>[bold]{0}[a](1)\x1b[31m\u202e\udcff\n::error::x"


def test_text():
    assert text.render(REPORT) == (
        "shop/pricing.py:14:8: time: quote reaches the clock\n"
        "    shop.pricing.quote    shop/pricing.py:14    if expired(offer):\n"
        "    shop.dates.expired    shop/dates.py:9       return offer.until < datetime.now()\n"
        "    datetime.datetime.now\n"
        "  fix: take the current time as an argument\n"
        "\n"
        "1 finding (1 time); checked 12 modules and 80 symbols (1 trusted).\n"
    )


def test_colour_adds_nothing_but_colour():
    coloured = text.render(REPORT, text.COLOUR)
    assert "\x1b[" in coloured
    assert re.sub(r"\x1b\[[\d;]*m", "", coloured) == text.render(REPORT)


def test_a_run_with_an_error_is_never_called_clean():
    assert text.render(Report(errors=(Error("a.py", 1, "bad"),))).startswith("Could not check everything")


def test_one_call_that_reaches_dozens_of_authorities_stays_short():
    rules = ["time", "random", "network", "console", "process"]
    findings = tuple(
        finding(rule=rule, authority=f"{rule}.f{n}", cause=rule) for rule in rules for n in range(10)
    )
    rendered = text.render(Report(findings))
    assert re.findall(r"^shop/pricing.py:14:8: (\w+):", rendered, re.MULTILINE) == rules
    assert "  also: time.f1, time.f2, time.f3 and 6 more\n" in rendered
    assert "50 findings" in rendered
    assert "from 5 causes" in rendered
    assert text.render(Report(findings), verbose=True).count("shop/pricing.py:14:8: ") == 50


def test_why_puts_calls_before_imports():
    reaches = [Reach("time", "a", "import", (Step("a"),)), Reach("order", "b", "call", (Step("b"),))]
    headlines = re.findall(r"^\w+: .*", reach_text.render_why("f", reaches, True, text.PLAIN), re.MULTILINE)
    assert headlines == [
        "order: f reaches a value that differs between runs",
        "time: f reaches the clock when imported",
    ]


def test_json():
    document = json.loads(json_report.render(REPORT))
    (found,) = document.pop("findings")
    checked = {"modules": 12, "symbols": 80, "trusted": 1, "waived": 0, "baselined": 0, "tests": 0}
    assert document.pop("causes") == [
        {
            "id": found["cause"],
            "rule": "time",
            "path": "shop/pricing.py",
            "line": 14,
            "message": "quote reaches the clock",
            "findings": 1,
            "fix": "take the current time as an argument",
        }
    ]
    assert document == {"version": 1, "checked": checked, "errors": [], "notes": [], "selected": []}
    assert found.pop("chain")[1:] == [
        {"symbol": "shop.dates.expired", "path": "shop/dates.py", "line": 9},
        {"symbol": "datetime.datetime.now", "path": None, "line": None},
    ]
    fields = "rule path line column scope symbol authority phase message fingerprint cause occurrences"
    assert found == {"uses": [], **{field: getattr(finding(), field) for field in fields.split()}}


def test_sarif_has_what_code_scanning_needs():
    (run,) = json.loads(sarif.render(hosted.rebased(REPORT, "services/shop")))["runs"]
    (result,) = run["results"]
    rules = run["tool"]["driver"]["rules"]
    assert rules[result["ruleIndex"]]["id"] == result["ruleId"] == "time"
    assert all(rule[key]["text"] for rule in rules for key in ("shortDescription", "fullDescription", "help"))
    assert run["columnKind"] == "unicodeCodePoints"
    assert run["invocations"][0]["executionSuccessful"]
    assert result["locations"][0]["physicalLocation"] == {
        "artifactLocation": {"uri": "services/shop/shop/pricing.py"},
        "region": {"startLine": 14, "startColumn": 8},
    }
    assert all(result["partialFingerprints"].values())
    flow = [step["location"] for step in result["codeFlows"][0]["threadFlows"][0]["locations"]]
    assert [(step["message"]["text"], step["physicalLocation"]["region"]["startLine"]) for step in flow] == [
        ("shop.pricing.quote", 14),
        ("shop.dates.expired", 9),
        ("datetime.datetime.now", 9),
    ]


@pytest.mark.skipif(not SCHEMA.exists(), reason="the OASIS schema is not beside the checkout")
def test_sarif_meets_the_schema():
    validator = jsonschema.Draft4Validator(json.loads(SCHEMA.read_text(encoding="utf-8")))
    for report in (Report(), REPORT, ODD_REPORT, Report((finding(rule="mutable-record", chain=()),))):
        assert list(validator.iter_errors(json.loads(sarif.render(report)))) == []


def test_github():
    command, verdict = github.render(REPORT).splitlines()
    assert command.startswith("::error file=shop/pricing.py,line=14,col=8,title=authority-guard (time)::")
    assert command.endswith("%0A    datetime.datetime.now%0Afix: take the current time as an argument")
    assert verdict.startswith("1 finding")


def test_gitlab_fingerprints_are_unique_and_survive_moved_lines():
    def issues(*findings, prefix="."):
        return json.loads(gitlab.render(hosted.rebased(Report(findings), prefix)))

    first, twin = issues(finding(), finding(line=20))
    assert first["location"] == {"path": "shop/pricing.py", "lines": {"begin": 14}}
    assert (first["check_name"], first["severity"]) == ("time", "major")
    assert "shop.dates.expired -> datetime.datetime.now" in first["description"]
    assert first["fingerprint"] == issues(finding(line=99))[0]["fingerprint"] != twin["fingerprint"]
    assert first["fingerprint"] != issues(finding(), prefix="other")[0]["fingerprint"]
    assert issues() == []


@pytest.mark.parametrize(
    "rendered",
    [
        text.render(ODD_REPORT),
        text.failure(ODD_REPORT),
        reach_text.render_audit(ODD_AUDIT, text.PLAIN),
        reach_text.render_why(ODD, ODD_REACHES, True, text.PLAIN),
    ],
    ids=["check", "assert_clean", "audit", "why"],
)
def test_odd_names_stay_text_on_a_terminal(rendered):
    assert SHOWN in rendered
    assert all(line.isprintable() and not line.startswith("::") for line in rendered.split("\n"))


def test_odd_names_stay_text_in_github_commands():
    *commands, _ = github.render(ODD_REPORT).splitlines()
    assert len(commands) == 2
    for command in commands:
        assert command.isprintable()
        properties, message = command.removeprefix("::error ").split("::", 1)
        file = dict(pair.split("=") for pair in properties.split(","))["file"]
        assert unquote(file) == f"shop/{SHOWN}.py".replace(r"\n", "\n")
        assert SHOWN in unquote(message)


def test_odd_names_survive_the_json_formats():
    documents = [render(ODD_REPORT) for render in (json_report.render, gitlab.render, sarif.render)]
    documents.append(json_report.render_audit(ODD_AUDIT))
    assert all(line.isascii() and line.isprintable() for d in documents for line in d.split("\n"))
    own, issues, log, audit = map(json.loads, documents)
    assert own["findings"][0]["path"] == own["errors"][0]["path"] == ODD_PATH
    assert (audit["modules"][0]["module"], audit["findings"]) == (ODD, own["findings"])
    assert [(issue["severity"], issue["location"]["path"]) for issue in issues] == [
        ("blocker", ODD_PATH),
        ("major", ODD_PATH),
    ]
    (run,) = log["runs"]
    uri = run["results"][0]["locations"][0]["physicalLocation"]["artifactLocation"]["uri"]
    assert re.fullmatch(r"[\w%/.]+", uri)
    assert unquote(uri, errors="surrogateescape") == ODD_PATH
    assert r"{{0}}\[a\](1)" in run["results"][0]["message"]["text"]
    assert not run["invocations"][0]["executionSuccessful"]


def test_the_page_is_self_contained_and_holds_odd_names_as_data():
    class Page(HTMLParser):
        def __init__(self):
            super().__init__()
            self.tags, self.data = [], []

        def handle_starttag(self, tag, attributes):
            self.tags.append(tag)
            assert not {"src", "href"} & dict(attributes).keys()

        def handle_data(self, data):
            self.data.append(data)

    page = Page()
    page.feed(rendered := audit_page.render(ODD_AUDIT, ODD))
    assert page.tags.count("script") == 2
    assert "innerHTML" not in rendered
    audit = json.loads(next(data for data in page.data if data.startswith('{"title"')))
    assert audit["title"] == audit["modules"][0]["name"] == SHOWN
    first, _ = audit["modules"][0]["reaches"]["time"]["steps"]
    assert audit["steps"][first] == [SHOWN, f"shop/{SHOWN}.py:3", SHOWN]
