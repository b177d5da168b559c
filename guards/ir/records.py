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

    def field(self, made: ClassDraft, target: ast.Name, *, is_kept: bool) -> None:
        shape, placed = self._shapes[made], Placed(target.id, target.col_offset)
        shape.exposed.append(placed)
        if is_kept:
            shape.typed.append(placed)

    def method(self, tree: ast.FunctionDef, *, is_property: bool) -> None:
        names = {last_name(getattr(each, "func", each)) for each in tree.decorator_list}
        if (made := self._code.scope.owner) and (is_property or names & _PROPERTIES):
            self._shapes[made].exposed.append(Placed(tree.name, tree.col_offset))

    def attribute(self, target: ast.Attribute, made: ClassDraft | None) -> None:
        """`made` is the class, if the attribute is one of `self`."""
        if made:
            self._shapes[made].exposed.append(Placed(target.attr, target.col_offset))
        else:
            self._writes(target.attr, target.col_offset)

    def variable(self, target: ast.Name, value: ast.expr) -> None:
        code = self._code
        if code.scope.kind is ScopeKind.CLASS and code.scope.owner:
            self._class_variable(code.scope.owner, target, self.literal(value))
        elif not code.dormant:
            ingredients = list(self._ingredients(value))
            if code.statements.depth > 1:
                ingredients.append(
                    Ingredient(IngredientKind.FAULT, "bound under a condition", value.col_offset)
                )
            self._recipes.append(Recipe(code.symbol.key, tuple(ingredients)))
            if isinstance(value, ast.Constant | ast.Tuple | ast.List | ast.Dict | ast.Call):
                self._constants[target.id] = value

    def _class_variable(self, made: ClassDraft, target: ast.Name, value: ast.expr) -> None:
        shape, at = self._shapes[made], target.col_offset
        called = last_name(value.func) if isinstance(value, ast.Call) else ""
        settings = {each.arg: each.value for each in value.keywords} if isinstance(value, ast.Call) else {}
        if target.id == "__slots__":
            shape.exposed += (Placed(name, at) for name in self._texts_in(value))
        elif target.id != "model_config":
            (shape.exposed if called in _PROPERTIES else shape.assigned).append(Placed(target.id, at))
            aliases = (text_of(settings.get(key)) for key in ("alias", "serialization_alias"))
            shape.exposed += (Placed(alias, at) for alias in aliases if alias and called)

    def _writes(self, name: str, offset: int) -> None:
        self._keys.append(WrittenKey(name, offset, self._code.symbol.name))

    def key(self, tree: ast.expr) -> None:
        if text := text_of(self.literal(tree)):
            self._writes(text, tree.col_offset)

    def _keys_in(self, tree: ast.expr) -> None:
        for text in self._texts_in(tree):
            self._writes(text, tree.col_offset)

    def _texts_in(self, tree: ast.expr) -> list[str]:
        """The names in `("a", "b")` or `"a b"`."""
        tree = self.literal(tree)
        if isinstance(tree, ast.List | ast.Tuple | ast.Set):
            return [text for each in tree.elts if (text := text_of(each))]
        return (text_of(tree) or "").replace(",", " ").split()

    def pairs(self, elements: Iterable[ast.expr | None]) -> None:
        """The keys of a collection of pairs. One that holds other displays or literals is something else."""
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
        self.key(tree.key)

    def call(self, tree: ast.Call) -> None:
        name, arguments = last_name(tree.func), tree.args
        if name in _KEYWORDS_ARE_KEYS:
            for keyword in tree.keywords:
                if keyword.arg:
                    self._writes(keyword.arg, keyword.col_offset)
        if not arguments:
            return
        first = arguments[0]
        if name in ("setdefault", "__setitem__"):
            self.key(first)
        elif name == "fromkeys":
            self._keys_in(first)
        elif name in ("append", "add", "insert"):
            self.pairs(arguments[-1:])
        elif name in ("namedtuple", "make_dataclass", "make_class") and len(arguments) > 1:
            self._keys_in(arguments[1])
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
            case ast.Call(callee, arguments, keywords) if parts := dotted(callee):
                yield Ingredient(IngredientKind.CALL, ".".join(parts), tree.col_offset)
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
