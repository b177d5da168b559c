"""A mark says which shared object it belongs to. That must lose no change to the object, or to its parts.

Each change is also run, to show that it outlives the call.
"""

import pickle
import sys
import types

import pytest

from tests.guards.rules.harness import check, rules

PARTS = """
import collections, copy, functools
class Counter:
    def __init__(self): self.n = 0
    def bump(self): self.n += 1
    def __call__(self): self.n += 1
    def same(self): return self
class Sub(Counter): pass
class Holder:
    def __init__(self): self.part = Counter(); self.bump = self.part.bump; self.parts = [self.part]
    @property
    def shown(self): return self.part
    def get(self): return self.part
    def __getitem__(self, key): return self.part
    def __enter__(self): return self.part
    def __exit__(self, *error): pass
class Proxy:
    def __init__(self): self.inner = Counter()
    def __getattr__(self, name):
        if name.startswith("_") or name == "inner": raise AttributeError(name)
        return getattr(self.inner, name)
class Rows(list): pass
class Bare: pass
class Stream:
    def __init__(self): self.rows = []
    def write(self, text): self.rows.append(text)
def dressed(): made = Bare(); made.part = Counter(); made.bump = made.part.bump; return made
OTHER = Counter()
TABLE = {}
"""
CHANGES = [
    ("Counter()", "x.bump()"),
    ("Counter()", "x()"),
    ("Counter()", "x.same().bump()"),
    ("Counter()", "later = x.bump; later()"),
    ("Counter()", "Counter.bump(x)"),
    ("Sub()", "x.bump()"),
    ("Sub()", "isinstance(x, Counter) and x.bump()"),
    ("Counter()", "x is not OTHER and x.bump()"),
    ("Counter()", "x is G and x.bump()"),
    ("Holder()", "x.part.bump()"),
    ("Holder()", "x.part()"),
    ("Holder()", "x.bump()"),
    ("Holder()", "x.shown.bump()"),
    ("Holder()", "x.shown()"),
    ("Holder()", "x.get().bump()"),
    ("Holder()", "x[0].bump()"),
    ("Holder()", "x.parts[0].bump()"),
    ("Holder()", "copy.copy(x).part.bump()"),
    ("Holder()", "part = x.part; part is not G and part.bump()"),
    ("Holder()", "part = x.get(); part is not G and part.bump()"),
    ("Holder()", "with x as part: part.bump()"),
    ("Proxy()", "x.inner.bump()"),
    ("Rows()", "x.append(1)"),
    ("Bare()", "x.seen = 1"),
    ("dressed()", "x.part.bump()"),
    ("dressed()", "x.bump()"),
    ("[Counter()]", "x[0].bump()"),
    ("(Counter(),)", "for each in x: each is not G and each.bump()"),
    ("{'a': Counter()}", "x.get('a').bump()"),
    ("{'a': []}", "row = x['a']; row is not G and row.append(1)"),
    ("{}", "view = collections.ChainMap(x); view is not G and view.update(a=1)"),
    ("{} if OTHER else TABLE", "x is not TABLE and x.update(a=1)"),
]


def source(made, change):
    return f"{PARTS}G = {made}\ndef f(mine):\n    x = Stream() if mine else G\n    {change}\n"


@pytest.mark.parametrize(("made", "change"), CHANGES)
def test_a_change_is_found_where_objects_meet(tmp_path, monkeypatch, made, change):
    module = types.ModuleType("sample")
    monkeypatch.setitem(sys.modules, "sample", module)
    exec(source(made, change), vars(module))
    before = pickle.dumps(module.G)
    module.f(False)
    assert pickle.dumps(module.G) != before
    report = check(tmp_path, {"core/rules.py": source(made, change)})
    assert "state" in rules(report)
    assert "core.rules.G" in {each.authority for each in report.findings}
