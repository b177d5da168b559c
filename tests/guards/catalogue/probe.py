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
from tests.guards.catalogue import arguments, installed
from tests.guards.catalogue.watch import Stopped, Watch

ADDRESS = re.compile(r"x[0-9a-f]{6,}|\b\d{12,}\b")
MEMORY = 2**31


class Probe:
    def __init__(self, catalogue, count):
        self.catalogue = catalogue
        self.count = count
        self.watch = Watch()
        self.called = set()
        self.returned = set()
        self.observed = {}
        self.outcomes = {}
        self._done = set()

    def module(self, module_name, module):
        for name, value in installed.members(module):
            entry = self.catalogue.lookup(f"{module_name}.{name}")
            if callable(value) and entry.rule is None and self._is_new(entry.name, value):
                self._callable(f"{module_name}.{name}", entry, value)

    def _callable(self, name, entry, function):
        """Calls it, then the methods of the first value that it returns, typed as the guard would type it."""
        successes = self._exercise(name, name, entry, lambda: function)
        typed = inspect.isclass(function) or entry.returns
        if not (typed and successes):
            return
        call = successes[0]
        returned = [each.returns for each in entry.cases if each.returns and arguments.holds(each, *call)]
        type_name = (*returned, entry.returns or entry.name)[0]
        instance = _call(function, *call)
        if not entry.returns and not isinstance(instance, function):
            return
        for attribute in dir(type(instance)):
            member = self.catalogue.member(type_name, attribute)
            if (
                attribute.startswith("_")
                or member.rule
                or not self._is_new_method(instance, attribute, member)
            ):
                continue
            label = f"{arguments.spell(name, *call)}.{attribute}"
            self._exercise(f"{name}.{attribute}", label, member, _binder(function, call, attribute))

    def _is_new(self, name, value):
        new = name not in self._done and id(value) not in self._done
        self._done |= {name, id(value)}
        return new

    def _is_new_method(self, instance, attribute, member):
        owner = next(each for each in type(instance).__mro__ if attribute in vars(each))
        key = owner, attribute, member.cases
        new = key not in self._done
        self._done.add(key)
        return new

    def _exercise(self, name, label, entry, obtain):
        """Makes each generated call, and returns those that did not raise."""
        function = self._attempt(name, label, obtain)
        if not callable(function):
            return []
        self.called.add(name)
        successes = []
        for call in arguments.calls(name, function, entry.cases, self.count):
            spelled = arguments.spell(label, *call)
            outcome = self._attempt(name, spelled, lambda call=call: _describe(_call(obtain(), *call)))
            if isinstance(outcome, str):
                successes.append(call)
                self.returned.add(name)
                self.outcomes.setdefault(name, {})[spelled] = outcome
            elif isinstance(outcome, Stopped | MemoryError):
                break
            else:
                self.outcomes.setdefault(name, {})[spelled] = "an exception"
        return successes if name not in self.observed else []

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


def _binder(constructor, call, attribute):
    return lambda: getattr(_call(constructor, *call), attribute)


def _describe(value):
    """Text that is the same for equal values. It also runs generators, which do nothing until then."""
    if isinstance(value, Iterator):
        value = list(itertools.islice(value, 5))
    if isinstance(value, set | frozenset):
        value = sorted(map(repr, value))
    return ADDRESS.sub("", repr(value))


def _relabelled(names):
    """The catalogue, with these names moved to `pure`."""
    tables = dict(read_tables())
    for name in names:
        owner, _, attribute = name.rpartition(".")
        table = {
            key: [each for each in value if each != attribute] if isinstance(value, list) else value
            for key, value in tables[owner].items()
        }
        cases = {each: value for each, value in table.get("cases", {}).items() if each != attribute}
        tables[owner] = table | {"pure": [*table.get("pure", ()), attribute], "cases": cases}
    return Catalogue(tables)


def main(request):
    resource.setrlimit(resource.RLIMIT_AS, (MEMORY, MEMORY))
    with contextlib.suppress(locale.Error):
        locale.setlocale(locale.LC_ALL, "")
    catalogue = _relabelled(request["mislabel"])
    modules = [pair for pair in installed.public_modules(request["modules"]) if pair[1]]
    warnings.simplefilter("ignore")
    sys.unraisablehook = lambda _unraisable: None
    report = Path("probe.json").absolute()
    probe = Probe(catalogue, request["calls"])
    for name, module in modules:
        probe.module(name, module)
    fields = {"called": sorted(probe.called), "returned": sorted(probe.returned)}
    report.write_text(json.dumps(fields | {"observed": probe.observed, "outcomes": probe.outcomes}))


if __name__ == "__main__":
    try:
        main(json.loads(sys.argv[1]))
    finally:
        sys.stderr = sys.__stderr__
    os._exit(0)  # The calls leave half-built objects behind, whose finalisers are of no interest.
