"""What a first run shows, and what it takes to get from there to a green one."""

import json
import re

import pytest

from guards.report.baseline import FILE
from tests.guards.surface.projects import POLICY, commit, git, run, write

PROJECT = {
    "authority-guard.toml": POLICY,
    "core.py": """
        import acme
        import lib
        from lib import now, pick

        def a(): return now()
        def b(): return now() + acme.one() + acme.two()
        def c(xs): return pick(xs)
        def d(): lib.log.info("d")
        """,
    "lib.py": """
        import logging, os, random, time
        os.getenv("A")
        log = logging.getLogger()

        def now():
            first = time.time()
            return time.time() - first

        def pick(xs, rng=None):
            if rng is None:
                rng = random.Random()
            return rng.choice(xs)
        """,
}
FLOW = """
    import time
    from temporalio import workflow

    @workflow.defn
    class Flow:
        @workflow.run
        async def run(self):
            return time.time()
    """


def report(cli, *arguments):
    return json.loads(cli("check", "--format", "json", *arguments).out)


def test_causes_come_in_reading_order_with_fixes_that_fit(cli, tmp_path):
    write(tmp_path, PROJECT)
    document = report(cli)
    assert [
        (each["id"], each["findings"], each["fix"].split(", or add ")[-1]) for each in document["causes"]
    ] == [
        ("time:lib.now", 2, "take the current time as an argument"),
        ("random:lib.pick", 1, "pass `rng`, which this call leaves out"),
        ("console:core.d", 1, '`allow = ["console:logging"]`'),
        ("environment:module lib", 1, '`allow-import-time = ["lib"]`'),
        ("unproven:package acme", 3, '`allow = ["unproven:acme"]`'),
    ]
    assert {each["cause"] for each in document["findings"]} == {each["id"] for each in document["causes"]}
    assert "  also: at lib.py:8; reached from 2 guarded symbols\n" in cli("check").out


@pytest.mark.parametrize("callee", ["lib.roll", "numpy.random.default_rng"])
@pytest.mark.parametrize(
    ("arguments", "fix"),
    [
        ("", "pass `seed`, which this call leaves out"),
        ("**options", "pass `seed`, which this call may leave out"),
        ("seed=seed", "give `seed` a value, since this call may pass None"),
        ("None", "give `seed` a value, since this call may pass None"),
    ],
)
def test_a_call_is_said_to_leave_out_only_what_it_does(cli, tmp_path, callee, arguments, fix):
    core = f"import lib, numpy\ndef f(seed: int | None, options): return {callee}({arguments})"
    lib = "import random\ndef roll(seed=None): return random.random() if seed is None else seed"
    write(tmp_path, {"authority-guard.toml": POLICY, "core.py": core, "lib.py": lib})
    assert [each["fix"] for each in report(cli)["causes"]] == [fix]


def test_an_argument_that_may_be_false_is_not_said_to_be_none(cli, tmp_path):
    core = "import lib\ndef f(seed: int): return lib.roll(seed)"
    lib = "import random\ndef roll(seed=None): return seed or random.random()"
    write(tmp_path, {"authority-guard.toml": POLICY, "core.py": core, "lib.py": lib})
    assert (
        report(cli)["causes"][0]["fix"]
        == "test `seed` with `is None`, since this call may pass a false value"
    )


@pytest.mark.parametrize("shown", ["f'{[order]}'", "repr(order)", "order.model_dump_json()"])
def test_a_set_that_shows_in_a_record_is_named(cli, tmp_path, shown):
    lib = "from pydantic import BaseModel\nclass Line(BaseModel): tags: set[str]\n"
    lib += "class Order(BaseModel): line: Line"
    core = f"import lib\ndef f(order: lib.Order): return {shown}"
    write(tmp_path, {"authority-guard.toml": POLICY, "core.py": core, "lib.py": lib})
    (cause,) = report(cli)["causes"]
    assert cause["message"] == "f lets the order of a set escape: it shows lib.Line.tags"
    assert cause["fix"] == "show `tags` as `sorted(...)`, or leave it out"


def test_the_fix_for_a_print_is_not_only_to_name_its_file(cli, tmp_path):
    write(tmp_path, {"authority-guard.toml": POLICY, "core.py": "def f(): print(1)"})
    assert report(cli)["causes"][0]["fix"].startswith("return the text, or take a stream")


def test_a_date_is_not_told_to_take_a_time_zone(cli, tmp_path):
    text = "from datetime import date\ndef f(day: date): return day.strftime('%B')\n"
    write(tmp_path, {"authority-guard.toml": '[[scope]]\nmodules = ["shop"]\n', "shop/a.py": text})
    assert "fix: keep the locale's names out of its format, or use `isoformat`" in cli("check")[1]


def test_the_advice_makes_the_run_green_in_one_round(cli, tmp_path):
    write(tmp_path, PROJECT)
    out = cli("check").out
    lines = (tmp_path / "lib.py").read_text().splitlines()
    for number, rule in ((7, "time"), (8, "time"), (12, "random")):
        assert f"lib.py:{number}" in out
        lines[number - 1] += f"  # authority: allow[{rule}] intended"
    pasted = re.findall(r"^    (allow.*\n)", out, re.MULTILINE)
    write(tmp_path, {"lib.py": "\n".join(lines), "authority-guard.toml": POLICY + "".join(pasted)})
    assert cli("check").status == 0


def test_a_statement_that_the_pasted_line_accepts_is_not_also_listed_for_a_waiver(cli, tmp_path):
    core = "import logging\ndef f():\n    print()\n    logging.info(1)\n"
    write(tmp_path, {"authority-guard.toml": POLICY, "core.py": core})
    out = cli("check").out
    assert ("core.py:4" in out, 'for the rest, add `allow = ["console:logging"]`' in out) == (False, True)


def test_a_run_that_selects_says_so_and_finds_nothing_unused(cli, tmp_path):
    write(tmp_path, {**PROJECT, "other.py": "x = 1  # authority: allow[time] no longer needed\n"})
    assert {each["rule"] for each in report(cli, "--select", "time,random")["findings"]} == {"time", "random"}
    for command in (["check"], ["audit"], ["why", "core.a"]):
        status, out, _ = cli(*command, "--select", "network")
        assert (status, "Only these rules were selected: network." in out, "time" in out) == (0, True, False)
    status, _, err = cli("check", "--select", "tiem")
    assert (status, "did you mean 'time'" in err) == (2, True)


def test_a_file_that_leads_to_most_causes_is_named(cli, tmp_path):
    log = "".join(f"def f{n}(): print()\n" for n in range(10))
    core = "import log\n" + "".join(f"def g{n}(): log.f{n}()\n" for n in range(10))
    write(tmp_path, {"authority-guard.toml": POLICY, "core.py": core, "log.py": log})
    assert "10 causes lie behind log.py" in cli("check").out


def test_hosts_get_one_result_for_each_place_and_rule(cli, tmp_path):
    files = {
        "core.py": "from lib import f\ndef g(): f()\n",
        "lib.py": "import time\ndef f(): time.time(), time.monotonic()\n",
    }
    write(tmp_path, {"authority-guard.toml": POLICY, **files})
    first, _ = report(cli)["findings"]
    assert [each["fingerprint"] for each in json.loads(cli("check", "--format", "gitlab").out)] == [
        first["fingerprint"]
    ]


def test_an_audit_counts_importing_apart(cli, tmp_path):
    write(tmp_path, {"shop/__init__.py": "print()\n", "shop/a.py": "x = 1\n", "shop/b.py": "y = 1\n"})
    out = cli("audit").out
    assert "By importing alone: console 2" in out
    assert "0 modules clean, and 2 more once imported" in out


def test_the_audit_page_does_not_start_with_the_tests(cli, tmp_path):
    files = {"shop/a_test.py": "import time\ndef test(): time.time()\n", "shop/b.py": "def f(): print()\n"}
    write(tmp_path, files)
    page = cli("audit", "shop", "--format", "html").out
    assert re.findall('"place":"([^:]*)', page) == ["shop/b.py", "shop/a_test.py"]


def test_patterns_and_symbols_in_modules(cli, tmp_path):
    noisy = "def f(): print()\ndef g(): print()\n"
    files = dict.fromkeys(["shop/a/rules.py", "shop/a/views.py", "shop/tasks.py"], noisy)
    write(
        tmp_path, {**files, "authority-guard.toml": '[[scope]]\nmodules = ["shop.*.rules", "shop.tasks.g"]\n'}
    )
    assert [each["symbol"] for each in report(cli)["findings"]] == [
        "shop.a.rules.f",
        "shop.a.rules.g",
        "shop.tasks.g",
    ]
    write(tmp_path, {"authority-guard.toml": '[[scope]]\nmodules = ["shop.*.rulez", "shop.tasks.h"]\n'})
    status, _, err = cli("check")
    assert (status, err.count("matches no module")) == (2, 2)


def test_test_modules_are_counted_and_named_and_can_be_asked_for(cli, tmp_path):
    files = {"core/__init__.py": "x = 1\n", "core/tests/__init__.py": "", "core/tests/test_a.py": "print()\n"}
    write(tmp_path, {**files, "authority-guard.toml": POLICY})
    assert "(2 test modules left out)" in cli("check").out
    assert "left out: core.tests.test_a" in cli("check", "--verbose").out
    write(tmp_path, {"authority-guard.toml": '[[scope]]\nmodules = ["core", "core.tests"]\n'})
    assert cli("check").status == 1
    cli("baseline")
    write(tmp_path, {"authority-guard.toml": POLICY})
    assert cli("check").status == 0


def test_a_wide_allow_import_time_gets_a_note(cli, tmp_path):
    policy = POLICY + 'allow-import-time = ["core"]\n'
    write(tmp_path, {"core/__init__.py": "", "core/a.py": "print()\n", "authority-guard.toml": policy})
    status, out, _ = cli("check")
    assert (status, "'core.__init__' is that one file" in out) == (0, True)


LIBRARY = """
import random, time
class Key:
    @classmethod
    def parse(cls, text): return time.time()
    @classmethod
    def fresh(cls): return time.time()
def roll(rng=None): return (random.Random() if rng is None else rng).random()
def first(): return time.monotonic()
def second(): return time.monotonic()
def helper(): return first()
"""
USER = "from lib import *\ndef f(rng):\n    return Key.parse('a'), roll(), roll(rng), helper()\n"


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("Key.parse('a')", "Key.fresh()"),
        ("roll(rng)", "roll()"),
        ("helper(): return first()", "helper(): return second()"),
        ("helper(): return first()", "helper(): return first() + time.monotonic()"),
    ],
)
def test_an_old_use_hides_no_new_one(cli, tmp_path, old, new):
    write(tmp_path, {"authority-guard.toml": POLICY, "core.py": USER, "lib.py": LIBRARY})
    cli("baseline")
    write(tmp_path, {"lib.py": f"\n\n{LIBRARY}"})
    assert cli("check").status == 0
    write(tmp_path, {"core.py": USER.replace(old, new), "lib.py": LIBRARY.replace(old, new)})
    cli("baseline", "--prune")
    assert {each["rule"] for each in report(cli)["findings"]} & {"time", "random"}


def test_two_branches_that_each_fix_a_finding_can_be_merged(cli, tmp_path):
    files = {f"core/{name}.py": "def f(): print()\n" for name in "abc"}
    write(tmp_path, {**files, "authority-guard.toml": POLICY})
    cli("baseline")
    start = commit(tmp_path)
    for name in "bc":
        git(tmp_path, "checkout", "-q", "-b", name, start)
        write(tmp_path, {f"core/{name}.py": "def f(): ...\n"})
        cli("baseline", "--prune")
        commit(tmp_path)
    assert run("git", "merge", "b", cwd=tmp_path).status == 1
    assert "baseline --prune" in cli("check").err
    write(tmp_path, {"core/d.py": "def f(): print()\n"})
    cli("baseline", "--prune")
    assert [each["symbol"] for each in json.loads((tmp_path / FILE).read_text())["findings"]] == ["core.a.f"]
    assert [each["symbol"] for each in report(cli)["findings"]] == ["core.d.f"]


def test_a_profile_needs_no_policy_and_init_proposes_it(cli, tmp_path):
    write(tmp_path, {"src/shop/__init__.py": "", "src/shop/flow.py": FLOW})
    for paths in ([], ["src"], ["src/shop/flow.py"]):
        status, out, _ = cli("check", "--profile", "temporal", *paths)
        assert (status, "fix: use `workflow.now()`" in out) == (1, True)
    cli("init")
    assert (tmp_path / "authority-guard.toml").read_text() == '[[scope]]\nprofile = "temporal"\n'
    assert cli("check").status == 1


def test_a_project_with_no_workflow_is_an_error(cli, tmp_path):
    write(tmp_path, {"flow.py": FLOW})
    status, _, err = cli("check", "--profile", "dbos")
    assert (status, "dbos.DBOS.workflow" in err) == (2, True)


def test_a_workflow_that_does_not_parse_is_an_error(cli, tmp_path):
    write(
        tmp_path,
        {"flow.py": FLOW, "broken.py": "from temporalio import workflow\ndef (\n", "old.py": "print 1\n"},
    )
    status, _, err = cli("check", "--profile", "temporal")
    assert (status, "broken.py" in err, "old.py" in err) == (2, True, False)


def test_a_call_that_is_not_seen_is_not_said_to_leave_an_argument_out(cli, tmp_path):
    core = "from lib import pick\n\nSTEPS = [pick]\n"
    lib = "import random\n\ndef pick(rng=None):\n    return (rng or random.Random()).random()\n"
    write(tmp_path, {"authority-guard.toml": PROJECT["authority-guard.toml"], "core.py": core, "lib.py": lib})
    assert [each["fix"] for each in report(cli)["causes"]] == [
        "make `lib.pick` require `rng`, since it is not seen to be passed"
    ]
