"""What a guarded object has is judged in the guarded code to which it passes itself."""

from itertools import cycle, product

import pytest

from tests.guards.rules.harness import check, rules

HEADER = """
import itertools, random
from pathlib import Path
import lib
ROWS, IDS = [], itertools.count()
"""
LIBRARY = "import time\nclass Clock:\n    def tick(self): return time.time()\n"

# Each has a value, a harmless one in its place, a use and the rule.
VALUES = {
    "a set": ('set("ab")', 'list("ab")', '",".join({})', "order"),
    "a shared list": ("ROWS", "[]", "{}.append(1)", "state"),
    "a shared iterator": ("IDS", "itertools.count()", "next({})", "state"),
    "None": ("None", "7", "random.Random({}).random()", "random"),
    "a class": ("lib.Clock", "dict", "{}().tick()", "time"),
    "a lambda": ('lambda: Path("a")', 'lambda: "a"', "{}().exists()", "filesystem"),
}
HOLDERS = {
    "an attribute": ("    def __init__(self): self._held = {}\n", "host._held"),
    "a property": ("    @property\n    def held(self): return {}\n", "host.held"),
    "a method": ("    def _held(self): return {}\n", "host._held()"),
}
WAYS = (
    "    def run(self): return helper(self)\ndef helper(host): return {}\n",
    "    def run(self): return helper([self])\ndef helper(hosts): return [{} for host in hosts]\n",
    "    def run(self): return View().show(self)\nclass View:\n    def show(self, host): return {}\n",
    "    def run(self, app): return app.mount(self)\nclass App:\n    def mount(self, host): return {}\n",
)
CASES = [(*pair, way) for pair, way in zip(product(VALUES, HOLDERS), cycle(range(len(WAYS))), strict=False)]


@pytest.mark.parametrize(("value", "holder", "way"), CASES)
def test_the_value_is_judged_at_its_use(tmp_path, value, holder, way):
    (harmful, harmless, use, rule), (holds, taken) = VALUES[value], HOLDERS[holder]

    def found(held):
        code = f"{HEADER}class Host:\n{holds.format(held)}{WAYS[way].format(use.format(taken))}"
        return set(rules(check(tmp_path, {"core/rules.py": code, "lib.py": LIBRARY})))

    assert (found(harmful), found(harmless)) == ({rule}, set())
