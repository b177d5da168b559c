"""Whatever can get to a use within a function is seen there. Seeded random functions are run to show what."""

import random
import re
import textwrap
from contextlib import suppress

import pytest

from tests.guards.rules.harness import check

PRELUDE = """
import contextlib, random, time
TABLE = []
class Clock:
    def now(self): return time.time()
class Still:
    def now(self): return 0
def same(x): return x
def risky(flip):
    if flip(): raise KeyError
"""
DOMAINS = {
    "time": ("Clock()", "Still()", "X.now()"),
    "state": ("TABLE", "[]", "X.append(1)"),
    "order": ("{'a', 'b'}", "['a']", "''.join(X)"),
    "random": ("None", "1", "random.Random(X)"),
}
SIMPLE = [
    *["V = BAD", "V = GOOD", "V = V", "USE", "risky(flip)"] * 4,
    "V, V = V, V",
    "V = V = BAD",
    "V = V if flip() else GOOD",
    "V = flip() and V or GOOD",
    "flip() and (V := BAD)",
    "flip() or (V := GOOD)",
    "(V := GOOD) if flip() else 0",
    "[(V := V) for _ in range(flip())]",
    "[(V := GOOD) for _ in range(flip())]",
    "V = same(V)",
    "V = [V][0]",
    "V, *_ = V, V",
    "V = Box(V).item",
    "box.item = V",
    "V = box.item",
    "rows[0] = V",
    "V = rows[0]",
    "rows.append(V)",
    "V = rows[-1]",
    "rows = [V]",
    "other = rows",
    "other[0] = V",
    "later = lambda: USE",
    "later()",
    "assert flip()",
    "if flip(): return",
    "if flip(): raise KeyError",
    "if V is None: V = GOOD",
    "if V is not TABLE: V = V",
    "if isinstance(V, (set, Clock)): V = GOOD",
]
IN_LOOPS = ["break", "continue", "if flip(): break", "if flip(): continue"]
COMPOUND = [
    "if flip():\nBLOCK",
    "if flip():\nBLOCK\nelse:\nBLOCK",
    "if V is not None:\nBLOCK\nelif V:\nBLOCK",
    "for _ in range(2 * flip()):\nLOOP",
    "for _ in range(2):\nLOOP\nelse:\nBLOCK",
    "for V in [V, GOOD][: flip() + flip()]:\nLOOP",
    "while flip():\nLOOP",
    "while flip():\nLOOP\nelse:\nBLOCK",
    "while True:\n    if flip(): break\nLOOP",
    "try:\nBLOCK\nexcept KeyError:\nBLOCK",
    "try:\nBLOCK\nexcept KeyError:\nBLOCK\nelse:\nBLOCK",
    "try:\nBLOCK\nfinally:\nBLOCK",
    "with contextlib.suppress(KeyError):\nBLOCK",
    "with contextlib.nullcontext(V) as V:\nBLOCK",
    "match flip():\n    case True:\nINNER\n    case False if flip():\nINNER",
    "match V:\n    case list() if flip():\nINNER\n    case V:\nINNER",
    "def later():\n    nonlocal a, b\nAPART",
]
COUNT, RUNS = 100, 40


def some_block(rng, depth, *, in_loop=False):
    def nested(word):
        is_repeated = word == "LOOP" or (in_loop and word != "APART")
        block = some_block(rng, depth - 1, in_loop=is_repeated)
        if word == "APART":  # so that it does not call itself
            block = re.sub(r"later\(\)$", "pass", block, flags=re.MULTILINE)
        return textwrap.indent(block, " " * (8 if word == "INNER" else 4))

    lines = []
    for _ in range(rng.randint(1, 3)):
        chosen = COMPOUND if depth and rng.random() < 0.5 else SIMPLE + IN_LOOPS * 2 * in_loop
        lines += [
            nested(each) if each in ("BLOCK", "LOOP", "INNER", "APART") else each
            for each in rng.choice(chosen).split("\n")
        ]
    return "\n".join(lines)


def some_function(rng, number, rule):
    bad, good, use = DOMAINS[rule]
    start = "a = GOOD; b = GOOD; box = Box(GOOD); rows = [GOOD]; other = [GOOD]; later = lambda: 0"
    box = "class Box:\n    def __init__(self, item): self.item = item\n"  # its own, so that no cap joins them
    body = "\n".join([start, "V = BAD" * (rng.random() < 0.5), some_block(rng, 2), "USE"])
    body = body.replace("USE", use.replace("X", "V")).replace("BAD", bad).replace("GOOD", good)
    body = "".join(rng.choice("ab") if each == "V" else each for each in body)
    return f"{box}def h{number}(flip):\n{textwrap.indent(body, '    ')}\n".replace("Box", f"Box{number}")


def leaks(function, number, rng):
    """The authorities are replaced by one that notes its use."""
    hits = []
    names = {"HIT": lambda is_hit: is_hit and hits.append(1)}
    noting = function.replace("''.join(", "(lambda x: HIT(type(x) is set))(")
    exec(PRELUDE.replace("time.time()", "HIT(True)") + noting, names)
    names["random"] = type("Random", (), {"Random": lambda seed: names["HIT"](seed is None)})
    for _ in range(RUNS):
        with suppress(LookupError, NameError, AssertionError):
            names[f"h{number}"](lambda: rng.random() < 0.5)
    return bool(hits or names["TABLE"])


def missed(root, seed, rule):
    rng = random.Random(seed)
    functions = [some_function(rng, each, rule) for each in range(COUNT)]
    calls = "".join(f"def f{each}(flip): return v.h{each}(flip)\n" for each in range(COUNT))
    report = check(
        root, {"core/rules.py": f"from util import v\n{calls}", "util/v.py": PRELUDE + "".join(functions)}
    )
    flagged = {each.line - 2 for each in report.findings if each.rule == rule}
    assert not report.errors and 0 < len(flagged) < COUNT
    return [each for at, each in enumerate(functions) if at not in flagged and leaks(each, at, rng)]


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize("rule", DOMAINS)
def test_each_use_that_runs_is_found(tmp_path, rule, seed):
    assert missed(tmp_path, seed, rule) == []
