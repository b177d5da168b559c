"""The project's facts as inference sees them, with a note of all that it looks at.

Each symbol, each global name and each member of a class is a fact of its own. An answer is stored with the
facts that were consulted to find it, and an edit drops only the answers that rest on one that it changed.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from enum import StrEnum
from functools import cache, cached_property
from typing import Generic, TypeVar

from msgspec import Struct
from msgspec.structs import replace

from guards.infer.provenance import Basis, Provenance, fact
from guards.infer.sites import site_labels
from guards.infer.values import ClassId, FunctionId, Site, SymbolId
from guards.ir.facts import Body, Class, Function, Member, Symbol, Variable, decode_body
from guards.ir.nodes import Key
from guards.project.modules import Module, Modules

_Question = TypeVar("_Question")
_Answer = TypeVar("_Answer")

_LONG, _VERY_LONG = 100, 500  # nodes


class Code(Struct, frozen=True, dict=True):
    """A symbol, with its body decoded."""

    id: SymbolId
    symbol: Symbol
    body: Body
    basis: Basis

    @property
    def is_long(self) -> bool:
        """Fewer rough summaries are then followed inside its own. (`solver`)"""
        return len(self.body.nodes) > _LONG

    @property
    def is_very_long(self) -> bool:
        """Its expressions then keep fewer pending values. (`Caps.strict`)"""
        return len(self.body.nodes) > _VERY_LONG

    @cached_property
    def sites(self) -> dict[int, Site]:
        return {offset: Site(self.id, label) for offset, label in site_labels(self.body).items()}


class Recalled(Struct, Generic[_Answer], frozen=True, gc=False):
    answer: _Answer
    basis: Basis


class Listing(StrEnum):
    """Some of a class's members. Each list is a fact of its own, so that a new method spares most answers."""

    ALL = "<all>"
    STORED = "<stored>"  # on `self`, by its methods
    DECORATED = "<decorated>"
    SPECIAL = "<special>"
    NO_METHODS = "<no methods>"

    def of(self, members: Mapping[str, Member]) -> Mapping[str, Member]:
        match self:
            case Listing.ALL:
                return members
            case Listing.STORED:
                return {name: each for name, each in members.items() if each.stored}
            case Listing.DECORATED:
                return {name: each for name, each in members.items() if each.decorated}
            case Listing.SPECIAL:
                return {name: each for name, each in members.items() if name.startswith("__")}
            case Listing.NO_METHODS:
                return {name: each for name, each in members.items() if not each.is_method}


def _module_fact(module: str) -> Basis:
    return fact(f"module {module}")


def _variable_fact(module: str, name: str) -> Basis:
    return fact(f"variable {module} {name}")


def _symbol_fact(module: str, key: Key) -> Basis:
    return fact(f"symbol {module} {key.name} {key.ordinal}")


def _member_fact(module: str, key: Key, index: int, name: str) -> Basis:
    """For a `Listing`, it stands for those of the class's names."""
    return fact(f"member {module} {key.name} {key.ordinal} {index} {name}")


def _absence_fact(name: str) -> Basis:
    """Which classes lack a member of this name."""
    return fact(f"absence {name}")


class Program:
    def __init__(self, modules: Modules) -> None:
        self.modules = modules
        self.provenance = Provenance(is_kept=modules.cache.enabled)
        self.consulted: set[Basis] = set()
        """The facts that the question now being answered has looked at."""
        self.provisional = False
        """Whether that question has seen an answer that may yet grow."""
        self._code: dict[SymbolId, Code] = {}
        self._members = cache(self._members_of)
        self._listed = cache(lambda made, listing: Listing.of(listing, self._members(made)))

    def forget(self) -> None:
        self._code.clear()

    def size(self) -> int:
        return len(self._code)

    def code(self, symbol: SymbolId) -> Code:
        code = self._code.get(symbol)
        if code is None:
            found = self.modules[symbol.module].symbols[symbol.key]
            basis = _symbol_fact(symbol.module, symbol.key)
            code = self._code[symbol] = Code(symbol, found, decode_body(found.body), basis)
        self.consulted.add(code.basis)
        return code

    def function(self, function: FunctionId) -> Function:
        return self.code(function.symbol).body.functions[function.index]

    def class_(self, made: ClassId) -> Class:
        return self.code(made.symbol).body.classes[made.index]

    def name(self, symbol: SymbolId) -> str:
        """As findings show it."""
        self.consulted.add(_symbol_fact(symbol.module, symbol.key))
        return self.modules[symbol.module].symbol_name(symbol.key)

    def offset_of(self, site: Site) -> int:
        return next(offset for offset, each in self.code(site.symbol).sites.items() if each == site)

    def class_name(self, made: ClassId) -> str:
        return f"{made.symbol.module}.{self.class_(made).name}"

    def module(self, name: str) -> Module:
        """For what concerns the whole module: its star imports, its exports, and whether it parses."""
        self.consulted.add(_module_fact(name))
        return self.modules[name]

    def variable(self, module: str, name: str) -> Variable | None:
        self.consulted.add(_variable_fact(module, name))
        return self.modules[module].variables.get(name)

    def named(self, classes: Sequence[ClassId], name: str) -> dict[ClassId, Member]:
        """Returns the member `name` of each of the classes that has one, in their order."""
        found = {each: member for each in classes if (member := self._members(each).get(name))}
        self.consulted.add(_absence_fact(name))
        self.consulted.update(
            [_member_fact(each.symbol.module, each.symbol.key, each.index, name) for each in found]
        )
        return found

    def members(self, made: ClassId, listing: Listing = Listing.ALL) -> Mapping[str, Member]:
        """Returns the class's own members that the listing selects.

        An answer may rely only on the names, and on whether each is defined, stored or decorated. No other
        edit outdates it.
        """
        self.consulted.add(_member_fact(made.symbol.module, made.symbol.key, made.index, listing))
        return self._listed(made, listing)

    def _members_of(self, made: ClassId) -> Mapping[str, Member]:
        return self.modules[made.symbol.module].members(made.symbol.key, made.index)

    def recall(
        self,
        memo: dict[_Question, Recalled[_Answer]],
        question: _Question,
        derive: Callable[[_Question], _Answer],
    ) -> _Answer:
        """Derives an answer once. Whoever asks for it has consulted all that deriving it did."""
        known = memo.get(question)
        if known is None:
            outer, self.consulted = self.consulted, set()
            try:
                known = memo[question] = Recalled(derive(question), self.provenance.join(self.consulted))
            except BaseException:
                outer |= self.consulted
                raise
            finally:
                self.consulted = outer
        self.consulted.add(known.basis)
        return known.answer


def changed_facts(old: Module, new: Module) -> Iterator[Basis]:
    """All that differs between two versions of a module."""
    name = new.name
    if (old.facts.stars, old.facts.exports, old.failure) != (new.facts.stars, new.facts.exports, new.failure):
        yield _module_fact(name)
    for key in old.symbols.keys() | new.symbols.keys():
        one, other = old.symbols.get(key), new.symbols.get(key)
        is_same = one and other and one == replace(other, offset=one.offset)
        if not is_same or old.class_around(key) != new.class_around(key):
            yield _symbol_fact(name, key)
    for each in old.variables.keys() | new.variables.keys():
        if old.variables.get(each) != new.variables.get(each):
            yield _variable_fact(name, each)
    for made in (*old.classes, *new.classes):
        was, now = old.members(made.symbol, made.index), new.members(made.symbol, made.index)
        yield from map(_absence_fact, now.keys() - was.keys())
        yield from (
            _member_fact(name, made.symbol, made.index, each) for each in was if was[each] != now.get(each)
        )
        for listing in Listing if was != now else ():
            if _outline(listing.of(was)) != _outline(listing.of(now)):
                yield _member_fact(name, made.symbol, made.index, listing)


def _outline(members: Mapping[str, Member]) -> dict[str, list[bool]]:
    return {
        name: [bool(each.definitions), bool(each.stored), each.decorated, each.set_up]
        for name, each in members.items()
    }
