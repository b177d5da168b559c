"""Loads the facts of modules on demand, from the cache or from a parser."""

from collections.abc import Callable, Iterable
from functools import cached_property

from guards.facts.model import Facts, Failure, Import, decode
from guards.facts.text import Lines, decode_source
from guards.names import lineage
from guards.project.cache import Cache, digest, tool_digest
from guards.project.sources import Source, Sources
from guards.report import Error

Progress = Callable[[int, int], None]


class Module:
    def __init__(self, source: Source, data: bytes = b"", result: Facts | Failure | None = None) -> None:
        self.name = source.name
        self.source = source
        self.facts = result if isinstance(result, Facts) else Facts()
        self.error = Error(source.path, result.line, result.message) if isinstance(result, Failure) else None
        self._data = data

    @cached_property
    def lines(self) -> Lines:
        return Lines("" if self.error else decode_source(self._data))

    def absolute(self, imported: str) -> str:
        """Resolves leading dots. A name that climbs out of the top package keeps them, and so matches nothing."""
        rest = imported.lstrip(".")
        level = len(imported) - len(rest)
        if not level:
            return imported
        package = self.name.split(".")[: -(level - self.source.is_package) or None]
        return ".".join([*package, rest] if rest else package) if package else imported

    def symbol_name(self, index: int) -> str:
        name = self.facts.symbols[index].name
        return f"{self.name}.{name}" if name else self.name


class Modules:
    def __init__(self, sources: Sources, cache: Cache, jobs: int | None, progress: Progress | None) -> None:
        self.sources = sources
        self.cache = cache
        self.loaded: dict[str, Module] = {}
        self.repeatable = True
        """False after a failure that another run might not have."""
        self.bits = {name: 1 << number for number, name in enumerate(sources.modules)}
        self.consulted = 0
        """The bits of the modules that were looked at. The linker resets it to learn what a result depends on."""
        self._jobs = jobs
        self._progress = progress
        self._parsed = 0
        self._keys: dict[str, str] = {}

    def __getitem__(self, name: str) -> Module:
        self.consulted |= self.bits[name]
        module = self.loaded.get(name)
        if module is None:
            self.load([name])
            module = self.loaded[name]
        return module

    def _read(self, name: str) -> bytes | OSError:
        source = self.sources.modules[name]
        return self.sources.read(source) if source.path and not source.native else b""

    def key_of(self, name: str) -> str:
        """Names the file's content, and with it its facts."""
        key = self._keys.get(name)
        if key is None:
            data = self._read(name)
            key = self._keys[name] = digest(tool_digest(), data) if isinstance(data, bytes) else "unreadable"
        return key

    def load(self, names: Iterable[str]) -> None:
        stored: list[tuple[Source, bytes, bytes]] = []
        missing: list[tuple[Source, bytes]] = []
        for name in dict.fromkeys(names):
            if name in self.loaded:
                continue
            source, data = self.sources.modules[name], self._read(name)
            if isinstance(data, OSError):
                self.loaded[name] = Module(source, b"", Failure(f"cannot be read: {data.strerror}"))
                self.repeatable = False
            elif not data:
                self.loaded[name] = Module(source)
            elif self.cache.enabled and (payload := self.cache.get(self.key_of(source.name))):
                stored.append((source, data, payload))
            else:
                missing.append((source, data))
        finish = self._parse(missing) if missing else None
        for source, data, payload in stored:
            self.loaded[source.name] = Module(source, data, decode(payload))
        if finish:
            finish()

    def _parse(self, files: list[tuple[Source, bytes]]) -> Callable[[], None]:
        """Starts the parsers, and returns what waits for them."""
        from guards.facts.parsers import parse_all

        results = parse_all([data for _, data in files], self._jobs)

        def finish() -> None:
            total = self._parsed + len(files)
            for index, payload in results():
                source, data = files[index]
                result = decode(payload)
                self.loaded[source.name] = Module(source, data, result)
                if isinstance(result, Failure) and not result.lasting:
                    self.repeatable = False
                elif self.cache.enabled:
                    self.cache.put(self.key_of(source.name), payload)
                self._parsed += 1
                if self._progress:
                    self._progress(self._parsed, total)

        return finish

    def load_outward(self, names: Iterable[str]) -> None:
        """Loads the modules and all that importing them runs, a layer at a time so that parsers share it."""
        layer = self._with_parents(names)
        seen = set(layer)
        while layer:
            self.load(layer)
            imported = (
                name
                for module in map(self.loaded.__getitem__, layer)
                for each in module.facts.imports
                if each.context == "top"
                for name in self.imported(module, each)
            )
            layer = [name for name in self._with_parents(set(imported) - seen) if name not in seen]
            seen.update(layer)

    def _with_parents(self, names: Iterable[str]) -> list[str]:
        return sorted({each for name in names for each in lineage(name) if each in self.sources.modules})

    def imported(self, module: Module, statement: Import) -> list[str]:
        """The module that a statement names, and the submodules that it takes from it."""
        base = module.absolute(statement.module)
        below = (f"{base}.{name}" for name in statement.names)
        return [base, *(name for name in below if name in self.sources.modules)]
