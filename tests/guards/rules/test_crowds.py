"""A design that is found with three classes must be found with eighty, where the caps are met."""

import pytest

from tests.guards.rules.harness import check, make_every_search_large, rules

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
    "handlers that are given their event": (
        "time",
        """
class Bus:
    def __init__(self): self.h = dict()
    def on(self, kind, f): self.h.setdefault(kind, []).append(f)
    def emit(self, e):
        for f in self.h[type(e)]: f(e)
class E{n}: ¶    def stamp(self): return {use}
def run():
    bus = Bus()
    bus.on(E{n}, lambda e: e.stamp())
    bus.emit(E{n}())
""",
    ),
    "a property that is assigned": (
        "time",
        """
class S{n}: ¶    @property ¶    def m(self): return 1 ¶    @m.setter ¶    def m(self, v): {use}
class T:
    def __init__(self):
        self.t = []
        self.t.append(S{n}())
def run():
    for x in T().t: x.m = 1
""",
    ),
    "an inherited class method that makes its class": (
        "time",
        """
class Base:
    @classmethod
    def of(cls): return cls().step()
class K{n}(Base): ¶    def step(self): return {use}
def run():
    K{n}.of()
""",
    ),
    "a visitor": (
        "time",
        """
class N{n}: ¶    def accept(self, v): return v.visit{n}(self)
class V:
    def visit{n}(self, node): return {use}
class Tree:
    def __init__(self):
        self.kids = []
        self.kids.append(N{n}())
def run(): [k.accept(V()) for k in Tree().kids]
""",
    ),
    "classes that a decorator registers": (
        "time",
        """
ALL = []
def reg(c): ALL.append(c); return c
@reg ¶class K{n}: ¶    @property ¶    def p(self): return {use}
def run(): return [c().p for c in ALL]
""",
    ),
    "fields that tell their class of themselves": (
        "time",
        """
class Field:
    def __set_name__(self, owner, name): owner.fields.append(self)
class F{n}(Field): ¶    def make(self): return {use}
class M:
    fields = []
    a{n} = F{n}()
    def __init__(self):
        for f in self.fields: f.make()
def run(): M()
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
LOST_IN_A_LARGE_SEARCH = (  # as the limits say
    "factories that ask their container",
    "classes that a decorator registers",
    "fields that tell their class of themselves",
)


def written_out(design, count):
    lines = (
        line.format(n=n, use=n or "time.time()")
        for line in design.splitlines()
        for n in range(count if "{n}" in line else 1)
    )
    return "\n".join(("import time", *lines)).replace("¶", "\n")


def found_in(root, design, count):
    files = {"core/a.py": "import util.h\ndef f(): util.h.run()", "util/h.py": written_out(design, count)}
    return rules(check(root, files))


@pytest.mark.parametrize("count", [3, 20, 80])
@pytest.mark.parametrize(("rule", "design"), DESIGNS.values(), ids=DESIGNS)
def test_a_crowd_hides_nothing(tmp_path, rule, design, count):
    registers = "ALL.append" in design  # a registry that a decorator fills is `state` too
    assert set(found_in(tmp_path, design, count)) == ({rule, "state"} if registers else {rule})


@pytest.mark.parametrize("name", [name for name, (rule, _) in DESIGNS.items() if rule == "time"])
def test_a_search_that_is_large_from_the_start_finds_most_code(tmp_path, monkeypatch, name):
    make_every_search_large(monkeypatch)
    assert ("time" in found_in(tmp_path, DESIGNS[name][1], 20)) == (name not in LOST_IN_A_LARGE_SEARCH)


CHOSEN_ON_IMPORT = """
class App:
    def __init__(self): self.table = dict()
    def add(self, name, handler): self.table[name] = handler
    def choose(self, name): self.current = self.table[name]
APP = App()
def handler{n}(): return {use}
APP.add("{n}", handler{n})
APP.choose("0")
def run(): APP.current()
"""


@pytest.mark.parametrize("count", [3, 20, 80])
def test_a_function_that_importing_picks_from_a_crowd_is_reached(tmp_path, count):
    assert "time" in found_in(tmp_path, CHOSEN_ON_IMPORT, count)


PLAIN_ENTRIES = """
class Disk:
    def copy(self): return time.time()
class Page:
    def __init__(self):
        self.field{n} = "{n}"
        self.env = dict()
    def fill(self):
        self.env["{n}"] = self.field{n}
def run():
    disk, page = Disk(), Page()
    page.fill()
    return page.env.copy()
"""


@pytest.mark.parametrize("count", [3, 20, 80])
def test_a_mapping_with_a_crowd_of_plain_entries_is_not_matched_by_name(tmp_path, count):
    assert not found_in(tmp_path, PLAIN_ENTRIES, count)
