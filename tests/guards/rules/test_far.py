"""Each way carries a value past one of the caps. The value must still be judged where it is used."""

import pytest

from tests.guards.rules.harness import check, make_every_search_large, rules

HEADER = """
import time
from datetime import datetime
from pathlib import Path
ROWS = []
class Clock:
    def tick(self): return time.time()
class A:
    def __init__(self, a): self.a = a
class B:
    def __init__(self, b): self.b = b
class Same:
    def same(self, given): return given
"""
CROWD = range(14)

# Each defines `carry`, which returns its argument.
WAYS = {
    "attributes of a parameter": """
def far(start): return start.a.b.a.b
def carry(value): return far(A(B(A(B(value)))))
""",
    "a method far from a parameter": """
def ask(start, value): return start.a.b.a.b.same(value)
def carry(value): return ask(A(B(A(B(Same())))), value)
""",
    "a default far from a parameter": """
def ask(start, value): return start.a.b.a.b.get("key", value)
def carry(value): return ask(A(B(A(B({})))), value)
""",
    "methods of attributes inside each other": """
class Line:
    def __init__(self, value): self.one, self.two, self.three, self.value = Same(), Same(), Same(), value
    def end(self): return self.one.same(self.two.same(self.three.same(self.value)))
def carry(value): return Line(value).end()
""",
    "one of many functions": "".join(f"def step{n}(value): return value\n" for n in CROWD)
    + f"""
class Table:
    def __init__(self): self.steps = [{", ".join(f"step{n}" for n in CROWD)}]
    def call(self, value): return self.steps[1](value)
def carry(value): return Table().call(value)
""",
}
ALWAYS_KEPT = {"filesystem": 'carry(Path("a")).exists()', "time": "carry(Clock()).tick()"}
USES = ALWAYS_KEPT | {
    "order": 'list(carry(set("ab")))',
    "state": "carry(ROWS).append(1)",
    "environment": "carry(datetime(2020, 1, 1)).timestamp()",
}


def found(tmp_path, way, use):
    library = f"{HEADER}{WAYS[way]}def go(): return {use}\n"
    return rules(
        check(tmp_path, {"core/rules.py": "import lib\ndef f(): return lib.go()\n", "lib.py": library})
    )


@pytest.mark.parametrize("rule", USES)
@pytest.mark.parametrize("way", WAYS)
def test_a_small_search_keeps_all_that_a_rule_turns_on(tmp_path, way, rule):
    assert rule in found(tmp_path, way, USES[rule])


@pytest.mark.parametrize("rule", ALWAYS_KEPT)
@pytest.mark.parametrize("way", WAYS)
def test_a_large_search_keeps_handles_and_code(tmp_path, monkeypatch, way, rule):
    make_every_search_large(monkeypatch)
    assert rule in found(tmp_path, way, USES[rule])


@pytest.mark.parametrize("way", WAYS)
def test_a_list_stays_clean_on_the_way(tmp_path, way):
    assert found(tmp_path, way, 'list(carry(["a"])), carry([]).append(1)') == []
