"""Keeps inference's answers between runs, so that an edit is paid for only where it matters.

An answer is reused while nothing that it consulted has changed. All else that it depends on is in the
snapshot's key: the names of the modules, the policy's declarations, the caps and the guard itself.
"""

import zlib
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from itertools import chain, islice
from typing import TypeAlias

import msgspec

from guards.infer.effects import Placed, Shape
from guards.infer.operations import Operation
from guards.infer.outside import Outside
from guards.infer.points import Factory, Implicit, Specialisation, Statement
from guards.infer.program import BITS, changed_bits
from guards.infer.steps import Derivation
from guards.infer.values import NO_VALUE, Class, ResultSlot, Values
from guards.infer.widening import Caps
from guards.ir.nodes import Record
from guards.project.cache import digest, tool_digest
from guards.project.modules import Modules

Question: TypeAlias = (
    Specialisation | Statement | Implicit | Factory | Operation | Derivation | ResultSlot | Class
)

_WORTH_SAVING = 0.1  # the share of answers that must be new; below it, deriving them again is cheaper
_BATCH = 2000
_EVERYTHING = (1 << BITS) - 1


class Answer(Record):
    """One of the fields is filled in, by the kind of the question."""

    effects: tuple[Placed, ...] = ()
    values: Values = NO_VALUE
    shape: Shape | None = None


class _Entry(Record):
    question: Question
    answer: Answer
    consulted: bytes


class _Stored(Record):
    versions: dict[str, str]
    """The key of the facts of each module that was looked at."""
    batches: list[bytes]
    """Each is a list of entries, compressed."""


class Snapshot:
    def __init__(self, modules: Modules, outside: Outside, caps: Caps) -> None:
        self._modules = modules
        names = [
            (each.name, each.alias, each.path, each.name in modules.names.scripts)
            for each in modules.sources.modules.values()
        ]
        self.key = digest(
            tool_digest(),
            ascii((names, outside.declared, sorted(outside.opaque), _viewed(outside), caps)).encode(),
        )
        self._consulted: dict[Question, int] = {}
        self._versions: dict[str, str] = {}
        self._restored = 0

    @cached_property
    def answers(self) -> dict[Question, Answer]:
        """Restored at the first question, so that the parsers can be at work by then."""
        payload = self._modules.cache.get(self.key)
        if payload is None:
            return {}
        stored = msgspec.msgpack.decode(payload, type=_Stored)
        self._versions = stored.versions
        changed, answers = 0, {}
        for bits in self._changes(stored.versions):
            changed |= bits
        batches = (
            msgspec.msgpack.decode(zlib.decompress(each), type=list[_Entry]) for each in stored.batches
        )
        for entry in chain.from_iterable(batches):
            consulted = int.from_bytes(entry.consulted, "little")
            if not consulted & changed:
                answers[entry.question], self._consulted[entry.question] = entry.answer, consulted
        self._restored = len(answers)
        return answers

    def _changes(self, versions: dict[str, str]) -> Iterator[int]:
        modules = self._modules
        edited = [name for name, key in versions.items() if key != modules.key_of(name)]
        modules.request(edited)
        for name in edited:
            old = modules.earlier(name, versions[name])
            yield changed_bits(old, modules[name]) if old else _EVERYTHING

    def add(self, question: Question, answer: Answer, consulted: int) -> Answer:
        self.answers[question] = answer
        if self._modules.cache.enabled:
            self._consulted[question] = consulted
        return answer

    def save(self) -> None:
        modules = self._modules
        if len(self._consulted) <= self._restored * (1 + _WORTH_SAVING):
            return
        entries = (
            _Entry(question, self.answers[question], consulted.to_bytes(BITS // 8, "little"))
            for question, consulted in self._consulted.items()
        )
        versions = {name: modules.key_of(name) for name in (*self._versions, *modules.loaded)}
        with suppress(UnicodeError):  # a file's name may not be text
            batches = iter(lambda: list(islice(entries, _BATCH)), [])
            packed = [zlib.compress(msgspec.msgpack.encode(each), 1) for each in batches]
            modules.cache.put(self.key, msgspec.msgpack.encode(_Stored(versions, packed)))


def _viewed(outside: Outside) -> tuple[object, ...]:
    """With the definitions that the view's names lead to, since an edit can change those."""
    return outside.view, sorted(outside.duties.items()), sorted(outside.handles)
