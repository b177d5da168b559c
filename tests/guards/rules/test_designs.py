"""Each design in `designs.txt` takes an object through other objects, often past a cap, to `USE<it>`.

However it is used there, the guard must find what the running program does.
"""

import re
from pathlib import Path
from unittest import mock

import pytest

from tests.guards.rules.harness import check, rules

TEXT = Path(__file__).with_name("designs.txt").read_text(encoding="utf-8")
HELPERS, *PARTS = re.split(r"^=== (.+)\n", TEXT, flags=re.MULTILINE)
DESIGNS = dict(zip(PARTS[::2], PARTS[1::2], strict=True))
CLOCKS = """import time
class Clock:
    def exists(self): return time.time()
    def probe(self, path): return path.exists()
    @property
    def stamp(self): return time.time()
class Sized:
    def __len__(self): return int(time.time())
def tick(): return time.time()
"""
USES = {
    "method": ("Clock()", r"\1.exists()", "time"),
    "method as a value": ("Clock()", r"[*map(operator.call, [\1.exists])]", "time"),
    "argument": ("Clock()", r"\1.probe(Path())", "filesystem"),
    "property": ("Clock()", r"\1.stamp", "time"),
    "special method": ("Sized()", r"len(\1)", "time"),
    "class": ("Clock", r"(\1)().exists()", "time"),
    "function": ("tick", r"(\1)()", "time"),
    "handle": ("Path()", r"\1.exists()", "filesystem"),
}


def rules_of_a_run(program):
    with mock.patch("time.time") as clock, mock.patch("pathlib.Path.exists") as disk:
        exec(program, {"__name__": "builtins"})
    return {rule for rule, authority in (("time", clock), ("filesystem", disk)) if authority.called}


def placements(design):
    """The design is called from guarded code, runs on import, or is guarded itself."""
    own = f"from lib.clocks import *\n{design}"
    return [
        {"core/rules.py": "from lib.ways import go\ndef f(): return go()\n", "lib/ways.py": own},
        {"core/rules.py": "import lib.ways\n", "lib/ways.py": f"{own}go()\n"},
        {"core/rules.py": own},
    ]


PAIRS = [(name, use) for turn, name in enumerate(DESIGNS) for use in [*USES][turn % 4 :: 4]]


@pytest.mark.parametrize(("name", "use"), PAIRS)
def test_what_runs_is_found(tmp_path, name, use):
    """To keep this quick, the designs take turns at the uses, and the uses at the placements."""
    made, used, rule = USES[use]
    design = f"{HELPERS}{re.sub('USE<(.+?)>', used, DESIGNS[name])}def go(): return start({made})\n"
    assert rules_of_a_run(f"{CLOCKS}{design}go()") == {rule}
    turn = [*DESIGNS].index(name) + [*USES].index(use)
    assert rule in rules(check(tmp_path, {"lib/clocks.py": CLOCKS, **placements(design)[turn % 3]}))


FRAGILE = {"order": ('{"a", "b"}', r"print(*\1)"), "state": ("TABLE", r"\1.append(1)")}


@pytest.mark.parametrize("rule", FRAGILE)
@pytest.mark.parametrize("name", DESIGNS)
def test_a_small_graph_keeps_sets_and_shared_objects_too(tmp_path, name, rule):
    made, used = FRAGILE[rule]
    design = (
        f"{HELPERS}TABLE = []\n{re.sub('USE<(.+?)>', used, DESIGNS[name])}def go(): return start({made})\n"
    )
    report = check(tmp_path, {"lib/clocks.py": CLOCKS, **placements(design)[0]})
    authorities = {each.authority for each in report.findings}
    assert not authorities.isdisjoint({"builtins.set", "lib.ways.TABLE"})


LOSES_WRITER = {
    *(f"{each} through six fields" for each in ("append", "store", "item store")),
    *("event bus", "subclass registry", "decorator registry on an object", "state machine"),
    *("type() mixin computed", "setattr on class", "global set by a function", "monkeypatch"),
}
"""The limits name these: code that is not given the table sets up the way that it takes."""


@pytest.mark.parametrize("name", DESIGNS)
def test_a_writer_that_guarded_code_never_calls_is_found(tmp_path, name):
    design = re.sub("USE<(.+?)>", FRAGILE["state"][1], DESIGNS[name])
    files = {
        "core/rules.py": "from lib.tables import TABLE\ndef f(): return len(TABLE)\n",
        "lib/tables.py": "TABLE = []\n",
        "lib/ways.py": f"from lib.tables import TABLE\n{HELPERS}{design}def go(): return start(TABLE)\n",
    }
    assert rules(check(tmp_path, files)) == ([] if name in LOSES_WRITER else ["state"])
