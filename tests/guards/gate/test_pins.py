"""What a pin stands on."""

import re
from pathlib import Path

import pytest

from guards.gate import engine
from guards.gate.weakening.pins import check_pins
from guards.gate.weakening.versions import Version
from guards.policy.reading import load_policy
from tests.guards.gate.edits import OWN, edit
from tests.guards.rules import harness
from tests.guards.surface.projects import POLICY, write

PINNED = ("TABLE", "price", "RULES", "Flow.run", "Gold.total", "VAT", "COPY")
FILES = {
    OWN: f"{POLICY}pinned = {[f'core.{each}' for each in PINNED]}\n",
    "core.py": """\
        import math
        from lib import LOW as FLOOR, Key, Op
        TABLE = (Op(),)
        RULES = {}
        HIGH_FIRST = False
        def price(text):
            return max(math.floor(Key.parse(text)), FLOOR)
        def rule(function):
            RULES[function.__name__] = function
            return function
        if HIGH_FIRST:
            from math import ceil as whole
        else:
            from math import floor as whole
        class Flow:
            def __init__(self):
                self.retries = 3
            def rename(self):
                self.name = "flow"
            def retry(self, cause):
                self.retries -= 1
            def signal(self, event):
                self.events.append(event + 11)
            def run(self):
                return whole(self.retries), self.events
        class Plan:
            def total(self):
                return self.rate() + self.fee
        class Gold(Plan):
            fee = 5
            def rate(self):
                return 14
        VAT = {"eu": {"rate": 20}}
        LIMITS = {"low": 1}
        COPY = dict(LIMITS)
        LIMITS["high"] = 2
    """,
    "lib.py": """\
        LOW = 100_000
        HIGH = 200_000
        class Base:
            def describe(self):
                return "op"
        class Op(Base):
            def apply(self, n):
                return n + 1
        class Key:
            BASE = 10
            @classmethod
            def parse(cls, text):
                return int(text, cls.BASE)
            def fresh(self):
                return 7
    """,
}
CHANGED = {
    "a large number": ({"lib.py": ("100_000", "100_001")}, "core.price"),
    "a class attribute": ({"lib.py": ("BASE = 10", "BASE = 16")}, "core.price"),
    "a decorator": ({"lib.py": ("@classmethod", "@staticmethod")}, "core.price"),
    "async": ({"core.py": ("def price", "async def price")}, "core.price"),
    "another import": ({"core.py": ("LOW as", "HIGH as")}, "core.price"),
    "another module": ({"core.py": ("import math", "import numpy as math")}, "core.price"),
    "a shadowed builtin": ({"core.py": "+max = min"}, "core.price"),
    "a second binding": ({"core.py": "+TABLE += (1,)"}, "core.TABLE"),
    "a patch from afar": ({"far.py": "import core\ncore.TABLE = ()\n"}, "core.TABLE"),
    "a method of a row": ({"lib.py": ("n + 1", "n + 2")}, "core.TABLE"),
    "an inherited method": ({"lib.py": ('"op"', '"it"')}, "core.TABLE"),
    "a registration": ({"far.py": "from core import rule\n@rule\ndef third(): ...\n"}, "core.RULES"),
    "a deletion": ({"core.py": ("TABLE = (Op(),)", "")}, "core.TABLE"),
    "an attribute that is read": ({"core.py": ("retries = 3", "retries = 0")}, "core.Flow.run"),
    "the flag that chooses an import": ({"core.py": ("= False", "= True")}, "core.Flow.run"),
    "the test that chooses an import": ({"core.py": ("if HIGH", "if not HIGH")}, "core.Flow.run"),
    "an attribute that is counted down": ({"core.py": ("retries -= 1", "retries -= 2")}, "core.Flow.run"),
    "an attribute that is filled": ({"core.py": ("event + 11", "event + 12")}, "core.Flow.run"),
    "an override below an inherited method": ({"core.py": ("return 14", "return 15")}, "core.Gold.total"),
    "an attribute below an inherited method": ({"core.py": ("fee = 5", "fee = 6")}, "core.Gold.total"),
    "a loop over the rows": ({"core.py": '+for row in VAT.values():\n    row["rate"] += 5'}, "core.VAT"),
    "an alias of a row": ({"core.py": '+eu = VAT["eu"]\neu["rate"] = 25'}, "core.VAT"),
    "the order of two statements": (
        {"core.py": ("COPY = dict(LIMITS)\n", "", '"high"] = 2\n', '"high"] = 2\nCOPY = dict(LIMITS)\n')},
        "core.COPY",
    ),
    "an attribute that is not read": ({"core.py": ('"flow"', '"job"')}, None),
    "a method that is not called": ({"lib.py": ("return 7", "return 8")}, None),
    "another spelling": (
        {"lib.py": ("100_000", "0x186A0", '"op"', "'o' 'p'", "Key:", 'Key:\n    "A key."')},
        None,
    ),
    "a move": ({"lib.py": "->shared.py", "core.py": ("from lib", "from shared")}, None),
}


@pytest.fixture(scope="module")
def before(tmp_path_factory):
    root = write(tmp_path_factory.mktemp("pinned"), FILES)
    with engine.opened(load_policy(root / OWN)) as analysis:
        return Version(analysis, root)


@pytest.mark.parametrize(("changes", "broken"), CHANGED.values(), ids=CHANGED)
def test_which_pin_an_edit_breaks(before, tmp_path, changes, broken):
    edit(write(tmp_path, FILES), changes)
    with engine.opened(load_policy(tmp_path / OWN), engine.Options(cache=False)) as analysis:
        found = [each.authority for each in check_pins(before, Version(analysis, tmp_path))]
    assert found == ([broken] if broken else [])


@pytest.mark.parametrize(
    ("heading", "files", "policy"),
    [pytest.param(*each, id=each[0]) for each in harness.read_cases(Path(__file__).with_name("pins.txt"))],
)
def test_whether_an_edit_is_behind_a_pin(tmp_path, heading, files, policy):
    _, name, verdict = heading.split(" | ")

    def opened(side):
        texts = {path: re.sub(r"(?s)\[\[(.*?)\|(.*?)\]\]", rf"\{side}", text) for path, text in files.items()}
        root = harness.write(tmp_path / side, {**texts, OWN: f'{policy}pinned = ["core.rules.{name}"]\n'})
        return engine.opened(load_policy(root / OWN), engine.Options(cache=False))

    with opened("1") as old, opened("2") as new:
        found = check_pins(Version(old, tmp_path / "1"), Version(new, tmp_path / "2"))
        assert [each.rule for each in found] == {"changed": ["weakened-gate"], "same": []}[verdict]


@pytest.mark.parametrize("name", ["core.TABEL", "lib.Key.pars", "json.dumps"])
def test_a_pin_that_names_nothing_is_an_error(cli, tmp_path, name):
    write(tmp_path, {**FILES, OWN: f'{POLICY}pinned = ["{name}"]\n'})
    status, _, err = cli("check")
    assert (status, f"pinned: {name!r}" in err) == (2, True)
