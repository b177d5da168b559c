"""Reads assignments and imports: the statements that bind names."""

import ast
from abc import ABC, abstractmethod
from collections.abc import Iterable

from guards.facts import model as m
from guards.facts import ordering
from guards.facts.annotations import is_none
from guards.facts.calls import CallReader
from guards.facts.model import NOTHING, Import
from guards.facts.ordering import ADDRESS, LAST, MAPPING, SEQUENCE, Doubt, last_name
from guards.facts.reader import ESCAPES, STAYS
from guards.facts.scopes import Local
from guards.facts.structure import parts_of, text_of
from guards.facts.table import name_of, operands

_FIXED = frozenset(
    {"object", "frozenset", "compile", "Decimal", "Fraction", "Path", "timedelta", "str", "int"}
)
_ALIASES = frozenset({m.NOTHING, m.GLOBAL, m.IMPORT, m.CONSTANT, m.FUNCTION, m.CLASS, m.ALIAS})


class AssignmentReader(CallReader, ABC):
    _exports_computed = False

    def bind(
        self, target: ast.expr, value: int, doubts: Iterable[Doubt] = (), *, defines: bool = True
    ) -> None:
        if isinstance(target, ast.Name):
            self.bind_name(target.id, self._lasting(target.id, value), target.col_offset, doubts)
            return
        for doubt in doubts:
            doubt.confirm()
        if isinstance(target, ast.Tuple | ast.List):
            starred = any(isinstance(each, ast.Starred) for each in target.elts)
            if len(target.elts) > 1 and value:
                self.use(m.WALKS, value, target.col_offset, 1)
            for place, each in enumerate(target.elts):
                self.bind(each, self.table.of(m.ITEM, value, m.EACH if starred else place))
        elif isinstance(target, ast.Starred):
            self.bind(target.value, self.table.box(m.EACH, value))
        elif isinstance(target, ast.Attribute):
            self._store_attribute(target, value, defines=defines)
        elif isinstance(target, ast.Subscript):
            self.notes.key(target.slice, self.symbol)
            self.change_item(target, value)

    def _lasting(self, name: str, value: int) -> int:
        """Marks an object that a module-level variable makes, so that changes to it can be traced."""
        if self.scope.kind == "class" or self.scope.owner_of(name):
            return value
        nodes = self.table.nodes
        node = root = nodes[value]
        while root[0] == m.ATTRIBUTE:
            root = nodes[root[1]]
        if root[0] in _ALIASES or (node[0] == m.CALL and name_of(nodes[node[1]]) in _FIXED):
            return value
        self.use(m.KEEPS, value, self.facts.symbols[self.symbol].offset)
        return self.table.add(m.SHARED, value, name, False)

    def _store_attribute(self, target: ast.Attribute, value: int, *, defines: bool) -> None:
        base = self.read(target.value, STAYS)
        method = self.receiver_scope(target.value)
        if not (method and method.name.endswith(".__init_subclass__")):
            self.use(m.STORES, base, target.col_offset, target.attr)
        box = self.table.box(f".{target.attr}", value)
        if method is None:
            self.notes.name(target.attr, target.col_offset, self.symbol)
            self.adds_to(target.value, box)
            return
        self.add_field(method.index, target.attr, value, defines=defines)
        if any(method.parameters.get(name) == value for name in method.maybe_none):
            self.facts.classes[method.index].optional.append(target.attr)
        self.notes.records[method.index].exposed.append((target.attr, target.col_offset))
        if method.name.endswith(".__init__") and self._comes_from_parameter(value):
            method.returns.append(box)

    def _comes_from_parameter(self, value: int) -> bool:
        queue, seen = [value], {value}
        for index in queue:
            if self.table.nodes[index][0] == m.PARAMETER and index != self.scope.body().receiver:
                return True
            fresh = set(operands(self.table.nodes[index])) - seen
            seen |= fresh
            queue += fresh
        return False

    def change_item(self, target: ast.Subscript, value: int) -> None:
        self.use(m.CHANGES, self.read(target.value, STAYS | MAPPING), target.col_offset)
        self.changes_namespace(target.value, text_of(target.slice))
        key = self.read(target.slice, ADDRESS)
        place = self.item_key(target.slice)
        boxes = self.table.box(m.KEY, key), self.table.box(place if str(place)[0] == "[" else m.VALUE, value)
        self.adds_to(target.value, self.table.union(*boxes))

    def start(self, statement: ast.stmt, target: ast.expr | None = None) -> None:
        """At module level, each statement is a symbol."""
        if self.scope is self.module:
            name = target.id if isinstance(target, ast.Name) else ""
            self.begin(name, "variable" if name else "statement", (target or statement).col_offset)

    def read_Assign(self, tree: ast.Assign) -> None:
        first, value = tree.targets[0], tree.value
        pairs = _pairs(first, value) if len(tree.targets) == 1 else None
        if pairs and self.scope is self.module:
            for target, part in pairs:
                self._assign(tree, [target], part)
        elif pairs:
            values = [self._value([target], part) for target, part in pairs]
            for (target, part), (node, doubts) in zip(pairs, values, strict=True):
                self._assigned(target, part, node, doubts)
        else:
            self._assign(tree, tree.targets, value)

    def _assign(self, statement: ast.stmt, targets: list[ast.expr], value: ast.expr) -> None:
        self.start(statement, targets[0])
        if last_name(targets[0]) == "__hash__":
            value = _WithoutHash().visit(value)
        node, doubts = self._value(targets, value)
        for target in targets:
            self._assigned(target, value, node, doubts)

    def _value(self, targets: list[ast.expr], value: ast.expr) -> tuple[int, list[Doubt]]:
        return self.read_deferring(
            value, STAYS if all(isinstance(each, ast.Name) for each in targets) else ESCAPES
        )

    def _assigned(self, target: ast.expr, value: ast.expr, node: int, doubts: list[Doubt]) -> None:
        if self.scope is self.module and is_none(value) and not node and self.depth == 1:
            node = self.table.add(m.CONSTANT, m.UNSET) if self.bound_once(last_name(target)) else node
        self.bind(target, node, doubts)
        if isinstance(target, ast.Name):
            if self.scope is self.module:
                self._note_variable(target.id, value)
            elif self.scope.kind == "class":
                self.note_class_variable(target, value)
            elif ordering.is_sequence(value):
                self.scope.sequences.add(target.id)
            elif isinstance(value, ast.Dict | ast.DictComp) or (
                isinstance(value, ast.Call) and ordering.keeps_order(self.origin(value.func))
            ):
                self.scope.in_order.add(target.id)
        if self.loops:
            self._assigned_in_loop(target, value)

    @abstractmethod
    def note_class_variable(self, target: ast.Name, value: ast.expr) -> None: ...

    def _assigned_in_loop(self, target: ast.expr, value: ast.expr) -> None:
        if isinstance(target, ast.Subscript):
            self.builds(target.value, MAPPING)
        elif isinstance(target, ast.Name) and not ordering.commutes(target.id, value):
            for loop in self.loops:
                if target.id not in loop.compared:
                    loop.built.setdefault(target.id, LAST)
        elif isinstance(target, ast.Attribute) and not isinstance(value, ast.Constant):
            per_element = any(last_name(target.value) in loop.names for loop in self.loops)
            if not per_element:
                self.order_shows()

    def _note_variable(self, name: str, value: ast.expr) -> None:
        if self.dormant or name not in self.facts.globals:
            return
        parts = parts_of(value, self)
        if self.depth > 1:
            parts.append(("fault", "bound under a condition", value.col_offset))
        self.notes.literals[str(self.facts.globals[name].symbols[-1])] = parts
        if isinstance(value, ast.Constant | ast.Tuple | ast.List | ast.Dict | ast.Call):
            self.notes.constants[name] = value
        if name == "__all__":
            self.note_exports(value)

    def note_exports(self, value: ast.expr | None) -> None:
        literal = isinstance(value, ast.List | ast.Tuple) and all(
            isinstance(each, ast.Constant) for each in value.elts
        )
        self._exports_computed |= not literal
        if self._exports_computed:
            self.facts.exports = ["*"]
        elif value:
            self.facts.exports = [*(self.facts.exports or ()), *self.notes.texts_in(value)]

    def read_AnnAssign(self, tree: ast.AnnAssign) -> None:
        target, value = tree.target, tree.value
        self.start(tree, target)
        if value and last_name(tree.annotation) == "TypeAlias":
            self.bind(target, self.alias(value))
            return
        mentions: list[int] = []
        declared = self.annotation(tree.annotation, mentions)
        if isinstance(target, ast.Name) and self.scope.kind == "class":
            self.declare_field(target, tree.annotation, declared, mentions)
        if value:
            node, doubts = self._value([target], value)
            self._assigned(target, value, self.table.union(node, declared), doubts)
        elif isinstance(target, ast.Name) and self.scope.kind == "function":
            self.bind(target, self.table.union(self.lookup(target.id), declared))

    @abstractmethod
    def declare_field(
        self, target: ast.Name, annotation: ast.expr, declared: int, mentions: list[int]
    ) -> None: ...

    def read_AugAssign(self, tree: ast.AugAssign) -> None:
        target = tree.target
        self.start(tree, target)
        old, doubts = self.read_deferring(target)
        appends = isinstance(tree.op, ast.Add) and (
            ordering.is_sequence(tree.value) or last_name(target) in self.scope.sequences
        )
        value, more = self.iterate(tree.value) if appends else self.read_deferring(tree.value)
        if isinstance(tree.op, ast.Add | ast.BitOr | ast.BitAnd | ast.Sub) and old:
            self.use(
                m.CHANGES if isinstance(tree.value, ast.List | ast.ListComp) else m.GROWS,
                old,
                tree.col_offset,
            )
        node = self.table.union(
            self.binary(old, value, tree.op), old if isinstance(target, ast.Name) else NOTHING
        )
        self.bind(target, node, doubts + more, defines=False)
        if self.loops and (
            appends or (isinstance(target, ast.Subscript) and isinstance(target.value, ast.Name))
        ):
            self.builds(
                target, (SEQUENCE if isinstance(tree.value, ast.List) else LAST) if appends else MAPPING
            )
        if self.scope is self.module and last_name(target) == "__all__":
            self.note_exports(tree.value)

    def read_Delete(self, tree: ast.Delete) -> None:
        self.start(tree)
        targets = list(tree.targets)
        for target in targets:
            if isinstance(target, ast.Tuple | ast.List):
                targets += target.elts
            elif isinstance(target, ast.Subscript):
                self.change_item(target, NOTHING)
            elif isinstance(target, ast.Attribute):
                self.use(m.STORES, self.read(target.value, STAYS), target.col_offset, target.attr)
            elif (
                isinstance(target, ast.Name) and not self.scope.owner_of(target.id) and self.scope.function()
            ):
                self.use(m.REBINDS, NOTHING, target.col_offset, target.id)
            elif isinstance(target, ast.Name):
                self.scope.locals.pop(target.id, None)

    def read_Global(self, tree: ast.Global) -> None:
        self.scope.globals.update(tree.names)

    def read_Nonlocal(self, tree: ast.Nonlocal) -> None:
        self.scope.names.difference_update(tree.names)

    def read_Import(self, tree: ast.Import) -> None:
        self.start(tree)
        for alias in tree.names:
            self._imports(alias.name, [], tree)
            module = alias.name if alias.asname else alias.name.partition(".")[0]
            self._bind_import(alias.asname or module, self.table.add(m.IMPORT, module, None), module, tree)

    def read_ImportFrom(self, tree: ast.ImportFrom) -> None:
        self.start(tree)
        module = "." * tree.level + (tree.module or "")
        self._imports(module, [alias.name for alias in tree.names], tree)
        for alias in tree.names:
            if alias.name != "*":
                node = self.table.add(m.IMPORT, module, alias.name)
                self._bind_import(alias.asname or alias.name, node, f"{module}.{alias.name}", tree)
            elif self.dormant != "main":
                self.facts.stars.append(module)
                self.module.locals = {name: Local(certain=False) for name in self.module.locals}

    def _imports(self, module: str, names: list[str], tree: ast.stmt) -> None:
        context = self.dormant or ("function" if self.scope.function() else "top")
        self.facts.imports.append(Import(module, names, tree.col_offset, context))
        self.use(m.IMPORTS, NOTHING, tree.col_offset, len(self.facts.imports) - 1)

    def _bind_import(self, name: str, node: int, origin: str, tree: ast.stmt) -> None:
        owner = self.scope if self.scope.kind == "class" else self.scope.owner_of(name)
        self.origins[name] = origin if self.origins.get(name, origin) == origin else ""
        (owner or self.module).imported.add(name)
        if owner is None:
            self.global_named(name).imports.append(node)
            if not self.scope.function():
                self.module.locals[name] = Local()
            return
        if owner.kind == "class":
            self.use(m.NAMES, node, tree.col_offset)
        self.bind_name(name, node, tree.col_offset)


class _WithoutHash(ast.NodeTransformer):
    """`hash` is in its place in whatever is assigned to `__hash__`."""

    def visit_Name(self, node: ast.Name) -> ast.expr:
        return ast.Constant(0, col_offset=node.col_offset) if node.id in ("hash", "id") else node


def _pairs(target: ast.expr, value: ast.expr) -> list[tuple[ast.expr, ast.expr]] | None:
    """`a, b = x, y` as two assignments."""
    if isinstance(target, ast.Tuple | ast.List) and isinstance(value, ast.Tuple | ast.List):
        parts = [*target.elts, *value.elts]
        if len(target.elts) == len(value.elts) and not any(isinstance(each, ast.Starred) for each in parts):
            return list(zip(target.elts, value.elts, strict=True))
    return None
