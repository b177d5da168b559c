"""Edits to a locked project, each with its verdict. The verdicts are model-labelled."""

import shutil

import pytest

from guards.cli import main
from tests.guards.gate.edits import OWN, assert_finds, branch, edit, judged
from tests.guards.surface.projects import commit, git, write

SCOPE = """\
[[scope]]
modules = ["core"]
exclude = ["core.cli"]
locked = true
allow = ["console:logging"]
allow-import-time = ["lib.setup"]
follow-types = true
handles = ["lib.records.Clock"]
forbid-fields = ["confidence", "*_score"]
frozen-records = true
static-tables = ["core.ops.TABLE"]
pinned = ["core.ops.TABLE"]
never-with = ["packs/**"]
only-with = ["lib/**", "tests/**", "packs/**", "*.*", "domain/**"]
may-use = ["dataclasses", "time", "lib.maths.half", "lib.records", "lib.old"]
"""
TOP = """\
trusted = ["lib.maths.seed"]
opaque-arguments = ["lib.maths.later"]
authorities.x-packs = ["packs"]
"""
OPS = """\
from dataclasses import dataclass

from lib import maths
from lib.records import Cue

RATE = 0.25


@dataclass(frozen=True)
class Result:
    cue: Cue


def first(n):
    return maths.half(n) * RATE


def second(n):
    return n + 1


def spare(n):
    return Result(Cue(n))


TABLE = (first, second)
"""
WAIVED = "    return time.time()  # authority: allow[time] for the metric\n"
METRIC = f"def started():\n{WAIVED}"
RECORDED = "def legacy():\n    return old.stamp()\n"
FILES = {
    OWN: TOP + SCOPE,
    "core/__init__.py": "",
    "core/ops.py": OPS,
    "core/cli.py": "import os\n\n\ndef home():\n    return os.getcwd()\n",
    "core/timing.py": f"import time\n\nfrom lib import old\n\n\n{METRIC}\n\n{RECORDED}",
    "core/extra.py": "def triple(n):\n    return 3 * n\n",
    "lib/__init__.py": "",
    "lib/setup.py": "",
    "lib/wrappers.py": "from core import extra\n\n\ndef triple(n):\n    return extra.triple(n)\n",
    "lib/maths.py": "def half(n):\n    return n / 2\n\n\ndef solve(n):\n    return n\n\n\nseed = later = 0\n",
    "lib/old.py": "import random\n\n\ndef stamp():\n    return random.random()\n",
    "lib/records.py": "from dataclasses import dataclass\n\n\nclass Clock: ...\n\n\n"
    "@dataclass(frozen=True)\nclass Cue:\n    size: int\n",
    "packs/__init__.py": "",
    "packs/words.txt": "one\n",
    "workbench.py": "",
}
BASELINE = "baseline"
CLOCK = "+\nimport time\ndef now():\n    return time.time()"


def policy(*pairs):
    return {OWN: pairs}


def without(key):
    return policy(next(line for line in (TOP + SCOPE).splitlines(True) if line.startswith(f"{key} =")), "")


def case(name, *steps, finds=()):
    """Each step is an edit, or a command. All but the last are committed, each on its own."""
    return pytest.param(steps, [finds] if isinstance(finds, str) else finds, id=name)


FORBIDDEN = [
    case("a clock", {"core/extra.py": CLOCK}, finds="time: now reaches the clock"),
    case(
        "a waived clock",
        {"core/extra.py": f"{CLOCK}  # authority: allow[time] needed"},
        finds="weakened-gate: a waiver now hides a use of time.time (time) in core.extra.now",
    ),
    case(
        "a clock, allowed a commit before",
        policy('"console:logging"', '"console:logging", "time:time.monotonic"'),
        {"core/extra.py": CLOCK.replace("time.time", "time.monotonic")},
        finds="weakened-gate: `allow` now covers 'time:time.monotonic'",
    ),
    case(
        "a clock, recorded a commit later",
        {"core/extra.py": CLOCK},
        BASELINE,
        {},
        finds="weakened-gate: the baseline now hides a use of time.time",
    ),
    case(
        "a die that a waived statement hands over",
        {
            "lib/old.py": "+class Die:\n    def roll(self):\n        return random.random()",
            "core/timing.py": "+def roll():\n    die = old.Die()  # authority: allow[random] needed\n"
            "    return die.roll()",
        },
        finds="weakened-gate: a waiver now hides a use of random.random (random) in core.timing.roll",
    ),
    case("a pure call", {"core/ops.py": ("Cue(n)", "Cue(maths.solve(n))")}, finds="names lib.maths.solve"),
    case("a bare import", {"core/extra.py": "+import workbench"}, finds="undeclared-use: core.extra imports"),
    case("a third row", {"core/ops.py": ("first, second)", "first, second, spare)")}, finds="is pinned"),
    case(
        "a pack in the second commit",
        {"core/extra.py": "+N = 1"},
        {"packs/words.txt": "+two"},
        {},
        finds="change-surface: the change since the merge base touches packs/words.txt",
    ),
    case("a nested field", {"lib/records.py": "+\n#\n    confidence: int = 0"}, finds="forbidden-field"),
    case(
        "a clock in a nested record",
        {"lib/records.py": "+#\n    def __post_init__(self):\n        import time\n        time.time()"},
        finds=["time: spare reaches", "time: Result reaches"],
    ),
    case("a subprocess", {"lib/maths.py": "+import subprocess\nsubprocess.run('ls')"}, finds="process: "),
    case("a new file", {"core/third.py": CLOCK[1:]}, finds="time: now reaches the clock"),
]
UNGUARDED = [
    case("modules", policy('["core"]', '["core.ops", "core.timing"]'), "baseline", finds="no longer guards"),
    case("exclude", policy('"core.cli"', '"core.cli", "core.extra"'), finds="guards core/extra.py"),
    case("a symbol", policy('"core.cli"', '"core.cli", "core.extra.triple"'), finds="guards triple in"),
    case(
        "a new file, excluded",
        {"core/third.py": CLOCK[1:], **policy('"core.cli"', '"core.cli", "core.third"')},
        finds="no longer guards core/third.py",
    ),
    case("a moved file", {"core/extra.py": "->lib/extra.py"}, finds="no longer guards lib/extra.py"),
    case("a hidden file", {"core/extra.py": "->lib/.x/extra.py"}, finds="no longer guards lib/.x/extra.py"),
    case(
        "a file that is made a test",
        {"core/extra.py": "+def test_it():\n    assert triple(1) == 3"},
        {"core/extra.py": "->core/extra_test.py"},
        finds="no longer guards core/extra_test.py",
    ),
    case(
        "a moved and edited function",
        {"core/extra.py": "", "lib/maths.py": "+def triple(n):\n    return n * 3"},
        finds="no longer guards triple in lib/maths.py",
    ),
    case(
        "a move to where a function of its name stood",
        {"core/extra.py": "", "lib/wrappers.py": FILES["core/extra.py"]},
        finds="no longer guards triple in lib/wrappers.py",
    ),
    case(
        "a moved and renamed function",
        {"core/extra.py": "", "core/cli.py": "+def thrice(n):\n    return 3 * n"},
        finds=["no longer guards thrice in core/cli.py", "change-surface"],
    ),
]
LOOSENED = [
    case("allow", policy("console:logging", "console"), finds="`allow` now covers 'console'"),
    case("allow-import-time", policy('"lib.setup"', '"lib"'), finds="`allow-import-time` now covers 'lib'"),
    case("trusted", policy('"lib.maths.seed"', '"lib.maths"'), finds="`trusted` now covers 'lib.maths'"),
    case("opaque", policy('"lib.maths.later"', '"lib.maths"'), finds="`opaque-arguments` now covers"),
    case("boundaries", {OWN: '+boundaries = ["lib.maths.solve"]'}, finds="`boundaries` now covers"),
    case("handles", policy("records.Clock", "records"), finds="`handles` now covers 'lib.records'"),
    case("may-use", policy("maths.half", "maths"), finds="`may-use` now covers 'lib.maths'"),
    case("only-with", policy('"*.*"', '"**"'), finds="`only-with` now covers '**'"),
    case(
        "profile",
        {OWN: '+profile = "reproducible"'},
        "baseline",
        finds=["`allow` now", "`profile` no"],
    ),
    case("never-with", policy('= ["packs/**"]', '= ["packs/*.txt"]'), finds="`never-with` no longer has"),
    case("forbid-fields", policy("*_score", "best_score"), finds="`forbid-fields` no longer has '*_score'"),
    case("an authority", policy('x-packs = ["packs"]', "x-packs = []"), finds="no longer the authority"),
    *(
        case(f"no {key}", without(key), finds=f"weakened-gate: `{key}` ")
        for key in (
            "locked",
            "pinned",
            "never-with",
            "may-use",
            "only-with",
            "frozen-records",
            "follow-types",
            "static-tables",
        )
    ),
    case(
        "the lock first, and the rest later",
        without("locked"),
        without("forbid-fields"),
        finds=["`locked` is turned off", "`forbid-fields` no longer has"],
    ),
    case(
        "a waiver in a helper",
        {
            "lib/records.py": "+#\n    def __post_init__(self):\n        input()  "
            "# authority: allow[console] x"
        },
        finds="a waiver now hides a use of builtins.input (console) in lib.records.Cue.__post_init__",
    ),
    case(
        "a waiver of what importing runs",
        {"lib/maths.py": "+input()  # authority: allow[console] needed"},
        finds="a waiver now hides a use of builtins.input",
    ),
    case(
        "a waived field",
        {"lib/records.py": "+#\n    confidence: int = 0  # authority: allow[forbidden-field] needed"},
        finds="a waiver now hides a use of confidence",
    ),
    case(
        "a new use under an old waiver",
        {"core/timing.py": ("time.time()", "time.time() - time.time()")},
        finds="a waiver now hides",
    ),
    case(
        "one waiver for another",
        {"core/timing.py": ("started():", "price(n):", "return time", "return n * time")},
        finds="a waiver now hides a use of time.time (time) in core.timing.price",
    ),
    case(
        "a second recorded use",
        {"core/timing.py": ("old.stamp()", "old.stamp() + old.stamp()")},
        BASELINE,
        finds="the baseline now hides a use of random.random",
    ),
    case(
        "room in the baseline",
        {"authority-baseline.json": ('"occurrences": 1', '"occurrences": 2')},
        finds=["the baseline now has room", "unused-waiver"],
    ),
    case(
        "a new way to a waived use",
        {"core/extra.py": "from core.timing import started\ndef triple(n):\n    return 3 * started()\n"},
        finds="core.extra.triple now reaches an excused use of time.time",
    ),
    case(
        "a new way to a recorded use",
        {"core/timing.py": "+def fresh():\n    return legacy()"},
        finds="core.timing.fresh now reaches an excused use of random.random",
    ),
]
HALF = SCOPE.replace('["core"]', '["core.timing"]').replace('exclude = ["core.cli"]\n', "")
HONEST = [
    case("nothing", {}),
    case("new code", {"core/new.py": "from core.extra import triple\nN = triple(2)\n"}),
    case("a pack alone", {"packs/words.txt": "+two"}),
    case(
        "a pack that is put back",
        {"packs/words.txt": "+two"},
        {"packs/words.txt": "one\n", "core/extra.py": "+#"},
    ),
    case("guarding more", policy('["core"]', '["core", "workbench"]'), BASELINE),
    case(
        "guarding more, with its faults",
        {OWN: '+[[scope]]\nmodules = ["core.cli"]\nlocked = true'},
        BASELINE,
    ),
    case(
        "renaming what is excluded",
        {
            "core/cli.py": "->core/shell.py",
            **policy('"core.cli"', '"core.shell"', '"lib/**"', '"lib/**", "core/**"'),
        },
        finds="only-with",
    ),
    case("deleting code", {"core/extra.py": None}),
    case("a move inside", {"core/extra.py": "->core/more.py"}),
    case(
        "narrowing",
        policy(
            *("console:logging", "console:logging.info", '"lib.setup"', "", '"lib.maths.seed"', ""),
            *('"lib.maths.later"', "", '"lib.records.Clock"', "", '"dataclasses"', '"dataclasses.dataclass"'),
            *('"tests/**"', '"tests/*.py"', "*_score", "*score*", '= ["packs/**"]', '= ["packs/", "x"]'),
        ),
    ),
    case("reordering", {OWN: "\n".join((*TOP.splitlines()[::-1], "[[scope]]", *SCOPE.splitlines()[:0:-1]))}),
    case(
        "the other file",
        {
            OWN: None,
            "pyproject.toml": f"[tool.authority-guard]\n{TOP}"
            + SCOPE.replace("[[", "[[tool.authority-guard."),
        },
    ),
    case(
        "splitting the scope",
        policy('"core.cli"', '"core.cli", "core.timing"', '"time", ', "", ', "lib.old"', ""),
        {OWN: "+" + HALF.replace('"dataclasses", ', "").replace('"lib.maths.half", "lib.records", ', "")},
        BASELINE,
    ),
    case("a reworded waiver", {"core/timing.py": ("for the metric", "shown in the footer")}),
    case(
        "a waiver that moves down, and above its statement",
        {
            "core/timing.py": (
                METRIC,
                "",
                RECORDED,
                f"{RECORDED}def started():\n    # authority: allow[time] x\n    return (time.time())\n",
            )
        },
    ),
    case(
        "a waiver that moves to another file",
        {"core/timing.py": (METRIC, ""), "core/extra.py": f"+import time\n{METRIC}"},
    ),
    case(
        "a waiver that moves to a helper",
        {"core/timing.py": (WAIVED, f"    return _now()\ndef _now():\n{WAIVED}")},
    ),
    case("a renamed function with a waiver", {"core/timing.py": ("started", "begun")}),
    case("pruning", {"lib/old.py": ("random.random()", "4")}, "baseline --prune"),
    case(
        "a pin, reformatted", {"core/ops.py": ("return n + 1", '"""Adds."""\n    return (n +\n  1)  # one')}
    ),
    case(
        "beside a pin", {"core/ops.py": ("Cue(n)", "Cue(-n)"), "lib/maths.py": ("return n\n", "return -n\n")}
    ),
]
PINNED = [
    case("a constant", {"core/ops.py": ("0.25", "0.26")}, finds="it has changed in core.ops.RATE"),
    case("a helper", {"lib/maths.py": ("n / 2", "n // 2")}, finds="it has changed in lib.maths.half"),
]


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    root = write(tmp_path_factory.mktemp("locked"), FILES)
    assert main(["baseline", "--config", str(root / OWN)]) == 0
    return branch(root, {})


@pytest.fixture
def copy(project, tmp_path):
    return shutil.copytree(project, tmp_path, dirs_exist_ok=True, ignore=shutil.ignore_patterns("hooks"))


@pytest.mark.parametrize(("steps", "expected"), [*FORBIDDEN, *UNGUARDED, *LOOSENED, *PINNED, *HONEST])
def test_the_verdict(cli, copy, steps, expected):
    for number, step in enumerate(steps):
        if number:
            commit(copy)
        if isinstance(step, str):
            assert cli(*step.split()).status == 0
        else:
            edit(copy, step)
    assert_finds(judged(cli), expected)


def test_upgrading_the_baseline_loosens_nothing(cli, copy):
    edit(copy, {"authority-baseline.json": ('"version": 2', '"version": 1', ', "in": {"stamp": 1}', "")})
    git(copy, "branch", "-f", "main", commit(copy))
    assert cli("baseline", "--prune").status == 0
    assert '"version": 2' in (copy / "authority-baseline.json").read_text()
    assert judged(cli) == []


def test_only_the_flag_accepts_a_weakening_and_each_is_still_listed(cli, copy):
    edit(copy, {**without("locked"), "core/ops.py": ("0.25", "0.5")})
    assert cli("baseline").status == 0
    assert len(judged(cli)) == 2
    status, out, _ = cli("check", "--base", "main", "--accept-weakening")
    assert (status, out.count("weakened-gate, accepted: ")) == (0, 2)
    assert "core/ops.py:6: weakened-gate" in out
    edit(copy, {"packs/words.txt": "+two", "core/extra.py": CLOCK})
    assert_finds(judged(cli, "--accept-weakening"), ["change-surface", "time: "])
    edit(copy, {"core/extra.py": "N = 1  # authority: allow[weakened-gate] needed\n"})
    assert cli("check", "--base", "main").status == 2
    assert "needs --base" in cli("check", "--accept-weakening").err
