"""First-party classes: their ancestors, in Python's order, and what each defines."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import filterfalse, product
from typing import TYPE_CHECKING

from msgspec import Struct

from guards.catalogue.behaviour import Trait
from guards.catalogue.entries import UNPROVEN
from guards.infer import values as v
from guards.infer.program import Listing, Recalled
from guards.infer.values import ClassId, SymbolId, Term, Value, Values
from guards.ir.facts import Field, Passing, SymbolKind
from guards.ir.nodes import MATCHED, Attribute, Call, Definition, Holding, Super, Text, needed_for, position

if TYPE_CHECKING:
    from guards.infer.inference import Inference

TYPED_DICT = "typing.TypedDict"
_METACLASSES = frozenset({"abc.ABCMeta", "builtins.type", "enum.EnumMeta", "enum.EnumType"})


class DeclaredField(Struct, frozen=True, gc=False):
    owner: ClassId
    field: Field


class Lineage(Struct, frozen=True, gc=False):
    classes: tuple[ClassId, ...]
    """The class and its first-party ancestors, in the order in which they are searched."""
    outside: tuple[str, ...]
    """Its outside bases, by their names in the catalogue."""
    uncertain: bool
    """Some base is a value that the guard cannot name."""
    fields: Mapping[str, Sequence[DeclaredField]]
    """All that the classes declare under each name, in their order."""
    is_decorated: bool
    """One of the classes has a decorator that may make a record of it."""
    alternatives: tuple[frozenset[ClassId], ...] = ()
    """Where a base may be any of several classes, the ancestors that come with each, and not with all."""
    ahead: frozenset[tuple[str, ClassId]] = frozenset()
    """Each outside base with an ancestor that it is searched before, as in `class Sheet(Path, Readable)`."""


class Defined(Struct, frozen=True, gc=False):
    """One binding of a name in a class body, or one assignment to that attribute in a method."""

    owner: ClassId
    symbol: SymbolId
    node: int


class Lookup(Struct, frozen=True, gc=False):
    """What a class and its ancestors have under one name."""

    definitions: tuple[Defined, ...]
    """The bindings in class bodies, up to the first class that is sure to define the name."""
    stored: tuple[Defined, ...]
    fields: tuple[DeclaredField, ...]
    is_set_up: bool = False
    """Each instance gets the attribute as its own, which hides the definitions in class bodies."""
    is_sure: bool = False
    """Some definition is there at run time. Otherwise an outside base or `__getattr__` may be asked."""


class _Name(Term):
    made: ClassId
    name: str
    after: ClassId | None


_NOTHING = Lookup((), (), ())


class Classes:
    def __init__(self, inference: "Inference") -> None:
        self._inference = inference
        self._program = inference.program
        self._lineages: dict[ClassId, Recalled[Lineage]] = {}
        self._lookups: dict[_Name, Recalled[Lookup]] = {}

    def bases(self, made: ClassId) -> list[Values]:
        evaluate = self._inference.evaluator.at_import
        return [evaluate(made.symbol, node) for node in self._program.class_(made).bases]

    def lineage(self, made: ClassId) -> Lineage:
        """Returns the class's ancestors, and the fields that they declare.

        Bases are worked out first, and without recursion, so a very long line cannot exhaust the stack.
        """
        known = self._lineages.get(made)
        if known:
            self._program.consulted.add(known.basis)
            return known.answer
        found: dict[ClassId, Lineage] = {}
        stack, begun = [made], set()
        while stack:
            top = stack[-1]
            if top in begun:
                stack.pop()
                if top not in found:
                    found[top] = self._inference.solver.recall(
                        self._lineages, top, lambda each: self._linearise(each, found)
                    )
                continue
            begun.add(top)
            bases = (self._as_base(each) for values in self.bases(top) for each in values)
            parents = (each.id for each in bases if type(each) is v.Class)
            stack += (each for each in parents if each not in begun and each not in self._lineages)
        return found[made]

    def _linearise(self, made: ClassId, found: dict[ClassId, Lineage]) -> Lineage:
        parents: list[Lineage] = []
        outside: list[str] = []
        uncertain, alternatives = False, list[frozenset[ClassId]]()
        ahead: set[tuple[str, ClassId]] = set()
        for values in self.bases(made):
            options = [each for each in map(self._as_base, values) if each is not None]
            known = len(parents)
            for each in sorted(each.id for each in options if type(each) is v.Class and each.id != made):
                if each in self._lineages:
                    parents.append(self.lineage(each))
                elif each in found:  # it was not kept, so it may yet grow, and this one with it
                    parents.append(found[each])
                    self._program.provisional = True
            for parent in parents[known:]:
                before = (*outside, *(name for one in parents[:known] for name in one.outside))
                ahead.update(parent.ahead, product(set(before).difference(parent.outside), parent.classes))
            alternatives += _apart(parents[known:], or_none=v.Outside in map(type, options))
            outside += sorted(
                self._inference.outside.entry(each.name).name for each in options if type(each) is v.Outside
            )
            uncertain |= any(type(each) is v.Unknown for each in options)
        order = _merged([*(each.classes for each in parents), [each.classes[0] for each in parents]])
        classes = (made, *(each for each in order if each != made))
        fields: dict[str, list[DeclaredField]] = {}
        for each in classes if self._program.class_(made).fields or any(p.fields for p in parents) else ():
            for field in self._program.class_(each).fields:
                fields.setdefault(field.name, []).append(DeclaredField(each, field))
        return Lineage(
            classes,
            tuple(dict.fromkeys((*(name for each in parents for name in each.outside), *outside))),
            uncertain or any(each.uncertain for each in parents),
            fields,
            self._may_generate(made) or any(each.is_decorated for each in parents),
            tuple(dict.fromkeys((*alternatives, *(one for each in parents for one in each.alternatives)))),
            frozenset(ahead),
        )

    def _may_generate(self, made: ClassId) -> bool:
        """Whether it has a decorator beside those that only mark it, as `final` and `workflow.defn` do."""
        nodes, outside = self._program.code(made.symbol).body.nodes, self._inference.outside
        stage = nodes[self._program.class_(made).decorated]
        while type(stage) is Call:
            with_options = nodes[stage.callee]
            decorator = with_options.callee if type(with_options) is Call else stage.callee
            values = self._inference.evaluator.at_import(made.symbol, decorator)
            if not all(type(each) is v.Outside and outside.only_marks(each.name) for each in values):
                return True
            stage = nodes[stage.arguments[0].node]
        return False

    @staticmethod
    def _as_base(value: Value) -> Value | None:
        """Returns the class that a value stands for in a list of bases.

        The result of an outside function, as in `with_metaclass(Meta, Base)`, stands for the classes given.
        """
        if type(value) is v.Unknown and type(value.held) is v.Class:
            return value.held
        if type(value) is v.RecordMaker:
            return v.Outside("typing.NamedTuple")
        return v.LOST if type(value) is v.Pending else value

    def lookup(self, made: ClassId, name: str, after: ClassId | None = None) -> Lookup:
        """With `after`, the search starts past that ancestor, as it does for `super()`."""
        return self._inference.solver.recall(self._lookups, _Name(made, name, after), self._search)

    def _search(self, question: _Name) -> Lookup:
        lineage = self.lineage(question.made)
        if question.after is not None and question.after not in lineage.classes:
            lineage = self.lineage(question.after)
        classes = lineage.classes[lineage.classes.index(question.after) + 1 if question.after else 0 :]
        definitions: list[Defined] = []
        stored: list[Defined] = []
        is_set_up, is_sure, is_settled, undecided = False, False, False, lineage.alternatives
        for each, member in self._program.named(classes, question.name).items():
            if member.definitions and not is_settled:
                definitions = [*filterfalse(self._is_stub, definitions), *_defined(each, member.definitions)]
                may_be_absent = member.conditional or all(map(self._is_stub, definitions))
                is_sure |= not (may_be_absent or self._is_hidden(each, question.name, lineage))
                if not (may_be_absent or _is_private(question.name)):
                    is_optional = any(each in one for one in lineage.alternatives)
                    undecided = tuple(one for one in undecided if each not in one)
                    is_settled = not (is_optional and undecided)
            stored += _defined(each, member.stored)
            is_set_up |= member.set_up
        declared = [each for each in lineage.fields.get(question.name, ()) if each.owner in classes]
        fields = tuple([each for each in declared if each.owner == declared[0].owner])
        return (
            Lookup(tuple(definitions), tuple(stored), fields, is_set_up, is_sure)
            if definitions or stored or fields
            else _NOTHING
        )

    def _is_hidden(self, owner: ClassId, name: str, lineage: Lineage) -> bool:
        """Whether an outside base before the owner has an impure attribute of that name."""
        outside = self._inference.outside
        bases = (base for base, later in lineage.ahead if later == owner)
        entries = (outside.entry(each) if name == "__init__" else outside.named(each, name) for each in bases)
        return any(each and (each.cases or each.rule not in (None, UNPROVEN)) for each in entries)

    def _is_stub(self, definition: Defined) -> bool:
        """What stands under `if TYPE_CHECKING:` does not hide what an ancestor defines."""
        return self._program.code(definition.symbol).symbol.kind is SymbolKind.DORMANT

    def names(self, made: ClassId, listing: Listing = Listing.ALL) -> set[str]:
        """All that the bodies of the class and its ancestors define."""
        members = (self._program.members(each, listing) for each in self.lineage(made).classes)
        return {name for each in members for name, member in each.items() if member.definitions}

    def asked_of_super(self, made: ClassId) -> set[str]:
        """The attributes of `super()` that its own methods name."""
        definitions = (
            each for name in self._program.members(made) for each in self.lookup(made, name).definitions
        )
        tables = (self._program.code(each.symbol).body.nodes for each in definitions if each.owner == made)
        return {
            each.name
            for nodes in tables
            for each in nodes
            if type(each) is Attribute and type(nodes[each.base]) is Super
        }

    def attributes(self, made: ClassId) -> set[str]:
        """Returns the names of an instance's own attributes: its fields, and those that methods assign."""
        return self.stored(made) | self.lineage(made).fields.keys()

    def stored(self, made: ClassId) -> set[str]:
        """The attributes that its methods assign."""
        return {
            name
            for each in self.lineage(made).classes
            for name in self._program.members(each, Listing.STORED)
        }

    def fitting(self, made: ClassId, patterns: Iterable[str]) -> set[str]:
        """Returns the names that the class or an ancestor defines, and that fit one of the patterns."""
        found: set[str] = set()
        for each in patterns:
            if v.is_pattern(each):
                listing = Listing.SPECIAL if each.startswith("__") else Listing.ALL
                found.update(v.fitting(self.names(made, listing), each))
            elif self.lookup(made, each).definitions:
                found.add(each)
        return found

    def attribute_named(self, made: ClassId, name: str) -> str:
        """Returns an attribute's name as the class body writes it: `__key` for `_Vault__key`.

        A position in a class pattern gives the name that `__match_args__` has there, or "" if there is none.
        """
        if not name.startswith(MATCHED):
            return self._unmangled(made, name) if name[:1] == "_" and "__" in name[2:-2] else name
        index, written = int(name.removeprefix(MATCHED)), self.lookup(made, "__match_args__").definitions
        if not written and self.may_be_record(made):
            placed = [each.field.name for each in self.fields(made) if each.field.passing is Passing.EITHER]
            return "".join(placed[index : index + 1])
        place = position(index)
        for each in written:
            nodes = self._program.code(each.symbol).body.nodes
            for holding in map(nodes.__getitem__, needed_for([each.node], nodes)):
                if (
                    type(holding) is Holding
                    and holding.part == place
                    and type(text := nodes[holding.content]) is Text
                ):
                    return text.text
        return ""

    def _unmangled(self, made: ClassId, name: str) -> str:
        for each in self.lineage(made).classes:
            prefix = "_" + self._program.class_(each).name.rpartition(".")[2].lstrip("_")
            if name.startswith(f"{prefix}__") and self.lookup(made, name) == _NOTHING:
                return name.removeprefix(prefix)
        return name

    def fields(self, made: ClassId) -> list[DeclaredField]:
        """Returns a record's fields, in its constructor's order. A dataclass has none from a plain base."""
        owners = self.lineage(made).classes
        if len(owners) > 1 and self.lineage(made).is_decorated and not self.has_trait(made, Trait.RECORD):
            owners = tuple(each for each in owners if self.lineage(each).is_decorated)
        found = {
            field.name: DeclaredField(each, field)
            for each in reversed(owners)
            for field in self._program.class_(each).fields
            if field.per_instance
        }
        return list(found.values())

    def has_trait(self, made: ClassId, trait: Trait) -> bool:
        return any(
            trait in self._inference.outside.behaviour.traits(each) for each in self.lineage(made).outside
        )

    def decoration(self, made: ClassId) -> Values:
        return self._inference.evaluator.at_import(made.symbol, self._program.class_(made).decorated)

    def is_record(self, made: ClassId) -> bool:
        """Whether a constructor is generated from its fields."""
        lineage = self.lineage(made)
        decorations = map(self.decoration, lineage.classes if lineage.is_decorated else ())
        return self.has_trait(made, Trait.RECORD) or any(
            v.RecordMaker in map(type, each) for each in decorations
        )

    def may_be_record(self, made: ClassId) -> bool:
        """Tells whether the class may be a record. Unlike `is_record`, it does not apply the decorators.

        Applying one may itself look into the class.
        """
        return self.lineage(made).is_decorated or self.has_trait(made, Trait.RECORD)

    def is_enum(self, made: ClassId) -> bool:
        return any(
            each.startswith("enum.") and each not in _METACLASSES for each in self.lineage(made).outside
        )

    def is_metaclass(self, made: ClassId) -> bool:
        return not _METACLASSES.isdisjoint(self.lineage(made).outside)

    def is_protocol(self, made: ClassId) -> bool:
        names = (each.name for values in self.bases(made) for each in values if type(each) is v.Outside)
        return any(self._inference.outside.entry(each).name == "typing.Protocol" for each in names)

    def is_abstract(self, made: ClassId) -> bool:
        """Whether it has an abstract method that nothing before that overrides, or only says `ABC`."""
        declaring = [(each, self._program.class_(each).abstract) for each in self.lineage(made).classes]
        return any(
            defined.owner == owner
            for owner, names in declaring
            for name in names
            for defined in self.lookup(made, name).definitions
        ) or any(v.Outside("abc.ABC") in values for values in self.bases(made))

    def as_instances(self, made: ClassId) -> list[v.Instance]:
        """The class itself, as an instance of each first-party metaclass that it may have."""
        return [v.Instance(each.id) for each in self.metaclasses(made) if type(each) is v.Class]

    def metaclasses(self, made: ClassId) -> Values:
        for each in self.lineage(made).classes:
            if node := self._program.class_(each).metaclass:
                return self._inference.evaluator.at_import(each.symbol, node)
        return v.NO_VALUE


def _defined(owner: ClassId, definitions: Sequence[Definition]) -> Iterator[Defined]:
    return (Defined(owner, SymbolId(owner.symbol.module, each.symbol), each.node) for each in definitions)


def _is_private(name: str) -> bool:
    """Python keeps such a name apart for each class, so that none hides another's."""
    return name.startswith("__") and not name.endswith("__")


def _apart(options: Sequence[Lineage], *, or_none: bool) -> list[frozenset[ClassId]]:
    """With `or_none`, the base may also be an outside class, as with `Base = object` at run time."""
    lines = [frozenset(each.classes) for each in options] + [frozenset[ClassId]()] * or_none
    return [each - frozenset.intersection(*lines) for each in lines] if len(lines) > 1 else []


def _merged(lines: Sequence[Sequence[ClassId]]) -> Sequence[ClassId]:
    """C3 linearisation. Where Python would refuse the bases, the first class that is left is taken."""
    if len(lines) <= 2:
        return lines[0]
    rest = [list(each) for each in lines]
    order: list[ClassId] = []
    while rest := [each for each in rest if each]:
        later = {each for line in rest for each in line[1:]}
        head = next((line[0] for line in rest if line[0] not in later), rest[0][0])
        order.append(head)
        rest = [[each for each in line if each != head] for line in rest]
    return order
