"""The child process of the interpreter check for one third party. See `probe.py`.

A library has native code, which no hook sees. So after each call this also looks at the working directory,
the output descriptors and numpy's global generator. It compares results with their catalogued types too.
"""

import faulthandler
import inspect
import json
import os
import resource
import shutil
import sys
import traceback
import warnings
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Protocol

from tests.guards.catalogue import arguments, installed
from tests.guards.catalogue.fence import raise_fence
from tests.guards.catalogue.libraries import ONE_THREAD, libraries
from tests.guards.catalogue.probe import Probe
from tests.guards.catalogue.watch import Watch

MEMORY = 2**32
LONGEST_NAME = 60  # seconds for all calls to one name, after which native code is taken to hang

# Nearly any function may warn or log, and `strptime` checks the locale to keep its cache fresh.
EXCUSED = ("warnings.*", "logging.*", "_strptime.*")


class Traces:
    """What native code leaves behind."""

    def __init__(self, scratch):
        self._folder = scratch / "work"
        self._folder.mkdir()
        os.chdir(self._folder)
        output = os.open(scratch / "output.txt", os.O_WRONLY | os.O_CREAT)
        os.dup2(output, 1)
        os.dup2(os.open(os.devnull, os.O_WRONLY), 2)  # native code complains of wrong arguments there
        self._last = self._now()

    def _now(self):
        found = {"standard output": os.fstat(1).st_size}
        if generator := sys.modules.get("numpy.random"):
            state = generator.get_bit_generator().state["state"]
            found["numpy's global generator"] = state["pos"], state["key"][0]
        return found

    def new(self):
        """What was used since the last time of asking, if anything."""
        last, self._last = self._last, self._now()
        if written := os.listdir(self._folder):
            for each in written:
                (shutil.rmtree if os.path.isdir(each) else os.remove)(self._folder / each)
            return "the working directory"
        return next((what for what in last if last[what] != self._last[what]), None)


class LibraryProbe(Probe):
    def __init__(self, library, request, scratch):
        watch = Watch(library.package, (*EXCUSED, *library.tolerated))
        super().__init__(request, watch, library.samples)
        self._package = library.package
        self._avoided = {*request["avoid"], *library.crashes}
        self._traces = Traces(scratch)
        self._note = os.open(scratch / "calling.txt", os.O_WRONLY | os.O_CREAT)
        self._results = {}

    def sample(self, source):
        """Calls its methods, as those of an argument that is annotated with its class."""
        make = arguments.maker(source)
        made = type(make())
        name = self.catalogue.lookup(f"{made.__module__}.{made.__name__}").name
        self._methods(name, source, name, make(), make)

    def note(self, name):
        """Leaves word for the parent, in case the next call ends the process."""
        os.pwrite(self._note, name.ljust(300).encode(), 0)

    def _members(self, module):
        """Those that it defines or exports. What it only imports is checked where that is from."""
        exported = vars(module).get("__all__", ())
        for name, value in installed.members(module):
            home = installed.attribute(value, "__module__") if callable(value) else None
            is_offered = name in exported or "__path__" in vars(module) or home == module.__name__
            if not isinstance(home, str) or (
                is_offered and home.split(".")[0] == self._package.split(".")[0]
            ):
                yield name, value

    def _methods(self, name, spelled, type_name, instance, make):
        if type(instance).__module__.startswith(self._package):
            super()._methods(name, spelled, type_name, instance, make)

    def _exercise(self, name, label, entry, obtain):
        if any(fnmatchcase(name, each) for each in self._avoided):
            return []
        self.note(name)
        faulthandler.dump_traceback_later(LONGEST_NAME, exit=True, file=2)
        return super()._exercise(name, label, entry, obtain)

    def _attempt(self, name, spelled, function):
        result = super()._attempt(name, spelled, function)
        if used := self._traces.new():
            self.observed.setdefault(name, f"{spelled} used {used}")
        return result

    def _outcome(self, name, entry, result):
        if entry.returns and result is not None:
            self._results.setdefault((name, entry), set()).add(type(result))
        return super()._outcome(name, entry, result)

    def report(self):
        typed = 0
        for (name, entry), seen in self._results.items():
            if promised := self._promised(name, entry):
                if any(issubclass(each, promised) for each in seen):
                    typed += 1
                else:
                    names = ", ".join(sorted(each.__name__ for each in seen))
                    self.observed.setdefault(name, f"{name} returned {names}, and never {entry.returns}")
        return super().report() | {"typed": typed}

    def _promised(self, name, entry):
        """The class that is given for this very name. A pattern only leads on to impure methods."""
        owner, _, attribute = entry.name.rpartition(".")
        is_overridden = installed.resolve(name) not in (installed.MISSING, installed.resolve(entry.name))
        if is_overridden or attribute not in self.catalogue.tables.get(owner, {}).get("returns", ()):
            return None
        found = installed.resolve(owner if entry.returns == "self" else entry.returns)
        return found if inspect.isclass(found) and Protocol not in found.__bases__ else None


def main(request):
    scratch = Path.cwd()
    os.environ.update(ONE_THREAD, HOME=str(scratch / "work"))
    resource.setrlimit(resource.RLIMIT_DATA, (MEMORY, MEMORY))
    warnings.simplefilter("ignore")
    sys.dont_write_bytecode = True
    sys.unraisablehook = lambda _unraisable: None
    raise_fence(scratch)
    library = libraries()[request["package"]]
    modules = {name: module for name, module in library.load().items() if "._" not in name}
    probe = LibraryProbe(library, request, scratch)
    try:
        for source in library.samples:
            probe.sample(source)
        for name, module in modules.items():
            probe.module(name, module)
    finally:
        probe.note("")
    (scratch / "probe.json").write_text(json.dumps(probe.report()))


if __name__ == "__main__":
    errors = os.fdopen(os.dup(2), "w", buffering=1)
    try:
        main(json.loads(sys.argv[1]))
    except BaseException:
        traceback.print_exc(file=errors)
        os._exit(1)
    os._exit(0)  # Threads and half-built objects are left behind.
