"""The project's facts as inference sees them, with a note of all that it looks at.

Each symbol, each global name and each member of a class has a bit. An answer is stored with the bits that
were consulted to find it, and an edit drops only the answers that have a bit of something that it changed.
"""

import zlib
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import Generic, TypeVar

from guards.infer.values import ClassId, FunctionId, SymbolId
from guards.ir.facts import Body, Class, Function, Member, Symbol, Variable, decode_body
from guards.ir.nodes import Key
from guards.project.modules import Module, Modules

_Question = TypeVar("_Question")
_Answer = TypeVar("_Answer")

BITS = 2048
"""Things share bits in a large project, so an edit drops a little more than it must."""


@dataclass(frozen=True, slots=True)
class Code:
    """A symbol, with its body decoded."""

    id: SymbolId
    symbol: Symbol
    body: Body
    bit: int


def _bit(*names: object) -> int:
    return 1 << zlib.crc32("\0".join(map(str, names)).encode(errors="replace")) % BITS


def _symbol_bit(module: str, key: Key) -> int:
    return _bit(module, key.name, key.ordinal)


def _member_bit(module: str, key: Key, index: int, name: str | None) -> int:
    """With no name, the bit stands for the list of the class's names."""
    return _bit(module, key.name, key.ordinal, index, name)


class Program:
    def __init__(self, modules: Modules) -> None:
        self.modules = modules
        self.consulted = 0
        self.provisional = False
        """Whether the question that is being answered has seen an answer that may yet grow."""
        self._code: dict[SymbolId, Code] = {}
        self._member_bits: dict[ClassId, dict[str, int]] = {}

    def forget(self) -> None:
        self._code.clear()
        self._member_bits.clear()

    def size(self) -> int:
        return len(self._code)

    def code(self, symbol: SymbolId) -> Code:
        code = self._code.get(symbol)
        if code is None:
            found = self.modules[symbol.module].symbols[symbol.key]
            bit = _symbol_bit(symbol.module, symbol.key)
            code = self._code[symbol] = Code(symbol, found, decode_body(found.body), bit)
        self.consulted |= code.bit
        return code

    def function(self, function: FunctionId) -> Function:
        return self.code(function.symbol).body.functions[function.index]

    def class_(self, made: ClassId) -> Class:
        return self.code(made.symbol).body.classes[made.index]

    def name(self, symbol: SymbolId) -> str:
        """As findings show it."""
        self.consulted |= _symbol_bit(symbol.module, symbol.key)
        return self.modules[symbol.module].symbol_name(symbol.key)

    def class_name(self, made: ClassId) -> str:
        return f"{made.symbol.module}.{self.class_(made).name}"

    def module(self, name: str) -> Module:
        """For what concerns the whole module: its star imports, its exports, and whether it parses."""
        self.consulted |= _bit(name)
        return self.modules[name]

    def variable(self, module: str, name: str) -> Variable | None:
        self.consulted |= _bit(module, name)
        return self.modules[module].facts.variables.get(name)

    def member(self, made: ClassId, name: str) -> Member | None:
        bits = self._member_bits.setdefault(made, {})
        bit = bits.get(name)
        if bit is None:
            bit = bits[name] = _member_bit(made.symbol.module, made.symbol.key, made.index, name)
        self.consulted |= bit
        return self.modules[made.symbol.module].members(made.symbol.key, made.index).get(name)

    def members(self, made: ClassId) -> Mapping[str, Member]:
        """Only the names, and whether each is defined, stored or decorated, may be relied on."""
        self.consulted |= _member_bit(made.symbol.module, made.symbol.key, made.index, None)
        return self.modules[made.symbol.module].members(made.symbol.key, made.index)

    def recall(
        self,
        memo: dict[_Question, "Recalled[_Answer]"],
        question: _Question,
        derive: Callable[[_Question], _Answer],
    ) -> _Answer:
        """Derives an answer once. Whoever asks for it has consulted all that deriving it did."""
        known = memo.get(question)
        if known is None:
            outer, self.consulted = self.consulted, 0
            try:
                known = memo[question] = Recalled(derive(question), self.consulted)
            finally:
                self.consulted |= outer
        self.consulted |= known.consulted
        return known.answer


@dataclass(frozen=True, slots=True)
class Recalled(Generic[_Answer]):
    answer: _Answer
    consulted: int


def changed_bits(old: Module, new: Module) -> int:
    """The bits of all that differs between two versions of a module."""
    bits = 0
    for bit in _changes(old, new):
        bits |= bit
    return bits


def _changes(old: Module, new: Module) -> Iterator[int]:
    name, before, after = new.name, old.facts, new.facts
    if (before.stars, before.exports, old.failure) != (after.stars, after.exports, new.failure):
        yield _bit(name)
    for key in old.symbols.keys() | new.symbols.keys():
        one, other = old.symbols.get(key), new.symbols.get(key)
        if not (one and other and (one.name, one.kind, one.body) == (other.name, other.kind, other.body)):
            yield _symbol_bit(name, key)
    for each in before.variables.keys() | after.variables.keys():
        if before.variables.get(each) != after.variables.get(each):
            yield _bit(name, each)
    for made in (*before.members, *after.members):
        was, now = old.members(made.symbol, made.index), new.members(made.symbol, made.index)
        if differing := [each for each in was.keys() | now.keys() if was.get(each) != now.get(each)]:
            yield from (_member_bit(name, made.symbol, made.index, each) for each in differing)
            if _outline(was) != _outline(now):
                yield _member_bit(name, made.symbol, made.index, None)


def _outline(members: Mapping[str, Member]) -> dict[str, list[bool]]:
    return {
        name: [bool(each.definitions), bool(each.stored), each.decorated] for name, each in members.items()
    }
