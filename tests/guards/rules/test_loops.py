"""A loop over a set is a finding if its order shows. Each body is run in every order, to get its label."""

import textwrap
from itertools import permutations

import pytest

from tests.guards.rules.harness import check, rules

NAMES = ("a", "ab", "cb", "bca")
SOURCE = """
import collections
PRICES = {"a": 3, "ab": 1, "cb": 4, "bca": 2}
class Box:
    def __init__(self): self.n = 0
def is_long(name): return len(name) > 2
def f(names: set[str]):
    n, flag, rows, seen, table, box = 0, False, [], set(), collections.Counter(), Box()
    for x in names:
BODY
    return n, flag, sorted(rows), sorted(seen), sorted(table.items()), box.n
"""
BODIES = [
    "n = n or PRICES[x]",
    "flag = flag or is_long(x)",
    "n = n or x < 'b'",
    "if n + PRICES[x] <= 5: n = n + PRICES[x]",
    "if PRICES[x] > 2: n = n + PRICES[x]",
    "n = max(n, PRICES[x])",
    "n = max(n, PRICES[x]); n += 1",
    "n = max(n, PRICES[x]); seen.add(n)",
    "n = max(n, PRICES[x])\nif is_long(x): break",
    "if PRICES[x] > n: n = PRICES[x]",
    "if PRICES[x] > n: n = PRICES[x]; rows.append(x)",
    "if PRICES[x] > 2:\n    if PRICES[x] > n: n = PRICES[x]\n    break",
    "box.n *= 2; box.n += PRICES[x]",
    "box.n += PRICES[x]; box.n -= 1",
    "box.n = max(box.n, PRICES[x])",
    "box.n = max(box.n, PRICES[x]); table[x] = box.n",
    "if PRICES[x] > 2: box.n += 1; break",
    "if is_long(x): break\nbox.n += 1",
    "if is_long(x): break\ntable[x] += 1",
    "rows.insert(0, x)\nif is_long(x): break",
    "table[len(x)] += 1; table[len(x)] *= PRICES[x]",
    "table[x] += 1; table[x] *= PRICES[x]",
    "table.setdefault(len(x), PRICES[x])",
    "table.setdefault(x, len(x))",
    "table.setdefault(len(x), 1)",
    "if is_long(x): seen.clear()\nelse: seen.add(x)",
    "seen.add(x); seen |= {x.upper()}",
    "seen.add(x[0]); seen -= {x[-1]}",
    "flag = flag or is_long(x)\nif x == 'a': flag = False",
    "flag = flag or is_long(x)\nif x == 'a': flag = True",
]


@pytest.mark.parametrize("body", BODIES)
def test_a_loop_is_a_finding_if_its_order_shows(tmp_path, body):
    source, module = SOURCE.replace("BODY", textwrap.indent(body, " " * 8)), {}
    exec(source, module)
    differs = len({repr(module["f"](each)) for each in permutations(NAMES)}) > 1
    assert set(rules(check(tmp_path, {"core/rules.py": source}))) == ({"order"} if differs else set())
