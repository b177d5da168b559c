"""Reads assignments."""

import ast
from itertools import takewhile
from typing import TYPE_CHECKING

from msgspec.structs import replace

from guards.ir import nodes as n
from guards.ir import uses as u
from guards.ir.destinations import PASSED, STAYS
from guards.ir.expressions import OPERATORS, part_for
from guards.ir.nodes import NO_NODE, NodeId, PartKind
from guards.ir.parts import column_of, looks_up, picked_by, route
from guards.ir.rounds import names_of
from guards.ir.scopes import Local, ScopeKind
from guards.ir.trees import dotted, is_flat, last_name, names_in, one_or_more, root_name, spelling, text_of
from guards.ir.uses import Exposure, Holder

if TYPE_CHECKING:
    from guards.ir.lower import Lowering

_MAKING = (ast.List, ast.Dict, ast.Set, ast.Tuple, ast.ListComp, ast.DictComp, ast.SetComp, ast.Constant)
_NOT_OWN = (n.Global, n.Import, n.Literal, n.Text, n.Lambda, n.ClassObject, n.Alias, n.Definition)
_ON_NUMBERS = ("floordiv", "lshift", "mod", "pow", "rshift")


class Assignments:
    def __init__(self, lowering: "Lowering") -> None:
        self._code = lowering
        self.sorted_next: set[ast.expr] = set()

    def plain(self, tree: ast.Assign) -> None:
        code = self._code
        pairs = _pairs(tree.targets[0], tree.value) if len(tree.targets) == 1 else None
        if pairs and code.scope.function():
            nodes = [self._value([target], value) for target, value in pairs]
            for (target, value), node in zip(pairs, nodes, strict=True):
                self._assigned(target, node, value)
            return
        pairs = pairs or (None if code.scope.function() else self._as_aliases(tree))
        for targets, value in [([each], part) for each, part in pairs or ()] or [(tree.targets, tree.value)]:
            self._start(targets[0])
            if last_name(targets[0]) == "__hash__":
                value = _WithoutHash().visit(value)
            node = self._value(targets, value)
            code.classes.bare_field(targets[0], value, node)
            names_first = sorted(targets, key=lambda each: not isinstance(each, ast.Name))
            first = names_first[0] if code.scope.function() else targets[0]
            for target in names_first:
                given = value if target is first else _alias(first, value)
                self._assigned(target, node if given is value else code.names.held(given, node), given)

    def _as_aliases(self, tree: ast.Assign) -> list[tuple[ast.expr, ast.expr]]:
        """Splits `SEEN = ALL = []` into `SEEN = []` and `ALL = SEEN`, so that one name marks the object."""
        first, *others = tree.targets
        if not (others and isinstance(first, ast.Name) and self._code.paths.is_new(tree.value)):
            return []
        read = (ast.Name(first.id, ast.Load(), col_offset=each.col_offset) for each in others)
        return [(first, tree.value), *zip(others, read, strict=True)]

    def annotated(self, tree: ast.AnnAssign) -> None:
        code = self._code
        if isinstance(tree.target, ast.Name) and code.scope.kind is ScopeKind.CLASS:
            name, tree = tree.target, code.classes.with_default_assigned(tree)
            code.classes.declare_field(name, tree.annotation, tree.value)
            if tree.value is None:
                return
        target, value = tree.target, tree.value
        self._start(target)
        if value and last_name(tree.annotation) == "TypeAlias":
            self.bind(target, code.annotations.alias(value))
        elif value:
            node = self._value([target], value)
            self._assigned(
                target, code.table.add(n.Declared(node, code.annotations.read(tree.annotation))), value
            )
        elif isinstance(target, ast.Name) and (scope := code.names.scope_of_local(target.id)):
            local, declared = scope.get(target.id), code.annotations.read(tree.annotation)
            node = code.table.add(n.Declared(local.node, declared)) if local.node else declared
            scope.assign(code.table, target.id, replace(local, node=node))

    def augmented(self, tree: ast.AugAssign) -> None:
        code, target, operator = self._code, tree.target, OPERATORS[type(tree.op)]
        self._start(target)
        old, addend = code.expressions.read(target, STAYS), code.expressions.read(tree.value, PASSED)
        code.expressions.operates(old, (f"__i{operator}__",), target, addend)
        self._grows(target, old, addend, operator, in_place=True)
        result = code.expressions.binary(old, addend, operator, target)
        growth = n.Growth.EXTENDED if operator == "add" else n.Growth.ADDED
        order = code.table.add(n.OrderOf(addend, old, code.at(tree.value.col_offset), growth))
        is_kept = old and isinstance(target, ast.Name)
        kept = code.table.add(n.Narrowed(old, n.Test.NOT_NONE)) if is_kept else NO_NODE
        node = code.table.union(result, kept, order, code.rounds.order_of(old))
        if isinstance(target, ast.Name) and (scope := code.names.scope_of_local(target.id)):
            if target.id in scope.parameters:
                added = scope.added.setdefault(target.id, [])
                added.append(code.table.item(addend, n.SLICE))
                if operator == "add":
                    as_list = code.table.add(n.Builtin("builtins.list"))
                    added.append(code.table.add(n.OrderOf(addend, as_list, code.at(tree.value.col_offset))))
            local = replace(scope.get(target.id), node=node, parameter=False)
            code.paths.forget((target.id,))
            scope.grow(code.table, target.id, local, node)
            if local.part_of and self._is_display(tree.value):
                code.additions.put(local.part_of, addend)
        else:
            self.bind(target, node, again=True)
        if code.scope is code.module and last_name(target) == "__all__":
            code.imports.export(tree.value)

    def _is_display(self, tree: ast.expr) -> bool:
        """Whether it is a new container, or a local that was given one."""
        local = self._code.names.local(tree.id) if isinstance(tree, ast.Name) else None
        return self._code.paths.is_new(local.made_as if local else tree)

    def _grows(self, target: ast.expr, old: NodeId, addend: NodeId, operator: str, *, in_place: bool) -> None:
        code = self._code
        holder = code.names.holder(target)
        if isinstance(target, ast.Name) and code.names.scope_of_local(target.id):
            is_parameter = target.id in code.scope.body().parameters
            holder = (
                Holder.OTHER if is_parameter and in_place and operator not in _ON_NUMBERS else Holder.FRESH
            )
        code.rounds.acts_on(target)
        code.use(u.Grows(code.at(target.col_offset), code.guards, old, addend, operator, in_place, holder))

    def delete(self, tree: ast.Delete) -> None:
        code = self._code
        code.start(tree)
        targets = list(tree.targets)
        for target in targets:
            if isinstance(target, ast.Tuple | ast.List):
                targets += target.elts
            elif isinstance(target, ast.Subscript):
                self._change_item(target, NO_NODE, commutes=True)
                code.additions.removes(target.value, target.slice)
            elif isinstance(target, ast.Attribute):
                self._store(target, NO_NODE, commutes=True, deletes=True)
            elif (
                isinstance(target, ast.Name) and not code.scope.owner_of(target.id) and code.scope.function()
            ):
                code.use(u.Rebinds(code.at(target.col_offset), code.guards, target.id))
            elif isinstance(target, ast.Name):
                code.scope.flow.locals.pop(target.id, None)

    def _start(self, target: ast.expr) -> None:
        self._code.start(target, target.id if isinstance(target, ast.Name) else "")

    def _value(self, targets: list[ast.expr], value: ast.expr) -> NodeId:
        code, stays = self._code, all(isinstance(each, ast.Name) for each in targets)
        node = code.expressions.read(value, STAYS if stays else PASSED)
        if value in self.sorted_next:
            node = code.table.add(n.Narrowed(node, n.Test.SORTED))
        if stays and code.scope.function():
            node = code.templates.kept(code.table, value, node)
        return code.names.held(value, node) if stays else node

    def _assigned(self, target: ast.expr, node: NodeId, value: ast.expr) -> None:
        code = self._code
        total = code.table.nodes[node]
        again = (
            isinstance(value, ast.BinOp) and isinstance(total, n.Binary) and _continues(target, value.left)
        )
        if again and isinstance(total, n.Binary):
            self._grows(target, total.left, total.right, total.operator, in_place=False)
            node = code.table.union(node, code.rounds.order_of(total.left))
        self.bind(target, node, value, again=again)
        if isinstance(target, ast.Name) and not code.scope.function():
            if code.scope is code.module and target.id == "__all__":
                code.imports.export(value)
            code.records.variable(target, value)
        elif isinstance(target, ast.Name) and code.scope.kind is ScopeKind.CLASS:
            code.records.variable(target, value)

    def bind(
        self, target: ast.expr, node: NodeId, value: ast.expr | None = None, *, again: bool = False
    ) -> None:
        """Assigns the node to a target of any form. `value` is the node's expression, if it has one.

        `again` says that the new value is computed from the target's old one, as in `total = total + n`.
        """
        code = self._code
        match target:
            case ast.Name(name):
                code.names.bind(name, self._local(name, node, value), target.col_offset)
                if code.scope.function() and not code.names.scope_of_local(name):
                    code.paths.assigned(target, value)
            case ast.Tuple(elements) | ast.List(elements):
                placed = len([*takewhile(lambda each: not isinstance(each, ast.Starred), elements)])
                code.use(u.Iterates(code.at(target.col_offset), code.guards, node))
                if len(elements) > 1 or placed < len(elements):
                    code.expressions.exposes(node, Exposure.SEQUENCE, target)
                for index, each in enumerate(elements):
                    part = n.ELEMENT if index >= placed or len(elements) == 1 else n.position(index)
                    self.bind(each, code.table.item(node, part), column_of(value, index, len(elements)))
            case ast.Starred(inner):
                rest = code.table.add(n.Builtin("builtins.list")), code.table.holding(n.ELEMENT, node)
                self.bind(inner, code.table.union(*rest))
            case ast.Attribute():
                self.bind_attribute(target, node, value, again=again)
            case ast.Subscript():
                code.records.key(target.slice)
                overwrites = not (again or _keeps_extreme(target, value))
                commutes = not overwrites or code.rounds.writes_once(target, value)
                self._change_item(
                    target,
                    node,
                    commutes=commutes,
                    overwrites=overwrites and self._varies(value, target.slice),
                    growth=n.Growth.UPDATED if again and value is None else n.Growth.ASSIGNED,
                )
                code.paths.assigned(target, value)
                self._shares(target, value)

    def _local(self, name: str, node: NodeId, value: ast.expr | None) -> Local:
        """The `Local` for a name that is assigned the node, with what the text of `value` shows."""
        code = self._code
        if not code.scope.function() and code.scope.kind is not ScopeKind.COMPREHENSION:
            return Local(self._lasting(name, node, value))
        if code.scope.kind is not ScopeKind.CLASS and code.scope.owner_of(name) is None:
            return Local(code.table.add(n.Lasting(node, name)))
        if value is None:
            return Local(node)
        is_part = isinstance(value, ast.Name | ast.Attribute | ast.Subscript) or looks_up(value)
        if is_part:
            fresh = code.names.holder(value) is Holder.FRESH
        else:
            made = value.left if isinstance(value, ast.BinOp) else value  # as in `[0] * size`
            fresh = isinstance(made, _MAKING) or (isinstance(value, ast.Call) and self._makes(value))
        named = isinstance(value, ast.Name | ast.Attribute | ast.IfExp | ast.BoolOp | ast.Call)
        if isinstance(value, ast.Call):
            named = last_name(value.func) in ("getattr", "cast", "import_module", "__import__")
        is_choice = isinstance(value, ast.IfExp) and name not in names_in(value)
        part_of = value if is_choice or (is_part and root_name(value) != name) else picked_by(value)
        return Local(node, named=named, fresh=fresh, part_of=part_of, made_as=value)

    def _makes(self, call: ast.Call) -> bool:
        """Whether a call's result may be taken for a new object: it is not a part of a receiver."""
        if self._code.calls.is_bounded(call):
            return False
        return not isinstance(call.func, ast.Attribute) or (
            call.func.attr in ("copy", "split") or bool(self._code.names.origin(call.func))
        )

    def bind_attribute(
        self,
        target: ast.Attribute,
        node: NodeId,
        value: ast.expr | None,
        *,
        again: bool = False,
        bypass: u.Bypass = u.Bypass.NOTHING,
    ) -> None:
        code = self._code
        constant = spelling(value) if value and code.scope.is_constant(value) else ""
        commutes = again or bool(constant) or _keeps_extreme(target, value)
        commutes = commutes or code.rounds.stamps(target.value, value)
        self._store(target, node, commutes=commutes, again=again, constant=constant, bypass=bypass)
        code.paths.assigned(target, value)
        code.paths.does(target)
        self._shares(target, value)

    def _lasting(self, name: str, node: NodeId, value: ast.expr | None) -> NodeId:
        """Marks an object that a module or a class body makes, so that changes to it can be traced."""
        code, nodes = self._code, self._code.table.nodes
        root = nodes[node]
        root = nodes[root.value] if isinstance(root, n.Declared) else root
        while isinstance(root, n.Attribute):
            root = nodes[root.base]
        code.use(u.Keeps(code.at(code.symbol.offset), (), node, as_variable=True))
        if isinstance(root, _NOT_OWN):
            return node
        qualified = f"{code.scope.name}.{name}".removeprefix(".")
        return code.table.add(n.Lasting(node, qualified, code.scope is not code.module, is_flat(value)))

    def _shares(self, target: ast.expr, value: ast.expr | None) -> None:
        """After `self.rows = rows`, what is put into `rows` is in `self.rows` too."""
        code = self._code
        if isinstance(value, ast.Name) and (scope := code.names.scope_of_local(value.id)):
            local = scope.get(value.id)
            if local.fresh and root_name(target) not in ("", value.id):
                scope.flow.locals[value.id] = replace(local, part_of=target)

    def _store(
        self,
        target: ast.Attribute,
        value: NodeId,
        *,
        commutes: bool,
        again: bool = False,
        constant: str = "",
        deletes: bool = False,
        bypass: u.Bypass = u.Bypass.NOTHING,
    ) -> None:
        code = self._code
        base = code.expressions.read(target.value, STAYS)
        made = code.names.class_of_receiver(target.value)
        code.rounds.keeps(value)
        code.rounds.acts_on(target.value, place=target)
        at, holder = code.at(target.col_offset), code.names.holder(target.value)
        fill = code.laziness.fill(target)
        code.use(
            u.Stores(
                at, code.guards, base, target.attr, value, holder, commutes, constant, deletes, bypass, fill
            )
        )
        if value:
            code.records.attribute(target, made)
        code.additions.makes_row(target.value, base)
        code.additions.changes_module(target.value, target.attr, value)
        if made is None:
            code.names.touches_closure(root_name(target))
            self.reassigns(target.value, n.Part(PartKind.ATTRIBUTE, target.attr))
            code.additions.put(target.value, code.table.add(n.Extended(base, target.attr, value)))
        elif not again:
            made.stored.setdefault(target.attr, []).append(code.definition(value))

    def reassigns(self, holder: ast.expr, part: n.Part) -> None:
        """Notes that a part of a local that this function made is overwritten, as by `copy["rows"] = []`."""
        code = self._code
        name = holder.id if isinstance(holder, ast.Name) else ""
        if (scope := code.names.scope_of_local(name)) and (local := scope.get(name)).fresh:
            scope.flow.locals[name] = replace(local, node=code.table.add(n.Reassigned(local.node, part)))

    def _varies(self, value: ast.expr | None, key: ast.expr) -> bool:
        """Whether the value names a local that is no part of the key."""
        return value is None or any(map(self._code.scope.owner_of, set(names_in(value)) - names_of(key)))

    def _has_entry(self, item: ast.Subscript) -> bool:
        """Whether a local dict was made with that key, so that to assign it changes no order."""
        local = self._code.names.local(item.value.id) if isinstance(item.value, ast.Name) else None
        keys = local.made_as.keys if local and isinstance(local.made_as, ast.Dict) else ()
        return (text := text_of(item.slice)) is not None and text in map(text_of, keys)

    def _change_item(
        self,
        target: ast.Subscript,
        value: NodeId,
        *,
        commutes: bool,
        overwrites: bool = False,
        growth: n.Growth = n.Growth.ASSIGNED,
    ) -> None:
        """Reads an assignment to an item, or its deletion if `value` is `NO_NODE`."""
        code, table = self._code, self._code.table
        container, key = code.expressions.read(target.value, STAYS), code.expressions.read(target.slice)
        part = part_for(target.slice)
        if part is n.SLICE:
            content = table.holding(n.ELEMENT, table.item(value, n.ELEMENT))
            if value:
                code.use(u.Iterates(code.at(target.col_offset), code.guards, value))
            code.expressions.exposes(value, Exposure.SEQUENCE, target)
        else:
            content = table.holding(part if part.kind is PartKind.ENTRY else n.VALUE, value)
            is_new = value and not self._has_entry(target)
            order = code.rounds.order_of(container, growth=growth) if is_new else NO_NODE
            content = table.union(table.holding(n.KEY, key) if value else NO_NODE, content, order)
        if not value or part.kind is PartKind.POSITION:  # what is left depends on what stood at those places
            code.expressions.exposes(container, Exposure.POSITION, target)
        code.expressions.operates(container, ("__setitem__" if value else "__delitem__",), target, key, value)
        code.rounds.keeps(value)
        code.rounds.acts_on(target.value)
        holder = code.names.holder(target.value)
        keys = tuple(map(code.names.parameter, one_or_more(target.slice))) if overwrites else None
        code.use(
            u.Changes(code.at(target.col_offset), code.guards, container, content, holder, commutes, keys)
        )
        code.names.touches_closure(root_name(target))
        code.additions.makes_row(target.value, container)
        code.additions.changes_namespace(target.value, text_of(target.slice), value)
        if part.kind is PartKind.ENTRY:
            self.reassigns(target.value, part)
        code.additions.put(target.value, content)


class _WithoutHash(ast.NodeTransformer):
    """Blanks `hash` and `id` in a value that is assigned to `__hash__`, where they are legitimate."""

    def visit_Name(self, node: ast.Name) -> ast.expr:
        return ast.Constant(0, col_offset=node.col_offset) if node.id in ("hash", "id") else node


def _pairs(target: ast.expr, value: ast.expr) -> list[tuple[ast.expr, ast.expr]] | None:
    """`a, b = x, y` as two assignments."""
    if isinstance(target, ast.Tuple | ast.List) and isinstance(value, ast.Tuple | ast.List):
        parts = [*target.elts, *value.elts]
        if len(target.elts) == len(value.elts) and not any(isinstance(each, ast.Starred) for each in parts):
            return list(zip(target.elts, value.elts, strict=True))
    return None


def _alias(first: ast.expr, value: ast.expr) -> ast.expr:
    """In `rows = self.rows = []`, the second target is given the object that the first holds."""
    return (
        first if isinstance(first, ast.Name) and isinstance(value, ast.List | ast.Dict | ast.Set) else value
    )


def _keeps_extreme(target: ast.expr, value: ast.expr | None) -> bool:
    match value:
        case ast.Call(ast.Name("max" | "min"), [_, _, *_] as options, []):
            return any(_continues(target, each) for each in options)
    return False


def _continues(target: ast.expr, operand: ast.expr) -> bool:
    """Whether the operand is the target's old value, as in `counts[k] = counts.get(k, 0) + x`."""
    if isinstance(target, ast.Subscript):
        return route(target) == route(operand) != ()
    return dotted(target) == dotted(operand) != ()
