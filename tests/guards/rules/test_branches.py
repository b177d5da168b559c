"""No branch that runs is ruled out. Seeded random helpers and calls are run to show which do."""

import random
import re

import pytest

from tests.guards.rules.harness import check

PRELUDE = """
import collections.abc, datetime, enum, functools, io, os, random, time, typing
from pathlib import Path
class Thing: pass
class Sub(Thing): pass
class Hollow:
    def __len__(self): return 0
class Name(str): pass
class Kind(enum.IntEnum):
    NONE = 0
    SOME = 1
class Way(enum.Enum):
    A = "a"
    B = 0
class Word(enum.StrEnum):
    A = "a"
    B = "b"
MISSING = object()
MODE = "a"
KINDS = (str, Thing)
def same(x): return x
def nothing(): pass
"""
VALUES = """
None; True; False; 0; 1; -1; 0.0; 0.5; 1e-9; 1j; 0x0; 100000; ""; "a"; "b"; "r"; b"a"; b""; f"{1}"
"a" + ""; "A".lower(); []; [1]; (); (1,); {}; {1: 2}; set(); {1, 2}; {"a"}; range(0); iter([])
{}.values(); ...; MISSING; MODE; Thing(); Sub(); Hollow(); Name(""); Name("a"); Kind.NONE; Kind.SOME
Thing; same; (lambda: 0); Path("a"); io.StringIO(); random.Random(1); datetime.date(2000, 1, 1)
datetime.timedelta(0); nothing(); same(None); same("a"); same(0); {}.get(1); 1 - 1; not 1; ~-1; len("")
1 < 0; ["a"][0]; [0, "a"][0]; (None, 1)[0]; str(Path("a")); (0 or None); (1 and ""); int("0")
Way.A; Way.B; Way("a"); Word.A; Word.B
"""
TESTS = """
X is Way.A; X != Way.B; X in (Way.A, "b"); X == Word.A; X is not Word.A; X == Kind.NONE; X is Kind.SOME
X; not X; X is None; X is not None; X == None; X != None; X is True; X is False; X is not False; X == True
X == 0; X != 0; X > 0; X >= 0; 0 < X; X >= 0.5; X < 1; X > -1; X is MISSING; X is not MISSING; callable(X)
len(X) > 0; X == "a"; X != "a"; "a" == X; X in ("a", "b"); X not in ("a", "r"); X in "ab"; X == MODE
X != MODE; X in (None, "a"); isinstance(X, str); isinstance(X, bytes); isinstance(X, (str, bytes))
isinstance(X, int); isinstance(X, float); isinstance(X, bool); isinstance(X, (list, tuple))
isinstance(X, set); isinstance(X, dict); isinstance(X, Thing); isinstance(X, Sub); isinstance(X, Name)
isinstance(X, Kind); isinstance(X, enum.Enum); isinstance(X, KINDS); isinstance(X, os.PathLike)
isinstance(X, Path | str); isinstance(X, io.IOBase); isinstance(X, type)
isinstance(X, collections.abc.Sequence); isinstance(X, typing.Hashable)
isinstance(X, collections.abc.Callable); isinstance(X, datetime.date); isinstance(X, str | None)
isinstance(X, object); type(X) is str; type(X) is not Thing
"""
BODIES = [
    "if TEST: LEAK",
    "if TEST: return\nLEAK",
    "if TEST: pass\nelse: LEAK",
    "if TEST:\n    if TEST: LEAK",
    "if TEST: pass\nelif TEST: LEAK",
    "return LEAK if TEST else 0",
    "return (TEST) and LEAK",
    "return (TEST) or LEAK",
    "while TEST:\n    LEAK\n    break",
    "if TEST: a = VALUE\nif TEST: LEAK",
    "a = b if TEST else a\nif TEST: LEAK",
    "for _ in range(2):\n    if TEST: LEAK\n    a = VALUE",
    "try:\n    assert TEST\nexcept AssertionError:\n    LEAK",
    "try:\n    if TEST: return\nfinally:\n    LEAK",
    "try:\n    if TEST: raise KeyError\nexcept KeyError:\n    pass\nLEAK",
    "def reset():\n    nonlocal a\n    a = VALUE\nreset()\nif TEST: LEAK",
    "def inner():\n    if TEST: LEAK\na = VALUE\ninner()",
    "[LEAK for _ in range(1) if TEST]",
    "late = lambda: 0\nif TEST: late = Clock()\nlate()",
    "match a:\n    case 'a' | 'b': pass\n    case str() if TEST: pass\n    case _: LEAK",
    "match a:\n    case None: pass\n    case str() | int(): LEAK\n    case 'r': LEAK",
]
CALLS = [
    "HELPER()",
    "HELPER(VALUE)",
    "HELPER(VALUE, VALUE)",
    "HELPER(b=VALUE)",
    "HELPER(*[VALUE, VALUE])",
    "HELPER(**{'a': VALUE})",
    "HELPER(VALUE if len('a') else VALUE, VALUE)",
    "functools.partial(HELPER, VALUE)(VALUE)",
    "(lambda *given, **named: HELPER(*given, **named))(VALUE, b=VALUE)",
    "(lambda a, b=VALUE: HELPER(b, a))(VALUE)",
]
CLOCK = "class Clock:\n    def __call__(self): return time.time()\n"
COUNT = 120


def some_project(rng):
    values, tests = (re.split(r"; |\n", each.strip()) for each in (VALUES, TESTS))

    def some_test():
        first, second = (
            rng.choice(tests[: rng.choice([4, None, None])]).replace("X", rng.choice("aab")) for _ in range(2)
        )
        return rng.choice(
            [first, first, first, f"{first} and {second}", f"{first} or {second}", f"not ({first})"]
        )

    def filled(text):
        text = re.sub("TEST", lambda _: some_test(), text.replace("LEAK", "time.time()"))
        return re.sub("VALUE", lambda _: rng.choice(values), text)

    helpers, calls = [], []
    for number in range(COUNT):
        body = rng.choice(BODIES[: rng.choice([3, None])]).replace("\n", "\n    ")
        call = rng.choice(CALLS[: rng.choice([4, None])]).replace("HELPER", f"h{number}")
        helpers.append(filled(f"def h{number}(a=VALUE, b=VALUE):\n    {body}\n"))
        calls.append(filled(f"def f{number}(): return {call}\n"))
    return helpers, calls


class _Stopped(Exception):
    pass


def that_leak(helpers, calls):
    def stop():
        raise _Stopped

    names = {}
    exec(PRELUDE + CLOCK + "".join(helpers + calls), names)
    names["time"] = type("Time", (), {"time": staticmethod(stop)})
    for number in range(COUNT):
        try:
            names[f"f{number}"]()
        except _Stopped:
            yield number
        except TypeError:
            pass


@pytest.mark.parametrize("seed", range(4))
def test_each_branch_that_runs_is_reached(tmp_path, seed):
    helpers, calls = some_project(random.Random(seed))
    files = {
        "core/rules.py": "from util.v import *\n" + "".join(calls),
        "util/v.py": PRELUDE + CLOCK + "".join(helpers),
    }
    report = check(tmp_path, files)
    flagged = {each.line - 2 for each in report.findings if each.rule == "time"}
    leaking = set(that_leak(helpers, calls))
    assert not report.errors and leaking and len(flagged) < COUNT
    assert [helpers[each] + calls[each] for each in sorted(leaking - flagged)] == []
