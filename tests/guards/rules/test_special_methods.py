"""Which special methods a top-level statement runs. Each program is run to get its label."""

import types

import pytest

from tests.guards.rules.harness import check

PROGRAM = """\
import time
class Assigned:
    def __set__(self, owner, value): time.time()
class Deleted:
    def __delete__(self, owner): time.time()
class Hooked({base}):
{hook}
class Kind({keywords}): ...
def change(self, name, **given):
    {change}
change({subject}, "A".lower(), a=1)
"""
HOOKS = {
    "__setattr__": "    def __setattr__(self, name, value): time.time()",
    "__delattr__": "    def __delattr__(self, name): time.time()",
    "setter": "    @property\n    def a(self): ...\n    @a.setter\n    def a(self, value): time.time()",
    "deleter": "    @property\n    def a(self): ...\n    @a.deleter\n    def a(self): time.time()",
    "fdel": "    a = property(fdel=lambda self: time.time())",
    "__set__": "    a = Assigned()",
    "__delete__": "    a = Deleted()",
}
OF_ANYTHING = [
    "self.a = 1",
    "setattr(self, 'a', 1)",
    "setattr(self, name, 1)",
    "for key, value in given.items(): setattr(self, key, value)",
    "del self.a",
    "delattr(self, 'a')",
    "delattr(self, name)",
]
OF_INSTANCES = [
    "object.__setattr__(self, 'a', 1)",
    "object.__setattr__(self, name, 1)",
    "super(Hooked, self).__setattr__('a', 1)",
    "super(Hooked, self).__setattr__(name, 1)",
    "object.__delattr__(self, 'a')",
    "super(Hooked, self).__delattr__(name)",
    "self.__dict__['a'] = 1",
    "self.__dict__[name] = 1",
    "vars(self).update(a=1)",
]


def reads_the_clock(program):
    calls = []
    try:
        exec(
            program.removeprefix("import time"), {"time": types.SimpleNamespace(time=lambda: calls.append(1))}
        )
    except AttributeError:  # the class does not allow that change
        assert not calls
    return bool(calls)


def flagged(root, programs):
    files = {f"util/m{number}.py": each for number, each in enumerate(programs)}
    imports = "".join(f"import util.m{number}\n" for number in range(len(programs)))
    return {programs[each.line - 1] for each in check(root, {"core/a.py": imports, **files}).findings}


@pytest.mark.parametrize("hook", HOOKS.values(), ids=HOOKS)
def test_importing_reaches_the_hooks_that_run_and_no_others(tmp_path, hook):
    subjects = [
        ({"base": "", "keywords": "Hooked", "subject": "Kind()"}, OF_ANYTHING + OF_INSTANCES),
        ({"base": "type", "keywords": "metaclass=Hooked", "subject": "Kind"}, OF_ANYTHING),
    ]
    programs = [
        PROGRAM.format(hook=hook, change=change, **words) for words, changes in subjects for change in changes
    ]
    found = flagged(tmp_path, programs)
    assert found
    assert found == set(filter(reads_the_clock, programs))


USER = """\
import time
import bisect, itertools, math, operator
class Kind:
    def {method}(self, *given): return time.time() or {result}
x = Kind()
{use}
"""
USES = {
    "__hash__ 1": [
        "{x}",
        "{x: 1}",
        "{k for k in [x]}",
        "{k: 1 for k in [x]}",
        "{}[x] = 1",
        "{}.setdefault(x)",
    ],
    "__eq__ True": ["1 in [x]", "[x] == [1]", "{1: x} == {1: 2}", "match x:\n    case 1: ..."],
    "__lt__ True": ["(x,) < (1,)", "sorted([1, 2], key=lambda n: Kind())"],
    "__gt__ True": ["bisect.insort([x], 1)"],
    "__bool__ True": ["[*filter(None, [x])]", "[*itertools.compress([1], [x])]"],
    "__iter__ iter(())": ["[0][:] = x", "[*itertools.chain.from_iterable([x])]"],
    "__index__ 1": ["[1, 2][x]", "range(x)", "hex(x)", "bytes(x)", "complex(x)"],
    "__getitem__ 1": ["operator.itemgetter(0)(x)"],
    "__getattribute__ 1": ["x.size", "hasattr(x, 'size')"],
    "__pow__ 1": ["pow(x, 2)"],
    "__rmul__ 1": ["math.prod([x])"],
}


BY_A_METACLASS = """\
import time
class Meta(type):
    def {method}(cls, *given): return time.time() or {result}
class Kind(metaclass=Meta): ...
"""
BY_A_BASE = """\
import time
import abc, collections.abc
class Kind(collections.abc.MutableSet):
    def __contains__(self, item): return False
    def __iter__(self): return iter([1])
    def __len__(self): return 1
    def discard(self, item): ...
    def add(self, item): time.time()
class Marker(abc.ABC):
    @classmethod
    def __subclasshook__(cls, other): return time.time() or True
x = Kind()
"""


def test_importing_reaches_what_a_metaclass_or_a_base_calls(tmp_path):
    uses = {
        BY_A_METACLASS.format(method="__len__", result=1): ["len(Kind)"],
        BY_A_METACLASS.format(method="__repr__", result="''"): ["f'{Kind}'"],
        BY_A_METACLASS.format(method="__instancecheck__", result=1): ["isinstance(1, (str, Kind))"],
        BY_A_METACLASS.format(method="__subclasscheck__", result=1): ["issubclass(int, Kind)"],
        BY_A_BASE: ["x |= {2}", "isinstance(1, Marker)"],
    }
    running = {start + each for start, ends in uses.items() for each in ends}
    programs = [*uses, *sorted(running)]
    assert flagged(tmp_path, programs) == set(filter(reads_the_clock, programs)) == running


@pytest.mark.parametrize("method", USES)
def test_importing_reaches_a_special_method_where_it_is_used(tmp_path, method):
    name, result = method.split()
    idle = ["[x]", "{1: x}", "x is None", "(x, 1)"]
    programs = [USER.format(method=name, result=result, use=each) for each in (*USES[method], *idle)]
    running = set(filter(reads_the_clock, programs))
    assert len(running) == len(USES[method])
    assert flagged(tmp_path, programs) == running
