"""Keeps inference's answers between runs, so that an edit is paid for only where it matters.

An answer is reused while nothing that it consulted has changed. All else that it depends on is in the
snapshot's key: the names of the modules, the policy's declarations, the caps and the guard itself.

Answers are numbered, and a run only adds to them. So what `reach` remembers of an earlier graph can name the
answers that it was built from, though edits have outdated some since.
"""

import zlib
from array import array
from bisect import bisect_right
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import cache, cached_property
from operator import attrgetter
from typing import TypeAlias

import msgspec
from msgspec import Raw, Struct

from guards.infer.caps import Caps
from guards.infer.effects import Placed, Shape
from guards.infer.operations import Operation
from guards.infer.outside import Outside
from guards.infer.points import Factory, Implicit, Preset, Specialisation, Statement, Suspected
from guards.infer.program import Program, changed_facts
from guards.infer.provenance import NOTHING, Basis
from guards.infer.steps import Derivation
from guards.infer.values import Class, ResultSlot, SymbolId, Tagged, Values
from guards.ir.nodes import NodeId, Record
from guards.project.cache import digest, tool_digest
from guards.project.lending import Loans, Shelf
from guards.project.modules import Module


class Held(Tagged):
    """The question of what a node holds on import, together with what a call returns.

    Each run asks many of these, so their answers are found by an index, without reading all the others.
    """

    symbol: SymbolId
    node: NodeId
    call: Specialisation | None


Question: TypeAlias = (
    Specialisation | Statement | Implicit | Suspected | Factory | Preset | Operation | Derivation
    | ResultSlot | Class | Held
)  # fmt: skip

_BATCH = 64
_READ_FOR_ONE_DERIVED = 10  # answers, in the same time
_MOST_GRAPHS = 40


class Answer(Record):
    """One of the last three fields is filled in, by the kind of the question."""

    number: int
    question: Question
    effects: tuple[Placed, ...] = ()
    values: Values = frozenset()
    shape: Shape | None = None


class _Batch(Record):
    first: int
    packed: memoryview
    """A list of answers, compressed."""


class _Stored(Struct, frozen=True, dict=True):
    versions: dict[str, str] = {}
    """The key of the facts of each module that was looked at."""
    parts: bytes = b""
    ends: bytes = b""
    bases: bytes = b""
    """Of each answer."""
    outdated: set[int] = set()
    batches: list[_Batch] = []
    graphs: dict[str, Raw] = {}
    index: dict[Held, int] = {}

    @cached_property
    def shelf(self) -> Shelf:
        return {}


_decode_stored = msgspec.msgpack.Decoder(_Stored).decode
_decode_batch = msgspec.msgpack.Decoder(list[Answer]).decode


class Snapshot:
    def __init__(self, program: Program, outside: Outside, caps: Caps, shelf: str) -> None:
        modules = self._modules = program.modules
        names = modules.names.described()
        self.key = digest(
            tool_digest(),
            ascii((names, outside.declared, sorted(outside.opaque), _viewed(outside), caps, shelf)).encode(),
        )
        self._role = outside.view, shelf
        stored = modules.cache.decoded(self.key, _decode_stored, self._role) or _Stored()
        if 2 * len(stored.outdated) > len(array("i", stored.bases)):  # to begin again is how it is tidied
            stored = _Stored()
        self._stored = stored
        self.entries = {self.key, *stored.versions.values()}
        """The keys of what it needs in the cache. An edit is judged against the facts that came before it."""
        self.loans = Loans(stored.shelf)
        """Of what a server has made of each kept graph, by its purpose."""
        self._provenance = program.provenance
        self._provenance.parts, self._provenance.ends = array("i", stored.parts), array("i", stored.ends)
        self._bases = array("i", stored.bases)
        self._stored_count = len(self._bases)
        self._resting_on = cache(self._provenance.resting_on)
        self._answers_on = cache(self._find_answers_on)
        self._new: list[Answer] = []
        self._split = cache(self._split_batch)
        self._is_restored = False
        self._new_graphs: dict[str, Raw] = {}
        self.answers: dict[Question, Answer] = {}
        self.is_wanted = True
        """Whether the stored answers are to be read at the next question that has none."""

    def add(self, answer: Answer, basis: Basis) -> None:
        self.answers[answer.question] = answer
        self._new.append(answer)
        self._bases.append(basis)

    def next_number(self) -> int:
        return len(self._bases)

    def expect(self, questions: int) -> None:
        """If few questions will come, it is quicker to derive their answers than to read all the stored."""
        self.is_wanted = not self._is_restored and questions * _READ_FOR_ONE_DERIVED >= self._stored_count

    def indexed(self, question: Held) -> Answer | None:
        """The stored answer, if it still holds."""
        number = self._stored.index.get(question)
        if number is None or number in self._outdated:
            return None
        found = self.answers[question] = self.earlier(number)
        return found

    def restore(self) -> None:
        """Reads the stored answers that still hold."""
        self.is_wanted, self._is_restored, outdated = False, True, self._outdated
        for batch in self._stored.batches:
            found = _decode_batch(zlib.decompress(batch.packed))
            self.answers.update({each.question: each for each in found if each.number not in outdated})

    @cached_property
    def _outdated(self) -> set[int]:
        edits = self.edits_since(self._stored.versions)
        return self._stored.outdated.union(
            range(self._stored_count) if edits is None else self.outdated_by(edits)
        )

    def versions(self) -> dict[str, str]:
        modules = self._modules
        return {name: modules.key_of(name) for name in (*self._stored.versions, *modules.loaded)}

    def edits_since(self, versions: Mapping[str, str]) -> list[Module] | None:
        """The edited modules, as they were. None if the cache no longer has one."""
        modules = self._modules
        edited = [name for name, key in versions.items() if key != modules.key_of(name)]
        modules.request(edited)
        self.entries.update(map(versions.__getitem__, edited))
        found = [old for name in edited if (old := modules.earlier(name, versions[name]))]
        return found if len(found) == len(edited) else None

    def outdated_by(self, edits: list[Module]) -> set[int]:
        """The numbers of the stored answers that rest on something that differs from these modules."""
        return self._answers_on(self._changed(edits))

    def outlasts(self, basis: Basis, edits: list[Module]) -> bool:
        """Whether a stored basis rests on nothing that differs from these modules."""
        return basis == NOTHING or basis not in self._resting_on(self._changed(edits))

    def _changed(self, edits: list[Module]) -> frozenset[Basis]:
        return frozenset(each for old in edits for each in changed_facts(old, self._modules[old.name]))

    def _find_answers_on(self, facts: frozenset[Basis]) -> set[int]:
        touched = self._resting_on(facts)
        stored = self._bases[: self._stored_count] if touched else ()
        return {number for number, basis in enumerate(stored) if basis in touched}

    def earlier(self, number: int) -> Answer:
        """A stored answer, whether or not it still holds."""
        place = bisect_right(self._stored.batches, number, key=attrgetter("first")) - 1
        return msgspec.msgpack.decode(
            self._split(place)[number - self._stored.batches[place].first], type=Answer
        )

    def _split_batch(self, place: int) -> list[Raw]:
        return msgspec.msgpack.decode(zlib.decompress(self._stored.batches[place].packed), type=list[Raw])

    def graph(self, purpose: str) -> Raw | None:
        """As an earlier run kept it."""
        return self._stored.graphs.get(purpose)

    def keep_graph(self, purpose: str, packed: bytes) -> None:
        self._new_graphs[purpose] = Raw(packed)

    def save(self) -> None:
        if not (self._modules.cache.enabled and (self._new_graphs or (self._new and self._is_restored))):
            return
        stored, provenance = self._stored, self._provenance
        older = [each for each in stored.graphs.items() if each[0] not in self._new_graphs]
        with suppress(UnicodeError):  # a file's name may not be text
            updated = _Stored(
                self.versions(),
                provenance.parts.tobytes(),
                provenance.ends.tobytes(),
                self._bases.tobytes(),
                self._outdated,
                [*stored.batches, *self._new_batches()],
                dict([*older, *self._new_graphs.items()][-_MOST_GRAPHS:]),
                stored.index
                | {each.question: each.number for each in self._new if type(each.question) is Held},
            )
            gone = {key for key, each in stored.graphs.items() if updated.graphs.get(key) is not each}
            updated.shelf.update(each for each in stored.shelf.items() if each[0] not in gone)
            self._modules.cache.put(self.key, msgspec.msgpack.encode(updated))
            self._modules.cache.keep_warm(self.key, updated, self._role)

    def _new_batches(self) -> Iterator[_Batch]:
        for start in range(0, len(self._new), _BATCH):
            answers = self._new[start : start + _BATCH]
            yield _Batch(answers[0].number, memoryview(zlib.compress(msgspec.msgpack.encode(answers), 1)))


def _viewed(outside: Outside) -> tuple[object, ...]:
    """With the definitions that the view's names lead to, since an edit can change those."""
    return outside.view, sorted(outside.duties.items()), sorted(outside.handles)
