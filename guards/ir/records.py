"""Takes notes for the structural rules: the fields of classes, the keys that code writes, and literals."""

import ast
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from guards.ir.nodes import Argument
from guards.ir.scopes import ClassDraft, ScopeKind
from guards.ir.structure import ClassShape, Ingredient, IngredientKind, Placed, Recipe, Structure, WrittenKey
from guards.ir.trees import dotted, last_name, text_of

if TYPE_CHECKING:
    from guards.ir.lower import Lowering

_KEYWORDS_ARE_KEYS = frozenset(
    {"dict", "OrderedDict", "defaultdict", "SimpleNamespace", "update", "create_model", "TypedDict"}
)
_FIELD_LISTS = {"namedtuple": "field_names", "make_dataclass": "fields", "make_class": "attrs"}
"""The second parameter of each, which names a new record's fields."""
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
    typed: list[Placed] = field(default_factory=list)


class RecordNotes:
    """Gathers the file's `Structure`. The readers call it as they meet classes, keys and variables."""

    def __init__(self, lowering: "Lowering") -> None:
        self._code = lowering
        self._shapes: dict[ClassDraft, _Shape] = {}
        self._keys: list[WrittenKey] = []
        self._recipes: list[Recipe] = []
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
                tuple(shape.typed),
            )
            for made, shape in self._shapes.items()
        )
        return Structure(classes, tuple(self._keys), tuple(self._recipes))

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
        if is_kept:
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
                yield from self._name(keyword.value, offset)

    def _name(self, tree: ast.expr, offset: int) -> Iterator[Placed]:
        """The name that a literal, a variable, a constant of the class or a member of an enum gives."""
        owner, parts = self._code.scope.owner, dotted(tree)
        if text := text_of(tree):
            yield Placed(text, offset)
        elif owner and isinstance(tree, ast.Attribute) and self._code.names.class_of_receiver(tree.value):
            yield from (Placed("", offset, each) for each in owner.members.get(tree.attr, ()))
        elif isinstance(tree, ast.Attribute) and len(parts) > 2 and tree.attr == "value":
            yield from self._name(tree.value, offset)
        elif node := self._code.names.peek(tree):
            yield Placed("", offset, self._code.definition(node))

    def attribute(self, target: ast.Attribute, made: ClassDraft | None) -> None:
        """Notes an assigned attribute: as a field of the class `made` if it is on `self`, else as a key."""
        if made:
            self._shapes[made].exposed.append(Placed(target.attr, target.col_offset))
        else:
            self._writes(target.attr, target.col_offset)

    def variable(self, target: ast.Name, value: ast.expr) -> None:
        code = self._code
        if code.scope.kind is ScopeKind.CLASS and code.scope.owner:
            self._class_variable(code.scope.owner, target, self.literal(value))
            if not code.scope.function():
                self._recipes.append(Recipe(code.symbol.key, tuple(self._ingredients(value))))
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
            shape.exposed += (Placed(name, at) for name in self._texts_in(value))
        elif target.id != "model_config":
            (shape.exposed if called in _PROPERTIES else shape.assigned).append(Placed(target.id, at))
            shape.exposed += self._aliases([value], at)

    def _writes(self, name: str, offset: int) -> None:
        self._keys.append(WrittenKey(Placed(name, offset), self._code.symbol.name))

    def key(self, tree: ast.expr) -> None:
        self._keys += (WrittenKey(each, self._code.symbol.name) for each in self._name(tree, tree.col_offset))

    def _keys_in(self, tree: ast.expr) -> None:
        local = self._code.names.local(tree.id) if isinstance(tree, ast.Name) else None
        for text in self._texts_in((local and local.made_as) or tree):
            self._writes(text, tree.col_offset)

    def _texts_in(self, tree: ast.expr) -> list[str]:
        """The names in `("a", "b")`, `"a b"` or `"a b".split()`, or in a sum of those."""
        match tree := self.literal(tree):
            case ast.List(elements) | ast.Tuple(elements) | ast.Set(elements):
                return [text for each in elements if (text := text_of(self.literal(each)))]
            case ast.BinOp(left, ast.Add(), right):
                return self._texts_in(left) + self._texts_in(right)
            case ast.Call(ast.Attribute(ast.Constant() as whole, "split")):
                tree = whole
        return (text_of(tree) or "").replace(",", " ").split()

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
        if isinstance(tree.key, ast.Name) and last_name(tree.generators[0].target) == tree.key.id:
            self._keys_in(tree.generators[0].iter)
        match tree.key, tree.generators[0]:
            case ast.Name(key), ast.comprehension(
                ast.Tuple([ast.Name(first), *_]), ast.Call(ast.Name("zip"), [names, *_])
            ) if key == first:
                self._keys_in(names)
        self.key(tree.key)

    def call(self, tree: ast.Call) -> None:
        name, arguments = last_name(tree.func), tree.args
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
        if name in ("setdefault", "__setitem__"):
            self.key(first)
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
