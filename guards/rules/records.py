"""`forbidden-field` and `mutable-record`."""

from collections.abc import Iterator
from fnmatch import fnmatchcase
from functools import cache

from guards.facts.model import Record, Structure
from guards.linker import values as v
from guards.linker.evaluator import Evaluator
from guards.linker.values import Value
from guards.policy.model import Scope
from guards.project.modules import Module

Fault = tuple[int, str, str, str]
"""The offset, the symbol, what is wrong with it in a word, and the message."""

_RECORD_BASES: dict[str, bool | None] = {
    "NamedTuple": True,
    "TypedDict": False,
    **dict.fromkeys(("BaseModel", "RootModel", "BaseSettings", "SQLModel", "Struct")),
}
"""Whether their subclasses are frozen. None leaves that to the class's configuration."""

_MUTABLE_TYPES = frozenset(
    """list dict set bytearray List Dict Set deque Deque defaultdict DefaultDict OrderedDict Counter
    ChainMap array MutableMapping MutableSequence MutableSet UserDict UserList SimpleNamespace ndarray
    NDArray DataFrame""".split()  # noqa: SIM905
)


class Records:
    def __init__(self, evaluator: Evaluator) -> None:
        self._evaluator = evaluator
        self.structure = cache(self._structure)

    def _structure(self, module: str) -> Structure:
        return self._evaluator.modules[module].facts.structure()

    def _record(self, made: Value) -> Record:
        return self.structure(made[1]).records[made[2]]

    def _lineage(self, made: Value) -> list[Value]:
        """The class, then its first-party ancestors, nearest first."""
        found = [made]
        for each in found:
            bases = self._evaluator.bases(each[1], self._evaluator.class_(each))
            found += [base for base in sorted(v.tagged(bases, v.CLASS)) if base not in found]
        return found

    def is_frozen(self, made: Value) -> bool | None:
        """None if the class is no record."""
        lineage = self._lineage(made)
        for each in lineage:
            if marks := v.tagged(self._evaluator.of(each[1], self._record(each).decorated), v.RECORD):
                return all(mark[1] for mark in marks)
        for base in sorted(v.tagged(self._evaluator.ancestry(made), v.OUTSIDE)):
            name = base[1].rpartition(".")[2]
            if name in _RECORD_BASES:
                settings = (_RECORD_BASES[name], *(self._record(each).frozen for each in lineage))
                return next((setting for setting in settings if setting is not None), False)
        return None

    def forbidden_fields(self, scope: Scope, module: Module) -> Iterator[Fault]:
        def forbidden(name: str) -> bool:
            return any(fnmatchcase(name, pattern) for pattern in scope.forbid_fields)

        for key, offset, symbol in self.structure(module.name).keys:
            if forbidden(key):
                name = module.symbol_name(symbol)
                yield (
                    offset,
                    name,
                    key,
                    f"{name.removeprefix(f'{module.name}.')} writes the forbidden name {key!r}",
                )
        for index, made in enumerate(module.facts.classes):
            own = (v.CLASS, module.name, index)
            is_record = self.is_frozen(own) is not None
            seen = set()
            for each in self._lineage(own):
                if each != own and scope.holds(each[1]):
                    continue  # reported where it is defined
                record = self._record(each)
                for name, offset in (*record.exposed, *(record.assigned if is_record else ())):
                    if forbidden(name) and name not in seen:
                        seen.add(name)
                        origin = (
                            "" if each == own else f", from {each[1]}.{self._evaluator.class_(each).name}"
                        )
                        at = offset if each == own else self._record(own).offset
                        yield (
                            at,
                            f"{module.name}.{made.name}",
                            name,
                            f"{made.name} exposes the forbidden field {name!r}{origin}",
                        )

    def mutable_records(self, scope: Scope, module: Module) -> Iterator[Fault]:
        for index, made in enumerate(module.facts.classes):
            own, symbol = (v.CLASS, module.name, index), f"{module.name}.{made.name}"
            frozen = self.is_frozen(own)
            if frozen is None:
                continue
            if not frozen:
                yield self._record(own).offset, symbol, made.name, f"{made.name} is not frozen"
            for each in self._lineage(own):
                for field, offset, mentions in (
                    self._record(each).types if each == own or not scope.holds(each[1]) else ()
                ):
                    if found := next(self._mutable_types(scope, each[1], mentions, set()), None):
                        at = offset if each == own else self._record(own).offset
                        yield at, symbol, field, f"{made.name}.{field} has the mutable type {found}"

    def _mutable_types(
        self, scope: Scope, module: str, mentions: list[int], seen: set[Value]
    ) -> Iterator[str]:
        evaluator = self._evaluator
        for value in sorted({value for node in mentions for value in evaluator.of(module, node)} - seen):
            seen.add(value)
            if (
                value[0] == v.OUTSIDE
                and value[1].rpartition(".")[2] in _MUTABLE_TYPES
                and value[1] != "collections.abc.Set"
            ):
                yield value[1].removeprefix("builtins.")
            elif value[0] == v.ALIAS:
                yield from self._mutable_types(
                    scope, value[1], evaluator.modules[value[1]].facts.nodes[value[2]][2], seen
                )
            elif value[0] == v.CLASS and not scope.holds(value[1]) and self.is_frozen(value) is False:
                yield f"{value[1]}.{evaluator.class_(value).name}"
