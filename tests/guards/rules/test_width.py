"""A leak is found however much harmless code stands beside it, and its clean twin stays clean."""

import pytest

from guards.reach import exploration
from tests.guards.rules.harness import check, rules

# What the attribute holds in the leak and in its twin, what is done with it, and the rule.
KINDS = {
    "set": ("set(x)", "sorted(x)", "list({})", "order"),
    "shared": ("TABLE", "[x]", "{}.append(1)", "state"),
    "seed": ("None", "1", "random.Random({}).random()", "random"),
    "path": ("pathlib.Path(x)", "str(x)", "{}.exists()", "filesystem"),
}
WIDTH = 40
ENTRIES = ", ".join(f"'a{n}': self.a{n}" for n in range(WIDTH))
FIELDS = ", ".join(f"self.a{n}.strip()" for n in range(WIDTH))
HANDLERS = "".join(f"\n    def on{n}(self, value): return {n}" for n in range(WIDTH))

# The body of a method, and the expression in it that the use is applied to.
SHAPES = {
    "a dict": (f"return {{{ENTRIES}, 'kept': USE}}", "self.kept"),
    "a list": (f"return [{FIELDS}, USE]", "self.kept"),
    "a local dict": (f"row = {{{ENTRIES}, 'kept': self.kept}}\n        return USE", "row['kept']"),
    "a stored dict": (f"self.row = {{{ENTRIES}, 'kept': self.kept}}\n        return USE", "self.row['kept']"),
    "a returned dict": (
        f"return USE\n    def row(self): return {{{ENTRIES}, 'kept': self.kept}}",
        "self.row()['kept']",
    ),
    "a table of handlers": (
        f"self.all = [{', '.join(f'self.on{n}' for n in range(WIDTH))}, self.last]\n"
        f"        for each in self.all: each(self.kept){HANDLERS}\n"
        "    def last(self, value): self.seen = USE",
        "value",
    ),
}


def found(root, value, use, shape):
    body = shape[0].replace("USE", use.format(shape[1]))
    fields = "".join(f"        self.a{n} = str(x)\n" for n in range(WIDTH))
    record = (
        f"import pathlib, random\nTABLE = []\nclass Record:\n    def __init__(self, x):\n{fields}"
        f"        self.kept = {value}\n    def run(self):\n        {body}\n"
    )
    files = {
        "lib/record.py": record,
        "core/a.py": "from lib.record import Record\ndef f(x): return Record(x).run()",
    }
    return set(rules(check(root, files)))


@pytest.mark.parametrize("shape", SHAPES.values(), ids=SHAPES)
@pytest.mark.parametrize(("leak", "twin", "use", "rule"), KINDS.values(), ids=KINDS)
def test_a_wide_record_hides_nothing(tmp_path, leak, twin, use, rule, shape):
    assert found(tmp_path, leak, use, shape) == {rule}
    assert found(tmp_path, twin, use, shape) == set()


STAGE = """
class Stage{}:
    def run(self, job):
        job.stage = Stage{}()
        job.log.write(self, job)
        job.stage.run(job)
"""
JOB = """
import time
class Stage8:
    def run(self, job): return time.time()
class Log:
    def write(self, stage, job): self.last = stage; note(stage, job.stage, job)
def note(one, other, job): job.log.write(other, job); job.log.write(one, job)
class Job:
    def __init__(self): self.stage = Stage0(); self.log = Log()
    def go(self): note(self.stage, self.stage, self); self.stage.run(self)
"""


def test_to_leave_superseded_calls_alone_saves_work_and_hides_nothing(tmp_path, monkeypatch):
    files = {
        "lib/jobs.py": "".join(STAGE.format(at, at + 1) for at in range(8)) + JOB,
        "core/a.py": "from lib.jobs import Job\ndef f(): Job().go()",
    }
    made, node_for = [], exploration.node_for
    monkeypatch.setattr(exploration, "node_for", lambda point: made.append(node_for(point)) or made[-1])
    assert rules(check(tmp_path, files)) == ["time"]
    spared = len(made)
    made.clear()
    monkeypatch.setattr(exploration, "reached_from", lambda starts: set(made))
    assert rules(check(tmp_path, files)) == ["time"]
    assert spared < len(made)
