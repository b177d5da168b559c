"""Which of a class's hooks a change to an attribute runs. Each program is run to get its label."""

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


@pytest.mark.parametrize("hook", HOOKS.values(), ids=HOOKS)
def test_importing_reaches_the_hooks_that_run_and_no_others(tmp_path, hook):
    subjects = [
        ({"base": "", "keywords": "Hooked", "subject": "Kind()"}, OF_ANYTHING + OF_INSTANCES),
        ({"base": "type", "keywords": "metaclass=Hooked", "subject": "Kind"}, OF_ANYTHING),
    ]
    programs = [
        PROGRAM.format(hook=hook, change=change, **words) for words, changes in subjects for change in changes
    ]
    files = {f"util/m{number}.py": each for number, each in enumerate(programs)}
    imports = "".join(f"import util.m{number}\n" for number in range(len(programs)))
    report = check(tmp_path, {"core/a.py": imports, **files})
    found = {programs[each.line - 1] for each in report.findings}
    assert found
    assert found == set(filter(reads_the_clock, programs))
