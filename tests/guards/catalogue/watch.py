"""Stops a call at its first use of an authority. It knows nothing of the catalogue, which it is to check."""

import datetime
import gc
import os
import random
import signal
import sys
from fnmatch import fnmatchcase

# Audit events that only work on what the caller passed, or are the interpreter's own bookkeeping.
HARMLESS_EVENTS = (
    "array.", "builtins.id", "code.__new__", "compile", "exec", "function.__new__", "import", "marshal.dumps",
    "object.", "sys._getframe", "sys.setprofile", "sys.unraisablehook",
)  # fmt: skip

# Built-in modules whose functions raise no audit event, with those among them that only compute.
WATCHED_MODULES = {
    "time": {"asctime", "gmtime", "strftime", "strptime"},
    "posix": {"fspath", "major", "makedev", "minor", "waitstatus_to_exitcode"},
    "_locale": set(),
    "_socket": {"CMSG_LEN", "CMSG_SPACE", "htonl", "htons", "ntohl", "ntohs"},
    "grp": set(),
    "pwd": set(),
}
COMPUTING_PREFIXES = ("W", "_path_", "inet_")

# To quote a line in a SyntaxError, the compiler looks for a file by the name that the source was given.
UNNAMED_SOURCES = ("<dis>", "<disassembly>", "<string>", "<unknown>")

ENVIRONMENT_READS = (type(os.environ).__getitem__.__code__, type(os.environ).__iter__.__code__)
CLOCK_READS = {"now", "today", "utcnow"}
PATIENCE = 0.05  # seconds of processor time
LONGEST_WAIT = 0.5  # seconds, for a call that blocks


class Stopped(BaseException):
    """Not an Exception, so that the code under watch does not swallow it."""


class Watch:
    """One for each process: an audit hook cannot be removed."""

    def __init__(self, package="", excused=()):
        """What happens below a function that matches a pattern in `excused` is let through."""
        self._package, self._excused = package, excused
        self.seen = None
        self._active = self._timed_out = False
        sys.addaudithook(self._audit)
        sys.stdin = sys.stdout = sys.stderr = _Console(self._observe)
        signal.signal(signal.SIGALRM, self._give_up)
        signal.signal(signal.SIGPROF, self._give_up)

    def run(self, function):
        """The function's result. Afterwards `seen` names the authority that it tried to use, if any."""
        self.seen, self._active, self._timed_out = None, True, False
        gc.disable()  # A collection would charge this call with the time and the finalisers of earlier ones.
        try:
            signal.setitimer(signal.ITIMER_PROF, PATIENCE, PATIENCE)
            signal.setitimer(signal.ITIMER_REAL, LONGEST_WAIT, LONGEST_WAIT)
            sys.setprofile(self._profile)
            return function()
        finally:
            self._active = False
            sys.setprofile(None)
            signal.setitimer(signal.ITIMER_PROF, 0)
            signal.setitimer(signal.ITIMER_REAL, 0)
            gc.enable()
            if self._timed_out:  # Even if the call swallowed the interruption, what it gave is half done.
                raise Stopped

    def _observe(self, what):
        if self._active and not _importing():
            callers = list(_callers())
            if any(fnmatchcase(each, pattern) for each in callers for pattern in self._excused):
                return
            own = [each for each in callers if self._package and each.startswith(self._package)]
            self.seen = self.seen or " in ".join([what, *own[:1]])
            raise Stopped

    def _give_up(self, _signal, _frame):
        if self._active and not _importing():
            self._timed_out = True
            raise Stopped

    def _audit(self, event, arguments):
        if not self._active or event.startswith(HARMLESS_EVENTS):
            return
        if event == "open" and arguments[0] in UNNAMED_SOURCES:
            raise FileNotFoundError(arguments[0])
        self._observe(event)

    def _profile(self, frame, event, function):
        if event == "call" and frame.f_code in ENVIRONMENT_READS:
            self._observe("os.environ")
        elif event == "c_call":
            name, owner = function.__name__, function.__self__
            harmless = WATCHED_MODULES.get(function.__module__)
            if harmless is not None and name not in harmless and not name.startswith(COMPUTING_PREFIXES):
                self._observe(f"{function.__module__}.{name}")
            elif owner is random.random.__self__:
                self._observe(f"random.{name}")
            elif name in CLOCK_READS and isinstance(owner, type) and issubclass(owner, datetime.date):
                self._observe(f"datetime.{name}")


class _Console:
    def __init__(self, observe):
        self._observe = observe

    def __getattr__(self, name):
        self._observe(f"console {name}")
        return lambda *_arguments: None


def _callers():
    frame = sys._getframe()
    while frame := frame.f_back:
        yield f"{frame.f_globals.get('__name__')}.{frame.f_code.co_qualname}"


def _importing():
    """Loading a module on first use reads files, and is no part of what a function does."""
    frame = sys._getframe()
    while frame and frame.f_code.co_name != "_find_and_load":
        frame = frame.f_back
    return frame is not None
