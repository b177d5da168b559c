"""`mutable-record`, and which classes are records."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cache

from guards.infer import values as v
from guards.infer.answers import Answers
from guards.infer.classes import DeclaredField
from guards.infer.switches import frozen_by, frozen_in, states
from guards.infer.values import ClassId, SymbolId, Value, Values
from guards.ir import nodes as n
from guards.ir.structure import ClassShape
from guards.policy.model import Scope
from guards.project.modules import Module

_RECORD_BASES: dict[str, bool | None] = {
    "NamedTuple": True,
    "TypedDict": False,
    "MappedAsDataclass": False,
    **dict.fromkeys(("BaseModel", "GenericModel", "RootModel", "BaseSettings", "SQLModel", "Struct")),
}
"""Whether their subclasses are frozen. None leaves that to the class's configuration."""

_THAWED = "allow_mutation"
"""Pydantic 1 has this option beside `frozen`, with the opposite sense."""

_MUTABLE_TYPES = frozenset(
    """list dict set bytearray List Dict Set deque Deque defaultdict DefaultDict OrderedDict Counter
    ChainMap array MutableMapping MutableSequence MutableSet UserDict UserList SimpleNamespace ndarray
    NDArray DataFrame Series StringIO BytesIO Queue LifoQueue PriorityQueue SimpleQueue conlist conset
    WeakKeyDictionary WeakValueDictionary WeakSet SortedDict SortedList SortedSet""".split()  # noqa: SIM905
)


@dataclass(frozen=True, slots=True)
class Fault:
    rule: str
    module: Module
    offset: int
    symbol: str
    subject: str
    """What is wrong, in a word."""
    message: str


def _is_mutable(type_name: str) -> bool:
    return type_name.rpartition(".")[2] in _MUTABLE_TYPES and type_name != "collections.abc.Set"


def _frozen_unless(thawed: Values) -> set[bool]:
    return {each == v.Plain(n.Scalar.FALSE) for each in thawed if type(each) not in v.UNNAMED}


class Records:
    def __init__(self, answers: Answers) -> None:
        self._answers = answers
        self._program = answers.program
        self._shapes = cache(self._shapes_in)

    def _shapes_in(self, module: str) -> dict[ClassId, ClassShape]:
        shapes = self._answers.modules[module].structure.classes
        return {ClassId(SymbolId(module, each.symbol), each.index): each for each in shapes}

    def shape(self, made: ClassId) -> ClassShape:
        return self._shapes(made.symbol.module)[made]

    def is_frozen(self, made: ClassId) -> bool | None:
        """None if the class is no record."""
        lineage = self._answers.inference.classes.lineage(made)
        if decorated := list(filter(None, map(self._marks, lineage.classes))):
            return {True} in decorated  # no decorator thaws the heir of a frozen class
        for base in sorted(lineage.outside):
            name = base.rpartition(".")[2]
            if name in _RECORD_BASES and base != "struct.Struct":
                settings = (each for one in lineage.classes for each in self._settings(one) if each)
                return next(settings, None) == {True} if _RECORD_BASES[name] is None else _RECORD_BASES[name]
        return None

    def _marks(self, made: ClassId) -> set[bool]:
        """Whether the decorator that makes it a record freezes it. Others, known or not, may stand above."""
        nodes, stage = self._program.code(made.symbol).body.nodes, self._program.class_(made).decorated
        while type(call := nodes[stage]) is n.Call:
            values = self._answers.inference.evaluator.at_import(made.symbol, stage)
            if marks := {each.frozen for each in values if type(each) is v.RecordMaker}:
                return marks
            stage = call.arguments[0].node
        return set()

    def _settings(self, made: ClassId) -> Iterator[set[bool]]:
        """What each way to configure a model says of its being frozen. The one that wins comes first."""
        at_import = self._answers.inference.evaluator.at_import
        keywords = {each: at_import(made.symbol, each.node) for each in self.shape(made).keywords}
        yield states(frozen_by(tuple(v.Argument(values, each.keyword) for each, values in keywords.items())))
        yield from (_frozen_unless(values) for each, values in keywords.items() if each.keyword == _THAWED)
        yield states(frozen_in(self.own(made, "model_config")))
        for config in (each.id for each in self.own(made, "Config") if type(each) is v.Class):
            for each in self._answers.inference.classes.lineage(config).classes:
                yield states(self.own(each, "frozen")) or _frozen_unless(self.own(each, _THAWED))

    def own(self, made: ClassId, name: str) -> Values:
        """What the body of this very class binds to the name."""
        inference = self._answers.inference
        own = (each for each in inference.classes.lookup(made, name).definitions if each.owner == made)
        return v.NO_VALUE.union(*(inference.evaluator.at_import(each.symbol, each.node) for each in own))

    def is_guarded(self, made: ClassId, scope: Scope) -> bool:
        """Its own name counts too, since `exclude` may name one class of a module."""
        return scope.holds(made.symbol.module) and scope.holds(self._program.class_name(made))

    def sources_of_fields(self, made: ClassId, scope: Scope) -> Iterator[ClassId]:
        """The class, and its ancestors outside the scope. The others are reported where they are defined."""
        lineage = self._answers.inference.classes.lineage(made).classes
        return (each for each in lineage if each == made or not self.is_guarded(each, scope))

    def checked(self, scope: Scope, module: Module) -> Iterator[tuple[ClassId, ClassShape, Module]]:
        """The module's classes. With `follow-types`, also the records outside the scope in their fields."""
        queue, at_import = list(self._shapes(module.name)), self._answers.inference.evaluator.at_import
        for made in queue:
            yield made, self.shape(made), self._answers.modules[made.symbol.module]
            if scope.view.follow_types and self.is_frozen(made) is not None:
                fields = self._answers.inference.classes.fields(made)
                held = (
                    each for field in fields for each in at_import(field.owner.symbol, field.field.declared)
                )
                classes = {each.id for each in map(v.innermost, held) if type(each) is v.Instance}
                outside = (each for each in classes.difference(queue) if not self.is_guarded(each, scope))
                queue += sorted(each for each in outside if self.is_frozen(each) is not None)

    def mutable_records(self, scope: Scope, module: Module) -> Iterator[Fault]:
        for call in module.structure.open_records:
            name, symbol = call.key.name, f"{module.name}.{call.symbol}".removesuffix(".")
            yield Fault("mutable-record", module, call.key.offset, symbol, name, f"{name} is not frozen")
        for made, own, home in self.checked(scope, module):
            name, symbol, frozen = (
                self._program.class_(made).name,
                self._program.class_name(made),
                self.is_frozen(made),
            )
            if frozen is None:
                continue
            if not frozen:
                yield Fault("mutable-record", home, own.offset, symbol, name, f"{name} is not frozen")
            elif found := min(self._mutable_roots(made), default=None):
                message = f"{name}.root has the mutable type {found}"
                yield Fault("mutable-record", home, own.offset, symbol, "root", message)
            for each in self._fields_to_check(made, scope):
                owner, field = each.owner, each.field
                offsets = [one.offset for one in self.shape(owner).typed if one.name == field.name]
                found = next(self._mutable_types(scope, owner.symbol, field.mentions, set()), None)
                if found and offsets:
                    at = offsets[-1] if owner == made else own.offset
                    message = f"{name}.{field.name} has the mutable type {found}"
                    yield Fault("mutable-record", home, at, symbol, field.name, message)

    def _fields_to_check(self, made: ClassId, scope: Scope) -> Iterator[DeclaredField]:
        """All but those that it inherits by way of a guarded record, which is reported for them."""
        classes = self._answers.inference.classes
        guarded = (each for each in classes.lineage(made).classes[1:] if self.is_guarded(each, scope))
        told = {one for each in guarded if self.is_frozen(each) is not None for one in classes.fields(each)}
        return (each for each in classes.fields(made) if each not in told)

    def _mutable_roots(self, made: ClassId) -> Iterator[str]:
        """A base such as `RootModel[list[int]]` declares the field `root`."""
        inference = self._answers.inference
        if "pydantic.RootModel" in inference.classes.lineage(made).outside:
            for each in inference.evaluator.at_import(made.symbol, self._program.class_(made).contents):
                if type(held := v.innermost(each)) is v.Object and _is_mutable(held.type_name):
                    yield held.type_name.removeprefix("builtins.")

    def _mutable_types(
        self, scope: Scope, symbol: SymbolId, mentions: Iterable[n.NodeId], seen: set[Value]
    ) -> Iterator[str]:
        at_import, classes = self._answers.inference.evaluator.at_import, self._answers.inference.classes
        for value in sorted({each for node in mentions for each in at_import(symbol, node)} - seen, key=repr):
            seen.add(value)
            match value:
                case v.Outside(name) if _is_mutable(name):
                    yield name.removeprefix("builtins.")
                case v.Alias(home, index) if isinstance(
                    alias := self._program.code(home).body.nodes[index], n.Alias
                ):
                    yield from self._mutable_types(scope, home, alias.mentions, seen)
                case v.Class(made) if not self.is_guarded(made, scope) and self.is_frozen(made) is False:
                    yield from () if scope.view.follow_types else [self._program.class_name(made)]
                case v.Class(made) if any(map(_is_mutable, classes.lineage(made).outside)):
                    yield self._program.class_name(made)
