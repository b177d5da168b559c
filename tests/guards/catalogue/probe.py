"""The child process of the interpreter check: calls what the catalogue takes for pure, and records it all.

It reads its request as JSON from its one argument, and writes `probe.json` in the working directory.
"""

import contextlib
import inspect
import itertools
import json
import locale
import os
import re
import resource
import sys
import warnings
from collections.abc import Iterator
from pathlib import Path

from guards.catalogue import Catalogue
from guards.catalogue.tables import read_tables
from guards.policy.names import lineage
from tests.guards.catalogue import arguments, installed
from tests.guards.catalogue.watch import Stopped, Watch

ADDRESS = re.compile(r"(?i)x[0-9a-f]{6,}|[0-9a-f]{12}\b|\b\d{12,}\b")
MEMORY = 2**31


class Probe:
    def __init__(self, request, watch, samples=()):
        """The names to `mislabel` are taken for pure, and nothing else is called but their classes."""
        self.catalogue = _relabelled(request["mislabel"])
        self.count = request["calls"]
        self._only = {each for name in request["mislabel"] for each in lineage(name)}
        self.watch = watch
        self.samples = samples
        self.called = set()
        self.returned = set()
        self.observed = {}
        self.outcomes = {}
        self._done = set()

    def module(self, module_name, module):
        for name, value in self._members(module):
            entry = self.catalogue.lookup(f"{module_name}.{name}")
            if callable(value) and entry.rule is None and self._is_new(entry.name, value):
                self._callable(f"{module_name}.{name}", entry, value)

    def _members(self, module):
        return installed.members(module)

    def _callable(self, name, entry, function):
        """Calls it, then the methods of the first value that it returns, typed as the guard would type it."""
        successes = self._exercise(name, name, entry, lambda: function)
        typed = inspect.isclass(function) or entry.returns
        if not (typed and successes):
            return
        call = successes[0]
        returned = [each.returns for each in entry.cases if each.returns and arguments.holds(each, *call)]
        type_name = (*returned, entry.returns or entry.name)[0]
        instance = self._attempt(name, name, lambda: _call(function, *call))
        if entry.returns or function in type(instance).__mro__:
            self._methods(
                name, arguments.spell(name, *call), type_name, instance, lambda: _call(function, *call)
            )

    def _methods(self, name, spelled, type_name, instance, make):
        """`make` gives a fresh receiver like the instance."""
        for attribute in dir(type(instance)):
            member = self.catalogue.member(type_name, attribute)
            if (
                attribute.startswith("_")
                or member.rule
                or not self._is_new_method(instance, attribute, member)
            ):
                continue
            self._exercise(f"{name}.{attribute}", f"{spelled}.{attribute}", member, _binder(make, attribute))

    def _is_new(self, name, value):
        new = name not in self._done and id(value) not in self._done
        self._done |= {name, id(value)}
        return new

    def _is_new_method(self, instance, attribute, member):
        owner = next((each for each in type(instance).__mro__ if attribute in vars(each)), type(instance))
        key = owner, attribute, member.cases
        new = key not in self._done
        self._done.add(key)
        return new

    def _exercise(self, name, label, entry, obtain):
        """Makes each generated call, and returns those that did not raise."""
        if self._only and name not in self._only:
            return []
        function = self._attempt(name, label, obtain)
        if not callable(function) or isinstance(function, BaseException):
            return []
        self.called.add(name)
        successes = []
        for call in arguments.calls(name, function, entry.cases, self.count, self.samples):
            spelled = arguments.spell(label, *call)
            outcome = self._attempt(
                name, spelled, lambda call=call: self._outcome(name, entry, _call(obtain(), *call))
            )
            if isinstance(outcome, str):
                successes.append(call)
                self.returned.add(name)
                self.outcomes.setdefault(name, {})[spelled] = outcome
            elif isinstance(outcome, Stopped | MemoryError):
                break
            else:
                self.outcomes.setdefault(name, {})[spelled] = "an exception"
        return successes if name not in self.observed else []

    def _outcome(self, _name, _entry, result):
        return describe(result)

    def report(self):
        fields = {"called": sorted(self.called), "returned": sorted(self.returned)}
        return fields | {"observed": self.observed, "outcomes": self.outcomes}

    def _attempt(self, name, spelled, function):
        try:
            result = self.watch.run(function)
        except BaseException as error:
            result = error
        if self.watch.seen:
            self.observed.setdefault(name, f"{spelled} used {self.watch.seen}")
        return result


def _call(function, positional, keywords):
    made = {keyword: arguments.maker(source)() for keyword, source in keywords}
    return function(*[arguments.maker(source)() for source in positional], **made)


def _binder(make, attribute):
    return lambda: getattr(make(), attribute)


def describe(value, depth=2):
    """Text that is the same for equal values. It also runs generators, which do nothing until then."""
    if isinstance(value, Iterator):
        value = list(itertools.islice(value, 5))
    if isinstance(value, set | frozenset):
        value = sorted(map(repr, value))
    elif depth and type(value) in (list, tuple, dict):
        value = [describe(each, depth - 1) for each in (value.items() if type(value) is dict else value)]
    return ADDRESS.sub("", repr(value))


def _relabelled(names):
    """The catalogue, with these names moved to `pure`."""
    tables = read_tables()
    for name in names:
        owner, _, attribute = name.rpartition(".")
        table = {
            key: [each for each in value if each != attribute] if isinstance(value, list) else value
            for key, value in tables[owner].items()
        }
        cases = {each: value for each, value in table.get("cases", {}).items() if each != attribute}
        tables[owner].update(table | {"pure": [*table.get("pure", ()), attribute], "cases": cases})
    return Catalogue(tables)


def main(request):
    resource.setrlimit(resource.RLIMIT_AS, (MEMORY, MEMORY))
    with contextlib.suppress(locale.Error):
        locale.setlocale(locale.LC_ALL, "")
    modules = [pair for pair in installed.public_modules(request["modules"]) if pair[1]]
    warnings.simplefilter("ignore")
    sys.unraisablehook = lambda _unraisable: None
    report = Path("probe.json").absolute()
    probe = Probe(request, Watch())
    for name, module in modules:
        probe.module(name, module)
    report.write_text(json.dumps(probe.report()))


if __name__ == "__main__":
    try:
        main(json.loads(sys.argv[1]))
    finally:
        sys.stderr = sys.__stderr__
    os._exit(0)  # The calls leave half-built objects behind, whose finalisers are of no interest.
