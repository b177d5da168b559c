"""Takes notes for the structural rules: the fields of classes, the keys that code writes, and literals."""

import ast
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from guards.ir.field_names import FieldNames
from guards.ir.nodes import Argument
from guards.ir.scopes import ClassDraft, ScopeKind
from guards.ir.structure import (
    ClassShape,
    Ingredient,
    IngredientKind,
    NameList,
    Placed,
    Recipe,
    Structure,
    WrittenKey,
)
from guards.ir.trees import dotted, last_name, text_of

if TYPE_CHECKING:
    from guards.ir.lower import Lowering

_KEYWORDS_ARE_KEYS = frozenset(
    """dict Counter OrderedDict UserDict defaultdict Namespace SimpleNamespace update create_model NamedTuple
    TypedDict""".split()  # noqa: SIM905
)
_SETTERS = frozenset({"setattr", "setitem", "__setattr__", "__setitem__"})
"""Their last two arguments are a name and its value."""
_READ_AS_ASSIGNMENTS = ("setattr", "object.__setattr__")
"""With a literal name, a call of one is noted as the assignment that it stands for."""
_FIELD_LISTS = {"namedtuple": "field_names", "make_dataclass": "fields", "make_class": "attrs"}
"""The second parameter of each, which names a new record's fields."""
_RECORD_MAKERS = frozenset(
    """typing.TypedDict typing_extensions.TypedDict dataclasses.make_dataclass attr.make_class
    attrs.make_class msgspec.defstruct""".split()  # noqa: SIM905
)
_ALIASES = ("alias", "serialization_alias")
_PROPERTIES = frozenset({"property", "cached_property", "classproperty", "computed_field", "hybrid_property"})
_FREEZERS = frozenset({"frozenset", "tuple", "MappingProxyType"})
_WORDS = {
    ast.List: "a list",
    ast.Dict: "a dict",
    ast.Set: "a set",
    ast.Lambda: "a lambda",
    ast.Starred: "an unpacking",
    **dict.fromkeys((ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp), "a comprehension"),
}


@dataclass(slots=True)
class _Shape:
    offset: int
    keywords: tuple[Argument, ...] = ()
    exposed: list[Placed] = field(default_factory=list)
    assigned: list[Placed] = field(default_factory=list)
    declared: list[Placed] = field(default_factory=list)
    typed: list[Placed] = field(default_factory=list)


class RecordNotes:
    """Gathers the file's `Structure`. The readers call it as they meet classes, keys and variables."""

    def __init__(self, lowering: "Lowering") -> None:
        self._code = lowering
        self._shapes: dict[ClassDraft, _Shape] = {}
        self._keys: list[WrittenKey] = []
        self._recipes: list[Recipe] = []
        self._lists: list[NameList] = []
        self._open: list[WrittenKey] = []
        self._names = FieldNames(lowering)
        self._constants: dict[str, ast.expr] = {}

    def structure(self) -> Structure:
        classes = tuple(
            ClassShape(
                made.symbol.key,
                made.index,
                shape.offset,
                shape.keywords,
                tuple(shape.exposed),
                tuple(shape.assigned),
                tuple(shape.declared),
                tuple(shape.typed),
            )
            for made, shape in self._shapes.items()
        )
        return Structure(
            classes, tuple(self._keys), tuple(self._recipes), tuple(self._lists), tuple(self._open)
        )

    def literal(self, tree: ast.expr) -> ast.expr:
        """The module's literal behind a name, so that a key can be written by name."""
        return self._constants.get(tree.id, tree) if isinstance(tree, ast.Name) else tree

    def class_(self, made: ClassDraft, tree: ast.ClassDef) -> None:
        self._shapes[made] = _Shape(tree.col_offset)

    def keywords(self, made: ClassDraft, keywords: Iterable[Argument]) -> None:
        self._shapes[made].keywords = tuple(keywords)

    def field(self, made: ClassDraft, target: ast.Name, annotation: ast.expr, *, is_kept: bool) -> None:
        shape, placed = self._shapes[made], Placed(target.id, target.col_offset)
        shape.exposed += (placed, *self._aliases(ast.walk(annotation), placed.offset))
        if is_kept and target.id != "model_config":
            shape.typed.append(placed)

    def method(self, tree: ast.FunctionDef, *, is_property: bool) -> None:
        names = {last_name(getattr(each, "func", each)) for each in tree.decorator_list}
        if (made := self._code.scope.owner) and (is_property or names & _PROPERTIES):
            self._shapes[made].exposed.append(Placed(tree.name, tree.col_offset))
            self._shapes[made].exposed += self._aliases(tree.decorator_list, tree.col_offset)

    def _aliases(self, trees: Iterable[ast.AST], offset: int) -> Iterator[Placed]:
        """The names under which calls such as `Field(alias="a")` have a field written out."""
        for call in (each for each in trees if isinstance(each, ast.Call)):
            options = ("name",) if self._code.names.origin(call.func) == "msgspec.field" else _ALIASES
            for keyword in (each for each in call.keywords if each.arg in options):
                yield from self._names.one(keyword.value, offset)

    def attribute(self, target: ast.Attribute, made: ClassDraft | None) -> None:
        """Notes an assigned attribute: as a field of the class `made` if it is on `self`, else as a key."""
        if made:
            self._shapes[made].exposed.append(Placed(target.attr, target.col_offset))
        else:
            self._writes(target.attr, target.col_offset)

    def variable(self, target: ast.Name, value: ast.expr) -> None:
        code = self._code
        is_collection = not (code.scope.function() or isinstance(value, ast.Constant))
        if is_collection and (names := tuple(self._names.listed(value, 0))):
            self._lists.append(NameList(code.symbol.key, names))
        if code.scope.kind is ScopeKind.CLASS and code.scope.owner:
            self._class_variable(code.scope.owner, target, self.literal(value))
            if not code.scope.function():
                default = tuple(one for each in _defaults(value) for one in self._ingredients(each))
                self._recipes.append(Recipe(code.symbol.key, tuple(self._ingredients(value)), default))
        elif not code.dormant:
            ingredients = list(self._ingredients(value))
            if code.statements.depth > 1:
                ingredients.append(
                    Ingredient(IngredientKind.FAULT, "bound under a condition", value.col_offset)
                )
            self._recipes.append(Recipe(code.symbol.key, tuple(ingredients)))
            if isinstance(value, ast.Constant | ast.Tuple | ast.List | ast.Dict | ast.DictComp | ast.Call):
                self._constants[target.id] = value

    def _class_variable(self, made: ClassDraft, target: ast.Name, value: ast.expr) -> None:
        shape, at = self._shapes[made], target.col_offset
        called = last_name(value.func) if isinstance(value, ast.Call) else ""
        if target.id == "__slots__":
            shape.exposed += self._names.listed(value, at)
        elif target.id != "model_config":
            (shape.exposed if called in _PROPERTIES else shape.assigned).append(Placed(target.id, at))
            shape.declared += [Placed(target.id, at)] if called else ()
            shape.exposed += self._aliases([value], at)

    def _writes(self, name: str, offset: int) -> None:
        self._keys.append(WrittenKey(Placed(name, offset), self._code.symbol.name))

    def key(self, tree: ast.expr) -> None:
        """A key may have several parts, as in `frame.loc[rows, "score"]` or `frame[["name", "score"]]`."""
        parts = tree.elts if isinstance(tree, ast.Tuple | ast.List) else [tree]
        names = (each for part in parts for each in self._names.one(part, tree.col_offset))
        self._keys += (WrittenKey(each, self._code.symbol.name) for each in names)

    def _keys_in(self, tree: ast.expr) -> None:
        listed = self._names.listed(tree, tree.col_offset)
        self._keys += (WrittenKey(each, self._code.symbol.name) for each in listed)

    def pairs(self, elements: Iterable[ast.expr | None]) -> None:
        """Notes the keys in `[("a", 1), ("b", 2)]`, unless some element is plainly no pair."""
        keys = []
        for each in elements:
            if isinstance(each, ast.Tuple | ast.List) and len(each.elts) == 2:
                keys.append(each.elts[0])
            elif not isinstance(each, ast.Starred | ast.Name | ast.Call):
                return
        for key in keys:
            self.key(key)

    def comprehension(self, tree: ast.DictComp) -> None:
        self.key(tree.key)

    def call(self, tree: ast.Call) -> None:
        callee, arguments = tree.func.value if isinstance(tree.func, ast.Subscript) else tree.func, tree.args
        origin = self._code.names.origin(callee)
        name = origin.rpartition(".")[2] or last_name(callee)
        if name in _KEYWORDS_ARE_KEYS:
            for keyword in tree.keywords:
                if keyword.arg:
                    self._writes(keyword.arg, keyword.col_offset)
        if name in _FIELD_LISTS:
            for names in (
                *arguments[1:2],
                *(each.value for each in tree.keywords if each.arg == _FIELD_LISTS[name]),
            ):
                self._keys_in(names)
        if not arguments:
            return
        first = arguments[0]
        if origin in _RECORD_MAKERS and not any(map(_may_freeze, tree.keywords)):
            made = Placed(text_of(first) or name, tree.col_offset)
            self._open.append(WrittenKey(made, self._code.symbol.name))
        if name == "setdefault":
            self.key(first)
        elif name in _SETTERS and len(arguments) > 1:
            if origin not in _READ_AS_ASSIGNMENTS or not text_of(arguments[-2]):
                self.key(arguments[-2])
        elif name == "fromkeys":
            self._keys_in(first)
        elif name in ("append", "add", "insert"):
            self.pairs(arguments[-1:])
        elif name in _KEYWORDS_ARE_KEYS and isinstance(first, ast.Call) and last_name(first.func) == "zip":
            for names in first.args[:1]:
                self._keys_in(names)

    def _ingredients(self, tree: ast.expr, *, frozen: bool = False) -> Iterator[Ingredient]:
        """What a static table must check about a value. A display is `frozen` in a call that freezes it."""
        inner: Iterable[ast.expr | None] = ()
        match tree:
            case ast.Constant():
                pass
            case ast.Subscript() if self._code.annotations.is_type(tree):
                pass
            case ast.Call(ast.Attribute(ast.Constant(), "split"), separators, []) if frozen:
                inner = separators
            case ast.JoinedStr(texts):
                inner = [each.value if isinstance(each, ast.FormattedValue) else each for each in texts]
            case ast.Name() | ast.Attribute() if parts := dotted(tree):
                yield Ingredient(IngredientKind.NAME, ".".join(parts), tree.col_offset)
            case ast.Call(callee, [_, value]) if self._code.names.typing_name(callee) == "cast":
                yield from self._ingredients(value, frozen=frozen)
            case ast.Call(callee, [], keywords) if frozen and self._code.names.origin(callee) == "dict":
                inner = [each.value if each.arg else None for each in keywords]
            case ast.Call(ast.Subscript(callee) | callee, arguments, keywords) if parts := dotted(callee):
                named = tuple(each.arg or "" for each in keywords)
                yield Ingredient(IngredientKind.CALL, ".".join(parts), tree.col_offset, len(arguments), named)
                freezes = self._code.names.origin(callee).rpartition(".")[2] in _FREEZERS
                for argument in (*arguments, *(each.value for each in keywords)):
                    yield from self._ingredients(argument, frozen=freezes)
            case ast.Tuple(elements):
                inner = elements
            case ast.List(elements) | ast.Set(elements) if frozen:
                inner = elements
            case ast.Dict(keys, values) if frozen:
                inner = (*keys, *values)
            case ast.UnaryOp(_, operand):
                inner = (operand,)
            case ast.BinOp(left, _, right) if not isinstance(left, ast.Tuple) and not isinstance(
                right, ast.Tuple
            ):
                inner = (left, right)
            case _:
                yield Ingredient(
                    IngredientKind.FAULT, _WORDS.get(type(tree), "a computed value"), tree.col_offset
                )
        for each in inner:
            if each:
                yield from self._ingredients(each)
            else:
                yield Ingredient(IngredientKind.FAULT, "an unpacking", tree.col_offset)


def _may_freeze(option: ast.keyword) -> bool:
    return option.arg in ("frozen", "bases", None) and getattr(option.value, "value", None) is not False


def _defaults(field: ast.expr) -> list[ast.expr]:
    """The `1` of `field(default=1)` or `Field(1)`."""
    if not isinstance(field, ast.Call):
        return []
    return [*field.args[:1], *(each.value for each in field.keywords if each.arg == "default")]
