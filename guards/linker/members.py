"""Attributes and items of values."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator

from guards.catalogue import Entry
from guards.facts import model as m
from guards.facts.model import Class, Function
from guards.linker import values as v
from guards.linker.outside import TRUSTED, Outside
from guards.linker.resolver import FALLBACK, SYMBOL, Resolver, Target
from guards.linker.solver import Solver
from guards.linker.values import EMPTY, Binding, Value, Values
from guards.project.modules import Modules

_MAKE_ANOTHER = frozenset(
    {"model_validate", "model_validate_json", "model_copy", "parse_obj", "_make", "_replace"}
)
"""Methods of outside base classes that return an instance of the first-party class."""
_ITEM_METHODS = {m.EACH: ("__iter__", "__aiter__"), m.ENTERED: ("__enter__", "__aenter__")}


class Members(ABC):
    def __init__(self, modules: Modules, outside: Outside) -> None:
        self.modules = modules
        self.outside = outside
        self.resolver = Resolver(modules, outside)
        self.solver = Solver(modules)
        self.ask = self.solver.ask

    @abstractmethod
    def of(self, module: str, node: int, binding: Binding = ()) -> Values:
        """What the node may hold, when one parameter also holds what `binding` says."""

    @abstractmethod
    def call(self, callee: Value, arguments: Iterable[tuple[int | str, Values]] = ()) -> Iterable[Value]: ...

    def function(self, value: Value) -> Function:
        return self.modules[value[1]].facts.functions[value[2]]

    def class_(self, value: Value) -> Class:
        return self.modules[value[1]].facts.classes[value[2]]

    def targets(self, targets: Iterable[Target]) -> set[Value]:
        found: set[Value] = set()
        for target in targets:
            values: Iterable[Value]
            if target.kind in (SYMBOL, FALLBACK):
                values = self.of(target.name, self.modules[target.name].facts.symbols[target.index].value)
                if target.kind == FALLBACK:
                    values = [result for each in values for result in self.call(each)]
            else:
                values = [(target.kind, target.name)] if target.kind in (v.MODULE, v.OUTSIDE) else []
            if self.outside.declared and any(
                self.outside.declaration(name) == TRUSTED for name in target.through
            ):
                values = self.on_trust(values)
            found.update(values)
        return found

    def on_trust(self, values: Iterable[Value]) -> list[Value]:
        """What trusted code hands out is a grant. A path or a date from it is still only a value."""
        return [
            v.granted(value)
            for value in values
            if v.innermost(value)[0] != v.SHARED
            and not (value[0] == v.OUTSIDE and self.is_authority(value[1]))
        ]

    def is_authority(self, name: str) -> bool:
        entry = self.outside.entry(name)
        return entry.rule is not None and entry.kind != "module"

    def typed(self, returns: str | None, receiver: str = "", granted: bool = False) -> list[Value]:
        """The values of a type as the catalogue writes it."""
        if not returns:
            return []
        if returns.startswith("["):
            return list(v.boxed(m.EACH, self.typed(returns[1:-1], receiver, granted)))
        return [(v.OBJECT, receiver if returns == "self" else returns, granted)]

    def attribute(self, values: Values, name: str) -> set[Value]:
        found: set[Value] = set()
        for value in values:
            tag = value[0]
            if tag in (v.INSTANCE, v.CLASS, v.SUPER):
                found.update(self._first_party(value, name, values))
            elif tag == v.OUTSIDE:
                found.update(self._outside_attribute(value[1], name))
            elif tag == v.MODULE:
                found |= self.targets(self.resolver.attribute(value[1], name))
            elif tag == v.OBJECT:
                found.update(self._object_attribute(value[1], name, value[2]))
            elif tag == v.SHARED and name != "__class__":
                found.add(value)
            elif tag == v.BOX and value[1][1:] == name and value[1][0] == ".":
                found.add(value[2])
        return found

    def _outside_attribute(self, base: str, name: str) -> list[Value]:
        dotted = f"{base}.{name}"
        if dotted in self.modules.sources.modules and self.resolver.module(dotted).kind == v.MODULE:
            return [(v.MODULE, dotted)]
        return [(v.OUTSIDE, dotted)] if self.outside.may_lead_further(base) else []

    def _object_attribute(self, type_name: str, name: str, granted: bool) -> list[Value]:
        if name == "__class__":
            named = not granted or self.outside.catalogue.is_value(type_name)
            return [(v.OUTSIDE, type_name) if named else (v.BOX, m.RESULT, (v.OBJECT, type_name, True))]
        entry = self.outside.member(type_name, name)
        if entry.kind == "data":
            return self.typed(entry.returns, type_name, granted)
        return [(v.MEMBER, type_name, name, granted)] if _matters(entry) else []

    def _first_party(self, owner: Value, name: str, peers: Values) -> Iterator[Value]:
        granted = owner[0] == v.INSTANCE and owner[3]
        if name == "__class__":
            yield (v.BOX, m.RESULT, owner) if granted else (v.CLASS, owner[1], owner[2])
            return
        for found in self.member(owner, name):
            values: Iterable[Value] = (found,)
            if found[0] == v.FUNCTION:
                values = self._bound(found, owner, peers)
            elif found[0] == v.MEMBER:
                values = self._object_attribute(found[1], name, granted)
            if granted:
                values = [v.granted(each) for each in values if each[0] not in (v.OUTSIDE, v.MODULE)]
            yield from values

    def _bound(self, function: Value, owner: Value, peers: Values) -> Iterable[Value]:
        kind = self.function(function).kind
        if kind == "function" or (owner[0] == v.CLASS and kind != "classmethod"):
            return (function,)
        extras = [
            each
            for each in peers
            if each[0] == v.SHARED or (each[0] == v.BOX and self._reads(function, each[1]))
        ]
        methods = [(v.BOUND, function[1], function[2], each, False) for each in ((), *extras)]
        return [result for each in methods for result in self.call(each)] if kind == "property" else methods

    def _reads(self, method: Value, key: str) -> bool:
        """Whether the method's own text reads the attribute that a box has as its key."""
        parameters = self.function(method).parameters
        if key[0] != "." or not parameters:
            return False
        facts = self.modules[method[1]].facts
        receiver = facts.nodes[facts.nodes[parameters[0]][1]]
        return receiver[0] == m.SELF and parameters[0] in facts.classes[receiver[1]].readers.get(key[1:], ())

    def member(self, owner: Value, name: str) -> Values:
        """As the class and its bases define it. What may come from an outside base is a MEMBER."""
        return self.ask(self._member, owner[1], owner[2], name, owner[0] == v.SUPER)

    def _member(self, module: str, index: int, name: str, inherited_only: bool) -> set[Value]:
        made = self.modules[module].facts.classes[index]
        found: set[Value] = set()
        if not inherited_only:
            for node in (made.members.get(name), made.fields.get(name), made.fields.get(f"+{name}")):
                if node:
                    found |= self.of(module, node)
            if name in made.optional:
                found.add(v.UNSET)
            if made.bases and (name == "value" or name in made.members) and self._is_enum(module, made):
                return self._enum_member(module, index, name, found)
            if name in made.members:
                return found
        shadowed = name in made.fields and not inherited_only
        for base in self.bases(module, made):
            if base[0] == v.CLASS:
                found.update(
                    each
                    for each in self.member(base, name)
                    if not shadowed or each[0] not in (v.SHARED, v.MEMBER)
                )
            elif base[0] == v.OUTSIDE and not shadowed:
                type_name = self.outside.entry(base[1]).name
                if _matters(self.outside.member(type_name, name)):
                    found.add((v.MEMBER, type_name, name, False))
                if name == "__init__" and self.outside.entry(base[1]).cases:
                    found.add(base)  # `super().__init__()` is judged as a call of the class
                if name in _MAKE_ANOTHER:
                    found.add((v.BOX, m.RESULT, (v.INSTANCE, module, index, False)))
        return found

    def _is_enum(self, module: str, made: Class) -> bool:
        return any(base[0] == v.OUTSIDE and base[1].startswith("enum.") for base in self.bases(module, made))

    def _enum_member(self, module: str, index: int, name: str, own: set[Value]) -> set[Value]:
        members = self.modules[module].facts.classes[index].members
        if name not in members:
            held = (value for node in members.values() for value in self.of(module, node))
            return own | {value for value in held if value[0] != v.FUNCTION}
        if self.modules[module].facts.nodes[members[name]][0] == m.FUNCTION:
            return own
        return own | v.boxed(".value", own) | {(v.INSTANCE, module, index, False)}

    def bases(self, module: str, made: Class) -> list[Value]:
        return [base for node in made.bases for base in self.of(module, node)]

    def ancestry(self, value: Value) -> Values:
        """The class itself, its first-party ancestors, and their outside bases."""
        return self.ask(self._ancestry, value[1], value[2])

    def _ancestry(self, module: str, index: int) -> set[Value]:
        found: set[Value] = {(v.CLASS, module, index)}
        for base in self.bases(module, self.modules[module].facts.classes[index]):
            if base[0] in (v.CLASS, v.OUTSIDE):
                found |= self.ancestry(base) if base[0] == v.CLASS else {base}
        return found

    def outside_bases(self, value: Value) -> list[str]:
        return [base[1] for base in v.tagged(self.ancestry(value), v.OUTSIDE)]

    def class_attributes(self, owner: Value, name: str) -> Values:
        """The full names of the class attributes that `owner.name` may read, each in a tuple of one."""
        return self.ask(self._class_attributes, owner[1], owner[2], name, owner[0] == v.CLASS)

    def _class_attributes(self, module: str, index: int, name: str, on_class: bool) -> Iterator[Value]:
        for each in v.tagged(self.ask(self._ancestry, module, index), v.CLASS):
            made = self.class_(each)
            if on_class or name in made.members or name in made.order:
                yield (f"{each[1]}.{made.name}.{name}",)

    def special(self, value: Value, *methods: str) -> list[Value]:
        """What an operator gives, through the first-party or catalogued methods that implement it."""
        own = frozenset({value})
        return [
            result for name in methods for each in self.attribute(own, name) for result in self.call(each)
        ]

    def item(self, values: Iterable[Value], key: str) -> set[Value]:
        found: set[Value] = set()
        for value in values:
            tag = value[0]
            if tag == v.BOX:
                if key == m.SLICE:
                    found.add((v.BOX, m.EACH, value[2]) if value[1].isdigit() else value)
                elif _selects(key, value[1]):
                    found.add(value[2])
            elif key == m.SLICE:
                continue
            elif tag == v.SHARED or (tag == v.OBJECT and key == m.ENTERED):
                found.add(value)
            elif tag == v.CLASS:
                found.add((v.INSTANCE, value[1], value[2], False) if key == m.EACH else value)
            elif tag == v.OUTSIDE and key != m.EACH and self.outside.entry(value[1]).kind == "class":
                found.add(value)
            elif tag in (v.INSTANCE, v.OBJECT):
                results = self.special(value, *_ITEM_METHODS.get(key, ("__getitem__",)))
                found.update(self.item(v.tagged(results, v.BOX), key) if key == m.EACH else results)
                if tag == v.INSTANCE:
                    found |= self.field(value, key) | self.item(self.contents(value), key)
                for iterator in v.tagged(results, v.INSTANCE) if key == m.EACH else ():
                    found.update(self.special(iterator, "__next__", "__anext__"))
        return found

    def contents(self, instance: Value) -> list[Value]:
        return v.tagged(self.member(instance, m.CONTENTS), v.BOX)

    def field(self, record: Value, key: str) -> set[Value]:
        """A TypedDict's field by its key, or a NamedTuple's by its place."""
        order = self.class_(record).order
        name = (
            order[int(key)] if key.isdigit() and int(key) < len(order) else key[1:] if key[0] == "[" else ""
        )
        return self.attribute(frozenset({record}), name) if name in order else set()

    def elements(self, values: Iterable[Value]) -> Values:
        return frozenset(self.item(values, m.EACH)) if values else EMPTY


def _selects(wanted: str, key: str) -> bool:
    """Whether taking the item `wanted` can give the content of a box with this key."""
    if wanted == key:
        return True
    if wanted == m.EACH:
        return key == m.KEY or key.isdigit()
    if wanted == m.VALUE:
        return key == m.EACH or key.isdigit() or key[0] == "["
    return wanted != m.ENTERED and (key == m.VALUE or (key == m.EACH and wanted.isdigit()))


def _matters(entry: Entry) -> bool:
    return bool(
        entry.rule
        or entry.returns
        or entry.cases
        or entry.mutates
        or entry.reorders
        or entry.iterates
        or entry.opaque
    )
