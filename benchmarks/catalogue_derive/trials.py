"""Learns of a function by calling it."""

import itertools
import signal
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from benchmarks.catalogue_derive.signatures import Case, Parameter
from tests.guards.catalogue.arguments import maker

Subject = Callable[[], Any]
"""Gives the function to call. For a method, it makes a fresh receiver each time."""
Call = Mapping[Parameter, str]
"""Source text for each argument."""

FAILED = object()
_PATIENCE = 2  # seconds of processor time
_FILLERS = ("2", "'2024-02-05'", "'day'", "'UTC'", "datetime.datetime(2024, 2, 5)")
_NAMELESS = [Parameter("", 0, has_keyword=False)]


@dataclass(frozen=True)
class Word:
    """An argument means something by the word if it takes it, and refuses the same word misspelt."""

    ordinary: str
    word: str
    misspelt: str
    rule: str
    form: str


_WORDS = (
    Word("'2024-02-07'", "'today'", "'tadoy'", "time", "now"),
    Word("'2024-02-07'", "'now'", "'nwo'", "time", "now"),
    Word("'UTC'", "'local'", "'lacol'", "environment", "local-zone"),
    Word("'UTC'", "'tzlocal()'", "'tzlacol()'", "environment", "local-zone"),
    Word("'UTC'", "'Europe/Paris'", "'Europe/Sirap'", "filesystem", "named-zone"),
)


class _Slow(BaseException):
    pass


class Trials:
    def __init__(self, samples: Sequence[str]) -> None:
        self._samples = samples
        signal.signal(signal.SIGVTALRM, _give_up)

    def results(self, subject: Subject, taken: list[Parameter]) -> list[object]:
        """What the calls that succeed return, where the required arguments are samples or plain values."""
        required = [each for each in taken if each.is_required]
        for fillers in (self._samples, (*self._samples[:1], *_FILLERS)):
            found = (_run(subject, call) for call in _fillings(required, fillers))
            if results := [each for each in found if each is not FAILED]:
                return results
        return []

    def word_cases(self, subject: Subject, taken: list[Parameter]) -> Iterator[Case]:
        for parameter in taken or _NAMELESS:
            usable = {
                each: self._usable(subject, taken, parameter, each) for each in {w.ordinary for w in _WORDS}
            }
            meant = {
                (each.rule, each.form): None
                for each in _WORDS
                for call in usable[each.ordinary]
                if _run(subject, {**call, parameter: each.word}) is not FAILED
                and _run(subject, {**call, parameter: each.misspelt}) is FAILED
            }
            yield from ({"rule": rule, "if": parameter.argument, "like": form} for rule, form in meant)

    def _usable(self, subject: Subject, taken: list[Parameter], varied: Parameter, value: str) -> list[Call]:
        """A call that succeeds with the value. Some need optional arguments too, as `date_range` does."""
        others = [each for each in taken if each != varied]
        required = [each for each in others if each.is_required]
        optional = [each for each in others if not each.is_required][:2]
        fillers = (*_FILLERS, *self._samples[:1])
        for extra in ([], *([each] for each in optional), optional):
            for call in _fillings([*required, *extra], fillers):
                if _run(subject, {**call, varied: value}) is not FAILED:
                    return [call]
                if not varied.is_required and _run(subject, call) is not FAILED:
                    return []  # it is the value that is refused
        return []


def _fillings(wanted: list[Parameter], fillers: Sequence[str]) -> Iterator[Call]:
    """Each mix of the fillers for up to two parameters. More than two all get the same."""
    count = len(wanted)
    mixes = itertools.product(fillers, repeat=count) if count <= 2 else ((each,) * count for each in fillers)
    return (dict(zip(wanted, each, strict=True)) for each in mixes)


def attempt(function: Callable[[], object]) -> object:
    """The result, or `FAILED`."""
    signal.setitimer(signal.ITIMER_VIRTUAL, _PATIENCE)
    try:
        return function()
    except (Exception, SystemExit, _Slow):
        return FAILED
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)


def _run(subject: Subject, call: Call) -> object:
    def run() -> object:
        placed = sorted((each for each in call if not each.has_keyword), key=lambda each: each.position or 0)
        named = {each.name: maker(source)() for each, source in call.items() if each.has_keyword}
        return subject()(*(maker(call[each])() for each in placed), **named)

    return attempt(run)


def _give_up(_signal: int, _frame: object) -> None:
    raise _Slow
