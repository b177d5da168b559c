"""Reads classes, and the fields that they declare."""

import ast
from collections.abc import Iterable
from typing import TYPE_CHECKING

from msgspec.structs import replace

from guards.ir import nodes as n
from guards.ir import uses as u
from guards.ir.conditions import written_as
from guards.ir.destinations import STAYS
from guards.ir.facts import Class, Field, Passing, SymbolKind
from guards.ir.nodes import NO_NODE, Argument, NodeId
from guards.ir.scopes import ClassDraft, Local, Scope, ScopeKind
from guards.ir.trees import dotted, functions_in, last_name, one_or_more, text_of

if TYPE_CHECKING:
    from guards.ir.lower import Lowering

_FIELD_MAKERS = frozenset({"attr.attrib", "attr.field", "attr.ib", "attrs.field"})


class Classes:
    def __init__(self, lowering: "Lowering") -> None:
        self._code = lowering
        self.drafts: list[ClassDraft] = []

    def read(self, tree: ast.ClassDef) -> None:
        code = self._code
        code.start(tree, tree.name, SymbolKind.CLASS)
        symbol, table, name = code.symbol, code.table, code.scope.qualified(tree.name)
        index, symbol.classes_begun = symbol.classes_begun, symbol.classes_begun + 1
        plain = table.add(n.ClassObject(index))
        made = ClassDraft(code.definition(plain), name, symbol, index, functions_in(tree.body))
        options = (one for each in (tree, *tree.decorator_list) for one in getattr(each, "keywords", ()))
        made.by_keyword = bool(_switches(options).get("kw_only"))
        self.drafts.append(made)
        code.records.class_(made, tree)
        decorators = [code.expressions.read(each, STAYS) for each in tree.decorator_list]
        bases = tuple(
            code.expressions.read(each.value if isinstance(each, ast.Subscript) else each, STAYS)
            for each in tree.bases
        )
        for written, base in zip(tree.bases, bases, strict=True):
            if isinstance(written, ast.Subscript):
                code.expressions.operates(base, ("__getitem__",), written, table.add(n.Untracked()))
        generic = [each for each in tree.bases if isinstance(each, ast.Subscript)]
        contents = table.union(*map(code.annotations.read, generic))
        arguments = (code.annotations.read(each) for base in generic for each in one_or_more(base.slice))
        type_arguments = table.union(*arguments)
        keywords = [
            Argument(
                code.expressions.read(each.value, STAYS), each.arg or "", not each.arg, written_as(each.value)
            )
            for each in tree.keywords
        ]
        code.records.keywords(made, keywords)
        if enclosing := code.scope.function():
            enclosing.shares_inputs = True
        with code.inside(Scope(ScopeKind.CLASS, code.scope, set(code.syntax.bound[tree]), name, made)):
            code.statements.block(tree.body)
            made.conditional = {name for name in made.members if not code.scope.get(name).certain}
        if not enclosing:
            code.resume(symbol)
        passed = tuple(each for each in keywords if each.keyword != "metaclass")
        code.use(u.Creates(code.at(tree.col_offset), code.guards, plain, passed))
        decorated = table.union(*code.definitions.decorated(plain, tree.decorator_list, decorators)[-1:])
        metaclass = next((each.node for each in keywords if each.keyword == "metaclass"), NO_NODE)
        symbol.classes[index] = Class(
            name,
            bases,
            metaclass,
            decorated,
            tuple(made.fields),
            contents,
            type_arguments,
            bool(enclosing),
            tuple(made.abstract),
            _has_no_aliases(tree),
        )
        stand_in = decorated and table.add(n.Narrowed(decorated, n.Test.STAND_IN))
        code.names.bind(tree.name, Local(table.union(plain, stand_in), named=True), tree.col_offset)

    def with_default_assigned(self, field: ast.AnnAssign) -> ast.AnnAssign:
        """To pydantic, `at: Annotated[T, Field(default_factory=f)]` is `at: T = Field(default_factory=f)`."""
        match field.annotation:
            case ast.Subscript(form, ast.Tuple([*parts, ast.Call(maker, [], options) as default])) if (
                field.value is None
                and self._code.names.typing_name(form) == "Annotated"
                and self._code.names.origin(maker) == "pydantic.Field"
                and any(each.arg == "default_factory" for each in options)
            ):
                rest = ast.Subscript(
                    form, ast.Tuple(parts, ast.Load()), ast.Load(), col_offset=form.col_offset
                )
                return ast.AnnAssign(field.target, rest, default, field.simple, col_offset=field.col_offset)
        return field

    def declare_field(self, target: ast.Name, annotation: ast.expr, value: ast.expr | None) -> None:
        """The annotations of a class are a part of the class statement, and not symbols of their own."""
        code, made = self._code, self._code.scope.owner
        assert made is not None
        mentions: list[NodeId] = []
        if not code.scope.function():
            code.resume(made.symbol)
        declared = code.annotations.read(annotation, mentions)
        outermost = text_of(annotation) or last_name(getattr(annotation, "value", annotation))
        per_instance = "ClassVar" not in outermost and last_name(annotation) not in ("ClassVar", "KW_ONLY")
        is_kept = per_instance and "InitVar" not in outermost
        made.by_keyword |= last_name(annotation) == "KW_ONLY"
        made.fields.append(
            Field(
                target.id,
                declared,
                tuple(mentions),
                per_instance,
                _passing(made, value),
                is_kept,
                _alias(value),
                _is_shown(value),
            )
        )
        code.records.field(made, target, annotation, is_kept=is_kept)

    def takes_default(self, decorator: ast.expr, method: str) -> bool:
        """If the decorator is such as `@size.default`, ties the method to that field."""
        made = self._code.scope.owner if self._code.scope.kind is ScopeKind.CLASS else None
        for place, field in enumerate(made.fields if made else ()):
            if made and dotted(decorator) == (field.name, "default"):
                made.fields[place] = replace(field, default_method=method)
                return True
        return False

    def bare_field(self, target: ast.expr, value: ast.expr, node: NodeId) -> None:
        """Declares an attrs field that has no annotation, as `size = attr.ib()` does."""
        code, made = self._code, self._code.scope.owner
        if not (made and code.scope.kind is ScopeKind.CLASS and isinstance(target, ast.Name)):
            return
        if isinstance(value, ast.Call) and code.names.origin(value.func) in _FIELD_MAKERS:
            is_typed = any(each.arg in ("converter", "type") for each in value.keywords)
            declared = made.symbol.table.add(code.definition(node)) if is_typed else NO_NODE
            made.fields.append(
                Field(target.id, declared, (), True, _passing(made, value), is_shown=_is_shown(value))
            )


def _passing(made: ClassDraft, field: ast.expr | None) -> Passing | None:
    options = _switches(getattr(field, "keywords", ()))
    if not options.get("init", True):
        return None
    return Passing.KEYWORD if options.get("kw_only", made.by_keyword) else Passing.EITHER


def _alias(field: ast.expr | None) -> str:
    options = _switches(getattr(field, "keywords", ()))
    return str(options.get("validation_alias") or options.get("alias") or "")


def _is_shown(field: ast.expr | None) -> bool:
    return bool(_switches(getattr(field, "keywords", ())).get("repr", True))


def _switches(keywords: Iterable[ast.keyword]) -> dict[str | None, object]:
    return {each.arg: each.value.value for each in keywords if isinstance(each.value, ast.Constant)}


def _has_no_aliases(tree: ast.ClassDef) -> bool:
    """Whether no two members of an enum share a value: all are different constants, or all are `auto()`."""
    values: list[ast.expr] = []
    for statement in tree.body:
        match statement:
            case ast.Assign([ast.Name()], value):
                values.append(value)
            case ast.FunctionDef(name) if name not in ("__new__", "_generate_next_value_"):
                pass
            case ast.Expr(ast.Constant()):
                pass
            case _:
                return False
    constants = {each.value for each in values if isinstance(each, ast.Constant)}
    is_counted = all(isinstance(each, ast.Call) and last_name(each.func) == "auto" for each in values)
    return is_counted or len(constants) == len(values)
