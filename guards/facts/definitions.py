"""Reads functions and classes."""

import ast
from collections.abc import Callable

from guards.facts import model as m
from guards.facts.annotations import is_none, is_optional
from guards.facts.model import NOTHING, Class, Function, Record, Use
from guards.facts.ordering import last_name
from guards.facts.reader import ESCAPES, STAYS
from guards.facts.scopes import Local, Scope
from guards.facts.statements import StatementReader
from guards.facts.structure import text_of

_PROPERTIES = frozenset(
    {"property", "cached_property", "classproperty", "computed_field", "hybrid_property", "getter"}
)
_IMPLICIT_CLASSMETHODS = frozenset({"__new__", "__init_subclass__", "__class_getitem__"})
_CACHES = frozenset({"cache", "lru_cache"})


def _decorator_names(tree: ast.FunctionDef | ast.ClassDef) -> set[str]:
    return {last_name(getattr(each, "func", each)) for each in tree.decorator_list}


class DefinitionReader(StatementReader):
    def _qualified(self, name: str) -> str:
        return f"{self.scope.body().name}.{name}".removeprefix(".")

    def _define(self, tree: ast.FunctionDef | ast.ClassDef, kind: str, build: Callable[[], int]) -> None:
        """Outside every function, a definition is a symbol of its own, which its class links to."""
        outer = self.symbol, self.uses
        if not self.scope.function():
            self.begin(self._qualified(tree.name), kind, tree.col_offset)
            if self.scope.kind == "class":
                self.facts.symbols[outer[0]].links.append(self.symbol)
        decorators = [(each, self.read(each, STAYS)) for each in tree.decorator_list]
        decorated = plain = build()
        for written, decorator in reversed(decorators):
            applied = self.table.call(decorator, [decorated], {})
            self.use(m.CALLS, applied, written.col_offset)
            decorated = self.table.union(plain, applied)
            function = written.func if isinstance(written, ast.Call) else written
            if isinstance(function, ast.Attribute) and self.scope is self.module:
                self.adds_to(function.value, NOTHING)  # as `@dispatch.register` does
        if decorators and not self.scope.function():
            if kind == "function":
                dispatches = "singledispatch" in _decorator_names(tree)
                decorated = self.table.add(m.SHARED, decorated, self._qualified(tree.name), not dispatches)
            self.use(m.KEEPS, decorated, tree.col_offset)
        if kind == "class":
            index = self.table.nodes[plain][1]
            self.notes.records[index] = self.notes.records[index]._replace(decorated=decorated)
        replaced = kind == "function" and self.scope.kind != "class"
        if self.scope.kind == "class" and tree.name in self.scope.locals and decorators:
            plain = self.table.union(plain, self.scope.locals[tree.name].node)  # a setter or an overload
        self.bind_name(tree.name, decorated if replaced else plain, tree.col_offset)
        if self.scope is not self.module:
            self.symbol, self.uses = outer

    def read_FunctionDef(self, tree: ast.FunctionDef) -> None:
        kind = "function"
        if self.scope.kind == "class":
            decorators = _decorator_names(tree)
            if decorators & _PROPERTIES:
                kind = "property"
                self.notes.records[self.scope.index].exposed.append((tree.name, tree.col_offset))
            elif "classmethod" in decorators or tree.name in _IMPLICIT_CLASSMETHODS:
                kind = "classmethod"
            elif "staticmethod" not in decorators:
                kind = "method"
        self._define(tree, "function", lambda: self._function(tree, tree.name, kind, NOTHING))

    def read_Lambda(self, tree: ast.Lambda, context: int, callee: int) -> int:
        return self._function(tree, "<lambda>", "function", callee)

    def _function(self, tree: ast.FunctionDef | ast.Lambda, name: str, kind: str, callee: int) -> int:
        enclosing = self.scope.function()
        index = self.scope.index if self.scope.kind == "class" else enclosing.index if enclosing else -1
        scope = Scope("function", self.scope, set(self.bound[tree]), self._qualified(name), index)
        names = self._parameters(tree.args, scope, kind)
        uses: list[Use] = []
        if isinstance(tree, ast.FunctionDef):
            scope.returns.append(self.annotation(tree.returns))
        with self.inside(scope, uses):
            if isinstance(tree, ast.Lambda):
                scope.returns.append(self.read(tree.body))
            else:
                self.block(tree.body)
        returns = self.table.union(*scope.returns)
        if (
            self.scope is self.module
            and isinstance(tree, ast.FunctionDef)
            and _decorator_names(tree) & _CACHES
        ):
            returns = self.table.add(m.SHARED, returns, scope.name, False)  # callers get one object
        self.facts.functions.append(
            Function(
                symbol=self.symbol,
                kind=kind,
                names=names,
                parameters=list(scope.parameters.values()),
                positional=len(tree.args.posonlyargs) + len(tree.args.args),
                returns=returns,
                uses=uses,
                nested=enclosing is not None,
                stateful=scope.stateful,
            )
        )
        node = self.table.add(m.FUNCTION, len(self.facts.functions) - 1)
        self.use(m.DEFINES, node, tree.col_offset, callee)
        return node

    def _parameters(self, tree: ast.arguments, scope: Scope, kind: str) -> list[str]:
        plain = tree.posonlyargs + tree.args
        defaults = [*[None] * (len(plain) - len(tree.defaults)), *tree.defaults, *tree.kw_defaults]
        rows = [(each, default, "") for each, default in zip(plain + tree.kwonlyargs, defaults, strict=True)]
        rows += [(each, None, stars) for each, stars in ((tree.vararg, "*"), (tree.kwarg, "**")) if each]
        for place, (parameter, default, stars) in enumerate(rows):
            value = self.annotation(parameter.annotation)
            if stars and last_name(getattr(parameter.annotation, "value", None)) != "Unpack":
                value = self.table.box(m.EACH if stars == "*" else m.VALUE, value)
            if default and (given := self.read(default, STAYS)):
                lasting = self.table.add(m.SHARED, given, f"{scope.name}.{parameter.arg}", True)
                value = self.table.union(value, given if self.scope.function() else lasting)
            receives = place == 0 and kind != "function" and not stars
            if receives:
                value = self.table.add(m.CLASS if kind == "classmethod" else m.SELF, scope.index)
            node = scope.parameters[parameter.arg] = self.table.fresh(m.PARAMETER, value)
            scope.receiver = node if receives else scope.receiver
            scope.names.add(parameter.arg)
            scope.locals[parameter.arg] = Local(node)
            if is_none(default) or is_optional(parameter.annotation):
                scope.maybe_none.add(parameter.arg)
        return [stars + parameter.arg for parameter, _, stars in rows]

    def read_ClassDef(self, tree: ast.ClassDef) -> None:
        self._define(tree, "class", lambda: self._class(tree))

    def _class(self, tree: ast.ClassDef) -> int:
        index, name = len(self.facts.classes), self._qualified(tree.name)
        nested, decorated = self.scope.function() is not None, bool(tree.decorator_list)
        made = Class(name, self.symbol, nested, decorated, [], {}, {}, {}, [], [], [])
        self.facts.classes.append(made)
        self.notes.records.append(Record(tree.col_offset, NOTHING, None, [], [], []))
        for base in tree.bases:
            if isinstance(base, ast.Subscript):
                self.add_field(index, m.CONTENTS, self.annotation(base), defines=False)
            made.bases.append(self.read(base.value if isinstance(base, ast.Subscript) else base, STAYS))
        for keyword in tree.keywords:
            value = self.read(keyword.value, ESCAPES)
            if keyword.arg == "metaclass":
                self.use(m.CALLS, self.table.call(value, [], {}), keyword.col_offset)
            self._configure(index, keyword.arg, keyword.value)
        scope = Scope("class", self.scope, set(self.bound[tree]), name, index)
        with self.inside(scope):
            self.block(tree.body)
        generated = bool(tree.decorator_list or tree.bases)
        for member, local in scope.locals.items():
            value = local.node
            own_copy = member in made.fields or (generated and member in made.order)
            if value and not made.nested and not own_copy and self.table.nodes[value][0] != m.FUNCTION:
                value = self.table.add(m.SHARED, value, f"{name}.{member}", True)
            made.members[member] = value
        node = self.table.add(m.CLASS, index)
        if made.bases:
            self.use(m.EXTENDS, node, tree.col_offset)
        return node

    def declare_field(
        self, target: ast.Name, annotation: ast.expr, declared: int, mentions: list[int]
    ) -> None:
        made, record = self.facts.classes[self.scope.index], self.notes.records[self.scope.index]
        record.exposed.append((target.id, target.col_offset))
        if declared:
            self.add_field(self.scope.index, target.id, declared, defines=False)
        outermost = (
            text_of(annotation) or last_name(getattr(annotation, "value", None)) or last_name(annotation)
        )
        if "ClassVar" not in outermost and "InitVar" not in outermost and last_name(annotation) != "ClassVar":
            made.order.append(target.id)
            made.types.extend(mentions)
            record.types.append((target.id, target.col_offset, mentions))

    def note_class_variable(self, target: ast.Name, value: ast.expr) -> None:
        index = self.scope.index
        record, at = self.notes.records[index], target.col_offset
        if is_none(value) and target.id in self.facts.classes[index].order:
            self.facts.classes[index].optional.append(target.id)
        elif isinstance(value, ast.Call) and not self.scope.function():
            self.use(m.KEEPS, self.scope.get(target.id).node, at)
        value = self.notes.literal(value)
        called = last_name(value.func) if isinstance(value, ast.Call) else ""
        settings = {each.arg: each.value for each in value.keywords} if isinstance(value, ast.Call) else {}
        if isinstance(value, ast.Dict):
            settings = {text_of(key): each for key, each in zip(value.keys, value.values, strict=True)}
        if target.id == "__slots__":
            record.exposed.extend((name, at) for name in self.notes.texts_in(value))
        elif target.id == "model_config":
            for key, each in settings.items():
                self._configure(index, key, each)
        elif self.scope.name.endswith(".Config") and self.scope.parent and self.scope.parent.kind == "class":
            self._configure(self.scope.parent.index, target.id, value)
        else:
            (record.exposed if called in _PROPERTIES else record.assigned).append((target.id, at))
            aliases = (text_of(settings.get(key)) for key in ("alias", "serialization_alias"))
            record.exposed.extend((alias, at) for alias in aliases if alias and called)

    def _configure(self, index: int, key: str | None, value: ast.expr) -> None:
        if key in ("frozen", "allow_mutation"):
            frozen = isinstance(value, ast.Constant) and value.value is (key == "frozen")
            self.notes.records[index] = self.notes.records[index]._replace(frozen=frozen)
