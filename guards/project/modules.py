"""Loads the facts of modules on demand, from the cache or from a parser."""

from bisect import bisect_right
from collections import defaultdict, deque
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cached_property, partial
from itertools import chain, count, takewhile
from typing import TYPE_CHECKING

from guards.ir.facts import (
    Facts,
    ImportContext,
    ImportStatement,
    Member,
    Members,
    Namespaces,
    Symbol,
    SymbolKind,
    Variable,
    decode_facts,
    decode_namespaces,
    encode,
)
from guards.ir.nodes import Key
from guards.ir.structure import Structure, decode_structure
from guards.policy.names import lineage
from guards.project.cache import Cache, digest, tool_digest
from guards.project.errors import Error
from guards.project.imports import ImportNames
from guards.project.sources import Source, Sources
from guards.syntax.text import Lines, decode_source
from guards.syntax.tree import Failure

if TYPE_CHECKING:
    from guards.project.parsers import HeadStart, Parsers

Progress = Callable[[int, int], None]

_NO_FACTS = encode(Facts())


class Module:
    """A module that could not be parsed has a `failure`, and reads as if it were empty."""

    def __init__(self, source: Source, data: bytes = b"", payload: bytes = _NO_FACTS) -> None:
        self.name = source.name
        self.source = source
        facts = decode_facts(payload)
        self.failure = facts if isinstance(facts, Failure) else None
        self.facts = facts if isinstance(facts, Facts) else Facts()
        self._data = b"" if self.failure else data

    @cached_property
    def symbols(self) -> Mapping[Key, Symbol]:
        return {each.key: each for each in self.facts.symbols}

    @cached_property
    def _namespaces(self) -> Namespaces:
        return decode_namespaces(self.facts.namespaces)

    @property
    def variables(self) -> Mapping[str, Variable]:
        return self._namespaces.variables

    @property
    def classes(self) -> Sequence[Members]:
        return self._namespaces.classes

    @cached_property
    def _members(self) -> Mapping[Key, Mapping[int, Mapping[str, Member]]]:
        found: dict[Key, dict[int, dict[str, Member]]] = defaultdict(dict)
        for each in self.classes:
            found[each.symbol][each.index] = each.by_name
        return found

    def members(self, symbol: Key, index: int) -> Mapping[str, Member]:
        """The names of the class at that index in the symbol's body."""
        return self._members[symbol].get(index, {}) if symbol in self._members else {}

    @cached_property
    def structure(self) -> Structure:
        return decode_structure(self.facts.structure)

    @cached_property
    def lines(self) -> Lines:
        return Lines(decode_source(self._data))

    @property
    def error(self) -> Error | None:
        return Error(self.source.path, self.failure.line, self.failure.message) if self.failure else None

    def symbol_name(self, key: Key) -> str:
        name = self.symbols[key].name
        return f"{self.name}.{name}" if name else self.name

    def symbol_at(self, offset: int) -> Symbol | None:
        """The last that starts there or before."""
        starts, by_start = self._starts
        place = bisect_right(starts, offset)
        return by_start[starts[place - 1]] if place else None

    @cached_property
    def _starts(self) -> tuple[list[int], dict[int, Symbol]]:
        by_start = {each.offset: each for each in reversed(self.facts.symbols)}
        return sorted(by_start), by_start

    def is_variable(self, name: str) -> bool:
        """Whether an assignment binds the name, and not a `def`, a `class` or an import."""
        known = self.variables.get(name)
        kinds = (self.symbols[each.symbol].kind for each in (known.definitions[:1] if known else ()))
        return any(each in (SymbolKind.VARIABLE, SymbolKind.STATEMENT) for each in kinds)

    def class_around(self, key: Key) -> Key | None:
        """The class in whose body the symbol stands."""
        symbol, name = self.symbols[key], key.name.rpartition(".")[0]
        if symbol.receiver:
            return symbol.receiver.owner
        if not name:
            return None
        namesakes = takewhile(self.symbols.__contains__, (Key(name, each) for each in count()))
        earlier = (each for each in namesakes if self.symbols[each].offset <= symbol.offset)
        return max(filter(self._members.__contains__, earlier), default=None)

    def names_bound_by(self, key: Key) -> set[str]:
        variables = self.variables.items()
        return {name for name, known in variables if any(each.symbol == key for each in known.definitions)}


class Modules:
    def __init__(
        self,
        sources: Sources,
        cache: Cache,
        jobs: int | None,
        progress: Progress | None,
        begun: "HeadStart | None" = None,
    ) -> None:
        self.sources = sources
        self.names = ImportNames(sources)
        self.cache = cache
        self.loaded: dict[str, Module] = {}
        self.repeatable = True
        """False after a failure that another run might not have."""
        self._jobs = jobs
        self._begun = begun
        self._progress = progress
        self._parsing: dict[str, bytes] = {}
        self._arrived: deque[str] = deque()
        self._parsed = 0
        self._keys: dict[str, str] = {}

    def __getitem__(self, name: str) -> Module:
        module = self.loaded.get(name)
        if module is None:
            self.request([name])
            while name in self._parsing:
                self._parsers.hurry(name)
                self._receive()
            module = self.loaded[name]
        return module

    def earlier(self, name: str, key: str) -> Module | None:
        """The module as it was when it had this key, if the cache still has it."""
        payload = _NO_FACTS if key == digest(tool_digest(), b"") else self.cache.get(key)
        return Module(self.sources.modules[name], b"", payload) if payload else None

    @cached_property
    def _parsers(self) -> "Parsers":
        from guards.project.parsers import Parsers

        return Parsers(self._jobs, self._begun)

    def _read(self, name: str) -> bytes | Failure:
        source = self.sources.modules[name]
        return self.sources.read(source) if source.path and not source.native else b""

    def size_of(self, name: str) -> int:
        data = self._read(name)
        return len(data) if isinstance(data, bytes) else 0

    def key_of(self, name: str) -> str:
        """Names the file's content, and with it its facts."""
        key = self._keys.get(name)
        if key is None:
            data = self._read(name)
            key = self._keys[name] = digest(tool_digest(), data if isinstance(data, bytes) else encode(data))
        return key

    def request(self, names: Iterable[str]) -> None:
        """Says that the modules will be needed. Those that are not cached are parsed in the background."""
        cached: dict[str, bytes] = {}
        for name in names:
            if name in self.loaded or name in self._parsing:
                continue
            source, data = self.sources.modules[name], self._read(name)
            if isinstance(data, Failure):
                self.loaded[name] = Module(source, b"", encode(data))
                self.repeatable &= data.lasting
            elif not data:
                self.loaded[name] = Module(source)
            elif self.cache.enabled and self.cache.has(self.key_of(name)):
                cached[name] = data
            else:
                self._parse(name, data)
        for name, data in cached.items():  # last, so that the parsers start meanwhile
            source = self.sources.modules[name]
            if module := self.cache.decoded(self.key_of(name), partial(Module, source, data), source):
                self.loaded[name] = module
            else:
                self._parse(name, data)

    def _parse(self, name: str, data: bytes) -> None:
        self._parsing[name] = data
        self._parsers.submit(name, data)

    def _receive(self) -> None:
        name, payload = self._parsers.result()
        module = self.loaded[name] = Module(self.sources.modules[name], self._parsing.pop(name), payload)
        if module.failure and not module.failure.lasting:
            self.repeatable = False
        elif self.cache.enabled:
            self.cache.put(self.key_of(name), payload)
        self._arrived.append(name)
        self._parsed += 1
        if self._progress:
            self._progress(self._parsed, self._parsed + len(self._parsing))

    def finish(self) -> None:
        """Waits for all that was requested, and leaves no thread behind."""
        while self._parsing:
            self._receive()
        if self._parsed:
            self._parsers.join()

    def stop(self) -> None:
        if self._parsing:
            self._parsers.cancel()

    def outward(self, names: Iterable[str]) -> Iterator[Module]:
        """The modules, and all that importing them runs, in no fixed order.

        Each comes once those that it imports are loaded, so that the caller seldom waits for a parser.
        """
        wanted = self._with_parents(names)
        self.request(wanted)
        self._arrived = deque(name for name in wanted if name in self.loaded)
        awaited: dict[str, set[str]] = {}
        importers: dict[str, list[str]] = defaultdict(list)
        ready: deque[str] = deque()
        while self._arrived or ready or self._parsing:
            if self._parsing and (self._parsers.has_result() or not (self._arrived or ready)):
                self._receive()
            elif not self._arrived:
                yield self.loaded[ready.popleft()]
            elif (name := self._arrived.popleft()) in wanted and name not in awaited:
                awaited[name] = self._hurry_imports(self.loaded[name], wanted)
                for each in awaited[name]:
                    importers[each].append(name)
                for each in (name, *importers.pop(name, ())):
                    awaited[each].discard(name)
                    if not awaited[each]:
                        ready.append(each)

    def _hurry_imports(self, module: Module, wanted: dict[str, None]) -> set[str]:
        """Adds what the module imports to `wanted`, and returns those of them that are yet to be parsed."""
        if not self._parsing and len(wanted) == len(self.sources.modules):
            return set()
        statements = (each for each in module.facts.imports if each.context is ImportContext.TOP)
        imports = self._with_parents(name for each in statements for name in self.imported(module, each))
        fresh = [name for name in imports if name not in wanted]
        wanted.update(imports)
        self.request(fresh)
        self._arrived += [name for name in fresh if name in self.loaded]
        pending = {name for name in imports if name in self._parsing}
        for name in pending:
            self._parsers.hurry(name)
        return pending

    def _with_parents(self, names: Iterable[str]) -> dict[str, None]:
        return dict.fromkeys(each for name in names for each in lineage(name) if each in self.sources.modules)

    def imported_by(self, names: Iterable[str]) -> set[str]:
        """What these modules may import when they are loaded or called."""
        statements = ((self[name], each) for name in names for each in self[name].facts.imports)
        running = (ImportContext.TOP, ImportContext.FUNCTION)
        found = (self.imported(module, each) for module, each in statements if each.context in running)
        return set(self._with_parents(set(chain.from_iterable(found))))

    def places(self, importer: str, imported: str) -> tuple[str, ...]:
        """The modules that a name in one of the importer's statements may stand for."""
        return self.names.places(self.sources.modules[importer], imported)

    def imported(self, module: Module, statement: ImportStatement) -> list[str]:
        """The modules that a statement names, and the submodules that it takes from them."""
        bases = self.places(module.name, statement.module)
        below = (self.sources.canonical(f"{base}.{name}") for base in bases for name in statement.names)
        return [*bases, *(name for name in below if name in self.sources.modules)]
