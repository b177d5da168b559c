"""A loop over a set is a finding if its order shows. Each body is run in every order, to get its label."""

import random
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
    return n, flag, sorted(rows), sorted(seen), sorted(map(str, table.items())), box.n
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


VALUES = ["1", "PRICES[x]", "len(x)", "len(seen)", "table[len(x)]", "box.n"]
KEYS = ["x", "x[0]", "x[-1]", "len(x)"]
TESTS = ["is_long(x)", "flag", "not flag", "n < {value}", "{key} in seen", "{key} not in table", "rows"]
ACTIONS = [
    *(f"{place} {sign} {{value}}" for place in ("n", "box.n", "table[{key}]") for sign in ("=", "+=", "*=")),
    *(f"{method}(str({{key}}))" for method in ("seen.add", "seen.discard", "rows.append")),
    *("n = max(n, {value})", "flag = True", "flag = False", "table.pop({key}, 0)", "break", "continue"),
]


def some_statement(rng):
    actions = "; ".join(rng.choices(ACTIONS, k=rng.randint(1, 2)))
    template = rng.choice([actions, f"if {rng.choice(TESTS)}: {actions}"])
    return template.format(value=rng.choice(VALUES), key=rng.choice(KEYS))


def source_of(body):
    return SOURCE.replace("BODY", textwrap.indent(body, " " * 8))


def order_shows(body):
    module = {}
    exec(source_of(body), module)
    return len({repr(module["f"](each)) for each in permutations(NAMES)}) > 1


@pytest.mark.parametrize("body", BODIES)
def test_a_loop_is_a_finding_if_its_order_shows(tmp_path, body):
    report = check(tmp_path, {"core/rules.py": source_of(body)})
    assert set(rules(report)) == ({"order"} if order_shows(body) else set())


@pytest.mark.parametrize("seed", range(5))
def test_no_random_loop_passes_if_its_order_shows(tmp_path, seed):
    rng = random.Random(seed)
    bodies = ("\n".join(some_statement(rng) for _ in range(rng.randint(1, 3))) for _ in range(100))
    leaks = {f"core/loop{at}.py": each for at, each in enumerate(filter(order_shows, bodies))}
    report = check(tmp_path, {path: source_of(body) for path, body in leaks.items()})
    found = {each.path for each in report.findings if each.rule == "order"}
    assert leaks
    assert [body for path, body in leaks.items() if path not in found] == []
