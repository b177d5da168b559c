"""A design that is found with three classes must be found with eighty, where the caps are met."""

import pytest

from tests.guards.rules.harness import check, rules

# A line with `{n}` is there once for each of the crowd. `{use}` reads the clock in one of them alone.
DESIGNS = {
    "a mixin whose super() leads to a sibling": (
        "time",
        """
class Base:
    def price(self): return 1
class Rounded(Base):
    def price(self): return round(super().price())
class Sibling{n}(Base): ¶    def price(self): return {use}
class Shop{n}(Rounded, Sibling{n}): ...
def run():
    Shop{n}().price()
""",
    ),
    "a metaclass that adds an argument": (
        "time",
        """
class Stamping(type):
    def __call__(cls): return super().__call__(stamp=True)
class Event{n}(metaclass=Stamping): ¶    def __init__(self, stamp=False): ¶        if stamp: {use}
def run():
    Event{n}()
""",
    ),
    "factories that ask their container": (
        "time",
        """
class Container:
    def __init__(self): self.factories = dict()
    def provide(self, name, factory): self.factories[name] = factory
    def __getitem__(self, name): return self.factories[name](self)
class Clock{n}: ¶    def now(self): return {use}
class Ageing:
    def __init__(self, clock): self.clock = clock
    def days(self): return self.clock.now()
def run():
    app = Container()
    app.provide("clock{n}", lambda app: Clock{n}())
    app.provide("ageing", lambda app: Ageing(app["clock0"]))
    return app["ageing"].days()
""",
    ),
    "a proxy": (
        "time",
        """
class Proxy:
    def __init__(self, inner): self.inner = inner
    def __getattr__(self, name): return getattr(self.inner, name)
class Step{n}: ¶    def go(self): return {use}
def run():
    Proxy(Step{n}()).go()
""",
    ),
    "a union that a library builds": (
        "time",
        """
import msgspec
class Card{n}(msgspec.Struct): ¶    def age(self): return {use}
class Hand(msgspec.Struct):
    cards: list[(
        Card{n} |
        None
    )]
def run(): return [each.age() for each in msgspec.json.decode(b"", type=Hand).cards]
""",
    ),
    "a helper that assigns the attribute that it is told": (
        "filesystem",
        """
import pathlib
def put(owner, name, value): setattr(owner, name, value)
class Box{n}: ¶    def __init__(self): self.where = None
def run():
    box{n} = Box{n}(); put(box{n}, "where", pathlib.Path())
    return box0.where.exists()
""",
    ),
    "closures that each keep a counter": (
        "state",
        """
import itertools
def make():
    count = itertools.count()
    return lambda: next(count)
next{n} = make()
def run():
    next{n}()
""",
    ),
}


def written_out(design, count):
    lines = (
        line.format(n=n, use=n or "time.time()")
        for line in design.splitlines()
        for n in range(count if "{n}" in line else 1)
    )
    return "\n".join(("import time", *lines)).replace("¶", "\n")


@pytest.mark.parametrize("count", [3, 20, 80])
@pytest.mark.parametrize(("rule", "design"), DESIGNS.values(), ids=DESIGNS)
def test_a_crowd_hides_nothing(tmp_path, rule, design, count):
    files = {"core/a.py": "import util.h\ndef f(): util.h.run()", "util/h.py": written_out(design, count)}
    assert set(rules(check(tmp_path, files))) == {rule}
