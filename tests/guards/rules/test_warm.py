"""Findings are kept from run to run, and in a server so are nodes. Each report is still that of a new run."""

import random

import pytest

import guards
from guards.gate import engine
from guards.policy.reading import load_policy
from guards.project.lending import Loans
from guards.reach import memory
from guards.rules.authority import AuthorityCheck
from guards.rules.finishing import Finishing
from tests.guards.rules.harness import POLICY, rules, write
from tests.guards.rules.test_revision import CASES, FILES, LOCAL, STEERING, mutated

EDITS = LOCAL | STEERING


class Process:
    def __init__(self, root, files, policy=POLICY, *, is_server=True):
        self.root = write(root, {"authority-guard.toml": policy, **files})
        self.options = engine.Options(warm={} if is_server else None)
        self.run()

    def run(self, files=(), command=engine.check):
        """A comment in a file that nothing reaches keeps the last report from being given again."""
        write(self.root, {"other.py": f"# {random.random()}\n", **dict(files)})
        warm, new = (self._outcome(command, each) for each in (self.options, engine.Options(cache=False)))
        assert warm == new
        return warm

    def _outcome(self, command, options):
        try:
            return command(load_policy(self.root / "authority-guard.toml"), options=options)
        except guards.PolicyError as error:
            return error.problems


@pytest.mark.parametrize(("name", "old", "new", "_"), EDITS.values(), ids=EDITS)
def test_an_edit_that_is_undone_leaves_nothing_in_the_nodes(tmp_path, name, old, new, _):
    process, path = Process(tmp_path, FILES), f"core/{name}.py"
    before = process.run()
    assert process.run({path: FILES[path].replace(old, new)}) == process.run()
    assert process.run(FILES) == before


def test_nodes_and_findings_are_made_once(tmp_path, monkeypatch):
    process = Process(tmp_path, FILES | {"core/c.py": "def ask(): return input()\n"})
    before = process.run().findings[-1]
    monkeypatch.setattr(memory.Unpacked, "__init__", None)
    after = process.run({"core/a.py": f"# moved\n{FILES['core/a.py']}"}).findings[-1]
    assert before.path == "core/c.py"
    assert after is before


# The files, and an edit to `lib.py` that leaves each node and each offset as it was.
UNMOVED = {
    "a step's text": (
        {
            "core/a.py": "import lib\ndef f(): return lib.g()\n",
            "lib.py": "import far\ndef g(): return far.h()  # a\n",
            "far.py": "def h(): return input()\n",
        },
        ("# a", "# b"),
    ),
    "the line of a use that the path does not show": (
        {
            "core/a.py": "import near\ndef f(): return near.g()\n",
            "near.py": "import lib\ndef g(): return input(), lib.h()\n",
            "lib.py": "# #\ndef h(): return input()\n",
        },
        ("# #", "#\n#"),
    ),
    "where a set's order was taken": (
        {
            "core/a.py": "import lib\ndef f(): return lib.g()[0]\n",
            "lib.py": "# #\ndef g(): return list({'a', 'b'})\n",
        },
        ("# #", "#\n#"),
    ),
}


@pytest.mark.parametrize(("files", "change"), UNMOVED.values(), ids=UNMOVED)
@pytest.mark.parametrize("is_server", [False, True])
def test_a_finding_follows_each_file_that_it_shows(tmp_path, files, change, is_server):
    process = Process(tmp_path, files, is_server=is_server)
    assert process.run().findings != process.run({"lib.py": files["lib.py"].replace(*change)}).findings


def test_a_new_process_makes_only_the_findings_that_an_edit_touches(tmp_path, monkeypatch):
    files = {f"core/{name}.py": "def ask(): return input()\n" for name in "ab"}
    process, made, finding = Process(tmp_path, files, is_server=False), [], Finishing.finding
    monkeypatch.setattr(Finishing, "finding", lambda *given: made.append(given[1].symbol) or finding(*given))
    write(process.root, {"core/b.py": f"\n{files['core/b.py']}"})
    assert rules(guards.check(tmp_path)) == ["console", "console"]
    assert made == ["core.b.ask"]


def test_a_finding_follows_the_name_of_its_scope(tmp_path):
    process = Process(tmp_path, {"core/a.py": "def ask(): return input()\n"})
    report = process.run({"authority-guard.toml": '[[scope]]\nmodules = ["core", "core.a"]\n'})
    assert report.findings[0].scope != "core"


def test_a_finding_follows_the_arguments_on_its_path(tmp_path):
    files = {
        "core/a.py": "import lib, conf\ndef f(): return lib.roll(conf.SEED)\n",
        "lib.py": "import random\ndef roll(seed=None): return seed or random.random()\n",
        "conf.py": "SEED = None\n",
    }
    process = Process(tmp_path, files)
    assert process.run().findings[0].fix != process.run({"conf.py": "SEED = 0\n"}).findings[0].fix


def test_a_finding_follows_its_writer(tmp_path):
    process = Process(tmp_path, {"core/a.py": "T = [0]\ndef f(): return T[0]\n"})
    for name in ("one", "two"):
        report = process.run({"app.py": f"from core.a import T\ndef {name}(): T.clear()\n"})
        assert f"app.{name}" in report.findings[0].message


def test_a_finding_counts_a_use_in_a_file_that_it_did_not_show(tmp_path):
    files = UNMOVED["the line of a use that the path does not show"][0] | {"lib.py": "def h(): return 1\n"}
    process = Process(tmp_path, files)
    reports = process.run(), process.run({"lib.py": "def h(): return input()\n"})
    assert [each.findings[0].occurrences for each in reports] == [1, 2]


def test_a_finding_counts_a_use_that_a_third_file_brings_about(tmp_path):
    files = {
        "core/a.py": "import lib\ndef f(): return lib.g()\n",
        "lib.py": "import mid\ndef g(): return input(), mid.go()\ndef h(): input()\ndef i(): input()\n",
        "mid.py": "import lib\ndef go(): return lib.h()\n",
    }
    process = Process(tmp_path, files)
    reports = process.run(), process.run({"mid.py": "import lib\ndef go(): return lib.h(), lib.i()\n"})
    assert [each.findings[0].occurrences for each in reports] == [2, 3]


def test_a_finding_changes_its_phase_with_what_importing_runs(tmp_path, monkeypatch):
    process = Process(tmp_path, {"core/a.py": "input()\n"})
    assert process.run().findings[0].phase == "import"
    monkeypatch.setattr(AuthorityCheck, "_executed", lambda self: set())
    assert process.run().findings[0].phase == "call"


def test_a_graph_that_is_built_anew_takes_the_place_of_the_old_nodes(tmp_path, monkeypatch):
    process = Process(tmp_path, FILES)
    process.run()
    process.run({"core/b.py": f"{FILES['core/b.py']}class New: pass\n"})
    monkeypatch.setattr(memory.Memory, "_keep", None)
    process.run()


def test_a_link_that_an_edit_drops_comes_back_with_its_text(tmp_path):
    files = {"core/a.py": "import lib\ndef f(): return lib.ask()\n", "lib.py": "def ask(): return input()\n"}
    process = Process(tmp_path, files)
    before = process.run()
    assert process.run({"core/a.py": files["core/a.py"].replace("return", "return 1,")}) != before
    assert process.run(files) == before


def test_two_scopes_of_one_graph_each_have_their_own(tmp_path):
    process = Process(
        tmp_path, {"core/a.py": "def f(): input(), open('a')\n"}, f'{POLICY}allow = ["console"]\n{POLICY}'
    )
    for _ in range(2):
        assert set(rules(process.run())) == {"console", "filesystem"}


def test_what_is_on_loan_is_not_lent_again():
    shelf = {}
    first = Loans(shelf)
    thing = first.take("role", object)
    assert Loans(shelf).take("role", object) is not thing
    first.give_back()
    second = Loans(shelf)
    assert second.take("role", object) is thing
    assert second.take("role", object) is not thing


@pytest.mark.parametrize("seed", range(3))
def test_after_any_statement_comes_or_goes_or_comes_back(tmp_path, seed):
    chance = random.Random(seed)
    for number, (_, files, policy) in enumerate(chance.sample(CASES, 4)):
        process = Process(tmp_path / str(number), files, policy)
        command = chance.choice([engine.check, engine.check, engine.audit])
        paths = sorted(path for path, text in files.items() if path.endswith(".py") and text.strip())
        for path in chance.choices(paths, k=6):
            try:
                text = mutated(files[path], chance)
            except (SyntaxError, IndexError):  # it is newer than this Python, or has no statement
                continue
            process.run({path: text}, command)
